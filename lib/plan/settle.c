/* The part of the search that concerns the linear part, and signs that it has no mode. */
#include "plan/search.h"

#include "num/vector.h"

#include <math.h>

enum { MOST_ROUNDS = 30 };

/* A pivot that is this many times smaller than its diagonal has lost ten of its digits. */
static const double MOST_CANCELLATION = 1e10;

/* Of sigma: a fall that costs its sum of squares six digits; and beside the responses, the least
 * that is clearly more than an error of rounding, and the most that is clearly no more. */
static const double STEEP_FALL = 1e-3, LEAST_NOISE = 1e-11, NO_NOISE = 1e-14;

void pilot_linearise(struct pilot *pilot)
{
    struct graph *graph = pilot->graph;
    struct graph_state *state = &pilot->work->state;
    const struct op *op = graph_find_op(graph, &coefficients_op);
    vector_copy(graph->n_values, state->values, graph->start);
    if (!op)
        return;
    arena_free(pilot->plan_arena);
    pilot->plan_arena = arena_new();
    plan_linearise(pilot->plan_arena, pilot->plan);
    plan_take_up(pilot->plan_arena, pilot->work);
    if (!pilot->work->singular)
        latent_gaussian_whiten(pilot->work->latent, state->values, state->values + op->z);
    vector_copy(graph->n_values, state->values, graph->start);
}

/* Whether the curvature at a new mode is the curvature that led to it, by their log pivots. */
static bool has_settled(size_t n_pivots, const double *before, const double *now)
{
    const double mean_change = 0.02, most_change = 0.2; /* in the log of an sd */
    double total = 0, largest = 0;
    for (size_t i = 0; i < n_pivots; i++) {
        double change = fabs(now[i] - before[i]);
        total += change;
        largest = fmax(largest, change);
    }
    return total <= mean_change * (double)n_pivots && largest < most_change;
}

bool pilot_replan(struct pilot *pilot)
{
    const struct plan *plan = pilot->plan;
    struct plan_state *work = pilot->work;
    struct arena *scratch = arena_new();
    size_t n = latent_gaussian_size(plan->latent), sigma = pilot->graph->sigma;
    double *before = NEW(scratch, double, n), *now = NEW(scratch, double, n);
    plan_set(work, pilot->mode.mvt.centre, NULL);
    latent_gaussian_log_pivots(work->latent, before);
    bool has_digits =
        sigma == NONE || work->state.values[sigma] > STEEP_FALL * plan->at_start.sigma;
    pilot_linearise(pilot);
    bool settled = !work->singular && (has_digits || !n) && n == latent_gaussian_size(plan->latent);
    if (settled) {
        latent_gaussian_log_pivots(work->latent, now);
        settled = has_settled(n, before, now);
    }
    plan_point(work, pilot->mode.mvt.centre);
    vector_fill(latent_gaussian_dimension(plan->latent), 1,
                pilot->mode.mvt.metric.scales + plan->n_scalars);
    arena_free(scratch);
    return settled;
}

/* Whether the density stays as high far beyond the last move, as it does under separation. */
static bool runs_away(struct pilot *pilot, double *from)
{
    const double far = 1000;
    bool moved = false;
    for (size_t i = 0; i < pilot->dimension; i++) {
        double to = pilot->mode.mvt.centre[i];
        moved |= to != from[i];
        from[i] = to + far * (to - from[i]);
    }
    return moved &&
           plan_log_density(pilot->work, from, pilot->gradient) > pilot->mode.height - 1e-3;
}

static double relative_noise(const struct pilot *pilot)
{
    const struct graph *graph = pilot->graph;
    struct guess mean = graph->operands->guess;
    return graph->sigma == NONE
               ? 1
               : pilot->work->state.values[graph->sigma] / hypot(mean.location, mean.scale);
}

static bool has_endless_noise(struct pilot *pilot)
{
    EACH_OP(op, pilot->graph)
        if (op->coordinates == COORDINATES_SCALAR && op->first == pilot->graph->sigma &&
            !op->improper)
            return pilot_has_endless_tail(pilot, op, -1);
    return false;
}

/* Where outcomes are separated, a climb stops on a plateau, and one sd is then the way back to a
 * cliff. */
static bool is_peaked(struct pilot *pilot)
{
    const double distance = 3, least_fall = 1, most_fall = 100;
    double *z = pilot->x + pilot->plan->n_scalars, top = pilot_density(pilot);
    bool peaked = true;
    for (size_t k = 0; peaked && k < 2 * pilot->plan->n_population; z[k++ / 2] = 0) {
        z[k / 2] = k % 2 ? distance : -distance;
        double fall = top - pilot_density(pilot);
        peaked = fall > least_fall && fall < most_fall;
    }
    return peaked;
}

/* Whether the plan keeps its digits, and cannot be hiding an improper posterior. */
static bool is_beyond_doubt(struct pilot *pilot)
{
    const struct likelihood *likelihood = &pilot->graph->likelihood;
    if (!isfinite(pilot->mode.height = pilot_density(pilot)) ||
        plan_cancellation(pilot->work) > MOST_CANCELLATION || relative_noise(pilot) < LEAST_NOISE)
        return false;
    return !pilot->graph->flat_coefficient ||
           (!likelihood->lower && !likelihood->upper && is_peaked(pilot));
}

enum pilot_outcome pilot_settle(struct pilot *pilot)
{
    bool flat = pilot->graph->flat_coefficient, settled = false;
    if (pilot->work->singular && pilot->guessed)
        return PILOT_SINGULAR;
    double *from = arena_vector(pilot->arena, pilot->dimension);
    struct station start = pilot_station(pilot->arena, pilot);
    for (int round = 1; round < MOST_ROUNDS && !settled; round++) {
        vector_copy(pilot->dimension, pilot->mode.mvt.centre, from);
        if (!isfinite(pilot_climb(pilot)))
            return PILOT_NO_DENSITY;
        bool ran = flat && runs_away(pilot, from);
        settled = pilot_replan(pilot);
        if (relative_noise(pilot) < NO_NOISE)
            return PILOT_EXACT_FIT;
        if (pilot->work->singular && !flat && is_saturated(pilot->graph)) {
            pilot_return(pilot, &start); /* it climbed a spike, where some rows have no noise */
            pilot_linearise(pilot);
            return pilot->work->singular ? PILOT_SINGULAR : PILOT_FOUND;
        }
        if (pilot->work->singular || (ran && !settled))
            return flat ? PILOT_UNBOUNDED : PILOT_SINGULAR;
    }
    if (pilot->plan->has_fallback && !(settled && is_beyond_doubt(pilot)))
        return PILOT_DOUBTFUL;
    return has_endless_noise(pilot) ? PILOT_EXACT_FIT : PILOT_FOUND;
}
