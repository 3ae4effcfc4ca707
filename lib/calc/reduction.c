#include "calc/reduction.h"

#include "io/number.h"
#include "lang/constant.h"
#include "num/special.h"
#include "num/vector.h"
#include "stats/psis.h"

static double sum(const struct elements *e)
{
    return vector_sum(e->n, e->x);
}

static double product(const struct elements *e)
{
    double result = 1;
    for (size_t i = 0; i < e->n; i++)
        result *= e->x[i];
    return result;
}

static double mean(const struct elements *e)
{
    return vector_finite(e->n, e->x) ? vector_mean(e->n, e->x) : sum(e);
}

static double variance(const struct elements *e)
{
    return e->n > 1 ? vector_variance(e->n, e->x) : NAN;
}

static double deviation(const struct elements *e)
{
    return sqrt(variance(e));
}

static double log_of_sum(const struct elements *e)
{
    return weights_from_logs(e->n, e->x, e->sorted);
}

/* The first position at which sign * x is largest. */
static size_t extreme(const struct elements *e, double sign)
{
    size_t best = 0;
    for (size_t i = 1; i < e->n; i++)
        if (sign * e->x[i] > sign * e->x[best])
            best = i;
    return best;
}

static double least(const struct elements *e)
{
    return e->x[extreme(e, -1)];
}

static double most(const struct elements *e)
{
    return e->x[extreme(e, 1)];
}

static double which_least(const struct elements *e)
{
    return e->labels[extreme(e, -1)];
}

static double which_most(const struct elements *e)
{
    return e->labels[extreme(e, 1)];
}

static double any(const struct elements *e)
{
    return least(e) != 0 || most(e) != 0;
}

static double all(const struct elements *e)
{
    for (size_t i = 0; i < e->n; i++)
        if (e->x[i] == 0)
            return 0;
    return 1;
}

static const double *sorted(const struct elements *e)
{
    sorter_run(e->sorter, e->n, e->x, e->sorted, e->order);
    return e->sorted;
}

static double median(const struct elements *e)
{
    return sorted_quantile(e->n, sorted(e), 0.5);
}

static double quantile(const struct elements *e)
{
    return sorted_quantile(e->n, sorted(e), e->parameter);
}

/* Ties share the mean of their ranks. */
static void rank(const struct elements *e, double *out)
{
    const double *x = sorted(e);
    for (size_t start = 0, end; start < e->n; start = end) {
        for (end = start + 1; end < e->n && x[end] == x[start];)
            end++;
        for (size_t i = start; i < end; i++)
            out[e->order[i]] = (double)(start + end + 1) / 2;
    }
}

static void running_sum(const struct elements *e, double *out)
{
    double total = 0;
    for (size_t i = 0; i < e->n; i++)
        out[i] = total += e->x[i];
}

static void softmax(const struct elements *e, double *out)
{
    weights_from_logs(e->n, e->x, out);
}

#define DERIVATIVE(name)                                                                           \
    static void name(const struct elements *e, __attribute__((unused)) const double *results,      \
                     const double *weights, double *sums)

DERIVATIVE(derive_sum)
{
    for (size_t i = 0; i < e->n; i++)
        sums[i] += *weights;
}

DERIVATIVE(derive_mean)
{
    derive_sum(e, results, &(double){*weights / (double)e->n}, sums);
}

/* By the products before and after each, since dividing would fail at zero. */
DERIVATIVE(derive_product)
{
    double *after = e->sorted, before = *weights;
    after[e->n - 1] = 1;
    for (size_t i = e->n - 1; i; i--)
        after[i - 1] = after[i] * e->x[i];
    for (size_t i = 0; i < e->n; before *= e->x[i++])
        sums[i] += before * after[i];
}

DERIVATIVE(derive_variance)
{
    double centre = mean(e);
    for (size_t i = 0; i < e->n; i++)
        sums[i] += *weights * 2 * (e->x[i] - centre) / (double)(e->n - 1);
}

DERIVATIVE(derive_deviation)
{
    derive_variance(e, results, &(double){*results > 0 ? *weights / (2 * *results) : 0}, sums);
}

DERIVATIVE(derive_log_of_sum)
{
    vector_axpy(e->n, *weights, e->sorted, sums);
}

DERIVATIVE(derive_least)
{
    sums[extreme(e, -1)] += *weights;
}

DERIVATIVE(derive_most)
{
    sums[extreme(e, 1)] += *weights;
}

