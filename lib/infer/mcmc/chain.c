#include "infer/mcmc/chain.h"

#include "infer/mcmc/nuts.h"
#include "num/vector.h"

#include <math.h>

enum { MOST_REFITTED = 40, START_TRIALS = 100, HOPELESS_DEPTH = 50 };

void chain_take_point(struct chain *chain)
{
    if (chain->reparam)
        reparam_from_target(chain->reparam, subtarget_own(chain->subtarget), chain->position.x);
    else
        vector_copy(chain->subtarget->target.dimension, subtarget_own(chain->subtarget), chain->position.x);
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
        return chain->position.log_density -
               reparam_to_target(chain->reparam, chain->position.x, subtarget_own(chain->subtarget));
    vector_copy(chain->subtarget->target.dimension, chain->position.x, subtarget_own(chain->subtarget));
    return chain->position.log_density;
}

struct move move_after(struct move before, struct move last)
{
    last.n_evaluations += before.n_evaluations;

    last.divergent |= before.divergent;
    return last;
}

static struct move step(struct chain *chain)
{
    struct proposer *proposer = chain->proposer;
    struct kernel *kernel = chain->kernel;
    size_t n_evaluations = 0;
    if (proposer && proposer->with_paths && !nuts_wants_free_path(kernel, chain->random))
        return proposer_move_with_paths(proposer, kernel, &chain->position, chain->random);
    if (proposer && proposer_move(proposer, chain_show(chain), &n_evaluations, chain->random)) {
        kernel_evaluate(kernel, &chain->position);
        n_evaluations++;
    }
    struct move move = proposer && proposer->with_paths
                           ? nuts_take_free_path(kernel, &chain->position, chain->random)
                           : kernel_step(kernel, &chain->position, chain->random);
    move.n_evaluations += n_evaluations;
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
total = move_after(total, step(chain));
        acceptance += total.accept_stat;
    }
    total.accept_stat = acceptance / (double)count;
    return total;
}
