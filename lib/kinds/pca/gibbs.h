/* The inference behind bdapca, for d columns and q factors:
 *
 *     x = mu + sum of z[k] w[k] + sigma e,     z and e standard normal,
 *     w[k] ~ normal(0, sigma^2 / alpha[k]),    alpha[k] ~ gamma,    q ~ poisson.
 *
 * This is Bishop's (1999) Bayesian PCA, but a factor is either absent or strong enough to matter,
 * so that q is a parameter. Missing cells are integrated out, never filled in. */
#ifndef KINDS_PCA_GIBBS_H
#define KINDS_PCA_GIBBS_H

#include "base/arena.h"
#include "base/random.h"
#include "num/blas.h"

#include <stdbool.h>

/* Data by columns, with NaN where missing. The model is of (value - centre) / scale. */
struct pca_data {
    size_t n_rows, n_columns;
    const double *values, *centres, *scales;
};

struct pca_gaps {
    size_t count;
    size_t *columns; /* increasing */
};

/* The cases that lack the same columns. Only their cross-products matter, so many cases are rotated
 * into a few rows, and the remainder into zeros. */
struct pca_pattern {
    struct pca_gaps gaps;
    size_t n_cases, first_row, n_rows;
};

/* A row of a pattern that has gaps and few cases. */
struct pca_rare_pattern {
    size_t row;
    struct pca_gaps gaps;
};

struct pca_summary {
    size_t n_columns, n_cases, n_cells, n_rows, n_patterns;
    struct pca_pattern *patterns;
    size_t n_common,
        n_rare_patterns; /* the patterns that come first; and the rows of all the others */
    struct pca_rare_pattern *rare_patterns;
    double *rows;          /* with zeros in the gaps */
    double *ones;          /* what the rotation makes of a column of ones */
    double squares;        /* the sum of them all */
    double *counts, *sums; /* of the cells in each column */
};

static inline bool pca_has_gaps(const struct pca_summary *summary, size_t column)
{
    return summary->counts[column] < (double)summary->n_cases;
}

static inline double pca_share_seen(const struct pca_summary *summary)
{
    return (double)summary->n_cells / ((double)summary->n_cases * (double)summary->n_columns);
}

/* Whether there would be fewer than two cells to a score. */
static inline bool pca_is_crowded(const struct pca_summary *summary, size_t n_factors)
{
    return summary->n_cells < 2 * summary->n_cases * n_factors;
}

/* Every row must have a value. */
struct pca_summary pca_summarise(struct arena *arena, const struct pca_data *data);

/* Read one row, with zeros in its gaps. Those need room for every column. */
void pca_read_row(const struct pca_data *data, size_t row, double *x, struct pca_gaps *gaps);

struct pca_prior {
    size_t least, most;                     /* factors */
    double expected;                        /* the mean of their Poisson prior */
    double relevance_shape, relevance_rate; /* of each alpha */
    double noise_shape, noise_rate;         /* of 1 / sigma^2 */
    double mean_precision;                  /* the alpha of mu; 0 if it is flat */
};

struct pca_prior pca_default_prior(const struct pca_summary *summary, size_t least, size_t most);

struct pca_point {
    size_t n_columns, n_factors;
    double variance; /* sigma^2 */
    double *vectors; /* mu, then each w */
};

struct pca_point pca_point_new(struct arena *arena, size_t n_columns, size_t most);
void pca_point_copy(const struct pca_point *from, struct pca_point *to);

/* Vector 0 is mu, and the factors count from 1. */
static inline double *pca_vector(const struct pca_point *point, size_t k)
{
    return point->vectors + k * point->n_columns;
}

/* The squared length of a vector; and the factor with the least, of which there must be one. */
double pca_square(const struct pca_point *point, size_t k);
size_t pca_shortest(const struct pca_point *point);

/* The normal distribution of a row's scores z, given a point and the cells that the row has. */
struct pca_scorer {
    const struct pca_point *point;
    double *lower; /* the Cholesky factor of their precision */
    bool failed;   /* some such factor was lost to rounding */

    /* The rest is private. */
    double *gram, *offset, *column;
};

struct pca_scorer pca_scorer_new(struct arena *arena, size_t most);

/* Call the first whenever the point has changed, and then the second for each set of gaps. */
void pca_scorer_load(struct pca_scorer *scorer, const struct pca_point *point);
void pca_scorer_omit(struct pca_scorer *scorer, const struct pca_gaps *gaps);

