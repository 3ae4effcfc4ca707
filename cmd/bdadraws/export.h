/* Draws in the forms that other programs read. */
#ifndef BDADRAWS_EXPORT_H
#define BDADRAWS_EXPORT_H

#include "base/text.h"

#include <stdio.h>

enum export_form { EXPORT_STREAM, EXPORT_CSV, EXPORT_LONG, EXPORT_CMDSTAN };

/* Convert a spool's stream to any form but the first. CmdStan's has a file for each chain,
 * PREFIX-1.csv and so on; if the prefix is NULL, a single chain goes to `out`. */
bool export_draws(struct arena *arena, enum export_form form, const char *prefix,
                  const struct strings *paths, FILE *out, struct status *status);

#endif
