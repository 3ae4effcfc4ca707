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

void loo_repair(struct loo_job *job, const struct status *status)
{
    size_t *points = NEW(job->arena, size_t, job->result->labels.count);
    size_t n_high = find_doubtful(job, points), n_tried = MIN(n_high, MOST_MATCHES);
    if (!n_high)
        return;
    loo_match(job, n_tried, points + n_high - n_tried);
    note(status, "%s: moment matching has left %zu of %zu rows with a high Pareto k",
         job->result->name, find_doubtful(job, points), n_high);
}
