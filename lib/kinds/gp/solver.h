/* Linear algebra with A = K + D, where K is the covariance of the fitted points and D is diagonal.
 *
 * There are two ways to it. The dense one factorises A. The thin one writes K as F'F plus a
 * diagonal, where F has few rows, and costs time linear in the points. It is taken if F'F alone
 * reaches K to within rounding, as for smooth kernels on few inputs, or for many duplicates. With
 * inducing points F is what they explain, and the model is FITC (Snelson and Ghahramani 2006). */
#ifndef KINDS_GP_SOLVER_H
#define KINDS_GP_SOLVER_H

#include "kinds/gp/kernel.h"

/* A normal distribution about zero: rows weighted by standard normals, plus independent parts. */
struct spread {
    size_t rank;
    double *rows; /* each as long as there are points */
    double *variances;
};

/* The sum of weights[k] v v', where v starts at vectors + k * n_fitted. */
struct squares {
    size_t count;
    const double *weights, *vectors;
};

struct solver;

struct solver_methods {
    /* Take solver->noise as D, and return log |A|, or NaN. */
    double (*factorize)(struct solver *solver);

    /* Replace v by the solution of A x = v, and return v'x. */
    double (*solve)(struct solver *solver, double *v);

    /* The covariances of the new points with each of `count` vectors of weights on the fitted ones,
     * and those points' spread given the fitted ones. Unless `joint`, only its margins are right.
     */
    void (*forecast)(struct solver *solver, size_t count, const double *weights, double *products,
                     bool joint, struct spread *spread);

    /* The rest use up the factorisation. First, the diagonal of the inverse of A. */
    void (*precisions)(struct solver *solver, double *out);

    /* The spread of some fitted points, given them all. */
    void (*smooth)(struct solver *solver, size_t first, size_t count, struct spread *spread);

    /* With W the squares less the inverse of A, add the partials of trace(W A) / 2 in the logs of
     * the kernel's parameters, and set those in D. There must be no new points. */
    void (*backward)(struct solver *solver, const struct squares *squares, double *partials,
                     double *noise_partials);
};

/* The points are the inducing ones, then the fitted ones, then the new ones. */
struct solver {
    struct covariance_function covariance;
    size_t n_inducing, n_fitted, n_new;
    double *noise;
    double *variances; /* of every point */
    double work;       /* a running count of arithmetic, weighed by its cost */

    const struct solver_methods *methods;
    struct dense *dense;
    struct low_rank *low_rank;
};

/* Start with the first four members, and n_new as large as it will be. */
void solver_allocate(struct arena *arena, struct solver *solver);

/* Choose the methods, after the parameters or the points have changed. D will be no less than
 * `least_noise`. */
void solver_prepare(struct solver *solver, double least_noise);

/* What the two ways share. */
extern const struct solver_methods dense_methods, low_rank_methods;
struct dense *dense_new(struct arena *arena, const struct solver *solver);
struct low_rank *low_rank_new(struct arena *arena, const struct solver *solver);

/* Find F. False if the dense way would be faster. */
bool low_rank_prepare(struct solver *solver, double least_noise);

/* covariance_column, counted as work. */
void solver_column(struct solver *solver, size_t j, size_t first, size_t count, double *out);

/* The size of rounding errors in what remains of these points' variances. */
double solver_rounding(const struct solver *solver, size_t first, size_t count);

#endif
