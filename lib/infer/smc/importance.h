/* Draws from an approximation, weighed against its target. */
#ifndef INFER_SMC_IMPORTANCE_H
#define INFER_SMC_IMPORTANCE_H

#include "infer/mvt.h"

/* Start with the first four members. */
struct proposals {
    struct arena *arena;
    const struct target *target;
    struct mvt_mixture mixture;
    size_t threads;

    size_t count, n_weighed;
    double *points;        /* a row for each */
    double *log_q, *log_p; /* the mixture's densities, and for the first n_weighed the target's */
};

/* Draw until there are `count`. */
void proposals_draw(struct proposals *proposals, size_t count, struct random *random);

/* Find the target's density at the first `count` of them. */
void proposals_weigh(struct proposals *proposals, size_t count);

struct weighing {
    double *weights; /* Pareto-smoothed, adding up to 1 */
    double pareto_k; /* NaN if the largest weights are equal */
    double ess;
    double largest;  /* of the raw weights, over their mean */
    double log_mass; /* of the target */
    double elbo;
};

/* Of those that have been weighed. */
struct weighing proposals_judge(const struct proposals *proposals);

/* Whether the target has a tail that the draws would seldom reach. Weights cannot show that, so
 * this follows a line from the first mvt's centre for each coordinate. */
bool proposals_miss_tails(const struct proposals *proposals);

/* Student's t with the weighted draws' mean as its centre, and their covariance as its scale. False
 * if they are too few to tell. */
bool proposals_match(const struct proposals *proposals, const struct weighing *weighing,
                     struct mvt *mvt);

#endif
