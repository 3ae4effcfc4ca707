#include "model/written/symbols.h"

#include "base/hash.h"
#include "graph/prior.h"
#include "lang/constant.h"
#include "model/discrete.h"
#include "model/written/expansion.h"

#include <string.h>

enum { MOST_STATEMENTS = 2000 };

bool distribution_is_joint(const struct node *right)
{
    return node_is(right, NODE_CALL, "multi_normal") || node_is(right, NODE_CALL, "dirichlet") ||
           node_is(right, NODE_CALL, "multinomial") || node_is(right, NODE_CALL, "categorical");
}

bool distribution_is_field(const struct node *right)
{
    return node_is(right, NODE_CALL, "gp") || node_is(right, NODE_CALL, "icar") ||
           node_is(right, NODE_CALL, "zero_sum_normal");
}

bool is_lag(const struct node *node)
{
    return node->n_children &&
           (node_is(node, NODE_CALL, "prev") || node_is(node, NODE_CALL, "convolve"));
}

static const struct symbol *find_name(const struct symbol_table *symbol_table, const char *name)
{
    ptrdiff_t number = index_find(symbol_table->names, name, strlen(name));
    return number < 0 ? NULL : &symbol_table->symbols[number];
}

static const char *element_name(struct arena *arena, const struct node *node)
{
    return node->kind == NODE_INDEX ? node_name(arena, node) : node->text;
}

const struct symbol *symbol_table_find(const struct symbol_table *symbol_table,
                                       const struct node *node)
{
    if (node->kind != NODE_INDEX)
        return node->kind == NODE_NAME ? find_name(symbol_table, node->text) : NULL;
    struct arena *scratch = arena_new();
    const struct symbol *element = find_name(symbol_table, element_name(scratch, node));
    arena_free(scratch);
    return element ? element : symbol_table_find(symbol_table, node->children[0]);
}

const struct node *symbol_table_expand(const struct symbol_table *symbol_table,
                                       const struct node *node)
{
    const struct symbol *symbol;
    while ((symbol = symbol_table_find(symbol_table, node)) &&
           symbol->clause->role == ROLE_QUANTITY && symbol->shape == SHAPE_SCALAR &&
           node->kind == symbol->left->kind)
        node = symbol->clause->statement->right;
    return node;
}

static bool names_hidden(const struct symbol_table *symbol_table, const struct node *node)
{
    const struct symbol *symbol = symbol_table_find(symbol_table, node);
    bool found = symbol && symbol->is_hidden;
    for (size_t i = 0; !found && i < node->n_children; i++)
        found = names_hidden(symbol_table, node->children[i]);
    return found;
}

bool symbol_table_is_choice(const struct symbol_table *symbol_table, const struct node *node)
{
    return symbol_table->has_hidden && node->kind == NODE_INDEX && node->n_children == 2 &&
           names_hidden(symbol_table, node->children[1]);
}

static bool depends(const struct symbol_table *symbol_table, const struct node *node,
                    const struct symbol *wanted, bool *seen)
{
    if (symbol_table_is_choice(symbol_table, node) &&
        depends(symbol_table, node->children[1], wanted, seen))
        return true;
    const struct symbol *symbol = symbol_table_find(symbol_table, node);
    if (symbol && (wanted ? symbol == wanted : symbol->clause->role == ROLE_PRIOR))
        return true;
    if (symbol) {
        bool fresh = symbol->clause->role == ROLE_QUANTITY && !seen[symbol - symbol_table->symbols];
        seen[symbol - symbol_table->symbols] = true;
        return fresh && depends(symbol_table, symbol->clause->statement->right, wanted, seen);
    }
    for (size_t i = 0; i < node->n_children; i++)
        if (depends(symbol_table, node->children[i], wanted, seen))
            return true;
    return false;
}

bool symbol_table_depends(const struct symbol_table *symbol_table, const struct node *node,
                          const struct symbol *symbol)
{
    struct arena *scratch = arena_new();
    bool found = depends(symbol_table, node, symbol, NEW(scratch, bool, symbol_table->n_symbols));
    arena_free(scratch);
    return found;
}

