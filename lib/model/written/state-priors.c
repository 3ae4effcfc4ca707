/* A prior that looks back, x[t] ~ normal(m, s), is spelt by its steps:
 *
 *     x_step[t] ~ normal(0, 1);  `x by row` = m + s * x_step[t];  x[t] = `x by row`
 *
 * and all that read x read the second. A recurrence can then draw it, forecast it and plan it. */
#include "model/written/symbols.h"

#include "calc/reduction.h"
#include "graph/prior.h"

/* `seen` has an item for each statement. */
static bool looks_back(const struct statements *all, const struct node *node, bool *seen)
{
    bool found = is_lag(node);
    for (size_t i = 0; node->kind == NODE_NAME && !found && i < all->count; i++) {
        const struct statement *other = &all->items[i];
        if (!seen[i] && other->kind == STATEMENT_ASSIGN &&
            node_is(other->left, NODE_NAME, node->text)) {
            seen[i] = true;
            found = looks_back(all, other->right, seen);
        }
    }
    for (size_t i = 0; !found && node->kind != NODE_INDEX && i < node->n_children; i++)
        found = looks_back(all, node->children[i], seen);
    return found;
}

struct respelling {
    struct arena *arena;
    const struct node *left;
    const char *by_row;
};

static const struct node *name_at(struct arena *arena, const char *text, struct place place)
{
    return node_new(arena, NODE_NAME, text, 0, NULL, place);
}

/* One element, or a function of them all, still means the stored values. */
static const struct node *respell(const struct respelling *how, const struct node *node)
{
    if (!node)
        return NULL;
    const struct node *name = node->kind == NODE_INDEX ? node->children[0] : node;
    if (node_is(name, NODE_NAME, how->left->children[0]->text) &&
        (node == name ||
         text_equal(node_name(how->arena, node), node_name(how->arena, how->left)))) {
        struct node *renamed = node_new(how->arena, NODE_NAME, how->by_row, 0, NULL, node->place);
        renamed->label = node->label;
        return renamed;
    }
    if (!node->n_children || node->kind == NODE_INDEX || reduction_find(node, NULL))
        return node;
    struct node *copy = COPY(how->arena, struct node, node, 1);
    copy->children = NEW(how->arena, const struct node *, node->n_children);
    for (size_t i = 0; i < node->n_children; i++)
        copy->children[i] = respell(how, node->children[i]);
    return copy;
}

static const struct node *operate(struct arena *arena, const char *symbol, const struct node *a,
                                  const struct node *b)
{
    struct node *bare[] = {COPY(arena, struct node, a, 1), COPY(arena, struct node, b, 1)};
    bare[0]->label = bare[1]->label = NULL;
    return node_new(arena, NODE_OPERATOR, symbol, 2, (const struct node *[]){bare[0], bare[1]},
                    a->place);
}

/* The last two of the arguments are the location and the scale. */
static void spell(struct arena *arena, struct statements *all, size_t number,
                  const struct dist *dist, const struct node **arguments)
{
    struct statement prior = all->items[number], by_row = prior, kept = prior;
    const char *name = prior.left->children[0]->text;
    struct respelling how = {arena, prior.left, text_format(arena, "%s by row", name)};
    struct node *step = COPY(arena, struct node, prior.left, 1);
    step->children = COPY(arena, const struct node *, step->children, step->n_children);
    step->children[0] = name_at(arena, text_format(arena, "%s_step", name), step->place);
    size_t n = dist->n_arguments;
    bool on_logs = text_equal(dist->name, "lognormal");
    const struct node *value =
        operate(arena, "+", arguments[n - 2], operate(arena, "*", arguments[n - 1], step));
    for (size_t k = 0; k < 2; k++) {
        struct node *standard = node_new(arena, NODE_NUMBER, k ? "1" : "0", 0, NULL, step->place);
        standard->number = (double)k;
        arguments[n - 2 + k] = standard;
    }
    all->items[number].left = step;
    all->items[number].right = node_new(arena, NODE_CALL, on_logs ? "normal" : dist->name, n,
                                        arguments, prior.right->place);
    by_row.kind = kept.kind = STATEMENT_ASSIGN;
    by_row.left = kept.right = name_at(arena, how.by_row, prior.left->place);
    by_row.right = on_logs ? node_new(arena, NODE_CALL, "exp", 1, &value, value->place) : value;
    *PUSH(arena, all->items, all->count) = by_row;
    for (struct statement *at = all->items; at < all->items + all->count; at++) {
        at->right = respell(&how, at->right);
        at->lower = respell(&how, at->lower);
        at->upper = respell(&how, at->upper);
    }
    *PUSH(arena, all->items, all->count) = kept;
}

void statements_spell_steps(struct arena *arena, struct statements *all)
{
    bool has_time = false;
    for (size_t i = 0; i < all->count; i++)
        has_time |= all->items[i].kind == STATEMENT_TIME;
    for (size_t i = 0; has_time && i < all->count; i++) {
        const struct statement *at = &all->items[i];
        if (at->kind != STATEMENT_TILDE || at->left->kind != NODE_INDEX || at->lower || at->upper ||
            at->left->n_children < 2 || at->left->children[1]->kind != NODE_NAME ||
            !looks_back(all, at->right, NEW(arena, bool, all->count)))
            continue;
        const struct node *arguments[DIST_ARGUMENTS];
        const struct dist *dist = distribution_parse(at->right, arguments, &(struct status){0});
        if (dist && has_location_and_scale(dist))
            spell(arena, all, i, dist, arguments);
    }
}
