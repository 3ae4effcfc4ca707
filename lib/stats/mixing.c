/* Vehtari, Gelman, Simpson, Carpenter and Buerkner (2021), section 3. */
#include "stats/mixing.h"

#include "base/simd.h"
#include "num/autocovariance.h"
#include "num/vector.h"

/* Chains that mix well need a few lags. About here, a transform gives all of them as cheaply. */
enum { DIRECT_LAGS = 128 };

struct mixing {
    size_t chain_length;
    size_t n_halves, length;
    double *centred, *means, *autocovariances;
    double within, total; /* W and var+ */
};

struct mixing *mixing_new(struct arena *arena, size_t n_chains, size_t length)
{
    struct mixing *mixing = NEW(arena, struct mixing, 1);
    *mixing = (struct mixing){.chain_length = length,
                              .n_halves = 2 * n_chains,
                              .length = length / 2,
                              .centred = arena_vector(arena, n_chains * length),
                              .means = NEW(arena, double, 2 * n_chains),
                              .autocovariances = NEW(arena, double, length / 2)};
    return mixing;
}

/* Equal values centre to exact zeros, since the sum is taken about the first. */
static double centre(size_t n, const double *x, double *centred)
{
    double first = x[0], sum = 0;
    SIMD_SUM(sum)
    for (size_t i = 0; i < n; i++)
        sum += x[i] - first;
    double mean = first + sum / (double)n;
    SIMD
    for (size_t i = 0; i < n; i++)
        centred[i] = x[i] - mean;
    return mean;
}

void mixing_load(struct mixing *mixing, const double *x)
{
    size_t n = mixing->length, whole = mixing->chain_length;
    for (size_t half = 0; half < mixing->n_halves; half++)
        mixing->means[half] =
            centre(n, x + half / 2 * whole + half % 2 * (whole - n), mixing->centred + half * n);
    double variance = autocovariance_at(mixing->n_halves, n, mixing->centred, 0);
    mixing->within = variance * (double)n / (double)(n - 1);
    mixing->total = variance + vector_variance(mixing->n_halves, mixing->means);
}

double mixing_rhat(const struct mixing *mixing)
{
    return sqrt(mixing->total / mixing->within);
}

/* Lags must be asked for in increasing order. */
static double autocorrelation(struct mixing *mixing, size_t lag)
{
    if (lag == DIRECT_LAGS)
        autocovariance_all(mixing->n_halves, mixing->length, mixing->centred,
                           mixing->autocovariances);
    double covariance = lag < DIRECT_LAGS ? autocovariance_at(mixing->n_halves, mixing->length,
                                                              mixing->centred, lag)
                                          : mixing->autocovariances[lag];
    return 1 - (mixing->within - covariance) / mixing->total;
}

/* Geyer's (1992) initial monotone sequence: pairs of lags are summed while they are positive, and
 * none counts for more than the one before. */
double mixing_ess(struct mixing *mixing)
{
    if (!(mixing->total > 0))
        return NAN;
    double even = 1, pair = even + autocorrelation(mixing, 1), bound = INFINITY, sum = 0;
    size_t lag = 0;
    while (pair > 0 && lag + 5 < mixing->length) {
        bound = MIN(bound, pair);
        sum += bound;
        lag += 2;
        even = autocorrelation(mixing, lag);
        pair = even + autocorrelation(mixing, lag + 1);
    }
    /* With not even one pair to go by, R's posterior counts half of the draws. */
    double time = lag ? 2 * sum - 1 + (pair >= 0 || even > 0 ? even : 0) : 2;
    double n = (double)(mixing->n_halves * mixing->length);
    return n / fmax(time, 1 / log10(n));
}
