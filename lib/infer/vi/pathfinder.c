#include "infer/vi/pathfinder.h"

#include "num/lbfgs.h"
#include "num/linalg.h"
#include "num/vector.h"

#include <math.h>

enum { HISTORY = 6, SPAN = 2 * HISTORY, ELBO_DRAWS = 24, MOST_STEPS = 1000, START_TRIALS = 50 };

struct path {
    const struct target *target;
    void *workspace;
    struct random noise; /* the same for every candidate, so that they are fairly compared */
    size_t n_visits, n_pairs;
    double *x, *gradient;  /* of the last visit */
    double *steps, *falls; /* pair i is row i % HISTORY */
    double *variances;     /* the diagonal that the pairs correct */
    double *basis, *point, *scratch;
    struct mvt candidate, best;
    double elbo;
};

static double path_density(void *context, const double *x, double *gradient)
{
    struct path *path = context;
    return path->target->log_density(path->workspace, x, gradient);
}

/* Keep a pair if it shows curvature, and update the diagonal: the paper's algorithm 3. */
static void remember(struct path *path, const double *step, const double *fall)
{
    size_t d = path->target->dimension, row = path->n_pairs % HISTORY * d;
    double a = 0, b = vector_dot(d, step, fall), c = 0, *variances = path->variances;
    if (!(b > 1e-12 * vector_dot(d, fall, fall)))
        return;
    for (size_t i = 0; i < d; i++) {
        a += fall[i] * fall[i] * variances[i];
        c += step[i] * step[i] / variances[i];
    }
    for (size_t i = 0; i < d; i++) {
        double own = step[i] * step[i] / (c * variances[i]);
        variances[i] = b / (a * fmax(1 - own, 0) / variances[i] + fall[i] * fall[i]);
    }
    vector_copy(d, step, path->steps + row);
    vector_copy(d, fall, path->falls + row);
    path->n_pairs++;
}

/* Pair i, in the coordinates that the diagonal has scaled. */
static void scaled_pair(const struct path *path, size_t i, double *step, double *fall)
{
    size_t d = path->target->dimension, row = i % HISTORY * d;
    for (size_t j = 0; j < d; j++) {
        step[j] = path->steps[row + j] / path->candidate.metric.scales[j];
        fall[j] = path->falls[row + j] * path->candidate.metric.scales[j];
    }
}

static void update_by_bfgs(size_t k, const double *step, const double *fall, double *covariance)
{
    double product[SPAN] = {0}, curvature = vector_dot(k, step, fall);
    vectors_project(k, k, covariance, k, fall, product);
    double along = (1 + vector_dot(k, fall, product) / curvature) / curvature;
    for (size_t i = 0; i < k; i++)
        for (size_t j = 0; j < k; j++)
            covariance[i * k + j] += along * step[i] * step[j] -
                                     (step[i] * product[j] + product[i] * step[j]) / curvature;
}

/* L-BFGS's covariance differs from the diagonal only within the span of the pairs. The centre is
 * where its step leads. */
static void shape_candidate(struct path *path)
{
    size_t d = path->target->dimension, k = 0;
    size_t oldest = path->n_pairs - MIN(path->n_pairs, HISTORY);
    struct mvt *mvt = &path->candidate;
    double *pair[2] = {path->point, path->scratch}, covariance[SPAN * SPAN] = {0};
    for (size_t j = 0; j < d; j++)
        mvt->metric.scales[j] = sqrt(path->variances[j]);
    for (size_t i = oldest; i < path->n_pairs; i++) {
        scaled_pair(path, i, pair[0], pair[1]);
        for (size_t half = 0; half < 2 && k < d; half++) {
            vector_copy(d, pair[half], path->basis + k * d);
            k += matrix_extend_basis(k, d, path->basis, 1e-8);
        }
    }
    for (size_t j = 0; j < k; j++)
        covariance[j * k + j] = 1;
    for (size_t i = oldest; i < path->n_pairs; i++) {
        double step[SPAN] = {0}, fall[SPAN] = {0};
        scaled_pair(path, i, pair[0], pair[1]);
        vectors_project(k, d, path->basis, d, pair[0], step);
        vectors_project(k, d, path->basis, d, pair[1], fall);
        update_by_bfgs(k, step, fall, covariance);
    }
    metric_set_covariance(&mvt->metric, k, path->basis, covariance, 1);
    vector_copy(d, path->gradient, mvt->centre);
    metric_apply_transposed(&mvt->metric, mvt->centre);
    metric_apply(&mvt->metric, mvt->centre);
    vector_axpy(d, 1, path->x, mvt->centre);
}

