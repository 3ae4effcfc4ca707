/* A thread draws the line, so no work can be silent for want of a call. */
#include "base/progress.h"

#include "base/arena.h"

#include <errno.h>
#include <pthread.h>
#include <stdio_ext.h>
#include <time.h>
#include <unistd.h>

static const struct timespec TICK = {.tv_nsec = 200000000};

/* The terminal is one for the whole process. */
static struct {
    pthread_mutex_t lock;
    bool watching, drawn;
    FILE *results; /* if they go to a terminal too */
    const struct progress *stage;
} line = {.lock = PTHREAD_MUTEX_INITIALIZER};

static double seconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void erase(void)
{
    if (line.drawn)
        fputs("\r\033[K", stderr);
    line.drawn = false;
}

static void draw(double elapsed)
{
    const struct progress *stage = line.stage;
    if (stage)
        fprintf(stderr, "\r%s: %s %zu%%, %.0f s\033[K", program_invocation_short_name, stage->label,
                MIN(100, 100 * stage->done / stage->total), elapsed);
    else
        fprintf(stderr, "\r%s: working, %.0f s\033[K", program_invocation_short_name, elapsed);
    line.drawn = true;
}

/* A tool that only waits for its input leaves the line to the one before it. */
static void *watch(void *unused)
{
    const double least_work = 0.01;
    double started = seconds(CLOCK_MONOTONIC), worked = 0;
    for (bool watching = true; watching;) {
        nanosleep(&TICK, NULL);
        double elapsed = seconds(CLOCK_MONOTONIC) - started, before = worked;
        worked = seconds(CLOCK_PROCESS_CPUTIME_ID);
        pthread_mutex_lock(&line.lock);
        watching = line.watching;
        if (watching && elapsed >= 1 && (line.stage || worked > before + least_work) &&
            !(line.results && __fpending(line.results)))
            draw(elapsed);
        else
            erase();
        pthread_mutex_unlock(&line.lock);
    }
    return unused;
}

void progress_watch(FILE *out)
{
    if (!isatty(STDERR_FILENO))
        return;
    line.watching = true;
    line.results = isatty(fileno(out)) ? out : NULL;
    pthread_t thread;
    if (pthread_create(&thread, NULL, watch, NULL) == 0)
        pthread_detach(thread);
}

void progress_pause(void)
{
    pthread_mutex_lock(&line.lock);
    erase();
}

void progress_resume(void)
{
    pthread_mutex_unlock(&line.lock);
}

void progress_stop(void)
{
    progress_pause();
    line.watching = false;
    progress_resume();
}

void progress_start(struct progress *progress, const char *label, size_t total,
                    const struct status *status)
{
    *progress = (struct progress){NULL, total, 0};
    if (status->quiet || !total)
        return;
    pthread_mutex_lock(&line.lock);
    if (line.watching && !line.stage) {
        progress->label = label;
        line.stage = progress;
    }
    pthread_mutex_unlock(&line.lock);
}

void progress_advance(struct progress *progress, size_t steps)
{
    if (progress->label)
        progress->done += steps;
}

void progress_finish(struct progress *progress)
{
    if (!progress->label)
        return;
    progress_pause();
    line.stage = NULL;
    progress_resume();
}
