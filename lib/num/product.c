#include "num/product.h"

#include "base/arena.h"
#include "base/simd.h"
#include "num/vector.h"

/* The tiles are as large as the registers allow. */
#ifdef __AVX512F__
enum { LANES = 8, TILE_ROWS = 4, TILE_VECTORS = 4, TILE_DOTS = 4 };
#elif defined __AVX__
enum { LANES = 4, TILE_ROWS = 4, TILE_VECTORS = 3, TILE_DOTS = 3 };
#else
enum { LANES = 2, TILE_ROWS = 4, TILE_VECTORS = 2, TILE_DOTS = 2 };
#endif

enum { STRIP_DEPTH = 128 };

typedef double lanes __attribute__((vector_size(LANES * sizeof(double)), aligned(8), may_alias));

#define AT(x) (*(const lanes *)(x))

/* A last vector overlaps the one before it. This is 1 in its `fresh` final lanes, and else 0. */
INLINE lanes last_lanes(size_t fresh)
{
    static const double ramp[16] = {[8] = 1, 1, 1, 1, 1, 1, 1, 1};
    return AT(ramp + 8 - LANES + fresh);
}

INLINE void add_tile(const struct product *p, size_t i, size_t j, size_t n_rows, size_t n_vectors,
                     lanes scale)
{
    lanes sums[TILE_ROWS][TILE_VECTORS] = {{{0}}};
    const double *a = p->a + i * p->a_stride, *b = p->b + j;
    for (size_t k = 0; k < p->k; k++, a += p->a_step, b += p->b_stride) {
        UNROLL
        for (size_t r = 0; r < n_rows; r++) {
            UNROLL
            for (size_t v = 0; v < n_vectors; v++)
                sums[r][v] += a[r * p->a_stride] * AT(b + v * LANES);
        }
    }
    UNROLL
    for (size_t r = 0; r < n_rows; r++) {
        UNROLL
        for (size_t v = 0; v < n_vectors; v++)
            *(lanes *)(p->c + (i + r) * p->c_stride + j + v * LANES) += scale * sums[r][v];
    }
}

INLINE void add_strip(const struct product *p, size_t j, size_t n_vectors, lanes scale)
{
    size_t i = 0;
    for (; i + TILE_ROWS <= p->m; i += TILE_ROWS)
        add_tile(p, i, j, TILE_ROWS, n_vectors, scale);
    for (; i < p->m; i++)
        add_tile(p, i, j, 1, n_vectors, scale);
}

static void add_narrow(const struct product *p)
{
    for (size_t i = 0; i < p->m; i++) {
        for (size_t j = 0; j < p->n; j++) {
            double sum = 0;
            for (size_t k = 0; k < p->k; k++)
                sum += p->a[i * p->a_stride + k * p->a_step] * p->b[k * p->b_stride + j];
            p->c[i * p->c_stride + j] += p->scale * sum;
        }
    }
}

static void add_strips(struct product p)
{
    lanes scale = p.scale * last_lanes(LANES);
    size_t j = 0;
    for (; p.n - j >= (size_t)TILE_VECTORS * LANES; j += (size_t)TILE_VECTORS * LANES)
        add_strip(&p, j, TILE_VECTORS, scale);
    for (; p.n - j >= (size_t)2 * LANES; j += (size_t)2 * LANES)
        add_strip(&p, j, 2, scale);
    for (size_t fresh; j < p.n; j += fresh) {
        fresh = MIN(LANES, p.n - j);
        add_strip(&p, j + fresh - LANES, 1, scale * last_lanes(fresh));
    }
}

/* A strip of b should stay in the cache while all the rows of a go by. */
void product_add(struct product p)
{
    if (p.n < LANES) {
        add_narrow(&p);
        return;
    }
    for (size_t left = p.k; left; left -= p.k, p.a += p.k * p.a_step, p.b += p.k * p.b_stride) {
        p.k = MIN(left, STRIP_DEPTH);
        add_strips(p);
    }
}

INLINE double total(lanes v)
{
    UNROLL
    for (size_t half = LANES / 2; half; half /= 2) {
        UNROLL
        for (size_t i = 0; i < half; i++)
            v[i] += v[i + half];
    }
    return v[0];
}

INLINE void add_dots(const struct product *p, size_t i, size_t j, size_t n_rows, size_t n_dots)
{
    const double *a = p->a + i * p->a_stride, *b = p->b + j * p->b_stride;
    size_t last = p->k - LANES, whole = (p->k - 1) / LANES * LANES;
    lanes sums[TILE_ROWS][TILE_DOTS];
    UNROLL
    for (size_t r = 0; r < n_rows; r++) {
        lanes end = last_lanes(p->k - whole) * AT(a + r * p->a_stride + last);
        UNROLL
        for (size_t s = 0; s < n_dots; s++)
            sums[r][s] = end * AT(b + s * p->b_stride + last);
    }
    for (size_t k = 0; k < whole; k += LANES) {
        UNROLL
        for (size_t r = 0; r < n_rows; r++) {
            UNROLL
            for (size_t s = 0; s < n_dots; s++)
                sums[r][s] += AT(a + r * p->a_stride + k) * AT(b + s * p->b_stride + k);
        }
    }
    UNROLL
    for (size_t r = 0; r < n_rows; r++) {
        UNROLL
        for (size_t s = 0; s < n_dots; s++)
            p->c[(i + r) * p->c_stride + j + s] += p->scale * total(sums[r][s]);
    }
}

INLINE void add_rows_of_dots(const struct product *p, size_t i, size_t n_rows)
{
    size_t j = 0;
    for (; j + TILE_DOTS <= p->n; j += TILE_DOTS)
        add_dots(p, i, j, n_rows, TILE_DOTS);
    for (; j < p->n; j++)
        add_dots(p, i, j, n_rows, 1);
}

void product_add_transposed(struct product p)
{
    size_t i = 0;
    for (; p.k >= LANES && i + TILE_ROWS <= p.m; i += TILE_ROWS)
        add_rows_of_dots(&p, i, TILE_ROWS);
    for (; p.k >= LANES && i < p.m; i++)
        add_rows_of_dots(&p, i, 1);
    for (; i < p.m; i++)
        for (size_t j = 0; j < p.n; j++)
            p.c[i * p.c_stride + j] +=
                p.scale * vector_dot(p.k, p.a + i * p.a_stride, p.b + j * p.b_stride);
}
