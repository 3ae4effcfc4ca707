/* Small regressions with proper priors, one for each family, term and kind of prior, and data
 * simulated from them. */
#ifndef UNIT_MODELS_H
#define UNIT_MODELS_H

#include "expect.h"

#include "infer/mcmc/sampler.h"
#include "model/request.h"

struct example {
    const char *family, *link, *text;
};

extern const struct example examples[]; /* ends with {0} */

/* So wide that their coefficients are swept. They take longer than the rest.
 */
extern const struct example wide_horseshoe, wide_counts;

struct simulation {
    const struct example *example;
    struct table *table;
    struct model *prior;
    void *workspace;
    double *truth; /* the variables behind the table's response */
};

/* Make the predictors and the prior, and name the trial's subject. */
bool simulation_start(struct trial *t, const struct example *example,
                      struct simulation *simulation);

/* Draw new parameters, and a response from them. */
void simulation_draw(struct trial *t, struct simulation *simulation);

bool simulation_request(struct trial *t, struct arena *arena, const struct simulation *simulation,
                        struct model_request *request);
struct model *simulation_model(struct trial *t, struct arena *arena,
                               const struct simulation *simulation, enum plan_kind plan);

/* Posterior draws of the main variables, a column each; NULL on failure. */
double *sample_columns(struct trial *t, struct arena *arena, const struct model *model,
                       struct sampler_options options);

#endif
