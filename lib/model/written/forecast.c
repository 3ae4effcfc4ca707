/* The op that takes a series on from its fit, and feeds its responses back into it.
 *
 * The states follow either the observed responses or a simulated path, which depends only on the
 * draw's key. The fit's own rows are predicted a step ahead. New rows are predicted from the fit,
 * so they follow the path, unless each is to be scored given those before it. */
#include "model/written/series.h"

#include "base/hash.h"
#include "num/vector.h"

struct forecast {
    const struct series *series;
    bool on_new_rows;
    size_t n_scans, n_columns;
    struct scan *scans;
    struct column {
        struct stage stage; /* whose rows are the schedule's */
        const struct part *part;
    } * columns;
};

struct forecasting {
    struct graph_state *fitted; /* or NULL */
    struct machine **machines;
    struct runner *runners;
    uint64_t key;
    bool simulated;
};

static void *state_new(const struct op *op, struct graph_state *state, struct arena *arena)
{
    (void)state;
    const struct forecast *forecast = op->detail;
    const struct written *fitted = forecast->series->fitted;
    struct forecasting own = {fitted ? &plan_state_new(arena, &fitted->plan)->state : NULL,
                              NEW(arena, struct machine *, forecast->n_scans),
                              NEW(arena, struct runner, forecast->n_columns), 0, false};
    for (size_t k = 0; k < forecast->n_scans; k++)
        own.machines[k] = machine_new(arena, forecast->scans[k].program);
    for (size_t k = 0; k < forecast->n_columns; k++)
        own.runners[k] =
            (struct runner){&forecast->columns[k].stage,
                            .machine = machine_new(arena, forecast->columns[k].stage.program)};
    return COPY(arena, struct forecasting, &own, 1);
}

static bool restore(const struct op *op, struct graph_state *state)
{
    const struct series *series = ((const struct forecast *)op->detail)->series;
    struct graph_state *fitted = ((struct forecasting *)op_state(op, state))->fitted;
    if (fitted)
        graph_load_alike(fitted, state);
    for (size_t i = 0; fitted && i < series->n_carried; i++)
        state->values[series->carried[i].slot] = fitted->values[series->carried[i].fitted_slot];
    return true;
}

static void observe(const struct forecast *forecast, double *values)
{
    for (const struct column *column = forecast->columns;
         column < forecast->columns + forecast->n_columns; column++)
        vector_copy(column->part->n_rows, column->part->y, values + column->part->path);
}

/* A draw of the prior has no path yet, so its named quantities look back at the data. */
static bool set(const struct op *op, struct graph_state *state)
{
    observe(op->detail, state->values);
    return true;
}

/* The scans come later, and follow the observed responses. */
static size_t renew(const struct op *op, struct graph_state *state, struct fresh fresh)
{
    struct forecasting *own = op_state(op, state);
    own->key = fresh.key ? *fresh.key : own->key;
    own->simulated = false;
    observe(op->detail, state->values);
    return 0;
}

static void draw_batch(const struct forecast *forecast, struct forecasting *own, size_t batch,
                       struct random *random, double *values)
{
    const struct schedule *schedule = &forecast->series->schedule;
    size_t first = schedule->starts[batch], n = schedule->starts[batch + 1] - first;
    for (size_t k = 0; k < forecast->n_columns; k++) {
        const struct part *part = forecast->columns[k].part;
        own->runners[k].results = machine_forward(own->runners[k].machine, first, n);
        for (size_t i = 0; i < n; i++) {
            size_t row = schedule->rows[first + i];
            values[part->slot + row] = values[part->path + row] =
                runner_draw(&own->runners[k], i, random);
        }
    }
}

static size_t follow(const struct op *op, struct graph_state *state, struct query query,
                     double *out)
{
    (void)out;
    const struct forecast *forecast = op->detail;
    struct forecasting *own = op_state(op, state);
    bool simulated = query.quantity == QUANTITY_RESPONSE ||
                     (forecast->on_new_rows && query.quantity != QUANTITY_LOG_LIK_PAST);
    if (!forecast->n_columns || simulated == own->simulated)
        return 0;
    own->simulated = simulated;
    struct random random = random_stream(hash_text(own->key, "path"), 0);
    observe(forecast, state->values);
    for (size_t k = 0; k < forecast->n_scans; k++)
        machine_start(own->machines[k], state->values);
    for (size_t k = 0; k < forecast->n_columns; k++)
        machine_start(own->runners[k].machine, state->values);
    for (size_t batch = 0; batch < forecast->series->schedule.n_batches; batch++) {
        if (simulated)
            draw_batch(forecast, own, batch, &random, state->values);
        for (size_t k = 0; k < forecast->n_scans; k++)
            scan_batch(&forecast->scans[k], own->machines[k], batch, state->values);
    }
    return 0;
}

static void follow_for_cdf(const struct op *op, struct graph_state *state, struct query query,
                           const double *at, double *out)
{
    (void)at;
    follow(op, state, query, out);
}

static void add_column(struct written *written, struct forecast *forecast, struct part *part)
{
    const struct series *series = written->series;
    for (size_t p = 0; p < series->n_paths; p++)
        part->path = series->paths[p].member == part->member ? series->paths[p].slot : part->path;
    part->path = part->path ? part->path : graph_add_values(&written->graph, part->n_rows);
    struct column *column = PUSH(written->arena, forecast->columns, forecast->n_columns);
    *column = (struct column){part->stage, part};
    column->stage.program = program_select_rows(written->arena, part->stage.program,
                                                series->schedule.n_rows, series->schedule.rows);
}

static bool reads_a_state(const struct series *series, const struct program *program)
{
    for (const struct step *step = program->steps; step < program->steps + program->n_steps; step++)
        for (size_t s = 0; step_is_input(step) && s < series->n_states; s++)
            if (step->slot == series->states[s].slot)
                return true;
    return false;
}

bool series_add_op(struct written *written)
{
    static const struct op_type type = {state_new,          set,
                                        .restore = restore, .renew = renew,
                                        .evaluate = follow, .cdf = follow_for_cdf};
    const struct series *series = written->series;
    struct forecast *forecast = NEW(written->arena, struct forecast, 1);
    *forecast = (struct forecast){series, written->on_new_rows, .scans = NULL};
    for (struct part *part = written->parts;
         series->n_paths && part < written->parts + written->n_parts; part++) {
        bool is_column = part->kind == PART_LIKELIHOOD && part->member &&
                         part->n_rows == series->schedule.n_rows;
        if (part->type == &scan_op)
            *PUSH(written->arena, forecast->scans, forecast->n_scans) =
                *(const struct scan *)part->detail;
        else if (is_column)
            add_column(written, forecast, part);
        else if (!part->only_reported && reads_a_state(series, part->stage.program))
            return FAIL_AT(part->clause->statement, written->status,
                           "this needs all the rows before a simulation has drawn them, so the "
                           "model cannot predict\nwrite it without an index");
    }
    graph_add_op(&written->graph, (struct op){&type, forecast, .statement = -1});
    return true;
}
