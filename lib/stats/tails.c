/* Whether a variable has a mean and a variance, by Hill's (1975) estimate of its Pareto shape k:
 * moments exist below the order 1 / k. Going inwards from the farthest draw, a moment stands as
 * soon as the tail is clearly too light to lack it. It falls if the tail is first found to be about
 * heavy enough, and clearly heavier than an ordinary one. */
#include "stats/series-private.h"

#include <gsl/gsl_math.h>

#define MATHLIB_STANDALONE
#include <Rmath.h>

/* In standard errors. Chance passes each of the first two about once in a thousand looks. */
static const double CLEARLY_LIGHTER = -3.2, CLEARLY_HEAVIER = 3.3, LIGHTER = -2;

/* Each look takes in half as many draws again, so one that far back saw about a third of them. */
enum { FIRST_LOOK = 4, LOOKS_BACK = 3 };

static const struct moment_test {
    double lacking;  /* the least shape without the moment */
    double nearly;   /* an estimate that may stand for that */
    double ordinary; /* what Hill's estimate is for a Student's t that has it: 2 or 3 degrees */
    double share;    /* of the draws, that may count as tail; more would bias that estimate */
} tests[] = {[MOMENT_MEAN] = {1, 0.75, 0.5, 0.2}, [MOMENT_VARIANCE] = {0.5, 0.46, 0.37, 0.06}};

/* Distances from the median, and the lognormal that has their spread or the draws' skew. Over any
 * number of draws that can be had, its tail looks much like a Pareto's. */
struct tail_view {
    const struct ranking *distances;
    double origin; /* how far behind the median a one-sided tail is measured from */
    double log_sd;
    double efficiency; /* of the draws in the tail */
};

static struct tail_view view_tail(struct series *series)
{
    const double decile_score = 1.2816;
    const struct ranking *distances = series_folded(series), *sorted = series_sorted(series);
    double median = series_quantile(series, 0.5);
    double below = median - series_quantile(series, 0.1),
           above = series_quantile(series, 0.9) - median;
    double shorter = fmin(median - sorted->values[0], sorted->values[sorted->count - 1] - median);
    double origin = shorter < fmax(below, above) ? shorter : 0;
    double spread = (series_quantile_of(series, distances, 0.9) + origin) /
                    (series_quantile_of(series, distances, 0.5) + origin);
    double log_sd = fmax(fabs(log(above / below)), log(spread)) / decile_score;
    double share = series_ess_tail(series) / series->n_effective;
    return (struct tail_view){distances, origin, log_sd, fmin(share, 1)};
}

/* Hill's estimate, and the independent draws that it is worth. */
struct look {
    double k, m;
};

/* It is about k times the mean of m exponentials, whose cube root is nearly normal. */
static double standard_score(struct look look, double k)
{
    return 3 * sqrt(look.m) * (cbrt(look.k / k) - 1 + 1 / (9 * look.m));
}

/* The mean excess of the logs of a lognormal, over the point that leaves this share beyond it. */
static double lognormal_shape(double log_sd, double share)
{
    double z = qnorm(share, 0, 1, false, false);
    return log_sd * (dnorm(z, 0, 1, false) / share - z);
}

/* The draws beyond some distance. Equal ones count as one of greater weight. */
struct excesses {
    size_t next; /* the draws that are left */
    double weight, squares;
    double sum, largest; /* of the gaps between logs, each times the weight beyond it */
};

static bool take_draw(const struct series *series, const struct tail_view *view, struct excesses *e)
{
    const double *values = view->distances->values;
    double value = values[e->next - 1], weight = 0;
    for (; e->next && values[e->next - 1] == value; e->next--)
        weight += series->weights ? series->weights[view->distances->draws[e->next - 1]] : 1;
    if (!e->next || values[e->next - 1] == 0)
        return false;
    e->weight += weight;
    e->squares += weight * weight;
    double gap = e->weight * log((value + view->origin) / (values[e->next - 1] + view->origin));
    e->sum += gap;
    e->largest = fmax(e->largest, gap);
    return true;
}

/* A Pareto tail is as heavy far out as further in, unlike a mixture of scales. One wide gap is an
 * outlier or a remote mode, so the widest is left out. A chain falls short of a heavy tail's far
 * end, which lowers the estimate, so here its autocorrelation counts only by half. */
static bool is_heavy(const struct excesses *e, struct look look, struct look outer, double ordinary,
                     double nearly)
{
    double count = e->weight * e->weight / e->squares;
    double k = (e->sum - e->largest) / e->weight / (1 - (log(count) + M_EULER) / count);
    return outer.m && standard_score(outer, look.k) > LIGHTER && k > nearly &&
           standard_score((struct look){k, sqrt(look.m * count)}, ordinary) > CLEARLY_HEAVIER;
}

static bool lacks(const struct series *series, const struct tail_view *view,
                  const struct moment_test *test)
{
    double deepest = fmin(test->share, 4 / sqrt(series->n_effective)), wanted = FIRST_LOOK;
    struct look looks[LOOKS_BACK] = {0};
    size_t n_looks = 0;
    struct excesses e = {.next = view->distances->count};
    for (double share = 0; share < deepest && take_draw(series, view, &e);) {
        share = e.weight / series->total_weight;
        struct look look = {e.sum / e.weight, view->efficiency * e.weight * e.weight / e.squares};
        if (!(look.m >= (share < deepest ? wanted : FIRST_LOOK)))
            continue;
        if (standard_score(look, test->lacking) < CLEARLY_LIGHTER)
            return false;
        struct look *outer = &looks[n_looks++ % LOOKS_BACK];
        double ordinary = fmax(test->ordinary, lognormal_shape(view->log_sd, share));
        if (is_heavy(&e, look, *outer, ordinary, test->nearly))
            return true;
        *outer = look;
        wanted = 1.5 * look.m;
    }
    return false;
}

/* Most variables have no draw beyond the fourth root of n sds, and are not worth a look. */
static bool has_far_draw(struct series *series)
{
    return series_sd(series) > 0 && series->memo.variance * sqrt((double)series->n) < 1;
}

enum moment series_first_lacked(struct series *series)
{
    struct memo *memo = &series->memo;
    if (memo->weighed)
        return memo->first_lacked;
    memo->weighed = true;
    enum moment moment = N_MOMENTS;
    if (has_far_draw(series)) {
        struct tail_view view = view_tail(series);
        for (moment = MOMENT_MEAN; moment < N_MOMENTS && !lacks(series, &view, &tests[moment]);)
            moment++;
    }
    return memo->first_lacked = moment;
}

void series_deny(struct series *series, enum moment moment)
{
    if (moment < N_MOMENTS && moment < series_first_lacked(series))
        series->memo.first_lacked = moment;
}

double series_checked_mean(struct series *series)
{
    return series_first_lacked(series) > MOMENT_MEAN ? series_mean(series) : NAN;
}

double series_checked_sd(struct series *series)
{
    return series_first_lacked(series) > MOMENT_VARIANCE ? series_sd(series) : NAN;
}
