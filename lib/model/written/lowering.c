/* Chooses the parameters that become coefficients. All that could are tried, and those that are
 * used in any other way drop out. */
#include "model/written/lowering.h"

/* Pins seldom cause others more than twice over. */
enum { MOST_READINGS = 12 };

/* A longer vector with a fixed normal prior is sparse enough only as an effect. */
enum { MOST_IN_POPULATION = 40 };

static void start_fate(struct lowering *lowering, size_t number)
{
    const struct part *part = &lowering->written->parts[number];
    struct fate *fate = &lowering->fates[number];
    if (part->kind != PART_PARAMETER && part->kind != PART_QUANTITY)
        return;
    fate->source = (struct slot_source){part->slot, part_size(part), part->kind == PART_PARAMETER,
                                        false, NULL};
    for (size_t k = 0; k < fate->source.count; k++) {
        lowering->reader.sources[part->slot + k] = &fate->source;
        for (size_t r = RESULT_FREE; r <= RESULT_REST; r++)
            if (part->stage.slots[r] != NO_SLOT)
                lowering->reader.sources[part->stage.slots[r] + k] = &fate->source;
    }
    if (part->kind != PART_PARAMETER || is_bounded(part) || !has_plain_prior(part))
        return;
    fate->is_state = part->is_state;
    fate->kind = !part->is_state && stage_has_fixed_law(&part->stage) &&
                         part->stage.count <= MOST_IN_POPULATION
                     ? FATE_POPULATION
                 : has_normal_prior(part) ? FATE_EFFECT
                                          : FATE_STAGE;
}

static bool is_main(const struct lowering *lowering, size_t number)
{
    return number >= lowering->main && number < lowering->end_of_main;
}

void visit_reads(const struct lowering *lowering, const struct program *program, size_t n_items,
                 void (*visit)(struct fate *read))
{
    for (const struct step *step = program->steps; step < program->steps + program->n_steps; step++)
        for (size_t k = 0, span = step_span(step, n_items); k < span; k++)
            if (lowering->reader.sources[step->slot + k])
                visit((struct fate *)lowering->reader.sources[step->slot + k]);
}

static void keep_live(struct fate *read)
{
    read->live = true;
}

static void keep_pinned(struct fate *read)
{
    read->live = read->source.pinned = true;
}

/* A part that stays a stage needs all that it reads to be set before it. */
static void spread_pins(struct lowering *lowering)
{
    visit_reads(lowering, lowering->form.program, lowering->form.likelihood.n_rows, keep_live);
    for (size_t i = lowering->n_fates; i--;) {
        const struct part *part = &lowering->written->parts[i];
        struct fate *fate = &lowering->fates[i];
        if (is_main(lowering, i))
            continue;
        fate->source.sum = NULL;
        fate->source.pinned |= fate->kind == FATE_STAGE && part->kind != PART_QUANTITY;
        fate->kind = fate->source.pinned ? FATE_STAGE : fate->kind;
        fate->live |= fate->source.pinned || part->kind != PART_QUANTITY;
        if (fate->live)
            visit_reads(lowering, part->stage.program, part->stage.count,
                        fate->source.pinned ? keep_pinned : keep_live);
    }
}

void fate_pin(struct lowering *lowering, struct fate *fate)
{
    fate->source.pinned = lowering->reader.has_pinned = true;
}

void fate_promote(struct lowering *lowering, struct fate *fate)
{
    if (fate->source.count == 1 ||
        !has_normal_prior(&lowering->written->parts[fate - lowering->fates]))
        fate_pin(lowering, fate);
    fate->kind = FATE_EFFECT;
    lowering->reader.has_pinned = true;
}

/* What is simple in the mean goes to the predictors, as a formula would have it. That keeps the
 * digits of an effect whose sd vanishes. */
static bool read_effect(struct lowering *lowering, struct sum_program *in, struct fate *fate)
{
    struct affine_sum mean;
    fate->shift = fate->rest = (struct affine_sum){.n_items = in->n_items};
    if (!sum_read(in, in->program->results[1], &mean))
        return false;
    bool common = sum_read_monomial(in, in->program->results[2], &fate->sd) && !fate->item_unit;
    fate->item_sd =
        common ? NULL : lowering->written->parts[fate - lowering->fates].recipe->results[2];
    if (!common)
        fate->sd = (struct addend){SCALAR_ONE, 1, NULL, NONE, NULL};
    for (const struct addend *addend = mean.items; addend < mean.items + mean.count; addend++) {
        struct fate *parent = fate_of(lowering, addend);
        bool of_effect = parent && parent->kind == FATE_EFFECT;
        bool simple = addend->slot == NONE || addend->scale == SCALAR_ONE;
        if (simple && !fate->is_state && !(of_effect && parent->source.count >= fate->source.count))
            sum_append(lowering->reader.arena, &fate->shift, *addend);
        else if (of_effect || addend->slot == NONE)
            sum_append(lowering->reader.arena, &fate->rest, *addend);
        else if (parent)
            fate_promote(lowering, parent);
        else
            return false;
    }
    return true;
}

