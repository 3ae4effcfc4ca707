#include "model/latent-gaussian.h"

#include "base/random.h"
#include "num/vector.h"

#include <math.h>

/* An entry of the prior, in the order of elimination. */
struct placed {
    uint32_t row, column, position, slot;
    double weight;
};

/* Vectors here are in the order of elimination, and about the anchor. */
struct field {
    const struct sparse_pattern *pattern;
    size_t n_integrated;
    const uint32_t *order;
    size_t n_prior, n_counted;
    struct placed *prior;
    double *curvature, *fixed_curvature; /* in the pattern */
    double *anchor, *point, *slope;
    double *pull, *fixed_pull; /* the slopes at the anchor */
};

struct field_state {
    const struct field *field;
    struct sparse_factor factor;
    double log_jacobian;
    double *shift; /* L' (m - anchor) */
    double *u, *z_partials, *factor_partials, *scratch, *product;
};

void entries_add(struct arena *arena, struct entries *entries, size_t row, size_t column,
                 size_t slot, double weight)
{
    *PUSH(arena, entries->items, entries->count) =
        (struct entry){(uint32_t)row, (uint32_t)column, (uint32_t)slot, weight};
}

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
static double *reorder(struct arena *arena, const struct field_plan *plan, const double *values)
{
    double *ordered = arena_vector(arena, plan->count);
    for (size_t i = 0; values && i < plan->count; i++)
        ordered[i] = values[plan->order[i]];
    return ordered;
}

static void set_vectors(struct arena *arena, struct field *field, const struct field_plan *plan)
{
    field->anchor = reorder(arena, plan, plan->anchor);
    field->point = reorder(arena, plan, plan->point);
    field->slope = reorder(arena, plan, plan->slope);
    field->fixed_pull = reorder(arena, plan, plan->fixed_slope);
    field->pull = arena_vector(arena, plan->count);
    vector_axpy(plan->count, -1, field->anchor, field->point);
    sparse_multiply(field->pattern, field->curvature, field->point, field->pull);
    vector_axpy(plan->count, 1, field->slope, field->pull);
}

struct field *field_new(struct arena *arena, const struct field_plan *plan, double most_cost)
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

    struct field *field = NULL;
    const struct sparse_pattern *pattern =
        sparse_analyse(arena, plan->count, plan->n_free, n_pairs, pairs, most_cost);
    if (pattern) {
        field = NEW(arena, struct field, 1);
        *field = (struct field){
            .pattern = pattern,
            .n_integrated = plan->n_integrated,
            .order = COPY(arena, uint32_t, plan->order, plan->count),
            .n_prior = plan->prior.count,
            .n_counted = plan->prior.count - plan->n_uncounted,
            .prior = NEW(arena, struct placed, plan->prior.count),
            .curvature = assemble(arena, pattern, &plan->curvature, curvature_pairs),
            .fixed_curvature = assemble(arena, pattern, &plan->fixed_curvature, fixed_pairs)};
        for (size_t i = 0; i < field->n_prior; i++)
            field->prior[i] =
                (struct placed){pairs[i].row, pairs[i].column, sparse_position(pattern, pairs[i]),
                                plan->prior.items[i].slot, plan->prior.items[i].weight};
        set_vectors(arena, field, plan);
    }
    arena_free(scratch);
    return field;
}

double field_cost(const struct field *field)
{
    return field->pattern->cost;
}

size_t field_size(const struct field *field)
{
    return field->pattern->n_pivots;
}

size_t field_dimension(const struct field *field)
{
    return field->pattern->n_pivots - field->n_integrated;
}

size_t field_value(const struct field *field, size_t item)
{
    return field->order[field->pattern->n_pivots - 1 - item];
}

struct field_state *field_state_new(struct arena *arena, const struct field *field)
{
    size_t n = field->pattern->order;
    struct field_state *state = NEW(arena, struct field_state, 1);
    *state = (struct field_state){.field = field,
                                  .factor = sparse_factor_new(arena, field->pattern),
                                  .shift = arena_vector(arena, n),
                                  .u = arena_vector(arena, n),
                                  .z_partials = arena_vector(arena, n),
                                  .factor_partials = arena_vector(arena, field->pattern->n_entries),
                                  .scratch = arena_vector(arena, n),
                                  .product = arena_vector(arena, n)};
    return state;
}

bool field_factorize(struct field_state *state, double scale, const double *slots)
{
    const struct field *field = state->field;
    const struct sparse_pattern *pattern = field->pattern;
    double *matrix = state->factor.values;
    vector_copy(pattern->n_entries, field->fixed_curvature, matrix);
    vector_axpy(pattern->n_entries, scale, field->curvature, matrix);
    for (size_t i = 0; i < field->n_prior; i++)
        matrix[field->prior[i].position] += field->prior[i].weight * slots[field->prior[i].slot];
    if (!sparse_factorize(&state->factor))
        return false;

    vector_copy(pattern->order, field->fixed_pull, state->shift);
    vector_axpy(pattern->order, scale, field->pull, state->shift);
    sparse_solve(&state->factor, state->shift);
    state->log_jacobian = vector_sum_logs(pattern->n_pivots, state->factor.inverse_pivots) +
                          (double)field->n_integrated * log(2 * M_PI) / 2;
    return true;
}

void field_log_pivots(const struct field_state *state, double *logs)
{
    for (size_t i = 0; i < state->field->pattern->n_pivots; i++)
        logs[i] = -log(state->factor.inverse_pivots[i]);
}

