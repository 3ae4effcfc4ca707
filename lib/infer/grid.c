#include "infer/grid.h"

#include "infer/sweep.h"
#include "num/vector.h"
#include "stats/psis.h"

#include <math.h>

enum { MOST_SEARCHES = 40 };

/* Along each axis, by dimension: to find the range, to start with, and at most. */
static const struct {
    size_t search, least, most;
} POINTS[GRID_MOST_DIMENSIONS] = {{201, 2001, 128001}, {51, 161, 1281}, {21, 41, 161}};

/* A node at u lies at EVEN sinh(u / EVEN) sds from the mode. */
static const double EVEN = 3, FIRST_REACH = 5.5, MOST_REACH = 200;

/* The share of the mass that a slice at an edge may have, for each unit of u. */
static const double EMPTY = 1e-10;

/* How far a grid and one with half its points may differ in their integrals. */
static const double RESOLVED = 1e-4, BARELY_RESOLVED = 3e-3;

struct grid {
    struct arena *arena;
    const struct mvt *frame;
    size_t d, n, count; /* n points along each axis */
    double ends[GRID_MOST_DIMENSIONS][2];
    double *shares, *cumulative, log_mass;
};

static double spacing(const struct grid *grid, size_t axis)
{
    return (grid->ends[axis][1] - grid->ends[axis][0]) / (double)(grid->n - 1);
}

static void node_coordinates(const struct grid *grid, size_t node, double *u)
{
    for (size_t k = 0; k < grid->d; k++, node /= grid->n)
        u[k] = grid->ends[k][0] + (double)(node % grid->n) * spacing(grid, k);
}

static void stretch_out(const struct grid *grid, double *u)
{
    for (size_t k = 0; k < grid->d; k++)
        u[k] = EVEN * sinh(u[k] / EVEN);
    mvt_place(grid->frame, u);
}

static void stretch_in(const struct grid *grid, const double *x, double *u)
{
    vector_copy(grid->d, x, u);
    vector_axpy(grid->d, -1, grid->frame->centre, u);
    metric_invert(&grid->frame->metric, u);
    for (size_t k = 0; k < grid->d; k++)
        u[k] = EVEN * asinh(u[k] / EVEN);
}

static void place_node(const void *grid, size_t node, double *x)
{
    node_coordinates(grid, node, x);
    stretch_out(grid, x);
}

static void evaluate(struct grid *grid, const struct target *target, size_t n, size_t threads)
{
    grid->n = n;
    grid->count = (size_t)pow((double)n, (double)grid->d);
    grid->shares = arena_resize(grid->arena, grid->shares, grid->count, sizeof(double));
    target_sweep(target, grid->count, place_node, grid, threads, grid->shares);
    double *widths = NEW(grid->arena, double, n); /* their logs */
    for (size_t k = 0, stride = 1; k < grid->d; k++, stride *= n) {
        double step = spacing(grid, k);
        for (size_t i = 0; i < n; i++)
            widths[i] = log(step * cosh((grid->ends[k][0] + (double)i * step) / EVEN));
        for (size_t node = 0; node < grid->count;)
            for (size_t i = 0; i < n; i++)
                for (size_t j = 0; j < stride; j++)
                    grid->shares[node++] += widths[i];
    }
    arena_release(widths);
    grid->log_mass =
        weights_from_logs(grid->count, grid->shares, grid->shares) + mvt_log_volume(grid->frame);
}

/* Move the ends of one axis to just beyond the mass, and say whether they were about right. */
static bool fit_axis(struct grid *grid, size_t axis)
{
    size_t n = grid->n, stride = (size_t)pow((double)n, (double)axis), first = n, last = 0;
    double *slices = NEW(grid->arena, double, n), step = spacing(grid, axis);
    double *ends = grid->ends[axis], start = ends[0], width = ends[1] - start;
    for (size_t node = 0; node < grid->count; node++)
        slices[node / stride % n] += grid->shares[node];
    for (size_t i = 0; i < n; i++) {
        if (slices[i] > EMPTY * step) {
            first = MIN(first, i);
            last = i;
        }
    }
    arena_release(slices);
    ends[0] = first ? start + (double)(first - 1) * step : start - width / 3;
    ends[1] = start + (last + 1 < n ? (double)(last + 1) * step : width + width / 3);
    return first && last + 1 < n && last - first > n / 3;
}

/* A coarse grid may step over a narrow mode. */
static void reach_rivals(struct grid *grid, const struct mode_set *modes)
{
    for (size_t r = 1; r < modes->count; r++) {
        double u[GRID_MOST_DIMENSIONS];
        stretch_in(grid, modes->items[r].mvt.centre, u);
        for (size_t k = 0; k < grid->d; k++) {
            grid->ends[k][0] = fmin(grid->ends[k][0], u[k] - 2);
            grid->ends[k][1] = fmax(grid->ends[k][1], u[k] + 2);
        }
    }
}