static void read_part(struct lowering *lowering, const struct part *part, struct fate *fate)
{
    struct arena *arena = lowering->reader.arena;
    const struct program *program = part->stage.program;
    struct sum_program in = sum_program_new(&lowering->reader, program, part->stage.count);
    struct affine_sum sum = {.n_items = in.n_items};
    if (fate->source_of_sum && fate->source_of_sum->source.sum) {
        fate->source.sum = fate->source_of_sum->source.sum;
        return;
    }
    if (part->reducing) {
        fate_pin(lowering, fate);
        return;
    }
    if (part->kind == PART_QUANTITY && !in.varies[program->results[RESULT_VALUE]]) {
        fate->source.pinned = true;
        return;
    }
    if (part->kind == PART_QUANTITY
            ? !sum_read(&in, program->results[RESULT_VALUE], &sum)
            : fate->kind == FATE_EFFECT && !read_effect(lowering, &in, fate)) {
        fate_pin(lowering, fate);
        return;
    }
    if (part->kind == PART_PARAMETER)
        sum_append(
            lowering->reader.arena, &sum,
            (struct addend){SCALAR_ONE, 1, NULL, part->slot, index_of_each(arena, in.n_items)});
    for (size_t j = 0; j < fate->shift.count; j++)
        sum_append(lowering->reader.arena, &sum, fate->shift.items[j]);
    fate->source.sum = COPY(arena, struct affine_sum, &sum, 1);
}

/* States have no shift, and may be in each other's priors. */
static void announce_states(struct lowering *lowering)
{
    struct arena *arena = lowering->reader.arena;
    for (struct fate *fate = lowering->fates; fate < lowering->fates + lowering->n_fates; fate++) {
        if (!fate->is_state || fate->source.pinned)
            continue;
        struct affine_sum sum = {.n_items = fate->source.count};
        sum_append(arena, &sum,
                   (struct addend){SCALAR_ONE, 1, NULL, fate->source.first,
                                   index_of_each(arena, sum.n_items)});
        fate->source.sum = COPY(arena, struct affine_sum, &sum, 1);
    }
}

static bool read_all(struct lowering *lowering)
{
    spread_pins(lowering);
    announce_states(lowering);
    lowering->reader.has_pinned = false;
    for (size_t i = 0; i < lowering->n_fates; i++) {
        struct fate *fate = &lowering->fates[i];
        if (fate->live && !fate->source.pinned)
            read_part(lowering, &lowering->written->parts[i], fate);
    }
    if (lowering->as_quadratic)
        return quadratic_read(lowering);
    return family_read_operands(lowering) && !lowering->reader.has_pinned && units_find(lowering);
}

static bool choose_coefficients(struct lowering *lowering)
{
    const struct family_form *form = &lowering->form;
    bool by_row = false;
    for (size_t k = 0; k < likelihood_parameter_size(&form->likelihood, 0); k++)
        by_row |= program_by_row(form->program, k);
    if (!by_row)
        return false;
    lowering->operands = NEW(lowering->reader.arena, struct lowered_operand, form->n_operands);
    for (size_t i = 0; i < lowering->n_fates; i++)
        start_fate(lowering, i);
    products_find(lowering);
    for (int reading = 0; reading < MOST_READINGS; reading++) {
        bool read = read_all(lowering);
        for (size_t i = 0; i < lowering->n_fates; i++)
            if (lowering->fates[i].is_state && lowering->fates[i].source.pinned)
                return false;
        if (!lowering->reader.has_pinned)
            return read;
    }
    return false;
}

size_t count_coefficients(const struct lowering *lowering)
{
    size_t count = 0;
    for (const struct fate *fate = lowering->fates; fate < lowering->fates + lowering->n_fates;
         fate++)
        count += fate->kind == FATE_STAGE ? 0 : fate->source.count;
    return count;
}

/* Read the model from the start, and return the number of its coefficients. */
static size_t try_lowering(struct lowering *lowering, bool as_quadratic)
{
    struct written *written = lowering->written;
    struct arena *arena = lowering->reader.arena;
    lowering->reader =
        (struct sum_reader){arena, scalars_new(&written->builder),
                            NEW(arena, struct slot_source *, written->graph.n_values), false};
    lowering->fates = NEW(arena, struct fate, written->n_parts);
    lowering->as_quadratic = as_quadratic;
    return choose_coefficients(lowering) ? count_coefficients(lowering) : 0;
}

/* A quadratic form cannot tell the likelihood from the prior, as other plans must. */
static bool may_be_quadratic(const struct lowering *lowering)
{
    const struct likelihood *likelihood = &lowering->form.likelihood;
    return lowering->written->plan.kind == PLAN_COLLAPSED &&
           text_equal(likelihood->family->name, "gaussian") && !likelihood->lower &&
           !likelihood->upper && !likelihood->censoring && !likelihood->weights;
}

static bool choose_lowering(struct lowering *lowering)
{
    struct lowering other = *lowering;
    size_t count = try_lowering(lowering, false), n_candidates = 0;
    for (const struct part *part = lowering->written->parts;
         part < lowering->written->parts + lowering->n_fates; part++)
        n_candidates += part->kind == PART_PARAMETER && !is_bounded(part) ? part->stage.count : 0;
    if (count < n_candidates && may_be_quadratic(lowering) && try_lowering(&other, true) > count) {
        *lowering = other;
        return true;
    }
    return count;
}

bool written_lower(struct written *written)
{
    for (size_t i = 0; i < written->n_parts; i++)
        if (is_stepped(&written->parts[i]) || written->parts[i].hidden)
            return false;
    struct lowering lowering = {written, .reader.arena = arena_new(), .n_fates = written->n_parts};
    written->lowered =
        family_recognise(&lowering) && choose_lowering(&lowering) &&
        likelihood_prepare(written->arena, &lowering.likelihood, &(struct status){0});
    if (written->lowered) {
        products_difference(&lowering);
        local_scales_find(&lowering);
        terms_build(&lowering);
    }
    arena_free(lowering.reader.arena);
    return written->lowered;
}
