#include "infer/mcmc/sampler.h"

#include "base/hash.h"
#include "infer/mcmc/driver.h"
#include "infer/mcmc/mode-jump.h"
#include "infer/mcmc/nuts.h"
#include "infer/mcmc/scout.h"
#include "infer/mcmc/sweeps.h"
#include "num/vector.h"

#include <math.h>

enum {
    USUAL_SWEEPS = 30, /* of a burn-in */
    LESSON = 100,      /* draws from which the jumps learn where a mode's component lies */
    FIRST_JUMPS = 30   /* iterations that bring the modes to their proportions */
};

const char *const sampler_column_names[SAMPLER_COLUMNS] = {
    "lp__",         "accept_stat__", "stepsize__", "treedepth__",
    "n_leapfrog__", "divergent__",   "energy__"};

struct job {
    const struct target *target;
    const struct sampler_options *options;
    struct mode_set modes;
    struct mvt_mixture mixture;  /* of their mvts */
    const struct chain *scout;   /* or NULL */
    const struct sweeps *sweeps; /* or NULL */
    struct trace *traces;
};

struct sampler_options sampler_defaults(void)
{
    return (struct sampler_options){.first_chain = 1,
                                    .n_chains = 4,
                                    .n_draws = 1000,
                                    .thin = 1,
                                    .max_depth = NUTS_USUAL_DEPTH,
                                    .warmup = {WARMUP_AUTO, NUTS_USUAL_ACCEPTANCE, METRIC_AUTO},
                                    .spread = 1,
                                    .kernel = &kernel_nuts};
}

/* The start may be NULL. A given metric is in the target's own coordinates, so that the
 * reparameterisation then serves at most to find one. */
static void place_chain(struct arena *arena, struct chain *chain, const struct mode *mode,
                        const double *start, const struct sampler_options *options)
{
    struct subtarget *subtarget = chain->subtarget;
    size_t n_whole = subtarget->whole->dimension;
    vector_copy(n_whole, mode->mvt.centre, subtarget->point);
    if (!options->tuning.metric || !start)
        chain->reparam = reparam_new(arena, &subtarget->target, subtarget, mode->mvt.centre,
                                     options->warmup.metric);
    vector_copy(n_whole, start ? start : mode->mvt.centre, subtarget->point);
    if (!start && reparam_has_mode(chain->reparam))
        chain_scatter(chain, options->spread);
}

/* One of the chains that the user sees. It has one for each mode's component of the target. */
struct tour {
    struct chain *chains, *current;
    struct jumper *jumper; /* NULL if there is one mode */
};

static struct move run_iterations(struct tour *tour, size_t count)
{
    if (!tour->jumper)
        return chain_advance(tour->current, count);
    struct move last = {0};
    for (size_t i = 0; i < count; i++) {
        struct chain *from = tour->current;
        tour->current = tour->chains + jumper_jump(tour->jumper, (size_t)(from - tour->chains),
                                                   chain_show(from), from->random);
        chain_take_point(tour->current);
        last = move_after(last, chain_advance(tour->current, 1));
    }
    return last;
}

static void learn_jumps(struct arena *arena, struct tour *tour, size_t n_modes)
{
    size_t d = tour->chains->subtarget->whole->dimension;
    double *points = NEW(arena, double, LESSON *d), log_densities[LESSON];
    for (size_t k = 0; k < n_modes; k++) {
        struct chain *chain = &tour->chains[k];
        for (size_t i = 0; i < LESSON; i++) {
            chain_advance(chain, 1);
            log_densities[i] = chain_show(chain);
            vector_copy(d, chain->subtarget->point, points + i * d);
        }
        jumper_learn(tour->jumper, k, LESSON, points, log_densities);
    }
    arena_release(points);
    run_iterations(tour, FIRST_JUMPS);
}

static struct kernel_options tuning_of(const struct sampler_options *options)
{
    struct kernel_options tuning = options->tuning;
    tuning.max_depth = options->max_depth;
    tuning.acceptance =
        options->kernel == &kernel_nuts ? options->warmup.adapt_delta : tuning.acceptance;
    return tuning;
}

/* The one that the user gave; or NULL. */
static const double *start_of(const struct job *job, const struct chain_task *task)
{
    const double *starts = job->options->starts;
    return starts && job->modes.count == 1 ? starts + task->index * job->target->dimension : NULL;
}

static bool follow_scouts(const struct job *job, struct chain_task *task, struct tour *tour)
{
    const struct sampler_options *options = job->options;
    struct chain *chain = tour->current = tour->chains = NEW(task->arena, struct chain, 1);
    struct outset outset = {start_of(job, task), options->spread};
    chain->random = &task->random;
    job->traces[task->index].moves = job->sweeps ? "sweeps" : "proposals";
    if (!job->sweeps)
        return scout_follow(task->arena, job->scout, job->target, outset, chain);
    size_t burn_in = options->warmup.iterations == WARMUP_AUTO ? USUAL_SWEEPS * options->thin
                                                               : options->warmup.iterations;
    return sweeps_start(task->arena, job->sweeps, outset, burn_in, chain);
}

