#include "lang/function.h"

#include "base/simd.h"
#include "base/text.h"
#include "dist/dist.h"
#include "num/special.h"

#include <gsl/gsl_cdf.h>

/* In the formulas below, the arguments are a, b and c, and the function's value is y. A lone row is
 * spared the set-up of a vector loop, which would take longer than the rest. */
#define FOR_ROW(number, statement)                                                                 \
    {                                                                                              \
        size_t i = number;                                                                         \
        __attribute__((unused)) double a = as[i], b = bs[i], c = cs[i];                            \
        statement;                                                                                 \
    }

#define FOR_EACH_ROW(statement)                                                                    \
    const double *as = arguments[0], *bs = arguments[1], *cs = arguments[2];                       \
    if (__builtin_expect(n == 1, 1)) {                                                             \
        FOR_ROW(0, statement)                                                                      \
        return;                                                                                    \
    }                                                                                              \
    SIMD                                                                                           \
    for (size_t row = 0; row < n; row++)                                                           \
    FOR_ROW(row, statement)

#define VALUE(name, formula)                                                                       \
    static void name(size_t n, const double *const *arguments, double *values)                     \
    {                                                                                              \
        FOR_EACH_ROW(values[i] = (formula))                                                        \
    }

#define PARTIAL(name, formula)                                                                     \
    static void name(size_t n, const double *const *arguments, const double *values,               \
                     const double *weights, double *sums)                                          \
    {                                                                                              \
        FOR_EACH_ROW(__attribute__((unused)) double y = values[i];                                 \
                     sums[i] += chain(weights[i], formula))                                        \
    }

/* Zero beats infinity and NaN, so that the branch of an ifelse() that was not taken, or the power
 * of a zero dose, cannot spoil a gradient. */
INLINE double chain(double weight, double partial)
{
    return ((weight != 0) & (partial != 0)) ? weight * partial : 0;
}

INLINE double unless_missing(double a, double b, double value)
{
    return isunordered(a, b) ? NAN : value;
}

INLINE double truth(double a, double b, bool holds)
{
    return unless_missing(a, b, holds ? 1 : 0);
}

INLINE double normal_density(double a)
{
    return exp(-a * a / 2 - LOG_SQRT_2PI);
}

INLINE double normal_cdf(double a)
{
    double tail = normal_mills_ratio(fabs(a)) * normal_density(a);
    return a < 0 ? tail : 1 - tail;
}

/* Undefined below 0. */
INLINE double log_gamma_value(double a)
{
    double slope, value = log_gamma(a, &slope);
    return ((a == 0) | (a == INFINITY)) ? INFINITY : value;
}

INLINE double log_gamma_slope(double a)
{
    double slope;
    log_gamma(a, &slope);
    return slope;
}

/* The log of a gamma variate has about the mean log(shape) - c / shape and the variance
 * 1 / shape + c / shape^2, where c goes from 1/2 for large shapes to 1 for small ones. The slope of
 * the first is the second. A logit of a beta is the difference of two such logs. */
INLINE double log_gamma_bias(double shape)
{
    return 0.6 * (1 / shape);
}

INLINE double log_gamma_variance(double shape)
{
    return 1 / shape * (1 + log_gamma_bias(shape));
}

INLINE double log_gamma_variance_slope(double shape)
{
    return -(1 / shape) * (1 / shape) * (1 + 2 * log_gamma_bias(shape));
}

/* clang-format off */
PARTIAL(d_one, 1)
PARTIAL(d_minus_one, -1)
PARTIAL(d_is_a, a)
PARTIAL(d_is_b, b)
PARTIAL(d_is_y, y)

VALUE(identity, a)
VALUE(negate, -a)
VALUE(add, a + b)
VALUE(subtract, a - b)
VALUE(multiply, a * b)
VALUE(divide, a / b)                      PARTIAL(d_dividend, 1 / b)
                                          PARTIAL(d_divisor, -y / b)
