/* The comments of streams in earlier formats. No other file knows how those differ from today's. */
#ifndef IO_MIGRATE_H
#define IO_MIGRATE_H

#include "io/header.h"

/* Make a header of this version of the format say the same in the current one. */
void migrate_header(struct header *header, int version);

#endif
