/* Turns the names in an expression into slots and data, for the items of an extent. */
#include "formula/factor.h"
#include "lang/constant.h"
#include "model/written/equations.h"
#include "model/written/hidden.h"
#include "model/written/matrix.h"
#include "num/vector.h"

#include <string.h>

#define REFUSE(written, node, ...)                                                                 \
    (place_fail(&(node)->place, (written)->status, __VA_ARGS__), NULL)

const struct node *slots_leaf(struct written *written, size_t slot, size_t count)
{
    enum binding_kind kind = count == 1 ? BINDING_SCALAR : BINDING_ROWS;
    return build_leaf(&written->builder, (struct binding){kind, .slot = slot, .n_rows = count});
}

const struct node *data_leaf(struct written *written, size_t count, const double *values)
{
    struct binding binding = {BINDING_DATA, .data = values, .n_rows = count};
    return count == 1 ? build_number(&written->builder, *values)
                      : build_leaf(&written->builder, binding);
}

struct extent extent_of_rows(const struct written *written)
{
    return (struct extent){written->frame->n_rows, true, .element = NO_ELEMENT};
}

struct extent extent_of_block(const struct block *block)
{
    return (struct extent){block->count, false, block->labels.count ? block : NULL, NO_ELEMENT, 0};
}

struct extent extent_at(struct extent extent, size_t element, size_t length)
{
    extent.element = element;
    extent.length = length;
    return extent;
}

static bool is_single(struct extent extent)
{
    return !extent.by_row && !extent.levels;
}

bool bound_constant(const struct node *node, double *value)
{
    if (node->binding && node->binding->kind != BINDING_EXPRESSION) {
        *value = node->binding->value;
        return node->binding->kind == BINDING_CONSTANT;
    }
    return constant_number(node, NULL, value, &(struct status){0});
}

/* From values by row to values by level. A level without rows gets NaN, if it is not needed. */
static const double *gather_levels(struct written *written, const struct node *node,
                                   const struct block *block, const double *by_row)
{
    const struct frame *frame = written->frame;
    const struct grouping *grouping = &block->grouping;
    double *values = NEW(written->arena, double, block->count);
    vector_fill(block->count, NAN, values);
    for (size_t row = 0; row < frame->n_rows; row++) {
        double *value = &values[grouping->level[row]];
        if (!isnan(*value) && *value != by_row[row])
            return REFUSE(written, node,
                          "this must have one value for each %s, but varies for '%s'",
                          grouping->name, block->labels.items[grouping->level[row]]);
        *value = by_row[row];
    }
    for (size_t k = 0; frame->fitting && k < block->count; k++)
        if (isnan(values[k]))
            return REFUSE(written, node, "no row gives this for the %s '%s'", grouping->name,
                          block->labels.items[k]);
    return values;
}

static const struct node *wrong_length(struct written *written, const struct node *node,
                                       size_t length, size_t wanted)
{
    return REFUSE(written, node, "this has %zu values, where %zu %s wanted", length, wanted,
                  wanted == 1 ? "is" : "are");
}

const double *gather_rows(struct written *written, const struct node *node, struct extent extent,
                          const double *by_row)
{
    size_t n_rows = written->frame->n_rows;
    bool as_vector = is_single(extent) && extent.element != NO_ELEMENT;
    written->read_rows = true;
    if (extent.levels && extent.levels->grouping.level)
        return gather_levels(written, node, extent.levels, by_row);
    if (n_rows == (as_vector ? extent.length : extent.count))
        return by_row + (as_vector ? extent.element : 0);
    wrong_length(written, node, n_rows, as_vector ? extent.length : extent.count);
    return NULL;
}

