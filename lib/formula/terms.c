#include "formula/terms.h"

#include "lang/constant.h"

#include <string.h>

struct expander {
    struct frame *frame;
    struct arena *scratch;
    const struct strings *dot;
    struct index *variables;
    struct terms *terms;
};

/* Distinct terms, in order. */
struct set {
    struct index *index;
    size_t count, n_interactions;
    struct formula_term *items;
};

/* What a 0 or a 1 does where it stands. */
enum role { ROLE_ADDED, ROLE_REMOVED, ROLE_MULTIPLIED };

static bool expand(struct expander *expander, const struct node *node, enum role role,
                   struct set *set);

bool is_group_term(const struct node *node)
{
    return node_is(node, NODE_OPERATOR, "|") || node_is(node, NODE_OPERATOR, "||");
}

static bool term_has(const struct formula_term *term, uint32_t variable)
{
    for (size_t i = 0; i < term->count; i++)
        if (term->variables[i] == variable)
            return true;
    return false;
}

bool term_within(const struct formula_term *part, uint32_t except, const struct formula_term *whole)
{
    for (size_t i = 0; i < part->count; i++)
        if (part->variables[i] != except && !term_has(whole, part->variables[i]))
            return false;
    return true;
}

static bool term_join(struct expander *expander, const struct node *node, struct formula_term *term,
                      const struct formula_term *other)
{
    for (size_t i = 0; i < other->count; i++) {
        uint32_t variable = other->variables[i];
        if (term_has(term, variable))
            continue;
        if (term->count == TERM_MOST_VARIABLES)
            return FAIL_AT(node, expander->frame->status,
                           "an interaction has more than the limit of %d variables",
                           TERM_MOST_VARIABLES);
        size_t at = term->count++;
        for (; at && term->variables[at - 1] > variable; at--)
            term->variables[at] = term->variables[at - 1];
        term->variables[at] = variable;
    }
    return true;
}

static struct set set_new(const struct expander *expander)
{
    return (struct set){.index = index_new(expander->scratch)};
}

static bool set_has(const struct set *set, const struct formula_term *term)
{
    return index_find(set->index, term, sizeof *term) >= 0;
}

static bool set_add(struct expander *expander, const struct node *node, struct set *set,
                    const struct formula_term *term)
{
    if (index_add(set->index, term, sizeof *term) == set->count) {
        *PUSH(expander->scratch, set->items, set->count) = *term;
        set->n_interactions += term->count > 1;
    }
    size_t count = term->count > 1 ? set->n_interactions : set->count - set->n_interactions;
    size_t most = term->count > 1 ? DESIGN_MOST_COLUMNS : DESIGN_MOST_PLAIN;
    return count <= most || FAIL_AT(node, expander->frame->status,
                                    "this makes more than the limit of %zu terms", most);
}

static bool set_add_all(struct expander *expander, const struct node *node, struct set *set,
                        const struct set *other)
{
    for (size_t i = 0; i < other->count; i++)
        if (!set_add(expander, node, set, &other->items[i]))
            return false;
    return true;
}

static bool set_add_products(struct expander *expander, const struct node *node, struct set *set,
                             const struct set *left, const struct set *right)
{
    for (size_t i = 0; i < left->count; i++) {
        for (size_t j = 0; j < right->count; j++) {
            struct formula_term term = left->items[i];
            if (!term_join(expander, node, &term, &right->items[j]) ||
                !set_add(expander, node, set, &term))
                return false;
        }
    }
    return true;
}

/* Two spellings of a column are one variable. Group terms are never merged, so that a repeated one
 * can be refused. */
static bool add_variable(struct expander *expander, const struct node *node, struct set *set)
{
    struct frame *frame = expander->frame;
    struct terms *terms = expander->terms;
    ptrdiff_t column = frame_find(frame, node);
    const char *key = column >= 0           ? text_format(expander->scratch, "#%td", column)
                      : is_group_term(node) ? text_format(expander->scratch, "|%p", (void *)node)
                                            : node_text(expander->scratch, node);
    size_t number = index_add(expander->variables, key, strlen(key));
    if (number == terms->n_variables)
        *PUSH(frame->arena, terms->variables, terms->n_variables) = node;
    return set_add(expander, node, set, &(struct formula_term){1, {number}});
}

static bool expand_dot(struct expander *expander, const struct node *node, struct set *set)
{
    if (!expander->dot)
        return FAIL_AT(node, expander->frame->status, "'.' cannot stand in a group term");
    for (size_t i = 0; i < expander->dot->count; i++) {
        const char *name = expander->dot->items[i];
        if (!add_variable(expander,
                          node_new(expander->frame->arena, NODE_NAME, name, 0, NULL, node->place),
                          set))
            return false;
    }
    return true;
}

static bool expand_number(struct expander *expander, const struct node *node, enum role role)
{
    if (role == ROLE_MULTIPLIED || (node->number != 0 && node->number != 1))
        return FAIL_AT(node, expander->frame->status,
                       "a number is not a term\nfor arithmetic, use I(), as in I(2 * x)");
    expander->terms->has_intercept = (node->number == 1) == (role == ROLE_ADDED);
    return true;
}

