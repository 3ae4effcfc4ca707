/* The grammar of statements. */
#include "lang/parser.h"

#include <string.h>

static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";

static bool balanced(const char *text, size_t length)
{
    ptrdiff_t depth = 0;
    for (size_t i = 0; i < length && depth >= 0; i++)
        depth += (text[i] == '(' || text[i] == '[') - (text[i] == ')' || text[i] == ']');
    return depth == 0;
}

/* The text up to the first of `stops`: an expression if it is one, and otherwise a name. */
static const struct node *parse_loosely(struct parser *parser, const char *stops)
{
    const char *text = parser_peek(parser);
    size_t start = parser->at, length = span_outside_brackets(text, stops);
    struct parser trial = *parser;
    trial.status = NULL;
    const struct node *node = parser_expression(&trial);
    if (!length || !balanced(text, length))
        return parser_expression(parser);
    parser->at += length;
    if (node && trial.at == parser->at)
        return node;
    struct place place = parser_place(parser, start);
    return node_new(parser->arena, NODE_NAME, text_copy(parser->arena, text, place.end - start), 0,
                    NULL, place);
}

static const struct node *parse_loose_tuple(struct parser *parser)
{
    size_t start = parser->at++, count = 0;
    const struct node **members = NULL;
    do {
        const struct node *member = parse_loosely(parser, ",)");
        if (!member)
            return NULL;
        *PUSH(parser->arena, members, count) = member;
    } while (parser_accept(parser, ","));
    if (!parser_accept(parser, ")")) {
        parser_expected(parser, "',' or ')'");
        return NULL;
    }
    return node_new(parser->arena, NODE_TUPLE, "", count, members, parser_place(parser, start));
}

/* Before a ~ may stand the name of any variable, and many of those are not expressions. */
static const struct node *parse_first(struct parser *parser)
{
    const char *text = parser_peek(parser);
    if (text[span_outside_brackets(text, "~;#|='\"")] != '~')
        return parser_expression(parser);
    if (*text == '(' && text[1 + span_outside_brackets(text + 1, ",)")] == ',')
        return parse_loose_tuple(parser);
    return parse_loosely(parser, "~");
}

static bool parse_bound(struct parser *parser, const char *end, const struct node **bound)
{
    if (*parser_peek(parser) != *end && !(*bound = parser_expression(parser)))
        return false;
    return parser_accept(parser, end) ||
           parser_expected(parser,
                           text_format(parser->arena, "'%s', as in T[0, 1] or T[0, ]", end));
}

static bool parse_truncation(struct parser *parser, struct statement *statement)
{
    if (!parser_accept(parser, "T["))
        return true;
    parser->n_open++;
    if (!parse_bound(parser, ",", &statement->lower) ||
        !parse_bound(parser, "]", &statement->upper))
        return false;
    parser->n_open--;
    return true;
}

/* `data` is a word of the language only where a name follows it. */
static bool starts_declaration(const char *text, const char *word)
{
    if (!text_starts(text, word))
        return false;
    const char *after = text + strlen(word), *name = after + strspn(after, " \t");
    return name > after && (*name == '`' || name_length(name));
}

static bool parse_data(struct parser *parser, struct statement *statement)
{
    statement->kind = STATEMENT_DATA;
    parser_accept(parser, "data");
    do {
        const struct node *name = parser_expression(parser);
        if (!name)
            return false;
        if (name->kind != NODE_NAME)
            return FAIL_AT(name, parser->status, "expected the name of a column");
        strings_add(parser->arena, &statement->names, name->text);
    } while (parser_accept(parser, ","));
    return true;
}

static bool parse_time(struct parser *parser, struct statement *statement)
{
    statement->kind = STATEMENT_TIME;
    parser_accept(parser, "time");
    if (!(statement->right = parser_expression(parser)))
        return false;
    if (!starts_declaration(parser_peek(parser), "by"))
        return true;
    parser_accept(parser, "by");
    statement->left = parser_expression(parser);
    return statement->left;
}

static void set_left(struct arena *arena, struct statement *statement, const struct node *left)
{
    statement->left = left;
    if (left->kind != NODE_TUPLE)
        strings_add(arena, &statement->names, node_name(arena, left));
    else
        for (size_t i = 0; i < left->n_children; i++)
            strings_add(arena, &statement->names, node_name(arena, left->children[i]));
}

static bool parse_statement(struct parser *parser, struct statement *statement)
{
    if (starts_declaration(parser_peek(parser), "data"))
        return parse_data(parser, statement);
    if (starts_declaration(parser_peek(parser), "time"))
        return parse_time(parser, statement);
    const struct node *first = parse_first(parser);
    if (!first)
        return false;
    if (parser->source->text[first->place.start] == '+')
        return FAIL_AT(first, parser->status,
                       "a statement cannot start with +\nto continue a line, end it with the +");
    if (parser_accept(parser, "~")) {
        statement->kind = STATEMENT_TILDE;
    } else if (parser_accept(parser, "=")) {
        statement->kind = STATEMENT_ASSIGN;
    } else if (parser_accept(parser, "+=")) {
        statement->is_loss = node_is(first, NODE_NAME, "loss");
        if (!statement->is_loss && !node_is(first, NODE_NAME, "target"))
            return FAIL_AT(first, parser->status, "only 'target' or 'loss' can stand before +=");
        statement->kind = STATEMENT_TARGET;
    } else {
        statement->kind = STATEMENT_EXPRESSION;
        statement->right = first;
        return true;
    }
    if (statement->kind != STATEMENT_TARGET)
        set_left(parser->arena, statement, first);
    statement->right = parser_expression(parser);
    return statement->right &&
           (statement->kind != STATEMENT_TILDE || parse_truncation(parser, statement));
}

bool parse_statements(struct arena *arena, const char *file, const char *text,
                      const struct strings *known, struct statements *statements,
                      struct status *status)
{
    if (text_starts(text, BYTE_ORDER_MARK))
        text += strlen(BYTE_ORDER_MARK);
    struct parser parser;
    if (!parser_start(&parser, arena, file, text, known, status))
        return false;
    while (*parser_peek_past_lines(&parser)) {
        if (parser_accept(&parser, ";"))
            continue;
        size_t start = parser.at;
        struct statement statement = {0};
        if (!parse_statement(&parser, &statement))
            return false;
        statement.place = parser_place(&parser, start);
        if (!strchr(";\n", *parser_peek(&parser)))
            return parser_expected(&parser, "an operator, or ';' before another statement\n"
                                            "a name with odd characters goes in `back quotes`");
        *PUSH(arena, statements->items, statements->count) = statement;
    }
    return true;
}

void statement_visit_names(const struct statement *statement,
                           void (*visit)(void *context, const struct node *name), void *context)
{
    const struct node *nodes[] = {statement->left, statement->right, statement->lower,
                                  statement->upper};
    for (size_t k = 0; k < LENGTH(nodes); k++)
        if (nodes[k])
            node_visit_names(nodes[k], visit, context);
}
