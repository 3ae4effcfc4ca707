/* Rows with a high Pareto k: moment matching first, and for the rest a fit without each. */
#include "bdaloo/folds.h"
#include "bdaloo/job.h"
#include "num/vector.h"

#include <stdlib.h>

enum { MOST_MATCHES = 100, FEW_SHARE = 5 };

static int compare_k(const void *left, const void *right, void *result)
{
    const struct loo_point *points = ((const struct pointwise *)result)->points;
    size_t i = *(const size_t *)left, j = *(const size_t *)right;
    double a = points[i].pareto_k, b = points[j].pareto_k;
    return a == b ? (i > j) - (i < j) : (a > b) - (a < b);
}

/* A row that settles a parameter by itself has a true k near 1, and an estimate that falls below
 * the threshold by chance can be wrong by many units. Its weights are still worth few draws. */
static bool is_influential(const struct loo_point *point, size_t n_draws)
{
    bool uneven = point->n_eff * FEW_SHARE < point->r_eff * (double)n_draws;
    return point->p > 0.5 &&
           (point->method == LOO_PSIS ? point->pareto_k > LOW_K || uneven
                                      : point->method == LOO_MATCHED && point->pareto_k > SURE_K);
}

/* By increasing k. */
static size_t find_suspects(const struct loo_job *job, size_t *points)
{
    size_t n = 0;
    for (size_t i = 0; i < job->result->labels.count; i++)
        if (pointwise_is_doubtful(job->result, i) ||
            is_influential(&job->result->points[i], job->fitted->draws.n_draws))
            points[n++] = i;
    qsort_r(points, n, sizeof *points, compare_k, job->result);
    return n;
}

static void accept(const struct loo_job *job, const struct fold *fold, const struct status *status)
{
    const char *name = job->result->name, *row = job->result->labels.items[fold->id];
    struct loo_point *point = &job->result->points[fold->id];
    if (fold->failure) {
        note(status, "%s: no fit without row %s: %s", name, row, fold->failure);
        return;
    }
    if (fold->trouble)
        note(status, "%s: the fit without row %s is in doubt: %s", name, row, fold->trouble);
    point->p += point->elpd - *fold->held.elpd;
    point->elpd = *fold->held.elpd;
    point->mcse = *fold->held.mcse;
    point->n_eff = NAN;
    point->method = LOO_REFITTED;
    vector_copy(job->width, fold->means, job->means + fold->id * job->width);
}

/* The worst rows first. A fit cannot leave out just one of a row's several cases. It keeps
 * the priors, on which the other rows' scores rest too. */
static bool refit(const struct loo_job *job, size_t n, const size_t *points, struct status *status)
{
    struct folds folds = {job->fitted, job->options->shards, .keep_priors = true,
                          .n_means = job->width, .items = NEW(job->arena, struct fold, n)};
    while (n-- && folds.count < job->options->most_refits)
        if (job->result->points[points[n]].count == 1)
            folds.items[folds.count++] = (struct fold){points[n], .held = {1, .rows = &points[n]}};
    if (!folds_run(job->arena, &folds, status))
        return false;
    for (size_t f = 0; f < folds.count; f++)
        accept(job, &folds.items[f], status);
    return true;
}

static void note_repairs(const struct pointwise *result, const struct status *status)
{
    size_t n_matched = 0, n_refitted = 0, n_left = 0;
    for (size_t i = 0; i < result->labels.count; i++) {
        bool left = pointwise_is_doubtful(result, i);
        n_matched += result->points[i].method == LOO_MATCHED;
        n_refitted += result->points[i].method == LOO_REFITTED && !left;
        n_left += left;
    }
    if (n_matched + n_refitted + n_left)
        note(status, "%s: rows with a high Pareto k: %zu moment-matched, %zu refitted, %zu left",
             result->name, n_matched, n_refitted, n_left);
}

bool loo_repair(struct loo_job *job, struct status *status)
{
    size_t *points = NEW(job->arena, size_t, job->result->labels.count);
    size_t n_high = find_suspects(job, points), n_tried = MIN(n_high, MOST_MATCHES);
    if (n_high)
        loo_match(job, n_tried, points + n_high - n_tried, status);
    size_t n_hard = find_suspects(job, points);
    if (!refit(job, n_hard, points, status))
        return false;
    note_repairs(job->result, status);
    return true;
}
