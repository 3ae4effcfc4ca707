/* A bootstrap particle filter (Gordon, Salmond and Smith 1993) for a latent Gaussian series. */
#ifndef INFER_SMC_PARTICLE_FILTER_H
#define INFER_SMC_PARTICLE_FILTER_H

#include "base/arena.h"
#include "base/random.h"

#include <stdbool.h>

/* A state is normal, with the sum of these multiples of those before it as its mean. */
struct innovation {
    size_t n_lags;
    const double *multiples; /* the latest first */
    double sd;
};

/* A target, some of whose coordinates stand for the states. A workspace belongs to one thread. */
struct state_space {
    size_t n_times, dimension;
    const bool *is_state; /* for each coordinate */
    void *(*workspace_new)(const struct state_space *space, struct arena *arena);

    /* Take the parameters from a point whose states are zero, and return their log prior, up to a
     * constant. The rest concern those parameters. */
    double (*condition)(void *workspace, const double *x);

    struct innovation (*innovation)(void *workspace, size_t time);

    /* Add the log likelihood of one time's data, for each of up to BLOCK values of its state. */
    void (*observe)(void *workspace, size_t time, size_t count, const double *states, double *sums);

    /* The model's variables, given a state for each time. */
    void (*report)(void *workspace, const double *path, double *row);
};

struct particles;

struct particles *particles_new(struct arena *arena, const struct state_space *space,
                                void *workspace, size_t count);

/* The log of an unbiased estimate of the likelihood, with the states integrated out. */
double particles_filter(struct particles *particles, struct random *random);

/* Draw the path of one particle, after a filter whose result was finite. */
void particles_trace(struct particles *particles, struct random *random, double *path);

#endif
