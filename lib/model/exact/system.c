/* A block of deviations as a Gaussian given its scales. The squares that each scale governs are a
 * quadratic in the locations, which is taken about a point near the posterior so that it keeps its
 * digits. */
#include "model/exact/deviations.h"

#include "base/hash.h"
#include "num/sparse.h"
#include "num/transform.h"
#include "num/vector.h"

#include <float.h>
#include <string.h>

static const double MOST_CANCELLATION = 1e9;

/* at + 2 slope'u + u' curvature u, where u is the locations less the anchor. */
struct quadratic {
    double at, *slope, *curvature;
};

struct system {
    struct gaussian gaussian;
    const struct sparse_pattern *pattern;
    size_t *locations; /* their variables, in the order of elimination */
    double *anchor;
    struct quadratic *squares; /* for each scale, and then for the known sds */
};

struct system_state {
    const struct system *system;
    struct sparse_factor factor;
    bool singular;
    double *scales, *precisions, *shift, *u, *product, *inverse;
};

static void *state_new(const struct gaussian *gaussian, struct arena *arena)
{
    const struct system *system = (const struct system *)gaussian;
    size_t d = gaussian->dimension, k = gaussian->n_scales;
    struct system_state state = {system,
                                 sparse_factor_new(arena, system->pattern),
                                 true,
                                 NEW(arena, double, k),
                                 NEW(arena, double, k + 1),
                                 NEW(arena, double, d),
                                 NEW(arena, double, d),
                                 NEW(arena, double, d),
                                 NEW(arena, double, system->pattern->n_entries)};
    return COPY(arena, struct system_state, &state, 1);
}

/* The factor by which a location's precision shrinks as the earlier ones are eliminated. */
static double cancellation(const struct system_state *s, size_t j)
{
    const struct system *system = s->system;
    double diagonal = 0;
    for (size_t k = 0; k <= system->gaussian.n_scales; k++)
        diagonal +=
            s->precisions[k] * system->squares[k].curvature[sparse_diagonal(system->pattern, j)];
    return diagonal == 0 ? 0
           : s->singular ? INFINITY
                         : diagonal * pow(s->factor.inverse_pivots[j], 2);
}

/* False if the factor has lost too many digits. */
static bool factorize(struct system_state *s)
{
    const struct system *system = s->system;
    size_t d = system->gaussian.dimension;
    vector_fill(system->pattern->n_entries, 0, s->factor.values);
    vector_fill(d, 0, s->shift);
    for (size_t k = 0; k <= system->gaussian.n_scales; k++) {
        vector_axpy(system->pattern->n_entries, s->precisions[k], system->squares[k].curvature,
                    s->factor.values);
        vector_axpy(d, -s->precisions[k], system->squares[k].slope, s->shift);
    }
    s->singular = !sparse_factorize(&s->factor);
    sparse_solve(&s->factor, s->shift);
    for (size_t j = 0; j < d; j++)
        if (cancellation(s, j) > MOST_CANCELLATION)
            return false;
    return true;
}

/* As a scale falls to zero, the locations that it ties together cancel in the factor. By then the
 * posterior has reached its limit, so a larger scale that keeps its digits can stand in. */
static void condition(void *context, const double *scales)
{
    const double least_excess = 1e5, most_excess = 1e14;
    struct system_state *s = context;
    const struct gaussian *gaussian = &s->system->gaussian;
    size_t n = gaussian->n_scales;
    if (!s->singular && memcmp(scales, s->scales, n * sizeof *scales) == 0)
        return;
    vector_copy(n, scales, s->scales);
    for (size_t k = 0; k <= n; k++)
        s->precisions[k] = k < n ? pow(scales[k], gaussian->scales[k].power) : 1;
    for (bool eased = true; eased && !factorize(s);) {
        eased = false;
        for (size_t k = 0; k < n; k++) {
            double usual = pow(gaussian->scales[k].start, gaussian->scales[k].power);
            if (s->precisions[k] > least_excess * usual) {
                s->precisions[k] = fmin(s->precisions[k] / 10, most_excess * usual);
                eased = true;
            }
        }
    }
}

/* z may be NULL, for the mean. */
static void set_point(struct system_state *s, const double *z)
{
    for (size_t i = 0; i < s->system->gaussian.dimension; i++)
        s->u[i] = s->shift[i] + (z ? z[i] : 0);
    sparse_solve_transposed(&s->factor, s->u);
}

static double squares_at_point(struct system_state *s, size_t k)
{
    const struct quadratic *q = &s->system->squares[k];
    size_t d = s->system->gaussian.dimension;
    sparse_multiply(s->system->pattern, q->curvature, s->u, s->product);
    return fmax(0, q->at + 2 * vector_dot(d, q->slope, s->u) + vector_dot(d, s->product, s->u));
}

/* The slope of half the log determinant in a precision is half the trace that the expectation
 * needs. */
