/* What samplers and searches can use of a plan, beyond its density. */
#include "graph/ops/family.h"
#include "graph/rows.h"
#include "infer/vi/ep.h"
#include "num/transform.h"
#include "num/vector.h"
#include "plan/plan.h"

static bool has_normal_form_priors(const struct graph *graph)
{
    for (size_t i = 0; i < graph->n_form_priors; i++)
        if (!scalar_prior_is_normal(&graph->form_priors[i].prior))
            return false;
    return true;
}

/* With one predictor and no loose term, the latent Gaussian has whitened the coefficients. */
static size_t count_coupled(const struct plan *plan, const struct graph *graph)
{
    size_t n_predictors = 0;
    for (size_t k = 0; k < graph->n_operands; k++)
        n_predictors += graph->operands[k].by_row;
    bool whitened = n_predictors == 1 && !has_loose_term(graph) && !graph->has_factors &&
                    (plan->evaluation == BY_GAUSSIAN_APPROX || has_normal_form_priors(graph));
    return whitened ? 0 : plan->n_population;
}

static bool is_log_concave(const struct graph *graph)
{
    const struct likelihood *likelihood = &graph->likelihood;
    const char *family = likelihood->family->name;
    bool binary = (text_equal(family, "bernoulli") || text_equal(family, "binomial")) &&
                  (likelihood->link == LINK_LOGIT || likelihood->link == LINK_PROBIT);
    return (binary || (text_equal(family, "poisson") && likelihood->link == LINK_LOG)) &&
           graph->operands->by_row && !likelihood->censoring && !likelihood->lower &&
           !likelihood->upper && has_normal_form_priors(graph);
}

/* A group's coordinate also moves the coefficients that the latent Gaussian eliminates before it,
 * and so ties it to other groups. But there are none if its term is loose, or comes first in its
 * predictor. */
static void find_independent_blocks(const struct plan *plan)
{
    const struct graph *graph = plan->graph;
    struct target *target = plan->target;
    struct arena *scratch = arena_new();
    size_t *coordinates = NEW(scratch, size_t, graph->n_values);
    for (size_t i = 0; i < latent_gaussian_dimension(plan->latent); i++)
        coordinates[latent_gaussian_value(plan->latent, i)] = plan->n_scalars + i;
    struct independent_block *blocks = NULL;
    for (size_t t = 0; t < graph->n_terms; t++) {
        const struct term *term = &graph->terms[t];
        bool first = true;
        for (size_t u = 0; u < graph->n_terms; u++) {
            const struct term *other = &graph->terms[u];
            first &= other->operand != term->operand || other->loose || !other->effect ||
                     coordinates[other->first] <= coordinates[term->first];
        }
        size_t last_level = term->first + term_size(term) - term->width;
        for (size_t e = 0; term->separable && (first || term->loose) && e < term->width; e++)
            *PUSH(graph->arena, blocks, target->n_independent_blocks) = (struct independent_block){
                coordinates[last_level + e], term->width, term->n_levels};
    }
    target->independent_blocks = blocks;
    arena_free(scratch);
}

/* That of the parameters whose coordinates are their free values; the others are effects. The
 * gradient takes their bounds as fixed. */
static double sum_jacobians(void *workspace, const double *x, double *gradient)
{
    struct plan_state *work = workspace;
    const struct plan *plan = work->plan;
    double sum = 0;
    plan_set(work, x, NULL);
    vector_fill(plan->target->dimension, 0, gradient);
    EACH_OP(op, plan->graph) {
        struct item_prior priors[BLOCK];
        for (size_t i = 0; op->coordinates && !op->standardised && i < op->count; i++) {
            if (i % BLOCK == 0)
                op->type->priors(op, &work->state, i, MIN(BLOCK, op->count - i), priors);
            struct interval range = priors[i % BLOCK].range;
            struct constrained point =
                constrain(work->state.values[op->free + i], range.lower, range.upper);
            sum += point.log_jacobian;
            gradient[op->coordinate + i] = point.jacobian_slope * plan->unit[op->z + i];
        }
    }
    return sum;
}

