/* The statistics of a series by name, as columns of a report. */
#ifndef POST_STATISTIC_H
#define POST_STATISTIC_H

#include "io/report.h"
#include "post/series.h"

#define DEFAULT_STATISTICS "mean,median,sd,mad,q5,q95,rhat,ess_bulk,ess_tail,mcse_mean"

struct statistics {
    struct strings names; /* of the columns */
    struct statistic *items;
};

/* From a list such as DEFAULT_STATISTICS. An interval, such as hdi90, gives two columns. */
bool statistics_parse(struct arena *arena, const char *list, struct statistics *statistics,
                      struct status *status);

/* Add a cell for each. */
void statistics_report(const struct statistics *statistics, struct series *series,
                       struct report *report);

#endif
