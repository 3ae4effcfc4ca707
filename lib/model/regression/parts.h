/* The parts of a regression, shared by the files of this folder.
 *
 * Its coefficients are the terms of a graph. All its other parameters are hyperparameters, each
 * with a coordinate of its own. */
#ifndef MODEL_REGRESSION_PARTS_H
#define MODEL_REGRESSION_PARTS_H

#include "formula/design.h"
#include "graph/rows.h"
#include "model/model.h"
#include "model/priors.h"
#include "plan/plan.h"

#define POSITIVE ((struct interval){0, INFINITY})

/* Values with a prior of their own. Several at once are positive, proper and "local": there may be
 * thousands, and each matters little. */
struct hyper {
    const char *name;
    size_t first, count;
    struct scalar_prior prior;
    bool implied;        /* its real prior comes from form_priors */
    double origin, unit; /* the unconstrained value is origin + unit x */
    double tails[2];     /* locals bend that line, below and above, to make their prior normal */
    size_t coordinate;   /* of the target, or NONE for a constant */
    ptrdiff_t statement; /* its prior's position in model.priors, or -1 */
    double lkj_excess;   /* of a correlation's share: its beta's shape, less eta */
};

/* A population-level coefficient as reported. Its form has weight 1 or -1 on the pivot. */
struct coefficient {
    const char *name;
    struct form form;
    size_t pivot, reported;
    const struct prior *joint; /* a multi_normal, which waits for all its members */
};

/* A k x k correlation matrix: see num/transform.h. */
struct correlation {
    size_t k, shares, factor, reported;
};

/* What the formulas say of one of the graph's operands. */
struct operand_source {
    struct graph_operand *operand;
    const struct predictor *predictor; /* or NULL */
    const char *prefix;                /* to go before the design's names */
    const char *label;                 /* the whole prefix, such as "sigma_" */
    bool is_mean;
};

enum shown_in { SHOW_COEFFICIENTS, SHOW_SCALES, SHOW_FAMILY, SHOW_EFFECTS, N_SECTIONS };

struct variable {
    const char *name;
    size_t value;
};

struct gp_use {
    struct gp_term *basis;
    size_t operand, lengthscale;
    struct interval served; /* the length scales of the basis as it was then */
};

struct smooth_use {
    struct smooth *basis;
    size_t operand, n_columns; /* likewise as it was then */
    size_t first, sds;         /* among the values */
};

struct regression {
    struct model model; /* first, so that a model can be cast to this */
    struct arena *arena;

    enum groups groups;
    bool on_new_rows;
    bool needs_guesses;              /* from the response: for a search, or for default priors */
    const struct regression *fitted; /* the same on the fit's rows, if residuals are forecast */
    struct design *design;
    struct priors *priors;
    struct graph graph;

    size_t n_hypers, n_coefficients, n_correlations, n_gps, n_smooths;
    struct operand_source *sources;
    struct hyper *hypers;
    struct coefficient *coefficients;
    struct correlation *correlations;
    struct gp_use *gps;
    struct smooth_use *smooths;

    const struct autoregression *residuals;
    const struct term
        *noise; /* whose slots are the rows' precisions, if the latent Gaussian follows those */
    const struct jeffreys *jeffreys; /* or NULL; its coefficients count as flat too */
    const char *flat_coefficient;    /* the name of one, if there is any */
    bool has_aliases, has_unlike_thresholds;
    size_t n_variables[N_SECTIONS];
    struct variable *variables[N_SECTIONS];
    size_t *shown; /* the value of each of the model's variables */

    /* Set by regression_fit. */
    struct plan plan;
    const struct jumps *jumps;
    double
        log_mass; /* the density at the mode, with the latent Gaussian integrated out by Laplace */
    size_t latent_gaussian_z; /* the first of the latent Gaussian's coordinates */
};

static inline const struct regression *regression_of(const struct graph *graph)
{
    return (const void *)((const char *)graph - offsetof(struct regression, graph));
}

/* One thread's state. */
struct workspace {
    const struct regression *regression;
    struct graph_state state;
    struct plan_state planned;
    double *slopes;          /* of each hyperparameter in its coordinate */
    double *unused_gradient; /* for those who want only the values */
    double *information;     /* room for Jeffreys's prior */
};

/* parts.c */

void show(struct regression *regression, enum shown_in section, const char *name, size_t value);

/* The name by which a variable's form at the centre of the data takes a prior. */
const char *centred_name(const struct regression *regression, const char *name);

/* The weighted mean of a column of the design's rows, and its root mean square about a centre. */
double column_mean(const struct regression *regression, const double *column);
double column_rms(const struct regression *regression, const double *column, double centre);

