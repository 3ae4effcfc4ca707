/* The search for the mode, around which the target is built, and for signs that there is none. */
#include "model/regression/heteroscedastic.h"
#include "model/regression/subsets.h"
#include "model/regression/swap-moves.h"

#include "infer/mode/blur.h"
#include "infer/mode/search.h"
#include "num/vector.h"
#include "plan/spikes.h"

enum { MOST_ROUNDS = 30, MOST_STEPS = 300 };

enum outcome_of_search { FOUND, NO_DENSITY, SINGULAR, UNBOUNDED, EXACT_FIT };

/* The latent Gaussian around the starting values, and those values as a point of the target. */
struct round {
    struct arena *arena;
    struct workspace *work;
    double *x, *gradient;
    size_t n_pivots;
    double *pivots;
};

void regression_linearise(struct arena *arena, struct regression *regression)
{
    struct plan *plan = &regression->plan;

    plan->has_other_coordinates = false;
    for (size_t i = 0; i < regression->n_hypers; i++)
        plan->has_other_coordinates |= regression->hypers[i].prior.kind != PRIOR_CONSTANT;
    correlations_forward(regression, regression->graph.start);
    plan_linearise(arena, plan, &regression->graph);
    assign_coordinates(regression, latent_gaussian_dimension(plan->latent));
}

static struct round round_new(struct regression *regression, struct arena *arena)
{
    regression_linearise(arena, regression);
    size_t d = regression->model.target.dimension;
    struct round round = {.arena = arena,
                          .work = workspace_new(regression, arena),
                          .x = NEW(arena, double, d),
                          .gradient = NEW(arena, double, d),
                          .n_pivots = latent_gaussian_size(regression->plan.latent)};
    round.pivots = NEW(arena, double, round.n_pivots);
    hypers_locate(regression, regression->graph.start, round.x);
    if (!round.work->planned.singular) {
        latent_gaussian_whiten(round.work->planned.latent, regression->graph.start,
                               round.x + regression->latent_gaussian_z);
        latent_gaussian_log_pivots(round.work->planned.latent, round.pivots);
    }
    return round;
}

static double density_at(const struct round *round, const double *x)
{
    return regression_log_density(round->work, x, round->gradient);
}

/* Whether the density stays as high far beyond the last move, as it does under separation. */
static bool runs_away(const struct round *round, const double *from, size_t d, double top)
{
    double *far = COPY(round->arena, double, round->x, d), moved = 0;
    for (size_t i = 0; i < d; i++) {
        far[i] += 1000 * (round->x[i] - from[i]);
        moved = fmax(moved, fabs(round->x[i] - from[i]));
    }
    return moved > 0 && density_at(round, far) > top - 1e-3;
}

/* Climb to the mode under this round's latent Gaussian, and make that the start of the next. */
static enum outcome_of_search climb(struct regression *regression, struct round *round, bool *flat)
{
    size_t d = regression->model.target.dimension, sigma = regression->graph.sigma;
    const double *from = COPY(round->arena, double, round->x, d);
    struct objective objective = {d, regression_log_density, round->work};
    if (is_saturated(&regression->graph)) {
        const struct target *target = &regression->model.target;
        objective = (struct objective){d, target_blurred(target).log_density,
                                       blur_workspace(round->arena, target, round->work)};
    }
    double top = maximize(&objective, round->x, 1e-5, MOST_STEPS).value;
    if (!isfinite(top))
        return NO_DENSITY;
    *flat = regression->flat_coefficient && runs_away(round, from, d, top);
    density_at(round, round->x);
    latent_gaussian_log_pivots(round->work->planned.latent, round->pivots);

    /* A sum of squares that has shrunk this much has lost its digits, and must be taken again. */
    const double *values = round->work->state.values;
    if (sigma != NONE && round->n_pivots && values[sigma] < 1e-3 * regression->graph.start[sigma])
        round->pivots[0] = INFINITY;
    vector_copy(regression->graph.n_values, values, regression->graph.start);
    struct guess mean = regression->graph.operands[0].guess;
    bool exact = sigma != NONE && values[sigma] < 1e-14 * hypot(mean.location, mean.scale);
    return exact ? EXACT_FIT : FOUND;
}

/* Alternate between building the latent Gaussian and climbing under it. Leaves the last round in
 * *last. */
static enum outcome_of_search search(struct regression *regression, struct round *last)
{
    struct round before = {0};
    bool flat = false;
    for (int count = 1;; count++) {
        *last = round_new(regression, arena_new());
        bool singular = last->work->planned.singular;
        bool settled =
            !singular && count > 1 && plan_has_settled(last->n_pivots, before.pivots, last->pivots);
        arena_free(before.arena);
        if (flat && !settled)
            return UNBOUNDED;
        if (singular)
            return count > 1 && regression->flat_coefficient ? UNBOUNDED : SINGULAR;
        if (settled || count == MOST_ROUNDS)
            return FOUND;
        enum outcome_of_search outcome = climb(regression, last, &flat);
        if (outcome != FOUND)
            return outcome;
        before = *last;
    }
}

