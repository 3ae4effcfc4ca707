/* The Gibbs sweep. Without a random stream each draw gives way to its mean, which makes it EM.
 *
 * Scores and loadings pin each other down the more tightly the clearer the factors are. So a sweep
 * also moves both at once, in every way that leaves their product alone: generalised Gibbs steps
 * (Liu and Sabatti 2000), which for EM are parameter expansion. */
#include "kinds/pca/gibbs.h"

#include "dist/variate.h"
#include "num/blas.h"
#include "num/linalg.h"
#include "num/product.h"
#include "num/vector.h"

#include <math.h>

enum { MOST_PASSES = 6 };

static const double STRIDE = 2.4; /* sds: the best for a random walk on a line */

struct pca_chain *pca_chain_new(struct arena *arena, const struct pca_posterior *posterior)
{
    const struct pca_summary *summary = posterior->summary;
    size_t d = summary->n_columns, most = posterior->prior.most, width = most + 1;
    struct pca_chain *chain = NEW(arena, struct pca_chain, 1);
    *chain = (struct pca_chain){posterior,
                                pca_point_new(arena, d, most),
                                pca_scorer_new(arena, most),
                                .precisions = arena_vector(arena, width),
                                .scores = arena_vector(arena, summary->n_rows * width),
                                .products = arena_vector(arena, d * width),
                                .transposed = arena_vector(arena, d * width),
                                .gram = arena_vector(arena, width * width),
                                .lacking = NEW(arena, double *, d),
                                .part = arena_vector(arena, width * width),
                                .envelope = arena_vector(arena, d + 1),
                                .spare = arena_vector(arena, d)};
    for (size_t j = 0; j < d; j++)
        if (pca_has_gaps(summary, j))
            chain->lacking[j] = arena_vector(arena, width * width);
    chain->lanes = summary->n_rare_patterns ? pca_lanes_new(arena, d, most) : NULL;
    return chain;
}

static double draw_normal(struct random *random)
{
    return random ? random_normal(random) : 0;
}

static double draw_gamma(double shape, double rate, struct random *random)
{
    return (random ? variate_gamma(shape, random) : shape) / rate;
}

static void draw_precisions(struct pca_chain *chain, struct random *random)
{
    const struct pca_prior *prior = &chain->posterior->prior;
    const struct pca_point *point = &chain->point;
    chain->precisions[0] = prior->mean_precision;
    for (size_t k = 1; k <= point->n_factors; k++)
        chain->precisions[k] = draw_gamma(
            prior->relevance_shape + (double)point->n_columns / 2,
            prior->relevance_rate + pca_square(point, k) / (2 * point->variance), random);
}

static void rotate(size_t n, size_t stride, double c, double s, double *u, double *v)
{
    for (size_t i = 0; i < n * stride; i += stride) {
        double first = u[i];
        u[i] = c * first + s * v[i];
        v[i] = c * v[i] - s * first;
    }
}

/* A Metropolis step on the angle of two factors in their plane, which only the prior sees. Twice
 * the angle is von Mises, with a concentration that turning leaves alone. */
static void turn(struct pca_chain *chain, size_t k, size_t l, struct random *random)
{
    const struct pca_point *point = &chain->point;
    double *u = pca_vector(point, k), *v = pca_vector(point, l);
    double pull = (chain->precisions[l] - chain->precisions[k]) / (2 * point->variance);
    double along = pull * (pca_square(point, k) - pca_square(point, l)) / 2;
    double across = pull * vector_dot(point->n_columns, u, v);
    double angle = random_normal(random) / sqrt(1 + hypot(along, across));
    double c = cos(angle), s = sin(angle);
    if (log(random_uniform(random)) > 2 * s * (across * c - along * s))
        return;
    size_t width = point->n_factors + 1;
    rotate(point->n_columns, 1, c, s, u, v);
    rotate(width, 1, c, s, chain->gram + k * width, chain->gram + l * width);
    rotate(width, width, c, s, chain->gram + k, chain->gram + l);
}

