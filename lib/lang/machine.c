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
    double *adjoints; /* derivatives of the caller's total; NULL if no input reaches the step */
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
            for (size_t row = 0; row < n; row++)
                cell->own[row] = machine->inputs[step->slot + step->index[first + row]];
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
            for (size_t row = 0; row < n; row++)
                gradient[step->slot + step->index[first + row]] += cell->adjoints[row];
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