struct reader {
    struct arena *arena;
    struct symbol_table *symbol_table;
    struct index *declared; /* by `data` */
    struct index *read;     /* the names on right sides */
    enum { UNSEEN, OPEN, PLACED } * states;
    size_t n_placed;
    struct status *status;
};

static bool has(const struct index *index, const char *name)
{
    return index_find(index, name, strlen(name)) >= 0;
}

/* The name that a left side would define: b[1] stands alone, and theta[school] is theta. */
static const char *defined_name(struct arena *arena, const struct node *left)
{
    bool indexed = left->kind == NODE_INDEX && left->children[0]->kind == NODE_NAME;
    if (indexed && left->n_children > 1 && left->children[1]->kind != NODE_NUMBER)
        return left->children[0]->text;
    return indexed || left->kind == NODE_NAME ? element_name(arena, left) : NULL;
}

/* A summary of a bare name, as in normal(mean(y), 10), or its lag, does not make a parameter of a
 * response. */
static void note_read(struct arena *arena, struct index *read, const struct node *node)
{
    if (!node)
        return;
    if (node->kind == NODE_NAME || node->kind == NODE_INDEX) {
        const char *name = element_name(arena, node);
        index_add(read, name, strlen(name));
    }
    static const char *const summaries[] = {"mean",     "sd",  "var", "median",
                                            "quantile", "min", "max"};
    for (size_t i = 0; node->kind == NODE_CALL && !function_of(node) && i < LENGTH(summaries); i++)
        if (text_equal(node->text, summaries[i]) &&
            node->n_children == 1U + text_equal(node->text, "quantile") &&
            node->children[0]->kind != NODE_VECTOR)
            return;
    bool lags_a_name = is_lag(node) && node->children[0]->kind == NODE_NAME;
    for (size_t i = lags_a_name; i < (node->kind == NODE_INDEX ? 1 : node->n_children); i++)
        note_read(arena, read, node->children[i]);
}

struct index *statements_read(struct arena *arena, const struct statements *statements)
{
    struct index *read = index_new(arena);
    for (const struct statement *s = statements->items; s < statements->items + statements->count;
         s++) {
        note_read(arena, read, statement_is_formula(s) ? NULL : s->right);
        note_read(arena, read, s->lower);
        note_read(arena, read, s->upper);
    }
    return read;
}

bool model_is_written(const struct statements *statements)
{
    struct arena *scratch = arena_new();
    const struct index *read = statements_read(scratch, statements);
    bool any = false, all = true;
    for (const struct statement *s = statements->items; s < statements->items + statements->count;
         s++) {
        all &=
            s->kind != STATEMENT_EXPRESSION &&
            (!statement_is_formula(s) || (s->left->kind == NODE_NAME && has(read, s->left->text)));
        any |= s->kind == STATEMENT_TILDE;
    }
    arena_free(scratch);
    return any && all;
}

static enum clause_role role_of(struct reader *reader, const struct clause *clause, bool given)
{
    static const enum clause_role by_kind[] = {[STATEMENT_ASSIGN] = ROLE_QUANTITY,
                                               [STATEMENT_TARGET] = ROLE_TARGET,
                                               [STATEMENT_DATA] = ROLE_DATA,
                                               [STATEMENT_TIME] = ROLE_DATA};
    if (clause->statement->kind != STATEMENT_TILDE)
        return by_kind[clause->statement->kind];
    for (size_t i = 0; i < clause->n_members; i++) {
        const struct node *member = clause->members[i];
        const char *name = defined_name(reader->arena, member);
        if (given || (name && !has(reader->declared, name) &&
                      (has(reader->read, name) || member->kind == NODE_INDEX)))
            return ROLE_PRIOR;
    }
    return ROLE_LIKELIHOOD;
}

