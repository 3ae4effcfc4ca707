#include "infer/smc/particle-filter.h"

#include "base/simd.h"
#include "num/vector.h"
#include "stats/psis.h"

#include <math.h>

struct particles {
    const struct state_space *space;
    void *workspace;
    size_t count;
    double *states;  /* a row for each time */
    size_t *parents; /* likewise: where each was in the row before */
    size_t *lineage;
    double *log_weights, *weights;
};

struct particles *particles_new(struct arena *arena, const struct state_space *space,
                                void *workspace, size_t count)
{
    struct particles *particles = NEW(arena, struct particles, 1);
    *particles = (struct particles){space,
                                    workspace,
                                    count,
                                    arena_vector(arena, space->n_times * count),
                                    NEW(arena, size_t, space->n_times * count),
                                    NEW(arena, size_t, count),
                                    arena_vector(arena, count),
                                    arena_vector(arena, count)};
    return particles;
}

static void propagate(struct particles *particles, size_t time, struct random *random)
{
    size_t n = particles->count, *lineage = particles->lineage;
    struct innovation innovation = particles->space->innovation(particles->workspace, time);
    double *states = particles->states + time * n;
    random_normals(random, n, states);
    vector_scale(n, innovation.sd, states);
    for (size_t lag = 0; lag < innovation.n_lags; lag++) {
        const size_t *parents = particles->parents + (time - lag) * n;
        const double *earlier = states - (lag + 1) * n;
        for (size_t i = 0; i < n; i++) {
            lineage[i] = parents[lag ? lineage[i] : i];
            states[i] += innovation.multiples[lag] * earlier[lineage[i]];
        }
    }
}

/* The weights are carried on until they are worth less than half their number. */
double particles_filter(struct particles *particles, struct random *random)
{
    const struct state_space *space = particles->space;
    size_t n = particles->count;
    double *log_weights = particles->log_weights, banked = 0, pending = 0;
    vector_fill(n, 0, log_weights);
    for (size_t time = 0; time < space->n_times; time++) {
        size_t *parents = particles->parents + time * n;
        if (time && weights_ess(n, particles->weights) < (double)n / 2) {
            weights_resample(n, particles->weights, n, parents, random);
            vector_fill(n, 0, log_weights);
            banked += pending;
        } else {
            for (size_t i = 0; i < n; i++)
                parents[i] = i;
        }
        propagate(particles, time, random);
        for (size_t first = 0; first < n; first += BLOCK)
            space->observe(particles->workspace, time, MIN(BLOCK, n - first),
                           particles->states + time * n + first, log_weights + first);
        pending = weights_from_logs(n, log_weights, particles->weights) - log((double)n);
        if (!isfinite(pending))
            return -INFINITY;
    }
    return banked + pending;
}

void particles_trace(struct particles *particles, struct random *random, double *path)
{
    size_t n = particles->count, i;
    weights_resample(n, particles->weights, 1, &i, random);
    for (size_t time = particles->space->n_times; time--; i = particles->parents[time * n + i])
        path[time] = particles->states[time * n + i];
}
