/* What R-squared is taken of. A row's trials or offset are known beforehand, so the model earns no
 * credit for them: counts become proportions or rates. */
#include "flow/check/check.h"

#include "calc/batch.h"
#include "graph/prior.h"
#include "model/request.h"
#include "num/vector.h"

#include <math.h>
#include <string.h>

/* A response y is compared as (y - shift) / size. */
struct baseline {
    struct arena *arena;
    const struct fitted_draws *fitted;
    double *shifts, *sizes; /* for each observation */
};

/* An expression's value in each observation; NULL unless it is of the data alone. */
static double *evaluate(const struct baseline *baseline, const struct node *node)
{
    struct arena *arena = baseline->arena;
    const struct table *table = baseline->fitted->stored_fit.table;
    size_t n = baseline->fitted->model->observations.n_rows;
    const char *text = node_text(arena, node);
    struct draws rows = {.n_draws = n};
    for (size_t j = 0; j < table->names.count; j++) {
        const char *name = table->names.items[j];
        const double *column =
            strstr(text, name) ? cases_read_column(arena, baseline->fitted, j) : NULL;
        if (!column)
            continue;
        rows.values = arena_resize(arena, rows.values, (rows.names.count + 1) * n, sizeof *column);
        vector_copy(n, column, rows.values + rows.names.count * n);
        strings_add(arena, &rows.names, name);
    }
    return draws_evaluate(arena, &rows, text, &(struct status){.quiet = true});
}

static void take_trials(const struct baseline *baseline, const struct node *node)
{
    size_t n = baseline->fitted->model->observations.n_rows;
    const double *trials = evaluate(baseline, node->children[0]);
    const double *failures =
        text_equal(node->text, "cbind") ? evaluate(baseline, node->children[1]) : NULL;
    for (size_t i = 0; trials && i < n; i++)
        baseline->sizes[i] = trials[i] + (failures ? failures[i] : 0);
}

/* Under other links an offset neither adds to the mean nor multiplies it. */
static void take_offset(const struct baseline *baseline, const struct node *node,
                        const struct model_request *request)
{
    bool identity = !request->link || text_equal(request->link, "identity");
    bool multiplies = identity ? request->family && strstr(request->family, "lognormal")
                               : text_equal(request->link, "log");
    const double *offsets = evaluate(baseline, node->children[0]);
    for (size_t i = 0; offsets && i < baseline->fitted->model->observations.n_rows; i++)
        if (multiplies)
            baseline->sizes[i] *= exp(offsets[i]);
        else if (identity)
            baseline->shifts[i] += offsets[i];
}

static void take_terms(const struct baseline *baseline, const struct node *node,
                       const struct model_request *request)
{
    if (node_is(node, NODE_CALL, "trials") ||
        (node_is(node, NODE_CALL, "cbind") && baseline->fitted->model->observations.discrete))
        take_trials(baseline, node);
    else if (node_is(node, NODE_CALL, "offset"))
        take_offset(baseline, node, request);
    for (size_t i = 0; node->kind == NODE_OPERATOR && i < node->n_children; i++)
        take_terms(baseline, node->children[i], request);
}

/* The first formula is the mean's; a written-out model has a statement for each response. */
static void read_model(const struct baseline *baseline, const char *response)
{
    struct model_request request = {0};
    if (!stored_fit_request(&baseline->fitted->stored_fit, &request,
                            &(struct status){.quiet = true}))
        return;
    for (size_t i = 0; i < request.statements.count; i++) {
        const struct statement *statement = &request.statements.items[i];
        if (statement->kind != STATEMENT_TILDE)
            continue;
        if (!statement_is_prior(statement)) {
            take_terms(baseline, statement->left, &request);
            take_terms(baseline, statement->right, &request);
            return;
        }
        const char *law = statement->right->text;
        if (strings_find(&statement->names, response) >= 0 &&
            (text_starts(law, "binomial") || text_equal(law, "beta_binomial")))
            take_trials(baseline, statement->right);
    }
}

/* Its name in an expression; or the constant, if every value is that. */
static const char *add_extra(struct arena *arena, struct discrepancies *discrepancies,
                             struct extra extra, size_t n, int constant)
{
    size_t i = 0;
    while (i < n && extra.values[i] == constant)
        i++;
    if (i == n)
        return text_format(arena, "%d", constant);
    extra.name = text_format(arena, "%s__%zu", extra.name, extra.response);
    *PUSH(arena, discrepancies->extras, discrepancies->n_extras) = extra;
    return extra.name;
}

/* Up to a factor that depends only on the weights. */
static const char *variance_text(struct arena *arena, const char *x, const char *w)
{
    return text_equal(w, "1")
               ? text_format(arena, "var(%s)", x)
               : text_format(arena, "sum(%s * (%s - sum(%s * %s) / sum(%s))^2)", w, x, w, x, w);
}

const char *r2_expression(struct arena *arena, const struct cases *cases, size_t response,
                          struct discrepancies *discrepancies)
{
    const struct model *model = cases->fitted->model;
    const struct observations *seen = &model->observations;
    size_t n = seen->n_rows;
    struct baseline baseline = {arena, cases->fitted, NEW(arena, double, n), NEW(arena, double, n)};
    vector_fill(n, 1, baseline.sizes);
    read_model(&baseline, seen->names.items[response]);
    double *weights = NEW(arena, double, n);
    for (size_t i = 0; i < n; i++)
        if (baseline.sizes[i] > 0)
            weights[i] = seen->weights && cases->rows_are_cases ? seen->weights[i] : 1;
        else
            baseline.sizes[i] = 1; /* a row of no trials has no weight */
    const char *shift =
        add_extra(arena, discrepancies, (struct extra){"shift", response, baseline.shifts}, n, 0);
    const char *size =
        add_extra(arena, discrepancies, (struct extra){"size", response, baseline.sizes}, n, 1);
    const char *weight =
        add_extra(arena, discrepancies, (struct extra){"weight", response, weights}, n, 1);
    const char *mean = discrepancy_mean_name(arena, model, response);
    const char *y = discrepancy_response_name(arena, model, response);
    const char *explained =
        variance_text(arena, text_format(arena, "(%s - %s) / %s", mean, shift, size), weight);
    const char *residual =
        variance_text(arena, text_format(arena, "(%s - %s) / %s", y, mean, size), weight);
    return text_format(arena, "1 / (1 + %s / %s)", residual, explained);
}
