/* Columns and expressions as levels, numbered as they were in the fit. */
#ifndef FORMULA_FACTOR_H
#define FORMULA_FACTOR_H

#include "formula/frame.h"

#define LEVEL_MISSING UINT32_MAX

/* The distinct values in increasing order, and for each of the n its position among them. */
struct distinct {
    size_t count;
    double *values;
    uint32_t *position; /* LEVEL_MISSING for NaN */
};

struct distinct distinct_values(struct arena *arena, size_t n, const double *values);
void distinct_release(struct distinct *distinct);

/* Whether a node is a call such as factor(x), or a column that held words or logicals in the fit.
 */
bool factor_is_meant(struct frame *frame, const struct node *node, bool *meant);

/* Whether a predictor is an expression that is true or false, and so a factor as in R. Then these
 * are its levels, FALSE and TRUE, whichever occur. */
bool factor_is_logical(struct frame *frame, const struct node *node);
bool factor_from_logical(struct frame *frame, const struct node *node, struct grouping *factor);

/* The levels of a node that is meant as one; or those of any expression's values. A level that the
 * fit did not have is refused. */
bool factor_from_labels(struct frame *frame, const struct node *node, struct grouping *factor);
bool factor_from_values(struct frame *frame, const struct node *node, struct grouping *factor);

/* The levels that either of those found in the fit; none if it did not ask. */
struct strings factor_fitted_levels(struct frame *frame, const struct node *node);

/* A response's levels as numbers, or NULL unless they are all different numbers. */
const double *factor_scores(struct frame *frame, const struct strings *levels);

/* Whether the order of a factor's levels means something: they are declared, or numbers. */
bool factor_is_ordered(const struct frame *frame, const struct node *node,
                       const struct grouping *factor);

/* The combinations of these columns' labels that occur. New ones are numbered after the fit's. If
 * they are `unread`, every row has the fit's first. */
bool factor_from_groups(struct frame *frame, size_t n_nodes, const struct node *const *nodes,
                        bool unread, struct grouping *grouping);

/* The levels that the rows have. */
bool factor_occurring(struct frame *frame, const struct node *node, struct strings *levels);

/* Number the rows by the levels of a second table, which has this name. Any other is refused. */
bool factor_within(struct frame *frame, const struct node *node, struct strings levels,
                   const char *table, struct grouping *grouping);

/* Like factor_from_groups, but several columns each have one of the same levels, which `grouping`
 * is already named for. */
bool factor_from_members(struct frame *frame, size_t n_nodes, const struct node *const *nodes,
                         struct grouping *grouping, struct member *members);

/* x for factor(x) and the calls that only rearrange its levels; else the node. */
const struct node *factor_operand(const struct node *node);

#endif
