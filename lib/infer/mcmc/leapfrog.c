#include "infer/mcmc/leapfrog.h"

#include "num/vector.h"

#include <math.h>

struct leapfrog leapfrog_by(double angle)
{
    return (struct leapfrog){sin(angle), tan(angle / 2)};
}

static void set_energy(size_t d, struct position *position)
{
    double energy =
        vector_dot(d, position->momentum, position->momentum) / 2 - position->log_density;
    position->energy = isfinite(energy) ? energy : INFINITY;
}

void leapfrog_launch(const struct kernel *kernel, struct position *position, struct random *random)
{
    random_normals(random, kernel->target->dimension, position->momentum);
    set_energy(kernel->target->dimension, position);
}

void leapfrog_take(struct kernel *kernel, struct leapfrog leapfrog, const struct position *from,
                   struct position *to)
{
    size_t d = kernel->target->dimension;
    vector_add_scaled(d, from->momentum, leapfrog.kick, from->gradient, to->momentum);
    vector_copy(d, to->momentum, kernel->velocity);
    metric_apply(&kernel->metric, kernel->velocity);
    vector_add_scaled(d, from->x, leapfrog.drift, kernel->velocity, to->x);
    kernel_evaluate(kernel, to);
    vector_axpy(d, leapfrog.kick, to->gradient, to->momentum);
    set_energy(d, to);
}
