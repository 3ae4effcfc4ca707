/* The part of the search that concerns parameters with pseudo-likelihoods. */
#include "plan/search.h"

#include "infer/mode/blur.h"
#include "num/special.h"
#include "num/vector.h"

enum { MOST_COLOURS = 16, MOST_BLURRED_ROUNDS = 20 };

/* In the bound on the log evidence: a round's gain that is small, and a lead that is clear. */
static const double SMALL_GAIN = 0.05, CLEAR_LEAD = 3;

/* Match a pseudo-likelihood to a slope and a curvature at the free value u. */
static void match_pseudo_likelihood(enum pseudo_likelihood kind, double u, double slope,
                                    double curvature, double *first, double *second)
{
    if (!(curvature > 0 && isfinite(curvature + slope)))
        return;
    if (kind == PSEUDO_LIKELIHOOD_NORMAL) {
        *first = curvature;
        *second = slope + curvature * u;
    } else if (kind == PSEUDO_LIKELIHOOD_BETA) {
        *first = fmax(curvature / inv_logit(-u) + slope, 0);
        *second = fmax(curvature / inv_logit(u) - slope, 0);
    } else {
        double sign = kind == PSEUDO_LIKELIHOOD_GAMMA ? 1 : -1;
        *first = fmax(curvature + sign * slope, 0);
        *second = curvature * exp(-sign * u);
    }
}

/* Measure how all that depends on a parameter pulls on its elements. Neighbours are moved at
 * different times, since the likelihood may see only their differences. */
static void fit_pseudo_likelihood(struct pilot *pilot, const struct op *op, double step)
{
    struct graph_state *state = &pilot->work->state;
    struct arena *scratch = arena_new();
    size_t n = op->count, colours = MIN(n, MOST_COLOURS);
    const double *u = state->values + op->free;
    double *x = pilot->x + op->coordinate, *slope = pilot->gradient + op->coordinate;
    double(*seen)[2][2] = arena_alloc(scratch, n, sizeof *seen); /* each side's u and slope */
    pilot_density(pilot);                                        /* for the values that are held */
    state->ignored = op;
    for (size_t pass = 0; pass < 2 * colours; pass++) {
        for (size_t j = pass / 2; j < n; j += colours)
            x[j] = pass % 2 ? step : -step;
        pilot_density(pilot);
        for (size_t j = pass / 2; j < n; j += colours) {
            seen[j][pass % 2][0] = u[j];
            seen[j][pass % 2][1] = slope[j];
            x[j] = 0;
        }
    }
    state->ignored = NULL;
    double widest = 0;
    for (size_t j = 0; j < n; j++)
        widest = fmax(widest, seen[j][1][0] - seen[j][0][0]);
    /* Under a tiny shape, a step in z is a leap in u, over which the pseudo-likelihood is far from
     * linear.
     */
    if (op->pseudo_likelihood != PSEUDO_LIKELIHOOD_NORMAL && widest > 1 && isfinite(widest)) {
        arena_free(scratch);
        fit_pseudo_likelihood(pilot, op, step * 0.1 / widest);
        return;
    }
    double *pseudo_likelihood = state->values + op->pseudo_likelihood_slot;
    for (size_t j = 0; j < n; j++) {
        const double *low = seen[j][0], *high = seen[j][1];
        double scale = (high[0] - low[0]) / (2 * step);
        match_pseudo_likelihood(op->pseudo_likelihood, (low[0] + high[0]) / 2,
                                (low[1] + high[1]) / (2 * scale),
                                (low[1] - high[1]) / (2 * step * scale * scale),
                                pseudo_likelihood + j, pseudo_likelihood + n + j);
        pilot->mode.mvt.centre[op->coordinate + j] = 0;
        pilot->mode.mvt.metric.scales[op->coordinate + j] = 1;
    }
    vector_copy(2 * n, pseudo_likelihood, pilot->graph->start + op->pseudo_likelihood_slot);
    arena_free(scratch);
}

void pilot_refit(struct pilot *pilot)
{
    struct arena *scratch = arena_new();
    struct station before = pilot_station(scratch, pilot);
    bool any = false;
    for (const struct op *op = pilot->graph->ops + pilot->graph->n_ops; op-- > pilot->graph->ops;) {
        any |= op->pseudo_likelihood != PSEUDO_LIKELIHOOD_NONE;
        if (op->pseudo_likelihood)
            fit_pseudo_likelihood(pilot, op, 0.05);
    }
    if (any && !isfinite(pilot_climb(pilot)))
        pilot_return(pilot, &before);
    arena_free(scratch);
}

static bool has_hierarchy(const struct pilot *pilot)
{
    EACH_OP(op, pilot->graph)
        if (op->pseudo_likelihood && op->count > 1 && op->hierarchical)
            return true;
    return false;
}

/* With the effects at their priors' means, the noise takes all that they could explain. */
static void pool(struct pilot *pilot)
{
    size_t n_effects = pilot->dimension - pilot->plan->n_scalars - pilot->plan->target->n_stepped;
    vector_fill(n_effects, 0, pilot->mode.mvt.metric.scales + pilot->plan->n_scalars);
    pilot_climb(pilot);
    vector_fill(n_effects, 1, pilot->mode.mvt.metric.scales + pilot->plan->n_scalars);
}

/* Refits and climbs of the blur are the two steps of variational EM, which brings the noise down
 * from the pooled fit. The blur's height is the bound on the evidence, whatever the
 * pseudo-likelihoods. */
void pilot_blur(struct arena *arena, struct pilot *pilot, const struct station *start)
{
    struct target *target = pilot->plan->target;
    if (!has_hierarchy(pilot))
        return;
    struct climber sharp = pilot->climber;
    struct climber blurred = climber_blurred(arena, &sharp);
    struct station joint = pilot_station(arena, pilot);
    double to_beat = climber_height(&blurred, joint.mode.mvt.centre) + pilot_log_volume(pilot);
    pilot_return(pilot, start);
    pool(pilot);
    pilot->climber = blurred;
    double bound = -INFINITY, gain = INFINITY;
    for (int round = 0; round < MOST_BLURRED_ROUNDS && !(fabs(gain) < SMALL_GAIN); round++) {
        pilot_refit(pilot);
        double before = bound;
        bound = climber_height(&pilot->climber, pilot->mode.mvt.centre) + pilot_log_volume(pilot);
        gain = bound - before;
    }
    target->has_false_mode = bound > to_beat + CLEAR_LEAD;
    if (!target->has_false_mode) {
        pilot->climber = sharp;
        pilot_return(pilot, &joint);
    }
}
