/* s(x): a natural cubic spline, penalised by its integrated squared curvature (Green and Silverman
 * 1994, chapter 2), in the form of a mixed model. The penalised columns are orthogonal over the
 * data to each other and to straight lines.
 *
 * A curve is k numbers: its value and slope at the first knot, and its curvature at the inner ones.
 * Slopes and curvatures are per unit of the knots' span. Past the ends it goes straight on. */
#include "formula/factor.h"
#include "formula/smooth.h"
#include "num/cubics.h"
#include "num/linalg.h"
#include "num/sort.h"
#include "num/vector.h"

#include <math.h>

enum { FEWEST_KNOTS = 3, DEFAULT_KNOTS = 20, MOST_KNOTS = 200 };

/* The spline of one level of `by`, or of all the rows. Its columns are 0 in other rows. */
struct spline {
    size_t n;
    size_t *rows;
    double *x; /* in those rows */
    size_t k;
    const double *knots;
    uint32_t *piece; /* how many knots each x has passed */
    double *offset;  /* from the last of those, or else from the first */
};

static double width(const struct spline *spline, size_t knot)
{
    const double *knots = spline->knots;
    return (knots[knot + 1] - knots[knot]) / (knots[spline->k - 1] - knots[0]);
}

static void find_pieces(struct spline *spline)
{
    double span = spline->knots[spline->k - 1] - spline->knots[0];
    for (size_t i = 0; i < spline->n; i++) {
        size_t piece = spline->piece[i] =
            vector_count_below(spline->k, spline->knots, spline->x[i]);
        spline->offset[i] = (spline->x[i] - spline->knots[piece ? piece - 1 : 0]) / span;
    }
}

/* The k + 1 cubics start as zeros. */
static void find_cubics(const struct spline *spline, const double *curve, double *cubics)
{
    size_t k = spline->k;
    vector_copy(2, curve, cubics);
    vector_copy(2, curve, cubics + CUBIC_TERMS);
    for (size_t knot = 0; knot + 1 < k; knot++) {
        double h = width(spline, knot), *c = cubics + (knot + 1) * CUBIC_TERMS;
        double *next = c + CUBIC_TERMS;
        next[2] = knot + 2 < k ? curve[knot + 2] / 2 : 0;
        c[3] = (next[2] - c[2]) / (3 * h);
        next[1] = c[1] + h * (c[2] + next[2]);
        next[0] = c[0] + h * (c[1] + h * (c[2] + h * c[3]));
    }
}

static void draw_curve(const struct spline *spline, const double *curve, double *column)
{
    double cubics[(MOST_KNOTS + 1) * CUBIC_TERMS] = {0};
    find_cubics(spline, curve, cubics);
    for (size_t i = 0; i < spline->n; i++) {
        const double *c = cubics + (size_t)spline->piece[i] * CUBIC_TERMS, u = spline->offset[i];
        column[i] = c[0] + u * (c[1] + u * (c[2] + u * c[3]));
    }
}

/* Curves whose penalty matrix is the identity. */
static double *whitened_curves(struct arena *arena, const struct spline *spline)
{
    size_t k = spline->k, m = k - 2;
    double *penalty = NEW(arena, double, m *m), *curves = NEW(arena, double, m *k);
    for (size_t j = 0; j < m; j++) {
        penalty[j * m + j] = (width(spline, j) + width(spline, j + 1)) / 3;
        if (j)
            penalty[j * m + j - 1] = penalty[(j - 1) * m + j] = width(spline, j) / 6;
    }
    matrix_cholesky(m, penalty); /* it is diagonally dominant */
    for (size_t j = 0; j < m; j++) {
        curves[j * k + 2 + j] = 1;
        matrix_solve_lower_transposed(m, penalty, curves + j * k + 2);
    }
    return curves;
}

/* Take from each curve its least-squares line, and draw what is left. */
static void remove_lines(struct arena *arena, const struct spline *spline, double *curves,
                         double *drawn)
{
    size_t n = spline->n, k = spline->k;
    double *line = NEW(arena, double, k), *u = NEW(arena, double, n);
    line[1] = 1;
    draw_curve(spline, line, u);
    line[0] = -vector_mean(n, u);
    draw_curve(spline, line, u);
    for (size_t j = 0; j < k - 2; j++) {
        double *curve = curves + j * k, *column = drawn + j * n;
        draw_curve(spline, curve, column);
        curve[0] -= vector_mean(n, column);
        vector_axpy(k, -vector_dot(n, u, column) / vector_dot(n, u, u), line, curve);
        draw_curve(spline, curve, column);
    }
}

static bool learn_curves(struct arena *arena, const struct spline *spline, double *curves)
{
    size_t n = spline->n, k = spline->k, m = k - 2;
    double *drawn = NEW(arena, double, m *n);
    vector_copy(m * k, whitened_curves(arena, spline), curves);
    remove_lines(arena, spline, curves, drawn);
    return smooth_orthogonalise(m, n, drawn, k, curves);
}

