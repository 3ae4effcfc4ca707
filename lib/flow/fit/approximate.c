/* The methods that fit mvts, and leave the rest to fit_correct. */
#include "flow/fit/approximate.h"

#include "flow/fit/psis-correct.h"
#include "infer/vi/advi.h"
#include "infer/vi/ep.h"
#include "infer/vi/pathfinder.h"
#include "io/number.h"
#include "num/lbfgs.h"
#include "num/vector.h"

/* Past so many parameters, weights seldom pass, and finding that out takes longer than sampling. */
enum { MOST_BY_DEFAULT = 400 };

const struct mode_set *fit_modes(struct fit_job *job, enum plan_kind plan, struct status *status)
{
    if (!job->modes[plan]) {
        const struct model *model = job->models[plan];
        struct random random = fit_random(job, model, "modes");
        struct mode_set modes = laplace_modes(job->arena, &model->target, RANK_BY_MASS, &random);
        job->modes[plan] = COPY(job->arena, struct mode_set, &modes, 1);
    }
    if (job->modes[plan]->count && isfinite(job->modes[plan]->items->height))
        return job->modes[plan];
    status_set(status, STATUS_FAILED,
               "the posterior density is zero or not finite wherever a search started\n"
               "check that the priors allow the data");
    return NULL;
}

/* Set the fit's model and find its modes, unless it has more parameters than the method takes. */
static enum fit_outcome prepare(struct fit_job *job, enum plan_kind plan, size_t most,
                                struct fit *fit, struct status *status)
{
    if (!(fit->model = fit_model(job, plan, status)))
        return FIT_FAILED;
    if (job->options.strict && !job->options.evidence_only && !fit->model->target.log_concave)
        most = MIN(most, MOST_BY_DEFAULT);
    if (fit->model->target.dimension > most)
        return UNSUITED(status, "the model has %zu parameters, over the limit of %zu",
                        fit->model->target.dimension, most);
    return fit_modes(job, plan, status) ? FIT_DONE : FIT_FAILED;
}

static enum fit_outcome correct_mvt(struct fit_job *job, enum plan_kind plan, const struct mvt *mvt,
                                    const char *method, struct fit *fit, struct status *status)
{
    struct random random = fit_random(job, fit->model, method);
    struct mvt_mixture alone = {1, .mvts = COPY(job->arena, struct mvt, mvt, 1)};
    return fit_correct(job, alone, job->modes[plan], &random, fit, status);
}

static enum fit_outcome laplace(struct fit_job *job, double df, bool split, struct fit *fit,
                                struct status *status)
{
    enum fit_outcome outcome = prepare(job, PLAN_COLLAPSED, MVT_MOST_DENSE, fit, status);
    if (outcome != FIT_DONE)
        return outcome;
    const struct mode_set *modes = job->modes[PLAN_COLLAPSED];
    struct mvt_mixture mixture = modes_mvt_mixture(job->arena, modes, df);
    for (size_t k = 0; k < modes->count; k++) {
        if (!modes->items[k].smooth)
            return UNSUITED(status, "the posterior has no smooth peak");
        if (split)
            laplace_split(job->arena, &fit->model->target, (struct mvt *)mixture.mvts + k);
    }
    if (isfinite(df))
        header_add(&fit->comments, "df", "%s", number_text(job->arena, df));
    if (split)
        header_add(&fit->comments, "split", "yes");
    if (modes->count > 1)
        header_add(&fit->comments, "modes", "%zu", modes->count);
    fit->log_evidence = mode_log_mass(modes->items) - mvt_mixture_log_weight(&mixture, 0);
    struct random random = fit_random(job, fit->model, "laplace");
    return fit_correct(job, mixture, modes, &random, fit, status);
}

enum fit_outcome fit_laplace(struct fit_job *job, struct fit *fit, struct status *status)
{
    return laplace(job, job->options.df, job->options.split, fit, status);
}

enum fit_outcome fit_split_student(struct fit_job *job, struct fit *fit, struct status *status)
{
    const struct model *model = fit_model(job, PLAN_COLLAPSED, status);
    return model ? laplace(job, mvt_heavy_df(model->target.dimension), true, fit, status)
                 : FIT_FAILED;
}

struct likelihood_only {
    const struct target *target;
    void *workspace;
    double *prior_gradient;
};

static double log_likelihood(void *context, const double *x, double *gradient)
{
    struct likelihood_only *only = context;
    double prior = only->target->batch_density(only->workspace, NO_ROWS, x, only->prior_gradient);
    double joint = only->target->log_density(only->workspace, x, gradient);
    vector_axpy(only->target->dimension, -1, only->prior_gradient, gradient);
    return joint - prior;
}

/* At the maximum of the likelihood, which is not that of the posterior. */
static double bic(struct arena *arena, const struct model *model, const double *start)
{
    const struct target *target = &model->target;
    const struct observations *seen = &model->observations;
    size_t d = target->dimension;
    struct likelihood_only only = {target, target->workspace_new(target->model, arena),
                                   NEW(arena, double, d)};
    struct objective objective = {d, log_likelihood, &only};
    struct optimum best = maximize(&objective, COPY(arena, double, start, d), 1e-7, 1000);
    double n = seen->weights ? vector_sum(seen->n_rows, seen->weights) : (double)model->n_responses;
    return best.converged ? (double)d * log(n) - 2 * best.value : NAN;
}

