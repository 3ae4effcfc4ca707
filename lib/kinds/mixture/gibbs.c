/* Chains of Gibbs sweeps, and their draws as rows. */
#include "kinds/mixture/partition.h"

#include "infer/mcmc/driver.h"
#include "kinds/mixture/relabel.h"

#include <string.h>

enum { SCOUT_SWEEPS = 100 };

/* A process's number of clusters takes some tens of sweeps to change, so its iteration is several
 * sweeps, as far as a budget of work allows. A unit of that is a cell of the data. */
enum { MOST_SWEEPS = 5, ITERATION_BUDGET = 10000 };

/* A run that needs no more is only slow. Beyond it, the dear moves between modes are made too. */
enum { MODEST_THINNING = 4 };

struct chains {
    const struct mixture *mixture;
    const struct sampler_options *options;
    void (*keep)(void *context, struct partition *partition, size_t draw);
    void *context;
};

static size_t count_warmup(const struct sampler_options *options)
{
    return options->warmup.iterations == WARMUP_AUTO ? USUAL_WARMUP * options->thin
                                                     : options->warmup.iterations;
}

/* For each draw. */
static size_t count_sweeps(const struct mixture *mixture, const struct sampler_options *options)
{
    size_t work = 0, most = mixture_is_finite(mixture) ? 1 : MOST_SWEEPS;
    EACH_FACET(mixture)
        work += facet->d * (mixture->data.count + 2 * facet->d * facet->d);
    return options->thin * MIN(1 + ITERATION_BUDGET / MAX(work, 1), most);
}

static void sweep(struct partition *partition, size_t count, struct progress *progress)
{
    for (size_t i = 0; i < count; i++) {
        partition_sweep(partition);
        progress_advance(progress, 1);
    }
}

static void run_chain(void *context, struct chain_task *task)
{
    const struct chains *chains = context;
    const struct sampler_options *options = chains->options;
    struct partition *partition = partition_new(task->arena, chains->mixture, &task->random);
    partition->thorough = options->thin > MODEST_THINNING;
    partition_start(partition);
    sweep(partition, count_warmup(options), task->progress);
    for (size_t draw = 0; draw < options->n_draws; draw++) {
        sweep(partition, count_sweeps(chains->mixture, options), task->progress);
        if (!partition_check(partition, &task->status))
            return;
        chains->keep(chains->context, partition, task->index * options->n_draws + draw);
    }
}

bool partition_run_chains(const struct mixture *mixture, const struct sampler_options *options,
                          void (*keep)(void *context, struct partition *partition, size_t draw),
                          void *context, struct status *status)
{
    struct chains chains = {mixture, options, keep, context};
    size_t n_sweeps = count_warmup(options) + count_sweeps(mixture, options) * options->n_draws;
    return drive_chains(options, (struct chain_method){"sampling", n_sweeps, run_chain, &chains},
                        status);
}

size_t mixture_scout(const struct mixture *mixture)
{
    struct arena *scratch = arena_new();
    struct random random = random_stream(0, 0);
    struct partition *partition = partition_new(scratch, mixture, &random);
    size_t most = 0;
    partition_start(partition);
    for (size_t left = SCOUT_SWEEPS; left && most < partition->capacity; left--) {
        partition_sweep(partition);
        left = partition->n_occupied > most ? MAX(left, SCOUT_SWEEPS / 2) : left;
        most = MAX(most, partition->n_occupied);
    }
    arena_free(scratch);
    return most;
}

struct keeping {
    struct model_draws *draws;
    const struct reference *reference; /* or NULL */
};

static void arrange(const struct keeping *keeping, const struct partition *partition, size_t n,
                    struct cluster **list)
{
    const struct mixture *mixture = partition->mixture;
    if (!mixture_is_finite(mixture)) {
        clusters_sort_by_size(n, list);
    } else if (keeping->reference) {
        reference_match(keeping->reference, list, partition->shares);
    } else if (mixture->settings.labels == LABELS_ORDER) {
        clusters_sort_by_mean(mixture, n, list);
    } else {
        for (size_t k = 0; k < n; k++)
            list[partition->clusters[k]->label] = partition->clusters[k];
    }
}

static void keep_row(void *context, struct partition *partition, size_t draw)
{
    const struct keeping *keeping = context;
    const struct mixture *mixture = partition->mixture;
    size_t n = partition_count(partition);
    struct cluster *list[MIXTURE_MOST_CLUSTERS];
    memcpy(list, partition->clusters, n * sizeof(struct cluster *));
    arrange(keeping, partition, n, list);
    row_write(mixture, &partition->urn, n, list, partition->rest,
              keeping->draws->rows + draw * mixture->model.variables.count);
    double sum = mixture->log_base +
                 urn_log_probability(&partition->urn, partition->n_occupied, partition->clusters);
    for (size_t k = 0; k < partition->n_occupied; k++)
        sum += cluster_log_likelihood(mixture, partition->clusters[k]);
    keeping->draws->log_densities[draw] = sum;
}

bool mixture_sample(const struct mixture *mixture, struct arena *arena,
                    const struct sampler_options *options, struct model_draws *draws,
                    struct status *status)
{
    struct keeping keeping = {draws, NULL};
    if (mixture->urn.k > 1 && mixture->settings.labels == LABELS_STEPHENS)
        keeping.reference = reference_new(arena, mixture);
    draws->log_densities = arena_vector(arena, draws->n_chains * draws->n_draws);
    header_add(&draws->comments, "warmup", "%zu", count_warmup(options));
    header_add(&draws->comments, "thin", "%zu", options->thin);
    header_add(&draws->comments, "sweeps", "%zu", count_sweeps(mixture, options));
    return partition_run_chains(mixture, options, keep_row, &keeping, status);
}
