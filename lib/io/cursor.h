/* The rows of one set of draws, one at a time, through all its runs and inputs. It checks that they
 * belong together, and passes over rows that are no draws.
 *
 *     if (cursor_open(&cursor, arena, paths, options, status))
 *         while (cursor_next(&cursor, status))
 *             ... cursor.values ...
 *     return cursor_close(&cursor);
 */
#ifndef IO_CURSOR_H
#define IO_CURSOR_H

#include "io/draws-scan.h"
#include "io/draws.h"

/* The values that follow the variables in a row. */
enum role { ROLE_CHAIN, ROLE_ITERATION, ROLE_LOG_WEIGHT, N_ROLES };

extern const char *const role_names[N_ROLES];

/* Whether a stream's column of this name would not be read as a variable. */
bool column_is_reserved(const char *name);

/* The key of the first entry in which two headers describe different models, or NULL. */
const char *cursor_differing_key(const struct header *a, const struct header *b);

struct cursor_chain {
    size_t id, n_rows;
};

struct cursor {
    const char *name;       /* of the first input */
    struct header header;   /* of the first run */
    struct strings names;   /* of the wanted variables */
    bool weighted;          /* otherwise the log weight is 0 */
    double *values, *roles; /* of this row; roles is values + names.count */
    size_t n_rows, n_runs;  /* so far */
    bool finished;          /* every row was read, and there was one */
    bool altered;           /* rows were removed; known only at the end */
    size_t n_chains, chain; /* so far; and the position of this row's among them */
    struct cursor_chain *chains;
    size_t n_planned; /* the chains that the run should have; or 0 */
    struct scanner scanner;

    /* The rest is private. */
    struct arena *arena;
    struct strings paths, columns;
    size_t n_opened, n_passed, n_earlier_chains;
    size_t n_read, n_printed; /* cells of a row */
    bool partial, passes_on, open, split;
    ptrdiff_t *slots;
    ptrdiff_t *sources; /* the cell of each variable and role, or -1 */
    struct index *chain_names;
};

/* Read up to the first row; from standard input if there are no paths. Options may be NULL. */
bool cursor_open(struct cursor *cursor, struct arena *arena, const struct strings *paths,
                 const struct draws_options *options, struct status *status);

/* False at the end, or on failure. */
bool cursor_next(struct cursor *cursor, struct status *status);

/* Returns `finished`. Call it even if opening failed. */
bool cursor_close(struct cursor *cursor);

/* Stop setting values[j]; its cells may then hold any text. */
void cursor_ignore(struct cursor *cursor, size_t j);

/* Write the cell behind values[j] as one of CSV. A number stays as it was written, but for a
 * decimal comma; a role that has no column gets its value. */
void cursor_print(struct cursor *cursor, size_t j, FILE *out);

#endif