enum fit_outcome fit_laplace_and_bic(struct fit_job *job, struct fit *fit, struct status *status)
{
    enum fit_outcome outcome = fit_laplace(job, fit, status);
    const struct model *model = fit->model;
    /* Effects count as neither one parameter each nor none. */
    if (outcome != FIT_DONE || job->options.evidence_only || job->options.summary ||
        model->n_main < model->variables.count)
        return outcome;
    const double *start = job->modes[PLAN_COLLAPSED]->items->mvt.centre;
    if (!model->target.batch_density) {
        if (!(model = fit_model(job, PLAN_PLAIN, status)))
            return FIT_FAILED;
        start = model->target.centre;
    }
    double value = model->target.batch_density ? bic(job->arena, model, start) : NAN;
    if (isfinite(value))
        header_add(&fit->comments, "bic", "%.12g", value);
    return FIT_DONE;
}

enum fit_outcome fit_pathfinder(struct fit_job *job, struct fit *fit, struct status *status)
{
    enum fit_outcome outcome = prepare(job, PLAN_COLLAPSED, SIZE_MAX, fit, status);
    if (outcome != FIT_DONE)
        return outcome;
    struct random random = fit_random(job, fit->model, "pathfinder");
    struct mvt_mixture mixture =
        pathfinder(job->arena, &fit->model->target, job->options.n_paths, &random, &fit->elbo);
    if (!mixture.count)
        return UNSUITED(status, "no path found a normal whose draws all have a density");
    /* The best of many noisy bounds is too high. */
    fit->elbo = job->options.evidence_only ? fit->elbo : -INFINITY;
    header_add(&fit->comments, "paths", "%zu", job->options.n_paths);
    return fit_correct(job, mixture, job->modes[PLAN_COLLAPSED], &random, fit, status);
}

/* The best normal of its kind for a normal target; or without a peak, a narrow one. */
static struct mvt first_mvt(struct arena *arena, const struct target *target,
                            const struct mode *peak, bool full)
{
    size_t d = target->dimension;
    struct mvt mvt = mvt_new(arena, d, peak->smooth ? peak->mvt.centre : target->centre);
    if (!peak->smooth) {
        vector_scale(d, 0.3, mvt.metric.scales);
        return mvt;
    }
    double *axes = arena_vector(arena, d * d);
    for (size_t i = 0; i < d; i++) {
        double *axis = axes + i * d;
        axis[i] = 1;
        (full ? metric_apply : metric_invert)(&peak->mvt.metric, axis);
        mvt.metric.scales[i] = 1 / sqrt(vector_dot(d, axis, axis));
    }
    if (full)
        mvt_set_axes(&mvt, axes);
    return mvt;
}

static enum fit_outcome variational(struct fit_job *job, bool full, struct fit *fit,
                                    struct status *status)
{
    size_t batch = job->options.batch;
    enum plan_kind plan = full && !batch ? PLAN_COLLAPSED : PLAN_PLAIN;
    enum fit_outcome outcome =
        prepare(job, plan, full ? VARIATIONAL_MOST_FULL : SIZE_MAX, fit, status);
    if (outcome != FIT_DONE)
        return outcome;
    const struct target *target = &fit->model->target;
    if (batch && !target->batch_density)
        return UNSUITED(status, "the rows of this model cannot be taken in batches");
    struct advi_options options = {full, job->options.by_score,
                                   batch ? target->n_rows / MAX(batch, BLOCK) : 1};
    if (batch && options.n_batches < 2)
        return UNSUITED(status, "%zu rows do not make two batches of %zu\nleave out --batch",
                        target->n_rows, MAX(batch, BLOCK));

    struct mvt mvt = first_mvt(job->arena, target, job->modes[plan]->items, full);
    struct random random = fit_random(job, fit->model, "elbo");
    if (!advi_fit(target, &options, &random, &mvt, &fit->elbo, status))
        return FIT_UNSUITED;
    header_add(&fit->comments, "gradient", options.by_score ? "score" : "reparameterised");
    if (batch)
        header_add(&fit->comments, "batches", "%zu", options.n_batches);
    return correct_mvt(job, plan, &mvt, full ? "fullrank" : "meanfield", fit, status);
}

enum fit_outcome fit_meanfield(struct fit_job *job, struct fit *fit, struct status *status)
{
    return variational(job, false, fit, status);
}

enum fit_outcome fit_fullrank(struct fit_job *job, struct fit *fit, struct status *status)
{
    return variational(job, true, fit, status);
}

enum fit_outcome fit_ep(struct fit_job *job, struct fit *fit, struct status *status)
{
    const struct model *model = fit_model(job, PLAN_COLLAPSED, status);
    if (!model)
        return FIT_FAILED;
    if (!model->target.binary_rows)
        return UNSUITED(status, "it needs a logit or probit formula, with normal or flat priors "
                                "and no unknown scales");
    enum fit_outcome outcome = prepare(job, PLAN_COLLAPSED, MVT_MOST_DENSE, fit, status);
    if (outcome != FIT_DONE)
        return outcome;
    struct mvt mvt;
    fit->log_evidence =
        ep_fit(job->arena, &model->target, &job->modes[PLAN_COLLAPSED]->items->mvt, &mvt);
    if (isnan(fit->log_evidence))
        return UNSUITED(status, "its sites do not settle");
    return correct_mvt(job, PLAN_COLLAPSED, &mvt, "ep", fit, status);
}
