/* Unordered categories, singly or counted. Each but the first has a predictor: its log odds against
 * the first. A scalar operand is such log odds too. */
#include "base/simd.h"
#include "dist/family/methods.h"
#include "dist/variate.h"
#include "num/vector.h"

static void load_predictors(const struct family_rows *rows, size_t category, double *out)
{
    const struct operand *operand = category ? &rows->operands[category - 1] : NULL;
    if (operand && operand->per_row)
        vector_copy(rows->count, operand->values, out);
    else
        vector_fill(rows->count, operand ? operand->values[0] : 0, out);
}

void softmax_rows(size_t count, size_t n_categories, double (*p)[BLOCK], double (*log_p)[BLOCK])
{
    _Alignas(64) double largest[BLOCK] = {0}, total[BLOCK] = {0};
    for (size_t k = 0; k < n_categories; k++) {
        SIMD
        for (size_t i = 0; i < count; i++)
            largest[i] = log_p[k][i] > largest[i] ? log_p[k][i] : largest[i];
    }
    for (size_t k = 0; k < n_categories; k++) {
        SIMD
        for (size_t i = 0; i < count; i++) {
            log_p[k][i] -= largest[i];
            p[k][i] = exp_minus_abs(log_p[k][i]);
            total[i] += p[k][i];
        }
    }
    _Alignas(64) double log_total[BLOCK];
    SIMD
    for (size_t i = 0; i < count; i++) {
        log_total[i] = log(total[i]);
        total[i] = 1 / total[i];
    }
    for (size_t k = 0; k < n_categories; k++) {
        vector_multiply(count, total, p[k], p[k]);
        vector_axpy(count, -1, log_total, log_p[k]);
    }
}

void categories_softmax(const struct family_rows *rows, double (*p)[BLOCK], double (*log_p)[BLOCK])
{
    for (size_t k = 0; k < rows->likelihood->n_categories; k++)
        load_predictors(rows, k, log_p[k]);
    softmax_rows(rows->count, rows->likelihood->n_categories, p, log_p);
}

static double categorical_evaluate(const struct family_rows *rows, double *pointwise)
{
    const struct likelihood *l = rows->likelihood;
    const double *y = rows_of(rows, l->y), *weights = rows_of(rows, l->weights);
    size_t count = rows->count;
    double p[l->n_categories][BLOCK], log_p[l->n_categories][BLOCK], values[BLOCK], partials[BLOCK];
    categories_softmax(rows, p, log_p);
    for (size_t i = 0; i < count; i++)
        values[i] = log_p[(size_t)y[i] - 1][i];
    for (size_t k = 1; k < l->n_categories; k++) {
        double label = k + 1;
        SIMD
        for (size_t i = 0; i < count; i++)
            partials[i] = (y[i] == label ? 1 : 0) - p[k][i];
        rows_store_partials(count, partials, weights, &rows->operands[k - 1]);
    }
    return rows_total(count, values, weights, pointwise);
}

void categories_mean(const struct family_rows *rows, double *out)
{
    const struct likelihood *l = rows->likelihood;
    double p[l->n_categories][BLOCK], log_p[l->n_categories][BLOCK];
    categories_softmax(rows, p, log_p);
    for (size_t k = 0; k < l->n_categories; k++)
        vector_multiply(rows->count, rows_or_ones(rows, l->cache->trials), p[k],
                        out + k * rows->count);
}

void categories_simulate(const struct family_rows *rows, struct random *random, double *out)
{
    size_t n_categories = rows->likelihood->n_categories;
    const double *scores = rows->likelihood->scores;
    double p[n_categories * BLOCK], row[n_categories];
    rows->likelihood->family->methods->mean(rows, p);
    for (size_t i = 0; i < rows->count; i++) {
        for (size_t k = 0; k < n_categories; k++)
            row[k] = p[k * rows->count + i];
        size_t k = variate_category(n_categories, row, random);
        out[i] = isnan(row[k]) ? NAN : scores ? scores[k] : k + 1.0;
    }
}

size_t categories_up_to(const struct likelihood *l, double value)
{
    if (!l->scores)
        return (size_t)fmin(fmax(floor(value), 0), (double)l->n_categories);
    size_t count = 0;
    for (size_t k = 0; k < l->n_categories; k++) {
        if (l->scores[k] == value)
            return k + 1;
        count += l->scores[k] < value;
    }
    return count;
}

