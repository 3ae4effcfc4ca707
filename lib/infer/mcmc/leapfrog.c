#include "infer/mcmc/leapfrog.h"

#include "num/vector.h"

#include <math.h>

enum { MOST_HALVINGS = 5 };

/* A change in energy this large makes a step too rough. */
static const double ROUGH = 1.5;

struct dynamics dynamics_new(struct arena *arena, size_t dimension, struct reparam *reparam)
{
    return (struct dynamics){dimension,
                             reparam,
                             metric_new(arena, dimension),
                             state_new(arena, dimension),
                             state_new(arena, dimension),
                             arena_vector(arena, dimension)};
}

struct state state_new(struct arena *arena, size_t dimension)
{
    return (struct state){0, 0, arena_vector(arena, dimension), arena_vector(arena, dimension),
                          arena_vector(arena, dimension)};
}

void state_copy_place(size_t dimension, const struct state *from, struct state *to)
{
    to->log_density = from->log_density;
    to->energy = from->energy;
    vector_copy(dimension, from->position, to->position);
    vector_copy(dimension, from->gradient, to->gradient);
}

void dynamics_evaluate(struct dynamics *dynamics, struct state *state)
{
    state->log_density = reparam_log_density(dynamics->reparam, state->position, state->gradient);
    metric_apply_transposed(&dynamics->metric, state->gradient);
}

void dynamics_set_energy(const struct dynamics *dynamics, struct state *state)
{
    double energy =
        vector_dot(dynamics->dimension, state->momentum, state->momentum) / 2 - state->log_density;
    state->energy = isfinite(energy) ? energy : INFINITY;
}

struct leapfrog leapfrog_by(double angle)
{
    return (struct leapfrog){angle, sin(angle), tan(angle / 2)};
}

struct leapfrog leapfrog_reversed(struct leapfrog leapfrog)
{
    return (struct leapfrog){-leapfrog.angle, -leapfrog.drift, -leapfrog.kick};
}

/* The states may be the same. */
static void take_leapfrog(struct dynamics *dynamics, struct leapfrog leapfrog,
                          const struct state *from, struct state *to)
{
    size_t d = dynamics->dimension;
    vector_add_scaled(d, from->momentum, leapfrog.kick, from->gradient, to->momentum);
    vector_copy(d, to->momentum, dynamics->velocity);
    metric_apply(&dynamics->metric, dynamics->velocity);
    vector_add_scaled(d, from->position, leapfrog.drift, dynamics->velocity, to->position);
    dynamics_evaluate(dynamics, to);
    vector_axpy(d, leapfrog.kick, to->gradient, to->momentum);
    dynamics_set_energy(dynamics, to);
}

/* Cover an angle in 2^halvings leapfrog steps, and say whether that was smooth. */
static bool cover(struct dynamics *dynamics, struct leapfrog whole, int halvings,
                  const struct state *from, struct state *to, size_t *n_leapfrogs)
{
    struct leapfrog leapfrog = halvings ? leapfrog_by(ldexp(whole.angle, -halvings)) : whole;
    for (int i = 0; i < 1 << halvings && (!i || isfinite(to->energy)); i++, ++*n_leapfrogs)
        take_leapfrog(dynamics, leapfrog, i ? to : from, to);
    return fabs(to->energy - from->energy) <= ROUGH;
}

struct step_result dynamics_step(struct dynamics *dynamics, struct leapfrog leapfrog,
                                 struct state *state)
{
    struct step_result step = {.reversible = true};
    int halvings = 0;
    while (!cover(dynamics, leapfrog, halvings, state, &dynamics->trial, &step.n_leapfrogs) &&
           halvings < MOST_HALVINGS)
        halvings++;

    struct state reached = dynamics->trial;
    dynamics->trial = *state;
    *state = reached;

    /* The way back must need just as many halvings. */
    struct leapfrog back = leapfrog_reversed(leapfrog);
    for (int fewer = 0; fewer < halvings && step.reversible && isfinite(state->energy); fewer++)
        step.reversible = !cover(dynamics, back, fewer, state, &dynamics->check, &step.n_leapfrogs);
    return step;
}
