/* What a model's statements and options say about its family and its formulas. */
#ifndef MODEL_FORMULAS_H
#define MODEL_FORMULAS_H

#include "dist/family/family.h"
#include "formula/design.h"
#include "model/priors.h"
#include "model/request.h"

struct formulas {
    const struct family *family;
    enum link link;
    size_t count, n_responses; /* the responses' formulas come first */
    struct formula *items;
    const struct formula *of_parameter[FAMILY_PARAMETERS]; /* or NULL; never set for mu */
    const char *name;   /* of the response, where that tells it from others; or NULL */
    bool keeps_partial; /* as in a design's request */
};

enum read_as family_reading(const struct family *family);

/* Or NULL, if the operand is a single number. */
const struct formula *formula_of_operand(const struct formulas *formulas,
                                         const struct likelihood *likelihood, size_t operand);

/* Built on the request's table, or rebuilt there if the fit is stored. */
struct design *formulas_design(struct arena *arena, const struct formulas *formulas,
                               const struct model_request *request, struct status *status);

/* The name of each column or category of the response. */
struct strings formulas_response_names(struct arena *arena, const struct formulas *formulas,
                                       const struct design *design);

/* Add the sources of the design's responses, the names of the first n_columns, and any Jacobian. */
void formulas_observe_outcomes(struct arena *arena, const struct design *design, size_t n_columns,
                               struct observations *seen);

/* The prepared likelihood of the design's responses, and what tools may know of them. When
 * predicting, the likelihood has no y. */
bool formulas_likelihood(struct arena *arena, const struct formulas *formulas,
                         const struct design *design, bool predicting,
                         struct likelihood *likelihood, struct observations *seen,
                         struct status *status);

/* The names that a prior may take for constants. */
const struct scope *formulas_constants(struct arena *arena, const struct model_request *request);

/* The request's priors, with a stored fit's defaults. */
struct priors *formulas_priors(struct arena *arena, const struct model_request *request,
                               struct header *description, struct status *status);

/* Give a model that has its variables its definitions and columns, and describe its design. */
bool formulas_finish(struct arena *arena, const struct model_request *request,
                     const struct design *design, struct model *model, struct status *status);

#endif
