/* The parser of models and expressions. Operators bind as in R, from loosest to tightest:
 *
 *     | ||     & &&    !    == != < <= > >=    + -    * /    %*% %% %/% %in%
 *     :    unary + -    ^
 */
#ifndef LANG_PARSE_H
#define LANG_PARSE_H

#include "lang/node.h"

enum {
    PARSE_MOST_BYTES = 1 << 20,
    PARSE_MOST_NESTING = 100, /* of brackets, signs and powers */
    PARSE_MOST_HEIGHT = 5000  /* of a tree, and so the most terms in one sum */
};

enum statement_kind {
    STATEMENT_TILDE,     /* left ~ right T[lower, upper] */
    STATEMENT_ASSIGN,    /* left = right */
    STATEMENT_TARGET,    /* target += right, or loss += right */
    STATEMENT_DATA,      /* data NAME, ...: only `names` is set */
    STATEMENT_TIME,      /* time right, or time right by left */
    STATEMENT_EXPRESSION /* right, alone */
};

struct statement {
    enum statement_kind kind;
    const struct node *left, *right;
    const struct node *lower, *upper; /* NULL where there is no bound */
    bool is_loss;

    /* The left side read as names of variables, spelt as the stream spells them: one, or one for
     * each member of a tuple. A left side that is no expression, such as cor_g__log(x)__z, becomes
     * a NODE_NAME. */
    struct strings names;
    struct place place;
};

struct statements {
    size_t count;
    struct statement *items;
};

/* Append the statements of a text, which is copied. `file` is for messages, and may be NULL.
 * Wherever one of the `known` names (may be NULL) stands in the text, the longest is one
 * NODE_NAME, whatever its characters. */
bool parse_statements(struct arena *arena, const char *file, const char *text,
                      const struct strings *known, struct statements *statements,
                      struct status *status);

/* A text that is one expression. */
const struct node *parse_expression(struct arena *arena, const char *text,
                                    const struct strings *known, struct status *status);

/* As node_visit_names, on both sides and the bounds. */
void statement_visit_names(const struct statement *statement,
                           void (*visit)(void *context, const struct node *name), void *context);

/* Canonical text, which parses to the same statement. */
const char *statement_text(struct arena *arena, const struct statement *statement);

#endif
