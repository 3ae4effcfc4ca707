/* How a table is laid out: where it starts, its separator, and its column names. */
#ifndef IO_LAYOUT_H
#define IO_LAYOUT_H

#include "base/text.h"
#include "io/record.h"

struct layout {
    struct strings names; /* one for each cell of a row; "" for row names and unnamed columns */
    size_t n_needed;      /* cells up to the last named one */
    bool decimal_comma;
    bool has_values;         /* the first rows hold some number or date, ... */
    bool starts_with_value;  /* ... and do so in their first cells */
    struct index *row_names; /* so far, if the header has no cell for them; else NULL */
};

struct layout_options {
    const struct strings *names; /* to replace those that the table gives; or NULL */
    bool old_rules;              /* see struct table_options */
};

/* Read from `line` past any comments, title and header, leaving it just before the first row, and
 * set the record's separator. Whatever might have been data and is passed over gets a note. */
bool layout_read(struct layout *layout, struct record *record, struct input *input,
                 struct line *line, struct layout_options options, struct status *status);

/* Take the names from a header that is already split. */
void layout_from_header(struct layout *layout, const struct record *record);

/* Whether a record has a cell for each named column, and nothing in any further ones. */
bool layout_fits(const struct layout *layout, const struct record *record);

/* The same with a message, for each row in turn; and its name, if it has one, must be new. */
bool layout_check(const struct layout *layout, const struct record *record,
                  const struct input *input, const struct line *line, struct status *status);

#endif
