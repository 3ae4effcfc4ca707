#include "infer/sweep.h"

#include "base/parallel.h"
#include "base/simd.h"
#include "num/vector.h"

/* A batch has about CACHED_VALUES of the design. Each costs the prior's work over again, which is
 * no longer negligible past MOST_BATCHED dimensions. */
enum { POINTS_PER_JOB = 64, CACHED_VALUES = 16384, MOST_BATCHED = 64 };

static void evaluate_by_batches(const struct target *target, void *workspace, size_t n,
                                const double *points, double *log_densities, double *gradients)
{
    size_t d = target->dimension, count = target->n_rows / MAX(CACHED_VALUES / d, BLOCK) + 1;
    struct arena *scratch = arena_new();
    double *priors = NEW(scratch, double, n), gradient[MOST_BATCHED];
    double *prior_gradients = gradients ? gradients : NEW(scratch, double, n *d);
    for (size_t i = 0; i < n; i++) {
        log_densities[i] = priors[i] =
            target->batch_density(workspace, NO_ROWS, points + i * d, prior_gradients + i * d);
        vector_scale(d, 1 - (double)count, prior_gradients + i * d);
    }
    for (size_t b = 0; b < count; b++) {
        struct batch batch = {b, count - 1, .value_only = !gradients};
        for (size_t i = 0; i < n; i++) {
            log_densities[i] +=
                target->batch_density(workspace, batch, points + i * d, gradient) - priors[i];
            if (gradients)
                vector_axpy(d, 1, gradient, gradients + i * d);
        }
    }
    arena_free(scratch);
}

void target_evaluate(const struct target *target, void *workspace, size_t n, const double *points,
                     double *log_densities, double *gradients)
{
    size_t d = target->dimension;
    if (target->batch_density && target->n_rows >= TALL_ROWS && d <= MOST_BATCHED) {
        evaluate_by_batches(target, workspace, n, points, log_densities, gradients);
    } else {
        struct arena *scratch = arena_new();
        double *unused = NEW(scratch, double, d);
        for (size_t i = 0; i < n; i++)
            log_densities[i] = target->log_density(workspace, points + i * d,
                                                   gradients ? gradients + i * d : unused);
        arena_free(scratch);
    }
    for (size_t i = 0; i < n; i++)
        log_densities[i] = isfinite(log_densities[i]) ? log_densities[i] : -INFINITY;
}

struct sweeper {
    void *workspace;
    double *points;
};

struct sweep {
    const struct target *target;
    size_t n;
    void (*place)(const void *context, size_t i, double *x);
    const void *context;
    struct sweeper *sweepers;
    double *log_densities;
};

static void sweep_some(void *context, size_t job, size_t worker)
{
    const struct sweep *sweep = context;
    const struct sweeper *own = &sweep->sweepers[worker];
    size_t first = job * POINTS_PER_JOB, count = MIN(POINTS_PER_JOB, sweep->n - first);
    for (size_t i = 0; i < count; i++)
        sweep->place(sweep->context, first + i, own->points + i * sweep->target->dimension);
    target_evaluate(sweep->target, own->workspace, count, own->points, sweep->log_densities + first,
                    NULL);
}

void target_sweep(const struct target *target, size_t n,
                  void (*place)(const void *context, size_t i, double *x), const void *context,
                  size_t threads, double *log_densities)
{
    struct arena *scratch = arena_new();
    size_t n_jobs = (n + POINTS_PER_JOB - 1) / POINTS_PER_JOB;
    size_t n_workers = parallel_workers(n_jobs, threads);
    struct sweep sweep = {target, n, place, context, NEW(scratch, struct sweeper, n_workers), NULL};
    sweep.log_densities = log_densities;
    for (size_t i = 0; i < n_workers; i++)
        sweep.sweepers[i] =
            (struct sweeper){target->workspace_new(target->model, scratch),
                             arena_vector(scratch, POINTS_PER_JOB * target->dimension)};
    parallel_for(n_jobs, n_workers, sweep_some, &sweep);
    arena_free(scratch);
}