/* Each factor's part shows in its own row of each Cholesky factor. */
double pca_log_gain(struct pca_chain *chain, size_t first)
{
    const struct pca_summary *summary = chain->posterior->summary;
    size_t q = chain->point.n_factors;
    double sum = 0, *row = chain->scores;
    pca_project(summary, &chain->point, chain->scores);
    pca_scorer_load(&chain->scorer, &chain->point);
    for (size_t p = 0; p < summary->n_common; p++) {
        const struct pca_pattern *pattern = &summary->patterns[p];
        pca_scorer_omit(&chain->scorer, &pattern->gaps);
        for (size_t k = first; k < q; k++)
            sum -= (double)pattern->n_cases * log(chain->scorer.lower[k * q + k]);
        pca_scorer_whiten(&chain->scorer, pattern->n_rows, row);
        for (size_t i = 0; i < pattern->n_rows; i++, row += q + 1)
            for (size_t k = first + 1; k <= q; k++)
                sum += row[k] * row[k] / 2;
    }
    return chain->lanes ? sum + pca_rare_patterns_gain(chain, first) : sum;
}

/* The squares of the cells about mu. */
static double squares_about_mean(const struct pca_chain *chain)
{
    const struct pca_summary *summary = chain->posterior->summary;
    double sum = summary->squares;
    for (size_t j = 0; j < summary->n_columns; j++) {
        double mean = chain->point.vectors[j];
        sum += mean * (summary->counts[j] * mean - 2 * summary->sums[j]);
    }
    return sum;
}

/* Where most of the cells go to settle the scores, those in turn pin sigma down. So it also takes a
 * Metropolis step with them integrated out. */
static void step_noise(struct pca_chain *chain, struct random *random)
{
    const struct pca_summary *summary = chain->posterior->summary;
    const struct pca_prior *prior = &chain->posterior->prior;
    struct pca_point *point = &chain->point;
    size_t n_vectors = point->n_factors + (prior->mean_precision > 0);
    double shape =
        prior->noise_shape + (double)(summary->n_cells + n_vectors * point->n_columns) / 2;
    double rate = prior->noise_rate + squares_about_mean(chain) / 2, before = point->variance;
    for (size_t k = 0; k <= point->n_factors; k++)
        rate += chain->precisions[k] * pca_square(point, k) / 2;
    double n = (double)summary->n_cases;
    double freedom = fmax((double)summary->n_cells - n * (double)point->n_factors, n);
    double step = STRIDE * sqrt(2 / freedom) * random_normal(random);
    double log_odds = -pca_log_gain(chain, 0) - shape * step - rate / before * expm1(-step);
    point->variance *= exp(step);
    if (!(log(random_uniform(random)) < log_odds + pca_log_gain(chain, 0)))
        point->variance = before;
}

/* The scores of the cases that were rotated to zero have a Wishart cross-product, drawn here by
 * Bartlett's decomposition. For EM, every case adds its covariance instead. */
static void add_spread(struct pca_chain *chain, const struct pca_pattern *pattern,
                       struct random *random)
{
    size_t q = chain->point.n_factors, n_zeros = pattern->n_cases - pattern->n_rows;
    double *z = chain->spare;
    for (size_t k = 0; k < (random ? MIN(q, n_zeros) : q); k++) {
        vector_fill(k + 1, 0, z);
        z[k + 1] = sqrt(random ? 2 * variate_gamma((double)(n_zeros - k) / 2, random)
                               : (double)pattern->n_cases);
        for (size_t l = k + 2; l <= q; l++)
            z[l] = draw_normal(random);
        pca_scorer_colour(&chain->scorer, 1, z);
        matrix_add_outer(q + 1, 1, z, chain->part);
    }
}

