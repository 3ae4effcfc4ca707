/* What the files of the table module share. */
#ifndef IO_COLUMN_H
#define IO_COLUMN_H

#include "io/input.h"
#include "io/table.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { MOST_ROWS = INT_MAX, SHORT_CELL = 32 };

/* The cells lie one after another, each ending in a NUL. A missing value is empty. */
struct column {
    char *text;
    size_t length, capacity;
    struct strings levels; /* if declared */
    bool constant;         /* a single -v value */
    bool repeated;         /* a later column had the same name */
    bool grouped_digits;   /* its points may separate thousands */
};

/* A table without columns, which has the source and the options of another. */
struct table *table_like(const struct table *table, size_t n_rows);

/* The column of exactly this name, which is added if it is new. */
size_t table_column(struct table *table, const char *name);

/* Copy the options into the table. Levels are left to table_declare_levels. */
void table_keep_options(struct table *table, const struct table_options *options);

/* Whether text marks a missing value. */
bool table_is_missing(const struct table *table, const char *text, size_t length);

/* A cell as the table keeps it: in normal form, and empty if it is missing. NULL unless UTF-8. */
const char *table_tidy(struct arena *arena, const struct table *table, const char *text);

/* Fail if two columns have this one's name. */
bool table_check_name(const struct table *table, size_t column, struct status *status);

/* Fail if a row holds the totals of the others. */
bool table_check_no_totals(const struct table *table, bool has_row_names, struct status *status);

/* Split "NAME=a,b,c"; false if either side is empty. */
bool table_parse_list(struct arena *arena, const char *text, const char **name,
                      struct strings *items);

/* Whether an input is a corpus of text, as table_read_corpus decides. Nothing is consumed. Fails if
 * it seems to be a table with other names. */
bool corpus_is_text(struct input *input, bool *text, struct status *status);

/* Fill an empty table with the words of such a text. */
bool table_add_words(struct table *table, struct input *input, struct status *status);

/* The words in the column of a table that its options name. */
struct table *table_of_words(const struct table *texts, struct status *status);

/* A column's cells, which still belong to the table. */
struct strings table_cells(struct arena *arena, const struct table *table, size_t column);

/* Where to write a new cell and its NUL. There is room for SHORT_CELL bytes at least. */
static inline char *column_extend(struct arena *arena, struct column *column, size_t length)
{
    size_t start = column->length;
    column->length += length + 1;
    if (column->length + SHORT_CELL > column->capacity) {
        column->capacity = 2 * column->length + SHORT_CELL;
        column->text = arena_resize(arena, column->text, column->capacity, 1);
    }
    return column->text + start;
}

static inline void column_append(struct arena *arena, struct column *column, const char *text,
                                 size_t length)
{
    *(char *)mempcpy(column_extend(arena, column, length), text, length) = '\0';
}

static inline bool cell_is_true(const char *logical)
{
    return toupper((unsigned char)*logical) == 'T';
}

static inline bool cell_is_logical(const char *cell)
{
    return strcasecmp(cell, cell_is_true(cell) ? "TRUE" : "FALSE") == 0;
}

static inline char *column_next(const char *cell)
{
    return strchr(cell, '\0') + 1;
}

#endif
