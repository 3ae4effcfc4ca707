/* Where the model can fit the rows exactly, the density soars as a scale goes to zero, under any
 * prior. The mass there is endless only if rows are left over once the fit is exact. So follow that
 * scale with the others at their best, and weigh each place as Laplace would. */
#include "plan/search.h"

enum { MOST_STEPS_IN = 9, MOST_STEPS_OUT = 30 }; /* further in, curvatures lose their digits */

static const double STEP = 1.5;     /* on the scale's log */
static const double CLEAR_FALL = 2; /* in log mass */

/* One whose climb has ended only where doubles do; or NULL. */
static const struct op *find_collapsed(const struct pilot *pilot, const struct mvt *end)
{
    EACH_OP(op, pilot->graph) {
        size_t i = op->coordinate;
        if (op->coordinates == COORDINATES_SCALAR &&
            (end->metric.scales[i] < 1e-14 * fabs(end->centre[i]) ||
             (op_is_bounded(op) && end->centre[i] < log(1e-100))))
            return op;
    }
    return NULL;
}

/* The bounded number that the climb took furthest, or NULL. */
static const struct op *find_scale(const struct pilot *pilot, const double *from, const double *to)
{
    const struct op *found = NULL;
    double furthest = 2 * STEP;
    EACH_OP(op, pilot->graph) {
        size_t i = op->coordinate;
        if (op->coordinates == COORDINATES_SCALAR && op_is_bounded(op) && !op->pseudo_likelihood &&
            fabs(to[i] - from[i]) > furthest) {
            furthest = fabs(to[i] - from[i]);
            found = op;
        }
    }
    return found;
}

static double log_mass_across(struct pilot *pilot, size_t i)
{
    pilot->mode.mvt.metric.scales[i] = 0;
    pilot_climb(pilot);
    pilot_refit(pilot);
    struct arena *scratch = arena_new();
    struct mode whitened = pilot_station(scratch, pilot).mode;
    mode_whiten(&pilot->climber, &whitened);
    whitened.mvt.metric.scales[i] = pilot->mode.mvt.metric.scales[i] = 1;
    double log_mass = mode_log_mass(&whitened);
    arena_free(scratch);
    return log_mass;
}

struct walk {
    struct arena *arena;
    struct station best;
    double most; /* log mass */
};

/* Returns whether the mass fell away. */
static bool walk_on(struct pilot *pilot, size_t i, double step, int most_steps, struct walk *walk)
{
    for (int k = 0; k < most_steps; k++, pilot->mode.mvt.centre[i] += step) {
        double log_mass = log_mass_across(pilot, i);
        if (log_mass > walk->most)
            *walk = (struct walk){walk->arena, pilot_station(walk->arena, pilot), log_mass};
        else if (!(log_mass > walk->most - CLEAR_FALL))
            return true;
    }
    return false;
}

/* Stepped effects are centred, so they can all meet as their sd goes to zero. */
static bool has_stepped_effects(const struct graph *graph)
{
    EACH_OP(op, graph)
        if (op->coordinates == COORDINATES_STEPPED && op->hierarchical)
            return true;
    return false;
}

static bool refuse(const struct op *op, struct status *status)
{
    return FAIL_AT(op, status,
                   "the posterior is improper: the model fits the response exactly\n"
                   "give its scale a prior that keeps it from zero, such as a lognormal");
}

bool pilot_check_spike(struct pilot *pilot, const struct station *start, const struct station *end,
                       struct status *status)
{
    struct target *target = pilot->plan->target;
    size_t n_responses = pilot->graph->n_responses;
    const double *from = start->mode.mvt.centre, *to = end->mode.mvt.centre;
    const struct op *collapsed = find_collapsed(pilot, &end->mode.mvt);
    const struct op *scale = find_scale(pilot, from, to);
    bool blurred = target->has_false_mode;
    if (!collapsed && !has_stepped_effects(pilot->graph) &&
        (blurred || !n_responses || pilot->dimension <= n_responses))
        return true;
    if (!scale)
        return !collapsed || refuse(collapsed, status);

    size_t i = scale->coordinate;
    double inwards = copysign(STEP, to[i] - from[i]);
    struct arena *scratch = arena_new();
    struct station here = pilot_station(scratch, pilot);
    struct walk walk = {scratch, blurred ? here : *start, -INFINITY};
    pilot_return(pilot, &walk.best);
    walk_on(pilot, i, -inwards, MOST_STEPS_OUT, &walk);
    pilot_return(pilot, &walk.best);
    bool falls = walk_on(pilot, i, inwards, MOST_STEPS_IN, &walk);
    bool moves = falls && !blurred && fabs(walk.best.mode.mvt.centre[i] - to[i]) > STEP;
    pilot_return(pilot, moves ? &walk.best : &here);
    arena_free(scratch);
    target->has_false_mode |= moves;
    pilot->spiking = moves ? i : NONE;
    return falls || !collapsed || refuse(scale, status);
}
