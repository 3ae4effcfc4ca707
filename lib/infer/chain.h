/* One Markov chain: its kernel, its tuning and where it is. */
#ifndef INFER_CHAIN_H
#define INFER_CHAIN_H

#include "infer/nuts.h"
#include "infer/section.h"

struct chain {
    struct section *section;
    struct random random;
    struct dynamics dynamics;
    struct nuts *nuts;
    struct state state;

    double step;    /* an angle: see struct leap */
    size_t depth;   /* paths stop here even if they have not turned */
    size_t repeats; /* transitions in an iteration */
    size_t max_depth;

    /* Short paths of long steps seldom reach a heavy or curved tail, and then stick there. So some
     * paths take shorter steps, and run until they turn. */
    double free_chance;
};

/* Make `count` iterations, and report the last transition, with the others' leaps and trouble. */
struct transition chain_advance(struct chain *chain, size_t count);

#endif
