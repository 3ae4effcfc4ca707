/* Puts a regression together from its design. */
#include "model/regression/regression.h"

#include "base/hash.h"
#include "model/regression/autoregression.h"
#include "model/regression/coefficient.h"
#include "model/regression/gp-size.h"
#include "model/regression/operands.h"
#include "model/regression/stored.h"
#include "num/vector.h"
#include "post/definitions.h"

#include <inttypes.h>
#include <string.h>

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

static bool add_predictor(struct regression *regression, size_t k, struct status *status)
{
    const struct predictor *predictor = regression->operands[k].predictor;
    bool added = add_population(regression, k, status);
    for (size_t i = 0; added && i < predictor->n_groups; i++)
        added = add_group(regression, k, &predictor->groups[i], status);
    for (size_t i = 0; added && i < predictor->n_smooths; i++)
        added = add_smooth(regression, k, &predictor->smooths[i], status);
    for (size_t i = 0; added && i < predictor->n_gps; i++)
        added = add_gp(regression, k, &predictor->gps[i], status);
    for (size_t i = 0; added && i < predictor->n_walks; i++)
        added = add_walk(regression, k, &predictor->walks[i], status);
    return added && (!predictor->ar || add_autoregression(regression, k, predictor->ar, status));
}

static bool list_variables(struct regression *regression, struct status *status)
{
    struct model *model = &regression->model;
    struct arena *scratch = arena_new();
    struct index *names = index_new(scratch);
    const char *repeated = NULL;
    for (size_t section = 0, count = 0; section < N_SECTIONS; section++) {
        model->n_main = count;
        for (size_t i = 0; i < regression->n_variables[section]; i++) {
            struct variable variable = regression->variables[section][i];
            if (index_add(names, variable.name, strlen(variable.name)) < count && !repeated)
                repeated = variable.name;
            strings_add(regression->arena, &model->variables, variable.name);
            *PUSH(regression->arena, regression->shown, count) = variable.value;
        }
    }
    arena_free(scratch);
    if (!model->variables.count)
        return FAIL(status, "the model has no parameters");
    return !repeated ||
           FAIL(status,
                "two parameters would both be named %s\nrename a column, or drop a repeated term",
                repeated);
}

static bool prepare(struct regression *regression, const struct model_request *request,
                    struct status *status)
{
    if (request->purpose >= PURPOSE_SCORE)
        return stored_prepare(regression, request->new_to, status);
    return (request->purpose == PURPOSE_PRIOR ? regression_prepare_prior
                                              : regression_fit)(regression, status);
}

struct assembly {
    const struct regression *blank; /* has what does not depend on the size of any basis */
    const struct formulas *formulas;
    const struct model_request *request;
};

static struct regression *assemble(const struct assembly *assembly, struct status *status)
{
    const struct regression *blank = assembly->blank;
    const struct formulas *formulas = assembly->formulas;
    const struct model_request *request = assembly->request;
    struct arena *arena = blank->arena;
    struct regression *regression = COPY(arena, struct regression, blank, 1);
    struct header *description = &regression->model.description;
    *description = (struct header){.arena = arena};
    header_append(description, &blank->model.description);
    regression->model.target.model = regression;

    struct scope constants = {resolve_constant, &(struct constants){arena, request->table}};
    regression->priors = priors_new(arena, &request->statements, &constants, description, status);
    if (!regression->priors)
        return NULL;
    priors_recall(regression->priors, request->stored);
    if (!add_operands(regression, formulas, status))
        return NULL;
    for (size_t k = 0; k < regression->n_operands; k++)
        if (regression->operands[k].predictor && !add_predictor(regression, k, status))
            return NULL;
    bool ready = add_joint_priors(regression, status) &&
                 priors_all_used(regression->priors, status) &&
                 list_variables(regression, status) && prepare(regression, request, status);
    return ready ? regression : NULL;
}

static void describe_design(struct regression *regression)
{
    const struct design *design = regression->design;
    struct model *model = &regression->model;
    design_save(design, &model->description);
    header_add(&model->description, "data-fingerprint", "%016" PRIx64, design->fingerprint);
    header_add(&model->description, "response-fingerprint", "%016" PRIx64,
               model->observations.fingerprint);
    model->has_evidence =
        !improper_parameter(regression) && !header_get(&model->description, "default-prior");
    model->columns = design->used;
    model->priors = priors_texts(regression->priors);
    model->observations.dependent = regression->residuals;
    model->n_responses = design->n_rows * likelihood_n_columns(&regression->likelihood);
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

struct model *regression_new(struct arena *arena, const struct model_request *request,
                             struct status *status)
{
    struct regression blank = {.model = {&regression_methods,
                                         {.arena = arena},
                                         .target = {.workspace_new = workspace_new,
                                                    .log_density = regression_log_density}},
                               .arena = arena,
                               .purpose = request->purpose,
                               .groups = request->groups,
                               .on_new_rows = request->new_to,
                               .sigma = NONE};
    struct formulas formulas;
    if (!formulas_sort(arena, request, &formulas, &blank.model.description, status))
        return NULL;
    struct design_request wanted = {
        formulas.count, formulas.items, request->table,
        .without_groups = request->new_to &&
                          (request->groups == GROUPS_ZERO || request->groups == GROUPS_AVERAGE)};
    bool predicting = request->purpose == PURPOSE_PREDICT;
    blank.design = request->stored
                       ? design_rebuild(arena, &wanted, request->stored,
                                        predicting ? DESIGN_PREDICT : DESIGN_SCORE, status)
                       : design_build(arena, &wanted, status);
    if (!blank.design || !formulas_likelihood(arena, &formulas, blank.design, predicting,
                                              &blank.likelihood, &blank.model.observations, status))
        return NULL;
    size_t n_rows = blank.design->n_rows;
    const double *weights = blank.likelihood.weights;
    blank.total_weight = weights ? vector_sum(n_rows, weights) : (double)n_rows;

    struct assembly assembly = {&blank, &formulas, request};
    struct regression *regression = assemble(&assembly, status);
    if (regression && request->purpose < PURPOSE_PRIOR && !request->stored)
        regression = size_gps(regression, assemble, &assembly, status);
    /* A refit may lack a level that a definition names, and shows no definitions anyway. */
    if (!regression || (request->shown &&
                        !add_definitions(arena, &request->statements, &regression->model, status)))
        return NULL;
    describe_design(regression);
    return &regression->model;
}
