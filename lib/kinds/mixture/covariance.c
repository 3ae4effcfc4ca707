#include "kinds/mixture/covariance.h"

#include "dist/variate.h"
#include "num/jacobi.h"
#include "num/linalg.h"
#include "num/special.h"
#include "num/transform.h"
#include "num/vector.h"

#include <float.h>
#include <string.h>

/* Very vague priors draw scales beyond these, where squares would overflow. */
static const double LEAST_SCALE = 1e-60, GREATEST_SCALE = 1e60;

static double bounded(double scale)
{
    return scale < LEAST_SCALE ? LEAST_SCALE : MIN(scale, GREATEST_SCALE);
}

void covariance_resolve(struct covariance covariance)
{
    size_t d = covariance.d;
    double rotated[MOST_ENTRIES], least = INFINITY;
    memcpy(rotated, covariance.matrix, d * d * sizeof *rotated);
    jacobi_diagonalise(d, rotated, covariance.axes);
    for (size_t j = 0; j < d; j++)
        least = MIN(least, covariance.matrix[j * d + j]);
    /* Rounding can leave a nearly singular matrix indefinite. */
    for (size_t a = 0; a < d; a++)
        covariance.variances[a] = MAX(rotated[a * d + a], DBL_EPSILON * least);
}

double covariance_project(struct covariance covariance, size_t axis, const double *other)
{
    size_t d = covariance.d;
    const double *u = covariance.axes + axis * d;
    double sum = 0;
    for (size_t j = 0; j < d; j++)
        for (size_t k = 0; k < d; k++)
            sum += u[j] * other[j * d + k] * u[k];
    return sum;
}

void covariance_invert_row(struct covariance covariance, size_t j, double *row)
{
    size_t d = covariance.d;
    vector_fill(d, 0, row);
    for (size_t a = 0; a < d; a++)
        vector_axpy(d, covariance.axes[a * d + j] / covariance.variances[a],
                    covariance.axes + a * d, row);
}

void covariance_stretch(size_t d, size_t j, double factor, double *matrix)
{
    for (size_t k = 0; k < d; k++) {
        matrix[j * d + k] *= factor;
        matrix[k * d + j] *= factor;
    }
}

void wishart_factor(size_t d, const double *scale, double *factor)
{
    double ridge = DBL_EPSILON;
    memcpy(factor, scale, d * d * sizeof *factor);
    while (!matrix_cholesky(d, factor) && ridge < 1) {
        memcpy(factor, scale, d * d * sizeof *factor);
        for (size_t j = 0; j < d; j++)
            factor[j * d + j] *= 1 + ridge;
        ridge *= 16;
    }
}

static void multiply_by_transpose(const double *root, struct covariance covariance)
{
    size_t d = covariance.d;
    for (size_t j = 0; j < d; j++) {
        for (size_t k = 0; k <= j; k++) {
            double sum = 0;
            for (size_t i = 0; i < d; i++)
                sum += root[j * d + i] * root[k * d + i];
            covariance.matrix[j * d + k] = covariance.matrix[k * d + j] = sum;
        }
    }
    covariance_resolve(covariance);
}

/* With L L' the scale and A Bartlett's factor, the draw is B B' where A B' = L'. */
static void draw_wishart(double freedom, const double *scale, struct random *random,
                         struct covariance covariance)
{
    size_t d = covariance.d;
    double root[MOST_ENTRIES], bartlett[MOST_JOINT];
    wishart_factor(d, scale, root);
    for (size_t i = 0; i < d; i++) {
        random_normals(random, i, bartlett);
        double pivot = bounded(sqrt(2 * variate_gamma((freedom - (double)i) / 2, random)));
        for (double *row = root; row < root + d * d; row += d) {
            for (size_t k = 0; k < i; k++)
                row[i] -= bartlett[k] * row[k];
            row[i] /= pivot;
        }
    }
    multiply_by_transpose(root, covariance);
}

static double wishart_log_constant(size_t d, double freedom, const double *scale)
{
    double factor[MOST_ENTRIES], slope, sum = -(double)(d * (d - 1)) / 4 * log(M_PI);
    wishart_factor(d, scale, factor);
    for (size_t a = 0; a < d; a++)
        sum += freedom * log(factor[a * d + a] * M_SQRT1_2) -
               log_gamma((freedom - (double)a) / 2, &slope);
    return sum;
}

