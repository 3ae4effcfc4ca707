/* Roots, minima and integrals of a function of one variable. */
#ifndef NUM_SCALAR_H
#define NUM_SCALAR_H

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

/* The integral from the first cut to the last. At most 200 cuts increase, and f is best smooth
 * between them; it may be singular at one. NaN if the integral does not settle. */
double scalar_integral(struct scalar_function f, size_t n_cuts, const double *cuts);

#endif
