#include "lang/constant.h"

#include "num/vector.h"

#include <math.h>

static bool read_values(struct arena *arena, const struct node *node, const struct scope *scope,
                        struct array *array, struct status *status)
{
    const struct program *program = program_compile(arena, 1, &node, scope, status);
    if (!program)
        return false;
    if (program_uses_inputs(program, 0))
        return FAIL_AT(node, status, "this must be a constant, but it depends on a parameter");
    bool is_vector = program_by_row(program, 0);
    *array = (struct array){.rank = is_vector,
                            .n_rows = 1,
                            .n_columns = is_vector ? program_rows(program) : 1,
                            .values = program_fixed_values(program, 0)};
    for (size_t i = 0; i < array->n_columns; i++)
        if (isnan(array->values[i]))
            return FAIL_AT(node, status, "this is not a number");
    return true;
}

bool constant_array(struct arena *arena, const struct node *node, const struct scope *scope,
                    struct array *array, struct status *status)
{
    if (node->kind != NODE_VECTOR || node->children[0]->kind != NODE_VECTOR)
        return read_values(arena, node, scope, array, status);
    size_t n_columns = node->children[0]->n_children;
    double *values = NULL;
    for (size_t i = 0; i < node->n_children; i++) {
        struct array row;
        if (!read_values(arena, node->children[i], scope, &row, status))
            return false;
        if (row.rank != 1 || row.n_columns != n_columns)
            return FAIL_AT(node->children[i], status, "expected a row as long as the first");
        values = arena_resize(arena, values, (i + 1) * n_columns, sizeof *values);
        vector_copy(n_columns, row.values, values + i * n_columns);
    }
    *array = (struct array){2, node->n_children, n_columns, values};
    return true;
}

bool constant_number(const struct node *node, const struct scope *scope, double *number,
                     struct status *status)
{
    struct arena *scratch = arena_new();
    struct array array;
    bool done =
        constant_array(scratch, node, scope, &array, status) &&
        (array.n_rows * array.n_columns == 1 || FAIL_AT(node, status, "expected one number"));
    if (done)
        *number = array.values[0];
    arena_free(scratch);
    return done;
}

bool constant_count(const struct node *node, const struct scope *scope, size_t least, size_t most,
                    size_t *count, struct status *status)
{
    double number;
    if (!constant_number(node, scope, &number, status))
        return false;
    if (number < (double)least || number > (double)most || number != floor(number))
        return FAIL_AT(node, status, "expected a whole number from %zu to %zu", least, most);
    *count = (size_t)number;
    return true;
}

bool constant_switch(const struct node *node, const struct scope *scope, bool *on,
                     struct status *status)
{
    double value = *on;
    if (node && !constant_number(node, scope, &value, status))
        return false;
    *on = value == 1;
    return !node || *on || value == 0 || FAIL_AT(node, status, "expected TRUE or FALSE");
}
