/* Roots, minima and integrals of a function of one variable. */
#ifndef NUM_SCALAR_H
#define NUM_SCALAR_H

#include <stdbool.h>
#include <stddef.h>

struct scalar_function {
    double (*at)(double x, void *context);
    void *context;
};

/* Where f changes sign between the ends, by Brent's method; NaN if it does not. */
double scalar_root(struct scalar_function f, double lower, double upper);

/* The same without ends: search outward from 0, as far as the logs of doubles go, and then to the
 * last digit. f may have steps and plateaus, and may be NaN over part of the line. */
double scalar_crossing(struct scalar_function f);

/* The root of an increasing residual, which is scaled so that 1 is a large one, by Newton's method
 * kept within the ends. The upper end may be infinite if the lower is not negative. From a guess
 * that is good to seven digits it takes one evaluation. */
double scalar_newton(double (*residual)(double x, void *context, double *slope), void *context,
                     double lower, double upper, double guess);

struct extremum {
    double at, value;
};

/* The least of the values, and of equal ones the first; at NaN if none is below infinity. */
struct extremum extremum_among(size_t count, const double *points, const double *values);

/* The least of `best` and of f, which is sought at the increasing points, where it has these
 * values, and then within each dip among them that might go lower. */
struct extremum scalar_minimum(struct scalar_function f, size_t count, const double *points,
                               const double *values, struct extremum best);

/* The way down one such dip, a step at a time, for a caller that evaluates many at once. */
struct descent {
    struct extremum best;

    /* The rest is private. */
    struct extremum second, third, lower, upper;
    double step, step_before, resolution;
};

/* Start on the first dip, from point *next on, that might go below `best`. False if none is left.
 */
bool descent_find(struct descent *descent, size_t count, const double *points, const double *values,
                  size_t *next, double best);

/* Where the value is wanted next; NaN at the bottom. */
double descent_propose(struct descent *descent);
void descent_take(struct descent *descent, struct extremum trial);

enum { MOST_CUTS = 200 };

/* The integral from the first cut to the last. At most MOST_CUTS cuts increase, and f is best
 * smooth between them; it may be singular at one. NaN if the integral does not settle. */
double scalar_integral(struct scalar_function f, size_t n_cuts, const double *cuts);

/* The same for a function that takes up to INTEGRAL_NODES points at a time. */
enum { INTEGRAL_NODES = 33 };

struct scalar_batch {
    void (*at)(size_t count, const double *x, double *values, void *context);
    void *context;
};

double scalar_batch_integral(struct scalar_batch f, size_t n_cuts, const double *cuts);

/* The same over a line or a ray, whose bulk is likely between the cuts. Each of the two `limits` is
 * as far beyond them as f can be worked out; or the cut itself, if the range ends there. f may
 * overflow sooner. From there on a tail that falls at a steady rate is summed, and one that does
 * not fall makes the integral infinite. Otherwise, if it matters, the result is NaN. */
double scalar_open_integral(struct scalar_batch f, size_t n_cuts, const double *cuts,
                            const double limits[2]);

/* A function as a batch, which borrows it. */
struct scalar_batch scalar_as_batch(struct scalar_function *f);

#endif