static double log_evidence(void *context, double *squares)
{
    struct system_state *s = context;
    const struct gaussian *gaussian = &s->system->gaussian;
    const struct sparse_pattern *pattern = s->system->pattern;
    if (s->singular)
        return NAN;
    set_point(s, NULL);
    vector_fill(pattern->n_entries, 0, s->inverse);
    for (size_t j = 0; j < gaussian->dimension; j++)
        s->inverse[sparse_diagonal(pattern, j)] = 2 * s->factor.inverse_pivots[j];
    sparse_factorize_backward(&s->factor, s->inverse);
    double twice = gaussian->dimension * log(2 * M_PI) - squares_at_point(s, gaussian->n_scales) +
                   2 * vector_sum_logs(gaussian->dimension, s->factor.inverse_pivots);
    for (size_t k = 0; k < gaussian->n_scales; k++) {
        squares[k] = squares_at_point(s, k);
        twice += gaussian->scales[k].count * log(s->precisions[k]) - s->precisions[k] * squares[k];
        squares[k] += vector_dot(pattern->n_entries, s->inverse, s->system->squares[k].curvature);
    }
    return twice / 2;
}

static void fill(void *context, const double *z, const double *scales, double *row, double *squares)
{
    struct system_state *s = context;
    const struct system *system = s->system;
    set_point(s, z);
    for (size_t i = 0; i < system->gaussian.dimension; i++)
        row[system->locations[i]] = system->anchor[i] + s->u[i];
    for (size_t k = 0; k < system->gaussian.n_scales; k++) {
        row[system->gaussian.scales[k].variable] = scales[k];
        if (squares)
            squares[k] = squares_at_point(s, k);
    }
}

struct system_builder {
    struct arena *arena;
    struct system *system;
    const struct deviation_block *block;
    const struct deviations *all;
    size_t *slots; /* of each of the model's variables, among the locations or the scales */
};

/* Indexed locations are eliminated first, which leaves little fill. */
static void list_variables(struct system_builder *b, const struct algebra *algebra)
{
    struct gaussian *gaussian = &b->system->gaussian;
    for (int indexed = 1; indexed >= 0; indexed--)
        for (size_t i = 0; i < b->block->n_variables; i++) {
            size_t v = b->block->variables[i];
            const struct part *part = algebra_part(algebra, v);
            if (indexed)
                strings_add(b->arena, &gaussian->names, algebra->model->variables.items[v]);
            if ((part->block->symbol->shape == SHAPE_INDEXED) != indexed)
                continue;
            b->slots[v] = b->all->priors[v] ? gaussian->n_scales : gaussian->dimension;
            if (b->all->priors[v])
                *PUSH(b->arena, gaussian->scales, gaussian->n_scales) = (struct gaussian_scale){
                    i, 0, algebra_use(algebra, part)->power, *b->all->priors[v], NAN};
            else
                *PUSH(b->arena, b->system->locations, gaussian->dimension) = i;
        }
}

static size_t scale_slot(const struct system_builder *b, const struct deviation *item)
{
    return item->scale == NO_VARIABLE ? b->system->gaussian.n_scales : b->slots[item->scale];
}

static struct sparse_pair pair_of(const struct system_builder *b,
                                  const struct deviation_term *terms, size_t i, size_t j)
{
    return (struct sparse_pair){b->slots[terms[i].variable], b->slots[terms[j].variable]};
}

static bool find_pattern(struct system_builder *b)
{
    const double most_cost = 1e9, most_entries = 1e8;
    struct system *system = b->system;
    struct arena *scratch = arena_new();
    struct index *seen = index_new(scratch);
    struct sparse_pair *pairs = NULL;
    size_t n_pairs = 0, d = system->gaussian.dimension;
    for (size_t n = 0; n < b->block->n_deviations; n++) {
        const struct deviation *item = &b->all->items[b->block->deviations[n]];
        for (size_t i = 1; i < item->count; i++)
            for (size_t j = 0; j < i; j++) {
                struct sparse_pair pair = pair_of(b, b->all->terms + item->first, i, j);
                if (index_add(seen, &pair, sizeof pair) == n_pairs)
                    *PUSH(scratch, pairs, n_pairs) = pair;
            }
    }
    system->pattern = sparse_analyse(b->arena, d, d, n_pairs, pairs, most_cost);
    arena_free(scratch);
    return system->pattern &&
           (double)system->pattern->n_entries * system->gaussian.n_scales < most_entries;
}

