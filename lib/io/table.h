/* Data tables, as bda-data(5) describes them. Cells stay text until a column is asked for, so a
 * column that nobody uses can do no harm. A table owns its memory, names included; what the
 * functions return in an arena outlives it. */
#ifndef IO_TABLE_H
#define IO_TABLE_H

#include "base/text.h"
#include "io/header.h"

#include <limits.h>

struct table_options {
    const char *names;     /* "a,b,c", or NULL */
    const char *na;        /* likewise */
    struct strings levels; /* each "COLUMN=a,b,c" */
    const char *text;      /* the column that has the documents of a corpus; or NULL */
    size_t n_rows;         /* to read, of a table that a fit has accepted; 0 for a new table */

    /* Those by which the fits of format 1 read their data: fewer marks for a missing value, labels
     * as their bytes, decimal commas only between semicolons, "# " always a comment, and numbers
     * never a header. */
    bool old_rules;
};

struct table {
    const char *name; /* for messages */
    const char *path; /* of the regular file that was read, relative where it can be; or NULL */
    size_t n_rows;
    struct strings names; /* of the columns */

    /* The rest is private. */
    struct arena *arena;
    struct table_options options;
    struct strings missing, values; /* the markers, and the -v values */
    bool was_read, was_text;
    size_t n_read; /* rows or lines of the file */
    bool has_more; /* which goes on after those */
    bool starts_marker[UCHAR_MAX + 1];
    struct index *index; /* of the names */
    struct column *columns;
    size_t *numbers, *lines; /* of each row; NULL if rows count from 1, or have no lines */
};

/* Read a file, or standard input if path is NULL or "-". Options may be NULL. */
struct table *table_read(const char *path, const struct table_options *options,
                         struct status *status);
void table_free(struct table *table);

/* Likewise, a table with the columns doc and word, with a row for each word of a text. Each line
 * is a document, labelled by its number. Unless `lines` insists on text, input whose first line
 * names those two columns, or that has options, is read as any other table. Under options->text
 * each row of that is a document, labelled by its column doc or else by its number. */
struct table *table_read_corpus(const char *path, bool lines, const struct table_options *options,
                                struct status *status);

/* A table of -v values, each "NAME=VALUE[,VALUE...]". Lists must be equally long, and a single
 * value stands in every row. Options may be NULL. */
struct table *table_from_values(const struct strings *values, const struct table_options *options,
                                struct status *status);

/* Add such values to a table. A name that it already has is refused. */
bool table_add_values(struct table *table, const struct strings *values, struct status *status);

/* A table from arrays of n_rows items, in which NaN and NULL are missing. Setting the name of an
 * existing column replaces its cells. */
struct table *table_new(size_t n_rows);
void table_set_numbers(struct table *table, const char *name, const double *values);
void table_set_labels(struct table *table, const char *name, const char *const *labels);

/* Apply each "COLUMN=a,b,c", as the readers do with their options. */
bool table_declare_levels(struct table *table, const struct strings *levels, struct status *status);

/* A copy with only these rows, in this order. They keep their numbers and lines. */
struct table *table_subset(const struct table *table, size_t n_rows, const size_t *rows);
struct table *table_copy(const struct table *table);

/* The column of exactly this name, or else the only one that differs just in case; or -1.
 * table_require also says why not, with the nearest name. */
ptrdiff_t table_find(const struct table *table, const char *name);
ptrdiff_t table_require(const struct table *table, const char *name, struct status *status);

/* A row's number in the input, from 1; and "file:line", to start a message about it. */
size_t table_row_number(const struct table *table, size_t row);
const char *table_where(struct arena *arena, const struct table *table, size_t row);

/* Whether a column is a single -v value. */
bool table_is_constant(const struct table *table, size_t column);

enum column_kind {
    COLUMN_NUMBERS, /* ISO dates too, and a column with no values */
    COLUMN_LOGICAL, /* TRUE and FALSE: 1 and 0 as numbers, and the levels FALSE, TRUE as labels */
    COLUMN_TEXT     /* words, or anything with declared levels */
};

/* What a column holds. Fails if that is ambiguous: numbers with a stray word, a unit or a thousands
 * separator, dates in another spelling, or labels that differ only in case. */
bool table_kind(const struct table *table, size_t column, enum column_kind *kind,
                struct status *status);

/* A column's n_rows values, NaN where missing; NULL if any is not a finite number, a date or a
 * logical. arena_release frees the result early. */
double *table_numbers(struct arena *arena, const struct table *table, size_t column,
                      struct status *status);

/* table_kind and table_numbers in one pass: *values is NULL for COLUMN_TEXT. */
bool table_values(struct arena *arena, const struct table *table, size_t column,
                  enum column_kind *kind, double **values, struct status *status);

enum { LABEL_MISSING = -1 };

struct labels {
    struct strings levels; /* as declared, observed or not; else sorted, numbers as numbers */
    bool declared;
    int *codes; /* for each row, a position in levels or LABEL_MISSING */
};

/* Any column as labels, as written. Fails on a label outside the declared levels. */
bool table_labels(struct arena *arena, const struct table *table, size_t column,
                  struct labels *labels, struct status *status);

/* What is left of a label without its case, its spacing, a final point and its way of writing a
 * number; and how two labels with one key differ. */
const char *label_key(struct arena *arena, const char *label);
enum likeness { ALIKE_AS_WORDS, ALIKE_BUT_FOR_ZEROS, ALIKE_AS_NUMBERS };
enum likeness label_likeness(const char *a, const char *b);

/* Fail if two of a column's labels have one key. If the user has said that they are meant
 * `as_written`, as factor() does, most such pairs get only a note. */
bool table_check_spellings(const struct table *table, size_t column, const struct labels *labels,
                           bool as_written, struct status *status);

/* Both steps, for a column that parts the rows into groups. */
bool table_groups(struct arena *arena, const struct table *table, size_t column,
                  struct labels *labels, struct status *status);

/* Set the flag of each row in which this column is missing, and count those. */
size_t table_mark_missing(const struct table *table, size_t column, bool *missing);

/* The rows that have a value in all these columns, with a note of how many each column lacks. Fails
 * if none is left. */
size_t *table_complete_rows(struct arena *arena, const struct table *table, size_t n_columns,
                            const size_t *columns, size_t *n_rows, struct status *status);

/* Record how to get the table again: `data`, the options that it was read with, and its -v values.
 * table_embed adds the cells of some columns, under keys that start with "embedded-". */
void table_record(const struct table *table, struct header *header);
void table_embed(const struct table *table, size_t n_columns, const size_t *columns,
                 struct header *header);

/* The options that were recorded, but for the levels. */
struct table_options table_recall_options(const struct header *header);

/* Get it again: from `path` unless that is NULL, else from embedded cells, else from the first of
 * the files that the header leads to that is accepted. Rows that have been added are left out. */
struct acceptance {
    bool (*accepts)(void *context, struct table *table, struct status *status);
    void *context;
};
struct table *table_recall(const struct header *header, const char *path,
                           struct acceptance acceptance, struct status *status);

/* Record the cells that some columns have; and make a copy with only those cells, which must
 * not outlive the table. */
void table_record_known(const struct table *table, size_t n_columns, const size_t *columns,
                        struct header *header);
struct table *table_as_known(const struct table *table, const struct header *header);

#endif
