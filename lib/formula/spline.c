/* s(x): a natural cubic spline, penalised by its integrated squared curvature (Green and Silverman
 * 1994, chapter 2), in the form of a mixed model. The penalised columns are orthogonal over the
 * data to each other and to straight lines, smoothest first (Demmler and Reinsch 1975).
 *
 * A curve is k numbers: its value and slope at the first knot, and its curvature at the inner ones.
 * Slopes and curvatures are per unit of the knots' span. Past the ends it goes straight on. */
#include "formula/factor.h"
#include "formula/parts.h"
#include "lang/constant.h"
#include "num/cubics.h"
#include "num/linalg.h"
#include "num/sort.h"
#include "num/vector.h"

#include <math.h>
#include <string.h>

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
    double *white = whitened_curves(arena, spline), *drawn = NEW(arena, double, m *n);
    remove_lines(arena, spline, white, drawn);
    double *gram = NEW(arena, double, m *m), *sizes = NEW(arena, double, m);
    matrix_multiply_transposed(m, n, m, drawn, drawn, gram);
    if (!matrix_eigen(m, gram, sizes))
        return false;
    double scale = sqrt((double)n / vector_sum(m, sizes));
    for (size_t j = 0; j < m; j++) {
        double *curve = curves + j * k;
        vectors_combine(m, k, white, k, gram + (m - 1 - j) * m, curve);
        vector_scale(k, copysign(scale, curve[0]), curve); /* whatever sign LAPACK chose */
    }
    return vector_finite(m * k, curves);
}

/* The spline of the rows where x is not NaN. */
static struct spline spline_on(struct arena *arena, size_t n_rows, const struct smooth *smooth)
{
    struct spline spline = {.rows = NEW(arena, size_t, n_rows),
                            .x = NEW(arena, double, n_rows),
                            .piece = NEW(arena, uint32_t, n_rows),
                            .offset = NEW(arena, double, n_rows)};
    for (size_t row = 0; row < n_rows; row++) {
        spline.rows[spline.n] = row;
        spline.x[spline.n] = smooth->x[row];
        spline.n += !isnan(smooth->x[row]);
    }
    return spline;
}

/* The constants are the mean of x, k knots at quantiles of its distinct values, and k - 2 curves.
 * Sets spline->k, which is less if there are too few values. */
static bool learn(struct frame *frame, const char *name, struct spline *spline, size_t k)
{
    struct arena *scratch = arena_new();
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
        fitted_constants_keep_numbers(frame->fitted_constants, name, count, constants);
    arena_free(scratch);
    return done;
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
    smooth->n_columns = k - 2;
    smooth->columns = (const double **)columns;
    return constants;
}

static bool learn_first(struct frame *frame, const struct node *call, const char *name,
                        struct spline *spline, size_t k_given)
{
    bool learnt = learn(frame, name, spline, k_given ? k_given : DEFAULT_KNOTS);
    if (spline->k < FEWEST_KNOTS)
        return FAIL_AT(call, frame->status,
                       "%s needs at least %d distinct values, and has %zu\nuse an ordinary term",
                       name, FEWEST_KNOTS, spline->k);
    if (spline->k < k_given)
        note(frame->status, "%s has only %zu distinct values, so k is %zu", name, spline->k,
             spline->k);
    return learnt ||
           FAIL_AT(call, frame->status,
                   "the values of %s are spread too unevenly for a spline\ntransform them", name);
}

static bool add_spline(struct frame *frame, struct spline *spline, struct smooth smooth,
                       const char *prefix, struct predictor *predictor)
{
    const double *constants = draw_columns(frame, spline, &smooth);
    double **linear = constants ? frame_allot(frame, 1, smooth.name) : NULL;
    if (!linear)
        return false;
    for (size_t i = 0; i < spline->n; i++)
        linear[0][spline->rows[i]] = spline->x[i] - constants[0];
    *PUSH(frame->arena, predictor->columns, predictor->n_columns) =
        (struct regressor){smooth.name + strlen(prefix), .values = linear[0]};
    *PUSH(frame->arena, predictor->smooths, predictor->n_smooths) = smooth;
    return true;
}

static bool read_by(struct frame *frame, const struct node *node, size_t k, struct grouping *by)
{
    bool is_factor;
    if (!factor_is_meant(frame, node, &is_factor))
        return false;
    if (!is_factor)
        return frame_evaluate(frame, node) &&
               FAIL_AT(node, frame->status, "'by' must be a factor\nwrite by = factor(%s)",
                       node_text(frame->arena, node));
    if (!factor_from_labels(frame, node, by))
        return false;
    return by->levels.count * (k ? k : DEFAULT_KNOTS) <= DESIGN_MOST_COLUMNS ||
           FAIL_AT(node, frame->status,
                   "a spline for each of %zu levels passes the limit of %d columns",
                   by->levels.count, DESIGN_MOST_COLUMNS);
}

static const double *x_in_level(struct frame *frame, const double *x, const struct grouping *by,
                                size_t level)
{
    if (!by->level)
        return x;
    double *masked = NEW(frame->arena, double, frame->n_rows);
    for (size_t row = 0; row < frame->n_rows; row++)
        masked[row] = by->level[row] == level ? x[row] : NAN;
    return masked;
}

bool spline_build(struct frame *frame, const struct node *call, const char *prefix,
                  struct predictor *predictor)
{
    static const char *const names[] = {"x", "k", "by", NULL};
    const struct node *arguments[3];
    size_t k = 0;
    struct grouping by = {.levels.count = 1};
    if (!predictor_arguments(frame, call, names, arguments) ||
        (arguments[1] && !constant_count(arguments[1], &frame->scope, FEWEST_KNOTS, MOST_KNOTS, &k,
                                         frame->status)) ||
        (arguments[2] && !read_by(frame, arguments[2], k, &by)))
        return false;
    const double *x = frame_evaluate(frame, arguments[0]);
    bool done = x;
    for (size_t level = 0; done && level < by.levels.count; level++) {
        struct arena *scratch = arena_new();
        const char *suffix =
            by.level ? text_format(scratch, ":%s[%s]", by.name, by.levels.items[level]) : "";
        struct smooth smooth = {predictor_name_term(frame, call, prefix, arguments[0], suffix),
                                .x = x_in_level(frame, x, &by, level), .sized_by_user = k};
        struct spline spline = spline_on(scratch, frame->n_rows, &smooth);
        done = smooth.name &&
               (!frame->fitting || learn_first(frame, call, smooth.name, &spline, k)) &&
               add_spline(frame, &spline, smooth, prefix, predictor);
        arena_free(scratch);
    }
    return done;
}

void design_resize_smooth(struct design *design, struct smooth *smooth, size_t n_columns)
{
    struct frame *frame = design->frame;
    struct arena *scratch = arena_new();
    struct spline spline = spline_on(scratch, frame->n_rows, smooth);
    size_t room = smooth->n_columns + (DESIGN_MOST_CELLS - frame->n_cells) / frame->n_rows;
    size_t before = smooth->n_columns + 2, k = MIN(MIN(n_columns, room) + 2, MOST_KNOTS);
    if (k != before && learn(frame, smooth->name, &spline, k) && spline.k != before) {
        frame_release(frame, smooth->n_columns, smooth->columns);
        draw_columns(frame, &spline, smooth);
    }
    arena_free(scratch);
}
