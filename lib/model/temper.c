#include "model/temper.h"

#include "io/number.h"

#include <stddef.h>

enum purpose temper_purpose(enum tempering tempering)
{
    return tempering == TEMPER_LIKELIHOOD ? PURPOSE_SPLIT_POSTERIOR : PURPOSE_PLAIN_POSTERIOR;
}

static const struct model_methods *original_methods(const struct tempered *work)
{
    const char *target = (const char *)work->target;
    return ((const struct model *)(const void *)(target - offsetof(struct model, target)))->methods;
}

static void complete(void *workspace, const double *x, struct random *random, double *row)
{
    const struct tempered *work = workspace;
    original_methods(work)->complete(work->inner, x, random, row);
}

static bool locate(void *workspace, const double *row, double *x, struct status *status)
{
    const struct tempered *work = workspace;
    return original_methods(work)->locate(work->inner, row, x, status);
}

static const struct model_methods methods = {.complete = complete, .locate = locate};

static bool can_temper(const struct model *model, enum tempering tempering, struct status *status)
{
    const struct target *target = &model->target;
    if (model->methods->sample || !target->batch_density)
        return FAIL(status, "this model cannot be tempered: it has no likelihood that can be "
                            "separated from its prior\nar() residuals are one cause");
    return tempering == TEMPER_LIKELIHOOD || !target->has_effects ||
           FAIL(status,
                "a power of the whole posterior of a model with effects depends on how they are "
                "scaled, and may be improper\ntemper only the likelihood");
}

const struct model *model_temper(struct arena *arena, const struct model *model,
                                 enum tempering tempering, double temperature,
                                 struct status *status)
{
    if (!can_temper(model, tempering, status))
        return NULL;
    struct model *tempered = COPY(arena, struct model, model, 1);
    tempered->methods = &methods;
    tempered->target = target_tempered(arena, &model->target, tempering, 1 / temperature);
    tempered->has_evidence = false;
    tempered->description = (struct header){.arena = arena};
    header_append(&tempered->description, &model->description);
    header_add(&tempered->description, "temperature", "%s", number_text(arena, temperature));
    header_add(&tempered->description, "temper", "%s", tempering_names[tempering]);
    return tempered;
}
