/* A line on standard error, if that is a terminal, that shows a tool to be at work after its first
 * second. It has a percentage while some stage reports one. */
#ifndef BASE_PROGRESS_H
#define BASE_PROGRESS_H

#include "base/status.h"

#include <stdatomic.h>
#include <stdio.h>

/* For a tool's start and its end. The line gives way to results on `out`. */
void progress_watch(FILE *out);
void progress_stop(void);

/* Erase the line, and keep it away while a message is written. */
void progress_pause(void);
void progress_resume(void);

/* A stage. Of several at once, the first is shown. */
struct progress {
    const char *label;
    size_t total;
    atomic_size_t done;
};

void progress_start(struct progress *progress, const char *label, size_t total,
                    const struct status *status);

/* Safe to call from several threads. */
void progress_advance(struct progress *progress, size_t steps);

void progress_finish(struct progress *progress);

#endif
