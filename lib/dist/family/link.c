#include "dist/family/link.h"

#include "base/simd.h"
#include "dist/entry.h"
#include "num/vector.h"

const char *link_name(enum link link)
{
    static const char *const names[N_LINKS] = {"identity", "log",   "inverse", "sqrt",
                                               "tan_half", "logit", "probit",  "cloglog"};
    return names[link];
}

double link_apply(enum link link, double value)
{
    switch (link) {
    case LINK_LOG:
        return log(value);
    case LINK_INVERSE:
        return 1 / value;
    case LINK_SQRT:
        return sqrt(value);
    case LINK_TAN_HALF:
        return tan(value / 2);
    case LINK_LOGIT:
        return log(value / (1 - value));
    case LINK_PROBIT:
        return qnorm(value, 0, 1, true, false);
    case LINK_CLOGLOG:
        return log(-log1p(-value));
    default:
        return value;
    }
}

double link_invert(enum link link, double predictor)
{
    switch (link) {
    case LINK_LOG:
        return exp(predictor);
    case LINK_INVERSE:
        return 1 / predictor;
    case LINK_SQRT:
        return predictor * predictor;
    case LINK_TAN_HALF:
        return 2 * atan(predictor);
    case LINK_LOGIT:
        return 1 / (1 + exp(-predictor));
    case LINK_PROBIT:
        return pnorm(predictor, 0, 1, true, false);
    case LINK_CLOGLOG:
        return -expm1(-exp(predictor));
    default:
        return predictor;
    }
}

/* NOLINTBEGIN(bugprone-branch-clone): the check cannot see inside SIMD loops. */
void link_invert_rows(enum link link, size_t count, const double *predictors, double *values,
                      double *slopes)
{
    switch (link) {
    case LINK_LOG:
        SIMD
        for (size_t i = 0; i < count; i++)
            values[i] = slopes[i] = exp_bounded(predictors[i]);
        break;
    case LINK_INVERSE:
        SIMD
        for (size_t i = 0; i < count; i++) {
            values[i] = 1 / predictors[i];
            slopes[i] = -values[i] * values[i];
        }
        break;
    case LINK_SQRT:
        SIMD
        for (size_t i = 0; i < count; i++) {
            values[i] = predictors[i] * predictors[i];
            slopes[i] = 2 * predictors[i];
        }
        break;
    case LINK_TAN_HALF:
        SIMD
        for (size_t i = 0; i < count; i++) {
            values[i] = 2 * atan(predictors[i]);
            slopes[i] = 2 / (1 + predictors[i] * predictors[i]);
        }
        break;
    default:
        vector_copy(count, predictors, values);
        vector_fill(count, 1, slopes);
    }
}

/* The slope must stay too small to revive a chance of failure that only exp_bound keeps from zero.
 */
INLINE double cloglog_log_odds(double x, double *slope)
{
    double most = exp_bound / 2, hazard = exp_bounded(x < most ? x : most), p = -exp_m1(-hazard),
           log_odds = hazard + log(p);
    *slope = hazard / p;
    return log_odds + (x < -exp_bound ? x + exp_bound : 0);
}

INLINE double log_log_odds(double x, double *slope)
{
    *slope = -1 / exp_m1(x);
    return x + log(*slope);
}

/* Probabilities of exactly 0 and 1 get finite odds, which the densities need. */
INLINE double identity_log_odds(double p, double *slope)
{
    double bound = exp_bound, log_odds = log(p / (1 - p));
    *slope = 1 / (p * (1 - p));
    return fabs(log_odds) > bound ? copysign(bound, log_odds) : log_odds;
}

void link_log_odds(enum link link, size_t count, const double *predictors, double *log_odds,
                   double *slopes)
{
    switch (link) {
    case LINK_PROBIT:
        SIMD
        for (size_t i = 0; i < count; i++)
            log_odds[i] = normal_log_odds(predictors[i], slopes + i);
        break;
    case LINK_CLOGLOG:
        SIMD
        for (size_t i = 0; i < count; i++)
            log_odds[i] = cloglog_log_odds(predictors[i], slopes + i);
        break;
    case LINK_LOG:
        SIMD
        for (size_t i = 0; i < count; i++)
            log_odds[i] = log_log_odds(predictors[i], slopes + i);
        break;
    case LINK_IDENTITY:
        SIMD
        for (size_t i = 0; i < count; i++)
            log_odds[i] = identity_log_odds(predictors[i], slopes + i);
        break;
    default:
        link_invert_rows(LINK_IDENTITY, count, predictors, log_odds, slopes);
    }
}
/* NOLINTEND(bugprone-branch-clone) */
