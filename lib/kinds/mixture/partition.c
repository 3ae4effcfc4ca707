#include "kinds/mixture/partition.h"

#include "kinds/mixture/kmeans.h"
#include "kinds/mixture/normal.h"
#include "num/vector.h"

/* A finite mixture starts from the best of several short runs, the first from the pilot fit and the
 * others its own, so that chains can show modes of like height. A process starts from the pilot
 * fit, and finds its way by splits and merges. */
enum { N_STARTS = 5, START_SWEEPS = 8, SPARE_CLUSTERS = 8 };

/* Sweeps for each try at an exchange, which costs as much as several. */
enum { EXCHANGE_PERIOD = 32, THOROUGH_PERIOD = 1 };

/* Tries at a split or a merge, in a sweep. */
enum { FEWEST_TRIES = 3, ROWS_A_TRY = 64, MOST_TRIES = 24, SELDOM = 16 };

struct partition *partition_new(struct arena *arena, const struct mixture *mixture,
                                struct random *random)
{
    size_t n = mixture->data.count, n_slots = mixture->layout.n_slots;
    size_t capacity = mixture_is_finite(mixture) ? n_slots : MIN(n, 2 * n_slots + SPARE_CLUSTERS);
    struct partition *partition = NEW(arena, struct partition, 1);
    *partition = (struct partition){.mixture = mixture,
                                    .random = random,
                                    .urn = urn_start(&mixture->urn, n, NULL),
                                    .data = mixture->data,
                                    .intervals = mixture->intervals,
                                    .capacity = capacity,
                                    .clusters = clusters_new(arena, mixture, capacity + 1),
                                    .homes = NEW(arena, struct cluster *, n),
                                    .trials = clusters_new(arena, mixture, PARTITION_TRIALS),
                                    .old_homes = NEW(arena, struct cluster *, n),
                                    .rows = NEW(arena, uint32_t, n),
                                    .by_row = arena_vector(arena, n),
                                    .shares = arena_vector(arena, (capacity + 1) * BLOCK),
                                    .block = arena_vector(arena, mixture->n_measures * BLOCK)};
    if (mixture->intervals.x)
        partition->data.x = partition->intervals.x =
            COPY(arena, double, mixture->data.x, n * mixture->n_measures);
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

INLINE size_t list_rows(struct partition *partition, const struct cluster *one,
                        const struct cluster *other)
{
    struct cluster *const *homes = partition->homes;
    uint32_t *rows = partition->rows;
    size_t count = 0;
#pragma GCC unroll 4
    for (size_t i = 0, n = partition->mixture->data.count; i < n; i++) {
        rows[count] = (uint32_t)i;
        count += (homes[i] == one) | (homes[i] == other);
    }
    return count;
}

size_t partition_list(struct partition *partition, const struct cluster *one,
                      const struct cluster *other)
{
    return one == other ? list_rows(partition, one, one) : list_rows(partition, one, other);
}

/* Find the statistics of the first n clusters, which hold all the rows, and which are occupied. */
static void tally(struct partition *partition, size_t n)
{
    const struct mixture *mixture = partition->mixture;
    partition->n_occupied = n;
    for (size_t k = n; k--;) {
        struct cluster *cluster = partition->clusters[k];
        size_t count = partition_list(partition, cluster, cluster);
        cluster_clear(mixture, cluster);
        for (size_t first = 0; first < count; first += BLOCK)
            cluster_gather(mixture, cluster,
                           points_pick(mixture, partition->data, MIN(BLOCK, count - first),
                                       partition->rows + first, partition->block),
                           NULL);
        if (!cluster_size(cluster))
            partition_vacate(partition, cluster);
    }
}

/* Draw the values behind rounded ones. The statistics are then out of date. */
static void impute(struct partition *partition)
{
    for (size_t k = 0; k < partition_count(partition); k++) {
        struct cluster *cluster = partition->clusters[k];
        size_t count = partition_list(partition, cluster, cluster);
        EACH_FACET(partition->mixture) {
            struct intervals intervals = intervals_from(partition->intervals, facet->first);
            double *cell = cluster->cells + facet->offset;
            normal_impute(facet, cell, intervals, count, partition->rows, partition->random);
            if (count)
                normal_loosen(facet, cell, intervals, count, partition->rows, partition->random);
        }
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

/* Draw every row's component, by the parameters and the weights of n sources. */
static void allocate(struct partition *partition, size_t n, struct cluster *const *sources)
{
    const struct mixture *mixture = partition->mixture;
    struct cluster **clusters = partition->clusters, **homes = partition->homes;
    for (size_t first = 0; first < mixture->data.count; first += BLOCK) {
        struct data_points points = points_part(partition->data, first, BLOCK);
        uint32_t chosen[BLOCK];
        clusters_draw(mixture, n, sources, points, partition->shares, partition->random, chosen);
        for (size_t i = 0; i < points.count; i++)
            homes[first + i] = clusters[chosen[i]];
    }
}

/* A process's tries cost about as much as the rest of its sweep. A finite mixture needs few, unless
 * its prior favours empty components. */
static size_t count_tries(const struct partition *partition)
{
    if (!mixture_is_finite(partition->mixture))
        return MIN(FEWEST_TRIES + partition->mixture->data.count / ROWS_A_TRY, MOST_TRIES);
    return partition->urn.alpha < 1 ? FEWEST_TRIES : partition->n_sweeps % SELDOM == 0;
}

void partition_sweep(struct partition *partition)
{
    if (partition->collapsed)
        return;
    bool finite = mixture_is_finite(partition->mixture);
    if (partition->intervals.x) {
        impute(partition);
        if (!finite) /* its rows move by the statistics */
            tally(partition, partition->n_occupied);
    }
    if (finite)
        allocate(partition, partition->capacity, partition->clusters);
    else
        partition_reseat(partition);
    tally(partition, partition_count(partition));
    update_parameters(partition);
    for (size_t left = count_tries(partition); left; left--)
        partition_split_or_merge(partition);
    if (finite &&
        partition->n_sweeps % (partition->thorough ? THOROUGH_PERIOD : EXCHANGE_PERIOD) == 0)
        partition_exchange(partition);
    update_weights(partition);
    partition->n_sweeps++;
}

static void start_from_homes(struct partition *partition)
{
    tally(partition, partition->capacity);
    clusters_propose(partition->mixture, count_live(partition), partition->clusters,
                     partition->random);
    update_parameters(partition);
    update_weights(partition);
}

void partition_start_from(struct partition *partition, const uint32_t *groups)
{
    for (size_t i = 0; i < partition->mixture->data.count; i++)
        partition->homes[i] = partition->clusters[groups[i]];
    start_from_homes(partition);
}

static void try_start(struct partition *partition, size_t attempt)
{
    const struct mixture *mixture = partition->mixture;
    if (!attempt && mixture->pilot.n_clusters) {
        allocate(partition, MIN(mixture->pilot.n_clusters, partition->capacity),
                 mixture->pilot.clusters);
        start_from_homes(partition);
    } else {
        points_group(mixture, partition->data, partition->capacity, attempt, partition->random,
                     partition->rows);
        partition_start_from(partition, partition->rows);
    }
}

void partition_start(struct partition *partition)
{
    const struct mixture *mixture = partition->mixture;
    size_t n = mixture->data.count;
    if (!mixture_is_finite(mixture)) {
        try_start(partition, 0);
        return;
    }
    struct arena *scratch = arena_new();
    uint32_t *best = NEW(scratch, uint32_t, n);
    double highest = -INFINITY;
    for (size_t attempt = 0; attempt < N_STARTS; attempt++) {
        try_start(partition, attempt);
        for (int sweep = 0; sweep < START_SWEEPS; sweep++)
            partition_sweep(partition);
        clusters_score(mixture, partition->capacity, partition->clusters, partition->data,
                       partition->shares, partition->by_row);
        double height = vector_sum(n, partition->by_row);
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
        return FAIL(status, "a component has collapsed onto values that are tied or collinear, so "
                            "the posterior is improper\n"
                            "keep sigma from 0, with the default, sqrt_inv_gamma or T[lower, ]");
    return partition->n_occupied <= n_slots ||
           FAIL(status,
                "a draw has more than the %zu clusters that a row has room for\n"
                "raise --max-clusters, or allow the components a larger sigma",
                n_slots);
}
