/* Hamiltonian dynamics under a kernel's metric. */
#ifndef INFER_MCMC_LEAPFROG_H
#define INFER_MCMC_LEAPFROG_H

#include "infer/mcmc/kernel.h"

/* A rise in energy that no chain would accept, by Stan's convention. */
enum { DIVERGENT_ERROR = 1000 };

/* The times for which a step moves the position, and the momentum before and after that. */
struct leapfrog {
    double drift, kick;
};

/* With sin(angle) and tan(angle / 2), in place of angle and angle / 2, a leapfrog step turns a
 * standard normal by exactly that angle and loses no energy. Only a target's departure from the
 * normal then limits the step, whatever the dimension. The angle is at most a quarter turn either
 * way. */
struct leapfrog leapfrog_by(double angle);

/* Give an evaluated position a new momentum, and its energy. */
void leapfrog_launch(const struct kernel *kernel, struct position *position, struct random *random);

/* The positions may be the same. The energy is infinite where there is no density. */
void leapfrog_take(struct kernel *kernel, struct leapfrog leapfrog, const struct position *from,
                   struct position *to);

#endif
