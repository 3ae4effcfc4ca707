#include "flow/sample/scales.h"

#include "flow/starts.h"
#include "infer/mvt.h"
#include "io/number.h"
#include "num/linalg.h"
#include "num/vector.h"

/* The variables that stand for the coordinates, and how they depend on those. */
struct choice {
    size_t count;
    double *sds;
    double *slopes; /* a row for each */
    double *basis;  /* the same, made orthonormal in order */
};

/* An sd for each variable, and then the one for the rest; NaN where none is given. */
static double *read_sds(struct arena *arena, const struct model *model, const struct strings *items,
                        struct status *status)
{
    size_t n = model->variables.count;
    double *sds = arena_vector(arena, n + 1);
    vector_fill(n + 1, NAN, sds);
    for (size_t i = 0; i < items->count; i++)
        if (!number_parse(items->items[i], &sds[n]) &&
            !starts_assign(arena, model, items->items[i], sds, status))
            return NULL;
    for (size_t v = 0; v <= n; v++) {
        if (sds[v] <= 0 || isinf(sds[v])) {
            status_set(status, STATUS_USAGE, "a scale must be finite and above 0");
            return NULL;
        }
    }
    return sds;
}

/* A row for each variable, by central differences. */
static double *find_slopes(struct arena *arena, const struct model *model)
{
    const double nudge = 1e-3;
    const struct target *target = &model->target;
    size_t d = target->dimension, n = model->variables.count;
    void *workspace = target->workspace_new(target->model, arena);
    double *x = COPY(arena, double, target->centre, d), *slopes = arena_vector(arena, n * d);
    double *row = arena_vector(arena, n);
    for (size_t i = 0; i < d; x[i] = target->centre[i], i++) {
        for (int side = -1; side <= 1; side += 2) {
            x[i] = target->centre[i] + side * nudge;
            model->methods->complete(workspace, x, NULL, row);
            for (size_t v = 0; v < n; v++)
                slopes[v * d + i] += side * row[v] / (2 * nudge);
        }
    }
    return slopes;
}

/* Add a variable, unless it follows from those already chosen. */
static bool choose(struct choice *choice, size_t d, const double *slopes, double sd)
{
    size_t k = choice->count;
    if (k == d)
        return false;
    vector_copy(d, slopes, choice->slopes + k * d);
    vector_copy(d, slopes, choice->basis + k * d);
    choice->sds[k] = sd;
    choice->count += matrix_extend_basis(k, d, choice->basis, 1e-6);
    return choice->count > k;
}

static bool choose_all(struct choice *choice, const struct model *model, const double *slopes,
                       const double *sds, struct status *status)
{
    size_t d = model->target.dimension, n = model->variables.count;
    const char **names = model->variables.items;
    for (size_t v = 0; v < n; v++)
        if (!isnan(sds[v]) && !choose(choice, d, slopes + v * d, sds[v]))
            return MISUSE(status, "%s is constant, or follows from others that are named",
                          names[v]);
    size_t n_named = choice->count;
    for (size_t v = 0; v < n; v++)
        if (isnan(sds[v]) && choose(choice, d, slopes + v * d, sds[n]) && isnan(sds[n]))
            return MISUSE(status, "%s has none\nname it too, or add a number for all the rest",
                          names[v]);
    if (n_named == d && !isnan(sds[n]))
        return MISUSE(status, "every parameter is named, so %g has no effect", sds[n]);
    return choice->count == d ||
           FAIL(status, "the model's variables do not fix its coordinates\nleave the scales to be "
                        "fitted, or centre the predictors");
}

/* With the slopes as L Q, where Q is the basis, the axis of variable k is Q' L^-1 e_k sd_k. */
static double *find_axes(struct arena *arena, size_t d, const struct choice *choice)
{
    double *lower = arena_vector(arena, d * d), *solutions = arena_vector(arena, d * d);
    double *axes = arena_vector(arena, d * d);
    matrix_multiply_transposed(d, d, d, choice->slopes, choice->basis, lower);
    for (size_t k = 0; k < d; k++) {
        solutions[k * d + k] = choice->sds[k];
        matrix_solve_lower(d, lower, solutions + k * d);
    }
    matrix_multiply(d, d, d, solutions, choice->basis, axes);
    return axes;
}

static bool shape_mvt(struct arena *scratch, const struct model *model, const struct strings *items,
                      struct mvt *mvt, struct status *status)
{
    size_t d = model->target.dimension;
    if (d > MVT_MOST_DENSE)
        return FAIL(status, "the limit is %d parameters, and the model has %zu", MVT_MOST_DENSE, d);
    const double *sds = read_sds(scratch, model, items, status);
    struct choice choice = {0, arena_vector(scratch, d), arena_vector(scratch, d * d),
                            arena_vector(scratch, d * d)};
    return sds && choose_all(&choice, model, find_slopes(scratch, model), sds, status) &&
           (mvt_set_axes(mvt, find_axes(scratch, d, &choice)) ||
            FAIL(status, "the scales are too unlike those of the posterior"));
}

const struct metric *scales_as_metric(struct arena *arena, const struct model *model,
                                      const struct strings *items, struct status *status)
{
    struct arena *scratch = arena_new();
    struct mvt mvt = mvt_new(arena, model->target.dimension, model->target.centre);
    bool done = shape_mvt(scratch, model, items, &mvt, status);
    arena_free(scratch);
    if (!done)
        status_prefix(status, "--scale");
    return done ? COPY(arena, struct metric, &mvt.metric, 1) : NULL;
}
