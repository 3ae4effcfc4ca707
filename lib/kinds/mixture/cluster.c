#include "base/simd.h"
#include "kinds/mixture/parts.h"

#include "num/vector.h"

#include <string.h>

struct cluster **clusters_new(struct arena *arena, const struct mixture *mixture, size_t n)
{
    size_t size = sizeof(struct cluster) + mixture->n_cells * sizeof(double);
    char *room = arena_alloc(arena, n, size);
    struct cluster **clusters = NEW(arena, struct cluster *, n);
    for (size_t k = 0; k < n; k++) {
        clusters[k] = (struct cluster *)(room + k * size);
        clusters[k]->label = clusters[k]->position = k;
    }
    return clusters;
}

void cluster_copy(const struct mixture *mixture, const struct cluster *from, struct cluster *to)
{
    to->log_weight = from->log_weight;
    memcpy(to->cells, from->cells, mixture->n_cells * sizeof *to->cells);
}

void cluster_clear(const struct mixture *mixture, struct cluster *cluster)
{
    EACH_FACET(mixture)
        memset(cluster->cells + facet->offset, 0, facet->n_statistics * sizeof(double));
}

void cluster_gather(const struct mixture *mixture, struct cluster *cluster,
                    struct data_points points, const double *weights)
{
    EACH_FACET(mixture)
        facet->methods->gather(facet, cluster->cells + facet->offset, facet_columns(facet, points),
                               weights);
}

void cluster_blend(const struct mixture *mixture, struct cluster *cluster, double keep,
                   const struct cluster *other, double share)
{
    EACH_FACET(mixture)
        facet->methods->blend(facet, cluster->cells + facet->offset, keep,
                              other->cells + facet->offset, share);
}

void cluster_estimate(const struct mixture *mixture, struct cluster *cluster)
{
    EACH_FACET(mixture)
        facet->methods->estimate(facet, cluster->cells + facet->offset);
}

void cluster_propose(const struct mixture *mixture, struct cluster *cluster, struct random *random)
{
    EACH_FACET(mixture)
        facet->methods->propose(facet, cluster->cells + facet->offset, random);
}

double cluster_log_likelihood(const struct mixture *mixture, const struct cluster *cluster)
{
    double sum = 0;
    EACH_FACET(mixture)
        sum += facet->methods->log_likelihood(facet, cluster->cells + facet->offset);
    return sum;
}

double cluster_log_ratio(const struct mixture *mixture, const struct cluster *source,
                         const struct cluster *cluster)
{
    double sum = 0;
    EACH_FACET(mixture)
        sum += facet->methods->log_ratio(facet, source->cells + facet->offset,
                                         cluster->cells + facet->offset);
    return sum;
}

void cluster_densities(const struct mixture *mixture, const struct cluster *cluster,
                       struct data_points points, double *out)
{
    vector_fill(points.count, cluster->log_weight, out);
    EACH_FACET(mixture)
        facet->methods->add_densities(facet, cluster->cells + facet->offset,
                                      facet_columns(facet, points), out);
}

void cluster_arguments(const struct mixture *mixture, const struct cluster *cluster,
                       double arguments[2])
{
    mixture->facets->methods->arguments(mixture->facets, cluster->cells, 0, arguments);
}

void clusters_propose(const struct mixture *mixture, size_t n, struct cluster *const *clusters,
                      struct random *random)
{
    EACH_FACET(mixture)
        if (facet->shared)
            facet->methods->propose_shared(facet, n, clusters, random);
    for (size_t k = 0; k < n; k++)
        cluster_propose(mixture, clusters[k], random);
}

/* Each point's log densities under the clusters, and the greatest of them. The points are padded to
 * whole vectors, since exp costs several times as much in a remainder. Returns how many they are.
 */