VALUE(power, pow(a, b))                   PARTIAL(d_nonzero_base, a == 0 ? 0 : b * y / a)
VALUE(power_of_positive, exp(b * log(a))) PARTIAL(d_exponent, chain(y, log(a)))
VALUE(square, a * a)                      PARTIAL(d_square, 2 * a)
VALUE(root, sqrt(a))                      PARTIAL(d_root, 0.5 / y)
VALUE(absolute, fabs(a))                  PARTIAL(d_absolute, a < 0 ? -1 : a > 0 ? 1 : 0)
VALUE(exp_within, exp(a))
VALUE(exp_less_one, expm1(a))             PARTIAL(d_expm1, exp(a))
VALUE(logarithm, log(a))                  PARTIAL(d_log, 1 / a)
VALUE(log_one_plus, log_1p(a))            PARTIAL(d_log1p, 1 / (1 + a))
VALUE(log_base_2, log2(a))                PARTIAL(d_log2, M_LOG2E / a)
VALUE(log_base_10, log10(a))              PARTIAL(d_log10, M_LOG10E / a)
VALUE(softplus, log_1p_exp(a))            PARTIAL(d_softplus, inv_logit(a))
VALUE(logistic, inv_logit(a))             PARTIAL(d_logistic, y * inv_logit(-a))
VALUE(log_odds, log(a / (1 - a)))         PARTIAL(d_log_odds, 1 / (a * (1 - a)))
VALUE(phi, normal_cdf(a))                 PARTIAL(d_phi, normal_density(a))
VALUE(inv_phi, gsl_cdf_ugaussian_Pinv(a)) PARTIAL(d_inv_phi, 1 / normal_density(y))
VALUE(log_of_gamma, log_gamma_value(a))   PARTIAL(d_lgamma, log_gamma_slope(a))
VALUE(sine, sin(a))                       PARTIAL(d_sin, cos(a))
VALUE(cosine, cos(a))                     PARTIAL(d_cos, -sin(a))
VALUE(tangent, tan(a))                    PARTIAL(d_tan, 1 + y * y)
VALUE(arctangent, atan(a))                PARTIAL(d_atan, 1 / (1 + a * a))
VALUE(arcsine, asin(a))                   PARTIAL(d_asin, 1 / sqrt(1 - a * a))
VALUE(arccosine, acos(a))                 PARTIAL(d_acos, -1 / sqrt(1 - a * a))
VALUE(angle, atan2(a, b))                 PARTIAL(d_rise, b / (a * a + b * b))
                                          PARTIAL(d_run, -a / (a * a + b * b))
VALUE(area_sine, asinh(a))                PARTIAL(d_asinh, 1 / sqrt(1 + a * a))
VALUE(log_in_base, log(a) / log(b))       PARTIAL(d_logged, 1 / (a * log(b)))
                                          PARTIAL(d_log_base, -y / (b * log(b)))
VALUE(modulo, a - b * floor(a / b))       PARTIAL(d_modulus, -floor(a / b))
VALUE(whole_quotient, floor(a / b))
VALUE(sign, unless_missing(a, a, a > 0 ? 1 : a < 0 ? -1 : 0))
VALUE(hyperbolic_tangent, exp_m1(2 * a) / (exp_m1(2 * a) + 2))
                                          PARTIAL(d_tanh, 1 - y * y)
VALUE(round_down, floor(a))
VALUE(round_up, ceil(a))
VALUE(round_to_even, nearbyint(a))

VALUE(log_of_sum, unless_missing(a, b, log_add_exp(a, b)))
PARTIAL(d_share_a, exp(a - y))
PARTIAL(d_share_b, exp(b - y))

VALUE(lesser, unless_missing(a, b, a < b ? a : b))
VALUE(greater, unless_missing(a, b, a > b ? a : b))
PARTIAL(d_chose_a, y == a ? 1 : 0)
PARTIAL(d_chose_b, y == a ? 0 : 1)

VALUE(choose, unless_missing(a, a, a != 0 ? b : c))
PARTIAL(d_if_true, a != 0 ? 1 : 0)
PARTIAL(d_if_false, a != 0 ? 0 : 1)

