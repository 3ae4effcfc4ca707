/* What the files of the coverage module share. */
#ifndef BDACOVER_PARTS_H
#define BDACOVER_PARTS_H

#include "bdacover/cover.h"

/* Of minima that are this close, the first is reported. */
#define SAME_COVERAGE 1e-13

static inline struct counter study_counter(const struct coverage_study *study)
{
    return (struct counter){study->model != COVER_POISSON, study->n};
}

/* The probability that each limit leaves out, and the normal quantile for it. */
double study_tail(const struct coverage_study *study);
double study_z(const struct coverage_study *study);

/* Open the side that the data do not decide, and cut the interval to the space. */
static inline struct interval study_trim(const struct coverage_study *study, struct interval limits,
                                         struct interval space)
{
    return (struct interval){
        study->side == SIDE_UPPER ? space.lower : MAX(limits.lower, space.lower),
        study->side == SIDE_LOWER ? space.upper : MIN(limits.upper, space.upper)};
}

/* Whether exchanging successes and failures mirrors the intervals. */
bool method_is_symmetric(const struct coverage_study *study, const struct method *method);

/* Wilson's interval, or its like for a rate. */
struct interval score_limits(struct counter counter, double k, double z);

/* The interval for each count of a window. Neither limit ever falls as the count rises. */
void single_limits(const struct coverage_study *study, const struct method *method,
                   struct window window, struct interval *limits);

/* The functions of cover.h, for one count and for two. */
void single_at(struct arena *arena, const struct coverage_study *study, const struct method *method,
               struct points points, struct coverage *out);
struct cover_summary single_over(struct arena *arena, const struct coverage_study *study,
                                 const struct method *method, struct interval range);

struct interval difference_interval(const struct coverage_study *study, const struct method *method,
                                    const double *counts);
void difference_at(struct arena *arena, const struct coverage_study *study,
                   const struct method *method, struct points points, struct coverage *out);
struct cover_summary difference_over(struct arena *arena, const struct coverage_study *study,
                                     const struct method *method, struct interval range);

/* A beta law, and the range that holds all but a negligible part of it. */
struct bump {
    double a, b;
    struct interval bulk;
};

struct bump bump_new(double a, double b);

/* P(X - Y <= gap) for independent X and Y whose shapes are multiples of 1/2, with its density. */
double bump_gap_cdf(const struct bump *x, const struct bump *y, double gap, double *density);

/* The interval for a difference, given each group's posterior under Jeffreys's prior. */
struct interval difference_limits(const struct coverage_study *study, const struct method *method,
                                  const double *counts, const struct bump *x, const struct bump *y);

#endif
