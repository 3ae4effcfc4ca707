#include "formula/factor.h"

#include "formula/levels.h"
#include "io/number.h"
#include "num/sort.h"

#include <math.h>
#include <string.h>

struct distinct distinct_values(struct arena *arena, size_t n, const double *values)
{
    struct arena *scratch = arena_new();
    double *keys = NEW(scratch, double, n);
    uint32_t *order = NEW(scratch, uint32_t, n);
    for (size_t i = 0; i < n; i++)
        keys[i] = isnan(values[i]) ? INFINITY : values[i];
    struct distinct distinct = {0, NEW(arena, double, n), NEW(arena, uint32_t, n)};
    sorter_run(sorter_new(scratch, n), n, keys, distinct.values, order);
    for (size_t i = 0; i < n; i++) {
        double value = distinct.values[i];
        if (value < INFINITY && (!distinct.count || value > distinct.values[distinct.count - 1]))
            distinct.values[distinct.count++] = value;
        distinct.position[order[i]] = value < INFINITY ? distinct.count - 1 : LEVEL_MISSING;
    }
    arena_free(scratch);
    return distinct;
}

void distinct_release(struct distinct *distinct)
{
    arena_release(distinct->values);
    arena_release(distinct->position);
}

static const char *constant_name(struct frame *frame, const char *role, const struct node *node)
{
    return text_format(frame->arena, "%s of %s", role, node_text(frame->arena, node));
}

bool factor_is_meant(struct frame *frame, const struct node *node, bool *meant)
{
    if ((*meant = is_factor_call(node)))
        return true;
    enum column_kind kind = COLUMN_NUMBERS;
    if (frame->fitting && !frame_kind(frame, node, &kind))
        return false;
    *meant = kind != COLUMN_NUMBERS ||
             fitted_constants_has(frame->fitted_constants, constant_name(frame, "labels", node));
    return true;
}

/* Number the found levels as the fit does, appending those it lacks. Levels that no row has are
 * passed over, unless the fit has them declared. */
static void match_levels(struct frame *frame, struct found *found, struct strings *levels)
{
    struct arena *scratch = arena_new();
    struct index *fitted = index_new(scratch);
    for (size_t k = 0; k < levels->count; k++)
        index_add(fitted, levels->items[k], strlen(levels->items[k]));
    bool *occurs = NEW(scratch, bool, found->levels.count);
    for (size_t row = 0; row < frame->n_rows; row++)
        if (found->level[row] != LEVEL_MISSING)
            occurs[found->level[row]] = true;
    uint32_t *number = NEW(scratch, uint32_t, found->levels.count);
    for (size_t k = 0; k < found->levels.count; k++) {
        const char *label = found->levels.items[k];
        ptrdiff_t known = index_find(fitted, label, strlen(label));
        number[k] = known < 0 ? levels->count : (size_t)known;
        if (known < 0 && (occurs[k] || (found->declared && frame->fitting)))
            strings_add(frame->arena, levels, label);
    }
    for (size_t row = 0; row < frame->n_rows; row++)
        if (found->level[row] != LEVEL_MISSING)
            found->level[row] = number[found->level[row]];
    arena_free(scratch);
}

static bool settle(struct frame *frame, const char *name, struct found *found,
                   struct grouping *factor)
{
    struct strings fitted = {0};
    if (!frame->fitting &&
        !fitted_constants_recall(frame->fitted_constants, name, &fitted, frame->status))
        return false;
    for (size_t k = 0; k < fitted.count; k++)
        strings_add(frame->arena, &factor->levels, fitted.items[k]);
    match_levels(frame, found, &factor->levels);
    if (frame->fitting)
        fitted_constants_keep(frame->fitted_constants, name, factor->levels);
    factor->n_fitted = frame->fitting ? factor->levels.count : fitted.count;
    factor->level = found->level;
    return true;
}

static bool settle_closed(struct frame *frame, const char *role, const struct node *node,
                          struct found *found, struct grouping *factor)
{
    *factor = (struct grouping){.name = node_name(frame->arena, node)};
    if (!settle(frame, constant_name(frame, role, node), found, factor))
        return false;
    struct strings fitted = {factor->n_fitted, factor->levels.items};
    for (size_t row = 0; row < frame->n_rows; row++)
        if (factor->level[row] != LEVEL_MISSING && factor->level[row] >= fitted.count)
            return FAIL_IN_ROW(frame, row,
                               "%s has the level '%s', which the fit never saw\n"
                               "its levels are %s",
                               factor->name, factor->levels.items[factor->level[row]],
                               strings_join(frame->arena, &fitted, ", ", 8));
    return true;
}