/* For rows that are laid out as by pca_project: replace the products by lower' times the mean of
 * the scores; and replace such values by the scores. */
void pca_scorer_whiten(const struct pca_scorer *scorer, size_t count, double *rows);
void pca_scorer_colour(const struct pca_scorer *scorer, size_t count, double *rows);

/* As blas_solve, which few rows are quicker without. */
void pca_solve(enum blas_form form, size_t n, const double *lower, size_t count, double *rows,
               size_t stride);

/* lower^-1 times one column's loadings, which is good until the next call. Products of these are
 * covariances between the noiseless values of cells. */
const double *pca_scorer_reach(const struct pca_scorer *scorer, size_t column);

/* Each row's products with each w, after a place for its `one`: n_factors + 1 to a row. */
void pca_project(const struct pca_summary *summary, const struct pca_point *point, double *scores);

/* The principal axes of the data, and the variances along them, from the largest down. */
struct pca_spectrum {
    size_t n_axes; /* the variance is zero in other directions */
    double *mean, *variances, *axes;
    double unseen; /* the variance in every direction that the gaps hide, if those leave it out */
};

struct pca_spectrum pca_spectrum_new(struct arena *arena, const struct pca_summary *summary);

/* In the gaps it has what the point expects. False if the data are not finite. */
bool pca_spectrum_find(const struct pca_summary *summary, const struct pca_point *point,
                       struct pca_spectrum *spectrum);

struct pca_posterior {
    const struct pca_summary *summary;
    struct pca_prior prior;
    struct pca_spectrum spectrum; /* guides births: any is valid, and that of the data is quick */
};

/* The sum of the variances from one axis on, with the little that the prior adds. */
double pca_spectrum_rest(const struct pca_posterior *posterior, size_t first);

struct pca_chain {
    const struct pca_posterior *posterior;
    struct pca_point point;
    struct pca_scorer scorer;

    /* The rest is private. Column 0 of the scores Z is the ones. */
    double *precisions;        /* each alpha */
    double *scores, *products; /* Z; and X'Z, a row for each column */
    double *transposed;        /* Z'X, which is quicker to find */
    double *gram, **lacking;   /* Z'Z; and what each column with gaps lacks of it */
    double *part, *envelope, *spare;
    struct pca_lanes *lanes; /* NULL without rare patterns */
};

/* Its point is for the caller to set. */
struct pca_chain *pca_chain_new(struct arena *arena, const struct pca_posterior *posterior);

/* A sweep that keeps the posterior. It starts with pca_jump, which may add or remove a factor. */
void pca_sweep(struct pca_chain *chain, struct random *random);
void pca_jump(struct pca_chain *chain, struct random *random);

/* What the factors after the first few add to the log likelihood, with the scores integrated out.
 */
double pca_log_gain(struct pca_chain *chain, size_t first);

/* From rare-patterns.c: those rows' part of pca_log_gain and of a draw of the scores, after
 * pca_project.
 */
struct pca_lanes *pca_lanes_new(struct arena *arena, size_t n_columns, size_t most);
double pca_rare_patterns_gain(struct pca_chain *chain, size_t first);
void pca_rare_patterns_draw(struct pca_chain *chain, struct random *random);

/* A step of EM, towards the greatest likelihood for the number of factors. */
void pca_climb(struct pca_chain *chain);

/* What a short run finds, always the same for the same data. */
struct pca_pilot {
    struct pca_posterior posterior; /* with no more factors than it is likely to need */
    struct pca_point point;
    size_t usual_factors;
    size_t n_sweeps; /* that make draws roughly independent */
    size_t n_fewest; /* that do so but for rare changes in the number of factors */
};

/* Both are false if rounding defeats them. The second is closed in form if no cell is missing. */
bool pca_pilot_run(struct arena *arena, const struct pca_summary *summary, struct pca_prior prior,
                   struct pca_pilot *pilot);
bool pca_maximise(struct arena *arena, const struct pca_pilot *pilot, struct pca_point *point,
                  struct pca_spectrum *spectrum);

/* Below this variance, changes in the number of factors are too rare for their pace to matter. */
#define PCA_RARE 0.1

/* The pilot's sweeps for an iteration, or more if a trial of them mixes slowly. */
size_t pca_try_sweeps(const struct pca_pilot *pilot, bool thinned);

#endif
