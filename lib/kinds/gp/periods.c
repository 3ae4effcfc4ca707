/* The likelihood of a period has many narrow peaks, which a climb from afar would never find. A
 * periodogram says where they are. */
#include "base/simd.h"
#include "kinds/gp/parts.h"
#include "num/vector.h"

enum { MOST_FREQUENCIES = 20000, STEPS_A_CYCLE = 6, MOST_PRODUCTS = 400000000 };

/* The response less its straight line in x, which is centred. */
static double *detrend(struct arena *arena, size_t n, const double *x, const double *y)
{
    double *rest = arena_vector(arena, n);
    vector_fill(n, -vector_mean(n, y), rest);
    vector_axpy(n, 1, y, rest);
    vector_axpy(n, -vector_dot(n, x, rest) / vector_dot(n, x, x), x, rest);
    return rest;
}

/* The power at lowest + k step, for each k. Each row's phasor turns by a fixed angle a step. */
static void measure_powers(struct arena *arena, size_t n, const double *x, double *real,
                           double lowest, double step, size_t count, double *powers)
{
    double *imaginary = arena_vector(arena, n), *c = arena_vector(arena, n);
    double *s = arena_vector(arena, n);
    for (size_t i = 0; i < n; i++) {
        imaginary[i] = real[i] * sin(2 * M_PI * lowest * x[i]);
        real[i] *= cos(2 * M_PI * lowest * x[i]);
        c[i] = cos(2 * M_PI * step * x[i]), s[i] = sin(2 * M_PI * step * x[i]);
    }
    for (size_t k = 0; k < count; k++) {
        double along = 0, across = 0;
        SIMD_SUM(along, across)
        for (size_t i = 0; i < n; i++) {
            double a = real[i], b = imaginary[i];
            along += a, across += b;
            real[i] = a * c[i] - b * s[i], imaginary[i] = a * s[i] + b * c[i];
        }
        powers[k] = along * along + across * across;
    }
}

static size_t highest_peak(size_t count, const double *powers)
{
    size_t best = 0;
    for (size_t k = 1; k < count; k++)
        best = powers[k] > powers[best] ? k : best;
    return best;
}

/* The strongest wave may be a harmonic, so each peak also gives twice its period. */
size_t gp_find_periods(const struct gp *gp, size_t parameter, size_t most, double *periods)
{
    const struct gp_hyper *hyper = &gp->hypers[parameter];
    struct arena *scratch = arena_new();
    size_t n = gp->own.count, found = 0;
    const double *input = gp->own.inputs + *gp->kernel->parameters[parameter].inputs * n;
    double *x = arena_vector(scratch, n);
    vector_fill(n, -vector_mean(n, input), x);
    vector_axpy(n, 1, input, x);
    double span = sqrt(12 * vector_variance(n, x)), step = 1 / (STEPS_A_CYCLE * span);
    double lowest = 1 / gp_plausible(hyper, span);
    double highest = 1 / gp_plausible(hyper, 2 * span / (double)n);
    if (span > 0) {
        size_t count = (size_t)fmin(fmax(highest - lowest, 0) / step + 1,
                                    fmin(MOST_FREQUENCIES, MOST_PRODUCTS / (double)n));
        double *powers = arena_vector(scratch, count);
        measure_powers(scratch, n, x, detrend(scratch, n, x, gp->own.y), lowest, step, count,
                       powers);
        for (size_t k; found + 1 < most && powers[k = highest_peak(count, powers)] > 0;) {
            periods[found++] = 1 / (lowest + (double)k * step);
            periods[found++] = gp_plausible(hyper, 2 / (lowest + (double)k * step));
            size_t from = k - MIN(k, STEPS_A_CYCLE);
            vector_fill(MIN(k + STEPS_A_CYCLE + 1, count) - from, 0, powers + from);
        }
    }
    arena_free(scratch);
    return found;
}
