/* Ordered categories: P(Y <= k) is the inverse link of threshold k less mu. A scalar mu is on the
 * same scale as a predictor, and the thresholds take the place of its intercept. */
#include "base/simd.h"
#include "dist/family/methods.h"
#include "num/vector.h"

/* The log odds of being at or below some category in each row, and their slopes. */
struct cut {
    _Alignas(64) double log_odds[BLOCK], slopes[BLOCK];
};

static bool is_ordered(const struct family_rows *rows)
{
    for (size_t k = 2; k < rows->likelihood->n_categories; k++)
        if (!(rows->operands[k - 1].values[0] <= rows->operands[k].values[0]))
            return false;
    return true;
}

/* The cut above category labels[i] + shift; it is infinite below the first and above the last. */
static void cut_set(struct cut *cut, const struct family_rows *rows, const double *labels,
                    int shift)
{
    const struct operand *mu = rows->operands;
    int last = (int)rows->likelihood->n_categories;
    double distances[BLOCK], fault = is_ordered(rows) ? 0 : NAN;
    for (size_t i = 0; i < rows->count; i++) {
        int k = MIN(MAX((int)labels[i] + shift, 1), last - 1);
        distances[i] = rows->operands[k].values[0] - mu->values[mu->per_row ? i : 0] + fault;
    }
    link_log_odds(rows->likelihood->link, rows->count, distances, cut->log_odds, cut->slopes);
    double lowest = 1 - shift, highest = last - 1 - shift;
    size_t count = rows->count;
    SIMD
    for (size_t i = 0; i < count; i++) {
        double edge = (labels[i] > highest ? INFINITY : 0) - (labels[i] < lowest ? INFINITY : 0);
        cut->log_odds[i] = edge == 0 ? cut->log_odds[i] : edge;
        cut->slopes[i] = edge == 0 ? cut->slopes[i] : 0;
    }
}

/* The difference of two logistic CDFs is p(above) q(below) (1 - exp(below - above)), in which
 * nothing cancels. The slopes become the partials in each cut's threshold. */
INLINE double between_row(struct cut *below, struct cut *above, size_t i)
{
    struct chance low = chance_from_logit(below->log_odds[i]),
                  high = chance_from_logit(above->log_odds[i]);
    double apart = -exp_m1(below->log_odds[i] - above->log_odds[i]), pull = 1 / apart - 1;
    below->slopes[i] *= -low.p - pull;
    above->slopes[i] *= high.q + pull;
    return high.log_p + low.log_q + log(apart);
}

static void log_probabilities(const struct family_rows *rows, const double *labels,
                              struct cut *below, struct cut *above, double *out)
{
    size_t count = rows->count;
    cut_set(below, rows, labels, -1);
    cut_set(above, rows, labels, 0);
    SIMD
    for (size_t i = 0; i < count; i++)
        out[i] = between_row(below, above, i);
}

static double cumulative_evaluate(const struct family_rows *rows, double *pointwise)
{
    const struct likelihood *l = rows->likelihood;
    const double *y = rows_of(rows, l->y), *weights = rows_of(rows, l->weights);
    struct cut below, above;
    double values[BLOCK], by_mu[BLOCK], by_threshold[l->n_categories + 1];
    log_probabilities(rows, y, &below, &above, values);
    vector_fill(l->n_categories + 1, 0, by_threshold);
    for (size_t i = 0; i < rows->count; i++) {
        double weight = weights ? weights[i] : 1;
        by_mu[i] = -below.slopes[i] - above.slopes[i];
        if (weight > 0) {
            by_threshold[(size_t)y[i] - 1] += weight * below.slopes[i];
            by_threshold[(size_t)y[i]] += weight * above.slopes[i];
        }
    }
    rows_store_partials(rows->count, by_mu, weights, &rows->operands[0]);
    for (size_t k = 1; k < l->n_categories; k++)
        if (rows->operands[k].partials)
            *rows->operands[k].partials = by_threshold[k];
    return rows_total(rows->count, values, weights, pointwise);
}

static void cumulative_mean(const struct family_rows *rows, double *out)
{
    for (size_t k = 1; k <= rows->likelihood->n_categories; k++, out += rows->count) {
        struct cut below, above;
        double labels[BLOCK];
        vector_fill(rows->count, k, labels);
        log_probabilities(rows, labels, &below, &above, out);
        for (size_t i = 0; i < rows->count; i++)
            out[i] = exp(out[i]);
    }
}

static void cumulative_cdf(const struct family_rows *rows, const double *at, double *out)
{
    struct cut cut;
    double labels[BLOCK];
    for (size_t i = 0; i < rows->count; i++)
        labels[i] = (double)categories_up_to(rows->likelihood, at[i]);
    cut_set(&cut, rows, labels, 0);
    for (size_t i = 0; i < rows->count; i++)
        out[i] = isnan(at[i]) ? NAN : link_invert(LINK_LOGIT, cut.log_odds[i]);
}

static void cumulative_guess(const struct likelihood *likelihood, struct guess *guesses)
{
    double counts[FAMILY_CATEGORIES], so_far = 0;
    guess_category_counts(likelihood, counts);
    double total = vector_sum(likelihood->n_categories, counts);
    guesses[0] = (struct guess){0, 1};
    for (size_t k = 1; k < likelihood->n_categories; k++) {
        so_far += counts[k - 1];
        guesses[k] = (struct guess){link_apply(likelihood->link, so_far / total), 1};
    }
}

const struct family family_cumulative = {
    .name = "cumulative",
    ORDINAL(SUPPORT_ORDERED),
    .methods = &(const struct family_methods){.evaluate = cumulative_evaluate,
                                              .simulate = categories_simulate,
                                              .mean = cumulative_mean,
                                              .cdf = cumulative_cdf,
                                              .guess = cumulative_guess},
};