const uint32_t *gather_positions(struct written *written, const struct node *node,
                                 struct extent extent, const uint32_t *by_row)
{
    double *numbers = NEW(written->arena, double, written->frame->n_rows);
    for (size_t row = 0; row < written->frame->n_rows; row++)
        numbers[row] = by_row ? by_row[row] : (double)row;
    const double *gathered = gather_rows(written, node, extent, numbers);
    uint32_t *positions = gathered ? NEW(written->arena, uint32_t, extent.count) : NULL;
    for (size_t i = 0; gathered && i < extent.count; i++)
        positions[i] = isnan(gathered[i]) ? 0 : (uint32_t)gathered[i];
    arena_release(numbers);
    return positions;
}

static const struct node *block_leaf(struct written *written, const struct block *block,
                                     size_t first, size_t count, const uint32_t *index)
{
    if (block->known) {
        double *values = NEW(written->arena, double, count);
        for (size_t i = 0; i < count; i++)
            values[i] = block->known[first + (index ? index[i] : i)];
        return data_leaf(written, count, values);
    }
    bool logit = block->logit_slot != NO_SLOT;
    size_t slot = (logit ? block->logit_slot : block->slot) + first;
    struct binding gathered = {BINDING_ROWS, .slot = slot, .index = index, .n_rows = count};
    const struct node *leaf = index && count > 1
                                  ? build_leaf(&written->builder, gathered)
                                  : slots_leaf(written, slot + (index ? *index : 0), count);
    return logit ? BUILD(&written->builder, "inv_logit(a)", leaf) : leaf;
}

const struct node *bind_element(struct written *written, const struct block *block, size_t element)
{
    return block_leaf(written, block, element, 1, NULL);
}

/* The elements of a block that have the labels of a grouping. */
static const struct node *bind_grouped(struct written *written, const struct node *node,
                                       const struct block *block, const struct grouping *grouping,
                                       struct extent extent)
{
    const struct grouping *own = &block->grouping;
    bool is_own = own == grouping || (own->level && text_equal(own->name, grouping->name));
    if (is_own && extent.levels && extent.levels->grouping.level &&
        text_equal(extent.levels->grouping.name, own->name))
        return block_leaf(written, block, 0, block->count, NULL);
    bool one_row = is_single(extent) && extent.element != NO_ELEMENT &&
                   extent.length == written->frame->n_rows;
    if (is_own && one_row) /* as in a sum, which must not take a pass for each of its terms */
        return block_leaf(written, block, grouping->level[extent.element], 1, NULL);
    struct index *labels = index_new(written->arena);
    for (size_t k = 0; !is_own && k < block->count; k++)
        index_add(labels, block->labels.items[k], strlen(block->labels.items[k]));
    uint32_t *by_row = NEW(written->arena, uint32_t, written->frame->n_rows);
    for (size_t row = 0; row < written->frame->n_rows; row++) {
        const char *label = grouping->levels.items[grouping->level[row]];
        ptrdiff_t position =
            is_own ? grouping->level[row] : index_find(labels, label, strlen(label));
        by_row[row] = (uint32_t)position;
        if (position < 0)
            return REFUSE(written, node, "%s has no element '%s'\nit has %s; --levels can add more",
                          block->symbol->name, label,
                          strings_join(written->arena, &block->labels, ", ", 8));
    }
    const uint32_t *index = gather_positions(written, node, extent, by_row);
    arena_release(by_row);
    return index ? block_leaf(written, block, 0, extent.count, index) : NULL;
}

static bool names_columns(const struct written *written, const struct node *node)
{
    if (node->n_children < 2)
        return false;
    const struct node *first = node->children[1];
    first = node_is(first, NODE_OPERATOR, ":") ? first->children[0] : first;
    return frame_find(written->frame, factor_operand(first)) >= 0;
}

static bool has_own_index(const struct written *written, const struct node *node,
                          const struct symbol *symbol)
{
    return block_of(written, symbol)->grouping.level && symbol->shape == SHAPE_INDEXED &&
           text_equal(node_name(written->arena, node), node_name(written->arena, symbol->left));
}

