#include "formula/levels.h"

#include "io/number.h"
#include "lang/constant.h"
#include "num/vector.h"

#include <math.h>
#include <string.h>

enum { MOST_BINS = 5000 };

bool levels_of_values(struct frame *frame, const struct node *node, struct found *found)
{
    const double *values = frame_evaluate(frame, node);
    if (!values)
        return false;
    struct distinct distinct = distinct_values(frame->arena, frame->n_rows, values);
    const char **labels = NEW(frame->arena, const char *, distinct.count);
    for (size_t k = 0; k < distinct.count; k++)
        labels[k] = number_text(frame->arena, distinct.values[k]);
    *found = (struct found){{distinct.count, labels}, distinct.position, false};
    arena_release(distinct.values);
    return true;
}

static bool levels_of_column(struct frame *frame, size_t column, bool as_written,
                             struct found *found)
{
    const struct labels *labels = frame_labels(frame, column);
    const char *check = text_format(frame->arena, "spellings %zu %d", column, as_written);
    if (!labels ||
        (frame->fitting && frame_claim(frame, check) &&
         !table_check_spellings(frame->table, column, labels, as_written, frame->status)))
        return false;
    *found = (struct found){labels->levels, NEW(frame->arena, uint32_t, frame->n_rows),
                            labels->declared};
    for (size_t row = 0; row < frame->n_rows; row++)
        found->level[row] =
            labels->codes[row] == LABEL_MISSING ? LEVEL_MISSING : (uint32_t)labels->codes[row];
    return true;
}

/* Inside a call, labels that differ only in case are meant to differ. */
static bool levels_within(struct frame *frame, const struct node *node, struct found *found)
{
    ptrdiff_t column = frame_find(frame, node);
    return column < 0 ? levels_find(frame, node, found)
                      : levels_of_column(frame, (size_t)column, true, found);
}

/* A backslash before each colon and backslash keeps joined labels distinct. */
static char *append_escaped(char *end, const char *label)
{
    for (; *label; *end++ = *label++)
        if (*label == ':' || *label == '\\')
            *end++ = '\\';
    return end;
}

static const char *join_labels(struct arena *arena, size_t n_parts, const struct found *parts,
                               size_t row)
{
    size_t size = 0;
    for (size_t i = 0; i < n_parts; i++)
        size += 2 * strlen(parts[i].levels.items[parts[i].level[row]]) + 1;
    char *label = NEW(arena, char, size), *end = label;
    for (size_t i = 0; i < n_parts; i++)
        end = append_escaped(stpcpy(end, i ? ":" : ""), parts[i].levels.items[parts[i].level[row]]);
    return label;
}

struct found levels_cross(struct frame *frame, size_t n_parts, const struct found *parts)
{
    size_t n = frame->n_rows;
    double *pairs = NEW(frame->arena, double, n);
    struct distinct cells = {.position = COPY(frame->arena, uint32_t, parts[0].level, n)};
    for (size_t i = 1; i < n_parts; i++) {
        for (size_t row = 0; row < n; row++)
            pairs[row] =
                (double)cells.position[row] * (double)parts[i].levels.count + parts[i].level[row];
        distinct_release(&cells);
        cells = distinct_values(frame->arena, n, pairs);
    }
    arena_release(pairs);
    arena_release(cells.values);
    const char **labels = NEW(frame->arena, const char *, cells.count);
    for (size_t row = 0; row < n; row++)
        if (!labels[cells.position[row]])
            labels[cells.position[row]] = join_labels(frame->arena, n_parts, parts, row);
    return (struct found){{cells.count, labels}, cells.position, false};
}

/* "a", c("a", "b") or 1:3, with numbers as their labels. */
static bool read_labels(struct frame *frame, const struct node *node, struct strings *labels)
{
    size_t first, last;
    double number;
    if (node->kind == NODE_STRING) {
        strings_add(frame->arena, labels, node->text);
    } else if (node_is_vector(node)) {
        for (size_t i = 0; i < node->n_children; i++)
            if (!read_labels(frame, node->children[i], labels))
                return false;
    } else if (node_is(node, NODE_OPERATOR, ":")) {
        if (!constant_count(node->children[0], NULL, 0, MOST_BINS, &first, frame->status) ||
            !constant_count(node->children[1], NULL, first, MOST_BINS, &last, frame->status))
            return false;
        for (; first <= last; first++)
            strings_add(frame->arena, labels, number_text(frame->arena, (double)first));
    } else if (constant_number(node, &frame->scope, &number, frame->status)) {
        strings_add(frame->arena, labels, number_text(frame->arena, number));
    } else {
        return false;
    }
    return true;
}

static bool check_distinct(struct frame *frame, const struct node *node,
                           const struct strings *labels)
{
    for (size_t k = 0; k < labels->count; k++)
        if (strings_find(labels, labels->items[k]) < (ptrdiff_t)k)
            return FAIL_AT(node, frame->status, "'%s' is given twice", labels->items[k]);
    return true;
}

