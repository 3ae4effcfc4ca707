/* What the files of a Gaussian process share. A draw holds only the hyperparameters and the
 * constant mean; the function itself is found again from the data whenever it is needed. */
#ifndef KINDS_GP_PARTS_H
#define KINDS_GP_PARTS_H

#include "graph/scalar-prior.h"
#include "infer/smc/amis.h"
#include "kinds/gp/gp.h"
#include "kinds/gp/latent.h"
#include "model/priors.h"
#include "num/transform.h"

enum gp_method { GP_IMPORTANCE, GP_NUTS, GP_MAP };

/* Input k starts at inputs + k * count. */
struct gp_rows {
    size_t count;
    const double *inputs, *y;
};

/* Unless it is constant, its value is constrain(origin + unit x) for a coordinate x. */
struct gp_hyper {
    struct scalar_prior prior;
    ptrdiff_t statement; /* among the model's priors */
    double guess, origin, unit;
    size_t coordinate;
};

struct gp {
    struct model model; /* first, so that this is one */
    enum gp_method method;
    enum latent_method latent;
    bool probit;
    const struct gp_kernel *kernel;
    size_t n_inputs;

    struct gp_rows own;      /* the model's observations */
    struct gp_rows fitted;   /* the same, or those of the fit, or none for draws of the prior */
    struct gp_rows inducing; /* without y */
    bool forecasts;          /* its own rows are not the fitted ones */

    /* The kernel's parameters, then any sigma. In a row, any mean comes next. */
    size_t n_hypers;
    struct gp_hyper *hypers;
    bool has_mean;
    struct gp_hyper mean; /* only its prior counts */
};

struct gp_workspace {
    const struct gp *gp;
    struct latent latent;
    double *points;
    double *values, *partials; /* of the hyperparameters; partials are in their logs */
    double log_likelihood;     /* the marginal one, last found */
};

/* From hypers.c: choose the priors and name the variables. */
bool gp_add_variables(struct arena *arena, struct gp *gp, struct priors *priors,
                      struct status *status);

/* The normal that the mean's prior is. */
struct normal gp_mean_prior(const struct gp *gp);

/* A value moved well inside the prior. */
double gp_plausible(const struct gp_hyper *hyper, double value);

/* From a value to its coordinate, and from a point back. */
double gp_coordinate(const struct gp_hyper *hyper, double value);
struct constrained gp_value(const struct gp_hyper *hyper, const double *x);

/* From density.c. A workspace has room for `n_new` new points. */
void gp_workspace_start(struct gp_workspace *work, const struct gp *gp, size_t n_new,
                        struct arena *arena);
void *gp_workspace_new(const void *model, struct arena *arena);

/* Put some rows among the solver's points, from this position on. */
void gp_place(struct gp_workspace *work, const struct gp_rows *rows, size_t first, size_t count,
              size_t position);

/* Condition on the data at the workspace's values. */
double gp_condition(struct gp_workspace *work);

/* The gradient may be NULL. Under GP_MAP there is no Jacobian. */
double gp_log_density(void *workspace, const double *x, double *gradient);

/* The row for a point, given the normal that its mean follows. */
void gp_make_row(const struct gp *gp, const double *x, struct normal level, struct random *random,
                 double *row);
void gp_complete(void *workspace, const double *x, struct random *random, double *row);
bool gp_locate(void *workspace, const double *row, double *x, struct status *status);

/* From search.c. Under GP_MAP they are ranked by their heights. */
struct mode_set gp_find_modes(struct arena *arena, const struct gp *gp, struct random *random);

/* From periods.c: set at most `most` periods of an input that the data and the prior favour. */
size_t gp_find_periods(const struct gp *gp, size_t parameter, size_t most, double *periods);

/* From inducing.c: at most `count` points that stand for the rows. */
struct gp_rows gp_choose_inducing(struct arena *arena, const struct gp_rows *rows, size_t n_inputs,
                                  size_t count);

/* From fit.c. */
bool gp_sample(const struct model *model, struct arena *arena,
               const struct sampler_options *options, struct model_draws *draws,
               struct status *status);

/* From stored.c: for a model that is made to simulate, score or predict. */
extern const struct model_methods gp_stored_methods;
void *gp_stored_new(const void *model, struct arena *arena);

#endif
