/* How a graph's density is to be had: which coefficients are integrated out, and how the rest are
 * whitened.
 *
 * For a gradient, a model sets the values that are its own, calls plan_forward and plan_backward,
 * and carries the partials in those values back to its coordinates. */
#ifndef PLAN_PLAN_H
#define PLAN_PLAN_H

#include "plan/latent-gaussian.h"

enum plan_kind {
    PLAN_COLLAPSED, /* integrate out whatever can be */
    PLAN_WHITENED,  /* only whiten, so that the prior can be had without the likelihood */
    PLAN_PLAIN,     /* by rows, with a coordinate for each coefficient alone */
    PLAN_NONE       /* no density is wanted, and the target serves only to make workspaces */
};

/* Where the likelihood comes from. */
enum evaluation {
    BY_ROWS,
    BY_GAUSSIAN_APPROX, /* it is Gaussian, so its approximation is exact, and holds sufficient
                           statistics */
    BY_PRIOR /* the rows depend on each other, and their density is part of the latent Gaussian's
                prior */
};

struct plan {
    enum plan_kind kind;
    bool
        has_other_coordinates; /* so that a target is left if every coefficient is integrated out */
    double expected_power; /* of the likelihood, by which its Gaussian approximation is multiplied;
                              or 0 */

    const double *data_side; /* see plan/spikes.h; NULL if there are none */

    /* Set by plan_linearise. */
    const struct latent_gaussian *latent;
    enum evaluation evaluation;
    bool moving; /* the latent Gaussian follows the other values, instead of staying as at the start
                  */
    size_t n_population; /* of its coordinates, which come first */
    struct {
        double sigma;
        double log_likelihood, squares; /* the second is of the standardised residuals */
    } at_start;
};

/* Build the latent Gaussian, in this arena, around the starting values. If the plan has none yet,
 * also choose which terms are loose, how the likelihood is evaluated, and whether it moves. */
void plan_linearise(struct arena *arena, struct plan *plan, struct graph *graph);

/* For prior draws: one whose free values are the hierarchical terms'. */
struct plan plan_for_prior(struct graph *graph);

/* One thread's state. */
struct plan_state {
    const struct plan *plan;
    struct graph_state *state;
    struct latent_gaussian_state *latent;
    bool singular; /* its last factorisation failed */
};

/* Sets the slots, and factorises any latent Gaussian, for the state's values. */
struct plan_state plan_state_new(struct arena *arena, const struct plan *plan,
                                 struct graph_state *state);

/* Do so again, if it moves. False if it is singular. */
bool plan_move(struct plan_state *planned);

/* The precision of the data, beside what it was where the latent Gaussian was built. */
double data_precision(const struct plan_state *planned);

/* The most by which a diagonal of the last factorisation exceeded its pivot. */
double plan_cancellation(const struct plan_state *planned);

/* Set the coefficients from their coordinates, and return the graph's log density with the
 * Jacobian. If that is finite, the second carries the state's partials back to z and to the other
 * values. */
double plan_forward(struct plan_state *planned, const double *z);
void plan_backward(struct plan_state *planned, double *z_gradient);

/* Whether the curvature at a new mode is the curvature that led to it, by their log pivots. */
bool plan_has_settled(size_t n_pivots, const double *before, const double *now);

/* How many of its first coordinates may still be strongly correlated with others. */
size_t plan_count_coupled(const struct plan *plan, const struct graph *graph);

/* The rows into which the likelihood can be split, where sufficient statistics are one; or 0 if it
 * cannot be told from the prior. */
size_t plan_batched_rows(const struct plan *plan, const struct graph *graph);

/* For searches, whose starts should differ by a good part of the response's range. */
double plan_population_spread(const struct plan *plan, const struct graph *graph);

/* Tell a target which of a plan's coordinates, from first_z on, are independent, and whether it is
 * log-concave. `alone` says that nothing else adds to its density. */
void plan_describe(const struct plan *plan, const struct graph *graph, size_t first_z, bool alone,
                   struct target *target);

#endif
