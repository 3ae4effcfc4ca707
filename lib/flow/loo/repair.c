/* Rows with a high Pareto k: moment matching first, and for the rest a fit without each. */
#include "flow/folds.h"
#include "flow/loo/job.h"

#include <stdlib.h>

enum { MOST_MATCHES = 100 };

static int compare_k(const void *left, const void *right, void *result)
{
    const struct loo_point *points = ((const struct pointwise *)result)->points;
    size_t i = *(const size_t *)left, j = *(const size_t *)right;
    double a = points[i].pareto_k, b = points[j].pareto_k;
    return a == b ? (i > j) - (i < j) : (a > b) - (a < b);
}

/* By increasing k. */
static size_t find_doubtful(const struct loo_job *job, size_t *points)
{
    size_t n = 0;
    for (size_t i = 0; i < job->result->labels.count; i++)
        if (pointwise_is_doubtful(job->result, i))
            points[n++] = i;
    qsort_r(points, n, sizeof *points, compare_k, job->result);
    return n;
}

static bool accept(const struct loo_job *job, const struct fold *fold, const struct status *status)
{
    const char *name = job->result->name, *row = job->result->labels.items[fold->id];
    struct loo_point *point = &job->result->points[fold->id];
    if (fold->failure) {
        note(status, "%s: no fit without row %s: %s", name, row, fold->failure);
        return false;
    }
    if (fold->trouble)
        note(status, "%s: the fit without row %s is in doubt: %s", name, row, fold->trouble);
    point->p += point->elpd - *fold->elpd;
    point->elpd = *fold->elpd;
    point->mcse = *fold->mcse;
    point->n_eff = NAN;
    point->method = LOO_REFITTED;
    return true;
}

/* The worst rows first. A fit cannot leave out just one of a row's several cases. */
static size_t refit(const struct loo_job *job, size_t n, const size_t *points,
                    const struct status *status)
{
    struct fold *folds = NEW(job->arena, struct fold, n);
    size_t n_folds = 0, n_done = 0;
    while (n-- && n_folds < job->options->most_refits)
        if (job->result->points[points[n]].count == 1)
            folds[n_folds++] = (struct fold){points[n], 1, .rows = &points[n]};
    if (n_folds)
        folds_run(job->arena, job->replay, n_folds, folds, status);
    for (size_t f = 0; f < n_folds; f++)
        n_done += accept(job, &folds[f], status);
    return n_done;
}

void loo_repair(struct loo_job *job, const struct status *status)
{
    size_t *points = NEW(job->arena, size_t, job->result->labels.count);
    size_t n_high = find_doubtful(job, points), n_tried = MIN(n_high, MOST_MATCHES);
    if (!n_high)
        return;
    loo_match(job, n_tried, points + n_high - n_tried);
    size_t n_hard = find_doubtful(job, points), n_refitted = refit(job, n_hard, points, status);
    note(status,
         "%s: %zu row%s had a Pareto k above %.2f: %zu moment-matched, %zu refitted, %zu left",
         job->result->name, n_high, n_high == 1 ? "" : "s", job->result->k_threshold,
         n_high - n_hard, n_refitted, n_hard - n_refitted);
    if (n_refitted && job->width)
        note(status, "%s: for the refitted rows, --metrics still rests on the importance weights",
             job->result->name);
}
