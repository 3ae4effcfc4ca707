#include "model/formulas.h"

#include "base/hash.h"
#include "calc/definitions.h"
#include "graph/prior.h"
#include "model/responses.h"
#include "num/vector.h"

#include <inttypes.h>

enum read_as family_reading(const struct family *family)
{
    switch (family->response) {
    case RESPONSE_BINARY:
        return READ_BINARY;
    case RESPONSE_CATEGORY:
        return READ_CATEGORIES;
    case RESPONSE_ORDINAL:
        return READ_ORDERED;
    default:
        return READ_NUMBERS;
    }
}

struct design *formulas_design(struct arena *arena, const struct formulas *formulas,
                               const struct model_request *request, struct status *status)
{
    struct design_request wanted = {
        formulas->count,
        formulas->items,
        request->table,
        .without_groups = request->new_to &&
                          (request->groups == GROUPS_ZERO || request->groups == GROUPS_AVERAGE),
        .keeps_partial = formulas->keeps_partial,
        .whole = request->whole};
    enum design_use use = request->predicting ? DESIGN_PREDICT : DESIGN_SCORE;
    return request->stored ? design_rebuild(arena, &wanted, request->stored, use, status)
                           : design_build(arena, &wanted, status);
}

const struct formula *formula_of_operand(const struct formulas *formulas,
                                         const struct likelihood *likelihood, size_t operand)
{
    size_t parameter = likelihood_parameter_of(likelihood, operand);
    return parameter ? formulas->of_parameter[parameter]
                     : &formulas->items[formulas->n_responses > 1 ? operand : 0];
}

static const struct family *multivariate_normal(void)
{
    const struct family *const *family = family_table;
    while ((*family)->response != RESPONSE_REALS)
        family++;
    return *family;
}

static bool has_additions(const struct observed *observed)
{
    return observed->trials || observed->se || observed->weights || observed->censoring ||
           observed->lower || observed->upper;
}

/* The columns of all responses, one after another. */
static double *gather_outcomes(struct arena *arena, const struct formulas *formulas,
                               const struct design *design, size_t *n_columns)
{
    size_t n = design->n_rows;
    double *y = NULL;
    *n_columns = 0;
    for (size_t i = 0; i < formulas->n_responses; i++) {
        for (size_t k = 0; k < design->responses[i].n_outcomes; k++) {
            y = arena_resize(arena, y, ++*n_columns * n, sizeof *y);
            const double *values = design->responses[i].outcomes[k].values;
            if (values)
                vector_copy(n, values, y + (*n_columns - 1) * n);
            else
                vector_fill(n, NAN, y + (*n_columns - 1) * n);
        }
    }
    return y;
}

static bool shape_response(struct arena *arena, struct likelihood *likelihood, double *y,
                           size_t n_columns, size_t n_levels, struct status *status)
{
    const struct family *family = likelihood->family;
    size_t n = likelihood->n_rows;
    if (family->needs & ADDITION_TRIALS && family->response == RESPONSE_COUNT && n_columns == 2 &&
        !likelihood->trials) {
        double *trials = COPY(arena, double, y, n); /* cbind(successes, failures) */
        vector_axpy(n, 1, y + n, trials);
        likelihood->trials = trials;
    } else if (family->response >= RESPONSE_COUNTS) {
        likelihood->n_categories = n_columns;
    } else if (n_columns > 1 && text_equal(family->name, "gaussian")) {
        likelihood->family = multivariate_normal();
        likelihood->n_categories = n_columns;
    } else if (n_columns > 1) {
        return FAIL(status, "the %s family takes a response of one column", family->name);
    } else if (family->response == RESPONSE_CATEGORY || family->response == RESPONSE_ORDINAL) {
        likelihood->n_categories = n_levels;
        for (size_t i = 0; i < n; i++)
            y[i]++;
    }
    return true;
}

void formulas_observe_outcomes(struct arena *arena, const struct design *design, size_t n_columns,
                               struct observations *seen)
{
    double *log_jacobian = NULL;
    for (size_t i = 0; i < design->n_formulas; i++) {
        for (size_t k = 0; k < design->responses[i].n_outcomes; k++) {
            const struct outcome *outcome = &design->responses[i].outcomes[k];
            strings_add(arena, &seen->sources, outcome->column);
            if (seen->names.count < n_columns)
                strings_add(arena, &seen->names, outcome->name);
            if (!outcome->log_jacobian || seen->discrete)
                continue;
            log_jacobian = log_jacobian ? log_jacobian : NEW(arena, double, design->n_rows);
            vector_axpy(design->n_rows, 1, outcome->log_jacobian, log_jacobian);
        }
    }
    seen->log_jacobian = log_jacobian;
}

