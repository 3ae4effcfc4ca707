#include "graph/packed.h"

#include "base/simd.h"
#include "num/vector.h"

/* The least mean length of runs, and of pieces, and the fewest columns in cubics, that pay. */
enum { LEAST_RUN = 6, LEAST_IN_PIECE = 16, LEAST_CUBIC_WIDTH = 8 };

/* A strand costs as much as so many columns. */
enum { COLUMNS_A_STRAND = 8, LEAST_STRANDED_WIDTH = 3 * COLUMNS_A_STRAND };

typedef double cubic
    __attribute__((vector_size(CUBIC_TERMS * sizeof(double)), aligned(8), may_alias));

static uint8_t *find_runs(struct arena *arena, size_t n_rows, const uint32_t *level)
{
    _Static_assert(BLOCK <= UINT8_MAX, "a run's length must fit");
    uint8_t *runs = NEW(arena, uint8_t, n_rows);
    size_t n_runs = 0;
    for (size_t i = n_rows; i--;) {
        bool goes_on = (i + 1) % BLOCK && i + 1 < n_rows && level[i + 1] == level[i];
        runs[i] = goes_on ? runs[i + 1] + 1 : 1;
        n_runs += !goes_on;
    }
    return n_rows >= LEAST_RUN * n_runs ? runs : NULL;
}

static double raw_value(const double *column, const size_t *sources, size_t i)
{
    return column ? column[sources ? sources[i] : i] : 1;
}

/* Put a column in the first free strand of each row where it is not zero, or in that of every row.
 * False if that takes too many. */
static bool weave_column(struct arena *arena, struct packed *packed, const size_t *sources,
                         size_t e, bool whole, uint32_t *filled)
{
    size_t n = packed->n_rows;
    for (size_t i = 0; i < n; i++) {
        double value = raw_value(packed->term->columns[e], sources, i);
        if (value == 0 && !whole)
            continue;
        if ((size_t)filled[i] * COLUMNS_A_STRAND >= packed->term->width)
            return false;
        if (filled[i] == packed->n_strands)
            *PUSH(arena, packed->strands, packed->n_strands) =
                (struct strand){NEW(arena, uint32_t, n), NULL, arena_vector(arena, n)};
        packed->strands[filled[i]].index[i] = (uint32_t)e;
        packed->strands[filled[i]++].values[i] = value;
    }
    return true;
}

/* Columns that are mostly not zero come first, and get a strand each. A centre may only be taken
 * out of the sums if it is not large beside its column's spread, which a sparse one's cannot be. */
