/* What the grammars of expressions and of statements share. Private to lib/lang. */
#ifndef LANG_PARSER_H
#define LANG_PARSER_H

#include "lang/parse.h"

struct parser {
    struct arena *arena;
    const struct source *source;
    const struct strings *known;
    size_t at;
    size_t n_open;         /* brackets, inside which new lines are blanks */
    size_t nesting;        /* of the recursion */
    struct status *status; /* NULL while a reading is only being tried */
};

bool parser_start(struct parser *parser, struct arena *arena, const char *file, const char *text,
                  const struct strings *known, struct status *status);

/* Pass blanks and comments, and give the text that follows. The second passes new lines too. */
const char *parser_peek(struct parser *parser);
const char *parser_peek_past_lines(struct parser *parser);

/* Pass the symbol if it comes next. */
bool parser_accept(struct parser *parser, const char *symbol);

/* Fail with "expected WHAT" at the next symbol. Always false. */
bool parser_expected(struct parser *parser, const char *what);

/* From start to here, without trailing blanks. */
struct place parser_place(const struct parser *parser, size_t start);

struct node *parser_expression(struct parser *parser);

/* The length of text up to the first of `stops` that is outside brackets and back quotes, or up to
 * the end of the line. ( and [ count alike, so that a label such as (0,5] is balanced. */
size_t span_outside_brackets(const char *text, const char *stops);

#endif
