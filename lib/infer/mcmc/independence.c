#include "infer/mcmc/independence.h"

#include "infer/mcmc/leapfrog.h"
#include "num/vector.h"

#include <math.h>

enum { MOST_STARTS = 100 };

static const double WALK_LENGTH = 1.5; /* in sds */

static size_t count_slow(const struct proposer *proposer)
{
    return proposer->subtarget->whole->n_slow;
}

struct proposer *proposer_new(struct arena *arena, const struct proposer *like,
                              struct subtarget *subtarget)
{
    const struct target *whole = subtarget->whole;
    struct proposer proposer = {reparam_copy(arena, like->reparam, NULL),
                                like->mixture,
                                like->n_tries,
                                like->joined_chance,
                                .subtarget = subtarget,
                                .spare = whole->workspace_new(whole->model, arena),
                                .now.y = arena_vector(arena, whole->n_slow),
                                .trial.y = arena_vector(arena, whole->n_slow),
                                .point = arena_vector(arena, whole->dimension),
                                .scratch = arena_vector(arena, whole->n_slow)};
    return COPY(arena, struct proposer, &proposer, 1);
}

/* Of the whole, without the Jacobian. */
static double evaluate_trial(struct proposer *proposer)
{
    const struct subtarget *subtarget = proposer->subtarget;
    vector_copy(subtarget->whole->dimension, subtarget->point, proposer->point);
    proposer->trial.log_jacobian =
        reparam_to_target(proposer->reparam, proposer->trial.y, proposer->point);
    return subtarget->whole->slow_density(proposer->spare, (struct batch){.value_only = true},
                                          proposer->point, subtarget->gradient);
}

double proposer_evaluate(struct proposer *proposer, const double *y)
{
    vector_copy(count_slow(proposer), y, proposer->trial.y);
    double log_density = evaluate_trial(proposer);
    return log_density + proposer->trial.log_jacobian;
}

void proposer_take_point(struct proposer *proposer)
{
    struct slow_point *now = &proposer->now;
    reparam_from_target(proposer->reparam, proposer->subtarget->point, now->y);
    now->log_jacobian = reparam_to_target(proposer->reparam, now->y, proposer->point);
    now->log_mixture = mvt_mixture_log_density(&proposer->mixture, now->y, proposer->scratch);
}

/* Exchange the trial and the chain's own slow coordinates. */
static void swap_trial(struct proposer *proposer)
{
    struct subtarget *subtarget = proposer->subtarget;
    struct slow_point left = proposer->now;
    void *workspace = subtarget->workspace;
    proposer->now = proposer->trial;
    proposer->trial = left;
    subtarget->workspace = proposer->spare;
    proposer->spare = workspace;
    for (size_t i = 0; i < count_slow(proposer); i++) {
        double kept = subtarget->point[i];
        subtarget->point[i] = proposer->point[i];
        proposer->point[i] = kept;
    }
}

static void walk(struct proposer *proposer, double length, struct random *random)
{
    struct slow_point *trial = &proposer->trial;
    random_normals(random, count_slow(proposer), trial->y);
    vector_add_scaled(count_slow(proposer), proposer->now.y, length, trial->y, trial->y);
    trial->log_mixture = mvt_mixture_log_density(&proposer->mixture, trial->y, proposer->scratch);
}

void proposer_scatter(struct proposer *proposer, double spread, struct random *random)
{
    const double further = 1.5, nearer = 0.8;
    for (int trial = 0; trial < MOST_STARTS; trial++) {
        walk(proposer, spread * further * pow(nearer, trial), random);
        if (isfinite(evaluate_trial(proposer)))
            break;
    }
    swap_trial(proposer);
}

/* Draw the trial, and return the log ratio of the chances of the way back and the way there. */
static double propose(struct proposer *proposer, struct random *random)
{
    struct slow_point *trial = &proposer->trial;
    trial->log_mixture = mvt_mixture_draw(&proposer->mixture, random, trial->y, proposer->scratch);
    return proposer->now.log_mixture - trial->log_mixture;
}

static double count_try(struct proposer *proposer, double chance)
{
    proposer->n_tried++;
    proposer->n_accepted += chance;
    return chance;
}

bool proposer_move(struct proposer *proposer, bool with_walk, double log_density,
                   struct random *random)
{
    size_t n_tries = proposer->n_tries;
    bool moved = false;
    for (size_t i = 0; i < n_tries + with_walk; i++) {
        bool walks = i == n_tries;
        double log_ratio = walks ? 0 : propose(proposer, random);
        if (walks)
            walk(proposer, WALK_LENGTH / sqrt((double)count_slow(proposer)), random);
        double reached = evaluate_trial(proposer);
        log_ratio +=
            reached + proposer->trial.log_jacobian - log_density - proposer->now.log_jacobian;
        double chance = isfinite(reached) ? acceptance_chance(log_ratio) : 0;
        if (random_uniform(random) < (walks ? chance : count_try(proposer, chance))) {
            swap_trial(proposer);
            log_density = reached;
            moved = true;
        }
    }
    return moved;
}

/* The slow coordinates change between the two kicks of a leapfrog step. That map is its own inverse
 * and keeps volumes, so one gradient moves every coordinate. */
struct move proposer_move_with_paths(struct proposer *proposer, struct kernel *kernel,
                                     struct position *position, struct random *random)
{
    struct move move = {.step = kernel->step, .n_evaluations = proposer->n_tries, .depth = 1};
    struct slow_point *trial = &proposer->trial, *now = &proposer->now;
    for (size_t i = 0; i < proposer->n_tries; i++) {
        double log_ratio = propose(proposer, random);
        trial->log_jacobian = reparam_to_target(proposer->reparam, trial->y, proposer->point);
        log_ratio += trial->log_jacobian - now->log_jacobian;
        swap_trial(proposer);
        leapfrog_launch(kernel, position, random);
        leapfrog_take(kernel, leapfrog_by(kernel->step), position, &kernel->trial);
        double chance = acceptance_chance(log_ratio + position->energy - kernel->trial.energy);
        move.accept_stat += count_try(proposer, chance) / (double)proposer->n_tries;
        if (random_uniform(random) < chance)
            kernel_take_trial(kernel, position);
        else
            swap_trial(proposer);
    }
    move.energy = position->energy;
    return move;
}
