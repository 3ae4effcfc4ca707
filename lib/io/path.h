/* Where files are, and how a stream of draws finds its data from any folder. */
#ifndef IO_PATH_H
#define IO_PATH_H

#include "io/header.h"

bool path_is_regular(const char *path);

/* The name by which an open regular file can be opened again, relative if it is under the working
 * directory; else NULL. `opened` is the name that it was opened by, or NULL. */
const char *path_of(struct arena *arena, int descriptor, const char *opened);

/* After reading a stream from a file: add a data-found comment for each file that could be its data
 * as seen from there, since later tools of a pipeline cannot know where that was. */
void path_find_data(struct header *header, const char *draws_path);

/* Before writing one to a file: add a data-beside comment for each that this would not find. */
void path_mark_data(struct header *header, const char *draws_path);

/* The files that may hold the data of a stream that has been read, the likeliest first. */
struct strings path_data_places(const struct header *header);

#endif
