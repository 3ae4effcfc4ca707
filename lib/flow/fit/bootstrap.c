/* The Bayesian bootstrap (Rubin 1981; Newton and Raftery 1994): each draw is the mode of the model
 * under Dirichlet weights on its rows. All modes lie near the unweighted one, so in coordinates
 * that its curvature has whitened, each takes a few gradients. */
#include "flow/fit/exact.h"

#include "dist/variate.h"
#include "model/regression/reweigh.h"
#include "model/written/symbols.h"
#include "num/lbfgs.h"
#include "num/linalg.h"
#include "num/vector.h"

#include <string.h>

enum { MOST_PARAMETERS = 1000, MOST_STEPS = 1000 };

static const double TOLERANCE = 1e-10;

/* A point is centre + L'^-1 z. */
struct bootstrap {
    const struct model *model;
    double *centre, *factor;
};

struct climber {
    const struct bootstrap *bootstrap;
    void *workspace;
    double *z, *x, *jacobian_gradient, *weights;
};

static void *climber_new(const void *state, struct arena *arena)
{
    const struct bootstrap *bootstrap = state;
    const struct target *target = &bootstrap->model->target;
    size_t d = target->dimension;
    struct climber climber = {bootstrap,
                              target->workspace_new(target->model, arena),
                              arena_vector(arena, d),
                              arena_vector(arena, d),
                              arena_vector(arena, d),
                              arena_vector(arena, bootstrap->model->observations.n_rows)};
    return COPY(arena, struct climber, &climber, 1);
}

static void place(struct climber *climber, const double *z)
{
    const struct bootstrap *bootstrap = climber->bootstrap;
    size_t d = bootstrap->model->target.dimension;
    vector_copy(d, z, climber->x);
    matrix_solve_lower_transposed(d, bootstrap->factor, climber->x);
    vector_axpy(d, 1, bootstrap->centre, climber->x);
}

static double height(void *context, const double *z, double *gradient)
{
    struct climber *climber = context;
    const struct target *target = &climber->bootstrap->model->target;
    place(climber, z);
    double density = target->log_density(climber->workspace, climber->x, gradient);
    density -= target->log_jacobian(climber->workspace, climber->x, climber->jacobian_gradient);
    vector_axpy(target->dimension, -1, climber->jacobian_gradient, gradient);
    matrix_solve_lower(target->dimension, climber->bootstrap->factor, gradient);
    return density;
}

/* Leaves the mode in z and x. */
static void climb(struct climber *climber)
{
    size_t d = climber->bootstrap->model->target.dimension;
    vector_fill(d, 0, climber->z);
    maximize(&(struct objective){d, height, climber}, climber->z, TOLERANCE, MOST_STEPS);
    place(climber, climber->z);
}

static void draw(const void *state, void *workspace, size_t index, struct random *random,
                 double *row)
{
    (void)index;
    const struct model *model = ((const struct bootstrap *)state)->model;
    struct climber *climber = workspace;
    const double *counts = model->observations.weights;
    size_t n = model->observations.n_rows;
    for (size_t i = 0; i < n; i++)
        climber->weights[i] = !counts         ? -log(random_uniform(random))
                              : counts[i] > 0 ? variate_gamma(counts[i], random)
                                              : 0;
    vector_scale(n, (counts ? vector_sum(n, counts) : n) / vector_sum(n, climber->weights),
                 climber->weights);
    struct arena *scratch = arena_new();
    regression_reweigh(scratch, model, climber->weights, climber->workspace);
    climb(climber);
    model->methods->complete(climber->workspace, climber->x, random, row);
    arena_free(scratch);
}

static bool whiten(struct arena *arena, struct bootstrap *bootstrap)
{
    const double step = 1e-5;
    size_t d = bootstrap->model->target.dimension;
    bootstrap->centre = COPY(arena, double, bootstrap->model->target.centre, d);
    bootstrap->factor = NEW(arena, double, d *d);
    for (size_t i = 0; i < d; i++)
        bootstrap->factor[i * d + i] = 1;
    struct climber *climber = climber_new(bootstrap, arena);
    climb(climber);
    vector_copy(d, climber->x, bootstrap->centre);

    double *curvature = NEW(arena, double, d *d), *ahead = NEW(arena, double, d), *z = climber->z;
    vector_fill(d, 0, z);
    for (size_t i = 0; i < d; z[i++] = 0) {
        z[i] = -step;
        height(climber, z, curvature + i * d);
        z[i] = step;
        height(climber, z, ahead);
        vector_axpy(d, -1, ahead, curvature + i * d);
    }
    vector_scale(d * d, 0.5 / step, curvature);
    bootstrap->factor = curvature;
    return matrix_cholesky(d, curvature);
}

/* Default priors would pull every fit toward their centres, so coefficients and sigma get flat
 * ones. Shapes keep theirs, since their likelihood may have no peak. */
static bool flatten_defaults(struct fit_job *job, const struct model *model, struct status *status)
{
    struct statements *given = &job->request.statements, all = {0};
    for (size_t i = 0; i < given->count; i++)
        *PUSH(job->arena, all.items, all.count) = given->items[i];
    struct strings defaults = header_get_all(&model->description, "default-prior");
    for (size_t i = 0; i < defaults.count; i++) {
        const char *text = defaults.items[i];
        const char *left = text_copy(job->arena, text, (size_t)(strrchr(text, '~') - text));
        const char *name = left + (*left == '`');
        bool flat =
            text_starts(name, "b_") || text_starts(name, "sigma") || strstr(name, "Intercept");
        if (flat && !parse_statements(job->arena, NULL, text_format(job->arena, "%s~ flat", left),
                                      NULL, &all, status))
            return false;
    }
    *given = all;
    job->models[PLAN_PLAIN] = NULL;
    return true;
}

enum fit_outcome fit_bootstrap(struct fit_job *job, struct fit *fit, struct status *status)
{
    if (model_is_written(&job->request.statements))
        return UNSUITED(status, "the bootstrap needs a formula, such as 'y ~ 1' for a mean");
    bool quiet = status->quiet;
    status->quiet = true;
    const struct model *model = fit_model(job, PLAN_PLAIN, status);
    status->quiet = quiet;
    if (!model)
        return FIT_FAILED;
    if (!regression_is_single_level(model))
        return UNSUITED(status,
                        "the bootstrap cannot weigh rows that share effects, curves or series");
    if (model->target.dimension > MOST_PARAMETERS)
        return UNSUITED(status, "the bootstrap takes at most %d parameters", MOST_PARAMETERS);
    if (!flatten_defaults(job, model, status) || !(model = fit_model(job, PLAN_PLAIN, status)))
        return FIT_FAILED;

    struct bootstrap *bootstrap = NEW(job->arena, struct bootstrap, 1);
    bootstrap->model = model;
    if (!whiten(job->arena, bootstrap))
        return UNSUITED(status, "the model has no smooth mode for the bootstrap to move");
    fit_adopt(job->arena, fit, model, bootstrap, climber_new);
    fit->draw = draw;
    fit->approximate = true;
    return FIT_DONE;
}
