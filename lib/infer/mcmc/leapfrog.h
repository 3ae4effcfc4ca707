/* Hamiltonian dynamics on a reparameterisation, under a metric. Momenta and gradients are kept in
 * the metric's whitened coordinates, so that kinetic energy and U-turns need only dot products. */
#ifndef INFER_MCMC_LEAPFROG_H
#define INFER_MCMC_LEAPFROG_H

#include "infer/transform/reparam.h"

struct state {
    double log_density, energy;
    double *position, *gradient, *momentum;
};

struct dynamics {
    size_t dimension;
    struct reparam *reparam;
    struct metric metric;
    struct state trial, check;
    double *velocity;
};

/* Leapfrog's two coefficients. With sin(angle) and tan(angle / 2), in place of angle and angle / 2,
 * a leapfrog step turns a standard normal by exactly that angle and loses no energy. Only a
 * target's departure from the normal then limits the step, whatever the dimension. */
struct leapfrog {
    double angle, drift, kick;
};

struct step_result {
    size_t n_leapfrogs;
    bool reversible; /* if not, the state that it reached must not be used */
};

struct dynamics dynamics_new(struct arena *arena, size_t dimension, struct reparam *reparam);
struct state state_new(struct arena *arena, size_t dimension);

/* Copy all but the momentum. */
void state_copy_place(size_t dimension, const struct state *from, struct state *to);

/* Set the density and the gradient from the position. */
void dynamics_evaluate(struct dynamics *dynamics, struct state *state);

/* Set the energy, which is infinite where there is no density. */
void dynamics_set_energy(const struct dynamics *dynamics, struct state *state);

/* The angle is at most a quarter turn either way. */
struct leapfrog leapfrog_by(double angle);
struct leapfrog leapfrog_reversed(struct leapfrog leapfrog);

/* Move the state by one leapfrog step or, where that is too rough, by 2, 4, ... shorter ones
 * (Bou-Rabee, Carpenter, Kleppe and Liu, arXiv 2506.18746). A step that suits the bulk then serves
 * in a stiff tail too, where it would stick or diverge. */
struct step_result dynamics_step(struct dynamics *dynamics, struct leapfrog leapfrog,
                                 struct state *state);

#endif
