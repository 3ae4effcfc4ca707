#include "infer/mcmc/driver.h"

#include "base/parallel.h"

struct drive {
    struct chain_method method;
    struct chain_task *tasks;
};

static void run_task(void *context, size_t index, size_t worker)
{
    (void)worker;
    const struct drive *drive = context;
    struct chain_task task =
        drive->tasks[index]; /* so that no two threads write to one cache line */
    task.arena = arena_new();
    drive->method.run(drive->method.context, &task);
    arena_free(task.arena);
    drive->tasks[index] = task;
}

bool drive_chains(const struct sampler_options *options, struct chain_method method,
                  struct status *status)
{
    struct arena *scratch = arena_new();
    struct drive drive = {method, NEW(scratch, struct chain_task, options->n_chains)};
    struct progress progress;
    for (size_t k = 0; k < options->n_chains; k++)
        drive.tasks[k] = (struct chain_task){k,
                                             NULL,
                                             random_stream(options->key, options->first_chain + k),
                                             &progress,
                                             {.quiet = true}};
    progress_start(&progress, method.label, options->n_chains * method.n_steps, status);
    parallel_for(options->n_chains, options->threads, run_task, &drive);
    progress_finish(&progress);
    bool done = true;
    for (size_t k = 0; done && k < options->n_chains; k++)
        done = !drive.tasks[k].status.code || FAIL(status, "%s", drive.tasks[k].status.message);
    arena_free(scratch);
    return done;
}
