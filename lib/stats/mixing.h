/* R-hat and the effective sample size of values as they stand, with each chain split in halves. */
#ifndef STATS_MIXING_H
#define STATS_MIXING_H

#include "base/arena.h"

enum { SHORTEST_CHAIN = 6 };

struct mixing;

/* For n_chains runs of at least SHORTEST_CHAIN values. An odd run loses its middle value. */
struct mixing *mixing_new(struct arena *arena, size_t n_chains, size_t length);

/* Take in finite values whose squares do not overflow. */
void mixing_load(struct mixing *mixing, const double *x);

/* Both are NaN if the values are all equal. */
double mixing_rhat(const struct mixing *mixing);
double mixing_ess(struct mixing *mixing);

#endif
