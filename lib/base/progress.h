/* A percentage on standard error, if that is a terminal and the work has passed a second. */
#ifndef BASE_PROGRESS_H
#define BASE_PROGRESS_H

#include "base/status.h"

#include <stdatomic.h>
#include <stddef.h>

struct progress {
    const char *label; /* NULL if nothing is to be shown */
    size_t total;
    double started;
    atomic_size_t done;
    atomic_long last_shown; /* in tenths of a second since the start */
};

void progress_start(struct progress *progress, const char *label, size_t total,
                    const struct status *status);

/* Safe to call from several threads. */
void progress_advance(struct progress *progress, size_t steps);

/* Erase the line. */
void progress_finish(struct progress *progress);

#endif
