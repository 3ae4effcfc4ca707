/* The trapezoidal rule, on one even grid for all kinds. A pass takes every n-th node of it, and the
 * passes double in number until the new half agrees with the old. The error of both together is
 * then about the square of their difference (Trefethen and Weideman 2014). */
#include "plan/quadrature.h"

#include "base/simd.h"
#include "graph/rows.h"
#include "num/special.h"
#include "num/vector.h"

enum { NODES = QUADRATURE_NODES, MOST_PASSES = 1 << 10, MOST_WIDENINGS = 6 };

static const double AGREEMENT = 1e-4;
static const double NEGLIGIBLE = 1e-9; /* the share of an end of the grid */

struct quadrature_state {
    const struct quadrature *quadrature;
    struct arena *arena;
    struct graph_state state; /* the caller's arrays, under the graph below */
    struct graph graph;
    struct rows rows;
    double *terms; /* of those rows: their log likelihoods, and then their weights */

    double precision, spacing; /* the second is that within a pass */
    size_t n_passes, room;
    double *logs, *shares; /* by pass, kind and node: the integrand, and that over its greatest */
    double *tops, *sums, *halves, *ends; /* by kind; the third is the sum of the earlier passes */
    double *masses;                      /* room for a kind's, in order */
};

struct quadrature_state *quadrature_state_new(struct arena *arena,
                                              const struct quadrature *quadrature,
                                              const struct graph_state *state)
{
    size_t n = quadrature->n_kinds;
    struct quadrature_state *own = NEW(arena, struct quadrature_state, 1);
    *own =
        (struct quadrature_state){quadrature,
                                  arena,
                                  *state,
                                  *quadrature->graph,
                                  *quadrature->graph->rows,
                                  arena_vector(arena, quadrature->graph->rows->likelihood.n_rows),
                                  .tops = arena_vector(arena, n),
                                  .sums = arena_vector(arena, n),
                                  .halves = arena_vector(arena, n),
                                  .ends = arena_vector(arena, n)};
    own->state.graph = &own->graph;
    own->graph.rows = &own->rows;
    own->rows.likelihood.weights = own->terms;
    return own;
}

/* 0, 1/2, 1/4, 3/4, 1/8 and so on: the bits reversed. */
static double offset_of(size_t pass)
{
    double offset = 0, bit = 0.5;
    for (; pass; pass /= 2, bit /= 2)
        offset += (double)(pass % 2) * bit;
    return offset;
}

static double node_at(const struct quadrature_state *own, double offset, size_t k)
{
    return own->spacing * ((double)k - NODES / 2.0 + offset);
}

static const double *set_nodes(struct quadrature_state *own, size_t pass)
{
    double *nodes = own->state.values + own->quadrature->first, offset = offset_of(pass);
    for (size_t k = 0; k < NODES; k++)
        nodes[k] = node_at(own, offset, k);
    return nodes;
}

static size_t cell_of(const struct quadrature_state *own, size_t pass, size_t kind)
{
    return (pass * own->quadrature->n_kinds + kind) * NODES;
}

INLINE void add_nodes(double weight, const double *x, double *sums)
{
    SIMD
    for (size_t k = 0; k < NODES; k++)
        sums[k] += weight * x[k];
}

static void add_pass(struct quadrature_state *own)
{
    const struct quadrature *quadrature = own->quadrature;
    size_t pass = own->n_passes++;
    const double *nodes = set_nodes(own, pass);
    for (size_t kind = 0; kind < quadrature->n_kinds; kind++)
        for (size_t k = 0; k < NODES; k++)
            own->logs[cell_of(own, pass, kind) + k] = -own->precision * nodes[k] * nodes[k] / 2;
    const struct likelihood *likelihood = &quadrature->graph->rows->likelihood;
    for (size_t first = 0; first < likelihood->n_rows; first += BLOCK) {
        size_t count = MIN(BLOCK, likelihood->n_rows - first);
        rows_predict(&own->state, first, count);
        likelihood_evaluate(likelihood, first, count, own->state.operands, own->terms + first);
    }
    for (const struct kind_row *link = quadrature->links;
         link < quadrature->links + quadrature->n_links; link++)
        add_nodes(link->weight, own->terms + (size_t)link->class * NODES,
                  own->logs + cell_of(own, pass, link->kind));
}

