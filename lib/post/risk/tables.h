/* The tables that bdarisk writes. */
#ifndef POST_RISK_TABLES_H
#define POST_RISK_TABLES_H

#include "io/report.h"
#include "post/lookup/points.h"
#include "post/risk/risk.h"

/* The values of theta that are looked at unless others are asked for. */
struct interval risk_usual_range(const struct problem *problem);

/* Fill a report that has only its arena: with curves if the region says so, and else with each
 * rule's worst case, its Bayes risk, and the rules that dominate it within the region. */
bool risk_table(const struct problem *problem, const struct strings *rules,
                const struct region *region, struct report *report, struct status *status);

#endif
