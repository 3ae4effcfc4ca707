/* The scores of rows whose gaps few others share. Each needs a small Cholesky factor of its own, so
 * the work of scorer.c is done here for several side by side, one in each lane of a vector.
 *
 * Symmetric matrices are of mu and the factors, and hold their lower triangles row after row. */
#include "kinds/pca/gibbs.h"

#include "base/simd.h"
#include "num/vector.h"

enum { LANES = 16, CHUNK = 24 };

#define EACH_LANE                                                                                  \
    SIMD                                                                                           \
    for (size_t lane = 0; lane < LANES; lane++)

/* A part of a matrix that stays in registers while a row's gaps go by. */
union chunk {
    double __attribute__((vector_size(4 * sizeof(double)), aligned(sizeof(double))))
    quads[CHUNK / 4];
    double items[CHUNK];
};

#define EACH_QUAD PRAGMA(GCC unroll CHUNK) for (size_t i = 0; i < CHUNK / 4; i++)
#define EACH_ITEM PRAGMA(GCC unroll CHUNK) for (size_t i = 0; i < CHUNK; i++)

struct pca_lanes {
    double *whole;  /* the precision of a complete row's scores */
    double *outers; /* what each column adds to that */
    double *sums;   /* each column's part of Z'Z that it lacks, and last, all of Z'Z */

    /* The Cholesky factor has its diagonal inverted. */
    double (*lower)[LANES], (*products)[LANES], (*z)[LANES];
};

INLINE size_t at(size_t k, size_t l)
{
    return k * (k + 1) / 2 + l;
}

/* The room for a matrix, in whole chunks. */
INLINE size_t packed_size(size_t n_factors)
{
    return (at(n_factors + 1, 0) + CHUNK - 1) / CHUNK * CHUNK;
}

struct pca_lanes *pca_lanes_new(struct arena *arena, size_t n_columns, size_t most)
{
    size_t size = packed_size(most);
    struct pca_lanes lanes = {arena_vector(arena, size),
                              arena_vector(arena, n_columns * size),
                              arena_vector(arena, (n_columns + 1) * size),
                              (void *)arena_vector(arena, size * LANES),
                              (void *)arena_vector(arena, size * LANES),
                              (void *)arena_vector(arena, (most + 1) * LANES)};
    return COPY(arena, struct pca_lanes, &lanes, 1);
}

static void load(const struct pca_chain *chain)
{
    const struct pca_point *point = &chain->point;
    size_t d = point->n_columns, q = point->n_factors, size = packed_size(q);
    for (size_t k = 1; k <= q; k++) {
        const double *w = pca_vector(point, k);
        for (size_t l = 0; l <= k; l++)
            chain->lanes->whole[at(k, l)] =
                (k == l) + vector_dot(d, w, pca_vector(point, l)) / point->variance;
    }
    for (size_t j = 0; j < d; j++) {
        for (size_t k = 1; chain->lacking[j] && k <= q; k++) {
            double *row = chain->lanes->outers + j * size + at(k, 0);
            double scaled = pca_vector(point, k)[j] / point->variance;
            for (size_t l = 0; l <= k; l++)
                row[l] = scaled * pca_vector(point, l)[j];
        }
    }
}

INLINE void omit(const struct pca_lanes *lanes, size_t size, struct pca_gaps gaps, size_t lane)
{
    for (size_t first = 0; first < size; first += CHUNK) {
        union chunk left;
        EACH_QUAD left.quads[i] = ((const union chunk *)(lanes->whole + first))->quads[i];
        for (size_t g = 0; g < gaps.count; g++) {
            const union chunk *outer = (void *)(lanes->outers + gaps.columns[g] * size + first);
            EACH_QUAD left.quads[i] -= outer->quads[i];
        }
        EACH_ITEM lanes->lower[first + i][lane] = left.items[i];
    }
}

/* As pca_scorer_omit and pca_scorer_whiten. Spare lanes repeat the last row. */
static void whiten(struct pca_chain *chain, const struct pca_rare_pattern *rare_patterns,
                   size_t count)
{
    size_t q = chain->point.n_factors;
    double(*lower)[LANES] = chain->lanes->lower, (*z)[LANES] = chain->lanes->z;
    double precision = 1 / chain->point.variance;
    for (size_t lane = 0; lane < LANES; lane++) {
        const struct pca_rare_pattern *rare_pattern = &rare_patterns[MIN(lane, count - 1)];
        omit(chain->lanes, packed_size(q), rare_pattern->gaps, lane);
        for (size_t k = 1; k <= q; k++)
            z[k][lane] = precision * chain->scores[rare_pattern->row * (q + 1) + k];
    }
    for (size_t k = 1; k <= q; k++) {
        double(*row)[LANES] = lower + at(k, 0);
        EACH_LANE z[k][lane] -= row[0][lane];
        for (size_t l = 1; l < k; l++) {
            double(*above)[LANES] = lower + at(l, 0);
            for (size_t m = 1; m < l; m++)
                EACH_LANE row[l][lane] -= row[m][lane] * above[m][lane];
            EACH_LANE row[l][lane] *= above[l][lane];
            EACH_LANE row[k][lane] -= row[l][lane] * row[l][lane];
            EACH_LANE z[k][lane] -= row[l][lane] * z[l][lane];
        }
        EACH_LANE z[k][lane] *= row[k][lane] = 1 / sqrt(row[k][lane]);
    }
    chain->scorer.failed |= q && !vector_finite(LANES, z[q]);
}

