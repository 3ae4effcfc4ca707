#include "num/dense-factor.h"

#include "base/arena.h"
#include "base/simd.h"
#include "num/product.h"
#include "num/vector.h"

/* Columns are taken a panel at a time, which makes most of the work a product of matrices; and
 * panels a band at a time, so that a large matrix is fetched from memory less often. */
enum { PANEL = 4, BAND = 32 };

/* Loops start on a cache line: what one has stored, the next can then load at once. */
static size_t line_of(size_t j)
{
    return j - j % PRODUCT_ALIGNMENT;
}

static size_t last_panel(struct dense_shape shape)
{
    return (shape.n_pivots + PANEL - 1) / PANEL * PANEL - PANEL;
}

INLINE void add_multiple(size_t from, size_t to, double a, const double *x, double *y)
{
    for (size_t line = from; line < to; line += PRODUCT_ALIGNMENT) {
        SIMD
        for (size_t i = 0; i < PRODUCT_ALIGNMENT; i++)
            y[line + i] += a * x[line + i];
    }
}

void dense_multiply(struct dense_shape shape, const double *values, const double *x,
                    double *product)
{
    for (size_t j = 0; j < shape.order; j += PANEL) {
        size_t count = MIN(PANEL, shape.order - j), from = line_of(j), n = shape.order - from;
        const double *panel = values + j * shape.stride + from;
        vectors_combine(count, n, panel, shape.stride, x + j, product + from);
        vectors_project(count, n, panel, shape.stride, x + from, product + j);
    }
    for (size_t j = 0; j < shape.order; j++)
        product[j] -= values[j * shape.stride + j] * x[j];
}

void dense_multiply_transposed(struct dense_factor factor, const double *x, double *product)
{
    for (size_t j = 0; j < factor.shape.n_pivots; j++)
        product[j] =
            vector_dot(factor.shape.order - j, factor.values + j * factor.shape.stride + j, x + j);
}

static bool factorize_panel(struct dense_factor factor, size_t first, size_t end,
                            const double *floors)
{
    size_t stride = factor.shape.stride, from = line_of(first);
    for (size_t j = first; j < end; j++) {
        double *column = factor.values + j * stride;
        if (!(column[j] > floors[j] && column[j] < INFINITY))
            return false;
        double inverse = factor.inverse_pivots[j] = 1 / sqrt(column[j]);
        SIMD
        for (size_t i = from; i < from + PRODUCT_ALIGNMENT; i++)
            column[i] = i < j ? 0 : column[i] * inverse;
        for (size_t line = from + PRODUCT_ALIGNMENT; line < stride; line += PRODUCT_ALIGNMENT) {
            SIMD
            for (size_t i = 0; i < PRODUCT_ALIGNMENT; i++)
                column[line + i] *= inverse;
        }
        for (size_t later = j + 1; later < end; later++)
            add_multiple(from, stride, -column[later], column, factor.values + later * stride);
    }
    return true;
}

/* Take from `count` columns at j the share of those from `earlier` up to there. */
static void update_columns(struct dense_factor factor, size_t j, size_t count, size_t earlier)
{
    size_t stride = factor.shape.stride, from = line_of(j);
    const double *before = factor.values + earlier * stride;
    product_add((struct product){count, j - earlier, stride - from, -1, before + j, 1, stride,
                                 before + from, stride, factor.values + j * stride + from, stride});
}

bool dense_factorize(struct dense_factor factor, const double *floors)
{
    size_t n = factor.shape.n_pivots, band = n > (size_t)8 * BAND ? BAND : n;
    for (size_t j = 0, first = 0; j < n; j += PANEL) {
        if (j == first + band)
            update_columns(factor, first = j, MIN(band, n - j), 0);
        update_columns(factor, j, MIN(PANEL, n - j), first);
        if (!factorize_panel(factor, j, MIN(j + PANEL, n), floors))
            return false;
    }
    return true;
}

/* Take from rows j up to `end` of the inverse the share of those from there up to `later`. Only
 * their upper triangle is not zero. */
static void update_inverse(struct dense_factor factor, size_t j, size_t end, size_t later,
                           double *inverse)
{
    size_t stride = factor.shape.stride;
    for (size_t from = line_of(end); end < later && from < stride; from += BAND) {
        size_t width = MIN(BAND, stride - from);
        product_add((struct product){
            end - j, MIN(later, from + width) - end, width, -1, factor.values + j * stride + end,
            stride, 1, inverse + end * stride + from, stride, inverse + j * stride + from, stride});
    }
}

