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
    size_t n = packed->n_rows + CUBIC_TERMS;
    packed->piece = NEW(arena, uint16_t, n);
    packed->offset = arena_vector(arena, n);
    for (size_t i = 0; i < n; i++) {
        size_t source = i >= packed->n_rows ? NONE : sources ? sources[i] : i;
        size_t piece = source == NONE ? cubics->n_pieces - 1 : cubics->piece[source];
        packed->piece[i] = (uint16_t)(piece * CUBIC_TERMS);
        packed->offset[i] = source == NONE ? 0 : cubics->offset[source];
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

/* Between four rows' cubics, and each of the terms for the four. */
INLINE void transpose(cubic v[CUBIC_TERMS])
{
    typedef int64_t places __attribute__((vector_size(sizeof(cubic)), unused));
    cubic a = SHUFFLE(places, v[0], v[1], 0, 4, 2, 6), b = SHUFFLE(places, v[0], v[1], 1, 5, 3, 7);
    cubic c = SHUFFLE(places, v[2], v[3], 0, 4, 2, 6), d = SHUFFLE(places, v[2], v[3], 1, 5, 3, 7);
    v[0] = SHUFFLE(places, a, c, 0, 1, 4, 5);
    v[1] = SHUFFLE(places, b, d, 0, 1, 4, 5);
    v[2] = SHUFFLE(places, a, c, 2, 3, 6, 7);
    v[3] = SHUFFLE(places, b, d, 2, 3, 6, 7);
}

/* Both run on to a multiple of four rows, for which a block has room. Those are in the piece that
 * is all zeros. */
void packed_predict_cubics(const struct packed *packed, size_t first, size_t count,
                           const double *cubics, double *predictor)
{
    const uint16_t *piece = packed->piece + first;
    const double *offset = packed->offset + first;
    for (size_t i = 0; i < count; i += CUBIC_TERMS) {
        cubic u = *(const cubic *)(offset + i), c[CUBIC_TERMS];
        UNROLL
        for (size_t k = 0; k < CUBIC_TERMS; k++)
            c[k] = *(const cubic *)(cubics + piece[i + k]);
        transpose(c);
        *(cubic *)(predictor + i) += c[0] + u * (c[1] + u * (c[2] + u * c[3]));
    }
}

void packed_backward_cubics(const struct packed *packed, size_t first, size_t count,
                            const double *predictor_partials, double *partials)
{
    const uint16_t *piece = packed->piece + first;
    const double *offset = packed->offset + first;
    for (size_t i = 0; i < count; i += CUBIC_TERMS) {
        cubic u = *(const cubic *)(offset + i), slope = *(const cubic *)(predictor_partials + i);
        cubic c[CUBIC_TERMS] = {slope, slope * u, slope * u * u, slope * u * u * u};
        transpose(c);
        UNROLL
        for (size_t k = 0; k < CUBIC_TERMS; k++)
            *(cubic *)(partials + piece[i + k]) += c[k];
    }
}
