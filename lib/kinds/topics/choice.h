/* The innermost step of every method here: draw a token's topic. */
#ifndef KINDS_TOPICS_CHOICE_H
#define KINDS_TOPICS_CHOICE_H

#include "base/arena.h"
#include "base/random.h"
#include "base/simd.h"

#include <stdbool.h>
#include <string.h>

enum { LANES = 8, MOST_TOPICS = 2048 };

typedef float float_lanes __attribute__((vector_size(LANES * sizeof(float))));
typedef int32_t int_lanes __attribute__((vector_size(LANES * sizeof(int32_t))));

/* Arrays by topic are padded to whole vectors. */
static inline size_t padded(size_t n_topics)
{
    return (n_topics + LANES - 1) / LANES * LANES;
}

/* Topic k has the weight (counts[k] + offset) factors[k]; but `own` has own_weight. So a token
 * leaves its topic without a store, which the vector loads would have to wait for. */
struct odds {
    size_t width; /* padded, with factors of 0 */
    const float *counts, *factors;
    float offset;
    int32_t own;
    float own_weight;
};

/* By inversion of `uniform`. The token's own topic comes first, since it often stays. The rest are
 * taken lane after lane, so that all running sums but one are vertical. If rounding leads to a
 * topic of no weight, the answer is `own`. */
INLINE int32_t choose_topic(struct odds odds, float uniform)
{
    float_lanes sums[MOST_TOPICS / LANES], sum = {0}, zero = {0}, counts, factors;
    int_lanes topics = {0, 1, 2, 3, 4, 5, 6, 7};
    uint32_t n_vectors = MAX((uint32_t)odds.width / LANES, 1);
    for (size_t v = 0; v < n_vectors; v++, topics += LANES) {
        memcpy(&counts, odds.counts + v * LANES, sizeof counts);
        memcpy(&factors, odds.factors + v * LANES, sizeof factors);
        factors = (float_lanes)((int_lanes)factors & ~(topics == odds.own));
        sums[v] = sum += (counts + odds.offset) * factors;
    }
    float_lanes upto = sum + SHUFFLE(int_lanes, sum, zero, 8, 0, 1, 2, 12, 4, 5, 6);
    upto += SHUFFLE(int_lanes, upto, zero, 8, 9, 0, 1, 12, 13, 4, 5);
    float beyond = uniform * (upto[3] + upto[7]) - (1 - uniform) * odds.own_weight;
    if (beyond < 0)
        return odds.own;

    upto += SHUFFLE(int_lanes, upto, zero, 8, 9, 10, 11, 3, 3, 3, 3);
    float_lanes wanted = beyond - (upto - sum);
    int_lanes below = {0};
    for (size_t v = 0; v < n_vectors; v++)
        below -= sums[v] < wanted;
    below += SHUFFLE(int_lanes, below, below, 4, 5, 6, 7, 0, 1, 2, 3);
    below += SHUFFLE(int_lanes, below, below, 2, 3, 0, 1, 6, 7, 4, 5);
    /* This is rank / n_vectors, by a division that need not wait for the rank. */
    uint32_t rank = (uint32_t)(below[0] + below[1]),
             lane = rank * ((1 << 20) / n_vectors + 1) >> 20;
    int32_t topic = (int32_t)((rank - lane * n_vectors) * LANES + lane);
    return lane < LANES && odds.factors[topic] > 0 ? topic : odds.own;
}

/* Uniform floats between 0 and 1, one at a time. */
struct uniforms {
    struct random *random;
    size_t n_left;
    float batch[BLOCK];
};

INLINE float uniforms_next(struct uniforms *uniforms)
{
    if (!uniforms->n_left)
        random_floats(uniforms->random, uniforms->n_left = BLOCK, uniforms->batch);
    return uniforms->batch[--uniforms->n_left];
}

#endif