bool is_range(const struct node *index)
{
    return node_is(index, NODE_OPERATOR, ":") && index->children[0]->kind == NODE_NUMBER;
}

static void set_shape(struct symbol *symbol)
{
    const struct node *left = symbol->left, *right = symbol->clause->statement->right;
    if (left->kind == NODE_INDEX && text_equal(symbol->name, left->children[0]->text)) {
        symbol->shape = SHAPE_INDEXED;
        symbol->n_indices = left->n_children - 1;
        symbol->indices = left->children + 1;
        const struct node *first = symbol->indices[0];
        if (is_range(first)) {
            symbol->shape = SHAPE_VECTOR;
        } else if (symbol->n_indices == 1 && node_is(first, NODE_OPERATOR, ":")) {
            symbol->n_indices = 2;
            symbol->indices = first->children;
        }
    } else if (symbol->clause->role == ROLE_PRIOR && symbol->clause->n_members == 1) {
        bool vector = distribution_is_joint(right);
        for (size_t i = 0; i < right->n_children; i++)
            vector |= right->children[i]->kind == NODE_VECTOR &&
                      !node_is(right, NODE_CALL, "discrete") &&
                      !node_is(right, NODE_CALL, "mixture");
        symbol->shape = vector ? SHAPE_VECTOR : SHAPE_SCALAR;
    }
}

static bool define(struct reader *reader, struct clause *clause)
{
    struct symbol_table *symbol_table = reader->symbol_table;
    clause->symbols = &symbol_table->symbols[symbol_table->n_symbols];
    if (clause->role == ROLE_QUANTITY && clause->n_members > 1)
        return FAIL_AT(clause->statement->left, reader->status, "define one name at a time");
    for (size_t i = 0; i < clause->n_members; i++) {
        const struct node *left = clause->members[i];
        const char *name = defined_name(reader->arena, left);
        if (!name)
            return FAIL_AT(left, reader->status, "expected a name, such as mu or theta[school]");
        if (has(reader->declared, name))
            return FAIL_AT(left, reader->status, "%s is declared to be data", name);
        if (index_add(symbol_table->names, name, strlen(name)) < symbol_table->n_symbols)
            return FAIL_AT(left, reader->status, "%s is defined twice", name);
        struct symbol *symbol = &symbol_table->symbols[symbol_table->n_symbols++];
        *symbol = (struct symbol){.name = name, .left = left, .clause = clause};
        set_shape(symbol);
    }
    return true;
}

static bool is_discrete(const struct node *call)
{
    const struct dist *dist = call->kind == NODE_CALL ? dist_find(call->text) : NULL;
    return (dist && dist->discrete) || node_is(call, NODE_CALL, "categorical") ||
           node_is(call, NODE_CALL, "categorical_logit") || node_is(call, NODE_CALL, "markov");
}

/* Where all priors are tables, the exact method goes through every combination instead. */
static void find_hidden(struct symbol_table *table)
{
    struct symbol *end = table->symbols + table->n_symbols;
    bool all_tables = true;
    for (const struct symbol *symbol = table->symbols; symbol < end; symbol++) {
        const struct statement *statement = symbol->clause->statement;
        all_tables &= symbol->clause->role != ROLE_PRIOR ||
                      node_is(statement->right, NODE_CALL, "constant") ||
                      statement_is_discrete(statement);
    }
    for (struct symbol *symbol = table->symbols; symbol < end; symbol++) {
        const struct statement *statement = symbol->clause->statement;
        symbol->is_hidden =
            symbol->clause->role == ROLE_PRIOR &&
            (is_discrete(statement->right) || (statement_is_discrete(statement) && !all_tables));
        symbol->shape = symbol->is_hidden && !symbol->n_indices ? SHAPE_SCALAR : symbol->shape;
        table->has_hidden |= symbol->is_hidden;
    }
}

static bool place_clause(struct reader *reader, size_t number);

