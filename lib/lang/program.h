/* Expressions compiled together, so that what they share is computed once. Parts that depend only
 * on constants and data are computed here and now; lang/machine.h runs the rest. */
#ifndef LANG_PROGRAM_H
#define LANG_PROGRAM_H

#include "lang/node.h"

#include <stdint.h>

enum binding_kind {
    BINDING_NONE,      /* not the caller's: pi, TRUE, FALSE, Inf, or else an error */
    BINDING_CONSTANT,  /* value */
    BINDING_DATA,      /* data[row], which must outlive the program and never change */
    BINDING_SCALAR,    /* inputs[slot] */
    BINDING_ROWS,      /* inputs[slot + index[row]], or inputs[slot + row] if index is NULL */
    BINDING_EXPRESSION /* stands for another expression; circles are refused */
};

struct binding {
    enum binding_kind kind;
    double value;
    const double *data;
    size_t slot;
    const uint32_t *index;
    size_t n_rows; /* for DATA and ROWS; all those of one program must agree */
    const struct node *expression;
    struct suggestion suggestion; /* for NONE: offer it the names that you do know */
};

/* Says what the language itself cannot know: each name, indexing, call of a function that is not in
 * the table, and comparison with a quoted string. The binding starts as BINDING_NONE. */
struct scope {
    bool (*resolve)(void *context, const struct node *node, struct binding *binding,
                    struct status *status);
    void *context;
};

/* The table's entry for an operator or a call; NULL if the scope must say what it is. */
const struct function *function_of(const struct node *node);

struct program;

/* The scope may be NULL. A vector of constants, [1, 2] or c(1, 2), counts as data. */
const struct program *program_compile(struct arena *arena, size_t n_expressions,
                                      const struct node *const *expressions,
                                      const struct scope *scope, struct status *status);

/* 0 if nothing varies by row. */
size_t program_rows(const struct program *program);

/* Whether an expression has a value for each row, and whether it depends on the inputs. */
bool program_by_row(const struct program *program, size_t expression);
bool program_uses_inputs(const struct program *program, size_t expression);

/* All the values of an expression that uses no inputs: one, or one for each row. */
const double *program_fixed_values(const struct program *program, size_t expression);

/* Number the rows, alike where all that the program reads is alike, in order of first appearance.
 * Returns the count of classes, but gives up once that is more than `most`. */
size_t program_classify_rows(const struct program *program, size_t most, size_t *classes);

/* The same program over some of its rows. */
const struct program *program_select_rows(struct arena *arena, const struct program *program,
                                          size_t n_rows, const size_t *rows);

#endif
