#include "graph/packed.h"

#include "base/simd.h"
#include "num/vector.h"

/* The least mean length of runs, and of pieces, and the fewest columns in cubics, that pay. */
enum { LEAST_RUN = 6, LEAST_IN_PIECE = 16, LEAST_CUBIC_WIDTH = 8 };

typedef double cubic __attribute__((vector_size(CUBIC_TERMS * sizeof(double)), aligned(8), may_alias));

static void find_runs(struct arena *arena, struct packed *packed)
{
    _Static_assert(BLOCK <= UINT8_MAX, "a run's length must fit");
    uint8_t *runs = NEW(arena, uint8_t, packed->n_rows);
    size_t n_runs = 0;
    for (size_t i = packed->n_rows; i--;) {
        bool goes_on = (i + 1) % BLOCK && i + 1 < packed->n_rows &&
                       packed->level[i + 1] == packed->level[i];
        runs[i] = goes_on ? runs[i + 1] + 1 : 1;
        n_runs += !goes_on;
    }
    packed->runs = packed->n_rows >= LEAST_RUN * n_runs ? runs : NULL;
}

static void pack_cubics(struct arena *arena, struct packed *packed, const size_t *sources)
{
    const struct cubics *cubics = packed->term->cubics;
    packed->piece = NEW(arena, uint32_t, packed->n_rows);
    packed->powers = arena_vector(arena, CUBIC_TERMS * packed->n_rows);
    for (size_t i = 0; i < packed->n_rows; i++) {
        size_t source = sources ? sources[i] : i;
        double u = source == NONE ? 0 : cubics->offset[source];
        packed->piece[i] = source == NONE ? (uint32_t)cubics->n_pieces - 1 : cubics->piece[source];
        ((cubic *)packed->powers)[i] = (cubic){1, u, u * u, u * u * u};
    }
}

struct packed rows_pack(struct arena *arena, const struct term *term, size_t n_rows,
                        const size_t *sources)
{
    size_t n_blocks = (n_rows + BLOCK - 1) / BLOCK;
    struct packed packed = {term, n_rows, arena_vector(arena, n_blocks * term->width * BLOCK),
                            .level = term->level ? NEW(arena, uint32_t, n_rows) : NULL};
    for (size_t first = 0; first < n_rows; first += BLOCK) {
        for (size_t e = 0; e < term->width; e++) {
            const double *column = term->columns[e];
            double centre = term->centres ? term->centres[e] : 0;
            double *run = packed.columns + first * term->width + e * BLOCK;
            for (size_t i = 0; i < MIN(BLOCK, n_rows - first); i++) {
                size_t source = sources ? sources[first + i] : first + i;
                run[i] = source == NONE ? 0 : column ? column[source] - centre : 1;
            }
        }
    }
    for (size_t i = 0; term->level && i < n_rows; i++) {
        size_t source = sources ? sources[i] : i;
        packed.level[i] = source == NONE ? 0 : term->level[source];
    }
    if (term->level)
        find_runs(arena, &packed);
    if (term->cubics && term->width >= LEAST_CUBIC_WIDTH &&
        n_rows >= LEAST_IN_PIECE * term->cubics->n_pieces)
        pack_cubics(arena, &packed, sources);
    return packed;
}

void packed_project(const struct packed *packed, size_t from, size_t count, const double *v,
                    double *sums)
{
    for (size_t first = 0; first < packed->n_rows; first += BLOCK)
        vectors_project(count, MIN(BLOCK, packed->n_rows - first),
                        packed->columns + first * packed->term->width + from * BLOCK, BLOCK,
                        v + first, sums);
}

void packed_combine(const struct packed *packed, size_t from, size_t count, const double *a,
                    double *v)
{
    for (size_t first = 0; first < packed->n_rows; first += BLOCK)
        vectors_combine(count, MIN(BLOCK, packed->n_rows - first),
                        packed->columns + first * packed->term->width + from * BLOCK, BLOCK, a,
                        v + first);
}

void packed_add_column(const struct packed *packed, size_t j, double a, const double *weights,
                       double *v)
{
    for (size_t first = 0; first < packed->n_rows; first += BLOCK) {
        const double *run = packed->columns + first * packed->term->width + j * BLOCK;
        size_t count = MIN(BLOCK, packed->n_rows - first);
        SIMD
        for (size_t i = 0; i < count; i++)
            v[first + i] += a * weights[first + i] * run[i];
    }
}

double packed_cross(const struct packed *packed, size_t j, size_t k)
{
    double sum = 0;
    for (size_t first = 0; first < packed->n_rows; first += BLOCK) {
        const double *runs = packed->columns + first * packed->term->width;
        sum += vector_dot(MIN(BLOCK, packed->n_rows - first), runs + j * BLOCK, runs + k * BLOCK);
    }
    return sum;
}

/* One column of a term with levels, whose coefficients are `width` apart. */
struct effect_column {
    size_t count, width;
    const uint32_t *level;
    const uint8_t *runs;
    const double *values; /* NULL for ones */
};

