/* The default prior, and the way from the data to a point where chains can start. */
#include "kinds/pca/gibbs.h"

#include "num/vector.h"

#include <math.h>

enum {
    ROUND = 20, /* sweeps between looks at the spectrum */
    CALM_SWEEPS = 3 * ROUND,
    MOST_ROUNDS = 30,
    SPARE_FACTORS = 3,
    FIRST_FACTORS = 8, /* the most that data with their gaps filled by means are trusted for */
    MOST_SWEEPS = 20,  /* for one draw */
    CHEAP_SWEEPS = 4,
    CHEAP_WORK = 6000, /* vectors that those may pass over, times their length */
    TRIAL_DRAWS = 150,
    MOST_TRIED_SWEEPS = 40,
    TRIED_WORK = 2000000, /* products, in the sweeps for one draw */
    MOST_CLIMBS = 10000
};

/* Of the total variance: below this, noise could not be told from rounding in cross-products. */
static const double LEAST_NOISE = 1e-13;
static const double SETTLED = 0.05, CONVERGED = 1e-9;
static const double BEARABLE_MEMORY = 1.7; /* draws */

/* A factor shows only if its strength |w|^2 / sigma^2, which is about d / alpha, passes the root of
 * d / n (Baik, Ben Arous and Peche 2005), and by a margin where d is small. About one in seventy is
 * weaker in this prior, whose upper tail is a Cauchy's. */
struct pca_prior pca_default_prior(const struct pca_summary *summary, size_t least, size_t most)
{
    double n = (double)summary->n_cases, d = (double)summary->n_columns;
    double weakest = (sqrt(d) + 3) / (sqrt(n) * pca_share_seen(summary));
    return (struct pca_prior){least,
                              most,
                              .expected = 1,
                              .relevance_shape = 0.5,
                              .relevance_rate = 3 * weakest / d,
                              .noise_rate = LEAST_NOISE * summary->squares * d / 2};
}

/* Tipping and Bishop (1999), equations 7 and 8. */
static void closed_form(const struct pca_posterior *posterior, size_t q, struct pca_point *point)
{
    const struct pca_spectrum *spectrum = &posterior->spectrum;
    size_t d = point->n_columns;
    point->n_factors = q;
    point->variance = pca_spectrum_rest(posterior, q) / (double)(d - q);
    vector_copy(d, spectrum->mean, point->vectors);
    vector_copy(q * d, spectrum->axes, pca_vector(point, 1));
    for (size_t k = 0; k < q; k++)
        vector_scale(d, sqrt(fmax(spectrum->variances[k] - point->variance, 0)),
                     pca_vector(point, k + 1));
}

/* Several equal factors may pay only together, so births cannot be left to find them all. This is
 * AIC (Bai, Choi and Fujikoshi 2018), made a little sterner for tables that are nearly square. */
static size_t guess_factors(const struct pca_posterior *posterior)
{
    const struct pca_spectrum *spectrum = &posterior->spectrum;
    const struct pca_summary *summary = posterior->summary;
    double rank = (double)MIN(summary->n_cases - 1, summary->n_columns);
    double length = (double)MAX(summary->n_cases - 1, summary->n_columns), least = INFINITY;
    size_t most = posterior->prior.most, best = 0;
    for (size_t q = 0; q <= (pca_share_seen(summary) < 1 ? MIN(most, FIRST_FACTORS) : most); q++) {
        double left = rank - (double)q;
        double noise = pca_spectrum_rest(posterior, q) / left;
        double cost = length / 2 * (vector_sum_logs(q, spectrum->variances) + left * log(noise)) +
                      1.25 * (double)q * (rank + left + 1) / 2;
        if (cost < least && (!q || spectrum->variances[q - 1] > noise)) {
            least = cost;
            best = q;
        }
    }
    return MAX(best, posterior->prior.least);
}

/* The weakest factor forgets its past at the rate of the power method, and gaps slow it further.
 * The number of factors is slower still, and gets more sweeps where they are cheap. */
static void count_sweeps(struct pca_pilot *pilot)
{
    const struct pca_posterior *posterior = &pilot->posterior;
    size_t q = pilot->usual_factors;
    const struct pca_summary *summary = posterior->summary;
    double rest = pca_spectrum_rest(posterior, q) / (double)(posterior->spectrum.n_axes - q);
    double memory = q ? rest / fmax(posterior->spectrum.variances[q - 1] - rest, 0) : 0;
    double needed = (pca_is_crowded(summary, q) + 1 + 3 * memory) / pca_share_seen(summary);
    pilot->n_fewest = (size_t)fmin(needed, MOST_SWEEPS);
    size_t cheap = CHEAP_WORK / ((summary->n_rows + summary->n_columns + q) * (q + 2));
    bool jumps = posterior->prior.least < posterior->prior.most;
    pilot->n_sweeps = MAX(pilot->n_fewest, jumps ? MAX(2, MIN(cheap, CHEAP_SWEEPS)) : 1);
}

/* The numbers of factors since the chain last showed a trend. */
struct tally {
    size_t count, total, highest;
};

static size_t tally_usual(const struct tally *tally)
{
    return (tally->total + tally->count / 3) / tally->count;
}

