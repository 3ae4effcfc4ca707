/* Puts a regression together from its design. */
#include "model/regression/regression.h"

#include "base/hash.h"
#include "model/regression/autoregression.h"
#include "model/regression/coefficient.h"
#include "model/regression/conflict.h"
#include "model/regression/dependent.h"
#include "model/regression/operands.h"
#include "model/regression/quantile.h"
#include "model/regression/residuals.h"
#include "model/regression/resolution.h"
#include "model/regression/thresholds.h"
#include "num/vector.h"

#include <string.h>

static bool add_predictor(struct regression *regression, size_t k, struct status *status)
{
    const struct predictor *predictor = regression->sources[k].predictor;
    bool added = add_population(regression, k, status);
    for (size_t j = 0; added && j < predictor->n_columns; j++)
        if (predictor->columns[j].latent && predictor->columns[j].latent->level)
            added = add_monotonic(regression, k, j, status);
    for (size_t i = 0; added && i < predictor->n_groups; i++)
        added = add_group(regression, k, &predictor->groups[i], status);
    for (size_t i = 0; added && i < predictor->n_smooths; i++)
        added = add_smooth(regression, k, &predictor->smooths[i], status);
    for (size_t i = 0; added && i < predictor->n_gps; i++)
        added = add_gp(regression, k, &predictor->gps[i], status);
    for (size_t i = 0; added && i < predictor->n_walks; i++)
        added = add_walk(regression, k, &predictor->walks[i], status);
    for (size_t i = 0; added && i < predictor->n_cars; i++)
        added = add_car(regression, k, &predictor->cars[i], status);
    return added && (!predictor->ar || add_autoregression(regression, k, predictor->ar, status));
}

