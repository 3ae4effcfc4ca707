#include "infer/mcmc/chain.h"

#include "num/vector.h"

#include <math.h>

enum { MOST_REFITTED = 40, START_TRIALS = 100, HOPELESS_DEPTH = 50 };

void chain_take_point(struct chain *chain)
{
    if (chain->reparam)
        reparam_from_target(chain->reparam, subtarget_own(chain->subtarget), chain->position.x);
    else
        vector_copy(chain->subtarget->target.dimension, subtarget_own(chain->subtarget),
                    chain->position.x);
    kernel_evaluate(chain->kernel, &chain->position);
}

/* A start that is hopelessly deep is tried again nearer. */
void chain_scatter(struct chain *chain, double spread)
{
    const double further = 1.5, nearer = 0.8, fall_per_coordinate = 10;
    const struct target *target = &chain->subtarget->target;
    size_t d = target->dimension;
    struct arena *scratch = arena_new();
    double *y = arena_vector(scratch, d), *gradient = arena_vector(scratch, d);
    reparam_from_target(chain->reparam, subtarget_own(chain->subtarget), y);
    double floor = reparam_log_density(chain->reparam, y, gradient) -
                   spread * spread * (HOPELESS_DEPTH + fall_per_coordinate * (double)d);
    for (int trial = 0; trial < START_TRIALS; trial++, spread *= nearer) {
        for (size_t i = 0; i < d; i++)
            y[i] = spread * (i < target->n_unscaled ? further : 1) * random_normal(chain->random);
        double height = reparam_log_density(chain->reparam, y, gradient);
        if (isfinite(height) && height >= floor && vector_finite(d, gradient))
            break;
    }
    reparam_to_target(chain->reparam, y, subtarget_own(chain->subtarget));
    arena_free(scratch);
}

void chain_plan(struct chain *chain)
{
    if (chain->kernel->type->plan)
        chain->kernel->type->plan(chain->kernel, &chain->position, chain->random);
}

bool chain_start(struct arena *arena, struct chain *chain, const struct kernel_type *type,
                 const struct kernel_options *options)
{
    struct subtarget *subtarget = chain->subtarget;
    struct reparam *reparam = chain->reparam;
    size_t d = subtarget->target.dimension;
    chain->has_mode = reparam && reparam_has_mode(reparam);
    if (options->metric || type->keeps_coordinates) {
        chain->reparam = NULL;
        chain->kernel = kernel_new(arena, type, &subtarget->target, subtarget, options);
        if (!options->metric)
            chain->kernel->metric = reparam_mvt(reparam).metric;
    } else {
        chain->kernel =
            kernel_new(arena, type, reparam_as_target(arena, reparam), reparam, options);
    }
    /* With many coordinates, a window of draws would lose the reparameterisation's correlations
     * among the few that lead, which are all that such a kernel uses. */
    chain->fits_metric =
        !options->metric && !(type->keeps_coordinates && d > MOST_REFITTED && chain->has_mode);
    chain->repeats = 1;
    chain->position = position_new(arena, d);
    chain_take_point(chain);
    if (isinf(chain->position.log_density))
        return false;
    vector_copy(d, chain->position.x, chain->kernel->centre);
    chain_plan(chain);
    return true;
}

double chain_show(struct chain *chain)
{
    if (chain->reparam)
        return chain->position.log_density - reparam_to_target(chain->reparam, chain->position.x,
                                                               subtarget_own(chain->subtarget));
    vector_copy(chain->subtarget->target.dimension, chain->position.x,
                subtarget_own(chain->subtarget));
    return chain->position.log_density;
}

struct move move_after(struct move before, struct move last)
{
    last.n_evaluations += before.n_evaluations;

    last.divergent |= before.divergent;
    return last;
}

/* A chain that sticks where the proposals' fit has missed something is freed by a random walk. */
static struct move step_with_proposals(struct chain *chain)
{
    const double walk_chance = 0.15;
    struct proposer *proposer = chain->proposer;
    struct random *random = chain->random;
    if (random_uniform(random) < proposer->joined_chance)
        return proposer_move_with_paths(proposer, chain->kernel, &chain->position, random);
    bool walks = random_uniform(random) < walk_chance;
    bool moved = proposer_move(proposer, walks, chain_show(chain), random);
    if (moved)
        kernel_evaluate(chain->kernel, &chain->position);
    struct move move = kernel_step(chain->kernel, &chain->position, random);
    move.n_evaluations += proposer->n_tries + walks + moved;
    return move;
}

struct move chain_advance(struct chain *chain, size_t count)
{
    struct move total = {0};
    double acceptance = 0;
    count *= chain->repeats;
    for (size_t i = 0; i < count; i++) {
        if (subtarget_has_jumps(chain->subtarget)) {
            chain_show(chain);
            subtarget_jump(chain->subtarget, chain->random);
            chain_take_point(chain);
        }
        total = move_after(
            total, chain->proposer ? step_with_proposals(chain)
                                   : kernel_step(chain->kernel, &chain->position, chain->random));
        acceptance += total.accept_stat;
    }
    total.accept_stat = acceptance / (double)count;
    return total;
}
