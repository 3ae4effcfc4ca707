/* Draws of the hyperparameters. Every distinct one costs a factorisation, here and in each tool
 * that reads it, so where that is dear, neighbouring draws share their hyperparameters. */
#include "infer/mcmc/sampler.h"
#include "io/draws.h"
#include "io/number.h"
#include "kinds/gp/parts.h"
#include "num/vector.h"
#include "stats/psis.h"

/* For each draw, as solver->work counts: what is spent freely, and what at most in order to reach
 * the share of effective draws that the usual checks of a run ask for. */
static const double FREE_BUDGET = 4e5, FULL_BUDGET = 1e8;
static const double AMPLE_SHARE = 0.25, LEAST_SHARE = 0.03;
static const double HUGE_AMPLITUDE = 50; /* of log odds */
enum { LEAST_EFFECTIVE = 100, AMPLE_EFFECTIVE = 400 };
enum { WORST_RATIO = 25 }; /* of points to effective ones: about what NUTS pays */

struct fitting {
    struct arena *arena;
    const struct gp *gp;
    const struct sampler_options *options;
    struct mode_set modes;
    struct random random;
    struct model_draws *draws;
    size_t n_draws; /* in all */
    double share;
};

static double affordable_share(double cost)
{
    double ample = fmin(fmax(FULL_BUDGET / cost, LEAST_SHARE), AMPLE_SHARE);
    return fmin(fmax(FREE_BUDGET / cost, ample), 1);
}

static void record(const struct fitting *fitting, const char *key, double value)
{
    char text[NUMBER_SIZE];
    number_print(text, value, DRAWS_DIGITS);
    if (isfinite(value))
        header_add(&fitting->draws->comments, key, "%s", text);
}

static void set_row(struct fitting *fitting, size_t draw, const double *x, struct normal level)
{
    gp_make_row(fitting->gp, x, level, &fitting->random,
                fitting->draws->rows + draw * fitting->gp->model.variables.count);
}

static double evaluate(void *workspace, const double *x, double *level)
{
    struct gp_workspace *work = workspace;
    double log_density = gp_log_density(work, x, NULL);
    level[0] = work->latent.level.mean, level[1] = work->latent.level.variance;
    return log_density;
}

static bool draw_by_importance(struct fitting *fitting, const struct status *status)
{
    const struct gp *gp = fitting->gp;
    size_t d = gp->model.target.dimension, n = fitting->n_draws;
    struct amis_job job = {&gp->model.target,
                           evaluate,
                           2,
                           &fitting->modes,
                           fmax(fitting->share * (double)n, LEAST_EFFECTIVE),
                           2 * fitting->draws->n_chains,
                           fitting->options->threads,
                           WORST_RATIO};
    struct amis_sample sample;
    if (d > AMIS_MOST_DIMENSIONS ||
        !amis_run(fitting->arena, &job, &fitting->random, &sample, status))
        return false;
    size_t *picks = NEW(fitting->arena, size_t, n);
    weights_resample(sample.count, sample.weights, n, picks, &fitting->random);
    for (size_t i = 0; i < n; i++) {
        const double *level = sample.kept + 2 * picks[i];
        set_row(fitting, i, sample.points + picks[i] * d, (struct normal){level[0], level[1]});
    }
    fitting->draws->method = "importance";
    fitting->draws->independent = true;
    if (sample.ess < AMPLE_EFFECTIVE && fitting->share < AMPLE_SHARE)
        note(status,
             "factorisations are dear here, so the draws share %zu sets of hyperparameters, worth "
             "%.0f\n"
             "that is enough to predict; for the hyperparameters' own quantiles, raise -n to %.0f",
             sample.count, sample.ess,
             1000 * ceil(4 * AMPLE_SHARE / fitting->share / (double)fitting->draws->n_chains));
    header_add(&fitting->draws->comments, "correction", "resampled from %zu points, worth %.0f",
               sample.count, sample.ess);
    record(fitting, "pareto_k", sample.pareto_k);
    if (gp->model.has_evidence) {
        record(fitting, "log_evidence", sample.log_mass);
        record(fitting, "log_evidence_se", sqrt(1 / sample.ess - 1 / (double)sample.count));
    }
    return true;
}

