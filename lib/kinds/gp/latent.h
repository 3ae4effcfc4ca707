/* The posterior of the latent function, given the hyperparameters.
 *
 * Every case is a regression with a noise variance for each row. For a classifier the targets and
 * the noise are those of its sites (Rasmussen and Williams 2006, sections 3.4 and 3.6). The
 * constant mean is integrated out apart from the kernel, so that a vague prior costs no digits
 * (2.7). */
#ifndef KINDS_GP_LATENT_H
#define KINDS_GP_LATENT_H

#include "infer/vi/ep.h"
#include "kinds/gp/solver.h"

enum latent_method { LATENT_EXACT, LATENT_EP, LATENT_LAPLACE };

/* A normal, whose variance may be zero or infinite. */
struct normal {
    double mean, variance;
};

/* Start with the first four members, and the solver as solver_allocate wants it. */
struct latent {
    enum latent_method method;
    struct binary_outcomes outcomes; /* whose `successes` are the response of any method */
    struct normal prior;             /* of the constant mean */
    struct solver solver;

    double sigma, nugget;
    double noise;        /* sigma^2, kept above the nugget; or 0 for a classifier */
    struct normal level; /* the constant mean, given the data */
    double *targets;
    double *weights, *pulls; /* A^-1 (targets - level), and right after it A^-1 1 */
    double *scratch;
    struct ep_sites sites;
    bool spent; /* the factorisation */

    /* A classifier may start from its last sites, if those had settled. The last digits then depend
     * on the order of the calls, so this is for a search on one thread. */
    bool remembers, settled;
};

void latent_allocate(struct arena *arena, struct latent *latent);

/* Condition on the data with the solver's present parameters and points, and return the log
 * marginal likelihood, or NaN. The rest are about that result. */
double latent_find(struct latent *latent, double sigma);

/* Add its partials in the logs of the kernel's parameters, and return that in log sigma. */
double latent_backward(struct latent *latent, double *partials);

/* The latent value of each fitted row, given all the other rows. */
void latent_leave_out(struct latent *latent, double *means, double *variances);

/* Latent values given all the data: means + slopes (level - its mean) + a draw from the spread. */
struct outlook {
    double *means, *slopes; /* one array, twice as long as there are points */
    struct spread spread;
};

/* Of some fitted rows; and of the new points, where only the margins are right unless `joint`. */
void latent_smooth(struct latent *latent, size_t first, size_t count, struct outlook *outlook);
void latent_forecast(struct latent *latent, bool joint, struct outlook *outlook);

#endif
