/* Structure is read from the tree. Coefficients then come from the evaluator, with the parameters
 * held at chosen values. */
#include "model/exact/affine.h"

#include "base/hash.h"
#include "dist/domain.h"

#include <string.h>

static size_t find_variable(const struct affine_reader *affine_reader, const char *name)
{
    return (size_t)index_find(affine_reader->variables, name, strlen(name));
}

struct affine_reader affine_reader_new(struct arena *arena, const struct symbol_table *symbol_table,
                                       const struct model *model, const struct table *table)
{
    size_t n = model->variables.count;
    struct affine_reader r = {arena,
                              symbol_table,
                              model,
                              table,
                              model->observations.n_rows,
                              index_new(arena),
                              NEW(arena, const struct symbol *, n),
                              NEW(arena, size_t, n),
                              NEW(arena, struct elements, symbol_table->n_symbols),
                              NEW(arena, const double *, table->names.count)};
    for (size_t v = 0; v < n; v++) {
        const char *name = model->variables.items[v];
        index_add(r.variables, name, strlen(name));
        ptrdiff_t s = index_find(symbol_table->names, name, strlen(name));
        if (s < 0)
            s = index_find(symbol_table->names, name, strcspn(name, "["));
        r.first_row[v] = SIZE_MAX;
        if (s >= 0) {
            r.symbol_of[v] = &symbol_table->symbols[s];
            *PUSH(arena, r.elements[s].variables, r.elements[s].count) = v;
        }
    }
    return r;
}

struct elements *affine_reader_elements(const struct affine_reader *affine_reader,
                                        const struct symbol *symbol)
{
    return &affine_reader->elements[symbol - affine_reader->symbol_table->symbols];
}

static const struct symbol *symbol_at(const struct affine_reader *r, const struct node *node)
{
    size_t variable = node->kind == NODE_NAME ? find_variable(r, node->text) : NO_VARIABLE;
    return variable != NO_VARIABLE ? r->symbol_of[variable]
                                   : symbol_table_find(r->symbol_table, node);
}

/* What a name stands for, if it is a quantity, as it was defined, or a parameter that is fixed. */
static const struct node *definition(const struct affine_reader *r, const struct node *node)
{
    const struct symbol *symbol = symbol_at(r, node);
    if (!symbol)
        return NULL;
    const struct node *right = symbol->clause->statement->right;
    if (symbol->clause->role == ROLE_PRIOR)
        return node_is(right, NODE_CALL, "constant") ? right->children[0] : NULL;
    return symbol->clause->n_members == 1 && symbol->shape != SHAPE_VECTOR &&
                   text_equal(node_text(r->arena, node), node_text(r->arena, symbol->left))
               ? right
               : NULL;
}

static bool depends(const struct affine_reader *r, const struct node *node)
{
    const struct node *defined = definition(r, node);
    if (defined) { /* followed once, or a recurrence would take exponential time */
        struct elements *own = affine_reader_elements(r, symbol_at(r, node));
        if (own->fixity == FIXITY_UNSEEN)
            own->fixity = depends(r, defined) ? FIXITY_FREE : FIXITY_KNOWN;
        return own->fixity == FIXITY_FREE;
    }
    if (symbol_at(r, node))
        return true;
    for (size_t i = 0; i < node->n_children; i++)
        if (depends(r, node->children[i]))
            return true;
    return false;
}

/* One parameter, as it is spelt, takes a value; the others are zero. */
struct holding {
    struct affine_reader *affine_reader;
    const char *spelling;
    double value;
};

static bool resolve(void *context, const struct node *node, struct binding *binding,
                    struct status *status)
{
    const struct holding *holding = context;
    struct affine_reader *r = holding->affine_reader;
    if (symbol_at(r, node)) {
        bool held = holding->spelling && text_equal(holding->spelling, node_text(r->arena, node));
        *binding = (struct binding){definition(r, node) ? BINDING_EXPRESSION : BINDING_CONSTANT,
                                    held ? holding->value : 0, .expression = definition(r, node)};
        return true;
    }
    if (node->kind != NODE_NAME || strings_find(&r->symbol_table->data, node->text) < 0)
        return true;
    size_t column = (size_t)table_find(r->table, node->text);
    if (!r->columns[column]) {
        double *all = table_numbers(r->arena, r->table, column, status);
        if (!all)
            return false;
        for (size_t i = 0; i < r->n_rows; i++)
            all[i] = all[r->model->observations.positions[i]];
        r->columns[column] = all;
    }
    *binding =
        (struct binding){table_is_constant(r->table, column) ? BINDING_CONSTANT : BINDING_DATA,
                         r->columns[column][0], r->columns[column], .n_rows = r->n_rows};
    return true;
}

