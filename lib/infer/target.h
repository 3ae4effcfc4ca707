/* A density over unconstrained coordinates: all that a sampler knows of a model. */
#ifndef INFER_TARGET_H
#define INFER_TARGET_H

#include "base/arena.h"
#include "base/random.h"

struct target {
    size_t dimension;

    /* The first n_unscaled coordinates may have any scale and skew. The model has made the rest
     * roughly standard normal, but of those the next n_coupled may be strongly correlated with
     * others. */
    size_t n_unscaled, n_coupled;

    /* Searches start at random within centre +- spread. */
    const double *centre, *spread;

    /* A workspace belongs to one thread. The log density is minus infinity or NaN where there is
     * no density, and the gradient then means nothing. */
    const void *model;
    void *(*workspace_new)(const void *model, struct arena *arena);
    double (*log_density)(void *workspace, const double *x, double *gradient);

    /* A move of the model's own that keeps the density, to be made between paths; or NULL. If it
     * does most of the mixing, paths need be doubled at most useful_depth times; else that is 0. */
    void (*jump)(void *workspace, double *x, struct random *random);
    size_t useful_depth;
};

#endif
