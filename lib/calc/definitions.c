#include "calc/definitions.h"

#include "io/cursor.h"
#include "lang/parse.h"
#include "num/vector.h"

#include <string.h>

/* An expression alone is named by its text. */
static bool define(struct arena *arena, struct calculation *calculation,
                   const struct statement *statement, struct status *status)
{
    const struct node *left = statement->left;
    bool assigns = statement->kind == STATEMENT_ASSIGN &&
                   (left->kind == NODE_NAME || left->kind == NODE_INDEX);
    if (!assigns && statement->kind != STATEMENT_EXPRESSION)
        return FAIL_AT(statement, status, "expected NAME = EXPRESSION");
    const char *name = node_name(arena, assigns ? left : statement->right);
    if (column_is_reserved(name))
        return FAIL_AT(statement, status,
                       "'%s' is not a variable\nbdadraws can reweight and resample", name);
    struct derived value;
    if (!calculation_add(calculation, statement->right, &value, status))
        return false;
    const char *subscript = name + draws_stem_length(name);
    if (text_equal(subscript, "[*]") || text_equal(subscript, "[...]")) {
        if (!value.labels)
            return FAIL_AT(statement->right, status, "this is one value, not one for each element");
        name = text_copy(arena, name, (size_t)(subscript - name));
    } else if (value.labels && strchr(name, '[')) {
        return FAIL_AT(statement, status,
                       "this has %zu values in each draw\ngive it a name without brackets",
                       value.count);
    }
    calculation_define(calculation, name, &value);
    return true;
}

bool definitions_add(struct arena *arena, struct calculation *calculation,
                     const struct strings *texts, struct strings *added, struct status *status)
{
    for (size_t i = 0; i < texts->count; i++) {
        struct statements statements = {0};
        if (!parse_statements(arena, NULL, texts->items[i], calculation_known(calculation),
                              &statements, status))
            return false;
        for (size_t k = 0; k < statements.count; k++) {
            if (!define(arena, calculation, &statements.items[k], status))
                return false;
            strings_add(arena, added, statement_text(arena, &statements.items[k]));
        }
    }
    return true;
}

bool extension_start(struct extension *extension, struct arena *arena, const struct strings *names,
                     const struct strings *texts, struct status *status)
{
    *extension = (struct extension){.n_given = names->count};
    if (!texts->count)
        return true;
    extension->calculation = calculation_new(arena, names);
    if (!definitions_add(arena, extension->calculation, texts, &(struct strings){0}, status))
        return false;
    const struct strings *all = calculation_names(extension->calculation);
    for (size_t j = 0; j < names->count; j++)
        if (calculation_slot(extension->calculation, j) != j)
            return FAIL(status,
                        "'%s' is a parameter, and cannot be a named quantity too\n"
                        "choose another name; to fix its value, give it the prior constant()",
                        names->items[j]);
    for (size_t j = names->count; j < all->count; j++)
        strings_add(arena, &extension->names, all->items[j]);
    return true;
}

void extension_fill(const struct extension *extension, double *row)
{
    if (!extension->calculation)
        return;
    double *slots = calculation_row(extension->calculation);
    vector_copy(extension->n_given, row, slots);
    calculation_run(extension->calculation);
    for (size_t j = extension->n_given; j < extension->n_given + extension->names.count; j++)
        row[j] = slots[calculation_slot(extension->calculation, j)];
}
