#include "plan/latent-gaussian.h"

#include "base/random.h"
#include "num/vector.h"

#include <math.h>

/* An entry of the prior, in the order of elimination. */
struct placed {
    uint32_t row, column, position, slot;
    double weight;
};

/* Vectors here are in the order of elimination, and about the anchor. */
struct latent_gaussian {
    const struct sparse_pattern *pattern;
    size_t n_integrated, n_steady;
    double *steady_units, log_steady_units; /* these follow the pivots */
    const uint32_t *order;
    size_t n_prior, n_counted;
    struct placed *prior;
    double *curvature, *fixed_curvature; /* in the pattern */
    double *anchor, *point, *slope;
    double *pull, *fixed_pull; /* the slopes at the anchor */
};

struct latent_gaussian_state {
    const struct latent_gaussian *latent;
    struct sparse_factor factor;
    double log_jacobian;
    double *shift; /* L' (m - anchor) */
    double *u, *z_partials, *factor_partials, *scratch, *product;
};

static struct sparse_pair *place_entries(const struct entries *entries, const uint32_t *places,
                                         struct sparse_pair *pairs)
{
    for (size_t i = 0; i < entries->count; i++)
        pairs[i] =
            (struct sparse_pair){places[entries->items[i].row], places[entries->items[i].column]};
    return pairs + entries->count;
}

static double *assemble(struct arena *arena, const struct sparse_pattern *pattern,
                        const struct entries *entries, const struct sparse_pair *pairs)
{
    double *matrix = arena_vector(arena, pattern->n_entries);
    for (size_t i = 0; i < entries->count; i++)
        matrix[sparse_position(pattern, pairs[i])] += entries->items[i].weight;
    return matrix;
}

/* NULL stands for zeros. */
static double *reorder(struct arena *arena, const struct latent_gaussian_plan *plan,
                       const double *values)
{
    double *ordered = arena_vector(arena, plan->count);
    for (size_t i = 0; values && i < plan->count; i++)
        ordered[i] = values[plan->order[i]];
    return ordered;
}

static void set_vectors(struct arena *arena, struct latent_gaussian *latent,
                        const struct latent_gaussian_plan *plan)
{
    latent->anchor = reorder(arena, plan, plan->anchor);
    latent->point = reorder(arena, plan, plan->point);
    latent->slope = reorder(arena, plan, plan->slope);
    latent->fixed_pull = reorder(arena, plan, plan->fixed_slope);
    latent->pull = arena_vector(arena, plan->count);
    vector_axpy(plan->count, -1, latent->anchor, latent->point);
    sparse_multiply(latent->pattern, latent->curvature, latent->point, latent->pull);
    vector_axpy(plan->count, 1, latent->slope, latent->pull);
    latent->steady_units = arena_vector(arena, plan->n_steady);
    for (size_t k = 0; k < plan->n_steady; k++) {
        size_t diagonal = sparse_diagonal(latent->pattern, latent->pattern->n_pivots + k);
        latent->steady_units[k] =
            1 / sqrt(latent->curvature[diagonal] + latent->fixed_curvature[diagonal]);
    }
    latent->log_steady_units = vector_sum_logs(plan->n_steady, latent->steady_units);
}

struct latent_gaussian *
latent_gaussian_new(struct arena *arena, const struct latent_gaussian_plan *plan, double most_cost)
{
    struct arena *scratch = arena_new();
    uint32_t *places = NEW(scratch, uint32_t, plan->n_values);
    for (uint32_t i = 0; i < plan->count; i++)
        places[plan->order[i]] = i;
    size_t n_pairs = plan->prior.count + plan->curvature.count + plan->fixed_curvature.count;
    struct sparse_pair *pairs = NEW(scratch, struct sparse_pair, n_pairs);
    struct sparse_pair *curvature_pairs = place_entries(&plan->prior, places, pairs);
    struct sparse_pair *fixed_pairs = place_entries(&plan->curvature, places, curvature_pairs);
    place_entries(&plan->fixed_curvature, places, fixed_pairs);

    struct latent_gaussian *latent = NULL;
    const struct sparse_pattern *pattern = sparse_analyse(
        arena, plan->count, plan->n_free - plan->n_steady, n_pairs, pairs, most_cost);
    if (pattern) {
        latent = NEW(arena, struct latent_gaussian, 1);
        *latent = (struct latent_gaussian){
            .pattern = pattern,
            .n_integrated = plan->n_integrated,
            .n_steady = plan->n_steady,
            .order = COPY(arena, uint32_t, plan->order, plan->count),
            .n_prior = plan->prior.count,
            .n_counted = plan->prior.count - plan->n_uncounted,
            .prior = NEW(arena, struct placed, plan->prior.count),
            .curvature = assemble(arena, pattern, &plan->curvature, curvature_pairs),
            .fixed_curvature = assemble(arena, pattern, &plan->fixed_curvature, fixed_pairs)};
        for (size_t i = 0; i < latent->n_prior; i++)
            latent->prior[i] =
                (struct placed){pairs[i].row, pairs[i].column, sparse_position(pattern, pairs[i]),
                                plan->prior.items[i].slot, plan->prior.items[i].weight};
        set_vectors(arena, latent, plan);
    }
    arena_free(scratch);
    return latent;
}

