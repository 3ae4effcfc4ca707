/* The grammar of expressions, by precedence climbing. */
#include "io/number.h"
#include "lang/parser.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static struct node *parse_above(struct parser *parser, int least);

bool parser_start(struct parser *parser, struct arena *arena, const char *file, const char *text,
                  const struct strings *known, struct status *status)
{
    size_t length = strlen(text);
    if (length > PARSE_MOST_BYTES)
        return FAIL(status, "the model is longer than the limit of %d bytes", PARSE_MOST_BYTES);
    struct source source = {file ? text_copy(arena, file, strlen(file)) : NULL,
                            text_copy(arena, text, length)};
    *parser = (struct parser){.arena = arena,
                              .source = COPY(arena, struct source, &source, 1),
                              .known = known,
                              .status = status};
    return true;
}

static const char *skip(struct parser *parser, const char *blanks)
{
    const char *text = parser->source->text;
    for (;;) {
        parser->at += strspn(text + parser->at, blanks);
        if (text[parser->at] != '#')
            return text + parser->at;
        parser->at += strcspn(text + parser->at, "\n");
    }
}

const char *parser_peek_past_lines(struct parser *parser)
{
    return skip(parser, " \t\r\n");
}

const char *parser_peek(struct parser *parser)
{
    return parser->n_open ? parser_peek_past_lines(parser) : skip(parser, " \t\r");
}

bool parser_accept(struct parser *parser, const char *symbol)
{
    if (!text_starts(parser_peek(parser), symbol))
        return false;
    parser->at += strlen(symbol);
    return true;
}

struct place parser_place(const struct parser *parser, size_t start)
{
    size_t end = parser->at;
    while (end > start && isspace((unsigned char)parser->source->text[end - 1]))
        end--;
    return (struct place){parser->source, start, end};
}

static struct node *refuse(struct parser *parser, const char *cause)
{
    size_t length = name_length(parser->source->text + parser->at);
    if (parser->status)
        place_fail(&(struct place){parser->source, parser->at, parser->at + length}, parser->status,
                   "%s", cause);
    return NULL;
}

bool parser_expected(struct parser *parser, const char *what)
{
    const char *ending = *parser_peek(parser) ? "" : ", but the text ends";
    refuse(parser, text_format(parser->arena, "expected %s%s", what, ending));
    return false;
}

size_t span_outside_brackets(const char *text, const char *stops)
{
    size_t length = 0, depth = 0;
    for (bool quoted = false; text[length] && text[length] != '\n'; length++) {
        char c = text[length];
        quoted ^= c == '`';
        if (quoted)
            continue;
        if (!depth && strchr(stops, c))
            break;
        if (c == '(' || c == '[')
            depth++;
        else if (depth && (c == ')' || c == ']'))
            depth--;
    }
    return length;
}

/* The node whose text runs from start to here. */
static struct node *finish(struct parser *parser, enum node_kind kind, const char *text,
                           size_t n_children, const struct node *const *children, size_t start)
{
    struct node *node =
        node_new(parser->arena, kind, text, n_children, children, parser_place(parser, start));
    if (node->height <= PARSE_MOST_HEIGHT)
        return node;
    return refuse(parser, text_format(parser->arena, "more than the limit of %d operators in a row",
                                      PARSE_MOST_HEIGHT));
}

static struct node *take_leaf(struct parser *parser, enum node_kind kind, size_t length,
                              size_t n_quotes)
{
    size_t start = parser->at;
    const char *text = text_copy(parser->arena, parser->source->text + start + n_quotes, length);
    parser->at += length + 2 * n_quotes;
    return finish(parser, kind, text, 0, NULL, start);
}

struct list {
    size_t count;
    const struct node **items;
};

static struct node *parse_item(struct parser *parser, bool may_have_label)
{
    struct node *item = parser_expression(parser);
    if (!item || !may_have_label || item->kind != NODE_NAME || !parser_accept(parser, "="))
        return item;
    struct node *value = parser_expression(parser);
    if (value)
        value->label = item->text;
    return value;
}

/* Items between commas, from just after an opening bracket. */
static bool parse_list(struct parser *parser, const char *close, bool is_call, struct list *list)
{
    parser->n_open++;
    if (!is_call || *parser_peek(parser) != *close) {
        do {
            struct node *item = parse_item(parser, is_call);
            if (!item)
                return false;
            *PUSH(parser->arena, list->items, list->count) = item;
        } while (parser_accept(parser, ","));
    }
    if (!parser_accept(parser, close))
        return parser_expected(parser, *close == ')' ? "',' or ')'" : "',' or ']'");
    parser->n_open--;
    return true;
}

