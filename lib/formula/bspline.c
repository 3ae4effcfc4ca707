/* bs() and ns(): the regression splines of R's package splines, with the same columns. */
#include "formula/parts.h"
#include "lang/constant.h"
#include "num/sort.h"
#include "num/vector.h"

#include <math.h>

enum {
    CUBIC = 3,
    MOST_DEGREE = 9,
    MOST_INNER = 200,
    MOST_FUNCTIONS = MOST_INNER + MOST_DEGREE + 1
};

struct bsplines {
    size_t degree, count;
    double knots[MOST_FUNCTIONS + MOST_DEGREE + 1]; /* each end is there degree + 1 times */
};

/* A derivative of each function, by de Boor's (1972) recurrence. Past the ends, the outer pieces go
 * on. */
static void evaluate(const struct bsplines *basis, size_t derivative, double x, double *values)
{
    const double *t = basis->knots;
    size_t piece = basis->degree;
    while (piece + 1 < basis->count && t[piece + 1] <= x)
        piece++;
    vector_fill(basis->count, 0, values);
    values[piece] = 1;
    for (size_t d = 1; d <= basis->degree; d++) {
        bool derives = d + derivative > basis->degree;
        for (size_t j = piece + 1 - d; j <= piece; j++) {
            double share = values[j] / (t[j + d] - t[j]);
            values[j - 1] += share * (derives ? -(double)d : t[j + d] - x);
            values[j] = share * (derives ? (double)d : x - t[j]);
        }
    }
}

/* Householder's reflections, which take the curvatures at the two ends to the first two axes. */
struct mirrors {
    double normals[2][MOST_FUNCTIONS];
};

static void reflect(const struct mirrors *mirrors, size_t n_mirrors, size_t n, double *values)
{
    for (size_t k = 0; k < n_mirrors; k++) {
        const double *normal = mirrors->normals[k];
        vector_axpy(n - k, -vector_dot(n - k, normal + k, values + k) / normal[k], normal + k,
                    values + k);
    }
}

/* The first function is left out, since the intercept stands for it. */
static void find_mirrors(const struct bsplines *basis, struct mirrors *mirrors)
{
    size_t n = basis->count - 1;
    for (size_t k = 0; k < 2; k++) {
        double curvatures[MOST_FUNCTIONS], *normal = mirrors->normals[k];
        evaluate(basis, 2, basis->knots[k ? basis->count : 0], curvatures);
        vector_copy(n, curvatures + 1, normal);
        reflect(mirrors, k, n, normal);
        double length = sqrt(vector_dot(n - k, normal + k, normal + k));
        vector_scale(n - k, 1 / (normal[k] < 0 ? -length : length), normal + k);
        normal[k] += 1;
    }
}

/* A natural spline goes straight on past its ends. */
static void evaluate_natural(const struct bsplines *basis, const struct mirrors *mirrors, double x,
                             double *values)
{
    double within = fmin(fmax(x, basis->knots[0]), basis->knots[basis->count]);
    double slopes[MOST_FUNCTIONS];
    evaluate(basis, 0, within, values);
    if (within != x) {
        evaluate(basis, 1, within, slopes);
        vector_axpy(basis->count, x - within, slopes, values);
    }
    reflect(mirrors, 2, basis->count - 1, values + 1);
}

enum { X, DF, KNOTS, DEGREE_OR_ENDS, ENDS, N_ARGUMENTS };

/* The constants are the lower end, the inner knots and the upper end. `fewest` is the number of
 * columns without inner knots. */
