/* The evidence of a finite mixture, by bridge sampling (Fruehwirth-Schnatter 2019). The proposal is
 * a mixture of the posteriors given some sampled partitions, the "anchors", under every labelling.
 * The sum over labellings is the permanent of a matrix. alpha is proposed from its prior. */
#include "kinds/mixture/partition.h"

#include "base/hash.h"
#include "base/parallel.h"
#include "infer/mcmc/sampler.h"
#include "infer/smc/bridge.h"
#include "model/concentration.h"
#include "num/special.h"
#include "num/vector.h"

enum { MOST_COMPONENTS = 10, ANCHORS_A_COMPONENT = 3, N_POINTS = 500, THIN = 4, N_ROUNDS = 2 };
static const double SMALL_ERROR = 0.05, LARGE_ERROR = 0.5;

/* A point, or an anchor, is k clusters and alpha. */
struct states {
    size_t count;
    struct cluster **clusters;
    double *alphas;
};

struct bridging {
    const struct mixture *mixture;
    size_t k;
    struct states anchors, points, *filling;
    double *log_ratios;
};

static struct states states_new(struct arena *arena, const struct mixture *mixture, size_t count)
{
    return (struct states){count, clusters_new(arena, mixture, count * mixture->urn.k),
                           arena_vector(arena, count)};
}

static void keep_state(void *context, struct partition *partition, size_t draw)
{
    const struct bridging *bridging = context;
    for (size_t c = 0; c < bridging->k; c++)
        cluster_copy(bridging->mixture, partition->clusters[c],
                     bridging->filling->clusters[draw * bridging->k + c]);
    bridging->filling->alphas[draw] = partition->urn.alpha;
}

/* Of the matrix whose entries have these logs, by subsets of its columns. No term is negative, so
 * nothing cancels. */
static double log_permanent(size_t k, double *logs)
{
    double sums[1 << MOST_COMPONENTS], log_scale = 0;
    for (size_t pass = 0, across = 1, down = k; pass < 2; pass++, across = k, down = 1) {
        for (double *line = logs; line < logs + k * down; line += down) {
            double top = -INFINITY;
            for (size_t j = 0; j < k; j++)
                top = MAX(top, line[j * across]);
            if (!isfinite(top))
                return top;
            for (size_t j = 0; j < k; j++)
                line[j * across] -= top;
            log_scale += top;
        }
    }
    for (size_t i = 0; i < k * k; i++)
        logs[i] = exp_bounded(logs[i]);
    sums[0] = 1;
    for (unsigned set = 1; set < 1U << k; set++) {
        const double *row = logs + (size_t)(__builtin_popcount(set) - 1) * k;
        double sum = 0;
        for (unsigned left = set; left; left &= left - 1)
            sum += row[__builtin_ctz(left)] * sums[set ^ (left & -left)];
        sums[set] = sum;
    }
    return log_scale + log(sums[(1U << k) - 1]);
}

/* The log of proposal / prior at a point, for one anchor, but for the factor 1 / k!. */
static double anchor_log_ratio(const struct bridging *bridging, struct cluster *const *anchor,
                               struct cluster *const *point, double alpha)
{
    const struct mixture *mixture = bridging->mixture;
    size_t k = bridging->k;
    double logs[MOST_COMPONENTS * MOST_COMPONENTS];
    double sum = log_rising((double)k * alpha, (double)mixture->data.count);
    EACH_FACET(mixture)
        if (facet->shared)
            sum +=
                facet->methods->shared_log_ratio(facet, k, anchor, point[0]->cells + facet->offset);
    for (size_t a = 0; a < k; a++) {
        double size = cluster_size(anchor[a]);
        sum -= log_rising(alpha, size);
        for (size_t c = 0; c < k; c++)
            logs[a * k + c] =
                size ? size * point[c]->log_weight + cluster_log_ratio(mixture, anchor[a], point[c])
                     : 0;
    }
    return sum + log_permanent(k, logs);
}

