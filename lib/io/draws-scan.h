/* One input of draws, a row at a time. An input is a sequence of runs, each of them one of our
 * streams or one of CmdStan's files; or it is one plain table. */
#ifndef IO_DRAWS_SCAN_H
#define IO_DRAWS_SCAN_H

#include "io/header.h"
#include "io/layout.h"

enum run_origin { RUN_OURS, RUN_CMDSTAN, RUN_PLAIN };

struct run {
    enum run_origin origin;
    size_t line;         /* where it starts */
    struct arena *arena; /* holds the rest until the next run starts, or the scanner is closed */
    struct header header;
    struct header settings; /* CmdStan's */
    struct layout layout;
    size_t n_rows;
    size_t n_leading; /* rows that are no draws, such as saved warm-up; final once the run ends */
    bool altered;     /* it has lost or gained rows since it was written */
};

struct scanner {
    struct input input;
    struct line line; /* after SCAN_ROW, the row as it was written */
    bool bare;   /* after scanner_values, whether it is known to be numbers between separators */
    bool sparse; /* set by the caller if it wants few cells: the others are then never parsed */
    struct run run;

    /* The rest is private. */
    struct arena *arena;
    struct record record;
    int version; /* of this run's format, if it is ours */
    bool partial, any_run, open, named, warmup_marked;
    char *comment;                    /* the last that was read */
    bool pending;                     /* it has not been acted on */
    size_t n_comments, comment_bytes; /* since the last row */
};

bool scanner_open(struct scanner *scanner, struct arena *arena, const char *path, bool partial,
                  struct status *status);
void scanner_close(struct scanner *scanner);

/* Make what this run holds last as long as the scanner's arena. */
void scanner_keep_run(struct scanner *scanner);

/* Each run yields SCAN_NAMES, then SCAN_ROW for each row, then SCAN_END. */
enum scan_event { SCAN_NAMES, SCAN_ROW, SCAN_END, SCAN_DONE, SCAN_FAILED, SCAN_ON /* private */ };

enum scan_event scanner_next(struct scanner *scanner, struct status *status);

/* Put cell i of the current row in row[slots[i]], unless that slot is negative. */
bool scanner_values(struct scanner *scanner, const ptrdiff_t *slots, double *row,
                    struct status *status);

#endif
