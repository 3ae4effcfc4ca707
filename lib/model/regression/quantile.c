#include "model/regression/quantile.h"

#include "formula/frame.h"
#include "graph/rows.h"
#include "io/number.h"
#include "num/linalg.h"
#include "num/sort.h"
#include "num/special.h"
#include "num/vector.h"

#include <gsl/gsl_cdf.h>

static const char POWERS[] = "powers of the rows";

enum { MU, SIGMA, QUANTILE };
enum { MOST_DRAWS = 20, MOST_RESIDUALS = 200000, MOST_COLUMNS = 100, N_STEPS = 8 };

/* Those of the mode would include a zero for each coefficient, so they are those of some draws. */
struct residuals {
    struct arena *arena;
    size_t n_rows, n_draws;
    double *values; /* over sigma, a draw after another */
    double *weights, total_weight;
    double *fitted, *scales; /* the mean predictor; and how large the values are, relatively */
};

static void add_draw(struct residuals *r, struct graph_state *state, double *values)
{
    const struct likelihood *likelihood = &state->graph->likelihood;
    rows_start(state);
    for (size_t row = 0; row < r->n_rows; row++) {
        size_t i = row % BLOCK;
        if (!i)
            rows_predict(state, row, MIN(BLOCK, r->n_rows - row));
        const double *of_sigma = state->operands[SIGMA].values;
        double sigma = state->operands[SIGMA].per_row ? exp(of_sigma[i]) : *of_sigma;
        values[row] =
            (likelihood->y[row] - link_invert(likelihood->link, state->predictors[i])) / sigma;
        r->fitted[row] += state->predictors[i] / (double)r->n_draws;
    }
}

static struct residuals draw_residuals(struct arena *arena, const struct regression *fitted)
{
    size_t n = fitted->design->n_rows, n_draws = MIN(MOST_DRAWS, MOST_RESIDUALS / n + 1);
    const double *given = fitted->model.observations.weights;
    struct residuals r = {arena,
                          n,
                          n_draws,
                          NEW(arena, double, n_draws *n),
                          NEW(arena, double, n),
                          .fitted = NEW(arena, double, n),
                          NEW(arena, double, n)};
    for (size_t row = 0; row < n; row++)
        r.total_weight += r.weights[row] = given ? given[row] : 1;
    struct graph graph = fitted->graph;
    graph.arena = arena;
    graph.rows = rows_new(&graph, ROWS_AS_GIVEN);
    struct graph_state rows = graph_state_new(arena, &graph);
    struct plan_state *work = plan_state_new(arena, &fitted->plan);
    const struct target *target = &fitted->model.target;
    double *x = COPY(arena, double, target->centre, target->dimension);
    struct random random = random_stream(0, 0);
    for (size_t d = 0; d < n_draws; d++) {
        random_normals(&random, latent_gaussian_dimension(fitted->plan.latent),
                       x + fitted->plan.n_scalars);
        plan_set(work, x, &random);
        rows.values = work->state.values;
        add_draw(&r, &rows, r.values + d * n);
    }
    return r;
}

/* Orthonormal under the weights, and times their roots: a constant, the fit, and its columns. */
static size_t find_directions(const struct residuals *r, const struct predictor *predictor,
                              double *directions)
{
    size_t count = 0, n = r->n_rows;
    for (size_t j = 0; j < 2 + MIN(predictor->n_columns, MOST_COLUMNS); j++) {
        const double *column = j > 1 ? predictor->columns[j - 2].values : r->fitted;
        for (size_t row = 0; row < n; row++)
            directions[count * n + row] = sqrt(r->weights[row]) * (j ? column[row] - column[0] : 1);
        count += matrix_extend_basis(count, n, directions, 1e-6);
    }
    return count;
}

