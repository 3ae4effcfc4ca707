#include "infer/transform/effect-warp.h"

#include "base/simd.h"
#include "infer/transform/warp.h"
#include "num/vector.h"

#include <gsl/gsl_poly.h>
#include <math.h>
#include <stdlib.h>

enum { SIDE_PROBES = 20, PROBES = 2 * SIDE_PROBES + 1, PARTS = 4, STENCIL = 4 };
_Static_assert(PROBES *PARTS <= WARP_MOST_POINTS, "a profile must fit");

/* Probes are this many local sds apart, and end when the log density has fallen this far. */
static const double STRIDE = 0.6, DEPTH = 14;

/* A strand that is less rough than this allows long leaps as it is. */
static const double LEAST_ROUGHNESS = 0.3;

struct comb {
    const struct target *target;
    void *workspace;
    size_t count;
    struct tooth {
        size_t coordinate;
        struct warp warp;
    } * teeth;
    double *slopes, *bends;   /* at the last point */
    double *blur;             /* 1 or -1 where there is a warp */
    double *point, *gradient; /* scratch */
};

/* The slope of one coordinate's log density, at increasing places from `first` to `last`. */
struct probes {
    int first, last;
    bool open; /* the density has yet to fall on the side that is being walked */
    double height, at[PROBES], slopes[PROBES];
};

static size_t coordinate_of(struct strand strand, size_t i)
{
    return strand.first + i * strand.stride;
}

static bool evaluate(struct comb *comb)
{
    return isfinite(comb->target->log_density(comb->workspace, comb->point, comb->gradient)) &&
           vector_finite(comb->target->dimension, comb->gradient);
}

/* The summed squares by which the slopes miss those of a standard normal about x, on either side.
 */
static double roughness(struct comb *comb, struct strand strand, const double *x)
{
    const double distance = 1.5;
    double sum = 0;
    for (int side = -1; side <= 1; side += 2) {
        vector_copy(comb->target->dimension, x, comb->point);
        for (size_t i = 0; i < strand.count; i++)
            comb->point[coordinate_of(strand, i)] += side * distance;
        if (!evaluate(comb))
            return 0;
        for (size_t i = 0; i < strand.count; i++)
            sum += pow(comb->gradient[coordinate_of(strand, i)] + side * distance, 2) / 2;
    }
    return sum;
}

/* Record probe k, and return the place for the next. */
static double advance(struct probes *probes, int k, int side, double at, double slope)
{
    probes->at[k] = at;
    probes->slopes[k] = slope;
    *(side < 0 ? &probes->first : &probes->last) = k;
    if (k == SIDE_PROBES) {
        probes->height = 0;
        return at + side * STRIDE * 0.7;
    }
    double step = at - probes->at[k - side], before = probes->slopes[k - side];
    probes->height += step * (slope + before) / 2;
    probes->open = probes->height > -DEPTH || abs(k - SIDE_PROBES) < STENCIL / 2;
    double curvature = fmax((before - slope) / step, 0);
    return probes->open ? at + side * fmin(STRIDE / sqrt(curvature), 1.5 * fabs(step)) : at;
}

/* Walk all the strand's coordinates outwards together. False unless every density falls away. */
static bool probe_side(struct comb *comb, struct strand strand, const double *x, int side,
                       struct probes *probes)
{
    vector_copy(comb->target->dimension, x, comb->point);
    size_t n_open = strand.count;
    for (int k = SIDE_PROBES; n_open && k >= 0 && k < PROBES && evaluate(comb); k += side) {
        for (size_t i = 0; i < strand.count; i++) {
            size_t j = coordinate_of(strand, i);
            probes[i].open |= k == SIDE_PROBES;
            if (!probes[i].open)
                continue;
            comb->point[j] = advance(&probes[i], k, side, comb->point[j], comb->gradient[j]);
            n_open -= !probes[i].open;
        }
    }
    return !n_open;
}

