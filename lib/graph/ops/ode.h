/* The solution of differential equations from time 0, at given times in each of several series. */
#ifndef GRAPH_OPS_ODE_H
#define GRAPH_OPS_ODE_H

#include "graph/op.h"

/* A number for series s: values[first + stride * s]. */
struct by_series {
    size_t first, stride;
};

/* What the slopes read after the states, each with an item for every lane. The second is some time
 * between the events on either side, by which comparisons are decided. */
enum { ODE_TIME, ODE_MIDDLE, ODE_COEFFICIENTS };

/* The op's detail. Its values are those of each state in turn, at every point. */
struct ode {
    size_t n_states, n_lanes, n_coefficients, n_events, n_series, n_points;
    const struct program *slopes; /* a result for each state, and a row for each lane */
    bool reads_time;
    struct by_series *coefficients, *starts;

    /* A time at which the slopes may change at once, or a state gains an amount. */
    struct ode_event {
        struct by_series time, amount;
        size_t state; /* or NONE */
    } * events;

    struct ode_series {
        size_t first, end; /* its points */
    } * series;
    const double *times; /* of the points, which increase in each series */
    size_t first;        /* of its values */
};

extern const struct op_type ode_op;

/* How many lanes suit so many series. */
size_t ode_count_lanes(size_t n_series);

#endif
