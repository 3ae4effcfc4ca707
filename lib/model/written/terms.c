/* Builds the graph of a written-out model, once its coefficients are chosen. */
#include "model/written/lowering.h"

#include "graph/rows.h"
#include "model/written/series.h"
#include "num/vector.h"

#include <stdlib.h>

size_t store_values(struct lowering *lowering, size_t count, const struct node *value)
{
    struct written *written = lowering->written;
    struct part part = {PART_QUANTITY, .clause = lowering->form.clause,
                        .slot = graph_add_values(&written->graph, count)};
    add_value(written, part, count, value);
    return part.slot;
}

static size_t store_scalar(struct lowering *lowering, size_t scalar)
{
    return store_values(lowering, 1, lowering->reader.scalars.items[scalar].node);
}

size_t scalar_slot(struct lowering *lowering, size_t scalar)
{
    struct scalar *item = &lowering->reader.scalars.items[scalar];
    if (scalar != SCALAR_ONE && item->slot == NONE)
        item->slot = store_scalar(lowering, scalar);
    return item->slot;
}

size_t addend_slot(const struct lowering *lowering, const struct addend *addend)
{
    const struct fate *fate = fate_of(lowering, addend);
    return fate ? fate->first + addend->slot - fate->source.first : addend->slot;
}

/* Each set of coefficients gets a term of its own, whether or not the predictors use them all. The
 * population's are side by side, so that they make dense terms. */
static void allot_coefficients(struct lowering *lowering)
{
    struct graph *graph = &lowering->written->graph;
    lowering->one = lowering->written->has_linear_states ? graph_add_one(graph) : NONE;
    for (struct fate *fate = lowering->fates; fate < lowering->fates + lowering->n_fates; fate++)
        if (fate->kind == FATE_POPULATION)
            fate->first =
                graph_add_term(graph, (struct term){NONE, 0, 1, .width = fate->source.count})
                    ->first;
    size_t t = graph->n_terms;
    for (struct fate *fate = lowering->fates; fate < lowering->fates + lowering->n_fates; fate++) {
        const uint32_t *times = fate->is_state ? lowering->written->series->times.point : NULL;
        if (fate->kind == FATE_EFFECT)
            fate->first =
                graph_add_term(graph, (struct term){NONE, 0, fate->source.count, 1, .times = times})
                    ->first;
    }
    for (struct fate *fate = lowering->fates; fate < lowering->fates + lowering->n_fates; fate++)
        if (fate->kind == FATE_EFFECT)
            normal_prior_add(lowering, fate, &graph->terms[t++]);
}

/* NULL for ones. */
static const double *weights_of(struct arena *arena, const struct addend *addend, size_t n_items)
{
    double *column = addend->column || addend->factor != 1 ? arena_vector(arena, n_items) : NULL;
    for (size_t i = 0; column && i < n_items; i++)
        column[i] = addend_weight(addend, i);
    return column;
}

static struct term term_of(struct lowering *lowering, size_t operand, const struct addend *addend)
{
    struct arena *arena = lowering->written->arena;
    const struct fate *fate = fate_of(lowering, addend);
    size_t n = lowering->likelihood.n_rows;
    const double *column = weights_of(arena, addend, n);
    struct term term = {operand,
                        addend->slot == NONE ? scalar_slot(lowering, addend->scale)
                                             : addend_slot(lowering, addend),
                        1,
                        1,
                        addend->index ? COPY(arena, uint32_t, addend->index, n) : NULL,
                        COPY(arena, const double *, &column, 1),
                        .effect = fate && fate->kind == FATE_EFFECT ? &normal_prior : NULL,
                        .given = !fate};
    for (size_t i = 0; addend->index && i < n; i++)
        term.n_levels = MAX(term.n_levels, addend->index[i] + 1U);
    term.has_local_scales = term.effect && fate->item_sd;
    term.separable = term.effect && term.level && fate->n_uses == 1 && !fate->is_summed &&
                     !fate->is_state && term.n_levels == fate->source.count;
    return term;
}

static int by_first_value(const void *a, const void *b)
{
    const struct term *x = a, *y = b;
    return (x->first > y->first) - (x->first < y->first);
}

static bool continues(const struct term *run, const struct term *next)
{
    return !run->level && !next->level && run->operand == next->operand &&
           run->effect == next->effect && run->given == next->given &&
           run->first + run->width == next->first;
}

