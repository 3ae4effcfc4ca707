/* Effects that vary by group: (1 + x | g). */
#include "model/regression/centring.h"

#include "base/hash.h"
#include "num/linalg.h"
#include "num/vector.h"

struct grouped {
    const struct group_term *group;
    const struct correlation *correlation; /* or NULL */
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

/* A level's draw depends only on the key and its label. */
static size_t renew(const struct term *term, double *values, enum groups groups, struct fresh fresh)
{
    const struct grouping *grouping = &((const struct grouped *)term->detail)->group->grouping;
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
    return (term->n_levels - from) * k;
}

static void add_variance(const struct term *term, const double *values, size_t first, size_t count,
                         double *variances)
{
    for (size_t j = 0; j < term->width; j++) {
        double loadings[BLOCK] = {0};
        for (size_t i = j; i < (correlation_of(term) ? term->width : j + 1); i++) {
            double root = root_covariance(term, values, i, j);
            for (size_t row = 0; row < count; row++)
                loadings[row] += root * term_column(term, i, first + row);
        }
        vector_multiply(count, loadings, loadings, loadings);
        vector_axpy(count, 1, loadings, variances);
    }
}

/* Past a mean of this many sds, a reported correlation is so near 1 that it needs every digit. */
static const double FAR_MEAN = 10;

/* A group term while it is being added. Arrays have an item for each effect. */
struct varying {
    struct regression *regression;
    const struct operand_source *source;
    const struct group_term *group;
    const char *sd_class, *cor_class;
    struct strings labels, sd_names;
    struct basis_column *columns;
    double *means; /* taken from the columns */
};

static bool prefers_centred(const struct varying *varying, size_t e)
{
    const struct regression *regression = varying->regression;
    const char *name = varying->sd_names.items[e];
    bool by_default = !varying->group->correlated ||
                      !priors_given(regression->priors, NAMES(varying->cor_class, "cor"));
    return priors_are_centred(regression->priors, centred_name(regression, name),
                              NAMES(name, varying->sd_class, "sd"), by_default);
}

/* As at the population level, the intercept moves to the means, and products lose what earlier
 * columns explain. A prior on something that this would change keeps it as it is. Returns whether
 * the slopes are to change. */
static bool choose_centred(struct varying *varying)
{
    const struct group_term *group = varying->group;
    size_t k = group->n_effects, first = group->has_intercept;
    if (first && k && (group->correlated || group->origins))
        varying->columns[0].is_centred = prefers_centred(varying, 0);
    bool has_product = false,
         free = group->correlated && (!first || varying->columns[0].is_centred);
    for (size_t e = first; e < k; e++) {
        has_product |= e > first && group->effects[e].is_product;
        free = free && (e == k - 1 || prefers_centred(varying, e));
    }
    for (size_t e = first; free && has_product && e < k; e++) {
        varying->columns[e].is_centred = e < k - 1;
        varying->columns[e].is_product = group->effects[e].is_product;
    }
    return free && has_product;
}

/* Returns NULL if the columns stay as they are. New rows need no priors, and so need no centring
 * unless it is what makes effects uncorrelated. */
static struct centring *centre_columns(struct varying *varying)
{
    struct regression *regression = varying->regression;
    const struct group_term *group = varying->group;
    size_t k = group->n_effects, first = group->has_intercept;
    bool moves_slopes = choose_centred(varying);
    if (!varying->columns[0].is_centred || (group->correlated && regression->on_new_rows))
        return NULL;
    regression->model.cancels |= moves_slopes;
    for (size_t e = 1; first && e < k; e++) {
        const double *column = group->effects[e].values;
        double mean = group->correlated ? column_mean(regression, column) : group->origins[e];
        varying->columns[e].centre = varying->means[e] = mean;
        regression->model.cancels |= fabs(mean) > FAR_MEAN * column_rms(regression, column, mean);
    }
    if (moves_slopes)
        basis_settle(regression, k - first, varying->columns + first, true,
                     &(struct status){.quiet = true});
    return centring_new(regression, group, varying->columns, varying->means);
}

/* The sd of an effect that makes a large difference. An intercept away from the data must be able
 * to undo the slopes. */
static double effect_scale(const struct varying *varying, size_t e)
{
    const struct regression *regression = varying->regression;
    const double *column = varying->columns[e].values;
    double spread = column_rms(regression, column, column_mean(regression, column));
    if (!(spread > 0))
        spread = column[0] ? fabs(column[0]) : 1;
    double scale = varying->source->operand->guess.scale / spread;
    bool is_raw_intercept = !e && varying->group->has_intercept && !varying->columns[0].is_centred;
    for (size_t j = 1; is_raw_intercept && varying->group->correlated && j < varying->labels.count;
         j++)
        scale = hypot(scale, column_mean(regression, varying->columns[j].values) *
                                 effect_scale(varying, j));
    return scale;
}

static bool add_sds(const struct varying *varying, size_t own, size_t reported,
                    struct status *status)
{
    struct regression *regression = varying->regression;
    for (size_t e = 0; e < varying->labels.count; e++) {
        const char *name = varying->sd_names.items[e];
        show(regression, SHOW_SCALES, name, reported + e);
        const char *const *names = varying->columns[e].is_centred
                                       ? NAMES(centred_name(regression, name))
                                       : NAMES(name, varying->sd_class, "sd");
        double size = effect_scale(varying, e);
        const struct prior *prior = priors_choose(
            regression->priors, names, default_exponential(regression->arena, size), status);
        struct hyper_request request = {names[0], own + e,  1,
                                        POSITIVE, size / 2, .scale = size / 2};
        if (!add_hyper(regression, request, prior, status))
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
                entries_add(regression->arena, &regression->graph.precision, first + i, first + j,
                            slot++, 1);
    }
}

static struct varying varying_new(struct regression *regression, size_t operand,
                                  const struct group_term *group)
{
    struct arena *arena = regression->arena;
    struct varying varying = {regression,
                              &regression->sources[operand],
                              group,
                              text_format(arena, "sd_%s", group->grouping.name),
                              text_format(arena, "cor_%s", group->grouping.name),
                              .columns = NEW(arena, struct basis_column, group->n_effects),
                              .means = NEW(arena, double, group->n_effects)};
    for (size_t e = 0; e < group->n_effects; e++) {
        const char *label =
            text_format(arena, "%s%s", varying.source->prefix, group->effects[e].name);
        strings_add(arena, &varying.labels, label);
        strings_add(arena, &varying.sd_names,
                    text_format(arena, "%s__%s", varying.sd_class, label));
        varying.columns[e] = (struct basis_column){label, .values = group->effects[e].values};
    }
    return varying;
}

static struct term *add_group_term(const struct varying *varying, size_t operand,
                                   const struct centring *centring)
{
    struct regression *regression = varying->regression;
    const struct grouping *grouping = &varying->group->grouping;
    size_t k = varying->labels.count;
    const double **columns = NEW(regression->arena, const double *, k);
    double *centres = NEW(regression->arena, double, k);
    for (size_t e = varying->group->has_intercept; e < k; e++) {
        columns[e] = varying->columns[e].values;
        centres[e] = varying->columns[e].centre;
    }
    struct term *term = graph_add_term(
        &regression->graph,
        (struct term){operand, 0, grouping->levels.count, k, grouping->level, columns, centres,
                      .separable = true, .renew = renew, .add_variance = add_variance});
    for (size_t e = 0; e < k; e++)
        for (size_t level = 0; level < grouping->n_fitted; level++)
            show(regression, SHOW_EFFECTS,
                 text_format(regression->arena, "r_%s__%s[%s]", grouping->name,
                             varying->labels.items[e], grouping->levels.items[level]),
                 (centring ? centring->effects : term->first) + level * k + e);
    return term;
}

bool add_group(struct regression *regression, size_t operand, const struct group_term *group,
               struct status *status)
{
    size_t k = group->n_effects, sds = graph_add_values(&regression->graph, k);
    bool correlated = group->correlated;
    if (correlated && k > MOST_CORRELATED)
        return FAIL(status, "%zu effects of %s are correlated, and the limit is %d\nwrite || for |",
                    k, group->grouping.name, MOST_CORRELATED);
    struct varying varying = varying_new(regression, operand, group);
    struct centring *centring = centre_columns(&varying);
    if (!add_sds(&varying, sds, centring ? centring->sds : sds, status))
        return false;
    struct term *term = add_group_term(&varying, operand, centring);
    struct grouped grouped = {group, NULL};
    if (correlated &&
        !(grouped.correlation = add_correlation(
              regression, SHOW_SCALES, NAMES(varying.cor_class, "cor"), &varying.labels, status)))
        return false;
    term->detail = COPY(regression->arena, struct grouped, &grouped, 1);
    if (centring)
        centring_add_op(&regression->graph, centring, term->first, sds, grouped.correlation);
    graph_set_effect(&regression->graph, term, correlated ? &correlated_effect : &scaled_effect,
                     sds, correlated ? k * (k + 1) / 2 : k, term->n_levels * k);
    add_entries(regression, term, correlated);
    return true;
}
