/* Coverage for the difference theta of two proportions. The limits cut the square of proportions
 * into diagonal strips, in each of which a fixed set of outcomes covers. The least coverage is
 * sought along both edges of every strip. */
#include "bdacover/parts.h"

#include "dist/domain.h"
#include "dist/entry.h"
#include "num/scalar.h"
#include "num/sort.h"
#include "num/vector.h"

/* Outcomes with one first count, and the second from `first` up to `end`. */
struct run {
    size_t row, first, end;
};

struct plane {
    const struct coverage_study *study;
    size_t n_rows, n_columns;
    struct interval *limits; /* for each outcome, row by row */
    double theta;
    size_t n_runs;
    struct run *runs;              /* the outcomes that cover */
    double *masses[2], *sums;      /* of each group's counts, and the second's running sums */
    struct points shares;          /* where along a line to look, from 0 to 1 */
    double *baselines, *coverages; /* there */
};

/* The posterior for each count, under a symmetric prior. */
static struct bump *posteriors(struct arena *arena, double n, double shape)
{
    struct bump *bumps = NEW(arena, struct bump, (size_t)n + 1);
    for (size_t k = 0; k <= (size_t)n; k++)
        bumps[k] = bump_new(k + shape, n - k + shape);
    return bumps;
}

static void fill_limits(struct arena *arena, struct plane *plane, const struct method *method)
{
    const struct coverage_study *study = plane->study;
    const struct bump *x = posteriors(arena, study->n, 0.5), *y = posteriors(arena, study->n2, 0.5);
    size_t count = plane->n_rows * plane->n_columns;
    for (size_t i = 0; i < count; i++) {
        size_t row = i / plane->n_columns, column = i % plane->n_columns, mirror = count - 1 - i;
        size_t twin = count - 1 - (column * plane->n_columns + row);
        if (mirror < i && method_is_symmetric(study, method))
            plane->limits[i] =
                (struct interval){-plane->limits[mirror].upper, -plane->limits[mirror].lower};
        else if (study->n == study->n2 && twin < i)
            plane->limits[i] = plane->limits[twin];
        else
            plane->limits[i] =
                difference_limits(study, method, (double[]){row, column}, &x[row], &y[column]);
    }
}

static struct plane plane_new(struct arena *arena, const struct coverage_study *study,
                              const struct method *method)
{
    size_t n_rows = (size_t)study->n + 1, n_columns = (size_t)study->n2 + 1;
    size_t n_shares = 8 + (size_t)(6 * sqrt(MAX(n_rows, n_columns))); /* two to a standard error */
    struct plane plane = {.study = study,
                          .n_rows = n_rows,
                          .n_columns = n_columns,
                          .limits = NEW(arena, struct interval, n_rows * n_columns),
                          .runs = NEW(arena, struct run, n_rows * n_columns),
                          .masses = {NEW(arena, double, n_rows), NEW(arena, double, n_columns)},
                          .sums = NEW(arena, double, n_columns + 1),
                          .shares = points_crowded(arena, (struct interval){0, 1}, n_shares),
                          .baselines = NEW(arena, double, n_shares),
                          .coverages = NEW(arena, double, n_shares)};
    fill_limits(arena, &plane, method);
    return plane;
}

static void find_runs(struct plane *plane, double theta)
{
    plane->n_runs = 0;
    for (size_t row = 0; row < plane->n_rows; row++) {
        const struct interval *limits = plane->limits + row * plane->n_columns;
        for (size_t end = 0; end < plane->n_columns; end++) {
            size_t first = end;
            while (end < plane->n_columns && interval_holds(limits[end], theta))
                end++;
            if (end > first)
                plane->runs[plane->n_runs++] = (struct run){row, first, end};
        }
    }
}

static void all_masses(double n, double p, double *masses)
{
    struct counter counter = {true, n};
    p = MIN(MAX(p, 0), 1);
    vector_fill((size_t)n + 1, 0, masses);
    counter_masses(counter, p, masses + counter_window(counter, (struct interval){p, p}).first);
}

/* The probability of the runs, at the plane's theta. */
static double coverage_at(double baseline, void *context)
{
    struct plane *plane = context;
    all_masses(plane->study->n, baseline + plane->theta, plane->masses[0]);
    all_masses(plane->study->n2, baseline, plane->masses[1]);
    for (size_t j = 0; j < plane->n_columns; j++)
        plane->sums[j + 1] = plane->sums[j] + plane->masses[1][j];
    double total = 0;
    for (const struct run *run = plane->runs; run < plane->runs + plane->n_runs; run++)
        total += plane->masses[0][run->row] * (plane->sums[run->end] - plane->sums[run->first]);
    return total;
}

