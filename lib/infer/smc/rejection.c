#include "infer/smc/rejection.h"

#include "base/hash.h"
#include "base/parallel.h"
#include "num/lbfgs.h"
#include "num/vector.h"

#include <math.h>

enum {
    N_SEARCHES = 8,
    SEARCH_DRAWS = 250,
    MOST_ATTEMPTS = 6,
    GRACE = 10 /* draws' worth of tries */
};

/* Room for a search that stopped short of the top. */
static const double MARGIN = 0.02;

struct tally {
    size_t n_proposals;
    double sum, squares; /* of the chances of acceptance */
    double log_bound;    /* above the job's if that proved too low */
    bool starved;
};

struct job {
    const struct origin *origin;
    const struct sampler_options *options;
    uint64_t key;
    struct rejection *result;
    struct tally *tallies;
};

static double climb(struct tempering_path *tempering_path, double *x)
{
    struct objective ratio = {tempering_path->target.dimension, tempering_path_log_ratio,
                              tempering_path};
    double start = tempering_path_log_ratio(tempering_path, x, NULL);
    return fmax(start, maximize(&ratio, x, 1e-4, 200).value) + MARGIN;
}

/* Climb from the best of each of several groups of draws. */
static double find_bound(struct arena *arena, const struct origin *origin, struct random *random)
{
    size_t d = origin->target->dimension;
    struct tempering_path *tempering_path = tempering_path_new(arena, origin);
    double *x = arena_vector(arena, d), *best = arena_vector(arena, d), bound = -INFINITY;
    for (int search = 0; search < N_SEARCHES; search++) {
        double top = -INFINITY;
        for (int i = 0; i < SEARCH_DRAWS; i++) {
            double log_ratio = tempering_path_draw(tempering_path, random, x);
            if (log_ratio > top)
                vector_copy(d, x, best);
            top = fmax(top, log_ratio);
        }
        bound = isfinite(top) ? fmax(bound, climb(tempering_path, best)) : bound;
    }
    return bound;
}

static void run_chain(void *context, size_t chain, size_t worker)
{
    (void)worker;
    const struct job *job = context;
    size_t d = job->origin->target->dimension, n = job->options->n_draws;
    struct arena *arena = arena_new();
    struct tempering_path *tempering_path = tempering_path_new(arena, job->origin);
    struct random random = random_stream(job->key, job->options->first_chain + chain);
    struct tally tally = {.log_bound = job->result->log_bound};
    for (size_t kept = 0; kept < n && !tally.starved;) {
        double *x = job->result->points + (chain * n + kept) * d;
        double chance = exp(tempering_path_draw(tempering_path, &random, x) - tally.log_bound);
        if (chance > 1) {
            tally.log_bound = climb(tempering_path, x);
            break;
        }
        tally.sum += chance;
        tally.squares += chance * chance;
        kept += random_uniform(&random) < chance;
        tally.starved = ++tally.n_proposals > (kept + GRACE) * REJECTION_MOST_TRIES;
    }
    job->tallies[chain] = tally;
    arena_free(arena);
}

static struct tally add_tallies(size_t n, const struct tally *tallies)
{
    struct tally total = tallies[0];
    for (size_t k = 1; k < n; k++) {
        total.n_proposals += tallies[k].n_proposals;
        total.sum += tallies[k].sum;
        total.squares += tallies[k].squares;
        total.log_bound = fmax(total.log_bound, tallies[k].log_bound);
        total.starved |= tallies[k].starved;
    }
    return total;
}

bool rejection_run(struct arena *arena, const struct origin *origin,
                   const struct sampler_options *options, struct rejection *result,
                   struct status *status)
{
    size_t n_chains = options->n_chains;
    struct random random = random_stream(options->key, 0);
    result->points = arena_vector(arena, n_chains * options->n_draws * origin->target->dimension);
    result->log_bound = find_bound(arena, origin, &random);
    struct job job = {origin, options, options->key, result, NEW(arena, struct tally, n_chains)};
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        job.key = hash_integer(job.key, 1);
        parallel_for(n_chains, options->threads, run_chain, &job);
        struct tally total = add_tallies(n_chains, job.tallies);
        if (total.starved)
            return FAIL(status,
                        "fewer than 1 in %d proposals is accepted: the proposal is far from the "
                        "posterior, or has lighter tails\nuse -m smc",
                        REJECTION_MOST_TRIES);
        if (total.log_bound == result->log_bound) {
            double n = (double)total.n_proposals;
            result->n_proposals = total.n_proposals;
            result->log_mass = total.log_bound + log(total.sum / n);
            result->error = sqrt(fmax(total.squares / pow(total.sum, 2) - 1 / n, 0));
            return true;
        }
        result->log_bound = total.log_bound + MARGIN * pow(2, attempt);
    }
    return FAIL(status,
                "proposals exceeded the bound %d times, so the posterior may have no bound under "
                "this proposal\nuse -m smc",
                MOST_ATTEMPTS);
}
