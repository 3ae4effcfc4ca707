/* Hamiltonian dynamics on a chart, under a metric. Momenta and gradients are kept in the metric's
 * whitened coordinates, so that kinetic energy and U-turns need only dot products. */
#ifndef INFER_DYNAMICS_H
#define INFER_DYNAMICS_H

#include "infer/chart.h"

struct dynamics {
    size_t dimension;
    struct chart *chart;
    struct metric metric;
    double *scratch;
};

struct state {
    double log_density;
    double *position, *gradient, *momentum;
};

/* Leapfrog's two coefficients. With sin(angle) and tan(angle / 2), in place of angle and angle / 2,
 * a step turns a standard normal by exactly that angle and loses no energy. Only a target's
 * departure from the normal then limits the step, whatever the dimension. */
struct leap {
    double drift, kick;
};

struct dynamics dynamics_new(struct arena *arena, size_t dimension, struct chart *chart);
struct state state_new(struct arena *arena, size_t dimension);

/* Copy all but the momentum. */
void state_copy_place(size_t dimension, const struct state *from, struct state *to);

/* Set the density and the gradient from the position. */
void dynamics_evaluate(struct dynamics *dynamics, struct state *state);

/* The angle is at most a quarter turn either way. */
struct leap leap_by(double angle);

/* Take a step, and return the energy after it, which is infinite where there is no density. */
double dynamics_leap(struct dynamics *dynamics, struct leap leap, struct state *state);

double dynamics_energy(const struct dynamics *dynamics, const struct state *state);

#endif
