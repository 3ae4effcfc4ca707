/* The generalised Pareto fit to a tail, after Vehtari, Simpson, Gelman, Yao and Gabry (2024). */
#ifndef STATS_PARETO_H
#define STATS_PARETO_H

#include <stddef.h>

enum { PARETO_SHORTEST_TAIL = 5 };

struct pareto {
    double k, sigma;
};

/* How many of n draws make the tail, if each is worth r_eff independent ones. */
size_t pareto_tail_length(size_t n, double r_eff);

/* Fit to the amounts, in increasing order, by which the tail exceeds its cutoff. Both results are
 * NaN if there are fewer than five, or too many are tied. */
struct pareto pareto_fit(size_t n, const double *excesses);

#endif
