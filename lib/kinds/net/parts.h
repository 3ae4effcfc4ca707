/* What the files of a network share.
 *
 * A row holds the hyperparameters, then the weights, and under a linearised method their shifts;
 * or in an ensemble, the seed of its residual.
 * A point of the target holds those hyperparameters that vary, and then a standard normal score for
 * each weight: the weight is its score times its unit times its layer's scale. */
#ifndef KINDS_NET_PARTS_H
#define KINDS_NET_PARTS_H

#include "dist/family/family.h"
#include "graph/scalar-prior.h"
#include "kinds/net/settings.h"
#include "num/lbfgs.h"
#include "num/transform.h"

#define NOWHERE SIZE_MAX

enum { MOST_HYPERS = MOST_LAYERS + FAMILY_PARAMETERS };

/* A step of 1 in a hyperparameter's coordinate changes its log by this much. */
#define HYPER_UNIT 0.25

/* A scalar of the family, or the scale of a layer. */
struct net_hyper {
    struct scalar_prior prior;
    size_t statement;  /* among the model's priors */
    size_t coordinate; /* NOWHERE if it is constant */
    double origin;     /* its unconstrained value where the coordinate is 0 */
};

/* An operand of the likelihood is a hyperparameter, or else location + scale * output. */
struct net_operand {
    size_t hyper, output; /* one is NOWHERE */
    double location, scale;
};

struct net {
    struct model model;
    struct net_settings settings;
    struct layers layers;
    size_t n_weights;
    const double *units;

    /* For a fit the rows are shuffled, so that any span of them is a fair sample. */
    struct likelihood likelihood;
    const float *inputs;  /* standardised, column after column */
    const double *offset; /* or NULL */

    size_t n_operands, n_means; /* the operands of mu come first */
    struct net_operand *operands;
    bool contrasts; /* those are the outputs less the first, so that no category is special */

    size_t n_hypers, n_scalars, n_free; /* the family's scalars come first */
    struct net_hyper hypers[MOST_HYPERS];
    size_t sigma; /* the scalar that is the noise's scale, or NOWHERE */

    bool constant; /* the response of a fit is the same in every row */

    size_t seed;                     /* its place in a row, or NOWHERE */
    const struct residual *residual; /* for predictions from a stored ensemble; or NULL */
};

struct net_work {
    const struct net *net;
    struct pass pass;
    struct constrained hypers[MOST_HYPERS];
    double hyper_partials[MOST_HYPERS];
    float *weights, *weight_partials, *shifts;
    double seed; /* of the loaded draw */

    /* A run of BLOCK for each operand; a scalar has the start of its own. */
    double *predictors, *predictor_partials, *block;
    struct operand *operands;
    bool means_only; /* the other predictors stay at their locations */
};

/* Rows first, first + 1, ..., which go round from the last to row 0. */
struct row_span {
    size_t first, count;
};

/* Take a block from the front of a span; the result is empty once the span is. */
struct row_span span_take(const struct net *net, struct row_span *span);

/* From density.c. */

void *net_work_new(const void *model, struct arena *arena);

/* Load the hyperparameters of a point, and return their log prior with its Jacobian. That starts
 * hyper_partials, which net_hyper_gradient turns into a gradient once all else has been added. */
double net_set_hypers(struct net_work *work, const double *x);
void net_hyper_gradient(const struct net_work *work, double *gradient);

/* Not finite for a value outside the prior's range. */
double net_coordinate(const struct net_hyper *hyper, double value);

void net_set_weights(struct net_work *work, const double *x);

/* Set the predictors of a block; and with `shifted`, of the network linearised about its weights.
 */
void net_predict(struct net_work *work, struct row_span block, bool shifted);

/* The block's log likelihood at its predictors. Adds `power` times the scalars' partials. */
double net_score(struct net_work *work, struct row_span block, double power);

/* Set the outputs' partials from those of the predictors. */
void net_seed(struct net_work *work, size_t count);

/* The log prior, plus `power` times the log likelihood of a span. */
double net_density(struct net_work *work, struct row_span rows, double power, const double *x,
                   double *gradient);

void net_start_target(struct arena *arena, struct net *net);

/* From rows.c. */

extern const struct model_methods net_methods;

void net_complete(void *workspace, const double *x, struct random *random, double *row);

/* The weights for these scores, under the scales that a row begins with. */
void net_weigh(const struct net *net, const double *row, const double *scores, double *weights);

/* From fit.c. */

bool net_sample(const struct model *model, struct arena *arena,
                const struct sampler_options *options, struct model_draws *draws,
                struct status *status);

#endif