static bool learn(struct frame *frame, const struct node *call, const struct node *const *arguments,
                  const double *x, size_t fewest)
{
    size_t df = fewest, n = 0;
    struct array given = {0}, ends = {0};
    if ((arguments[DF] && !constant_count(arguments[DF], &frame->scope, fewest, fewest + MOST_INNER,
                                          &df, frame->status)) ||
        (arguments[KNOTS] &&
         !constant_array(frame->arena, arguments[KNOTS], &frame->scope, &given, frame->status)) ||
        (arguments[ENDS] &&
         !constant_array(frame->arena, arguments[ENDS], &frame->scope, &ends, frame->status)))
        return false;
    if ((arguments[DF] && arguments[KNOTS]) || given.n_columns > MOST_INNER ||
        (arguments[ENDS] && ends.n_columns != 2))
        return FAIL_AT(call, frame->status,
                       "give either df or at most %d knots, and two Boundary.knots or none",
                       MOST_INNER);
    double *sorted = NEW(frame->arena, double, frame->n_rows), knots[MOST_INNER + 2];
    for (size_t row = 0; row < frame->n_rows; row++)
        if (!ends.values || (x[row] >= ends.values[0] && x[row] <= ends.values[1]))
            sorted[n++] = x[row];
    sort_doubles(n, sorted);
    size_t last = (given.values ? given.n_columns : df - fewest) + 1;
    bool rising = n;
    for (size_t j = 0; rising && j <= last; j++) {
        bool inner = j && j < last;
        knots[j] = inner && given.values   ? given.values[j - 1]
                   : !inner && ends.values ? ends.values[j > 0]
                                           : sorted_quantile(n, sorted, (double)j / (double)last);
        rising = !j || knots[j] > knots[j - 1];
    }
    arena_release(sorted);
    if (rising)
        fitted_constants_keep_numbers(frame->fitted_constants, node_text(frame->arena, call),
                                      last + 1, knots);
    return rising || FAIL_AT(call, frame->status,
                             "the knots must increase, and lie between the ends of the data\n"
                             "if many values are tied, lower df or give the knots");
}

static bool recall(struct frame *frame, const char *name, struct bsplines *basis)
{
    size_t count;
    const double *knots =
        fitted_constants_recall_list(frame->fitted_constants, name, &count, frame->status);
    if (!knots || count < 2 || count > MOST_INNER + 2)
        return fitted_constants_damaged(name, frame->status);
    basis->count = count + basis->degree - 1;
    vector_fill(basis->degree, knots[0], basis->knots);
    vector_copy(count, knots, basis->knots + basis->degree);
    vector_fill(basis->degree, knots[count - 1], basis->knots + basis->degree + count);
    return true;
}

bool bspline_build(struct frame *frame, const struct node *call, struct regressors *columns)
{
    static const char *const natural_names[] = {"x", "df", "knots", "Boundary.knots", NULL};
    static const char *const names[] = {"x", "df", "knots", "degree", "Boundary.knots", NULL};
    bool natural = text_equal(call->text, "ns");
    const struct node *arguments[N_ARGUMENTS];
    struct bsplines basis = {CUBIC, 0, {0}};
    if (!node_arguments(call, natural ? natural_names : names, 1, arguments, frame->status))
        return false;
    if (natural)
        arguments[ENDS] = arguments[DEGREE_OR_ENDS];
    else if (arguments[DEGREE_OR_ENDS] &&
             !constant_count(arguments[DEGREE_OR_ENDS], &frame->scope, 1, MOST_DEGREE,
                             &basis.degree, frame->status))
        return false;
    const char *name = node_text(frame->arena, call);
    const double *x = frame_evaluate(frame, arguments[X]);
    size_t skipped = natural ? 3 : 1;
    if (!x || (frame->fitting && !learn(frame, call, arguments, x, basis.degree + 1 - skipped)) ||
        !recall(frame, name, &basis))
        return false;
    double **room = frame_allot(frame, basis.count - skipped, name), values[MOST_FUNCTIONS];
    struct mirrors mirrors;
    if (natural)
        find_mirrors(&basis, &mirrors);
    for (size_t row = 0; room && row < frame->n_rows; row++) {
        if (natural)
            evaluate_natural(&basis, &mirrors, x[row], values);
        else
            evaluate(&basis, 0, x[row], values);
        for (size_t j = skipped; j < basis.count; j++)
            room[j - skipped][row] = values[j];
    }
    return room && regressors_add_numbered(frame, name, basis.count - skipped, room, columns);
}
