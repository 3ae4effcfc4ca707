#include "graph/ops/scalar.h"

#include "base/simd.h"
#include "num/transform.h"
#include "num/vector.h"

#include <math.h>

static bool set_constant(const struct op *op, struct graph_state *state)
{
    state->values[op->first] = ((const struct scalar_prior *)op->detail)->median;
    return true;
}

static void fixed_priors(const struct op *op, struct graph_state *state, size_t first, size_t n,
                         struct item_prior *priors)
{
    (void)state, (void)first;
    const struct scalar_prior *prior = op->detail;
    const double *operands = prior->fixed.operands;
    for (size_t i = 0; i < n; i++)
        priors[i] =
            (struct item_prior){prior->kind == PRIOR_DISTRIBUTION ? prior->fixed.dist : NULL,
                                {{operands[1], operands[2], operands[3]}, prior->fixed.range},
                                .range = prior->range};
}

/* One that is improper here has its real prior on a form, which sets it. */
static bool draw(const struct op *op, struct graph_state *state, const double *given)
{
    for (size_t at = op->first; scalar_prior_is_proper(op->detail) && at < op->first + op->count;
         at++)
        state->values[at] =
            given && !isnan(given[at]) ? given[at] : scalar_prior_draw(op->detail, state->random);
    return true;
}

static double log_prior(const struct op *op, struct graph_state *state, double *parts)
{
    double sum = 0, slope;
    for (size_t i = 0; i < op->count; i++)
        sum += scalar_prior_log_density(op->detail, state->values[op->first + i], &slope);
    return add_to_part(parts, op->statement, sum);
}

static void *scalar_state_new(const struct op *op, struct graph_state *state, struct arena *arena)
{
    (void)op, (void)state;
    return NEW(arena, struct constrained, 1);
}

static bool set_scalar(const struct op *op, struct graph_state *state)
{
    struct interval range = ((const struct scalar_prior *)op->detail)->range;
    struct constrained *point = op_state(op, state);
    *point = constrain(state->values[op->z], range.lower, range.upper);
    state->values[op->first] = point->value;
    return true;
}

static double score_scalar(const struct op *op, struct graph_state *state)
{
    const struct constrained *point = op_state(op, state);
    double slope, density = scalar_prior_log_density(op->detail, point->value, &slope);
    state->partials[op->z] +=
        (state->partials[op->first] + slope) * point->slope + point->jacobian_slope;
    return density + point->log_jacobian;
}

static void place_scalar(const struct op *op, struct graph_state *state, size_t first, size_t n,
                         const double *free)
{
    (void)first, (void)n;
    if (!isnan(*free))
        state->values[op->z] = *free;
}

struct locals {
    struct scalar_prior prior; /* first, so that this is one */
    double origin, unit, tails[2];
};

/* With log value = origin + unit x sqrt(1 + tail x^2), match the prior's median, its slope there,
 * and its quantiles at three sds. Most locals keep their prior, so x is then standard normal. */
static void fit_tails(struct locals *locals)
{
    const struct dist_fixed *fixed = &locals->prior.fixed;
    double median = locals->prior.median, slope, reaches[2];
    locals->origin = log(median);
    for (size_t side = 0; side < 2; side++) {
        double p = erfc(side ? -3 * M_SQRT1_2 : 3 * M_SQRT1_2) / 2;
        double quantile =
            dist_truncated_quantile(fixed->dist, p, fixed->range, fixed->operands + 1);
        reaches[side] = fmin(fabs(log(quantile) - locals->origin), 100) / 3;
    }
    double density = median * exp(scalar_prior_log_density(&locals->prior, median, &slope));
    locals->unit = fmin(1 / (sqrt(2 * M_PI) * density), 1.5 * fmin(reaches[0], reaches[1]));
    for (size_t side = 0; side < 2; side++)
        locals->tails[side] = fmax(pow(reaches[side] / locals->unit, 2) - 1, 0) / 9;
}

struct locals_state {
    double log_jacobian;
    double *slopes, *jacobian_slopes, *prior_slopes;
};

