/* A scale of just one coefficient, as under a horseshoe, mostly keeps its prior. Coordinates that
 * make that prior normal then serve better than any that are fitted at a mode. */
#include "model/written/lowering.h"

static void inform(struct fate *read)
{
    read->is_informed = true;
}

static bool has_common_positive_law(const struct part *part)
{
    const struct stage *stage = &part->stage;
    return stage->dist && stage->dist != &dist_logit_beta && stage_has_fixed_law(stage) &&
           has_fixed_range(part) && !(stage->by_row & (LAW_BITS | 1U << RESULT_FLOOR)) &&
           stage_fixed(stage, RESULT_FLOOR, 0) == 0 && !(stage->has >> RESULT_CEILING & 1);
}

void local_scales_find(struct lowering *lowering)
{
    size_t n_scaled = 0; /* the size of the latest effect with a scale for each item */
    visit_reads(lowering, lowering->form.program, lowering->form.likelihood.n_rows, inform);
    for (size_t i = lowering->n_fates; i--;) {
        struct part *part = &lowering->written->parts[i];
        const struct fate *fate = &lowering->fates[i];
        bool scaled =
            (fate->kind == FATE_EFFECT && fate->item_sd) ||
            (fate->source_of_sum && fate->source_of_sum->item_unit && !fate->source.pinned);
        n_scaled = scaled ? part->stage.count : n_scaled;
        part->is_local = part->kind == PART_PARAMETER && !fate->is_informed && n_scaled > 1 &&
                         part->stage.count == n_scaled && has_common_positive_law(part);
        if (fate->live && !scaled && (fate->is_informed || part->kind != PART_QUANTITY))
            visit_reads(lowering, part->stage.program, part->stage.count, inform);
    }
}
