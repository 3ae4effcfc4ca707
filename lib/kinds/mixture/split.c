/* Dahl's sequentially allocated split and merge (Dahl and Newcomb 2022). Two rows are drawn. If
 * they share a cluster, its other rows are dealt to one or the other in random order; if not, the
 * same deal gives the chance of undoing the merge. Rows are dealt in batches that grow by an
 * eighth, which costs little acceptance and lets the vector kernels do the work. New clusters draw
 * their parameters from the facets' proposals, so nothing need be conjugate. */
#include "kinds/mixture/partition.h"

#include "model/concentration.h"
#include "num/special.h"
#include "num/vector.h"

#include <string.h>

enum { GROWTH = 8 };

struct deal {
    struct partition *partition;
    size_t anchors[2];
    size_t count;    /* of the other rows, which are in partition->rows */
    size_t n_second; /* the first of those, which have gone to the second side */
    struct cluster **sides;
};

static struct cluster *home_of(const struct deal *deal, size_t side)
{
    return deal->partition->homes[deal->anchors[side]];
}

/* Then the deal is replayed: rows go where they are now. */
static bool is_apart(const struct deal *deal)
{
    return home_of(deal, 0) != home_of(deal, 1);
}

static void move_second(const struct deal *deal, struct cluster *home)
{
    struct partition *partition = deal->partition;
    partition->homes[deal->anchors[1]] = home;
    for (size_t i = 0; i < deal->n_second; i++)
        partition->homes[partition->rows[i]] = home;
}

static void list_rows(struct deal *deal)
{
    struct partition *partition = deal->partition;
    size_t count = partition_list(partition, home_of(deal, 0), home_of(deal, 1));
    for (size_t i = 0; i < count; i++) {
        uint32_t row = partition->rows[deal->count] = partition->rows[i];
        deal->count += row != deal->anchors[0] && row != deal->anchors[1];
    }
}

static void swap_rows(uint32_t *rows, size_t i, size_t j)
{
    uint32_t row = rows[i];
    rows[i] = rows[j];
    rows[j] = row;
}

/* Deal the next `count` rows, and return the log probability of that. */
static double deal_batch(struct deal *deal, size_t first, size_t count)
{
    struct partition *partition = deal->partition;
    const struct mixture *mixture = partition->mixture;
    uint32_t *rows = partition->rows;
    for (size_t i = first; i < first + count; i++)
        swap_rows(rows, i, i + random_below(partition->random, deal->count - i));
    struct data_points points =
        points_pick(mixture, partition->data, count, rows + first, partition->block);
    for (size_t s = 0; s < 2; s++) {
        cluster_estimate(mixture, deal->sides[s]);
        deal->sides[s]->log_weight = log(cluster_size(deal->sides[s]) + urn_bonus(&partition->urn));
    }
    double *shares = partition->shares, chances[BLOCK];
    float uniforms[BLOCK];
    random_floats(partition->random, count, uniforms);
    clusters_share(mixture, 2, deal->sides, points, shares, NULL);
    for (size_t i = 0; i < count; i++) {
        bool second = is_apart(deal) ? partition->homes[rows[first + i]] == home_of(deal, 1)
                                     : uniforms[i] > shares[i];
        chances[i] = shares[second ? BLOCK + i : i];
        shares[i] = !second;
        shares[BLOCK + i] = second;
        if (second)
            swap_rows(rows, first + i, deal->n_second++);
    }
    for (size_t s = 0; s < 2; s++)
        cluster_gather(mixture, deal->sides[s], points, shares + s * BLOCK);
    return vector_sum_logs(count, chances);
}

/* The log probability of the deal, which stops as soon as that is below `least`. */
static double deal_rows(struct deal *deal, double least)
{
    struct partition *partition = deal->partition;
    const struct mixture *mixture = partition->mixture;
    list_rows(deal);
    for (size_t s = 0; s < 2; s++) {
        cluster_copy(mixture, partition->clusters[0], deal->sides[s]); /* for what they share */
        cluster_clear(mixture, deal->sides[s]);
        cluster_gather(mixture, deal->sides[s], points_part(partition->data, deal->anchors[s], 1),
                       NULL);
    }
    double log_chance = 0;
    for (size_t done = 0, count; done < deal->count && log_chance > least; done += count) {
        count = MIN(MIN(1 + done / GROWTH, BLOCK), deal->count - done);
        log_chance += deal_batch(deal, done, count);
    }
    return log_chance;
}

/* Under a conjugate prior, the marginal likelihood of its rows. */
static double log_importance(const struct mixture *mixture, const struct cluster *cluster)
{
    return cluster_log_likelihood(mixture, cluster) - cluster_log_ratio(mixture, cluster, cluster);
}

