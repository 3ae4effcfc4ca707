#include "model/temper.h"

#include "io/number.h"
#include "num/vector.h"

#include <math.h>
#include <stddef.h>

enum { MOST_AXES = 50, N_DECADES = 15 };

enum plan_kind temper_plan(enum tempering tempering)
{
    return tempering == TEMPER_LIKELIHOOD ? PLAN_WHITENED : PLAN_PLAIN;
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

/* Whether the mass still grows at the end of a half axis: far beyond any use, or where a steep rise
 * overflows. */
static bool is_endless(const struct target *target, void *workspace, size_t axis, double side,
                       double *x, double *gradient)
{
    vector_copy(target->dimension, target->centre, x);
    double top = target->log_density(workspace, x, gradient), height = top, rise = 0;
    for (int decade = 0; decade <= N_DECADES && height > top - 1000; decade++) {
        x[axis] = target->centre[axis] + side * pow(10, decade);
        double next = target->log_density(workspace, x, gradient);
        if (!isfinite(next))
            return rise > 10 && height > top + 10;
        rise = next - height;
        height = next;
    }
    return height > top - 1000 && rise > -M_LN10 - 1e-3;
}

static bool is_improper(struct arena *arena, const struct target *target)
{
    void *workspace = target->workspace_new(target->model, arena);
    double *x = arena_vector(arena, target->dimension),
           *gradient = arena_vector(arena, target->dimension);
    for (size_t axis = 0; axis < MIN(target->dimension, MOST_AXES); axis++)
        if (is_endless(target, workspace, axis, -1, x, gradient) ||
            is_endless(target, workspace, axis, 1, x, gradient))
            return true;
    return false;
}

const struct model *model_temper(struct arena *arena, struct model *model, enum tempering tempering,
                                 double temperature, struct status *status)
{
    if (!can_temper(model, tempering, status))
        return NULL;
    if (model->methods->expect_power)
        model->methods->expect_power(model, 1 / temperature);
    struct model *tempered = COPY(arena, struct model, model, 1);
    tempered->methods = &methods;
    tempered->target = target_tempered(arena, &model->target, tempering, 1 / temperature);
    bool held_by_prior = model->has_evidence && tempering == TEMPER_LIKELIHOOD;
    if (temperature > 1 && !held_by_prior && is_improper(arena, &tempered->target)) {
        status_set(status, STATUS_FAILED,
                   "at this temperature the posterior is improper\nlower it, or use proper priors "
                   "with lighter tails");
        return NULL;
    }
    tempered->has_evidence = false;
    tempered->description = (struct header){.arena = arena};
    header_append(&tempered->description, &model->description);
    header_add(&tempered->description, "temperature", "%s", number_text(arena, temperature));
    header_add(&tempered->description, "temper", "%s", tempering_names[tempering]);
    return tempered;
}
