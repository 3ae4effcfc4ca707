/* The tables that bdarisk writes. */
#ifndef BDARISK_TABLES_H
#define BDARISK_TABLES_H

#include "bdarisk/risk.h"
#include "cli/points.h"
#include "io/report.h"

/* The values of theta that are looked at unless others are asked for. */
struct interval risk_usual_range(const struct problem *problem);

/* Fill a report that has only its arena: with curves if the region says so, and else with each
 * rule's worst case, its Bayes risk, and the rules that dominate it within the region. */
bool risk_table(const struct problem *problem, const struct strings *rules,
                const struct region *region, struct report *report, struct status *status);

#endif
