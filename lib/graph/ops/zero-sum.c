/* Each element has the sd s that it would have given its neighbours and its pseudo-likelihood, and
 * the mean s m. In those units a set must be at right angles to p, the unit vector along s. A
 * Householder reflection takes its coordinates z, which lack the last, to that plane:
 *
 *     u = s (z + m - beta p - alpha last),  alpha = p.z / (1 + p[last]),  beta = alpha + p.m
 *
 * A name that ends in _rate is a derivative in the log of the field's sd. */
#include "graph/ops/zero-sum.h"

#include "base/simd.h"
#include "num/special.h"
#include "num/vector.h"

struct zero_sum_room {
    double *s, *m, *z, *log_s_rate; /* z has a zero at the end of each set */
    double *u_rate, *pull;
    double log_jacobian, log_jacobian_rate;
};

static void *state_new(const struct op *op, struct graph_state *state, struct arena *arena)
{
    (void)state;
    size_t n = op->field_size;
    struct zero_sum_room room = {arena_vector(arena, n), arena_vector(arena, n),
                                 arena_vector(arena, n), arena_vector(arena, n),
                                 arena_vector(arena, n), .pull = arena_vector(arena, n)};
    return COPY(arena, struct zero_sum_room, &room, 1);
}

/* Set k, or with k = n_sets the free elements. Its coordinates start k before its elements. */
struct span_of_set {
    size_t first, count, n_coordinates;
};

static struct span_of_set span_of(const struct op *op, size_t k)
{
    const struct zero_sum *field = op->detail;
    size_t first = k ? field->ends[k - 1] : 0,
           count = (k < field->n_sets ? field->ends[k] : op->field_size) - first;
    return (struct span_of_set){first, count, count - (k < field->n_sets)};
}

static void standardise(const struct op *op, const struct graph_state *state)
{
    const struct zero_sum *field = op->detail;
    struct zero_sum_room *room = op_state(op, state);
    size_t n = op->field_size;
    const double *pseudo = state->values + op->pseudo_likelihood_slot, *degrees = field->degrees;
    double precision = pow(state->values[field->sd], -2), *s = room->s, *m = room->m,
           *rate = room->log_s_rate;
    SIMD
    for (size_t i = 0; i < n; i++) {
        double own = MAX(degrees[i], 1) * precision, variance = 1 / (own + pseudo[i]);
        s[i] = sqrt(variance);
        m[i] = s[i] * pseudo[n + i];
        rate[i] = own * variance;
    }
}

static void constrain_set(struct zero_sum_room *room, struct span_of_set span, double *u)
{
    size_t n = span.count, last = n - 1;
    const double *s = room->s + span.first, *m = room->m + span.first, *z = room->z + span.first,
                 *rate = room->log_s_rate + span.first;
    double *u_rate = room->u_rate + span.first;
    double ss = 0, sz = 0, sm = 0, ss_rate = 0, sz_rate = 0, sm_rate = 0;
    SIMD_SUM(ss, sz, sm, ss_rate, sz_rate, sm_rate)
    for (size_t i = 0; i < n; i++) {
        ss += s[i] * s[i], ss_rate += 2 * rate[i] * s[i] * s[i];
        sz += s[i] * z[i], sz_rate += rate[i] * s[i] * z[i];
        sm += s[i] * m[i], sm_rate += 2 * rate[i] * s[i] * m[i];
    }
    double norm = sqrt(ss), norm_rate = ss_rate / (2 * norm), alpha = sz / (norm + s[last]),
           alpha_rate = (sz_rate - alpha * (norm_rate + rate[last] * s[last])) / (norm + s[last]);
    double along = alpha / norm + sm / ss, /* beta over the norm */
        along_rate =
            (alpha_rate - alpha * norm_rate / norm) / norm + (sm_rate - sm * ss_rate / ss) / ss;
    SIMD
    for (size_t i = 0; i < n; i++) {
        u[i] -= along * s[i] * s[i];
        u_rate[i] -= (along_rate + 2 * rate[i] * along) * s[i] * s[i];
    }
    u[last] -= alpha * s[last];
    u_rate[last] -= (alpha_rate + alpha * rate[last]) * s[last];
    room->log_jacobian += log((double)n / ss) / 2;
    room->log_jacobian_rate -= norm_rate / norm;
}

static bool set(const struct op *op, struct graph_state *state)
{
    const struct zero_sum *field = op->detail;
    struct zero_sum_room *room = op_state(op, state);
    size_t n = op->field_size;
    if (op == state->ignored || !op->coordinates)
        return true;
    standardise(op, state);
    for (size_t k = 0; k <= field->n_sets; k++) {
        struct span_of_set span = span_of(op, k);
        vector_copy(span.n_coordinates, state->values + op->z + span.first - k,
                    room->z + span.first);
    }
    double *u = state->values + op->first, *u_rate = room->u_rate;
    const double *s = room->s, *m = room->m, *z = room->z, *rate = room->log_s_rate;
    SIMD
    for (size_t i = 0; i < n; i++) {
        u[i] = s[i] * (z[i] + m[i]);
        u_rate[i] = rate[i] * (u[i] + s[i] * m[i]);
    }
    room->log_jacobian = vector_sum_logs(n, s);
    room->log_jacobian_rate = vector_sum(n, rate);
    for (size_t k = 0; k < field->n_sets; k++)
        constrain_set(room, span_of(op, k), u + span_of(op, k).first);
    return state->values[field->sd] > 0;
}

