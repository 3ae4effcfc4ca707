#include "model/regression/binder.h"

#include "graph/ops/stage.h"

void defer_prior(struct regression *regression, struct dependent dependent)
{
    *PUSH(regression->arena, regression->dependents, regression->n_dependents) = dependent;
}

/* Where a prior's location and scale are stored. A pooled term's detail has one for each value. */
struct pooling {
    size_t location, scale; /* the first is NONE for 0 */
};

static double pooled_precision(const struct term *term, const double *values, double *slots)
{
    const struct pooling *each = term->detail;
    double sum = 0;
    for (size_t j = 0; j < term->width; j++) {
        slots[j] = 1 / (values[each[j].scale] * values[each[j].scale]);
        sum -= log(values[each[j].scale]);
    }
    return sum;
}

static void pooled_backward(const struct term *term, const double *values, const double *slots,
                            const double *slot_partials, double *partials)
{
    const struct pooling *each = term->detail;
    for (size_t j = 0; j < term->width; j++)
        partials[each[j].scale] -= (1 + 2 * slots[j] * slot_partials[j]) / values[each[j].scale];
}

static double pooled_squares(const struct term *term, const double *values, double *partials)
{
    const struct pooling *each = term->detail;
    double sum = 0;
    for (size_t j = 0; j < term->width; j++) {
        double scale = values[each[j].scale];
        double z =
            (values[term->first + j] - (each[j].location == NONE ? 0 : values[each[j].location])) /
            scale;
        partials[term->first + j] -= z / scale;
        add_partial(partials, each[j].location, z / scale);
        partials[each[j].scale] += z * z / scale;
        sum -= z * z / 2;
    }
    return sum;
}

void pool_term(struct regression *regression, struct term *term)
{
    static const struct effect effect = {pooled_precision, pooled_backward, pooled_squares};
    term->detail = NEW(regression->arena, struct pooling, term->width);
    graph_set_effect(&regression->graph, term, &effect, 0, term->width, term->width);
}

static bool stage_op(struct binder *binder, const struct recipe *recipe, struct op *op)
{
    struct arena *arena = binder->builder.arena;
    struct stage *stage = NEW(arena, struct stage, 1);
    op->detail = COPY(arena, struct staged, &(struct staged){.stage = stage}, 1);
    if (!stage_compile(&binder->builder, recipe, stage, binder->status))
        return false;
    if (recipe->results[RESULT_VALUE])
        stage_store_in(stage, RESULT_VALUE, op->first);
    return true;
}

static bool store(struct binder *binder, const struct node *node, size_t value)
{
    struct op op = {&quantity_op, .first = value, 1, .statement = -1};
    return stage_op(binder, &(struct recipe){NULL, 1, {[RESULT_VALUE] = node}}, &op) &&
           graph_add_op(&binder->regression->graph, op);
}

static bool bind_law(struct binder *binder, const struct prior *prior, struct recipe *recipe)
{
    const struct node *arguments[DIST_ARGUMENTS];
    binder->builder.place = prior->statement->place;
    *recipe = (struct recipe){prior->dist, .count = 1};
    if (!distribution_arguments(prior->statement->right, prior->dist, arguments, binder->status))
        return false;
    for (size_t j = 0; j < prior->dist->n_arguments; j++)
        if (!(recipe->results[1 + j] =
                  binder_bind(binder, arguments[j], prior->dist->arguments[j].domain)))
            return false;
    return true;
}

static double log_prior(const struct op *op, struct graph_state *state, double *parts)
{
    return factor_op.log_prior(op, state, parts);
}

static bool draw_hyper(const struct op *op, struct graph_state *state, const double *given)
{
    runner_forward(op_state(op, state), state->values, 0);
    state->values[op->first] = runner_draw(op_state(op, state), 0, state->random);
    op_impose(op, given, state->values);
    return true;
}

static bool complete_hyper(struct binder *binder, struct dependent own)
{
    static const struct op_type type = {staged_state_new, .score = staged_score, .draw = draw_hyper,
                                        .log_prior = log_prior};
    struct regression *regression = binder->regression;
    struct recipe recipe;
    if (!bind_law(binder, own.prior, &recipe))
        return false;
    recipe.results[RESULT_OPERAND] = binder_value(binder, own.value);
    if (own.range.lower > recipe.dist->support.lower)
        recipe.results[RESULT_LOWER] = build_number(&binder->builder, own.range.lower);
    if (own.range.upper < recipe.dist->support.upper)
        recipe.results[RESULT_UPPER] = build_number(&binder->builder, own.range.upper);
    struct op op = {&type, .first = own.value, 1,
                    .statement = priors_position(regression->priors, own.prior->statement)};
    return stage_op(binder, &recipe, &op) && graph_add_op(&regression->graph, op);
}

/* An intercept's prior may be on a form that has this coefficient, and must keep what it drew. */
static bool draw_coefficient(const struct op *op, struct graph_state *state, const double *given)
{
    const struct graph *graph = state->graph;
    double drawn[graph->n_form_priors + 1];
    for (size_t p = 0; p < graph->n_form_priors; p++)
        drawn[p] = form_value(&graph->form_priors[p].form, state->values);
    draw_hyper(op, state, given);
    for (size_t p = 0; p < graph->n_form_priors; p++)
        form_solve(&graph->form_priors[p].form, drawn[p], state->values);
    return true;
}

static double score_correction(const struct op *op, struct graph_state *state, double *parts)
{
    struct runner *runner = op_state(op, state);
    double sum = 0;
    runner_add_pointwise(runner, runner_forward(runner, state->values, 0), &sum);
    return add_to_part(parts, -1, sum);
}