static void categorical_guess(const struct likelihood *likelihood, struct guess *guesses)
{
    double counts[FAMILY_CATEGORIES];
    guess_category_counts(likelihood, counts);
    for (size_t k = 1; k < likelihood->n_categories; k++)
        guesses[k - 1] = (struct guess){log(counts[k] / counts[0]), 1};
}

/* As for the binomial, the density is a base measure less the deviance of each count. */
static double multinomial_evaluate(const struct family_rows *rows, double *pointwise)
{
    const struct likelihood *l = rows->likelihood;
    const double *n = rows_of(rows, l->cache->trials), *weights = rows_of(rows, l->weights);
    size_t count = rows->count;
    double p[l->n_categories][BLOCK], log_p[l->n_categories][BLOCK], values[BLOCK], partials[BLOCK];
    categories_softmax(rows, p, log_p);
    vector_copy(count, rows_of(rows, l->cache->base), values);
    for (size_t k = 0; k < l->n_categories; k++) {
        const double *y = rows_of(rows, l->y + k * l->n_rows);
        const double *log_share = rows_of(rows, l->cache->log_y + k * l->n_rows);
        SIMD
        for (size_t i = 0; i < count; i++) {
            partials[i] = y[i] - n[i] * p[k][i];
            values[i] -= half_deviance(y[i], -partials[i], log_share[i] - log_p[k][i]);
        }
        if (k)
            rows_store_partials(count, partials, weights, &rows->operands[k - 1]);
    }
    return rows_total(count, values, weights, pointwise);
}

/* Each count is binomial, given those after it. */
static void multinomial_simulate(const struct family_rows *rows, struct random *random, double *out)
{
    const struct likelihood *l = rows->likelihood;
    double p[l->n_categories][BLOCK], log_p[l->n_categories][BLOCK], up_to[l->n_categories];
    categories_softmax(rows, p, log_p);
    for (size_t i = 0; i < rows->count; i++) {
        double left = isnan(p[0][i]) ? NAN : l->cache->trials[rows->first + i];
        for (size_t k = 0; k < l->n_categories; k++)
            up_to[k] = p[k][i] + (k ? up_to[k - 1] : 0);
        for (size_t k = l->n_categories - 1; k > 0; k--) {
            double drawn = left > 0 ? variate_binomial(left, p[k][i] / up_to[k],
                                                       up_to[k - 1] / up_to[k], random)
                                    : left;
            out[k * rows->count + i] = drawn;
            left -= drawn;
        }
        out[i] = left;
    }
}

/* Here log_y is the log of each count's share of its row. */
static void multinomial_prepare(struct arena *arena, const struct likelihood *l,
                                struct likelihood_cache *cache)
{
    cache->trials = l->trials;
    if (!l->y)
        return;
    size_t n_rows = l->n_rows, n_cells = n_rows * l->n_categories;
    double *trials = arena_vector(arena, n_rows), *base = arena_vector(arena, n_rows);
    double *log_share = arena_vector(arena, n_cells);
    for (size_t k = 0; k < l->n_categories; k++)
        vector_axpy(n_rows, 1, l->y + k * n_rows, trials);
    for (size_t row = 0; row < n_rows; row++) {
        base[row] = log_factorial_rest(trials[row]);
        for (size_t cell = row; cell < n_cells; cell += n_rows) {
            base[row] -= log_factorial_rest(l->y[cell]);
            log_share[cell] = log(l->y[cell] / trials[row]);
        }
    }
    *cache = (struct likelihood_cache){.log_y = log_share, .base = base, .trials = trials};
}

const struct family family_categorical = {
    .name = "categorical",
    .response = RESPONSE_CATEGORY,
    .n_parameters = 1,
    .parameters = {LOG_ODDS_MU},
    .links = LINK_BIT(LOGIT),
    .allows = ADDITION_WEIGHTS,
    .methods = &(const struct family_methods){.evaluate = categorical_evaluate,
                                              .simulate = categories_simulate,
                                              .mean = categories_mean,
                                              .guess = categorical_guess},
};

const struct family family_multinomial = {
    .name = "multinomial",
    .response = RESPONSE_COUNTS,
    .n_parameters = 1,
    .parameters = {LOG_ODDS_MU},
    .links = LINK_BIT(LOGIT),
    .allows = ADDITION_WEIGHTS | ADDITION_TRIALS,
    .methods = &(const struct family_methods){.evaluate = multinomial_evaluate,
                                              .simulate = multinomial_simulate,
                                              .mean = categories_mean,
                                              .guess = categorical_guess,
                                              .prepare = multinomial_prepare},
};
