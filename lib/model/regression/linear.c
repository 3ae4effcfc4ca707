/* Under a normal likelihood and normal priors, the latent Gaussian is the exact conditional
 * posterior. The density at its centre is then the marginal likelihood, and the slope of that in a
 * scale gives an expected sum of squares (Fisher's identity). */
#include "model/regression/linear.h"

#include "model/regression/parts.h"
#include "num/vector.h"

#include <string.h>

struct linear {
    struct gaussian gaussian;
    struct regression moving, still; /* the second keeps whatever factor the workspace has */
    size_t *values;                  /* of the scales */
};

struct linear_state {
    const struct linear *linear;
    struct workspace *work;
    double *x, *gradient, *scales;
};

static void *state_new(const struct gaussian *gaussian, struct arena *arena)
{
    const struct linear *linear = (const struct linear *)gaussian;
    size_t dimension = linear->still.model.target.dimension;
    struct linear_state made = {linear, workspace_new(&linear->still, arena),
                                NEW(arena, double, dimension), NEW(arena, double, dimension),
                                NEW(arena, double, linear->gaussian.n_scales)};
    return COPY(arena, struct linear_state, &made, 1);
}

static void set_point(struct linear_state *w, const struct regression *regression,
                      const double *scales, const double *z)
{
    const struct gaussian *gaussian = &w->linear->gaussian;
    workspace_serve(w->work, regression);
    for (size_t k = 0; k < gaussian->n_scales; k++)
        w->work->state.values[w->linear->values[k]] = scales[k];
    hypers_locate(regression, w->work->state.values, w->x);
    for (size_t i = 0; i < gaussian->dimension; i++)
        w->x[regression->latent_gaussian_z + i] = z ? z[i] : 0;
}

static void condition(void *state, const double *scales)
{
    struct linear_state *w = state;
    size_t n = w->linear->gaussian.n_scales;
    if (n == 0 || memcmp(scales, w->scales, n * sizeof *scales) == 0)
        return;
    vector_copy(n, scales, w->scales);
    set_point(w, &w->linear->moving, scales, NULL);
    plan_move(&w->work->planned);
}

/* The log density at the point, less the scales' priors. */
static double evaluate(struct linear_state *w, double *squares)
{
    const struct gaussian *gaussian = &w->linear->gaussian;
    double density = regression_log_density(w->work, w->x, w->gradient);
    for (size_t k = 0; k < gaussian->n_scales; k++) {
        size_t value = w->linear->values[k];
        double sd = w->work->state.values[value], prior_slope;
        scalar_prior_log_density(&gaussian->scales[k].prior, sd, &prior_slope);
        squares[k] =
            sd * sd *
            (gaussian->scales[k].count + sd * (w->work->state.partials[value] - prior_slope));
    }
    return density - hypers_forward(w->work, w->x, w->gradient);
}

static double log_evidence(void *state, double *squares)
{
    struct linear_state *w = state;
    const struct linear *linear = w->linear;
    set_point(w, linear->gaussian.n_scales ? &linear->moving : &linear->still, w->scales, NULL);
    return evaluate(w, squares) + linear->gaussian.dimension * log(2 * M_PI) / 2;
}

static void fill(void *state, const double *z, const double *scales, double *row, double *squares)
{
    struct linear_state *w = state;
    set_point(w, &w->linear->still, scales, z);
    if (squares)
        evaluate(w, squares);
    regression_methods.complete(w->work, w->x, NULL, row);
}

/* The deviations whose sd a value is; 0 if it is no such thing. */
static double count_governed(const struct regression *regression, size_t value)
{
    for (size_t t = 0; t < regression->graph.n_terms; t++) {
        const struct term *term = &regression->graph.terms[t];
        if (term->effect == &scaled_effect && value - term->first_hyper < term->n_slots)
            return (double)(term->n_levels * term->width) / (double)term->n_slots;
    }
    return value == regression->graph.sigma ? regression->graph.total_weight : 0;
}

static bool list_scales(struct arena *arena, struct linear *linear, struct status *status)
{
    const struct regression *regression = &linear->still;
    struct gaussian *gaussian = &linear->gaussian;
    linear->values = NEW(arena, size_t, regression->n_hypers);
    for (size_t i = 0; i < regression->n_hypers; i++) {
        const struct hyper *hyper = &regression->hypers[i];
        if (hyper->prior.kind == PRIOR_CONSTANT)
            continue;
        double count = count_governed(regression, hyper->first);
        if (count == 0)
            return FAIL(status, "%s is neither a normal coefficient nor a plain sd", hyper->name);
        linear->values[gaussian->n_scales] = hyper->first;
        *PUSH(arena, gaussian->scales, gaussian->n_scales) =
            (struct gaussian_scale){(size_t)strings_find(&regression->model.variables, hyper->name),
                                    count, -2, hyper->prior, regression->graph.start[hyper->first]};
    }
    return true;
}

static bool check_normal(const struct regression *regression, struct status *status)
{
    if (!is_plainly_normal(&regression->graph) || regression->residuals)
        return FAIL(status, "the likelihood is not plainly normal");
    if (regression->plan.evaluation != BY_GAUSSIAN_APPROX)
        return FAIL(status, "the model has too many crossed effects");
    for (size_t i = 0; i < regression->graph.n_form_priors; i++)
        if (!scalar_prior_is_normal(&regression->graph.form_priors[i].prior))
            return FAIL(status, "a coefficient's prior is neither normal nor flat");
    return true;
}

const struct gaussian *regression_as_gaussian(struct arena *arena, const struct model *model,
                                              struct status *status)
{
    const struct regression *regression = (const struct regression *)model;
    struct linear *linear = NEW(arena, struct linear, 1);
    struct regression *still = &linear->still;
    *still = *regression;
    linear->gaussian =
        (struct gaussian){.names = model->variables,
                          .n_main = model->n_main,
                          .dimension = latent_gaussian_size(still->plan.latent),
                          .cost = latent_gaussian_cost(still->plan.latent),

                          .is_scale_free = !still->graph.n_form_priors && !still->graph.n_slots,
                          .state_new = state_new,
                          .condition = condition,
                          .log_evidence = log_evidence,
                          .fill = fill};
    if (!check_normal(regression, status) || !list_scales(arena, linear, status))
        return NULL;

    /* A latent Gaussian that does not move integrates nothing out, so every coefficient has a
     * score. */
    still->plan.moving = false;
    if (latent_gaussian_dimension(still->plan.latent) < latent_gaussian_size(still->plan.latent))
        regression_linearise(arena, still);
    linear->moving = *still;
    linear->moving.plan.moving = true;
    return &linear->gaussian;
}
