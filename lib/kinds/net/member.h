/* One network, as it is trained on batches of rows. It belongs to one thread. */
#ifndef KINDS_NET_MEMBER_H
#define KINDS_NET_MEMBER_H

#include "kinds/net/parts.h"

struct member {
    struct arena *arena;
    const struct net *net;
    struct net_work *work;
    struct random random;
    double *x;

    struct row_span rows; /* that it learns from */
    size_t n_estimates;   /* made so far; each takes the next batch */
    size_t n_held;        /* the leading coordinates, which get no gradient */
    size_t n_steps;       /* that its training took to reach its best */
};

/* Train member `index` of those that share a key, from a random start. It stops when the rows that
 * it holds out are predicted no better, fits the hyperparameters to those rows, and then cools on
 * all of them. */
struct member *member_train(struct arena *arena, const struct net *net, uint64_t key, size_t index);

/* The log density, as one batch after another estimates it. */
struct objective member_objective(struct member *member);

size_t member_n_batches(const struct member *member);

/* The length of its steps, in scores. */
double member_rate(struct member *member);

/* Climb on, at a rate that falls to zero. */
void member_cool(struct member *member, size_t n_steps);

/* From tune.c. These leave the weights as they are. */

/* Put the scales at a quantile of their priors. False if they are all constant. */
bool member_move_scales(struct member *member, double p);

/* Fit the family's scalars in x to these rows, and return their log likelihood. */
double member_tune_scalars(struct member *member, double *x, struct row_span rows);

/* Maximise the evidence over the hyperparameters from `first` on, knowing the
 * effective number of weights in each layer. */
void member_tune_by_evidence(struct member *member, size_t first, const double *n_effective);

/* From laplace.c. These concern the layers from `lowest` up. */

bool laplace_check_size(const struct net *net, size_t lowest, struct status *status);

/* Move the member to the mode under the hyperparameters with the most evidence, and draw rows from
 * the normal approximation there; a member of an ensemble stays where it is. False if the curvature
 * is not finite. */
bool laplace_draw(struct member *member, size_t lowest, size_t n_draws, double *rows);

#endif
