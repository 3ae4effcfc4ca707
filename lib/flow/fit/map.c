/* The mode of the parameters on their own scales, with standard errors from the curvature there. */
#include "flow/fit/approximate.h"

#include "flow/fit/marginals.h"
#include "num/vector.h"

#include <gsl/gsl_cdf.h>

enum { HIDDEN_DRAWS = 4000 };

struct natural {
    const struct target *target;
    void *workspace;
    double *gradient;
};

struct map {
    double *row, *sds;
    size_t count;
};

static void *natural_new(const void *model, struct arena *arena)
{
    const struct target *target = model;
    struct natural natural = {target, target->workspace_new(target->model, arena),
                              NEW(arena, double, target->dimension)};
    return COPY(arena, struct natural, &natural, 1);
}

static double natural_density(void *workspace, const double *x, double *gradient)
{
    struct natural *natural = workspace;
    const struct target *target = natural->target;
    double log_density = target->log_density(natural->workspace, x, gradient);
    log_density -= target->log_jacobian(natural->workspace, x, natural->gradient);
    vector_axpy(target->dimension, -1, natural->gradient, gradient);
    return log_density;
}

static double natural_work(void *workspace)
{
    const struct natural *natural = workspace;
    return natural->target->work(natural->workspace);
}

static void draw(const void *state, void *workspace, size_t number, struct random *random,
                 double *row)
{
    (void)workspace, (void)number, (void)random;
    const struct map *map = state;
    vector_copy(map->count, map->row, row);
}

static double quantile(const void *state, size_t variable, double p)
{
    const struct map *map = state;
    return map->row[variable] + map->sds[variable] * gsl_cdf_ugaussian_Pinv(p);
}

static bool summarize(const void *state, size_t variable, struct fit_summary *summary)
{
    const struct map *map = state;
    double mode = map->row[variable];
    *summary = (struct fit_summary){mode,
                                    mode,
                                    map->sds[variable],
                                    mode,
                                    quantile(map, variable, 0.05),
                                    quantile(map, variable, 0.95)};
    return true;
}

/* A variable that the density would carry on without end, or NULL. At a kink the density falls
 * further on, and towards the end of a range the variables stand still. */
static const char *runaway(struct arena *arena, const struct model *model, const struct mode *peak,
                           const double *row)
{
    size_t d = model->target.dimension, n = model->variables.count;
    struct natural *natural = natural_new(&model->target, arena);
    double *x = COPY(arena, double, peak->mvt.centre, d), *gradient = NEW(arena, double, d);
    double *first = NEW(arena, double, n), *further = NEW(arena, double, n);
    vector_scale(d, 1.1, x);
    vector_axpy(d, -0.1, model->target.centre, x);
    if (natural_density(natural, x, gradient) < peak->height - 1e-6)
        return NULL;
    model->methods->complete(natural->workspace, model->target.centre, NULL, first);
    model->methods->complete(natural->workspace, x, NULL, further);
    for (size_t i = 0; i < n; i++)
        if (fabs(further[i] - row[i]) > 0.01 * (fabs(row[i]) + fabs(first[i])))
            return model->variables.items[i];
    return NULL;
}

static void find_sds(struct arena *arena, const struct model *model, const struct mvt *mvt,
                     double *sds)
{
    const struct marginals *marginals = marginals_new(arena, model, mvt);
    const double *hidden = conditional_variances(arena, model, mvt->centre, HIDDEN_DRAWS);
    for (size_t i = 0; i < model->variables.count; i++)
        sds[i] = hypot(marginals_rough_sd(marginals, i), sqrt(hidden[i]));
}

enum fit_outcome fit_map(struct fit_job *job, struct fit *fit, struct status *status)
{
    /* A joint mode would put the scales of any effects at zero, so effects stay integrated out. */
    const struct model *model = fit_model(job, PLAN_COLLAPSED, status);
    const struct model *brief = model;
    if (model && model->n_main == model->variables.count && !model->target.log_concave)
        model = fit_model(job, PLAN_PLAIN, status);
    if (!(fit->model = model))
        return FIT_FAILED;
    if (!model->target.log_jacobian)
        return UNSUITED(status, "this model has no density on its parameters' own scales");
    struct target target = model->target;
    target.model = &model->target;
    target.workspace_new = natural_new;
    target.log_density = natural_density;
    target.batch_density = target.slow_density = NULL;
    target.work = target.work ? natural_work : NULL;
    struct random random = fit_random(job, model, "map");
    /* Where sufficient statistics stand for the rows, they can show that there is one mode. */
    const struct mode_set *known =
        brief->target.n_rows < target.n_rows ? fit_modes(job, PLAN_COLLAPSED, status) : NULL;
    struct mode_set modes = known && known->count == 1
                                ? laplace_mode_near_centre(job->arena, &target)
                                : laplace_modes(job->arena, &target, RANK_BY_HEIGHT, &random);
    const struct mode *peak = modes.items;
    if (!modes.count || !isfinite(peak->height))
        return UNSUITED(status, "the density is zero or not finite wherever a search started");

    size_t n = model->variables.count;
    struct map map = {NEW(job->arena, double, n), NEW(job->arena, double, n), n};
    model->methods->complete(model->target.workspace_new(model->target.model, job->arena),
                             peak->mvt.centre, NULL, map.row);
    const char *endless = peak->smooth ? NULL : runaway(job->arena, model, peak, map.row);
    if (endless)
        return UNSUITED(status, "there is no mode: nothing bounds %s\ngive it a proper prior",
                        endless);
    if (modes.count > 1)
        note(status, "this is the highest of %zu modes that were found", modes.count);
    vector_fill(n, NAN, map.sds);
    if (job->options.summary && peak->smooth)
        find_sds(job->arena, model, &peak->mvt, map.sds);
    fit->state = COPY(job->arena, struct map, &map, 1);
    fit->draw = draw;
    fit->summarize = summarize;
    fit->quantile = quantile;
    fit->n_draws = 1;
    fit->approximate = true;
    return FIT_DONE;
}
