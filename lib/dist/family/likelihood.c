/* The shape of a likelihood's operands, and the calls that go to its family. */
#include "base/simd.h"
#include "dist/domain.h"
#include "dist/family/joint.h"
#include "dist/family/methods.h"
#include "num/vector.h"

#include <float.h>

size_t likelihood_parameter_size(const struct likelihood *likelihood, size_t parameter)
{
    const struct joint *joint = likelihood->joint;
    if (joint)
        return parameter ? joint->n_operands - joint->n_links : joint->n_links;
    const struct family_parameter *wanted = &likelihood->family->parameters[parameter];
    size_t k = likelihood->n_categories;
    if (wanted->response_scale && likelihood->se && !likelihood->se_with_sigma)
        return 0;
    switch (wanted->size) {
    case SIZE_ALL_BUT_ONE:
        return k - 1;
    case SIZE_EACH:
        return k;
    case SIZE_TRIANGLE:
        return k * (k + 1) / 2;
    case SIZE_KNOTS:
        return likelihood->n_knots;
    default:
        return 1;
    }
}

size_t likelihood_n_operands(const struct likelihood *likelihood)
{
    size_t count = 0;
    for (size_t p = 0; p < likelihood->family->n_parameters; p++)
        count += likelihood_parameter_size(likelihood, p);
    return count;
}

double likelihood_total_weight(const struct likelihood *likelihood)
{
    return likelihood->weights ? vector_sum(likelihood->n_rows, likelihood->weights)
                               : (double)likelihood->n_rows;
}

size_t likelihood_parameter_of(const struct likelihood *likelihood, size_t operand)
{
    size_t p = 0;
    for (size_t end = 0; (end += likelihood_parameter_size(likelihood, p)) <= operand;)
        p++;
    return p;
}

enum link likelihood_link(const struct likelihood *likelihood, size_t parameter)
{
    return parameter ? likelihood->family->parameters[parameter].link : likelihood->link;
}

size_t likelihood_n_columns(const struct likelihood *likelihood)
{
    return likelihood->family->response >= RESPONSE_COUNTS ? likelihood->n_categories : 1;
}

size_t likelihood_n_means(const struct likelihood *likelihood)
{
    return likelihood->family->response >= RESPONSE_CATEGORY ? likelihood->n_categories : 1;
}

struct interval likelihood_bounds(const struct likelihood *likelihood, size_t row)
{
    return (struct interval){likelihood->lower ? likelihood->lower[row] : -INFINITY,
                             likelihood->upper ? likelihood->upper[row] : INFINITY};
}

struct interval likelihood_observed(const struct likelihood *likelihood, size_t row)
{
    double y = likelihood->y[row],
           code = likelihood->censoring ? likelihood->censoring[row] : CENSORED_NOT;
    struct interval observed = {y, y};
    double past = family_is_discrete(likelihood->family)                 ? y + 1
                  : y == 0 && family_has_extra_zeros(likelihood->family) ? DBL_MIN
                                                                         : y;
    if (code == CENSORED_LEFT)
        observed.lower = -INFINITY;
    else if (code != CENSORED_NOT)
        observed = (struct interval){
            past, code == CENSORED_RIGHT ? INFINITY : likelihood->censored_upper[row]};
    return interval_meet(observed, likelihood_bounds(likelihood, row));
}

double likelihood_least(const struct likelihood *likelihood)
{
    double least = INFINITY;
    for (size_t row = 0; row < likelihood->n_rows; row++)
        if (likelihood_weight(likelihood, row) > 0)
            least = fmin(least, likelihood_observed(likelihood, row).upper);
    return least;
}

void likelihood_fill_cache(struct arena *arena, struct likelihood *likelihood)
{
    struct likelihood_cache *cache = NEW(arena, struct likelihood_cache, 1);
    if (likelihood->family->methods->prepare)
        likelihood->family->methods->prepare(arena, likelihood, cache);
    likelihood->cache = cache;
}

const double *rows_or_ones(const struct family_rows *rows, const double *array)
{
    static const double ones[BLOCK] = {[0 ... BLOCK - 1] = 1};
    return array ? rows_of(rows, array) : ones;
}

/* The predictors are the logs, as far up as exp_bounded follows them. */
static void cap_logs(size_t count, const double *predictors, double *logs)
{
    SIMD
    for (size_t i = 0; i < count; i++)
        logs[i] = exp_capped_argument(predictors[i]);
}

static void void_negatives(size_t count, double *values)
{
    SIMD
    for (size_t i = 0; i < count; i++)
        values[i] = values[i] < 0 ? NAN : values[i];
}

void parameter_rows_set(struct parameter_rows *out, const struct family_rows *rows,
                        size_t parameter, const struct operand *operand)
{
    enum parameter_support support = rows->likelihood->family->parameters[parameter].support;
    enum link link =
        operand->per_row ? likelihood_link(rows->likelihood, parameter) : LINK_IDENTITY;
    size_t count = operand->per_row ? rows->count : 1;
    out->per_row = operand->per_row;
    if (support == SUPPORT_UNIT)
        link_log_odds(link, count, operand->values, out->values, out->slopes);
    else
        link_invert_rows(link, count, operand->values, out->values, out->slopes);
    if (support == SUPPORT_POSITIVE && link == LINK_LOG) {
        cap_logs(count, operand->values, out->logs);
    } else if (support == SUPPORT_POSITIVE) {
        void_negatives(count, out->values);
        rows_log(count, out->values, out->logs);
    }
    if (operand->per_row)
        return;
    vector_fill(rows->count, out->values[0], out->values);
    vector_fill(rows->count, out->slopes[0], out->slopes);
    if (support == SUPPORT_POSITIVE)
        vector_fill(rows->count, out->logs[0], out->logs);
}

double likelihood_evaluate(const struct likelihood *likelihood, size_t first_row, size_t count,
                           const struct operand *operands, double *pointwise)
{
    struct family_rows rows = {likelihood, first_row, count, operands};
    return likelihood->family->methods->evaluate(&rows, pointwise);
}

bool likelihood_information(const struct likelihood *likelihood, size_t first_row, size_t count,
                            const struct operand *operands, size_t operand, double *out)
{
    const struct family_methods *methods = likelihood->family->methods;
    if (operand || !methods->information)
        return false;
    methods->information(&(struct family_rows){likelihood, first_row, count, operands}, out);
    return true;
}

void likelihood_simulate(const struct likelihood *likelihood, size_t first_row, size_t count,
                         const struct operand *operands, struct random *random, double *out)
{
    struct family_rows rows = {likelihood, first_row, count, operands};
    likelihood->family->methods->simulate(&rows, random, out);
}

void likelihood_mean(const struct likelihood *likelihood, size_t first_row, size_t count,
                     const struct operand *operands, double *out)
{
    struct family_rows rows = {likelihood, first_row, count, operands};
    likelihood->family->methods->mean(&rows, out);
}

void likelihood_cdf(const struct likelihood *likelihood, size_t first_row, size_t count,
                    const struct operand *operands, const double *at, double *out)
{
    struct family_rows rows = {likelihood, first_row, count, operands};
    likelihood->family->methods->cdf(&rows, at, out);
}

void likelihood_guess(const struct likelihood *likelihood, struct guess *guesses)
{
    likelihood->family->methods->guess(likelihood, guesses);
}
