/* Between the coefficients of a model's graph and the parameters as they were written. */
#include "model/written/parts.h"

static double shift_at(const struct affine_sum *shift, const double *slots, size_t item)
{
    double sum = 0;
    for (const struct addend *addend = shift->items; addend < shift->items + shift->count; addend++)
        sum += addend_weight(addend, item) * value_or_one(slots, addend->scale) *
               (addend->slot == NONE ? 1 : slots[addend->slot + addend_offset(addend, item)]);
    return sum;
}

void coefficients_report(struct written_workspace *workspace, struct random *random)
{
    const struct written *written = workspace->written;
    double *slots = workspace->slots;
    plan_move(&workspace->planned);
    latent_gaussian_unwhiten(workspace->planned.latent, slots + written->z_slot, random, slots);
    for (size_t j = 0; j < written->n_population; j++)
        slots[written->population[j].slot] = form_value(&written->population[j].form, slots);
    for (size_t j = 0; j < written->n_effects; j++) {
        const struct effect_values *effect = &written->effects[j];
        double unit = value_or_one(slots, effect->unit);
        for (size_t i = 0; i < effect->shift.n_items; i++)
            slots[effect->slot + i] =
                shift_at(&effect->shift, slots, i) + slots[effect->first + i] / unit;
    }
}

void coefficients_standardise(const struct written *written, size_t count, double *x)
{
    for (size_t k = written->n_scalars; k < written->n_scalars + count; k++)
        x[k] = (x[k] - written->affine.origin[k]) / written->affine.unit[k];
}

void coefficients_whiten(struct written_workspace *workspace, double *x)
{
    const struct written *written = workspace->written;
    latent_gaussian_whiten(workspace->planned.latent, workspace->slots, x + written->n_scalars);
    coefficients_standardise(written, written->n_whitened, x);
}

/* Only an intercept's form has more than its own coefficient, and it needs the others. */
bool coefficients_locate(struct written_workspace *workspace, double *x)
{
    const struct written *written = workspace->written;
    const struct population_value *end = written->population + written->n_population;
    double *slots = workspace->slots;
    for (const struct population_value *value = written->population; value < end; value++)
        slots[value->form.items->value] = slots[value->slot];
    for (const struct population_value *value = written->population; value < end; value++)
        form_solve(&value->form, value->form.items->value, slots[value->slot], slots);
    for (size_t j = 0; j < written->n_effects; j++) {
        const struct effect_values *effect = &written->effects[j];
        double unit = value_or_one(slots, effect->unit);
        for (size_t i = 0; i < effect->shift.n_items; i++)
            slots[effect->first + i] =
                unit * (slots[effect->slot + i] - shift_at(&effect->shift, slots, i));
    }
    if (!plan_move(&workspace->planned))
        return false;
    coefficients_whiten(workspace, x);
    return true;
}
