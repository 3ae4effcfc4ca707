#include "model/regression/operands.h"
#include "io/number.h"

static void use_formula(struct regression *regression, struct operand_source *source,
                        const struct formula *formula, const char *prefix)
{
    const struct modelled *response = source->response;
    source->predictor = &response->design.predictors[formula - response->formulas->items];
    source->operand->by_row = true;
    source->operand->offset = source->predictor->offset;
    /* With no coefficients, the effects must carry the response's level too. */
    if (!source->predictor->has_intercept && !source->predictor->n_columns)
        source->operand->guess.scale =
            hypot(source->operand->guess.scale, source->operand->guess.location);
    source->prefix = prefix;
    source->label = text_format(regression->arena, "%s%s", prefix, formula->prefix);
}

static bool add_means(struct regression *regression, const struct modelled *response,
                      const struct strings *names, struct status *status)
{
    struct arena *arena = regression->arena;
    const struct formulas *formulas = response->formulas;
    const struct likelihood *likelihood = &response->part.likelihood;
    enum parameter_size size = likelihood->family->parameters[0].size;
    if (formulas->n_responses > 1 && formulas->n_responses < names->count)
        return FAIL(status, "give each response a formula of its own, or bind them all in one");
    for (size_t k = 0; k < likelihood_parameter_size(likelihood, 0); k++) {
        struct operand_source *source = &regression->sources[response->part.first_mean + k];
        const char *prefix = size == SIZE_ONE || formulas->n_responses > 1 ? ""
                             : size == SIZE_EACH ? text_format(arena, "%s_", names->items[k])
                                                 : text_format(arena, "mu%s_", names->items[k + 1]);
        use_formula(regression, source, formula_of_operand(formulas, likelihood, k), prefix);
        source->is_mean = true;
    }
    return true;
}

static bool add_scalar(struct regression *regression, struct operand_source *source,
                       const struct family_parameter *parameter, const char *name,
                       struct status *status)
{
    const struct likelihood *likelihood = likelihood_of(source);
    double guess = link_invert(parameter->link, source->operand->guess.location);
    struct hyper_request request = {
        .first = graph_add_values(&regression->graph, 1),
        .support = parameter_range(parameter),
        .guess = guess,
        .scale = parameter->support == SUPPORT_POSITIVE ? guess : source->operand->guess.scale,
        .wall =
            parameter->is_floor && regression->needs_guesses ? likelihood_least(likelihood) : 0};
    form_add(regression->arena, &source->operand->form, request.first, 1);
    if (!regression->graph.likelihood.joint &&
        is_common_scale(likelihood, (size_t)(parameter - likelihood->family->parameters)))
        regression->graph.sigma = request.first;
    const char *fallback = parameter->prior ? parameter->prior
                           : request.wall && isfinite(request.wall)
                               ? text_format(regression->arena, "uniform(0, %s)",
                                             number_text(regression->arena, request.wall))
                               : default_exponential(regression->arena, guess);
    return add_parameter(regression, SHOW_FAMILY, NAMES(name, class_for(source, parameter->name)),
                         fallback, request, status);
}

static bool add_residual_correlation(struct regression *regression, struct operand_source *source,
                                     const struct strings *names, struct status *status)
{
    const struct correlation *correlation =
        add_correlation(regression, SHOW_FAMILY, NAMES("rescor"), names, status);
    for (size_t i = 0; correlation && i < names->count; i++)
        for (size_t j = 0; j <= i; j++)
            form_add(regression->arena, &source++->operand->form,
                     correlation->factor + i * names->count + j, 1);
    return correlation;
}

static bool add_family_parameter(struct regression *regression, const struct modelled *response,
                                 struct operand_source *sources, size_t p,
                                 const struct strings *names, struct status *status)
{
    struct arena *arena = regression->arena;
    const struct formulas *formulas = response->formulas;
    const struct family_parameter *parameter = &response->part.likelihood.family->parameters[p];
    const struct formula *formula = formulas->of_parameter[p];
    size_t count = likelihood_parameter_size(&response->part.likelihood, p);
    if (formula && !count)
        return FAIL(status,
                    "with se() there is no sigma to give a formula\nwrite se(..., sigma = TRUE)");
    if (parameter->support == SUPPORT_CHOLESKY)
        return add_residual_correlation(regression, sources, names, status);
    for (size_t k = 0; k < count && parameter->support < SUPPORT_THRESHOLDS; k++) {
        const char *owner = parameter->size == SIZE_EACH ? names->items[k] : formulas->name;
        const char *name =
            owner ? text_format(arena, "%s_%s", parameter->name, owner) : parameter->name;
        if (parameter->size == SIZE_KNOTS)
            name = text_format(arena, "%s[%zu]", name, k + 1);
        if (formula)
            use_formula(regression, &sources[k], formula,
                        parameter->size == SIZE_EACH ? text_format(arena, "%s_", owner) : "");
        else if (!add_scalar(regression, &sources[k], parameter, name, status))
            return false;
    }
    return true;
}

static bool add_response(struct regression *regression, const struct modelled *response,
                         struct status *status)
{
    const struct likelihood *likelihood = &response->part.likelihood;
    for (size_t k = 0; k < likelihood_n_operands(likelihood); k++)
        regression->sources[joint_operand(&response->part, k)].response = response;
    struct guess mean = regression->graph.operands[response->part.first_mean].guess;
    if (fabs(log10(fmax(mean.scale, fabs(mean.location)))) > 100)
        return FAIL(status,
                    "the size of the response must be between 1e-100 and 1e100\nrescale it");
    struct strings names =
        formulas_response_names(regression->arena, response->formulas, &response->design);
    if (!add_means(regression, response, &names, status))
        return false;
    struct operand_source *sources = regression->sources + response->part.first_other;
    for (size_t p = 1; p < likelihood->family->n_parameters;
         sources += likelihood_parameter_size(likelihood, p++))
        if (!add_family_parameter(regression, response, sources, p, &names, status))
            return false;
    return true;
}

bool add_operands(struct regression *regression, struct status *status)
{
    struct graph *graph = &regression->graph;
    graph->n_operands = likelihood_n_operands(&graph->likelihood);
    graph->operands = NEW(graph->arena, struct graph_operand, graph->n_operands);
    regression->sources = NEW(graph->arena, struct operand_source, graph->n_operands);
    struct guess *guesses = NEW(graph->arena, struct guess, graph->n_operands);
    if (regression->needs_guesses)
        likelihood_guess(&graph->likelihood, guesses);
    for (size_t k = 0; k < graph->n_operands; k++) {
        regression->sources[k].operand = &graph->operands[k];
        graph->operands[k].guess = regression->needs_guesses ? guesses[k] : (struct guess){0, 1};
    }
    if (regression->needs_guesses && !(graph->total_weight > 0))
        return FAIL(status, "every row has a weight of zero");
    for (size_t r = 0; r < regression->n_responses; r++)
        if (!add_response(regression, &regression->responses[r], status))
            return false;
    return true;
}