void terms_add(struct lowering *lowering, size_t operand, const struct affine_sum *sum)
{
    struct graph *graph = &lowering->written->graph;
    struct term *terms = NEW(lowering->reader.arena, struct term, sum->count);
    size_t count = 0;
    for (const struct addend *addend = sum->items; addend < sum->items + sum->count; addend++) {
        if (addend->slot != NONE || addend->scale != SCALAR_ONE) {
            terms[count++] = term_of(lowering, operand, addend);
            continue;
        }
        double *offset = arena_vector(graph->arena, sum->n_items);
        for (size_t i = 0; i < sum->n_items; i++)
            offset[i] = addend_weight(addend, i);
        graph->operands[operand].offset = offset;
    }
    qsort(terms, count, sizeof *terms, by_first_value);
    for (size_t j = 0; j < count; j++) {
        struct term *run = &graph->terms[graph->n_terms - 1];
        if (j && continues(run, &terms[j])) {
            run->columns =
                arena_resize(graph->arena, run->columns, run->width + 1, sizeof *run->columns);
            run->columns[run->width++] = *terms[j].columns;
        } else {
            *PUSH(graph->arena, graph->terms, graph->n_terms) = terms[j];
        }
    }
}

/* The planner takes the likelihood's slope in a value to be that through the predictors, so one
 * that is also an operand needs a copy. */
static size_t operand_slot(struct lowering *lowering, size_t scalar)
{
    const struct graph *graph = &lowering->written->graph;
    size_t slot = scalar_slot(lowering, scalar);
    bool shared = slot == NONE;
    for (const struct term *term = graph->terms; term < graph->terms + graph->n_terms; term++)
        shared |= slot - term->first < term_size(term);
    return shared ? store_scalar(lowering, scalar) : slot;
}

static void add_operands(struct lowering *lowering)
{
    struct graph *graph = &lowering->written->graph;
    struct guess *guesses = NEW(lowering->reader.arena, struct guess, lowering->form.n_operands);
    likelihood_guess(&graph->likelihood, guesses);
    graph->n_operands = likelihood_n_operands(&graph->likelihood);
    graph->operands = NEW(graph->arena, struct graph_operand, graph->n_operands);
    for (size_t k = 0; k < graph->n_operands; k++) {
        graph->operands[k] =
            (struct graph_operand){lowering->operands[k].by_row, .guess = guesses[k]};
        if (graph->operands[k].by_row && !lowering->as_quadratic)
            terms_add(lowering, k, &lowering->operands[k].predictor);
    }
    if (lowering->as_quadratic)
        quadratic_build(lowering);
    for (size_t k = 0; k < graph->n_operands && !lowering->as_quadratic; k++) {
        if (graph->operands[k].by_row)
            continue;
        size_t slot = operand_slot(lowering, lowering->operands[k].scalar);
        form_add(graph->arena, &graph->operands[k].form, slot, 1);
        graph->sigma =
            is_common_scale(&graph->likelihood, likelihood_parameter_of(&graph->likelihood, k))
                ? slot
                : graph->sigma;
    }
}

/* Centre a predictor's columns, so that its intercept is that at their means, and start that at a
 * guess. `form` gives the intercept as it was written. */
static void centre(struct graph *graph, size_t operand, size_t intercept, double weight,
                   struct form *form)
{
    size_t n = graph->likelihood.n_rows;
    for (struct term *term = graph->terms; term < graph->terms + graph->n_terms; term++) {
        if (term->operand != operand || term->level || term->effect || term->given)
            continue;
        double *centres = NEW(graph->arena, double, term->width);
        for (size_t e = 0; e < term->width; e++) {
            centres[e] = term->columns[e] && term->first + e != intercept
                             ? vector_mean(n, term->columns[e])
                             : 0;
            form_add(graph->arena, form, term->first + e, -centres[e] / weight);
        }
        term->centres = centres;
    }
    const double *offset = graph->operands[operand].offset;
    graph->start[intercept] =
        (graph->operands[operand].guess.location - (offset ? vector_mean(n, offset) : 0)) / weight;
}

/* The first scalar that only this predictor uses, and that is the same in every row; or NULL. */
static const struct addend *find_intercept(const struct lowering *lowering, size_t operand)
{
    const struct affine_sum *sum = &lowering->operands[operand].predictor;
    for (const struct addend *addend = sum->items; addend < sum->items + sum->count; addend++) {
        const struct fate *fate = fate_of(lowering, addend);
        size_t n_uses = 0;
        if (!fate || fate->kind != FATE_POPULATION || addend->column || addend->index)
            continue;
        for (size_t k = 0; k < lowering->form.n_operands; k++) {
            const struct affine_sum *any = &lowering->operands[k].predictor;
            for (const struct addend *other = any->items; other < any->items + any->count; other++)
                n_uses += other->slot == addend->slot ||
                          (other->index && fate_of(lowering, other) == fate);
        }
        if (n_uses == 1)
            return addend;
    }
    return NULL;
}