double field_variance(struct field_state *state, const double *weights)
{
    const struct field *field = state->field;
    for (size_t i = 0; i < field->pattern->order; i++)
        state->scratch[i] = weights[field->order[i]];
    sparse_solve(&state->factor, state->scratch);
    return vector_dot(field->pattern->n_pivots, state->scratch, state->scratch);
}

static void load(struct field_state *state, size_t first, const double *values)
{
    const struct field *field = state->field;
    for (size_t i = first; i < field->pattern->order; i++)
        state->u[i] = values[field->order[i]] - field->anchor[i];
}

double field_unwhiten(struct field_state *state, const double *z, struct random *random,
                      double *values)
{
    const struct field *field = state->field;
    size_t n_free = field->pattern->n_pivots;
    double *u = state->u;
    vector_copy(n_free, state->shift, u);
    for (size_t i = 0; random && i < field->n_integrated; i++)
        u[i] += random_normal(random);
    for (size_t i = field->n_integrated; i < n_free; i++)
        u[i] += z[n_free - 1 - i];
    load(state, n_free, values);
    sparse_solve_transposed(&state->factor, u);
    for (size_t i = 0; i < n_free; i++)
        values[field->order[i]] = field->anchor[i] + u[i];
    return state->log_jacobian;
}

void field_whiten(struct field_state *state, const double *values, double *z)
{
    const struct sparse_pattern *pattern = state->field->pattern;
    load(state, 0, values);
    sparse_multiply_transposed(&state->factor, state->u, state->product);
    for (size_t j = state->field->n_integrated; j < pattern->n_pivots; j++)
        z[pattern->n_pivots - 1 - j] = state->product[j] - state->shift[j];
}

double field_stand_in(struct field_state *state, double scale, double *partials)
{
    const struct field *field = state->field;
    size_t n = field->pattern->order;
    double *step = state->scratch, *bend = state->product;
    vector_copy(n, state->u, step);
    vector_axpy(n, -1, field->point, step);
    sparse_multiply(field->pattern, field->curvature, step, bend);
    for (size_t i = 0; i < n; i++)
        partials[field->order[i]] += scale * (field->slope[i] - bend[i]);
    return vector_dot(n, step, field->slope) - vector_dot(n, step, bend) / 2;
}

double field_prior(struct field_state *state, const double *slots, double *partials,
                   double *slot_partials)
{
    const struct field *field = state->field;
    double sum = 0;
    for (size_t i = 0; i < field->n_counted;) {
        /* A run of entries with one slot is summed in a register. */
        uint32_t which = field->prior[i].slot;
        double slot = slots[which], squares = 0;
        for (; i < field->n_counted && field->prior[i].slot == which; i++) {
            const struct placed *entry = &field->prior[i];
            double a = entry->weight * state->u[entry->row], b = state->u[entry->column];
            partials[field->order[entry->column]] -= slot * a;
            if (entry->row != entry->column)
                partials[field->order[entry->row]] -= slot * entry->weight * b;
            squares += entry->row == entry->column ? a * b / 2 : a * b;
        }
        sum -= slot * squares;
        slot_partials[which] -= squares;
    }
    return sum;
}

void field_unwhiten_backward(struct field_state *state, double *partials, double *z_partials)
{
    /* With all values at their conditional mode, their partials are zero. */
    if (!field_dimension(state->field))
        return;
    const struct field *field = state->field;
    size_t n = field->pattern->order, n_free = field->pattern->n_pivots;
    for (size_t i = 0; i < n; i++)
        state->z_partials[i] = partials[field->order[i]];
    sparse_solve(&state->factor, state->z_partials);
    for (size_t i = field->n_integrated; i < n_free; i++)
        z_partials[n_free - 1 - i] = state->z_partials[i];
    for (size_t i = n_free; i < n; i++)
        partials[field->order[i]] = state->z_partials[i];
}

double field_factorize_backward(struct field_state *state, double *slot_partials)
{
    const struct field *field = state->field;
    const struct sparse_pattern *pattern = field->pattern;
    double *partials = state->factor_partials, scale_partial = 0;
    vector_fill(pattern->n_entries, 0, partials);
    for (size_t j = 0; j < pattern->n_pivots; j++)
        partials[sparse_diagonal(pattern, j)] = -state->factor.inverse_pivots[j];
    if (field_dimension(field)) {
        double *pull_partials = state->scratch;
        vector_copy(pattern->n_pivots, state->z_partials, pull_partials);
        vector_fill(pattern->order - pattern->n_pivots, 0, pull_partials + pattern->n_pivots);
        sparse_solve_transposed(&state->factor, pull_partials);
        sparse_subtract_outer(pattern, state->u, state->z_partials, partials);
        sparse_subtract_outer(pattern, pull_partials, state->shift, partials);
        scale_partial = vector_dot(pattern->n_pivots, pull_partials, field->pull);
    }
    sparse_factorize_backward(&state->factor, partials);
    for (size_t i = 0; i < field->n_prior;) {
        uint32_t which = field->prior[i].slot;
        double sum = 0;
        for (; i < field->n_prior && field->prior[i].slot == which; i++)
            sum += field->prior[i].weight * partials[field->prior[i].position];
        slot_partials[which] += sum;
    }
    return scale_partial + vector_dot(pattern->n_entries, partials, field->curvature);
}