/* Integrate the cubics through the slopes, in shorter steps than the probes'. */
static struct warp warp_from_probes(const struct probes *probes)
{
    double at[PROBES * PARTS] = {probes->at[probes->first]}, heights[PROBES * PARTS] = {0}, top = 0;
    size_t n = 1;
    for (int k = probes->first; k < probes->last; k++) {
        int from = MIN(MAX(k - 1, probes->first), probes->last + 1 - STENCIL);
        double cubic[STENCIL], step = (probes->at[k + 1] - probes->at[k]) / PARTS;
        gsl_poly_dd_init(cubic, probes->at + from, probes->slopes + from, STENCIL);
        for (int part = 0; part < PARTS; part++, n++) {
            double slope =
                gsl_poly_dd_eval(cubic, probes->at + from, STENCIL, at[n - 1] + step / 2);
            at[n] = at[n - 1] + step;
            heights[n] = heights[n - 1] + step * slope;
            top = MAX(top, heights[n]);
        }
    }
    for (size_t i = 0; i < n; i++)
        heights[i] = fmax(heights[i] - top, -50);
    return warp_from_profile(n, at, heights);
}

static void comb_strand(struct arena *arena, struct comb *comb, struct strand strand,
                        const double *x)
{
    struct probes *probes = NEW(arena, struct probes, strand.count);
    if (probe_side(comb, strand, x, -1, probes) && probe_side(comb, strand, x, 1, probes))
        for (size_t i = 0; i < strand.count; i++)
            *PUSH(arena, comb->teeth, comb->count) =
                (struct tooth){coordinate_of(strand, i), warp_from_probes(&probes[i])};
    arena_release(probes);
}

struct comb *comb_new(struct arena *arena, const struct target *target, void *workspace, double *x)
{
    size_t d = target->dimension;
    if (!target->n_strands)
        return NULL;
    struct comb comb = {target, workspace, .point = arena_vector(arena, d),
                        .gradient = arena_vector(arena, d)};
    for (size_t s = 0; s < target->n_strands; s++)
        if (roughness(&comb, target->strands[s], x) > LEAST_ROUGHNESS)
            comb_strand(arena, &comb, target->strands[s], x);
    if (!comb.count)
        return NULL;
    comb.slopes = arena_vector(arena, comb.count);
    comb.bends = arena_vector(arena, comb.count);
    comb.blur = arena_vector(arena, d);
    struct random random = random_stream(0, 0);
    for (size_t k = 0; k < comb.count; k++) {
        x[comb.teeth[k].coordinate] = 0;
        comb.blur[comb.teeth[k].coordinate] = random_bits(&random) % 2 ? 1 : -1;
    }
    return COPY(arena, struct comb, &comb, 1);
}

double comb_apply(struct comb *comb, double *x)
{
    for (size_t k = 0; k < comb->count; k++) {
        const struct tooth *tooth = &comb->teeth[k];
        struct warped warped = warp_apply(&tooth->warp, x[tooth->coordinate]);
        x[tooth->coordinate] = warped.value;
        comb->slopes[k] = warped.slope;
        comb->bends[k] = warped.bend;
    }
    return vector_sum_logs(comb->count, comb->slopes);
}

void comb_invert(const struct comb *comb, double *x)
{
    for (size_t k = 0; k < comb->count; k++) {
        const struct tooth *tooth = &comb->teeth[k];
        x[tooth->coordinate] = warp_invert(&tooth->warp, x[tooth->coordinate]);
    }
}

void comb_pull_back(const struct comb *comb, double *gradient)
{
    for (size_t k = 0; k < comb->count; k++) {
        double *partial = &gradient[comb->teeth[k].coordinate];
        *partial = *partial * comb->slopes[k] + comb->bends[k];
    }
}

double comb_blur(void *context, const double *x, double *gradient)
{
    struct comb *comb = context;
    size_t d = comb->target->dimension;
    double sum = 0;
    vector_fill(d, 0, gradient);
    for (int side = -1; side <= 1; side += 2) {
        vector_add_scaled(d, x, side, comb->blur, comb->point);
        sum += comb_apply(comb, comb->point);
        sum += comb->target->log_density(comb->workspace, comb->point, comb->gradient);
        comb_pull_back(comb, comb->gradient);
        vector_axpy(d, 0.5, comb->gradient, gradient);
    }
    return sum / 2;
}
