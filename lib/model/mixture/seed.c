/* Greedy k-means++ (Arthur and Vassilvitskii 2007), with each column in units of its sd. */
#include "model/mixture/parts.h"

#include "dist/variate.h"
#include "num/vector.h"

enum { N_CANDIDATES = 3 };

struct points points_pick(const struct mixture *mixture, struct points from, size_t count,
                          const uint32_t *rows, double *room)
{
    for (size_t j = 0; j < mixture->n_measures; j++)
        for (size_t i = 0; i < count; i++)
            room[j * count + i] = from.x[j * from.stride + rows[i]];
    return (struct points){count, room, count};
}

struct grouping_state {
    struct points points;
    size_t d;
    double *precisions;
    double *nearest; /* each point's squared distance from a seed */
};

/* The squared distances from one point, and what `nearest` would add up to with it as a seed. */
VECTORIZED static double try_seed(const struct grouping_state *state, size_t seed,
                                  double *distances)
{
    size_t n = state->points.count;
    vector_fill(n, 0, distances);
    for (size_t j = 0; j < state->d; j++) {
        const double *x = state->points.x + j * state->points.stride;
        double centre = x[seed], precision = state->precisions[j];
        SIMD
        for (size_t i = 0; i < n; i++)
            distances[i] += precision * (x[i] - centre) * (x[i] - centre);
    }
    double sum = 0;
    SIMD_SUM(sum)
    for (size_t i = 0; i < n; i++)
        sum += MIN(distances[i], state->nearest[i]);
    return sum;
}

static size_t next_seed(const struct grouping_state *state, struct random *random,
                        double *distances)
{
    size_t best = 0;
    double least = INFINITY;
    for (int i = 0; i < N_CANDIDATES; i++) {
        size_t seed = variate_category(state->points.count, state->nearest, random);
        double cost = try_seed(state, seed, distances);
        best = cost < least ? seed : best;
        least = fmin(cost, least);
    }
    return best;
}

void points_group(const struct mixture *mixture, struct points points, size_t k, bool halo,
                  struct random *random, uint32_t *groups)
{
    struct arena *scratch = arena_new();
    size_t n = points.count, d = mixture->n_measures;
    struct grouping_state state = {points, d, arena_vector(scratch, d), arena_vector(scratch, n)};
    double *distances = arena_vector(scratch, n), cost = INFINITY;
    for (size_t j = 0; j < d; j++) {
        double variance = vector_variance(n, points.x + j * points.stride);
        state.precisions[j] = variance > 0 ? 1 / variance : 0;
    }
    vector_fill(n, INFINITY, state.nearest);
    for (uint32_t group = 0; group < MAX(k - halo, 1) && cost > 0; group++) {
        size_t seed = group ? next_seed(&state, random, distances) : random_below(random, n);
        cost = try_seed(&state, seed, distances);
        for (size_t i = 0; i < n; i++) {
            groups[i] = !group || distances[i] < state.nearest[i] ? group : groups[i];
            state.nearest[i] = MIN(distances[i], state.nearest[i]);
        }
    }
    for (size_t i = 0; halo && i < n; i++)
        groups[i] = state.nearest[i] > cost / (double)n ? (uint32_t)k - 1 : groups[i];
    arena_free(scratch);
}
