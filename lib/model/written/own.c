/* The rows that have elements of their own get copies of the stages that lead from those elements
 * to the likelihood, narrowed to an item for each such row. The integrals run only through those.
 */
#include "model/written/own.h"

#include "base/hash.h"
#include "dist/domain.h"
#include "model/written/hidden.h"
#include "num/special.h"
#include "num/trapezoid.h"
#include "num/vector.h"

struct narrowed {
    const struct part *part;
    struct stage stage;
    size_t *elements; /* of the part, for each item */
    bool *owned;      /* for a parameter, whether each item's element is its own */
};

/* A parameter is one dimension of each row's integral. Any beyond those stay as they were drawn. */
struct own {
    size_t n_items, *rows;
    size_t *before; /* for each row and the end, how many items come before it */
    size_t n_steps, dimension;
    struct narrowed *steps;                       /* in the order of the parts */
    size_t parameters[TRAPEZOID_MOST_DIMENSIONS]; /* among those */
};

struct own_workspace {
    double *values; /* the graph's */
    const struct own *own;
    struct runner *runners; /* of the steps */
    double *drawn;          /* for each dimension and item, the value that the draw had */

    /* The items that are being integrated. */
    size_t from, count;
    struct interval ranges[TRAPEZOID_MOST_DIMENSIONS][BLOCK];
};

static void *state_new(const struct op *op, struct graph_state *state, struct arena *arena)
{
    const struct own *own = op->detail;
    struct own_workspace *work = NEW(arena, struct own_workspace, 1);
    *work = (struct own_workspace){state->values, own, NEW(arena, struct runner, own->n_steps),
                                   .drawn = NEW(arena, double, own->dimension * own->n_items)};
    for (size_t s = 0; s < own->n_steps; s++) {
        const struct stage *stage = &own->steps[s].stage;
        work->runners[s] = (struct runner){stage, .machine = machine_new(arena, stage->program)};
    }
    return work;
}

static double *value_of(const struct own_workspace *work, const struct narrowed *step, size_t item)
{
    return work->values + step->part->slot + step->elements[item];
}

/* Compute a step for the present items. A quantity is stored, for the steps after it. */
static const struct runner *run_step(const struct own_workspace *work, size_t s)
{
    const struct narrowed *step = &work->own->steps[s];
    struct runner *runner = &work->runners[s];
    runner_forward_some(runner, work->values, work->from, work->count);
    for (size_t i = 0; step->part->kind == PART_QUANTITY && i < work->count; i++)
        *value_of(work, step, work->from + i) = runner_result(runner, RESULT_VALUE, i);
    return runner;
}

static size_t renew(const struct op *op, struct graph_state *state, struct fresh fresh)
{
    struct own_workspace *work = op_state(op, state);
    const struct own *own = work->own;
    if (!fresh.key)
        return 0;
    for (size_t d = 0; d < own->dimension; d++)
        for (size_t item = 0; item < own->n_items; item++)
            work->drawn[d * own->n_items + item] =
                *value_of(work, &own->steps[own->parameters[d]], item);
    struct random random = random_stream(hash_text(*fresh.key, "own"), 0);
    for (work->from = 0; work->from < own->n_items; work->from += BLOCK) {
        work->count = MIN(BLOCK, own->n_items - work->from);
        for (size_t s = 0; s < own->n_steps; s++) {
            const struct narrowed *step = &own->steps[s];
            const struct runner *runner =
                step->part->kind == PART_LIKELIHOOD ? NULL : run_step(work, s);
            for (size_t i = 0; step->owned && i < work->count; i++)
                if (step->owned[work->from + i])
                    *value_of(work, step, work->from + i) = runner_draw(runner, i, &random);
        }
    }
    return 0;
}

/* Of the rows and their own elements, unconstrained. Where an element is not the row's own, its
 * coordinate is a standard normal that nothing depends on. */
static void log_joint(void *context, const double *x, double *logs)
{
    const struct own_workspace *work = context;
    const struct own *own = work->own;
    vector_fill(work->count, 0, logs);
    for (size_t d = 0; d < own->dimension; d++, x += work->count) {
        const struct narrowed *step = &own->steps[own->parameters[d]];
        for (size_t i = 0; i < work->count; i++) {
            struct interval range = work->ranges[d][i];
            struct constrained point = constrain(x[i], range.lower, range.upper);
            bool owned = step->owned[work->from + i];
            if (owned)
                *value_of(work, step, work->from + i) = point.value;
            logs[i] += owned ? point.log_jacobian : -x[i] * x[i] / 2 - LOG_SQRT_2PI;
        }
    }
    for (size_t s = 0; s < own->n_steps; s++) {
        const bool *owned = own->steps[s].owned;
        double terms[BLOCK] = {0};
        runner_add_pointwise(run_step(work, s), work->count, terms);
        for (size_t i = 0; i < work->count; i++)
            logs[i] += !owned || owned[work->from + i] ? terms[i] : 0;
    }
}