static bool draw_by_nuts(struct fitting *fitting, struct gp_workspace *work, struct status *status)
{
    struct sampler_options options = *fitting->options;
    size_t d = fitting->gp->model.target.dimension, each = options.n_draws, n_divergent = 0;
    double level[2] = {0};
    options.modes = fitting->modes;
    options.n_draws = (size_t)ceil(fmin(3 * fitting->share, 1) * (double)each);
    const struct trace *traces =
        sampler_run(fitting->arena, &fitting->gp->model.target, &options, status);
    if (!traces)
        return false;
    for (size_t i = 0, last = SIZE_MAX; i < fitting->n_draws; i++) {
        size_t state = i * options.n_draws / each;
        if (state != last) {
            evaluate(work, traces->points + state * d, level);
            n_divergent += traces->columns[SAMPLER_DIVERGENT][last = state] > 0;
        }
        set_row(fitting, i, traces->points + state * d, (struct normal){level[0], level[1]});
    }
    if (n_divergent)
        note(status,
             "NUTS took over from importance sampling, and %zu of its paths diverged\n"
             "narrow the priors, or simplify the kernel",
             n_divergent);
    fitting->draws->method = "nuts";
    return true;
}

/* Nothing is left to draw but the mean. */
static void draw_at(struct fitting *fitting, const double *x, const struct gp_workspace *work)
{
    const struct gp *gp = fitting->gp;
    bool maximized = gp->model.target.dimension;
    for (size_t i = 0; i < fitting->n_draws; i++)
        set_row(fitting, i, x, work->latent.level);
    fitting->draws->independent = true;
    fitting->draws->method =
        maximized ? "map" : (const char *[]){"exact", "ep", "laplace"}[gp->latent];
    for (size_t h = 0; h < gp->n_hypers; h++)
        if (gp->hypers[h].prior.kind != PRIOR_CONSTANT)
            header_add(&fitting->draws->comments, "maximized", "%s = %s",
                       gp->model.variables.items[h],
                       number_text(fitting->arena, fitting->draws->rows[h]));
    if (gp->model.has_evidence && !maximized)
        record(fitting, "log_evidence", work->log_likelihood);
}

static void note_nugget(const struct gp_workspace *work, const struct status *status)
{
    const struct latent *latent = &work->latent;
    if (latent->sigma && latent->noise > 1.1 * latent->sigma * latent->sigma)
        note(status,
             "sigma is too small to be told from rounding\n"
             "the noise is taken as %.2g, the least that keeps the arithmetic sound",
             sqrt(latent->noise));
}

static void note_separation(const struct gp_workspace *work, const struct status *status)
{
    const struct gp *gp = work->gp;
    for (size_t h = gp->kernel->amplitudes; gp->latent && h < gp->n_hypers; h++)
        if (gp->hypers[h].prior.kind == PRIOR_FLAT && work->values[h] > HUGE_AMPLITUDE)
            note(status,
                 "the outcomes are separated, so %s has run away to %.3g\n"
                 "give it a prior, or leave out -m map",
                 gp->model.variables.items[h], work->values[h]);
}

bool gp_sample(const struct model *model, struct arena *arena,
               const struct sampler_options *options, struct model_draws *draws,
               struct status *status)
{
    const struct gp *gp = (const struct gp *)model;
    struct fitting fitting = {arena_new(), gp,
                              options,     .random = random_stream(options->key, 0),
                              draws,       draws->n_chains * draws->n_draws};
    draws->rows = arena_vector(arena, fitting.n_draws * model->variables.count);
    if (model->target.dimension)
        fitting.modes = gp_find_modes(fitting.arena, gp, &fitting.random);
    const double *mode =
        fitting.modes.count ? fitting.modes.items->mvt.centre : model->target.centre;
    struct gp_workspace *work = gp_workspace_new(gp, fitting.arena);
    work->latent.solver.work = 1;
    bool done = isfinite(gp_log_density(work, mode, NULL)) ||
                FAIL(status, "the marginal likelihood is not finite\n"
                             "rescale the data, or bring the priors nearer to them");
    fitting.share = affordable_share(work->latent.solver.work);
    if (done) {
        record(&fitting, "log_marginal_likelihood", work->log_likelihood);
        note_nugget(work, status);
        note_separation(work, status);
        if (gp->method == GP_MAP || !model->target.dimension)
            draw_at(&fitting, mode, work);
        else
            done = draw_by_importance(&fitting, status) || draw_by_nuts(&fitting, work, status);
    }
    arena_free(fitting.arena);
    return done;
}