static bool start_tour(const struct job *job, struct chain_task *task, struct tour *tour)
{
    const struct sampler_options *options = job->options;
    struct arena *arena = task->arena;
    size_t n_modes = job->modes.count;
    const double *start = start_of(job, task);
    struct kernel_options tuning = tuning_of(options);
    struct reparam **reparams = NEW(arena, struct reparam *, n_modes);
    tour->current = tour->chains = NEW(arena, struct chain, n_modes);
    for (size_t k = 0; k < n_modes; k++) {
        struct chain *chain = &tour->chains[k];
        *chain = (struct chain){
            subtarget_new(arena, target_component(arena, job->target, &job->mixture, k)),
            .random = &task->random};
        place_chain(arena, chain, &job->modes.items[k], start, options);
        reparams[k] = chain->reparam;
        if (!chain_start(arena, chain, options->kernel, &tuning))
            return false;
        warm_up(chain, &options->warmup);
    }
    if (n_modes > 1) {
        tour->jumper = jumper_new(arena, n_modes, tour->chains, reparams);
        learn_jumps(arena, tour, n_modes);
    }
    return true;
}

static bool refuse_start(struct status *status)
{
    return FAIL(status,
                "the posterior density is zero or not finite where a chain would start\n"
                "check that the priors and the link allow the data, or choose a start with --init");
}

static void run_chain(void *context, struct chain_task *task)
{
    const struct job *job = context;
    struct trace *trace = &job->traces[task->index];
    struct tour tour = {0};
    if (!(job->scout || job->sweeps ? follow_scouts : start_tour)(job, task, &tour)) {
        refuse_start(&task->status);
        return;
    }
    size_t d = job->target->dimension;
    const struct keeper *keeper = &job->options->keeper;
    double *scratch = arena_vector(task->arena, MAX(d, keeper->n_scratch));
    void *workspace = tour.jumper && keeper->keep
                          ? job->target->workspace_new(job->target->model, task->arena)
                          : NULL;
    for (size_t draw = 0; draw < job->options->n_draws; draw++) {
        struct move move = run_iterations(&tour, job->options->thin);
        double log_density = chain_show(tour.current);
        const double *point = tour.current->subtarget->point;
        if (keeper->keep)
            keeper->keep(keeper->context,
                         workspace ? workspace : tour.current->subtarget->workspace,
                         task->index * job->options->n_draws + draw, point, scratch);
        else
            vector_copy(d, point, trace->points + draw * d);
        if (tour.jumper)
            log_density -= component_log_share(&job->mixture, (size_t)(tour.current - tour.chains),
                                               point, scratch);
        trace->columns[SAMPLER_LP][draw] = log_density;
        trace->columns[SAMPLER_ACCEPT_STAT][draw] = move.accept_stat;
        trace->columns[SAMPLER_STEPSIZE][draw] = move.step;
        trace->columns[SAMPLER_TREEDEPTH][draw] = (double)move.depth;
        trace->columns[SAMPLER_N_LEAPFROG][draw] = (double)move.n_evaluations;
        trace->columns[SAMPLER_DIVERGENT][draw] = move.divergent;
        trace->columns[SAMPLER_ENERGY][draw] = move.energy;
        progress_advance(task->progress, 1);
    }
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

/* A metric of the user's, or no warm-up at all, asks for paths alone. */
static bool may_scout(const struct target *target, const struct sampler_options *options)
{
    return !target->jump && options->kernel == &kernel_nuts && options->warmup.iterations &&
           options->warmup.metric == METRIC_AUTO;
}

/* A longer run looks in other places. */
struct mode_set sampler_modes(struct arena *arena, const struct target *target,
                              const struct sampler_options *options)
{
    if (options->modes.count)
        return options->modes;
    struct random random = random_stream(hash_text(options->key, "modes"), options->thin);
    if (options->tuning.metric || (target->find_blocks && may_scout(target, options)))
        return modes_at_centre(arena, target);
    return modes_find(arena, target, options->starts ? options->n_chains : 0, options->starts,
                      &random);
}

static void send_scouts(struct arena *arena, struct job *job)
{
    const struct target *target = job->target;
    const struct sampler_options *options = job->options;
    if (job->modes.count != 1 || !may_scout(target, options))
        return;
    struct random stream = random_stream(hash_text(options->key, "scout"), options->thin);
    struct random *random = COPY(arena, struct random, &stream, 1);
    struct kernel_options tuning = tuning_of(options);
    if (target->find_blocks)
        job->sweeps = sweeps_fit(arena, target, &tuning, random);
    if (!job->sweeps && target->n_slow && !options->paths_only &&
        options->warmup.iterations == WARMUP_AUTO)
        job->scout = scout_run(arena, target, job->modes.items->mvt.centre, &tuning,
                               (struct surroundings){0}, random);
}

struct trace *sampler_run(struct arena *arena, const struct target *target,
                          const struct sampler_options *options, struct status *status)
{
    struct job job = {target, options, sampler_modes(arena, target, options),
                      .traces = traces_new(arena, options->n_chains, options->n_draws,
                                           options->keeper.keep ? 0 : target->dimension)};
    job.mixture = modes_mvt_mixture(arena, &job.modes, mvt_heavy_df(target->dimension));
    send_scouts(arena, &job);
    bool done =
        job.modes.count
            ? drive_chains(options,
                           (struct chain_method){"sampling", options->n_draws, run_chain, &job},
                           status)
            : refuse_start(status);
    return done ? job.traces : NULL;
}
