/* k-means from greedy k-means++ seeds (Arthur and Vassilvitskii 2007), and nearest neighbours. */
#include "kinds/mixture/kmeans.h"

#include "base/simd.h"
#include "dist/variate.h"
#include "num/linalg.h"
#include "num/sort.h"
#include "num/vector.h"

#include <float.h>

enum { N_CANDIDATES = 3, LLOYD_STEPS = 6, N_CROWDS = 2 * BLOCK, FEW_NEIGHBOURS = 8 };

struct data_points points_pick(const struct mixture *mixture, struct data_points from, size_t count,
                               const uint32_t *rows, double *room)
{
    for (size_t j = 0; j < mixture->n_measures; j++)
        for (size_t i = 0; i < count; i++)
            room[j * count + i] = from.x[j * from.stride + rows[i]];
    return (struct data_points){count, room, count};
}

struct data_points points_whiten(struct arena *arena, const struct mixture *mixture,
                                 struct data_points from)
{
    size_t n = from.count;
    double *x = arena_vector(arena, n * mixture->n_measures), *column = x;
    for (size_t j = 0; j < mixture->n_measures; j++, column += n) {
        const double *values = from.x + j * from.stride, mean = vector_mean(n, values);
        for (size_t i = 0; i < n; i++)
            column[i] = values[i] - mean;
        if (!matrix_extend_basis(j, n, x, 1e-8))
            vector_fill(n, 0, column);
    }
    return (struct data_points){n, x, n};
}

struct ruler {
    struct data_points points;
    size_t d;
    double *precisions;
    double *distances; /* squared, as last measured */
};

/* A column's unit is its sd, or else its spread, which gaps and outliers do not widen. */
static struct ruler ruler_new(struct arena *arena, const struct mixture *mixture,
                              struct data_points points, bool by_spread)
{
    size_t d = mixture->n_measures;
    struct ruler ruler = {points, d, arena_vector(arena, d), arena_vector(arena, points.count)};
    for (size_t j = 0; j < d; j++) {
        const struct measure *measure = &mixture->measures[j];
        double variance = by_spread ? pow(measure->span.spread / measure->unit, 2)
                                    : vector_variance(points.count, points.x + j * points.stride);
        ruler.precisions[j] = variance > 0 ? 1 / variance : 0;
    }
    return ruler;
}

static void measure_from(const struct ruler *ruler, const double *centre, size_t stride)
{
    size_t n = ruler->points.count;
    double *distances = ruler->distances;
    vector_fill(n, 0, distances);
    for (size_t j = 0; j < ruler->d; j++) {
        const double *x = ruler->points.x + j * ruler->points.stride;
        double middle = centre[j * stride], precision = ruler->precisions[j];
        SIMD
        for (size_t i = 0; i < n; i++)
            distances[i] += precision * (x[i] - middle) * (x[i] - middle);
    }
}

static void measure_from_point(const struct ruler *ruler, size_t point)
{
    measure_from(ruler, ruler->points.x + point, ruler->points.stride);
}

/* Of a few points drawn by their distance from the nearest seed, the one that would lower it most.
 */
static size_t next_seed(const struct ruler *ruler, const double *nearest, struct random *random)
{
    size_t n = ruler->points.count, best = 0;
    double least = INFINITY;
    for (int candidate = 0; candidate < N_CANDIDATES; candidate++) {
        size_t seed = variate_category(n, nearest, random);
        double cost = 0;
        measure_from_point(ruler, seed);
        for (size_t i = 0; i < n; i++)
            cost += MIN(ruler->distances[i], nearest[i]);
        best = cost < least ? seed : best;
        least = fmin(cost, least);
    }
    return best;
}

/* Give a group the points that are nearer its centre, just measured, than any other's. */
static void claim(const struct ruler *ruler, uint32_t group, double *nearest, uint32_t *groups)
{
    for (size_t i = 0; i < ruler->points.count; i++) {
        bool nearer = !group || ruler->distances[i] < nearest[i];
        groups[i] = nearer ? group : groups[i];
        nearest[i] = nearer ? ruler->distances[i] : nearest[i];
    }
}

/* `sums` has room for a count and a total of each column, for each group. */
static void lloyd_step(const struct ruler *ruler, size_t k, double *sums, double *nearest,
                       uint32_t *groups)
{
    struct data_points points = ruler->points;
    double *totals = sums + k;
    vector_fill(k * (ruler->d + 1), 0, sums);
    for (size_t i = 0; i < points.count; i++)
        sums[groups[i]]++;
    for (size_t j = 0; j < ruler->d; j++)
        for (size_t i = 0; i < points.count; i++)
            totals[j * k + groups[i]] += points.x[j * points.stride + i] / sums[groups[i]];
    for (uint32_t group = 0; group < k; group++) {
        measure_from(ruler, totals + group, k);
        claim(ruler, group, nearest, groups);
    }
}

