#include "infer/chain.h"

#include <math.h>

/* A step that suits the bulk can be unstable in a stiff tail, where the chain would stick. So now
 * and then it is halved, and the path allowed to be as long as before. */
static const double HALVING_CHANCE = 0.1;

static struct transition move(struct chain *chain)
{
    bool halve = random_uniform(&chain->random) < HALVING_CHANCE;
    return nuts_move(chain->nuts, &chain->state, halve ? chain->step / 2 : chain->step,
                     MIN(chain->depth + halve, chain->max_depth), &chain->random);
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
