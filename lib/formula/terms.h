/* The algebra of formulas (Wilkinson and Rogers 1973), with R's order of terms. */
#ifndef FORMULA_TERMS_H
#define FORMULA_TERMS_H

#include "formula/frame.h"

enum { TERM_MOST_VARIABLES = 15 };

/* Positions among the formula's variables, in increasing order. Unused places are 0. */
struct formula_term {
    uint32_t count, variables[TERM_MOST_VARIABLES];
};

/* A variable is whatever the operators of a formula join: x, log(x), s(x), (1 | g). */
struct terms {
    bool has_intercept, names_intercept;
    size_t n_variables; /* in order of appearance; some may be in no term */
    const struct node **variables;
    size_t count;
    struct formula_term *items; /* by number of variables, then by appearance */
};

/* `dot` names the columns that `.` stands for; NULL refuses it. */
bool terms_expand(struct frame *frame, const struct node *formula, const struct strings *dot,
                  struct terms *terms);

/* Whether all the variables of `part` but `except` are in `whole`. */
bool term_within(const struct formula_term *part, uint32_t except,
                 const struct formula_term *whole);

/* Whether a node is (effects | grouping), with one bar or two. */
bool is_group_term(const struct node *node);

#endif
