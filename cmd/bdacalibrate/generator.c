#include "bdacalibrate/generator.h"

#include "bdacalibrate/response.h"
#include "flow/stream.h"
#include "graph/prior.h"
#include "io/number.h"
#include "io/selection.h"
#include "num/vector.h"

#include <string.h>

enum { NAMES_SHOWN = 8 };

/* Whether there is a formula, or a distribution for the data. */
static bool is_whole_model(const struct statements *statements, const struct model *fitted)
{
    bool whole = false;
    for (size_t i = 0; i < statements->count; i++) {
        const struct statement *statement = &statements->items[i];
        whole |= !statement_is_prior(statement);
        for (size_t j = 0; j < statement->names.count; j++)
            whole |= strings_find(&fitted->observations.names, statement->names.items[j]) >= 0 ||
                     strings_find(&fitted->columns, statement->names.items[j]) >= 0;
    }
    return whole;
}

static void replace_priors(struct arena *arena, struct model_request *request,
                           const struct statements *priors)
{
    struct statements kept = {0};
    size_t n_own = 0;
    for (size_t i = 0; i < request->statements.count; i++) {
        if (statement_is_replaced(&request->statements.items[i], priors))
            continue;
        *PUSH(arena, kept.items, kept.count) = request->statements.items[i];
        n_own += i < request->n_own;
    }
    for (size_t i = 0; i < priors->count; i++)
        *PUSH(arena, kept.items, kept.count) = priors->items[i];
    request->statements = kept;
    request->n_own = n_own;
}

/* Where it can, it keeps the fitted model's bases and default priors. */
static struct model_request make_request(struct arena *arena, const struct generating *generating,
                                         struct model_request request, const struct model *fitted)
{
    request.stored = &fitted->description;
    if (is_whole_model(&generating->statements, fitted)) {
        bool formula = !statement_is_prior(generating->statements.items) && !request.kind;
        request = (struct model_request){.statements = generating->statements,
                                         .n_own = generating->statements.count,
                                         .family = formula ? request.family : NULL,
                                         .link = formula ? request.link : NULL,
                                         .table = request.table,

                                         .shown = true};
    } else {
        replace_priors(arena, &request, &generating->statements);
    }
    if (generating->family || generating->link) {
        request.family = generating->family ? generating->family : request.family;
        request.link = generating->link;
        request.stored = NULL;
    }
    return request;
}

/* A prior that fixed values override need not be proper, but the model must be able to draw from
 * something. Each prior is cut to the range of its parameter. */
static const struct model *build_proper(struct arena *arena, struct model_request *request)
{
    struct status ignored = {.quiet = true};
    struct statements *statements = &request->statements;
    const struct node *proper = parse_expression(arena, "normal(0, 1)", NULL, &ignored);
    statements->items = COPY(arena, struct statement, statements->items, statements->count);
    for (size_t i = 0; i < statements->count; i++) {
        struct statement *statement = &statements->items[i];
        if (statement_is_prior(statement) && (text_equal(statement->right->text, "flat") ||
                                              text_equal(statement->right->text, "jeffreys")))
            statement->right = proper;
    }
    return model_of_prior(arena, *request, &ignored);
}

const struct model *pattern_model(struct arena *arena, struct model_request request,
                                  struct status *status)
{
    struct status first = {.quiet = status->quiet};
    struct model_request proper = request;
    const struct model *model = model_of_prior(arena, request, &first);
    if (model || (model = build_proper(arena, &proper)))
        return model;
    struct status last = {.quiet = true};
    request.plan = PLAN_COLLAPSED;
    if (!(model = model_new(arena, &request, &last)))
        status_set(status, last.code, "%s", last.message);
    return model;
}

static bool give(struct generator *generator, struct arena *arena, const char *item,
                 const struct strings *fitted, struct status *status)
{
    const char *equals = strrchr(item, '=');
    double value;
    if (!equals || !number_parse(equals + 1 + strspn(equals + 1, " "), &value))
        return MISUSE(status, "--truth: '%s' is not NAME=NUMBER", item);
    const char *pattern = text_copy(arena, item, (size_t)(equals - item));
    struct selection selection = selection_new(arena, &(struct strings){1, &pattern});
    bool matched = false;
    for (size_t v = 0; v < generator->names.count; v++)
        if (selection_offer(&selection, generator->names.items[v])) {
            generator->given[v] = value;
            matched = true;
        }
    for (size_t v = 0; !matched && v < fitted->count; v++)
        if (selection_offer(&selection, fitted->items[v])) {
            generator->given[generator->names.count] = value;
            strings_add(arena, &generator->names, fitted->items[v]);
        }
    if (selection_check(&selection, status))
        return true;
    status_prefix(status, "--truth");
    return false;
}

static bool read_truths(struct generator *generator, struct arena *arena,
                        const struct strings *lists, const struct model *fitted,
                        struct status *status)
{
    struct strings items = selection_new(arena, lists).patterns;
    struct strings others = stream_names(arena, fitted);
    generator->names = stream_names(arena, generator->model);
    generator->given = arena_vector(arena, generator->names.count + others.count);
    vector_fill(generator->names.count + others.count, NAN, generator->given);
    for (size_t i = 0; i < items.count; i++)
        if (!give(generator, arena, items.items[i], &others, status))
            return false;
    for (size_t v = 0; v < generator->model->variables.count; v++)
        generator->has_given |= !isnan(generator->given[v]);
    return true;
}