static bool evaluate(struct holding holding, const struct node *node, struct numbers *numbers,
                     struct status *status)
{
    const struct program *program = program_compile(holding.affine_reader->arena, 1, &node,
                                                    &(struct scope){resolve, &holding}, status);
    if (!program)
        return false;
    *numbers = (struct numbers){program_fixed_values(program, 0), program_by_row(program, 0)};
    return !numbers->stride || program_rows(program) == holding.affine_reader->n_rows ||
           FAIL_AT(node, status, "this is a vector");
}

static bool check_known(const struct affine_reader *affine_reader, const struct node *node,
                        struct status *status)
{
    return !depends(affine_reader, node) || FAIL_AT(node, status, "this depends on a parameter");
}

bool read_known(struct affine_reader *affine_reader, const struct node *node,
                struct numbers *numbers, struct status *status)
{
    return check_known(affine_reader, node, status) &&
           evaluate((struct holding){.affine_reader = affine_reader}, node, numbers, status);
}

bool read_array(struct affine_reader *affine_reader, const struct node *node, struct array *array,
                struct status *status)
{
    struct scope scope = {resolve, &(struct holding){.affine_reader = affine_reader}};
    while (definition(affine_reader, node))
        node = definition(affine_reader, node);
    return check_known(affine_reader, node, status) &&
           constant_array(affine_reader->arena, node, &scope, array, status);
}

/* The variable that each row takes from a parameter indexed by columns. */
static bool place_by_labels(struct affine_reader *r, const struct node *node,
                            const struct symbol *symbol, struct places *places,
                            struct status *status)
{
    size_t n = node->kind == NODE_INDEX ? node->n_children - 1 : symbol->n_indices;
    const struct node *const *indices =
        node->kind == NODE_INDEX ? node->children + 1 : symbol->indices;
    struct labels *labels = NEW(r->arena, struct labels, n);
    for (size_t k = 0; k < n; k++) {
        ptrdiff_t column =
            indices[k]->kind == NODE_NAME ? table_find(r->table, indices[k]->text) : -1;
        if (column < 0 || !table_labels(r->arena, r->table, (size_t)column, &labels[k], status))
            return FAIL_AT(indices[k], status, "this index is not a column");
    }
    struct index *seen = index_new(r->arena);
    size_t *items = NEW(r->arena, size_t, r->n_rows), *found = NEW(r->arena, size_t, r->n_rows),
           n_found = 0;
    int *codes = NEW(r->arena, int, n);
    for (size_t row = 0; row < r->n_rows; row++) {
        for (size_t k = 0; k < n; k++)
            codes[k] = labels[k].codes[r->model->observations.positions[row]];
        size_t combination = index_add(seen, codes, n * sizeof *codes);
        if (combination == n_found) {
            struct strings parts = {0};
            for (size_t k = 0; k < n; k++)
                strings_add(r->arena, &parts, labels[k].levels.items[codes[k]]);
            size_t variable = find_variable(r, text_format(r->arena, "%s[%s]", symbol->name,
                                                           strings_join(r->arena, &parts, ",", n)));
            if (variable == NO_VARIABLE)
                return FAIL_AT(node, status, "this is not one number for each row");
            found[n_found++] = variable;
            if (text_equal(node_text(r->arena, node), node_text(r->arena, symbol->left)))
                r->first_row[variable] = row;
        }
        items[row] = found[combination];
    }
    *places = (struct places){items, 1};
    return true;
}

