/* Every shape is a function of s, a sum with one term for each input. */
#include "num/covariance.h"

#include "base/arena.h"
#include "base/simd.h"
#include "num/special.h"
#include "num/vector.h"

/* Point j against a block of others. */
struct pairs {
    const struct covariance_function *covariance;
    size_t j, first, count;
};

struct profile {
    double values[BLOCK], slopes[BLOCK]; /* in s */

    /* For rq, the slopes in log alpha. For arccos, those in each point's s with itself. */
    double extra[2][BLOCK];
};

/* One input, as a factor sees it. */
struct axis {
    const double *x;
    double z;              /* of point j */
    double rate, turn;     /* 1 / length scale, and pi / period */
    size_t length, period; /* among the parameters */
};

static struct axis axis_of(const struct pairs *pairs, const struct kernel_factor *factor, size_t k)
{
    const struct covariance_function *covariance = pairs->covariance;
    const double *input = covariance->points + factor->inputs[k] * covariance->stride;
    size_t length = factor->lengthscales + (factor->shared ? 0 : k), period = factor->periods + k;
    double turn = factor->shape == SHAPE_PERIODIC ? M_PI / covariance->parameters[period] : 0;
    return (struct axis){input + pairs->first,
                         input[pairs->j],
                         1 / covariance->parameters[length],
                         turn,
                         length,
                         period};
}

static void add_chords(struct axis axis, size_t n, double *s)
{
    SIMD
    for (size_t i = 0; i < n; i++) {
        double chord = 2 * axis.rate * sin(axis.turn * (axis.x[i] - axis.z));
        s[i] += chord * chord;
    }
}

static void add_squares(struct axis axis, size_t n, double *s)
{
    SIMD
    for (size_t i = 0; i < n; i++) {
        double gap = axis.rate * (axis.x[i] - axis.z);
        s[i] += gap * gap;
    }
}

static void add_terms(enum kernel_shape shape, struct axis axis, size_t n, double *s)
{
    if (shape >= SHAPE_LINEAR)
        vector_axpy(n, axis.rate * axis.z * axis.rate, axis.x, s);
    else
        (shape == SHAPE_PERIODIC ? add_chords : add_squares)(axis, n, s);
}

/* exp(-x), but zero long before products of such values would be subnormal, and so slow. */
INLINE double decay(double x)
{
    double value = exp_minus_abs(x);
    return x > 80 ? 0 : value;
}

static void shape_mvt(size_t n, const double *s, struct profile *out)
{
    SIMD
    for (size_t i = 0; i < n; i++) {
        out->values[i] = decay(s[i] / 2);
        out->slopes[i] = -out->values[i] / 2;
    }
}

/* Its smoothness is order + 1/2. Where s is zero the first has no slope, but s does not move. */
static void shape_matern(unsigned order, size_t n, const double *s, struct profile *out)
{
    double degrees = 2 * order + 1, first = order > 0, second = order > 1 ? 1 / 3. : 0;
    SIMD
    for (size_t i = 0; i < n; i++) {
        double a = sqrt(degrees * s[i]), fall = decay(a);
        out->values[i] = (1 + a * (first + second * a)) * fall;
        out->slopes[i] =
            -degrees / 2 * fall * ((1 - first) / (a + 1e-150) + first + second * (a - 2));
    }
}

static void shape_rational(double alpha, size_t n, const double *s, struct profile *out)
{
    SIMD
    for (size_t i = 0; i < n; i++) {
        double u = s[i] / (2 * alpha), power = alpha * log_1p(u);
        out->values[i] = decay(power);
        out->slopes[i] = -out->values[i] / (2 + 2 * u);
        out->extra[0][i] = -power * out->values[i] - s[i] * out->slopes[i];
    }
}

/* A unit's input has variances a and b at the two points, and covariance c. */
static void shape_network(const struct pairs *pairs, const struct kernel_factor *factor,
                          const double *s, struct profile *out)
{
    double own[BLOCK], other = 0;
    vector_fill(pairs->count, 0, own);
    for (size_t k = 0; k < factor->n_inputs; k++) {
        struct axis axis = axis_of(pairs, factor, k);
        other += pow(axis.rate * axis.z, 2);
        for (size_t i = 0; i < pairs->count; i++)
            own[i] += pow(axis.rate * axis.x[i], 2);
    }
    for (size_t i = 0; i < pairs->count; i++) {
        double value = s[i], by_s = 1, by_own = 0, by_other = 0;
        for (size_t layer = 1; layer <= factor->depth; layer++) {
            double a = (double)layer + own[i], b = (double)layer + other, c = 1 + value;
            double across = sqrt(MAX(a * b - c * c, 0)), both_on = 1 - atan2(across, c) / M_PI;
            value = across / M_PI + both_on * c;
            by_s *= both_on;
            by_own = both_on * by_own + across / (2 * M_PI * a);
            by_other = both_on * by_other + across / (2 * M_PI * b);
        }
        out->values[i] = value, out->slopes[i] = by_s;
        out->extra[0][i] = by_own, out->extra[1][i] = by_other;
    }
}

static void shape_factors(const struct pairs *pairs, struct profile *profiles)
{
    const struct gp_kernel *kernel = pairs->covariance->kernel;
    size_t n = pairs->count;
    for (size_t f = 0; f < kernel->n_factors; f++) {
        const struct kernel_factor *factor = &kernel->factors[f];
        double s[BLOCK];
        vector_fill(n, 0, s);
        for (size_t k = 0; k < factor->n_inputs; k++)
            add_terms(factor->shape, axis_of(pairs, factor, k), n, s);
        if (factor->shape == SHAPE_ARCCOS) {
            shape_network(pairs, factor, s, &profiles[f]);
        } else if (factor->shape == SHAPE_RQ) {
            shape_rational(pairs->covariance->parameters[factor->alpha], n, s, &profiles[f]);
        } else if (factor->shape == SHAPE_LINEAR) {
            vector_copy(n, s, profiles[f].values);
            vector_fill(n, 1, profiles[f].slopes);
        } else if (factor->shape == SHAPE_SE || factor->shape == SHAPE_PERIODIC) {
            shape_mvt(n, s, &profiles[f]);
        } else {
            shape_matern(factor->shape - SHAPE_MATERN12, n, s, &profiles[f]);
        }
    }
}

