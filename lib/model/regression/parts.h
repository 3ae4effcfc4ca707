/* The parts of a regression, shared by the files of this folder.
 *
 * Every number that the model knows lies in one array of values, and the parts refer to it by
 * index. Coefficients belong to terms, and are set together by a latent Gaussian
 * (model/latent-gaussian.h). All other parameters are hyperparameters, each with a coordinate of
 * its own. */
#ifndef MODEL_REGRESSION_PARTS_H
#define MODEL_REGRESSION_PARTS_H

#include "dist/family/family.h"
#include "formula/design.h"
#include "model/latent-gaussian.h"
#include "model/model.h"
#include "model/priors.h"
#include "model/scalar-prior.h"

#define NONE SIZE_MAX
#define POSITIVE ((struct interval){0, INFINITY})

/* A weighted sum of values. */
struct form {
    size_t count;
    struct summand {
        size_t value;
        double weight;
    } * items;
};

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

/* A prior on a form. Prior draws solve these in order, each for its pivot. */
struct form_prior {
    struct form form;
    struct scalar_prior prior;
    size_t pivot;
    enum turn { SOLVE_JOINT, SOLVE_SLOPE, SOLVE_INTERCEPT, SOLVE_SORTED } turn;
    ptrdiff_t statement; /* as for a hyperparameter */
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

struct term;

/* A normal prior on a term's coefficients. The entries of its precision are constants times slots,
 * and the slots are functions of hyperparameters. */
struct effect {
    /* Set the term's slots, and return half the log determinant, less any constant. */
    double (*precision)(const struct term *term, const double *values, double *slots);

    /* Add the partials of that result, and those that come through the slots. */
    void (*backward)(const struct term *term, const double *values, const double *slots,
                     const double *slot_partials, double *partials);

    /* Set any values that are only reported; may be NULL. */
    void (*report)(const struct term *term, double *values);
};

/* Coefficients, `width` for each level, and the columns that they multiply. */
struct term {
    size_t operand; /* whose linear predictor it joins, or NONE */
    size_t first, n_levels, width;
    const uint32_t *level;  /* by row; NULL if there is one level */
    const double **columns; /* by row; a NULL column is all ones */
    const double *centres;  /* taken from the columns; may be NULL */

    /* A term with an effect is hierarchical. One without is population-level: free, or else given
     * by hyperparameters, as bounded and constant coefficients are. */
    const struct effect *effect;
    bool given;
    size_t first_hyper, first_slot, n_slots;
    const void *detail; /* the effect's own */

    bool loose; /* the latent Gaussian ignores its correlation with other terms, which would cost
                   too much */

    /* The design's part, if it is of one of these kinds. */
    const struct group_term *group;
    const struct time_term *times;
    const struct centring *centring; /* of a group term whose own effects are not those reported */

    /* Draw the coefficients that new rows need and a fit does not have; may be NULL. */
    void (*extend)(const struct term *term, double *values, uint64_t key);
};

static inline double term_column(const struct term *term, size_t e, size_t row)
{
    return term->columns[e] ? term->columns[e][row] - (term->centres ? term->centres[e] : 0) : 1;
}

/* What the likelihood takes: a linear predictor, or else a form. */
struct operand_source {
    const struct predictor *predictor;
    const char *prefix; /* to go before the design's names */
    const char *label;  /* the whole prefix, such as "sigma_" */
    bool is_mean;
    struct guess guess;
    struct form form;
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

/* Where the likelihood comes from. */
enum evaluation {
    BY_ROWS,
    BY_GAUSSIAN_APPROX, /* it is Gaussian, so its approximation is exact, and holds sufficient
                           statistics */
    BY_PRIOR /* the residuals are autoregressive, and their density is part of the latent Gaussian's
                prior */
};

struct regression {
    struct model model; /* first, so that a model can be cast to this */
    struct arena *arena;
    enum purpose purpose;
    enum groups groups;
    bool on_new_rows;
    const struct regression *fitted; /* the same on the fit's rows, if residuals are forecast */
    struct design *design;
    struct priors *priors;
    struct likelihood likelihood;
    double total_weight;