static void *locals_state_new(const struct op *op, struct graph_state *state, struct arena *arena)
{
    (void)state;
    struct locals_state own = {0, arena_vector(arena, op->count), arena_vector(arena, op->count),
                               arena_vector(arena, op->count)};
    return COPY(arena, struct locals_state, &own, 1);
}

static bool set_locals(const struct op *op, struct graph_state *state)
{
    const struct locals *locals = op->detail;
    struct locals_state *own = op_state(op, state);
    const double *x = state->values + op->z;
    double *values = state->values + op->first, *slopes = own->slopes,
           *jacobian_slopes = own->jacobian_slopes;
    double origin = locals->origin, unit = locals->unit, log_jacobian = 0;
    double below = locals->tails[0], above = locals->tails[1];
    size_t n = op->count;
    SIMD_SUM(log_jacobian)
    for (size_t i = 0; i < n; i++) {
        double tail = x[i] < 0 ? below : above, square = 1 + tail * x[i] * x[i];
        double root = sqrt(square), steepening = 2 * square - 1, shared = 1 / (square * steepening);
        double log_slope = unit * steepening * steepening * root * shared;
        values[i] = exp(origin + unit * x[i] * root);
        slopes[i] = values[i] * log_slope;
        jacobian_slopes[i] = log_slope + tail * x[i] * (steepening + 2) * shared;
        log_jacobian += log(slopes[i]);
    }
    own->log_jacobian = log_jacobian;
    return isfinite(log_jacobian);
}

static double score_locals(const struct op *op, struct graph_state *state)
{
    const struct locals_state *own = op_state(op, state);
    double density = scalar_prior_log_densities(op->detail, op->count, state->values + op->first,
                                                own->prior_slopes);
    const double *partials = state->partials + op->first;
    double *z_partials = state->partials + op->z;
    size_t n = op->count;
    SIMD
    for (size_t i = 0; i < n; i++)
        z_partials[i] +=
            (partials[i] + own->prior_slopes[i]) * own->slopes[i] + own->jacobian_slopes[i];
    return density + own->log_jacobian;
}

static void place_locals(const struct op *op, struct graph_state *state, size_t first, size_t n,
                         const double *free)
{
    const struct locals *locals = op->detail;
    for (size_t i = 0; i < n; i++) {
        double bent = (free[i] - locals->origin) / locals->unit, tail = locals->tails[bent >= 0];
        if (!isnan(bent))
            state->values[op->z + first + i] =
                bent * sqrt(2 / (1 + sqrt(1 + 4 * tail * bent * bent)));
    }
}

static const struct op_type constant_op = {.set = set_constant};

const struct op_type scalar_op = {
    scalar_state_new,      set_scalar,   score_scalar,          .priors = fixed_priors,
    .place = place_scalar, .draw = draw, .log_prior = log_prior};

static const struct op_type locals_op = {
    locals_state_new,      set_locals,   score_locals,          .priors = fixed_priors,
    .place = place_locals, .draw = draw, .log_prior = log_prior};

struct op *graph_add_parameter(struct graph *graph, struct op op, const struct scalar_prior *prior)
{
    struct locals *locals = COPY(graph->arena, struct locals, &(struct locals){.prior = *prior}, 1);
    op.detail = locals;
    op.type = prior->kind == PRIOR_CONSTANT ? &constant_op : op.count > 1 ? &locals_op : &scalar_op;
    if (op.type == &constant_op)
        return graph_add_op(graph, op);
    op.free = op.z = graph_add_values(graph, op.count);
    op.coordinates = op.count > 1 ? COORDINATES_VECTOR : COORDINATES_SCALAR;
    op.has_floor = isfinite(prior->range.lower);
    op.has_ceiling = isfinite(prior->range.upper);
    op.improper = !scalar_prior_is_proper(prior);
    op.standardised = op.count > 1;
    if (op.standardised)
        fit_tails(locals);
    return graph_add_op(graph, op);
}
