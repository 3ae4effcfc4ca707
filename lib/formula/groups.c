/* (effects | grouping). Both sides are formulas, so that a / b is the groupings a and a:b. */
#include "formula/factor.h"
#include "formula/parts.h"
#include "num/vector.h"

static bool build_effects(struct frame *frame, const struct node *node, const char *prefix,
                          struct group_term *group)
{
    struct terms terms;
    struct regressors effects = {0};
    if (!terms_expand(frame, node, NULL, &terms))
        return false;
    for (size_t i = 0; i < terms.n_variables; i++)
        if (is_group_term(terms.variables[i]))
            return FAIL_AT(terms.variables[i], frame->status,
                           "a group term cannot stand in another\nto nest groups, write (1 | a/b)");
        else if (is_latent_call(terms.variables[i]))
            return FAIL_AT(terms.variables[i], frame->status,
                           "this cannot vary by group\nlet it interact with a factor");
    if (terms.has_intercept) {
        double **ones = frame_allot(frame, 1, node_text(frame->arena, node));
        if (!ones)
            return false;
        vector_fill(frame->n_rows, 1, ones[0]);
        *PUSH(frame->arena, effects.items, effects.count) =
            (struct regressor){"Intercept", .values = ones[0]};
    }
    if (!columns_build(frame, &terms, &effects))
        return false;
    if (!effects.count)
        return FAIL_AT(node, frame->status, "nothing here can vary by group");
    for (size_t j = 0; j < effects.count; j++)
        effects.items[j].name = text_format(frame->arena, "%s%s", prefix, effects.items[j].name);
    group->has_intercept = terms.has_intercept;
    group->n_effects = effects.count;
    group->effects = effects.items;
    return true;
}

/* The mean of a column if zero is farther from its values than they are from each other; or else 0.
 */
static double origin_of(const struct frame *frame, const double *x)
{
    struct interval range = frame_range(frame, x);
    double width = range.upper - range.lower;
    return width > 0 && fmax(range.lower, -range.upper) > width ? vector_mean(frame->n_rows, x) : 0;
}

/* An intercept in the year 0 that is independent of the slope leaves the slope no room to vary, so
 * (year || g) takes them to be uncorrelated among the data. */
static bool find_origins(struct frame *frame, const struct node *node, const char *prefix,
                         struct group_term *group)
{
    if (group->correlated || !group->has_intercept)
        return true;
    const char *name =
        text_format(frame->arena, "origins of %s%s", prefix, node_text(frame->arena, node));
    size_t k = group->n_effects;
    if (frame->fitting) {
        double *origins = NEW(frame->arena, double, k);
        bool any = false;
        for (size_t j = 1; j < k; j++)
            any |= (origins[j] = origin_of(frame, group->effects[j].values)) != 0;
        if (any)
            fitted_constants_keep_numbers(frame->fitted_constants, name, k, origins);
    }
    return !fitted_constants_has(frame->fitted_constants, name) ||
           (group->origins =
                fitted_constants_recall_numbers(frame->fitted_constants, name, k, frame->status));
}

static void note_groupings(struct frame *frame, const struct node *node)
{
    if (node->kind == NODE_NAME && !node->label)
        strings_add(frame->arena, &frame->groupings, node->text);
    bool lists = node_is(node, NODE_CALL, "mm") || node_is(node, NODE_CALL, "gr");
    for (size_t i = 0; lists && i < node->n_children; i++)
        note_groupings(frame, node->children[i]);
}

static bool build_grouping(struct frame *frame, const struct node *node,
                           const struct terms *groupings, const struct formula_term *term,
                           struct group_term *group)
{
    const struct node *parts[TERM_MOST_VARIABLES];
    uint64_t identity = 0; /* the same for a:b and b:a */
    for (size_t i = 0; i < term->count; i++) {
        parts[i] = groupings->variables[term->variables[i]];
        const struct node *operand = factor_operand(parts[i]);
        ptrdiff_t column = frame_find(frame, operand);
        note_groupings(frame, operand);
        identity += hash_text(0, column < 0 ? node_text(frame->arena, operand)
                                            : frame->table->names.items[column]);
    }
    bool special = term->count == 1 && parts[0]->kind == NODE_CALL;
    if (special && text_equal(parts[0]->text, "mm") ? !members_build(frame, parts[0], group)
        : special && text_equal(parts[0]->text, "gr")
            ? !relations_build(frame, parts[0], group)
            : !factor_from_groups(frame, term->count, parts, frame->without_groups,
                                  &group->grouping))
        return false;
    for (size_t j = 0; j < group->n_effects; j++) {
        const char *effect = group->effects[j].name;
        if (!frame_claim(frame, text_format(frame->arena, "%ju|%s", (uintmax_t)identity, effect)))
            return FAIL_AT(node, frame->status,
                           "%s already varies by %s\n(x | g) includes an intercept, and "
                           "(0 + x | g) does not",
                           effect, group->grouping.name);
    }
    return true;
}

bool groups_build(struct frame *frame, const struct node *node, const char *prefix,
                  struct predictor *predictor)
{
    struct group_term group = {0};
    struct terms groupings;
    const struct node *effects = node->children[0];
    if (is_group_term(effects)) {
        const struct node *link = effects->children[1];
        if (effects->bracketed || link->n_children || is_group_term(effects->children[0]) ||
            !text_equal(effects->text, "|") || !text_equal(node->text, "|"))
            return FAIL_AT(node, frame->status,
                           "a group term is (1 + x | g), (1 + x || g) or (1 + x | p | g)");
        group.link = node_text(frame->arena, link);
        effects = effects->children[0];
    }
    if (!build_effects(frame, effects, prefix, &group) ||
        !terms_expand(frame, node->children[1], NULL, &groupings))
        return false;
    if (!groupings.count)
        return FAIL_AT(node->children[1], frame->status, "expected a column to group by");
    group.correlated = text_equal(node->text, "|") && group.n_effects > 1;
    if (!find_origins(frame, effects, prefix, &group))
        return false;
    for (size_t i = 0; i < groupings.count; i++) {
        struct group_term own = group;
        if (!build_grouping(frame, node, &groupings, &groupings.items[i], &own))
            return false;
        *PUSH(frame->arena, predictor->groups, predictor->n_groups) = own;
    }
    return true;
}
