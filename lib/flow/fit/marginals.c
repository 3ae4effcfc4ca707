#include "flow/fit/marginals.h"

#include "num/special.h"
#include "num/vector.h"

#include <gsl/gsl_cdf.h>

enum { N_TRIALS = 3, SIDE_NODES = 48, N_NODES = 2 * SIDE_NODES + 1, MOST_EXACT = 200 };

static const double NODE_STEP = 0.25;

struct marginals {
    const struct model *model;
    const struct mvt *mvt;
    void *workspace;
    double *slopes; /* for each variable, in each z */
    double *hidden; /* conditional variances */
    double *trials, *trial_rows;
    double *direction, *x, *row; /* scratch */
};

double *conditional_variances(struct arena *arena, const struct model *model, const double *x,
                              size_t n_draws)
{
    size_t n = model->variables.count;
    void *workspace = model->target.workspace_new(model->target.model, arena);
    double *means = NEW(arena, double, n), *row = NEW(arena, double, n);
    double *variances = NEW(arena, double, n);
    struct random random = random_stream(0, 0);
    model->methods->complete(workspace, x, NULL, means);
    for (size_t draw = 0; draw < n_draws; draw++) {
        model->methods->complete(workspace, x, &random, row);
        for (size_t i = 0; i < n; i++)
            variances[i] += pow(row[i] - means[i], 2) / (double)n_draws;
        if (!draw && vector_sum(n, variances) == 0) /* nothing is integrated out */
            break;
    }
    return variances;
}

/* The row at the z that is in marginals->x. */
static void complete(struct marginals *marginals, double *row)
{
    mvt_place(marginals->mvt, marginals->x);
    marginals->model->methods->complete(marginals->workspace, marginals->x, NULL, row);
}

struct marginals *marginals_new(struct arena *arena, const struct model *model,
                                const struct mvt *mvt)
{
    const double step = 1e-3;
    size_t d = model->target.dimension, n = model->variables.count;
    if (d > MVT_MOST_DENSE)
        return NULL;
    struct marginals *marginals = NEW(arena, struct marginals, 1);
    *marginals =
        (struct marginals){.model = model,
                           .mvt = mvt,
                           .workspace = model->target.workspace_new(model->target.model, arena),
                           .slopes = NEW(arena, double, n *d),
                           .hidden = conditional_variances(arena, model, mvt->centre, 1),
                           .trials = NEW(arena, double, N_TRIALS *d),
                           .trial_rows = NEW(arena, double, N_TRIALS *n),
                           .direction = NEW(arena, double, d),
                           .x = NEW(arena, double, d),
                           .row = NEW(arena, double, n)};
    for (size_t half = 0; half < 2 * d; half++) {
        double distance = half % 2 ? step : -step;
        vector_fill(d, 0, marginals->x);
        marginals->x[half / 2] = distance;
        complete(marginals, marginals->row);
        for (size_t i = 0; i < n; i++)
            marginals->slopes[i * d + half / 2] += marginals->row[i] / (2 * distance);
    }
    struct random random = random_stream(0, 1);
    random_normals(&random, N_TRIALS * d, marginals->trials);
    for (size_t k = 0; k < N_TRIALS; k++) {
        vector_copy(d, marginals->trials + k * d, marginals->x);
        complete(marginals, marginals->trial_rows + k * n);
    }
    return marginals;
}

double marginals_rough_sd(const struct marginals *marginals, size_t variable)
{
    size_t d = marginals->model->target.dimension;
    return sqrt(vector_dot(d, marginals->slopes + variable * d, marginals->slopes + variable * d));
}

/* The variable, t sds along the direction in which it rises. */
static double along(struct marginals *marginals, size_t variable, double t)
{
    size_t d = marginals->model->target.dimension;
    vector_copy(d, marginals->direction, marginals->x);
    vector_scale(d, t, marginals->x);
    complete(marginals, marginals->row);
    return marginals->row[variable];
}

/* Set the direction, and the values at nodes along it; false if the variable is not of that form.
 */
static bool trace(struct marginals *marginals, size_t variable, double values[N_NODES])
{
    if (!marginals || variable >= MOST_EXACT || marginals->hidden[variable] != 0)
        return false;
    size_t d = marginals->model->target.dimension, n = marginals->model->variables.count;
    double sd = marginals_rough_sd(marginals, variable);
    vector_copy(d, marginals->slopes + variable * d, marginals->direction);
    vector_scale(d, 1 / sd, marginals->direction);
    bool simple = sd > 0 && isfinite(sd);
    for (size_t k = 0; simple && k < N_TRIALS; k++) {
        double t = vector_dot(d, marginals->direction, marginals->trials + k * d);
        simple = fabs(along(marginals, variable, t) - marginals->trial_rows[k * n + variable]) <
                 1e-5 * sd;
    }
    for (size_t k = 0; simple && k < N_NODES; k++) {
        values[k] = along(marginals, variable, ((double)k - SIDE_NODES) * NODE_STEP);
        simple = isfinite(values[k]) && (!k || values[k] >= values[k - 1]);
    }
    return simple;
}

double marginals_quantile(struct marginals *marginals, size_t variable, double p)
{
    double values[N_NODES];
    return trace(marginals, variable, values)
               ? along(marginals, variable, gsl_cdf_ugaussian_Pinv(p))
               : NAN;
}

/* The top of a parabola through the three highest log densities. */
static double find_mode(struct marginals *marginals, size_t variable, const double values[N_NODES])
{
    double heights[N_NODES] = {0};
    size_t best = SIDE_NODES;
    for (size_t k = 1; k + 1 < N_NODES; k++) {
        double t = ((double)k - SIDE_NODES) * NODE_STEP, width = values[k + 1] - values[k - 1];
        heights[k] = width > 0 ? -t * t / 2 - log(width) : -INFINITY;
    }
    for (size_t k = 2; k + 2 < N_NODES; k++)
        best = heights[k] > heights[best] ? k : best;
    const double *near = heights + best - 1;
    double shift = (near[2] - near[0]) / (2 * (2 * near[1] - near[0] - near[2]));
    return along(marginals, variable,
                 ((double)best - SIDE_NODES + (fabs(shift) <= 1 ? shift : 0)) * NODE_STEP);
}

bool marginals_summarize(struct marginals *marginals, size_t variable, struct fit_summary *summary)
{
    double values[N_NODES], first = 0, second = 0, tail = gsl_cdf_ugaussian_Pinv(0.95);
    if (!trace(marginals, variable, values))
        return false;
    double median = values[SIDE_NODES];
    for (size_t k = 0; k < N_NODES; k++) {
        double t = ((double)k - SIDE_NODES) * NODE_STEP, gap = values[k] - median;
        double weight = NODE_STEP * exp(-t * t / 2 - LOG_SQRT_2PI);
        first += weight * gap;
        second += weight * gap * gap;
    }
    *summary = (struct fit_summary){.mean = median + first,
                                    .median = median,
                                    .sd = sqrt(second - first * first),
                                    .mode = find_mode(marginals, variable, values),
                                    .q5 = along(marginals, variable, -tail),
                                    .q95 = along(marginals, variable, tail)};
    return true;
}
