/* Expressions that a program puts together, to be compiled with no scope. */
#ifndef LANG_BUILD_H
#define LANG_BUILD_H

#include "lang/program.h"

/* Nodes are made in the arena, and any error in them points at the place. */
struct builder {
    struct arena *arena;
    struct place place;
};

const struct node *build_number(const struct builder *builder, double value);
const struct node *build_leaf(const struct builder *builder, struct binding binding);

/* A node that may stand in many places of a tree, and is still compiled only once. */
const struct node *build_shared(const struct builder *builder, const struct node *node);

/* The expression that a shared node stands for; any other node is itself. */
const struct node *build_unshared(const struct node *node);

/* The formula, which must be valid, with the names a, b, c, ... replaced by the parts in turn. */
const struct node *build_formula(const struct builder *builder, const char *formula,
                                 const struct node *const *parts);

#define BUILD(builder, formula, ...)                                                               \
    build_formula(builder, formula, (const struct node *const[]){__VA_ARGS__})

/* The sum of count terms, as a shallow tree. */
const struct node *build_sum(const struct builder *builder, size_t count,
                             const struct node *const *terms);

/* An expression whose names are bound, over other items: item i is what row rows[i] was. */
const struct node *build_gathered(const struct builder *builder, const struct node *node,
                                  size_t count, const uint32_t *rows);

#endif
