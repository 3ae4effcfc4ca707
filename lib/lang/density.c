#include "lang/density.h"

#include "base/simd.h"
#include "base/text.h"
#include "dist/dist.h"
#include "lang/function.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

_Static_assert((int)DIST_OPERANDS <= (int)MOST_ARGUMENTS, "a density takes all its operands");

enum { MOST_DISTS = 100, LONGEST_NAME = 63 };
enum kind { LOG_DENSITY, CDF, LOG_CDF, LOG_UPPER_TAIL, N_KINDS };

static const char *const suffixes[N_KINDS] = {"_lpdf", "_cdf", "_lcdf", "_lccdf"};

/* Set once. */
static struct function table[MOST_DISTS][N_KINDS];
static char names[MOST_DISTS][N_KINDS][LONGEST_NAME + 1];

static void fill_table(void)
{
    for (size_t d = 0; d < MOST_DISTS && dist_table[d]; d++)
        for (enum kind kind = 0; kind < N_KINDS; kind++) {
            snprintf(names[d][kind], sizeof names[d][kind], "%s%s", dist_table[d]->name,
                     suffixes[kind]);
            table[d][kind] = (struct function){names[d][kind], dist_table[d]->n_arguments + 1,
                                               .dist = dist_table[d]};
        }
}

const struct function *density_find(const char *name)
{
    static pthread_once_t filled = PTHREAD_ONCE_INIT;
    const char *suffix = strrchr(name, '_');
    if (!suffix || suffix - name > LONGEST_NAME)
        return NULL;
    char stem[LONGEST_NAME + 1] = "";
    memcpy(stem, name, (size_t)(suffix - name));
    const struct dist *dist = dist_find(stem);
    pthread_once(&filled, fill_table);
    suffix = text_equal(suffix, "_lpmf") ? suffixes[LOG_DENSITY] : suffix;
    for (size_t d = 0; dist && d < MOST_DISTS; d++)
        for (enum kind kind = 0; table[d]->dist == dist && kind < N_KINDS; kind++)
            if (text_equal(suffix, suffixes[kind]))
                return &table[d][kind];
    return NULL;
}

static enum kind kind_of(const struct function *function)
{
    return (enum kind)((function - table[0]) % N_KINDS);
}

static void take_operands(const struct function *function, const double *const *arguments, size_t i,
                          double *operands)
{
    for (size_t k = 0; k < DIST_OPERANDS; k++)
        operands[k] = k < function->n_arguments ? arguments[k][i] : 0;
}

static double tail_at(const struct dist *dist, enum kind kind, const double *operands)
{
    double log_p = dist_log_cdf(dist, operands[0], operands + 1,
                                kind == LOG_UPPER_TAIL ? TAIL_UPPER : TAIL_LOWER);
    return kind == CDF ? exp(log_p) : log_p;
}

/* Sets the values, or the weighted partials in the operands that have room for them. */
static void log_densities(const struct function *function, size_t n, const double *const *arguments,
                          const double *weights, double *values, double *const *partials)
{
    struct operand operands[DIST_OPERANDS];
    for (size_t k = 0; k < function->n_arguments; k++)
        operands[k] = (struct operand){arguments[k], true, partials ? partials[k] : NULL};
    dist_log_density_block(function->dist, n, operands, weights, values);
}

void density_evaluate(const struct function *function, size_t n, const double *const *arguments,
                      double *values)
{
    enum kind kind = kind_of(function);
    if (kind == LOG_DENSITY)
        log_densities(function, n, arguments, NULL, values, NULL);
    for (size_t i = 0; i < n; i++) {
        if (kind == LOG_DENSITY && isfinite(values[i]))
            continue;
        double operands[DIST_OPERANDS];
        take_operands(function, arguments, i, operands);
        if (isnan(operands[0]) || !dist_accepts(function->dist, operands + 1))
            values[i] = NAN;
        else if (kind != LOG_DENSITY)
            values[i] = tail_at(function->dist, kind, operands);
    }
}

static void derive_log_densities(const struct function *function, size_t n,
                                 const double *const *arguments, const double *values,
                                 const double *weights, double *const *sums)
{
    double room[DIST_OPERANDS][BLOCK], *partials[DIST_OPERANDS] = {0};
    for (size_t k = function->dist->discrete; k < function->n_arguments; k++)
        partials[k] = sums[k] ? room[k] : NULL;
    log_densities(function, n, arguments, weights, NULL, partials);
    for (size_t k = 0; k < DIST_OPERANDS; k++)
        for (size_t i = 0; partials[k] && i < n; i++)
            sums[k][i] += isfinite(values[i]) ? partials[k][i] : 0;
}

/* Of the log of a tail's probability. */
static void tail_partials(const struct dist *dist, bool upper, const double *operands,
                          unsigned wanted, double *partials)
{
    double x = dist->discrete ? floor(operands[0]) + upper : operands[0];
    struct mass_partials found = {.wanted = wanted};
    dist_log_mass(dist, upper ? (struct interval){x, INFINITY} : (struct interval){-INFINITY, x},
                  operands + 1, &found);
    partials[0] = upper ? found.lower : found.upper;
    memcpy(partials + 1, found.arguments, sizeof found.arguments);
}

void density_derive(const struct function *function, size_t n, const double *const *arguments,
                    const double *values, const double *weights, double *const *sums)
{
    enum kind kind = kind_of(function);
    if (kind == LOG_DENSITY) {
        derive_log_densities(function, n, arguments, values, weights, sums);
        return;
    }
    unsigned wanted = 0;
    for (size_t k = 1; k < function->n_arguments; k++)
        wanted |= (unsigned)(sums[k] != NULL) << (k - 1);
    for (size_t i = 0; i < n; i++) {
        double weight = weights[i] * (kind == CDF ? values[i] : 1);
        if (weight == 0 || !isfinite(values[i]))
            continue;
        double operands[DIST_OPERANDS], partials[DIST_OPERANDS] = {0};
        take_operands(function, arguments, i, operands);
        tail_partials(function->dist, kind == LOG_UPPER_TAIL, operands, wanted, partials);
        for (size_t k = function->dist->discrete; k < function->n_arguments; k++)
            if (sums[k])
                sums[k][i] += weight * partials[k];
    }
}
