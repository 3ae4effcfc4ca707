/* The posterior of a few parameters, by the trapezoid rule. Nodes are evenly spaced near the mode
 * and exponentially far from it, and the grid grows until it holds all the mass and resolves it. */
#ifndef INFER_GRID_H
#define INFER_GRID_H

#include "base/status.h"
#include "infer/mode/search.h"

enum { GRID_MOST_DIMENSIONS = 3, GRID_LEAST_POINTS = 9, GRID_MOST_NODES = 1 << 24 };

struct grid;

/* With n_points along each axis, or if that is 0 as many as it takes. */
struct grid *grid_new(struct arena *arena, const struct target *target,
                      const struct mode_set *modes, size_t n_points, size_t threads,
                      struct status *status);

/* The log of the target's integral. */
double grid_log_mass(const struct grid *grid);

size_t grid_count(const struct grid *grid);

/* Set x to a node, and return its share of the mass. */
double grid_node(const struct grid *grid, size_t node, double *x);

/* A point of the cell that lies this far through the mass; a draw, if the share is uniform. */
void grid_draw(const struct grid *grid, double share, struct random *random, double *x);

#endif