static struct spline *spline_on(struct arena *arena, const struct frame *frame,
                                const struct smooth *smooth)
{
    struct spline spline = {.x = NEW(arena, double, frame->n_rows),
                            .piece = NEW(arena, uint32_t, frame->n_rows),
                            .offset = NEW(arena, double, frame->n_rows)};
    spline.rows = smooth_rows(arena, frame, smooth, &spline.n);
    for (size_t i = 0; i < spline.n; i++)
        spline.x[i] = smooth->inputs[0][spline.rows[i]];
    return COPY(arena, struct spline, &spline, 1);
}

/* The constants are the mean of x, k knots at quantiles of its distinct values, and k - 2 curves.
 */
static size_t learn(struct frame *frame, const struct smooth *smooth, size_t k)
{
    struct arena *scratch = arena_new();
    struct spline *spline = spline_on(scratch, frame, smooth);
    struct distinct distinct = distinct_values(scratch, spline->n, spline->x);
    k = spline->k = MIN(k, distinct.count);
    size_t count = 1 + k * (k - 1);
    double *constants = NEW(scratch, double, count), *knots = constants + 1;
    bool done = k >= FEWEST_KNOTS;
    if (done) {
        constants[0] = vector_mean(spline->n, spline->x);
        for (size_t j = 0; j < k; j++)
            knots[j] =
                sorted_quantile(distinct.count, distinct.values, (double)j / (double)(k - 1));
        spline->knots = knots;
        find_pieces(spline);
        done = learn_curves(scratch, spline, knots + k);
    }
    if (done)
        fitted_constants_keep_numbers(frame->fitted_constants, smooth->name, count, constants);
    arena_free(scratch);
    return k;
}

static const struct cubics *keep_cubics(struct frame *frame, const struct spline *spline)
{
    size_t k = spline->k, n_pieces = k + 2, size = n_pieces * CUBIC_TERMS;
    struct cubics cubics = {n_pieces, NEW(frame->arena, double, (k - 2) * size),
                            NEW(frame->arena, uint32_t, frame->n_rows),
                            NEW(frame->arena, double, frame->n_rows)};
    for (size_t j = 0; j < k - 2; j++)
        find_cubics(spline, spline->knots + k * (j + 1), cubics.terms + j * size);
    for (size_t row = 0; row < frame->n_rows; row++)
        cubics.piece[row] = (uint32_t)n_pieces - 1;
    for (size_t i = 0; i < spline->n; i++) {
        cubics.piece[spline->rows[i]] = spline->piece[i];
        cubics.offset[spline->rows[i]] = spline->offset[i];
    }
    return COPY(frame->arena, struct cubics, &cubics, 1);
}

/* Set the smooth's columns from its constants, and return those. */
static const double *draw_columns(struct frame *frame, struct spline *spline, struct smooth *smooth)
{
    size_t count;
    const double *constants =
        fitted_constants_recall_list(frame->fitted_constants, smooth->name, &count, frame->status);
    if (!constants)
        return NULL;
    size_t k = spline->k = (size_t)sqrt((double)count) + 1;
    if (k < FEWEST_KNOTS || k > MOST_KNOTS || count != 1 + k * (k - 1)) {
        fitted_constants_damaged(smooth->name, frame->status);
        return NULL;
    }
    double **columns = frame_allot(frame, k - 2, smooth->name);
    if (!columns)
        return NULL;
    spline->knots = constants + 1;
    find_pieces(spline);
    double *drawn = NEW(frame->arena, double, spline->n);
    for (size_t j = 0; j < k - 2; j++) {
        draw_curve(spline, spline->knots + k * (j + 1), drawn);
        for (size_t i = 0; i < spline->n; i++)
            columns[j][spline->rows[i]] = drawn[i];
    }
    arena_release(drawn);
    smooth->cubics = keep_cubics(frame, spline);
    smooth->size = k;
    smooth->n_columns = k - 2;
    smooth->columns = (const double **)columns;
    return constants;
}

static bool draw(struct frame *frame, struct smooth *smooth, struct plain_columns *plain)
{
    struct arena *scratch = arena_new();
    const double *constants = draw_columns(frame, spline_on(scratch, frame, smooth), smooth);
    arena_free(scratch);
    const double *line =
        constants ? smooth_centred(frame, smooth, smooth->inputs[0], constants[0]) : NULL;
    *plain = (struct plain_columns){1, {{"", .values = line}}};
    return line;
}

const struct smooth_kind natural_spline = {FEWEST_KNOTS,      DEFAULT_KNOTS, MOST_KNOTS, 2,
                                           "distinct values", learn,         draw};
