#include "bdaloo/folds.h"

#include "base/hash.h"
#include "flow/stream.h"
#include "flow/tasks.h"
#include "num/vector.h"

/* By the stream's own model, since a new row's mean would take in its neighbours' errors. */
static bool predict(struct arena *arena, const struct training *training, const struct fold *fold,
                    struct status *status)
{
    const struct model *model = training->fitted->model;
    size_t width = model_width(model, QUANTITY_MEAN), n_draws = training->fit.n_draws;
    if (training->model->variables.count != model->variables.count)
        return FAIL(status, "the model loses a variable that the row's mean needs");
    void *workspace = model->target.workspace_new(model->target.model, arena);
    double *block = arena_vector(arena, BLOCK * width), *own = arena_vector(arena, width);
    for (size_t s = 0; s < n_draws; s++) {
        model->methods->load(workspace, training->fit.rows + s * model->variables.count, s);
        fitted_draws_evaluate_row(model, workspace, QUANTITY_MEAN, *fold->held.rows, block, own);
        vector_axpy(width, 1 / (double)n_draws, own, fold->means);
    }
    return true;
}

static bool run_fold(void *context, size_t index, size_t threads, struct arena *scratch,
                     double *values, const char **trouble, struct status *status)
{
    (void)values; /* the fold's arrays are those */
    const struct folds *folds = context;
    const struct fitted_draws *fitted = folds->fitted;
    const struct fold *fold = &folds->items[index];
    const struct heldout *held = &fold->held;
    struct training training = {fitted, hash_integer(hash_text(fitted->key, "fold"), fold->id),
                                threads, .like = folds->keep_priors ? &fitted->stored_fit : NULL};
    bool scored = training_fit(scratch, &training,
                               training_mark(scratch, fitted, held->n_rows, held->rows), status) &&
                  heldout_score(&training, held, status) &&
                  (!folds->n_means || predict(scratch, &training, fold, status));
    if (scored && (!fitted->model->observations.dependent || (held->n_rows == 1 && !held->units)))
        heldout_mend(&training, held);
    *trouble = training.fit.trouble;
    stored_fit_close(&training.stored_fit);
    return scored;
}

/* Of the header, what says where the data are may differ between machines. */
static uint64_t job_key(const struct folds *folds)
{
    const struct fitted_draws *fitted = folds->fitted;
    uint64_t key = hash_integer(stream_key(fitted->model, "folds", fitted->key), folds->n_means);
    const struct header *header = fitted->stored_fit.header;
    for (size_t i = 0; i < header->count; i++)
        if (!text_starts(header->entries[i].key, "data"))
            key = hash_text(key, header->entries[i].value);
    for (const struct fold *fold = folds->items; fold < folds->items + folds->count; fold++) {
        size_t size = fold->held.n_rows * sizeof *fold->held.rows;
        key = hash_bytes(hash_integer(key, fold->id), fold->held.rows, size);
        key = fold->held.units ? hash_bytes(key, fold->held.units, size) : key;
    }
    return key;
}

bool folds_run(struct arena *arena, struct folds *folds, struct status *status)
{
    struct tasks tasks = {.label = "refits",
                          .key = job_key(folds),
                          .count = folds->count,
                          .threads = folds->fitted->threads,
                          .results = NEW(arena, struct task_result, folds->count),
                          .run = run_fold,
                          .context = folds};
    for (size_t k = 0; k < folds->count; k++) {
        struct heldout *held = &folds->items[k].held;
        size_t n = held->n_rows, n_values = 2 * n + folds->n_means;
        held->elpd = NEW(arena, double, n_values);
        held->mcse = held->elpd + n;
        folds->items[k].means = held->mcse + n;
        tasks.results[k] = (struct task_result){n_values, .values = held->elpd};
    }
    bool whole = tasks_run(arena, &tasks, folds->shards, status);
    for (size_t k = 0; k < folds->count; k++) {
        folds->items[k].failure = tasks.results[k].failure;
        folds->items[k].trouble = tasks.results[k].trouble;
    }
    return whole;
}
