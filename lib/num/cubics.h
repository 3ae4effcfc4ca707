/* Columns that are cubics in one variable, piece by piece, as a spline's are. Any sum of them is
 * too, and so costs four multiplications a row however many they are. */
#ifndef NUM_CUBICS_H
#define NUM_CUBICS_H

#include <stddef.h>
#include <stdint.h>

enum { CUBIC_TERMS = 4 };

struct cubics {
    size_t n_pieces; /* at most 16384 */
    double *terms;   /* for each column and piece, from the constant on; zeros in the last piece */

    /* By row. */
    uint32_t *piece;
    double *offset; /* the variable, as its piece has it */
};

#endif