/* Set the ranges of one dimension, and its coordinates where the draw had them. */
static void start(struct own_workspace *work, size_t d, double *x)
{
    const double edge = 30; /* for a value that was rounded to an end of its range */
    const struct own *own = work->own;
    const struct runner *runner = run_step(work, own->parameters[d]);
    for (size_t i = 0; i < work->count; i++) {
        struct interval range = {runner_result(runner, RESULT_FLOOR, i),
                                 runner_result(runner, RESULT_CEILING, i)};
        double drawn = work->drawn[d * own->n_items + work->from + i];
        work->ranges[d][i] = range;
        x[i] = own->steps[own->parameters[d]].owned[work->from + i]
                   ? unconstrain(drawn, range.lower, range.upper)
                   : 0;
        if (!isfinite(x[i]))
            x[i] = drawn > range.lower && isfinite(range.lower) ? edge : -edge;
    }
}

/* It leaves the fresh elements as they were. */
static void integrate(struct own_workspace *work, double *logs)
{
    const struct own *own = work->own;
    double x[TRAPEZOID_MOST_DIMENSIONS * BLOCK], fresh[TRAPEZOID_MOST_DIMENSIONS][BLOCK] = {{0}};
    for (size_t d = 0; d < own->dimension; d++) {
        start(work, d, x + d * work->count);
        for (size_t i = 0; i < work->count; i++)
            fresh[d][i] = *value_of(work, &own->steps[own->parameters[d]], work->from + i);
    }
    trapezoid_integrate(&(struct integrands){work->count, own->dimension, false, log_joint, work},
                        x, logs);
    for (size_t d = 0; d < own->dimension; d++)
        for (size_t i = 0; i < work->count; i++)
            *value_of(work, &own->steps[own->parameters[d]], work->from + i) = fresh[d][i];
    for (size_t s = 0; s < own->n_steps; s++)
        run_step(work, s);
}

/* It replaces the log likelihoods that the ops before it have found. */
static size_t evaluate(const struct op *op, struct graph_state *state, struct query query,
                       double *out)
{
    struct own_workspace *work = op_state(op, state);
    const struct own *own = work->own;
    size_t first = query.first,
           end = query.quantity >= QUANTITY_LOG_LIK ? own->before[first + query.count] : 0;
    for (work->from = own->before[first]; work->from < end; work->from += BLOCK) {
        double logs[BLOCK];
        work->count = MIN(BLOCK, end - work->from);
        integrate(work, logs);
        for (size_t i = 0; i < work->count; i++)
            out[own->rows[work->from + i] - first] = logs[i];
    }
    return 0;
}

/* Add a step for a part whose items are the elements that the rows have; NULL means the rows. */
static struct narrowed *add_step(struct arena *arena, struct own *own, const struct part *part,
                                 const uint32_t *by_row)
{
    struct narrowed *step = PUSH(arena, own->steps, own->n_steps);
    *step = (struct narrowed){part, part->stage, .elements = NEW(arena, size_t, own->n_items)};
    for (size_t item = 0; item < own->n_items; item++)
        step->elements[item] = by_row ? by_row[own->rows[item]] : own->rows[item];
    step->stage.count = own->n_items;
    step->stage.program =
        program_select_rows(arena, part->stage.program, own->n_items, step->elements);
    return step;
}

static void add_steps(const struct written *written, struct own *own, const struct part *part,
                      const struct locals *locals)
{
    if (part->kind == PART_LIKELIHOOD)
        add_step(written->arena, own, part, NULL);
    for (const struct local *local = locals->items; local < locals->items + locals->count;
         local++) {
        if (part == local->part) {
            own->parameters[own->dimension++] = own->n_steps;
            struct narrowed *step = add_step(written->arena, own, part, local->by_row);
            step->owned = NEW(written->arena, bool, own->n_items);
            for (size_t item = 0; item < own->n_items; item++)
                step->owned[item] = local->lone[step->elements[item]];
        } else if (quantity_follows(written, part, local->part)) {
            add_step(written->arena, own, part, local->by_row);
            return;
        }
    }
}

void written_leave_out(struct model *model, const struct model *whole)
{
    const struct written *written = (const struct written *)model;
    struct arena *arena = written->arena;
    for (size_t i = 0; i < written->n_parts; i++)
        if (written->parts[i].hidden)
            written->parts[i].hidden->leaves_out = true;
    struct locals locals = locals_find(written, (const struct written *)whole);
    size_t n_rows = model->observations.n_rows;
    struct own own = {.before = NEW(arena, size_t, n_rows + 1)};
    for (size_t row = 0; row < n_rows; row++) {
        bool any = false;
        for (size_t d = 0; d < locals.count; d++)
            any |= locals.items[d].lone[locals.items[d].by_row[row]];
        if (any)
            *PUSH(arena, own.rows, own.n_items) = row;
        own.before[row + 1] = own.n_items;
    }
    if (!own.n_items)
        return;
    for (size_t i = 0; i < written->n_parts; i++)
        add_steps(written, &own, &written->parts[i], &locals);
    static const struct op_type type = {state_new, .renew = renew, .evaluate = evaluate};
    graph_add_op(model->plan->graph,
                 (struct op){&type, COPY(arena, struct own, &own, 1), .statement = -1});
}