/* Returns the workspace. Definitions follow from the variables, whatever was given. */
static void *draw_truths(const struct generator *generator, struct arena *arena,
                         struct random *random, double *truths)
{
    const struct model *model = generator->model;
    void *workspace = model->target.workspace_new(model->target.model, arena);
    vector_copy(generator->names.count, generator->given, truths);
    if (!generator->has_given)
        model->methods->draw_prior(workspace, random, truths);
    else if (model->methods->draw_given)
        model->methods->draw_given(workspace, generator->given, random, truths);
    struct extension extension = stream_extension(arena, model);
    extension_fill(&extension, truths);
    return workspace;
}

static bool simulate(const struct generator *generator, struct arena *arena, void *workspace,
                     const double *truths, struct random *random, struct table *table,
                     struct status *status)
{
    const struct model *model = generator->model;
    double *response = arena_vector(arena, model->n_responses);
    model->methods->simulate(workspace, truths, random, response);
    return response_record(arena, &generator->request, model, response, table, status);
}

/* The generating model's posterior, given any data from its prior; or NULL. */
static const struct model *any_posterior(const struct generator *generator, struct arena *arena)
{
    const struct model *prior = generator->model;
    struct model_request request = generator->request;
    struct status ignored = {.quiet = true};
    struct table *table = table_copy(request.table);
    struct random random = random_stream(0, 0);
    void *workspace = prior->target.workspace_new(prior->target.model, arena);
    double *row = arena_vector(arena, prior->variables.count);
    prior->methods->draw_prior(workspace, &random, row);
    simulate(generator, arena, workspace, row, &random, table, &ignored);
    request.table = table;
    request.plan = PLAN_PLAIN;
    request.stored = &prior->description;
    const struct model *model = model_new(arena, &request, &ignored);
    table_free(table);
    return model;
}

/* Only a model with a density can tell whether values are in their ranges. */
static bool check_ranges(const struct generator *generator, struct arena *arena,
                         const double *truths, struct status *status)
{
    const struct model *model = any_posterior(generator, arena);
    if (!model || !model->methods->locate)
        return true;
    const struct target *target = &model->target;
    if (model->methods->locate(target->workspace_new(target->model, arena), truths,
                               COPY(arena, double, target->centre, target->dimension), status))
        return true;
    status_prefix(status, "--truth");
    return false;
}

/* Two draws show which variables are still random. */
static bool check_given(const struct generator *generator, struct arena *arena, bool improper,
                        struct status *status)
{
    const struct model *model = generator->model;
    size_t count = generator->names.count;
    double *one = arena_vector(arena, count), *other = arena_vector(arena, count), largest = 0;
    struct random random = random_stream(0, 0);
    draw_truths(generator, arena, &random, one);
    draw_truths(generator, arena, &random, other);
    for (size_t v = 0; v < count; v++)
        largest = fmax(largest, fabs(one[v]));
    struct strings unfixed = {0};
    for (size_t v = 0; v < count; v++) {
        const char *name = generator->names.items[v];
        double given = generator->given[v];
        if (isnan(one[v]) && !model->methods->draw_given && v < model->variables.count)
            return FAIL(status, "--truth: this kind of model needs a value for %s too", name);
        if (!isnan(given) && !(fabs(one[v] - given) <= 1e-9 * largest))
            return FAIL(status,
                        "--truth: %s cannot be %g, since other variables decide or bound it", name,
                        given);
        if (v < model->n_main && isnan(given) && fabs(one[v] - other[v]) > 1e-12 * fabs(one[v]) &&
            !draws_is_hidden(name))
            strings_add(arena, &unfixed, name);
    }
    if (!check_ranges(generator, arena, one, status))
        return false;
    const char *list = strings_join(arena, &unfixed, ", ", NAMES_SHOWN);
    if (unfixed.count && improper)
        return FAIL(status, "--truth: some priors are improper, so values are needed for %s", list);
    if (unfixed.count)
        note(status, "not fixed by --truth, and so drawn for each replicate: %s", list);
    return true;
}

static bool check_model(const struct generator *generator, struct arena *arena,
                        const struct model *fitted, struct status *status)
{
    const struct model *model = generator->model;
    if (!model->methods->draw_prior || !model->methods->simulate)
        return FAIL(status, "this kind of model cannot simulate data from its prior");
    const struct strings *wanted = &fitted->observations.sources;
    for (size_t k = 0; k < fitted->observations.names.count; k++)
        if (strings_find(&model->observations.sources, wanted->items[k]) < 0)
            return FAIL(status, "the generating model does not simulate %s", wanted->items[k]);
    return response_check(arena, &generator->request, model, status);
}

bool generator_start(struct generator *generator, struct arena *arena,
                     const struct generating *generating, const struct model_request *request,
                     const struct model *fitted, struct status *status)
{
    *generator = (struct generator){.request = make_request(arena, generating, *request, fitted)};
    struct status quiet = {.quiet = true};
    generator->model = model_of_prior(arena, generator->request, &quiet);
    bool improper = !generator->model && generating->truths.count;
    if (improper)
        generator->model = build_proper(arena, &generator->request);
    if (!generator->model) {
        status_set(status, quiet.code, "cannot generate data: %s", quiet.message);
        return false;
    }
    return check_model(generator, arena, fitted, status) &&
           read_truths(generator, arena, &generating->truths, fitted, status) &&
           (!generating->truths.count || check_given(generator, arena, improper, status));
}

bool generator_draw(const struct generator *generator, struct arena *arena, struct random *random,
                    double *truths, struct table *table, struct status *status)
{
    void *workspace = draw_truths(generator, arena, random, truths);
    for (size_t v = 0; v < generator->names.count; v++) /* undo any rounding */
        truths[v] = isnan(generator->given[v]) ? truths[v] : generator->given[v];
    return simulate(generator, arena, workspace, truths, random, table, status);
}
