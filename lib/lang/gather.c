#include "lang/build.h"

#include "base/hash.h"

struct moving {
    const struct builder *builder;
    size_t count;
    const uint32_t *rows;
    struct index *shared; /* numbers the results */
    size_t n_results;
    const struct node **results;
};

static const struct node *move_leaf(const struct moving *moving, struct binding binding)
{
    double *data = binding.data ? NEW(moving->builder->arena, double, moving->count) : NULL;
    uint32_t *index = data ? NULL : NEW(moving->builder->arena, uint32_t, moving->count);
    for (size_t i = 0; i < moving->count; i++) {
        if (data)
            data[i] = binding.data[moving->rows[i]];
        else
            index[i] = binding.index ? binding.index[moving->rows[i]] : moving->rows[i];
    }
    return build_leaf(moving->builder,
                      (struct binding){binding.kind, .data = data, .slot = binding.slot,
                                       .index = index, .n_rows = moving->count});
}

static const struct node *move(struct moving *moving, const struct node *node)
{
    const struct binding *binding = node->binding;
    if (binding && binding->kind == BINDING_EXPRESSION) {
        size_t number = index_add(moving->shared, &(uintptr_t){(uintptr_t)binding->expression},
                                  sizeof(uintptr_t));
        if (number >= moving->n_results || !moving->results) {
            (void)PUSH(moving->builder->arena, moving->results, moving->n_results);
            const struct node *moved =
                build_shared(moving->builder, move(moving, binding->expression));
            moving->results[number] = moved;
        }
        return moving->results[number];
    }
    if (binding)
        return binding->kind == BINDING_DATA || binding->kind == BINDING_ROWS
                   ? move_leaf(moving, *binding)
                   : node;
    struct node *copy = COPY(moving->builder->arena, struct node, node, 1);
    copy->children = NEW(moving->builder->arena, const struct node *, node->n_children);
    for (size_t i = 0; i < node->n_children; i++)
        copy->children[i] = move(moving, node->children[i]);
    return copy;
}

const struct node *build_gathered(const struct builder *builder, const struct node *node,
                                  size_t count, const uint32_t *rows)
{
    return move(&(struct moving){builder, count, rows, index_new(builder->arena), 0, NULL}, node);
}
