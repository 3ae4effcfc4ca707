/* The one table of operators and functions. Each works on n values at a time. A NaN in gives a NaN
 * out, through comparisons and logic too. */
#ifndef LANG_FUNCTION_H
#define LANG_FUNCTION_H

#include "lang/density.h"

#include <stdbool.h>
#include <stddef.h>

enum { MOST_ARGUMENTS = 4 };

/* All MOST_ARGUMENTS arrays must be readable, whatever the function takes. */
struct function {
    const char *name;
    size_t n_arguments;
    void (*evaluate)(size_t n, const double *const *arguments, double *values);

    /* For each argument, add the weights times the partial derivative to the sums. NULL where the
     * derivative is 0. */
    void (*derive[MOST_ARGUMENTS])(size_t n, const double *const *arguments, const double *values,
                                   const double *weights, double *sums);

    const struct dist *dist; /* in place of those two, for such as normal_lpdf */
};

extern const struct function functions[]; /* ends with {0} */

/* In that table, or among those of the distributions; or NULL. With no count, any will do. */
const struct function *function_find(const char *name, size_t n_arguments);
const struct function *function_named(const char *name);

static inline void function_evaluate(const struct function *function, size_t n,
                                     const double *const *arguments, double *values)
{
    if (function->dist)
        density_evaluate(function, n, arguments, values);
    else
        function->evaluate(n, arguments, values);
}

/* As `derive`, for each argument whose sums are not NULL. */
static inline void function_derive(const struct function *function, size_t n,
                                   const double *const *arguments, const double *values,
                                   const double *weights, double *const *sums)
{
    if (function->dist)
        density_derive(function, n, arguments, values, weights, sums);
    for (size_t k = 0; k < function->n_arguments; k++)
        if (function->derive[k] && sums[k])
            function->derive[k](n, arguments, values, weights, sums[k]);
}

/* Whether it moves only by steps as this argument does. */
bool function_has_steps(const struct function *function, size_t argument);

/* Stands in for ^ where speed matters more than the last bits. */
extern const struct function fast_power;

#endif
