#include "flow/starts.h"

#include "io/draws.h"
#include "io/number.h"
#include "num/vector.h"

#include <math.h>
#include <string.h>

bool starts_assign(struct arena *arena, const struct model *model, const char *item, double *row,
                   struct status *status)
{
    const char *sign = strrchr(item, '=');
    double value;
    if (!sign || !number_parse(sign + 1, &value))
        return MISUSE(status, "'%s' is not NAME=NUMBER", item);
    const char *name = text_copy(arena, item, (size_t)(sign - item));
    ptrdiff_t variable = strings_find(&model->variables, name);
    if (variable >= 0) {
        row[variable] = value;
        return true;
    }
    struct suggestion suggestion = {.wanted = name};
    for (size_t i = 0; i < model->variables.count; i++)
        suggestion_offer(&suggestion, model->variables.items[i]);
    return MISUSE(status, "the model has no variable '%s'%s", name, suggestion_text(&suggestion));
}

/* Chain k takes up where the k-th chain of the draws ended. Further chains go back a draw at a
 * time, so that the choice depends on nothing but k. */
static bool take_draw(const struct model *model, const struct draws *draws, size_t k, double *row,
                      struct status *status)
{
    const struct draws_chain *chain = &draws->chains[k % draws->n_chains];
    size_t draw = chain->start + chain->length - 1 - k / draws->n_chains % chain->length;
    bool any = false;
    for (size_t i = 0; i < model->variables.count; i++) {
        const double *column = draws_find(draws, model->variables.items[i]);
        row[i] = column ? column[draw] : NAN;
        any |= column != NULL;
    }
    return any || FAIL(status, "%s has none of the model's variables", draws->name);
}

/* Each chain starts at one of the draws, or if there are none, at the row. */
static bool locate_starts(struct arena *arena, const struct model *model, const struct draws *draws,
                          double *row, struct sampler_options *options, struct status *status)
{
    const struct target *target = &model->target;
    void *workspace = target->workspace_new(target->model, arena);
    double *x = arena_vector(arena, options->n_chains * target->dimension);
    options->starts = x;
    for (size_t k = 0; k < options->n_chains; k++, x += target->dimension) {
        vector_copy(target->dimension, target->centre, x);
        if ((draws && !take_draw(model, draws, options->first_chain - 1 + k, row, status)) ||
            !model->methods->locate(workspace, row, x, status))
            return false;
    }
    return true;
}

bool starts_from_draws(struct arena *arena, const struct model *model, const struct draws *draws,
                       struct sampler_options *options, struct status *status)
{
    return !model->methods->locate ||
           locate_starts(arena, model, draws, NEW(arena, double, model->variables.count), options,
                         status);
}

static bool start_as_given(struct arena *arena, const struct model *model,
                           const struct strings *items, struct sampler_options *options,
                           struct status *status)
{
    double *row = NEW(arena, double, model->variables.count);
    vector_fill(model->variables.count, NAN, row);
    struct draws draws;
    bool from_file = items->count == 1 && !strchr(items->items[0], '=');
    if (from_file && !draws_read(arena, items, NULL, &draws, status))
        return false;
    for (size_t i = 0; !from_file && i < items->count; i++)
        if (!starts_assign(arena, model, items->items[i], row, status))
            return false;
    return locate_starts(arena, model, from_file ? &draws : NULL, row, options, status);
}

bool starts_choose(struct arena *arena, const struct model *model, const struct strings *items,
                   struct sampler_options *options, struct status *status)
{
    double spread;
    if (items->count == 1 && number_parse(items->items[0], &spread)) {
        options->spread = spread;
        return spread >= 0 || MISUSE(status, "--init: a spread cannot be negative");
    }
    if (!items->count || start_as_given(arena, model, items, options, status))
        return true;
    status_prefix(status, "--init");
    return false;
}
