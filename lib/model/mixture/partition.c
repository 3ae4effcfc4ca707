#include "model/mixture/partition.h"

#include "num/vector.h"

#include <string.h>

/* A finite mixture starts from the best of several short runs, since Gibbs steps seldom leave a
 * poor mode. A process finds its way by splits and merges. */
enum { N_STARTS = 8, START_SWEEPS = 8, FIRST_CLUSTERS = 8 };

/* Of splits and merges: the tries in a sweep; and the sweeps for each try, in a finite mixture
 * whose prior does not favour empty components. */
enum { N_TRIES = 3, SELDOM = 16 };

struct partition *partition_new(struct arena *arena, const struct mixture *mixture,
                                struct random *random)
{
    size_t n = mixture->data.count, n_slots = mixture->layout.n_slots;
    size_t capacity = mixture_is_finite(mixture) ? n_slots : MIN(n, 2 * n_slots + FIRST_CLUSTERS);
    struct partition *partition = NEW(arena, struct partition, 1);
    *partition = (struct partition){.mixture = mixture,
                                    .random = random,
                                    .urn = urn_start(&mixture->urn, n, NULL),
                                    .capacity = capacity,
                                    .clusters = clusters_new(arena, mixture, capacity + 1),
                                    .homes = NEW(arena, struct cluster *, n),
                                    .trials = clusters_new(arena, mixture, PARTITION_TRIALS),
                                    .rows = NEW(arena, uint32_t, n),
                                    .ends = NEW(arena, size_t, capacity + 1),
                                    .shares = arena_vector(arena, (capacity + 1) * BLOCK),
                                    .block = arena_vector(arena, mixture->n_measures * BLOCK)};
    return partition;
}

static size_t count_live(const struct partition *partition)
{
    return partition_count(partition) + !mixture_is_finite(partition->mixture);
}

void partition_vacate(struct partition *partition, struct cluster *cluster)
{
    struct cluster *last = partition->clusters[--partition->n_occupied];
    partition->clusters[last->position = cluster->position] = last;
    partition->clusters[cluster->position = partition->n_occupied] = cluster;
}

void partition_renew_spare(struct partition *partition)
{
    struct cluster *spare = partition->clusters[partition->n_occupied];
    cluster_copy(partition->mixture, partition->clusters[0], spare); /* for what they share */
    cluster_clear(partition->mixture, spare);
    cluster_propose(partition->mixture, spare, partition->random);
}

/* Find the statistics of the first n clusters, which hold all the rows, and which are occupied. */
static void tally(struct partition *partition, size_t n)
{
    const struct mixture *mixture = partition->mixture;
    size_t n_rows = mixture->data.count, *ends = partition->ends;
    memset(ends, 0, (n + 1) * sizeof *ends);
    for (size_t i = 0; i < n_rows; i++)
        ends[partition->homes[i]->position + 1]++;
    for (size_t k = 1; k < n; k++)
        ends[k] += ends[k - 1];
    for (size_t i = 0; i < n_rows; i++)
        partition->rows[ends[partition->homes[i]->position]++] = (uint32_t)i;
    partition->n_occupied = n;
    for (size_t k = n; k--;) {
        struct cluster *cluster = partition->clusters[k];
        cluster_clear(mixture, cluster);
        for (size_t first = k ? ends[k - 1] : 0; first < ends[k]; first += BLOCK)
            cluster_gather(mixture, cluster,
                           points_pick(mixture, mixture->data, MIN(BLOCK, ends[k] - first),
                                       partition->rows + first, partition->block),
                           NULL);
        if (!cluster_size(cluster))
            partition_vacate(partition, cluster);
    }
}

static void update_parameters(struct partition *partition)
{
    EACH_FACET(partition->mixture)
        partition->collapsed |= !facet->methods->update(facet, count_live(partition),
                                                        partition->clusters, partition->random);
}