/* The length of a name without its final number; or 0 unless it has one, with no leading zero. */
static size_t split_number(const struct node *name, unsigned long *number)
{
    size_t length = name->kind == NODE_NAME ? strlen(name->text) : 0, stem = length;
    while (stem && isdigit((unsigned char)name->text[stem - 1]))
        stem--;
    *number = strtoul(name->text + stem, NULL, 10);
    return stem < length && (name->text[stem] != '0' || stem + 1 == length) ? stem : 0;
}

/* In a vector, x1:x3 is x1, x2, x3. */
static bool expand_range(struct parser *parser, const struct node *item, struct list *list)
{
    unsigned long first = 0, last = 0;
    size_t stem = node_is(item, NODE_OPERATOR, ":") ? split_number(item->children[0], &first) : 0;
    if (!stem || stem != split_number(item->children[1], &last) || last < first ||
        strncmp(item->children[0]->text, item->children[1]->text, stem) != 0) {
        *PUSH(parser->arena, list->items, list->count) = item;
        return true;
    }
    if (last - first >= PARSE_MOST_HEIGHT)
        return refuse(parser, text_format(parser->arena, "a range is limited to %d names",
                                          PARSE_MOST_HEIGHT));
    for (unsigned long k = 0; k <= last - first; k++)
        *PUSH(parser->arena, list->items, list->count) = node_new(
            parser->arena, NODE_NAME,
            text_format(parser->arena, "%.*s%lu", (int)stem, item->children[0]->text, first + k), 0,
            NULL, item->place);
    return true;
}

static struct node *parse_brackets(struct parser *parser, bool round)
{
    size_t start = parser->at++;
    struct list list = {0};
    if (!parse_list(parser, round ? ")" : "]", false, &list))
        return NULL;
    struct list items = {0};
    for (size_t i = 0; i < list.count; i++)
        if (round)
            *PUSH(parser->arena, items.items, items.count) = list.items[i];
        else if (!expand_range(parser, list.items[i], &items))
            return NULL;
    if (!round || items.count > 1)
        return finish(parser, round ? NODE_TUPLE : NODE_VECTOR, "", items.count, items.items,
                      start);
    struct node *inner = COPY(parser->arena, struct node, list.items[0], 1);
    inner->bracketed = true;
    inner->place = parser_place(parser, start);
    return inner;
}

static struct node *parse_quoted(struct parser *parser, const char *text)
{
    size_t length = strcspn(text + 1, (char[]){*text, '\n', '\0'});
    if (text[1 + length] != *text)
        return refuse(parser, "this quote is never closed");
    if (*text == '`' && !length)
        return refuse(parser, "a name cannot be empty");
    return take_leaf(parser, *text == '`' ? NODE_NAME : NODE_STRING, length, 1);
}

/* A known name must not be part of a longer word, the name of a call, or a number. */
static size_t longest_known(const struct strings *known, const char *text)
{
    size_t longest = 0;
    for (size_t i = 0; known && i < known->count; i++) {
        const char *name = known->items[i];
        if (*name != *text || !text_starts(text, name))
            continue;
        size_t length = strlen(name);
        const char *next = text + length;
        bool goes_on = *next == '(' || isdigit((unsigned char)*next) || name_length(next);
        if (length > longest && !goes_on && !number_parse(name, &(double){0}))
            longest = length;
    }
    return longest;
}

static struct node *parse_primary(struct parser *parser)
{
    const char *text = parser_peek(parser);
    size_t length = MAX(longest_known(parser->known, text), name_length(text));
    if (length)
        return take_leaf(parser, NODE_NAME, length, 0);
    if (*text == '(' || *text == '[')
        return parse_brackets(parser, *text == '(');
    if (*text && strchr("`'\"", *text))
        return parse_quoted(parser, text);
    double number;
    const char *end = number_scan(text, &number);
    if (!end) {
        parser_expected(parser, "a name, a number or '('");
        return NULL;
    }
    if (isinf(number))
        return refuse(parser, "this number is too large");
    struct node *node = take_leaf(parser, NODE_NUMBER, (size_t)(end - text), 0);
    node->number = number;
    return node;
}

