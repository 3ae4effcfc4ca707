/* Every kernel sees whole arrays. So a scalar that meets rows is spread over a block once in a run,
 * and its derivative gathers in the lanes of a block, which are added up once at the end. */
#include "lang/machine.h"

#include "base/simd.h"
#include "lang/tape.h"
#include "num/vector.h"

#include <string.h>

enum { LANES = 8 }; /* doubles in a cache line */

/* The state of one step. */
struct cell {
    const struct step *step;
    const struct cell *arguments[MOST_ARGUMENTS];
    const double *values; /* `own`, or part of the data or of the inputs */
    double *own;
    double *adjoints;    /* derivatives of the caller's total; NULL if no input reaches the step */
    const uint8_t *runs; /* of an index; or NULL */
    bool spread;
};

struct cells {
    size_t count;
    struct cell **items;
    double *adjoints; /* of them all, together so as to be cleared at once */
};

struct machine {
    const struct program *program;
    size_t width; /* the most rows in a block, in whole cache lines */
    struct cell *cells;
    struct cells scalars, data, rows;
    const double **results;
    const double *inputs;
    size_t first, n; /* the last block */
};

static void give_adjoints(struct arena *arena, size_t width, struct cells *cells)
{
    cells->adjoints = arena_vector(arena, cells->count * width);
    for (size_t i = 0; i < cells->count; i++)
        cells->items[i]->adjoints = cells->adjoints + i * width;
}

static struct cells *cells_of(struct machine *machine, const struct step *step)
{
    if (step->stage == STAGE_DATA && step->data)
        return &machine->data;
    if (step->stage & STAGE_SCALAR)
        return step->stage == STAGE_ROWS ? &machine->rows : &machine->scalars;
    return NULL;
}

/* Sorted rows read one input for a long stretch, or consecutive ones, as lags do. Those need no
 * gather, and their sums need not wait on each other. Gives the run from each row. */
static const uint8_t *find_runs(struct arena *arena, const uint32_t *index, size_t n_rows)
{
    enum { LEAST_MEAN_RUN = 8 };
    uint8_t *runs = NEW(arena, uint8_t, n_rows);
    for (size_t row = n_rows; row--;) {
        uint32_t stride = row + 1 < n_rows ? index[row + 1] - index[row] : 2;
        bool goes_on =
            stride <= 1 && runs[row + 1] > 1 && index[row + 2] - index[row + 1] == stride;
        runs[row] = (uint8_t)(goes_on ? MIN(runs[row + 1] + 1, BLOCK) : 1 + (stride <= 1));
    }
    size_t count = 0;
    for (size_t row = 0; row < n_rows; row += runs[row])
        count++;
    if (count * LEAST_MEAN_RUN <= n_rows)
        return runs;
    arena_release(runs);
    return NULL;
}

struct machine *machine_new(struct arena *arena, const struct program *program)
{
    struct machine *machine = NEW(arena, struct machine, 1);
    size_t width = (MIN(MAX(program->n_rows, 1), BLOCK) + LANES - 1) / LANES * LANES;
    *machine = (struct machine){.program = program,
                                .width = width,
                                .cells = NEW(arena, struct cell, program->n_steps),
                                .results = NEW(arena, const double *, program->n_results)};
    double *blocks = arena_vector(arena, program->n_steps * width);
    for (size_t i = 0; i < program->n_steps; i++) {
        const struct step *step = &program->steps[i];
        struct cell *cell = &machine->cells[i];
        cell->step = step;
        cell->runs = step->index ? find_runs(arena, step->index, program->n_rows) : NULL;
        cell->values = cell->own = blocks + i * width;
        vector_fill(width, step->value, cell->own);
        for (size_t k = 0; step->function && k < MOST_ARGUMENTS; k++) {
            cell->arguments[k] = &machine->cells[step->arguments[k]];
            machine->cells[step->arguments[k]].spread |= step->stage == STAGE_ROWS;
        }
        struct cells *cells = cells_of(machine, step);
        if (cells)
            *PUSH(arena, cells->items, cells->count) = cell;
    }
    give_adjoints(arena, width, &machine->scalars);
    give_adjoints(arena, width, &machine->rows);
    return machine;
}

#define OF_ARGUMENTS(cell, member)                                                                 \
    {                                                                                              \
        (cell)->arguments[0]->member, (cell)->arguments[1]->member, (cell)->arguments[2]->member,  \
            (cell)->arguments[3]->member                                                           \
    }

INLINE void evaluate(const struct cell *cell, size_t n)
{
    const double *arguments[] = OF_ARGUMENTS(cell, values);
    function_evaluate(cell->step->function, n, arguments, cell->own);
}

