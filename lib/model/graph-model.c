#include "model/graph-model.h"

#include "graph/ops/own.h"
#include "num/vector.h"

static void complete(void *workspace, const double *x, struct random *random, double *row)
{
    struct plan_state *work = workspace;
    plan_set(work, x, random);
    work->state.random = random;
    graph_report(&work->state, row);
    work->state.random = NULL;
}

static bool locate(void *workspace, const double *row, double *x, struct status *status)
{
    return plan_locate_row(workspace, row, x, status);
}

static void prepare_prior(struct model *model)
{
    if (graph_find_op(model->plan->graph, &coefficients_op))
        plan_for_prior(model->plan);
    struct arena *scratch = arena_new();
    if (!graph_can_draw(&plan_state_new(scratch, model->plan)->state))
        model->no_prior = "draws of this prior are almost never usable: they fall out of order, or "
                          "their scales overflow";
    arena_free(scratch);
}

static void draw_given(void *workspace, const double *given, struct random *random, double *row)
{
    graph_draw(workspace, given, random, row);
}

static void draw_prior(void *workspace, struct random *random, double *row)
{
    graph_draw(workspace, NULL, random, row);
}

static void load(void *workspace, const double *row, uint64_t key)
{
    graph_load(workspace, row, key);
}

static void evaluate(void *workspace, enum quantity quantity, size_t first, size_t count,
                     struct random *random, double *out)
{
    graph_evaluate(workspace, (struct query){quantity, first, count, random}, out);
}

static void simulate(void *workspace, const double *row, struct random *random, double *response)
{
    load(workspace, row, random_bits(random));
    evaluate(workspace, QUANTITY_RESPONSE, 0, ((struct graph_state *)workspace)->graph->n_rows,
             random, response);
}

static void cdf(void *workspace, size_t first, size_t count, const double *at, double *out)
{
    graph_cdf(workspace, (struct query){QUANTITY_LOG_LIK, first, count, NULL}, at, out);
}

static double log_prior(void *workspace, double *parts)
{
    vector_fill(((struct graph_state *)workspace)->graph->n_statements, 0, parts);
    return graph_log_prior(workspace, parts);
}

static void derive(void *workspace, double *row)
{
    graph_derive(workspace, row);
}

static size_t steer(void *workspace, const double *scores)
{
    return graph_renew(workspace, (struct fresh){NULL, scores});
}

static void expect_power(struct model *model, double power)
{
    const struct graph *graph = model->plan->graph;
    model->plan->expected_power = power;
    EACH_OP(op, graph)
        if (op->pseudo_likelihood)
            vector_scale(pseudo_likelihood_size(op->pseudo_likelihood, op_size(op)), power,
                         graph->start + op->pseudo_likelihood_slot);
}

const struct model_methods graph_methods = {.complete = complete,
                                            .locate = locate,
                                            .prepare_prior = prepare_prior,
                                            .draw_prior = draw_prior,
                                            .simulate = simulate,
                                            .draw_given = draw_given,
                                            .load = load,
                                            .evaluate = evaluate,
                                            .cdf = cdf,
                                            .log_prior = log_prior,
                                            .derive = derive,
                                            .steer = steer,
                                            .expect_power = expect_power};

void graph_model_attach(struct model *model, struct graph *graph, struct plan *plan)
{
    model->plan = plan;
    plan_attach(plan, graph, &model->target);
}

void graph_model_show(struct model *model, const char *name, size_t value)
{
    struct graph *graph = model->plan->graph;
    strings_add(graph->arena, &model->variables, name);
    *PUSH(graph->arena, graph->shown, graph->n_shown) = value;
}

void graph_model_describe(struct model *model)
{
    struct graph *graph = model->plan->graph;
    graph->n_rows = model->observations.n_rows;
    graph->n_responses = model->n_responses;
    graph->n_statements = model->priors.count;
}

void graph_model_leave_out(struct model *model, const struct model *whole)
{
    struct graph *graph = model->plan->graph;
    const bool **lone = NEW(graph->arena, const bool *, graph->n_terms);
    for (size_t t = 0; t < graph->n_terms && !graph->has_dependent_rows; t++) {
        const struct term *term = &graph->terms[t];
        if ((term->add_variance && term->separable) || term->is_series)
            lone[t] = observations_lone_levels(graph->arena, &whole->observations, term->n_levels,
                                               whole->plan->graph->terms[t].level);
    }
    own_find(graph, lone);
}
