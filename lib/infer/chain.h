/* One Markov chain: its kernel, its tuning and where it is. */
#ifndef INFER_CHAIN_H
#define INFER_CHAIN_H

#include "infer/nuts.h"

struct chain {
    const struct target *target;
    void *workspace;
    double *point; /* scratch, in the target's coordinates */
    struct random random;
    struct dynamics dynamics;
    struct nuts *nuts;
    struct state state;

    double step;    /* an angle: see struct leap */
    size_t depth;   /* paths stop here even if they have not turned */
    size_t repeats; /* transitions in an iteration */
    size_t max_depth;

    /* Long steps seldom reach a heavy tail, and then stick there. So some are halved. */
    double halving_chance;
};

/* Make `count` iterations, and report the last transition, with the others' leaps and trouble. */
struct transition chain_advance(struct chain *chain, size_t count);

#endif
