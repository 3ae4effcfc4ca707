#include "model/exact/algebra.h"

#include "num/vector.h"

#include <string.h>

/* Sharing can make an expression's factors exponentially many. */
enum { MOST_FACTORS = 1000 };

static bool read_sum(struct algebra *algebra, const struct stage *stage, size_t result,
                     struct affine_sum *sum)
{
    struct sum_program in = sum_program_new(&algebra->reader, stage->program, stage->count);
    bool linear =
        sum_read(&in, stage->program->results[result], sum) && !algebra->reader.has_pinned;
    for (const struct addend *addend = sum->items; linear && addend < sum->items + sum->count;
         addend++)
        linear = addend->scale == SCALAR_ONE &&
                 (addend->slot == NONE || algebra->reader.sources[addend->slot]->is_parameter);
    for (size_t i = 0; !linear && i < algebra->written->n_parts; i++)
        algebra->sources[i].pinned = false;
    algebra->reader.has_pinned = false;
    return linear;
}

/* A parameter stands for itself, a response for its data, and a quantity for its definition. */
static void add_source(struct algebra *algebra, const struct part *part, struct slot_source *source)
{
    struct arena *arena = algebra->arena;
    size_t n = part_size(part);
    struct addend own =
        part->kind == PART_LIKELIHOOD
            ? (struct addend){SCALAR_ONE, 1, part->y, NONE, NULL}
            : (struct addend){SCALAR_ONE, 1, NULL, part->slot, index_of_each(arena, n)};
    struct affine_sum sum = {n, 1, COPY(arena, struct addend, &own, 1)};
    bool linear = part->kind != PART_QUANTITY ||
                  (!part->only_reported && !part->on_simplex && !part->reducing &&
                   read_sum(algebra, &part->stage, RESULT_VALUE, &sum));
    *source = (struct slot_source){part->slot, n, part->kind == PART_PARAMETER, false,
                                   linear ? COPY(arena, struct affine_sum, &sum, 1) : NULL};
    for (size_t i = 0; i < n; i++)
        algebra->reader.sources[part->slot + i] = source;
}

struct algebra *algebra_new(struct arena *arena, const struct model *model)
{
    const struct written *written = (const struct written *)model;
    size_t n_slots = written->graph.n_values;
    struct algebra *algebra = NEW(arena, struct algebra, 1);
    const struct builder *builder =
        COPY(arena, struct builder, &(struct builder){.arena = arena}, 1);
    *algebra = (struct algebra){
        arena,
        written,
        model,
        NEW(arena, size_t, n_slots),
        {arena, scalars_new(builder), NEW(arena, struct slot_source *, n_slots), false},
        NEW(arena, struct slot_source, written->n_parts),
        NEW(arena, struct use, written->n_parts)};
    for (size_t v = 0; v < model->variables.count; v++)
        algebra->variables[written->graph.shown[v]] = v;
    for (size_t i = 0; i < written->n_parts; i++)
        add_source(algebra, &written->parts[i], &algebra->sources[i]);
    return algebra;
}

static const struct part *part_at(const struct algebra *algebra, size_t slot)
{
    return &algebra->written->parts[algebra->reader.sources[slot] - algebra->sources];
}

const struct part *algebra_part(const struct algebra *algebra, size_t variable)
{
    return part_at(algebra, algebra->written->graph.shown[variable]);
}

bool algebra_set_use(struct algebra *algebra, size_t variable, struct use use,
                     struct status *status)
{
    const struct part *part = algebra_part(algebra, variable);
    struct use *before = algebra_use(algebra, part);
    if (before->kind != USE_NONE && (before->kind != use.kind || before->power != use.power))
        return FAIL(status, "%s is used in two different ways", part->block->symbol->name);
    *before = use;
    return true;
}

bool read_affine(struct algebra *algebra, const struct part *part, size_t result,
                 struct affine_sum *sum, struct status *status)
{
    bool read =
        read_sum(algebra, &part->stage, result, sum) ||
        FAIL_AT(part->clause->statement->right, status, "this is not linear in the parameters");
    for (const struct addend *addend = sum->items; read && addend < sum->items + sum->count;
         addend++)
        read = addend->slot == NONE || algebra_set_use(algebra, algebra->variables[addend->slot],
                                                       (struct use){.kind = USE_LOCATION}, status);
    return read;
}

struct factoring {
    const struct algebra *algebra;
    struct monomial *monomial;
    size_t n_items, n_factors;
};

