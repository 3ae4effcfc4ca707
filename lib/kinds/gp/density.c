/* The posterior of the hyperparameters, with the function and its mean integrated out. */
#include "kinds/gp/parts.h"
#include "num/vector.h"

void gp_place(struct gp_workspace *work, const struct gp_rows *rows, size_t first, size_t count,
              size_t position)
{
    size_t stride = work->latent.solver.covariance.stride;
    for (size_t k = 0; count && k < work->gp->n_inputs; k++)
        vector_copy(count, rows->inputs + k * rows->count + first,
                    work->points + k * stride + position);
}

void gp_workspace_start(struct gp_workspace *work, const struct gp *gp, size_t n_new,
                        struct arena *arena)
{
    size_t m = gp->inducing.count, n = gp->fitted.count, stride = m + n + n_new;
    *work = (struct gp_workspace){gp, .points = arena_vector(arena, gp->n_inputs * stride),
                                  .values = arena_vector(arena, gp->n_hypers),
                                  .partials = arena_vector(arena, gp->n_hypers)};
    double *trials = arena_vector(arena, n);
    vector_fill(n, 1, trials);
    work->latent = (struct latent){
        gp->latent,
        {n, gp->fitted.y, trials, gp->probit},
        gp_mean_prior(gp),
        .solver = {{gp->kernel, work->values, work->points, stride}, m, n, .n_new = n_new}};
    latent_allocate(arena, &work->latent);
    gp_place(work, &gp->inducing, 0, m, 0);
    gp_place(work, &gp->fitted, 0, n, m);
}

void *gp_workspace_new(const void *model, struct arena *arena)
{
    struct gp_workspace *work = NEW(arena, struct gp_workspace, 1);
    gp_workspace_start(work, model, 0, arena);
    return work;
}

double gp_condition(struct gp_workspace *work)
{
    const struct gp *gp = work->gp;
    double sigma = gp->latent ? 0 : work->values[gp->kernel->n_parameters];
    return work->log_likelihood = latent_find(&work->latent, sigma);
}

/* Beyond these, squares and their products leave the range of a double. */
static bool is_within_reach(double value)
{
    return value > 1e-75 && value < 1e75;
}

double gp_log_density(void *workspace, const double *x, double *gradient)
{
    struct gp_workspace *work = workspace;
    const struct gp *gp = work->gp;
    for (size_t h = 0; h < gp->n_hypers; h++) {
        work->values[h] = gp_value(&gp->hypers[h], x).value;
        if (gp->hypers[h].prior.kind != PRIOR_CONSTANT && !is_within_reach(work->values[h]))
            return -INFINITY;
    }
    double sum = gp_condition(work), jacobian = gp->method != GP_MAP;
    if (gradient && isfinite(sum)) {
        vector_fill(gp->n_hypers, 0, work->partials);
        double by_sigma = latent_backward(&work->latent, work->partials);
        work->partials[gp->n_hypers - 1] += by_sigma;
    }
    for (size_t h = 0; h < gp->n_hypers; h++) {
        const struct gp_hyper *hyper = &gp->hypers[h];
        if (hyper->prior.kind == PRIOR_CONSTANT)
            continue;
        struct constrained at = gp_value(hyper, x);
        double slope;
        sum += scalar_prior_log_density(&hyper->prior, at.value, &slope) +
               jacobian * (at.log_jacobian + log(hyper->unit));
        if (gradient)
            gradient[hyper->coordinate] =
                hyper->unit *
                ((slope + work->partials[h] / at.value) * at.slope + jacobian * at.jacobian_slope);
    }
    return sum;
}

void gp_make_row(const struct gp *gp, const double *x, struct normal level, struct random *random,
                 double *row)
{
    for (size_t h = 0; h < gp->n_hypers; h++)
        row[h] = gp_value(&gp->hypers[h], x).value;
    if (gp->has_mean)
        row[gp->n_hypers] =
            level.mean + (random ? sqrt(level.variance) * random_normal(random) : 0);
}

void gp_complete(void *workspace, const double *x, struct random *random, double *row)
{
    struct gp_workspace *work = workspace;
    struct normal level = gp_mean_prior(work->gp);
    if (level.variance && isfinite(gp_log_density(work, x, NULL)))
        level = work->latent.level;
    gp_make_row(work->gp, x, level, random, row);
}

bool gp_locate(void *workspace, const double *row, double *x, struct status *status)
{
    const struct gp *gp = ((const struct gp_workspace *)workspace)->gp;
    for (size_t h = 0; h < gp->n_hypers; h++) {
        const struct gp_hyper *hyper = &gp->hypers[h];
        if (hyper->prior.kind == PRIOR_CONSTANT || isnan(row[h]))
            continue;
        x[hyper->coordinate] = gp_coordinate(hyper, row[h]);
        if (!isfinite(x[hyper->coordinate]))
            return FAIL(status, "%s = %g is outside its prior", gp->model.variables.items[h],
                        row[h]);
    }
    return true;
}
