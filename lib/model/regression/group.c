/* Effects that vary by group: (1 + x | g). */
#include "model/regression/parts.h"

#include "base/hash.h"
#include "num/linalg.h"
#include "num/vector.h"

enum { MOST_CORRELATED = 32, SQUARE = MOST_CORRELATED * MOST_CORRELATED };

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
    const struct correlation *correlation = term->detail;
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
    const struct correlation *correlation = term->detail;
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
    const struct correlation *correlation = term->detail;
    return values[term->first_hyper + i] *
           (correlation ? values[correlation->factor + i * term->width + j] : i == j);
}

void group_from_scores(const struct term *term, size_t level, double *values)
{
    double *effects = values + term->first + level * term->width;
    for (size_t i = term->width; i--;) {
        effects[i] *= root_covariance(term, values, i, i);
        for (size_t j = 0; term->detail && j < i; j++)
            effects[i] += root_covariance(term, values, i, j) * effects[j];
    }
}

void group_draw(const struct term *term, size_t first_level, double *values, uint64_t key)
{
    const struct grouping *grouping = &term->group->grouping;
    key = hash_text(hash_text(hash_integer(key, term->operand), grouping->name),
                    term->group->effects[0].name);
    for (size_t level = first_level; level < term->n_levels; level++) {
        random_few_normals(key, hash_text(0, grouping->levels.items[level]), term->width,
                           values + term->first + level * term->width);
        group_from_scores(term, level, values);
    }
}

void group_add_variance(const struct term *term, const double *values, size_t first, size_t count,
                        double *variances)
{
    for (size_t j = 0; j < term->width; j++) {
        double loadings[BLOCK] = {0};
        for (size_t i = j; i < (term->detail ? term->width : j + 1); i++)
            vector_axpy(count, root_covariance(term, values, i, j),
                        term->group->effects[i].values + first, loadings);
        vector_multiply(count, loadings, loadings, loadings);
        vector_axpy(count, 1, loadings, variances);
    }
}

static bool add_sds(struct regression *regression, const struct operand_source *source,
                    const struct group_term *group, const struct strings *labels, size_t first,
                    struct status *status)
{
    struct arena *arena = regression->arena;
    const char *by_group = text_format(arena, "sd_%s", group->grouping.name);
    for (size_t e = 0; e < group->n_effects; e++) {
        const double *column = group->effects[e].values;
        double spread = column_rms(regression, column, column_mean(regression, column));
        if (!(spread > 0))
            spread = column[0] ? fabs(column[0]) : 1;
        double size = source->guess.scale / spread;
        const char *name = text_format(arena, "%s__%s", by_group, labels->items[e]);
        if (!add_scale(regression, NAMES(name, by_group, "sd"), default_exponential(arena, size),
                       first + e, size / 2, status))
            return false;
    }
    return true;
}

static void add_entries(struct regression *regression, const struct term *term, bool correlated)
{
    for (size_t level = 0; level < term->n_levels; level++) {
        size_t first = term->first + level * term->width, slot = term->first_slot;
        for (size_t i = 0; i < term->width; i++)
            for (size_t j = correlated ? 0 : i; j <= i; j++)
                entries_add(regression->arena, &regression->precision, first + i, first + j, slot++,
                            1);
    }
}

bool add_group(struct regression *regression, size_t operand, const struct group_term *group,
               struct status *status)
{
    struct arena *arena = regression->arena;
    const struct operand_source *source = &regression->operands[operand];
    const struct grouping *grouping = &group->grouping;
    size_t k = group->n_effects, n_levels = grouping->levels.count, sds = add_values(regression, k);
    bool correlated = group->correlated && k > 1;
    if (correlated && k > MOST_CORRELATED)
        return FAIL(status, "%zu effects of %s are correlated, and the limit is %d\nwrite || for |",
                    k, grouping->name, MOST_CORRELATED);

    struct strings labels = {0};
    const double **columns = NEW(arena, const double *, k);
    for (size_t e = 0; e < k; e++) {
        strings_add(arena, &labels,
                    text_format(arena, "%s%s", source->prefix, group->effects[e].name));
        columns[e] = e == 0 && group->has_intercept ? NULL : group->effects[e].values;
    }
    if (!add_sds(regression, source, group, &labels, sds, status))
        return false;

    struct term *term = add_term(regression, (struct term){operand, 0, n_levels, k, grouping->level,
                                                           .columns = columns, .group = group});
    if (correlated) {
        const char *const *names = NAMES(text_format(arena, "cor_%s", grouping->name), "cor");
        const struct correlation *correlation =
            add_correlation(regression, SHOW_SCALES, names, &labels, status);
        if (!correlation)
            return false;
        term->detail = COPY(arena, struct correlation, correlation, 1);
    }
    set_effect(regression, term, correlated ? &correlated_effect : &scaled_effect, sds,
               correlated ? k * (k + 1) / 2 : k, n_levels * k);
    add_entries(regression, term, correlated);
    for (size_t e = 0; e < k; e++)
        for (size_t level = 0; level < grouping->n_fitted; level++)
            show(regression, SHOW_EFFECTS,
                 text_format(arena, "r_%s__%s[%s]", grouping->name, labels.items[e],
                             grouping->levels.items[level]),
                 term->first + level * k + e);
    return true;
}
