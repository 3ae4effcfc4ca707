/* The rows of a run, until they are written: in memory, or if they are many in a temporary file.
 * Threads may put and get different rows at once. */
#ifndef FLOW_SAMPLE_ROW_STORE_H
#define FLOW_SAMPLE_ROW_STORE_H

#include "io/spool.h"

struct row_store {
    struct arena *arena;
    size_t width;
    double *rows; /* or NULL */
    struct spool spool;
};

/* With the first two members set. A second call keeps the room of the first. */
bool row_store_reserve(struct row_store *store, size_t n_rows, struct status *status);

void row_store_put(const struct row_store *store, size_t index, const double *row);
void row_store_get(const struct row_store *store, size_t index, double *row);

#endif
