#include "bdacalibrate/response.h"

#include "calc/calculation.h"
#include "formula/parts.h"
#include "graph/prior.h"
#include "num/scalar.h"
#include "num/vector.h"

/* A column's cells, NULL where they are missing. */
static const char **cells_of(struct arena *arena, const struct table *table, size_t column,
                             struct status *status)
{
    struct labels labels;
    if (!table_labels(arena, table, column, &labels, status))
        return NULL;
    const char **cells = NEW(arena, const char *, table->n_rows);
    for (size_t i = 0; i < table->n_rows; i++)
        if (labels.codes[i] != LABEL_MISSING)
            cells[i] = labels.levels.items[labels.codes[i]];
    return cells;
}

static size_t source_of(const struct observations *seen, const struct table *table, size_t k)
{
    return (size_t)table_find(table, seen->sources.items[k]);
}

static bool declare_categories(struct arena *arena, const struct observations *seen,
                               struct table *table, struct status *status)
{
    size_t column = source_of(seen, table, 0);
    struct labels labels;
    if (!table_labels(arena, table, column, &labels, status))
        return false;
    struct header list = {.arena = arena};
    header_add_labels(&list, "levels", &seen->labels);
    const char *levels =
        text_format(arena, "%s=%s", table->names.items[column], header_get(&list, "levels"));
    return labels.declared || table_declare_levels(table, &(struct strings){1, &levels}, status);
}

bool response_make_room(struct arena *arena, const struct observations *seen, struct table *table,
                        struct status *status)
{
    bool constant = true;
    for (size_t k = 0; k < seen->sources.count; k++)
        constant &= table_is_constant(table, source_of(seen, table, k));
    for (size_t k = 0; constant && k < seen->sources.count; k++) {
        size_t column = source_of(seen, table, k);
        const char **cells = cells_of(arena, table, column, status);
        if (!cells)
            return false;
        table_set_labels(table, table->names.items[column], cells);
    }
    return !seen->labels.count || declare_categories(arena, seen, table, status);
}

struct gathering {
    struct arena *arena;
    struct strings names;
};

static void gather_name(void *context, const struct node *name)
{
    struct gathering *gathering = context;
    strings_add(gathering->arena, &gathering->names, name->text);
}

bool response_find_rows(struct arena *arena, const struct model *model, const struct table *table,
                        const struct statements *generating, struct observations *seen,
                        struct status *status)
{
    *seen = model->observations;
    if (seen->n_rows)
        return true;
    struct gathering simulated = {.arena = arena};
    for (size_t i = 0; i < generating->count; i++)
        if (generating->items[i].kind == STATEMENT_TILDE)
            node_visit_names(generating->items[i].left, gather_name, &simulated);
    size_t *columns = NEW(arena, size_t, model->columns.count);
    for (size_t j = 0; j < model->columns.count; j++) {
        const char *name = model->columns.items[j];
        columns[j] = (size_t)table_find(table, name);
        if (strings_find(&simulated.names, name) >= 0)
            strings_add(arena, &seen->sources, name);
    }
    if (!seen->sources.count)
        return FAIL(status, "the model has no response to simulate\n"
                            "for a loss, say with --generate how its data arise");
    seen->positions = table_complete_rows(arena, table, model->columns.count, columns,
                                          &seen->n_rows, &(struct status){.quiet = true});
    return true;
}

/* The first call of a function on the left of a formula, or NULL. */
static const struct node *find_on_left(const struct model_request *request, const char *function)
{
    const struct node *found = NULL;
    for (size_t i = 0; !found && i < request->statements.count; i++)
        if (request->statements.items[i].kind == STATEMENT_TILDE)
            found = node_find_call(request->statements.items[i].left, function);
    return found;
}

/* In cbind(y, n - y) they follow from the successes. */
static bool has_column_of_failures(const struct model_request *request,
                                   const struct observations *seen)
{
    const struct node *pair = find_on_left(request, "cbind");
    return seen->sources.count > seen->names.count && pair && pair->children[1]->kind == NODE_NAME;
}

static bool is_censored(const struct observations *seen, size_t i)
{
    return seen->above && !isnan(seen->above[i]);
}

/* The first row that is not censored, or n_rows. */
static size_t find_exact(const struct observations *seen)
{
    size_t i = 0;
    while (i < seen->n_rows && is_censored(seen, i))
        i++;
    return i;
}

/* The categories of a multinomial may be the rows of one column. */
static bool lies_down_one_column(const struct observations *seen)
{
    return seen->n_rows == 1 && seen->names.count > 1 &&
           text_equal(seen->sources.items[0], seen->sources.items[1]);
}

