/* A command of the user's, run as a filter. */
#ifndef BASE_COMMAND_H
#define BASE_COMMAND_H

#include "base/status.h"

#include <stdio.h>

/* Run it by the shell, from the start of one regular file into another, so that it may read and
 * write in any order. Fails unless it exits with status 0. It is killed if it writes more than
 * most_bytes, and processes that it leaves behind are not waited for. */
bool command_filter(const char *command, FILE *in, FILE *out, size_t most_bytes,
                    struct status *status);

#endif
