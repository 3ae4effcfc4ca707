#include "infer/chain.h"

#include <math.h>

static void jump(struct chain *chain)
{
    struct section *section = chain->section;
    chart_to_target(chain->dynamics.chart, chain->state.position, section->point);
    section->whole->jump(section->workspace, section->point, &chain->random);
    chart_from_target(chain->dynamics.chart, section->point, chain->state.position);
    dynamics_evaluate(&chain->dynamics, &chain->state);
}

static struct transition move(struct chain *chain)
{
    if (chain->section->whole->jump)
        jump(chain);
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

struct transition chain_advance(struct chain *chain, size_t count)
{
    struct transition last = move(chain);
    for (size_t i = 1; i < count * chain->repeats; i++) {
        struct transition before = last;
        last = move(chain);
        last.n_leaps += before.n_leaps;
        last.worst_error = fmax(last.worst_error, before.worst_error);
        last.divergent |= before.divergent;
        last.moved |= before.moved;
    }
    return last;
}
