/* The parts of a regression, shared by the files of this folder.
 *
 * Its coefficients are the terms of a graph. All its other parameters are hyperparameters, each an
 * op of its own. */
#ifndef MODEL_REGRESSION_PARTS_H
#define MODEL_REGRESSION_PARTS_H

#include "formula/design.h"
#include "graph/ops/correlation.h"
#include "graph/rows.h"
#include "model/graph-model.h"
#include "model/priors.h"
#include "model/responses.h"
#include "plan/plan.h"

#define POSITIVE ((struct interval){0, INFINITY})

/* A population-level coefficient as reported. Its form has weight 1 or -1 on its pivot. */
struct coefficient {
    const char *name;
    struct form form;
    size_t reported;
    const struct prior *joint; /* a multi_normal, which waits for all its members */
};

/* What the formulas say of one of the graph's operands. */
struct operand_source {
    struct graph_operand *operand;
    const struct predictor *predictor; /* or NULL */
    const char *prefix;                /* to go before the design's names */
    const char *label;                 /* the whole prefix, such as "sigma_" */
    const struct modelled *response;   /* NULL for one that only joins others */
    bool is_mean;
    size_t first_slope; /* among the coefficients */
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
    size_t operand, size; /* likewise as it was then */
    size_t term;
};

struct regression {
    struct model model; /* first, so that a model can be cast to this */
    struct arena *arena;

    bool on_new_rows;
    bool needs_guesses;              /* from the response: for a search, or for default priors */
    const struct regression *fitted; /* the same on the fit's rows, if residuals are forecast */
    struct design *design;
    size_t n_responses;
    const struct modelled *responses;
    struct priors *priors;
    struct graph graph;

    size_t n_coefficients, n_gps, n_smooths;
    struct operand_source *sources;

    struct coefficient *coefficients;

    struct gp_use *gps;
    struct smooth_use *smooths;

    const struct autoregression *residuals;
    const struct jeffreys *jeffreys; /* or NULL; its coefficients count as flat too */
    bool has_aliases;

    /* Ops that wait for all the hyperparameters, and for the coefficients too. */
    size_t n_derived_ops, n_late_ops;
    struct op *derived_ops, *late_ops;
    size_t n_dependents;
    struct dependent *dependents; /* see dependent.h */
    bool has_target;              /* a 'target +=' */
    size_t n_variables[N_SECTIONS];
    struct variable *variables[N_SECTIONS];

    struct plan plan;
    const struct jumps *jumps;
};

static inline const struct regression *regression_of(const struct graph *graph)
{
    return (const void *)((const char *)graph - offsetof(struct regression, graph));
}

static inline const struct likelihood *likelihood_of(const struct operand_source *source)
{
    return &source->response->part.likelihood;
}

/* A class of priors such as b, which leaves out the hidden formulas of me(); or NULL. */
static inline const char *class_for(const struct operand_source *source, const char *class)
{
    return source->response->part.is_hidden ? NULL : class;
}

/* parts.c */

void show(struct regression *regression, enum shown_in section, const char *name, size_t value);

/* The name by which a variable's form at the centre of the data takes a prior. */
const char *centred_name(const struct regression *regression, const char *name);

/* The weighted mean of a column of the design's rows, and its root mean square about a centre. */
double column_mean(const struct regression *regression, const double *column);
double column_rms(const struct regression *regression, const double *column, double centre);

/* Whether an operand's formula is for the chance of an event. */
bool is_for_chances(const struct regression *regression, size_t operand);

/* hyper.c */
struct hyper_request {
    const char *name;
    size_t first, count;
    struct interval support;
    double guess, scale; /* a value, and a large change in it */
    double wall;         /* above which the likelihood is zero; or 0 */
};

/* NULL on failure; otherwise the pointer lasts until the next op is added. */
struct op *add_hyper(struct regression *regression, struct hyper_request request,
                     const struct prior *prior, struct status *status);

/* One whose real prior is on a form. */
struct op *add_implied(struct regression *regression, struct hyper_request request);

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

/* population.c, and the files of the effects */
bool add_population(struct regression *regression, size_t operand, struct status *status);
bool add_group(struct regression *regression, size_t operand, const struct group_term *group,
               struct status *status);
bool add_smooth(struct regression *regression, size_t operand, struct smooth *smooth,
                struct status *status);
bool add_gp(struct regression *regression, size_t operand, struct gp_term *gp,
            struct status *status);
bool add_car(struct regression *regression, size_t operand, const struct car_term *car,
             struct status *status);
bool add_monotonic(struct regression *regression, size_t operand, size_t column,
                   struct status *status);
void add_imputed(struct regression *regression); /* once every predictor is there */
bool add_walk(struct regression *regression, size_t operand, const struct time_term *walk,
              struct status *status);

/* The mean time between the fitted points of a walk. */
double walk_mean_gap(const struct time_term *walk);

/* Each slot is 1 / sd^2 for one hyperparameter, and serves an equal share of the coefficients. */
extern const struct effect scaled_effect;

/* Show a term's coefficients as the hidden NAME__[1], NAME__[2], ... */
void show_latent(struct regression *regression, const char *name, size_t first, size_t count);

/* fit.c: complete the graph, and make its plan if one is wanted. */
bool regression_finish(struct regression *regression, struct status *status);

/* A copy with a collapsed plan, whose priors may be changed to see where the mode goes. */
struct regression *regression_probe(struct arena *arena, const struct regression *regression);

#endif
