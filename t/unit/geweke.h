/* A joint-distribution test of a Markov move, after Geweke (2004).
 *
 * Start from a draw of parameters and data from the model. A sweep that keeps the posterior keeps
 * that joint distribution, and so does drawing the data again; so however often the two alternate,
 * every statistic keeps its expectation. Independent chains give the error exactly, whether or not
 * they mix. */
#ifndef UNIT_GEWEKE_H
#define UNIT_GEWEKE_H

#include "expect.h"

struct geweke {
    size_t n_chains;          /* a hundred or more */
    size_t n_sweeps;          /* in each: enough for a fault to build up */
    const char *const *names; /* of the statistics; ends with NULL */

    /* These all act on one state, which the context holds. */
    void (*draw_prior)(void *context, struct random *random);
    void (*draw_data)(void *context, struct random *random); /* given the parameters */
    void (*sweep)(void *context, struct random *random);     /* given the data */
    void (*measure)(void *context, double *statistics);      /* whose tails should be light */
    void *context;
};

/* Expect each statistic to have the same mean after the sweeps as in direct draws. */
void geweke_expect(struct trial *t, const struct geweke *geweke);

#endif