INLINE size_t find_logs(const struct mixture *mixture, size_t n, struct cluster *const *clusters,
                        struct data_points points, double *logs, double *top)
{
    enum { LANES = 8 };
    size_t padded = (points.count + LANES - 1) / LANES * LANES;
    for (size_t k = 0; k < n; k++, logs += BLOCK) {
        const double *before = k ? top : logs;
        cluster_densities(mixture, clusters[k], points, logs);
        for (size_t i = points.count; i < padded; i++)
            logs[i] = 0;
        SIMD
        for (size_t i = 0; i < padded; i++)
            top[i] = logs[i] > before[i] ? logs[i] : before[i];
    }
    return padded;
}

void clusters_share(const struct mixture *mixture, size_t n, struct cluster *const *clusters,
                    struct data_points points, double *shares, double *log_densities)
{
    _Alignas(64) double top[BLOCK], total[BLOCK];
    size_t padded = find_logs(mixture, n, clusters, points, shares, top);
    volatile double unknown = LEAST_LOG_SHARE; /* gcc will not vectorise a clamp to a literal */
    double least = unknown, *end = shares + n * BLOCK;
    vector_fill(padded, 0, total);
    for (double *share = shares; share < end; share += BLOCK) {
        SIMD
        for (size_t i = 0; i < padded; i++) {
            double gap = share[i] - top[i], ratio = exp(gap < least ? least : gap);
            total[i] += share[i] = gap < least ? 0 : ratio;
        }
    }
    if (log_densities) {
        SIMD
        for (size_t i = 0; i < points.count; i++)
            log_densities[i] = top[i] + log(total[i]);
    }
    SIMD
    for (size_t i = 0; i < padded; i++)
        total[i] = 1 / total[i];
    for (double *share = shares; share < end; share += BLOCK)
        vector_multiply(padded, share, total, share);
}

void clusters_score(const struct mixture *mixture, size_t n, struct cluster *const *clusters,
                    struct data_points points, double *room, double *log_densities)
{
    for (size_t first = 0; first < points.count; first += BLOCK)
        clusters_share(mixture, n, clusters, points_part(points, first, BLOCK), room,
                       log_densities + first);
}

/* Once the greatest log is taken away, floats resolve any chance that matters. */
void clusters_draw(const struct mixture *mixture, size_t n, struct cluster *const *clusters,
                   struct data_points points, double *room, struct random *random, uint32_t *chosen)
{
    _Alignas(64) double top[BLOCK];
    _Alignas(64) float total[BLOCK], uniforms[BLOCK];
    size_t padded = find_logs(mixture, n, clusters, points, room, top);
    volatile float unknown = LEAST_LOG_SHARE;
    float least = unknown;
    memset(total, 0, padded * sizeof *total);
    for (double *sums = room; sums < room + n * BLOCK; sums += BLOCK) {
        SIMD
        for (size_t i = 0; i < padded; i++) {
            float gap = (float)(sums[i] - top[i]);
            sums[i] = total[i] += expf(gap > least ? gap : least);
        }
    }
    random_floats(random, padded, uniforms);
    memset(chosen, 0, points.count * sizeof *chosen);
    for (const double *sums = room; sums < room + (n - 1) * BLOCK; sums += BLOCK) {
        SIMD
        for (size_t i = 0; i < points.count; i++)
            chosen[i] += (float)sums[i] < uniforms[i] * total[i];
    }
}

void clusters_sort(size_t n, struct cluster **clusters)
{
    for (size_t k = 1; k < n; k++) {
        struct cluster *moved = clusters[k];
        size_t at = k;
        for (; at && clusters[at - 1]->key > moved->key; at--)
            clusters[at] = clusters[at - 1];
        clusters[at] = moved;
    }
}

void clusters_sort_by_size(size_t n, struct cluster **clusters)
{
    for (size_t k = 0; k < n; k++)
        clusters[k]->key = -cluster_size(clusters[k]);
    clusters_sort(n, clusters);
}

void clusters_sort_by_mean(const struct mixture *mixture, size_t n, struct cluster **clusters)
{
    for (size_t k = 0; k < n; k++) {
        double arguments[2];
        cluster_arguments(mixture, clusters[k], arguments);
        clusters[k]->key = arguments[0];
    }
    clusters_sort(n, clusters);
}
