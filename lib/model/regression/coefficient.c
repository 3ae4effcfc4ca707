#include "model/regression/coefficient.h"

#include "model/regression/jeffreys.h"
#include "num/linalg.h"
#include "num/vector.h"

struct coefficient *add_coefficient(struct regression *regression, const char *name,
                                    struct form form, size_t pivot)
{
    struct coefficient *added =
        PUSH(regression->arena, regression->coefficients, regression->n_coefficients);
    form.pivot = pivot;
    *added = (struct coefficient){name, form, graph_add_values(&regression->graph, 1), NULL};
    show(regression, SHOW_COEFFICIENTS, name, added->reported);
    return added;
}

static bool add_form_prior(struct regression *regression, const struct coefficient *coefficient,
                           const struct prior *prior, struct form_prior added,
                           struct status *status)
{
    added.form = coefficient->form;
    added.statement = priors_position(regression->priors, prior->statement);
    added.is_default = priors_default(regression->priors, added.statement);
    if (!scalar_prior_new(&added.prior, prior, coefficient->name, WHOLE_LINE, status))
        return false;
    if (scalar_prior_is_proper(&added.prior))
        *PUSH(regression->arena, regression->graph.form_priors, regression->graph.n_form_priors) =
            added;
    else
        regression->graph.flat_coefficient = coefficient->name;
    return true;
}

bool set_coefficient_prior(struct regression *regression, struct coefficient *coefficient,
                           const struct prior *prior, bool given, struct guess guess, bool is_slope,
                           struct status *status)
{
    if (given) {
        struct hyper_request request = {coefficient->name, coefficient->form.pivot, 1, WHOLE_LINE,
                                        guess.location,    .scale = guess.scale};
        return add_hyper(regression, request, prior, status);
    }
    if (prior->kind != PRIOR_MULTI_NORMAL)
        return add_form_prior(regression, coefficient, prior,
                              (struct form_prior){.is_slope = is_slope}, status);
    coefficient->joint = prior;
    return true;
}

bool is_unbounded_scalar(const struct prior *prior, const char *name, struct status *status)
{
    return (prior->kind <= PRIOR_JEFFREYS && isinf(prior->range.lower) &&
            isinf(prior->range.upper)) ||
           FAIL_AT(prior->statement, status,
                   "the prior of %s must be a distribution over all numbers", name);
}

static struct coefficient *find_member(const struct regression *regression,
                                       const struct prior *prior, const char *name)
{
    for (size_t i = 0; i < regression->n_coefficients; i++) {
        struct coefficient *coefficient = &regression->coefficients[i];
        if (coefficient->joint == prior && text_equal(coefficient->name, name))
            return coefficient;
    }
    return NULL;
}

/* A joint normal is a normal for each member less its regression on those before it. */
static bool add_joint_prior(struct regression *regression, const struct prior *prior,
                            struct status *status)
{
    struct arena *arena = regression->arena;
    const struct strings *names = &prior->statement->names;
    size_t k = names->count;
    struct form *forms = NEW(arena, struct form, k);
    double *weights = NEW(arena, double, k);
    for (size_t j = 0; j < k; j++) {
        struct coefficient *member = find_member(regression, prior, names->items[j]);
        if (!member)
            return FAIL_AT(
                prior->statement, status,
                "multi_normal is for coefficients by their own names, and '%s' is not one",
                names->items[j]);
        member->joint = NULL;
        forms[j] = member->form;
        vector_fill(k, 0, weights);
        double sd = weights[j] = prior->factor[j * k + j];
        matrix_solve_lower_transposed(k, prior->factor, weights);
        struct coefficient residual = {member->name, .form.pivot = member->form.pivot};
        for (size_t i = 0; i <= j; i++)
            form_add_form(arena, &residual.form, &forms[i], weights[i]);
        struct prior normal = prior_of("normal", vector_dot(k, weights, prior->mean), sd, 0);
        normal.statement = prior->statement;
        add_form_prior(regression, &residual, &normal, (struct form_prior){0}, status);
    }
    return true;
}

bool add_joint_priors(struct regression *regression, struct status *status)
{
    for (size_t i = 0; i < regression->n_coefficients; i++) {
        const struct prior *prior = regression->coefficients[i].joint;
        if (prior && !add_joint_prior(regression, prior, status))
            return false;
    }
    return true;
}

void name_thresholds(struct regression *regression, const struct operand_source *mean)
{
    for (size_t k = 1; k < likelihood_of(mean)->n_categories; k++)
        add_coefficient(regression,
                        text_format(regression->arena, "b_%sIntercept[%zu]", mean->label, k),
                        (struct form){0}, NONE);
}

