#include "bdaloo/training.h"

bool *training_mark(struct arena *arena, const struct fitted_draws *fitted, size_t n_rows,
                    const size_t *rows)
{
    bool *marks = NEW(arena, bool, fitted->model->observations.n_rows);
    for (size_t i = 0; i < n_rows; i++)
        marks[rows[i]] = true;
    return marks;
}

struct table *training_table(const struct fitted_draws *fitted, size_t n_rows, const size_t *rows)
{
    struct arena *scratch = arena_new();
    size_t *positions = NEW(scratch, size_t, n_rows);
    for (size_t i = 0; i < n_rows; i++)
        positions[i] = fitted->model->observations.positions[rows[i]];
    struct table *table = table_subset(fitted->stored_fit.table, n_rows, positions);
    arena_free(scratch);
    return table;
}

static const struct model *build_alike(struct arena *arena, struct training *training,
                                       size_t n_rows, const size_t *positions,
                                       struct status *status)
{
    struct stored_fit *stored_fit = &training->stored_fit;
    struct header *stored = COPY(arena, struct header, training->like->header, 1);
    *stored_fit = *training->like;
    stored_fit->arena = stored->arena = arena; /* other threads are reading the same header */
    stored_fit->header = stored;
    stored_fit->sampled = SAMPLED_POSTERIOR;
    stored_fit->table = table_subset(training->fitted->stored_fit.table, n_rows, positions);
    const struct model *model = stored_fit_posterior_on(stored_fit, stored_fit->table, status);
    if (model)
        stored_fit->header = &model->description;
    return model;
}

bool training_fit(struct arena *arena, struct training *training, const bool *held,
                  struct status *status)
{
    const struct fitted_draws *fitted = training->fitted;
    const struct observations *seen = &fitted->model->observations;
    size_t n_kept = 0, *kept = NEW(arena, size_t, seen->n_rows);
    for (size_t i = 0; i < seen->n_rows; i++)
        if (!held[i])
            kept[n_kept++] = seen->positions[i];
    if (!n_kept)
        return FAIL(status, "no rows are left to fit");
    training->held = held;
    training->model = training->like ? build_alike(arena, training, n_kept, kept, status)
                                     : stored_fit_refit(arena, &fitted->stored_fit, n_kept, kept,
                                                        &training->stored_fit, status);
    struct sampler_options options =
        refit_options(fitted->stored_fit.header, training->key, training->threads);
    if (!training->model || !refit_run(arena, training->model, &options, &training->fit, status))
        return false;

    /* As in a stream, since predictions may need what the method has recorded. */
    struct header *header = COPY(arena, struct header, &(struct header){.arena = arena}, 1);
    header_append(header, training->stored_fit.header);
    header_append(header, &training->fit.comments);
    training->stored_fit.header = header;
    return true;
}
