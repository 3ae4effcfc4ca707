#include "flow/predictions.h"

#include "base/hash.h"

#include <string.h>

#define NEW_ROWS "new-" /* starts the keys that concern them */

const char *const prediction_types[] = {"response", "mean", "link", "log_lik", NULL};
const char *const prediction_groups[] = {"keep", "zero", "new", "average", NULL};

struct strings prediction_labels(const struct model *model, enum quantity quantity)
{
    const struct observations *seen = &model->observations;
    if (model_width(model, quantity) == 1)
        return (struct strings){0};
    return quantity == QUANTITY_RESPONSE ? seen->names
           : quantity == QUANTITY_MEAN   ? seen->mean_labels
                                         : seen->link_labels;
}

struct strings prediction_names(struct arena *arena, const struct model *model,
                                enum quantity quantity)
{
    static const char *const stems[] = {"y_rep", "mu", "eta", "log_lik"};
    const struct observations *seen = &model->observations;
    struct strings labels = prediction_labels(model, quantity), names = {0};
    for (size_t k = 0; k < model_width(model, quantity); k++)
        for (size_t i = 0; i < seen->n_rows; i++)
            strings_add(arena, &names,
                        text_format(arena, "%s[%zu%s%s]", stems[quantity], seen->numbers[i],
                                    labels.count ? "," : "", labels.count ? labels.items[k] : ""));
    return names;
}

bool column_is_among(const struct table *table, size_t column, const struct strings *names)
{
    for (size_t i = 0; i < names->count; i++)
        if (table_find(table, names->items[i]) == (ptrdiff_t)column)
            return true;
    return false;
}

void predictions_record(const struct table *table, const struct model *model, bool embed,
                        struct header *header)
{
    struct header own = {.arena = header->arena};
    const char *fingerprint = header_get(&model->description, "data-fingerprint");
    table_record(table, &own);
    header_add(&own, "data-fingerprint", "%s", fingerprint ? fingerprint : "");
    size_t count = 0, *columns = NULL;
    for (size_t i = 0; i < model->columns.count; i++)
        *PUSH(own.arena, columns, count) = (size_t)table_find(table, model->columns.items[i]);
    if (embed)
        table_embed(table, count, columns, &own);
    table_record_known(table, count, columns, &own);
    for (size_t i = 0; i < own.count; i++)
        header_add(header, text_format(own.arena, NEW_ROWS "%s", own.entries[i].key), "%s",
                   own.entries[i].value);
}

/* The entries that predictions_record wrote, under their plain keys. */
static struct header new_entries(struct arena *arena, const struct header *header)
{
    struct header own = {.arena = arena};
    for (size_t i = 0; i < header->count; i++)
        if (text_starts(header->entries[i].key, NEW_ROWS))
            header_add(&own, header->entries[i].key + strlen(NEW_ROWS), "%s",
                       header->entries[i].value);
    return own;
}

struct new_rows {
    struct stored_fit *stored_fit;
    const struct header *source;
    bool predicting;
    const struct model *model;
};

/* Outcomes may have been filled in since, so it is the cells that were there that must agree. */
static bool were_predicted(void *context, struct table *table, struct status *status)
{
    struct new_rows *job = context;
    job->model = stored_fit_model_on(job->stored_fit, table, job->predicting, status);
    if (!job->model || stored_fit_has_fingerprint(job->model, job->source))
        return job->model;
    struct table *known = table_as_known(table, job->source);
    const struct model *then = stored_fit_model_on(job->stored_fit, known, job->predicting,
                                                   &(struct status){.quiet = true});
    table_free(known);
    return (then && stored_fit_has_fingerprint(then, job->source)) ||
           FAIL(status,
                "%s: these values differ from those that were predicted\n"
                "name the original rows with -d FILE, or predict again",
                table->name);
}

static const struct model *model_of_new_rows(struct stored_fit *stored_fit,
                                             const struct header *source, enum quantity quantity,
                                             struct table **table, struct status *status)
{
    const char *file = header_get(source, "data");
    if (file && text_equal(file, "-") && !stored_fit->data_path &&
        !header_get(source, "embedded-rows")) {
        status_set(status, STATUS_FAILED,
                   "the rows of these predictions came through a pipe\n"
                   "name their file with -d FILE, or predict with -E to carry them along");
        return NULL;
    }
    const char *path = stored_fit->data_path;
    stored_fit->data_path = NULL;
    stored_fit->sampled = SAMPLED_PRIOR; /* nothing is predicted here, so no fitted row is needed */
    struct new_rows job = {stored_fit, source, quantity != QUANTITY_LOG_LIK, NULL};
    *table = table_recall(source, path, (struct acceptance){were_predicted, &job}, status);
    return *table ? job.model : NULL;
}

static bool find_columns(struct arena *arena, const struct draws *draws, const struct model *model,
                         struct predictions *predictions, struct status *status)
{
    struct strings names = prediction_names(arena, model, predictions->quantity);
    struct index *columns = index_new(arena);
    for (size_t j = 0; j < draws->names.count; j++)
        index_add(columns, draws->names.items[j], strlen(draws->names.items[j]));
    predictions->draws = NEW(arena, const double *, names.count);
    for (size_t i = 0; i < names.count; i++) {
        ptrdiff_t column = index_find(columns, names.items[i], strlen(names.items[i]));
        if (column < 0)
            return FAIL(status, "%s: the column %s is missing\nuse all that bdapredict wrote",
                        draws->name, names.items[i]);
        predictions->draws[i] = draws->values + (size_t)column * draws->n_draws;
    }
    predictions->observations = model->observations;
    predictions->columns = model->columns;
    predictions->width = model_width(model, predictions->quantity);
    return true;
}

bool predictions_recall(struct arena *arena, const struct draws *draws, const char *data_path,
                        struct predictions *predictions, struct status *status)
{
    const struct strings types = {LENGTH(prediction_types) - 1, (const char **)prediction_types};
    const char *type = header_get(&draws->header, "prediction");
    const char *groups = header_get(&draws->header, "groups");
    bool labelled = !groups || text_equal(groups, prediction_groups[GROUPS_NEW]);
    ptrdiff_t quantity = type ? strings_find(&types, type) : -1;
    if (quantity < 0)
        return FAIL(status, "%s: these draws are not predictions\npass them through bdapredict",
                    draws->name);
    *predictions = (struct predictions){.quantity = (enum quantity)quantity};
    struct stored_fit stored_fit = {data_path, .groups = labelled ? GROUPS_KEEP : GROUPS_ZERO};
    if (!stored_fit_open(&stored_fit, arena, draws, SAMPLED_ANY, status))
        return false;
    struct header source = new_entries(arena, &draws->header);
    struct table *new_rows = NULL;
    const struct model *model =
        header_get(&source, "data-fingerprint")
            ? model_of_new_rows(&stored_fit, &source, predictions->quantity, &new_rows, status)
            : stored_fit_model(&stored_fit, status);
    bool found = model && find_columns(arena, draws, model, predictions, status);
    if (found)
        predictions->table =
            table_subset(new_rows ? new_rows : stored_fit.table, model->observations.n_rows,
                         model->observations.positions);
    table_free(new_rows);
    stored_fit_close(&stored_fit);
    return found;
}
