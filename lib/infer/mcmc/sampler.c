#include "infer/mcmc/sampler.h"

#include "base/hash.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "infer/mcmc/mode-jump.h"
#include "infer/mcmc/walk.h"
#include "num/vector.h"

#include <math.h>

enum {
    START_TRIALS = 100,
    HOPELESS_DEPTH = 50,
    LESSON = 100,    /* draws from which the jumps learn where a mode's component lies */
    FIRST_JUMPS = 30 /* iterations that bring the modes to their proportions */
};

const char *const sampler_column_names[SAMPLER_COLUMNS] = {
    "lp__",         "accept_stat__", "stepsize__", "treedepth__",
    "n_leapfrog__", "divergent__",   "energy__"};

struct job {
    const struct target *target;
    const struct sampler_options *options;
    struct mode_set modes;
    struct mvt_mixture mixture; /* of their mvts */
    struct trace *traces;
    struct progress progress;
    atomic_bool stranded;
};

/* The sampler on one mode's component of the target: NUTS, or else a walk that starts as it would.
 */
struct local {
    struct chain chain;
    struct walk walk;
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

static bool has_density(const struct chain *chain)
{
    return isfinite(chain->state.log_density) &&
           vector_finite(chain->dynamics.dimension, chain->state.gradient);
}

/* Leave the mode, further than a draw would in the leading coordinates, so that the chains begin
 * apart. A start that is hopelessly deep is tried again nearer. */
static void scatter(struct chain *chain, double spread)
{
    size_t d = chain->dynamics.dimension;
    struct state *state = &chain->state;
    double floor = state->log_density - spread * spread * (HOPELESS_DEPTH + 10 * (double)d);
    for (int trial = 0; trial < START_TRIALS; trial++, spread *= 0.8) {
        for (size_t i = 0; i < d; i++)
            state->position[i] = spread * (i < chain->subtarget->target.n_unscaled ? 1.5 : 1) *
                                 random_normal(&chain->random);
        dynamics_evaluate(&chain->dynamics, state);
        if (has_density(chain) && state->log_density >= floor)
            return;
    }
}

/* The start may be NULL. */
static bool start_chain(struct arena *arena, struct chain *chain, const struct mode *mode,
                        const double *start, const struct sampler_options *options)
{
    struct subtarget *subtarget = chain->subtarget;
    size_t d = subtarget->target.dimension, n_whole = subtarget->whole->dimension;
    vector_copy(n_whole, mode->mvt.centre, subtarget->point);
    struct reparam *reparam =
        reparam_new(arena, &subtarget->target, subtarget, mode->mvt.centre, options->warmup.metric);
    chain->state = state_new(arena, d);
    chain->dynamics = dynamics_new(arena, d, reparam);
    chain->nuts = nuts_new(arena, &chain->dynamics);
    vector_copy(n_whole, start ? start : mode->mvt.centre, subtarget->point);
    chain_take_point(chain);
    if (!start && reparam_has_mode(reparam))
        scatter(chain, options->spread);
    return has_density(chain);
}

/* A given metric is in the target's own coordinates, so that the reparameterisation then serves at
 * most to find a start. */
static bool start_local(struct arena *arena, struct local *local, const struct mode *mode,
                        const double *start, const struct sampler_options *options)
{
    struct chain *chain = &local->chain;
    local->walk = (struct walk){.subtarget = chain->subtarget, .random = &chain->random};
    if (options->tuning.metric && start) {
        vector_copy(chain->subtarget->whole->dimension, start, chain->subtarget->point);
    } else if (start_chain(arena, chain, mode, start, options)) {
        chain_show(chain);
        local->walk.reparam = chain->dynamics.reparam;
    } else {
        return false;
    }
    if (!options->kernel)
        warm_up(chain, &options->warmup);
    else if (walk_start(arena, &local->walk, options->kernel, &options->tuning))
        walk_warm_up(&local->walk, &options->warmup);
    else
        return false;
    return true;
}

static struct transition advance(struct local *local, size_t count)
{
    if (!local->walk.kernel)
        return chain_advance(&local->chain, count);
    struct move move = walk_advance(&local->walk, count);
    return (struct transition){move.accept_stat, move.step, .n_leapfrogs = move.n_evaluations,
                               .divergent = move.divergent};
}

static double show(struct local *local)
{
    return local->walk.kernel ? walk_show(&local->walk) : chain_show(&local->chain);
}

/* One of the chains that the user sees. */
struct runner {
    struct local *locals, *current;
    struct jumper *jumper; /* NULL if there is one mode */
};

static void jump(struct runner *runner)
{
    struct local *from = runner->current;
    runner->current = runner->locals + jumper_jump(runner->jumper, (size_t)(from - runner->locals),
                                                   show(from), &from->chain.random);
    if (runner->current->walk.kernel)
        walk_take_point(&runner->current->walk);
    else
        chain_take_point(&runner->current->chain);
}

static struct transition run_iterations(struct runner *runner, size_t count)
{
    if (!runner->jumper)
        return advance(runner->current, count);
    struct transition last = {0};
    for (size_t i = 0; i < count; i++) {
        jump(runner);
        last = transition_after(last, advance(runner->current, 1));
    }
    return last;
}

static void prepare_jumps(struct arena *arena, struct runner *runner, size_t n_modes)
{
    size_t d = runner->locals->chain.subtarget->whole->dimension;
    struct chain **chains = NEW(arena, struct chain *, n_modes);
    for (size_t k = 0; k < n_modes; k++)
        chains[k] = &runner->locals[k].chain;
    runner->jumper = jumper_new(arena, n_modes, chains);
    double *points = NEW(arena, double, LESSON *d), log_densities[LESSON];
    for (size_t k = 0; k < n_modes; k++) {
        for (size_t i = 0; i < LESSON; i++) {
            advance(&runner->locals[k], 1);
            log_densities[i] = show(&runner->locals[k]);
            vector_copy(d, chains[k]->subtarget->point, points + i * d);
        }
        jumper_learn(runner->jumper, k, LESSON, points, log_densities);
    }
    arena_release(points);
    run_iterations(runner, FIRST_JUMPS);
}

static bool start_runner(struct arena *arena, const struct job *job, size_t index,
                         struct runner *runner)
{
    const struct sampler_options *options = job->options;
    size_t n_modes = job->modes.count;
    const double *start =
        options->starts && n_modes == 1 ? options->starts + index * job->target->dimension : NULL;
    runner->current = runner->locals = NEW(arena, struct local, n_modes);
    for (size_t k = 0; k < n_modes; k++) {
        runner->locals[k].chain = (struct chain){
            subtarget_new(arena, target_component(arena, job->target, &job->mixture, k)),
            random_stream(k ? hash_integer(options->key, k) : options->key,
                          options->first_chain + index),
            .max_depth = options->max_depth};
        if (!start_local(arena, &runner->locals[k], &job->modes.items[k], start, options))
            return false;
    }
    if (n_modes > 1)
        prepare_jumps(arena, runner, n_modes);
    return true;
}

static void record_draws(struct arena *arena, struct job *job, struct runner *runner,
                         struct trace *trace)
{
    size_t d = job->target->dimension;
    double *scratch = arena_vector(arena, d);
    for (size_t draw = 0; draw < job->options->n_draws; draw++) {
        struct transition transition = run_iterations(runner, job->options->thin);
        double log_density = show(runner->current), *point = trace->points + draw * d;
        vector_copy(d, runner->current->chain.subtarget->point, point);
        if (runner->jumper)
            log_density -= component_log_share(
                &job->mixture, (size_t)(runner->current - runner->locals), point, scratch);
        trace->columns[SAMPLER_LP][draw] = log_density;
        trace->columns[SAMPLER_ACCEPT_STAT][draw] = transition.accept_stat;
        trace->columns[SAMPLER_STEPSIZE][draw] = transition.step;
        trace->columns[SAMPLER_TREEDEPTH][draw] = (double)transition.depth;
        trace->columns[SAMPLER_N_LEAPFROG][draw] = (double)transition.n_leapfrogs;
        trace->columns[SAMPLER_DIVERGENT][draw] = transition.divergent;
        trace->columns[SAMPLER_ENERGY][draw] = transition.energy;
        progress_advance(&job->progress, 1);
    }
}

static void run_chain(void *context, size_t index, size_t worker)
{
    (void)worker;
    struct job *job = context;
    struct arena *arena = arena_new();
    struct runner runner = {0};
    if (start_runner(arena, job, index, &runner))
        record_draws(arena, job, &runner, &job->traces[index]);
    else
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

/* A longer run looks in other places. */
struct mode_set sampler_modes(struct arena *arena, const struct target *target,
                              const struct sampler_options *options)
{
    if (options->modes.count)
        return options->modes;
    struct random random = random_stream(hash_text(options->key, "modes"), options->thin);
    if (options->tuning.metric)
        return modes_at_centre(arena, target);
    return modes_find(arena, target, options->starts ? options->n_chains : 0, options->starts,
                      &random);
}

struct trace *sampler_run(struct arena *arena, const struct target *target,
                          const struct sampler_options *options, struct status *status)
{
    struct job job = {
        target, options, sampler_modes(arena, target, options),
        .traces = traces_new(arena, options->n_chains, options->n_draws, target->dimension)};
    job.mixture = modes_mvt_mixture(arena, &job.modes, mvt_heavy_df(target->dimension));
    progress_start(&job.progress, "sampling", options->n_chains * options->n_draws, status);
    if (job.modes.count)
        parallel_for(options->n_chains, options->threads, run_chain, &job);
    progress_finish(&job.progress);
    if (job.stranded || !job.modes.count) {
        status_set(
            status, STATUS_FAILED,
            "the posterior density is zero or not finite where a chain would start\n"
            "check that the priors and the link allow the data, or choose a start with --init");
        return NULL;
    }
    return job.traces;
}
