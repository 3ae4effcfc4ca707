#include "infer/mcmc/chain.h"

#include <math.h>

double chain_show(struct chain *chain)
{
    return chain->state.log_density - reparam_to_target(chain->dynamics.reparam,
                                                        chain->state.position,
                                                        chain->subtarget->point);
}

void chain_take_point(struct chain *chain)
{
    reparam_from_target(chain->dynamics.reparam, chain->subtarget->point, chain->state.position);
    dynamics_evaluate(&chain->dynamics, &chain->state);
}

static struct transition move(struct chain *chain)
{
    if (subtarget_has_jumps(chain->subtarget)) {
        chain_show(chain);
        subtarget_jump(chain->subtarget, &chain->random);
        chain_take_point(chain);
    }
    double step = chain->step;
    size_t depth = chain->depth;
    if (depth < chain->max_depth && random_uniform(&chain->random) < chain->free_chance) {
        step = fmin(0.7 * step, 0.7);
        depth = chain->max_depth;
    }
    /* A fixed step can resonate with a normal target, so that paths miss their turn. */
    if (depth == chain->max_depth)
        step *= 0.75 + 0.25 * random_uniform(&chain->random);
    return nuts_move(chain->nuts, &chain->state, step, depth, &chain->random);
}

struct transition transition_after(struct transition before, struct transition last)
{
    last.n_leapfrogs += before.n_leapfrogs;
    last.worst_error = fmax(last.worst_error, before.worst_error);
    last.divergent |= before.divergent;
    last.moved |= before.moved;
    return last;
}

struct transition chain_advance(struct chain *chain, size_t count)
{
    struct transition last = move(chain);
    for (size_t i = 1; i < count * chain->repeats; i++)
        last = transition_after(last, move(chain));
    return last;
}
