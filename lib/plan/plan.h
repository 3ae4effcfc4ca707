/* How a graph's density is to be had: which coefficients are integrated out, how the rest are
 * whitened, and so what the samplers' target is. plan/pilot.h makes one. */
#ifndef PLAN_PLAN_H
#define PLAN_PLAN_H

#include "graph/passes.h"
#include "graph/rows.h"
#include "plan/latent-gaussian.h"
#include "plan/quadrature.h"

enum plan_kind {
    PLAN_COLLAPSED, /* integrate out whatever can be */
    PLAN_WHITENED,  /* only whiten, so that the prior can be had without the likelihood */
    PLAN_PLAIN,     /* by rows, with a coordinate for each coefficient alone */
    PLAN_NONE       /* no density is wanted, and the target serves only to make workspaces */
};

/* A normal likelihood reads its rows only a few times, and batches should be fair samples. */
static inline enum arrangement plan_arrangement(enum plan_kind kind, const struct graph *graph)
{
    return kind >= PLAN_PLAIN || is_plainly_normal(graph) ? ROWS_AS_GIVEN
           : kind == PLAN_WHITENED                        ? ROWS_MERGED
                                                          : ROWS_SORTED;
}

/* Where the likelihood comes from. */
enum evaluation {
    BY_ROWS,
    BY_QUADRATURE,      /* over effects that are no part of the latent Gaussian */
    BY_GAUSSIAN_APPROX, /* it is Gaussian, so its approximation is exact, and holds sufficient
                           statistics */
    BY_PRIOR /* the rows depend on each other, and their density is part of the latent Gaussian's
                prior */
};

enum { PLAN_MOST_SLOW = 20 }; /* scalars that independence proposals are fitted to */

struct plan {
    struct graph *graph;
    struct target *target;
    enum plan_kind kind;
    bool has_fallback; /* the model can do without its linear part, if that proves doubtful */

    /* Set by the pilot. A coordinate x gives z = origin + unit x. These have an item for each of
     * the graph's values, so that they outlast a new numbering. */
    double *origin, *unit, *spread;
    double log_units;
    size_t n_scalars; /* coordinates, which come before the latent Gaussian's */
    double
        log_mass; /* the density at the mode, with the latent Gaussian integrated out by Laplace */
    bool
        has_other_coordinates; /* so that a target is left if every coefficient is integrated out */
    double expected_power; /* of the likelihood, by which its Gaussian approximation is multiplied;
                              or 0 */

    /* Where the likelihood's Gaussian approximation comes from, if not from the start; or NULL. */
    const struct average {
        double *point, *slope;
        double **weights; /* each operand's curvature, by row */
    } * average;

    const double *data_side; /* see plan/spikes.h; NULL if there are none */

    const struct quadrature *quadrature; /* or NULL */
    const double *held; /* values, from which held ops take their z; or NULL if there are none */

    /* Set by plan_linearise. */
    const struct latent_gaussian *latent;
    enum evaluation evaluation;
    bool moving; /* the latent Gaussian follows the other values, instead of staying as at the start
                  */
    size_t n_population; /* of its coordinates, which come first */
    struct {
        const struct summand *shape; /* or NULL */
        double floor;
    } dispersion; /* without a sigma, the variance of a row is taken as floor + 1 / shape */
    struct {
        double sigma;
        double log_likelihood, squares; /* the second is of the standardised residuals */
    } at_start;
};

/* Join a plan to its graph and its target, which it then serves. */
void plan_attach(struct plan *plan, struct graph *graph, struct target *target);

/* Append the op that sets the coefficients of all the graph's terms. */
extern const struct op_type coefficients_op;
void plan_add_coefficients(struct plan *plan);

/* Build the latent Gaussian, in this arena, around the starting values. If the plan has none yet,
 * also choose which terms are loose, how the likelihood is evaluated, and whether it moves. */
void plan_linearise(struct arena *arena, struct plan *plan);

/* Or for prior draws, one whose free values are the hierarchical terms'. */
void plan_for_prior(struct plan *plan);

/* Number the coordinates, and tell the target all that is known of them. Its centre is the start.
 */
void plan_describe(struct plan *plan);

/* From blocks.c: offer the target's blocks, if it should be swept. */
void plan_offer_blocks(struct plan *plan);

/* Whether the likelihood may have several modes in the coefficients. */
bool plan_is_rugged(const struct plan *plan);

/* One thread's state, which is the target's workspace. */
struct plan_state {
    struct graph_state state; /* first, so that the coefficients' op can find the rest */
    const struct plan *plan;
    struct latent_gaussian_state *latent;
    struct quadrature_state *quadrature;
    bool singular;      /* its last factorisation failed */
    double log_density; /* as far as setting the coefficients has found it */
};

/* At the starting values. */
struct plan_state *plan_state_new(struct arena *arena, const struct plan *plan);

/* Take up the plan's latent Gaussian, and factorise it for the state's values. The second does that
 * again, if it moves, and is false if it is singular. */
void plan_take_up(struct arena *arena, struct plan_state *work);
bool plan_move(struct plan_state *work);

/* Sigma, or what stands for it; else 1. */
double plan_noise(const struct plan *plan, const double *values);

/* The precision of the data, beside what it was where the latent Gaussian was built. */
double data_precision(const struct plan_state *work);

/* The most by which a diagonal of the last factorisation exceeded its pivot. */
double plan_cancellation(const struct plan_state *work);

/* Set the state's values from a point of the target; false if it has no density. Coefficients that
 * are integrated out are drawn, or without a random stream take their means. */
bool plan_set(struct plan_state *work, const double *x, struct random *random);

/* The point that the state's z make; and the same after they are found from its values. */
void plan_point(const struct plan_state *work, double *x);
bool plan_locate(struct plan_state *work, double *x);

/* Move x to a row of the model's variables. Where the row is NaN, x keeps its value. */
bool plan_locate_row(struct plan_state *work, const double *row, double *x, struct status *status);

/* The target's. */
double plan_log_density(void *work, const double *x, double *gradient);
double plan_batch_density(void *work, struct batch batch, const double *x, double *gradient);

#endif