static bool is_transformed(const struct observations *seen, size_t k)
{
    return !seen->labels.count && !lies_down_one_column(seen) &&
           !text_equal(seen->names.items[k], seen->sources.items[k]);
}

static bool refuse_transform(const struct observations *seen, size_t k, struct status *status)
{
    return FAIL(status, "a simulated %s does not give %s\nmake it a column of its own",
                seen->names.items[k], seen->sources.items[k]);
}

/* Those under mi() are simulated with the rest. */
static void gather_predictors(const struct node *node, struct gathering *predictors)
{
    if (node->kind == NODE_NAME)
        gather_name(predictors, node);
    for (size_t i = 0; !node_is(node, NODE_CALL, "mi") && i < node->n_children; i++)
        gather_predictors(node->children[i], predictors);
}

bool response_check(struct arena *arena, const struct model_request *request,
                    const struct model *model, struct status *status)
{
    const struct observations *seen = &model->observations;
    if (!seen->names.count)
        return FAIL(status, "the model has no response to simulate");
    if (seen->weights)
        return FAIL(status, "a weighted likelihood says nothing of how data arise\n"
                            "drop weights(), and repeat the rows that stand for several cases");
    if (seen->is_partly_seen)
        return FAIL(status,
                    "one of several responses cannot be simulated with cens() or weights()");
    if (find_exact(seen) == seen->n_rows)
        return FAIL(status, "every row is censored, so none shows how to mark one that is not");
    struct gathering predictors = {.arena = arena};
    for (size_t i = 0; i < request->statements.count; i++) {
        const struct statement *statement = &request->statements.items[i];
        if (!statement_is_formula(statement))
            continue;
        if (node_find_call(statement->right, "me"))
            return FAIL(status, "me() takes its readings as given, so they cannot be simulated\n"
                                "write mi(x), and 'x | mi(s) ~ 1'");
        gather_predictors(statement->right, &predictors);
    }
    for (size_t k = 0; k < seen->names.count; k++) {
        const char *source = seen->sources.items[k];
        if (is_transformed(seen, k) && !seen->log_jacobian)
            return refuse_transform(seen, k, status);
        if (strings_find(&predictors.names, source) >= 0)
            return FAIL(status, "%s is both a response and a predictor\nwrite the likelihood out",
                        source);
    }
    return true;
}

/* A monotone function of one column, such as log(y / n), to be solved for that column. */
struct equation {
    struct calculation *calculation;
    size_t unknown, result; /* slots */
    double wanted;
    double (*spread)(double x); /* from where scalar_crossing searches to the column's values */
};

static double excess(double x, void *context)
{
    const struct equation *equation = context;
    double *row = calculation_row(equation->calculation);
    row[equation->unknown] = equation->spread(x);
    calculation_run(equation->calculation);
    return row[equation->result] - equation->wanted;
}

static double minus_exp(double x)
{
    return -exp(x);
}

/* A change of sign may be a pole, as in 1 / y. */
static double solve(struct equation *equation, double wanted)
{
    double (*const spreads[])(double) = {exp, sinh, minus_exp};
    equation->wanted = wanted;
    for (size_t i = 0; i < LENGTH(spreads); i++) {
        equation->spread = spreads[i];
        double x = scalar_crossing((struct scalar_function){excess, equation});
        if (fabs(excess(x, equation)) <= 1e-6 * (1 + fabs(wanted)))
            return spreads[i](x);
    }
    return NAN;
}

static bool untransform(struct arena *arena, const struct model *model, const struct table *table,
                        size_t k, double *values, struct status *status)
{
    const struct observations *seen = &model->observations;
    struct equation equation = {calculation_new(arena, &table->names),
                                .unknown = source_of(seen, table, k)};
    if (!calculation_add_number(equation.calculation, seen->names.items[k], &equation.result,
                                status))
        return refuse_transform(seen, k, status);
    const double **columns = NEW(arena, const double *, table->names.count);
    for (size_t j = 0; j < table->names.count; j++)
        if (calculation_uses(equation.calculation, j) &&
            !(columns[j] = table_numbers(arena, table, j, status)))
            return false;
    for (size_t i = 0; i < seen->n_rows; i++) {
        for (size_t j = 0; j < table->names.count; j++)
            if (columns[j])
                calculation_row(equation.calculation)[j] = columns[j][seen->positions[i]];
        double wanted = values[i];
        if (!isnan(wanted) && isnan(values[i] = solve(&equation, wanted)))
            return FAIL(status, "no value of %s gives a simulated %s of %g", seen->sources.items[k],
                        seen->names.items[k], wanted);
    }
    return true;
}