/* By a gamma regression of the residuals' sizes, whose slopes are shrunk as by James and Stein. */
static void find_scales(struct residuals *r, const struct predictor *predictor)
{
    size_t n = r->n_rows;
    double *directions = NEW(r->arena, double, (2 + MIN(predictor->n_columns, MOST_COLUMNS)) * n);
    size_t count = find_directions(r, predictor, directions);
    double *sizes = NEW(r->arena, double, n), *logs = NEW(r->arena, double, n);
    double *surprises = NEW(r->arena, double, n), slopes[2 + MOST_COLUMNS] = {0};
    for (size_t i = 0; i < r->n_draws * n; i++)
        sizes[i % n] += fabs(r->values[i]);
    vector_scale(n, r->total_weight / vector_dot(n, r->weights, sizes), sizes);
    for (int step = 0; step <= N_STEPS; step++) {
        for (size_t row = 0; row < n; row++) {
            double root = sqrt(r->weights[row]);
            r->scales[row] = root > 0 ? exp(logs[row] / root) : 1;
            surprises[row] = root * fmin(sizes[row] / r->scales[row] - 1, 10);
        }
        vectors_project(count, n, directions, n, surprises, slopes);
        vector_fill(n, 0, logs);
        vectors_combine(count, n, directions, n, slopes, logs);
    }
    double noise = vector_dot(n, surprises, surprises) / fmax(r->total_weight - (double)count, 1);
    double kept = 1 - (double)(count - 1) * noise / vector_dot(count - 1, slopes + 1, slopes + 1);
    for (size_t row = 0; row < n; row++)
        r->scales[row] = kept > 0 ? pow(r->scales[row], kept) : 1;
}

/* Of the scaled residuals at their quantile p, by Siddiqui's difference with Hall and Sheather's
 * (1988) bandwidth. */
static double density_at_quantile(const struct residuals *r, double p)
{
    size_t count = r->n_draws * r->n_rows;
    double z = gsl_cdf_ugaussian_Pinv(p), level = 1.96;
    double half = cbrt(1.5 * level * level * exp(-z * z - 2 * LOG_SQRT_2PI) / (2 * z * z + 1) /
                       r->total_weight);
    half = fmin(half, 0.9 * fmin(p, 1 - p));
    double *keys = NEW(r->arena, double, count), *sorted = NEW(r->arena, double, count),
           ends[2] = {0};
    uint32_t *order = NEW(r->arena, uint32_t, count);
    for (size_t i = 0; i < count; i++)
        keys[i] = r->values[i] / r->scales[i % r->n_rows];
    sorter_run(sorter_new(r->arena, count), count, keys, sorted, order);
    double below = 0;
    for (size_t i = 0; i < count && below < p + half; i++) {
        ends[0] = below < p - half ? sorted[i] : ends[0];
        ends[1] = sorted[i];
        below += r->weights[order[i] % r->n_rows] / (r->total_weight * (double)r->n_draws);
    }
    return 2 * half / (ends[1] - ends[0]);
}

static double given_quantile(const struct regression *fitted)
{
    const struct graph *graph = &fitted->graph;
    if (!text_equal(graph->likelihood.family->name, "asym_laplace") ||
        graph->operands[QUANTILE].by_row)
        return NAN;
    size_t value = graph->operands[QUANTILE].form.items->value;
    EACH_OP(op, graph)
        if (op->first == value && op->coordinates)
            return NAN;
    return graph->start[value];
}

bool quantile_find_powers(const struct regression *fitted, const struct status *status)
{
    const double least = 1e-3, most = 100;
    const struct likelihood *likelihood = &fitted->graph.likelihood;
    double p = given_quantile(fitted);
    if (isnan(p))
        return false;
    if (likelihood->censoring || likelihood->lower || likelihood->upper) {
        note(status,
             "under cens() or trunc(), this quantile is right only if the errors are Laplace");
        return false;
    }
    struct residuals r = draw_residuals(arena_new(), fitted);
    find_scales(&r, fitted->sources[MU].predictor);
    double level = density_at_quantile(&r, p) / (p * (1 - p));
    struct strings powers = {0};
    for (size_t row = 0; row < r.n_rows; row++)
        strings_add(
            fitted->arena, &powers,
            text_format(fitted->arena, "%.3g", fmin(fmax(level / r.scales[row], least), most)));
    fitted_constants_keep(fitted->design->frame->fitted_constants, POWERS, powers);
    arena_free(r.arena);
    return true;
}

void quantile_apply_powers(struct regression *regression)
{
    const struct frame *frame = regression->design->frame;
    struct observations *seen = &regression->model.observations;
    if (regression->on_new_rows || frame->predicting ||
        !(seen->powers = fitted_constants_recall_numbers(frame->fitted_constants, POWERS,
                                                         seen->n_rows, &(struct status){0})))
        return;
    double *weights = COPY(regression->arena, double, seen->powers, seen->n_rows);
    if (seen->weights)
        vector_multiply(seen->n_rows, seen->weights, weights, weights);
    regression->graph.likelihood.weights = weights;
    regression->graph.total_weight = vector_sum(seen->n_rows, weights);
}
