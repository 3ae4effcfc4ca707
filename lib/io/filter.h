/* Draws in, draws out, in memory that does not grow with the rows.
 *
 *     if (!filter_open(&filter, arena, &paths, partial, status))
 *         return false;
 *     ... change filter.header; filter_copy or filter_compute for each column ...
 *     filter_begin(&filter, out);
 *     while (filter_next(&filter, status))
 *         ... filter_put(&filter), any number of times ...
 *     return filter_close(&filter);
 */
#ifndef IO_FILTER_H
#define IO_FILTER_H

#include "io/cursor.h"

struct filter {
    struct cursor in;
    struct header header; /* starts as the input's */
    struct strings names; /* of the columns to be written */
    size_t n_written;

    /* The rest is private. */
    struct arena *arena;
    struct filter_column *columns;
    size_t n_computed, n_held;
    double *held; /* the computed values of the rows that wait in `block` */
    FILE *out, *block;
    char *text;
    size_t length, room;
};

/* On success the filter must be closed, and must not move until then. */
bool filter_open(struct filter *filter, struct arena *arena, const struct strings *paths,
                 bool partial, struct status *status);

/* Add a column: the cells behind from->values[j], verbatim; or whatever is then in *value. */
void filter_copy(struct filter *filter, const char *name, struct cursor *from, size_t j);
void filter_compute(struct filter *filter, const char *name, const double *value);

/* Copy the input's .log_weight, if it has one. */
void filter_copy_weights(struct filter *filter);

void filter_begin(struct filter *filter, FILE *out);

/* False at the end, or if reading or writing has failed. */
bool filter_next(struct filter *filter, struct status *status);

/* Write a row, under the chain and iteration in filter->in.roles. */
void filter_put(struct filter *filter);

/* The stream gets its end only if all the input was read, and some row was written. */
bool filter_close(struct filter *filter);

/* Close it without an end, so that every reader refuses what was written. Always false. */
bool filter_abandon(struct filter *filter);

#endif