bool factor_from_labels(struct frame *frame, const struct node *node, struct grouping *factor)
{
    struct found found;
    return levels_find(frame, node, &found) && settle_closed(frame, "labels", node, &found, factor);
}

bool factor_from_values(struct frame *frame, const struct node *node, struct grouping *factor)
{
    struct found found;
    return levels_of_values(frame, node, &found) &&
           settle_closed(frame, "values", node, &found, factor);
}

static bool has_logical_value(struct frame *frame, const struct node *node)
{
    static const char *const operators[] = {
        "<", "<=", ">", ">=", "==", "!=", "&", "|", "!", "%in%"};
    if (node_is(node, NODE_CALL, "I") && node->n_children == 1) {
        enum column_kind kind;
        return has_logical_value(frame, node->children[0]) ||
               (frame_kind(frame, node->children[0], &kind) && kind == COLUMN_LOGICAL);
    }
    for (size_t i = 0; i < LENGTH(operators); i++)
        if (node_is(node, NODE_OPERATOR, operators[i]))
            return true;
    return false;
}

bool factor_is_logical(struct frame *frame, const struct node *node)
{
    const struct fitted_constants *settled = frame_earlier(frame);
    return settled ? fitted_constants_has(settled, constant_name(frame, "truth", node))
                   : has_logical_value(frame, node);
}

bool factor_from_logical(struct frame *frame, const struct node *node, struct grouping *factor)
{
    const double *values = frame_evaluate(frame, node);
    if (!values)
        return false;
    uint32_t *level = NEW(frame->arena, uint32_t, frame->n_rows);
    for (size_t row = 0; row < frame->n_rows; row++)
        level[row] = values[row] != 0;
    *factor = (struct grouping){node_name(frame->arena, node),
                                text_split(frame->arena, "FALSE,TRUE", ','), 2, level};
    fitted_constants_keep(frame->fitted_constants, constant_name(frame, "truth", node),
                          factor->levels);
    return true;
}

struct strings factor_fitted_levels(struct frame *frame, const struct node *node)
{
    struct strings levels;
    struct status ignored = {0};
    if (!fitted_constants_recall(frame->fitted_constants, constant_name(frame, "labels", node),
                                 &levels, &ignored))
        fitted_constants_recall(frame->fitted_constants, constant_name(frame, "values", node),
                                &levels, &ignored);
    return levels;
}

const double *factor_scores(struct frame *frame, const struct strings *levels)
{
    double *scores = NEW(frame->arena, double, levels->count);
    for (size_t k = 0; k < levels->count; k++)
        if (!number_parse(levels->items[k], &scores[k]) || !isfinite(scores[k]))
            return NULL;
    bool usable = levels->count &&
                  !fitted_constants_has(frame->fitted_constants, "numbered categories") &&
                  distinct_values(frame->arena, levels->count, scores).count == levels->count;
    return usable ? scores : NULL;
}

bool factor_is_ordered(const struct frame *frame, const struct node *node,
                       const struct grouping *factor)
{
    ptrdiff_t column = frame_find(frame, factor_operand(node));
    if (levels_are_ranked(node) || (column >= 0 && frame->columns[column].labels.declared))
        return true;
    for (size_t k = 0; k < factor->levels.count; k++)
        if (!number_parse(factor->levels.items[k], &(double){0}))
            return false;
    return true;
}

/* The keys of a label's parts, if it joins those of several columns. */
static const char *joint_key(struct arena *arena, const char *label)
{
    struct strings parts = text_split(arena, label, ':');
    for (size_t i = 0; i < parts.count; i++)
        parts.items[i] = label_key(arena, parts.items[i]);
    return strings_join(arena, &parts, ":", parts.count);
}

/* A fitted group in another spelling would be predicted as a new one. */
static bool check_new_labels(struct frame *frame, const struct grouping *grouping, bool as_written)
{
    struct arena *scratch = arena_new();
    struct index *keys = index_new(scratch);
    const char **labels = grouping->levels.items,
               **first = NEW(scratch, const char *, grouping->levels.count);
    bool fine = true;
    for (size_t k = 0; fine && k < grouping->levels.count; k++) {
        const char *key = joint_key(scratch, labels[k]);
        const char **fitted = &first[index_add(keys, key, strlen(key))];
        if (k < grouping->n_fitted)
            *fitted = labels[k];
        else if (*fitted && !(as_written && label_likeness(labels[k], *fitted) == ALIKE_AS_WORDS))
            fine = FAIL(frame->status,
                        "%s: %s has the label '%s' where the fit had '%s'\n"
                        "spell them alike; or if it is a new group, give it another name",
                        frame->table->name, grouping->name, labels[k], *fitted);
    }
    arena_free(scratch);
    return fine;
}

