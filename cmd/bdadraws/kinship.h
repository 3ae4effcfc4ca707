/* Whether two streams stem from one fit, by what their headers say. */
#ifndef BDADRAWS_KINSHIP_H
#define BDADRAWS_KINSHIP_H

#include "io/cursor.h"

/* Sets *related if they do: rows of the same chain and iteration are then of the same draw. Fails
 * if they are not independent, and yet cannot be paired so. */
bool kinship_find(const struct cursor *earlier, const struct cursor *later, bool *related,
                  struct status *status);

#endif