/* By the precision for an sd of 1. Returns the sum of squares. */
static double times_precision(const struct op *op, const double *u, double *product)
{
    const struct zero_sum *field = op->detail;
    double squares = 0;
    for (size_t i = 0; i < op->field_size; i++) {
        product[i] = field->degrees[i] ? 0 : u[i];
        squares += product[i] * u[i];
    }
    for (const struct edge *edge = field->edges; edge < field->edges + field->n_edges; edge++) {
        double gap = u[edge->from] - u[edge->to];
        product[edge->from] += gap;
        product[edge->to] -= gap;
        squares += gap * gap;
    }
    return squares;
}

static double dimension_of(const struct op *op)
{
    return (double)(op->field_size - ((const struct zero_sum *)op->detail)->n_sets);
}

/* Without the determinant of a graph. */
static double log_density(const struct op *op, double squares, double sd)
{
    return -squares / (2 * sd * sd) - dimension_of(op) * (log(sd) + LOG_SQRT_2PI);
}

/* The transpose of the reflection, on a vector in the elements' units, which is overwritten. */
static void reflect(const struct op *op, const double *s, double *x, double *coordinates)
{
    for (size_t k = 0; k <= ((const struct zero_sum *)op->detail)->n_sets; k++) {
        struct span_of_set span = span_of(op, k);
        size_t n = span.n_coordinates;
        const double *own = s + span.first;
        double *part = x + span.first, norm = sqrt(vector_dot(span.count, own, own));
        if (n < span.count)
            vector_axpy(n, -(vector_dot(n + 1, own, part) / norm + part[n]) / (norm + own[n]), own,
                        part);
        vector_copy(n, part, coordinates + span.first - k);
    }
}

static double score(const struct op *op, struct graph_state *state)
{
    const struct zero_sum *field = op->detail;
    const struct zero_sum_room *room = op_state(op, state);
    size_t n = op->field_size;
    if (op == state->ignored)
        return 0;
    double sd = state->values[field->sd],
           squares = times_precision(op, state->values + op->first, room->pull);
    vector_add_scaled(n, state->partials + op->first, -1 / (sd * sd), room->pull, room->pull);
    state->partials[field->sd] += (vector_dot(n, room->pull, room->u_rate) + squares / (sd * sd) -
                                   dimension_of(op) + room->log_jacobian_rate) /
                                  sd;
    vector_multiply(n, room->pull, room->s, room->pull);
    reflect(op, room->s, room->pull, state->partials + op->z);
    return log_density(op, squares, sd) + room->log_jacobian;
}

static bool locate(const struct op *op, struct graph_state *state)
{
    const struct zero_sum_room *room = op_state(op, state);
    standardise(op, state);
    for (size_t i = 0; i < op->field_size; i++)
        room->pull[i] = state->values[op->first + i] / room->s[i] - room->m[i];
    reflect(op, room->s, room->pull, state->values + op->z);
    return set(op, state);
}

static void centre_sets(const struct op *op, double *x)
{
    for (size_t k = 0; k < ((const struct zero_sum *)op->detail)->n_sets; k++) {
        struct span_of_set span = span_of(op, k);
        double mean = vector_mean(span.count, x + span.first);
        for (size_t i = 0; i < span.count; i++)
            x[span.first + i] -= mean;
    }
}

/* Noise whose covariance is the precision Q, and then Q^-1 times it by conjugate gradients. */
static bool draw(const struct op *op, struct graph_state *state, const double *given)
{
    const double tolerance = 1e-20; /* of the residual's square */
    const struct zero_sum *field = op->detail;
    const struct zero_sum_room *room = op_state(op, state);
    size_t n = op->field_size;
    double *u = state->values + op->first, *residual = room->pull, *direction = room->m,
           *product = room->u_rate;
    for (size_t i = 0; i < n; i++)
        residual[i] = field->degrees[i] ? 0 : random_normal(state->random);
    for (const struct edge *edge = field->edges; edge < field->edges + field->n_edges; edge++) {
        double noise = random_normal(state->random);
        residual[edge->from] += noise;
        residual[edge->to] -= noise;
    }
    centre_sets(op, residual);
    vector_fill(n, 0, u);
    vector_copy(n, residual, direction);
    for (double left = vector_dot(n, residual, residual), enough = tolerance * left;
         left > enough;) {
        double step = left / times_precision(op, direction, product), before = left;
        vector_axpy(n, step, direction, u);
        vector_axpy(n, -step, product, residual);
        left = vector_dot(n, residual, residual);
        vector_add_scaled(n, residual, left / before, direction, direction);
    }
    centre_sets(op, u);
    vector_scale(n, state->values[field->sd], u);
    op_impose(op, given, state->values);
    return true;
}

static double log_prior(const struct op *op, struct graph_state *state, double *parts)
{
    const struct zero_sum_room *room = op_state(op, state);
    double squares = times_precision(op, state->values + op->first, room->pull);
    return add_to_part(
        parts, op->statement,
        log_density(op, squares, state->values[((const struct zero_sum *)op->detail)->sd]));
}

const struct op_type zero_sum_op = {state_new,        set,          score,
                                    .locate = locate, .draw = draw, .log_prior = log_prior};
