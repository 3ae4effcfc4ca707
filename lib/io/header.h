/* The comments of a draws stream: `key: value` lines, in order. A key may repeat. */
#ifndef IO_HEADER_H
#define IO_HEADER_H

#include "base/text.h"

#include <stdio.h>

struct header_entry {
    const char *key;   /* letters, digits, '-', '_' and '.' */
    const char *value; /* any text; it is escaped in the stream */
};

/* Start with {.arena = arena}. All that goes in or comes out is allocated there. */
struct header {
    struct arena *arena;
    size_t count;
    struct header_entry *entries;
};

PRINTF_LIKE(3) void header_add(struct header *header, const char *key, const char *format, ...);
void header_append(struct header *header, const struct header *other); /* shares its text */
void header_remove(struct header *header, const char *key);

/* The first value of a key, or NULL; and all its values. */
const char *header_get(const struct header *header, const char *key);
struct strings header_get_all(const struct header *header, const char *key);

/* Lists as one value each: labels of any text, and doubles at full precision. */
void header_add_labels(struct header *header, const char *key, const struct strings *labels);
void header_add_numbers(struct header *header, const char *key, size_t count, const double *values);

/* Read such a value back. NULL is an empty list. The second is false if an item is no number. */
struct strings header_parse_labels(struct arena *arena, const char *value);
bool header_parse_numbers(struct arena *arena, const char *value, size_t *count, double **values);

/* The list under a key, which must be there and hold exactly `count` numbers. */
bool header_get_numbers(const struct header *header, const char *key, size_t count, double *values,
                        struct status *status);

void header_write(const struct header *header, FILE *out);

/* Add the entry on a line that header_write wrote; false if it is some other comment. */
bool header_read_line(struct header *header, const char *line);

#endif
