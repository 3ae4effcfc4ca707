/* The levels of a column, or of a call that makes a factor, as the rows in use have them. */
#ifndef FORMULA_LEVELS_H
#define FORMULA_LEVELS_H

#include "formula/factor.h"

struct found {
    struct strings levels;
    uint32_t *level;
    bool declared; /* so a fit keeps those that no row has */
};

/* Whether it is factor(), cut(), interaction() or the like; and whether it also gives an order. */
bool is_factor_call(const struct node *node);
bool levels_are_ranked(const struct node *node);

/* A column's labels, those of such a call, or else an expression's values; and the last alone. */
bool levels_find(struct frame *frame, const struct node *node, struct found *found);
bool levels_of_values(struct frame *frame, const struct node *node, struct found *found);

/* The combinations that occur, with colons between the parts of each label. */
struct found levels_cross(struct frame *frame, size_t n_parts, const struct found *parts);

#endif
