/* One Markov chain: its kernel, its coordinates and where it is. */
#ifndef INFER_MCMC_CHAIN_H
#define INFER_MCMC_CHAIN_H

#include "infer/mcmc/independence.h"
#include "infer/transform/reparam.h"
#include "infer/transform/subtarget.h"

struct chain {
    struct subtarget *subtarget; /* whose point is where the chain starts, and what it shows */
    struct reparam *reparam;     /* the kernel's coordinates; or NULL for the subtarget's own */
    struct random *random;
    struct kernel *kernel;
    struct proposer *proposer; /* for the coordinates that the subtarget holds; or NULL */
    struct position position;
    size_t repeats; /* steps in an iteration */
    bool has_mode, fits_metric;
};

/* Before it starts, move its point off the reparameterisation's mode, further than a draw would in
 * the leading coordinates, so that the chains begin apart. */
void chain_scatter(struct chain *chain, double spread);

/* With the first three members set. The reparameterisation is dropped if the kernel must do without
 * it. False if there is no density at the start. */
bool chain_start(struct arena *arena, struct chain *chain, const struct kernel_type *type,
                 const struct kernel_options *options);

/* Fit the kernel's own state to its centre and metric. */
void chain_plan(struct chain *chain);

/* The last move, with the evaluations and the trouble of those before it. */
struct move move_after(struct move before, struct move last);

/* Make `count` iterations, and report them so, with their mean acceptance. */
struct move chain_advance(struct chain *chain, size_t count);

/* Set the subtarget's point to where the chain is, and return the target's log density there; and
 * the reverse. */
double chain_show(struct chain *chain);
void chain_take_point(struct chain *chain);

#endif
