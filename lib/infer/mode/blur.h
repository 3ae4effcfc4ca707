/* A target whose modes lie where its mass does.
 *
 * The joint density of a hierarchy can soar where a scale goes to zero and the effects fit the rows
 * exactly, though there is no mass there. Its mean over the effects' own spread has no such spike,
 * and its modes are those of a variational approximation to the scales' marginal. */
#ifndef INFER_MODE_BLUR_H
#define INFER_MODE_BLUR_H

#include "infer/mode/mode.h"

/* The mean log density at two opposite points, which are a unit away in each coordinate that the
 * model has made roughly standard normal. The target is borrowed. */
struct target target_blurred(const struct target *target);

/* A climber on that, which borrows the workspace of one on the target itself. */
struct climber climber_blurred(struct arena *arena, const struct climber *sharp);

#endif