static void sum_kind(struct quadrature_state *own, size_t kind)
{
    double tops[NODES], sums[NODES] = {0}, top = -INFINITY;
    for (size_t pass = 0; pass < own->n_passes; pass++) {
        const double *logs = own->logs + cell_of(own, pass, kind);
        SIMD
        for (size_t k = 0; k < NODES; k++)
            tops[k] = pass && tops[k] > logs[k] ? tops[k] : logs[k];
    }
    for (size_t k = 0; k < NODES; k++)
        top = MAX(top, tops[k]);
    for (size_t pass = 0; pass < own->n_passes; pass++) {
        const double *logs = own->logs + cell_of(own, pass, kind);
        double *shares = own->shares + cell_of(own, pass, kind);
        if (2 * pass == own->n_passes)
            own->halves[kind] = vector_sum(NODES, sums);
        SIMD
        for (size_t k = 0; k < NODES; k++)
            sums[k] += shares[k] = exp_minus_abs(logs[k] - top);
    }
    double sum = vector_sum(NODES, sums);
    own->tops[kind] = top;
    own->sums[kind] = sum;
    own->ends[kind] = own->shares[cell_of(own, 0, kind)] +
                      own->shares[cell_of(own, own->n_passes - 1, kind) + NODES - 1];
}

static void double_passes(struct quadrature_state *own)
{
    size_t wanted = MAX(2 * own->n_passes, 2);
    if (wanted > own->room) {
        own->room = wanted;
        own->logs = arena_resize(own->arena, own->logs, cell_of(own, wanted, 0), sizeof(double));
        own->shares =
            arena_resize(own->arena, own->shares, cell_of(own, wanted, 0), sizeof(double));
        own->masses = arena_resize(own->arena, own->masses, 2 * wanted * NODES, sizeof(double));
    }
    while (own->n_passes < wanted)
        add_pass(own);
    for (size_t kind = 0; kind < own->quadrature->n_kinds; kind++)
        sum_kind(own, kind);
}

/* False if no grid will do: only far out, where a likelihood is zero or all but a point. */
static bool find_grid(struct quadrature_state *own)
{
    own->spacing = 1 / sqrt(own->precision);
    own->n_passes = 0;
    for (int widenings = 0; own->n_passes < MOST_PASSES && widenings <= MOST_WIDENINGS;) {
        double_passes(own);
        bool agree = true, wide = true;
        for (size_t kind = 0; kind < own->quadrature->n_kinds; kind++) {
            if (!isfinite(own->tops[kind]))
                return false;
            agree &= fabs(2 * own->halves[kind] - own->sums[kind]) <= AGREEMENT * own->sums[kind];
            wide &= own->ends[kind] * (double)own->n_passes <= NEGLIGIBLE * own->sums[kind];
        }
        if (agree && wide)
            return true;
        if (!wide) {
            own->spacing *= 2;
            own->n_passes = 0;
            widenings++;
        }
    }
    return false;
}

static void set_means(struct quadrature_state *own, double *effects)
{
    const struct quadrature *quadrature = own->quadrature;
    double *means = own->ends;
    vector_fill(quadrature->n_kinds, 0, means);
    for (size_t pass = 0; pass < own->n_passes; pass++) {
        const double *nodes = set_nodes(own, pass);
        for (size_t kind = 0; kind < quadrature->n_kinds; kind++)
            means[kind] +=
                vector_dot(NODES, nodes, own->shares + cell_of(own, pass, kind)) / own->sums[kind];
    }
    for (size_t kind = 0; kind < quadrature->n_kinds; kind++)
        for (size_t i = quadrature->starts[kind]; i < quadrature->starts[kind + 1]; i++)
            effects[quadrature->members[i]] = means[kind];
}

