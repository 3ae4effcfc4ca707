/* Recurrences: states with a value for each row, which depend on those of earlier rows. */
#ifndef GRAPH_OPS_SCAN_H
#define GRAPH_OPS_SCAN_H

#include "graph/op.h"

/* An order of the rows in which each comes after those that it reads. Within a batch, which has at
 * most BLOCK of them, none reads another. */
struct schedule {
    size_t n_rows, n_batches;
    const size_t *rows;
    const size_t *starts; /* of each batch, and then their end */
};

/* Any recurrence. The program has a result for each state, and its rows are the schedule's. */
struct scan {
    const struct schedule *schedule;
    const struct program *program;
    const size_t *states; /* the first value of each */
};

extern const struct op_type scan_op;
extern const struct op_type locating_scan_op; /* runs only on the way from a draw to a point */

/* Compute and store one batch, on a machine that has been started. */
void scan_batch(const struct scan *scan, struct machine *machine, size_t batch, double *values);

/* One that is affine in the earlier values. Each state holds its intercepts to begin with, and then
 * gains each of its terms: values[weights + stride * row] * values[from + index[row]]. */
struct affine_scan {
    const struct schedule *schedule;
    size_t n_terms;
    struct scan_term {
        size_t state, weights, stride, from;
        const uint32_t *index;
    } * terms;
};

extern const struct op_type affine_scan_op;

#endif
