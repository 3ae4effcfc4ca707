/* A stream of predictions with its outcomes, in sets that each get a panel. */
#ifndef PLOT_REPLICATES_H
#define PLOT_REPLICATES_H

#include "flow/predictions.h"
#include "plot/plot.h"

/* One group's rows, for one column of the response. */
struct replicate_set {
    const char *title, *response; /* the title may be NULL */
    struct group group;
    const double *y;            /* of every row, in the group or not; NaN where it is unknown */
    const double *const *draws; /* likewise */
    const struct observations *numbered; /* if set, its categories are to count from 1 */
};

struct replicates {
    struct predictions predictions; /* its table is the plot's, which frees it */
    bool observed;                  /* some outcome is known */
    size_t n_sets;
    struct replicate_set *sets;
};

/* A censored outcome counts as unknown. */
bool replicates_recall(struct plot *plot, struct replicates *replicates);

/* Make the sets, for a list of columns or NULL. */
bool replicates_divide(struct plot *plot, const char *by, struct replicates *replicates);

/* Both steps, for plots that compare the data with replicates of them all. Rows whose outcome is
 * unknown are left out, unless all are; weights and censoring are refused. */
bool replicates_open(struct plot *plot, struct replicates *replicates);

/* A set's values in one draw, or in the data. */
enum { THE_DATA = -1 };
void replicates_values(const struct replicate_set *set, ptrdiff_t draw, double *values);

#endif