static void find_strands(struct arena *arena, struct packed *packed, const size_t *sources)
{
    const struct term *term = packed->term;
    struct arena *own = arena_new();
    uint32_t *filled = NEW(own, uint32_t, packed->n_rows);
    bool *is_full = NEW(own, bool, term->width), pays = true;
    packed->centres = arena_vector(own, term->width);
    for (size_t e = 0; pays && e < term->width; e++) {
        size_t count = 0;
        for (size_t i = 0; i < packed->n_rows; i++)
            count += raw_value(term->columns[e], sources, i) != 0;
        is_full[e] = 2 * count > packed->n_rows;
        pays = !is_full[e] || weave_column(own, packed, sources, e, true, filled);
        for (size_t i = 0;
             pays && is_full[e] && term->columns[e] && term->centres && i < packed->n_rows; i++)
            packed->strands[packed->n_strands - 1].values[i] -= term->centres[e];
        packed->centres[e] = is_full[e] || !term->centres ? 0 : term->centres[e];
    }
    for (size_t e = 0; pays && e < term->width; e++)
        pays = is_full[e] || weave_column(own, packed, sources, e, false, filled);
    if (!pays || vector_dot(term->width, packed->centres, packed->centres) == 0)
        packed->centres = NULL;
    packed->n_strands = pays ? packed->n_strands : 0;
    for (size_t k = 0; k < packed->n_strands; k++)
        packed->strands[k].runs = find_runs(own, packed->n_rows, packed->strands[k].index);
    if (pays)
        arena_adopt(arena, own);
    else
        arena_free(own);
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
        packed.runs = find_runs(arena, n_rows, packed.level);
    bool has_gaps = false;
    for (size_t i = 0; sources && i < n_rows; i++)
        has_gaps |= sources[i] == NONE;
    if (!term->level && term->width >= LEAST_STRANDED_WIDTH && !has_gaps)
        find_strands(arena, &packed, sources);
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

INLINE struct effect_column strand_of(const struct packed *packed, size_t first, size_t count,
                                      size_t k)
{
    const struct strand *strand = &packed->strands[k];
    return (struct effect_column){count, 1, strand->index + first,
                                  strand->runs ? strand->runs + first : NULL,
                                  strand->values + first};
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

INLINE void predict_column(struct effect_column c, const double *coefficients, double *predictor)
{
    if (c.runs)
        predict_runs(c, coefficients, predictor);
    else
        predict_rows(c, coefficients, predictor);
}

/* An intercept and a slope for each of scattered levels, which one pass can serve. */
INLINE bool is_line(const struct packed *packed)
{
    const struct term *term = packed->term;
    return packed->level && !packed->runs && term->width == 2 && !term->columns[0] &&
           term->columns[1];
}

INLINE void predict_lines(struct effect_column c, const double *coefficients,
                          double *restrict predictor)
{
    UNROLL
    for (size_t i = 0; i < c.count; i++) {
        const double *line = coefficients + (size_t)2 * c.level[i];
        predictor[i] += line[0] + c.values[i] * line[1];
    }
}

INLINE void reverse_lines(struct effect_column c, const double *slopes, double *restrict partials)
{
    typedef double line __attribute__((vector_size(2 * sizeof(double)), aligned(8), may_alias));
    UNROLL
    for (size_t i = 0; i < c.count; i++)
        ((line *)partials)[c.level[i]] += slopes[i] * (line){1, c.values[i]};
}

void packed_predict(const struct packed *packed, size_t first, size_t count,
                    const double *coefficients, double *predictor)
{
    size_t width = packed->term->width;
    if (is_line(packed)) {
        predict_lines(column_of(packed, first, count, 1), coefficients, predictor);
    } else if (packed->level) {
        for (size_t e = 0; e < width; e++)
            predict_column(column_of(packed, first, count, e), coefficients + e, predictor);
    } else if (packed->n_strands) {
        if (packed->centres)
            vector_offset(count, -vector_dot(width, packed->centres, coefficients), predictor,
                          predictor);
        for (size_t k = 0; k < packed->n_strands; k++)
            predict_column(strand_of(packed, first, count, k), coefficients, predictor);
    } else {
        vectors_combine(width, count, packed->columns + first * width, BLOCK, coefficients,
                        predictor);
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

INLINE void reverse_column(struct effect_column c, const double *slopes, double *partials)
{
    if (c.runs)
        reverse_runs(c, slopes, partials);
    else
        reverse_rows(c, slopes, partials);
}

void packed_backward(const struct packed *packed, size_t first, size_t count,
                     const double *predictor_partials, double *partials)
{
    size_t width = packed->term->width;
    if (is_line(packed)) {
        reverse_lines(column_of(packed, first, count, 1), predictor_partials, partials);
    } else if (packed->level) {
        for (size_t e = 0; e < width; e++)
            reverse_column(column_of(packed, first, count, e), predictor_partials, partials + e);
    } else if (packed->n_strands) {
        if (packed->centres)
            vector_axpy(width, -vector_sum(count, predictor_partials), packed->centres, partials);
        for (size_t k = 0; k < packed->n_strands; k++)
            reverse_column(strand_of(packed, first, count, k), predictor_partials, partials);
    } else {
        vectors_project(width, count, packed->columns + first * width, BLOCK, predictor_partials,
                        partials);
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
