/* A cyclic spline. Under a penalty on curvature, the sines and cosines of its period are
 * independent, and the j-th have an sd of 1 / j^2 (Wahba 1990, chapter 2). Its size counts them and
 * the mean. */
#include "formula/factor.h"
#include "formula/smooth.h"
#include "io/number.h"
#include "num/vector.h"

#include <math.h>

enum { MOST_SIZE = 201 };

/* The constants are the period, a factor for all the columns, and their means. */
enum { PERIOD, FACTOR, MEANS };

static double wave(double period, size_t j, double x)
{
    size_t turns = j / 2 + 1;
    double angle = 2 * M_PI * (double)turns * fmod(x, period) / period;
    return (j % 2 ? cos(angle) : sin(angle)) / (double)(turns * turns);
}

/* The ends of the data meet; but whole numbers that count months, hours or days go once round. */
static double usual_period(const struct distinct *distinct)
{
    static const double counts[] = {7, 12, 24, 52, 53, 60, 360, 365, 366};
    double least = distinct->values[0], most = distinct->values[distinct->count - 1];
    bool whole = least == 0 || least == 1;
    for (size_t i = 0; i < distinct->count; i++)
        whole &= distinct->values[i] == floor(distinct->values[i]);
    for (size_t i = 0; whole && i < LENGTH(counts); i++)
        if (most == counts[i] || most - least + 1 == counts[i])
            return counts[i];
    return most - least;
}

static double settle_period(struct frame *frame, const struct smooth *smooth,
                            const struct distinct *distinct)
{
    size_t count;
    const double *kept =
        fitted_constants_recall_list(frame->whole ? frame->whole : frame->fitted_constants,
                                     smooth->name, &count, &(struct status){0});
    if (smooth->period || (kept && count))
        return smooth->period ? smooth->period : kept[PERIOD];
    double period = usual_period(distinct);
    note(frame->status, "%s has the period %s, unless period = gives another", smooth->name,
         number_text(frame->arena, period));
    return period;
}

static size_t learn(struct frame *frame, const struct smooth *smooth, size_t size)
{
    struct arena *scratch = arena_new();
    struct distinct distinct = distinct_values(scratch, frame->n_rows, smooth->inputs[0]);
    size = MIN(size, distinct.count);
    size_t n;
    const size_t *rows = smooth_rows(scratch, frame, smooth, &n);
    double constants[MEANS + MOST_SIZE] = {0}, *column = NEW(scratch, double, n), squares = 0;
    if (size >= cyclic_spline.fewest) {
        constants[PERIOD] = settle_period(frame, smooth, &distinct);
        for (size_t j = 0; j < size / 2 * 2; j++) {
            for (size_t i = 0; i < n; i++)
                column[i] = wave(constants[PERIOD], j, smooth->inputs[0][rows[i]]);
            constants[MEANS + j] = vector_mean(n, column);
            squares += vector_variance(n, column);
        }
        constants[FACTOR] = 1 / sqrt(squares);
    }
    if (squares > 1e-20)
        fitted_constants_keep_numbers(frame->fitted_constants, smooth->name, MEANS + size / 2 * 2,
                                      constants);
    arena_free(scratch);
    return size < cyclic_spline.fewest ? size : size / 2 * 2 + 1;
}

static bool draw(struct frame *frame, struct smooth *smooth, struct plain_columns *plain)
{
    (void)plain;
    size_t count;
    const double *x = smooth->inputs[0],
                 *constants = fitted_constants_recall_list(frame->fitted_constants, smooth->name,
                                                           &count, frame->status);
    if (!constants || count <= MEANS || count > MEANS + MOST_SIZE)
        return fitted_constants_damaged(smooth->name, frame->status);
    smooth->n_columns = count - MEANS;
    smooth->size = smooth->n_columns + 1;
    double **columns = frame_allot(frame, smooth->n_columns, smooth->name);
    for (size_t j = 0; columns && j < smooth->n_columns; j++)
        for (size_t row = 0; row < frame->n_rows; row++)
            if (!isnan(x[row]))
                columns[j][row] =
                    constants[FACTOR] * (wave(constants[PERIOD], j, x[row]) - constants[MEANS + j]);
    smooth->columns = (const double **)columns;
    return columns;
}

const struct smooth_kind cyclic_spline = {3, 21, MOST_SIZE, 2, "distinct values", learn, draw};