static double candidate_elbo(struct path *path)
{
    struct random random = path->noise;
    struct mvt_mixture alone = {1, .mvts = &path->candidate};
    double sum = 0;
    for (size_t i = 0; i < ELBO_DRAWS && isfinite(sum); i++) {
        sum -= mvt_mixture_draw(&alone, &random, path->point, NULL);
        sum += path_density(path, path->point, path->scratch);
    }
    return sum / ELBO_DRAWS;
}

static bool visit(void *context, const double *x, const double *gradient)
{
    struct path *path = context;
    size_t d = path->target->dimension;
    vector_scale(d, -1, path->x);
    vector_axpy(d, 1, x, path->x);
    vector_axpy(d, -1, gradient, path->gradient);
    if (path->n_visits++)
        remember(path, path->x, path->gradient);
    vector_copy(d, x, path->x);
    vector_copy(d, gradient, path->gradient);
    if (!path->n_pairs)
        return false;
    shape_candidate(path);
    double elbo = candidate_elbo(path);
    if (isfinite(elbo) && elbo > path->elbo) {
        struct mvt old = path->best;
        path->best = path->candidate;
        path->candidate = old;
        path->elbo = elbo;
    }
    return false;
}

/* Returns the ELBO of the best mvt, or minus infinity. */
static double follow(struct arena *arena, const struct target *target, struct random *random,
                     struct mvt *mvt)
{
    size_t d = target->dimension;
    struct arena *scratch = arena_new();
    struct path path = {.target = target,
                        .workspace = target->workspace_new(target->model, scratch),
                        .noise = random_stream(random_bits(random), 0),
                        .x = arena_vector(scratch, d),
                        .gradient = arena_vector(scratch, d),
                        .steps = arena_vector(scratch, HISTORY * d),
                        .falls = arena_vector(scratch, HISTORY * d),
                        .variances = arena_vector(scratch, d),
                        .basis = arena_vector(scratch, SPAN * d),
                        .point = arena_vector(scratch, d),
                        .scratch = arena_vector(scratch, d),
                        .candidate = mvt_new(arena, d, target->centre),
                        .best = mvt_new(arena, d, target->centre),
                        .elbo = -INFINITY};
    vector_fill(d, 1, path.variances);
    double *start = arena_vector(scratch, d);
    struct objective objective = {d, path_density, &path};
    for (int trial = 0; trial < START_TRIALS && !path.n_visits; trial++) {
        target_scatter(target, pow(0.9, trial), random, start);
        maximize_watched(&objective, visit, start, 1e-8, MOST_STEPS);
    }
    arena_free(scratch);
    *mvt = path.best;
    return path.elbo;
}

struct mvt_mixture pathfinder(struct arena *arena, const struct target *target, size_t n_paths,
                              struct random *random, double *elbo)
{
    struct mvt *mvts = NEW(arena, struct mvt, n_paths);
    size_t count = 0;
    *elbo = -INFINITY;
    for (size_t k = 0; k < n_paths; k++) {
        double found = follow(arena, target, random, &mvts[count]);
        count += isfinite(found) ? 1 : 0;
        *elbo = fmax(*elbo, found);
    }
    return (struct mvt_mixture){count, .mvts = mvts};
}
