/* Losses that have names, which mean the same in every tool. */
#ifndef CALC_LOSS_H
#define CALC_LOSS_H

#include "base/text.h"

#define NAMED_LOSSES "squared,absolute,quantile(P),weighted(W),zero_one(E)"

/* The number in quantile(P), or in zero_one(E). Both fail unless it is within its range. */
bool loss_quantile(struct arena *arena, const char *text, double *p, struct status *status);
bool loss_tolerance(struct arena *arena, const char *text, double *tolerance,
                    struct status *status);

/* One that takes an argument, written out in theta and the action. Any other text is returned as
 * it is. NULL on failure. */
const char *loss_expression(struct arena *arena, const char *text, const char *action,
                            struct status *status);

#endif
