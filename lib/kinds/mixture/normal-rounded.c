/* The interval likelihood of rounded values, by data augmentation (Tanner and Wong 1987). */
#include "kinds/mixture/normal.h"

#include "num/vector.h"

/* An interval of more than this many sds is wide. */
static const double WIDE = 2;

static const double STRETCH_SD = 0.5; /* of the log of a proposed factor */

static bool is_within(struct intervals intervals, size_t at, double x)
{
    return fabs(x - intervals.centres[at]) <= intervals.widths[at] / 2;
}

/* A Metropolis and Hastings step for a normal value in its interval. */
static void move_value(struct intervals intervals, size_t at, double mean, double sd,
                       struct random *random)
{
    double width = intervals.widths[at], old = intervals.x[at];
    if (width > WIDE * sd && random_below(random, 4)) { /* but the mean may lie far outside */
        double x = mean + sd * random_normal(random);
        intervals.x[at] = is_within(intervals, at, x) ? x : old;
        return;
    }
    double x = intervals.centres[at] + width * (random_uniform(random) - 0.5);
    double log_ratio = (old - x) * (old + x - 2 * mean) / (2 * sd * sd), u = random_uniform(random);
    if (u < 1 + log_ratio || u < exp(log_ratio))
        intervals.x[at] = x;
}

void normal_impute(const struct facet *facet, const double *cells, struct intervals intervals,
                   size_t count, const uint32_t *rows, struct random *random)
{
    struct normal_cell cell = view(facet, cells);
    size_t d = cell.d;
    double precisions[MOST_JOINT];
    for (size_t j = 0; j < d; j++) {
        if (!facet->measures[j].step)
            continue;
        covariance_invert_row(cell.covariance, j, precisions);
        double variance = 1 / precisions[j], sd = sqrt(variance);
        for (const uint32_t *row = rows; row < rows + count; row++) {
            size_t at = j * intervals.stride + *row;
            double pull = 0;
            for (size_t k = 0; k < d; k++)
                pull += precisions[k] * (intervals.x[k * intervals.stride + *row] - cell.mean[k]);
            if (intervals.widths[at])
                move_value(intervals, at, intervals.x[at] - variance * pull, sd, random);
        }
    }
}

/* One column of a cluster. */
struct column {
    const struct facet *facet;
    struct normal_cell cell;
    size_t j;
    struct intervals intervals; /* of that column alone */
    size_t count;
    const uint32_t *rows;
};

/* Take the values, the mean and the sd to shift + factor x, if Metropolis and Hastings allow. */
static void try_map(const struct column *c, double shift, double factor, struct random *random)
{
    for (size_t i = 0; i < c->count; i++)
        if (!is_within(c->intervals, c->rows[i], shift + factor * c->intervals.x[c->rows[i]]))
            return;
    size_t d = c->cell.d;
    double room[MOST_COVARIANCE], old = c->cell.mean[c->j];
    double mean = shift + factor * old, log_ratio = (old - mean) * (old + mean) / 2;
    struct covariance covariance = covariance_at(d, room);
    vector_copy(covariance_size(d), c->cell.covariance.matrix, room);
    if (factor != 1) {
        covariance_stretch(d, c->j, factor, room);
        covariance_resolve(covariance);
        log_ratio += (double)(d + 2) * log(factor) +
                     covariance_log_prior(c->facet->covariance, covariance, NULL) -
                     covariance_log_prior(c->facet->covariance, c->cell.covariance, NULL);
    }
    if (!(log(random_uniform(random)) < log_ratio))
        return;
    for (size_t i = 0; i < c->count; i++)
        c->intervals.x[c->rows[i]] = shift + factor * c->intervals.x[c->rows[i]];
    c->cell.mean[c->j] = mean;
    vector_copy(covariance_size(d), room, c->cell.covariance.matrix);
    normal_settle(c->facet, c->cell);
}

/* A cluster that lies in one or two intervals is free to shift, or to stretch about their ends. But
 * its values pin its parameters, so they must move together (Liu and Wu 1999). */
void normal_loosen(const struct facet *facet, double *cells, struct intervals intervals,
                   size_t count, const uint32_t *rows, struct random *random)
{
    for (size_t j = 0; j < facet->d; j++) {
        if (!facet->measures[j].step)
            continue;
        struct column c = {facet, view(facet, cells), j, intervals_from(intervals, j), count, rows};
        size_t row = rows[random_below(random, count)];
        double width = c.intervals.widths[row], u = random_uniform(random);
        try_map(&c, width * (u - 0.5) / 2, 1, random);
        if (facet->shared)
            continue;
        double end = c.intervals.centres[row] + (random_below(random, 2) ? width : -width) / 2;
        double factor = exp(STRETCH_SD * random_normal(random));
        try_map(&c, end * (1 - factor), factor, random);
    }
}

/* Sheppard's correction, the other way round. */
void normal_blur(const struct facet *facet, double *cells)
{
    struct normal_cell cell = view(facet, cells);
    for (size_t j = 0; j < cell.d; j++) {
        double step = fmax(facet->measures[j].step, 0) / facet->measures[j].unit;
        cell.covariance.matrix[j * cell.d + j] += step * step / 12;
    }
    covariance_resolve(cell.covariance);
    normal_settle(facet, cell);
}