static bool list_variables(struct regression *regression, struct status *status)
{
    struct model *model = &regression->model;
    struct arena *scratch = arena_new();
    struct index *names = index_new(scratch);
    const char *repeated = NULL;
    for (size_t section = 0; section < N_SECTIONS; section++) {
        model->n_main = model->variables.count;
        for (size_t i = 0; i < regression->n_variables[section]; i++) {
            struct variable variable = regression->variables[section][i];
            if (index_add(names, variable.name, strlen(variable.name)) < model->variables.count &&
                !repeated)
                repeated = variable.name;
            graph_model_show(model, variable.name, variable.value);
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

struct assembly {
    const struct regression *blank; /* has what does not depend on the size of any basis */
    const struct model_request *request;
    enum plan_kind plan;
    const struct header *defaults; /* the priors that replace the first choice; or NULL */
};

static struct regression *assemble(const struct assembly *assembly, struct status *status)
{
    const struct regression *blank = assembly->blank;
    const struct model_request *request = assembly->request;
    struct arena *arena = blank->arena;
    struct regression *regression = COPY(arena, struct regression, blank, 1);
    struct header *description = &regression->model.description;
    *description = (struct header){.arena = arena};
    header_append(description, &blank->model.description);
    graph_model_attach(&regression->model, &regression->graph, &regression->plan);
    regression->plan.kind = assembly->plan;

    regression->priors = formulas_priors(arena, request, description, status);
    if (!regression->priors)
        return NULL;
    if (assembly->defaults)
        priors_recall(regression->priors, assembly->defaults);
    if (!add_operands(regression, status))
        return NULL;
    for (size_t k = 0; k < regression->graph.n_operands; k++)
        if (regression->sources[k].predictor && !add_predictor(regression, k, status))
            return NULL;
    add_imputed(regression);
    quantile_apply_powers(regression);
    bool ready =
        add_joint_priors(regression, status) && add_dependents(regression, request, status) &&
        priors_all_used(regression->priors, status) && list_variables(regression, status) &&
        residuals_find_fitted(regression, request->new_to, status) &&
        regression_finish(regression, status);
    return ready ? regression : NULL;
}

static struct regression *assemble_quietly(const struct assembly *assembly, struct status *status)
{
    bool quiet = status->quiet;
    status->quiet = true;
    struct regression *regression = assemble(assembly, status);
    status->quiet = quiet;
    return regression;
}

/* Changing some priors can put others in conflict, so the new fit is tested in its turn. */
static struct regression *revise(struct regression *regression, struct assembly *assembly,
                                 const struct widening *(*test)(const struct regression *))
{
    enum { MOST_PASSES = 4 };
    const struct widening *widenings;
    for (int pass = 0; pass < MOST_PASSES && (widenings = test(regression)); pass++) {
        struct assembly wider = *assembly;
        wider.defaults = priors_widened(regression->priors, widenings);
        struct regression *refitted = assemble(&wider, &(struct status){.quiet = true});
        if (!refitted)
            break;
        regression = refitted;
        *assembly = wider;
    }
    return regression;
}

static struct regression *revise_defaults(struct regression *regression, struct assembly *assembly)
{
    return revise(revise(regression, assembly, conflict_widenings), assembly,
                  thresholds_narrowings);
}

static struct regression *fit_afresh(struct assembly *assembly, struct status *status)
{
    struct regression *regression = assemble(assembly, status);
    if (regression)
        regression = size_bases(regression, assemble, assembly, status);
    /* The first powers change sigma, and so the second are found for that. */
    for (int pass = 0; regression && pass < 2 && quantile_find_powers(regression, status); pass++)
        regression = assemble_quietly(assembly, status);
    return regression ? revise_defaults(regression, assembly) : NULL;
}

/* Prior draws come from the priors that a fit would have, if one can be made. */
static struct regression *prior_afresh(struct assembly *assembly, struct status *status)
{
    struct regression *regression = assemble(assembly, status);
    if (!regression || !header_get(&regression->model.description, "default-prior"))
        return regression;
    struct status ignored = {.quiet = true};
    assembly->plan = PLAN_COLLAPSED;
    struct regression *fitted = assemble(assembly, &ignored);
    if (!fitted || revise_defaults(fitted, assembly) == fitted)
        return regression;
    assembly->plan = PLAN_NONE;
    return assemble(assembly, &ignored);
}

static void describe(struct regression *regression)
{
    const struct design *design = regression->design;
    struct model *model = &regression->model;
    model->has_evidence &=
        !header_get(&model->description, "default-prior") && !model->observations.powers;
    model->priors = priors_texts(regression->priors);
    model->observations.dependent = regression->residuals;
    model->observations.whole = regression->residuals && regression->residuals->ma_order;
    model->n_responses = design->n_rows * likelihood_n_columns(&regression->graph.likelihood);
    model->leave_out = graph_model_leave_out;
    graph_model_describe(model);
}

static void prepare_prior(struct model *model)
{
    struct joint *joint = (struct joint *)model->plan->graph->likelihood.joint;
    if (joint)
        joint->replicates = true;
    graph_methods.prepare_prior(model);
}

struct model *regression_new(struct arena *arena, const struct model_request *request,
                             struct status *status)
{
    struct model_methods *methods = COPY(arena, struct model_methods, &graph_methods, 1);
    methods->review = review_bases;
    methods->prepare_prior = prepare_prior;
    struct regression blank = {.model = {methods, {.arena = arena}},
                               .arena = arena,
                               .on_new_rows = request->new_to,
                               .needs_guesses = !request->stored || request->plan != PLAN_NONE,
                               .graph = {.arena = arena, .groups = request->groups, .sigma = NONE}};
    struct responses responses;
    if (!responses_sort(arena, request, &responses, &blank.model.description, status) ||
        !(blank.design = formulas_design(arena, &responses.all, request, status)) ||
        !(blank.responses =
              responses_likelihood(arena, &responses, blank.design, request->predicting,
                                   &blank.graph.likelihood, &blank.model.observations, status)))
        return NULL;
    blank.n_responses = responses.count;
    blank.graph.total_weight = likelihood_total_weight(&blank.graph.likelihood);

    struct assembly assembly = {&blank, request, .plan = request->plan};
    struct regression *regression = request->stored              ? assemble(&assembly, status)
                                    : request->plan == PLAN_NONE ? prior_afresh(&assembly, status)
                                                                 : fit_afresh(&assembly, status);
    if (!regression || !formulas_finish(arena, request, blank.design, &regression->model, status))
        return NULL;
    describe(regression);
    return &regression->model;
}
