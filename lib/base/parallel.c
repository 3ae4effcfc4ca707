#include "base/parallel.h"

#include "base/arena.h"
#include "base/processors.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

struct pool {
    size_t n_jobs;
    atomic_size_t next_job, next_worker, n_working;
    void (*run)(void *context, size_t job, size_t worker);
    void *context;
};

/* Threads that are at work beside the first, and the most that there may be in all, or 0. */
static atomic_size_t n_helpers;
static size_t most_threads;

void parallel_limit(size_t threads)
{
    most_threads = threads;
}

size_t parallel_workers(size_t n_jobs, size_t threads)
{
    size_t wanted = threads ? MIN(threads, n_jobs) : n_jobs;
    return wanted > 1 ? MIN(wanted, processors_count()) : 1;
}

static void *work(void *argument)
{
    struct pool *pool = argument;
    size_t worker = atomic_fetch_add(&pool->next_worker, 1);
    for (size_t job; (job = atomic_fetch_add(&pool->next_job, 1)) < pool->n_jobs;)
        pool->run(pool->context, job, worker);
    /* The first to finish leave their processors idle, and the last hands its own to the caller. */
    if (atomic_fetch_sub(&pool->n_working, 1) > 1)
        n_helpers--;
    return NULL;
}

/* The helpers have been counted in n_helpers. */
static void run_pool(struct pool *pool, size_t wanted)
{
    size_t started = 0;
    struct arena *scratch = arena_new();
    pthread_t *others = NEW(scratch, pthread_t, wanted);
    pool->n_working = wanted + 1;
    /* Threads that cannot start only make the work slower. */
    while (started < wanted && pthread_create(&others[started], NULL, work, pool) == 0)
        started++;
    pool->n_working -= wanted - started;
    n_helpers -= wanted - started;
    work(pool);
    while (started)
        pthread_join(others[--started], NULL);
    arena_free(scratch);
}

void parallel_for(size_t n_jobs, size_t threads,
                  void (*run)(void *context, size_t job, size_t worker), void *context)
{
    size_t wanted = parallel_workers(n_jobs, threads) - 1;
    n_helpers += wanted;
    run_pool(&(struct pool){.n_jobs = n_jobs, .run = run, .context = context}, wanted);
}

void parallel_for_idle(size_t n_jobs, void (*run)(void *context, size_t job, size_t worker),
                       void *context)
{
    size_t room = parallel_workers(SIZE_MAX, most_threads) - 1, busy = n_helpers, wanted;
    do
        wanted = MIN(room - MIN(busy, room), n_jobs - 1);
    while (!atomic_compare_exchange_weak(&n_helpers, &busy, busy + wanted));
    run_pool(&(struct pool){.n_jobs = n_jobs, .run = run, .context = context}, wanted);
}