double latent_gaussian_cost(const struct latent_gaussian *latent)
{
    return latent->pattern->cost;
}

size_t latent_gaussian_size(const struct latent_gaussian *latent)
{
    return latent->pattern->n_pivots;
}

size_t latent_gaussian_dimension(const struct latent_gaussian *latent)
{
    return latent->pattern->n_pivots + latent->n_steady - latent->n_integrated;
}

size_t latent_gaussian_value(const struct latent_gaussian *latent, size_t item)
{
    return latent->order[latent->pattern->n_pivots + latent->n_steady - 1 - item];
}

struct latent_gaussian_state *latent_gaussian_state_new(struct arena *arena,
                                                        const struct latent_gaussian *latent)
{
    size_t n = latent->pattern->order;
    struct latent_gaussian_state *state = NEW(arena, struct latent_gaussian_state, 1);
    *state = (struct latent_gaussian_state){.latent = latent,
                                            .factor = sparse_factor_new(arena, latent->pattern),
                                            .shift = arena_vector(arena, n),
                                            .u = arena_vector(arena, n),
                                            .z_partials = arena_vector(arena, n),
                                            .factor_partials =
                                                arena_vector(arena, latent->pattern->n_entries),
                                            .scratch = arena_vector(arena, n),
                                            .product = arena_vector(arena, n)};
    return state;
}

static void set_precision(const struct latent_gaussian *latent, double scale, const double *slots,
                          double *matrix)
{
    vector_add_scaled(latent->pattern->n_entries, latent->fixed_curvature, scale, latent->curvature,
                      matrix);
    for (size_t i = 0; i < latent->n_prior; i++)
        matrix[latent->prior[i].position] += latent->prior[i].weight * slots[latent->prior[i].slot];
}

double latent_gaussian_cancellation(struct latent_gaussian_state *state, double scale,
                                    const double *slots)
{
    const struct sparse_pattern *pattern = state->latent->pattern;
    double *matrix = state->factor_partials, most = 1;
    set_precision(state->latent, scale, slots, matrix);
    for (size_t j = 0; j < pattern->n_pivots; j++)
        most = fmax(most,
                    matrix[sparse_diagonal(pattern, j)] * pow(state->factor.inverse_pivots[j], 2));
    return most;
}

bool latent_gaussian_factorize(struct latent_gaussian_state *state, double scale,
                               const double *slots)
{
    const struct latent_gaussian *latent = state->latent;
    const struct sparse_pattern *pattern = latent->pattern;
    set_precision(latent, scale, slots, state->factor.values);
    if (!sparse_factorize(&state->factor))
        return false;

    vector_copy(pattern->order, latent->fixed_pull, state->shift);
    vector_axpy(pattern->order, scale, latent->pull, state->shift);
    sparse_solve(&state->factor, state->shift);
    state->log_jacobian = latent->log_steady_units +
                          vector_sum_logs(pattern->n_pivots, state->factor.inverse_pivots) +
                          (double)latent->n_integrated * log(2 * M_PI) / 2;
    return true;
}

void latent_gaussian_log_pivots(const struct latent_gaussian_state *state, double *logs)
{
    for (size_t i = 0; i < state->latent->pattern->n_pivots; i++)
        logs[i] = -log(state->factor.inverse_pivots[i]);
}

double latent_gaussian_variance(struct latent_gaussian_state *state, const double *weights)
{
    const struct latent_gaussian *latent = state->latent;
    for (size_t i = 0; i < latent->pattern->order; i++)
        state->scratch[i] = weights[latent->order[i]];
    sparse_solve(&state->factor, state->scratch);
    return vector_dot(latent->pattern->n_pivots, state->scratch, state->scratch);
}

static void load(struct latent_gaussian_state *state, size_t first, const double *values)
{
    const struct latent_gaussian *latent = state->latent;
    for (size_t i = first; i < latent->pattern->order; i++)
        state->u[i] = values[latent->order[i]] - latent->anchor[i];
}

double latent_gaussian_unwhiten(struct latent_gaussian_state *state, const double *z,
                                struct random *random, double *values)
{
    const struct latent_gaussian *latent = state->latent;
    size_t n_free = latent->pattern->n_pivots, last = n_free + latent->n_steady - 1;
    double *u = state->u;
    vector_copy(n_free, state->shift, u);
    for (size_t i = 0; random && i < latent->n_integrated; i++)
        u[i] += random_normal(random);
    for (size_t i = latent->n_integrated; i < n_free; i++)
        u[i] += z[last - i];
    for (size_t i = n_free; i < n_free + latent->n_steady; i++)
        values[latent->order[i]] =
            latent->anchor[i] + latent->steady_units[i - n_free] * z[last - i];
    load(state, n_free, values);
    sparse_solve_transposed(&state->factor, u);
    for (size_t i = 0; i < n_free; i++)
        values[latent->order[i]] = latent->anchor[i] + u[i];
    return state->log_jacobian;
}

