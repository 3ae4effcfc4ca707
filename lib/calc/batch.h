/* An expression of bdacalc(1) that is one number, worked out for many draws at a time. */
#ifndef CALC_BATCH_H
#define CALC_BATCH_H

#include "io/draws.h"
#include "lang/node.h"

/* It belongs to one thread. */
struct batch;

/* The names are distinct, and are borrowed. NULL on failure. */
struct batch *batch_new(struct arena *arena, const struct strings *names, const char *text,
                        struct status *status);

/* Where the values of one name are. */
struct feed {
    size_t name;
    const double *values;
    bool varies; /* otherwise there is one value for all draws */
};

static inline void feed_point(struct feed *feed, const double *values, bool varies)
{
    *feed = (struct feed){feed->name, values, varies};
}

/* One for each name that the expression reads, in their order. The caller sets the rest. */
struct feed *batch_feeds(struct batch *batch, size_t *count);

void batch_run(struct batch *batch, size_t count, double *out);

/* The value of an expression in each draw, or NULL. */
double *draws_evaluate(struct arena *arena, const struct draws *draws, const char *text,
                       struct status *status);

#endif
