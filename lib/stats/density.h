/* The shape of a sample: its distribution function, its bulk, and a smooth density. */
#ifndef STATS_DENSITY_H
#define STATS_DENSITY_H

#include "base/arena.h"

#include <stdbool.h>

struct empirical {
    size_t n;
    double *x;          /* in increasing order */
    double *below;      /* the share of the weight before each value, and then 1 */
    double n_effective; /* Kish's */
    bool whole;         /* every value is */
};

/* Of the values that are finite and have some weight, which may be none. Weights may be NULL. */
struct empirical empirical_new(struct arena *arena, size_t n, const double *x,
                               const double *weights);

/* The share of the weight on values that are less than x. The rest need at least one value. */
double empirical_below(const struct empirical *sample, double x);

/* The least value that has this share at or below it. */
double empirical_quantile(const struct empirical *sample, double p);

/* The range without any long, thin tail that would dwarf the rest. A distant mode stays in it. */
void empirical_bulk(const struct empirical *sample, double ends[2]);

enum { DENSITY_CELLS = 512 };

/* A Gaussian kernel estimate at the middles of equal cells between two different ends. It is
 * reflected there, so that it is right at a bound and puts no mass beyond. */
void empirical_density(const struct empirical *sample, const double ends[2], double least_bandwidth,
                       double density[DENSITY_CELLS]);

#endif
