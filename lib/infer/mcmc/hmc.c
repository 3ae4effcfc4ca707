/* Hamiltonian Monte Carlo, and Langevin's kernels. A path of one leapfrog step of h is Langevin's
 * proposal, with noise of sd h and a drift of h^2 / 2 times the gradient (Neal 2011, section 5.2).
 */
#include "infer/mcmc/leapfrog.h"

#include <math.h>

enum { MOST_TUNED_LEAPFROGS = 1024 };

/* As multiples of the tuned one. The short ones get a chain out of stiff tails. */
static const double SHORTEST_STEP = 0.4, LONGEST_STEP = 1.2;

/* Leave the trial position at the end of a path, and return the energy that was lost on it. */
static double follow(struct kernel *kernel, struct position *start, size_t n_leapfrogs,
                     struct random *random, struct move *move)
{
    struct leapfrog leapfrog = {move->step, move->step / 2};
    struct position *trial = &kernel->trial;
    leapfrog_launch(kernel, start, random);
    for (size_t i = 0; i < n_leapfrogs && (!i || isfinite(trial->energy));
         i++, move->n_evaluations++)
        leapfrog_take(kernel, leapfrog, i ? trial : start, trial);
    return start->energy - trial->energy;
}

static double root_of_dimension(const struct kernel *kernel, double degree)
{
    return pow((double)kernel->target->dimension, 1 / degree);
}

/* Roberts and Rosenthal (1998). */
static void prepare_mala(struct kernel *kernel, struct arena *arena)
{
    (void)arena;
    kernel->step = 1.65 / root_of_dimension(kernel, 6);
    kernel->acceptance = 0.574;
    kernel->lag = 2 * root_of_dimension(kernel, 3);
}

static struct move step_mala(struct kernel *kernel, struct position *position,
                             struct random *random)
{
    struct move move = {.step = kernel->step};
    double log_ratio = follow(kernel, position, 1, random, &move);
    move.accept_stat = kernel_consider_trial(kernel, log_ratio, position, random);
    return move;
}

/* A normal's variance comes out too large by a factor of 1 / (1 - h^2 / 4). Steps at which MALA
 * would seldom refuse keep that to a few per cent. */
static void prepare_ula(struct kernel *kernel, struct arena *arena)
{
    (void)arena;
    kernel->step = 0.35 / root_of_dimension(kernel, 6);
    kernel->acceptance = 0.996;
    kernel->lag = 4 / (kernel->step * kernel->step);
}

static struct move step_ula(struct kernel *kernel, struct position *position, struct random *random)
{
    struct move move = {.step = kernel->step};
    double log_ratio = follow(kernel, position, 1, random, &move);
    move.accept_stat = acceptance_chance(log_ratio);
    move.divergent = !(log_ratio > -DIVERGENT_ERROR);
    if (!move.divergent)
        kernel_take_trial(kernel, position);
    return move;
}

/* Beskos, Pillai, Roberts, Sanz-Serna and Stuart (2013). */
static void prepare_hmc(struct kernel *kernel, struct arena *arena)
{
    (void)arena;
    kernel->step = 1.5 / root_of_dimension(kernel, 4);
    kernel->acceptance = 0.651;
}

/* Whatever is not given varies at random, since a fixed path can resonate with the target. A path
 * is about a quarter turn of the widest direction, which makes a normal's draw independent. */
static struct move step_hmc(struct kernel *kernel, struct position *position, struct random *random)
{
    struct move move = {.step = kernel->step};
    if (!kernel->options.step)
        move.step *= SHORTEST_STEP + (LONGEST_STEP - SHORTEST_STEP) * random_uniform(random);
    size_t n_leapfrogs = kernel->options.n_leapfrogs;
    if (!n_leapfrogs) {
        double time = M_PI_2 * kernel->reach * (0.5 + random_uniform(random));
        n_leapfrogs = (size_t)fmin(fmax(round(time / move.step), 1), MOST_TUNED_LEAPFROGS);
    }
    double log_ratio = follow(kernel, position, n_leapfrogs, random, &move);
    move.accept_stat = kernel_consider_trial(kernel, log_ratio, position, random);
    move.divergent = !(log_ratio > -DIVERGENT_ERROR);
    return move;
}

const struct kernel_type kernel_mala = {.uses_gradient = true,
                                        .hamiltonian = true,
                                        .has_acceptance = true,
                                        .prepare = prepare_mala,
                                        .step = step_mala};
const struct kernel_type kernel_ula = {.uses_gradient = true,
                                       .hamiltonian = true,
                                       .biased = true,
                                       .has_acceptance = true,
                                       .prepare = prepare_ula,
                                       .step = step_ula};
const struct kernel_type kernel_hmc = {.uses_gradient = true,
                                       .hamiltonian = true,
                                       .has_acceptance = true,
                                       .prepare = prepare_hmc,
                                       .step = step_hmc};
