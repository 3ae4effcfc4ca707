/* Fits of one model to several imputed data sets, as one stream. */
#ifndef BDADRAWS_POOL_H
#define BDADRAWS_POOL_H

#include "base/status.h"
#include "base/text.h"

#include <stdio.h>

bool pool_fits(struct arena *arena, const struct strings *paths, bool partial, FILE *out,
               struct status *status);

#endif