void latent_gaussian_whiten(struct latent_gaussian_state *state, const double *values, double *z)
{
    const struct sparse_pattern *pattern = state->latent->pattern;
    load(state, 0, values);
    sparse_multiply_transposed(&state->factor, state->u, state->product);
    size_t n_free = pattern->n_pivots, end = n_free + state->latent->n_steady;
    for (size_t j = state->latent->n_integrated; j < end; j++)
        z[end - 1 - j] = j < n_free ? state->product[j] - state->shift[j]
                                    : state->u[j] / state->latent->steady_units[j - n_free];
}

double latent_gaussian_gaussian_approx(struct latent_gaussian_state *state, double scale,
                                       double *partials)
{
    const struct latent_gaussian *latent = state->latent;
    size_t n = latent->pattern->order;
    double *step = state->scratch, *bend = state->product;
    vector_copy(n, state->u, step);
    vector_axpy(n, -1, latent->point, step);
    sparse_multiply(latent->pattern, latent->curvature, step, bend);
    for (size_t i = 0; i < n; i++)
        partials[latent->order[i]] += scale * (latent->slope[i] - bend[i]);
    return vector_dot(n, step, latent->slope) - vector_dot(n, step, bend) / 2;
}

double latent_gaussian_prior(struct latent_gaussian_state *state, const double *slots,
                             double *partials, double *slot_partials)
{
    const struct latent_gaussian *latent = state->latent;
    double sum = 0;
    for (size_t i = 0; i < latent->n_counted;) {
        /* A run of entries with one slot is summed in a register. */
        uint32_t which = latent->prior[i].slot;
        double slot = slots[which], squares = 0;
        for (; i < latent->n_counted && latent->prior[i].slot == which; i++) {
            const struct placed *entry = &latent->prior[i];
            double a = entry->weight * state->u[entry->row], b = state->u[entry->column];
            partials[latent->order[entry->column]] -= slot * a;
            if (entry->row != entry->column)
                partials[latent->order[entry->row]] -= slot * entry->weight * b;
            squares += entry->row == entry->column ? a * b / 2 : a * b;
        }
        sum -= slot * squares;
        slot_partials[which] -= squares;
    }
    return sum;
}

void latent_gaussian_unwhiten_backward(struct latent_gaussian_state *state, double *partials,
                                       double *z_partials)
{
    /* With all values at their conditional mode, their partials are zero. */
    if (!latent_gaussian_dimension(state->latent))
        return;
    const struct latent_gaussian *latent = state->latent;
    size_t n = latent->pattern->order, n_free = latent->pattern->n_pivots;
    for (size_t i = 0; i < n; i++)
        state->z_partials[i] = partials[latent->order[i]];
    sparse_solve(&state->factor, state->z_partials);
    size_t end = n_free + latent->n_steady;
    for (size_t i = latent->n_integrated; i < n_free; i++)
        z_partials[end - 1 - i] = state->z_partials[i];
    for (size_t i = n_free; i < end; i++)
        z_partials[end - 1 - i] = state->z_partials[i] * latent->steady_units[i - n_free];
    for (size_t i = n_free; i < n; i++)
        partials[latent->order[i]] = state->z_partials[i];
}

double latent_gaussian_factorize_backward(struct latent_gaussian_state *state,
                                          double *slot_partials)
{
    const struct latent_gaussian *latent = state->latent;
    const struct sparse_pattern *pattern = latent->pattern;
    double *partials = state->factor_partials, scale_partial = 0;
    vector_fill(pattern->n_entries, 0, partials);
    for (size_t j = 0; j < pattern->n_pivots; j++)
        partials[sparse_diagonal(pattern, j)] = -state->factor.inverse_pivots[j];
    if (latent_gaussian_dimension(latent)) {
        double *pull_partials = state->scratch;
        vector_copy(pattern->n_pivots, state->z_partials, pull_partials);
        vector_fill(pattern->order - pattern->n_pivots, 0, pull_partials + pattern->n_pivots);
        sparse_solve_transposed(&state->factor, pull_partials);
        sparse_subtract_outer(pattern, state->u, state->z_partials, partials);
        sparse_subtract_outer(pattern, pull_partials, state->shift, partials);
        scale_partial = vector_dot(pattern->n_pivots, pull_partials, latent->pull);
    }
    sparse_factorize_backward(&state->factor, partials);
    for (size_t i = 0; i < latent->n_prior;) {
        uint32_t which = latent->prior[i].slot;
        double sum = 0;
        for (; i < latent->n_prior && latent->prior[i].slot == which; i++)
            sum += latent->prior[i].weight * partials[latent->prior[i].position];
        slot_partials[which] += sum;
    }
    return scale_partial + vector_dot(pattern->n_entries, partials, latent->curvature);
}
