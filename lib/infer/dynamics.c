#include "infer/dynamics.h"

#include "num/vector.h"

#include <math.h>

struct dynamics dynamics_new(struct arena *arena, size_t dimension, struct chart *chart)
{
    return (struct dynamics){dimension, chart, metric_new(arena, dimension),
                             arena_vector(arena, dimension)};
}

struct state state_new(struct arena *arena, size_t dimension)
{
    return (struct state){0, arena_vector(arena, dimension), arena_vector(arena, dimension),
                          arena_vector(arena, dimension)};
}

void state_copy_place(size_t dimension, const struct state *from, struct state *to)
{
    to->log_density = from->log_density;
    vector_copy(dimension, from->position, to->position);
    vector_copy(dimension, from->gradient, to->gradient);
}

void dynamics_evaluate(struct dynamics *dynamics, struct state *state)
{
    state->log_density = chart_log_density(dynamics->chart, state->position, state->gradient);
    metric_apply_transposed(&dynamics->metric, state->gradient);
}

struct leap leap_by(double angle)
{
    return (struct leap){sin(angle), tan(angle / 2)};
}

double dynamics_leap(struct dynamics *dynamics, struct leap leap, struct state *state)
{
    size_t d = dynamics->dimension;
    vector_axpy(d, leap.kick, state->gradient, state->momentum);
    vector_copy(d, state->momentum, dynamics->scratch);
    metric_apply(&dynamics->metric, dynamics->scratch);
    vector_axpy(d, leap.drift, dynamics->scratch, state->position);
    dynamics_evaluate(dynamics, state);
    vector_axpy(d, leap.kick, state->gradient, state->momentum);
    return dynamics_energy(dynamics, state);
}

double dynamics_energy(const struct dynamics *dynamics, const struct state *state)
{
    double energy =
        vector_dot(dynamics->dimension, state->momentum, state->momentum) / 2 - state->log_density;
    return isfinite(energy) ? energy : INFINITY;
}
