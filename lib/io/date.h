#ifndef IO_DATE_H
#define IO_DATE_H

#include <stdbool.h>
#include <stddef.h>

/* Whether text is a real date written YYYY-MM-DD, and if so its days since 1970. */
bool date_parse(const char *text, size_t length, double *days);

#endif
