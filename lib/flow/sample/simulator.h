/* A model that is a command: it reads a table of parameters, and writes one of summaries. */
#ifndef FLOW_SAMPLE_SIMULATOR_H
#define FLOW_SAMPLE_SIMULATOR_H

#include "base/random.h"
#include "base/text.h"

struct simulator {
    const char *command;
    struct strings parameters, summaries; /* the names of the columns */
    double *observed;                     /* a value for each summary */
};

/* Set the last two members from a table of one row. */
bool simulator_observe(struct arena *arena, struct simulator *simulator, const char *path,
                       struct status *status);

/* From n rows of parameters to a column for each summary, with NaN where it gave none. */
double **simulator_run(struct arena *arena, const struct simulator *simulator, size_t n,
                       const double *rows, struct random *random, struct status *status);

#endif
