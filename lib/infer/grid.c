#include "infer/grid.h"

#include "infer/sweep.h"
#include "num/vector.h"
#include "stats/psis.h"

#include <math.h>

enum { MOST_SEARCHES = 40 };

/* Along each axis, by dimension: to find the range, to start with, and at most. */
static const struct {
    size_t search, least, most;
} POINTS[MESH_MOST_DIMENSIONS] = {{201, 2001, 128001}, {51, 161, 1281}, {21, 41, 161}};

/* A node at u lies at EVEN sinh(u / EVEN) sds from the mode. */
static const double EVEN = 3, FIRST_REACH = 5.5, MOST_REACH = 200;

/* The share of the mass that a slice at an edge may have, for each unit of u. */
static const double EMPTY = 1e-10;

/* How far a grid and one with half its points may differ in their integrals. */
static const double RESOLVED = 1e-4, BARELY_RESOLVED = 3e-3;

struct mesh {
    struct arena *arena;
    const struct bell *frame;
    size_t d, n, count; /* n points along each axis */
    double ends[MESH_MOST_DIMENSIONS][2];
    double *shares, *cumulative, log_mass;
};

static double spacing(const struct mesh *mesh, size_t axis)
{
    return (mesh->ends[axis][1] - mesh->ends[axis][0]) / (double)(mesh->n - 1);
}

static void node_coordinates(const struct mesh *mesh, size_t node, double *u)
{
    for (size_t k = 0; k < mesh->d; k++, node /= mesh->n)
        u[k] = mesh->ends[k][0] + (double)(node % mesh->n) * spacing(mesh, k);
}

static void stretch_out(const struct mesh *mesh, double *u)
{
    for (size_t k = 0; k < mesh->d; k++)
        u[k] = EVEN * sinh(u[k] / EVEN);
    bell_place(mesh->frame, u);
}

static void stretch_in(const struct mesh *mesh, const double *x, double *u)
{
    vector_copy(mesh->d, x, u);
    vector_axpy(mesh->d, -1, mesh->frame->centre, u);
    metric_invert(&mesh->frame->metric, u);
    for (size_t k = 0; k < mesh->d; k++)
        u[k] = EVEN * asinh(u[k] / EVEN);
}

static void place_node(const void *mesh, size_t node, double *x)
{
    node_coordinates(mesh, node, x);
    stretch_out(mesh, x);
}

static void evaluate(struct mesh *mesh, const struct target *target, size_t n, size_t threads)
{
    mesh->n = n;
    mesh->count = (size_t)pow((double)n, (double)mesh->d);
    mesh->shares = arena_resize(mesh->arena, mesh->shares, mesh->count, sizeof(double));
    target_sweep(target, mesh->count, place_node, mesh, threads, mesh->shares);
    double *widths = NEW(mesh->arena, double, n); /* their logs */
    for (size_t k = 0, stride = 1; k < mesh->d; k++, stride *= n) {
        double step = spacing(mesh, k);
        for (size_t i = 0; i < n; i++)
            widths[i] = log(step * cosh((mesh->ends[k][0] + (double)i * step) / EVEN));
        for (size_t node = 0; node < mesh->count;)
            for (size_t i = 0; i < n; i++)
                for (size_t j = 0; j < stride; j++)
                    mesh->shares[node++] += widths[i];
    }
    arena_release(widths);
    mesh->log_mass =
        weights_from_logs(mesh->count, mesh->shares, mesh->shares) + bell_log_volume(mesh->frame);
}

