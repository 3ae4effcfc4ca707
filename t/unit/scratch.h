#ifndef UNIT_SCRATCH_H
#define UNIT_SCRATCH_H

/* The path of a file in memory that holds this text. It lasts until the test program ends. */
const char *scratch_file(char path[static 32], const char *text);

#endif
