/* Numbers as decimal text: as exact as strtod and printf, and several times faster. */
#ifndef IO_NUMBER_H
#define IO_NUMBER_H

#include "base/text.h"

/* Room that the printers may scribble on; no text of theirs is longer than 24 bytes. */
enum { NUMBER_SIZE = 40 };

/* Digits that always identify a double. */
enum { NUMBER_EXACT = 17 };

/* Read the decimal number that starts text, such as 12, -.5 or 1e-3, and return its end, or NULL if
 * there is none. Hexadecimal, "inf" and "nan" are not numbers; overflow gives an infinity. */
const char *number_scan(const char *text, double *value);

/* The same but faster, given that all the bytes from text up to limit may be read. */
const char *number_scan_within(const char *text, const char *limit, double *value);

/* Read up to `most` such numbers, while each is finite and ends in a NUL, and move *text past them.
 * Returns how many they were. */
size_t number_scan_cells(const char **text, const char *limit, size_t most, double *values);

/* Whether the whole of text is a finite decimal number. */
bool number_parse(const char *text, double *value);

/* Write what %.*g would, for 1 to 17 digits, but NA, Inf and -Inf where value is not finite, and 0
 * for -0. Both return the address of the final NUL. */
char *number_print(char *out, double value, int digits);

/* Likewise, with the fewest digits that read back as the same double. */
char *number_print_exact(char *out, double value);
char *number_text(struct arena *arena, double value);

/* Write each value after a comma, to its own digits, and return the end, where there is no NUL.
 * NUMBER_EXACT stands for number_print_exact. Faster than one number at a time. */
char *number_print_cells(char *out, size_t count, const double *values, const char *digits);

/* The inverse of the printers: number_scan, and the usual spellings of missing and infinite. */
const char *number_scan_any(const char *text, double *value);

#endif