/* Move the ends of one axis to just beyond the mass, and say whether they were about right. */
static bool fit_axis(struct mesh *mesh, size_t axis)
{
    size_t n = mesh->n, stride = (size_t)pow((double)n, (double)axis), first = n, last = 0;
    double *slices = NEW(mesh->arena, double, n), step = spacing(mesh, axis);
    double *ends = mesh->ends[axis], start = ends[0], width = ends[1] - start;
    for (size_t node = 0; node < mesh->count; node++)
        slices[node / stride % n] += mesh->shares[node];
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
static void reach_rivals(struct mesh *mesh, const struct mode_set *modes)
{
    for (size_t r = 1; r < modes->count; r++) {
        double u[MESH_MOST_DIMENSIONS];
        stretch_in(mesh, modes->items[r].bell.centre, u);
        for (size_t k = 0; k < mesh->d; k++) {
            mesh->ends[k][0] = fmin(mesh->ends[k][0], u[k] - 2);
            mesh->ends[k][1] = fmax(mesh->ends[k][1], u[k] + 2);
        }
    }
}

/* The relative error of the rule that leaves out every other slice, along the worst axis. */
static double coarse_error(const struct mesh *mesh)
{
    double worst = 0;
    for (size_t k = 0, stride = 1; k < mesh->d; k++, stride *= mesh->n) {
        double difference = 0;
        for (size_t node = 0; node < mesh->count; node++)
            difference += node / stride % mesh->n % 2 ? mesh->shares[node] : -mesh->shares[node];
        worst = fmax(worst, fabs(difference));
    }
    return worst;
}

/* Whether a node lies well up the side of every rival mode. */
static bool sees_rivals(struct mesh *mesh, const struct target *target,
                        const struct mode_set *modes)
{
    for (size_t r = 1; r < modes->count; r++) {
        double u[MESH_MOST_DIMENSIONS], height;
        stretch_in(mesh, modes->items[r].bell.centre, u);
        struct mesh nearest = *mesh;
        for (size_t k = 0; k < mesh->d; k++)
            nearest.ends[k][0] +=
                round((u[k] - mesh->ends[k][0]) / spacing(mesh, k)) * spacing(mesh, k);
        target_sweep(target, 1, place_node, &nearest, 1, &height);
        if (height < modes->items[r].height - 2)
            return false;
    }
    return true;
}

/* Evaluate with n points an axis until the range is right. */
static bool cover(struct mesh *mesh, const struct target *target, const struct mode_set *modes,
                  size_t n, size_t threads, struct status *status)
{
    for (int search = 0; search < MOST_SEARCHES; search++) {
        reach_rivals(mesh, modes);
        evaluate(mesh, target, n, threads);
        if (!isfinite(mesh->log_mass))
            return FAIL(status, "the density is zero at every point of the grid");
        struct mesh fitted = *mesh;
        bool right = true, bounded = true;
        for (size_t k = 0; k < mesh->d; k++) {
            right &= fit_axis(&fitted, k);
            bounded &= fmax(-fitted.ends[k][0], fitted.ends[k][1]) < MOST_REACH;
        }
        reach_rivals(&fitted, modes);
        if (!bounded)
            break;
        bool same = true;
        for (size_t k = 0; k < mesh->d; k++)
            for (int side = 0; side < 2; side++)
                same &= fabs(fitted.ends[k][side] - mesh->ends[k][side]) < spacing(mesh, k) * n / 4;
        if (right || same)
            return true;
        *mesh = fitted;
    }
    return FAIL(status, "no grid holds the posterior, which may be improper\nuse proper priors");
}

static bool resolve(struct mesh *mesh, const struct target *target, const struct mode_set *modes,
                    size_t threads, struct status *status)
{
    for (size_t n = POINTS[mesh->d - 1].least;; n = 2 * n - 1) {
        if (!cover(mesh, target, modes, n, threads, status))
            return false;
        bool finest = n >= POINTS[mesh->d - 1].most;
        if (coarse_error(mesh) < (finest ? BARELY_RESOLVED : RESOLVED) &&
            sees_rivals(mesh, target, modes))
            return true;
        if (finest)
            return FAIL(status, "%zu points an axis do not resolve the posterior", n);
    }
}

struct mesh *mesh_new(struct arena *arena, const struct target *target,
                      const struct mode_set *modes, size_t n_points, size_t threads,
                      struct status *status)
{
    struct mesh *mesh = NEW(arena, struct mesh, 1);
    *mesh = (struct mesh){.arena = arena, .frame = &modes->items->bell, .d = target->dimension};
    for (size_t k = 0; k < mesh->d; k++) {
        mesh->ends[k][0] = -FIRST_REACH;
        mesh->ends[k][1] = FIRST_REACH;
    }
    if (!cover(mesh, target, modes, POINTS[mesh->d - 1].search, threads, status))
        return NULL;
    for (size_t k = 0; k < mesh->d; k++)
        fit_axis(mesh, k);
    if (n_points) {
        reach_rivals(mesh, modes);
        evaluate(mesh, target, n_points, threads);
        if (!(coarse_error(mesh) < 10 * BARELY_RESOLVED) || !sees_rivals(mesh, target, modes))
            note(status, "%zu points an axis may not resolve the posterior", n_points);
    } else if (!resolve(mesh, target, modes, threads, status)) {
        return NULL;
    }
    mesh->cumulative = COPY(arena, double, mesh->shares, mesh->count);
    for (size_t node = 1; node < mesh->count; node++)
        mesh->cumulative[node] += mesh->cumulative[node - 1];
    return mesh;
}

double mesh_log_mass(const struct mesh *mesh)
{
    return mesh->log_mass;
}

size_t mesh_count(const struct mesh *mesh)
{
    return mesh->count;
}

double mesh_node(const struct mesh *mesh, size_t node, double *x)
{
    place_node(mesh, node, x);
    return mesh->shares[node];
}

void mesh_draw(const struct mesh *mesh, double share, struct random *random, double *x)
{
    share *= mesh->cumulative[mesh->count - 1];
    size_t node = vector_count_below(mesh->count - 1, mesh->cumulative, share);
    node_coordinates(mesh, node, x);
    double rest = fmin((mesh->cumulative[node] - share) / mesh->shares[node], 1);
    for (size_t k = 0; k < mesh->d; k++)
        x[k] += (0.5 - (k ? random_uniform(random) : rest)) * spacing(mesh, k);
    stretch_out(mesh, x);
}
