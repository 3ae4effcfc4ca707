#include "stats/pareto.h"

#include "base/simd.h"
#include "num/special.h"

enum { LEAST_GRID = 30, PRIOR_POINTS = 10, FACTORS = 64 };

size_t pareto_tail_length(size_t n, double r_eff)
{
    return (size_t)ceil(fmin((double)n / 5, 3 * sqrt((double)n / r_eff)));
}

/* The best k for a given theta = -k / sigma. One log serves many factors, unless their product
 * overflows, or is so near 1 that digits are lost. */
static double profile_shape(size_t n, const double *x, double theta)
{
    double sum = 0;
    for (size_t start = 0; start < n; start += FACTORS) {
        double product = 1;
        size_t end = MIN(start + FACTORS, n);
        PRAGMA(omp simd reduction(* : product))
        for (size_t i = start; i < end; i++)
            product *= 1 - theta * x[i];
        sum += log(product);
    }
    if (isfinite(sum) && fabs(sum) > 1e-2)
        return sum / (double)n;
    sum = 0;
    SIMD_SUM(sum)
    for (size_t i = 0; i < n; i++)
        sum += log_1p(-theta * x[i]);
    return sum / (double)n;
}

/* The posterior mean of theta over a grid (Zhang and Stephens 2009, section 3). */
static double estimate_theta(size_t n, const double *x, double quartile)
{
    size_t n_points = LEAST_GRID + (size_t)sqrt((double)n);
    double top = -INFINITY, mass = 0, moment = 0;
    for (size_t j = 0; j < n_points; j++) {
        double theta =
            1 / x[n - 1] + (1 - sqrt((double)n_points / ((double)j + 0.5))) / (3 * quartile);
        double k = profile_shape(n, x, theta);
        double log_likelihood = (double)n * (log(-theta / k) - k - 1);
        if (isnan(log_likelihood))
            continue;
        double new_top = fmax(top, log_likelihood);
        double shrink = exp(top - new_top), weight = exp(log_likelihood - new_top);
        mass = mass * shrink + weight;
        moment = moment * shrink + weight * theta;
        top = new_top;
    }
    return moment / mass;
}

struct pareto pareto_fit(size_t n, const double *excesses)
{
    double quartile = n < PARETO_SHORTEST_TAIL ? 0 : excesses[(n + 2) / 4 - 1];
    if (!(quartile > 0) || excesses[0] == excesses[n - 1])
        return (struct pareto){NAN, NAN};
    double theta = estimate_theta(n, excesses, quartile), k = profile_shape(n, excesses, theta);
    /* A weak prior pulls k towards 1/2. */
    return (struct pareto){.k = ((double)n * k + 0.5 * PRIOR_POINTS) / (double)(n + PRIOR_POINTS),
                           .sigma = -k / theta};
}
