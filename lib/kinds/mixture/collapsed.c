/* Neal's (2000) algorithm 3 for whatever is conjugate. A covariance stays in the state, and a new
 * cluster takes the spare's; a cluster that empties leaves its own as the spare (Favaro and Teh
 * 2013, section 3.2). */
#include "kinds/mixture/partition.h"

#include <string.h>

static void seat(const struct partition *partition, struct cluster *cluster, size_t row,
                 double sign)
{
    EACH_FACET(partition->mixture)
        facet->methods->seat(facet, cluster->cells + facet->offset,
                             facet_columns(facet, partition->data).x + row, partition->data.stride,
                             sign);
}

static struct cluster *choose_home(struct partition *partition, size_t row, double bonus,
                                   float uniform)
{
    const struct mixture *mixture = partition->mixture;
    size_t n = partition->n_occupied, chosen = 0;
    double opening = n < partition->capacity ? urn_opening(&partition->urn, n) : 0;
    size_t count = n + (opening > 0);
    double *weights = partition->shares, top = -INFINITY, total = 0;
    memset(weights, 0, count * sizeof *weights);
    EACH_FACET(mixture)
        facet->methods->add_predictives(facet, count, partition->clusters,
                                        facet_columns(facet, partition->data).x + row,
                                        partition->data.stride, weights);
    for (size_t k = 0; k < count; k++) {
        double log_density = weights[k]; /* or gcc would compare through pointers */
        top = MAX(top, log_density);
    }
    for (size_t k = 0; k < count; k++) {
        double prior = k < n ? cluster_size(partition->clusters[k]) + bonus : opening;
        double gap = weights[k] - top;
        weights[k] = total += gap < LEAST_LOG_SHARE ? 0 : prior * exp(gap);
    }
    for (size_t k = 0; k < count; k++)
        chosen += weights[k] < uniform * total;
    return partition->clusters[chosen];
}

void partition_reseat(struct partition *partition)
{
    const struct mixture *mixture = partition->mixture;
    double bonus = urn_bonus(&partition->urn);
    float uniforms[BLOCK];
    for (size_t k = 0; k <= partition->n_occupied; k++)
        seat(partition, partition->clusters[k], 0, 0);
    for (size_t row = 0; row < mixture->data.count; row++) {
        if (row % BLOCK == 0)
            random_floats(partition->random, MIN(BLOCK, mixture->data.count - row), uniforms);
        struct cluster *home = partition->homes[row];
        seat(partition, home, row, -1);
        if (!cluster_size(home)) {
            cluster_clear(mixture, home);
            partition_vacate(partition, home);
        }
        home = partition->homes[row] = choose_home(partition, row, bonus, uniforms[row % BLOCK]);
        seat(partition, home, row, 1);
        if (home->position == partition->n_occupied) {
            partition->n_occupied++;
            partition_renew_spare(partition);
            seat(partition, partition->clusters[partition->n_occupied], row, 0);
        }
    }
}
