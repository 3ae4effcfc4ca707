#include "flow/loo/folds.h"

#include "base/hash.h"
#include "flow/loo/heldout.h"
#include "flow/stream.h"
#include "flow/tasks.h"

struct job {
    const struct replay *replay;
    const struct fold *folds;
};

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

static bool run_fold(void *context, size_t index, size_t threads, struct arena *scratch,
                     double *values, const char **trouble, struct status *status)
{
    const struct job *job = context;
    const struct fold *fold = &job->folds[index];
    struct recall recall;
    struct refit fit = {0};
    struct table *table = folds_table(job->replay, fold->n_rows, fold->rows);
    uint64_t key = hash_integer(hash_text(job->replay->key, "fold"), fold->id);
    bool scored = folds_refit(scratch, job->replay, fold->n_rows, fold->rows, key, threads, &recall,
                              &fit, status) &&
                  heldout_score(&(struct heldout){&recall, &fit, key, table, fold->units}, values,
                                values + fold->n_rows, status);
    *trouble = fit.trouble;
    table_free(table);
    recall_close(&recall);
    return scored;
}

/* Of the header, what says where the data are may differ between machines. */
static uint64_t job_key(const struct replay *replay, size_t n_folds, const struct fold *folds)
{
    uint64_t key = stream_key(replay->model, "folds", replay->key);
    const struct header *header = replay->recall.header;
    for (size_t i = 0; i < header->count; i++)
        if (!text_starts(header->entries[i].key, "data"))
            key = hash_text(key, header->entries[i].value);
    for (const struct fold *fold = folds; fold < folds + n_folds; fold++) {
        size_t size = fold->n_rows * sizeof *fold->rows;
        key = hash_bytes(hash_integer(key, fold->id), fold->rows, size);
        key = fold->units ? hash_bytes(key, fold->units, size) : key;
    }
    return key;
}

bool folds_run(struct arena *arena, const struct replay *replay, struct shards *shards,
               size_t n_folds, struct fold *folds, struct status *status)
{
    struct tasks tasks = {.label = "refits",
                          .key = job_key(replay, n_folds, folds),
                          .count = n_folds,
                          .threads = replay->threads,
                          .results = NEW(arena, struct task_result, n_folds),
                          .run = run_fold,
                          .context = &(struct job){replay, folds}};
    for (size_t k = 0; k < n_folds; k++) {
        size_t n = folds[k].n_rows;
        folds[k].elpd = NEW(arena, double, 2 * n);
        folds[k].mcse = folds[k].elpd + n;
        tasks.results[k] = (struct task_result){2 * n, .values = folds[k].elpd};
    }
    bool whole = tasks_run(arena, &tasks, shards, status);
    for (size_t k = 0; k < n_folds; k++) {
        folds[k].failure = tasks.results[k].failure;
        folds[k].trouble = tasks.results[k].trouble;
    }
    return whole;
}
