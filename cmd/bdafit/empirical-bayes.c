#include "bdafit/empirical-bayes.h"

#include "graph/prior.h"
#include "io/number.h"
#include "model/written/symbols.h"
#include "num/lbfgs.h"
#include "num/transform.h"

struct unknown {
    const char *name;
    bool in_text; /* else it is a formula's */
    double start, value;
    struct interval range;
};

struct search {
    const struct fit_job *job;
    const struct fit_method *method;
    size_t count;
    struct unknown unknowns[EMPIRICAL_MOST_NAMES];
    struct status last; /* of the last trial */
};

/* The node itself, if it uses none of the unknowns. Marks those that it uses. */
static const struct node *substitute(struct arena *arena, struct search *search,
                                     const struct node *node)
{
    if (!node)
        return NULL;
    for (struct unknown *u = search->unknowns; u < search->unknowns + search->count; u++) {
        if (!node_is(node, NODE_NAME, u->name))
            continue;
        u->in_text = true;
        struct node *number =
            node_new(arena, NODE_NUMBER, number_text(arena, fabs(u->value)), 0, NULL, node->place);
        number->number = fabs(u->value);
        if (u->value < 0)
            number = node_new(arena, NODE_OPERATOR, "-", 1, (const struct node *[]){number},
                              node->place);
        number->label = node->label;
        return number;
    }
    struct node *copy = COPY(arena, struct node, node, 1);
    copy->children = NEW(arena, const struct node *, node->n_children);
    for (size_t i = 0; i < node->n_children; i++) {
        copy->children[i] = substitute(arena, search, node->children[i]);
        copy->height = MAX(copy->height, copy->children[i]->height + 1);
    }
    return copy;
}

/* The job's statements, with the unknowns at their values. */
static bool fix_unknowns(struct arena *arena, struct search *search, struct statements *fixed,
                         struct status *status)
{
    const struct statements *given = &search->job->request.statements;
    bool has_formula = !model_is_written(given);
    *fixed = (struct statements){0};
    for (size_t i = 0; i < given->count; i++) {
        struct statement *statement = PUSH(arena, fixed->items, fixed->count);
        *statement = given->items[i];
        if (has_formula && !statement_is_prior(statement))
            continue;
        statement->right = substitute(arena, search, statement->right);
        statement->lower = substitute(arena, search, statement->lower);
        statement->upper = substitute(arena, search, statement->upper);
    }
    for (struct unknown *u = search->unknowns; u < search->unknowns + search->count; u++) {
        const struct node *left = node_new(arena, NODE_NAME, u->name, 0, NULL, given->items->place);
        const char *text = text_format(arena, "%s ~ constant(%s)", node_text(arena, left),
                                       number_text(arena, u->value));
        if (!u->in_text && !parse_statements(arena, NULL, text, NULL, fixed, status))
            return false;
    }
    return true;
}

/* At the unknowns' values; minus infinity where the model or the method fails. */
static double log_evidence(struct search *search)
{
    struct fit_job job = {arena_new(), search->job->request, search->job->options, {0}, {0}};
    struct fit fit;
    job.options.evidence_only = true;
    search->last = (struct status){.quiet = true};
    double value = NAN;
    if (fix_unknowns(job.arena, search, &job.request.statements, &search->last) &&
        fit_run(&job, search->method, &fit, &search->last)) {
        value = isnan(fit.log_evidence) ? fit.elbo : fit.log_evidence;
        if (isnan(value))
            status_set(&search->last, STATUS_FAILED, "this method yields no evidence");
    }
    arena_free(job.arena);
    return isnan(value) ? -INFINITY : value;
}

static double evidence_at(void *context, const double *x)
{
    struct search *search = context;
    for (size_t i = 0; i < search->count; i++) {
        struct unknown *u = &search->unknowns[i];
        double unit = isinf(u->range.lower) ? fabs(u->start) : 1;
        double free = unconstrain(u->start, u->range.lower, u->range.upper) + unit * x[i];
        u->value = constrain(free, u->range.lower, u->range.upper).value;
    }
    return log_evidence(search);
}

/* A formula's parameter starts where the model with its default prior has its mode. */
static bool start_from_model(struct arena *scratch, struct search *search, struct status *status)
{
    struct fit_job job = {scratch, search->job->request, search->job->options, {0}, {0}};
    struct search textual = *search;
    textual.count = 0;
    for (size_t i = 0; i < search->count; i++)
        if (search->unknowns[i].in_text)
            textual.unknowns[textual.count++] = search->unknowns[i];
    if (textual.count == search->count)
        return true;
    bool quiet = status->quiet;
    status->quiet = true;
    const struct model *model = fix_unknowns(scratch, &textual, &job.request.statements, status)
                                    ? fit_model(&job, PLAN_COLLAPSED, status)
                                    : NULL;
    status->quiet = quiet;
    if (!model)
        return false;
    double *row = NEW(scratch, double, model->variables.count);
    model->methods->complete(model->target.workspace_new(model->target.model, scratch),
                             model->target.centre, NULL, row);
    for (struct unknown *u = search->unknowns; u < search->unknowns + search->count; u++) {
        ptrdiff_t i = strings_find(&model->variables, u->name);
        struct suggestion suggestion = {.wanted = u->name};
        for (size_t j = 0; j < model->n_main; j++)
            suggestion_offer(&suggestion, model->variables.items[j]);
        if (i < 0 && !u->in_text)
            return FAIL(status, "the model has no '%s'%s", u->name, suggestion_text(&suggestion));
        if (!u->in_text && row[i] != 0)
            u->start = u->value = row[i];
    }
    return true;
}