bool holds_by_row(const struct written *written, const struct node *node)
{
    if (symbol_table_is_choice(written->symbol_table, node))
        return holds_by_row(written, node->children[1]);
    const struct symbol *symbol = symbol_table_find(written->symbol_table, node);
    if (symbol)
        return !block_of(written, symbol)->labels.count || symbol->shape == SHAPE_INDEXED ||
               (symbol->clause->role == ROLE_QUANTITY && hidden_in(written, node));
    bool holds = !node_is_vector(node);
    for (size_t i = 0; holds && i < node->n_children; i++)
        holds = holds_by_row(written, node->children[i]);
    return holds;
}

/* A quantity such as rate[site] = exp(a[site]) is taken row by row, so that its link can be seen.
 */
static const struct node *inverse_link(const struct written *written, const struct symbol *symbol,
                                       struct extent extent)
{
    const struct node *right = symbol->clause->statement->right;
    bool is_link = node_is(right, NODE_CALL, "exp") || node_is(right, NODE_CALL, "inv_logit") ||
                   node_is(right, NODE_CALL, "Phi");
    return has_coordinates(written) && extent.by_row && extent.element == NO_ELEMENT &&
                   symbol->clause->role == ROLE_QUANTITY && is_link && holds_by_row(written, right)
               ? right
               : NULL;
}

static const struct node *bind_indexed(struct written *written, const struct node *node,
                                       const struct block *block, struct extent extent)
{
    if (!block->labels.count)
        return REFUSE(written, node, "%s has no elements\nto give it some, define %s",
                      block->symbol->name, node_name(written->arena, node));
    if (symbol_table_is_choice(written->symbol_table, node))
        return bind_chosen(written, node, block, extent);
    if (has_own_index(written, node, block->symbol)) {
        const struct node *link = inverse_link(written, block->symbol, extent);
        return link ? bind_node(written, link, extent)
                    : bind_grouped(written, node, block, &block->grouping, extent);
    }
    if (names_columns(written, node)) {
        const struct node *first = node->children[1];
        bool joined = node_is(first, NODE_OPERATOR, ":");
        struct grouping grouping;
        if (!factor_from_groups(written->frame, joined ? 2 : node->n_children - 1,
                                joined ? first->children : node->children + 1, false, &grouping))
            return NULL;
        return bind_grouped(written, node, block, &grouping, extent);
    }
    bool quoted = node->n_children == 2 && node->children[1]->kind == NODE_STRING;
    ptrdiff_t element = strings_find(&block->labels, quoted ? node->children[1]->text : node->text);
    if (element < 0)
        return REFUSE(written, node, "this is neither a column nor an element of %s\nit has %s",
                      block->symbol->name, strings_join(written->arena, &block->labels, ", ", 8));
    return block_leaf(written, block, (size_t)element, 1, NULL);
}

/* Whether a response stands for its path, which may be simulated, and not for the data. */
static bool binds_paths(const struct written *written)
{
    return written->series && written->series->depth && !has_coordinates(written);
}

/* Whether a discrete parameter stands for each of its states in turn. */
static bool sums_states(const struct written *written)
{
    return written->symbol_table->has_hidden && written->clause->role == ROLE_LIKELIHOOD;
}

static const struct node *bind_definition(struct written *written, struct block *block,
                                          struct extent extent)
{
    struct extent last = block->bound_over;
    unsigned as = binds_paths(written) + 2 * sums_states(written);
    if (!block->bound || block->bound_as != as || last.by_row != extent.by_row ||
        last.levels != extent.levels || last.element != extent.element ||
        last.length != extent.length) {
        const struct node *bound = bind_node(written, block->definition, extent);
        const struct node *state = bound && extent.by_row && extent.element == NO_ELEMENT
                                       ? bind_state(written, block->symbol->name)
                                       : NULL;
        block->bound = state ? state : bound ? build_shared(&written->builder, bound) : NULL;
        block->bound_over = extent;
        block->bound_as = as;
    }
    written->read_rows |= block->slot == NO_SLOT || hidden_in(written, block->definition);
    return block->bound;
}

