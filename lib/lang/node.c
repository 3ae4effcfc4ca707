#include "lang/node.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { CONTEXT_BYTES = 60 }; /* of the line, shown on each side of a place */

struct node *node_new(struct arena *arena, enum node_kind kind, const char *text, size_t n_children,
                      const struct node *const *children, struct place place)
{
    struct node *node = NEW(arena, struct node, 1);
    *node = (struct node){.kind = kind, .text = text, .n_children = n_children, .place = place};
    if (n_children)
        node->children = COPY(arena, const struct node *, children, n_children);
    for (size_t i = 0; i < n_children; i++)
        node->height = MAX(node->height, children[i]->height + 1);
    return node;
}

enum precedence operator_precedence(const char *text, size_t n_operands)
{
    if (n_operands == 1)
        return *text == '!' ? PRECEDENCE_NOT : PRECEDENCE_SIGN;
    switch (*text) {
    case '|':
        return PRECEDENCE_OR;
    case '&':
        return PRECEDENCE_AND;
    case '+':
    case '-':
        return PRECEDENCE_SUM;
    case '*':
    case '/':
        return PRECEDENCE_PRODUCT;
    case '%':
        return PRECEDENCE_MATRIX;
    case ':':
        return PRECEDENCE_COLON;
    case '^':
        return PRECEDENCE_POWER;
    default:
        return PRECEDENCE_COMPARISON;
    }
}

size_t name_length(const char *text)
{
    const unsigned char *c = (const unsigned char *)text;
    if (isdigit(c[c[0] == '.']))
        return 0;
    size_t length = 0;
    while (c[length] >= 0x80 || isalnum(c[length]) || c[length] == '_' || c[length] == '.')
        length++;
    return length;
}

bool node_is(const struct node *node, enum node_kind kind, const char *text)
{
    return node->kind == kind && text_equal(node->text, text);
}

bool node_is_vector(const struct node *node)
{
    return node->kind == NODE_VECTOR || node_is(node, NODE_CALL, "c");
}

const struct node *node_find_call(const struct node *node, const char *function)
{
    if (node_is(node, NODE_CALL, function))
        return node;
    const struct node *found = NULL;
    for (size_t i = 0; !found && i < node->n_children; i++)
        found = node_find_call(node->children[i], function);
    return found;
}

void node_visit_names(const struct node *node,
                      void (*visit)(void *context, const struct node *name), void *context)
{
    if (node->kind == NODE_NAME)
        visit(context, node);
    for (size_t i = 0; i < node->n_children; i++)
        node_visit_names(node->children[i], visit, context);
}

static bool match_label(const struct node *call, const struct node *argument,
                        const char *const *names, const struct node **arguments,
                        struct status *status)
{
    struct suggestion nearest = {.wanted = argument->label};
    for (size_t k = 0; names[k]; k++) {
        if (text_equal(names[k], argument->label)) {
            if (arguments[k])
                return FAIL_AT(argument, status, "'%s' is given twice", names[k]);
            arguments[k] = argument;
            return true;
        }
        suggestion_offer(&nearest, names[k]);
    }
    return FAIL_AT(argument, status, "%s() has no argument '%s'%s", call->text, argument->label,
                   suggestion_text(&nearest));
}

bool node_arguments(const struct node *call, const char *const *names, size_t n_required,
                    const struct node **arguments, struct status *status)
{
    size_t n_names = 0;
    while (names[n_names])
        arguments[n_names++] = NULL;
    for (size_t i = 0; i < call->n_children; i++)
        if (call->children[i]->label &&
            !match_label(call, call->children[i], names, arguments, status))
            return false;
    for (size_t i = 0, k = 0; i < call->n_children; i++) {
        if (call->children[i]->label)
            continue;
        while (k < n_names && arguments[k])
            k++;
        if (k == n_names)
            return FAIL_AT(call->children[i], status, "%s() takes %s%zu argument%s", call->text,
                           n_required < n_names ? "at most " : "", n_names,
                           n_names == 1 ? "" : "s");
        arguments[k] = call->children[i];
    }
    for (size_t k = 0; k < n_required; k++)
        if (!arguments[k])
            return FAIL_AT(call, status, "%s() lacks its argument '%s'", call->text, names[k]);
    return true;
}

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

/* The place's line, cut short if it is long, and under it a line of marks. */
static void draw_place(const struct place *place, char *line, char *marks)
{
    const char *text = place->source->text;
    size_t from = place->start, to = place->start;
    while (from && text[from - 1] != '\n' && place->start - from < CONTEXT_BYTES)
        from--;
    while (text[to] && text[to] != '\n' && to - place->start < CONTEXT_BYTES)
        to++;
    while (from < place->start && continues_character(text[from]))
        from++;
    while (to > place->start && continues_character(text[to]))
        to--;
    for (size_t i = from; i < to; i++) {
        *line++ = iscntrl((unsigned char)text[i]) ? ' ' : text[i];
        if (i < place->end && !continues_character(text[i]))
            *marks++ = i < place->start ? ' ' : '^';
    }
    if (MIN(to, place->end) == place->start)
        *marks = '^';
}

void place_fail(const struct place *place, struct status *status, const char *format, ...)
{
    char message[sizeof status->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    if (!place->source) {
        status_set(status, STATUS_FAILED, "%s", message);
        return;
    }
    char line[2 * CONTEXT_BYTES + 1] = "", marks[2 * CONTEXT_BYTES + 1] = "";
    draw_place(place, line, marks);
    const char *remedy = strchrnul(message, '\n');
    status_set(status, STATUS_FAILED, "%.*s\n  %s\n  %s%s", (int)(remedy - message), message, line,
               marks, remedy);
    if (place->source->file) {
        size_t number = 1;
        for (size_t i = 0; i < place->start; i++)
            number += place->source->text[i] == '\n';
        status_prefix(status, "%s:%zu", place->source->file, number);
    }
}
