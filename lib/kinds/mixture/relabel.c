#include "kinds/mixture/relabel.h"

#include "kinds/mixture/partition.h"
#include "num/assignment.h"
#include "num/vector.h"

#include <string.h>

enum { PILOT_WARMUP = 100, PILOT_DRAWS = 100, MOST_ROUNDS = 20 };
static const double LEAST_SHARE = 1e-9;

struct reference {
    const struct mixture *mixture;
    size_t k;
    struct data_points probes;
    double *logs; /* of the probabilities, laid out as shares */
};

/* Equally many rows of each cluster, so that small clusters are told apart too. */
static struct data_points choose_probes(struct arena *arena, const struct partition *partition)
{
    const struct mixture *mixture = partition->mixture;
    size_t left[MIXTURE_MOST_COMPONENTS], wanted[MIXTURE_MOST_COMPONENTS], count = 0;
    uint32_t rows[BLOCK];
    for (size_t k = 0; k < partition->n_occupied; k++) {
        left[k] = (size_t)cluster_size(partition->clusters[k]);
        wanted[k] = BLOCK / partition->n_occupied;
    }
    for (size_t i = 0; i < mixture->data.count; i++) {
        size_t k = partition->homes[i]->position;
        if (random_below(partition->random, left[k]--) < wanted[k]) {
            wanted[k]--;
            rows[count++] = (uint32_t)i;
        }
    }
    return points_pick(mixture, partition->data, count, rows,
                       arena_vector(arena, count * mixture->n_measures));
}

/* The labels with the least Kullback-Leibler divergence from the reference. */
static void find_labels(const struct reference *reference, const double *shares, size_t *labels)
{
    size_t k = reference->k;
    double costs[MIXTURE_MOST_COMPONENTS * MIXTURE_MOST_COMPONENTS];
    vector_fill(k * k, 0, costs);
    for (size_t c = 0; c < k; c++)
        vectors_project(k, reference->probes.count, reference->logs, BLOCK, shares + c * BLOCK,
                        costs + c * k);
    vector_scale(k * k, -1, costs);
    assignment_solve(k, costs, labels);
}

void reference_match(const struct reference *reference, struct cluster **clusters, double *shares)
{
    size_t k = reference->k, labels[MIXTURE_MOST_COMPONENTS];
    clusters_share(reference->mixture, k, clusters, reference->probes, shares, NULL);
    find_labels(reference, shares, labels);
    for (size_t c = 0; c < k; c++)
        clusters[c]->key = (double)labels[c];
    clusters_sort(k, clusters);
}

/* Each array has k items, or k blocks, for each draw. */
struct pilot {
    double *shares, *means;
    bool *occupied;
    size_t *labels;
};

static struct pilot run_pilot(struct arena *arena, struct partition *partition,
                              struct data_points probes)
{
    size_t k = partition->capacity, n = PILOT_DRAWS * k;
    struct pilot pilot = {arena_vector(arena, n * BLOCK), arena_vector(arena, n),
                          NEW(arena, bool, n), NEW(arena, size_t, n)};
    for (size_t first = 0; first < n; first += k) {
        partition_sweep(partition);
        clusters_share(partition->mixture, k, partition->clusters, probes,
                       pilot.shares + first * BLOCK, NULL);
        for (size_t c = 0; c < k; c++) {
            double arguments[2];
            cluster_arguments(partition->mixture, partition->clusters[c], arguments);
            pilot.means[first + c] = arguments[0];
            pilot.occupied[first + c] = c < partition->n_occupied;
            pilot.labels[first + c] = c;
        }
    }
    return pilot;
}

/* Of the first few draws, under their labels. */
static void average(const struct reference *reference, const struct pilot *pilot, size_t n_draws)
{
    size_t k = reference->k;
    vector_fill(k * BLOCK, LEAST_SHARE, reference->logs);
    for (size_t i = 0; i < n_draws * k; i++)
        vector_axpy(reference->probes.count, 1 / (double)n_draws, pilot->shares + i * BLOCK,
                    reference->logs + pilot->labels[i] * BLOCK);
    for (size_t i = 0; i < k * BLOCK; i++)
        reference->logs[i] = log(reference->logs[i]);
}

static bool relabel_pilot(const struct reference *reference, const struct pilot *pilot)
{
    size_t k = reference->k, labels[MIXTURE_MOST_COMPONENTS];
    bool changed = false;
    for (size_t first = 0; first < PILOT_DRAWS * k; first += k) {
        find_labels(reference, pilot->shares + first * BLOCK, labels);
        changed |= memcmp(labels, pilot->labels + first, k * sizeof *labels) != 0;
        memcpy(pilot->labels + first, labels, k * sizeof *labels);
    }
    return changed;
}

/* Number the labels by their means, but put last those that are mostly empty. */
static void order_labels(const struct reference *reference, struct pilot *pilot,
                         struct cluster **list)
{
    size_t k = reference->k, n_occupied[MIXTURE_MOST_COMPONENTS] = {0};
    size_t ranks[MIXTURE_MOST_COMPONENTS];
    for (size_t i = 0; i < PILOT_DRAWS * k; i++) {
        list[pilot->labels[i]]->key += pilot->means[i];
        n_occupied[pilot->labels[i]] += pilot->occupied[i];
    }
    for (size_t c = 0; c < k; c++)
        list[c]->key = 2 * n_occupied[c] < PILOT_DRAWS ? INFINITY : list[c]->key;
    clusters_sort(k, list);
    for (size_t c = 0; c < k; c++)
        ranks[list[c]->label] = c;
    for (size_t i = 0; i < PILOT_DRAWS * k; i++)
        pilot->labels[i] = ranks[pilot->labels[i]];
}

struct reference *reference_new(struct arena *arena, const struct mixture *mixture)
{
    struct arena *scratch = arena_new();
    struct random random = random_stream(0, 0);
    struct partition *partition = partition_new(scratch, mixture, &random);
    size_t k = partition->capacity;
    partition_start(partition);
    for (int sweep = 0; sweep < PILOT_WARMUP; sweep++)
        partition_sweep(partition);
    struct reference *reference = NEW(arena, struct reference, 1);
    *reference = (struct reference){mixture, k, choose_probes(arena, partition),
                                    arena_vector(arena, k * BLOCK)};
    struct pilot pilot = run_pilot(scratch, partition, reference->probes);
    average(reference, &pilot, 1);
    for (int round = 0; round < MOST_ROUNDS && relabel_pilot(reference, &pilot); round++)
        average(reference, &pilot, PILOT_DRAWS);
    order_labels(reference, &pilot, clusters_new(scratch, mixture, k));
    average(reference, &pilot, PILOT_DRAWS);
    arena_free(scratch);
    return reference;
}
