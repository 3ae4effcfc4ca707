/* Tables of results: CSV, TSV or JSON for programs, and aligned and rounded for people. */
#ifndef IO_REPORT_H
#define IO_REPORT_H

#include "base/text.h"

/* REPORT_AUTO is a table on a terminal, and CSV elsewhere. */
enum report_format { REPORT_AUTO, REPORT_CSV, REPORT_TSV, REPORT_JSON, REPORT_TABLE };

/* Start with an arena and the names of the columns, then add cells row by row. */
struct report {
    struct arena *arena;
    struct strings names;
    size_t n_cells;
    struct report_cell *cells;
    bool exact; /* it is known that no cell will be rounded to its error */
};

/* The text is borrowed. NULL is missing, as NaN is. */
void report_text(struct report *report, const char *text);

/* A table for people shows a count in full, and any other number to four digits; */
void report_number(struct report *report, double value);

/* or down to the leading digit of its error, where that is positive; */
void report_estimate(struct report *report, double value, double error);

/* or with this many decimals. */
void report_fixed(struct report *report, double value, int decimals);

/* Add all the cells of another. */
void report_append(struct report *report, const struct report *other);

/* Whether it would be written as a table for people. */
bool report_rounds(enum report_format format, FILE *out);

/* A failed write shows in ferror(out). */
void report_write(const struct report *report, enum report_format format, FILE *out);

#endif