const struct node *bind_elements(struct written *written, const struct node *node,
                                 const struct block *block, struct extent extent)
{
    if (extent.element != NO_ELEMENT && block->count == extent.length)
        return block_leaf(written, block, extent.element, 1, NULL);
    if (block->grouping.level && !is_single(extent))
        return bind_grouped(written, node, block, &block->grouping, extent);
    written->read_rows = true;
    if (block->count == extent.count)
        return block_leaf(written, block, 0, block->count, NULL);
    return wrong_length(written, node, block->count,
                        extent.element == NO_ELEMENT ? extent.count : extent.length);
}

static const struct node *bind_symbol(struct written *written, const struct node *node,
                                      const struct symbol *symbol, struct extent extent)
{
    struct block *block = block_of(written, symbol);
    if (sums_states(written) && !block->definition &&
        (symbol->is_hidden || (symbol->clause->role == ROLE_QUANTITY &&
                               hidden_in(written, symbol->clause->statement->right))))
        return bind_hidden(written, node, symbol, extent);
    if (node->kind == NODE_INDEX && text_equal(node->children[0]->text, symbol->name))
        return bind_indexed(written, node, block, extent);
    if (block->definition)
        return bind_definition(written, block, block->slot == NO_SLOT ? extent : SINGLE);
    if (!block->labels.count)
        return block_leaf(written, block, 0, 1, NULL);
    return bind_elements(written, node, block, extent);
}

static const struct node *bind_vector(struct written *written, const struct node *node,
                                      struct extent extent)
{
    size_t wanted = extent.element == NO_ELEMENT ? extent.count : extent.length;
    if (node->n_children != wanted)
        return wrong_length(written, node, node->n_children, wanted);
    if (extent.element != NO_ELEMENT)
        return bind_node(written, node->children[extent.element], extent_at(extent, NO_ELEMENT, 0));
    double *values = NEW(written->arena, double, wanted);
    for (size_t i = 0; i < wanted; i++) {
        const struct node *element = bind_node(written, node->children[i], SINGLE);
        if (!element)
            return NULL;
        if (!bound_constant(element, &values[i]))
            return REFUSE(written, node->children[i], "expected one constant number");
    }
    written->read_rows = true;
    return data_leaf(written, wanted, values);
}

static const struct node *bind_data(struct written *written, const struct node *node,
                                    struct extent extent)
{
    const struct scope *scope = &written->frame->scope;
    struct binding binding = {.suggestion = {.wanted = node->text}};
    if (!scope->resolve(scope->context, node, &binding, written->status))
        return NULL;
    if (binding.kind == BINDING_EXPRESSION)
        return bind_node(written, binding.expression, extent);
    if (binding.kind != BINDING_DATA) /* the compiler knows, or refuses, what is still unbound */
        return binding.kind == BINDING_NONE ? node : build_leaf(&written->builder, binding);
    const double *values = gather_rows(written, node, extent, binding.data);
    return values ? data_leaf(written, extent.count, values) : NULL;
}

bool has_list(const struct written *written, const struct node *node)
{
    node = symbol_table_expand(written->symbol_table, node);
    bool found = node_is_vector(node) || is_product(node);
    for (size_t i = 0; !found && function_of(node) && i < node->n_children; i++)
        found = has_list(written, node->children[i]);
    return found;
}

