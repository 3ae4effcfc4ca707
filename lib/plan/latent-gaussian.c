#include "plan/latent-gaussian.h"

#include "base/random.h"
#include "num/vector.h"

#include <math.h>
#include <stdlib.h>

/* An entry of the prior, in the order of elimination. */
struct placed {
    uint32_t row, column, position, slot;
    double weight;
};

/* Entries that are alike, each `step` rows and columns after the last, as those of groups are. A
 * single one has a step of 0. */
struct run {
    struct placed first;
    uint32_t count, step;
};

/* Vectors here are in the order of elimination, and about the anchor. */
struct latent_gaussian {
    const struct sparse_pattern *pattern;
    size_t n_integrated, n_steady;
    double *steady_units, log_steady_units; /* these follow the pivots */
    const uint32_t *order;
    size_t n_prior, n_slots, n_runs;
    struct placed *prior;
    struct run *runs;  /* of the entries that are counted */
    double *curvature; /* in the pattern */
    size_t n_fixed;
    struct placed *fixed;
    double *anchor, *point, *slope;
    double *pull, *fixed_pull; /* the slopes at the anchor */
    size_t n_changes;          /* of the slope */
};

struct latent_gaussian_state {
    const struct latent_gaussian *latent;
    struct sparse_factor factor;
    double scale, *slots; /* that the factor is of; the first is NaN if there is none */
    size_t n_changes;     /* that the shift has followed */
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

static struct placed *locate(struct arena *arena, const struct sparse_pattern *pattern,
                             const struct entries *entries, const struct sparse_pair *pairs)
{
    struct placed *placed = NEW(arena, struct placed, entries->count);
    for (size_t i = 0; i < entries->count; i++)
        placed[i] =
            (struct placed){pairs[i].row, pairs[i].column, sparse_position(pattern, pairs[i]),
                            entries->items[i].slot, entries->items[i].weight};
    return placed;
}

static int compare_slots(const void *a, const void *b)
{
    const struct placed *x = a, *y = b;
    const int64_t keys[] = {
        (int64_t)x->slot - y->slot, (int64_t)x->row - x->column - y->row + y->column,
        (x->weight > y->weight) - (x->weight < y->weight), (int64_t)x->row - y->row};
    size_t k = 0;
    while (k + 1 < LENGTH(keys) && !keys[k])
        k++;
    return (keys[k] > 0) - (keys[k] < 0);
}

static bool extend_run(struct run *run, const struct placed *entry)
{
    struct placed first = run->first;
    uint32_t gap = entry->row - first.row, step = run->count == 1 ? gap : run->step;
    if (entry->slot != first.slot || entry->weight != first.weight ||
        entry->column - first.column != gap || gap != step * run->count)
        return false;
    *run = (struct run){first, run->count + 1, step};
    return true;
}

static void find_runs(struct arena *arena, struct latent_gaussian *latent, size_t n_counted)
{
    qsort(latent->prior, n_counted, sizeof *latent->prior, compare_slots);
    for (size_t i = 0; i < n_counted; i++)
        if (!i || !extend_run(&latent->runs[latent->n_runs - 1], &latent->prior[i]))
            *PUSH(arena, latent->runs, latent->n_runs) = (struct run){latent->prior[i], 1, 0};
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
    for (const struct placed *entry = latent->fixed; entry < latent->fixed + latent->n_fixed;
         entry++)
        if (entry->row == entry->column && entry->row - latent->pattern->n_pivots < plan->n_steady)
            latent->steady_units[entry->row - latent->pattern->n_pivots] += entry->weight;
    for (size_t k = 0; k < plan->n_steady; k++) {
        size_t diagonal = sparse_diagonal(latent->pattern, latent->pattern->n_pivots + k);
        latent->steady_units[k] = 1 / sqrt(latent->curvature[diagonal] + latent->steady_units[k]);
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
            .prior = locate(arena, pattern, &plan->prior, pairs),
            .curvature = assemble(arena, pattern, &plan->curvature, curvature_pairs),
            .n_fixed = plan->fixed_curvature.count,
            .fixed = locate(arena, pattern, &plan->fixed_curvature, fixed_pairs)};
        for (size_t i = 0; i < latent->n_prior; i++)
            latent->n_slots = MAX(latent->n_slots, plan->prior.items[i].slot + (size_t)1);
        find_runs(arena, latent, plan->prior.count - plan->n_uncounted);
        set_vectors(arena, latent, plan);
    }
    arena_free(scratch);
    return latent;
}

