/* s(x, z): a thin plate spline (Duchon 1977), on knots that spread evenly over the data. A surface
 * is a weight for r^2 log r at each knot, and then a plane. */
#include "formula/smooth.h"
#include "num/linalg.h"
#include "num/vector.h"

#include <math.h>

enum { PLANE = 3, MOST_KNOTS = 300 };

/* The constants are the means of the variables, a length that is the unit of both, the knots, and
 * the surfaces. */
enum { UNIT = 2, KNOTS };

struct plate {
    size_t k;
    const double *constants;
};

static size_t count_constants(size_t k)
{
    return KNOTS + 2 * k + (k - PLANE) * (k + PLANE);
}

static void standardise(const double *constants, const struct smooth *smooth, size_t row,
                        double *point)
{
    for (size_t d = 0; d < 2; d++)
        point[d] = (smooth->inputs[d][row] - constants[d]) / constants[UNIT];
}

static double square_distance(const double *a, const double *b)
{
    return (a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1]);
}

static void fill_terms(struct plate plate, const double *point, double *terms)
{
    for (size_t j = 0; j < plate.k; j++) {
        double square = square_distance(point, plate.constants + KNOTS + 2 * j);
        terms[j] = square > 0 ? square * log(square) : 0;
    }
    terms[plate.k] = 1;
    vector_copy(2, point, terms + plate.k + 1);
}

/* Each is the point farthest from those before it, or from the centre. Returns how many there are.
 */
static size_t place_knots(struct arena *arena, size_t n, const double *points, size_t k,
                          double *knots)
{
    const double touching = 1e-8;
    double *gaps = NEW(arena, double, n);
    for (size_t j = 0; j < k; j++) {
        size_t farthest = 0;
        for (size_t i = 0; i < n; i++) {
            double gap =
                square_distance(points + 2 * i, j ? knots + 2 * (j - 1) : (double[]){0, 0});
            gaps[i] = j > 1 ? fmin(gaps[i], gap) : gap;
            farthest = gaps[i] > gaps[farthest] ? i : farthest;
        }
        if (!(gaps[farthest] > touching))
            return j;
        vector_copy(2, points + 2 * farthest, knots + 2 * j);
    }
    return k;
}

/* Surfaces whose weights are orthogonal to planes, and whose penalty matrix is the identity. */
static bool whiten(struct arena *arena, struct plate plate, double *surfaces)
{
    size_t k = plate.k, m = k - PLANE, length = k + PLANE, count = 0;
    double *terms = NEW(arena, double, k *length), *basis = NEW(arena, double, k *k);
    double *pushed = NEW(arena, double, m *length), *penalty = NEW(arena, double, m *m);
    for (size_t j = 0; j < k; j++)
        fill_terms(plate, plate.constants + KNOTS + 2 * j, terms + j * length);
    for (size_t e = 0; e < length && count < k; e++) {
        for (size_t j = 0; j < k; j++)
            basis[count * k + j] = e < PLANE ? terms[j * length + k + e] : j + e + 1 == length;
        count += matrix_extend_basis(count, k, basis, 1e-6);
        if (e < PLANE && count <= e)
            return false;
    }
    const double *free = basis + PLANE * k;
    matrix_multiply(m, k, length, free, terms, pushed);
    for (size_t i = 0; i < m * m; i++)
        penalty[i] = vector_dot(k, pushed + i / m * length, free + i % m * k);
    if (count < k || !matrix_cholesky(m, penalty))
        return false;
    for (size_t j = 0; j < m; j++) {
        double mix[MOST_KNOTS] = {0};
        mix[j] = 1;
        matrix_solve_lower_transposed(m, penalty, mix);
        vectors_combine(m, k, free, k, mix, surfaces + j * length);
    }
    return true;
}

/* Take from each surface its least-squares plane, and draw what is left. The points are centred. */
static void remove_planes(struct arena *arena, struct plate plate, size_t n, const double *points,
                          double *surfaces, double *drawn)
{
    size_t m = plate.k - PLANE, length = plate.k + PLANE;
    double *planes = NEW(arena, double, PLANE *n), gram[PLANE * PLANE];
    for (size_t i = 0; i < n; i++) {
        double terms[MOST_KNOTS + PLANE];
        fill_terms(plate, points + 2 * i, terms);
        for (size_t j = 0; j < m; j++)
            drawn[j * n + i] = vector_dot(length, terms, surfaces + j * length);
        for (size_t e = 0; e < PLANE; e++)
            planes[e * n + i] = terms[plate.k + e];
    }
    matrix_multiply_transposed(PLANE, n, PLANE, planes, planes, gram);
    matrix_cholesky(PLANE, gram); /* the knots among the points span a plane */
    for (size_t j = 0; j < m; j++) {
        double *plane = surfaces + j * length + plate.k;
        vectors_project(PLANE, n, planes, n, drawn + j * n, plane);
        matrix_solve_lower(PLANE, gram, plane);
        matrix_solve_lower_transposed(PLANE, gram, plane);
        vector_scale(PLANE, -1, plane);
        vectors_combine(PLANE, n, planes, n, plane, drawn + j * n);
    }
}

