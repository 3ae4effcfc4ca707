/* The one table of operators and functions. Each works on n values at a time. A NaN in gives a NaN
 * out, through comparisons and logic too. */
#ifndef LANG_FUNCTION_H
#define LANG_FUNCTION_H

#include <stddef.h>

enum { MOST_ARGUMENTS = 3 };

/* All MOST_ARGUMENTS arrays must be readable, whatever the function takes. */
struct function {
    const char *name;
    size_t n_arguments;
    void (*evaluate)(size_t n, const double *const *arguments, double *values);

    /* For each argument, add the weights times the partial derivative to the sums. NULL where the
     * derivative is 0. */
    void (*derive[MOST_ARGUMENTS])(size_t n, const double *const *arguments, const double *values,
                                   const double *weights, double *sums);
};

extern const struct function functions[]; /* ends with {0} */

/* Or NULL. */
const struct function *function_find(const char *name, size_t n_arguments);

/* Stands in for ^ where speed matters more than the last bits. */
extern const struct function fast_power;

#endif