static bool reorder(struct frame *frame, const struct node *call, struct strings order,
                    struct found *found)
{
    ptrdiff_t *number = NEW(frame->arena, ptrdiff_t, found->levels.count);
    for (size_t k = 0; k < found->levels.count; k++)
        number[k] = strings_find(&order, found->levels.items[k]);
    for (size_t row = 0; row < frame->n_rows; row++) {
        uint32_t level = found->level[row];
        if (level != LEVEL_MISSING && number[level] < 0)
            return FAIL_IN_ROW(frame, row, "'%s' is not among the levels of %s",
                               found->levels.items[level], node_text(frame->arena, call));
        found->level[row] = level == LEVEL_MISSING ? level : (uint32_t)number[level];
    }
    found->levels = order;
    return true;
}

static bool relabel(struct frame *frame, const struct node *node, struct found *found)
{
    size_t count = found->levels.count;
    if (!node)
        return true;
    found->levels = (struct strings){0};
    return read_labels(frame, node, &found->levels) &&
           check_distinct(frame, node, &found->levels) &&
           (found->levels.count == count ||
            FAIL_AT(node, frame->status, "wanted %zu labels, one for each level", count));
}

static bool find_factor(struct frame *frame, const struct node *call, struct found *found)
{
    enum { X, LEVELS, LABELS, ORDERED, N_ARGUMENTS };
    static const char *const names[] = {"x", "levels", "labels", "ordered", NULL};
    const struct node *arguments[N_ARGUMENTS];
    struct strings order = {0};
    if (!node_arguments(call, names, 1, arguments, frame->status) ||
        !levels_within(frame, arguments[X], found))
        return false;
    if (!arguments[LEVELS]) /* other rows might have other levels, and so other labels */
        return !arguments[LABELS] ||
               FAIL_AT(arguments[LABELS], frame->status, "labels need their levels too");
    found->declared = true;
    return read_labels(frame, arguments[LEVELS], &order) &&
           check_distinct(frame, arguments[LEVELS], &order) && reorder(frame, call, order, found) &&
           relabel(frame, arguments[LABELS], found);
}

static bool find_relevelled(struct frame *frame, const struct node *call, struct found *found)
{
    const struct node *arguments[2];
    if (!node_arguments(call, (const char *[]){"x", "ref", NULL}, 2, arguments, frame->status) ||
        !levels_within(frame, arguments[0], found))
        return false;
    const struct node *base = arguments[1];
    if (base->kind != NODE_STRING)
        return FAIL_AT(base, frame->status, "give the label in quotes, as in ref = \"%s\"",
                       found->levels.count ? found->levels.items[0] : "a");
    if (!frame_earlier(frame) && strings_find(&found->levels, base->text) < 0)
        return FAIL_AT(base, frame->status, "there is no such level\nthe levels are %s",
                       strings_join(frame->arena, &found->levels, ", ", 8));
    struct strings order = {0};
    strings_add(frame->arena, &order, base->text);
    for (size_t k = 0; k < found->levels.count; k++)
        if (!text_equal(found->levels.items[k], base->text))
            strings_add(frame->arena, &order, found->levels.items[k]);
    return reorder(frame, call, order, found);
}

static bool find_interaction(struct frame *frame, const struct node *call, struct found *found)
{
    struct found *parts = NEW(frame->arena, struct found, call->n_children);
    for (size_t i = 0; i < call->n_children; i++) {
        if (call->children[i]->label)
            return FAIL_AT(call->children[i], frame->status,
                           "interaction() takes only factors, and drops the empty cells");
        if (!levels_find(frame, call->children[i], &parts[i]))
            return false;
    }
    *found = levels_cross(frame, call->n_children, parts);
    return true;
}

/* Equal bins, of which the outer two reach a thousandth of the range beyond the data. */
static bool learn_breaks(struct frame *frame, const struct node *node, const char *name,
                         const double *x)
{
    size_t count;
    if (!constant_count(node, &frame->scope, 2, MOST_BINS, &count, frame->status))
        return false;
    struct interval range = frame_range(frame, x);
    double *breaks = NEW(frame->arena, double, count + 1), width = range.upper - range.lower;
    for (size_t k = 0; k <= count; k++)
        breaks[k] = range.lower + (double)k * (width / (double)count);
    breaks[0] -= width / 1000;
    breaks[count] += width / 1000;
    fitted_constants_keep_numbers(frame->fitted_constants, name, count + 1, breaks);
    return true;
}

