#include "stats/density.h"

#include "num/sort.h"
#include "num/vector.h"

#include <math.h>

struct empirical empirical_new(struct arena *arena, size_t n, const double *x,
                               const double *weights)
{
    struct arena *scratch = arena_new();
    double *kept = NEW(scratch, double, n), *kept_weights = NEW(scratch, double, weights ? n : 0);
    struct empirical sample = {.whole = true};
    for (size_t i = 0; i < n; i++) {
        if (!isfinite(x[i]) || (weights && !(weights[i] > 0)))
            continue;
        if (weights)
            kept_weights[sample.n] = weights[i];
        sample.whole = sample.whole && x[i] == floor(x[i]) && fabs(x[i]) < 1e15;
        kept[sample.n++] = x[i];
    }
    sample.x = NEW(arena, double, sample.n);
    sample.below = NEW(arena, double, sample.n + 1);
    uint32_t *order = NEW(scratch, uint32_t, sample.n);
    if (sample.n)
        sorter_run(sorter_new(scratch, sample.n), sample.n, kept, sample.x, order);
    double total = 0, squares = 0;
    for (size_t i = 0; i < sample.n; i++) {
        double weight = weights ? kept_weights[order[i]] : 1;
        sample.below[i + 1] = total += weight;
        squares += weight * weight;
    }
    for (size_t i = 1; i <= sample.n; i++)
        sample.below[i] /= total;
    sample.n_effective = total * total / squares;
    arena_free(scratch);
    return sample;
}

double empirical_below(const struct empirical *sample, double x)
{
    return sample->below[vector_count_below(sample->n, sample->x, x)];
}

double empirical_quantile(const struct empirical *sample, double p)
{
    return sample->x[vector_count_below(sample->n - 1, sample->below + 1, p)];
}

void empirical_bulk(const struct empirical *sample, double ends[2])
{
    const double extremes[2] = {sample->x[0], sample->x[sample->n - 1]};
    const double deciles[2] = {empirical_quantile(sample, 0.1), empirical_quantile(sample, 0.9)};
    double spread = deciles[1] - deciles[0];
    for (int upper = 0; upper < 2; upper++) {
        double fence = deciles[upper] + (upper ? 1.5 : -1.5) * spread;
        double reach = fabs(extremes[upper] - deciles[upper]);
        double share = fabs(upper - empirical_below(sample, fence));
        double typical = empirical_quantile(sample, upper ? 1 - share / 2 : share / 2);
        bool is_mode = share > 0.005 && fabs(typical - deciles[upper]) > reach / 2;
        ends[upper] = spread > 0 && reach > 4 * spread && !is_mode ? fence : extremes[upper];
    }
}

/* Convolve with an even derivative of the normal density, whose sd is in cells. */
static void smooth(const double *mass, double sd, int order, double *out)
{
    enum { N = DENSITY_CELLS };
    double mirrored[3 * N], kernel[N];
    int reach = (int)fmin(6 * sd, N - 1);
    for (int i = 0; i < N; i++) {
        mirrored[N - 1 - i] = mirrored[N + i] = mirrored[3 * N - 1 - i] = mass[i];
        double z = i / sd, hermite = 1, previous = 0;
        for (int k = 0; k < order; k++) {
            double next = z * hermite - k * previous;
            previous = hermite;
            hermite = next;
        }
        kernel[i] = i <= reach ? hermite * exp(-z * z / 2) / sqrt(2 * M_PI) : 0;
        out[i] = kernel[0] * mass[i];
    }
    for (int k = 1; k <= reach; k++)
        for (int i = 0; i < N; i++)
            out[i] += kernel[k] * (mirrored[N + i - k] + mirrored[N + i + k]);
}

/* The integral of the density times its derivative of this order, in size. */
static double roughness(const double *mass, double sd, int order)
{
    double derivative[DENSITY_CELLS], sum = 0;
    sd = fmax(sd, 1);
    smooth(mass, sd, order, derivative);
    for (size_t i = 0; i < DENSITY_CELLS; i++)
        sum += mass[i] * derivative[i];
    return fabs(sum) / pow(sd, order + 1);
}

/* The two-stage plug-in rule of Sheather and Jones (1991), which keeps narrow modes. It seeks no
 * more smoothness than their first stage has. All is in cells. */
static double choose_bandwidth(const double *mass, double scale, double n)
{
    double sixth = roughness(mass, 1.2304 * scale * pow(n, -1.0 / 9), 6);
    double fourth = roughness(mass, pow(6 / (sqrt(2 * M_PI) * sixth * n), 1.0 / 7), 4);
    return fmin(pow(2 * sqrt(M_PI) * fourth * n, -0.2), 1.2304 * scale * pow(n, -1.0 / 9));
}

void empirical_density(const struct empirical *sample, const double ends[2], double least_bandwidth,
                       double density[DENSITY_CELLS])
{
    double mass[DENSITY_CELLS], cell = (ends[1] - ends[0]) / DENSITY_CELLS;
    double before = empirical_below(sample, ends[0]);
    for (size_t i = 1; i <= DENSITY_CELLS; i++) {
        double edge = i < DENSITY_CELLS ? ends[0] + (double)i * cell : nextafter(ends[1], INFINITY);
        double after = empirical_below(sample, edge);
        mass[i - 1] = after - before;
        before = after;
    }
    double scale = (empirical_quantile(sample, 0.84) - empirical_quantile(sample, 0.16)) / 2 / cell;
    double sd = fmax(choose_bandwidth(mass, scale, sample->n_effective), least_bandwidth / cell);
    sd = fmin(fmax(sd, 1), DENSITY_CELLS / 4.0);
    smooth(mass, sd, 0, density);
    for (size_t i = 0; i < DENSITY_CELLS; i++)
        density[i] /= sd * cell;
}
