/* A covariance function as it is written: shapes joined by + and *. */
#ifndef LANG_KERNEL_TERMS_H
#define LANG_KERNEL_TERMS_H

#include "lang/node.h"
#include "num/covariance.h"

extern const char *const kernel_shape_names[];

/* Set an empty kernel's terms, with products of sums multiplied out, and its factors' shapes. Each
 * factor's node goes in `factors`, and its arguments are left to the caller. */
bool kernel_read_terms(const struct node *node, struct gp_kernel *kernel,
                       const struct node **factors, struct status *status);

/* Fail because a name is not `what` it should be, which is one of those known. */
bool refuse_choice(const struct node *node, const char *name, const char *what,
                   const struct strings *known, struct status *status);

#endif