void wishart_weigh(size_t d, struct wishart *term, double log_weight)
{
    term->log_constant = log_weight + wishart_log_constant(d, term->freedom, term->scale);
}

double covariance_log_likelihood(struct scatter scatter, struct covariance covariance)
{
    double sum = 0;
    for (size_t a = 0; a < covariance.d; a++)
        sum -= scatter.count * log(covariance.variances[a]) +
               covariance_project(covariance, a, scatter.squares) / covariance.variances[a];
    return sum / 2;
}

static double wishart_log_density(struct wishart term, struct covariance covariance)
{
    struct scatter kernel = {term.freedom + (double)covariance.d + 1, term.scale};
    return term.log_constant + covariance_log_likelihood(kernel, covariance);
}

/* A term of the proposal, with its scale in the room that is given, and no constant. A prior that
 * is not conjugate has tails that an inverse Wishart lacks, so its stand-in is moved towards the
 * data, as a lognormal prior would be. */
static struct wishart update_term(const struct covariance_prior *prior, size_t which,
                                  struct scatter scatter, double *scale)
{
    const struct wishart *term = &prior->terms[which];
    size_t d = prior->d;
    double worth = term->freedom - (double)d + 1, pull = scatter.count / (scatter.count + worth);
    for (size_t i = 0; i < d * d; i++) {
        double own = term->scale[i], seen = scatter.count > 0 ? scatter.squares[i] : 0;
        if (prior->kind == COVARIANCE_SEPARATED && own > 0 && seen > 0)
            own *= pow(seen / scatter.count * worth / own, pull);
        scale[i] = own + seen;
    }
    return (struct wishart){term->freedom + scatter.count, scale, NAN};
}

/* The log of each term's weight times the mean of the scatter's likelihood under it. */
static void find_marginals(const struct covariance_prior *prior, struct scatter scatter,
                           double *logs)
{
    double scale[MOST_ENTRIES];
    for (size_t m = 0; m < prior->n_terms; m++) {
        struct wishart updated = update_term(prior, m, scatter, scale);
        logs[m] =
            prior->terms[m].log_constant - wishart_log_constant(prior->d, updated.freedom, scale);
    }
}

/* A term of the proposal: drawn by its weight, or without a random stream the likeliest. */
static struct wishart choose_term(const struct covariance_prior *prior, struct scatter scatter,
                                  struct random *random, double *scale)
{
    size_t chosen = 0;
    if (prior->n_terms > 1 && (random || scatter.count > 0)) {
        double logs[MOST_TERMS];
        find_marginals(prior, scatter, logs);
        for (size_t m = 0; m < prior->n_terms; m++) {
            logs[m] -= random ? log(-log(random_uniform(random))) : 0; /* Gumbel's trick */
            chosen = logs[m] > logs[chosen] ? m : chosen;
        }
    }
    return update_term(prior, chosen, scatter, scale);
}

static void draw_separated(const struct covariance_prior *prior, struct random *random,
                           struct covariance covariance)
{
    size_t d = prior->d, n_shares = 0;
    double shares[MOST_ENTRIES / 2], root[MOST_ENTRIES];
    shares[0] = 0; /* one column has none */
    for (size_t j = 0; j < d; j++) {
        for (size_t k = 0; k < j; k++) {
            double shape = correlation_share_shape(d, k, prior->eta);
            shares[n_shares++] = inv_logit(variate_beta_logit(shape, shape, random));
        }
    }
    correlation_factor(d, shares, root);
    for (size_t j = 0; j < d; j++) {
        const struct measure *measure = &prior->measures[j];
        vector_scale(d,
                     bounded(scalar_prior_draw(&measure->sd.scalar_prior, random) / measure->unit),
                     root + j * d);
    }
    multiply_by_transpose(root, covariance);
}