bool regression_climb(struct regression *regression)
{
    struct round last;
    enum outcome_of_search outcome = search(regression, &last);
    arena_adopt(regression->arena, last.arena);
    return outcome == FOUND;
}

/* Whether the density fails to fall, far out along one hyperparameter. */
static bool has_endless_tail(const struct round *round, const struct hyper *hyper, size_t d,
                             int side)
{
    double *x = COPY(round->arena, double, round->x, d), heights[2];
    for (size_t i = 0; i < LENGTH(heights); i++) {
        x[hyper->coordinate] = round->x[hyper->coordinate] + side * (9 + 2.0 * i) / hyper->unit;
        heights[i] = density_at(round, x);
    }
    arena_release(x);
    return isfinite(heights[1]) && heights[1] > heights[0] - 1e-3;
}

static bool refuse(const struct regression *regression, enum outcome_of_search outcome,
                   struct status *status)
{
    if (outcome == NO_DENSITY)
        return FAIL(status, "the likelihood is zero or not finite where the search would start\n"
                            "check that the priors and the link allow the data");
    if (outcome == EXACT_FIT)
        return FAIL(status, "the posterior is improper: the model fits the response exactly\n"
                            "give sigma a prior that keeps it from zero, such as a lognormal");
    if (!regression->flat_coefficient)
        return FAIL(status, "the data and the priors leave some coefficients all but undetermined\n"
                            "use narrower priors, or drop predictors that repeat others");
    return FAIL(status,
                "the posterior is improper: %s, and flat priors do not hold the coefficients\n"
                "give them proper priors, such as 'b ~ normal(0, 2.5)'",
                outcome == UNBOUNDED      ? "the predictors separate the outcomes"
                : regression->has_aliases ? "some columns are aliased"
                                          : "the data cannot determine every coefficient");
}

static bool check_tails(const struct regression *regression, const struct round *round,
                        struct status *status)
{
    size_t d = regression->model.target.dimension;
    for (size_t i = 0; i < regression->n_hypers; i++) {
        const struct hyper *hyper = &regression->hypers[i];
        if (hyper->coordinate == NONE || (hyper->implied && !regression->flat_coefficient))
            continue;
        if (!scalar_prior_is_proper(&hyper->prior)) {
            if (has_endless_tail(round, hyper, d, 1) || has_endless_tail(round, hyper, d, -1))
                return FAIL(status,
                            "the posterior is improper: the data do not bound %s\n"
                            "give it a proper prior",
                            hyper->name);
        } else if (hyper->first == regression->graph.sigma &&
                   has_endless_tail(round, hyper, d, -1)) {
            return refuse(regression, EXACT_FIT, status);
        }
    }
    return true;
}

/* Whether the same search would fail if the coefficients had flat priors. */
static bool needs_its_priors(const struct regression *regression)
{
    if (is_plainly_normal(&regression->graph) || !regression->graph.n_form_priors)
        return (double)regression->graph.n_form_priors > regression->graph.total_weight;
    struct arena *scratch = arena_new();
    struct regression flat = *regression;
    flat.graph.start = COPY(scratch, double, regression->graph.start, regression->graph.n_values);
    flat.graph.n_form_priors = 0;
    flat.flat_coefficient = regression->coefficients[0].name;
    struct round last;
    enum outcome_of_search outcome = search(&flat, &last);
    arena_free(last.arena);
    arena_free(scratch);
    return outcome == UNBOUNDED || outcome == SINGULAR;
}

static void guess(const void *model, const double *mode, size_t n, struct random *random,
                  double *points)
{
    const struct regression *regression = model;
    size_t d = regression->model.target.dimension;
    if (has_heavy_errors(regression))
        subsets_guess(regression, mode, n, random, points);
    if (!regression->plan.data_side)
        return;
    struct arena *scratch = arena_new();
    struct workspace *work = workspace_new(regression, scratch);
    values_from_point(work, mode, NULL);
    for (size_t k = 0; k < n / 2; k++) {
        vector_copy(d, mode, points + k * d);
        spikes_guess(&work->planned, regression->plan.data_side, k, random,
                     points + k * d + regression->latent_gaussian_z);
    }
    arena_free(scratch);
}

