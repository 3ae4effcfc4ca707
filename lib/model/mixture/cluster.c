#include "model/mixture/parts.h"

#include "num/vector.h"

#include <string.h>

/* Shares whose logs are below this are 0, which keeps their products clear of subnormal numbers. */
static const double LEAST_LOG_SHARE = -200;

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

void cluster_gather(const struct mixture *mixture, struct cluster *cluster, struct points points,
                    const double *weights)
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
                       struct points points, double *out)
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

/* Loops run over whole vectors, since exp costs several times as much in a remainder. */
VECTORIZED static void normalise(size_t n, size_t count, double *shares, double *log_totals)
{
    enum { LANES = 8 };
    size_t padded = (count + LANES - 1) / LANES * LANES;
    _Alignas(64) double top[BLOCK], total[BLOCK];
    volatile double unknown = LEAST_LOG_SHARE; /* gcc will not vectorise a clamp to a literal */
    double least = unknown, *end = shares + n * BLOCK;
    vector_fill(padded, -INFINITY, top);
    vector_fill(padded, 0, total);
    for (double *share = shares; share < end; share += BLOCK) {
        for (size_t i = count; i < padded; i++)
            share[i] = 0;
        SIMD
        for (size_t i = 0; i < padded; i++)
            top[i] = share[i] > top[i] ? share[i] : top[i];
    }
    for (double *share = shares; share < end; share += BLOCK) {
        SIMD
        for (size_t i = 0; i < padded; i++) {
            double gap = share[i] - top[i], ratio = exp(gap < least ? least : gap);
            total[i] += share[i] = gap < least ? 0 : ratio;
        }
    }
    if (log_totals) {
        SIMD
        for (size_t i = 0; i < count; i++)
            log_totals[i] = top[i] + log(total[i]);
    }
    SIMD
    for (size_t i = 0; i < padded; i++)
        total[i] = 1 / total[i];
    for (double *share = shares; share < end; share += BLOCK)
        vector_multiply(padded, share, total, share);
}

void clusters_share(const struct mixture *mixture, size_t n, struct cluster *const *clusters,
                    struct points points, double *shares, double *log_densities)
{
    for (size_t k = 0; k < n; k++)
        cluster_densities(mixture, clusters[k], points, shares + k * BLOCK);
    normalise(n, points.count, shares, log_densities);
}

VECTORIZED void shares_draw(size_t n, size_t count, const double *shares, struct random *random,
                            uint32_t *chosen)
{
    _Alignas(64) double left[BLOCK], passed[BLOCK];
    for (size_t i = 0; i < count; i += 2) {
        uint64_t bits = random_bits(random); /* half of them resolve any chance that matters */
        left[i] = ((double)(uint32_t)bits + 0.5) * 0x1p-32;
        left[i + 1] = ((double)(uint32_t)(bits >> 32) + 0.5) * 0x1p-32;
    }
    vector_fill(count, 0, passed);
    for (const double *share = shares; share < shares + (n - 1) * BLOCK; share += BLOCK) {
        SIMD
        for (size_t i = 0; i < count; i++) {
            left[i] -= share[i];
            passed[i] += left[i] > 0 ? 1 : 0;
        }
    }
    SIMD
    for (size_t i = 0; i < count; i++)
        chosen[i] = (uint32_t)(int32_t)passed[i];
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