/* Follow the names in a node of a clause: place the clauses that define them, and list the data. */
static bool follow(struct reader *reader, const struct clause *clause, const struct node *node,
                   bool lagged)
{
    struct symbol_table *symbol_table = reader->symbol_table;
    const struct symbol *found = node ? symbol_table_find(symbol_table, node) : NULL;
    if (found && symbol_table_is_choice(symbol_table, node) &&
        !follow(reader, clause, node->children[1], lagged))
        return false;
    if (found) {
        size_t number = (size_t)(found->clause - symbol_table->clauses);
        if (!lagged && reader->states[number] == OPEN)
            return FAIL_AT(node, reader->status,
                           "%s is defined in terms of itself\nif it is a column, add 'data %s'",
                           found->name, found->name);
        if (!lagged && !place_clause(reader, number))
            return false;
        symbol_table->symbols[found - symbol_table->symbols].used = true;
        for (size_t i = 0; clause->symbols && i < clause->n_members; i++)
            clause->symbols[i].hierarchical |=
                lagged || found->hierarchical || found->clause->role == ROLE_PRIOR;
        return true;
    }
    if (node && node->kind == NODE_NAME && strings_find(&symbol_table->data, node->text) < 0 &&
        !constant_number(node, NULL, &(double){0}, &(struct status){0}))
        strings_add(reader->arena, &symbol_table->data, node->text);
    for (size_t i = 0; node && i < (node->kind == NODE_INDEX ? 1 : node->n_children); i++)
        if (!follow(reader, clause, node->children[i],
                    lagged || (!i && is_lag(node)) || is_solution(node)))
            return false;
    return true;
}

static bool place_clause(struct reader *reader, size_t number)
{
    if (reader->states[number] == PLACED)
        return true;
    reader->states[number] = OPEN;
    const struct clause *clause = &reader->symbol_table->clauses[number];
    const struct statement *statement = clause->statement;
    bool done = true,
         is_word = statement->kind == STATEMENT_TILDE &&
                   statement_distribution(statement)->kind == NODE_NAME; /* flat, jeffreys */
    for (size_t i = 0; done && i < clause->n_members; i++) {
        if (!clause->symbols)
            done = follow(reader, clause, clause->members[i], false);
        for (size_t k = 0; done && clause->symbols && k < clause->symbols[i].n_indices; k++)
            done = follow(reader, clause, clause->symbols[i].indices[k], false);
    }
    if (!done || !(is_word || follow(reader, clause, statement->right, false)) ||
        !follow(reader, clause, statement->lower, false) ||
        !follow(reader, clause, statement->upper, false))
        return false;
    reader->states[number] = PLACED;
    reader->symbol_table->order[reader->n_placed++] = number;
    return true;
}

static size_t start_clause(struct reader *reader, struct clause *clause,
                           const struct statement *statement)
{
    bool tuple = statement->left && statement->left->kind == NODE_TUPLE;
    *clause = (struct clause){.statement = statement,
                              .n_members = tuple ? statement->left->n_children : !!statement->left,
                              .members = tuple ? statement->left->children : &statement->left};
    for (size_t k = 0; statement->kind == STATEMENT_DATA && k < statement->names.count; k++)
        index_add(reader->declared, statement->names.items[k], strlen(statement->names.items[k]));
    return clause->n_members;
}