static void weigh_point(void *context, size_t i, size_t worker)
{
    (void)worker;
    const struct bridging *bridging = context;
    const struct mixture *mixture = bridging->mixture;
    size_t k = bridging->k;
    struct cluster *const *point = bridging->points.clusters + i * k;
    _Alignas(64) double shares[MOST_COMPONENTS * BLOCK], log_densities[BLOCK];
    double sum = mixture->log_base, log_proposal = -INFINITY;
    for (size_t first = 0; first < mixture->data.count; first += BLOCK) {
        struct data_points points = points_part(mixture->data, first, BLOCK);
        clusters_share(mixture, k, point, points, shares, log_densities);
        sum += vector_sum(points.count, log_densities);
    }
    for (size_t a = 0; a < bridging->anchors.count; a++)
        log_proposal =
            log_add_exp(log_proposal, anchor_log_ratio(bridging, bridging->anchors.clusters + a * k,
                                                       point, bridging->points.alphas[i]));
    bridging->log_ratios[i] =
        sum - log_proposal + log((double)bridging->anchors.count) + log_rising(1, (double)k);
}

static double *weigh_points(struct arena *arena, struct bridging *bridging, size_t threads)
{
    bridging->log_ratios = arena_vector(arena, bridging->points.count);
    parallel_for(bridging->points.count, threads, weigh_point, bridging);
    return bridging->log_ratios;
}

/* Target and proposal are both symmetric, so any labelling will do. */
static void propose_points(const struct bridging *bridging, struct random *random)
{
    const struct mixture *mixture = bridging->mixture;
    size_t k = bridging->k;
    for (size_t i = 0; i < bridging->points.count; i++) {
        struct cluster **point = bridging->points.clusters + i * k;
        size_t anchor = random_below(random, bridging->anchors.count);
        struct urn urn = urn_start(&mixture->urn, mixture->data.count, random);
        for (size_t c = 0; c < k; c++)
            cluster_copy(mixture, bridging->anchors.clusters[anchor * k + c], point[c]);
        clusters_propose(mixture, k, point, random);
        urn_draw_weights(&urn, k, point, random);
        bridging->points.alphas[i] = urn.alpha;
    }
}

/* The anchors come from chains of their own, since a proposal must not depend on the points. */
static bool estimate(struct arena *arena, const struct mixture *mixture,
                     struct sampler_options options, size_t effort, struct bridge *found,
                     struct status *status)
{
    options.warmup.iterations = USUAL_WARMUP;
    size_t k = mixture->urn.k, n_anchors = ANCHORS_A_COMPONENT * k * effort;
    struct bridging bridging = {
        mixture, k, states_new(arena, mixture, options.n_chains * n_anchors),
        .points = states_new(arena, mixture, options.n_chains * N_POINTS * effort)};
    struct states *wanted[] = {&bridging.anchors, &bridging.points};
    for (size_t i = 0; i < LENGTH(wanted); i++) {
        bridging.filling = wanted[i];
        options.key = hash_integer(options.key, effort);
        options.n_draws = wanted[i]->count / options.n_chains;
        options.thin = effort * N_POINTS * THIN / options.n_draws;
        if (!partition_run_chains(mixture, &options, keep_state, &bridging, status))
            return false;
    }
    const double *sampled = weigh_points(arena, &bridging, options.threads);
    struct random random = random_stream(options.key, 0);
    propose_points(&bridging, &random);
    *found = bridge_from_ratios(arena, options.n_chains, bridging.points.count, sampled,
                                weigh_points(arena, &bridging, options.threads));
    return true;
}

bool mixture_evidence(const struct model *model, const struct sampler_options *options,
                      struct bridge *found, struct status *status)
{
    const struct mixture *mixture = mixture_of(model);
    if (!mixture_is_finite(mixture) || mixture->urn.k > MOST_COMPONENTS)
        return FAIL(status,
                    "a mixture's evidence needs -k, with at most %d components\n"
                    "compare by cross-validation, or let --process mfm weigh the numbers",
                    MOST_COMPONENTS);
    bool done = true;
    found->error = INFINITY;
    for (size_t round = 0; done && round < N_ROUNDS && !(found->error < SMALL_ERROR); round++) {
        struct arena *scratch = arena_new();
        done = estimate(scratch, mixture, *options, (size_t)1 << 2 * round, found, status);
        arena_free(scratch);
    }
    return done && (found->error < LARGE_ERROR ||
                    FAIL(status, "the partitions of the rows differ too much for bridge sampling\n"
                                 "compare by cross-validation"));
}
