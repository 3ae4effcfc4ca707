#include "infer/mcmc/pmmh.h"

#include "infer/mcmc/driver.h"
#include "infer/mcmc/kernel.h"
#include "num/vector.h"

#include <math.h>

enum { FEWEST_PARTICLES = 128, N_REPEATS = 30, START_TRIALS = 100, USUAL_WARMUP = 50 };

/* One thread's state. */
struct walker {
    const struct pmmh *pmmh;
    struct random *random;
    void *workspace;
    struct particles *particles;
    double *point, *path, *scratch;
    double *trial, *parameters, *row;
    double log_likelihood, log_density;
};

struct job {
    struct pmmh *pmmh;
    const struct sampler_options *options;
};

static struct walker walker_new(struct arena *arena, const struct pmmh *pmmh, size_t n_particles,
                                struct random *random)
{
    const struct state_space *space = pmmh->space;
    size_t d = pmmh->guess.metric.dimension;
    void *workspace = space->workspace_new(space, arena);
    return (struct walker){pmmh,
                           random,
                           workspace,
                           particles_new(arena, space, workspace, n_particles),
                           .point = arena_vector(arena, space->dimension),
                           .path = arena_vector(arena, space->n_times),
                           .scratch = arena_vector(arena, d),
                           .trial = arena_vector(arena, d),
                           .parameters = arena_vector(arena, d),
                           .row = arena_vector(arena, pmmh->row_width),
                           .log_density = -INFINITY};
}

/* Returns their log prior. */
static double condition(struct walker *walker, const double *parameters)
{
    const struct state_space *space = walker->pmmh->space;
    for (size_t i = 0; i < space->dimension; i++)
        walker->point[i] = space->is_state[i] ? 0 : *parameters++;
    return space->condition(walker->workspace, walker->point);
}

/* The variance falls as one over the count, but only once it is small. */
size_t pmmh_count_particles(const struct pmmh *pmmh, size_t most, struct random *random)
{
    const double small = 1.5, wanted = 0.5; /* of the log likelihood; much above 1, chains stick */
    for (size_t count = FEWEST_PARTICLES; count <= most; count *= 2) {
        struct arena *scratch = arena_new();
        struct walker walker = walker_new(scratch, pmmh, count, random);
        double estimates[N_REPEATS];
        condition(&walker, pmmh->guess.centre);
        for (size_t i = 0; i < N_REPEATS; i++)
            estimates[i] = particles_filter(walker.particles, random);
        arena_free(scratch);
        double variance = vector_variance(N_REPEATS, estimates);
        if (variance < small)
            return MIN(most, MAX(FEWEST_PARTICLES, (size_t)((double)count * variance / wanted)));
    }
    return 0;
}

/* Move to the trial or stay, and return the chance that it had. */
static double consider(struct walker *walker, double log_correction)
{
    double log_prior = condition(walker, walker->trial);
    if (!isfinite(log_prior))
        return 0;
    double log_likelihood = particles_filter(walker->particles, walker->random);
    double chance =
        acceptance_chance(log_prior + log_likelihood - walker->log_density + log_correction);
    if (random_uniform(walker->random) < chance) {
        walker->log_likelihood = log_likelihood;
        walker->log_density = log_prior + log_likelihood;
        vector_copy(walker->pmmh->guess.metric.dimension, walker->trial, walker->parameters);
        particles_trace(walker->particles, walker->random, walker->path);
        walker->pmmh->space->report(walker->workspace, walker->path, walker->row);
    }
    return chance;
}

static double leap(struct walker *walker)
{
    struct mvt_mixture guess = {1, .mvts = &walker->pmmh->guess};
    double there = mvt_mixture_draw(&guess, walker->random, walker->trial, walker->scratch);
    return consider(walker,
                    mvt_mixture_log_density(&guess, walker->parameters, walker->scratch) - there);
}

static double stroll(struct walker *walker)
{
    const struct metric *metric = &walker->pmmh->guess.metric;
    size_t d = metric->dimension;
    random_normals(walker->random, d, walker->scratch);
    metric_apply(metric, walker->scratch);
    vector_add_scaled(d, walker->parameters, 2.38 / sqrt((double)d), walker->scratch,
                      walker->trial);
    return consider(walker, 0);
}

/* Returns the mean chance of acceptance. */
static double advance(struct walker *walker, size_t n_iterations)
{
    double sum = 0;
    for (size_t i = 0; i < n_iterations; i++) {
        sum += leap(walker);
        sum += stroll(walker);
    }
    return sum / (double)(2 * n_iterations);
}

static void run_chain(void *context, struct chain_task *task)
{
    const struct job *job = context;
    const struct sampler_options *options = job->options;
    struct pmmh *pmmh = job->pmmh;
    struct walker walker = walker_new(task->arena, pmmh, pmmh->n_particles, &task->random);
    for (int trial = 0; trial < START_TRIALS && isinf(walker.log_density); trial++)
        leap(&walker);
    if (isinf(walker.log_density)) {
        status_set(&task->status, STATUS_FAILED,
                   "the filter loses every particle where a chain would start\n"
                   "give it more with --particles");
        return;
    }
    size_t warmup = options->warmup.iterations;
    advance(&walker, warmup == WARMUP_AUTO ? USUAL_WARMUP : warmup);
    for (size_t draw = 0; draw < options->n_draws; draw++) {
        size_t i = task->index * options->n_draws + draw;
        pmmh->accept_stats[i] = advance(&walker, options->thin);
        pmmh->log_likelihoods[i] = walker.log_likelihood;
        vector_copy(pmmh->row_width, walker.row, pmmh->rows + i * pmmh->row_width);
        progress_advance(task->progress, 1);
    }
}

bool pmmh_run(struct arena *arena, struct pmmh *pmmh, const struct sampler_options *options,
              struct status *status)
{
    size_t total = options->n_chains * options->n_draws;
    struct job job = {.pmmh = pmmh, .options = options};
    pmmh->rows = arena_vector(arena, total * pmmh->row_width);
    pmmh->log_likelihoods = arena_vector(arena, total);
    pmmh->accept_stats = arena_vector(arena, total);
    return drive_chains(
        options, (struct chain_method){"sampling", options->n_draws, run_chain, &job}, status);
}
