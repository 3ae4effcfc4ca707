/* Weights for averaging the predictions of models (Yao, Vehtari, Simpson and Gelman 2018). */
#ifndef BDALOO_STACKING_H
#define BDALOO_STACKING_H

#include <stddef.h>
#include <stdint.h>

enum weighting { WEIGHTING_STACKING, WEIGHTING_PSEUDO_BMA, WEIGHTING_PSEUDO_BMA_PLUS };

/* Their names, ending with NULL. */
extern const char *const weighting_names[];

/* The held-out log densities of n points, each of which stands for some cases. */
struct contest {
    size_t n, n_models;
    const double *elpd; /* model by model */
    const double *counts;
};

/* A weight for each model; they add up to 1. Only the last method uses the seed. */
void contest_weigh(const struct contest *contest, enum weighting method, uint64_t seed,
                   double *weights);

#endif
