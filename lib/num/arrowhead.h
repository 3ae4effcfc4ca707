/* The leading columns of a sparse factor, where they are alike: the effects of one grouping meet
 * none of each other, and all meet the same few later variables. Their values are stored by rows,
 * the diagonal first, so that each step of num/sparse.h is a few long vector loops. */
#ifndef NUM_ARROWHEAD_H
#define NUM_ARROWHEAD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct arrowhead {
    size_t count;
    size_t n_rows; /* below the diagonal */
    const uint32_t *rows;
};

/* Among the first n_pivots columns of a pattern; none if they are too few to pay. */
struct arrowhead arrowhead_find(size_t n_pivots, const uint32_t *starts, const uint32_t *rows);

/* The leaves' part in the functions of num/sparse.h that bear these names. */
void arrowhead_multiply(const struct arrowhead *arrowhead, const double *values, const double *x,
                        double *product);
void arrowhead_multiply_transposed(const struct arrowhead *arrowhead, const double *values,
                                   const double *x, double *product);
bool arrowhead_factorize(const struct arrowhead *arrowhead, double *values, double *inverse_pivots);
void arrowhead_solve(const struct arrowhead *arrowhead, const double *values,
                     const double *inverse_pivots, double *x);
void arrowhead_solve_transposed(const struct arrowhead *arrowhead, const double *values,
                                const double *inverse_pivots, double *x);
void arrowhead_subtract_outer(const struct arrowhead *arrowhead, const double *a, const double *b,
                              double *values);
void arrowhead_factorize_backward(const struct arrowhead *arrowhead, const double *values,
                                  const double *inverse_pivots, double *partials);

/* What they take from the column of rows[k], which is spread out in `column`; and the reverse. */
void arrowhead_update(const struct arrowhead *arrowhead, const double *values, size_t k,
                      double *column);
void arrowhead_update_backward(const struct arrowhead *arrowhead, const double *values, size_t k,
                               const double *column, double *partials);

#endif
