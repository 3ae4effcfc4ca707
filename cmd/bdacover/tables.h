/* The tables that bdacover writes, with rows for each method and sample size. */
#ifndef BDACOVER_TABLES_H
#define BDACOVER_TABLES_H

#include "bdacover/cover.h"
#include "io/report.h"

struct cover_query {
    struct coverage_study study; /* its n comes from the sizes, and so does its n2 if that is NaN */
    struct points sizes;
    struct strings methods;
    struct region region; /* settled */
};

/* Each fills a report that has only its arena. First: summaries, or curves if the region says. */
bool cover_table(const struct cover_query *query, struct report *report, struct status *status);

/* The interval for each count, or pair of counts. */
bool cover_intervals(const struct cover_query *query, struct points counts, struct report *report,
                     struct status *status);

/* The least size from which a condition on the summary holds: among the sizes, or if there are
 * none, as far as it is practical to check. */
bool cover_least_sizes(const struct cover_query *query, const char *condition,
                       struct report *report, struct status *status);

#endif
