#include "flow/tasks.h"

#include "base/parallel.h"
#include "base/progress.h"

#include <pthread.h>

struct job {
    struct arena *arena;
    pthread_mutex_t lock; /* of the arena */
    const struct tasks *tasks;
    size_t first, stride;
    size_t threads; /* of each task */
    struct progress progress;
};

static const char *keep(struct job *job, const char *text)
{
    pthread_mutex_lock(&job->lock);
    text = text ? text_format(job->arena, "%s", text) : NULL;
    pthread_mutex_unlock(&job->lock);
    return text;
}

static void run_one(void *context, size_t turn, size_t worker)
{
    (void)worker;
    struct job *job = context;
    const struct tasks *tasks = job->tasks;
    size_t task = job->first + turn * job->stride;
    struct task_result *result = &tasks->results[task];
    struct arena *scratch = arena_new();
    struct status status = {.quiet = true};
    const char *trouble = NULL;
    if (tasks->run(tasks->context, task, job->threads, scratch, result->values, &trouble, &status))
        result->trouble = keep(job, trouble);
    else
        result->failure = keep(job, status.message);
    arena_free(scratch);
    progress_advance(&job->progress, 1);
}

bool tasks_run(struct arena *arena, const struct tasks *tasks, struct shards *shards,
               struct status *status)
{
    if (shards->paths.count)
        return shards_merge(arena, shards, tasks->key, tasks->count, tasks->results, status);
    struct job job = {arena, PTHREAD_MUTEX_INITIALIZER, tasks, .first = MAX(shards->own, 1) - 1,
                      .stride = MAX(shards->count, 1)};
    size_t n_own = (tasks->count + job.stride - 1 - job.first) / job.stride;
    job.threads = MAX(parallel_workers(SIZE_MAX, tasks->threads) / MAX(n_own, 1), 1);
    if (shards->own)
        shard_begin(shards, tasks->key);
    progress_start(&job.progress, tasks->label, n_own, status);
    parallel_for(n_own, tasks->threads, run_one, &job);
    progress_finish(&job.progress);
    if (shards->own)
        shard_end(shards, tasks->count, tasks->results);
    return !shards->own;
}
