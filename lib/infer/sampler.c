#include "infer/sampler.h"

#include "base/parallel.h"
#include "base/progress.h"
#include "infer/walk.h"
#include "num/vector.h"

#include <math.h>

enum { START_TRIALS = 100 };

const char *const sampler_column_names[SAMPLER_COLUMNS] = {
    "lp__",         "accept_stat__", "stepsize__", "treedepth__",
    "n_leapfrog__", "divergent__",   "energy__"};

struct job {
    const struct target *target;
    const struct sampler_options *options;
    struct trace *traces;
    struct progress progress;
    atomic_bool stranded;
};

struct sampler_options sampler_defaults(void)
{
    return (struct sampler_options){.first_chain = 1,
                                    .n_chains = 4,
                                    .n_draws = 1000,
                                    .thin = 1,
                                    .max_depth = 10,
                                    .warmup = {WARMUP_AUTO, 0.8, METRIC_AUTO},
                                    .spread = 1};
}

static bool has_density(size_t d, double log_density, const double *gradient)
{
    return isfinite(log_density) && vector_finite(d, gradient);
}

/* A random point with a density, sought ever nearer to the centre. */
static bool find_start(struct chain *chain, double spread)
{
    const struct section *section = chain->section;
    const struct target *whole = section->whole;
    for (int trial = 0; trial < START_TRIALS; trial++, spread *= 0.9) {
        for (size_t i = 0; i < whole->dimension; i++)
            section->point[i] = whole->centre[i] + spread * whole->spread[i] *
                                                       (2 * random_uniform(&chain->random) - 1);
        double log_density =
            whole->log_density(section->workspace, section->point, section->gradient);
        if (has_density(whole->dimension, log_density, section->gradient))
            return true;
    }
    return false;
}

/* Leave the mode, further than a draw would in the leading coordinates, so that the chains begin
 * apart. */
static void scatter(struct chain *chain, double spread)
{
    size_t d = chain->dynamics.dimension;
    struct state *state = &chain->state;
    for (int trial = 0; trial < START_TRIALS; trial++, spread *= 0.8) {
        for (size_t i = 0; i < d; i++)
            state->position[i] = spread * (i < chain->section->target.n_unscaled ? 1.5 : 1) *
                                 random_normal(&chain->random);
        dynamics_evaluate(&chain->dynamics, state);
        if (has_density(d, state->log_density, state->gradient))
            return;
    }
}

/* Each chain climbs from its own start to its own mode, so that R-hat can see a second one. */
static bool start_chain(struct arena *arena, struct chain *chain,
                        const struct sampler_options *options, size_t index)
{
    struct section *section = chain->section;
    size_t d = section->target.dimension, n_whole = section->whole->dimension;
    if (options->starts)
        vector_copy(n_whole, options->starts + index * n_whole, section->point);
    else if (!find_start(chain, options->spread))
        return false;

    const double *x = COPY(arena, double, section->point, d);
    struct chart *chart = chart_new(arena, &section->target, section, x, options->warmup.metric);
    chain->state = state_new(arena, d);
    chain->dynamics = dynamics_new(arena, d, chart);
    chain->nuts = nuts_new(arena, &chain->dynamics);
    if (options->starts || !chart_has_mode(chart)) {
        chart_from_target(chart, x, chain->state.position);
        dynamics_evaluate(&chain->dynamics, &chain->state);
    } else {
        scatter(chain, fmin(options->spread, 1));
    }
    return has_density(d, chain->state.log_density, chain->state.gradient);
}

static void record(struct trace *trace, size_t draw, struct chain *chain,
                   const struct transition *transition)
{
    size_t d = chain->section->whole->dimension;
    double *point = trace->points + draw * d;
    vector_copy(d, chain->section->point, point);
    double log_jacobian = chart_to_target(chain->dynamics.chart, chain->state.position, point);
    trace->columns[SAMPLER_LP][draw] = chain->state.log_density - log_jacobian;
    trace->columns[SAMPLER_ACCEPT_STAT][draw] = transition->accept_stat;
    trace->columns[SAMPLER_STEPSIZE][draw] = transition->step;
    trace->columns[SAMPLER_TREEDEPTH][draw] = (double)transition->depth;
    trace->columns[SAMPLER_N_LEAPFROG][draw] = (double)transition->n_leaps;
    trace->columns[SAMPLER_DIVERGENT][draw] = transition->divergent;
    trace->columns[SAMPLER_ENERGY][draw] = transition->energy;
}

