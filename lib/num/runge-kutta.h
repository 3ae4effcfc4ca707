/* Adaptive Runge-Kutta steps for several copies of one system of differential equations, and the
 * exact derivatives of those steps. Each copy is a lane, with a time and a step of its own. State k
 * of lane l is item k * n_lanes + l of an array.
 *
 * Steps are Dormand and Prince's until some lane proves stiff, and from then on implicit. */
#ifndef NUM_RUNGE_KUTTA_H
#define NUM_RUNGE_KUTTA_H

#include "base/arena.h"

#include <stdbool.h>

enum { MOST_LANES = 32 };

struct ode_system {
    size_t n_states, n_lanes;
    double *point; /* the states and then the time, which the solver sets before each call */
    void (*slope)(void *context, double *slopes);

    /* The weights times the Jacobian of the last slopes, in the states. If they `count`, the system
     * also adds that in its parameters to their partials. */
    void (*pull_back)(void *context, const double *weights, bool count, double *partials);
    void *context;
};

struct ode_lane {
    double time, goal, horizon; /* it stops at the goal, and has none beyond the horizon */
    double step, longest_step;
    size_t n_tries, n_stiff; /* towards this goal; and steps that only stability kept short */
};

struct ode_solver {
    struct arena *arena;
    struct ode_system system;
    struct ode_lane lanes[MOST_LANES];
    double *states, *slopes; /* at each lane's time; NaN once it has no solution */
    double *peaks;           /* the greatest size of each state so far */
    bool is_stiff;
    size_t n_steps; /* that are on record; set it to 0 to forget them */
    struct ode_solver_room *room;
};

struct ode_solver *ode_solver_new(struct arena *arena, struct ode_system system);

/* Start at time 0 from the states, with lanes that have a horizon and a longest step. */
void ode_solver_start(struct ode_solver *solver);

/* Find the slopes again, after a change to the states or to the system. */
void ode_solver_refresh(struct ode_solver *solver);

/* Step until some lane that was short of its goal has reached it. */
void ode_solver_advance(struct ode_solver *solver);

/* From the partials of a total in the states after a recorded step, to those before it. */
void ode_solver_pull_back(struct ode_solver *solver, size_t step, double *partials);

#endif
