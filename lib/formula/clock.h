/* The step in which ar() counts time. */
#ifndef FORMULA_CLOCK_H
#define FORMULA_CLOCK_H

#include "formula/frame.h"

struct clock {
    bool calendar; /* times are days since 1970, and the step is in months */
    double step;
    double slack; /* the share of a step by which a gap may miss a whole number of them */
};

/* The clock of a term whose points have their times as given, by the expression `time`. A fit
 * finds it and keeps it; a rebuild, or a fit to some of the rows, has that of the first fit. */
bool clock_settle(struct frame *frame, const struct node *time, const struct time_term *term,
                  struct clock *clock);

/* Whether the times are a column of dates. */
bool clock_has_dates(struct arena *arena, const struct frame *frame, const struct node *time);

/* The nearest whole number of steps from one time to another, and whether it is near enough. */
bool clock_count(const struct clock *clock, double from, double to, double *count);

/* Such as "14", or "3 months". */
const char *clock_text(struct arena *arena, const struct clock *clock);

#endif
