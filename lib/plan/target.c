/* Between the points of a plan's target and the values of its graph. */
#include "plan/plan.h"

#include "num/vector.h"

#include <math.h>

struct plan_state *plan_state_new(struct arena *arena, const struct plan *plan)
{
    struct plan_state *work = NEW(arena, struct plan_state, 1);
    *work = (struct plan_state){graph_state_new(arena, plan->graph), .plan = plan};
    graph_start_ops(&work->state, arena);
    plan_take_up(arena, work);
    return work;
}

static size_t count_coordinates(const struct op *op)
{
    return op->coordinates ? op->count : 0;
}

bool plan_set(struct plan_state *work, const double *x, struct random *random)
{
    const struct plan *plan = work->plan;
    EACH_OP(op, plan->graph)
        for (size_t i = 0, z = op->z, n = count_coordinates(op); i < n; i++, z++)
            work->state.values[z] = plan->origin[z] + plan->unit[z] * x[op->coordinate + i];
    for (const struct op *op = plan->graph->ops;
         plan->held && op < plan->graph->ops + plan->graph->n_ops; op++)
        if (op->held)
            vector_copy(op->count, plan->held + op->z, work->state.values + op->z);
    work->state.random = random;
    bool has_density = graph_set(&work->state);
    work->state.random = NULL;
    return has_density;
}

void plan_point(const struct plan_state *work, double *x)
{
    const struct plan *plan = work->plan;
    EACH_OP(op, plan->graph)
        for (size_t i = 0, z = op->z, n = count_coordinates(op); i < n; i++, z++)
            x[op->coordinate + i] = (work->state.values[z] - plan->origin[z]) / plan->unit[z];
}

bool plan_locate(struct plan_state *work, double *x)
{
    struct status ignored;
    bool located = graph_locate(&work->state, work->state.values, &ignored);
    plan_point(work, x);
    return located;
}

bool plan_locate_row(struct plan_state *work, const double *row, double *x, struct status *status)
{
    struct graph_state *state = &work->state;
    const struct graph *graph = state->graph;
    plan_set(work, x, NULL);
    graph_report(state, NULL);
    if (!graph_restore(state, row))
        return FAIL(status, "these are not the correlations of any covariance matrix");
    double *wanted = state->partials;
    vector_copy(graph->n_values, state->values, wanted);
    for (size_t v = 0; v < graph->n_shown; v++)
        wanted[graph->shown[v]] = row[v];
    if (!graph_locate(state, wanted, status))
        return false;
    plan_point(work, x);
    return true;
}

double plan_log_density(void *workspace, const double *x, double *gradient)
{
    struct plan_state *work = workspace;
    const struct plan *plan = work->plan;
    if (!plan_set(work, x, NULL))
        return -INFINITY;
    double total = graph_score(&work->state);
    EACH_OP(op, plan->graph)
        for (size_t i = 0, z = op->z, n = count_coordinates(op); i < n; i++, z++)
            gradient[op->coordinate + i] = plan->unit[z] * work->state.partials[z];
    return total + plan->log_units;
}

double plan_batch_density(void *workspace, struct batch batch, const double *x, double *gradient)
{
    struct plan_state *work = workspace;
    work->state.batch = batch;
    double log_density = plan_log_density(work, x, gradient);
    work->state.batch = ALL_ROWS;
    return log_density;
}

static void *workspace_new(const void *plan, struct arena *arena)
{
    return plan_state_new(arena, plan);
}

static double last_work(void *workspace)
{
    return ((const struct plan_state *)workspace)->state.work;
}

void plan_attach(struct plan *plan, struct graph *graph, struct target *target)
{
    plan->graph = graph;
    plan->target = target;
    target->model = plan;
    target->workspace_new = workspace_new;
    target->log_density = plan_log_density;
    target->work = last_work;
}
