/* Groupings that are more than a column: mm(g1, g2, weights = cbind(w1, w2)), and gr(g, cov = "A").
 */
#include "formula/factor.h"
#include "formula/parts.h"
#include "io/number.h"
#include "lang/constant.h"
#include "num/blas.h"
#include "num/vector.h"

#include <math.h>

enum { MOST_MEMBERS = 50, MOST_RELATED = 2000 };

static bool read_weights(struct frame *frame, const struct node *call, const struct node *given,
                         bool scaled, struct group_term *group)
{
    size_t n = frame->n_rows;
    if (given && (given->n_children != group->n_members ||
                  !(node_is(given, NODE_CALL, "cbind") || node_is_vector(given))))
        return FAIL_AT(given, frame->status, "wanted %zu columns of weights, as in cbind(w1, w2)",
                       group->n_members);
    double **weights = frame_allot(frame, group->n_members, "mm()");
    for (size_t m = 0; weights && m < group->n_members; m++) {
        const double *values = given ? frame_evaluate(frame, given->children[m]) : NULL;
        if (given && !values)
            return false;
        for (size_t row = 0; row < n; row++)
            weights[m][row] = given ? values[row] : 1;
        group->members[m].weights = weights[m];
    }
    for (size_t row = 0; weights && scaled && row < n; row++) {
        double total = 0, least = 0;
        for (size_t m = 0; m < group->n_members; m++) {
            total += weights[m][row];
            least = fmin(least, weights[m][row]);
        }
        if (total == 0 || least < 0)
            return FAIL_IN_ROW(frame, row,
                               "the weights of %s are negative or all zero\nto take them as they "
                               "are, add scale = FALSE",
                               node_text(frame->arena, call));
        for (size_t m = 0; m < group->n_members; m++)
            weights[m][row] /= total;
    }
    return weights;
}

bool members_build(struct frame *frame, const struct node *call, struct group_term *group)
{
    struct node columns = *call, options = *call;
    for (; options.n_children && !options.children[0]->label; options.n_children--)
        options.children++;
    group->n_members = columns.n_children -= options.n_children;
    if (group->n_members < 2 || group->n_members > MOST_MEMBERS)
        return FAIL_AT(call, frame->status, "mm() starts with 2 to %d columns of groups",
                       MOST_MEMBERS);
    const struct node *arguments[2];
    bool scaled = true;
    group->members = NEW(frame->arena, struct member, group->n_members);
    group->grouping = (struct grouping){.name = node_name(frame->arena, &columns)};
    return node_arguments(&options, (const char *[]){"weights", "scale", NULL}, 0, arguments,
                          frame->status) &&
           constant_switch(arguments[1], &frame->scope, &scaled, frame->status) &&
           factor_from_members(frame, group->n_members, columns.children, &group->grouping,
                               group->members) &&
           read_weights(frame, call, arguments[0], scaled, group);
}

/* The header names the levels. A first column may name them again, in the same order. */
static double *read_matrix(struct frame *frame, const struct node *file,
                           const struct second_table *table)
{
    size_t n = table->n_rows - 1, skip = table->n_columns - n;
    double *matrix = NEW(frame->arena, double, n *n);
    const char *fault = NULL;
    for (size_t i = 0; !fault && i < n; i++) {
        const char *const *row = table->cells + (i + 1) * table->n_columns;
        if (skip && !text_equal(*row, table->cells[skip + i]))
            fault = text_format(frame->arena, "row %zu is named '%s', but that column '%s'", i + 1,
                                *row, table->cells[skip + i]);
        for (size_t j = 0; !fault && j < n; j++)
            if (!number_parse(row[skip + j], &matrix[i * n + j]) || !isfinite(matrix[i * n + j]))
                fault = text_format(frame->arena, "row %zu has '%s', which is no number", i + 1,
                                    row[skip + j]);
    }
    for (size_t i = 0; !fault && i < n * n; i++)
        if (fabs(matrix[i] - matrix[i % n * n + i / n]) > 1e-6 * matrix[i / n * (n + 1)])
            fault = "a covariance must be symmetric";
    if (!fault && !blas_cholesky(n, matrix))
        fault = "a covariance must be positive definite\nmerge the levels that are alike";
    if (fault)
        place_fail(&file->place, frame->status, "%s", fault);
    return fault ? NULL : matrix;
}

bool relations_build(struct frame *frame, const struct node *call, struct group_term *group)
{
    const struct node *arguments[2];
    struct second_table table;
    if (!node_arguments(call, (const char *[]){"group", "cov", NULL}, 1, arguments, frame->status))
        return false;
    if (!arguments[1])
        return factor_from_groups(frame, 1, arguments, frame->without_groups, &group->grouping);
    if (!second_table_read(frame, arguments[1], MOST_RELATED + 1, true, &table))
        return false;
    size_t n = table.n_rows - 1;
    if (n > MOST_RELATED || table.n_columns - n > 1)
        return FAIL_AT(arguments[1], frame->status,
                       "a covariance has a header of at most %d levels, and then a row for each",
                       MOST_RELATED);
    struct strings levels = {n, (const char **)table.cells + table.n_columns - n};
    group->grouping = (struct grouping){node_name(frame->arena, arguments[0]), levels, n,
                                        NEW(frame->arena, uint32_t, frame->n_rows)};
    return (group->relations = read_matrix(frame, arguments[1], &table)) &&
           (frame->without_groups ||
            factor_within(frame, arguments[0], levels, arguments[1]->text, &group->grouping));
}