static void count_new_labels(struct frame *frame, const struct grouping *grouping)
{
    enum { SHOWN = 4 };
    struct strings fresh = {grouping->levels.count - grouping->n_fitted,
                            grouping->levels.items + grouping->n_fitted};
    size_t n_rows = 0;
    for (size_t row = 0; row < frame->n_rows; row++)
        n_rows +=
            grouping->level[row] != LEVEL_MISSING && grouping->level[row] >= grouping->n_fitted;
    if (frame_claim(frame, text_format(frame->arena, "new labels of %s", grouping->name)))
        note(frame->status, "%s: %zu of %zu rows have a new label of %s, unseen by the fit: %s",
             frame->table->name, n_rows, frame->n_rows, grouping->name,
             strings_join(frame->arena, &fresh, ", ", SHOWN));
}

static bool take_new_labels(struct frame *frame, const struct grouping *grouping, bool as_written)
{
    if (grouping->levels.count == grouping->n_fitted)
        return true;
    if (!check_new_labels(frame, grouping, as_written))
        return false;
    count_new_labels(frame, grouping);
    return true;
}

bool factor_from_groups(struct frame *frame, size_t n_nodes, const struct node *const *nodes,
                        bool unread, struct grouping *grouping)
{
    struct found *parts = NEW(frame->arena, struct found, n_nodes);
    struct strings names = {0};
    bool as_written = false;
    for (size_t i = 0; i < n_nodes; i++) {
        const struct node *operand = factor_operand(nodes[i]);
        as_written |= operand != nodes[i];
        if (!unread && !levels_find(frame, nodes[i], &parts[i]))
            return false;
        strings_add(frame->arena, &names, node_name(frame->arena, operand));
    }
    *grouping = (struct grouping){.name = strings_join(frame->arena, &names, ":", n_nodes)};
    const char *name = text_format(frame->arena, "groups of %s", grouping->name);
    struct found found = n_nodes > 1 && !unread ? levels_cross(frame, n_nodes, parts) : parts[0];
    if (unread) {
        found.level = NEW(frame->arena, uint32_t, frame->n_rows);
        if (!fitted_constants_recall(frame->fitted_constants, name, &found.levels, frame->status) ||
            !found.levels.count)
            return fitted_constants_damaged(name, frame->status);
    }
    if (!settle(frame, name, &found, grouping))
        return false;
    return take_new_labels(frame, grouping, as_written);
}

bool factor_occurring(struct frame *frame, const struct node *node, struct strings *levels)
{
    struct found found;
    if (!levels_find(frame, node, &found))
        return false;
    match_levels(frame, &found, levels);
    return true;
}

bool factor_within(struct frame *frame, const struct node *node, struct strings levels,
                   const char *table, struct grouping *grouping)
{
    struct found found;
    if (!levels_find(frame, node, &found))
        return false;
    *grouping = (struct grouping){node_name(frame->arena, factor_operand(node)),
                                  .n_fitted = levels.count, found.level};
    for (size_t k = 0; k < levels.count; k++)
        strings_add(frame->arena, &grouping->levels, levels.items[k]);
    found.declared = false;
    match_levels(frame, &found, &grouping->levels);
    for (size_t row = 0; row < frame->n_rows; row++)
        if (found.level[row] >= levels.count)
            return FAIL_IN_ROW(frame, row, "%s has the label '%s', which %s lacks\nit has %s",
                               grouping->name, grouping->levels.items[found.level[row]], table,
                               strings_join(frame->arena, &levels, ", ", 8));
    return true;
}

bool factor_from_members(struct frame *frame, size_t n_nodes, const struct node *const *nodes,
                         struct grouping *grouping, struct member *members)
{
    const char *name = text_format(frame->arena, "groups of %s", grouping->name);
    for (size_t i = 0; i < n_nodes; i++) {
        struct found found = {0};
        if (frame->without_groups)
            found.level = NEW(frame->arena, uint32_t, frame->n_rows);
        else if (!levels_find(frame, nodes[i], &found))
            return false;
        if (frame->without_groups && !i &&
            (!fitted_constants_recall(frame->fitted_constants, name, &found.levels,
                                      frame->status) ||
             !found.levels.count))
            return fitted_constants_damaged(name, frame->status);
        if (!i && !settle(frame, name, &found, grouping))
            return false;
        if (i && !frame->without_groups)
            match_levels(frame, &found, &grouping->levels);
        members[i].level = found.level;
    }
    if (frame->fitting) {
        fitted_constants_keep(frame->fitted_constants, name, grouping->levels);
        grouping->n_fitted = grouping->levels.count;
    }
    return take_new_labels(frame, grouping, false);
}
