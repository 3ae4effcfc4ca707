/* te(x, z): the products of two natural splines, with a penalty along each (Wood 2006). Its size is
 * that of either. Each has orthogonal columns, so the penalties are diagonal. */
#include "formula/smooth.h"
#include "num/vector.h"

#include <math.h>

enum { MOST_SIZE = 22, LINE = 2 }; /* a constant and a slope come before a spline's columns */

struct margin {
    size_t count;
    const double *columns[MOST_SIZE]; /* the first is NULL, for ones */
};

static struct smooth margin_smooth(struct frame *frame, const struct smooth *smooth, size_t d)
{
    return (struct smooth){text_format(frame->arena, "margin %zu of %s", d + 1, smooth->name),
                           .inputs = {smooth->inputs[d]}};
}

static bool draw_margins(struct frame *frame, const struct smooth *smooth, struct margin margins[2])
{
    for (size_t d = 0; d < 2; d++) {
        struct smooth own = margin_smooth(frame, smooth, d);
        struct plain_columns line = {0};
        if (!natural_spline.draw(frame, &own, &line))
            return false;
        if (own.size > MOST_SIZE)
            return fitted_constants_damaged(own.name, frame->status);
        margins[d] = (struct margin){own.size, {NULL, line.items->values}};
        for (size_t j = LINE; j < own.size; j++)
            margins[d].columns[j] = own.columns[j - LINE];
    }
    return true;
}

static void release_margins(struct frame *frame, struct margin margins[2])
{
    for (size_t d = 0; d < 2; d++)
        frame_release(frame, margins[d].count - 1, margins[d].columns + 1);
}

static void fill_product(const struct frame *frame, const struct margin margins[2], size_t cell,
                         double *column)
{
    const double *factors[] = {margins[0].columns[cell % margins[0].count],
                               margins[1].columns[cell / margins[0].count]};
    vector_fill(frame->n_rows, 1, column);
    for (size_t d = 0; d < 2; d++)
        if (factors[d])
            vector_multiply(frame->n_rows, factors[d], column, column);
}

/* The constants are the root mean squares of each margin's columns, and the means of their
 * products.
 */
static size_t learn(struct frame *frame, const struct smooth *smooth, size_t size)
{
    size_t sizes[2], n, count = 0;
    for (size_t d = 0; d < 2; d++) {
        struct smooth own = margin_smooth(frame, smooth, d);
        if ((sizes[d] = natural_spline.learn(frame, &own, size)) < tensor_product.fewest)
            return sizes[d];
    }
    struct margin margins[2];
    if (!draw_margins(frame, smooth, margins))
        return size;
    double constants[MOST_SIZE * (MOST_SIZE + 2)],
        *column = NEW(frame->arena, double, frame->n_rows);
    arena_release(smooth_rows(frame->arena, frame, smooth, &n));
    for (size_t d = 0; d < 2; d++)
        for (const double **each = margins[d].columns; each < margins[d].columns + sizes[d]; each++)
            constants[count++] =
                *each ? sqrt(vector_dot(frame->n_rows, *each, *each) / (double)n) : 1;
    for (size_t cell = 0; cell < sizes[0] * sizes[1]; cell++) {
        fill_product(frame, margins, cell, column);
        constants[count++] = vector_sum(frame->n_rows, column) / (double)n;
    }
    fitted_constants_keep_numbers(frame->fitted_constants, smooth->name, count, constants);
    release_margins(frame, margins);
    arena_release(column);
    return MAX(sizes[0], sizes[1]);
}

static bool draw(struct frame *frame, struct smooth *smooth, struct plain_columns *plain)
{
    struct margin margins[2] = {0};
    if (!draw_margins(frame, smooth, margins))
        return false;
    size_t across = margins[0].count, n_cells = across * margins[1].count;
    const double *sizes = fitted_constants_recall_numbers(
        frame->fitted_constants, smooth->name, across + margins[1].count + n_cells, frame->status);
    double **room = sizes ? frame_allot(frame, n_cells - 1, smooth->name) : NULL;
    if (!room)
        return false;
    const double *means = sizes + across + margins[1].count;
    double *penalties = NEW(frame->arena, double, 2 * n_cells);
    smooth->size = MAX(across, margins[1].count);
    smooth->n_columns = 0;
    smooth->columns = NEW(frame->arena, const double *, n_cells);
    for (size_t cell = 1; cell < n_cells; cell++) {
        size_t i = cell % across, j = cell / across;
        double *column = room[cell - 1], scale = 1 / (sizes[i] * sizes[across + j]);
        fill_product(frame, margins, cell, column);
        for (size_t row = 0; row < frame->n_rows; row++)
            column[row] = isnan(smooth->inputs[0][row]) ? 0 : column[row] - means[cell];
        if (i < LINE && j < LINE) {
            const char *name = text_format(frame->arena, "[%zu]", plain->count + 1);
            plain->items[plain->count++] = (struct regressor){name, .values = column};
            continue;
        }
        vector_scale(frame->n_rows, scale, column);
        penalties[smooth->n_columns] = i < LINE ? 0 : pow(sizes[i], -2);
        penalties[n_cells + smooth->n_columns] = j < LINE ? 0 : pow(sizes[across + j], -2);
        smooth->columns[smooth->n_columns++] = column;
    }
    smooth->penalties[0] = penalties;
    smooth->penalties[1] = penalties + n_cells;
    release_margins(frame, margins);
    return true;
}

const struct smooth_kind tensor_product = {3,     7,   MOST_SIZE, M_SQRT2, "distinct values",
                                           learn, draw};
