/* poly(x, degree): polynomials that are orthonormal over the rows of the fit, as R's are. */
#include "formula/factor.h"
#include "formula/parts.h"
#include "lang/constant.h"
#include "num/vector.h"

#include <math.h>

enum { MOST_DEGREE = 25 };

/* The constants are the mean of x, then b[0], a[0], b[1], a[1], ..., b[degree] of the recurrence
 *     b[k + 1] p[k + 1] = (x - mean - a[k]) p[k] - b[k] p[k - 1],   p[0] = 1 / b[0]
 * (Forsythe 1957). If `learn`, each is set just before it is needed. */
static void recur(struct frame *frame, const double *x, size_t degree, double *constants,
                  bool learn, double **columns)
{
    size_t n = frame->n_rows;
    if (learn) {
        constants[0] = vector_mean(n, x);
        constants[1] = sqrt((double)n);
    }
    double mean = constants[0], *flat = NEW(frame->arena, double, n);
    vector_fill(n, 1 / constants[1], flat);
    const double *before = NULL, *last = flat;
    for (size_t k = 0; k < degree; before = last, last = columns[k++]) {
        double *b = &constants[1 + 2 * k], *a = b + 1, *next_b = b + 2, *next = columns[k];
        for (size_t row = 0; learn && row < n; row++)
            *a += (x[row] - mean) * last[row] * last[row];
        for (size_t row = 0; row < n; row++)
            next[row] = (x[row] - mean - *a) * last[row] - (before ? *b * before[row] : 0);
        if (learn)
            *next_b = sqrt(vector_dot(n, next, next));
        vector_scale(n, 1 / *next_b, next);
    }
    arena_release(flat);
}

static bool fill_orthogonal(struct frame *frame, const struct node *call, const double *x,
                            size_t degree, double **columns)
{
    const char *name = node_text(frame->arena, call);
    size_t count = 2 * degree + 2;
    if (frame->fitting) {
        struct distinct distinct = distinct_values(frame->arena, frame->n_rows, x);
        distinct_release(&distinct);
        if (degree >= distinct.count)
            return FAIL_AT(call, frame->status,
                           "the degree must be less than the number of distinct values, %zu",
                           distinct.count);
        double *constants = NEW(frame->arena, double, count);
        recur(frame, x, degree, constants, true, columns);
        fitted_constants_keep_numbers(frame->fitted_constants, name, count, constants);
        return true;
    }
    const double *kept =
        fitted_constants_recall_numbers(frame->fitted_constants, name, count, frame->status);
    if (kept)
        recur(frame, x, degree, COPY(frame->arena, double, kept, count), false, columns);
    return kept;
}

bool poly_build(struct frame *frame, const struct node *call, struct regressors *columns)
{
    static const char *const names[] = {"x", "degree", "raw", NULL};
    const struct node *arguments[3];
    size_t degree;
    bool raw = false;
    if (!node_arguments(call, names, 2, arguments, frame->status) ||
        !constant_count(arguments[1], &frame->scope, 1, MOST_DEGREE, &degree, frame->status) ||
        !constant_switch(arguments[2], &frame->scope, &raw, frame->status))
        return false;
    const char *name = node_text(frame->arena, call);
    const double *x = frame_evaluate(frame, arguments[0]);
    double **room = x ? frame_allot(frame, degree, name) : NULL;
    if (!room || (!raw && !fill_orthogonal(frame, call, x, degree, room)))
        return false;
    for (size_t k = 0; raw && k < degree; k++)
        for (size_t row = 0; row < frame->n_rows; row++)
            room[k][row] = k ? room[k - 1][row] * x[row] : x[row];
    return regressors_add_numbered(frame, name, degree, room, columns);
}
