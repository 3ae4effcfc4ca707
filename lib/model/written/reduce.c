/* Functions of all the elements of their arguments, as calc/reduction.h has them. */
#include "model/written/parts.h"

#include <string.h>

static void look_for_symbol(void *context, const struct node *name)
{
    const struct symbol_table **table = context;
    *table = *table && symbol_table_find(*table, name) ? NULL : *table;
}

/* A summary of the data alone is the frame's, which keeps it as a constant of the fit. */
bool is_reduction(const struct written *written, const struct node *node)
{
    const struct reduction *reduction = reduction_find(node, NULL);
    if (!reduction)
        return false;
    const struct symbol_table *unless_named = written->symbol_table;
    node_visit_names(node, look_for_symbol, &unless_named);
    return !unless_named || reduction->transform || node_is(node, NODE_CALL, "sum");
}

static size_t length_of(struct written *written, const struct node *argument)
{
    return MAX(vector_length(written, argument, SINGLE), 1);
}

size_t pooled_length(struct written *written, const struct node *call, size_t n_pooled)
{
    size_t length = 0;
    for (size_t k = 0; k < n_pooled; k++)
        length += length_of(written, call->children[k]);
    return length;
}

/* Spelt out term by term, the planner can see that it is affine. */
static const struct node *bind_terms(struct written *written, const struct node *call)
{
    size_t length = length_of(written, call->children[0]);
    const struct node **terms = vector_bind(written, call->children[0], SINGLE, length);
    if (!terms)
        return NULL;
    const struct builder *builder = &written->builder;
    return BUILD(builder, "a / b", build_sum(builder, length, terms),
                 build_number(builder, text_equal(call->text, "mean") ? (double)length : 1));
}

/* A list such as [a, b] takes a stage for each element, and anything else one for all. */
static bool store_argument(struct written *written, const struct node *argument, size_t slot)
{
    size_t length = length_of(written, argument),
           n_stages = has_list(written, argument) ? length : 1;
    struct extent whole = natural_extent(written, argument);
    whole.count = length;
    for (size_t k = 0; k < n_stages; k++) {
        const struct node *value =
            bind_node(written, argument, n_stages > 1 ? extent_at(SINGLE, k, length) : whole);
        if (!value ||
            !add_value(written,
                       (struct part){PART_QUANTITY, .clause = written->clause, .slot = slot + k},
                       length / n_stages, value))
            return false;
    }
    return true;
}

/* The block of its results, which have the labels of a lone argument. */
static const struct block *add_reduction(struct written *written, const struct node *call)
{
    struct reducing reducing = {.reduction = reduction_find(call, NULL)};
    size_t n_pooled;
    if (!reduction_parse(call, &n_pooled, &reducing.parameter, written->status))
        return NULL;
    reducing.count = pooled_length(written, call, n_pooled);
    reducing.first = graph_add_values(&written->graph, reducing.count);
    for (size_t k = 0, slot = reducing.first; k < n_pooled;
         slot += length_of(written, call->children[k++]))
        if (!store_argument(written, call->children[k], slot))
            return NULL;
    const struct block *levels =
        n_pooled == 1 ? natural_extent(written, call->children[0]).levels : NULL;
    struct block *block =
        COPY(written->arena, struct block, levels ? levels : &(struct block){0}, 1);
    reducing.labels = levels ? levels->labels.items : NULL;
    block->count = reduction_size(reducing.reduction, reducing.count);
    block->slot = graph_add_values(&written->graph, block->count);
    block->logit_slot = NO_SLOT;
    block->known = NULL;
    /* Its stage is never run, and says only what it reads. */
    struct part part = {PART_QUANTITY, .clause = written->clause, .slot = block->slot,
                        .reducing = COPY(written->arena, struct reducing, &reducing, 1)};
    return part_add(written, part,
                    &(struct recipe){
                        NULL,
                        reducing.count,
                        {[RESULT_VALUE] = slots_leaf(written, reducing.first, reducing.count)}})
               ? block
               : NULL;
}

/* A vector's elements are bound one at a time, and must share its results. */
static const struct block *results_of(struct written *written, const struct node *call)
{
    for (size_t i = 0; i < written->n_reduced; i++)
        if (written->reduced[i].call == call)
            return written->reduced[i].block;
    const struct block *block = add_reduction(written, call);
    *PUSH(written->arena, written->reduced, written->n_reduced) = (struct reduced){call, block};
    return block;
}

const struct node *bind_reduction(struct written *written, const struct node *call,
                                  struct extent extent)
{
    const struct reduction *reduction = reduction_find(call, NULL);
    bool read_rows = written->read_rows;
    if (call->n_children == 1 &&
        (text_equal(call->text, "sum") || text_equal(call->text, "mean"))) {
        const struct node *sum = bind_terms(written, call);
        written->read_rows = read_rows;
        return sum;
    }
    const struct block *block = results_of(written, call);
    written->read_rows = read_rows;
    if (!block)
        return NULL;
    return reduction->reduce ? slots_leaf(written, block->slot, 1)
                             : bind_elements(written, call, block, extent);
}

static void mark_needed(const struct program *program, size_t n_items, bool *needed)
{
    for (const struct step *step = program->steps; step < program->steps + program->n_steps; step++)
        for (size_t k = 0, span = step_span(step, n_items); k < span; k++)
            needed[step->slot + k] = true;
}

void reductions_prune(struct written *written, const struct program *also_needed)
{
    if (!written->n_reduced)
        return;
    bool *needed = NEW(written->arena, bool, written->graph.n_values);
    if (also_needed)
        mark_needed(also_needed, written->frame->n_rows, needed);
    for (struct part *part = written->parts + written->n_parts; part-- > written->parts;) {
        bool is_temporary = part->kind == PART_QUANTITY && !part->block;
        part->only_reported |= is_temporary && !memchr(needed + part->slot, true, part_size(part));
        if (!part->only_reported)
            mark_needed(part->stage.program, part->stage.count, needed);
    }
}