/* The log density is taken as straight between nodes. For a normal that only adds a ripple of the
 * grid's period, which moves no moment. */
static void draw_kind(struct quadrature_state *own, size_t kind, struct random *random,
                      double *effects)
{
    size_t n = own->n_passes * NODES;
    double *below = own->masses, *heights = below + n, step = own->spacing / (double)own->n_passes;
    for (size_t pass = 0; pass < own->n_passes; pass++)
        for (size_t k = 0, at = (size_t)(offset_of(pass) * (double)own->n_passes); k < NODES; k++)
            heights[k * own->n_passes + at] = own->shares[cell_of(own, pass, kind) + k] + DBL_MIN;
    below[0] = 0;
    for (size_t j = 1; j < n; j++) {
        double rate = log(heights[j] / heights[j - 1]);
        below[j] =
            below[j - 1] + (fabs(rate) > 1e-8 ? (heights[j] - heights[j - 1]) / rate : heights[j]);
    }
    for (size_t i = own->quadrature->starts[kind]; i < own->quadrature->starts[kind + 1]; i++) {
        double wanted = below[n - 1] * random_uniform(random);
        size_t j = MAX(vector_count_below(n, below, wanted), 1) - 1;
        double share = (wanted - below[j]) / (below[j + 1] - below[j]),
               ratio = heights[j + 1] / heights[j];
        share = fabs(ratio - 1) > 1e-8 ? log(1 + share * (ratio - 1)) / log(ratio) : share;
        effects[own->quadrature->members[i]] = node_at(own, 0, 0) + step * ((double)j + share);
    }
}

static double size_of_kind(const struct quadrature *quadrature, size_t kind)
{
    return (double)(quadrature->starts[kind + 1] - quadrature->starts[kind]);
}

double quadrature_set(struct quadrature_state *own, struct random *random)
{
    const struct quadrature *quadrature = own->quadrature;
    double *effects = own->state.values + quadrature->first, total = 0;
    own->precision = quadrature->prior.weight * own->state.slots[quadrature->prior.slot];
    rows_start(&own->state);
    if (!find_grid(own))
        return -INFINITY;
    for (size_t kind = 0; kind < quadrature->n_kinds; kind++)
        total += size_of_kind(quadrature, kind) *
                 (own->tops[kind] + log(own->sums[kind] * own->spacing / (double)own->n_passes));
    if (!random) {
        set_means(own, effects);
        return total;
    }
    double_passes(own);
    for (size_t kind = 0; kind < quadrature->n_kinds; kind++)
        draw_kind(own, kind, random, effects);
    return total;
}

/* Fisher's identity: the partials at each node, weighted by its posterior. */
void quadrature_backward(struct quadrature_state *own)
{
    const struct quadrature *quadrature = own->quadrature;
    double *effects = own->state.values + quadrature->first, kept[NODES], squares = 0;
    vector_copy(NODES, effects, kept);
    for (size_t pass = 0; pass < own->n_passes; pass++) {
        const double *nodes = set_nodes(own, pass);
        for (size_t kind = 0; kind < quadrature->n_kinds; kind++) {
            double *shares = own->shares + cell_of(own, pass, kind);
            vector_scale(NODES, size_of_kind(quadrature, kind) / own->sums[kind], shares);
            for (size_t k = 0; k < NODES; k++)
                squares += shares[k] * nodes[k] * nodes[k];
        }
        vector_fill(own->rows.likelihood.n_rows, 0, own->terms);
        for (const struct kind_row *link = quadrature->links;
             link < quadrature->links + quadrature->n_links; link++)
            add_nodes(link->weight, own->shares + cell_of(own, pass, link->kind),
                      own->terms + (size_t)link->class * NODES);
        rows_log_likelihood(&own->state);
    }
    vector_copy(NODES, kept, effects);
    own->state.slot_partials[quadrature->prior.slot] -= quadrature->prior.weight * squares / 2;
}
