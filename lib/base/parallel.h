/* Independent jobs on threads. */
#ifndef BASE_PARALLEL_H
#define BASE_PARALLEL_H

#include <stddef.h>

/* The threads that parallel_for will use: no more than the jobs or the processors, nor than
 * `threads` unless that is 0. */
size_t parallel_workers(size_t n_jobs, size_t threads);

/* Call run for jobs 0 to n_jobs - 1, started in that order. Calls that overlap in time have
 * different values of `worker`, all below parallel_workers. */
void parallel_for(size_t n_jobs, size_t threads,
                  void (*run)(void *context, size_t job, size_t worker), void *context);

/* The same for at least one job, on this thread and such others as no other loop is using. The
 * second sets how many the whole program may then have; 0 is one for each processor. */
void parallel_for_idle(size_t n_jobs, void (*run)(void *context, size_t job, size_t worker),
                       void *context);
void parallel_limit(size_t threads);

#endif
