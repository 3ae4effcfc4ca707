/* Exact coverage and expected width of intervals for a proportion, a Poisson rate, and the
 * difference of two proportions. Intervals are closed, and cut to the parameter's space. */
#ifndef BDACOVER_COVER_H
#define BDACOVER_COVER_H

#include "calc/counts.h"
#include "cli/points.h"

enum cover_model { COVER_BINOMIAL, COVER_POISSON, COVER_DIFFERENCE };
enum cover_side { SIDE_BOTH, SIDE_LOWER, SIDE_UPPER }; /* which limits the data decide */

struct coverage_study {
    enum cover_model model;
    double n, n2;    /* trials or exposure; and the second group's trials */
    double baseline; /* the second proportion; NaN for every value of it */
    double level;
    enum cover_side side;
};

struct interval study_space(const struct coverage_study *study);

/* Fails unless the study makes sense, and can be summed over this range. Without a range, only
 * cover_interval may be called. */
bool study_check(const struct coverage_study *study, const struct interval *range,
                 struct status *status);

/* About how many tails a summary over the range works out. */
double study_cost(const struct coverage_study *study, struct interval range);

enum method_kind {
    METHOD_WALD,
    METHOD_SCORE,    /* Wilson's; for a difference, Newcombe's */
    METHOD_ADJUSTED, /* Agresti and Coull's, or Agresti and Caffo's */
    METHOD_EXACT,    /* Clopper and Pearson's, or Garwood's */
    METHOD_MID_P,
    METHOD_CENTRAL, /* this and the rest have a prior */
    METHOD_PINNED,  /* central, but it reaches the end of the space if the count does */
    METHOD_HPD
};

struct method {
    const char *name;
    enum method_kind kind;
    double prior[DIST_ARGUMENTS];
};

/* The list that is compared by default. */
const char *cover_usual_methods(enum cover_model model);

bool cover_method(struct arena *arena, const struct coverage_study *study, const char *name,
                  struct method *method, struct status *status);

/* The interval for a count, or for the two groups' counts. */
struct interval cover_interval(const struct coverage_study *study, const struct method *method,
                               const double *counts);

/* For a difference without a baseline, that with the least coverage is taken. */
struct coverage {
    double theta, baseline, coverage, width;
};

struct coverage *cover_at(struct arena *arena, const struct coverage_study *study,
                          const struct method *method, struct points points);

struct cover_summary {
    double mean_coverage, mean_width;
    double min_coverage, min_at, min_baseline; /* an infimum may be only approached there */
};

/* Over the region's points; or if it has none, the integrals and the infimum over its range. */
struct cover_summary cover_summarise(const struct coverage_study *study,
                                     const struct method *method, const struct region *region);

#endif
