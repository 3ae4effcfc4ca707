/* The functions that each distribution gives, such as normal_lpdf. Private to lib/lang. */
#ifndef LANG_DENSITY_H
#define LANG_DENSITY_H

#include <stddef.h>

struct function;

/* Or NULL. Equal names give the same address. */
const struct function *density_find(const char *name);

void density_evaluate(const struct function *function, size_t n, const double *const *arguments,
                      double *values);
void density_derive(const struct function *function, size_t n, const double *const *arguments,
                    const double *values, const double *weights, double *const *sums);

#endif
