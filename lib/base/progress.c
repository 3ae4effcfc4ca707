#include "base/progress.h"

#include "base/arena.h"

#include <errno.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void progress_start(struct progress *progress, const char *label, size_t total,
                    const struct status *status)
{
    bool wanted = !status->quiet && total && isatty(STDERR_FILENO);
    *progress = (struct progress){wanted ? label : NULL, total, seconds(), 0, 0};
}

void progress_advance(struct progress *progress, size_t steps)
{
    if (!progress->label)
        return;
    size_t done = atomic_fetch_add(&progress->done, steps) + steps;
    long tenths = (long)(10 * (seconds() - progress->started));
    if (tenths >= 10 && atomic_exchange(&progress->last_shown, tenths) != tenths)
        fprintf(stderr, "\r%s: %s %3zu%%", program_invocation_short_name, progress->label,
                MIN(100, 100 * done / progress->total));
}

void progress_finish(struct progress *progress)
{
    if (progress->last_shown)
        fputs("\r\033[K", stderr);
}
