/* Under a prior that is not conjugate, the proposal serves Metropolis and Hastings, and slice steps
 * on each sd and each correlation cover the cases where it is poor (Barnard, McCulloch and Meng
 * 2000). Those steps keep P, the inverse of the matrix, up to date. */
#include "kinds/mixture/covariance.h"

#include "model/concentration.h"
#include "num/vector.h"

static double log_weight(const struct covariance_prior *prior, struct scatter scatter,
                         struct covariance covariance)
{
    return covariance_log_likelihood(scatter, covariance) -
           covariance_log_ratio(prior, scatter, covariance);
}

static void try_proposal(const struct covariance_prior *prior, struct scatter scatter,
                         struct random *random, struct covariance covariance)
{
    double room[MOST_COVARIANCE];
    struct covariance proposed = covariance_at(prior->d, room);
    covariance_propose(prior, scatter, random, proposed);
    if (log(random_uniform(random)) <
        log_weight(prior, scatter, proposed) - log_weight(prior, scatter, covariance))
        vector_copy(covariance_size(prior->d), room, covariance.matrix);
}

struct stretch {
    double count, sd;   /* as it was */
    double own, others; /* the terms of tr(P S) with that sd twice, and once */
};

static double stretch_log_likelihood(double sd, void *context)
{
    const struct stretch *stretch = context;
    double shrink = stretch->sd / sd;
    return stretch->count * log(shrink) - shrink * (shrink * stretch->own / 2 + stretch->others);
}

static void update_sd(const struct covariance_prior *prior, struct scatter scatter, size_t j,
                      struct random *random, double *matrix, double *p)
{
    size_t d = prior->d;
    const struct scalar_prior *scalar_prior = &prior->measures[j].sd.scalar_prior;
    struct stretch stretch = {scatter.count, sqrt(matrix[j * d + j]) * prior->measures[j].unit, 0,
                              0};
    for (size_t k = 0; k < d; k++)
        *(k == j ? &stretch.own : &stretch.others) += p[j * d + k] * scatter.squares[j * d + k];
    /* A chain starts from a proposal, which the prior may not allow. */
    bool allowed = stretch.sd > scalar_prior->range.lower && stretch.sd < scalar_prior->range.upper;
    double sd =
        concentration_update(scalar_prior, allowed ? stretch.sd : scalar_prior->median,
                             (struct scalar_function){stretch_log_likelihood, &stretch}, random);
    covariance_stretch(d, j, sd / stretch.sd, matrix);
    covariance_stretch(d, j, stretch.sd / sd, p);
}

/* Entries jj, jk and kk of P, and of P S P. */
struct pair {
    double power; /* of the determinant */
    double p[3], psp[3];
};

/* Adding a shift to entry jk takes from P a sum of the products of its rows j and k, with these
 * coefficients (Woodbury's identity). Returns the ratio of determinants. */
static double shift_coefficients(const struct pair *pair, double shift, double coefficients[3])
{
    double linear = 1 + shift * pair->p[1];
    double ratio = linear * linear - shift * shift * pair->p[0] * pair->p[2];
    coefficients[0] = -shift * shift * pair->p[2] / ratio;
    coefficients[1] = shift * linear / ratio;
    coefficients[2] = -shift * shift * pair->p[0] / ratio;
    return ratio;
}

static double shift_log_likelihood(double shift, void *context)
{
    const struct pair *pair = context;
    double c[3], ratio = shift_coefficients(pair, shift, c);
    return pair->power * log(ratio) + c[1] * pair->psp[1] +
           (c[0] * pair->psp[0] + c[2] * pair->psp[2]) / 2;
}

static void update_correlation(const struct covariance_prior *prior, struct scatter scatter,
                               size_t j, size_t k, struct random *random, double *matrix, double *p)
{
    size_t d = prior->d;
    double u[MOST_JOINT], v[MOST_JOINT], c[3];
    vector_copy(d, p + j * d, u);
    vector_copy(d, p + k * d, v);
    struct pair pair = {prior->eta - 1 - scatter.count / 2, {u[j], u[k], v[k]}, {0}};
    for (size_t i = 0; i < d; i++) {
        double su = vector_dot(d, scatter.squares + i * d, u);
        pair.psp[0] += u[i] * su;
        pair.psp[1] += v[i] * su;
        pair.psp[2] += v[i] * vector_dot(d, scatter.squares + i * d, v);
    }
    double both = sqrt(u[j]) * sqrt(v[k]);
    struct scalar_prior definite = {PRIOR_FLAT, .range = {-1 / (both + u[k]), 1 / (both - u[k])}};
    double shift = concentration_update(
        &definite, 0, (struct scalar_function){shift_log_likelihood, &pair}, random);
    matrix[j * d + k] = matrix[k * d + j] += shift;
    shift_coefficients(&pair, shift, c);
    for (size_t i = 0; i < d; i++) {
        vector_axpy(d, -c[0] * u[i] - c[1] * v[i], u, p + i * d);
        vector_axpy(d, -c[1] * u[i] - c[2] * v[i], v, p + i * d);
    }
}

void covariance_update(const struct covariance_prior *prior, struct scatter scatter,
                       struct random *random, struct covariance covariance)
{
    if (prior->kind == COVARIANCE_KNOWN)
        return;
    if (prior->kind != COVARIANCE_SEPARATED || !scatter.count) {
        covariance_propose(prior, scatter, random, covariance);
        return;
    }
    size_t d = prior->d;
    if (d > 1)
        try_proposal(prior, scatter, random, covariance);
    double p[MOST_ENTRIES];
    for (size_t j = 0; j < d; j++)
        covariance_invert_row(covariance, j, p + j * d);
    for (size_t j = 0; j < d; j++) {
        update_sd(prior, scatter, j, random, covariance.matrix, p);
        for (size_t k = 0; k < j; k++)
            update_correlation(prior, scatter, j, k, random, covariance.matrix, p);
    }
    covariance_resolve(covariance);
}
