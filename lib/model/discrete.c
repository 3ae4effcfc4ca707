#include "model/discrete.h"

#include "lang/constant.h"
#include "num/vector.h"

#include <math.h>

enum { MOST_RANGES = 100 };

bool statement_is_discrete(const struct statement *statement)
{
    return statement->kind == STATEMENT_TILDE && node_is(statement->right, NODE_CALL, "discrete");
}

static const struct node *spell_range(struct arena *arena, const struct node *range,
                                      struct status *status)
{
    double low, high;
    if (!constant_number(range->children[0], NULL, &low, status) ||
        !constant_number(range->children[1], NULL, &high, status))
        return NULL;
    if (!(high >= low && high - low < DISCRETE_MOST_VALUES)) {
        place_fail(&range->place, status, "a range must rise, through at most %d values",
                   DISCRETE_MOST_VALUES);
        return NULL;
    }
    size_t count = (size_t)(high - low) + 1;
    const struct node **items = NEW(arena, const struct node *, count);
    for (size_t i = 0; i < count; i++) {
        struct node *item = node_new(arena, NODE_NUMBER, "", 0, NULL, range->place);
        item->number = low + i;
        items[i] = item;
    }
    return node_new(arena, NODE_VECTOR, "", count, items, range->place);
}

static const struct node *spell_ranges(struct arena *arena, const struct node *node, int *n_ranges,
                                       struct status *status)
{
    if (node_is(node, NODE_OPERATOR, ":")) {
        if (++*n_ranges <= MOST_RANGES)
            return spell_range(arena, node, status);
        place_fail(&node->place, status, "a list may have at most %d ranges", MOST_RANGES);
        return NULL;
    }
    struct node *copy = COPY(arena, struct node, node, 1);
    copy->children = NEW(arena, const struct node *, node->n_children);
    for (size_t i = 0; i < node->n_children; i++)
        if (!(copy->children[i] = spell_ranges(arena, node->children[i], n_ranges, status)))
            return NULL;
    return copy;
}

static bool read_list(struct arena *arena, const struct node *node, struct array *list,
                      struct status *status)
{
    const struct node *spelt = spell_ranges(arena, node, &(int){0}, status);
    return spelt && constant_array(arena, spelt, NULL, list, status) &&
           ((list->n_rows == 1 && list->n_columns <= DISCRETE_MOST_VALUES &&
             vector_finite(list->n_columns, list->values)) ||
            FAIL_AT(node, status, "expected a list of at most %d finite numbers",
                    DISCRETE_MOST_VALUES));
}

bool discrete_parse(struct arena *arena, const struct statement *statement,
                    struct discrete *discrete, struct status *status)
{
    const struct node *arguments[2];
    struct array values, weights = {0};
    if (statement->lower || statement->upper)
        return FAIL_AT(statement, status,
                       "a discrete prior cannot be truncated\nleave out some values");
    if (!node_arguments(statement->right, (const char *[]){"values", "weights", NULL}, 1, arguments,
                        status) ||
        !read_list(arena, arguments[0], &values, status) ||
        (arguments[1] && !read_list(arena, arguments[1], &weights, status)))
        return false;
    size_t n = values.n_columns;
    if (arguments[1] && weights.n_columns != n)
        return FAIL_AT(arguments[1], status, "wanted %zu weights, one for each value", n);
    *discrete = (struct discrete){n, values.values, NEW(arena, double, n)};
    for (size_t i = 0; i < n; i++) {
        discrete->masses[i] = weights.values ? weights.values[i] : 1;
        if (i && values.values[i] <= values.values[i - 1])
            return FAIL_AT(arguments[0], status, "the values must increase");
        if (discrete->masses[i] < 0)
            return FAIL_AT(arguments[1], status, "a weight cannot be negative");
    }
    double total = vector_sum(n, discrete->masses);
    vector_scale(n, 1 / total, discrete->masses);
    return isnormal(total) ||
           FAIL_AT(arguments[1], status, "the weights must have a positive, finite sum");
}