double covariance_log_prior(const struct covariance_prior *prior, struct covariance covariance,
                            double *shares)
{
    size_t d = prior->d;
    double sum = 0, log_determinant = 0; /* of the correlations */
    if (prior->kind == COVARIANCE_KNOWN)
        return 0;
    bool stated =
        prior->kind == COVARIANCE_SEPARATED || (shares && prior->kind == COVARIANCE_WISHART);
    for (size_t j = 0; stated && j < d; j++) {
        const struct measure *measure = &prior->measures[j];
        double variance = covariance.matrix[j * d + j];
        sum += stated_log_density(&measure->sd, sqrt(variance) * measure->unit, shares) +
               log(measure->unit / 2) - (double)d / 2 * log(variance);
        log_determinant += log(covariance.variances[j] / variance);
    }
    if (prior->kind != COVARIANCE_SEPARATED) {
        double logs[MOST_TERMS];
        for (size_t m = 0; m < prior->n_terms; m++)
            logs[m] = wishart_log_density(prior->terms[m], covariance);
        return log_sum_exp(prior->n_terms, logs);
    }
    double lkj = prior->lkj_constant + (prior->eta - 1) * log_determinant;
    if (shares && d > 1)
        shares[prior->lkj_position] += lkj;
    return sum + lkj;
}

void covariance_propose(const struct covariance_prior *prior, struct scatter scatter,
                        struct random *random, struct covariance covariance)
{
    if (prior->kind == COVARIANCE_KNOWN) {
        covariance_estimate(prior, scatter, covariance);
    } else if (prior->kind == COVARIANCE_SEPARATED && !scatter.count) {
        draw_separated(prior, random, covariance);
    } else {
        double scale[MOST_ENTRIES];
        draw_wishart(choose_term(prior, scatter, random, scale).freedom, scale, random, covariance);
    }
}

double covariance_log_ratio(const struct covariance_prior *prior, struct scatter scatter,
                            struct covariance covariance)
{
    if (prior->kind == COVARIANCE_KNOWN || !scatter.count)
        return 0;
    if (prior->kind != COVARIANCE_SEPARATED) {
        double logs[MOST_TERMS];
        find_marginals(prior, scatter, logs);
        return covariance_log_likelihood(scatter, covariance) -
               (prior->n_terms > 1 ? log_sum_exp(prior->n_terms, logs) : *logs);
    }
    double scale[MOST_ENTRIES];
    struct wishart proposal = update_term(prior, 0, scatter, scale);
    wishart_weigh(prior->d, &proposal, 0);
    return wishart_log_density(proposal, covariance) -
           covariance_log_prior(prior, covariance, NULL);
}

static void estimate_matrix(const struct covariance_prior *prior, struct scatter scatter,
                            struct covariance covariance)
{
    size_t size = prior->d * prior->d;
    if (prior->kind == COVARIANCE_KNOWN) {
        vector_copy(size, prior->known, covariance.matrix);
    } else {
        *covariance.freedom = choose_term(prior, scatter, NULL, covariance.matrix).freedom;
        vector_scale(size, 1 / *covariance.freedom, covariance.matrix);
    }
}

void covariance_estimate(const struct covariance_prior *prior, struct scatter scatter,
                         struct covariance covariance)
{
    estimate_matrix(prior, scatter, covariance);
    covariance_resolve(covariance);
}

/* Each axis is a column's residual, given the columns before it. */
void covariance_sketch(const struct covariance_prior *prior, struct scatter scatter,
                       struct covariance covariance)
{
    size_t d = prior->d;
    double factor[MOST_ENTRIES];
    estimate_matrix(prior, scatter, covariance);
    wishart_factor(d, covariance.matrix, factor);
    for (size_t a = 0; a < d; a++) {
        double *axis = covariance.axes + a * d;
        for (size_t j = 0; j < d; j++)
            axis[j] = j == a;
        for (size_t b = 0; b < a; b++)
            vector_axpy(b + 1, -factor[a * d + b] / factor[b * d + b], covariance.axes + b * d,
                        axis);
        covariance.variances[a] = factor[a * d + a] * factor[a * d + a];
    }
}

void covariance_perturb(const struct covariance_prior *prior, struct random *random,
                        struct covariance covariance)
{
    if (prior->kind == COVARIANCE_KNOWN)
        return;
    vector_scale(prior->d * prior->d, *covariance.freedom, covariance.matrix);
    draw_wishart(*covariance.freedom, covariance.matrix, random, covariance);
}

double covariance_excess(const struct covariance_prior *prior, struct covariance covariance)
{
    double freedom = *covariance.freedom, sum = 0, digamma;
    for (size_t j = 0; prior->kind != COVARIANCE_KNOWN && j < prior->d; j++) {
        log_gamma((freedom - (double)j) / 2, &digamma);
        sum += log(freedom / 2) - digamma;
    }
    return sum;
}
