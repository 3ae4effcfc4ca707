#ifndef IO_DATE_H
#define IO_DATE_H

#include "base/arena.h"

#include <time.h>

#include <stdbool.h>

/* Whether text is a real date written YYYY-MM-DD, perhaps with a time and a zone as in ISO 8601,
 * and if so its days since 1970. A time without a zone is taken for UTC. */
bool date_parse(const char *text, size_t length, double *days);

/* The inverse, to the second, as fields and as text. */
struct tm date_fields(double days);
const char *date_text(struct arena *arena, double days);

/* The calendar months from one such day to another. They are whole if the two are the same day of
 * their months, as far as each month goes, or if both are the last. */
double date_months_between(double from, double to);

#endif
