/* Normal effects that are integrated out numerically. That pays where most of their groups have the
 * same rows as another, as capture histories and answers to a short test do, since each distinct
 * group then needs one integral. */
#ifndef PLAN_QUADRATURE_H
#define PLAN_QUADRATURE_H

#include "graph/graph.h"

enum { QUADRATURE_NODES = 16 };

struct quadrature {
    size_t first, count; /* the effects, among the values */
    struct entry prior;  /* the precision of each */
    size_t n_kinds;
    const uint32_t *members; /* the effects of each kind in turn */
    const size_t *starts;    /* of each kind's, and then their end */

    /* The rows of one group of each kind. */
    size_t n_links;
    const struct kind_row {
        uint32_t kind, class;
        double weight;
    } * links;

    /* It has a row for each class and node, and takes the nodes from the first effects. */
    struct graph *graph;
};

/* NULL unless the graph has such effects. */
const struct quadrature *quadrature_find(struct graph *graph);

static inline bool quadrature_has(const struct quadrature *quadrature, size_t value)
{
    return quadrature && value - quadrature->first < quadrature->count;
}

/* One thread's state. */
struct quadrature_state;

struct quadrature_state *quadrature_state_new(struct arena *arena,
                                              const struct quadrature *quadrature,
                                              const struct graph_state *state);

/* The log of the integral of the likelihood times exp(-u'Qu / 2), given the other values and the
 * slots. The effects are then drawn, or without a random stream take their means. */
double quadrature_set(struct quadrature_state *own, struct random *random);

/* After that, add its partials. */
void quadrature_backward(struct quadrature_state *own);

#endif