const struct node *bind_node(struct written *written, const struct node *node, struct extent extent)
{
    const struct symbol *symbol = symbol_table_find(written->symbol_table, node);
    if (is_product(node) || (node->kind == NODE_INDEX && is_matrix(written, node->children[0])))
        return bind_from_matrix(written, node, extent);
    if (symbol)
        return bind_symbol(written, node, symbol, extent);
    if (is_matrix_call(node))
        return REFUSE(written, node, "this is a matrix, where a number is wanted");
    if (node_is_vector(node))
        return bind_vector(written, node, extent);
    if (is_lag(node))
        return bind_lag(written, node, extent);
    if (is_solution(node))
        return bind_solution(written, node, extent);
    const struct node *path =
        binds_paths(written) && extent.by_row ? bind_path(written, node) : node;
    if (path != node)
        return path;
    if (is_reduction(written, node))
        return check_reduction(written, node) && check_hidden_stays(written, node)
                   ? bind_reduction(written, node, extent)
                   : NULL;
    if (node->kind == NODE_INDEX)
        return REFUSE(written, node, "only a parameter or a named quantity can be indexed");
    if (node->kind == NODE_NUMBER)
        return build_number(&written->builder, node->number);
    if (node->kind == NODE_NAME || !function_of(node))
        return bind_data(written, node, extent);
    struct node *bound = node_new(written->arena, node->kind, node->text, node->n_children,
                                  node->children, node->place);
    for (size_t i = 0; i < node->n_children; i++)
        if (!node->children[i]->label &&
            !(bound->children[i] = bind_node(written, node->children[i], extent)))
            return NULL;
    return bound;
}

static bool is_transform(const struct node *node)
{
    const struct reduction *reduction = reduction_find(node, NULL);
    return reduction && reduction->transform;
}

static struct extent join(const struct written *written, struct extent a, struct extent b)
{
    if (is_single(a) || is_single(b))
        return is_single(a) ? b : a;
    const char *one = a.levels ? a.levels->grouping.name : NULL;
    const char *other = b.levels ? b.levels->grouping.name : NULL;
    bool alike = a.levels && b.levels && a.count == b.count &&
                 (one && other ? text_equal(one, other) : one == other);
    return alike ? a : extent_of_rows(written);
}

struct extent natural_extent(struct written *written, const struct node *node)
{
    const struct symbol *symbol = symbol_table_find(written->symbol_table, node);
    const struct block *block = symbol ? block_of(written, symbol) : NULL;
    if (symbol_table_is_choice(written->symbol_table, node))
        return natural_extent(written, node->children[1]);
    if (node->kind == NODE_INDEX && is_matrix(written, node->children[0]))
        return varies_by_row(written, node) ? extent_of_rows(written) : SINGLE;
    if (block && node->kind == NODE_INDEX) {
        if (!names_columns(written, node))
            return SINGLE;
        return has_own_index(written, node, symbol) ? extent_of_block(block)
                                                    : extent_of_rows(written);
    }
    if (block)
        return block->slot == NO_SLOT ? extent_of_rows(written) : extent_of_block(block);
    if (is_product(node) && !is_matrix(written, node) && !product_length(written, node))
        return varies_by_row(written, node) ? extent_of_rows(written) : SINGLE;
    if (node_is_vector(node) || is_product(node) || is_matrix_call(node) || is_lag(node) ||
        is_solution(node) || frame_varies(written->frame, node))
        return extent_of_rows(written);
    struct extent extent = SINGLE;
    bool summary = reduction_find(node, NULL) && !is_transform(node);
    for (size_t i = 0; !summary && i < node->n_children; i++)
        extent = join(written, extent, natural_extent(written, node->children[i]));
    return extent;
}

size_t vector_length(struct written *written, const struct node *node, struct extent extent)
{
    node = symbol_table_expand(written->symbol_table, node);
    if (node_is_vector(node))
        return node->n_children;
    if (is_product(node))
        return product_length(written, node);
    if (is_transform(node))
        return pooled_length(written, node, node->n_children);
    if (node->n_children && node->kind != NODE_INDEX && function_of(node)) {
        size_t length = 0;
        for (size_t i = 0; !length && i < node->n_children; i++)
            length = vector_length(written, node->children[i], extent);
        return length;
    }
    struct extent natural = natural_extent(written, node);
    bool bare = natural.levels && node->kind == NODE_NAME;
    return bare || (is_single(extent) && !is_single(natural)) ? natural.count : 0;
}
