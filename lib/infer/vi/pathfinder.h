/* Normal approximations along the paths of L-BFGS (Zhang, Carpenter, Gelman and Vehtari 2022). */
#ifndef INFER_VI_PATHFINDER_H
#define INFER_VI_PATHFINDER_H

#include "infer/mvt.h"

/* The normal with the highest ELBO from each of these paths from random starts. A path that finds
 * none is left out. *elbo gets the best of them. */
struct mvt_mixture pathfinder(struct arena *arena, const struct target *target, size_t n_paths,
                              struct random *random, double *elbo);

#endif