static bool must_increase(const struct operand_source *source)
{
    return likelihood_of(source)->family->parameters[1].support == SUPPORT_ORDERED;
}

/* Operand k is a cut point, at some gap from an inner one. */
static size_t add_gap(struct regression *regression, size_t k, size_t inner, const char *name)
{
    struct graph_operand *cut = regression->sources[k].operand,
                         *from = regression->sources[inner].operand;
    double side = k > inner ? 1 : -1, gap = side * (cut->guess.location - from->guess.location);
    bool ordered = must_increase(&regression->sources[k]);
    struct hyper_request request = {name,
                                    graph_add_values(&regression->graph, 1),
                                    1,
                                    ordered ? POSITIVE : WHOLE_LINE,
                                    ordered ? fmax(gap, 0.01) : gap,
                                    .scale = INFINITY};
    add_implied(regression, request);
    form_add_form(regression->arena, &cut->form, &from->form, 1);
    form_add(regression->arena, &cut->form, request.first, side);
    return request.first;
}

/* Gaps are measured outward from the cut point that the data know best, or else they would all
 * have to make up for its error. */
static size_t find_middle(const struct graph_operand *cuts, size_t count)
{
    size_t middle = 0;
    for (size_t k = 1; k < count; k++)
        middle = fabs(cuts[k].guess.location) < fabs(cuts[middle].guess.location) ? k : middle;
    return middle;
}

static const struct prior *threshold_prior(struct regression *regression, const char *label,
                                           const char *name, bool *centred, struct status *status)
{
    const struct prior *prior = priors_find(regression->priors, NAMES(name));
    if (!prior)
        prior = priors_find(regression->priors,
                            NAMES(text_format(regression->arena, "b_%sIntercept", label)));
    *centred = !prior;
    if (!prior)
        prior = priors_find(
            regression->priors,
            NAMES(name + 2, text_format(regression->arena, "%sIntercept", label), "Intercept"));
    if (prior && prior->kind == PRIOR_JEFFREYS)
        jeffreys_add(regression, prior, status); /* which says why not */
    else if (prior)
        is_unbounded_scalar(prior, "a threshold", status);
    return prior;
}

bool add_thresholds(struct regression *regression, const struct operand_source *mean, size_t first,
                    const struct form *reported, const struct form *centred, double default_sd,
                    struct status *status)
{
    struct arena *arena = regression->arena;
    const struct prior *fallback = NULL, *previous = NULL;
    size_t intercept = centred->items[0].value;
    struct graph *graph = &regression->graph;
    size_t cuts = mean->response->part.first_other, count = likelihood_of(mean)->n_categories - 1;
    size_t middle = must_increase(mean) ? find_middle(graph->operands + cuts, count) : 0;
    graph->start[intercept] = -graph->operands[cuts + middle].guess.location;
    mean->operand->link_shift = regression->coefficients[first + middle].reported + 1;
    for (size_t turn = 0; turn < count; turn++) {
        size_t k = middle + turn < count ? middle + turn : count - 1 - turn;
        size_t inner = !must_increase(mean) ? middle : k > middle ? k - 1 : k + 1;
        struct coefficient *threshold = &regression->coefficients[first + k];
        threshold->form.pivot =
            turn ? add_gap(regression, cuts + k, cuts + inner, threshold->name) : intercept;
        const struct form *cut = &graph->operands[cuts + k].form;
        struct coefficient at_means = *threshold;
        form_add_form(arena, &threshold->form, cut, 1);
        form_add_form(arena, &threshold->form, reported, -1);
        form_add_form(arena, &at_means.form, cut, 1);
        form_add_form(arena, &at_means.form, centred, -1);

        bool is_centred;
        const struct prior *prior =
            threshold_prior(regression, mean->label, threshold->name, &is_centred, status);
        if (!prior && !fallback)
            fallback = priors_choose(regression->priors,
                                     NAMES(text_format(arena, "%sIntercept", mean->label)),
                                     default_normal(arena, 0, 2 * default_sd), status);
        prior = prior ? prior : fallback;
        struct form_prior role = {.rank = k, .n_ranks = must_increase(mean) ? count : 0};
        if (status->code != STATUS_DONE ||
            !add_form_prior(regression, is_centred ? &at_means : threshold, prior, role, status))
            return false;
        if (!must_increase(mean))
            continue;
        if (previous && prior != previous)
            regression->model.no_prior =
                "to draw from the prior, all thresholds must have the same one";
        previous = prior;
        /* Only one of the orders of the thresholds counts, which is exact if they share a prior. */
        graph->constant += log((double)turn + 1);
    }
    return true;
}
