/* Densities whose distribution functions are known, to try samplers on. */
#ifndef UNIT_KNOWNS_H
#define UNIT_KNOWNS_H

#include "expect.h"

#include "infer/mcmc/sampler.h"

struct known {
    const char *name;
    size_t dimension;
    double (*log_density)(size_t dimension, const double *x, double *gradient);
    double (*first_cdf)(double x);    /* of coordinate 0 */
    double least_ess, most_leapfrogs; /* for each draw of NUTS */
    bool is_independent_block;        /* its coordinates are independent, and the target says so */
};

enum { N_KNOWNS = 5 };

extern const struct known knowns[N_KNOWNS];

struct target known_target(struct arena *arena, const struct known *known);

struct trace *known_sample(struct trial *t, const struct known *known,
                           const struct sampler_options *options);

/* Each of several probabilities must be right within the error of the ESS that we promise. */
void expect_distribution(struct trial *t, const struct known *known,
                         const struct sampler_options *options, double least_ess);

#endif
