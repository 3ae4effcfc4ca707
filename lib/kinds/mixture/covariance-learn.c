/* The default prior of a covariance, by empirical Bayes. One inverse Wishart cannot serve: it adds
 * its scale to every cluster's scatter, which overrules a cluster that is tight in any direction,
 * and with many columns it makes each further matrix cost more than clear clusters can pay. So the
 * prior is a mixture, with terms whose means are
 *
 *     the clusters' typical matrix, worth one row;
 *     the same, worth more rows, if there are many columns;
 *     the matrix of each cluster that is unlike that, worth a row for each column.
 */
#include "kinds/mixture/covariance.h"

#include "io/number.h"
#include "num/linalg.h"
#include "num/vector.h"

#include <string.h>

enum { DIGITS = 6 };

/* As degrees of freedom: what the first guess counts for, and what shows a cluster's own scale. */
static const double GUESS_COUNT = 1, LEAST_COUNT = 4;

/* The firm term is worth so many rows for each column after the first. No term is worth more than
 * this share of the rows that it came from, which it counts again. */
static const double FIRM_ROWS = 2, LEAST_FIRM_WORTH = 3, MOST_SHARE = 0.25;

/* Stein's loss, beyond what chance gives, that makes a cluster unlike the rest. In one column it is
 * a third of the typical variance, or five times it. */
static const double UNLIKE = 0.8;

/* In the search, the least that a cluster's own term costs, as a log. */
static const double OWN_COST = 3;

static const double MOST_CORRELATION = 1 - 1e-12;

/* Tied values are taken to be spread over the least gap that the column shows. */
static double variance_of(const struct covariance_prior *prior, struct scatter scatter, size_t j)
{
    const struct measure *measure = &prior->measures[j];
    double gap = measure->span.finest / measure->unit;
    return MAX(scatter.squares[j * prior->d + j] / scatter.count, gap * gap / 12);
}

/* Variances are averaged as logs, so that no wide cluster decides them, and start from a guess that
 * counts for so much. Correlations fade out as the rows become too few to show them. */
static void find_typical(const struct covariance_prior *prior, size_t n,
                         const struct scatter *scatters, double guess_count, double *matrix)
{
    size_t d = prior->d;
    double logs[MOST_JOINT], sds[MOST_JOINT], count = 0;
    vector_fill(d * d, 0, matrix);
    for (size_t j = 0; j < d; j++)
        logs[j] = guess_count * log(covariance_guess_sd(prior, j) / prior->measures[j].unit);
    for (const struct scatter *scatter = scatters; scatter < scatters + n; scatter++) {
        if (scatter->count < 1)
            continue;
        count += scatter->count;
        for (size_t j = 0; j < d; j++) {
            sds[j] = sqrt(variance_of(prior, *scatter, j));
            logs[j] += scatter->count * log(sds[j]);
            for (size_t k = 0; k < j; k++)
                matrix[j * d + k] += scatter->squares[j * d + k] / (sds[j] * sds[k]);
        }
    }
    double fading = MOST_CORRELATION / fmax(count, 2 * ((double)d + 1));
    for (size_t j = 0; j < d; j++) {
        sds[j] = exp(logs[j] / (count + guess_count));
        matrix[j * d + j] = sds[j] * sds[j];
        for (size_t k = 0; k < j; k++)
            matrix[k * d + j] = matrix[j * d + k] *= fading * sds[j] * sds[k];
    }
}

static void add_term(struct covariance_prior *prior, const double *mean, double worth,
                     double log_weight)
{
    size_t d = prior->d;
    struct wishart *term = covariance_add_term(prior, (double)d + 1 + worth);
    for (size_t i = 0; i < d * d; i++)
        term->scale[i] = worth * mean[i];
    wishart_weigh(d, term, log_weight);
}

/* The term has the weight that a prior with tails of a low power would give to such a matrix, so
 * that a few rows which happen to lie close cannot pay for it. `typical` is a Cholesky factor.
 * False if the cluster needs no term. */