/* The relative error of the rule that leaves out every other slice, along the worst axis. */
static double coarse_error(const struct grid *grid)
{
    double worst = 0;
    for (size_t k = 0, stride = 1; k < grid->d; k++, stride *= grid->n) {
        double difference = 0;
        for (size_t node = 0; node < grid->count; node++)
            difference += node / stride % grid->n % 2 ? grid->shares[node] : -grid->shares[node];
        worst = fmax(worst, fabs(difference));
    }
    return worst;
}

/* Whether a node lies well up the side of every rival mode. */
static bool sees_rivals(struct grid *grid, const struct target *target,
                        const struct mode_set *modes)
{
    for (size_t r = 1; r < modes->count; r++) {
        double u[GRID_MOST_DIMENSIONS], height;
        stretch_in(grid, modes->items[r].mvt.centre, u);
        struct grid nearest = *grid;
        for (size_t k = 0; k < grid->d; k++)
            nearest.ends[k][0] +=
                round((u[k] - grid->ends[k][0]) / spacing(grid, k)) * spacing(grid, k);
        target_sweep(target, 1, place_node, &nearest, 1, &height);
        if (height < modes->items[r].height - 2)
            return false;
    }
    return true;
}

/* Evaluate with n points an axis until the range is right. */
static bool cover(struct grid *grid, const struct target *target, const struct mode_set *modes,
                  size_t n, size_t threads, struct status *status)
{
    for (int search = 0; search < MOST_SEARCHES; search++) {
        reach_rivals(grid, modes);
        evaluate(grid, target, n, threads);
        if (!isfinite(grid->log_mass))
            return FAIL(status, "the density is zero at every point of the grid");
        struct grid fitted = *grid;
        bool right = true, bounded = true;
        for (size_t k = 0; k < grid->d; k++) {
            right &= fit_axis(&fitted, k);
            bounded &= fmax(-fitted.ends[k][0], fitted.ends[k][1]) < MOST_REACH;
        }
        reach_rivals(&fitted, modes);
        if (!bounded)
            break;
        bool same = true;
        for (size_t k = 0; k < grid->d; k++)
            for (int side = 0; side < 2; side++)
                same &= fabs(fitted.ends[k][side] - grid->ends[k][side]) < spacing(grid, k) * n / 4;
        if (right || same)
            return true;
        *grid = fitted;
    }
    return FAIL(status, "no grid holds the posterior, which may be improper\nuse proper priors");
}

static bool resolve(struct grid *grid, const struct target *target, const struct mode_set *modes,
                    size_t threads, struct status *status)
{
    for (size_t n = POINTS[grid->d - 1].least;; n = 2 * n - 1) {
        if (!cover(grid, target, modes, n, threads, status))
            return false;
        bool finest = n >= POINTS[grid->d - 1].most;
        if (coarse_error(grid) < (finest ? BARELY_RESOLVED : RESOLVED) &&
            sees_rivals(grid, target, modes))
            return true;
        if (finest)
            return FAIL(status, "%zu points an axis do not resolve the posterior", n);
    }
}

struct grid *grid_new(struct arena *arena, const struct target *target,
                      const struct mode_set *modes, size_t n_points, size_t threads,
                      struct status *status)
{
    struct grid *grid = NEW(arena, struct grid, 1);
    *grid = (struct grid){.arena = arena, .frame = &modes->items->mvt, .d = target->dimension};
    for (size_t k = 0; k < grid->d; k++) {
        grid->ends[k][0] = -FIRST_REACH;
        grid->ends[k][1] = FIRST_REACH;
    }
    if (!cover(grid, target, modes, POINTS[grid->d - 1].search, threads, status))
        return NULL;
    for (size_t k = 0; k < grid->d; k++)
        fit_axis(grid, k);
    if (n_points) {
        reach_rivals(grid, modes);
        evaluate(grid, target, n_points, threads);
        if (!(coarse_error(grid) < 10 * BARELY_RESOLVED) || !sees_rivals(grid, target, modes))
            note(status, "%zu points an axis may not resolve the posterior", n_points);
    } else if (!resolve(grid, target, modes, threads, status)) {
        return NULL;
    }
    grid->cumulative = COPY(arena, double, grid->shares, grid->count);
    for (size_t node = 1; node < grid->count; node++)
        grid->cumulative[node] += grid->cumulative[node - 1];
    return grid;
}

double grid_log_mass(const struct grid *grid)
{
    return grid->log_mass;
}

size_t grid_count(const struct grid *grid)
{
    return grid->count;
}

double grid_node(const struct grid *grid, size_t node, double *x)
{
    place_node(grid, node, x);
    return grid->shares[node];
}

void grid_draw(const struct grid *grid, double share, struct random *random, double *x)
{
    share *= grid->cumulative[grid->count - 1];
    size_t node = vector_count_below(grid->count - 1, grid->cumulative, share);
    node_coordinates(grid, node, x);
    double rest = fmin((grid->cumulative[node] - share) / grid->shares[node], 1);
    for (size_t k = 0; k < grid->d; k++)
        x[k] += (0.5 - (k ? random_uniform(random) : rest)) * spacing(grid, k);
    stretch_out(grid, x);
}
