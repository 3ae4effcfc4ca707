/* Estimates of each row's log predictive density when it is held out, and tables of them. */
#ifndef BDALOO_TABLE_H
#define BDALOO_TABLE_H

#include "bdaloo/stacking.h"
#include "io/report.h"

enum loo_method { LOO_PSIS, LOO_MATCHED, LOO_REFITTED, LOO_WAIC, LOO_GUESSED };

/* What does not apply is NaN. */
struct loo_point {
    double elpd;  /* of one case, with its Jacobian */
    double p;     /* how much higher that is when the case is in the fit */
    double mcse;  /* of elpd */
    double count; /* of such cases in the row: 1, but in a frequency table; 0 if it has no weight */
    double pareto_k, n_eff, r_eff;
    double guess; /* under subsampling, the cheap estimate of elpd that every row gets */
    enum loo_method method;
    bool sampled,
        certain; /* it is scored in full by chance; or for its influence, as its own guess */
};

enum measure { MEASURE_UNKNOWN, MEASURE_DENSITY, MEASURE_MASS };

/* One model's scores. */
struct pointwise {
    const char *name;
    const char *criterion; /* names the columns: "loo" gives elpd_loo, se_elpd_loo and p_loo */
    const char *unit;      /* what a label names, such as "row" or "group" */
    struct strings labels; /* by which the points of different models are matched */
    struct loo_point *points;
    double k_threshold;   /* above which a Pareto k is high */
    uint64_t fingerprint; /* of the responses; 0 if it is not known */
    enum measure measure;
    size_t overlap;      /* how many of the following points share rows with each */
    struct report extra; /* further columns of its line in the table, if any */
};

/* A point for each label, with a count of 1 and all else NaN. Call it once the labels are set. */
void pointwise_allocate(struct arena *arena, struct pointwise *pointwise);

/* Whether a point has a high k that no refit has made good. */
bool pointwise_is_doubtful(const struct pointwise *pointwise, size_t point);

/* A line for each point, led by the model's name if there are several. */
void pointwise_report(size_t n_models, const struct pointwise *models, struct report *report);

/* A line for each model, and if there are several their comparison, best first. Fails unless all
 * score the same responses. */
bool pointwise_compare(size_t n_models, const struct pointwise *models, enum weighting weighting,
                       uint64_t seed, struct report *report, struct status *status);

/* The sum of n terms, each counted so many times, and its standard error as a sample. */
struct total {
    double sum, se;
};

struct total total_of(size_t n, const double *counts, const double *terms);

#endif
