/* The statistics of a series by name, as columns of a report. */
#ifndef CALC_STATISTIC_H
#define CALC_STATISTIC_H

#include "io/report.h"
#include "stats/series.h"

#define DEFAULT_STATISTICS "mean,median,sd,mad,q5,q95,rhat,ess_bulk,ess_tail,mcse_mean"

struct statistics {
    struct strings names; /* of the columns */
    struct statistic *items;
    bool of_sample; /* the values are all that is meant, so they have every moment */
};

/* From a list such as DEFAULT_STATISTICS. An interval, such as hdi90, gives two columns. */
bool statistics_parse(struct arena *arena, const char *list, struct statistics *statistics,
                      struct status *status);

/* Add a cell for each. One that rests on a moment which the variable lacks is missing; the result
 * is then the first such moment, and otherwise N_MOMENTS. */
enum moment statistics_report(const struct statistics *statistics, struct series *series,
                              struct report *report);

/* The variables that have such cells, for a note. Start with the arena. */
struct withheld {
    struct arena *arena;
    struct strings names[N_MOMENTS];
};

void withheld_add(struct withheld *withheld, enum moment lacked, const char *name);
void withheld_note(const struct withheld *withheld, const struct status *status);

#endif