static bool stays_censored(const struct observations *seen, const double *response, size_t i)
{
    return is_censored(seen, i) && response[i] > seen->above[i] && response[i] <= seen->up_to[i];
}

/* However the columns in cens() are coded, a row that is not censored shows what to put there. */
static bool record_censoring(struct arena *arena, const struct model_request *request,
                             const struct observations *seen, const double *response,
                             struct table *table, struct status *status)
{
    struct gathering marks = {.arena = arena};
    const struct node *survival = find_on_left(request, "Surv");
    struct left_side side;
    if (survival && !additions_parse(&survival, &side, status))
        return false;
    node_visit_names(survival && side.censoring ? side.censoring
                                                : find_on_left(request, "cens")->children[0],
                     gather_name, &marks);
    size_t exact = seen->positions[find_exact(seen)];
    for (size_t j = 0; j < marks.names.count; j++) {
        ptrdiff_t column = table_find(table, marks.names.items[j]);
        if (column < 0 || table_is_constant(table, (size_t)column) ||
            strings_find(&seen->sources, table->names.items[column]) >= 0)
            continue;
        const char **cells = cells_of(arena, table, (size_t)column, status);
        if (!cells)
            return false;
        for (size_t i = 0; i < seen->n_rows; i++)
            if (is_censored(seen, i) && !stays_censored(seen, response, i))
                cells[seen->positions[i]] = cells[exact];
        table_set_labels(table, table->names.items[column], cells);
    }
    return true;
}

static void record_labels(struct arena *arena, const struct model *model, const double *response,
                          struct table *table)
{
    const struct observations *seen = &model->observations;
    const char **cells = NEW(arena, const char *, table->n_rows);
    for (size_t i = 0; i < seen->n_rows; i++)
        cells[seen->positions[i]] = seen->labels.items[category_of(seen, response[i])];
    table_set_labels(table, table->names.items[source_of(seen, table, 0)], cells);
}

/* Rows that the model leaves out lose their response. */
static void record_numbers(struct arena *arena, const size_t *positions, size_t count,
                           const double *values, struct table *table, size_t column)
{
    double *cells = arena_vector(arena, table->n_rows);
    vector_fill(table->n_rows, NAN, cells);
    for (size_t i = 0; i < count; i++)
        cells[positions[i]] = values[i];
    table_set_numbers(table, table->names.items[column], cells);
}

static bool record_column(struct arena *arena, const struct model *model, const double *response,
                          size_t k, struct table *table, struct status *status)
{
    const struct observations *seen = &model->observations;
    size_t n = seen->n_rows, column = source_of(seen, table, k);
    double *values = COPY(arena, double, response + k * n, n);
    for (size_t i = 0; i < n; i++)
        if (isnan(seen->y[k * n + i]) || stays_censored(seen, response, i))
            values[i] = seen->y[k * n + i];
    if (is_transformed(seen, k) && !untransform(arena, model, table, k, values, status))
        return false;
    record_numbers(arena, seen->positions, n, values, table, column);
    return true;
}

/* In cbind(successes, failures) only the first is simulated, and their total stays. */
static bool record_failures(struct arena *arena, const struct model *model, const double *response,
                            struct table *table, struct status *status)
{
    const struct observations *seen = &model->observations;
    size_t column = source_of(seen, table, 1);
    const double *before = table_numbers(arena, table, column, status);
    double *values = arena_vector(arena, seen->n_rows);
    for (size_t i = 0; before && i < seen->n_rows; i++)
        values[i] = before[seen->positions[i]] + seen->y[i] - response[i];
    record_numbers(arena, seen->positions, seen->n_rows, values, table, column);
    return before;
}

bool response_record(struct arena *arena, const struct model_request *request,
                     const struct model *model, const double *response, struct table *table,
                     struct status *status)
{
    const struct observations *seen = &model->observations;
    for (size_t i = 0; i < model->n_responses; i++)
        if (!isfinite(response[i]) && !isnan(seen->y[i]))
            return FAIL(status, "a simulated response is not finite\nnarrow the priors");
    if (seen->labels.count && seen->names.count == 1) {
        record_labels(arena, model, response, table);
        return true;
    }
    if (lies_down_one_column(seen)) {
        record_numbers(arena, seen->positions, seen->names.count, response, table,
                       source_of(seen, table, 0));
        return true;
    }
    for (size_t k = 0; k < seen->names.count; k++)
        if (!record_column(arena, model, response, k, table, status))
            return false;
    return (!has_column_of_failures(request, seen) ||
            record_failures(arena, model, response, table, status)) &&
           (!seen->above || record_censoring(arena, request, seen, response, table, status));
}