static bool run_nuts(struct arena *arena, struct job *job, struct chain *chain, size_t index)
{
    const struct sampler_options *options = job->options;
    if (!start_chain(arena, chain, options, index))
        return false;
    warm_up(chain, &options->warmup);
    for (size_t draw = 0; draw < options->n_draws; draw++) {
        struct transition transition = chain_advance(chain, options->thin);
        record(&job->traces[index], draw, chain, &transition);
        progress_advance(&job->progress, 1);
    }
    return true;
}

/* A walk starts where NUTS would. A given metric is in the target's own coordinates, so that the
 * chart then serves at most to find that start. */
static bool start_walk(struct arena *arena, struct chain *chain,
                       const struct sampler_options *options, size_t index, struct walk *walk)
{
    struct section *section = chain->section;
    size_t n_whole = section->whole->dimension;
    *walk = (struct walk){.section = section, .random = &chain->random};
    if (options->tuning.metric && options->starts) {
        vector_copy(n_whole, options->starts + index * n_whole, section->point);
    } else {
        if (!start_chain(arena, chain, options, index))
            return false;
        chart_to_target(chain->dynamics.chart, chain->state.position, section->point);
        walk->chart = chain->dynamics.chart;
    }
    return walk_start(arena, walk, options->kernel, &options->tuning);
}

static bool run_walk(struct arena *arena, struct job *job, struct chain *chain, size_t index)
{
    const struct sampler_options *options = job->options;
    struct trace *trace = &job->traces[index];
    size_t d = job->target->dimension;
    struct walk walk;
    if (!start_walk(arena, chain, options, index, &walk))
        return false;
    walk_warm_up(&walk, &options->warmup);
    for (size_t draw = 0; draw < options->n_draws; draw++) {
        struct move move = walk_advance(&walk, options->thin);
        trace->columns[SAMPLER_LP][draw] = walk_show(&walk);
        trace->columns[SAMPLER_ACCEPT_STAT][draw] = move.accept_stat;
        trace->columns[SAMPLER_STEPSIZE][draw] = move.step;
        trace->columns[SAMPLER_N_LEAPFROG][draw] = (double)move.n_evaluations;
        trace->columns[SAMPLER_DIVERGENT][draw] = move.divergent;
        vector_copy(d, walk.section->point, trace->points + draw * d);
        progress_advance(&job->progress, 1);
    }
    return true;
}

static void run_chain(void *context, size_t index, size_t worker)
{
    (void)worker;
    struct job *job = context;
    const struct sampler_options *options = job->options;
    struct arena *arena = arena_new();
    struct chain chain = {.section = section_new(arena, job->target),
                          .random = random_stream(options->key, options->first_chain + index),
                          .max_depth = options->max_depth};
    if (!(options->kernel ? run_walk : run_nuts)(arena, job, &chain, index))
        job->stranded = true;
    arena_free(arena);
}

static struct trace *traces_new(struct arena *arena, size_t n_chains, size_t n_draws, size_t d)
{
    struct trace *traces = NEW(arena, struct trace, n_chains);
    double *points = arena_vector(arena, n_chains * n_draws * d);
    double *columns = arena_vector(arena, n_chains * n_draws * SAMPLER_COLUMNS);
    for (size_t k = 0; k < n_chains; k++) {
        traces[k].points = points + k * n_draws * d;
        for (size_t column = 0; column < SAMPLER_COLUMNS; column++)
            traces[k].columns[column] = columns + (column * n_chains + k) * n_draws;
    }
    return traces;
}

struct trace *sampler_run(struct arena *arena, const struct target *target,
                          const struct sampler_options *options, struct status *status)
{
    struct job job = {
        target, options,
        .traces = traces_new(arena, options->n_chains, options->n_draws, target->dimension)};
    progress_start(&job.progress, "sampling", options->n_chains * options->n_draws, status);
    parallel_for(options->n_chains, options->threads, run_chain, &job);
    progress_finish(&job.progress);
    if (job.stranded) {
        status_set(
            status, STATUS_FAILED,
            "the posterior density is zero or not finite where a chain would start\n"
            "check that the priors and the link allow the data, or choose a start with --init");
        return NULL;
    }
    return job.traces;
}
