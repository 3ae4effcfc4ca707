/* The cells of one row of delimited text. */
#ifndef IO_RECORD_H
#define IO_RECORD_H

#include "base/text.h"
#include "io/input.h"

enum { MOST_COLUMNS = 1000000 };

/* Those of R, pandas, NumPy, SQL and spreadsheets. */
#define MISSING_MARKERS "NA,NaN,nan,NaT,N/A,n/a,#N/A,<NA>,NULL,null,\\N"

/* Without quotes or padding. What follows the text cannot be taken for more of a number, and in a
 * record's cells LINE_SLACK bytes of it may be read. */
struct cell {
    const char *text;
    size_t length;
};

/* Start with an arena and a separator, where ' ' stands for any run of blanks. */
struct record {
    struct arena *arena;
    char separator;
    size_t count;
    struct cell *cells; /* valid until the next read or split */

    /* The rest is private. */
    size_t capacity;
    char *unquoted, *unquoted_end;
};

/* Split a complete line. False if a quote is misplaced, or there are over MOST_COLUMNS cells. */
bool record_split(struct record *record, const struct line *line);

/* The same with a message, after lengthening the line until its quotes are closed. */
bool record_read(struct record *record, struct input *input, struct line *line,
                 struct status *status);

/* The number of cells up to the last that is not empty. */
size_t record_used(const struct record *record);

/* Whether the whole cell is a number, perhaps with a decimal comma. */
bool cell_number(struct cell cell, bool decimal_comma, double *value);

/* Whether a number reads like 1,234 with this mark, which may then separate thousands. */
bool cell_may_be_grouped(struct cell cell, char mark);

/* Whether it is empty, or one of MISSING_MARKERS. */
bool cell_is_missing(struct cell cell);

/* Whether a spreadsheet would run this text, once any leading apostrophes were gone. */
bool cell_is_formula(struct cell cell);

/* The text itself, or a quoted copy if it would not otherwise read back as one cell, also where
 * # starts a comment. */
const char *cell_quote(struct arena *arena, const char *text, char separator);

/* Likewise, and with an apostrophe before what a spreadsheet would run, and without control
 * characters if `out` is a terminal. */
const char *cell_defuse(struct arena *arena, const char *text, char separator, FILE *out);

#endif
