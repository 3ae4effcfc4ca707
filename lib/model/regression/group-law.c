#include "model/regression/group-law.h"

#include "base/hash.h"
#include "model/regression/centring.h"
#include "num/blas.h"
#include "num/linalg.h"
#include "num/vector.h"

struct grouped {
    const struct group_term *group;
    const struct correlation *correlation; /* or NULL */
    struct term unweighted;                /* by members */
    double variance;                       /* of a typical level, in any known covariance */
};

static const struct correlation *correlation_of(const struct term *term)
{
    return ((const struct grouped *)term->detail)->correlation;
}

static double scaled_precision(const struct term *term, const double *values, double *slots)
{
    const double *sds = values + term->first_hyper;
    double each = (double)(term->n_levels * term->width) / (double)term->n_slots, sum = 0;
    for (size_t i = 0; i < term->n_slots; i++) {
        slots[i] = 1 / (sds[i] * sds[i]);
        sum -= each * log(sds[i]);
    }
    return sum;
}

static void scaled_backward(const struct term *term, const double *values, const double *slots,
                            const double *slot_partials, double *partials)
{
    double each = (double)(term->n_levels * term->width) / (double)term->n_slots;
    for (size_t i = 0, sd = term->first_hyper; i < term->n_slots; i++, sd++)
        partials[sd] -= (each + 2 * slots[i] * slot_partials[i]) / values[sd];
}

const struct effect scaled_effect = {scaled_precision, scaled_backward, NULL};

/* The covariance of a level's effects is C C', with C = diag(sds) factor. Set M' = C'^-1 and the
 * precision M' M. */
static void invert_covariance(const struct term *term, const double *values, double *inverse,
                              double *precision)
{
    const struct correlation *correlation = correlation_of(term);
    size_t k = term->width;
    vector_fill(k * k, 0, inverse);
    for (size_t i = 0; i < k; i++) {
        inverse[i * k + i] = 1 / values[term->first_hyper + i];
        matrix_solve_lower(k, values + correlation->factor, inverse + i * k);
    }
    matrix_multiply_transposed(k, k, k, inverse, inverse, precision);
}

static double correlated_precision(const struct term *term, const double *values, double *slots)
{
    size_t k = term->width;
    double inverse[SQUARE], precision[SQUARE], sum = 0;
    invert_covariance(term, values, inverse, precision);
    for (size_t i = 0; i < k; i++) {
        vector_copy(i + 1, precision + i * k, slots + i * (i + 1) / 2);
        sum += log(inverse[i * k + i]);
    }
    return (double)term->n_levels * sum;
}

static void correlated_backward(const struct term *term, const double *values, const double *slots,
                                const double *slot_partials, double *partials)
{
    (void)slots;
    const struct correlation *correlation = correlation_of(term);
    size_t k = term->width;
    double inverse[SQUARE], precision[SQUARE], twice[SQUARE], product[SQUARE];
    invert_covariance(term, values, inverse, precision);
    for (size_t i = 0; i < k; i++)
        for (size_t j = 0; j <= i; j++)
            twice[i * k + j] = twice[j * k + i] = *slot_partials++ * (i == j ? 2 : 1);

    /* With G the partials in the precision Q, those in C are -2 Q G M'. */
    matrix_multiply(k, k, k, precision, twice, product);
    matrix_multiply(k, k, k, product, inverse, twice);
    for (size_t i = 0, sd = term->first_hyper; i < k; i++, sd++) {
        twice[i * k + i] += (double)term->n_levels * inverse[i * k + i];
        size_t row = correlation->factor + i * k;
        partials[sd] -= vector_dot(i + 1, twice + i * k, values + row);
        vector_axpy(i + 1, -values[sd], twice + i * k, partials + row);
    }
}

static const struct effect correlated_effect = {correlated_precision, correlated_backward, NULL};

/* Entry (i, j) of C, for j <= i. */
static double root_covariance(const struct term *term, const double *values, size_t i, size_t j)
{
    const struct correlation *correlation = correlation_of(term);
    return values[term->first_hyper + i] *
           (correlation ? values[correlation->factor + i * term->width + j] : i == j);
}

/* Turn the standard normal scores that stand in the place of a level's effects into effects. */
static void group_from_scores(const struct term *term, size_t level, double *values)
{
    double *effects = values + term->first + level * term->width;
    for (size_t i = term->width; i--;) {
        effects[i] *= root_covariance(term, values, i, i);
        for (size_t j = 0; correlation_of(term) && j < i; j++)
            effects[i] += root_covariance(term, values, i, j) * effects[j];
    }
}