static bool read_breaks(struct frame *frame, const struct node *call, const struct node *node,
                        const double *x, struct array *breaks)
{
    const char *name = text_format(frame->arena, "breaks of %s", node_text(frame->arena, call));
    if (!constant_array(frame->arena, node, &frame->scope, breaks, frame->status))
        return false;
    if (!breaks->rank &&
        (!(frame_earlier(frame) ? frame_keep_for_whole(frame, name, &(struct strings){0})
                                : learn_breaks(frame, node, name, x)) ||
         !(breaks->values = fitted_constants_recall_list(frame->fitted_constants, name,
                                                         &breaks->n_columns, frame->status))))
        return false;
    bool rising = breaks->n_columns > 1 && breaks->n_columns <= MOST_BINS + 1;
    for (size_t k = 1; rising && k < breaks->n_columns; k++)
        rising = breaks->values[k] > breaks->values[k - 1];
    return rising || FAIL_AT(node, frame->status, "the breaks must increase");
}

/* With three digits, or as many more as tell them apart. */
static struct strings name_breaks(struct arena *arena, const struct array *breaks)
{
    struct strings names = {breaks->n_columns, NEW(arena, const char *, breaks->n_columns)};
    for (int digits = 3;; digits++) {
        bool distinct = true;
        for (size_t k = 0; k < breaks->n_columns; k++) {
            double at = breaks->values[k];
            names.items[k] =
                isinf(at) ? number_text(arena, at) : text_format(arena, "%.*g", digits, at);
            distinct &= !k || !text_equal(names.items[k], names.items[k - 1]);
        }
        if (distinct)
            return names;
    }
}

static bool find_bins(struct frame *frame, const struct node *call, struct found *found)
{
    enum { X, BREAKS, LABELS, CLOSED, RIGHT, N_ARGUMENTS };
    static const char *const names[] = {"x", "breaks", "labels", "include.lowest", "right", NULL};
    const struct node *arguments[N_ARGUMENTS];
    struct array breaks;
    bool closed = false, right = true;
    const double *x = node_arguments(call, names, 2, arguments, frame->status)
                          ? frame_evaluate(frame, arguments[X])
                          : NULL;
    if (!x || !read_breaks(frame, call, arguments[BREAKS], x, &breaks) ||
        !constant_switch(arguments[CLOSED], &frame->scope, &closed, frame->status) ||
        !constant_switch(arguments[RIGHT], &frame->scope, &right, frame->status))
        return false;
    size_t count = breaks.n_columns - 1;
    struct strings ends = name_breaks(frame->arena, &breaks);
    *found = (struct found){.level = NEW(frame->arena, uint32_t, frame->n_rows)};
    for (size_t k = 0; k < count; k++)
        strings_add(frame->arena, &found->levels,
                    text_format(frame->arena, "%c%s,%s%c", !right || (closed && !k) ? '[' : '(',
                                ends.items[k], ends.items[k + 1],
                                right || (closed && k + 1 == count) ? ']' : ')'));
    for (size_t row = 0; row < frame->n_rows; row++) {
        size_t passed = vector_count_below(count + 1, breaks.values, x[row]);
        if (passed <= count && x[row] == breaks.values[passed])
            passed += right ? closed && !passed : !(closed && passed == count);
        if (!isnan(x[row]) && (!passed || passed > count))
            return FAIL_IN_ROW(frame, row,
                               "%s is in no bin of %s\ngive breaks that reach it, such as -Inf and "
                               "Inf, or add include.lowest = TRUE",
                               number_text(frame->arena, x[row]), node_text(frame->arena, call));
        found->level[row] = isnan(x[row]) ? LEVEL_MISSING : (uint32_t)passed - 1;
    }
    return relabel(frame, arguments[LABELS], found);
}

static const struct maker {
    const char *name;
    bool (*find)(struct frame *frame, const struct node *call, struct found *found);
} makers[] = {
    {"factor", find_factor},     {"as.factor", find_factor},   {"ordered", find_factor},
    {"as.ordered", find_factor}, {"relevel", find_relevelled}, {"interaction", find_interaction},
    {"cut", find_bins}};

static const struct maker *maker_of(const struct node *node)
{
    for (size_t i = 0; node->n_children && i < LENGTH(makers); i++)
        if (node_is(node, NODE_CALL, makers[i].name))
            return &makers[i];
    return NULL;
}

bool is_factor_call(const struct node *node)
{
    return maker_of(node);
}

bool levels_are_ranked(const struct node *node)
{
    const struct maker *maker = maker_of(node);
    bool has_levels = node->n_children > 1 && (!node->children[1]->label ||
                                               !text_equal(node->children[1]->label, "ordered"));
    return maker && (maker->find == find_bins || (maker->find == find_factor && has_levels));
}

const struct node *factor_operand(const struct node *node)
{
    const struct maker *maker = maker_of(node);
    return maker && (maker->find == find_factor || maker->find == find_relevelled)
               ? factor_operand(node->children[0])
               : node;
}

bool levels_find(struct frame *frame, const struct node *node, struct found *found)
{
    ptrdiff_t column = frame_find(frame, node);
    if (column >= 0)
        return levels_of_column(frame, (size_t)column, false, found);
    return (maker_of(node) ? maker_of(node)->find : levels_of_values)(frame, node, found);
}