static void set_starts(struct regression *regression, const double *mode)
{
    struct target *target = &regression->model.target;
    target->n_coupled = plan_count_coupled(&regression->plan, &regression->graph);

    double *spread = NEW(regression->arena, double, target->dimension);
    vector_fill(target->dimension, 1, spread);
    vector_fill(target->n_unscaled, 1.5, spread);
    vector_fill(regression->plan.n_population,
                plan_population_spread(&regression->plan, &regression->graph),
                spread + regression->latent_gaussian_z);
    target->centre = COPY(regression->arena, double, mode, target->dimension);
    target->spread = spread;
    target->guesser = (struct guesser){
        regression, has_heavy_errors(regression) || regression->plan.data_side ? guess : NULL};
    if (regression->plan.data_side) {
        target->n_unscaled = regression->latent_gaussian_z + regression->plan.n_population;
        target->n_coupled = 0;
    }
    target->has_false_mode = is_saturated(&regression->graph) ||
                             (regression->plan.kind == PLAN_PLAIN && regression->graph.n_slots);
}

/* A latent Gaussian suits only the mode that it was built at, so start again from any with more
 * mass. */
static bool find_better_start(struct regression *regression, const struct round *round)
{
    const struct target *target = &regression->model.target;
    if (!has_heavy_errors(regression) && !regression->plan.data_side)
        return false;
    set_starts(regression, round->x);
    struct random random = random_stream(0, 0);
    struct mode_search modes = mode_search_new(round->arena, target, RANK_BY_MASS);
    mode_search_climb(&modes, round->x, NULL);
    mode_search_widely(&modes, PILOT_BUDGET, &random);
    if (modes.count < 2)
        return false;
    values_from_point(round->work, modes.modes->mvt.centre, NULL);
    vector_copy(regression->graph.n_values, round->work->state.values, regression->graph.start);
    return true;
}

static bool find_mode(struct regression *regression, struct round *last, struct status *status)
{
    enum outcome_of_search outcome = search(regression, last);
    if (outcome == FOUND && !regression->graph.likelihood_precision &&
        (regression->plan.data_side =
             spikes_find(regression->arena, &regression->plan, &regression->graph))) {
        arena_free(last->arena);
        *last = round_new(regression, arena_new());
    }
    if (outcome == FOUND && find_better_start(regression, last)) {
        arena_free(last->arena);
        outcome = search(regression, last);
    }
    arena_adopt(regression->arena, last->arena);
    if (outcome != FOUND)
        return refuse(regression, outcome, status);
    if (!regression->model.target.dimension)
        return FAIL(status, "every parameter is constant, so there is nothing to sample");
    if (!check_tails(regression, last, status))
        return false;
    if (!status->quiet && !regression->has_aliases && needs_its_priors(regression))
        note(status, "the data alone do not bound every coefficient (too few rows, or outcomes "
                     "that the predictors separate)\nthe prior decides how large those can be");
    regression->log_mass =
        density_at(last, last->x) +
        (double)latent_gaussian_dimension(regression->plan.latent) * log(2 * M_PI) / 2;
    return true;
}

/* A latent Gaussian that follows the noise must be whole. */
static void try_following_noise(struct regression *regression)
{
    struct arena *scratch = arena_new();
    regression_linearise(scratch, regression);
    regression->plan.latent = NULL;
    arena_free(scratch);
    if (has_loose_term(&regression->graph))
        return;
    noise_follow(regression);
    regression->graph.rows = rows_new(&regression->graph, false);
}

bool regression_fit(struct regression *regression, struct status *status)
{
    enum plan_kind plan = regression->plan.kind;
    /* A normal likelihood reads its rows only a few times. */
    regression->graph.rows =
        rows_new(&regression->graph, plan != PLAN_PLAIN && !is_plainly_normal(&regression->graph));
    if (plan == PLAN_COLLAPSED && is_saturated(&regression->graph) &&
        noise_can_be_followed(regression))
        try_following_noise(regression);

    /* The plain form's own mode inflates the scales of non-centred effects, so it borrows this one.
     */
    struct round last;
    regression->plan.kind = PLAN_COLLAPSED;
    if (!find_mode(regression, &last, status))
        return false;
    regression->plan.kind = plan;
    if (plan != PLAN_COLLAPSED) {
        regression->plan.latent = NULL;

        last = round_new(regression, regression->arena);
    }
    jumps_offer(regression);
    if (regression->model.target.n_jumped) {
        jumps_improve_start(regression);
        last = round_new(regression, regression->arena);
    }
    set_starts(regression, last.x);
    regression_offer_structure(regression);
    return true;
}

bool regression_prepare_prior(struct model *model, struct status *status)
{
    struct regression *regression = (struct regression *)model;
    const char *improper = improper_parameter(regression);
    if (improper)
        return FAIL(status, "the prior of %s is improper, so it cannot be drawn from", improper);
    if (regression->has_unlike_thresholds)
        return FAIL(status, "to draw from the prior, all thresholds must have the same one");
    regression->plan = plan_for_prior(&regression->graph);
    return true;
}
