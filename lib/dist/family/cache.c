/* What a univariate likelihood computes once from its data. */
#include "dist/family/methods.h"
#include "num/vector.h"

/* The plain sums of the fused kernels lose about 1e-15 times the count. */
enum { MOST_FUSED_COUNT = 100000 };

static const double *cache_logs(struct arena *arena, const struct likelihood *l)
{
    double *logs = arena_vector(arena, l->n_rows);
    rows_log(l->n_rows, l->y, logs);
    return logs;
}

static const double *cache_base(struct arena *arena, const struct likelihood *l,
                                const double *log_y)
{
    const struct dist *dist = l->family->methods->dist;
    double *base = arena_vector(arena, l->n_rows);
    for (size_t first = 0; first < l->n_rows; first += BLOCK) {
        struct family_rows rows = {l, first, MIN(BLOCK, l->n_rows - first), NULL};
        struct lanes lanes;
        struct densities densities;
        lanes_start(&lanes, dist, rows.count);
        lanes_set_rows(&lanes, 0, rows_of(&rows, l->y), rows_of(&rows, log_y));
        if (l->trials)
            lanes_set_rows(&lanes, 1, rows_of(&rows, l->trials), NULL);
        dist->base->over(&lanes, &densities);
        vector_copy(rows.count, densities.values, base + first);
    }
    return base;
}

static bool is_fusable(const struct likelihood *l)
{
    if (!l->family->methods->fused || l->censoring || l->lower || l->upper)
        return false;
    const double *counts = l->trials ? l->trials : l->y;
    for (size_t row = 0; row < l->n_rows; row++)
        if (counts[row] > MOST_FUSED_COUNT)
            return false;
    return true;
}

static const double *cache_fused_constant(struct arena *arena, const struct likelihood *l)
{
    double *constants = arena_vector(arena, l->n_rows);
    for (size_t row = 0; row < l->n_rows; row++)
        constants[row] = likelihood_weight(l, row) * l->family->methods->fused_constant(
                                                         l->y[row], l->trials ? l->trials[row] : 1);
    return constants;
}

static struct family_tally tally_rows(struct arena *arena, const struct likelihood *l, size_t first)
{
    enum { WIDEST_VECTOR = 8 };
    double y[BLOCK] = {0}, weights[BLOCK] = {0};
    size_t count = 0;
    for (size_t row = first; row < MIN(first + BLOCK, l->n_rows); row++) {
        size_t at = 0;
        while (at < count && y[at] != l->y[row])
            at++;
        count += at == count;
        y[at] = l->y[row];
        weights[at] += likelihood_weight(l, row);
    }
    count += -count % WIDEST_VECTOR;
    return (struct family_tally){count, COPY(arena, double, y, count),
                                 COPY(arena, double, weights, count)};
}

static const struct family_tally *cache_tallies(struct arena *arena, const struct likelihood *l)
{
    struct family_tally *tallies = NEW(arena, struct family_tally, l->n_rows / BLOCK + 1);
    for (size_t first = 0; first < l->n_rows; first += BLOCK)
        tallies[first / BLOCK] = tally_rows(arena, l, first);
    return tallies;
}

void univariate_prepare(struct arena *arena, const struct likelihood *likelihood,
                        struct likelihood_cache *cache)
{
    const struct family_methods *methods = likelihood->family->methods;
    if (!likelihood->y)
        return;
    if (methods->dist->logs & VALUE)
        cache->log_y = cache_logs(arena, likelihood);
    if (methods->dist->base)
        cache->base = cache_base(arena, likelihood, cache->log_y);
    cache->fusable = is_fusable(likelihood);
    if (cache->fusable && methods->fused_constant)
        cache->fused_constant = cache_fused_constant(arena, likelihood);
    if (cache->fusable && methods->fused_by_tally)
        cache->tallies = cache_tallies(arena, likelihood);
}
