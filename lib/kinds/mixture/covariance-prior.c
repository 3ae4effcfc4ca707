/* Which kind of prior a covariance has follows from the statements about its sds and correlations.
 */
#include "kinds/mixture/covariance.h"

#include "io/number.h"
#include "num/linalg.h"
#include "num/special.h"
#include "num/transform.h"

/* For an sd that has no prior, where others have: worth three rows, with one row's square as the
 * mean of the variance. */
static const double DEFAULT_SHAPE = 1.5;

const char *correlation_name(struct arena *arena, const struct measure *measures, size_t j,
                             size_t k)
{
    return text_format(arena, "cor%s_%s", measures[j].suffix, measures[k].suffix);
}

struct wishart *covariance_add_term(struct covariance_prior *prior, double freedom)
{
    struct wishart *term = &prior->terms[prior->n_terms++];
    term->freedom = freedom;
    if (!term->scale)
        term->scale = NEW(prior->arena, double, prior->d * prior->d);
    return term;
}

double covariance_guess_sd(const struct covariance_prior *prior, size_t j)
{
    return prior->measures[j].span.spread / prior->crowding;
}

static bool fix_matrix(const struct choosing *choosing, struct covariance_prior *prior)
{
    size_t d = prior->d;
    const struct measure *measures = prior->measures;
    double *matrix = prior->known = NEW(choosing->arena, double, d *d);
    prior->kind = COVARIANCE_KNOWN;
    for (size_t k = 0; k < d; k++) {
        for (size_t j = 0; j <= k; j++) {
            const char *name = correlation_name(choosing->arena, measures, j, k);
            const struct prior *given =
                j < k ? priors_find(choosing->priors, NAMES(name, "cor")) : NULL;
            if (given && given->kind != PRIOR_CONSTANT)
                return FAIL_AT(given->statement, choosing->status,
                               "with constant sds, the correlations must be constant too");
            matrix[j * d + k] = matrix[k * d + j] =
                (given ? given->arguments[0] : j == k) *
                (measures[j].sd.scalar_prior.median / measures[j].unit) *
                (measures[k].sd.scalar_prior.median / measures[k].unit);
        }
    }
    return matrix_cholesky(d, COPY(choosing->arena, double, matrix, d *d)) ||
           FAIL(choosing->status, "these constant sds and correlations make no covariance "
                                  "matrix\nit must be positive definite");
}

static bool is_wishart(const struct choosing *choosing, const struct covariance_prior *prior)
{
    const struct measure *measures = prior->measures;
    for (size_t j = 0; j < prior->d; j++)
        if (!stated_is(&measures[j].sd, "sqrt_inv_gamma") ||
            stated_arguments(&measures[j].sd)[0] != stated_arguments(&measures->sd)[0])
            return false;
    return prior->d == 1 || !priors_find(choosing->priors, NAMES("cor"));
}

static void choose_wishart(struct covariance_prior *prior)
{
    const struct measure *measures = prior->measures;
    prior->kind = COVARIANCE_WISHART;
    size_t d = prior->d;
    struct wishart *term =
        covariance_add_term(prior, 2 * stated_arguments(&measures->sd)[0] + (double)d - 1);
    for (size_t j = 0; j < d; j++)
        term->scale[j * d + j] =
            2 * stated_arguments(&measures[j].sd)[1] / measures[j].unit / measures[j].unit;
    wishart_weigh(d, term, 0);
}

/* It has the medians of the sds, and is as vague as the vaguest. With several columns it must stay
 * weak, or it would hold the correlations near 0. */
static void choose_stand_in(struct covariance_prior *prior)
{
    double shape = prior->d > 1 ? 2 : INFINITY;
    for (size_t j = 0; j < prior->d; j++) {
        const struct scalar_prior *sd = &prior->measures[j].sd.scalar_prior;
        shape = fmin(shape, fmax(pow(sd->median / sd->spread, 2), 1) / 4);
    }
    struct wishart *term = covariance_add_term(prior, 2 * shape + (double)prior->d - 1);
    for (size_t j = 0; j < prior->d; j++)
        term->scale[j * prior->d + j] =
            2 * shape * pow(prior->measures[j].sd.scalar_prior.median / prior->measures[j].unit, 2);
}

static bool choose_lkj(const struct choosing *choosing, struct covariance_prior *prior)
{
    const struct prior *lkj =
        priors_choose(choosing->priors, NAMES("cor"), "lkj(1)", choosing->status);
    if (!lkj)
        return false;
    if (lkj->kind != PRIOR_LKJ)
        return FAIL_AT(lkj->statement, choosing->status,
                       "the prior of the correlations must be lkj, unless the sds are constant\n"
                       "for no correlations, use --covariance diagonal");
    prior->eta = lkj->arguments[0];
    prior->lkj_position = (size_t)priors_position(choosing->priors, lkj->statement);
    for (size_t j = 0; j + 1 < prior->d; j++) {
        double shape = correlation_share_shape(prior->d, j, prior->eta), slope;
        prior->lkj_constant -=
            (double)(prior->d - 1 - j) *
            ((2 * shape - 1) * M_LN2 + 2 * log_gamma(shape, &slope) - log_gamma(2 * shape, &slope));
    }
    return true;
}

static bool choose_kind(const struct choosing *choosing, struct covariance_prior *prior)
{
    const struct measure *measures = prior->measures;
    bool constant = measures->sd.scalar_prior.kind == PRIOR_CONSTANT;
    for (size_t j = 0; j < prior->d; j++)
        if ((measures[j].sd.scalar_prior.kind == PRIOR_CONSTANT) != constant)
            return FAIL(choosing->status, "some sds are constant and others are not\n"
                                          "fix all or none, or use --covariance diagonal");
    if (constant)
        return fix_matrix(choosing, prior);
    if (is_wishart(choosing, prior)) {
        choose_wishart(prior);
        return true;
    }
    prior->kind = COVARIANCE_SEPARATED;
    choose_stand_in(prior);
    return prior->d == 1 || choose_lkj(choosing, prior);
}

/* A stream that stated a default for the sds keeps it. */
static bool is_learnt(const struct choosing *choosing, const struct covariance_prior *prior)
{
    for (size_t j = 0; j < prior->d; j++) {
        const char *name = text_format(choosing->arena, "sigma%s", prior->measures[j].suffix);
        if (priors_find(choosing->priors, NAMES(name, "sigma")))
            return false;
    }
    return !(prior->d > 1 && priors_find(choosing->priors, NAMES("cor"))) &&
           (!choosing->stored || header_get(choosing->stored, LEARNT_KEY));
}

struct covariance_prior *covariance_prior_new(const struct choosing *choosing, size_t d,
                                              struct measure *measures)
{
    struct covariance_prior *prior = NEW(choosing->arena, struct covariance_prior, 1);
    *prior = (struct covariance_prior){choosing->arena,
                                       COVARIANCE_LEARNT,
                                       d,
                                       measures,
                                       .crowding = choosing->crowding,
                                       .n_columns = choosing->n_columns,
                                       .eta = 1};
    if (is_learnt(choosing, prior))
        return prior;
    for (size_t j = 0; j < d; j++) {
        char rate[NUMBER_SIZE];
        number_print(rate, pow(covariance_guess_sd(prior, j), 2) / 2, 3);
        if (!stated_choose(
                &measures[j].sd, choosing, "sigma", measures[j].suffix,
                text_format(choosing->arena, "sqrt_inv_gamma(%g, %s)", DEFAULT_SHAPE, rate),
                (struct interval){0, INFINITY}))
            return NULL;
    }
    return choose_kind(choosing, prior) ? prior : NULL;
}