static bool add_own_term(struct covariance_prior *prior, struct scatter scatter,
                         const double *typical)
{
    size_t d = prior->d;
    double own[MOST_ENTRIES], factor[MOST_ENTRIES], column[MOST_JOINT], trace = 0, log_ratio = 0;
    find_typical(prior, 1, &scatter, 0, own);
    wishart_factor(d, own, factor);
    for (size_t k = 0; k < d; k++) {
        for (size_t j = 0; j < d; j++)
            column[j] = typical[j * d + k];
        matrix_solve_lower(d, factor, column);
        trace += vector_dot(d, column, column);
        log_ratio += log(column[k]);
    }
    double size = (double)d, loss = trace - size - 2 * log_ratio;
    if (!(loss > UNLIKE + size * (size + 1) / scatter.count))
        return false;
    double worth = floor(fmin((double)prior->n_columns, MOST_SHARE * scatter.count));
    add_term(prior, own, fmax(worth, 1), -OWN_COST - size * fmax(log_ratio, 0));
    return true;
}

void covariance_learn(struct covariance_prior *prior, size_t n, const struct scatter *scatters)
{
    double typical[MOST_ENTRIES], factor[MOST_ENTRIES], n_alike = 0;
    find_typical(prior, n, scatters, GUESS_COUNT, typical);
    wishart_factor(prior->d, typical, factor);
    prior->n_terms = 0;
    add_term(prior, typical, 1, 0);
    for (size_t k = 0; k < n; k++)
        if (scatters[k].count < LEAST_COUNT || !add_own_term(prior, scatters[k], factor))
            n_alike += scatters[k].count;
    double worth = floor(fmin(FIRM_ROWS * ((double)prior->n_columns - 1), MOST_SHARE * n_alike));
    if (worth >= LEAST_FIRM_WORTH)
        add_term(prior, typical, worth, 0);
}

/* Each term is its degrees of freedom, and the rows of the Cholesky factor of its scale. */
const char *covariance_record(const struct covariance_prior *prior)
{
    size_t d = prior->d;
    char *text = NEW(prior->arena, char, prior->n_terms *(d * d + 1) * NUMBER_SIZE), *end = text;
    double factor[MOST_ENTRIES];
    for (size_t m = 0; m < prior->n_terms; m++) {
        end = number_print(stpcpy(end, m ? "," : ""), prior->terms[m].freedom, DIGITS);
        wishart_factor(d, prior->terms[m].scale, factor);
        for (size_t j = 0; j < d; j++)
            for (size_t k = 0; k <= j; k++)
                end = number_print(stpcpy(end, ","), factor[j * d + k] * prior->measures[j].unit,
                                   DIGITS);
    }
    return text;
}

static bool recall_term(struct covariance_prior *prior, const double *numbers, double log_weight)
{
    size_t d = prior->d;
    struct wishart *term = covariance_add_term(prior, *numbers++);
    double factor[MOST_ENTRIES];
    for (size_t j = 0; j < d; j++)
        for (size_t k = 0; k < d; k++)
            factor[j * d + k] = k <= j ? *numbers++ / prior->measures[j].unit : 0;
    matrix_multiply_transposed(d, d, d, factor, factor, term->scale);
    wishart_weigh(d, term, log_weight);
    return term->freedom > (double)d && isfinite(term->log_constant);
}

bool covariance_recall(struct covariance_prior *prior, const char *text, struct status *status)
{
    size_t size = 1 + prior->d * (prior->d + 1) / 2, count;
    double *numbers;
    bool sound = header_parse_numbers(prior->arena, text, &count, &numbers) && count &&
                 count % size == 0 && count / size <= MOST_TERMS;
    prior->n_terms = 0;
    for (size_t first = 0; sound && first < count; first += size)
        sound = recall_term(prior, numbers + first, log((double)size / (double)count));
    return sound || FAIL(status, "the covariances' prior, " LEARNT_KEY ", is not valid");
}