void points_group(const struct mixture *mixture, struct data_points points, size_t k,
                  size_t attempt, struct random *random, uint32_t *groups)
{
    struct arena *scratch = arena_new();
    bool halo = attempt % 4 == 2 && k > 1;
    struct ruler ruler = ruler_new(scratch, mixture, points, attempt % 2);
    size_t n = points.count;
    double *nearest = arena_vector(scratch, n), *sums = arena_vector(scratch, k * (ruler.d + 1));
    uint32_t n_groups = 0;
    do {
        measure_from_point(&ruler,
                           n_groups ? next_seed(&ruler, nearest, random) : random_below(random, n));
        claim(&ruler, n_groups++, nearest, groups);
    } while (n_groups < k - halo && vector_sum(n, nearest) > 0);
    for (int step = 0; step < LLOYD_STEPS; step++)
        lloyd_step(&ruler, n_groups, sums, nearest, groups);
    double usual = vector_mean(n, nearest);
    for (size_t i = 0; halo && i < n; i++)
        groups[i] = nearest[i] > usual ? (uint32_t)k - 1 : groups[i];
    arena_free(scratch);
}

struct crowds {
    const struct mixture *mixture;
    struct ruler ruler;
    struct data_points centres;
    uint32_t rows[N_CROWDS];
    double log_thicknesses[N_CROWDS], excesses[N_CROWDS];

    /* Work space. */
    struct sorter *sorter;
    double *sorted, *block;
    uint32_t *order;
};

/* The squared distance within which the nearest few points lie. */
static double reach_of_few(const struct ruler *ruler)
{
    double least[FEW_NEIGHBOURS];
    vector_fill(FEW_NEIGHBOURS, DBL_MAX, least);
    for (size_t i = 0; i < ruler->points.count; i++) {
        double distance = ruler->distances[i];
        for (size_t at = FEW_NEIGHBOURS; at && distance < least[at - 1]; at--) {
            if (at < FEW_NEIGHBOURS)
                least[at] = least[at - 1];
            least[at - 1] = distance;
        }
    }
    return least[FEW_NEIGHBOURS - 1];
}

struct crowds *crowds_new(struct arena *arena, const struct mixture *mixture,
                          struct data_points points)
{
    size_t n = points.count, d = mixture->n_measures, count = MIN(n, N_CROWDS);
    struct crowds *crowds = NEW(arena, struct crowds, 1);
    *crowds = (struct crowds){mixture,
                              ruler_new(arena, mixture, points, true),
                              .sorter = sorter_new(arena, n),
                              .sorted = arena_vector(arena, n),
                              .block = arena_vector(arena, d * BLOCK),
                              .order = NEW(arena, uint32_t, n)};
    for (size_t c = 0; c < count; c++) {
        measure_from_point(&crowds->ruler, crowds->rows[c] = (uint32_t)(c * n / count));
        crowds->log_thicknesses[c] = -(double)d / 2 * log(reach_of_few(&crowds->ruler) + DBL_MIN);
    }
    crowds->centres =
        points_pick(mixture, points, count, crowds->rows, arena_vector(arena, count * d));
    return crowds;
}

void crowds_rank(struct crowds *crowds, size_t n, struct cluster *const *clusters)
{
    struct arena *scratch = arena_new();
    clusters_score(crowds->mixture, n, clusters, crowds->centres, arena_vector(scratch, n * BLOCK),
                   crowds->excesses);
    for (size_t c = 0; c < crowds->centres.count; c++)
        crowds->excesses[c] = crowds->log_thicknesses[c] - crowds->excesses[c];
    arena_free(scratch);
}

struct data_points crowds_next(struct crowds *crowds, size_t count)
{
    const struct ruler *ruler = &crowds->ruler;
    size_t n = ruler->points.count, best = 0;
    for (size_t c = 0; c < crowds->centres.count; c++)
        best = crowds->excesses[c] > crowds->excesses[best] ? c : best;
    measure_from_point(ruler, crowds->rows[best]);
    sorter_run(crowds->sorter, n, ruler->distances, crowds->sorted, crowds->order);
    count = MIN(MAX(count, FEW_NEIGHBOURS), n);
    for (size_t c = 0; c < crowds->centres.count; c++)
        if (ruler->distances[crowds->rows[c]] <= crowds->sorted[count - 1])
            crowds->excesses[c] = -INFINITY;
    size_t n_kept = MIN(count, BLOCK);
    for (size_t i = 0; i < n_kept; i++)
        crowds->order[i] = crowds->order[i * count / n_kept];
    return points_pick(crowds->mixture, ruler->points, n_kept, crowds->order, crowds->block);
}
