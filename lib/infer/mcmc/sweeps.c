#include "infer/mcmc/sweeps.h"

#include "num/lbfgs.h"

enum { SETTLING_SWEEPS = 5, MOST_CLIMBING_STEPS = 50 };

struct sweeps {
    const struct target *target;
    const struct blocks *blocks;
    struct kernel_options options;
    const struct chain **scouts;
};

/* The kernel's own state. */
struct sweeper {
    const struct blocks *blocks;
    void *state;
    struct chain *chains;
};

/* From the centre to typical values, by turns of a climb in each block and a draw. */
static void settle(const struct blocks *blocks, void *state, struct random *random)
{
    struct arena *scratch = arena_new();
    struct subtarget **parts = NEW(scratch, struct subtarget *, blocks->count);
    for (size_t k = 0; k < blocks->count; k++)
        parts[k] = subtarget_new(scratch, blocks->target(state, k));
    for (size_t i = 0; i < SETTLING_SWEEPS * blocks->count; i++) {
        struct subtarget *part = parts[i % blocks->count];
        blocks->condition(state, i % blocks->count, part->workspace, part->point);
        maximize(&(struct objective){part->target.dimension, part->target.log_density, part},
                 part->point, 1e-2, MOST_CLIMBING_STEPS);
        blocks->absorb(state, i % blocks->count, part->workspace, part->point, random);
    }
    arena_free(scratch);
}

const struct sweeps *sweeps_fit(struct arena *arena, const struct target *target,
                                const struct kernel_options *options, struct random *random)
{
    const struct blocks *blocks = target->find_blocks(target->model, arena);
    if (!blocks)
        return NULL;
    struct sweeps sweeps = {target, blocks, *options,
                            NEW(arena, const struct chain *, blocks->count)};
    void *state = blocks->state_new(blocks, arena, target->centre);
    settle(blocks, state, random);
    for (size_t k = 0; k < blocks->count; k++) {
        struct subtarget *part = subtarget_new(arena, blocks->target(state, k));
        blocks->condition(state, k, part->workspace, part->point);
        if (!(sweeps.scouts[k] = scout_run(arena, part->whole, part->point, options, random)))
            return NULL;
        blocks->absorb(state, k, part->workspace, sweeps.scouts[k]->subtarget->point, random);
    }
    return COPY(arena, struct sweeps, &sweeps, 1);
}

static struct move move_block(struct sweeper *sweeper, size_t k)
{
    struct chain *chain = &sweeper->chains[k];
    struct subtarget *part = chain->subtarget;
    sweeper->blocks->condition(sweeper->state, k, part->workspace, part->point);
    proposer_take_point(chain->proposer);
    chain_take_point(chain);
    struct move move = chain_advance(chain, 1);
    chain_show(chain);
    sweeper->blocks->absorb(sweeper->state, k, part->workspace, part->point, chain->random);
    return move;
}

static struct move sweep(struct sweeper *sweeper)
{
    struct move total = {0};
    for (size_t k = 0; k < sweeper->blocks->count; k++)
        total = move_after(total, move_block(sweeper, k));
    return total;
}

static struct move step(struct kernel *kernel, struct position *position, struct random *random)
{
    (void)random;
    struct sweeper *sweeper = kernel->own;
    struct move move = sweep(sweeper);
    position->log_density = sweeper->blocks->show(sweeper->state, kernel->workspace, position->x);
    move.energy = -position->log_density;
    return move;
}

static void prepare(struct kernel *kernel, struct arena *arena)
{
    kernel->own = NEW(arena, struct sweeper, 1);
}

static const struct kernel_type kernel_sweeps = {.prepare = prepare, .step = step};

bool sweeps_start(struct arena *arena, const struct sweeps *sweeps, struct outset outset,
                  size_t burn_in, struct chain *chain)
{
    const struct blocks *blocks = sweeps->blocks;
    chain->subtarget = subtarget_new(arena, sweeps->target);
    chain->kernel = kernel_new(arena, &kernel_sweeps, sweeps->target, chain->subtarget->workspace,
                               &sweeps->options);
    chain->position = position_new(arena, sweeps->target->dimension);
    chain->repeats = 1;
    struct sweeper *sweeper = chain->kernel->own;
    *sweeper = (struct sweeper){
        blocks,
        blocks->state_new(blocks, arena, outset.point ? outset.point : sweeps->target->centre),
        NEW(arena, struct chain, blocks->count)};
    for (size_t k = 0; k < blocks->count; k++) {
        struct chain *own = &sweeper->chains[k];
        struct subtarget *part = subtarget_new(arena, blocks->target(sweeper->state, k));
        own->random = chain->random;
        blocks->condition(sweeper->state, k, part->workspace, part->point);
        if (!scout_follow(arena, sweeps->scouts[k], part->whole,
                          (struct outset){outset.point ? part->point : NULL, outset.spread}, own))
            return false;
        chain_show(own);
        blocks->absorb(sweeper->state, k, part->workspace, own->subtarget->point, own->random);
    }
    for (size_t i = 0; i < burn_in; i++)
        sweep(sweeper);
    return true;
}