static void relate(const struct term *term, const double *relations, double *effects)
{
    size_t k = term->width, n = term->n_levels;
    for (size_t i = n; i--;) {
        vector_scale(k, relations[i * n + i], effects + i * k);
        vectors_combine(i, k, effects, k, relations + i * n, effects + i * k);
    }
}

/* An unrelated level's draw depends only on the key and its label. */
static size_t renew(const struct term *term, double *values, enum groups groups, struct fresh fresh)
{
    const struct group_term *group = ((const struct grouped *)term->detail)->group;
    const struct grouping *grouping = &group->grouping;
    size_t k = term->width, from = groups == GROUPS_KEEP ? grouping->n_fitted : 0;
    if (groups == GROUPS_ZERO || groups == GROUPS_AVERAGE) {
        vector_fill(term_size(term), 0, values + term->first);
        return 0;
    }
    for (size_t level = from; (fresh.key || fresh.scores) && level < term->n_levels; level++) {
        double *effects = values + term->first + level * k;
        if (fresh.key)
            random_few_normals(*fresh.key, hash_text(0, grouping->levels.items[level]), k, effects);
        else
            vector_copy(k, fresh.scores + (level - from) * k, effects);
        group_from_scores(term, level, values);
    }
    if (group->relations && !from && (fresh.key || fresh.scores))
        relate(term, group->relations, values + term->first);
    return (term->n_levels - from) * k;
}

/* A row's members are taken to be different groups. */
static void add_variance(const struct term *term, const double *values, size_t first, size_t count,
                         double *variances)
{
    const struct grouped *grouped = term->detail;
    const struct member *members = grouped->group->members;
    double factors[BLOCK];
    vector_fill(count, members ? 0 : grouped->variance, factors);
    for (size_t m = 0; members && m < grouped->group->n_members; m++)
        for (size_t row = 0; row < count; row++)
            factors[row] += pow(members[m].weights[first + row], 2);
    for (size_t j = 0; j < term->width; j++) {
        double loadings[BLOCK] = {0};
        for (size_t i = j; i < (correlation_of(term) ? term->width : j + 1); i++) {
            double root = root_covariance(term, values, i, j);
            for (size_t row = 0; row < count; row++)
                loadings[row] += root * term_column(&grouped->unweighted, i, first + row);
        }
        vector_multiply(count, loadings, loadings, loadings);
        vector_multiply(count, factors, loadings, loadings);
        vector_axpy(count, 1, loadings, variances);
    }
}

/* Those between two levels, where the levels' own precision has this weight. */
static void add_block(struct graph *graph, const struct term *term, size_t one, size_t other,
                      double weight)
{
    size_t k = term->width;
    for (size_t i = 0; i < k; i++)
        for (size_t j = 0; j < (one == other ? i + 1 : k); j++)
            if (i == j || correlation_of(term))
                entries_add(graph->arena, &graph->precision, term->first + one * k + i,
                            term->first + other * k + j,
                            term->first_slot + (correlation_of(term)
                                                    ? MAX(i, j) * (MAX(i, j) + 1) / 2 + MIN(i, j)
                                                    : i),
                            weight);
}

/* The inverse of a pedigree's matrix is sparse, but for rounding. */
static void add_relations(struct graph *graph, struct term *term, const double *relations)
{
    const double rounding = 1e-11;
    size_t n = term->n_levels, first_entry = graph->precision.count;
    double *inverse = COPY(graph->arena, double, relations, n *n);
    blas_invert(n, inverse);
    for (size_t i = 0; i < n; i++) {
        graph->constant -= (double)term->width * log(relations[i * n + i]);
        for (size_t j = 0; j <= i; j++)
            if (fabs(inverse[i * n + j]) > rounding * sqrt(inverse[i * n + i] * inverse[j * n + j]))
                add_block(graph, term, i, j, inverse[i * n + j]);
    }
    arena_release(inverse);
    graph_order_field(graph, term, first_entry);
}

void group_law_add(struct graph *graph, struct term *term, const struct group_term *group,
                   size_t sds, const struct correlation *correlation)
{
    size_t k = term->width, n = term->n_levels;
    struct grouped grouped = {group, correlation, *term, 1};
    for (size_t i = 0; group->relations && i < n; i++)
        grouped.variance +=
            (vector_dot(i + 1, group->relations + i * n, group->relations + i * n) - 1) / (double)n;
    term->detail = COPY(graph->arena, struct grouped, &grouped, 1);
    term->renew = renew;
    term->add_variance = add_variance;
    graph_set_effect(graph, term, correlation ? &correlated_effect : &scaled_effect, sds,
                     correlation ? k * (k + 1) / 2 : k, n * k);
    if (group->relations)
        add_relations(graph, term, group->relations);
    for (size_t level = 0; !group->relations && level < n; level++)
        add_block(graph, term, level, level, 1);
}
