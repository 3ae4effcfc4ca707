/* From states to the parts that compute them. Most recurrences are affine in their earlier values,
 * as ARMA, GARCH and renewal equations are. All their arithmetic can then be done a block of rows
 * at a time, and only a product and a sum are left to go row by row. */
#include "model/written/series.h"

enum { MOST_VISITS = 100000 }; /* shared expressions are visited once for each use */

struct splitter {
    struct written *written;
    size_t n_visits;
    bool takes_steps;
};

size_t earlier_state(const struct series *series, const struct binding *leaf)
{
    for (size_t s = series->n_scanned; leaf->kind == BINDING_ROWS && s < series->n_states; s++)
        if (leaf->slot == series->states[s].slot)
            return s - series->n_scanned;
    return NONE;
}

/* Add one side's share to a result: a formula in it, a, and in the other operand, b. */
static void add_share(const struct builder *builder, struct split *result, const struct split *side,
                      const char *formula, const struct node *other)
{
    const struct node *share =
        side->intercept ? BUILD(builder, formula, side->intercept, other) : NULL;
    result->intercept = result->intercept && share
                            ? BUILD(builder, "a + b", result->intercept, share)
                        : share ? share
                                : result->intercept;
    for (size_t j = 0; j < side->count; j++)
        *PUSH(builder->arena, result->terms, result->count) = (struct split_term){
            BUILD(builder, formula, side->terms[j].weight, other), side->terms[j].earlier};
}

static bool combine(const struct builder *builder, const struct node *node,
                    const struct split *sides, struct split *result)
{
    bool binary = node->kind == NODE_OPERATOR && node->n_children == 2;
    if (node_is(node, NODE_OPERATOR, "+") || node_is(node, NODE_OPERATOR, "-")) {
        if (binary)
            add_share(builder, result, &sides[0], "a", NULL);
        add_share(builder, result, &sides[binary], *node->text == '-' ? "-a" : "a", NULL);
    } else if (node_is(node, NODE_OPERATOR, "*") && !(sides[0].count && sides[1].count)) {
        add_share(builder, result, &sides[!sides[0].count], "a * b",
                  node->children[!!sides[0].count]);
    } else if (node_is(node, NODE_OPERATOR, "/") && !sides[1].count) {
        add_share(builder, result, &sides[0], "a / b", node->children[1]);
    } else if (node_is(node, NODE_CALL, "ifelse") && !sides[0].count) {
        add_share(builder, result, &sides[1], "ifelse(b, a, 0)", node->children[0]);
        add_share(builder, result, &sides[2], "ifelse(b, 0, a)", node->children[0]);
    } else {
        return false;
    }
    return true;
}

static bool split(struct splitter *splitter, const struct node *whole, struct split *result)
{
    const struct builder *builder = &splitter->written->builder;
    const struct node *node = build_unshared(whole);
    *result = (struct split){.intercept = whole};
    if (node != whole)
        return split(splitter, node, result);
    if (node->binding &&
        (earlier_state(splitter->written->series, node->binding) != NONE ||
         (splitter->takes_steps && is_normal_step(splitter->written, node->binding))))
        *result = (struct split){
            NULL, 1,
            COPY(builder->arena, struct split_term,
                 (&(struct split_term){build_number(builder, 1), node->binding}), 1)};
    struct split *sides = NEW(builder->arena, struct split, node->n_children);
    bool looks_back = false;
    for (size_t k = 0; k < node->n_children; k++) {
        if (++splitter->n_visits > MOST_VISITS || !split(splitter, node->children[k], &sides[k]))
            return false;
        looks_back |= sides[k].count > 0;
    }
    result->intercept = looks_back ? NULL : result->intercept;
    return !looks_back || combine(builder, node, sides, result);
}

static bool add_affine(struct written *written, const struct split *splits, const size_t *slots)
{
    const struct series *series = written->series;
    struct affine_scan *scan = COPY(written->arena, struct affine_scan,
                                    &(struct affine_scan){.schedule = &series->schedule}, 1);
    for (size_t s = 0; s < series->n_states - series->n_scanned; s++, splits++) {
        if (!add_internal(written, slots[s], written->frame->n_rows,
                          splits->intercept ? splits->intercept
                                            : build_number(&written->builder, 0)))
            return false;
        for (const struct split_term *term = splits->terms; term < splits->terms + splits->count;
             term++) {
            const struct program *program =
                program_compile(written->arena, 1, &term->weight, NULL, written->status);
            if (!program)
                return false;
            bool by_row = program_by_row(program, 0);
            size_t count = by_row ? written->frame->n_rows : 1,
                   weights = graph_add_values(&written->graph, count);
            *PUSH(written->arena, scan->terms, scan->n_terms) = (struct scan_term){
                slots[s], weights, by_row, term->earlier->slot, term->earlier->index};
            if (!add_internal(written, weights, count, term->weight))
                return false;
        }
    }
    return add_custom(written, &affine_scan_op, scan);
}

const struct scan *scan_compile(struct written *written, size_t count,
                                const struct node *const *definitions, const size_t *slots)
{
    const struct schedule *schedule = &written->series->schedule;
    const struct program *program =
        program_compile(written->arena, count, definitions, NULL, written->status);
    if (!program)
        return NULL;
    struct scan scan = {
        schedule, program_select_rows(written->arena, program, schedule->n_rows, schedule->rows),
        slots};
    return COPY(written->arena, struct scan, &scan, 1);
}

static bool add_general(struct written *written, size_t count, const size_t *slots)
{
    const struct series *series = written->series;
    const struct node **definitions = NEW(written->arena, const struct node *, count);
    for (size_t s = 0; s < count; s++)
        definitions[s] = series->states[series->n_scanned + s].definition;
    const struct scan *scan = scan_compile(written, count, definitions, slots);
    if (!scan || !add_custom(written, &scan_op, scan))
        return false;
    written->parts[written->n_parts - 1].stage.program = scan->program; /* to say what it reads */
    return true;
}

static bool split_all(struct written *written, bool takes_steps, struct split *splits)
{
    const struct series *series = written->series;
    struct splitter splitter = {written, 0, takes_steps};
    bool affine = has_coordinates(written); /* a simulation must go row by row anyway */
    for (size_t s = series->n_scanned; affine && s < series->n_states; s++)
        affine = split(&splitter, series->states[s].definition, splits++);
    return affine;
}

static bool add_states(struct written *written)
{
    const struct series *series = written->series;
    size_t count = series->n_states - series->n_scanned,
           *slots = NEW(written->arena, size_t, count);
    struct split *splits = NEW(written->arena, struct split, count);
    for (size_t s = 0; s < count; s++)
        slots[s] = series->states[series->n_scanned + s].slot;
    if (written->ambition == LOWER_STATES && split_all(written, true, splits) &&
        has_own_steps(written, splits))
        return add_linear_states(written, splits);
    return split_all(written, false, splits) ? add_affine(written, splits, slots)
                                             : add_general(written, count, slots);
}

bool states_add_parts(struct written *written)
{
    bool added = add_states(written);
    written->series->n_scanned = written->series->n_states;
    return added;
}
