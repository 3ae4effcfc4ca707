/* Slice sampling on the unconstrained scale, with stepping out (Neal 2003, figures 3 and 5). */
#include "model/concentration.h"

#include "num/special.h"
#include "num/transform.h"

enum { MOST_STEPS = 32, MOST_SHRINKS = 200 };

static double height_at(const struct scalar_prior *prior, struct scalar_function log_likelihood,
                        double x)
{
    struct constrained point = constrain(x, prior->range.lower, prior->range.upper);
    if (!(point.value > prior->range.lower && point.value < prior->range.upper))
        return -INFINITY;
    double slope;
    return point.log_jacobian + scalar_prior_log_density(prior, point.value, &slope) +
           log_likelihood.at(point.value, log_likelihood.context);
}

double concentration_update(const struct scalar_prior *prior, double value,
                            struct scalar_function log_likelihood, struct random *random)
{
    if (prior->kind == PRIOR_CONSTANT)
        return value;
    double start = unconstrain(value, prior->range.lower, prior->range.upper);
    double level = height_at(prior, log_likelihood, start) + log(random_uniform(random));
    double left = start - random_uniform(random), right = left + 1;
    size_t steps_left = random_below(random, MOST_STEPS), steps_right = MOST_STEPS - 1 - steps_left;
    for (; steps_left && height_at(prior, log_likelihood, left) > level; steps_left--)
        left--;
    for (; steps_right && height_at(prior, log_likelihood, right) > level; steps_right--)
        right++;
    for (int i = 0; i < MOST_SHRINKS; i++) {
        double x = left + (right - left) * random_uniform(random);
        if (height_at(prior, log_likelihood, x) > level)
            return constrain(x, prior->range.lower, prior->range.upper).value;
        *(x < start ? &left : &right) = x;
    }
    return value;
}

double log_rising(double x, double n)
{
    double slope;
    return log_gamma_rest(x + n, &slope) - log_gamma_rest(x, &slope) + x * log1p(n / x) +
           n * (log(x + n) - 1);
}