struct latent_gaussian *latent_gaussian_copy(struct arena *arena,
                                             const struct latent_gaussian *latent)
{
    struct latent_gaussian *copy = COPY(arena, struct latent_gaussian, latent, 1);
    copy->slope = COPY(arena, double, latent->slope, latent->pattern->order);
    copy->pull = COPY(arena, double, latent->pull, latent->pattern->order);
    return copy;
}

void latent_gaussian_set_slope(struct latent_gaussian *latent, const double *slope)
{
    for (size_t i = 0; i < latent->pattern->order; i++) {
        latent->pull[i] += slope[latent->order[i]] - latent->slope[i];
        latent->slope[i] = slope[latent->order[i]];
    }
    latent->n_changes++;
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
                                            .scale = NAN,
                                            .slots = arena_vector(arena, latent->n_slots),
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
    vector_scaled(latent->pattern->n_entries, scale, latent->curvature, matrix);
    for (size_t i = 0; i < latent->n_fixed; i++)
        matrix[latent->fixed[i].position] += latent->fixed[i].weight;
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

static bool renew_factor(struct latent_gaussian_state *state, double scale, const double *slots)
{
    const struct latent_gaussian *latent = state->latent;
    state->scale = NAN;
    set_precision(latent, scale, slots, state->factor.values);
    if (!sparse_factorize(&state->factor))
        return false;
    state->scale = scale;
    vector_copy(latent->n_slots, slots, state->slots);
    state->log_jacobian = latent->log_steady_units +
                          vector_sum_logs(latent->pattern->n_pivots, state->factor.inverse_pivots) +
                          (double)latent->n_integrated * log(2 * M_PI) / 2;
    return true;
}

bool latent_gaussian_factorize(struct latent_gaussian_state *state, double scale,
                               const double *slots)
{
    const struct latent_gaussian *latent = state->latent;
    bool same = scale == state->scale;
    for (size_t k = 0; same && k < latent->n_slots; k++)
        same = slots[k] == state->slots[k];
    if (!same && !renew_factor(state, scale, slots))
        return false;
    if (same && state->n_changes == latent->n_changes)
        return true;
    state->n_changes = latent->n_changes;
    vector_add_scaled(latent->pattern->order, latent->fixed_pull, scale, latent->pull,
                      state->shift);
    sparse_solve(&state->factor, state->shift);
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
    for (size_t i = 0; partials && i < n; i++)
        partials[latent->order[i]] += scale * (latent->slope[i] - bend[i]);
    return vector_dot(n, step, latent->slope) - vector_dot(n, step, bend) / 2;
}

/* Half of u'Qu over a run of entries, without their slot. */
static double run_squares(const struct run *run, const double *u)
{
    const double *a = u + run->first.row, *b = u + run->first.column;
    double sum = 0;
    if (run->step == 1)
        sum = vector_dot(run->count, a, b);
    for (size_t i = 0; run->step != 1 && i < run->count; i++)
        sum += a[i * run->step] * b[i * run->step];
    return run->first.weight * (a == b ? sum / 2 : sum);
}

static void add_multiple(const struct run *run, double factor, const double *from, double *to)
{
    if (run->step == 1)
        vector_axpy(run->count, factor, from, to);
    for (size_t i = 0; run->step != 1 && i < run->count; i++)
        to[i * run->step] += factor * from[i * run->step];
}

double latent_gaussian_prior(struct latent_gaussian_state *state, const double *slots,
                             double *partials, double *slot_partials)
{
    const struct latent_gaussian *latent = state->latent;
    double sum = 0, *pulls = state->product;
    vector_fill(partials ? latent->pattern->order : 0, 0, pulls);
    for (const struct run *run = latent->runs; run < latent->runs + latent->n_runs; run++) {
        struct placed first = run->first;
        double squares = run_squares(run, state->u), factor = -slots[first.slot] * first.weight;
        sum -= slots[first.slot] * squares;
        slot_partials[first.slot] -= squares;
        if (partials)
            add_multiple(run, factor, state->u + first.row, pulls + first.column);
        if (partials && first.row != first.column)
            add_multiple(run, factor, state->u + first.column, pulls + first.row);
    }
    for (size_t i = 0; partials && i < latent->pattern->order; i++)
        partials[latent->order[i]] += pulls[i];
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
