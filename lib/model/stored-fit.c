#include "model/stored-fit.h"

#include "base/hash.h"
#include "graph/prior.h"
#include "model/request.h"

#include <string.h>

static bool check_target(struct stored_fit *stored_fit, unsigned accepted, struct status *status)
{
    static const char *const names[] = {"posterior", "approximation", "prior", "tempered",
                                        "altered"};
    const char *target = header_get(stored_fit->header, "target");
    struct strings wanted = {0};
    for (size_t i = 0; i < LENGTH(names); i++) {
        if (target && text_equal(target, names[i]))
            stored_fit->sampled = 1U << i;
        if (accepted & 1U << i)
            strings_add(stored_fit->arena, &wanted, names[i]);
    }
    if (header_get(stored_fit->header, "imputations") && !(accepted & SAMPLED_ALTERED))
        return FAIL(status,
                    "%s: these draws are pooled, and so belong to no one data set\nuse each of the "
                    "fits instead",
                    stored_fit->name);
    return stored_fit->sampled & accepted ||
           FAIL(status, "%s: the target of these draws is '%s'\nthis needs one of: %s",
                stored_fit->name, target ? target : "",
                strings_join(stored_fit->arena, &wanted, ", ", LENGTH(names)));
}

bool stored_fit_open(struct stored_fit *stored_fit, struct arena *arena, const struct draws *draws,
                     unsigned accepted, struct status *status)
{
    stored_fit->arena = arena;
    stored_fit->name = draws->name;
    stored_fit->header = &draws->header;
    if (!header_get(stored_fit->header, "model"))
        return FAIL(status,
                    "%s: these draws do not describe a model\n"
                    "use the stream as a fitting tool, such as bdasample, wrote it",
                    draws->name);
    return check_target(stored_fit, accepted, status);
}

void stored_fit_close(struct stored_fit *stored_fit)
{
    table_free(stored_fit->table);
    stored_fit->table = NULL;
}

static bool parse_each(struct arena *arena, struct strings texts, struct statements *statements,
                       struct status *status)
{
    for (size_t i = 0; i < texts.count; i++)
        if (!parse_statements(arena, NULL, texts.items[i], NULL, statements, status))
            return false;
    return true;
}

struct left_side {
    struct arena *arena;
    const struct strings *constants;
    struct strings names;
    bool varies;
};

static void take_name(void *context, const struct node *name)
{
    struct left_side *left = context;
    strings_add(left->arena, &left->names, name->text);
    left->varies |= strings_find(left->constants, name->text) < 0;
}

/* Those of the constants that make up a whole response, and so were one observation. */
static struct strings lone_responses(struct arena *arena, const struct statements *statements,
                                     const struct strings *constants)
{
    struct strings found = {0};
    for (size_t i = 0; i < statements->count; i++) {
        const struct node *side = statements->items[i].left;
        if (statements->items[i].kind != STATEMENT_TILDE)
            continue;
        struct left_side left = {.arena = arena, .constants = constants};
        node_visit_names(node_is(side, NODE_OPERATOR, "|") ? side->children[0] : side, take_name,
                         &left);
        for (size_t j = 0; !left.varies && j < left.names.count; j++)
            strings_add(arena, &found, left.names.items[j]);
    }
    return found;
}

bool stored_fit_add_constants(const struct stored_fit *stored_fit, struct table *table,
                              struct status *status)
{
    struct arena *arena = stored_fit->arena;
    struct strings values = header_get_all(stored_fit->header, "data-value");
    struct strings singles = {0}, names = {0}, kept = {0};
    struct statements statements = {0};
    if (!parse_each(arena, header_get_all(stored_fit->header, "model"), &statements, status))
        return false;
    for (size_t i = 0; i < values.count; i++) {
        if (strchr(values.items[i], ','))
            continue;
        strings_add(arena, &singles, values.items[i]);
        strings_add(arena, &names, text_split(arena, values.items[i], '=').items[0]);
    }
    struct strings responses = lone_responses(arena, &statements, &names);
    for (size_t i = 0; i < singles.count; i++)
        if (table_find(table, names.items[i]) < 0 && strings_find(&responses, names.items[i]) < 0)
            strings_add(arena, &kept, singles.items[i]);
    return table_add_values(table, &kept, status);
}

/* Add the stored statements under a key, but for those that are replaced. */
static bool add_stored(const struct stored_fit *stored_fit, const char *key,
                       const struct statements *replacements, struct statements *statements,
                       struct status *status)
{
    struct header header = *stored_fit->header;
    struct statements stored = {0};
    header.arena = stored_fit->arena;
    if (!parse_each(stored_fit->arena, header_get_all(&header, key), &stored, status))
        return false;
    for (size_t i = 0; i < stored.count; i++)
        if (!statement_is_replaced(&stored.items[i], replacements))
            *PUSH(stored_fit->arena, statements->items, statements->count) = stored.items[i];
    return true;
}

bool stored_fit_request(const struct stored_fit *stored_fit, struct model_request *request,
                        struct status *status)
{
    struct statements replacements = {0}, *statements = &request->statements;
    request->family = header_get(stored_fit->header, "family");
    request->link = header_get(stored_fit->header, "link");
    struct header header = *stored_fit->header;
    header.arena = stored_fit->arena;
    request->kind = header_get(&header, "kind");
    request->settings = header_get_all(&header, "setting");
    request->groups = stored_fit->groups;
    if (!parse_each(stored_fit->arena, stored_fit->priors, &replacements, status) ||
        !add_stored(stored_fit, "model", &replacements, statements, status))
        return false;
    request->n_own = statements->count;
    return add_stored(stored_fit, "prior", &replacements, statements, status) &&
           parse_each(stored_fit->arena, stored_fit->priors, statements, status);
}