static bool place(struct affine_reader *r, const struct node *node, struct places *places,
                  struct status *status)
{
    const struct symbol *symbol = symbol_at(r, node);
    if (symbol->clause->role != ROLE_PRIOR)
        return FAIL_AT(node, status, "this quantity is used with other indices than its own");
    bool by_column = node->n_children > 1 && node->children[1]->kind == NODE_NAME &&
                     strings_find(&r->symbol_table->data, node->children[1]->text) >= 0;
    size_t variable = by_column ? NO_VARIABLE : find_variable(r, node_name(r->arena, node));
    *places = (struct places){COPY(r->arena, size_t, &variable, 1), 0};
    return variable != NO_VARIABLE || place_by_labels(r, node, symbol, places, status);
}

bool affine_reader_use(struct affine_reader *affine_reader, const struct symbol *symbol,
                       struct use use, struct status *status)
{
    struct use *before = &affine_reader_elements(affine_reader, symbol)->use;
    if (before->kind != USE_NONE && (before->kind != use.kind || before->power != use.power))
        return FAIL(status, "%s is used in two different ways", symbol->name);
    use.directly |= before->directly;
    *before = use;
    return true;
}

struct references {
    struct strings spellings;
    const struct node **nodes;
    bool *followed; /* for each symbol */
};

static bool gather_linear(const struct affine_reader *r, const struct node *node,
                          struct references *found)
{
    if (!depends(r, node))
        return true;
    if (definition(r, node)) {
        bool *followed = &found->followed[symbol_at(r, node) - r->symbol_table->symbols];
        return *followed || (*followed = gather_linear(r, definition(r, node), found));
    }
    if (symbol_at(r, node)) {
        size_t count = found->spellings.count;
        if (strings_find(&found->spellings, node_text(r->arena, node)) < 0) {
            *PUSH(r->arena, found->nodes, count) = node;
            strings_add(r->arena, &found->spellings, node_text(r->arena, node));
        }
        return true;
    }
    if (node->kind != NODE_OPERATOR)
        return false;
    const struct node *a = node->children[0], *b = node->children[node->n_children - 1];
    bool linear = text_equal(node->text, "+") || text_equal(node->text, "-") ||
                  (text_equal(node->text, "*") && !(depends(r, a) && depends(r, b))) ||
                  (text_equal(node->text, "/") && !depends(r, b));
    return linear && gather_linear(r, a, found) && (a == b || gather_linear(r, b, found));
}

bool read_affine(struct affine_reader *affine_reader, const struct node *node,
                 struct affine *affine, struct status *status)
{
    const double reach = 0x1p200; /* so that the offset takes no digits from a weight */
    struct references found = {
        .followed = NEW(affine_reader->arena, bool, affine_reader->symbol_table->n_symbols)};
    if (!gather_linear(affine_reader, node, &found))
        return FAIL_AT(node, status, "this is not linear in the parameters");
    affine->count = found.spellings.count;
    affine->terms = NEW(affine_reader->arena, struct affine_term, affine->count);
    if (!evaluate((struct holding){.affine_reader = affine_reader}, node, &affine->offset, status))
        return false;
    for (size_t j = 0; j < affine->count; j++) {
        struct numbers far;
        if (!place(affine_reader, found.nodes[j], &affine->terms[j].variables, status) ||
            !affine_reader_use(affine_reader, symbol_at(affine_reader, found.nodes[j]),
                               (struct use){.kind = USE_LOCATION}, status) ||
            !evaluate((struct holding){affine_reader, found.spellings.items[j], reach}, node, &far,
                      status))
            return false;
        size_t count = far.stride ? affine_reader->n_rows : 1;
        double *weights = NEW(affine_reader->arena, double, count);
        for (size_t i = 0; i < count; i++)
            weights[i] = (AT(far, i) - AT(affine->offset, i)) / reach;
        affine->terms[j].weights = (struct numbers){weights, far.stride};
    }
    return true;
}

struct powers {
    const struct node *x;
    double of_x, of_rest;
};