static void draw_pattern(struct pca_chain *chain, const struct pca_pattern *pattern,
                         struct random *random)
{
    size_t q = chain->point.n_factors, size = (q + 1) * (q + 1);
    pca_scorer_omit(&chain->scorer, &pattern->gaps);
    vector_fill(size, 0, chain->part);
    double *rows = chain->scores + pattern->first_row * (q + 1);
    pca_scorer_whiten(&chain->scorer, pattern->n_rows, rows);
    for (size_t i = 0; i < pattern->n_rows; i++)
        for (size_t k = 1; k <= q; k++)
            rows[i * (q + 1) + k] += draw_normal(random);
    pca_scorer_colour(&chain->scorer, pattern->n_rows, rows);
    for (size_t i = 0; i < pattern->n_rows; i++)
        matrix_add_outer(q + 1, 1, rows + i * (q + 1), chain->part);
    add_spread(chain, pattern, random);
    vector_axpy(size, 1, chain->part, chain->gram);
    for (size_t g = 0; g < pattern->gaps.count; g++)
        vector_axpy(size, 1, chain->part, chain->lacking[pattern->gaps.columns[g]]);
}

static void draw_scores(struct pca_chain *chain, struct random *random)
{
    const struct pca_summary *summary = chain->posterior->summary;
    size_t d = summary->n_columns, width = chain->point.n_factors + 1;
    vector_fill(width * width, 0, chain->gram);
    for (size_t j = 0; j < d; j++)
        if (chain->lacking[j])
            vector_fill(width * width, 0, chain->lacking[j]);
    pca_project(summary, &chain->point, chain->scores);
    pca_scorer_load(&chain->scorer, &chain->point);
    for (size_t p = 0; p < summary->n_common; p++)
        draw_pattern(chain, &summary->patterns[p], random);
    if (chain->lanes)
        pca_rare_patterns_draw(chain, random);
    vector_fill(width * d, 0, chain->transposed);
    product_add((struct product){width, summary->n_rows, d, 1, chain->scores, 1, width,
                                 summary->rows, d, chain->transposed, d});
    for (size_t j = 0; j < d; j++)
        for (size_t k = 0; k < width; k++)
            chain->products[j * width + k] = chain->transposed[k * d + j];
}

/* Replace what a column lacks of Z'Z by the Cholesky factor of its loadings' precision. */
static void factorise(struct pca_chain *chain, double *lacking)
{
    size_t width = chain->point.n_factors + 1;
    for (size_t i = 0; i < width * width; i++)
        lacking[i] = chain->gram[i] - lacking[i];
    for (size_t k = 0; k < width; k++)
        lacking[k * width + k] += chain->precisions[k];
    chain->scorer.failed |= !matrix_cholesky(width, lacking);
}

/* Neighbouring columns without gaps share a factor. */
static void solve_columns(struct pca_chain *chain, enum blas_form form)
{
    size_t d = chain->point.n_columns, width = chain->point.n_factors + 1;
    for (size_t j = 0, end = 1; j < d; j = end++) {
        while (end < d && chain->lacking[end] == chain->lacking[j])
            end++;
        pca_solve(form, width, chain->lacking[j] ? chain->lacking[j] : chain->part, end - j,
                  chain->products + j * width, width);
    }
}

/* Regress each column on the scores: first sigma, with the loadings integrated out, then those. */
static void draw_loadings(struct pca_chain *chain, struct random *random)
{
    const struct pca_summary *summary = chain->posterior->summary;
    const struct pca_prior *prior = &chain->posterior->prior;
    size_t d = summary->n_columns, width = chain->point.n_factors + 1;
    vector_fill(width * width, 0, chain->part);
    factorise(chain, chain->part);
    for (size_t j = 0; j < d; j++)
        if (chain->lacking[j])
            factorise(chain, chain->lacking[j]);
    solve_columns(chain, AS_IS);
    double residual = summary->squares - vector_dot(d * width, chain->products, chain->products);
    size_t freedom = summary->n_cells - (random && prior->mean_precision == 0 ? d : 0);
    chain->point.variance = 1 / draw_gamma(prior->noise_shape + (double)freedom / 2,
                                           prior->noise_rate + residual / 2, random);
    double sigma = sqrt(chain->point.variance);
    for (size_t i = 0; i < d * width; i++)
        chain->products[i] += sigma * draw_normal(random);
    solve_columns(chain, TRANSPOSED);
    for (size_t k = 0; k < width; k++)
        for (size_t j = 0; j < d; j++)
            pca_vector(&chain->point, k)[j] = chain->products[j * width + k];
}

