/* A plot's input, which may be looked at before it is read. */
#ifndef PLOT_SOURCE_H
#define PLOT_SOURCE_H

#include "plot/plot.h"

/* Make it one that can be read twice, and copy it to `tee` unless that is NULL. A pipe is replaced
 * by a temporary file on standard input. */
bool source_hold(struct plot *plot, FILE *tee);

struct glimpse {
    struct strings names;
    bool has_chains; /* it is a sampler's output */
    bool has_labels; /* it is not, and has text in its first row */
};

/* Once it is held. */
bool source_peek(struct plot *plot, struct glimpse *glimpse);

bool source_read_table(struct plot *plot);

/* With `choose`, the operands are patterns, and set plot->variables. */
bool source_read_draws(struct plot *plot, bool choose, bool partial);

#endif
