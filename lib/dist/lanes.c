#include "dist/lanes.h"

#include "base/simd.h"
#include "dist/entry.h"
#include "num/vector.h"

void lanes_start(struct lanes *lanes, const struct dist *dist, size_t count)
{
    lanes->dist = dist;
    lanes->count = count;
    lanes->per_row = 0;
    lanes->base = NULL;
}

void lanes_borrow(struct lanes *lanes, size_t operand, const double *values, const double *logs,
                  bool per_row)
{
    lanes->per_row |= (unsigned)per_row << operand;
    lanes->values[operand] = values;
    lanes->logs[operand] = lanes->dist->logs >> operand & 1 ? logs : values;
}

void lanes_set_scalar(struct lanes *lanes, size_t operand, double value)
{
    vector_fill(lanes->count, value, lanes->value_room[operand]);
    if (lanes->dist->logs >> operand & 1)
        vector_fill(lanes->count, log(value), lanes->log_room[operand]);
    lanes_borrow(lanes, operand, lanes->value_room[operand], lanes->log_room[operand], false);
}

/* Zeros are common among counts, and would send the vector log down its slow path. */
void rows_log(size_t count, const double *values, double *logs)
{
    SIMD
    for (size_t i = 0; i < count; i++)
        logs[i] = log(values[i] + (values[i] == 0 ? 1 : 0)) - (values[i] == 0 ? INFINITY : 0);
}

void lanes_set_rows(struct lanes *lanes, size_t operand, const double *values, const double *logs)
{
    if (!logs && lanes->dist->logs >> operand & 1)
        rows_log(lanes->count, values, lanes->log_room[operand]);
    lanes_borrow(lanes, operand, values, logs ? logs : lanes->log_room[operand], true);
}

void lanes_arguments(const struct lanes *lanes, size_t row, double *arguments)
{
    for (size_t j = 0; j < lanes->dist->n_arguments; j++)
        arguments[j] = lanes->values[j + 1][row];
}

static void add_constant(size_t count, double constant, double *x)
{
    SIMD
    for (size_t i = 0; i < count; i++)
        x[i] += constant;
}

static void add_scalar_term(const struct lanes *lanes, const struct dist_term *term,
                            struct densities *out)
{
    double x[DIST_OPERANDS], log_x[DIST_OPERANDS], partials[DIST_OPERANDS] = {0};
    EACH_OPERAND(j, term->reads)
    {
        x[j] = lanes->values[j][0];
        log_x[j] = lanes->logs[j][0];
    }
    add_constant(lanes->count, term->at(x, log_x, partials), out->values);
    EACH_OPERAND(j, term->reads)
    add_constant(lanes->count, partials[j], out->partials[j]);
}

static void add_term(const struct lanes *lanes, const struct dist_term *term, struct densities *out)
{
    if (!(term->reads & lanes->per_row)) {
        add_scalar_term(lanes, term, out);
        return;
    }
    struct densities more;
    term->over(lanes, &more);
    vector_axpy(lanes->count, 1, more.values, out->values);
    EACH_OPERAND(j, term->reads)
    vector_axpy(lanes->count, 1, more.partials[j], out->partials[j]);
}

void lanes_evaluate(const struct lanes *lanes, struct densities *out)
{
    const struct dist *dist = lanes->dist;
    dist->kernel->over(lanes, out);
    if (dist->normaliser)
        add_term(lanes, dist->normaliser, out);
    if (lanes->base)
        vector_axpy(lanes->count, 1, lanes->base, out->values);
    else if (dist->base)
        add_term(lanes, dist->base, out);
}

INLINE double weighted(double weight, double value)
{
    return weight == 0 ? 0 : weight * value;
}

static double weighted_sum(size_t count, const double *values, const double *weights)
{
    if (!weights)
        return vector_sum(count, values);
    double sum = 0;
    SIMD_SUM(sum)
    for (size_t i = 0; i < count; i++)
        sum += weighted(weights[i], values[i]);
    return sum;
}

double rows_total(size_t count, const double *values, const double *weights, double *pointwise)
{
    if (pointwise) {
        SIMD
        for (size_t i = 0; i < count; i++)
            pointwise[i] = values[i] > -INFINITY ? values[i] : -INFINITY;
    }
    double sum = weighted_sum(count, values, weights);
    return isnan(sum) ? -INFINITY : sum;
}

void rows_store_partials(size_t count, const double *partials, const double *weights,
                         const struct operand *operand)
{
    double *out = operand->partials;
    if (!out)
        return;
    if (!operand->per_row) {
        *out = weighted_sum(count, partials, weights);
    } else if (!weights) {
        vector_copy(count, partials, out);
    } else {
        SIMD
        for (size_t i = 0; i < count; i++)
            out[i] = weighted(weights[i], partials[i]);
    }
}