static void add_population(struct lowering *lowering, const struct part *part,
                           const struct fate *fate)
{
    struct written *written = lowering->written;
    struct graph *graph = &written->graph;
    for (size_t i = 0; i < fate->source.count; i++) {
        struct reported_form *value =
            PUSH(graph->arena, written->population, written->n_population);
        value->value = part->slot + i;
        value->form.pivot = fate->first + i;
        form_add(graph->arena, &value->form, fate->first + i, 1);
        for (size_t k = 0; k < graph->n_operands && !lowering->as_quadratic; k++) {
            const struct addend *intercept = find_intercept(lowering, k);
            if (intercept && intercept->slot == value->value)
                centre(graph, k, fate->first + i, intercept->factor, &value->form);
        }
        if (part->improper) {
            graph->flat_coefficient = part->block->symbol->name;
            continue;
        }
        struct prior prior = {PRIOR_DISTRIBUTION, .dist = part->stage.dist, .range = WHOLE_LINE};
        for (size_t k = 0; k < prior.dist->n_arguments; k++)
            prior.arguments[k] = stage_fixed(&part->stage, k + 1, i);
        struct form_prior *added = PUSH(graph->arena, graph->form_priors, graph->n_form_priors);
        added->form = value->form;
        added->statement = -1;
        scalar_prior_new(&added->prior, &prior, "", WHOLE_LINE, &(struct status){0});
    }
}

/* The addends of a kept shift have slots for scales, and read the population's values as they were
 * written. */
static void add_effect(struct lowering *lowering, const struct fate *fate)
{
    struct written *written = lowering->written;
    struct arena *arena = written->arena;
    size_t n = fate->source.count;
    struct shifted_effect effect = {
        fate->source.first,
        fate->first,
        scalar_slot(lowering, fate->unit),
        fate->item_unit ? store_values(lowering, n, fate->item_unit) : NONE,
        {n, fate->shift.count, COPY(arena, struct addend, fate->shift.items, fate->shift.count)}};
    for (struct addend *addend = effect.shift.items;
         addend < effect.shift.items + effect.shift.count; addend++) {
        const struct fate *parent = fate_of(lowering, addend);
        if (parent && parent->kind == FATE_EFFECT) {
            addend->slot = addend_slot(lowering, addend);
            addend->scale = scalar_quotient(&lowering->reader.scalars, addend->scale, parent->unit);
        }
        addend->scale = scalar_slot(lowering, addend->scale);
        addend->column = addend->column ? COPY(arena, double, addend->column, n) : NULL;
        addend->index = addend->index ? COPY(arena, uint32_t, addend->index, n) : NULL;
    }
    *PUSH(arena, written->effects, written->n_effects) = effect;
}

static void leave_stages(struct part *part, const struct fate *fate)
{
    part->only_reported = true;
    if (fate->kind == FATE_STAGE) {
        part->kind = part->kind == PART_LIKELIHOOD ? PART_FAMILY : part->kind;
        return;
    }
    part->kind = fate->kind == FATE_EFFECT ? PART_EFFECT : PART_POPULATION;
}

void terms_build(struct lowering *lowering)
{
    struct written *written = lowering->written;
    struct graph *graph = &written->graph;
    graph->likelihood = lowering->likelihood;
    graph->total_weight = likelihood_total_weight(&graph->likelihood);
    graph->constant = lowering->constant;
    allot_coefficients(lowering);
    add_operands(lowering);
    for (size_t i = 0; i < lowering->n_fates; i++) {
        const struct fate *fate = &lowering->fates[i];
        if (fate->kind == FATE_POPULATION)
            add_population(lowering, &written->parts[i], fate);
        else if (fate->kind == FATE_EFFECT)
            add_effect(lowering, fate);
        if (!fate->source.pinned)
            leave_stages(&written->parts[i], fate);
    }
    enum plan_kind kind = lowering->as_quadratic ? PLAN_PLAIN : written->plan.kind;
    graph->rows = rows_new(graph, plan_arrangement(kind, graph));
}