/* Where bounds move with other parameters, as a simplex's do, the gradient is by differences. */
static double differenced_jacobian(void *workspace, const double *x, double *gradient)
{
    const double step = 1e-4;
    size_t d = ((struct plan_state *)workspace)->plan->target->dimension;
    struct arena *scratch = arena_new();
    double *moved = COPY(scratch, double, x, d), *unused = NEW(scratch, double, d);
    for (size_t k = 0; k < d; moved[k] = x[k], k++) {
        moved[k] = x[k] + step;
        double above = sum_jacobians(workspace, moved, unused);
        moved[k] = x[k] - step;
        gradient[k] = (above - sum_jacobians(workspace, moved, unused)) / (2 * step);
    }
    double sum = sum_jacobians(workspace, x, unused);
    arena_free(scratch);
    return sum;
}

static void predict_rows(struct plan_state *work, const double *x, double *latent)
{
    size_t n = work->state.graph->rows->likelihood.n_rows;
    plan_set(work, x, NULL);
    for (size_t first = 0; first < n; first += BLOCK) {
        rows_predict(&work->state, first, MIN(BLOCK, n - first));
        vector_copy(MIN(BLOCK, n - first), work->state.predictors, latent + first);
    }
}

static void binary_rows(void *workspace, struct arena *arena, struct binary_rows *rows)
{
    struct plan_state *work = workspace;
    const struct likelihood *likelihood = &work->state.graph->rows->likelihood;
    size_t n = likelihood->n_rows, d = work->plan->target->dimension;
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

static bool has_bent_mean(const struct plan *plan)
{
    const struct likelihood *likelihood = &plan->graph->likelihood;
    return plan->latent && likelihood->family->parameters->support == SUPPORT_REAL &&
           likelihood->family->response < RESPONSE_BINARY && likelihood->link != LINK_IDENTITY;
}

bool plan_is_rugged(const struct plan *plan)
{
    return has_bent_mean(plan) ||
           (plan->latent && text_equal(plan->graph->likelihood.family->name, "student"));
}

/* Returns their number. */
static size_t number_coordinates(struct plan *plan, enum coordinates kind)
{
    size_t before = plan->target->dimension;
    EACH_OP(op, plan->graph) {
        if (op->coordinates != kind)
            continue;
        op->count =
            kind == COORDINATES_WHITENED ? latent_gaussian_dimension(plan->latent) : op->count;
        op->coordinate = plan->target->dimension;
        plan->target->dimension += op->count;
    }
    return plan->target->dimension - before;
}

static void lay_out(struct plan *plan)
{
    enum { MOST_COUPLED = 40 };
    struct target *target = plan->target;
    target->dimension = 0;
    target->n_unscaled = plan->n_scalars = number_coordinates(plan, COORDINATES_SCALAR);
    size_t n_whitened = number_coordinates(plan, COORDINATES_WHITENED);
    size_t n_others = number_coordinates(plan, COORDINATES_VECTOR);
    target->n_stepped = number_coordinates(plan, COORDINATES_STEPPED);
    target->n_coupled = 0;
    bool approximate = false; /* some vector is standardised item by item */
    EACH_OP(op, plan->graph)
        approximate |= op->coordinates == COORDINATES_VECTOR && op->pseudo_likelihood;
    if (plan->kind == PLAN_PLAIN && !plan->latent)
        target->n_unscaled += n_others;
    else if (plan->data_side || plan->quadrature || has_bent_mean(plan))
        target->n_unscaled += plan->n_population;
    else if (approximate && n_whitened + n_others <= MOST_COUPLED)
        target->n_coupled = n_whitened + n_others;
    else if (plan->latent)
        target->n_coupled = count_coupled(plan, plan->graph);
}

/* The population's starts should differ by a good part of the response's range. */
static void set_centre(struct plan *plan)
{
    const struct graph *graph = plan->graph;
    double *centre = NEW(graph->arena, double, plan->target->dimension),
           *spread = NEW(graph->arena, double, plan->target->dimension);
    plan->log_units = 0;
    EACH_OP(op, graph) {
        if (!op->coordinates)
            continue;
        for (size_t i = 0, z = op->z; i < op->count; i++, z++)
            centre[op->coordinate + i] = (graph->start[z] - plan->origin[z]) / plan->unit[z];
        vector_copy(op->count, plan->spread + op->z, spread + op->coordinate);
        plan->log_units += vector_sum_logs(op->count, plan->unit + op->z);
    }
    vector_fill(plan->n_population,
                2 + 0.5 * sqrt(graph->total_weight / (double)MAX(plan->n_population, 1)),
                spread + plan->n_scalars);
    plan->target->centre = centre;
    plan->target->spread = spread;
}

/* In the units of num/sparse.h. */
static struct slow_costs estimate_costs(const struct plan *plan)
{
    const double per_pivot = 4, per_coordinate = 8, per_cell = 45;
    double n_pivots = (double)latent_gaussian_size(plan->latent);
    return (struct slow_costs){
        plan->moving ? latent_gaussian_cost(plan->latent) + per_pivot * n_pivots : 0,
        (plan->evaluation == BY_ROWS ? rows_cost(plan->graph) : 0) + per_coordinate * n_pivots,
        per_cell * (double)plan->graph->n_shown};
}

/* The scales are worth moving apart from the coefficients if their factorisation is a good share
 * of the density's cost, and enough to repay the fitting of a proposal. */
static size_t count_slow(const struct plan *plan)
{
    const double least_cost =
                     plan->graph->n_operands > 1 && plan->evaluation == BY_ROWS ? 1500 : 400,
                 least_share = 0.1;
    const struct target *target = plan->target;
    if (!plan->moving || plan->kind != PLAN_COLLAPSED || plan->quadrature ||
        target->has_false_mode || plan->n_scalars > PLAN_MOST_SLOW ||
        plan->n_scalars + latent_gaussian_dimension(plan->latent) != target->dimension)
        return 0;
    struct slow_costs costs = target->slow_costs;
    return costs.change > fmax(least_cost, least_share * costs.gradient) ? plan->n_scalars : 0;
}

/* `alone` says that nothing else adds to the density. */
static void describe_linear_part(struct plan *plan, bool alone)
{
    const struct graph *graph = plan->graph;
    struct target *target = plan->target;
    bool by_rows = plan->evaluation == BY_ROWS && !graph->likelihood_precision;
    graph_find_op(graph, &family_op)->absorbed = plan->evaluation != BY_ROWS;
    target->has_effects |= graph->n_slots > 0;
    target->has_false_mode |= is_saturated(graph) || (plan->kind == PLAN_PLAIN && graph->n_slots);
    target->n_independent_blocks = 0;
    if (by_rows && plan->kind != PLAN_PLAIN && !target->n_jumped)
        find_independent_blocks(plan);
    target->slow_costs = estimate_costs(plan);
    target->n_slow = count_slow(plan);
    target->slow_density = plan_batch_density;
    plan_offer_blocks(plan);
    target->log_concave = by_rows && alone && is_log_concave(graph);
    target->binary_rows =
        target->log_concave && !text_equal(graph->likelihood.family->name, "poisson") ? binary_rows
                                                                                      : NULL;

    /* Sufficient statistics are one row, unless the likelihood cannot be told from the prior. */
    size_t n_rows = by_rows ? graph->rows->likelihood.n_rows
                            : plan->evaluation == BY_GAUSSIAN_APPROX && plan->kind == PLAN_WHITENED;
    target->n_rows = MAX(target->n_rows, n_rows);
    target->batch_density = n_rows ? plan_batch_density : NULL;
}

void plan_describe(struct plan *plan)
{
    struct target *target = plan->target;
    lay_out(plan);
    set_centre(plan);
    target->log_jacobian = sum_jacobians;
    target->n_rows = target->n_slow = 0;
    target->find_blocks = NULL;
    bool alone = true;
    EACH_OP(op, plan->graph) {
        alone &= !op->type->score || op->type == &coefficients_op || op->type == &family_op;
        target->has_effects |= op->hierarchical && op->count > 1;
        target->n_rows =
            MAX(target->n_rows,
                op->type == &family_op && !plan->latent ? plan->graph->n_rows : op->n_rows);
        target->log_jacobian = op->has_moving_range ? differenced_jacobian : target->log_jacobian;
    }
    target->batch_density = target->n_rows ? plan_batch_density : NULL;
    if (plan->latent)
        describe_linear_part(plan, alone);
}
