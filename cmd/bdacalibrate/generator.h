/* True values, and data from them. */
#ifndef BDACALIBRATE_GENERATOR_H
#define BDACALIBRATE_GENERATOR_H

#include "bdacalibrate/calibrate.h"

struct generator {
    struct model_request request;
    const struct model *model;

    /* Its variables and definitions; then those of the fitted model that only --truth names. */
    struct strings names;
    double *given; /* for each name; NaN where there is no fixed value */
    bool has_given;
};

/* A model for its names, default priors and bases. Where it can be, it is made without a posterior,
 * which a mere pattern of a response may not have. */
const struct model *pattern_model(struct arena *arena, struct model_request request,
                                  struct status *status);

/* `request` is that of the fitted model, and `fitted` is its pattern_model. */
bool generator_start(struct generator *generator, struct arena *arena,
                     const struct generating *generating, const struct model_request *request,
                     const struct model *fitted, struct status *status);

/* Set a truth for each name, and put a response from them in a copy of the request's table. Safe to
 * call from several threads. */
bool generator_draw(const struct generator *generator, struct arena *arena, struct random *random,
                    double *truths, struct table *table, struct status *status);

#endif
