/* Distributions of one variable that are known without draws, and their summaries. */
#ifndef MODEL_EXACT_CLOSED_H
#define MODEL_EXACT_CLOSED_H

#include "calc/distribution.h"
#include "io/header.h"
#include "model/linear-gaussian.h"
#include "num/tabulation.h"

/* The quantile is at the probability p that was asked for. */
struct closed_summary {
    double mean, sd, mode, quantile; /* NaN where there is none */
};

/* One from the table, untruncated. */
struct distribution closed_form(const char *name, double a, double b, double c);

/* The mode is known for those that can be posteriors. */
struct closed_summary closed_summarize(const struct distribution *distribution, double p);
struct closed_summary closed_constant(double value);

/* Add a `posterior` comment, which is a statement that a later model can take as a prior. */
void closed_describe(struct header *comments, const char *name,
                     const struct distribution *distribution);
void closed_describe_joint(struct header *comments, const struct strings *names, const double *mean,
                           const double *covariance);

/* [1, 2, 3], or with several rows [[1, 2], [3, 4]]. */
const char *closed_array_text(struct arena *arena, size_t n_rows, size_t n_columns,
                              const double *values);

/* x^(shape - 1) exp(-rate x), where x is a parameter to the power 1, -1 or -2. */
struct gamma_kernel {
    double shape, rate;
};

/* False if the parameter's prior is not of that form. `jeffreys` is taken to be 1 / x. */
bool gamma_kernel_of(enum prior_kind kind, const struct dist *dist, const double *arguments,
                     double power, struct gamma_kernel *kernel);

/* The parameter's distribution, which is not valid if the kernel is improper. */
struct distribution gamma_kernel_distribution(struct gamma_kernel kernel, double power);

/* The posterior of a scale, by quadrature over its unconstrained value. */
struct scale_posterior {
    struct interval range;
    struct tabulation table; /* its integral is that of the prior times the likelihood */
    double *values;          /* of the scale, at the nodes */
};

bool scale_posterior_new(struct arena *arena, const struct gaussian_scale *scale,
                         double (*log_likelihood)(void *context, double value), void *context,
                         struct scale_posterior *posterior);
double scale_posterior_quantile(const struct scale_posterior *posterior, double p);
struct closed_summary scale_posterior_summarize(const struct scale_posterior *posterior, double p);

/* A mixture of normals, with a mean and an sd at every TABULATION_STRIDE-th node. */
struct closed_summary mixture_summarize(const struct tabulation *table, const double *means,
                                        const double *sds, double p);

#endif
