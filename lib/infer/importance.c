#include "infer/importance.h"

#include "base/parallel.h"
#include "num/special.h"
#include "num/vector.h"
#include "post/psis.h"

enum { POINTS_PER_JOB = 64 };

struct sweeper {
    void *workspace;
    double *x, *gradient;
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
    for (size_t i = job * POINTS_PER_JOB; i < MIN(sweep->n, (job + 1) * POINTS_PER_JOB); i++) {
        sweep->place(sweep->context, i, own->x);
        double log_density = sweep->target->log_density(own->workspace, own->x, own->gradient);
        sweep->log_densities[i] = isfinite(log_density) ? log_density : -INFINITY;
    }
}

void target_sweep(const struct target *target, size_t n,
                  void (*place)(const void *context, size_t i, double *x), const void *context,
                  size_t threads, double *log_densities)
{
    struct arena *scratch = arena_new();
    size_t n_jobs = (n + POINTS_PER_JOB - 1) / POINTS_PER_JOB, d = target->dimension;
    size_t n_workers = parallel_workers(n_jobs, threads);
    struct sweep sweep = {target, n, place, context, NEW(scratch, struct sweeper, n_workers), NULL};
    sweep.log_densities = log_densities;
    for (size_t i = 0; i < n_workers; i++)
        sweep.sweepers[i] = (struct sweeper){target->workspace_new(target->model, scratch),
                                             arena_vector(scratch, d), arena_vector(scratch, d)};
    parallel_for(n_jobs, n_workers, sweep_some, &sweep);
    arena_free(scratch);
}

void proposals_draw(struct proposals *proposals, size_t count, struct random *random)
{
    if (count <= proposals->count)
        return;
    struct arena *arena = proposals->arena;
    size_t d = proposals->target->dimension;
    proposals->points = arena_resize(arena, proposals->points, count, d * sizeof(double));
    proposals->log_q = arena_resize(arena, proposals->log_q, count, sizeof(double));
    proposals->log_p = arena_resize(arena, proposals->log_p, count, sizeof(double));
    double *scratch = NEW(arena, double, d);
    for (size_t i = proposals->count; i < count; i++)
        proposals->log_q[i] =
            blend_draw(&proposals->mixture, random, proposals->points + i * d, scratch);
    proposals->count = count;
    arena_release(scratch);
}

static void place_unweighed(const void *context, size_t i, double *x)
{
    const struct proposals *proposals = context;
    size_t d = proposals->target->dimension;
    vector_copy(d, proposals->points + (proposals->n_weighed + i) * d, x);
}

void proposals_weigh(struct proposals *proposals, size_t count)
{
    if (count <= proposals->n_weighed)
        return;
    target_sweep(proposals->target, count - proposals->n_weighed, place_unweighed, proposals,
                 proposals->threads, proposals->log_p + proposals->n_weighed);
    proposals->n_weighed = count;
}

struct weighing proposals_judge(const struct proposals *proposals)
{
    size_t n = proposals->n_weighed;
    double *logs = COPY(proposals->arena, double, proposals->log_p, n), top = -INFINITY;
    vector_axpy(n, -1, proposals->log_q, logs);
    for (size_t i = 0; i < n; i++)
        top = fmax(top, logs[i]);
    struct weighing weighing = {.weights = logs, .log_mass = log_sum_exp(n, logs) - log((double)n)};
    weighing.elbo = vector_mean(n, logs);
    weighing.largest = exp(top - weighing.log_mass);

    struct arena *scratch = arena_new();
    struct psis *psis = psis_new(scratch, n);
    weighing.pareto_k = psis_smooth(psis, logs, 1);
    vector_copy(n, psis_weights(psis), weighing.weights);
    weighing.ess = fmax(weights_ess(n, weighing.weights), 0);
    arena_free(scratch);
    return weighing;
}