/* A step of some program, and which of that program's items each of the monomial's takes. */
struct factor_at {
    const struct program *program;
    size_t step;
    const size_t *items;
};

static bool multiply_by(struct factoring *factoring, struct factor_at at, double exponent,
                        bool of_complement);

static bool multiply_by_input(struct factoring *factoring, struct factor_at at, double exponent,
                              bool of_complement)
{
    const struct algebra *algebra = factoring->algebra;
    const struct step *step = &at.program->steps[at.step];
    const struct part *part = part_at(algebra, step->slot);
    struct monomial *monomial = factoring->monomial;
    size_t n = factoring->n_items, *places = NEW(algebra->arena, size_t, n);
    for (size_t i = 0; i < n; i++) {
        size_t slot = step->slot + (step->index                 ? step->index[at.items[i]]
                                    : step->stage == STAGE_ROWS ? at.items[i]
                                                                : 0);
        if (part_at(algebra, slot) != part)
            return false;
        places[i] = part->kind == PART_PARAMETER ? algebra->variables[slot] : slot - part->slot;
    }
    const struct program *definition = part->stage.program;
    if (part->kind != PART_PARAMETER)
        return part->kind == PART_QUANTITY && !part->on_simplex &&
               multiply_by(
                   factoring,
                   (struct factor_at){definition, definition->results[RESULT_VALUE], places},
                   exponent, of_complement);
    *(of_complement ? &monomial->other_power : &monomial->power) += exponent;
    monomial->variables = monomial->variables ? monomial->variables : places;
    return memcmp(places, monomial->variables, n * sizeof *places) == 0;
}

static bool multiply_by(struct factoring *factoring, struct factor_at at, double exponent,
                        bool of_complement)
{
    const struct step *step = &at.program->steps[at.step];
    struct factor_at a = {at.program, step->arguments[0], at.items},
                     b = {at.program, step->arguments[1], at.items};
    const struct step *first = &at.program->steps[a.step], *second = &at.program->steps[b.step];
    if (++factoring->n_factors > MOST_FACTORS)
        return false;
    if (step_is_input(step))
        return multiply_by_input(factoring, at, exponent, of_complement);
    if (of_complement)
        return false;
    if (!step->function || step->data) {
        for (size_t i = 0; i < factoring->n_items; i++)
            factoring->monomial->factors[i] *=
                pow(step->data ? step->data[at.items[i]] : step->value, exponent);
        return true;
    }
    if (step_is(step, "sqrt") || step_is(step, "square"))
        return multiply_by(factoring, a, exponent * (step_is(step, "sqrt") ? 0.5 : 2), false);
    if (step_is(step, "*") || step_is(step, "/"))
        return multiply_by(factoring, a, exponent, false) &&
               multiply_by(factoring, b, step_is(step, "*") ? exponent : -exponent, false);
    if (step_is(step, "^") || step_is(step, "pow"))
        return second->stage == STAGE_CONSTANT &&
               multiply_by(factoring, a, exponent * second->value, false);
    return step_is(step, "-") && first->stage == STAGE_CONSTANT && first->value == 1 &&
           multiply_by(factoring, b, exponent, true);
}

bool read_monomial(const struct algebra *algebra, const struct part *part, size_t result,
                   struct monomial *monomial, struct status *status)
{
    const struct program *program = part->stage.program;
    size_t n = part->stage.count, *items = NEW(algebra->arena, size_t, n);
    *monomial = (struct monomial){.factors = NEW(algebra->arena, double, n)};
    vector_fill(n, 1, monomial->factors);
    for (size_t i = 0; i < n; i++)
        items[i] = i;
    return multiply_by(&(struct factoring){algebra, monomial, n, 0},
                       (struct factor_at){program, program->results[result], items}, 1, false) ||
           FAIL_AT(part->clause->statement->right, status, "this is not a power of one parameter");
}

bool read_prior(const struct part *part, size_t item, struct distribution *prior,
                struct status *status)
{
    const struct stage *stage = &part->stage;
    if (!stage_has_fixed_law(stage))
        return FAIL_AT(part->clause->statement->right, status, "this depends on a parameter");
    *prior =
        (struct distribution){stage->dist, .range = {stage_fixed(stage, RESULT_FLOOR, item),
                                                     stage_fixed(stage, RESULT_CEILING, item)}};
    for (size_t k = 0; stage->dist && k < stage->dist->n_arguments; k++)
        prior->arguments[k] = stage_fixed(stage, k + 1, item);
    return true;
}
