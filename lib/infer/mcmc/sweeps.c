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

/* The state of all the blocks while they are fitted. */
struct stirring {
    const struct blocks *blocks;
    void *state;
    struct subtarget **parts;
    size_t scouted;
    struct random *random;
};

/* Draw what a block integrates out, perhaps after a climb in its coordinates. */
static void redraw(const struct stirring *stirring, size_t k, size_t most_steps)
{
    struct subtarget *part = stirring->parts[k];
    stirring->blocks->condition(stirring->state, k, part->workspace, part->point);
    maximize(&(struct objective){part->target.dimension, part->target.log_density, part},
             part->point, 1e-2, most_steps);
    stirring->blocks->absorb(stirring->state, k, part->workspace, part->point, stirring->random);
}

static void stir(void *context, struct subtarget *own)
{
    const struct stirring *stirring = context;
    const struct blocks *blocks = stirring->blocks;
    blocks->absorb(stirring->state, stirring->scouted, own->workspace, own->point,
                   stirring->random);
    for (size_t k = 0; k < blocks->count; k++)
        if (k != stirring->scouted)
            redraw(stirring, k, 0);
    blocks->condition(stirring->state, stirring->scouted, own->workspace, own->point);
}

const struct sweeps *sweeps_fit(struct arena *arena, const struct target *target,
                                const struct kernel_options *options, struct random *random)
{
    const struct blocks *blocks = target->find_blocks(target->model, arena);
    if (!blocks)
        return NULL;
    struct sweeps sweeps = {target, blocks, *options,
                            NEW(arena, const struct chain *, blocks->count)};
    struct stirring stirring = {blocks, blocks->state_new(blocks, arena, target->centre),
                                NEW(arena, struct subtarget *, blocks->count), 0, random};
    for (size_t k = 0; k < blocks->count; k++)
        stirring.parts[k] = subtarget_new(arena, blocks->target(stirring.state, k));
    for (size_t i = 0; i < SETTLING_SWEEPS * blocks->count; i++)
        redraw(&stirring, i % blocks->count, MOST_CLIMBING_STEPS);
    for (size_t k = 0; k < blocks->count; stirring.scouted = ++k) {
        struct subtarget *part = stirring.parts[k];
        blocks->condition(stirring.state, k, part->workspace, part->point);
        if (!(sweeps.scouts[k] = scout_run(arena, part->whole, part->point, options,
                                           (struct surroundings){stir, &stirring}, random)))
            return NULL;
        blocks->absorb(stirring.state, k, part->workspace, sweeps.scouts[k]->subtarget->point,
                       random);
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
