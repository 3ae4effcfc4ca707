/* Ordered categories that are reached a step at a time. Threshold k less mu decides, through the
 * link, between category k and those above it (sratio, cratio) or the next (acat). So the
 * thresholds need not increase. */
#include "base/simd.h"
#include "dist/family/methods.h"
#include "num/vector.h"

/* The log odds of stopping at category k, and their slopes in its threshold. cratio and acat put
 * the link on going on, which matters only if it is not symmetric. */
static void stopping_odds(const struct family_rows *rows, size_t k, double *log_odds,
                          double *slopes)
{
    const struct operand *mu = rows->operands;
    double sign = rows->likelihood->family == &family_sratio ? 1 : -1, distances[BLOCK];
    vector_fill(rows->count, sign * (rows->operands[k].values[0] - (mu->per_row ? 0 : *mu->values)),
                distances);
    if (mu->per_row)
        vector_axpy(rows->count, -sign, mu->values, distances);
    link_log_odds(rows->likelihood->link, rows->count, distances, log_odds, slopes);
    vector_scale(rows->count, sign, log_odds);
}

/* The log probability of each category; and for each step, its slopes and the chance of stopping
 * there or, under acat, by then. */
static void find_steps(const struct family_rows *rows, double (*log_p)[BLOCK],
                       double (*slopes)[BLOCK], double (*stops)[BLOCK])
{
    size_t count = rows->count, last = rows->likelihood->n_categories - 1;
    bool adjacent = rows->likelihood->family == &family_acat;
    _Alignas(64) double log_odds[BLOCK];
    vector_fill(count, 0, log_p[0]);
    for (size_t k = 0; k < last; k++) {
        stopping_odds(rows, k + 1, log_odds, slopes[k]);
        if (adjacent) {
            vector_add_scaled(count, log_p[k], -1, log_odds, log_p[k + 1]);
            continue;
        }
        SIMD
        for (size_t i = 0; i < count; i++) {
            stops[k][i] = inv_logit(log_odds[i]);
            log_p[k + 1][i] = log_p[k][i] - log_1p_exp(log_odds[i]);
            log_p[k][i] -= log_1p_exp(-log_odds[i]);
        }
    }
    if (adjacent)
        softmax_rows(count, last + 1, stops, log_p);
    for (size_t k = 1; adjacent && k < last; k++)
        vector_axpy(count, 1, stops[k - 1], stops[k]);
}

static double stepwise_evaluate(const struct family_rows *rows, double *pointwise)
{
    const struct likelihood *l = rows->likelihood;
    const double *y = rows_of(rows, l->y), *weights = rows_of(rows, l->weights);
    size_t count = rows->count, n = l->n_categories;
    double log_p[n][BLOCK], slopes[n][BLOCK], stops[n][BLOCK];
    _Alignas(64) double values[BLOCK], by_mu[BLOCK] = {0}, partials[BLOCK];
    find_steps(rows, log_p, slopes, stops);
    for (size_t i = 0; i < count; i++)
        values[i] = log_p[(size_t)y[i] - 1][i];
    for (size_t k = 1; k < n; k++) {
        double label = (double)k, lowest = l->family == &family_acat ? 0 : label;
        SIMD
        for (size_t i = 0; i < count; i++) {
            double surprise = (y[i] <= label ? 1 : 0) - stops[k - 1][i];
            partials[i] = y[i] < lowest ? 0 : surprise * slopes[k - 1][i];
            by_mu[i] -= partials[i];
        }
        rows_store_partials(count, partials, weights, &rows->operands[k]);
    }
    rows_store_partials(count, by_mu, weights, rows->operands);
    return rows_total(count, values, weights, pointwise);
}

static void stepwise_mean(const struct family_rows *rows, double *out)
{
    size_t n = rows->likelihood->n_categories;
    double log_p[n][BLOCK], slopes[n][BLOCK], stops[n][BLOCK];
    find_steps(rows, log_p, slopes, stops);
    for (size_t k = 0; k < n; k++)
        for (size_t i = 0; i < rows->count; i++)
            *out++ = exp(log_p[k][i]);
}

static void stepwise_cdf(const struct family_rows *rows, const double *at, double *out)
{
    size_t n = rows->likelihood->n_categories;
    double log_p[n][BLOCK], slopes[n][BLOCK], stops[n][BLOCK];
    find_steps(rows, log_p, slopes, stops);
    for (size_t i = 0; i < rows->count; i++) {
        size_t count = categories_up_to(rows->likelihood, at[i]);
        out[i] = isnan(at[i]) ? NAN : 0;
        for (size_t k = 0; k < MIN(count, n); k++)
            out[i] += exp(log_p[k][i]);
    }
}

static void stepwise_guess(const struct likelihood *l, struct guess *guesses)
{
    double counts[FAMILY_CATEGORIES], sign = l->family == &family_sratio ? 1 : -1;
    guess_category_counts(l, counts);
    guesses[0] = (struct guess){0, 1};
    for (size_t k = 1; k < l->n_categories; k++) {
        double on = vector_sum(l->family == &family_acat ? 1 : l->n_categories - k, counts + k);
        double share = (sign > 0 ? counts[k - 1] : on) / (counts[k - 1] + on);
        guesses[k] = (struct guess){sign * link_apply(l->link, share), 1};
    }
}

static const struct family_methods methods = {.evaluate = stepwise_evaluate,
                                              .simulate = categories_simulate,
                                              .mean = stepwise_mean,
                                              .cdf = stepwise_cdf,
                                              .guess = stepwise_guess};

const struct family family_sratio = {"sratio", ORDINAL(SUPPORT_THRESHOLDS), .methods = &methods};
const struct family family_cratio = {"cratio", ORDINAL(SUPPORT_THRESHOLDS), .methods = &methods};
const struct family family_acat = {"acat", ORDINAL(SUPPORT_THRESHOLDS), .methods = &methods};
