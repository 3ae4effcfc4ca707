/* A target's density at many points. Tall data are read from memory once for a group of points,
 * instead of once for each. */
#ifndef INFER_SWEEP_H
#define INFER_SWEEP_H

#include "infer/target.h"

enum { TALL_ROWS = 20000 }; /* from here on, rows outgrow the caches */

/* Points and gradients are rows; `gradients` may be NULL. Where there is no density, its log is
 * minus infinity. */
void target_evaluate(const struct target *target, void *workspace, size_t n, const double *points,
                     double *log_densities, double *gradients);

/* Likewise on threads, for points that are made as they are needed. */
void target_sweep(const struct target *target, size_t n,
                  void (*place)(const void *context, size_t i, double *x), const void *context,
                  size_t threads, double *log_densities);

#endif
