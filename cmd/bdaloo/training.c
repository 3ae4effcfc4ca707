#include "bdaloo/training.h"

bool *training_mark(struct arena *arena, const struct replay *replay, size_t n_rows,
                    const size_t *rows)
{
    bool *marks = NEW(arena, bool, replay->model->observations.n_rows);
    for (size_t i = 0; i < n_rows; i++)
        marks[rows[i]] = true;
    return marks;
}

struct table *training_table(const struct replay *replay, size_t n_rows, const size_t *rows)
{
    struct arena *scratch = arena_new();
    size_t *positions = NEW(scratch, size_t, n_rows);
    for (size_t i = 0; i < n_rows; i++)
        positions[i] = replay->model->observations.positions[rows[i]];
    struct table *table = table_subset(replay->recall.table, n_rows, positions);
    arena_free(scratch);
    return table;
}

static const struct model *build_alike(struct arena *arena, struct training *training,
                                       size_t n_rows, const size_t *positions,
                                       struct status *status)
{
    struct recall *recall = &training->recall;
    struct header *stored = COPY(arena, struct header, training->like->header, 1);
    *recall = *training->like;
    recall->arena = stored->arena = arena; /* other threads are reading the same header */
    recall->header = stored;
    recall->sampled = SAMPLED_POSTERIOR;
    recall->table = table_subset(training->replay->recall.table, n_rows, positions);
    const struct model *model = recall_posterior_on(recall, recall->table, status);
    if (model)
        recall->header = &model->description;
    return model;
}

bool training_fit(struct arena *arena, struct training *training, const bool *held,
                  struct status *status)
{
    const struct replay *replay = training->replay;
    const struct observations *seen = &replay->model->observations;
    size_t n_kept = 0, *kept = NEW(arena, size_t, seen->n_rows);
    for (size_t i = 0; i < seen->n_rows; i++)
        if (!held[i])
            kept[n_kept++] = seen->positions[i];
    if (!n_kept)
        return FAIL(status, "no rows are left to fit");
    training->held = held;
    training->model = training->like ? build_alike(arena, training, n_kept, kept, status)
                                     : recall_refit(arena, &replay->recall, n_kept, kept,
                                                    PURPOSE_POSTERIOR, &training->recall, status);
    struct sampler_options options =
        refit_options(replay->recall.header, training->key, training->threads);
    if (!training->model || !refit_run(arena, training->model, &options, &training->fit, status))
        return false;

    /* As in a stream, since predictions may need what the method has recorded. */
    struct header *header = COPY(arena, struct header, &(struct header){.arena = arena}, 1);
    header_append(header, training->recall.header);
    header_append(header, &training->fit.comments);
    training->recall.header = header;
    return true;
}