static void add_at_quantile(const struct elements *e, double p, double weight, double *sums)
{
    double position = p * (double)(e->n - 1), share = position - floor(position);
    sums[e->order[(size_t)position]] += weight * (1 - share);
    sums[e->order[(size_t)ceil(position)]] += weight * share;
}

DERIVATIVE(derive_median)
{
    add_at_quantile(e, 0.5, *weights, sums);
}

DERIVATIVE(derive_quantile)
{
    add_at_quantile(e, e->parameter, *weights, sums);
}

DERIVATIVE(derive_running_sum)
{
    double total = 0;
    for (size_t i = e->n; i--;)
        sums[i] += total += weights[i];
}

DERIVATIVE(derive_softmax)
{
    double average = vector_dot(e->n, results, weights);
    for (size_t i = 0; i < e->n; i++)
        sums[i] += results[i] * (weights[i] - average);
}

static const struct reduction reductions[] = {
    {"sum", .reduce = sum, .derive = derive_sum},
    {"prod", .reduce = product, .derive = derive_product},
    {"mean", .reduce = mean, .derive = derive_mean},
    {"var", .reduce = variance, .derive = derive_variance},
    {"sd", .reduce = deviation, .derive = derive_deviation},
    {"log_sum_exp", .reduce = log_of_sum, .derive = derive_log_of_sum},
    {"min", .reduce = least, .derive = derive_least},
    {"max", .reduce = most, .derive = derive_most},
    {"which_min", .reduce = which_least},
    {"which_max", .reduce = which_most},
    {"any", .reduce = any},
    {"all", .reduce = all},
    {"median", .reduce = median, .derive = derive_median},
    {"quantile", .reduce = quantile, .derive = derive_quantile, .takes_probability = true},
    {"rank", .transform = rank},
    {"cumsum", .transform = running_sum, .derive = derive_running_sum},
    {"softmax", .transform = softmax, .derive = derive_softmax},
};

const struct reduction *reduction_find(const struct node *node, struct suggestion *nearest)
{
    if (node->kind != NODE_CALL || function_of(node))
        return NULL;
    for (const struct reduction *reduction = reductions;
         reduction < reductions + LENGTH(reductions); reduction++) {
        if (text_equal(reduction->name, node->text))
            return reduction;
        if (nearest)
            suggestion_offer(nearest, reduction->name);
    }
    return NULL;
}

bool reduction_parse(const struct node *call, size_t *n_pooled, double *parameter,
                     struct status *status)
{
    for (size_t k = 0; k < call->n_children; k++)
        if (call->children[k]->label && (k || !text_equal(call->children[k]->label, "x")))
            return FAIL_AT(call->children[k], status, "%s() takes its arguments in order, unnamed",
                           call->text);
    *n_pooled = call->n_children;
    *parameter = 0;
    if (!reduction_find(call, NULL)->takes_probability)
        return *n_pooled ||
               FAIL_AT(call, status, "%s() combines several values, and has none", call->text);
    return (*n_pooled > 1 &&
            constant_number(call->children[--*n_pooled], NULL, parameter, status) &&
            *parameter >= 0 && *parameter <= 1) ||
           FAIL_AT(call, status, "the last argument must be a number from 0 to 1");
}

static const double *label_numbers(struct arena *arena, size_t count, const char *const *labels)
{
    double *numbers = NEW(arena, double, count);
    bool numeric = labels;
    for (size_t i = 0; numeric && i < count; i++)
        numeric = number_parse(labels[i], &numbers[i]);
    for (size_t i = 0; !numeric && i < count; i++)
        numbers[i] = (double)i + 1;
    return numbers;
}

struct elements elements_new(struct arena *arena, size_t n, const char *const *labels,
                             double parameter)
{
    return (struct elements){n,
                             arena_vector(arena, n),
                             label_numbers(arena, n, labels),
                             parameter,
                             sorter_new(arena, n),
                             arena_vector(arena, n),
                             NEW(arena, uint32_t, n)};
}

void reduction_apply(const struct reduction *reduction, const struct elements *elements,
                     double *out)
{
    bool known = true;
    for (size_t i = 0; i < elements->n; i++)
        known &= !isnan(elements->x[i]);
    if (!known)
        vector_fill(reduction_size(reduction, elements->n), NAN, out);
    else if (reduction->reduce)
        *out = reduction->reduce(elements);
    else
        reduction->transform(elements, out);
}
