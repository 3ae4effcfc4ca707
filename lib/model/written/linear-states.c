/* Linear Gaussian states, which the planner can integrate out. Each becomes a parameter, whose
 * prior has earlier values in its mean, and its steps are only reported. Stages cannot run such a
 * prior, so if it does not become an effect the model is built again. */
#include "model/written/series.h"

#include "num/vector.h"

static struct part *part_at(const struct written *written, size_t slot)
{
    for (struct part *part = written->parts; part < written->parts + written->n_parts; part++)
        if (part->kind == PART_PARAMETER && part->slot == slot)
            return part;
    return NULL;
}

bool is_normal_step(const struct written *written, const struct binding *leaf)
{
    const struct part *part = leaf->kind == BINDING_ROWS ? part_at(written, leaf->slot) : NULL;
    size_t n = written->frame->n_rows;
    if (!part || part->stage.dist != dist_find("normal") || is_bounded(part) || part->is_state ||
        part->stage.count != n || n < 2 || !stage_is_fixed(&part->stage, 1))
        return false;
    bool *taken = NEW(written->arena, bool, n), plain = true;
    for (size_t row = 0; row < n; row++) {
        size_t element = leaf->index ? leaf->index[row] : row;
        plain &= !taken[element] && stage_fixed(&part->stage, 1, element) == 0;
        taken[element] = true;
    }
    arena_release(taken);
    return plain;
}

/* NULL unless it has just one. */
static const struct split_term *step_of(const struct written *written, const struct split *split)
{
    const struct split_term *step = NULL;
    size_t count = 0;
    for (const struct split_term *term = split->terms; term < split->terms + split->count; term++)
        if (earlier_state(written->series, term->earlier) == NONE && !count++)
            step = term;
    return count == 1 ? step : NULL;
}

static const uint32_t *elements_of(struct written *written, const struct split_term *step)
{
    return step->earlier->index ? step->earlier->index
                                : index_of_each(written->arena, written->frame->n_rows);
}

static const struct node *sd_of(struct written *written, const struct split_term *step)
{
    const struct node *sd = part_at(written, step->earlier->slot)->recipe->results[2];
    return BUILD(
        &written->builder, "abs(a) * b", step->weight,
        build_gathered(&written->builder, sd, written->frame->n_rows, elements_of(written, step)));
}

static bool is_read(const struct written *written, size_t slot)
{
    for (const struct part *part = written->parts; part < written->parts + written->n_parts; part++)
        if (program_reads(part->stage.program, part->stage.count, slot, written->frame->n_rows))
            return true;
    return false;
}

bool has_own_steps(struct written *written, const struct split *splits)
{
    for (size_t s = 0; s < written->series->n_states - written->series->n_scanned; s++) {
        const struct split_term *step = step_of(written, &splits[s]);
        if (!step || is_read(written, step->earlier->slot))
            return false;
        for (size_t other = 0; other < s; other++)
            if (step_of(written, &splits[other])->earlier->slot == step->earlier->slot)
                return false;
        const struct node *sd = sd_of(written, step);
        const struct program *program =
            program_compile(written->arena, 1, &sd, NULL, &(struct status){0});
        if (!program || (!program_uses_inputs(program, 0) &&
                         !isfinite(vector_sum_logs(MAX(program_rows(program), 1),
                                                   program_fixed_values(program, 0)))))
            return false;
    }
    return true;
}

/* The rows that an index has, where that past the last gives zero, as it does in a state. */
static const struct node *with_zero(struct written *written, size_t slot, size_t count,
                                    const uint32_t *index)
{
    size_t n = written->frame->n_rows;
    uint32_t *rows = NEW(written->arena, uint32_t, count);
    double *is_row = NEW(written->arena, double, count);
    for (size_t i = 0; i < count; i++) {
        is_row[i] = index[i] < n;
        rows[i] = index[i] < n ? index[i] : (uint32_t)MIN(i, n - 1);
    }
    return BUILD(&written->builder, "a * b", data_leaf(written, count, is_row),
                 build_gathered(&written->builder, slots_leaf(written, slot, n), count, rows));
}

static const struct node *mean_of(struct written *written, const struct split *split,
                                  const size_t *slots)
{
    size_t n = written->frame->n_rows, count = split->intercept != NULL;
    const struct node **terms = NEW(written->arena, const struct node *, split->count);
    terms[0] = split->intercept;
    for (const struct split_term *term = split->terms; term < split->terms + split->count; term++) {
        size_t from = earlier_state(written->series, term->earlier);
        if (from != NONE)
            terms[count++] = BUILD(&written->builder, "a * b", term->weight,
                                   with_zero(written, slots[from], n, term->earlier->index));
    }
    return build_sum(&written->builder, count, terms);
}

static bool add_state(struct written *written, const struct split *split, size_t s,
                      const size_t *slots)
{
    const struct split_term *step = step_of(written, split);
    size_t n = written->frame->n_rows;
    const struct node *own = slots_leaf(written, slots[s], n),
                      *mean = mean_of(written, split, slots);
    struct recipe recipe = {dist_find("normal"), n, {own, mean, sd_of(written, step)}};
    struct part *steps = part_at(written, step->earlier->slot);
    struct part part = {PART_PARAMETER, .clause = steps->clause, .block = steps->block,
                        .slot = slots[s], .is_state = true};
    steps->kind = PART_EFFECT;
    steps->only_reported = true;
    uint32_t *rows = NEW(written->arena, uint32_t, n);
    const uint32_t *elements = elements_of(written, step);
    for (uint32_t row = 0; row < n; row++)
        rows[elements[row]] = row;
    const struct node *value = BUILD(&written->builder, "(a - b) / c", own, mean, step->weight);
    return part_add(written, part, &recipe) &&
           add_value(written,
                     (struct part){PART_QUANTITY, .clause = part.clause,
                                   .slot = step->earlier->slot, .only_reported = true},
                     n, build_gathered(&written->builder, value, n, rows));
}

/* A point of the target is found from a draw's steps by the recurrence itself. */
static bool add_way_back(struct written *written, size_t count, const size_t *slots)
{
    const struct state *states = written->series->states + written->series->n_scanned;
    const struct node **definitions = NEW(written->arena, const struct node *, 2 * count);
    size_t *both = NEW(written->arena, size_t, 2 * count);
    for (size_t s = 0; s < 2 * count; s++) {
        definitions[s] = states[s % count].definition;
        both[s] = s < count ? slots[s] : states[s - count].slot;
    }
    const struct scan *scan = scan_compile(written, 2 * count, definitions, both);
    return scan && add_custom(written, &locating_scan_op, scan);
}

bool add_linear_states(struct written *written, const struct split *splits)
{
    const struct series *series = written->series;
    size_t count = series->n_states - series->n_scanned, n = written->frame->n_rows,
           *slots = NEW(written->arena, size_t, count);
    for (size_t s = 0; s < count; s++)
        slots[s] = graph_add_values(&written->graph, n);
    written->has_linear_states = true;
    bool added = add_way_back(written, count, slots);
    for (size_t s = 0; added && s < count; s++)
        added = add_state(written, &splits[s], s, slots);
    for (size_t s = 0; added && s < count; s++) {
        struct part part = {PART_QUANTITY, .clause = written->clause,
                            .slot = series->states[series->n_scanned + s].slot};
        added =
            add_value(written, part, n + 1,
                      with_zero(written, slots[s], n + 1, index_of_each(written->arena, n + 1)));
    }
    return added;
}
