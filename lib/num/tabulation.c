#include "num/tabulation.h"

#include "num/special.h"

enum { NODES_PER_SD = 20, MOST_NODES = 200000, MOST_MOVES = 100, MOST_DISTANCE = 150 };

/* Falls in log density: to where the grid ends, and to where it may end if the density fails. */
static const double NEGLIGIBLE = 60, TOLERABLE = 20;

struct peak {
    double x, height, sd;
};

/* A pattern search, which stops at a step over which the density falls as a normal's does in about
 * one sd. */
static struct peak climb(double (*log_density)(void *, double), void *context, double start)
{
    struct peak peak = {start, log_density(context, start), 1};
    for (int move = 0; move < MOST_MOVES; move++) {
        double left = log_density(context, peak.x - peak.sd),
               right = log_density(context, peak.x + peak.sd);
        if (fmax(left, right) > peak.height)
            peak = (struct peak){peak.x + (right == fmax(left, right) ? peak.sd : -peak.sd),
                                 fmax(left, right), peak.sd};
        else if (2 * peak.height - left - right < 1.5)
            return peak;
        else
            peak.sd /= 2;
    }
    return peak;
}

/* Append log densities, going away from the peak. */
static bool walk(struct arena *arena, double (*log_density)(void *, double), void *context,
                 struct peak peak, double step, struct tabulation *table)
{
    double top = peak.height, last = top;
    for (size_t i = step > 0; last > top - NEGLIGIBLE; i++) {
        double height = log_density(context, peak.x + step * i);
        table->endless = fabs(step * i) > MOST_DISTANCE;
        if (!isfinite(height) || i > MOST_NODES || table->endless)
            return last < top - TOLERABLE;
        *PUSH(arena, table->masses, table->count) = last = height;
        top = fmax(top, height);
    }
    return true;
}

bool tabulate(struct arena *arena, double (*log_density)(void *context, double x), void *context,
              double start, struct tabulation *table)
{
    struct peak peak = climb(log_density, context, start);
    *table = (struct tabulation){.step = peak.sd / NODES_PER_SD};
    if (!isfinite(peak.height) || !walk(arena, log_density, context, peak, -table->step, table))
        return false;
    table->first = peak.x - table->step * (table->count - 1);
    for (size_t i = 0, j = table->count - 1; i < j; i++, j--) {
        double swapped = table->masses[i];
        table->masses[i] = table->masses[j];
        table->masses[j] = swapped;
    }
    if (!walk(arena, log_density, context, peak, table->step, table))
        return false;

    size_t n = table->count;
    double *m = table->masses, log_total = log_sum_exp(n, m), total = 0;
    table->log_integral = log_total + log(table->step);
    for (size_t i = 0; i < n; i++)
        total += m[i] = exp(m[i] - log_total);
    for (size_t i = 0; i < n; i++)
        m[i] /= total;
    /* Each cell gets the integral of the cubic through four nodes. */
    table->cdf = NEW(arena, double, n);
    for (size_t i = 1; i < n; i++) {
        double outer = (i > 1 ? m[i - 2] : 0) + (i + 1 < n ? m[i + 1] : 0);
        table->cdf[i] = table->cdf[i - 1] + fmax(0, (13 * (m[i - 1] + m[i]) - outer) / 24);
    }
    return true;
}

double tabulation_quantile(const struct tabulation *table, double p)
{
    size_t low = 0, high = table->count - 1;
    while (high - low > 1)
        *(table->cdf[(low + high) / 2] <= p ? &low : &high) = (low + high) / 2;
    /* Newton's method on the cubic that has the CDF's values and slopes at both ends. */
    double rise = table->cdf[high] - table->cdf[low], wanted = p - table->cdf[low];
    double a = table->masses[low], c = a + table->masses[high] - 2 * rise, b = rise - a - c,
           t = 0.5;
    for (int step = 0; step < 4; step++) {
        t -= (t * (a + t * (b + t * c)) - wanted) / (a + t * (2 * b + 3 * t * c));
        t = fmin(fmax(t, 0), 1);
    }
    return tabulation_node(table, low) + t * table->step;
}

double tabulation_expect(const struct tabulation *table, size_t stride, const double *values)
{
    double sum = 0, mass = 0, largest = 0, term = 0;
    for (size_t i = 0; i < table->count; i += stride) {
        sum += term = table->masses[i] * values[i / stride];
        mass += table->masses[i];
        largest = fmax(largest, fabs(term));
    }
    double at_ends = fmax(fabs(term), fabs(table->masses[0] * values[0]));
    return at_ends > 1e-5 * largest ? INFINITY : sum / mass;
}