/* The effect is normal, and this factor makes up the difference. */
static bool correct_pooled(struct binder *binder, const struct dependent *own, struct recipe recipe)
{
    static const struct op_type type = {staged_state_new, .score = staged_score,
                                        .draw = draw_coefficient, .log_prior = score_correction};
    struct regression *regression = binder->regression;
    const struct node **r = recipe.results, **location = r + recipe.dist->n_arguments - 1;
    r[RESULT_OPERAND] = binder_value(binder, own->value);
    r[RESULT_ADDEND] = BUILD(&binder->builder, "-normal_lpdf(a, b, c)", r[RESULT_OPERAND],
                             location[0], location[1]);
    struct op *op = PUSH(regression->arena, regression->late_ops, regression->n_late_ops);
    *op = (struct op){&type, .first = own->value, 1, .statement = -1};
    regression->graph.has_factors = true;
    return stage_op(binder, &recipe, op);
}

static double show_part(const struct op *op, struct graph_state *state, double *parts)
{
    log_prior(op, state, parts);
    return 0;
}

/* The effect has a pooled coefficient's prior, but not as a statement's part. */
static bool add_part(struct binder *binder, const struct dependent *own, struct recipe recipe)
{
    static const struct op_type type = {staged_state_new, .log_prior = show_part};
    struct regression *regression = binder->regression;
    recipe.results[RESULT_OPERAND] = binder_value(binder, own->value);
    struct op *op = PUSH(regression->arena, regression->late_ops, regression->n_late_ops);
    *op =
        (struct op){&type, .statement = priors_position(regression->priors, own->prior->statement)};
    return stage_op(binder, &recipe, op);
}

struct pool {
    const struct prior *prior;
    struct recipe recipe;
    struct pooling at;
};

static bool start_pool(struct binder *binder, const struct prior *prior, struct pool *pool)
{
    struct graph *graph = &binder->regression->graph;
    *pool = (struct pool){prior, .at = {NONE, graph_add_values(graph, 1)}};
    if (!bind_law(binder, prior, &pool->recipe))
        return false;
    const struct node *const *location = pool->recipe.results + prior->dist->n_arguments - 1;
    const struct binding *given = *location ? location[0]->binding : NULL;
    if (!given || given->kind != BINDING_CONSTANT || given->value != 0)
        pool->at.location =
            graph_add_term(graph, (struct term){NONE, 0, 1, 1, .given = true})->first;
    graph->start[pool->at.scale] = 1;
    return store(binder, location[1], pool->at.scale) &&
           (pool->at.location == NONE || store(binder, location[0], pool->at.location));
}

static bool complete_pooled(struct binder *binder, struct dependent own, struct pool *pool)
{
    struct graph *graph = &binder->regression->graph;
    if ((!pool->prior || pool->prior != own.prior) && !start_pool(binder, own.prior, pool))
        return false;
    const struct term *term = graph->terms;
    while (own.value - term->first >= term_size(term))
        term++;
    size_t j = own.value - term->first;
    ((struct pooling *)term->detail)[j] = pool->at;
    entries_add_square(graph->arena, &graph->precision, pool->at.location == NONE ? 1 : 2,
                       (struct summand[]){{own.value, 1}, {pool->at.location, -1}},
                       term->first_slot + j, 1);
    return add_part(binder, &own, pool->recipe) && (text_equal(own.prior->dist->name, "normal") ||
                                                    correct_pooled(binder, &own, pool->recipe));
}

bool dependent_complete(struct binder *binder, size_t number)
{
    struct dependent *own = &binder->regression->dependents[number];
    if (own->progress)
        return own->progress == DEPENDENT_DONE ||
               FAIL_AT(own->prior->statement, binder->status, "the prior of %s depends on itself",
                       own->name);
    own->progress = DEPENDENT_OPEN;
    struct place place = binder->builder.place;
    bool of_target = binder->of_target;
    binder->of_target = false;
    bool done = complete_hyper(binder, *own);
    binder->of_target = of_target;
    binder->builder.place = place;
    binder->regression->dependents[number].progress = DEPENDENT_DONE;
    return done;
}

static bool add_target(struct binder *binder, const struct statement *statement)
{
    struct regression *regression = binder->regression;
    binder->builder.place = statement->place;
    binder->of_target = true;
    binder->has_read = false;
    struct recipe recipe = {NULL, 1, {[RESULT_ADDEND] = binder_bind_sum(binder, statement->right)}};
    if (!recipe.results[RESULT_ADDEND])
        return false;
    if (!binder->has_read)
        return FAIL_AT(statement, binder->status,
                       "this depends on no parameter, and has no effect");
    struct op *op = PUSH(regression->arena, regression->late_ops, regression->n_late_ops);
    *op = (struct op){&factor_op, .statement = -1};
    regression->has_target = true;
    return stage_op(binder, &recipe, op);
}

bool add_dependents(struct regression *regression, const struct model_request *request,
                    struct status *status)
{
    struct binder binder = {regression, request, .builder.arena = regression->arena,
                            .status = status};
    struct pool pool = {0};
    for (size_t i = 0; i < regression->n_dependents; i++)
        if (regression->dependents[i].is_pooled
                ? !complete_pooled(&binder, regression->dependents[i], &pool)
                : !dependent_complete(&binder, i))
            return false;
    for (size_t i = 0; i < request->statements.count; i++)
        if (request->statements.items[i].kind == STATEMENT_TARGET &&
            !add_target(&binder, &request->statements.items[i]))
            return false;
    return true;
}
