/* The posterior of a few parameters, by the trapezoid rule. Nodes are evenly spaced near the mode
 * and exponentially far from it, and the grid grows until it holds all the mass and resolves it. */
#ifndef INFER_GRID_H
#define INFER_GRID_H

#include "base/status.h"
#include "infer/mode/search.h"

enum { MESH_MOST_DIMENSIONS = 3, MESH_LEAST_POINTS = 9, MESH_MOST_NODES = 1 << 24 };

struct mesh;

/* With n_points along each axis, or if that is 0 as many as it takes. */
struct mesh *mesh_new(struct arena *arena, const struct target *target,
                      const struct mode_set *modes, size_t n_points, size_t threads,
                      struct status *status);

/* The log of the target's integral. */
double mesh_log_mass(const struct mesh *mesh);

size_t mesh_count(const struct mesh *mesh);

/* Set x to a node, and return its share of the mass. */
double mesh_node(const struct mesh *mesh, size_t node, double *x);

/* A point of the cell that lies this far through the mass; a draw, if the share is uniform. */
void mesh_draw(const struct mesh *mesh, double share, struct random *random, double *x);

#endif
