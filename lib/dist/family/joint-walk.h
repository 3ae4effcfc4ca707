/* One pass over the parts of a joint likelihood, in their order, and back if partials are wanted.
 */
#ifndef DIST_FAMILY_JOINT_WALK_H
#define DIST_FAMILY_JOINT_WALK_H

#include "dist/family/joint.h"
#include "dist/family/univariate.h"

/* A part on the rows of one likelihood. */
struct prepared {
    struct likelihood predicted; /* without a response */
    struct likelihood scored;    /* a row that lacks it is a copy of another, and weighs nothing */
    const double *counted;       /* a row's log likelihood has the part's times this */
    const double *values, *stand_ins, *latent;
};

struct tables {
    struct prepared *parts;
    const double **columns; /* of the products */
};

/* A latent part's values less their stand-ins, their slopes in their scores, and partials in both.
 */
struct latent_rows {
    double differences[BLOCK], spreads[BLOCK], pulls[BLOCK], spread_pulls[BLOCK];
};

struct walk {
    void (*visit)(struct walk *walk, size_t part, const struct operand *operands); /* or NULL */
    bool visits_hidden;
    double *out, sum;
    const double *at;
    struct random *random;   /* if the visits simulate */
    double (*scores)[BLOCK]; /* of the parts that are integrated out, which then widen nothing */
    double *values;          /* for each part's latent ones; or NULL */

    /* Set by walk_parts. */
    const struct family_rows *rows;
    const struct joint *joint;
    const struct tables *tables;
    struct latent_rows *latents;
};

/* Returns the sum that the visits leave. */
double walk_parts(const struct family_rows *rows, struct walk walk);

/* From joint-integral.c. A part's sigma, with what the latent parts in its mean add. */
struct widening {
    struct operand own;
    double sigmas[BLOCK], variances[BLOCK], logs[BLOCK], partials[BLOCK];
};

/* The first replaces the operand. */
void widen(const struct walk *walk, size_t part, struct operand *sigma, struct widening *widening);
void widen_backward(const struct walk *walk, size_t part, const struct widening *widening);

/* Turn independent normals, a row for each part, into scores given the responses. */
void condition_scores(const struct family_rows *rows, double (*scores)[BLOCK]);

#endif