static bool remove_terms(struct expander *expander, const struct node *node, enum role role,
                         struct set *set)
{
    static const enum role opposite[] = {ROLE_REMOVED, ROLE_ADDED, ROLE_MULTIPLIED};
    struct set unwanted = set_new(expander);
    if (!expand(expander, node, opposite[role], &unwanted))
        return false;
    if (!unwanted.count)
        return true;
    struct set kept = set_new(expander);
    for (size_t i = 0; i < set->count; i++)
        if (!set_has(&unwanted, &set->items[i]))
            set_add(expander, node, &kept, &set->items[i]);
    if (kept.count == set->count)
        return FAIL_AT(node, expander->frame->status,
                       "'-' removes a term, but this is not among those before it\n"
                       "for arithmetic, use I(), as in I(a - b)");
    *set = kept;
    return true;
}

static bool expand_power(struct expander *expander, const struct node *node, struct set *set)
{
    struct set base = set_new(expander);
    size_t power;
    if (!expand(expander, node->children[0], ROLE_MULTIPLIED, &base))
        return false;
    if (base.count == 1 && !node_is(node->children[0], NODE_NAME, "."))
        return FAIL_AT(node, expander->frame->status,
                       "'^' crosses the terms of a sum, and would leave this one as it is\n"
                       "for a power, write I(%s)",
                       node_text(expander->scratch, node));
    if (!constant_count(node->children[1], NULL, 1, TERM_MOST_VARIABLES, &power,
                        expander->frame->status))
        return false;
    for (*set = base; power > 1; power--) {
        struct set lower = *set;
        *set = set_new(expander);
        if (!set_add_products(expander, node, set, &base, &lower))
            return false;
    }
    return true;
}

/* a:b and a %in% b are the products; a * b is a + b + a:b; a / b is a, and b within all of a. */
static bool expand_product(struct expander *expander, const struct node *node, struct set *set)
{
    struct set left = set_new(expander), right = set_new(expander);
    if (!expand(expander, node->children[0], ROLE_MULTIPLIED, &left) ||
        !expand(expander, node->children[1], ROLE_MULTIPLIED, &right))
        return false;
    if (strchr("*/", *node->text) && !set_add_all(expander, node, set, &left))
        return false;
    if (*node->text == '*' && !set_add_all(expander, node, set, &right))
        return false;
    for (; *node->text == '/' && left.count > 1; left.count--)
        if (!term_join(expander, node, &left.items[0], &left.items[left.count - 1]))
            return false;
    return set_add_products(expander, node, set, &left, &right);
}

static bool expand_sum(struct expander *expander, const struct node *node, enum role role,
                       struct set *set)
{
    const struct node *last = node->children[node->n_children - 1];
    if (node->n_children == 2 && !expand(expander, node->children[0], role, set))
        return false;
    if (*node->text == '-')
        return remove_terms(expander, last, role, set);
    struct set more = set_new(expander);
    return expand(expander, last, role, &more) && set_add_all(expander, node, set, &more);
}

/* As in brms's 0 + Intercept, unless the fit had such a column. */
static bool is_named_intercept(struct frame *frame, const struct node *node)
{
    return node_is(node, NODE_NAME, "Intercept") && frame_fit_lacked(frame, node);
}

/* The set starts empty. */
static bool expand(struct expander *expander, const struct node *node, enum role role,
                   struct set *set)
{
    if (node->kind == NODE_NUMBER)
        return expand_number(expander, node, role);
    if (node_is(node, NODE_NAME, "."))
        return expand_dot(expander, node, set);
    if (role == ROLE_ADDED && is_named_intercept(expander->frame, node))
        return expander->terms->names_intercept = true;
    if (node->kind != NODE_OPERATOR)
        return add_variable(expander, node, set);
    if (strchr("+-", *node->text))
        return expand_sum(expander, node, role, set);
    if (strchr("*/:", *node->text) ||
        (text_equal(node->text, "%in%") && !node_is_vector(node->children[1])))
        return expand_product(expander, node, set);
    if (*node->text == '^')
        return expand_power(expander, node, set);
    if (!node->bracketed)
        return FAIL_AT(node, expander->frame->status,
                       "a term with '%s' needs parentheses of its own\nas in y ~ x + %s",
                       node->text, is_group_term(node) ? "(1 | g)" : "(z > 0)");
    return add_variable(expander, node, set);
}

bool terms_expand(struct frame *frame, const struct node *formula, const struct strings *dot,
                  struct terms *terms)
{
    struct arena *scratch = arena_new();
    struct expander expander = {frame, scratch, dot, index_new(scratch), terms};
    struct set set = set_new(&expander);
    *terms = (struct terms){.has_intercept = true};
    bool lone_group = is_group_term(formula) && formula->children[0]->kind == NODE_NUMBER;
    bool done = lone_group ? add_variable(&expander, formula, &set)
                           : expand(&expander, formula, ROLE_ADDED, &set);
    terms->has_intercept |= terms->names_intercept;
    for (size_t order = 1; done && order <= TERM_MOST_VARIABLES; order++)
        for (size_t i = 0; i < set.count; i++)
            if (set.items[i].count == order)
                *PUSH(frame->arena, terms->items, terms->count) = set.items[i];
    arena_free(scratch);
    return done;
}