static void observe_censoring(struct arena *arena, const struct likelihood *likelihood,
                              struct observations *seen)
{
    double *above = NEW(arena, double, seen->n_rows), *up_to = NEW(arena, double, seen->n_rows);
    for (size_t i = 0; i < seen->n_rows; i++) {
        double code = likelihood->censoring[i], y = likelihood->y[i];
        bool censored = code != CENSORED_NOT && !isnan(code + y);
        above[i] = !censored ? NAN : code == CENSORED_LEFT ? -INFINITY : y;
        up_to[i] = !censored                ? NAN
                   : code == CENSORED_LEFT  ? y
                   : code == CENSORED_RIGHT ? INFINITY
                                            : likelihood->censored_upper[i];
        if (!censored)
            continue;
        seen->above = above, seen->up_to = up_to;
        /* A row that is censored otherwise is another event, and its score cannot be compared. */
        seen->fingerprint =
            hash_bytes(hash_integer(seen->fingerprint, i), &up_to[i], sizeof *up_to);
    }
}

static void observe(struct arena *arena, const struct design *design,
                    const struct likelihood *likelihood, struct observations *seen)
{
    *seen = (struct observations){.n_rows = design->n_rows,
                                  .numbers = design->numbers,
                                  .positions = design->rows,
                                  .y = likelihood->y,
                                  .labels = design->responses[0].levels,
                                  .groupings = design->groupings,
                                  .weights = likelihood->weights,
                                  .discrete = family_is_discrete(likelihood->family),
                                  .has_atoms = family_has_extra_zeros(likelihood->family),
                                  .binary = likelihood->family->response == RESPONSE_BINARY,
                                  .has_cdf = family_has_cdf(likelihood->family),
                                  .fingerprint = design->response_fingerprint};
    formulas_observe_outcomes(arena, design, likelihood_n_columns(likelihood), seen);
    if (likelihood->censoring)
        observe_censoring(arena, likelihood, seen);
    observations_score(arena, seen, likelihood->scores);
}

struct strings formulas_response_names(struct arena *arena, const struct formulas *formulas,
                                       const struct design *design)
{
    if (design->responses[0].levels.count)
        return design->responses[0].levels;
    struct strings names = {0, NEW(arena, const char *, 1)};
    for (size_t i = 0; i < formulas->n_responses; i++)
        for (size_t k = 0; k < design->responses[i].n_outcomes; k++)
            strings_add(arena, &names, design->responses[i].outcomes[k].name);
    return names;
}

static void label_means(const struct likelihood *likelihood, struct strings names,
                        struct observations *seen)
{
    size_t n_links = likelihood_parameter_size(likelihood, 0);
    if (likelihood_n_means(likelihood) > 1)
        seen->mean_labels = names;
    if (n_links > 1) /* a reference category has none */
        seen->link_labels = (struct strings){n_links, names.items + names.count - n_links};
}

/* Keep of the response only what prediction needs: the trials, where they are its total. */
static bool forget_response(struct arena *arena, struct likelihood *likelihood,
                            struct status *status)
{
    size_t n = likelihood->n_rows;
    if (likelihood->family->response == RESPONSE_COUNTS && !likelihood->trials) {
        double *trials = NEW(arena, double, n);
        for (size_t k = 0; k < likelihood->n_categories; k++)
            vector_axpy(n, 1, likelihood->y + k * n, trials);
        likelihood->trials = trials;
    }
    likelihood->y = NULL;
    return !likelihood->trials || vector_finite(n, likelihood->trials) ||
           FAIL(status,
                "the trials are the total of the response, so new rows need all its columns\n"
                "supply any counts with the wanted total, as with -v, or fit with trials()");
}

