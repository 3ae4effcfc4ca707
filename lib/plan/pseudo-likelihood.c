/* The part of the search that concerns parameters with pseudo-likelihoods. */
#include "plan/search.h"

#include "infer/mode/blur.h"
#include "num/linalg.h"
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

/* A field's values are moved directly, and their units are not known. */
static double field_step(size_t n, const double *u)
{
    const double share = 0.002, least = 0.05;
    return share * (sqrt(vector_dot(n, u, u) / (double)n) + least);
}

/* Neighbours are moved at different times, since the likelihood may see only their differences. */
void pilot_probe(struct pilot *pilot, const struct op *op, double step, struct probe *probes)
{
    struct graph_state *state = &pilot->work->state;
    struct arena *scratch = arena_new();
    size_t n = op_size(op), colours = MIN(n, MOST_COLOURS);
    double *u = state->values + op->free, *x = op->field_size ? u : pilot->x + op->coordinate;
    const double *slope =
        op->field_size ? state->partials + op->free : pilot->gradient + op->coordinate;
    double(*seen)[2][2] = arena_alloc(scratch, n, sizeof *seen); /* each side's u and slope */
    pilot_density(pilot);                                        /* for the values that are held */
    const double *before = COPY(scratch, double, x, n);
    step = op->field_size ? field_step(n, u) : step;
    state->ignored = op;
    for (size_t pass = 0; pass < 2 * colours; pass++) {
        for (size_t j = pass / 2; j < n; j += colours)
            x[j] += pass % 2 ? step : -step;
        pilot_density(pilot);
        for (size_t j = pass / 2; j < n; j += colours) {
            seen[j][pass % 2][0] = u[j];
            seen[j][pass % 2][1] = slope[j];
            x[j] = before[j];
        }
    }
    state->ignored = NULL;
    double widest = 0;
    for (size_t j = 0; j < n; j++) {
        const double *low = seen[j][0], *high = seen[j][1];
        double scale = (high[0] - low[0]) / (2 * step);
        probes[j] = (struct probe){(low[0] + high[0]) / 2, (low[1] + high[1]) / (2 * scale),
                                   (low[1] - high[1]) / (2 * step * scale * scale)};
        widest = fmax(widest, high[0] - low[0]);
    }
    arena_free(scratch);
    /* Under a tiny shape, a step in z is a leap in u, over which the slope is far from linear. */
    if (op->pseudo_likelihood != PSEUDO_LIKELIHOOD_NORMAL && widest > 1 && isfinite(widest))
        pilot_probe(pilot, op, step * 0.1 / widest, probes);
}

void pilot_match(struct pilot *pilot, const struct op *op, const struct probe *probes)
{
    double *pseudo_likelihood = pilot->work->state.values + op->pseudo_likelihood_slot;
    for (size_t j = 0, n = op_size(op); j < n; j++)
        match_pseudo_likelihood(op->pseudo_likelihood, probes[j].u, probes[j].slope,
                                probes[j].curvature, pseudo_likelihood + j,
                                pseudo_likelihood + n + j);
    vector_copy(2 * op_size(op), pseudo_likelihood,
                pilot->graph->start + op->pseudo_likelihood_slot);
}

/* Leave out the directions in which a symmetric matrix is negative. */
static bool make_positive(size_t n, double *matrix, double *positive)
{
    struct arena *scratch = arena_new();
    double *values = NEW(scratch, double, n);
    bool finite = matrix_eigen(n, matrix, values);
    if (finite)
        vector_fill(n * n, 0, positive);
    for (size_t k = 0; finite && k < n; k++)
        matrix_add_outer(n, fmax(values[k], 0), matrix + k * n, positive);
    arena_free(scratch);
    return finite;
}

/* The whole curvature, which also shows what other coefficients would make up for. */
static void fit_jointly(struct pilot *pilot, const struct op *op)
{
    struct graph_state *state = &pilot->work->state;
    struct arena *scratch = arena_new();
    size_t n = op->field_size;
    double *u = state->values + op->free, *precisions = state->values + op->pseudo_likelihood_slot,
           *curvature = arena_vector(scratch, n * n);
    const double *slopes = state->partials + op->free;
    pilot_density(pilot);
    state->ignored = op;
    double step = field_step(n, u);
    for (size_t pass = 0; pass < 2 * n; pass++) {
        size_t j = pass / 2;
        double before = u[j], side = pass % 2 ? 1 : -1;
        u[j] += side * step;
        pilot_density(pilot);
        u[j] = before;
        for (size_t i = 0; i < n; i++) {
            curvature[i * n + j] -= side * slopes[i] / (4 * step);
            curvature[j * n + i] -= side * slopes[i] / (4 * step);
        }
    }
    if (isfinite(pilot_density(pilot)) && make_positive(n, curvature, precisions)) {
        matrix_multiply(1, n, n, u, precisions, precisions + n * n);
        vector_axpy(n, 1, slopes, precisions + n * n);
        vector_copy(n * (n + 1), precisions, pilot->graph->start + op->pseudo_likelihood_slot);
    }
    state->ignored = NULL;
    arena_free(scratch);
}

static void refit_op(struct pilot *pilot, const struct op *op)
{
    struct arena *scratch = arena_new();
    struct probe *probes = NEW(scratch, struct probe, op_size(op));
    if (op->pseudo_likelihood == PSEUDO_LIKELIHOOD_JOINT) {
        fit_jointly(pilot, op);
    } else {
        pilot_probe(pilot, op, PROBE_STEP, probes);
        pilot_match(pilot, op, probes);
    }
    vector_fill(op->count, 0, pilot->mode.mvt.centre + op->coordinate);
    vector_fill(op->count, 1, pilot->mode.mvt.metric.scales + op->coordinate);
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
            refit_op(pilot, op);
    }
    if (any && !isfinite(pilot_climb(pilot)))
        pilot_return(pilot, &before);
    arena_free(scratch);
}

static size_t count_hierarchies(const struct pilot *pilot)
{
    size_t count = 0;
    EACH_OP(op, pilot->graph)
        count += op->pseudo_likelihood && op->count > 1 && op->hierarchical;
    return count;
}

static double blurred_bound(struct pilot *pilot, struct climber *blurred)
{
    return climber_height(blurred, pilot->mode.mvt.centre) + pilot_log_volume(pilot);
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
    if (!count_hierarchies(pilot))
        return;
    struct climber sharp = pilot->climber;
    struct climber blurred = climber_blurred(arena, &sharp);
    struct station joint = pilot_station(arena, pilot);
    double to_beat = blurred_bound(pilot, &blurred);
    pilot_return(pilot, start);
    pool(pilot);
    pilot->climber = blurred;
    double bound = -INFINITY, gain = INFINITY;
    for (int round = 0; round < MOST_BLURRED_ROUNDS && !(fabs(gain) < SMALL_GAIN); round++) {
        pilot_refit(pilot);
        double before = bound;
        bound = blurred_bound(pilot, &pilot->climber);
        gain = bound - before;
    }
    if (count_hierarchies(pilot) > 1) {
        struct station climbed = pilot_station(arena, pilot);
        pilot_return(pilot, start);
        double walked = pilot_walk(pilot) ? blurred_bound(pilot, &pilot->climber) : -INFINITY;
        if (walked > bound + CLEAR_LEAD || isnan(bound))
            bound = walked;
        else
            pilot_return(pilot, &climbed);
    }
    target->has_false_mode = bound > to_beat + CLEAR_LEAD;
    if (!target->has_false_mode) {
        pilot->climber = sharp;
        pilot_return(pilot, &joint);
    }
}