/* Multiply the powers by a node raised to an exponent. */
static bool gather_powers(struct affine_reader *r, const struct node *node, double exponent,
                          struct powers *powers)
{
    if (!depends(r, node))
        return true;
    if (definition(r, node))
        return gather_powers(r, definition(r, node), exponent, powers);
    if (symbol_at(r, node)) {
        bool same =
            !powers->x || text_equal(node_text(r->arena, node), node_text(r->arena, powers->x));
        *powers = (struct powers){node, powers->of_x + exponent, powers->of_rest};
        return same;
    }
    const struct node *a = node->children[0], *b = node->children[node->n_children - 1];
    if (node_is(node, NODE_CALL, "sqrt") || node_is(node, NODE_CALL, "square"))
        return gather_powers(r, a, exponent * (text_equal(node->text, "sqrt") ? 0.5 : 2), powers);
    if (node_is(node, NODE_OPERATOR, "*") || node_is(node, NODE_OPERATOR, "/"))
        return gather_powers(r, a, exponent, powers) &&
               gather_powers(r, b, *node->text == '*' ? exponent : -exponent, powers);
    struct numbers power;
    if (node_is(node, NODE_OPERATOR, "^") || node_is(node, NODE_CALL, "pow"))
        return read_known(r, b, &power, &(struct status){0}) && !power.stride &&
               gather_powers(r, a, exponent * power.items[0], powers);
    powers->of_rest += exponent;
    return node_is(node, NODE_OPERATOR, "-") && a->kind == NODE_NUMBER && a->number == 1 &&
           symbol_at(r, b) && !definition(r, b) && gather_powers(r, b, 0, powers);
}

bool read_monomial(struct affine_reader *affine_reader, const struct node *node,
                   struct monomial *monomial, struct status *status)
{
    const struct node *whole = symbol_table_expand(affine_reader->symbol_table, node);
    struct powers powers = {0};
    *monomial = (struct monomial){0};
    if (!gather_powers(affine_reader, node, 1, &powers))
        return FAIL_AT(node, status, "this is not a power of one parameter");
    if (!powers.x)
        return read_known(affine_reader, node, &monomial->factor, status);
    *monomial = (struct monomial){symbol_at(affine_reader, powers.x), .power = powers.of_x,
                                  .other_power = powers.of_rest, .bare = powers.x == whole};
    monomial->narrows =
        monomial->bare || (node_is(whole, NODE_CALL, "sqrt") && powers.x == whole->children[0]);
    /* At 1 any power of x is 1, and at a half so are the odds. */
    bool odds = powers.of_rest != 0 && powers.of_x == -powers.of_rest;
    struct holding holding = {affine_reader, node_text(affine_reader->arena, powers.x),
                              odds ? 0.5 : powers.of_rest == 0};
    if (!odds && powers.of_x != 0 && powers.of_rest != 0)
        return FAIL_AT(node, status, "this is not a power of one parameter");
    return place(affine_reader, powers.x, &monomial->variables, status) &&
           evaluate(holding, node, &monomial->factor, status);
}

static bool read_single(struct affine_reader *affine_reader, const struct node *node, double *value,
                        struct status *status)
{
    struct numbers numbers;
    if (!read_known(affine_reader, node, &numbers, status))
        return false;
    *value = numbers.items[0];
    return !numbers.stride || FAIL_AT(node, status, "this differs from row to row");
}

bool read_prior(struct affine_reader *affine_reader, const struct clause *clause,
                struct prior *prior, struct status *status)
{
    const struct statement *statement = clause->statement;
    const struct node *arguments[DIST_ARGUMENTS];
    *prior = (struct prior){.statement = statement, .range = WHOLE_LINE};
    if ((statement->lower &&
         !read_single(affine_reader, statement->lower, &prior->range.lower, status)) ||
        (statement->upper &&
         !read_single(affine_reader, statement->upper, &prior->range.upper, status)))
        return false;
    if (text_equal(statement->right->text, "flat") ||
        text_equal(statement->right->text, "jeffreys")) {
        prior->kind = text_equal(statement->right->text, "flat") ? PRIOR_FLAT : PRIOR_JEFFREYS;
        return true;
    }
    if (!dist_find(statement->right->text))
        return FAIL_AT(statement, status, "this prior is not conjugate to its likelihood");
    if (!(prior->dist = distribution_parse(statement->right, arguments, status)))
        return false;
    for (size_t j = 0; j < prior->dist->n_arguments; j++)
        if (!read_single(affine_reader, arguments[j], &prior->arguments[j], status))
            return false;
    prior->range = interval_meet(prior->range, dist_support(prior->dist, prior->arguments));
    return true;
}