/* What stands between the brackets may be expressions, or a label of any characters. */
static struct node *parse_index(struct parser *parser, const struct node *base)
{
    const char *inside = parser->source->text + parser->at;
    size_t length = span_outside_brackets(inside, "]"), end = parser->at + length + 1;
    struct list list = {0};
    *PUSH(parser->arena, list.items, list.count) = base;
    if (inside[length] == ']') {
        struct parser trial = *parser;
        trial.status = NULL;
        if (memchr(inside, '#', length) || !parse_list(&trial, "]", false, &list) ||
            trial.at != end)
            list.count = 1;
        parser->at = end;
    } else if (!parse_list(parser, "]", false, &list)) {
        return NULL;
    }
    inside += strspn(inside, " \t");
    const char *close = parser->source->text + parser->at - 1;
    while (close > inside && isblank((unsigned char)close[-1]))
        close--;
    return finish(parser, NODE_INDEX, text_copy(parser->arena, inside, (size_t)(close - inside)),
                  list.count, list.items, base->place.start);
}

static struct node *parse_postfix(struct parser *parser)
{
    struct node *node = parse_primary(parser);
    if (node && node->kind == NODE_NAME && !node->bracketed && parser_accept(parser, "(")) {
        struct list list = {0};
        if (!parse_list(parser, ")", true, &list))
            return NULL;
        node = finish(parser, NODE_CALL, node->text, list.count, list.items, node->place.start);
    }
    while (node && parser_accept(parser, "["))
        node = parse_index(parser, node);
    return node;
}

static struct node *parse_operand(struct parser *parser)
{
    static const char *const prefixes[] = {"-", "+", "!"};
    parser_peek_past_lines(parser);
    size_t start = parser->at;
    for (size_t i = 0; i < LENGTH(prefixes); i++) {
        if (!parser_accept(parser, prefixes[i]))
            continue;
        const struct node *operand = parse_above(parser, operator_precedence(prefixes[i], 1));
        return operand ? finish(parser, NODE_OPERATOR, prefixes[i], 1, &operand, start) : NULL;
    }
    return parse_postfix(parser);
}

/* The binary operator that comes next, and the length of its spelling; or NULL. */
static const char *next_operator(struct parser *parser, size_t *length)
{
    static const char *const spellings[][2] = {
        {"||", "||"},   {"&&", "&"},  {"**", "^"},    {"==", "=="},    {"!=", "!="}, {"<=", "<="},
        {">=", ">="},   {"|", "|"},   {"&", "&"},     {"<", "<"},      {">", ">"},   {"+=", NULL},
        {"+", "+"},     {"-", "-"},   {"*", "*"},     {"/", "/"},      {":", ":"},   {"^", "^"},
        {"%*%", "%*%"}, {"%%", "%%"}, {"%/%", "%/%"}, {"%in%", "%in%"}};
    const char *text = parser_peek(parser);
    for (size_t i = 0; i < LENGTH(spellings); i++) {
        *length = strlen(spellings[i][0]);
        if (text_starts(text, spellings[i][0]))
            return spellings[i][1];
    }
    return NULL;
}

/* An expression whose operators all have at least this precedence. */
static struct node *parse_above(struct parser *parser, int least)
{
    if (++parser->nesting > PARSE_MOST_NESTING)
        return refuse(parser, text_format(parser->arena, "nested deeper than the limit of %d",
                                          PARSE_MOST_NESTING));
    struct node *left = parse_operand(parser);
    size_t length;
    int last = 0;
    for (const char *symbol; left && (symbol = next_operator(parser, &length));) {
        int precedence = operator_precedence(symbol, 2);
        if (precedence < least)
            break;
        if (precedence == PRECEDENCE_COMPARISON && last == precedence)
            return refuse(parser, "comparisons cannot be chained\nwrite a < b & b < c");
        last = precedence;
        parser->at += length;
        const struct node *operands[] = {
            left, parse_above(parser, precedence + (precedence != PRECEDENCE_POWER))};
        if (!operands[1])
            return NULL;
        left = finish(parser, NODE_OPERATOR, symbol, 2, operands, left->place.start);
    }
    parser->nesting--;
    return left;
}

struct node *parser_expression(struct parser *parser)
{
    return parse_above(parser, PRECEDENCE_OR);
}

const struct node *parse_expression(struct arena *arena, const char *text,
                                    const struct strings *known, struct status *status)
{
    struct parser parser;
    if (!parser_start(&parser, arena, NULL, text, known, status))
        return NULL;
    parser.n_open = 1;
    const struct node *node = parser_expression(&parser);
    if (node && *parser_peek(&parser)) {
        parser_expected(&parser, "an operator");
        return NULL;
    }
    return node;
}