    size_t n_values, n_slots;
    double *start;   /* a plausible value for each; later the mode */
    double constant; /* of the log density */
    size_t sigma;    /* the value that scales the residuals, or NONE */
    size_t n_operands, n_hypers, n_terms, n_form_priors, n_coefficients, n_correlations;
    size_t n_gps, n_smooths;
    struct operand_source *operands;
    struct hyper *hypers;
    struct term *terms;
    struct form_prior *form_priors;
    struct coefficient *coefficients;
    struct correlation *correlations;
    struct gp_use *gps;
    struct smooth_use *smooths;
    struct entries precision; /* of all effects */
    const struct autoregression *residuals;
    const struct term
        *noise; /* whose slots are the rows' precisions, if the latent Gaussian follows those */
    const struct jeffreys *jeffreys; /* or NULL; its coefficients count as flat too */
    const char *flat_coefficient;    /* the name of one, if there is any */
    bool has_aliases;
    size_t n_variables[N_SECTIONS];
    struct variable *variables[N_SECTIONS];
    size_t *shown; /* the value of each of the model's variables */

    /* Set by regression_fit. */
    struct rows *rows;
    enum evaluation evaluation;
    const struct latent_gaussian *latent;
    const struct jumps *jumps;
    double
        log_mass; /* the density at the mode, with the latent Gaussian integrated out by Laplace */
    bool moving;  /* the latent Gaussian follows the hyperparameters, instead of staying as at the
                     mode */
    double expected_power;    /* of the likelihood, by which the latent Gaussian multiplies its
                                 Gaussian approximation; or 0 */
    size_t latent_gaussian_z; /* the first of the latent Gaussian's coordinates */
    struct {
        double log_likelihood, squares; /* the second is of the standardised residuals */
    } at_start;
};

/* One thread's state. */
struct workspace {
    const struct regression *regression;
    double *values, *partials;
    double *slots, *slot_partials;
    double *slopes;          /* of each hyperparameter in its coordinate */
    double *unused_gradient; /* for those who want only the values */
    struct latent_gaussian_state *latent;
    bool singular;      /* its last factorisation failed */
    struct batch batch; /* the rows whose likelihood counts */
    struct operand *operands;
    double *predictors, *predictor_partials; /* BLOCK for each operand */
    double *information;                     /* room for Jeffreys's prior */
};

/* parts.c */
size_t add_values(struct regression *regression, size_t count);
void show(struct regression *regression, enum shown_in section, const char *name, size_t value);

/* The name by which a variable's form at the centre of the data takes a prior. */
const char *centred_name(const struct regression *regression, const char *name);

/* Give the term values, and return it; the pointer lasts until the next call. */
struct term *add_term(struct regression *regression, struct term term);

/* A given value of 1, through which a response can enter the latent Gaussian. Returns its index. */
size_t add_constant_one(struct regression *regression);

/* Give it an effect, with slots, and count the constant of a normal density of this dimension. */
void set_effect(struct regression *regression, struct term *term, const struct effect *effect,
                size_t first_hyper, size_t n_slots, size_t dimension);

void form_add(struct arena *arena, struct form *form, size_t value, double weight);
void form_add_form(struct arena *arena, struct form *form, const struct form *other, double weight);
double form_value(const struct form *form, const double *values);
void form_backward(const struct form *form, double partial, double *partials);

/* The weighted mean of a column of the design's rows, and its root mean square about a centre. */
double column_mean(const struct regression *regression, const double *column);
double column_rms(const struct regression *regression, const double *column, double centre);

/* Whether the log likelihood is quadratic in the mean; and whether it also has at most a common
 * scale. */
bool has_normal_rows(const struct regression *regression);
bool is_plainly_normal(const struct regression *regression);

/* Whether an operand's formula is for the chance of an event. */
bool is_for_chances(const struct regression *regression, size_t operand);

bool has_loose_term(const struct regression *regression);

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

/* linearise.c: build the latent Gaussian, in this arena, around the starting values. The first call
 * also chooses which terms are loose, how the likelihood is evaluated, and whether the latent
 * Gaussian moves. */
void regression_linearise(struct arena *arena, struct regression *regression);

/* For prior draws: a latent Gaussian whose free values are the hierarchical terms'. */
void regression_prior_latent_gaussian(struct regression *regression);

/* fit.c: find the mode, and build the latent Gaussian and the target around it. */
bool regression_fit(struct regression *regression, struct status *status);
bool regression_prepare_prior(struct regression *regression, struct status *status);

/* Move the starting values and the latent Gaussian to the nearest mode, as after a change of
 * priors. */
bool regression_climb(struct regression *regression);

/* density.c */
void *workspace_new(const void *regression, struct arena *arena);
double regression_log_density(void *workspace, const double *x, double *gradient);

/* Set the slots from the values, and return the effects' log determinants. */
double set_slots(struct workspace *work);

/* Factorise the latent Gaussian for the values, if it moves. */
bool move_latent_gaussian(struct workspace *work);

/* The precision of the data, beside what it was where the latent Gaussian was built. */
double data_precision(const struct workspace *work);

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