/* Of the split state to the merged one, which has n_clusters, but for the deal. */
static double log_odds(struct partition *partition, size_t n_clusters, struct cluster *const *sides,
                       const struct cluster *whole)
{
    const struct mixture *mixture = partition->mixture;
    double base = 1 + urn_bonus(&partition->urn);
    double sum = log(urn_opening(&partition->urn, n_clusters)) - log_importance(mixture, whole) -
                 log_rising(base, cluster_size(whole) - 1);
    for (size_t s = 0; s < 2; s++)
        sum += log_importance(mixture, sides[s]) + log_rising(base, cluster_size(sides[s]) - 1);
    return sum;
}

/* It succeeds if the log of its acceptance ratio is above `least`. */
static bool try_split(struct deal *deal, double least)
{
    struct partition *partition = deal->partition;
    const struct mixture *mixture = partition->mixture;
    size_t n = partition->n_occupied;
    if (n == partition->capacity)
        return false;
    struct cluster *whole = home_of(deal, 0), *fresh = partition->clusters[n];
    double log_chance = deal_rows(deal, -INFINITY);
    for (size_t s = 0; s < 2; s++)
        cluster_propose(mixture, deal->sides[s], partition->random);
    if (!(least < log_odds(partition, n, deal->sides, whole) - log_chance))
        return false;
    cluster_copy(mixture, deal->sides[0], whole);
    cluster_copy(mixture, deal->sides[1], fresh);
    move_second(deal, fresh);
    partition->n_occupied++;
    partition_renew_spare(partition);
    return true;
}

/* Propose the merged cluster as the third trial, and return the log odds against it. */
static double propose_merger(const struct deal *deal)
{
    struct partition *partition = deal->partition;
    const struct mixture *mixture = partition->mixture;
    struct cluster *pair[] = {home_of(deal, 0), home_of(deal, 1)}, *whole = partition->trials[2];
    cluster_copy(mixture, pair[0], whole);
    cluster_blend(mixture, whole, 1, pair[1], 1);
    cluster_propose(mixture, whole, partition->random);
    return log_odds(partition, partition->n_occupied - 1, pair, whole);
}

/* Once it has been proposed, and its rows dealt. */
static void merge(const struct deal *deal)
{
    struct partition *partition = deal->partition;
    struct cluster *second = home_of(deal, 1);
    cluster_copy(partition->mixture, partition->trials[2], home_of(deal, 0));
    move_second(deal, home_of(deal, 0));
    partition_vacate(partition, second);
    partition_renew_spare(partition);
}

static struct deal draw_anchors(struct partition *partition)
{
    size_t n = partition->mixture->data.count, first = random_below(partition->random, n);
    size_t second = (first + 1 + random_below(partition->random, n - 1)) % n;
    return (struct deal){partition, {first, second}, .sides = partition->trials};
}

void partition_split_or_merge(struct partition *partition)
{
    if (partition->mixture->data.count < 2)
        return;
    struct deal deal = draw_anchors(partition);
    double least = log(random_uniform(partition->random));
    if (!is_apart(&deal)) {
        try_split(&deal, least);
        return;
    }
    least += propose_merger(&deal);
    if (least < 0 && deal_rows(&deal, least) > least)
        merge(&deal);
}

/* The reverse move has the two pairs of anchors in the other order. */
void partition_exchange(struct partition *partition)
{
    const struct mixture *mixture = partition->mixture;
    if (partition->n_occupied < 2)
        return;
    struct deal merger = draw_anchors(partition), split = draw_anchors(partition);
    struct cluster *pair[] = {home_of(&merger, 0), home_of(&merger, 1)};
    bool joined = true;
    for (size_t s = 0; s < 2; s++)
        joined &= home_of(&split, s) == pair[0] || home_of(&split, s) == pair[1];
    if (!is_apart(&merger) || (is_apart(&split) && !joined))
        return;
    double least = log(random_uniform(partition->random)) + propose_merger(&merger);
    least -= deal_rows(&merger, -INFINITY);
    if (!isfinite(least))
        return;
    struct cluster **old = partition->trials + 3;
    size_t size = mixture->data.count * sizeof(struct cluster *);
    for (size_t s = 0; s < 2; s++)
        cluster_copy(mixture, pair[s], old[s]);
    memcpy(partition->old_homes, partition->homes, size);
    merge(&merger);
    if (try_split(&split, least))
        return;
    for (size_t s = 0; s < 2; s++)
        cluster_copy(mixture, old[s], pair[s]);
    memcpy(partition->homes, partition->old_homes, size);
    partition->n_occupied++;
}