static bool check_unknown(struct arena *scratch, const struct fit_job *job, struct unknown *unknown,
                          struct status *status)
{
    const struct statements *statements = &job->request.statements;
    for (size_t i = 0; i < statements->count; i++)
        if (strings_find(&statements->items[i].names, unknown->name) >= 0)
            return FAIL_AT(&statements->items[i], status,
                           "this has no effect on %s if that is maximised\nremove it",
                           unknown->name);
    const struct table *table = job->request.table;
    ptrdiff_t column = strings_find(&table->names, unknown->name);
    if (column < 0 || !unknown->in_text)
        return true;
    if (!table_is_constant(table, (size_t)column))
        return FAIL(status, "%s is a column of the data", unknown->name);
    const double *values = table_numbers(scratch, table, (size_t)column, status);
    if (values && values[0] != 0)
        unknown->start = unknown->value = values[0];
    return values;
}

/* A hyperparameter is positive, or a share, if the model fails where it is not. */
static void find_range(struct search *search, struct unknown *unknown)
{
    unknown->range = WHOLE_LINE;
    unknown->value = -unknown->start;
    if (unknown->start > 0 && isinf(log_evidence(search))) {
        unknown->value = 1.5;
        unknown->range.lower = 0;
        unknown->range.upper = unknown->start < 1 && isinf(log_evidence(search)) ? 1 : INFINITY;
    }
    unknown->value = unknown->start;
}

static bool prepare(struct arena *scratch, struct search *search, struct status *status)
{
    struct statements unused;
    if (!fix_unknowns(scratch, search, &unused, status))
        return false;
    for (size_t i = 0; i < search->count; i++)
        if (!check_unknown(scratch, search->job, &search->unknowns[i], status))
            return false;
    if (!start_from_model(scratch, search, status))
        return false;
    if (isinf(log_evidence(search)))
        return FAIL(status, "%s", search->last.message);
    for (size_t i = 0; i < search->count; i++)
        find_range(search, &search->unknowns[i]);
    return true;
}

/* Note any unknown that could go on towards an end of its range at no cost. */
static void note_edges(struct search *search, double *x, double top, const struct status *status)
{
    for (size_t i = 0; i < search->count; i++) {
        double found = x[i];
        x[i] += copysign(1, found);
        if (fabs(found) > 5 && evidence_at(search, x) > top - 1e-3)
            note(status, "the evidence is greatest as %s goes to an end of its range",
                 search->unknowns[i].name);
        x[i] = found;
    }
}

bool empirical_maximize(struct fit_job *job, const struct fit_method *method,
                        const struct strings *names, struct fixed_values *fixed,
                        struct header *comments, struct status *status)
{
    struct search search = {.job = job, .method = method, .count = names->count};
    if (names->count > EMPIRICAL_MOST_NAMES)
        return MISUSE(status, "--maximize takes at most %d names", EMPIRICAL_MOST_NAMES);
    for (size_t i = 0; i < names->count; i++) {
        if (!*names->items[i] || strings_find(names, names->items[i]) < (ptrdiff_t)i)
            return MISUSE(status, "--maximize takes different names, between commas");
        search.unknowns[i] = (struct unknown){.name = names->items[i], .start = 0.5, .value = 0.5};
    }
    if (!prepare(job->arena, &search, status)) {
        status_prefix(status, "--maximize");
        return false;
    }
    double x[EMPIRICAL_MOST_NAMES] = {0};
    struct optimum best = maximize_by_simplex(search.count, evidence_at, &search, x);
    if (!best.converged)
        return FAIL(status, "--maximize: the evidence has no maximum that the search can find");
    note_edges(&search, x, best.value, status);
    evidence_at(&search, x);

    fixed->values = NEW(job->arena, double, search.count);
    for (const struct unknown *u = search.unknowns; u < search.unknowns + search.count; u++) {
        header_add(comments, "maximized", "%s = %s", u->name, number_text(job->arena, u->value));
        if (u->in_text) {
            fixed->values[fixed->names.count] = u->value;
            strings_add(job->arena, &fixed->names, u->name);
        }
    }
    struct statements statements;
    fix_unknowns(job->arena, &search, &statements, status);
    job->request.statements = statements;
    return true;
}