static void update_weights(struct partition *partition)
{
    urn_update(&partition->urn, partition->n_occupied, partition->clusters, partition->random);
    partition->rest = urn_draw_weights(&partition->urn, partition_count(partition),
                                       partition->clusters, partition->random);
}

/* Draw every row's component, given the parameters and the weights. Unless it is NULL, add the log
 * likelihood of those to *log_likelihood. */
static void allocate(struct partition *partition, double *log_likelihood)
{
    const struct mixture *mixture = partition->mixture;
    for (size_t first = 0; first < mixture->data.count; first += BLOCK) {
        struct points points = points_part(mixture->data, first, BLOCK);
        double log_densities[BLOCK];
        uint32_t chosen[BLOCK];
        clusters_share(mixture, partition->capacity, partition->clusters, points, partition->shares,
                       log_likelihood ? log_densities : NULL);
        shares_draw(partition->capacity, points.count, partition->shares, partition->random,
                    chosen);
        for (size_t i = 0; i < points.count; i++)
            partition->homes[first + i] = partition->clusters[chosen[i]];
        if (log_likelihood)
            *log_likelihood += vector_sum(points.count, log_densities);
    }
}

void partition_sweep(struct partition *partition)
{
    if (partition->collapsed)
        return;
    bool finite = mixture_is_finite(partition->mixture);
    if (finite)
        allocate(partition, NULL);
    else
        partition_reseat(partition);
    tally(partition, partition_count(partition));
    update_parameters(partition);
    bool emptying = !finite || partition->urn.alpha < 1;
    for (int left = emptying ? N_TRIES : partition->n_sweeps % SELDOM == 0; left; left--)
        partition_split_or_merge(partition);
    update_weights(partition);
    partition->n_sweeps++;
}

void partition_start_from(struct partition *partition, const uint32_t *groups)
{
    for (size_t i = 0; i < partition->mixture->data.count; i++)
        partition->homes[i] = partition->clusters[groups[i]];
    tally(partition, partition->capacity);
    clusters_propose(partition->mixture, count_live(partition), partition->clusters,
                     partition->random);
    update_parameters(partition);
    update_weights(partition);
}

static void start_roughly(struct partition *partition, size_t k, bool halo)
{
    points_group(partition->mixture, partition->mixture->data, k, halo, partition->random,
                 partition->rows);
    partition_start_from(partition, partition->rows);
}

void partition_start(struct partition *partition)
{
    const struct mixture *mixture = partition->mixture;
    size_t n = mixture->data.count;
    if (!mixture_is_finite(mixture)) {
        size_t reach = (size_t)fmin(urn_prior_reach(&mixture->urn, n), FIRST_CLUSTERS);
        start_roughly(partition, 1 + random_below(partition->random, MAX(MIN(reach, n), 1)), false);
        return;
    }
    struct arena *scratch = arena_new();
    uint32_t *best = NEW(scratch, uint32_t, n);
    double highest = -INFINITY;
    for (int start = 0; start < N_STARTS; start++) {
        double height = 0;
        start_roughly(partition, partition->capacity, start % 2);
        for (int sweep = 0; sweep < START_SWEEPS; sweep++)
            partition_sweep(partition);
        allocate(partition, &height);
        for (size_t i = 0; height > highest && i < n; i++)
            best[i] = (uint32_t)partition->homes[i]->position;
        highest = fmax(height, highest);
    }
    partition_start_from(partition, best);
    arena_free(scratch);
}

bool partition_check(const struct partition *partition, struct status *status)
{
    size_t n_slots = partition->mixture->layout.n_slots;
    if (partition->collapsed)
        return FAIL(status,
                    "a component has collapsed onto values that are tied or collinear, so "
                    "the posterior is improper\n"
                    "keep sigma from 0, with sqrt_inv_gamma, the default, or with T[lower, ]");
    return partition->n_occupied <= n_slots ||
           FAIL(status,
                "a draw has more than the %zu clusters that a row has room for\n"
                "raise --max-clusters, or allow the components a larger sigma",
                n_slots);
}
