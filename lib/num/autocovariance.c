#include "num/autocovariance.h"

#include "base/arena.h"
#include "num/vector.h"

#include <gsl/gsl_fft_halfcomplex.h>
#include <gsl/gsl_fft_real.h>

double autocovariance_at(size_t n_runs, size_t length, const double *x, size_t lag)
{
    double sum = 0;
    for (size_t run = 0; run < n_runs; run++, x += length)
        sum += vector_dot(length - lag, x, x + lag);
    return sum / (double)(n_runs * length);
}

void autocovariance_all(size_t n_runs, size_t length, const double *x, double *out)
{
    size_t size = 2;
    while (size < 2 * length) /* so that no lag wraps round */
        size *= 2;
    struct arena *scratch = arena_new();
    double *wave = NEW(scratch, double, size), *power = NEW(scratch, double, size);
    for (size_t run = 0; run < n_runs; run++, x += length) {
        vector_copy(length, x, wave);
        vector_fill(size - length, 0, wave + length);
        gsl_fft_real_radix2_transform(wave, 1, size);
        /* The real part of frequency k is at k, and its imaginary part at size - k. */
        for (size_t k = 0; k < size; k++)
            power[MIN(k, size - k)] += wave[k] * wave[k];
    }
    gsl_fft_halfcomplex_radix2_inverse(power, 1, size);
    for (size_t lag = 0; lag < length; lag++)
        out[lag] = power[lag] / (double)(n_runs * length);
    arena_free(scratch);
}