const struct symbol_table *
symbol_table_new(struct arena *arena, const struct model_request *request, struct status *status)
{
    size_t count = request->statements.count, n_members = 0;
    if (count > MOST_STATEMENTS) {
        status_set(status, STATUS_FAILED, "a model is limited to %d statements", MOST_STATEMENTS);
        return NULL;
    }
    size_t n_own;
    struct statements statements = formulas_outline(arena, request, &n_own);
    const struct statement *given =
        COPY(arena, struct statement, statements.items, statements.count);
    size_t n_given = statements.count;
    statements_spell_steps(arena, &statements);
    count = statements.count;
    struct symbol_table *symbol_table = NEW(arena, struct symbol_table, 1);
    *symbol_table = (struct symbol_table){.n_clauses = count,
                                          .clauses = NEW(arena, struct clause, count),
                                          .order = NEW(arena, size_t, count),
                                          .names = index_new(arena)};
    struct reader reader = {arena, symbol_table, index_new(arena), .status = status};
    reader.states = arena_alloc(arena, count, sizeof *reader.states);
    if (!statements_read_time(arena, &statements, symbol_table, status))
        return NULL;
    reader.read = statements_read(arena, &statements);
    for (size_t i = 0; i < count; i++)
        n_members += start_clause(&reader, &symbol_table->clauses[i], &statements.items[i]);
    symbol_table->symbols = NEW(arena, struct symbol, n_members);
    for (size_t i = 0; i < count; i++) {
        struct clause *clause = &symbol_table->clauses[i];
        clause->role = role_of(&reader, clause, i >= n_own);
        if ((clause->role == ROLE_PRIOR || clause->role == ROLE_QUANTITY) &&
            !define(&reader, clause))
            return NULL;
        /* Steps that stand for a prior that looks back are effects, as its values are. */
        if (clause->role == ROLE_PRIOR &&
            (i >= n_given || clause->statement->left != given[i].left))
            clause->symbols->hierarchical = true;
    }
    find_hidden(symbol_table);
    for (size_t i = 0; i < count; i++)
        if (!place_clause(&reader, i))
            return NULL;
    return symbol_table;
}

struct search {
    const char *name;
    const struct node *found;
};

static void find_first(void *context, const struct node *name)
{
    struct search *search = context;
    if (!search->found && text_equal(name->text, search->name))
        search->found = name;
}

static bool refuse_unknown(const struct symbol_table *symbol_table, const struct table *table,
                           const char *name, struct status *status)
{
    struct search search = {name, NULL};
    bool is_response = false;
    for (size_t i = 0; !search.found; i++) {
        const struct clause *clause = &symbol_table->clauses[i];
        statement_visit_names(clause->statement, find_first, &search);
        is_response = search.found && clause->role == ROLE_LIKELIHOOD &&
                      search.found->place.start < clause->statement->left->place.end;
    }
    struct suggestion nearest = {.wanted = name};
    for (size_t i = 0; i < table->names.count; i++)
        suggestion_offer(&nearest, table->names.items[i]);
    for (size_t i = 0; i < symbol_table->n_symbols; i++)
        suggestion_offer(&nearest, symbol_table->symbols[i].name);
    if (is_response)
        return FAIL_AT(search.found, status,
                       "nothing depends on '%s', so it is a response, but the data lack it\n"
                       "if it is a parameter, use it, or give its prior with -p%s",
                       name, suggestion_text(&nearest));
    return FAIL_AT(search.found, status,
                   "'%s' has no prior and is not in the data\n"
                   "give it a prior, or a value with -v%s",
                   name, suggestion_text(&nearest));
}

bool symbol_table_check_table(const struct symbol_table *symbol_table,
                              const struct model_request *request, const struct frame *frame,
                              struct status *status)
{
    const struct table *table = request->table;
    for (size_t i = 0; i < symbol_table->data.count; i++)
        if (table_find(table, symbol_table->data.items[i]) < 0 &&
            !(frame && frame_computed(frame, symbol_table->data.items[i])))
            return refuse_unknown(symbol_table, table, symbol_table->data.items[i], status);
    for (size_t i = 0; !request->stored && i < symbol_table->n_symbols; i++) {
        const struct symbol *symbol = &symbol_table->symbols[i];
        if (symbol->clause->role == ROLE_PRIOR &&
            (size_t)(symbol->clause - symbol_table->clauses) < request->n_own &&
            strings_find(&table->names, symbol->name) >= 0)
            return FAIL_AT(symbol->left, status,
                           "%s is a parameter here, but the data have a column of that name\n"
                           "give its prior with -p, or add 'data %s' if the column is meant",
                           symbol->name, symbol->name);
    }
    return true;
}
