#include "num/transform.h"

#include "num/linalg.h"
#include "num/vector.h"

#include <math.h>

struct constrained constrain(double x, double lower, double upper)
{
    if (isinf(lower) && isinf(upper))
        return (struct constrained){x, 1, 0, 0};
    if (isinf(lower) || isinf(upper)) {
        double offset = isinf(upper) ? exp(x) : -exp(x);
        return (struct constrained){(isinf(upper) ? lower : upper) + offset, offset, x, 1};
    }
    double odds = exp(-fabs(x)), far = 1 / (1 + odds), near = odds * far, width = upper - lower;
    double slope = width * near * far;
    return (struct constrained){x < 0 ? lower + width * near : upper - width * near, slope,
                                log(slope), copysign(far - near, -x)};
}

double unconstrain(double value, double lower, double upper)
{
    if (isinf(lower) && isinf(upper))
        return value;
    if (isinf(lower) || isinf(upper))
        return log(isinf(upper) ? value - lower : upper - value);
    return log(value - lower) - log(upper - value);
}

void correlation_factor(size_t k, const double *shares, double *factor)
{
    vector_fill(k * k, 0, factor);
    for (size_t i = 0; i < k; i++) {
        double length_left = 1;
        for (size_t j = 0; j < i; j++, shares++) {
            factor[i * k + j] = (2 * *shares - 1) * length_left;
            length_left *= 2 * sqrt(*shares * (1 - *shares));
        }
        factor[i * k + i] = length_left;
    }
}

double correlation_share_shape(size_t k, size_t column, double eta)
{
    return eta + (double)(k - 2 - column) / 2;
}

void correlation_factor_backward(size_t k, const double *shares, const double *factor,
                                 const double *factor_partials, double *share_partials)
{
    for (size_t i = 1, first = 0; i < k; first += i++) {
        const double *row = factor + i * k, *partials = factor_partials + i * k;
        /* A share sets its own entry, and scales all those after it. */
        double length_left = row[i], later = partials[i] * row[i];
        for (size_t j = i; j--;) {
            double share = shares[first + j], variance = share * (1 - share);
            length_left /= 2 * sqrt(variance);
            share_partials[first + j] +=
                2 * partials[j] * length_left + later * (0.5 - share) / variance;
            later += partials[j] * row[j];
        }
    }
}

void correlations_from_factor(size_t k, const double *factor, double *correlations)
{
    for (size_t i = 0; i < k; i++)
        for (size_t j = 0; j < i; j++)
            *correlations++ = vector_dot(j + 1, factor + i * k, factor + j * k);
}

bool correlations_to_shares(size_t k, const double *correlations, double *shares, double *factor)
{
    for (size_t i = 0; i < k; i++)
        for (size_t j = 0; j <= i; j++)
            factor[i * k + j] = j < i ? *correlations++ : 1;
    if (!matrix_cholesky(k, factor))
        return false;
    for (size_t i = 0; i < k; i++) {
        for (size_t j = 0; j < i; j++) {
            const double *rest = factor + i * k + j;
            *shares++ = (1 + *rest / sqrt(vector_dot(i + 1 - j, rest, rest))) / 2;
        }
    }
    return true;
}
