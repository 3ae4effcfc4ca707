/* The statements that concern time, which the symbol table sets apart. */
#include "model/written/symbols.h"

static bool is_equation(const struct statement *statement)
{
    const struct node *left = statement->left;
    return statement->kind == STATEMENT_ASSIGN &&
           (node_is(left, NODE_CALL, "d") || node_is(left, NODE_CALL, "start") ||
            node_is(left, NODE_CALL, "jump"));
}

static bool check_equation(const struct node *left, struct status *status)
{
    bool jumps = text_equal(left->text, "jump");
    return (left->n_children == 1U + jumps && left->children[0]->kind == NODE_NAME) ||
           FAIL_AT(left, status, "expected the name of one state%s, as in %s(x%s)",
                   jumps ? " and a time" : "", left->text, jumps ? ", 12" : "");
}

static size_t count_for(const struct statements *all, const char *function, const char *state)
{
    size_t count = 0;
    for (const struct statement *at = all->items; at < all->items + all->count; at++)
        count +=
            text_equal(at->left->text, function) && text_equal(at->left->children[0]->text, state);
    return count;
}

static bool check_states(const struct statements *all, struct status *status)
{
    for (const struct statement *at = all->items; at < all->items + all->count; at++) {
        const char *name = at->left->children[0]->text;
        size_t n_starts = count_for(all, "start", name);
        if (!count_for(all, "d", name))
            return FAIL_AT(at->left, status, "%s has no equation\nadd d(%s) = ...", name, name);
        if (n_starts != 1)
            return FAIL_AT(at->left, status, "%s has %s start\ngive it one, by start(%s) = ...",
                           name, n_starts ? "more than one" : "no", name);
    }
    return true;
}

/* The time of a jump stands in a comparison, since the density may have steps in it. */
static struct node *solution_of(struct arena *arena, const struct symbol_table *table)
{
    const struct node **named = NULL;
    size_t count = 0;
    const struct statements *all = &table->equations;
    for (const struct statement *at = all->items; at < all->items + all->count; at++) {
        *PUSH(arena, named, count) = at->right;
        const struct node *last = at->left->children[at->left->n_children - 1];
        *PUSH(arena, named, count) =
            at->left->n_children == 1
                ? last
                : node_new(arena, NODE_OPERATOR, "<", 2, (const struct node *[]){last, last},
                           at->left->place);
    }
    if (table->time)
        *PUSH(arena, named, count) = table->time->right;
    return node_new(arena, NODE_CALL, SOLUTION, count, named, (struct place){0});
}

bool statements_read_time(struct arena *arena, struct statements *statements,
                          struct symbol_table *table, struct status *status)
{
    struct statement *end = statements->items + statements->count;
    for (const struct statement *at = statements->items; at < end; at++) {
        if (at->kind == STATEMENT_TIME && table->time)
            return FAIL_AT(at, status, "a model has one order of time");
        table->time = at->kind == STATEMENT_TIME ? at : table->time;
        if (is_equation(at) && !check_equation(at->left, status))
            return false;
        if (is_equation(at))
            *PUSH(arena, table->equations.items, table->equations.count) = *at;
    }
    const struct node *solution = solution_of(arena, table);
    for (struct statement *at = statements->items; at < end; at++) {
        if (is_equation(at) && text_equal(at->left->text, "d")) {
            struct node *state = COPY(arena, struct node, solution, 1);
            state->number = (double)table->n_states++;
            state->place = at->left->place;
            at->left = at->left->children[0];
            at->right = state;
        } else if (is_equation(at)) {
            *at = (struct statement){STATEMENT_DATA, .place = at->place};
        }
    }
    return check_states(&table->equations, status);
}