/* Whether an operand's formula is for the chance of an event. */
bool is_for_chances(const struct regression *regression, size_t operand);

/* The name of one whose prior is improper, or NULL. */
const char *improper_parameter(const struct regression *regression);

/* hyper.c */
struct hyper_request {
    const char *name;
    size_t first, count;
    struct interval support;
    double guess, scale; /* a value, and a large change in it */
};

struct hyper *add_hyper(struct regression *regression, struct hyper_request request,
                        const struct prior *prior, struct status *status);

/* One that is shown under the first of the names, and takes a prior by any of them. */
bool add_parameter(struct regression *regression, enum shown_in section, const char *const *names,
                   const char *fallback, struct hyper_request request, struct status *status);

/* The same for a positive one with this typical size. */
bool add_scale(struct regression *regression, const char *const *names, const char *fallback,
               size_t value, double size, struct status *status);

/* Its correlations are shown as STEM__LABEL__LABEL. Returns NULL on failure. */
const struct correlation *add_correlation(struct regression *regression, enum shown_in section,
                                          const char *const *names, const struct strings *labels,
                                          struct status *status);

/* Number the coordinates: global hyperparameters, then n_latent_gaussian for the latent Gaussian,
 * then the local. */
void assign_coordinates(struct regression *regression, size_t n_latent_gaussian);

/* Set their values, and return their log prior with its Jacobian. Adds partials. */
double hypers_forward(struct workspace *work, const double *x, double *gradient);
void hypers_backward(struct workspace *work, double *gradient);

/* Set x from the values. Returns one that is outside its support, or NULL. */
const struct hyper *hypers_locate(const struct regression *regression, const double *values,
                                  double *x);
void correlations_forward(const struct regression *regression, double *values);

/* population.c, and the files of the effects */
bool add_population(struct regression *regression, size_t operand, struct status *status);
bool add_group(struct regression *regression, size_t operand, const struct group_term *group,
               struct status *status);
bool add_smooth(struct regression *regression, size_t operand, struct smooth *smooth,
                struct status *status);
bool add_gp(struct regression *regression, size_t operand, struct gp_term *gp,
            struct status *status);
bool add_walk(struct regression *regression, size_t operand, const struct time_term *walk,
              struct status *status);

/* The mean time between the fitted points of a walk. */
double walk_mean_gap(const struct time_term *walk);

/* Draw a group term's effects from this level on. Each depends only on the key and its label. */
void group_draw(const struct term *term, size_t first_level, double *values, uint64_t key);

/* Turn the standard normal scores that stand in the place of a level's effects into effects. */
void group_from_scores(const struct term *term, size_t level, double *values);

/* Add the variance over groups of the term's part of some rows' linear predictor. */
void group_add_variance(const struct term *term, const double *values, size_t first, size_t count,
                        double *variances);

/* Each slot is 1 / sd^2 for one hyperparameter, and serves an equal share of the coefficients. */
extern const struct effect scaled_effect;

/* Show a term's coefficients as the hidden NAME__[1], NAME__[2], ... */
void show_latent(struct regression *regression, const char *name, size_t first, size_t count);

/* fit.c: find the mode, and build the latent Gaussian and the target around it. */
bool regression_fit(struct regression *regression, struct status *status);
bool regression_prepare_prior(struct model *model, struct status *status);

/* Move the starting values and the latent Gaussian to the nearest mode, as after a change of
 * priors. */
bool regression_climb(struct regression *regression);

/* Build the latent Gaussian, in this arena, around the starting values, and number the coordinates.
 */
void regression_linearise(struct arena *arena, struct regression *regression);

/* density.c */
void *workspace_new(const void *regression, struct arena *arena);
double regression_log_density(void *workspace, const double *x, double *gradient);

/* Make a workspace serve a copy of its regression that has the same parts. */
void workspace_serve(struct workspace *work, const struct regression *regression);

/* Between the workspace's values and a point of the target. Integrated coefficients are drawn, or
 * without a random stream take their means. The second is false if the values have no point. */
void values_from_point(struct workspace *work, const double *x, struct random *random);
bool point_from_values(struct workspace *work, double *x);

/* structure.c: fill in the parts of a fitted regression's target that approximations use. */
void regression_offer_structure(struct regression *regression);

/* draw.c */
extern const struct model_methods regression_methods;

/* The row that the workspace's values make. */
void report_values(struct workspace *work, double *row);

/* Set the values from a row. False if its correlations cannot be. */
bool restore_values(struct workspace *work, const double *row);

/* log-prior.c */
double regression_log_prior(void *workspace, double *parts);

#endif