VALUE(gamma_centre, log(a / b) - log_gamma_bias(a))
VALUE(beta_centre, log(a / b) - log_gamma_bias(a) + log_gamma_bias(b))
PARTIAL(d_centre_a, log_gamma_variance(a))
PARTIAL(d_centre_b, -log_gamma_variance(b))
PARTIAL(d_centre_rate, -1 / b)
VALUE(gamma_width, sqrt(log_gamma_variance(a)))
VALUE(beta_width, sqrt(log_gamma_variance(a) + log_gamma_variance(b)))
PARTIAL(d_width_a, log_gamma_variance_slope(a) / (2 * y))
PARTIAL(d_width_b, log_gamma_variance_slope(b) / (2 * y))

VALUE(is_equal, truth(a, b, a == b))
VALUE(is_unequal, truth(a, b, a != b))
VALUE(is_less, truth(a, b, a < b))
VALUE(is_at_most, truth(a, b, a <= b))
VALUE(is_more, truth(a, b, a > b))
VALUE(is_at_least, truth(a, b, a >= b))
VALUE(is_false, truth(a, a, a == 0))
VALUE(both, truth(a, b, (a != 0) & (b != 0)))
VALUE(either, truth(a, b, (a != 0) | (b != 0)))

static void power_fast(size_t n, const double *const *arguments, double *values)
/* clang-format on */
{
    power_of_positive(n, arguments, values);
    for (size_t i = 0; i < n; i++)
        if (!(arguments[0][i] > 0) || isnan(values[i]))
            values[i] = pow(arguments[0][i], arguments[1][i]);
}

/* The vector form of exp is ten times slower where it overflows or underflows, so it is spared
 * those. */
static void exponential(size_t n, const double *const *arguments, double *values)
{
    const double past_doubles = 746, *x = arguments[0];
    size_t n_past = 0;
    SIMD_SUM(n_past)
    for (size_t i = 0; i < n; i++) {
        n_past += fabs(x[i]) > past_doubles;
        values[i] = fabs(x[i]) > past_doubles ? 0 : x[i];
    }
    exp_within(n, (const double *[]){values, values, values}, values);
    if (!n_past)
        return;
    SIMD
    for (size_t i = 0; i < n; i++)
        values[i] = (x[i] < -past_doubles ? 0 : values[i]) + (x[i] > past_doubles ? INFINITY : 0);
}

static void d_base(size_t n, const double *const *arguments, const double *values,
                   const double *weights, double *sums)
{
    d_nonzero_base(n, arguments, values, weights, sums);
    const double *exponents = arguments[1];
    for (size_t i = 0; i < n; i++)
        if (arguments[0][i] == 0)
            sums[i] += chain(weights[i], chain(exponents[i], pow(0, exponents[i] - 1)));
}

const struct function fast_power = {"^", 2, power_fast, .derive = {d_base, d_exponent}};

