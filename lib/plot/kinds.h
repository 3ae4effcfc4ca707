/* The table of kinds, and the choice of one for an input. */
#ifndef PLOT_KINDS_H
#define PLOT_KINDS_H

#include "plot/plot.h"

enum reads {
    READS_VARIABLES, /* draws, of which the operands choose some */
    READS_DRAWS,
    READS_TABLE,
    READS_EITHER,          /* a table, unless it has chains */
    READS_EITHER_VARIABLES /* likewise */
};

struct kind {
    const char *name;
    bool (*plot)(struct plot *plot);
    enum reads reads;
    size_t most_operands;
    const char *options;    /* those that it takes, of KIND_OPTIONS */
    const char *signatures; /* columns that mark a table as its own: "a,b" or "a,b c,d" */
};

#define KIND_OPTIONS "bins,by,level,data,seed,panels"

extern const struct kind kinds[]; /* ends with {0} */

const struct kind *kind_find(const char *name);

/* For a table with these columns; NULL if they are no tool's. */
const struct kind *kind_of_columns(struct arena *arena, const struct strings *names);

#endif