/* Add t z[l] to z[k], and take t w[k] from w[l]. Both priors are normal in t. */
static void shear(struct pca_chain *chain, size_t k, size_t l, double length, struct random *random)
{
    const struct pca_point *point = &chain->point;
    size_t d = point->n_columns, width = point->n_factors + 1;
    double *gram = chain->gram, pull = chain->precisions[l] / point->variance;
    double overlap = vector_dot(d, pca_vector(point, k), pca_vector(point, l));
    double precision = gram[l * width + l] + pull * length;
    double t =
        (pull * overlap - gram[k * width + l]) / precision + draw_normal(random) / sqrt(precision);
    vector_axpy(d, -t, pca_vector(point, k), pca_vector(point, l));
    vector_axpy(width, t, gram + l * width, gram + k * width);
    for (size_t m = 0; m < width; m++)
        gram[m * width + k] += t * gram[m * width + l];
}

/* Multiply z[k] by g, divide w[k] by g, and multiply alpha[k] by g^2, which is a gamma variate. */
static void stretch(struct pca_chain *chain, size_t k, struct random *random)
{
    const struct pca_prior *prior = &chain->posterior->prior;
    size_t width = chain->point.n_factors + 1;
    double *gram = chain->gram;
    double shape = (double)chain->posterior->summary->n_cases / 2;
    double g = sqrt(
        draw_gamma(shape + (random ? prior->relevance_shape : 0),
                   gram[k * width + k] / 2 + prior->relevance_rate * chain->precisions[k], random));
    chain->precisions[k] *= g * g;
    vector_scale(chain->point.n_columns, 1 / g, pca_vector(&chain->point, k));
    vector_scale(width, g, gram + k * width);
    for (size_t m = 0; m < width; m++)
        gram[m * width + k] *= g;
}

static void expand(struct pca_chain *chain, struct random *random)
{
    for (size_t k = 1; k <= chain->point.n_factors; k++) {
        double length = pca_square(&chain->point, k);
        for (size_t l = 0; l <= chain->point.n_factors; l++)
            if (l != k)
                shear(chain, k, l, length, random);
        stretch(chain, k, random);
    }
}

static void update(struct pca_chain *chain, struct random *random)
{
    draw_scores(chain, random);
    draw_loadings(chain, random);
    expand(chain, random);
}

static void shuffle_prior(struct pca_chain *chain, struct random *random)
{
    draw_precisions(chain, random);
    size_t q = chain->point.n_factors;
    for (size_t k = 0; q > 1 && k < q; k++)
        turn(chain, k + 1, (k + 1 + random_below(random, q - 1)) % q + 1, random);
}

/* With more columns than cases, the prior holds each shear to a part of its range. */
void pca_sweep(struct pca_chain *chain, struct random *random)
{
    const struct pca_summary *summary = chain->posterior->summary;
    pca_jump(chain, random);
    shuffle_prior(chain, random);
    if (pca_is_crowded(summary, chain->point.n_factors))
        step_noise(chain, random);
    update(chain, random);
    for (size_t pass = MIN(summary->n_columns / summary->n_cases, MOST_PASSES); pass--;) {
        shuffle_prior(chain, random);
        expand(chain, random);
    }
}

void pca_climb(struct pca_chain *chain)
{
    vector_fill(chain->point.n_factors + 1, 0, chain->precisions);
    update(chain, NULL);
}