void dense_invert_factor(struct dense_factor factor, double *inverse)
{
    size_t n = factor.shape.order, stride = factor.shape.stride, band_end = n;
    vector_fill(n * stride, 0, inverse);
    for (size_t j = last_panel(factor.shape); j < n; j -= PANEL) {
        size_t end = MIN(j + PANEL, n), from = line_of(j);
        if (end % BAND == 0)
            update_inverse(factor, end - BAND, band_end = end, n, inverse);
        update_inverse(factor, j, end, band_end, inverse);
        for (size_t k = end; k-- > j;) {
            double *row = inverse + k * stride;
            row[k] = 1;
            for (size_t later = k + 1; later < end; later++)
                add_multiple(from, stride, -factor.values[k * stride + later],
                             inverse + later * stride, row);
            vector_scale(stride - from, factor.inverse_pivots[k], row + from);
        }
    }
}

void dense_square_inverse(struct dense_shape shape, const double *inverse, double *square)
{
    size_t n = shape.order, stride = shape.stride;
    vector_fill(n * stride, 0, square);
    for (size_t i = 0; i < n; i += BAND)
        for (size_t j = 0; j <= i; j += BAND)
            product_add_transposed((struct product){
                MIN(BAND, n - i), stride - i, MIN(BAND, n - j), 1, inverse + i * stride + i, stride,
                1, inverse + j * stride + i, stride, square + i * stride + j, stride});
}

void dense_solve(struct dense_factor factor, double *x)
{
    size_t stride = factor.shape.stride;
    for (size_t j = 0; j < factor.shape.n_pivots; j += PANEL) {
        size_t count = MIN(PANEL, factor.shape.n_pivots - j), end = j + count;
        const double *panel = factor.values + j * stride;
        double negated[PANEL];
        for (size_t k = 0; k < count; k++) {
            double sum = x[j + k];
            for (size_t before = 0; before < k; before++)
                sum += negated[before] * panel[before * stride + j + k];
            x[j + k] = sum * factor.inverse_pivots[j + k];
            negated[k] = -x[j + k];
        }
        vectors_combine(count, factor.shape.order - end, panel + end, stride, negated, x + end);
    }
}

void dense_solve_transposed(struct dense_factor factor, double *x)
{
    size_t stride = factor.shape.stride, n_pivots = factor.shape.n_pivots;
    for (size_t j = last_panel(factor.shape); j < n_pivots; j -= PANEL) {
        size_t count = MIN(PANEL, n_pivots - j), end = j + count;
        const double *panel = factor.values + j * stride;
        double sums[PANEL] = {0};
        vectors_project(count, factor.shape.order - end, panel + end, stride, x + end, sums);
        for (size_t k = count; k--;) {
            double rest = x[j + k] - sums[k];
            for (size_t after = count - 1; after > k; after--)
                rest -= panel[k * stride + j + after] * x[j + after];
            x[j + k] = rest * factor.inverse_pivots[j + k];
        }
    }
}

void dense_subtract_outer(struct dense_shape shape, const double *a, const double *b,
                          double *values)
{
    for (size_t j = 0; j < shape.n_pivots; j++)
        vector_axpy(shape.order - j, -b[j], a + j, values + j * shape.stride + j);
}

/* Given what the columns after the panel took from column j, finish its partials. */
static void reverse_column(struct dense_factor factor, size_t j, size_t panel_end, double *partials,
                           double *symmetric)
{
    size_t stride = factor.shape.stride, order = factor.shape.order, below = order - j - 1;
    const double *column = factor.values + j * stride;
    double *partial = partials + j * stride, inverse = factor.inverse_pivots[j];
    for (size_t later = j + 1; later < panel_end; later++) {
        const double *row = symmetric + later * stride;
        vector_axpy(order - panel_end, -column[later], row + panel_end, partial + panel_end);
        partial[later] -= vector_dot(below, row + j + 1, column + j + 1);
    }
    vector_scale(below, inverse, partial + j + 1);
    partial[j] = (partial[j] - vector_dot(below, partial + j + 1, column + j + 1)) * inverse / 2;
    for (size_t i = j + 1; i < order; i++)
        symmetric[j * stride + i] = symmetric[i * stride + j] = partial[i];
    symmetric[j * stride + j] = 2 * partial[j];
}

void dense_factorize_backward(struct dense_factor factor, double *partials, double *symmetric)
{
    size_t stride = factor.shape.stride, n_pivots = factor.shape.n_pivots;
    for (size_t j = last_panel(factor.shape); j < n_pivots; j -= PANEL) {
        size_t count = MIN(PANEL, n_pivots - j), end = j + count, rest = factor.shape.order - end;
        product_add((struct product){count, rest, rest, -1, factor.values + j * stride + end,
                                     stride, 1, symmetric + end * stride + end, stride,
                                     partials + j * stride + end, stride});
        for (size_t k = end; k-- > j;)
            reverse_column(factor, k, end, partials, symmetric);
    }
}
