#include "base/parallel.h"

#include "base/arena.h"
#include "base/processors.h"

#include <pthread.h>
#include <stdatomic.h>

struct pool {
    size_t n_jobs;
    atomic_size_t next_job, next_worker;
    void (*run)(void *context, size_t job, size_t worker);
    void *context;
};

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
    return NULL;
}

void parallel_for(size_t n_jobs, size_t threads,
                  void (*run)(void *context, size_t job, size_t worker), void *context)
{
    struct pool pool = {.n_jobs = n_jobs, .run = run, .context = context};
    size_t wanted = parallel_workers(n_jobs, threads) - 1, started = 0;
    struct arena *scratch = arena_new();
    pthread_t *others = NEW(scratch, pthread_t, wanted);
    /* Threads that cannot start only make the work slower. */
    while (started < wanted && pthread_create(&others[started], NULL, work, &pool) == 0)
        started++;
    work(&pool);
    while (started)
        pthread_join(others[--started], NULL);
    arena_free(scratch);
}