static void measure(struct frame *frame, const struct smooth *smooth, size_t n, const size_t *rows,
                    double *constants)
{
    const double most_ratio = 10;
    double *values = NEW(frame->arena, double, n), sds[2];
    for (size_t d = 0; d < 2; d++) {
        for (size_t i = 0; i < n; i++)
            values[i] = smooth->inputs[d][rows[i]];
        constants[d] = vector_mean(n, values);
        sds[d] = sqrt(vector_variance(n, values));
    }
    constants[UNIT] = hypot(sds[0], sds[1]);
    if (!smooth->size && fmax(sds[0], sds[1]) > most_ratio * fmin(sds[0], sds[1]))
        note(frame->status,
             "%s takes a step in either variable to be the same, but their sds are "
             "%.3g and %.3g\nif their units differ, use te()",
             smooth->name, sds[0], sds[1]);
    arena_release(values);
}

static size_t learn(struct frame *frame, const struct smooth *smooth, size_t size)
{
    struct arena *scratch = arena_new();
    size_t n;
    const size_t *rows = smooth_rows(scratch, frame, smooth, &n);
    double *constants = NEW(scratch, double, count_constants(size)),
           *points = NEW(scratch, double, 2 * n);
    measure(frame, smooth, n, rows, constants);
    for (size_t i = 0; i < n; i++)
        standardise(constants, smooth, rows[i], points + 2 * i);
    struct plate plate = {place_knots(scratch, n, points, size, constants + KNOTS), constants};
    double *surfaces = constants + KNOTS + 2 * plate.k;
    if (plate.k > PLANE && whiten(scratch, plate, surfaces)) {
        double *drawn = NEW(scratch, double, (plate.k - PLANE) * n);
        remove_planes(scratch, plate, n, points, surfaces, drawn);
        if (smooth_orthogonalise(plate.k - PLANE, n, drawn, plate.k + PLANE, surfaces))
            fitted_constants_keep_numbers(frame->fitted_constants, smooth->name,
                                          count_constants(plate.k), constants);
    }
    arena_free(scratch);
    return plate.k;
}

static bool draw(struct frame *frame, struct smooth *smooth, struct plain_columns *plain)
{
    size_t count;
    struct plate plate = {
        PLANE + 1,
        fitted_constants_recall_list(frame->fitted_constants, smooth->name, &count, frame->status)};
    while (plate.constants && plate.k < MOST_KNOTS && count_constants(plate.k) < count)
        plate.k++;
    if (!plate.constants || count_constants(plate.k) != count)
        return fitted_constants_damaged(smooth->name, frame->status);
    smooth->size = plate.k;
    smooth->n_columns = plate.k - PLANE;
    double **columns = frame_allot(frame, smooth->n_columns, smooth->name);
    smooth->columns = (const double **)columns;
    const double *surfaces = plate.constants + KNOTS + 2 * plate.k;
    for (size_t row = 0; columns && row < frame->n_rows; row++) {
        double point[2], terms[MOST_KNOTS + PLANE];
        standardise(plate.constants, smooth, row, point);
        fill_terms(plate, point, terms);
        for (size_t j = 0; !isnan(*point) && j < smooth->n_columns; j++)
            columns[j][row] = vector_dot(plate.k + PLANE, terms, surfaces + j * (plate.k + PLANE));
    }
    for (; columns && plain->count < 2; plain->count++) {
        size_t d = plain->count;
        plain->items[d] = (struct regressor){
            d ? "[2]" : "[1]",
            .values = smooth_centred(frame, smooth, smooth->inputs[d], plate.constants[d])};
        columns = plain->items[d].values ? columns : NULL;
    }
    return columns;
}

const struct smooth_kind thin_plate = {PLANE + 1,         50,    MOST_KNOTS, 2,
                                       "distinct points", learn, draw};
