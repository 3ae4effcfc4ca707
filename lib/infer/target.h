/* A density over unconstrained coordinates: all that a sampler knows of a model. */
#ifndef INFER_TARGET_H
#define INFER_TARGET_H

#include "base/arena.h"
#include "base/random.h"

#include <stdbool.h>

/* Some of the blocks of BLOCK rows: the one numbered `first`, and then one after each `skip`. */
struct batch {
    size_t first, skip;
    bool value_only; /* the gradient may be left wrong */
    bool holds_slow; /* and so may its slow coordinates */
};

#define ALL_ROWS ((struct batch){.first = 0})
#define NO_ROWS ((struct batch){.first = UINT32_MAX})

struct binary_rows; /* see infer/vi/ep.h */

/* Coordinates first, first + stride, ..., which are independent given all the others. */
struct independent_block {
    size_t first, stride, count;
};

/* A model's own ideas of where a mode could be. It is given the best one so far, and n points as
 * rows that have been scattered about the centre, and may change any of their coordinates. */
struct guesser {
    const void *model;
    void (*improve)(const void *model, const double *mode, size_t n, struct random *random,
                    double *points); /* or NULL */
};

/* Overlapping parts of a target, each a small target of its own given the rest, with slow
 * coordinates. A chain has a state, and targets whose densities follow that. */
struct blocks {
    size_t count;
    void *(*state_new)(const struct blocks *blocks, struct arena *arena,
                       const double *x); /* at the whole's x */
    const struct target *(*target)(void *state, size_t k);

    /* With one of block k's workspaces: make its density that given the state, and set x to its
     * point there; and move the state to x, drawing what the block integrates out. */
    void (*condition)(void *state, size_t k, void *workspace, double *x);
    void (*absorb)(void *state, size_t k, void *workspace, const double *x, struct random *random);

    /* With one of the whole's: set x to the state's point, and return its log density. */
    double (*show)(void *state, void *workspace, double *x);
};

struct target {
    size_t dimension;

    /* The first n_unscaled coordinates may have any scale and skew. The model has made the rest
     * roughly standard normal, but of those the next n_coupled may be strongly correlated with
     * others. */
    size_t n_unscaled, n_coupled;

    /* Among that rest, and never jumped. Their shapes can be had all at once; see
     * infer/transform/effect-warp.h. */
    size_t n_independent_blocks;
    const struct independent_block *independent_blocks;

    /* Searches start at random within centre +- spread. */
    const double *centre, *spread;
    struct guesser guesser;
    bool has_false_mode; /* a spike with no mass, which a climb must not follow; see
                            infer/mode/blur.h */

    /* The density has steps in the last n_stepped coordinates, so its gradient there misleads.
     * Their spread is that of their prior. Never beside a jump. */
    size_t n_stepped;

    /* A workspace belongs to one thread. The log density is minus infinity or NaN where there is
     * no density, and the gradient then means nothing. */
    const void *model;
    void *(*workspace_new)(const void *model, struct arena *arena);
    double (*log_density)(void *workspace, const double *x, double *gradient);

    /* The part of it that comes from mapping bounded parameters to the line; or NULL. */
    double (*log_jacobian)(void *workspace, const double *x, double *gradient);
    bool
        has_effects; /* given their scales, so the density's shape depends on how they are scaled */

    /* The log density with only a batch's share of the likelihood of n_rows; or NULL. */
    double (*batch_density)(void *workspace, struct batch batch, const double *x, double *gradient);
    size_t n_rows;

    /* A workspace is slow to follow a change in the first n_slow coordinates, and to find their
     * partials. 0 unless that is much of the density's cost. The batch is then of all rows. */
    size_t n_slow;
    struct slow_costs {
        double change, gradient, draw; /* the last is of making and writing one; each is about
 a nanosecond a unit */
    } slow_costs;
    double (*slow_density)(void *workspace, struct batch batch, const double *x, double *gradient);

    /* Where sweeps would be faster than paths; or NULL. It too may return NULL. */
    const struct blocks *(*find_blocks)(const void *model, struct arena *arena);

    /* For a binary regression whose prior is normal in these coordinates; or NULL. */
    void (*binary_rows)(void *workspace, struct arena *arena, struct binary_rows *rows);

    bool log_concave; /* known to be, so that there is no second mode */
    bool has_twins;   /* countless modes that say the same, as a network's do; none is sought */
    double row_cost;  /* as a multiple of a row of a regression, if it is far more; or 0 */

    /* What of the last density's cost varies from point to point, in such rows; or NULL. */
    double (*work)(void *workspace);

    /* A move of the model's own that keeps the density, to be made between paths; or NULL. It is
     * enough for the last n_jumped coordinates, which paths may then hold fixed. */
    void (*jump)(void *workspace, double *x, struct random *random);
    size_t n_jumped;
};

/* The start of another density on the same coordinates, and of much the same shape. */
struct target target_like(const struct target *target);

/* The log density alone, as cheaply as it can be had. The gradient is scratch. */
double target_height(const struct target *target, void *workspace, const double *x,
                     double *gradient);

/* Of a gradient over so many rows, as rows of a regression. */
double target_cost(const struct target *target, size_t n_rows);

/* A random point within a multiple of the target's spread. */
void target_scatter(const struct target *target, double spread, struct random *random, double *x);

#endif
