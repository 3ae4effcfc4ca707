/* Undoes non-centring. A scale that all uses of a normal parameter share belongs to its sd: beta *
 * theta[g] is an effect of sd beta. And s * (r * z1[g] + q * z2[g]) is one effect, whose mean
 * depends on another. */
#include "model/written/lowering.h"

#define EACH_ADDEND(lowering, addend)                                                              \
    for (struct lowered_operand *each = (lowering)->operands;                                      \
         each < (lowering)->operands + (lowering)->form.n_operands; each++)                        \
        for (struct addend * (addend) = each->predictor.items;                                     \
             (addend) < each->predictor.items + each->predictor.count; (addend)++)

/* Each coefficient's unit is the scale of its first use. */
static void count_uses(struct lowering *lowering)
{
    for (struct fate *fate = lowering->fates; fate < lowering->fates + lowering->n_fates; fate++) {
        fate->n_uses = 0;
        fate->unit = SCALAR_ONE;
    }
    EACH_ADDEND(lowering, addend) {
        struct fate *fate = fate_of(lowering, addend);
        if (fate && !fate->n_uses++)
            fate->unit = addend->scale;
    }
}

/* The sum's addends in `heir` were in what is now that less a multiple of another effect. */
static void substitute(struct lowering *lowering, struct affine_sum *sum, const struct fate *heir,
                       const struct addend *multiple)
{
    for (size_t j = 0, count = sum->count; j < count; j++) {
        struct addend addend = sum->items[j];
        if (fate_of(lowering, &addend) != heir)
            continue;
        addend.scale = scalar_product(&lowering->reader.scalars, addend.scale, multiple->scale);
        addend.factor *= -multiple->factor;
        addend.slot += multiple->slot - heir->source.first;
        sum_append(lowering->reader.arena, sum, addend);
    }
}

/* Make the heir's coefficients include the addend that goes with them. */
static void bequeath(struct lowering *lowering, const struct addend *given, const struct addend *to)
{
    struct arena *arena = lowering->reader.arena;
    struct fate *heir = fate_of(lowering, to);
    struct addend multiple = {scalar_quotient(&lowering->reader.scalars, given->scale, to->scale),
                              given->factor / to->factor, NULL, given->slot,
                              index_of_each(arena, heir->source.count)};
    for (struct fate *later = heir + 1; later < lowering->fates + lowering->n_fates; later++) {
        if (later->kind == FATE_EFFECT) {
            substitute(lowering, &later->shift, heir, &multiple);
            substitute(lowering, &later->rest, heir, &multiple);
        }
    }
    sum_append(arena, &heir->rest, multiple);
    multiple.factor *= -1;
    sum_append(arena, &heir->shift, multiple);
    fate_of(lowering, given)->n_uses--;
}

static bool goes_with(const struct lowering *lowering, const struct addend *given,
                      const struct addend *to)
{
    const struct fate *owner = fate_of(lowering, given), *heir = fate_of(lowering, to);
    return owner && owner < heir && !is_replaced(owner) && !is_replaced(heir) &&
           owner->kind == FATE_EFFECT && owner->n_uses > 1 &&
           owner->source.count == heir->source.count && given->slot == owner->source.first &&
           to->slot == heir->source.first && given->column == to->column &&
           addends_align(lowering->likelihood.n_rows, given, to);
}

static void gather_partners(struct lowering *lowering, struct affine_sum *predictor,
                            const struct fate *heir)
{
    size_t j = 0, kept = 0;
    while (j < predictor->count && fate_of(lowering, &predictor->items[j]) != heir)
        j++;
    if (j == predictor->count)
        return;
    struct addend to = predictor->items[j];
    for (j = 0; j < predictor->count; j++) {
        if (goes_with(lowering, &predictor->items[j], &to))
            bequeath(lowering, &predictor->items[j], &to);
        else
            predictor->items[kept++] = predictor->items[j];
    }
    predictor->count = kept;
}

void units_leave(struct lowering *lowering)
{
    count_uses(lowering);
    for (struct fate *fate = lowering->fates; fate < lowering->fates + lowering->n_fates; fate++) {
        fate->unit = SCALAR_ONE;
        if (fate->kind == FATE_POPULATION && !fate->n_uses)
            fate_pin(lowering, fate);
    }
}

bool units_find(struct lowering *lowering)
{
    EACH_ADDEND(lowering, addend) {
        struct fate *fate = fate_of(lowering, addend);
        if (fate && fate->kind == FATE_POPULATION && addend->scale != SCALAR_ONE)
            fate_promote(lowering, fate);
    }
    if (lowering->reader.has_pinned)
        return false;
    count_uses(lowering);
    for (struct fate *fate = lowering->fates + lowering->n_fates; fate-- > lowering->fates;) {
        if (fate->kind == FATE_POPULATION && !fate->n_uses)
            fate_pin(lowering, fate);
        for (size_t k = 0;
             fate->kind == FATE_EFFECT && fate->n_uses == 1 && k < lowering->form.n_operands; k++)
            gather_partners(lowering, &lowering->operands[k].predictor, fate);
    }
    count_uses(lowering);
    bool usable = true, any = false;
    EACH_ADDEND(lowering, addend) {
        struct fate *fate = fate_of(lowering, addend);
        any |= fate != NULL;
        usable &= fate || addend->slot == NONE || addend->scale == SCALAR_ONE;
        if (fate &&
            (fate->unit != addend->scale || lowering->reader.scalars.items[fate->unit].may_vanish))
            fate_pin(lowering, fate);
    }
    return usable && any;
}
