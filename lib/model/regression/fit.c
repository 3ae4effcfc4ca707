/* From a regression's terms to a whole graph and its plan. */
#include "graph/ops/family.h"
#include "graph/ops/scalar.h"
#include "graph/ops/shift.h"
#include "model/regression/heteroscedastic.h"
#include "model/regression/jeffreys.h"
#include "model/regression/residuals.h"
#include "model/regression/swap-moves.h"
#include "plan/pilot.h"

struct regression *regression_probe(struct arena *arena, const struct regression *regression)
{
    struct regression *probe = COPY(arena, struct regression, regression, 1);
    probe->arena = arena;
    probe->graph = graph_copy(arena, &regression->graph);
    graph_model_attach(&probe->model, &probe->graph, &probe->plan);
    if (probe->plan.kind != PLAN_COLLAPSED) {
        probe->plan.kind = PLAN_COLLAPSED;
        probe->plan.latent = NULL;
        pilot_recentre(&probe->plan);
    }
    return probe;
}

static bool refuse(const struct regression *regression, enum pilot_outcome outcome,
                   struct status *status)
{
    if (outcome == PILOT_NO_DENSITY)
        return FAIL(status, "the likelihood is zero or not finite where the search would start\n"
                            "check that the priors and the link allow the data");
    if (outcome == PILOT_EXACT_FIT)
        return FAIL(status, "the posterior is improper: the model fits the response exactly\n"
                            "give sigma a prior that keeps it from zero, such as a lognormal");
    if (!regression->graph.flat_coefficient)
        return FAIL(status, "the data and the priors leave some coefficients all but undetermined\n"
                            "use narrower priors, or drop predictors that repeat others");
    return FAIL(status,
                "the posterior is improper: %s, and flat priors do not hold the coefficients\n"
                "give them proper priors, such as 'b ~ normal(0, 2.5)'",
                outcome == PILOT_UNBOUNDED ? "the predictors separate the outcomes"
                : regression->has_aliases  ? "some columns are aliased"
                                           : "the data cannot determine every coefficient");
}

/* Whether the same search would fail if the coefficients had flat priors. */
static bool needs_its_priors(const struct regression *regression)
{
    if (is_plainly_normal(&regression->graph) || !regression->graph.n_form_priors)
        return (double)regression->graph.n_form_priors > regression->graph.total_weight;
    struct arena *scratch = arena_new();
    struct regression *flat = regression_probe(scratch, regression);
    flat->graph.n_form_priors = 0;
    flat->graph.flat_coefficient = regression->coefficients[0].name;
    enum pilot_outcome outcome = pilot_follow(&flat->plan);
    arena_free(scratch);
    return outcome == PILOT_UNBOUNDED || outcome == PILOT_SINGULAR;
}

static bool make_plan(struct regression *regression, struct status *status)
{
    enum pilot_outcome outcome = pilot_run(&regression->plan, NULL, status);
    if (outcome != PILOT_FOUND)
        return outcome != PILOT_REFUSED && refuse(regression, outcome, status);
    if (!status->quiet && !regression->has_aliases && needs_its_priors(regression))
        note(status, "the data alone do not bound every coefficient (too few rows, or outcomes "
                     "that the predictors separate)\nthe prior decides how large those can be");
    jumps_offer(regression);
    if (regression->model.target.n_jumped) {
        jumps_improve_start(regression);
        pilot_recentre(&regression->plan);
    }
    return true;
}

/* A latent Gaussian that follows the noise must be whole. */
static void try_following_noise(struct regression *regression)
{
    struct arena *scratch = arena_new();
    plan_linearise(scratch, &regression->plan);
    regression->plan.latent = NULL;
    arena_free(scratch);
    if (has_loose_term(&regression->graph))
        return;
    noise_follow(regression);
    regression->graph.rows = rows_new(&regression->graph, ROWS_AS_GIVEN);
}

static void add_last_ops(struct regression *regression)
{
    struct graph *graph = &regression->graph;
    struct reported_form *forms =
        NEW(regression->arena, struct reported_form, regression->n_coefficients);
    for (size_t i = 0; i < regression->n_coefficients; i++)
        forms[i] = (struct reported_form){regression->coefficients[i].form,
                                          regression->coefficients[i].reported};
    for (size_t i = 0; i < regression->n_derived_ops; i++)
        graph_add_op(graph, regression->derived_ops[i]);
    graph_add_forms(graph, regression->n_coefficients, forms);
    plan_add_coefficients(&regression->plan);
    for (size_t i = 0; i < regression->n_late_ops; i++)
        graph_add_op(graph, regression->late_ops[i]);
    if (regression->jeffreys)
        jeffreys_add_op(regression);
    graph_add_family(graph, regression->residuals ? &autoregressive_rows : NULL);
}

/* A parameter whose prior is on a form is improper if any of those may be. */
static void find_improper(struct regression *regression)
{
    const char *name = regression->graph.flat_coefficient;
    EACH_OP(op, &regression->graph) {
        if (op->improper)
            name = op->name;
        else if (op->type == &scalar_op && !scalar_prior_is_proper(op->detail))
            op->improper = regression->graph.flat_coefficient;
    }
    if (name)
        regression->model.no_prior = text_format(
            regression->arena, "the prior of %s is improper, so it cannot be drawn from", name);
    if (regression->has_target)
        regression->model.no_prior = "a prior with 'target +=' cannot be drawn from directly";
    regression->model.has_evidence = !regression->model.no_prior;
}

bool regression_finish(struct regression *regression, struct status *status)
{
    struct graph *graph = &regression->graph;
    enum plan_kind kind = regression->plan.kind;
    size_t n_averaged = graph->groups == GROUPS_AVERAGE
                            ? find_grouped_operands(graph, (size_t[MOST_AVERAGED]){0})
                            : 0;
    if (n_averaged > MOST_AVERAGED)
        return FAIL(status,
                    "%zu linear predictors have group effects, and the limit for averaging is %d\n"
                    "draw new groups instead",
                    n_averaged, MOST_AVERAGED);
    graph->rows = rows_new(graph, plan_arrangement(kind, graph));
    if (kind == PLAN_COLLAPSED && is_saturated(graph) && noise_can_be_followed(regression))
        try_following_noise(regression);
    add_last_ops(regression);
    find_improper(regression);
    return kind == PLAN_NONE || make_plan(regression, status);
}
