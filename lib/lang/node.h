/* Expressions as trees that know where in the text they came from. */
#ifndef LANG_NODE_H
#define LANG_NODE_H

#include "base/text.h"

struct source {
    const char *file; /* NULL for text from the command line */
    const char *text;
};

/* The bytes from start up to end. */
struct place {
    const struct source *source;
    size_t start, end;
};

enum node_kind {
    NODE_NUMBER,
    NODE_NAME,     /* also `.`, TRUE and pi; back quotes are gone */
    NODE_STRING,   /* `text` is what stood between the quotes */
    NODE_OPERATOR, /* one child or two; && is spelt &, and ** is spelt ^ */
    NODE_CALL,     /* `text` is the function, and the children are its arguments */
    NODE_VECTOR,   /* [a, b]; a matrix is a vector of rows */
    NODE_TUPLE,    /* (a, b) */
    NODE_INDEX     /* child 0 is indexed by the rest. `text` is what stood between the brackets;
                      if that is no expression, as in b_g[a b], there is only child 0. */
};

struct node {
    enum node_kind kind;
    const char *text;
    double number;
    size_t n_children;
    const struct node **children;
    const char *label;             /* `k` in s(x, k = 5), on the 5; else NULL */
    const struct binding *binding; /* what a NODE_NAME made by lang/build.h stands for */
    bool bracketed;                /* it stood in parentheses of its own */
    size_t height;                 /* 0 for a leaf */
    struct place place;
};

/* A node over copies of the pointers in children. */
struct node *node_new(struct arena *arena, enum node_kind kind, const char *text, size_t n_children,
                      const struct node *const *children, struct place place);

enum precedence {
    PRECEDENCE_OR = 1,
    PRECEDENCE_AND,
    PRECEDENCE_NOT,
    PRECEDENCE_COMPARISON,
    PRECEDENCE_SUM,
    PRECEDENCE_PRODUCT,
    PRECEDENCE_MATRIX,
    PRECEDENCE_COLON,
    PRECEDENCE_SIGN,
    PRECEDENCE_POWER,
    PRECEDENCE_OPERAND
};

/* How tightly an operator binds. */
enum precedence operator_precedence(const char *text, size_t n_operands);

/* The length of the name, without back quotes, that starts text; 0 if none does. */
size_t name_length(const char *text);

bool node_is(const struct node *node, enum node_kind kind, const char *text);

/* Whether it is [a, b] or c(a, b). */
bool node_is_vector(const struct node *node);

/* The first call of a function within an expression, or NULL. */
const struct node *node_find_call(const struct node *node, const char *function);

/* Call visit on each NODE_NAME, from left to right. */
void node_visit_names(const struct node *node,
                      void (*visit)(void *context, const struct node *name), void *context);

/* Match a call's arguments to `names`, which end with NULL: by label, then in order. Those not
 * given become NULL. Refuses unknown, repeated and surplus ones, and the lack of any of the first
 * n_required. */
bool node_arguments(const struct node *call, const char *const *names, size_t n_required,
                    const struct node **arguments, struct status *status);

/* Canonical text, which parses to the same tree: log(`my x` + 1). */
const char *node_text(struct arena *arena, const struct node *node);

/* As part of a variable's name, without blanks or back quotes of our own: log(my x+1). */
const char *node_name(struct arena *arena, const struct node *node);

/* Record a failure: "file:line: " if there is a file, the first line of the message, the line of
 * text with a mark under the place, then the rest of the message. */
PRINTF_LIKE(3)
void place_fail(const struct place *place, struct status *status, const char *format, ...);

/* For a node or a statement. False, like FAIL. */
#define FAIL_AT(item, status, ...) (place_fail(&(item)->place, status, __VA_ARGS__), false)

#endif
