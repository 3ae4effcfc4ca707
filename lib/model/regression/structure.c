/* What approximations can use of a regression, beyond its density. */
#include "model/regression/parts.h"

#include "infer/vi/ep.h"
#include "num/transform.h"
#include "num/vector.h"

static double log_jacobian(void *workspace, const double *x, double *gradient)
{
    const struct regression *regression = ((struct workspace *)workspace)->regression;
    double sum = 0;
    vector_fill(regression->model.target.dimension, 0, gradient);
    for (size_t i = 0; i < regression->n_hypers; i++) {
        const struct hyper *hyper = &regression->hypers[i];
        if (hyper->coordinate == NONE || hyper->count > 1)
            continue; /* local scales are latent, like the effects */
        struct constrained point = constrain(hyper->origin + hyper->unit * x[hyper->coordinate],
                                             hyper->prior.range.lower, hyper->prior.range.upper);
        sum += point.log_jacobian;
        gradient[hyper->coordinate] = point.jacobian_slope * hyper->unit;
    }
    return sum;
}

static double batch_density(void *workspace, struct batch batch, const double *x, double *gradient)
{
    struct workspace *work = workspace;
    work->state.batch = batch;
    double log_density = regression_log_density(work, x, gradient);
    work->state.batch = ALL_ROWS;
    return log_density;
}

static void predict_rows(struct workspace *work, const double *x, double *latent)
{
    size_t n = work->regression->graph.rows->likelihood.n_rows;
    batch_density(work, NO_ROWS, x, work->unused_gradient);
    for (size_t first = 0; first < n; first += BLOCK) {
        rows_predict(&work->state, first, MIN(BLOCK, n - first));
        vector_copy(MIN(BLOCK, n - first), work->state.predictors, latent + first);
    }
}

static void binary_rows(void *workspace, struct arena *arena, struct binary_rows *rows)
{
    struct workspace *work = workspace;
    const struct likelihood *likelihood = &work->regression->graph.rows->likelihood;
    size_t n = likelihood->n_rows, d = work->regression->model.target.dimension;
    double *successes = arena_vector(arena, n), *trials = arena_vector(arena, n);
    for (size_t i = 0; i < n; i++) {
        double weight = likelihood->weights ? likelihood->weights[i] : 1;
        successes[i] = weight * likelihood->y[i];
        trials[i] = weight * (likelihood->trials ? likelihood->trials[i] : 1);
    }
    double *offsets = arena_vector(arena, n), *columns = arena_vector(arena, d * n);
    double *x = arena_vector(arena, d);
    predict_rows(work, x, offsets);
    for (size_t k = 0; k < d; x[k++] = 0) {
        x[k] = 1;
        predict_rows(work, x, columns + k * n);
        vector_axpy(n, -1, offsets, columns + k * n);
    }
    *rows = (struct binary_rows){
        {n, successes, trials, likelihood->link == LINK_PROBIT}, offsets, columns};
}

void regression_offer_structure(struct regression *regression)
{
    struct target *target = &regression->model.target;
    target->log_jacobian = log_jacobian;
    target->has_effects = regression->graph.n_slots;
    plan_describe(&regression->plan, &regression->graph, regression->latent_gaussian_z,
                  !regression->jeffreys, target);
    target->n_rows = plan_batched_rows(&regression->plan, &regression->graph);
    target->batch_density = target->n_rows ? batch_density : NULL;
    const char *family = regression->graph.likelihood.family->name;
    target->binary_rows =
        target->log_concave && !text_equal(family, "poisson") ? binary_rows : NULL;
}