INLINE struct effect_column column_of(const struct packed *packed, size_t first, size_t count,
                                      size_t e)
{
    size_t width = packed->term->width;
    return (struct effect_column){
        count, width, packed->level + first, packed->runs ? packed->runs + first : NULL,
        packed->term->columns[e] ? packed->columns + first * width + e * BLOCK : NULL};
}

INLINE void predict_runs(struct effect_column c, const double *coefficients,
                         double *restrict predictor)
{
    for (size_t i = 0, length; i < c.count; i += length) {
        double coefficient = coefficients[c.level[i] * c.width];
        length = MIN(c.runs[i], c.count - i);
        if (c.values) {
            vector_axpy(length, coefficient, c.values + i, predictor + i);
            continue;
        }
        SIMD
        for (size_t k = 0; k < length; k++)
            predictor[i + k] += coefficient;
    }
}

INLINE void predict_rows(struct effect_column c, const double *coefficients,
                         double *restrict predictor)
{
    if (c.values) {
        UNROLL
        for (size_t i = 0; i < c.count; i++)
            predictor[i] += c.values[i] * coefficients[c.level[i] * c.width];
    } else {
        UNROLL
        for (size_t i = 0; i < c.count; i++)
            predictor[i] += coefficients[c.level[i] * c.width];
    }
}

void packed_predict(const struct packed *packed, size_t first, size_t count,
                    const double *coefficients, double *predictor)
{
    size_t width = packed->term->width;
    if (!packed->level)
        vectors_combine(width, count, packed->columns + first * width, BLOCK, coefficients,
                        predictor);
    for (size_t e = 0; packed->level && e < width; e++) {
        if (packed->runs)
            predict_runs(column_of(packed, first, count, e), coefficients + e, predictor);
        else
            predict_rows(column_of(packed, first, count, e), coefficients + e, predictor);
    }
}

/* Row by row, each sum would wait for the last to be stored. */
INLINE void reverse_runs(struct effect_column c, const double *slopes, double *restrict partials)
{
    for (size_t i = 0, length; i < c.count; i += length) {
        length = MIN(c.runs[i], c.count - i);
        partials[c.level[i] * c.width] += c.values ? vector_dot(length, c.values + i, slopes + i)
                                                   : vector_sum(length, slopes + i);
    }
}

INLINE void reverse_rows(struct effect_column c, const double *slopes, double *restrict partials)
{
    if (c.values) {
        UNROLL
        for (size_t i = 0; i < c.count; i++)
            partials[c.level[i] * c.width] += c.values[i] * slopes[i];
    } else {
        UNROLL
        for (size_t i = 0; i < c.count; i++)
            partials[c.level[i] * c.width] += slopes[i];
    }
}

void packed_backward(const struct packed *packed, size_t first, size_t count,
                     const double *predictor_partials, double *partials)
{
    size_t width = packed->term->width;
    if (!packed->level)
        vectors_project(width, count, packed->columns + first * width, BLOCK, predictor_partials,
                        partials);
    for (size_t e = 0; packed->level && e < width; e++) {
        if (packed->runs)
            reverse_runs(column_of(packed, first, count, e), predictor_partials, partials + e);
        else
            reverse_rows(column_of(packed, first, count, e), predictor_partials, partials + e);
    }
}

/* Four rows at a time, whose four sums of four are then had by two rounds of shuffles. */
void packed_predict_cubics(const struct packed *packed, size_t first, size_t count,
                           const double *cubics, double *predictor)
{
    typedef int64_t places __attribute__((vector_size(sizeof(cubic)), unused));
    const uint32_t *piece = packed->piece + first;
    const cubic *powers = (const cubic *)packed->powers + first, *terms = (const cubic *)cubics;
    size_t i = 0;
    for (; i + CUBIC_TERMS <= count; i += CUBIC_TERMS) {
        cubic a = powers[i] * terms[piece[i]], b = powers[i + 1] * terms[piece[i + 1]];
        cubic c = powers[i + 2] * terms[piece[i + 2]], d = powers[i + 3] * terms[piece[i + 3]];
        cubic ab = SHUFFLE(places, a, b, 0, 5, 2, 7) + SHUFFLE(places, a, b, 1, 4, 3, 6);
        cubic cd = SHUFFLE(places, c, d, 0, 5, 2, 7) + SHUFFLE(places, c, d, 1, 4, 3, 6);
        *(cubic *)(predictor + i) +=
            SHUFFLE(places, ab, cd, 0, 1, 6, 7) + SHUFFLE(places, ab, cd, 2, 3, 4, 5);
    }
    for (; i < count; i++) {
        cubic a = powers[i] * terms[piece[i]];
        predictor[i] += (a[0] + a[1]) + (a[2] + a[3]);
    }
}

void packed_backward_cubics(const struct packed *packed, size_t first, size_t count,
                            const double *predictor_partials, double *partials)
{
    const uint32_t *piece = packed->piece + first;
    const cubic *powers = (const cubic *)packed->powers + first;
    UNROLL
    for (size_t i = 0; i < count; i++)
        ((cubic *)partials)[piece[i]] += predictor_partials[i] * powers[i];
}
