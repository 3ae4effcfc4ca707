/* The number of clusters, and the predictive density. */
#include "kinds/mixture/mixture.h"

#include "kinds/mixture/components.h"
#include "num/sort.h"
#include "num/vector.h"

enum { GRID_POINTS = BLOCK };
static const double MARGIN = 0.15; /* of the data's range, on each side */

bool mixture_report_counts(const struct mixture_fit *fit, struct report *report,
                           struct status *status)
{
    (void)status;
    enum { OCCUPIED, LARGE, COMPONENTS, N_KINDS };
    static const char *const names[] = {"n_clusters", "n_large", "n_components"};
    const struct mixture *mixture = mixture_of(fit->model);
    size_t least_size = fit->least_size ? fit->least_size : mixture->settings.least_size;
    size_t most = MAX(mixture->layout.n_slots, MFM_MOST_COMPONENTS), first = most, last = 0;
    bool shown[] = {true, least_size, mixture->layout.n_components != ABSENT};
    double *tallies = arena_vector(report->arena, (most + 1) * N_KINDS);
    for (size_t i = 0; i < fit->n_draws; i++) {
        const double *row = fit->rows + i * fit->model->variables.count;
        double counts[] = {row_count_clusters(mixture, row, 1),
                           row_count_clusters(mixture, row, least_size),
                           shown[COMPONENTS] ? row[mixture->layout.n_components] : 0};
        for (size_t kind = 0; kind < N_KINDS; kind++) {
            size_t count = (size_t)fmin(fmax(counts[kind], 0), (double)most);
            tallies[count * N_KINDS + kind]++;
            first = shown[kind] ? MIN(first, count) : first;
            last = shown[kind] ? MAX(last, count) : last;
        }
    }
    strings_add(report->arena, &report->names, "count");
    for (size_t kind = 0; kind < N_KINDS; kind++)
        if (shown[kind])
            strings_add(report->arena, &report->names, names[kind]);
    for (size_t count = first; count <= last; count++) {
        report_number(report, (double)count);
        for (size_t kind = 0; kind < N_KINDS; kind++)
            if (shown[kind])
                report_fixed(report, tallies[count * N_KINDS + kind] / (double)fit->n_draws, 3);
    }
    return true;
}

/* Even steps over the data and a little beyond. Returns how many there are. */
static size_t lay_grid(const struct mixture *mixture, size_t column, double *grid)
{
    struct value_span span = measure_span(&mixture->measures[column]);
    double margin = MARGIN * (span.greatest - span.least) + span.spread / 2;
    double lower = fmax(span.least - margin, mixture->margin->support.lower);
    double upper = fmin(span.greatest + margin, mixture->margin->support.upper);
    double step = (upper - lower) / (GRID_POINTS - 1);
    size_t count = GRID_POINTS;
    if (mixture->margin->discrete) {
        lower = floor(lower);
        step = ceil((ceil(upper) - lower) / (GRID_POINTS - 1));
        count = 1 + (size_t)((ceil(upper) - lower) / step);
    }
    for (size_t i = 0; i < count; i++)
        grid[i] = lower + (double)i * step;
    return count;
}

/* The density of the loaded draw, at the points of a grid, `stride` apart. */
static void add_densities(const struct components *components, size_t column, size_t count,
                          const double *grid, double *out, size_t stride)
{
    const struct dist *margin = components->mixture->margin;
    struct operand operands[DIST_OPERANDS] = {{grid, true, NULL}};
    double logs[GRID_POINTS];
    for (size_t k = 0; k < components->count; k++) {
        for (size_t a = 0; a < margin->n_arguments; a++)
            operands[a + 1].values = components_arguments(components, k, column) + a;
        dist_log_density_block(margin, count, operands, NULL, logs);
        for (size_t i = 0; i < count; i++)
            out[i * stride] += components->weights[k] * exp(logs[i]);
    }
}

bool mixture_report_density(const struct mixture_fit *fit, struct report *report,
                            struct status *status)
{
    (void)status;
    const struct mixture *mixture = mixture_of(fit->model);
    struct arena *arena = report->arena;
    struct components *components = components_new(arena, mixture);
    size_t n = fit->n_draws;
    double grid[GRID_POINTS], *densities = arena_vector(arena, GRID_POINTS * n);
    report->names = text_split(arena, "variable,x,density,q5,q95", ',');
    for (size_t j = 0; j < mixture->n_measures; j++) {
        size_t count = lay_grid(mixture, j, grid);
        vector_fill(count * n, 0, densities);
        for (size_t draw = 0; draw < n; draw++) {
            components_load(components, fit->rows + draw * fit->model->variables.count, 1,
                            fit->key + draw);
            add_densities(components, j, count, grid, densities + draw, n);
        }
        for (size_t i = 0; i < count; i++) {
            double *values = densities + i * n;
            sort_doubles(n, values);
            report_text(report, mixture->measures[j].name);
            report_estimate(report, grid[i], count > 1 ? (grid[1] - grid[0]) / 10 : 0);
            report_number(report, vector_mean(n, values));
            report_number(report, sorted_quantile(n, values, 0.05));
            report_number(report, sorted_quantile(n, values, 0.95));
        }
    }
    return true;
}