static void add_curvatures(struct system_builder *b)
{
    struct system *system = b->system;
    struct gaussian *gaussian = &system->gaussian;
    system->squares = NEW(b->arena, struct quadratic, gaussian->n_scales + 1);
    for (size_t k = 0; k <= gaussian->n_scales; k++)
        system->squares[k] = (struct quadratic){0, NEW(b->arena, double, gaussian->dimension),
                                                NEW(b->arena, double, system->pattern->n_entries)};
    for (size_t n = 0; n < b->block->n_deviations; n++) {
        const struct deviation *item = &b->all->items[b->block->deviations[n]];
        const struct deviation_term *terms = b->all->terms + item->first;
        size_t k = scale_slot(b, item);
        if (k < gaussian->n_scales)
            gaussian->scales[k].count++;
        else
            gaussian->is_scale_free = false;
        for (size_t i = 0; i < item->count; i++)
            for (size_t j = 0; j <= i; j++)
                system->squares[k]
                    .curvature[sparse_position(system->pattern, pair_of(b, terms, i, j))] +=
                    terms[i].weight * terms[j].weight *
                    (j < i && terms[i].variable == terms[j].variable ? 2 : 1);
    }
}

static void measure_at_anchor(struct system_builder *b)
{
    struct system *system = b->system;
    for (size_t k = 0; k <= system->gaussian.n_scales; k++) {
        system->squares[k].at = 0;
        vector_fill(system->gaussian.dimension, 0, system->squares[k].slope);
    }
    for (size_t n = 0; n < b->block->n_deviations; n++) {
        const struct deviation *item = &b->all->items[b->block->deviations[n]];
        const struct deviation_term *terms = b->all->terms + item->first;
        struct quadratic *q = &system->squares[scale_slot(b, item)];
        double value = item->offset;
        for (size_t i = 0; i < item->count; i++)
            value += terms[i].weight * system->anchor[b->slots[terms[i].variable]];
        if (fabs(value) < 4 * DBL_EPSILON * fabs(item->offset))
            continue; /* an exact fit, but for rounding */
        q->at += value * value;
        for (size_t i = 0; i < item->count; i++)
            q->slope[b->slots[terms[i].variable]] += terms[i].weight * value;
    }
}

static double plausible_scale(const struct gaussian_scale *scale, double squares)
{
    struct interval range = scale->prior.range;
    double value = pow(scale->count / squares, 1 / scale->power);
    return value > range.lower && value < range.upper ? value
           : scalar_prior_is_proper(&scale->prior)    ? scale->prior.median
                                                   : constrain(0, range.lower, range.upper).value;
}

/* Whether a location's pivot has kept enough of its digits. */
static bool check_pivot(const struct system_state *s, size_t j, struct status *status)
{
    const struct system *system = s->system;
    const char *name = system->gaussian.names.items[system->locations[j]];
    if (cancellation(s, j) == 0)
        return IMPROPER(status, name);
    return s->singular || cancellation(s, j) < MOST_CANCELLATION ||
           FAIL(status, "%s is all but determined by other parameters", name);
}

/* Move the anchor to the mean, and the scales to suit the deviations there. */
static bool settle(struct system_builder *b, struct status *status)
{
    enum { ROUNDS = 3 };
    struct gaussian *gaussian = &b->system->gaussian;
    struct gaussian_work *work = gaussian_work_new(gaussian, b->arena);
    struct system_state *s = work->state;
    b->system->anchor = NEW(b->arena, double, gaussian->dimension);
    measure_at_anchor(b);
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t k = 0; k < gaussian->n_scales; k++)
            work->scales[k] = plausible_scale(&gaussian->scales[k], round ? work->squares[k] : 0);
        s->singular = true;
        condition(s, work->scales);
        for (size_t j = 0; j < gaussian->dimension; j++)
            if (!check_pivot(s, j, status))
                return false;
        if (!isfinite(log_evidence(s, work->squares)))
            return FAIL(status, "the data and the priors do not determine every parameter");
        vector_axpy(gaussian->dimension, 1, s->u, b->system->anchor);
        measure_at_anchor(b);
        for (size_t k = 0; k < gaussian->n_scales; k++)
            work->squares[k] =
                gaussian->is_scale_free ? b->system->squares[k].at : work->squares[k];
    }
    for (size_t k = 0; k < gaussian->n_scales; k++)
        gaussian->scales[k].start = plausible_scale(&gaussian->scales[k], work->squares[k]);
    return true;
}

const struct gaussian *block_as_gaussian(const struct deviation_block *block,
                                         const struct deviations *deviations,
                                         const struct algebra *algebra, size_t *room,
                                         struct status *status)
{
    struct system *system = NEW(algebra->arena, struct system, 1);
    struct system_builder builder = {algebra->arena, system, block, deviations, room};
    system->gaussian = (struct gaussian){.n_main = block->n_variables,
                                         .variables = block->variables,
                                         .is_scale_free = true,
                                         .state_new = state_new,
                                         .condition = condition,
                                         .log_evidence = log_evidence,
                                         .fill = fill};
    list_variables(&builder, algebra);
    if (!find_pattern(&builder)) {
        status_set(status, STATUS_FAILED, "the model has too many linked parameters");
        return NULL;
    }
    system->gaussian.cost = system->pattern->cost;
    add_curvatures(&builder);
    return settle(&builder, status) ? &system->gaussian : NULL;
}
