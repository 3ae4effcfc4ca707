/* Trees back to text. */
#include "io/number.h"
#include "lang/parse.h"

#include <string.h>

/* Printing runs twice: first without `out`, to measure. */
struct printer {
    char *out;
    size_t length;
    bool as_name;
};

static void print_node(struct printer *printer, const struct node *node);

static void put(struct printer *printer, const char *text)
{
    if (printer->out)
        stpcpy(printer->out + printer->length, text);
    printer->length += strlen(text);
}

static void put_between(struct printer *printer, const char *before, const char *text,
                        const char *after)
{
    put(printer, before);
    put(printer, text);
    put(printer, after);
}

static const char *blank(const struct printer *printer)
{
    return printer->as_name ? "" : " ";
}

static void print_name(struct printer *printer, const char *name)
{
    const char *quote = printer->as_name || !name[name_length(name)] ? "" : "`";
    put_between(printer, quote, name, quote);
}

static enum precedence precedence_of(const struct node *node)
{
    if (node->kind != NODE_OPERATOR)
        return PRECEDENCE_OPERAND;
    return operator_precedence(node->text, node->n_children);
}

/* A group term keeps its parentheses even where precedence would not need them. */
static void print_operand(struct printer *printer, const struct node *node, int least)
{
    int precedence = precedence_of(node);
    bool enclose = precedence < least || (precedence == PRECEDENCE_OR && node->bracketed);
    put(printer, enclose ? "(" : "");
    print_node(printer, node);
    put(printer, enclose ? ")" : "");
}

static void print_operator(struct printer *printer, const struct node *node)
{
    int precedence = precedence_of(node);
    if (node->n_children == 1) {
        put(printer, node->text);
        print_operand(printer, node->children[0], precedence);
        return;
    }
    bool power = precedence == PRECEDENCE_POWER;
    const char *gap = power || precedence == PRECEDENCE_COLON ? "" : blank(printer);
    print_operand(printer, node->children[0],
                  precedence + (power || precedence == PRECEDENCE_COMPARISON));
    put_between(printer, gap, node->text, gap);
    print_operand(printer, node->children[1], precedence + !power);
}

static void print_list(struct printer *printer, const char *open, const struct node *node,
                       const char *close)
{
    put(printer, open);
    for (size_t i = 0; i < node->n_children; i++) {
        if (i)
            put_between(printer, "", ",", blank(printer));
        if (node->children[i]->label) {
            print_name(printer, node->children[i]->label);
            put_between(printer, blank(printer), "=", blank(printer));
        }
        print_node(printer, node->children[i]);
    }
    put(printer, close);
}

static void print_node(struct printer *printer, const struct node *node)
{
    char number[NUMBER_SIZE];
    const char *quote;
    switch (node->kind) {
    case NODE_NUMBER:
        number_print_exact(number, node->number);
        put(printer, number);
        break;
    case NODE_NAME:
        print_name(printer, node->text);
        break;
    case NODE_STRING:
        quote = strchr(node->text, '"') ? "'" : "\"";
        put_between(printer, quote, node->text, quote);
        break;
    case NODE_OPERATOR:
        print_operator(printer, node);
        break;
    case NODE_CALL:
        print_name(printer, node->text);
        print_list(printer, "(", node, ")");
        break;
    case NODE_VECTOR:
        print_list(printer, "[", node, "]");
        break;
    case NODE_TUPLE:
        print_list(printer, "(", node, ")");
        break;
    case NODE_INDEX:
        print_operand(printer, node->children[0], PRECEDENCE_OPERAND);
        put_between(printer, "[", node->text, "]");
        break;
    }
}

static const char *print(struct arena *arena, const struct node *node, bool as_name)
{
    struct printer measure = {.as_name = as_name};
    print_operand(&measure, node, PRECEDENCE_OR);
    struct printer printer = {.out = NEW(arena, char, measure.length + 1), .as_name = as_name};
    print_operand(&printer, node, PRECEDENCE_OR);
    return printer.out;
}

const char *node_text(struct arena *arena, const struct node *node)
{
    return print(arena, node, false);
}

const char *node_name(struct arena *arena, const struct node *node)
{
    return print(arena, node, true);
}

static const char *optional_text(struct arena *arena, const struct node *node)
{
    return node ? node_text(arena, node) : "";
}

const char *statement_text(struct arena *arena, const struct statement *statement)
{
    const char *left = optional_text(arena, statement->left);
    const char *right = optional_text(arena, statement->right);
    switch (statement->kind) {
    case STATEMENT_TILDE:
        if (!statement->lower && !statement->upper)
            return text_format(arena, "%s ~ %s", left, right);
        return text_format(arena, "%s ~ %s T[%s, %s]", left, right,
                           optional_text(arena, statement->lower),
                           optional_text(arena, statement->upper));
    case STATEMENT_ASSIGN:
        return text_format(arena, "%s = %s", left, right);
    case STATEMENT_TARGET:
        return text_format(arena, "%s += %s", statement->is_loss ? "loss" : "target", right);
    case STATEMENT_TIME:
        return text_format(arena, "time %s%s%s", right, statement->left ? " by " : "", left);
    case STATEMENT_DATA: {
        struct strings names = {0};
        for (size_t i = 0; i < statement->names.count; i++) {
            struct node name = {.kind = NODE_NAME, .text = statement->names.items[i]};
            strings_add(arena, &names, node_text(arena, &name));
        }
        return text_format(arena, "data %s", strings_join(arena, &names, ", ", names.count));
    }
    default:
        return right;
    }
}
