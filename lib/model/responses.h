/* A model's responses, each with its family and its formulas. Jointly normal ones count as one. */
#ifndef MODEL_RESPONSES_H
#define MODEL_RESPONSES_H

#include "dist/family/joint.h"
#include "model/formulas.h"

struct responses {
    size_t count;
    struct formulas *items; /* those for the variables of me() come last */
    struct formulas all;    /* only the formulas of each, in turn */
};

/* Also writes the formulas, the families and the links into the description. */
bool responses_sort(struct arena *arena, const struct model_request *request,
                    struct responses *responses, struct header *description, struct status *status);

/* The same for a kind of model that has just one. */
bool formulas_sort(struct arena *arena, const struct model_request *request,
                   struct formulas *formulas, struct header *description, struct status *status);

/* Whether it is 'rescor ~ constant(0)'. */
bool is_without_correlation(const struct statement *statement);

/* One of them, with its part of the design. */
struct modelled {
    const struct formulas *formulas;
    struct design design;
    struct joint_part part;
};

/* From joint-likelihood.c: as formulas_likelihood, for them all. Returns NULL on failure. */
struct modelled *responses_likelihood(struct arena *arena, const struct responses *responses,
                                      const struct design *design, bool predicting,
                                      struct likelihood *likelihood, struct observations *seen,
                                      struct status *status);

#endif
