/* The cells of one row of delimited text. */
#ifndef IO_RECORD_H
#define IO_RECORD_H

#include "io/input.h"

enum { MOST_COLUMNS = 1000000 };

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

/* Lengthen a line until its quotes are closed. False if they never are. */
bool record_complete(struct input *input, struct line *line);

/* Split a complete line. False if a quote is misplaced, or there are over MOST_COLUMNS cells. */
bool record_split(struct record *record, const struct line *line);

/* Both steps, with a message on failure. */
bool record_read(struct record *record, struct input *input, struct line *line,
                 struct status *status);

/* The number of cells up to the last that is not empty. */
size_t record_used(const struct record *record);

/* Whether the whole cell is a number, perhaps with a decimal comma. */
bool cell_number(struct cell cell, bool decimal_comma, double *value);

/* Whether a spreadsheet would run this text, once any leading apostrophes were gone. */
bool cell_is_formula(struct cell cell);

/* The text itself, or a quoted copy if it would not otherwise read back as one cell. */
const char *cell_quote(struct arena *arena, const char *text, char separator);

/* Likewise, and with an apostrophe before what a spreadsheet would run. */
const char *cell_defuse(struct arena *arena, const char *text, char separator);

#endif
