#include "flow/loo/folds.h"

#include "base/hash.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "flow/loo/heldout.h"

#include <pthread.h>

struct job {
    struct arena *arena;
    pthread_mutex_t lock; /* of the arena */
    const struct replay *replay;
    struct fold *folds;
    size_t threads; /* of each fold */
    struct progress progress;
};

static const char *keep(struct job *job, const char *text)
{
    pthread_mutex_lock(&job->lock);
    text = text ? text_format(job->arena, "%s", text) : NULL;
    pthread_mutex_unlock(&job->lock);
    return text;
}

bool folds_refit(struct arena *arena, const struct replay *replay, size_t n_rows,
                 const size_t *rows, uint64_t key, size_t threads, struct recall *recall,
                 struct refit *fit, struct status *status)
{
    const struct observations *seen = &replay->model->observations;
    bool *held = NEW(arena, bool, seen->n_rows);
    for (size_t i = 0; i < n_rows; i++)
        held[rows[i]] = true;
    size_t n_kept = 0, *kept = NEW(arena, size_t, seen->n_rows);
    for (size_t i = 0; i < seen->n_rows; i++)
        if (!held[i])
            kept[n_kept++] = seen->positions[i];
    *recall = (struct recall){0};
    if (!n_kept)
        return FAIL(status, "no rows are left to fit");
    const struct model *model =
        recall_refit(arena, &replay->recall, n_kept, kept, PURPOSE_POSTERIOR, recall, status);
    struct sampler_options options = refit_options(replay->recall.header, key, threads);
    return model && refit_run(arena, model, &options, fit, status);
}

struct table *folds_table(const struct replay *replay, size_t n_rows, const size_t *rows)
{
    struct arena *scratch = arena_new();
    size_t *positions = NEW(scratch, size_t, n_rows);
    for (size_t i = 0; i < n_rows; i++)
        positions[i] = replay->model->observations.positions[rows[i]];
    struct table *table = table_subset(replay->recall.table, n_rows, positions);
    arena_free(scratch);
    return table;
}

static void run_fold(void *context, size_t index, size_t worker)
{
    (void)worker;
    struct job *job = context;
    struct fold *fold = &job->folds[index];
    struct arena *scratch = arena_new();
    struct status status = {.quiet = true};
    struct recall recall;
    struct refit fit;
    struct table *table = folds_table(job->replay, fold->n_rows, fold->rows);
    uint64_t key = hash_integer(hash_text(job->replay->key, "fold"), fold->id);
    if (folds_refit(scratch, job->replay, fold->n_rows, fold->rows, key, job->threads, &recall,
                    &fit, &status) &&
        heldout_score(&(struct heldout){&recall, &fit, key, table, fold->units}, fold->elpd,
                      fold->mcse, &status))
        fold->trouble = keep(job, fit.trouble);
    else
        fold->failure = keep(job, status.message);
    table_free(table);
    recall_close(&recall);
    arena_free(scratch);
    progress_advance(&job->progress, 1);
}

void folds_run(struct arena *arena, const struct replay *replay, size_t n_folds, struct fold *folds,
               const struct status *status)
{
    struct job job = {arena, PTHREAD_MUTEX_INITIALIZER, replay, folds,
                      .threads =
                          MAX(parallel_workers(SIZE_MAX, replay->threads) / MAX(n_folds, 1), 1)};
    for (struct fold *fold = folds; fold < folds + n_folds; fold++) {
        fold->elpd = NEW(arena, double, fold->n_rows);
        fold->mcse = NEW(arena, double, fold->n_rows);
    }
    progress_start(&job.progress, "refits", n_folds, status);
    parallel_for(n_folds, replay->threads, run_fold, &job);
    progress_finish(&job.progress);
}
