#include "model/request.h"

#include "graph/prior.h"
#include "infer/mcmc/sampler.h"
#include "io/cursor.h"
#include "model/kinds.h"
#include "model/regression/regression.h"
#include "model/written/symbols.h"
#include "model/written/written.h"

/* A variable of such a name would be taken for one of the stream's own columns. */
static bool check_names(const struct statements *statements, const struct model *model,
                        struct status *status)
{
    const struct strings samplers = {SAMPLER_COLUMNS, (const char **)sampler_column_names};
    for (const struct statement *s = statements->items; s < statements->items + statements->count;
         s++) {
        for (size_t k = 0; k < s->names.count; k++) {
            const char *name = s->names.items[k];
            bool taken = column_is_reserved(name) || strings_find(&samplers, name) >= 0 ||
                         text_equal(name, "lp_approx__");
            if (taken &&
                (s->kind == STATEMENT_ASSIGN || strings_find(&model->variables, name) >= 0))
                return FAIL_AT(s, status,
                               "the draws have a column %s of their own\nchoose another name",
                               name);
        }
    }
    return true;
}

struct model *model_new(struct arena *arena, const struct model_request *request,
                        struct status *status)
{
    for (size_t i = request->n_own; i < request->statements.count; i++) {
        const struct statement *statement = &request->statements.items[i];
        if (!statement_is_prior(statement)) {
            place_fail(&statement->place, status, "-p takes a prior, such as 'b ~ normal(0, 1)'");
            return NULL;
        }
    }
    struct model *model =
        (request->kind                            ? kind_model_new
         : model_is_written(&request->statements) ? written_new
                                                  : regression_new)(arena, request, status);
    return model && check_names(&request->statements, model, status) ? model : NULL;
}

struct model *model_of_prior(struct arena *arena, struct model_request request,
                             struct status *status)
{
    request.plan = PLAN_NONE;
    struct model *model = model_new(arena, &request, status);
    return model && model_prepare_prior(model, status) ? model : NULL;
}

bool model_prepare_prior(struct model *model, struct status *status)
{
    if (!model->methods->draw_prior)
        return FAIL(status, "this kind of model cannot be drawn from its prior");
    if (!model->no_prior && model->methods->prepare_prior)
        model->methods->prepare_prior(model);
    return !model->no_prior || FAIL(status, "%s", model->no_prior);
}

void model_record_source(const struct table *table, const struct model *model, bool embed,
                         struct header *source)
{
    table_record(table, source);
    if (!embed)
        return;
    size_t *columns = NEW(source->arena, size_t, model->columns.count);
    for (size_t i = 0; i < model->columns.count; i++)
        columns[i] = (size_t)table_find(table, model->columns.items[i]);
    table_embed(table, model->columns.count, columns, source);
}
