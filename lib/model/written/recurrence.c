/* From states to the parts that compute them. Most recurrences are affine in their earlier values,
 * as ARMA, GARCH and renewal equations are. All their arithmetic can then be done a block of rows
 * at a time, and only a product and a sum are left to go row by row. */
#include "model/written/series.h"

enum { MOST_VISITS = 100000 }; /* shared expressions are visited once for each use */

/* An intercept, or NULL for zero, plus weights times earlier values. */
struct split {
    const struct node *intercept;
    size_t count;
    struct split_term {
        const struct node *weight;
        const struct binding *earlier;
    } * terms;
};

struct splitter {
    struct written *written;
    size_t n_visits;
};

static bool is_earlier(const struct series *series, const struct binding *binding)
{
    for (size_t s = series->n_scanned; binding->kind == BINDING_ROWS && s < series->n_states; s++)
        if (binding->slot == series->states[s].slot)
            return true;
    return false;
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
    if (node->binding && is_earlier(splitter->written->series, node->binding))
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

static bool add_affine(struct written *written, const struct split *splits)
{
    const struct series *series = written->series;
    struct affine_scan *scan = COPY(written->arena, struct affine_scan,
                                    &(struct affine_scan){.schedule = &series->schedule}, 1);
    for (size_t s = series->n_scanned; s < series->n_states; s++, splits++) {
        if (!add_internal(written, series->states[s].slot, written->frame->n_rows,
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
                series->states[s].slot, weights, by_row, term->earlier->slot, term->earlier->index};
            if (!add_internal(written, weights, count, term->weight))
                return false;
        }
    }
    return add_custom(written, &affine_scan_op, scan);
}

static bool add_general(struct written *written, size_t count)
{
    const struct series *series = written->series;
    const struct node **definitions = NEW(written->arena, const struct node *, count);
    size_t *slots = NEW(written->arena, size_t, count);
    for (size_t s = 0; s < count; s++) {
        definitions[s] = series->states[series->n_scanned + s].definition;
        slots[s] = series->states[series->n_scanned + s].slot;
    }
    const struct program *program =
        program_compile(written->arena, count, definitions, NULL, written->status);
    if (!program)
        return false;
    struct scan scan = {&series->schedule,
                        program_select_rows(written->arena, program, series->schedule.n_rows,
                                            series->schedule.rows),
                        slots};
    if (!add_custom(written, &scan_op, COPY(written->arena, struct scan, &scan, 1)))
        return false;
    written->parts[written->n_parts - 1].stage.program = program; /* to say what it reads */
    return true;
}

bool states_add_parts(struct written *written)
{
    struct series *series = written->series;
    size_t count = series->n_states - series->n_scanned;
    struct split *splits = NEW(written->arena, struct split, count);
    struct splitter splitter = {written, 0};
    bool affine = has_coordinates(written); /* a simulation must go row by row anyway */
    for (size_t s = 0; affine && s < count; s++)
        affine = split(&splitter, series->states[series->n_scanned + s].definition, &splits[s]);
    bool added = affine ? add_affine(written, splits) : add_general(written, count);
    series->n_scanned = series->n_states;
    return added;
}
