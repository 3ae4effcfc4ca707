/* One Markov chain: its kernel, its tuning and where it is. */
#ifndef INFER_MCMC_CHAIN_H
#define INFER_MCMC_CHAIN_H

#include "infer/mcmc/nuts.h"
#include "infer/transform/subtarget.h"

struct chain {
    struct subtarget *subtarget;
    struct random random;
    struct dynamics dynamics;
    struct nuts *nuts;
    struct state state;

    double step;    /* an angle: see struct leapfrog */
    size_t depth;   /* paths stop here even if they have not turned */
    size_t repeats; /* transitions in an iteration */
    size_t max_depth;

    /* Short paths of long steps seldom reach a heavy or curved tail, and then stick there. So some
     * paths take shorter steps, and run until they turn. */
    double free_chance;
};

/* The last transition, with the leapfrog steps and the trouble of those before it. */
struct transition transition_after(struct transition before, struct transition last);

/* Make `count` iterations, and report them so. */
struct transition chain_advance(struct chain *chain, size_t count);

/* Set the subtarget's point to where the chain is, and return the target's log density there; and
 * the reverse. */
double chain_show(struct chain *chain);
void chain_take_point(struct chain *chain);

#endif
