#include "flow/fit/approximate.h"

#include "flow/fit/marginals.h"
#include "infer/grid.h"

enum { SUMMARY_DRAWS = 100000, SUMMARY_VALUES = 2000000 };

struct gridded {
    const struct model *model;
    const struct grid *grid;
    size_t n_strata; /* 0 for independent draws */
};

static void draw(const void *state, void *workspace, size_t number, struct random *random,
                 double *row)
{
    const struct gridded *gridded = state;
    double x[GRID_MOST_DIMENSIONS];
    double share = gridded->n_strata ? ((double)number + 0.5) / (double)gridded->n_strata
                                     : random_uniform(random);
    grid_draw(gridded->grid, share, random, x);
    gridded->model->methods->complete(workspace, x, random, row);
}

/* Those of the variables that the nodes determine. */
static void find_moments(struct arena *arena, const struct grid *grid, const double *mode,
                         struct fit *fit)
{
    const struct model *model = fit->model;
    size_t n = model->variables.count;
    void *workspace = model->target.workspace_new(model->target.model, arena);
    double *means = NEW(arena, double, n), *sds = NEW(arena, double, n), x[GRID_MOST_DIMENSIONS];
    double *row = NEW(arena, double, n), total = 0;
    for (size_t node = 0; node < grid_count(grid); node++) {
        double share = grid_node(grid, node, x);
        if (!(share > 1e-30))
            continue;
        model->methods->complete(workspace, x, NULL, row);
        total += share;
        for (size_t i = 0; i < n; i++) { /* West's update */
            double gap = row[i] - means[i];
            means[i] += share / total * gap;
            sds[i] += share * gap * (row[i] - means[i]);
        }
    }
    const double *hidden = conditional_variances(arena, model, mode, 1);
    for (size_t i = 0; i < n; i++)
        sds[i] = hidden[i] == 0 ? sqrt(fmax(sds[i], 0)) : NAN;
    fit->means = means;
    fit->sds = sds;
}

enum fit_outcome fit_grid(struct fit_job *job, struct fit *fit, struct status *status)
{
    const struct fit_options *options = &job->options;
    const struct model *model = fit->model = fit_model(job, PLAN_COLLAPSED, status);
    if (!model)
        return FIT_FAILED;
    size_t d = model->target.dimension;
    if (d > GRID_MOST_DIMENSIONS)
        return UNSUITED(status, "it takes at most %d parameters, and the model has %zu",
                        GRID_MOST_DIMENSIONS, d);
    if (options->n_points && (options->n_points < GRID_LEAST_POINTS ||
                              pow((double)options->n_points, (double)d) > GRID_MOST_NODES))
        return UNSUITED(status, "it takes at least %d points an axis, and at most %d in all",
                        GRID_LEAST_POINTS, GRID_MOST_NODES);
    const struct mode_set *modes = fit_modes(job, PLAN_COLLAPSED, status);
    if (!modes)
        return FIT_FAILED;
    const struct grid *grid =
        grid_new(job->arena, &model->target, modes, options->n_points, options->threads, status);
    if (!grid)
        return FIT_UNSUITED;

    struct gridded gridded = {model, grid, 0};
    if (options->summary && !options->evidence_only) {
        find_moments(job->arena, grid, modes->items->mvt.centre, fit);
        gridded.n_strata = fit->n_draws =
            MAX(fit->n_draws, MIN(SUMMARY_DRAWS, SUMMARY_VALUES / model->variables.count));
    }
    header_add(&fit->comments, "nodes", "%zu", grid_count(grid));
    fit->state = COPY(job->arena, struct gridded, &gridded, 1);
    fit->draw = draw;
    fit->log_evidence = grid_log_mass(grid);
    return FIT_DONE;
}
