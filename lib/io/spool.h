/* A temporary file without a name, in TMPDIR. */
#ifndef IO_SPOOL_H
#define IO_SPOOL_H

#include "base/text.h"

#include <stdio.h>

struct spool {
    FILE *file;
    struct strings paths; /* the one by which it can be read from its start */
};

bool spool_open(struct spool *spool, struct arena *arena, struct status *status);

/* Take so many bytes of the disk at once. */
bool spool_reserve(const struct spool *spool, size_t size, struct status *status);

/* Call when it has been written; false if that failed. */
bool spool_check(const struct spool *spool, struct status *status);

/* Both steps, for a copy of a pipe, or of standard input if path is NULL or "-". `tee`, unless
 * NULL, gets the bytes too. */
bool spool_copy(struct spool *spool, struct arena *arena, const char *path, FILE *tee,
                struct status *status);

/* It may be {0}. */
void spool_close(struct spool *spool);

#endif
