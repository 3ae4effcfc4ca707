/* A block of operands laid out for the vector kernels, and its log densities row by row. Nothing is
 * checked here, and counts may be fractions, for which the densities extend smoothly. */
#ifndef DIST_LANES_H
#define DIST_LANES_H

#include "dist/dist.h"

struct lanes {
    const struct dist *dist;
    size_t count;
    unsigned per_row;                                          /* operands, as bits */
    const double *values[DIST_OPERANDS], *logs[DIST_OPERANDS]; /* scalars are repeated */
    const double *base;                                        /* the base measure, if known */
    _Alignas(64) double value_room[DIST_OPERANDS][BLOCK], log_room[DIST_OPERANDS][BLOCK];
};

struct densities {
    _Alignas(64) double values[BLOCK], partials[DIST_OPERANDS][BLOCK];
};

/* Start, then set every operand once. */
void lanes_start(struct lanes *lanes, const struct dist *dist, size_t count);
void lanes_set_scalar(struct lanes *lanes, size_t operand, double value);

/* The values are borrowed, and so are their logs, which may be NULL. */
void lanes_set_rows(struct lanes *lanes, size_t operand, const double *values, const double *logs);

/* Borrow both, as they are. A scalar must be repeated in every row. */
void lanes_borrow(struct lanes *lanes, size_t operand, const double *values, const double *logs,
                  bool per_row);

/* The arguments of one row. */
void lanes_arguments(const struct lanes *lanes, size_t row, double *arguments);

void lanes_evaluate(const struct lanes *lanes, struct densities *out);

void rows_log(size_t count, const double *values, double *logs);

/* Sum rows with optional weights, ignoring whatever a row of weight 0 holds. A sum that is not a
 * number is minus infinity, as is each such row in `pointwise`, which may be NULL. */
double rows_total(size_t count, const double *values, const double *weights, double *pointwise);

/* Store the weighted partials of rows where the operand asks for them. */
void rows_store_partials(size_t count, const double *partials, const double *weights,
                         const struct operand *operand);

#endif
