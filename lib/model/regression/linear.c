/* Under a normal likelihood and normal priors, the latent Gaussian is the exact conditional
 * posterior. The density at its centre is then the marginal likelihood, and the slope of that in a
 * scale gives an expected sum of squares (Fisher's identity). */
#include "model/regression/linear.h"

#include "model/regression/parts.h"
#include "num/vector.h"

#include <string.h>

struct linear {
    struct gaussian gaussian;
    struct plan moving, still; /* the second keeps whatever factor the workspace has */
    const struct op *op;       /* of the coefficients */
    size_t *values;            /* of the scales */
};

struct linear_state {
    const struct linear *linear;
    struct plan_state *work;
    double *scales;
};

static void *state_new(const struct gaussian *gaussian, struct arena *arena)
{
    const struct linear *linear = (const struct linear *)gaussian;
    struct linear_state made = {linear, plan_state_new(arena, &linear->still),
                                NEW(arena, double, gaussian->n_scales)};
    return COPY(arena, struct linear_state, &made, 1);
}

/* False if the latent Gaussian is singular. */
static bool set_point(struct linear_state *w, const struct plan *plan, const double *scales,
                      const double *z)
{
    const struct linear *linear = w->linear;
    double *values = w->work->state.values;
    w->work->plan = plan;
    for (size_t k = 0; k < linear->gaussian.n_scales; k++)
        values[linear->values[k]] = scales[k];
    for (size_t i = 0; i < linear->gaussian.dimension; i++)
        values[linear->op->z + i] = z ? z[i] : 0;
    return coefficients_op.set(linear->op, &w->work->state);
}

static void condition(void *state, const double *scales)
{
    struct linear_state *w = state;
    size_t n = w->linear->gaussian.n_scales;
    if (n == 0 || memcmp(scales, w->scales, n * sizeof *scales) == 0)
        return;
    vector_copy(n, scales, w->scales);
    set_point(w, &w->linear->moving, scales, NULL);
}

/* The log density at the point, less the scales' priors. */
static double evaluate(struct linear_state *w, double *squares)
{
    const struct gaussian *gaussian = &w->linear->gaussian;
    struct graph_state *state = &w->work->state;
    vector_fill(state->graph->n_values, 0, state->partials);
    double density = coefficients_op.score(w->linear->op, state);
    for (size_t k = 0; k < gaussian->n_scales; k++) {
        size_t value = w->linear->values[k];
        double sd = state->values[value];
        squares[k] = sd * sd * (gaussian->scales[k].count + sd * state->partials[value]);
    }
    return density;
}

static double log_evidence(void *state, double *squares)
{
    struct linear_state *w = state;
    const struct linear *linear = w->linear;
    if (!set_point(w, linear->gaussian.n_scales ? &linear->moving : &linear->still, w->scales,
                   NULL))
        return -INFINITY;
    return evaluate(w, squares) + linear->gaussian.dimension * log(2 * M_PI) / 2;
}

static void fill(void *state, const double *z, const double *scales, double *row, double *squares)
{
    struct linear_state *w = state;
    set_point(w, &w->linear->still, scales, z);
    if (squares)
        evaluate(w, squares);
    graph_report(&w->work->state, row);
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

static bool list_scales(struct arena *arena, const struct regression *regression,
                        struct linear *linear, struct status *status)
{
    struct gaussian *gaussian = &linear->gaussian;
    linear->values = NEW(arena, size_t, regression->graph.n_ops);
    EACH_OP(op, &regression->graph) {
        if (!op->coordinates || op == linear->op)
            continue;
        double count = count_governed(regression, op->first);
        if (count == 0)
            return FAIL(status, "%s is neither a normal coefficient nor a plain sd", op->name);
        linear->values[gaussian->n_scales] = op->first;
        *PUSH(arena, gaussian->scales, gaussian->n_scales) = (struct gaussian_scale){
            (size_t)strings_find(&regression->model.variables, op->name), count, -2,
            *(const struct scalar_prior *)op->detail, regression->graph.start[op->first]};
    }
    return true;
}

static bool check_normal(const struct regression *regression, struct status *status)
{
    if (!is_plainly_normal(&regression->graph) || regression->residuals ||
        regression->graph.has_factors || regression->n_dependents)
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
    struct plan *still = &linear->still;
    *still = regression->plan;
    linear->op = graph_find_op(still->graph, &coefficients_op);
    linear->gaussian =
        (struct gaussian){.names = model->variables,
                          .n_main = model->n_main,
                          .dimension = latent_gaussian_size(still->latent),
                          .cost = latent_gaussian_cost(still->latent),

                          .is_scale_free = !still->graph->n_form_priors && !still->graph->n_slots,
                          .state_new = state_new,
                          .condition = condition,
                          .log_evidence = log_evidence,
                          .fill = fill};
    if (!check_normal(regression, status) || !list_scales(arena, regression, linear, status))
        return NULL;

    /* A latent Gaussian that does not move integrates nothing out, so every coefficient has a
     * score. */
    still->moving = false;
    if (latent_gaussian_dimension(still->latent) < latent_gaussian_size(still->latent))
        plan_linearise(arena, still);
    linear->moving = *still;
    linear->moving.moving = true;
    return &linear->gaussian;
}
