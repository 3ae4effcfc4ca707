/* Distributions to test, at ordinary and at extreme arguments. */
#ifndef DISTS_H
#define DISTS_H

#include "expect.h"

#include "base/text.h"
#include "dist/dist.h"

struct example {
    const char *name;
    double a[DIST_ARGUMENTS];
    bool extreme; /* beyond finite differences and quadrature */
};

static const struct example examples[] = {
    {"normal", {1.5, 2}, false},
    {"student_t", {6.5, -1, 0.7}, false},
    {"cauchy", {2, 3}, false},
    {"double_exponential", {-1, 2}, false},
    {"logistic", {0.5, 1.5}, false},
    {"gumbel", {1, 2}, false},
    {"skew_normal", {1, 2, 3}, false},
    {"skew_normal", {-1, 0.5, -0.7}, false},
    {"asym_laplace", {1, 0.6, 0.8}, false},
    {"von_mises", {0.4, 2}, false},
    {"von_mises", {-2.9, 0.3}, false},
    {"shifted_lognormal", {-0.3, 0.6, 0.4}, false},
    {"uniform", {-1, 3}, false},
    {"lognormal", {0.3, 0.6}, false},
    {"exponential", {2.5}, false},
    {"gamma", {3.5, 2}, false},
    {"gamma", {40, 0.1}, false},
    {"inv_gamma", {6, 2}, false},
    {"sqrt_inv_gamma", {4, 2}, false},
    {"chi_square", {5}, false},
    {"inv_chi_square", {11}, false},
    {"scaled_inv_chi_square", {12, 1.5}, false},
    {"weibull", {1.7, 3}, false},
    {"frechet", {6.5, 2}, false},
    {"pareto", {2, 5.5}, false},
    {"beta", {2.5, 4}, false},
    {"bernoulli", {0.3}, false},
    {"bernoulli_logit", {0.8}, false},
    {"binomial", {12, 0.35}, false},
    {"binomial", {400, 0.8}, false},
    {"binomial_logit", {25, -0.4}, false},
    {"beta_binomial", {20, 1.5, 3}, false},
    {"beta_binomial", {30000, 40, 25}, false},
    {"poisson", {3}, false},
    {"poisson", {140}, false},
    {"poisson_log", {1.2}, false},
    {"neg_binomial", {3, 0.5}, false},
    {"neg_binomial_2", {7, 1.8}, false},
    {"neg_binomial_2_log", {2, 30}, false},
    {"normal", {1e9, 1e3}, true},
    {"student_t", {1e12, 0, 1}, true},
    {"student_t", {0.6, 0, 1}, true},
    {"skew_normal", {0, 1, 500}, true},
    {"von_mises", {1, 1e4}, true},
    {"gamma", {1e6, 1}, true},
    {"gamma", {4e9, 2}, true},
    {"gamma", {0.05, 3}, true},
    {"weibull", {0.3, 1e-9}, true},
    {"beta", {241946, 251528}, true},
    {"beta", {0.5, 1e6}, true},
    {"beta", {5e8, 5e8}, true},
    {"binomial", {4e9, 0.3}, true},
    {"binomial", {1e12, 2e-12}, true},
    {"binomial_logit", {1e9, 3}, true},
    {"beta_binomial", {3e9, 2, 5}, true},
    {"beta_binomial", {50, 3e12, 1e12}, true},
    {"poisson", {6e9}, true},
    {"poisson", {1e-3}, true},
    {"poisson_log", {22}, true},
    {"neg_binomial_2", {5e9, 3}, true},
    {"neg_binomial_2", {4, 1e15}, true},
    {"neg_binomial_2", {20, 0.01}, true},
};

static const double levels[] = {1e-6, 0.03, 0.3, 0.55, 0.9, 0.9999};

static inline const struct dist *begin(struct trial *t, const struct example *e)
{
    t->subject = text_format(t->arena, "%s(%g, %g, %g)", e->name, e->a[0], e->a[1], e->a[2]);
    return dist_find(e->name);
}

#define EACH_EXAMPLE(e)                                                                            \
    for (const struct example *(e) = examples; (e) < examples + LENGTH(examples); (e)++)

static inline double at_level(const struct dist *dist, double p, const double *a)
{
    return dist_quantile(dist, log(p), a, TAIL_LOWER);
}

static inline enum domain domain_of(const struct dist *dist, size_t operand)
{
    return operand          ? dist->arguments[operand - 1].domain
           : dist->discrete ? DOMAIN_COUNT
                            : DOMAIN_REAL;
}

#endif