double pca_rare_patterns_gain(struct pca_chain *chain, size_t first)
{
    const struct pca_summary *summary = chain->posterior->summary;
    const struct pca_lanes *lanes = chain->lanes;
    double sum = 0;
    load(chain);
    for (size_t done = 0; done < summary->n_rare_patterns; done += LANES) {
        size_t count = MIN(LANES, summary->n_rare_patterns - done);
        whiten(chain, summary->rare_patterns + done, count);
        for (size_t k = first + 1; k <= chain->point.n_factors; k++)
            sum += vector_sum_logs(count, lanes->lower[at(k, k)]) +
                   vector_dot(count, lanes->z[k], lanes->z[k]) / 2;
    }
    return sum;
}

/* As pca_scorer_colour; and add the scores' products. */
static void colour(const struct pca_lanes *lanes, size_t q)
{
    double(*lower)[LANES] = lanes->lower, (*z)[LANES] = lanes->z;
    double(*products)[LANES] = lanes->products;
    for (size_t k = q; k > 0; k--) {
        EACH_LANE z[k][lane] *= lower[at(k, k)][lane];
        for (size_t l = 1; l < k; l++)
            EACH_LANE z[l][lane] -= lower[at(k, l)][lane] * z[k][lane];
    }
    for (size_t k = 0; k <= q; k++)
        for (size_t l = 0; l <= k; l++)
            EACH_LANE products[at(k, l)][lane] += z[k][lane] * z[l][lane];
}

static void tally(const struct pca_chain *chain, const struct pca_rare_pattern *rare_patterns,
                  size_t count)
{
    const struct pca_lanes *lanes = chain->lanes;
    size_t d = chain->point.n_columns, size = packed_size(chain->point.n_factors);
    for (size_t lane = 0; lane < count; lane++) {
        struct pca_gaps gaps = rare_patterns[lane].gaps;
        for (size_t first = 0; first < size; first += CHUNK) {
            union chunk part;
            EACH_ITEM part.items[i] = lanes->products[first + i][lane];
            union chunk *sum = (void *)(lanes->sums + d * size + first);
            EACH_QUAD sum->quads[i] += part.quads[i];
            for (size_t g = 0; g < gaps.count; g++) {
                sum = (void *)(lanes->sums + gaps.columns[g] * size + first);
                EACH_QUAD sum->quads[i] += part.quads[i];
            }
        }
    }
}

/* For EM, the products also get the scores' covariance. */
static void draw_lanes(struct pca_chain *chain, const struct pca_rare_pattern *rare_patterns,
                       size_t count, struct random *random)
{
    const struct pca_lanes *lanes = chain->lanes;
    size_t q = chain->point.n_factors;
    double noise[LANES];
    whiten(chain, rare_patterns, count);
    vector_fill(LANES, 1, lanes->z[0]);
    for (size_t k = 1; random && k <= q; k++) {
        random_normals(random, count, noise);
        vector_axpy(count, 1, noise, lanes->z[k]);
    }
    vector_fill(packed_size(q) * LANES, 0, (double *)lanes->products);
    colour(lanes, q);
    for (size_t lane = 0; lane < count; lane++)
        for (size_t k = 1; k <= q; k++)
            chain->scores[rare_patterns[lane].row * (q + 1) + k] = lanes->z[k][lane];
    for (size_t k = 1; !random && k <= q; k++) {
        vector_fill((q + 1) * LANES, 0, (double *)lanes->z);
        vector_fill(LANES, 1, lanes->z[k]);
        colour(lanes, q);
    }
    tally(chain, rare_patterns, count);
}

/* Add a packed matrix to the lower triangle of a square one, mirror that, and clear the first. */
static void unpack(size_t width, double *packed, double *square)
{
    for (size_t k = 0; k < width; k++)
        for (size_t l = 0; l <= k; l++)
            square[l * width + k] = square[k * width + l] += packed[at(k, l)];
    vector_fill(packed_size(width - 1), 0, packed);
}

void pca_rare_patterns_draw(struct pca_chain *chain, struct random *random)
{
    const struct pca_summary *summary = chain->posterior->summary;
    size_t d = summary->n_columns, q = chain->point.n_factors;
    load(chain);
    for (size_t done = 0; done < summary->n_rare_patterns; done += LANES)
        draw_lanes(chain, summary->rare_patterns + done,
                   MIN(LANES, summary->n_rare_patterns - done), random);
    for (size_t j = 0; j <= d; j++)
        if (j == d || chain->lacking[j])
            unpack(q + 1, chain->lanes->sums + j * packed_size(q),
                   j < d ? chain->lacking[j] : chain->gram);
}