bool formulas_likelihood(struct arena *arena, const struct formulas *formulas,
                         const struct design *design, bool predicting,
                         struct likelihood *likelihood, struct observations *seen,
                         struct status *status)
{
    for (size_t i = 1; i < formulas->n_responses; i++)
        if (has_additions(&design->responses[i]))
            return FAIL_AT(formulas->items[i].left, status,
                           "of correlated responses, only the first can have weights, which serve "
                           "for all\nadd 'rescor ~ constant(0)'");
    const struct observed *observed = &design->responses[0];
    size_t n_columns;
    double *y = gather_outcomes(arena, formulas, design, &n_columns);
    *likelihood = (struct likelihood){.family = formulas->family,
                                      .link = formulas->link,
                                      .n_rows = design->n_rows,
                                      .y = y,
                                      .trials = observed->trials,
                                      .weights = observed->weights,
                                      .se = observed->se,
                                      .se_with_sigma = observed->se_with_sigma,
                                      .censoring = observed->censoring,
                                      .censored_upper = observed->interval_end,
                                      .lower = observed->lower,
                                      .upper = observed->upper,
                                      .scores = observed->scores,
                                      .n_knots = observed->n_knots,
                                      .knots = observed->knots,
                                      .may_lack = design->is_partial};
    if (!shape_response(arena, likelihood, y, n_columns, observed->levels.count, status))
        return false;
    observe(arena, design, likelihood, seen);
    if (predicting && !forget_response(arena, likelihood, status))
        return false;
    if (likelihood_prepare(arena, likelihood, status)) {
        label_means(likelihood, formulas_response_names(arena, formulas, design), seen);
        return true;
    }
    if (likelihood->bad_row < likelihood->n_rows)
        status_prefix(status, "%s", design_where(design, likelihood->bad_row));
    return false;
}

/* In a prior's arguments, a name is a single value from -v. */
struct constants {
    struct arena *arena;
    const struct table *table;
};

static bool resolve_constant(void *context, const struct node *node, struct binding *binding,
                             struct status *status)
{
    const struct constants *constants = context;
    ptrdiff_t column =
        node->kind == NODE_NAME ? strings_find(&constants->table->names, node->text) : -1;
    if (column < 0 && (node_is(node, NODE_NAME, "T") || node_is(node, NODE_NAME, "F")))
        *binding = (struct binding){BINDING_CONSTANT, .value = *node->text == 'T'};
    if (column < 0)
        return true;
    if (!table_is_constant(constants->table, (size_t)column))
        return FAIL_AT(node, status,
                       "the arguments of a prior must be constants, but this is a column");
    const double *values =
        table_numbers(constants->arena, constants->table, (size_t)column, status);
    *binding = (struct binding){.kind = BINDING_CONSTANT, .value = values ? values[0] : 0};
    return values;
}

const struct scope *formulas_constants(struct arena *arena, const struct model_request *request)
{
    struct scope scope = {resolve_constant, COPY(arena, struct constants,
                                                 (&(struct constants){arena, request->table}), 1)};
    return COPY(arena, struct scope, &scope, 1);
}

struct priors *formulas_priors(struct arena *arena, const struct model_request *request,
                               struct header *description, struct status *status)
{
    struct statements kept = {0};
    for (size_t i = 0; i < request->statements.count; i++)
        if (!is_without_correlation(&request->statements.items[i]))
            *PUSH(arena, kept.items, kept.count) = request->statements.items[i];
    struct priors *priors = priors_new(arena, &kept, formulas_constants(arena, request),
                                       !request->kind, description, status);
    if (priors)
        priors_recall(priors, request->stored);
    return priors;
}

/* They are kept as typed, since only the variables' names tell how to read b_I(x+1) or b_x:z. */
static bool add_definitions(struct arena *arena, const struct statements *statements,
                            struct model *model, struct status *status)
{
    for (size_t i = 0; i < statements->count; i++) {
        if (statements->items[i].kind != STATEMENT_ASSIGN)
            continue;
        struct place place = statements->items[i].place;
        const char *text =
            text_copy(arena, place.source->text + place.start, place.end - place.start);
        strings_add(arena, &model->definitions, text);
        header_add(&model->description, "model", "%s", text);
    }
    return extension_start(&(struct extension){0}, arena, &model->variables, &model->definitions,
                           status);
}

bool formulas_finish(struct arena *arena, const struct model_request *request,
                     const struct design *design, struct model *model, struct status *status)
{
    /* A refit may lack a level that a definition names, and shows no definitions anyway. */
    if (request->shown && !add_definitions(arena, &request->statements, model, status))
        return false;
    design_save(design, &model->description);
    header_add(&model->description, "data-fingerprint", "%016" PRIx64, design->fingerprint);
    header_add(&model->description, "response-fingerprint", "%016" PRIx64,
               model->observations.fingerprint);
    model->columns = design->used;
    return true;
}