INLINE void derive(const struct cell *cell, size_t n)
{
    const double *arguments[] = OF_ARGUMENTS(cell, values);
    double *sums[] = OF_ARGUMENTS(cell, adjoints);
    function_derive(cell->step->function, n, arguments, cell->values, cell->adjoints, sums);
}

INLINE void add(size_t n, const double *x, double *sums)
{
    if (n == 1)
        *sums += *x;
    else
        vector_axpy(n, 1, x, sums);
}

static void clear_adjoints(const struct machine *machine, const struct cells *cells)
{
    memset(cells->adjoints, 0, cells->count * machine->width * sizeof(double));
}

void machine_start(struct machine *machine, const double *inputs)
{
    machine->inputs = inputs;
    clear_adjoints(machine, &machine->scalars);
    for (size_t i = 0; i < machine->scalars.count; i++) {
        struct cell *cell = machine->scalars.items[i];
        if (cell->step->function)
            evaluate(cell, 1);
        else
            cell->own[0] = inputs[cell->step->slot];
        if (cell->spread)
            vector_fill(machine->width, cell->own[0], cell->own);
    }
}

static void gather(struct cell *cell, const double *inputs, size_t first, size_t n)
{
    const uint32_t *index = cell->step->index + first;
    cell->values = cell->own;
    if (!cell->runs) {
        for (size_t row = 0; row < n; row++)
            cell->own[row] = inputs[index[row]];
        return;
    }
    for (size_t row = 0, count; row < n; row += count) {
        count = MIN(cell->runs[first + row], n - row);
        if (index[row + count - 1] == index[row])
            vector_fill(count, inputs[index[row]], cell->own + row);
        else if (count < n)
            vector_copy(count, inputs + index[row], cell->own + row);
        else
            cell->values = inputs + *index;
    }
}

static void scatter(const struct cell *cell, double *gradient, size_t first, size_t n)
{
    const uint32_t *index = cell->step->index + first;
    if (!cell->runs) {
        for (size_t row = 0; row < n; row++)
            gradient[index[row]] += cell->adjoints[row];
        return;
    }
    for (size_t row = 0, count; row < n; row += count) {
        count = MIN(cell->runs[first + row], n - row);
        if (index[row + count - 1] == index[row])
            gradient[index[row]] += vector_sum(count, cell->adjoints + row);
        else
            vector_axpy(count, 1, cell->adjoints + row, gradient + index[row]);
    }
}

const double *const *machine_forward(struct machine *machine, size_t first, size_t n)
{
    machine->first = first;
    machine->n = n;
    for (size_t i = 0; i < machine->data.count; i++)
        machine->data.items[i]->values = machine->data.items[i]->step->data + first;
    for (size_t i = 0; i < machine->rows.count; i++) {
        struct cell *cell = machine->rows.items[i];
        const struct step *step = cell->step;
        if (step->function)
            evaluate(cell, n);
        else if (!step->index)
            cell->values = machine->inputs + step->slot + first;
        else
            gather(cell, machine->inputs + step->slot, first, n);
    }
    for (size_t k = 0; k < machine->program->n_results; k++)
        machine->results[k] = machine->cells[machine->program->results[k]].values;
    return machine->results;
}

void machine_backward(struct machine *machine, const double *const *partials, double *gradient)
{
    size_t first = machine->first, n = machine->n;
    clear_adjoints(machine, &machine->rows);
    for (size_t k = 0; k < machine->program->n_results; k++) {
        const struct cell *cell = &machine->cells[machine->program->results[k]];
        if (partials[k] && cell->step->stage == STAGE_ROWS)
            add(n, partials[k], cell->adjoints);
        else if (partials[k] && cell->step->stage == STAGE_SCALAR)
            cell->adjoints[0] += partials[k][0];
    }
    for (size_t i = machine->rows.count; i--;) {
        const struct cell *cell = machine->rows.items[i];
        const struct step *step = cell->step;
        if (step->function)
            derive(cell, n);
        else if (!step->index)
            add(n, cell->adjoints, gradient + step->slot + first);
        else
            scatter(cell, gradient + step->slot, first, n);
    }
}

void machine_finish(struct machine *machine, double *gradient)
{
    for (size_t i = machine->scalars.count; i--;) {
        const struct cell *cell = machine->scalars.items[i];
        if (cell->spread)
            cell->adjoints[0] = vector_sum(machine->width, cell->adjoints);
        if (cell->step->function)
            derive(cell, 1);
        else
            gradient[cell->step->slot] += cell->adjoints[0];
    }
}