/* The baseline at which the runs are least likely, if that is below `to_beat`. */
static struct extremum worst_baseline(struct plane *plane, double theta, double to_beat)
{
    plane->theta = theta;
    if (!isnan(plane->study->baseline))
        return (struct extremum){plane->study->baseline,
                                 coverage_at(plane->study->baseline, plane)};
    for (size_t i = 0; i < plane->shares.count; i++) {
        plane->baselines[i] = fmax(0, -theta) + (1 - fabs(theta)) * plane->shares.values[i];
        plane->coverages[i] = coverage_at(plane->baselines[i], plane);
    }
    return scalar_minimum((struct scalar_function){coverage_at, plane}, plane->shares.count,
                          plane->baselines, plane->coverages, (struct extremum){NAN, to_beat});
}

void difference_at(struct arena *arena, const struct coverage_study *study,
                   const struct method *method, struct points points, struct coverage *out)
{
    struct plane plane = plane_new(arena, study, method);
    for (size_t i = 0; i < points.count; i++) {
        find_runs(&plane, points.values[i]);
        double baseline = worst_baseline(&plane, points.values[i], INFINITY).at;
        out[i] = (struct coverage){points.values[i], baseline, coverage_at(baseline, &plane), 0};
        for (size_t j = 0; j < plane.n_rows * plane.n_columns; j++)
            out[i].width += plane.masses[0][j / plane.n_columns] *
                            plane.masses[1][j % plane.n_columns] *
                            (plane.limits[j].upper - plane.limits[j].lower);
    }
}

static void find_least(struct arena *arena, struct plane *plane, struct interval range,
                       struct cover_summary *summary)
{
    enum { EXTRA_EDGES = 401 }; /* so that no strip is wide */
    const double rounding = 1e-12;
    size_t n_outcomes = plane->n_rows * plane->n_columns, count = EXTRA_EDGES;
    double *edges = NEW(arena, double, count + 2 * n_outcomes);
    vector_copy(count, points_spaced(arena, range, count).values, edges);
    for (size_t i = 0; i < n_outcomes; i++) {
        edges[count++] = fmin(fmax(plane->limits[i].lower, range.lower), range.upper);
        edges[count++] = fmin(fmax(plane->limits[i].upper, range.lower), range.upper);
    }
    sort_doubles(count, edges);
    summary->min_coverage = INFINITY;
    for (size_t i = 0; i + 1 < count && summary->min_coverage > 0; i++) {
        if (edges[i + 1] - edges[i] < rounding * (range.upper - range.lower))
            continue;
        find_runs(plane, (edges[i] + edges[i + 1]) / 2);
        for (size_t j = i; j <= i + 1; j++) {
            struct extremum worst = worst_baseline(plane, edges[j], summary->min_coverage);
            if (worst.value < summary->min_coverage - SAME_COVERAGE) {
                summary->min_coverage = worst.value;
                summary->min_at = edges[j];
                summary->min_baseline = worst.at;
            }
        }
    }
}

/* The probability of a range of theta, given the posteriors of an outcome under flat priors. */
static double chance_within(const struct coverage_study *study, const struct bump *x,
                            const struct bump *y, struct interval range)
{
    double density, p = study->baseline;
    if (range.lower >= range.upper)
        return 0;
    if (isnan(p))
        return bump_gap_cdf(x, y, range.upper, &density) -
               bump_gap_cdf(x, y, range.lower, &density);
    return exp(dist_log_mass(&dist_beta, (struct interval){p + range.lower, p + range.upper},
                             (double[DIST_ARGUMENTS]){x->a, x->b}, NULL));
}

/* The mean coverage is the probability of covering when the proportions are uniform. */
static void find_means(struct arena *arena, struct plane *plane, struct interval range,
                       struct cover_summary *summary)
{
    const struct coverage_study *study = plane->study;
    const struct bump *x = posteriors(arena, study->n, 1), *y = posteriors(arena, study->n2, 1);
    double *weights = plane->masses[1], total = 0;
    if (isnan(study->baseline))
        vector_fill(plane->n_columns, 1, weights);
    else
        all_masses(study->n2, study->baseline, weights);
    for (size_t i = 0; i < plane->n_rows * plane->n_columns; i++) {
        size_t row = i / plane->n_columns, column = i % plane->n_columns;
        struct interval limits = plane->limits[i], covered = interval_meet(limits, range);
        double weight = weights[column] * chance_within(study, &x[row], &y[column], range);
        total += weight;
        summary->mean_width += weight * (limits.upper - limits.lower);
        summary->mean_coverage +=
            weights[column] * chance_within(study, &x[row], &y[column], covered);
    }
    summary->mean_coverage /= total;
    summary->mean_width /= total;
}

struct cover_summary difference_over(struct arena *arena, const struct coverage_study *study,
                                     const struct method *method, struct interval range)
{
    struct plane plane = plane_new(arena, study, method);
    struct cover_summary summary = {0};
    find_means(arena, &plane, range, &summary);
    if (method_is_symmetric(study, method) && isnan(study->baseline) && range.lower == -range.upper)
        range.lower = 0;
    find_least(arena, &plane, range, &summary);
    return summary;
}
