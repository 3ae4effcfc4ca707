#include "calc/reduction.h"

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

const struct reduction reductions[] = {
    {"sum", .reduce = sum},
    {"prod", .reduce = product},
    {"mean", .reduce = mean},
    {"var", .reduce = variance},
    {"sd", .reduce = deviation},
    {"log_sum_exp", .reduce = log_of_sum},
    {"min", .reduce = least},
    {"max", .reduce = most},
    {"which_min", .reduce = which_least},
    {"which_max", .reduce = which_most},
    {"any", .reduce = any},
    {"all", .reduce = all},
    {"median", .reduce = median},
    {"quantile", .reduce = quantile, .takes_probability = true},
    {"rank", .transform = rank},
    {"cumsum", .transform = running_sum},
    {"softmax", .transform = softmax},
    {0},
};
