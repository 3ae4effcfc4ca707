/* What an entry of the distribution table is made of.
 *
 * A log density is the sum of up to three terms: the kernel, which reads every operand; the
 * normaliser, which reads only some arguments, and is computed once if those are scalars; and the
 * base measure, which reads only counts, and can be computed once for the data. Each is written as
 * an INLINE function of the operands x and their logs, which sets the partials that are not 0. */
#ifndef DIST_ENTRY_H
#define DIST_ENTRY_H

#include "dist/lanes.h"
#include "num/special.h"

/* libRmath has the CDFs and quantiles that stay right at large shapes and counts; GSL's do not. */
#define MATHLIB_STANDALONE
#include <Rmath.h>

/* Operands as bits. */
enum { VALUE = 1, FIRST = 2, SECOND = 4, THIRD = 8 };

struct dist_term {
    unsigned reads;
    double (*at)(const double *x, const double *log_x, double *partials); /* adds to partials */
    void (*over)(const struct lanes *lanes, struct densities *out);
};

#define EACH_OPERAND(j, reads)                                                                     \
    PRAGMA(GCC unroll 4)                                                                           \
    for (unsigned(j) = 0; (j) < DIST_OPERANDS; (j)++)                                              \
        if ((reads) >> (j)&1)

/* Make the term name_term, for one row and for a block, from the function `name`. The loop's body
 * is a function because OpenMP would give local arrays a copy in memory for each lane. */
#define DEFINE_TERM(name, reads)                                                                   \
    static double name##_at(const double *x, const double *log_x, double *partials)                \
    {                                                                                              \
        double d[DIST_OPERANDS] = {0}, value = name(x, log_x, d);                                  \
        EACH_OPERAND(j, reads) partials[j] += d[j];                                                \
        return value;                                                                              \
    }                                                                                              \
    INLINE void name##_row(const struct lanes *lanes, size_t i, struct densities *out)             \
    {                                                                                              \
        double x[DIST_OPERANDS], log_x[DIST_OPERANDS], d[DIST_OPERANDS] = {0};                     \
        EACH_OPERAND(j, reads) x[j] = lanes->values[j][i], log_x[j] = lanes->logs[j][i];           \
        out->values[i] = name(x, log_x, d);                                                        \
        EACH_OPERAND(j, reads) out->partials[j][i] = d[j];                                         \
    }                                                                                              \
    static void name##_over(const struct lanes *lanes, struct densities *out)                      \
    {                                                                                              \
        size_t count = lanes->count;                                                               \
        SIMD                                                                                       \
        for (size_t i = 0; i < count; i++)                                                         \
            name##_row(lanes, i, out);                                                             \
    }                                                                                              \
    static const struct dist_term name##_term = {reads, name##_at, name##_over}

#define UNUSED __attribute__((unused))
#define TERM(name) INLINE double name(const double *x, UNUSED const double *log_x, UNUSED double *d)

/* All but the density. The forms of one distribution share it, and convert their arguments to its
 * own, a. Values of x are inside the support, and p is neither 0 nor 1. */
struct dist_law {
    double (*log_cdf)(double x, const double *a, enum tail tail);
    double (*quantile)(double log_p, const double *a, enum tail tail); /* or NULL, to search */
    struct moments (*moments)(const double *a);
    double (*draw)(const double *a, struct random *random); /* NULL: invert the CDF */
    /* Optional: E[mean - X; X <= x] over the density at x, which gives truncated means. */
    double (*stein_kernel)(double x, const double *a);
};

/* The arguments as the law takes them, which may be put in `room`. */
const double *dist_law_arguments(const struct dist *dist, const double *arguments, double *room);

/* For logs of probabilities, where log_1m_exp's bound would cut the tail short. */
static inline double log_complement(double log_p)
{
    return log1mexp(-log_p);
}

/* The log probability in the wanted tail, from that in the given one. */
static inline double log_in_tail(double log_p, enum tail given, enum tail wanted)
{
    return given == wanted ? log_p : log_complement(log_p);
}

/* The log of the survival exp(-H) or of its complement, from log H; and the inverse. Below -40 the
 * complement is H itself, which would underflow further out. */
static inline double hazard_log_tail(double log_hazard, bool survival)
{
    return survival           ? -exp(log_hazard)
           : log_hazard < -40 ? log_hazard
                              : log_complement(-exp(log_hazard));
}

static inline double hazard_log_quantile(double log_p, bool survival)
{
    return survival ? log(-log_p) : log_p < -40 ? log_p : log(-log_complement(log_p));
}

/* a / b, where 0 / 0 is 0. */
INLINE double quotient(double a, double b)
{
    return a == 0 ? 0 : a / b;
}

/* A density with a factor x^power takes log x as 0 at x = 0, and adds this for the limit. */
INLINE double limit_at_zero(double x, double power)
{
    return x > 0 ? 0 : power == 0 ? 0 : power * -INFINITY;
}

/* lbeta(a, b) less the terms a log(a / (a + b)) and b log(b / (a + b)), with its partials. */
INLINE double log_beta_rest(double a, double b, double *by_a, double *by_b)
{
    double by_sum,
        rest = log_gamma_rest(a, by_a) + log_gamma_rest(b, by_b) - log_gamma_rest(a + b, &by_sum);
    *by_a -= by_sum;
    *by_b -= by_sum;
    return rest;
}

/* clang-format off */
#define DISTRIBUTIONS(ROW) \
    ROW(normal) \
    ROW(student_t) \
    ROW(cauchy) \
    ROW(double_exponential) \
    ROW(logistic) \
    ROW(gumbel) \
    ROW(skew_normal) \
    ROW(asym_laplace) \
    ROW(uniform) \
    ROW(von_mises) \
    ROW(lognormal) \
    ROW(shifted_lognormal) \
    ROW(exponential) \
    ROW(gamma) \
    ROW(inv_gamma) \
    ROW(sqrt_inv_gamma) \
    ROW(chi_square) \
    ROW(inv_chi_square) \
    ROW(scaled_inv_chi_square) \
    ROW(weibull) \
    ROW(frechet) \
    ROW(pareto) \
    ROW(beta) \
    ROW(bernoulli) \
    ROW(bernoulli_logit) \
    ROW(binomial) \
    ROW(binomial_logit) \
    ROW(beta_binomial) \
    ROW(poisson) \
    ROW(poisson_log) \
    ROW(neg_binomial) \
    ROW(neg_binomial_2) \
    ROW(neg_binomial_2_log)
/* clang-format on */

#define DECLARE_DIST(name) extern const struct dist dist_##name;
DISTRIBUTIONS(DECLARE_DIST)

#endif
