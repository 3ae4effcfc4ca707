/* Dahl's sequentially allocated split and merge (Dahl and Newcomb 2022). Two rows are drawn. If
 * they share a cluster, its other rows are dealt to one or the other in random order; if not, the
 * same deal gives the chance of undoing the merge. Rows are dealt in batches that grow by an
 * eighth, which costs little acceptance and lets the vector kernels do the work. New clusters draw
 * their parameters from the facets' proposals, so nothing need be conjugate. */
#include "model/mixture/partition.h"

#include "model/concentration.h"
#include "num/special.h"
#include "num/vector.h"

enum { GROWTH = 8 };

struct deal {
    struct partition *partition;
    size_t anchors[2];
    size_t count; /* of the other rows, which are in partition->rows */
    struct cluster *sides[2];
    bool replaying; /* the rows go where they are now */
};

static void list_rows(struct deal *deal)
{
    struct partition *partition = deal->partition;
    size_t count = partition_list(partition, partition->homes[deal->anchors[0]],
                                  partition->homes[deal->anchors[1]]);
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

/* Deal the next `count` rows, and return the log probability of that. Rows that go to the second
 * side join the first *n_second of the list. */
static double deal_batch(const struct deal *deal, size_t first, size_t count, size_t *n_second)
{
    struct partition *partition = deal->partition;
    const struct mixture *mixture = partition->mixture;
    uint32_t *rows = partition->rows;
    for (size_t i = first; i < first + count; i++)
        swap_rows(rows, i, i + random_below(partition->random, deal->count - i));
    struct points points =
        points_pick(mixture, mixture->data, count, rows + first, partition->block);
    for (size_t s = 0; s < 2; s++) {
        cluster_estimate(mixture, deal->sides[s]);
        deal->sides[s]->log_weight = log(cluster_size(deal->sides[s]) + urn_bonus(&partition->urn));
    }
    double *shares = partition->shares, chances[BLOCK];
    float uniforms[BLOCK];
    random_floats(partition->random, count, uniforms);
    clusters_share(mixture, 2, deal->sides, points, shares, NULL);
    for (size_t i = 0; i < count; i++) {
        bool second = deal->replaying
                          ? partition->homes[rows[first + i]] == partition->homes[deal->anchors[1]]
                          : uniforms[i] > shares[i];
        chances[i] = shares[second ? BLOCK + i : i];
        shares[i] = !second;
        shares[BLOCK + i] = second;
        if (second)
            swap_rows(rows, first + i, (*n_second)++);
    }
    for (size_t s = 0; s < 2; s++)
        cluster_gather(mixture, deal->sides[s], points, shares + s * BLOCK);
    return vector_sum_logs(count, chances);
}

/* The log probability of the deal, which stops as soon as that is below `least`. */
static double deal_rows(struct deal *deal, double least, size_t *n_second)
{
    struct partition *partition = deal->partition;
    const struct mixture *mixture = partition->mixture;
    list_rows(deal);
    for (size_t s = 0; s < 2; s++) {
        cluster_copy(mixture, partition->clusters[0], deal->sides[s]); /* for what they share */
        cluster_clear(mixture, deal->sides[s]);
        cluster_gather(mixture, deal->sides[s], points_part(mixture->data, deal->anchors[s], 1),
                       NULL);
    }
    double log_chance = 0;
    for (size_t done = 0, count; done < deal->count && log_chance > least; done += count) {
        count = MIN(MIN(1 + done / GROWTH, BLOCK), deal->count - done);
        log_chance += deal_batch(deal, done, count, n_second);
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

static void try_split(struct deal *deal)
{
    struct partition *partition = deal->partition;
    const struct mixture *mixture = partition->mixture;
    size_t n = partition->n_occupied, n_second = 0;
    if (n == partition->capacity)
        return;
    struct cluster *whole = partition->homes[deal->anchors[0]], *fresh = partition->clusters[n];
    double log_chance = deal_rows(deal, -INFINITY, &n_second);
    for (size_t s = 0; s < 2; s++)
        cluster_propose(mixture, deal->sides[s], partition->random);
    if (!(log(random_uniform(partition->random)) <
          log_odds(partition, n, deal->sides, whole) - log_chance))
        return;
    cluster_copy(mixture, deal->sides[0], whole);
    cluster_copy(mixture, deal->sides[1], fresh);
    partition->homes[deal->anchors[1]] = fresh;
    for (size_t i = 0; i < n_second; i++)
        partition->homes[partition->rows[i]] = fresh;
    partition->n_occupied++;
    partition_renew_spare(partition);
}

static void try_merge(struct deal *deal)
{
    struct partition *partition = deal->partition;
    const struct mixture *mixture = partition->mixture;
    struct cluster *pair[] = {partition->homes[deal->anchors[0]],
                              partition->homes[deal->anchors[1]]};
    struct cluster *whole = partition->trials[2];
    cluster_copy(mixture, pair[0], whole);
    cluster_blend(mixture, whole, 1, pair[1], 1);
    cluster_propose(mixture, whole, partition->random);
    double least = log(random_uniform(partition->random)) +
                   log_odds(partition, partition->n_occupied - 1, pair, whole);
    size_t n_second = 0;
    if (!(least < 0 && deal_rows(deal, least, &n_second) > least))
        return;
    cluster_copy(mixture, whole, pair[0]);
    partition->homes[deal->anchors[1]] = pair[0];
    for (size_t i = 0; i < n_second; i++)
        partition->homes[partition->rows[i]] = pair[0];
    partition_vacate(partition, pair[1]);
    partition_renew_spare(partition);
}

void partition_split_or_merge(struct partition *partition)
{
    size_t n = partition->mixture->data.count;
    if (n < 2)
        return;
    size_t first = random_below(partition->random, n);
    size_t second = (first + 1 + random_below(partition->random, n - 1)) % n;
    bool apart = partition->homes[first] != partition->homes[second];
    struct deal deal = {
        partition, {first, second}, 0, {partition->trials[0], partition->trials[1]}, apart};
    (apart ? try_merge : try_split)(&deal);
}
