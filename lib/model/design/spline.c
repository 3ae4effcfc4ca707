/* s(x): a natural cubic spline, penalised by its integrated squared curvature (Green and Silverman
 * 1994, chapter 2), in the form of a mixed model. The penalised columns are orthogonal over the
 * data to each other and to straight lines, smoothest first (Demmler and Reinsch 1975).
 *
 * A curve is k numbers: its value and slope at the first knot, and its curvature at the inner ones.
 * Slopes and curvatures are per unit of the knots' span. Past the ends it goes straight on. */
#include "lang/constant.h"
#include "model/design/factor.h"
#include "model/design/parts.h"
#include "num/linalg.h"
#include "num/sort.h"
#include "num/vector.h"

#include <math.h>
#include <string.h>

enum { FEWEST_KNOTS = 3, DEFAULT_KNOTS = 20, MOST_KNOTS = 200 };

/* The spline of one level of `by`, or of all the rows. Its columns are 0 in other rows. */
struct spline {
    const struct node *call;
    const char *name;
    size_t n;
    size_t *rows;
    double *x; /* in those rows */
    size_t k;
    const double *knots;
    uint32_t *piece; /* how many knots each x has passed */
};

static double width(const struct spline *spline, size_t knot)
{
    const double *knots = spline->knots;
    return (knots[knot + 1] - knots[knot]) / (knots[spline->k - 1] - knots[0]);
}

static void find_pieces(struct spline *spline)
{
    for (size_t i = 0; i < spline->n; i++)
        spline->piece[i] = vector_count_below(spline->k, spline->knots, spline->x[i]);
}

static void draw_curve(const struct spline *spline, const double *curve, double *column)
{
    size_t k = spline->k;
    double cubics[MOST_KNOTS + 1][4] = {{curve[0], curve[1]}, {curve[0], curve[1]}};
    for (size_t knot = 0; knot + 1 < k; knot++) {
        double h = width(spline, knot), *c = cubics[knot + 1], *next = cubics[knot + 2];
        next[2] = knot + 2 < k ? curve[knot + 2] / 2 : 0;
        c[3] = (next[2] - c[2]) / (3 * h);
        next[1] = c[1] + h * (c[2] + next[2]);
        next[0] = c[0] + h * (c[1] + h * (c[2] + h * c[3]));
    }
    double span = spline->knots[k - 1] - spline->knots[0];
    for (size_t i = 0; i < spline->n; i++) {
        size_t piece = spline->piece[i];
        const double *c = cubics[piece];
        double u = (spline->x[i] - spline->knots[piece ? piece - 1 : 0]) / span;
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

/* The constants are the mean of x, k knots at quantiles of its distinct values, and k - 2 curves.
 */
static bool learn(struct frame *frame, struct spline *spline, size_t k_given)
{
    struct distinct distinct = distinct_values(frame->arena, spline->n, spline->x);
    if (distinct.count < FEWEST_KNOTS)
        return FAIL_AT(spline->call, frame->status,
                       "%s needs at least %d distinct values, and has %zu\nuse an ordinary term",
                       spline->name, FEWEST_KNOTS, distinct.count);
    size_t k = spline->k = MIN(k_given ? k_given : DEFAULT_KNOTS, distinct.count);
    if (k < k_given)
        note(frame->status, "%s has only %zu distinct values, so k is %zu", spline->name, k, k);
    size_t count = 1 + k * (k - 1);
    double *constants = NEW(frame->arena, double, count), *knots = constants + 1;
    constants[0] = vector_mean(spline->n, spline->x);
    for (size_t j = 0; j < k; j++)
        knots[j] = sorted_quantile(distinct.count, distinct.values, (double)j / (double)(k - 1));
    distinct_release(&distinct);
    spline->knots = knots;
    find_pieces(spline);
    struct arena *scratch = arena_new();
    bool done = learn_curves(scratch, spline, knots + k);
    arena_free(scratch);
    if (!done)
        return FAIL_AT(spline->call, frame->status,
                       "the values of %s are spread too unevenly for a spline\ntransform them",
                       spline->name);
    memo_keep_numbers(frame->memo, spline->name, count, constants);
    return true;
}

static bool add_spline(struct frame *frame, struct spline *spline, const char *prefix,
                       struct predictor *predictor)
{
    size_t count;
    const double *constants = memo_recall_list(frame->memo, spline->name, &count, frame->status);
    if (!constants)
        return false;
    size_t k = spline->k = (size_t)sqrt((double)count) + 1;
    if (k < FEWEST_KNOTS || k > MOST_KNOTS || count != 1 + k * (k - 1))
        return memo_damaged(spline->name, frame->status);
    double **columns = frame_allot(frame, k - 1, spline->name);
    if (!columns)
        return false;
    spline->knots = constants + 1;
    find_pieces(spline);
    double *drawn = NEW(frame->arena, double, spline->n), *linear = columns[k - 2];
    for (size_t j = 0; j < k - 2; j++) {
        draw_curve(spline, spline->knots + k * (j + 1), drawn);
        for (size_t i = 0; i < spline->n; i++)
            columns[j][spline->rows[i]] = drawn[i];
    }
    arena_release(drawn);
    for (size_t i = 0; i < spline->n; i++)
        linear[spline->rows[i]] = spline->x[i] - constants[0];
    *PUSH(frame->arena, predictor->columns, predictor->n_columns) =
        (struct regressor){spline->name + strlen(prefix), .values = linear};
    *PUSH(frame->arena, predictor->smooths, predictor->n_smooths) =
        (struct smooth){spline->name, k - 2, .columns = (const double **)columns};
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

static void choose_rows(const struct frame *frame, const double *x, const struct grouping *by,
                        size_t level, struct spline *spline)
{
    spline->n = 0;
    for (size_t row = 0; row < frame->n_rows; row++) {
        if (by->level && by->level[row] != level)
            continue;
        spline->rows[spline->n] = row;
        spline->x[spline->n++] = x[row];
    }
}

bool spline_build(struct frame *frame, const struct node *call, const char *prefix,
                  struct predictor *predictor)
{
    static const char *const names[] = {"x", "k", "by", NULL};
    const struct node *arguments[3];
    size_t k = 0, n = frame->n_rows;
    struct grouping by = {.levels.count = 1};
    if (!predictor_arguments(frame, call, names, arguments) ||
        (arguments[1] && !constant_count(arguments[1], &frame->scope, FEWEST_KNOTS, MOST_KNOTS, &k,
                                         frame->status)) ||
        (arguments[2] && !read_by(frame, arguments[2], k, &by)))
        return false;
    const double *x = frame_evaluate(frame, arguments[0]);
    struct arena *scratch = arena_new();
    struct spline spline = {.call = call,
                            .rows = NEW(scratch, size_t, n),
                            .x = NEW(scratch, double, n),
                            .piece = NEW(scratch, uint32_t, n)};
    bool done = x;
    for (size_t level = 0; done && level < by.levels.count; level++) {
        const char *suffix =
            by.level ? text_format(scratch, ":%s[%s]", by.name, by.levels.items[level]) : "";
        choose_rows(frame, x, &by, level, &spline);
        spline.name = predictor_name_term(frame, call, prefix, arguments[0], suffix);
        done = spline.name && (!frame->fitting || learn(frame, &spline, k)) &&
               add_spline(frame, &spline, prefix, predictor);
    }
    arena_free(scratch);
    return done;
}