const struct function functions[] = {
    {"+", 1, identity, .derive = {d_one}},
    {"-", 1, negate, .derive = {d_minus_one}},
    {"+", 2, add, .derive = {d_one, d_one}},
    {"-", 2, subtract, .derive = {d_one, d_minus_one}},
    {"*", 2, multiply, .derive = {d_is_b, d_is_a}},
    {"/", 2, divide, .derive = {d_dividend, d_divisor}},
    {"^", 2, power, .derive = {d_base, d_exponent}},
    {"%%", 2, modulo, .derive = {d_one, d_modulus}},
    {"%/%", 2, whole_quotient, .derive = {0}},
    {"==", 2, is_equal, .derive = {0}},
    {"!=", 2, is_unequal, .derive = {0}},
    {"<", 2, is_less, .derive = {0}},
    {"<=", 2, is_at_most, .derive = {0}},
    {">", 2, is_more, .derive = {0}},
    {">=", 2, is_at_least, .derive = {0}},
    {"!", 1, is_false, .derive = {0}},
    {"&", 2, both, .derive = {0}},
    {"|", 2, either, .derive = {0}},
    {"||", 2, either, .derive = {0}},
    {"I", 1, identity, .derive = {d_one}},
    {"pow", 2, power, .derive = {d_base, d_exponent}},
    {"square", 1, square, .derive = {d_square}},
    {"sqrt", 1, root, .derive = {d_root}},
    {"abs", 1, absolute, .derive = {d_absolute}},
    {"exp", 1, exponential, .derive = {d_is_y}},
    {"expm1", 1, exp_less_one, .derive = {d_expm1}},
    {"log", 1, logarithm, .derive = {d_log}},
    {"log", 2, log_in_base, .derive = {d_logged, d_log_base}},
    {"log1p", 1, log_one_plus, .derive = {d_log1p}},
    {"log2", 1, log_base_2, .derive = {d_log2}},
    {"log10", 1, log_base_10, .derive = {d_log10}},
    {"log1p_exp", 1, softplus, .derive = {d_softplus}},
    {"log_sum_exp", 2, log_of_sum, .derive = {d_share_a, d_share_b}},
    {"inv_logit", 1, logistic, .derive = {d_logistic}},
    {"logit", 1, log_odds, .derive = {d_log_odds}},
    {"Phi", 1, phi, .derive = {d_phi}},
    {"inv_Phi", 1, inv_phi, .derive = {d_inv_phi}},
    {"lgamma", 1, log_of_gamma, .derive = {d_lgamma}},
    {"sin", 1, sine, .derive = {d_sin}},
    {"cos", 1, cosine, .derive = {d_cos}},
    {"tan", 1, tangent, .derive = {d_tan}},
    {"atan", 1, arctangent, .derive = {d_atan}},
    {"asin", 1, arcsine, .derive = {d_asin}},
    {"acos", 1, arccosine, .derive = {d_acos}},
    {"atan2", 2, angle, .derive = {d_rise, d_run}},
    {"asinh", 1, area_sine, .derive = {d_asinh}},
    {"sign", 1, sign, .derive = {0}},
    {"tanh", 1, hyperbolic_tangent, .derive = {d_tanh}},
    {"floor", 1, round_down, .derive = {0}},
    {"ceil", 1, round_up, .derive = {0}},
    {"round", 1, round_to_even, .derive = {0}},
    {"min", 2, lesser, .derive = {d_chose_a, d_chose_b}},
    {"max", 2, greater, .derive = {d_chose_a, d_chose_b}},
    {"ifelse", 3, choose, .derive = {NULL, d_if_true, d_if_false}},
    /* For the coordinates of effects. The blanks keep these out of users' way. */
    {"mean of log gamma", 2, gamma_centre, .derive = {d_centre_a, d_centre_rate}},
    {"sd of log gamma", 1, gamma_width, .derive = {d_width_a}},
    {"mean of logit beta", 2, beta_centre, .derive = {d_centre_a, d_centre_b}},
    {"sd of logit beta", 2, beta_width, .derive = {d_width_a, d_width_b}},
    {0},
};

static const char *own_name(const char *name)
{
    static const char *const in_r[][2] = {
        {"pmin", "min"},     {"pmax", "max"},  {"ceiling", "ceil"},  {"plogis", "inv_logit"},
        {"qlogis", "logit"}, {"pnorm", "Phi"}, {"qnorm", "inv_Phi"}, {"as.numeric", "I"}};
    for (size_t i = 0; i < LENGTH(in_r); i++)
        if (text_equal(name, in_r[i][0]))
            return in_r[i][1];
    return name;
}

const struct function *function_find(const char *name, size_t n_arguments)
{
    name = own_name(name);
    for (const struct function *function = functions; function->name; function++)
        if (function->n_arguments == n_arguments && text_equal(function->name, name))
            return function;
    const struct function *density = density_find(name);
    return density && density->n_arguments == n_arguments ? density : NULL;
}

const struct function *function_named(const char *name)
{
    const struct function *found = NULL;
    for (size_t count = 1; !found && count <= MOST_ARGUMENTS; count++)
        found = function_find(name, count);
    return found;
}

bool function_has_steps(const struct function *function, size_t argument)
{
    const struct dist *dist = function->dist;
    if (!dist)
        return !function->derive[argument] || function->evaluate == modulo;
    if (!argument)
        return dist->discrete || dist->lower_operand || dist->upper_operand;
    return argument == dist->lower_operand || argument == dist->upper_operand;
}
