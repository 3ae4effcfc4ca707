/* Quantities that take the place of a normal parameter of mean zero, which nothing else uses. Where
 * b[1:p] = tau * lambda * z, b is an effect whose sds are tau * lambda. Where f[t] = cumsum(z), f
 * is an effect whose mean is the item before. */
#include "model/written/lowering.h"

static struct fate *fate_at(const struct lowering *lowering, size_t slot)
{
    return (struct fate *)lowering->reader.sources[slot];
}

static bool is_centred_normal_of(const struct lowering *lowering, const struct fate *fate,
                                 const struct part *user)
{
    const struct written *written = lowering->written;
    const struct part *own = &written->parts[fate - lowering->fates];
    const struct stage *stage = &own->stage;
    if (fate->kind == FATE_STAGE || fate->is_state || !has_normal_prior(own) ||
        !stage_is_fixed(stage, 1) || stage->by_row >> 1 & 1 || stage_fixed(stage, 1, 0) != 0 ||
        stage->count != user->stage.count ||
        program_reads(lowering->form.program, lowering->form.likelihood.n_rows, own->slot,
                      stage->count))
        return false;
    for (const struct part *part = own + 1; part < written->parts + written->n_parts; part++)
        if (part != user && !part->only_reported &&
            program_reads(part->stage.program, part->stage.count, own->slot, stage->count))
            return false;
    return true;
}

/* The product without the first factor that is such a parameter; NULL if it has none. */
static const struct node *remove_factor(const struct lowering *lowering, const struct part *user,
                                        const struct node *node, struct fate **factor)
{
    const struct builder *builder = &lowering->written->builder;
    const struct binding *leaf = node->binding;
    if (leaf) {
        *factor = leaf->kind == BINDING_ROWS && !leaf->index ? fate_at(lowering, leaf->slot) : NULL;
        return *factor && is_centred_normal_of(lowering, *factor, user) ? build_number(builder, 1)
                                                                        : NULL;
    }
    bool divides = node_is(node, NODE_OPERATOR, "/");
    for (size_t k = 0; (divides || node_is(node, NODE_OPERATOR, "*")) && k <= !divides; k++) {
        const struct node *rest = remove_factor(lowering, user, node->children[k], factor);
        if (rest)
            return BUILD(builder, divides ? "a / b" : "a * b", rest, node->children[!k]);
    }
    return NULL;
}

static bool may_vanish(const struct lowering *lowering, const struct program *program)
{
    for (const struct step *step = program->steps; step < program->steps + program->n_steps;
         step++) {
        const struct fate *read = step_is_input(step) ? fate_at(lowering, step->slot) : NULL;
        if (step_is_input(step)
                ? !read || read->may_vanish
                : step->stage & STAGE_SCALAR && !function_is_analytic(step->function))
            return true;
    }
    return false;
}

/* A part's value without such a factor, or NULL. */
static const struct program *find_rest(const struct lowering *lowering, const struct part *part,
                                       const struct node **rest, struct fate **factor)
{
    *rest = remove_factor(lowering, part, part->recipe->results[RESULT_VALUE], factor);
    return *rest ? program_compile(lowering->reader.arena, 1, rest, NULL, &(struct status){0})
                 : NULL;
}

/* A common scale times data is left to units.c. */
static void try_product(struct lowering *lowering, const struct part *part, struct fate *fate)
{
    const struct node *rest;
    struct fate *factor;
    const struct program *program = find_rest(lowering, part, &rest, &factor);
    if (!program || !program_by_row(program, 0) || !program_uses_inputs(program, 0) ||
        may_vanish(lowering, program))
        return;
    struct sum_program in = sum_program_new(&lowering->reader, program, part->stage.count);
    if (sum_read_monomial(&in, *program->results, &(struct addend){0}))
        return;
    factor->kind = FATE_EFFECT;
    factor->item_unit = build_shared(&lowering->written->builder, rest);
    fate->source_of_sum = factor;
}

/* The part before a reduction stores its last argument. */
static void try_running_sum(struct lowering *lowering, const struct part *part, struct fate *fate)
{
    const struct node *rest;
    struct fate *factor;
    if (!text_equal(part->reducing->reduction->name, "cumsum") ||
        part[-1].stage.count != part->stage.count)
        return;
    const struct program *program = find_rest(lowering, part - 1, &rest, &factor);
    if (!program || program_by_row(program, 0))
        return;
    factor->kind = FATE_EFFECT;
    factor->is_summed = true;
    fate->source_of_sum = fate - 1;
}

void products_find(struct lowering *lowering)
{
    for (size_t i = 0; i < lowering->n_fates; i++) {
        const struct part *part = &lowering->written->parts[i];
        if (part->kind != PART_QUANTITY || part->only_reported)
            continue;
        lowering->fates[i].may_vanish = part->reducing || may_vanish(lowering, part->stage.program);
        if (part->stage.count > 1 && (part->block || part->reducing))
            (part->reducing ? try_running_sum : try_product)(lowering, part, &lowering->fates[i]);
    }
}

void products_difference(struct lowering *lowering)
{
    struct arena *arena = lowering->reader.arena;
    for (struct fate *fate = lowering->fates; fate < lowering->fates + lowering->n_fates; fate++) {
        if (!fate->is_summed || fate->kind != FATE_EFFECT)
            continue;
        double *has_one = arena_vector(arena, fate->source.count);
        uint32_t *before = NEW(arena, uint32_t, fate->source.count);
        for (uint32_t i = 1; i < fate->source.count; i++) {
            has_one[i] = 1;
            before[i] = i - 1;
        }
        sum_append(arena, &fate->rest,
                   (struct addend){SCALAR_ONE, 1, has_one, fate->source.first, before});
        sum_append(arena, &fate->shift,
                   (struct addend){SCALAR_ONE, -1, has_one, fate->source.first, before});
    }
}
