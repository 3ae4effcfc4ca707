/* Streams side by side. Those of one fit are paired by the numbers of their draws, and independent
 * fits in order. */
#ifndef BDADRAWS_JOIN_H
#define BDADRAWS_JOIN_H

#include "base/text.h"

#include <stdio.h>

/* There is a tag for each path, or none. With the tag a, p becomes p_a and r[1] becomes r_a[1]. */
bool join_fits(struct arena *arena, const struct strings *paths, const struct strings *tags,
               bool partial, FILE *out, struct status *status);

#endif
