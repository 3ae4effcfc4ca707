/* Covariance functions: sums of products of a few shapes (Rasmussen and Williams 2006, chapter 4).
 *
 * Each product is multiplied by the square of an amplitude. With r^2 = sum of ((x - x') / l)^2 over
 * a factor's inputs, where l is the input's length scale, the shapes are
 *
 *     se        exp(-r^2 / 2)
 *     matern12  exp(-r)
 *     matern32  (1 + a) exp(-a), where a = sqrt(3) r
 *     matern52  (1 + a + a^2 / 3) exp(-a), where a = sqrt(5) r
 *     rq        (1 + r^2 / (2 alpha))^-alpha
 *     periodic  exp(-2 sum of (sin(pi (x - x') / period) / l)^2)
 *     linear    sum of x x' / l^2
 *     arccos    the limit of a ReLU network with `depth` hidden layers (Cho and Saul 2009)
 *
 * That network's weights and biases are independent normals about zero. A weight on an input has
 * variance 1 / l^2, every later weight 2 / width, and the bias of every hidden unit 1. The output
 * has no bias, and is multiplied by the amplitude. So k(x, x) = depth + sum of x^2 / l^2. */
#ifndef NUM_COVARIANCE_H
#define NUM_COVARIANCE_H

#include <stdbool.h>
#include <stddef.h>

enum { KERNEL_MOST_FACTORS = 16, KERNEL_MOST_TERMS = 32, KERNEL_MOST_DEPTH = 1000 };

enum kernel_shape {
    SHAPE_SE,
    SHAPE_MATERN12,
    SHAPE_MATERN32,
    SHAPE_MATERN52,
    SHAPE_RQ,
    SHAPE_PERIODIC,
    SHAPE_LINEAR, /* from here on, they depend on where the origin is */
    SHAPE_ARCCOS
};

struct kernel_factor {
    enum kernel_shape shape;
    size_t n_inputs, *inputs;
    bool shared; /* its inputs have one length scale */
    size_t depth;
    size_t lengthscales, periods, alpha; /* where each starts among the parameters */
};

struct gp_kernel {
    size_t n_factors, n_terms, n_parameters;
    struct kernel_factor factors[KERNEL_MOST_FACTORS];
    unsigned terms[KERNEL_MOST_TERMS];   /* the factors of each product, as bits */
    size_t amplitudes;                   /* where they start */
    struct kernel_parameter *parameters; /* their names, where they have any */
};

/* A kernel with values for its parameters, on some points. */
struct covariance_function {
    const struct gp_kernel *kernel;
    const double *parameters;
    const double *points; /* input k starts at points + k * stride */
    size_t stride;
};

/* Between point j and each of `count` points from `first` on; and of each with itself. */
void covariance_column(const struct covariance_function *covariance, size_t j, size_t first,
                       size_t count, double *out);
void covariance_diagonal(const struct covariance_function *covariance, size_t count, double *out);

/* Add the partials of a weighted sum of those values, in the logs of the parameters. */
void covariance_column_backward(const struct covariance_function *covariance, size_t j,
                                size_t first, size_t count, const double *weights,
                                double *partials);
void covariance_diagonal_backward(const struct covariance_function *covariance, size_t count,
                                  const double *weights, double *partials);

#endif
