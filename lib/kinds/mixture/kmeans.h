/* Where to look for clusters. */
#ifndef KINDS_MIXTURE_KMEANS_H
#define KINDS_MIXTURE_KMEANS_H

#include "kinds/mixture/parts.h"

/* A rough clustering to start from: each point's group, below k. Groups may be empty. Successive
 * attempts measure distances differently, and in some the last group is a halo: the points that lie
 * far from the others' centres. */
void points_group(const struct mixture *mixture, struct data_points points, size_t k,
                  size_t attempt, struct random *random, uint32_t *groups);

/* A copy whose columns are orthonormal. */
struct data_points points_whiten(struct arena *arena, const struct mixture *mixture,
                                 struct data_points from);

/* Some of the points, each with how thickly its neighbours lie. */
struct crowds;

struct crowds *crowds_new(struct arena *arena, const struct mixture *mixture,
                          struct data_points points);

/* Rank them by how much thicker that is than these clusters expect. */
void crowds_rank(struct crowds *crowds, size_t n, struct cluster *const *clusters);

/* The neighbours of the first in rank that no earlier answer has held: about so many, or else a
 * few. They are at most BLOCK, spread evenly over those, and last until the next call. */
struct data_points crowds_next(struct crowds *crowds, size_t count);

#endif
