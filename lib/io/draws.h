/* The draws stream, as bda-draws(5) describes it. */
#ifndef IO_DRAWS_H
#define IO_DRAWS_H

#include "io/header.h"

enum { DRAWS_VERSION = 2, DRAWS_DIGITS = 12, DRAWS_BLOCK_ROWS = 128 };

/* The line, after the rows, of a filter that has only then found its input to be altered. */
#define DRAWS_ALTERED "# target: altered"

/* The key by which one chain says what run it is part of. Its value starts with their number. */
#define DRAWS_PLAN "part-of"

/* Writing: draws_begin, then the text of each block, then draws_end. `names` and `values` leave out
 * .chain and .iteration. A failed write shows in ferror(out). */
void draws_begin(FILE *out, const struct header *header, const struct strings *names);
void draws_end(FILE *out, size_t n_draws);

/* Consecutive rows of one chain. */
struct draws_block {
    size_t chain, first_iteration; /* both count from 1 */
    size_t n_rows, n_columns;
    const double *values;     /* row by row */
    bool exact;               /* every digit is needed */
    const double *iterations; /* the number of each row of the chain; or NULL, to count them */
};

/* The significant digits that a column needs, for its spread within the block. */
int draws_digits(const struct draws_block *block, size_t column);

/* The room that draws_format needs. */
size_t draws_format_size(size_t n_rows, size_t n_columns);

/* Write a block as text and return its length. A column gets more than DRAWS_DIGITS digits if its
 * spread within the block needs them. Safe to call from several threads. */
size_t draws_format(const struct draws_block *block, char *text);

struct draws_options {
    bool partial; /* accept a stream that was cut short, or a run that lacks chains */

    /* Which columns to hold; NULL for all. */
    bool (*wanted)(void *context, const char *name);
    void *context;

    bool passes_on; /* accept one chain of a run, since the reader's own stream will say the same */
};

struct draws_chain {
    size_t id;
    size_t start, length;     /* its rows */
    const double *iterations; /* their numbers, or NULL */
};

struct draws {
    const char *name;     /* of the first input, for messages */
    struct header header; /* of the first stream; `target` is "altered" if rows were removed */
    struct strings names; /* without .chain, .iteration, .draw and .log_weight */
    size_t n_draws;
    double *values;      /* column by column, n_draws each; NaN is missing */
    double *log_weights; /* or NULL; every caller must honour them or refuse */
    size_t n_runs;       /* that were joined */
    size_t n_chains;
    struct draws_chain *chains; /* by increasing id, which is also the order of the rows */
    bool ragged;                /* the chains differ in length */
};

/* Read our streams, CmdStan's files or plain tables as one set of draws, from standard input if
 * there are no paths. Options may be NULL. */
bool draws_read(struct arena *arena, const struct strings *paths,
                const struct draws_options *options, struct draws *draws, struct status *status);

/* The column of this name, or NULL. */
const double *draws_find(const struct draws *draws, const char *name);

/* The length of stem in stem[subscript]; of the whole name if it has another form. */
size_t draws_stem_length(const char *name);

/* Whether summaries leave a column out: name__ (but not lp__) and name__[i]. */
bool draws_is_hidden(const char *name);

#endif
