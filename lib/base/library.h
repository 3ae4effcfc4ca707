/* Shared libraries that are loaded on demand. Failure ends the program with status 1. */
#ifndef BASE_LIBRARY_H
#define BASE_LIBRARY_H

void *library_open(const char *name);
void *library_find(void *library, const char *symbol);

#endif
