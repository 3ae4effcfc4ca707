#include "model/regression/operands.h"
#include "io/number.h"

static void use_formula(struct regression *regression, struct operand_source *source,
                        const struct formulas *formulas, const struct formula *formula,
                        const char *prefix)
{
    source->predictor = &regression->design->predictors[formula - formulas->items];
    source->operand->by_row = true;
    source->operand->offset = source->predictor->offset;
    /* With no coefficients, the effects must carry the response's level too. */
    if (!source->predictor->has_intercept && !source->predictor->n_columns)
        source->operand->guess.scale =
            hypot(source->operand->guess.scale, source->operand->guess.location);
    source->prefix = prefix;
    source->label = text_format(regression->arena, "%s%s", prefix, formula->prefix);
}

static bool add_means(struct regression *regression, const struct formulas *formulas,
                      const struct strings *names, struct status *status)
{
    struct arena *arena = regression->arena;
    enum parameter_size size = regression->graph.likelihood.family->parameters[0].size;
    if (formulas->n_responses > 1 && formulas->n_responses < names->count)
        return FAIL(status, "give each response a formula of its own, or bind them all in one");
    for (size_t k = 0; k < likelihood_parameter_size(&regression->graph.likelihood, 0); k++) {
        bool own_formula = formulas->n_responses > 1;
        const char *prefix = size == SIZE_ONE || own_formula ? ""
                             : size == SIZE_EACH ? text_format(arena, "%s_", names->items[k])
                                                 : text_format(arena, "mu%s_", names->items[k + 1]);
        use_formula(regression, &regression->sources[k], formulas,
                    &formulas->items[own_formula ? k : 0], prefix);
        regression->sources[k].is_mean = true;
    }
    return true;
}

static bool add_scalar(struct regression *regression, struct operand_source *source,
                       const struct family_parameter *parameter, const char *name,
                       struct status *status)
{
    const struct likelihood *likelihood = &regression->graph.likelihood;
    double guess = link_invert(parameter->link, source->operand->guess.location);
    struct hyper_request request = {
        .first = graph_add_values(&regression->graph, 1),
        .support = parameter_range(parameter),
        .guess = guess,
        .scale = parameter->support == SUPPORT_POSITIVE ? guess : source->operand->guess.scale,
        .wall =
            parameter->is_floor && regression->needs_guesses ? likelihood_least(likelihood) : 0};
    form_add(regression->arena, &source->operand->form, request.first, 1);
    if (is_common_scale(likelihood, (size_t)(parameter - likelihood->family->parameters)))
        regression->graph.sigma = request.first;
    const char *fallback = parameter->prior ? parameter->prior
                           : request.wall && isfinite(request.wall)
                               ? text_format(regression->arena, "uniform(0, %s)",
                                             number_text(regression->arena, request.wall))
                               : default_exponential(regression->arena, guess);
    return add_parameter(regression, SHOW_FAMILY, NAMES(name, parameter->name), fallback, request,
                         status);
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

static bool add_family_parameter(struct regression *regression, struct operand_source *sources,
                                 const struct formulas *formulas, size_t p,
                                 const struct strings *names, struct status *status)
{
    struct arena *arena = regression->arena;
    const struct family_parameter *parameter = &regression->graph.likelihood.family->parameters[p];
    const struct formula *formula = formulas->of_parameter[p];
    size_t count = likelihood_parameter_size(&regression->graph.likelihood, p);
    if (formula && !count)
        return FAIL(status,
                    "with se() there is no sigma to give a formula\nwrite se(..., sigma = TRUE)");
    if (parameter->support == SUPPORT_CHOLESKY)
        return add_residual_correlation(regression, sources, names, status);
    for (size_t k = 0; k < count && parameter->support < SUPPORT_THRESHOLDS; k++) {
        bool several = parameter->size == SIZE_EACH;
        if (formula)
            use_formula(regression, &sources[k], formulas, formula,
                        several ? text_format(arena, "%s_", names->items[k]) : "");
        else if (!add_scalar(regression, &sources[k], parameter,
                             several ? text_format(arena, "%s_%s", parameter->name, names->items[k])
                             : parameter->size == SIZE_KNOTS
                                 ? text_format(arena, "%s[%zu]", parameter->name, k + 1)
                                 : parameter->name,
                             status))
            return false;
    }
    return true;
}

bool add_operands(struct regression *regression, const struct formulas *formulas,
                  struct status *status)
{
    struct arena *arena = regression->arena;
    const struct likelihood *likelihood = &regression->graph.likelihood;
    regression->graph.n_operands = likelihood_n_operands(likelihood);
    regression->graph.operands = NEW(arena, struct graph_operand, regression->graph.n_operands);
    regression->sources = NEW(arena, struct operand_source, regression->graph.n_operands);
    struct guess *guesses = NEW(arena, struct guess, regression->graph.n_operands);
    bool stored = !regression->needs_guesses;
    if (!stored)
        likelihood_guess(likelihood, guesses);
    for (size_t k = 0; k < regression->graph.n_operands; k++) {
        regression->sources[k].operand = &regression->graph.operands[k];
        regression->graph.operands[k].guess = stored ? (struct guess){0, 1} : guesses[k];
    }
    if (!stored && !(regression->graph.total_weight > 0))
        return FAIL(status, "every row has a weight of zero");
    if (!stored && fabs(log10(fmax(guesses->scale, fabs(guesses->location)))) > 100)
        return FAIL(status,
                    "the size of the response must be between 1e-100 and 1e100\nrescale it");

    struct strings names = formulas_response_names(arena, formulas, regression->design);
    if (!add_means(regression, formulas, &names, status))
        return false;
    struct operand_source *sources = regression->sources;
    for (size_t p = 1; p < likelihood->family->n_parameters; p++) {
        sources += likelihood_parameter_size(likelihood, p - 1);
        if (!add_family_parameter(regression, sources, formulas, p, &names, status))
            return false;
    }
    return true;
}