/* The sum of the products that have all the `wanted` factors, with those left out of each. */
static void sum_products(const struct pairs *pairs, const struct profile *profiles, size_t first,
                         size_t end, unsigned wanted, double *sum)
{
    const struct gp_kernel *kernel = pairs->covariance->kernel;
    const double *amplitudes = pairs->covariance->parameters + kernel->amplitudes;
    double room[BLOCK];
    vector_fill(pairs->count, 0, sum);
    for (size_t t = first; t < end; t++) {
        if (wanted & ~kernel->terms[t])
            continue;
        const double *product = NULL;
        for (size_t f = 0; f < kernel->n_factors; f++) {
            if (!(kernel->terms[t] & ~wanted & 1U << f))
                continue;
            if (product)
                vector_multiply(pairs->count, product, profiles[f].values, room);
            product = product ? room : profiles[f].values;
        }
        if (!product)
            vector_fill(pairs->count, 1, room);
        vector_axpy(pairs->count, pow(amplitudes[t], 2), product ? product : room, sum);
    }
}

void covariance_column(const struct covariance_function *covariance, size_t j, size_t first,
                       size_t count, double *out)
{
    struct profile profiles[KERNEL_MOST_FACTORS];
    for (size_t done = 0; done < count; done += BLOCK) {
        struct pairs pairs = {covariance, j, first + done, MIN(BLOCK, count - done)};
        shape_factors(&pairs, profiles);
        sum_products(&pairs, profiles, 0, covariance->kernel->n_terms, 0, out + done);
    }
}

static double period_partial(struct axis axis, size_t n, const double *by_s)
{
    double sum = 0;
    SIMD_SUM(sum)
    for (size_t i = 0; i < n; i++) {
        double angle = axis.turn * (axis.x[i] - axis.z);
        sum += by_s[i] * angle * sin(2 * angle);
    }
    return -4 * axis.rate * axis.rate * sum;
}

static void factor_backward(const struct pairs *pairs, const struct kernel_factor *factor,
                            const struct profile *profile, const double *weights, double *partials)
{
    size_t n = pairs->count;
    double by_s[BLOCK], terms[BLOCK];
    vector_multiply(n, weights, profile->slopes, by_s);
    if (factor->shape == SHAPE_RQ)
        partials[factor->alpha] += vector_dot(n, weights, profile->extra[0]);
    for (size_t k = 0; k < factor->n_inputs; k++) {
        struct axis axis = axis_of(pairs, factor, k);
        vector_fill(n, 0, terms);
        add_terms(factor->shape, axis, n, terms);
        double sum = vector_dot(n, by_s, terms);
        for (size_t i = 0; factor->shape == SHAPE_ARCCOS && i < n; i++)
            sum += weights[i] * (profile->extra[0][i] * pow(axis.rate * axis.x[i], 2) +
                                 profile->extra[1][i] * pow(axis.rate * axis.z, 2));
        partials[axis.length] -= 2 * sum;
        if (factor->shape == SHAPE_PERIODIC)
            partials[axis.period] += period_partial(axis, n, by_s);
    }
}

void covariance_column_backward(const struct covariance_function *covariance, size_t j,
                                size_t first, size_t count, const double *weights, double *partials)
{
    const struct gp_kernel *kernel = covariance->kernel;
    struct profile profiles[KERNEL_MOST_FACTORS];
    double part[BLOCK];
    for (size_t done = 0; done < count; done += BLOCK) {
        struct pairs pairs = {covariance, j, first + done, MIN(BLOCK, count - done)};
        shape_factors(&pairs, profiles);
        for (size_t t = 0; t < kernel->n_terms; t++) {
            sum_products(&pairs, profiles, t, t + 1, 0, part);
            partials[kernel->amplitudes + t] += 2 * vector_dot(pairs.count, weights + done, part);
        }
        for (size_t f = 0; f < kernel->n_factors; f++) {
            sum_products(&pairs, profiles, 0, kernel->n_terms, 1U << f, part);
            vector_multiply(pairs.count, weights + done, part, part);
            factor_backward(&pairs, &kernel->factors[f], &profiles[f], part, partials);
        }
    }
}

static bool is_stationary(const struct gp_kernel *kernel)
{
    for (size_t f = 0; f < kernel->n_factors; f++)
        if (kernel->factors[f].shape >= SHAPE_LINEAR)
            return false;
    return true;
}

void covariance_diagonal(const struct covariance_function *covariance, size_t count, double *out)
{
    size_t n_distinct = is_stationary(covariance->kernel) ? MIN(count, 1) : count;
    for (size_t i = 0; i < n_distinct; i++)
        covariance_column(covariance, i, i, 1, out + i);
    for (size_t i = n_distinct; i < count; i++)
        out[i] = out[0];
}

void covariance_diagonal_backward(const struct covariance_function *covariance, size_t count,
                                  const double *weights, double *partials)
{
    if (count && is_stationary(covariance->kernel))
        covariance_column_backward(covariance, 0, 0, 1, &(double){vector_sum(count, weights)},
                                   partials);
    else
        for (size_t i = 0; i < count; i++)
            covariance_column_backward(covariance, i, i, 1, weights + i, partials);
}