static struct model *build(const struct stored_fit *stored_fit, struct model_request request,
                           struct status *status)
{
    return stored_fit_request(stored_fit, &request, status)
               ? model_new(stored_fit->arena, &request, status)
               : NULL;
}

struct rebuilding {
    const struct stored_fit *stored_fit;
    enum plan_kind plan;
    struct model *model;
};

bool stored_fit_has_fingerprint(const struct model *model, const struct header *header)
{
    const char *then = header_get(header, "data-fingerprint");
    const char *now = header_get(&model->description, "data-fingerprint");
    return then && now ? text_equal(then, now) : then == now;
}

static bool rebuild(void *context, struct table *table, struct status *status)
{
    struct rebuilding *job = context;
    const struct stored_fit *stored_fit = job->stored_fit;
    bool quiet = status->quiet;
    status->quiet = true; /* the fit has made its notes */
    job->model =
        build(stored_fit,
              (struct model_request){
                  .table = table, .plan = job->plan, .stored = stored_fit->header, .shown = true},
              status);
    status->quiet = quiet;
    return job->model && (stored_fit_has_fingerprint(job->model, stored_fit->header) ||
                          FAIL(status,
                               "%s: these values differ from those that %s was fitted to\n"
                               "name the original data with -d FILE, or fit again",
                               table->name, stored_fit->name));
}

struct model *stored_fit_rebuild(struct stored_fit *stored_fit, enum plan_kind plan,
                                 struct status *status)
{
    struct rebuilding job = {stored_fit, plan, NULL};
    if (stored_fit->table)
        return rebuild(&job, stored_fit->table, status) ? job.model : NULL;
    stored_fit->table = table_recall(stored_fit->header, stored_fit->data_path,
                                     (struct acceptance){rebuild, &job}, status);
    return stored_fit->table ? job.model : NULL;
}

static struct model *for_rows(struct model *model, struct status *status)
{
    return model && (!model->no_rows || FAIL(status, "%s", model->no_rows)) ? model : NULL;
}

struct model *stored_fit_model(struct stored_fit *stored_fit, struct status *status)
{
    return for_rows(stored_fit_rebuild(stored_fit, PLAN_NONE, status), status);
}

const struct model *stored_fit_past(struct stored_fit *stored_fit, struct status *status)
{
    enum groups groups = stored_fit->groups;
    stored_fit->groups = GROUPS_KEEP;
    const struct model *model = stored_fit_model(stored_fit, status);
    stored_fit->groups = groups;
    if (!model)
        status_prefix(status, "a series is forecast from the fitted rows");
    return model;
}

struct model *stored_fit_left_out(struct stored_fit *stored_fit, struct status *status)
{
    struct model *model = stored_fit_model(stored_fit, status);
    if (model && model->leave_out)
        model->leave_out(model, model);
    return model;
}

struct model *stored_fit_model_on(struct stored_fit *stored_fit, const struct table *table,
                                  bool predicting, struct status *status)
{
    struct model_request request = {.table = table,
                                    .predicting = predicting,
                                    .plan = PLAN_NONE,
                                    .stored = stored_fit->header,
                                    .new_to = stored_fit};
    return for_rows(build(stored_fit, request, status), status);
}

struct model *stored_fit_posterior_on(struct stored_fit *stored_fit, const struct table *table,
                                      struct status *status)
{
    return build(stored_fit, (struct model_request){.table = table, .stored = stored_fit->header},
                 status);
}

struct model *stored_fit_refit(struct arena *arena, const struct stored_fit *stored_fit,
                               size_t n_rows, const size_t *positions, struct stored_fit *refit,
                               struct status *status)
{
    *refit = *stored_fit;
    refit->arena = arena;
    refit->sampled = SAMPLED_POSTERIOR;
    refit->table = table_subset(stored_fit->table, n_rows, positions);
    struct header whole = *stored_fit->header;
    whole.arena = arena; /* other threads are reading the same header */
    struct model *model =
        build(refit, (struct model_request){.table = refit->table, .whole = &whole}, status);
    if (model) {
        refit->header = &model->description;
        refit->priors = (struct strings){0};
    }
    return model;
}

const double *stored_fit_rows(struct arena *arena, const struct model *model,
                              const struct draws *draws, struct status *status)
{
    struct index *columns = index_new(arena);
    for (size_t j = 0; j < draws->names.count; j++)
        index_add(columns, draws->names.items[j], strlen(draws->names.items[j]));
    size_t width = model->variables.count, n = draws->n_draws;
    double *rows = NEW(arena, double, width *n);
    for (size_t v = 0; v < width; v++) {
        const char *name = model->variables.items[v];
        ptrdiff_t column = index_find(columns, name, strlen(name));
        if (column < 0) {
            status_set(status, STATUS_FAILED, "%s: the model needs the column %s\n%s", draws->name,
                       name,
                       header_get(&draws->header, "prediction")
                           ? "these are predictions; use the draws of the fit"
                           : "use draws that have all the fit's variables");
            return NULL;
        }
        for (size_t i = 0; i < n; i++)
            rows[i * width + v] = draws->values[(size_t)column * n + i];
    }
    return rows;
}
