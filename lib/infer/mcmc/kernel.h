/* Markov kernels on any target. The caller owns the loop:
 *
 *     struct kernel *kernel = kernel_new(arena, &kernel_mala, target, workspace, &options);
 *     struct position position = position_new(arena, target->dimension);   then set position.x
 *     kernel_evaluate(kernel, &position);
 *     struct move move = kernel_step(kernel, &position, random);     as often as is wanted
 *     kernel_adapt(kernel, move.accept_stat);                     but only while tuning
 *
 * A kernel belongs to one thread, and may serve many positions in turn. */
#ifndef INFER_MCMC_KERNEL_H
#define INFER_MCMC_KERNEL_H

#include "infer/mcmc/kernel-options.h"
#include "infer/target.h"

struct position {
    double *x, *gradient; /* the gradient is kept only by kernels that use it */
    double log_density;

    /* For Hamiltonian kernels. They keep this and the gradient in the metric's whitened
     * coordinates, so that kinetic energy and U-turns need only dot products. */
    double *momentum, energy;
};

struct move {
    double accept_stat; /* higher when the step could be longer */
    double step;
    size_t n_evaluations;
    bool divergent;

    /* Only NUTS sets these. */
    size_t depth;
    double energy;
    double rough_share; /* of its steps, those that needed shorter leapfrog steps */
};

/* Shorter leapfrog steps keep the acceptance high under any step, so a step that needs them counts
 * as lost. */
static inline double move_ease(const struct move *move)
{
    return move->accept_stat * (1 - move->rough_share);
}

struct warmup;
struct kernel;

struct kernel_type {
    bool uses_gradient, hamiltonian;
    bool biased;            /* it keeps only an approximation of the target */
    bool has_acceptance;    /* accept_stat is a chance of acceptance, and not only for tuning */
    bool keeps_coordinates; /* it gains from the target's own, so they should not be mixed */

    /* Set the step, the acceptance and the lag that suit a standard normal, and any own state. */
    void (*prepare)(struct kernel *kernel, struct arena *arena);
    struct move (*step)(struct kernel *kernel, struct position *position, struct random *random);

    /* Fit the own state to the centre and the metric; or NULL. It may only be called in tuning. */
    void (*plan)(struct kernel *kernel, struct position *position, struct random *random);

    /* In place of the target's log density; or NULL. */
    double (*estimate)(struct kernel *kernel, const double *x, double *gradient);

    /* For one that also tunes the length of its paths, in so many iterations; or NULL. The first
     * says whether all tuning is done. */
    bool (*try_shortcut)(struct warmup *warmup, size_t iterations);
    void (*finish_tuning)(struct warmup *warmup, size_t iterations);
};

extern const struct kernel_type kernel_metropolis, kernel_slice, kernel_gibbs;
extern const struct kernel_type kernel_mala, kernel_ula, kernel_hmc, kernel_nuts;

/* These need batch_density, serve one position, and count their evaluations in rows. The second
 * also needs control variates of order 2, and a plan. */
extern const struct kernel_type kernel_sgld, kernel_subsample;

struct kernel {
    const struct kernel_type *type;
    const struct target *target;
    void *workspace;
    struct kernel_options options;

    /* The tuning, which the caller may change between steps, or copy from another kernel. */
    double *centre; /* of the target, roughly; starts as zero */
    struct metric metric;
    double step, longest_step;
    double reach; /* the sd of the widest direction under the metric; starts as 1 */
    double age;   /* of the step's tuning, which slows as it grows; lower it to tune afresh */

    double acceptance;
    double lag;     /* steps between draws that are roughly independent, at best */
    size_t n_steps; /* made so far */
    struct position trial;
    double *momentum, *velocity;
    void *own;
};

struct position position_new(struct arena *arena, size_t dimension);

/* The workspace is one of the target's. If the target has batch_density, that must agree with its
 * log_density, since kernels that need no gradient call it instead. */
struct kernel *kernel_new(struct arena *arena, const struct kernel_type *type,
                          const struct target *target, void *workspace,
                          const struct kernel_options *options);

/* Fill in a position from its x. Do so again whenever x, the target or the metric has changed
 * between steps. Where there is no density, its log is minus infinity. */
void kernel_evaluate(struct kernel *kernel, struct position *position);

/* Move a position that has a density. Its arrays stay its own. */
struct move kernel_step(struct kernel *kernel, struct position *position, struct random *random);

bool kernel_tunes_step(const struct kernel *kernel);

/* Nudge the step by the accept_stat of one move, or by the mean of many. */
void kernel_adapt(struct kernel *kernel, double accept_stat);

/* All but the momentum. */
void position_copy(const struct kernel *kernel, const struct position *from, struct position *to);

/* For the kernels themselves: move to the trial position, or do so with probability exp(log_ratio),
 * which is returned. */
void kernel_take_trial(const struct kernel *kernel, struct position *position);
double kernel_consider_trial(const struct kernel *kernel, double log_ratio,
                             struct position *position, struct random *random);

/* The chance of acceptance for a log ratio, which may be NaN. */
double acceptance_chance(double log_ratio);

#endif