static void run_round(struct pca_chain *chain, struct random *random, struct tally *tally)
{
    struct tally own = {.count = ROUND};
    double variance = chain->point.variance, n = (double)chain->posterior->summary->n_cases;
    for (size_t i = 0; i < ROUND; i++) {
        pca_sweep(chain, random);
        own.total += chain->point.n_factors;
        own.highest = MAX(own.highest, chain->point.n_factors);
    }
    if (tally->count && tally_usual(tally) == tally_usual(&own) &&
        fabs(log(chain->point.variance / variance)) < SETTLED + 1 / sqrt(n))
        own = (struct tally){tally->count + ROUND, tally->total + own.total,
                             MAX(tally->highest, own.highest)};
    *tally = own;
}

bool pca_pilot_run(struct arena *arena, const struct pca_summary *summary, struct pca_prior prior,
                   struct pca_pilot *pilot)
{
    *pilot = (struct pca_pilot){{summary, prior, pca_spectrum_new(arena, summary)},
                                .point = pca_point_new(arena, summary->n_columns, prior.most)};
    struct pca_posterior *posterior = &pilot->posterior;
    pilot->point.variance = summary->squares / (double)summary->n_cells;
    if (!pca_spectrum_find(summary, &pilot->point, &posterior->spectrum))
        return false;

    struct arena *scratch = arena_new();
    struct pca_chain *chain = pca_chain_new(scratch, posterior);
    closed_form(posterior, guess_factors(posterior), &chain->point);
    struct random random = random_stream(0, 0);
    bool sound = true, complete = pca_share_seen(summary) == 1;
    struct tally tally = {0};
    for (size_t round = 0; sound && tally.count < CALM_SWEEPS && round < MOST_ROUNDS; round++) {
        run_round(chain, &random, &tally);
        sound = !chain->scorer.failed &&
                (complete || pca_spectrum_find(summary, &chain->point, &posterior->spectrum));
    }
    pilot->usual_factors = tally_usual(&tally);
    posterior->prior.most = MIN(prior.most, tally.highest + SPARE_FACTORS);
    count_sweeps(pilot);
    pca_point_copy(&chain->point, &pilot->point);
    arena_free(scratch);
    return sound;
}

/* The time in which a series forgets its past, were it autoregressive. */
static double memory_of(size_t n, const double *x)
{
    double steps = 0;
    for (size_t i = 1; i < n; i++)
        steps += (x[i] - x[i - 1]) * (x[i] - x[i - 1]);
    return steps ? 4 * vector_variance(n, x) * (double)(n - 1) / steps - 1 : 1;
}

size_t pca_try_sweeps(const struct pca_pilot *pilot, bool thinned)
{
    size_t n_sweeps = thinned ? pilot->n_fewest : pilot->n_sweeps;
    struct arena *scratch = arena_new();
    struct pca_chain *chain = pca_chain_new(scratch, &pilot->posterior);
    struct random random = random_stream(0, 1);
    double factors[TRIAL_DRAWS], variances[TRIAL_DRAWS];
    pca_point_copy(&pilot->point, &chain->point);
    for (size_t i = 0; i < TRIAL_DRAWS; i++) {
        for (size_t sweep = 0; sweep < n_sweeps; sweep++)
            pca_sweep(chain, &random);
        factors[i] = (double)chain->point.n_factors;
        variances[i] = log(chain->point.variance);
    }
    arena_free(scratch);
    double memory = memory_of(TRIAL_DRAWS, variances);
    if (!thinned || vector_variance(TRIAL_DRAWS, factors) > PCA_RARE)
        memory = fmax(memory, memory_of(TRIAL_DRAWS, factors));
    double wanted = (double)n_sweeps * memory / BEARABLE_MEMORY;
    const struct pca_summary *summary = pilot->posterior.summary;
    size_t d = summary->n_columns,
           affordable = TRIED_WORK / ((summary->n_rows + d) * d * (pilot->usual_factors + 1));
    return MAX(n_sweeps, (size_t)fmin(round(wanted), (double)MIN(affordable, MOST_TRIED_SWEEPS)));
}

bool pca_maximise(struct arena *arena, const struct pca_pilot *pilot, struct pca_point *point,
                  struct pca_spectrum *spectrum)
{
    const struct pca_summary *summary = pilot->posterior.summary;
    *spectrum = pilot->posterior.spectrum;
    closed_form(&pilot->posterior, pilot->usual_factors, point);
    if (pca_share_seen(summary) == 1)
        return true;
    struct pca_chain *chain = pca_chain_new(arena, &pilot->posterior);
    size_t size = (point->n_factors + 1) * point->n_columns;
    pca_point_copy(point, &chain->point);
    for (size_t step = 0; step < MOST_CLIMBS && !chain->scorer.failed; step++) {
        pca_climb(chain);
        vector_axpy(size, -1, chain->point.vectors, point->vectors);
        double moved = vector_dot(size, point->vectors, point->vectors);
        double change = fabs(log(chain->point.variance / point->variance));
        pca_point_copy(&chain->point, point);
        if (moved < CONVERGED * CONVERGED * summary->squares / (double)summary->n_cases &&
            change < sqrt(CONVERGED)) {
            *spectrum = pca_spectrum_new(arena, summary);
            return pca_spectrum_find(summary, point, spectrum);
        }
    }
    return false;
}
