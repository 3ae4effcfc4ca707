/* How a table is laid out: where it starts, its separator, and its column names. */
#ifndef IO_LAYOUT_H
#define IO_LAYOUT_H

#include "base/text.h"
#include "io/record.h"

struct layout {
    struct strings names; /* one for each cell of a row; "" for row names and unnamed columns */
    size_t n_needed;      /* cells up to the last named one */
};

/* Read from `line` past any comments, title and header, leaving it just before the first row, and
 * set the record's separator. `names`, unless NULL, replaces the names that the table gives. */
bool layout_read(struct layout *layout, struct record *record, struct input *input,
                 struct line *line, const struct strings *names, struct status *status);

/* Take the names from a header that is already split. */
void layout_from_header(struct layout *layout, const struct record *record);

/* Whether a record has a cell for each named column, and nothing in any further ones. */
bool layout_fits(const struct layout *layout, const struct record *record);

/* The same, with a message. */
bool layout_check(const struct layout *layout, const struct record *record,
                  const struct input *input, const struct line *line, struct status *status);

#endif
