#include "infer/transform/effect-warp.h"

#include "base/simd.h"
#include "infer/transform/warp.h"
#include "num/vector.h"

#include <gsl/gsl_poly.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SIDE_PROBES = 20, PROBES = 2 * SIDE_PROBES + 1, PARTS = 4, STENCIL = 4 };
_Static_assert(PROBES *PARTS <= WARP_MOST_POINTS, "a profile must fit");

/* Probes are this many local sds apart, and end when the log density has fallen this far. */
static const double STRIDE = 0.6, DEPTH = 14;

/* The first is shorter, since no sd is known yet, and each may be only so much longer than the
 * last, or it could leap a wall. */
static const double FIRST_STRIDE = 0.7, MOST_GROWTH = 1.5;

/* An independent block that is less rough than this allows long leapfrog steps as it is. */
static const double LEAST_ROUGHNESS = 0.3;

struct effect_warp {
    const struct target *target;
    void *workspace;
    size_t count;
    struct warped_effect {
        size_t coordinate;
        struct warp warp;
    } * effects;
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

static size_t coordinate_of(struct independent_block block, size_t i)
{
    return block.first + i * block.stride;
}

static bool evaluate(struct effect_warp *effect_warp)
{
    return isfinite(effect_warp->target->log_density(effect_warp->workspace, effect_warp->point,
                                                     effect_warp->gradient)) &&
           vector_finite(effect_warp->target->dimension, effect_warp->gradient);
}

/* The summed squares by which the slopes miss those of a standard normal about x, on either side.
 */
static double roughness(struct effect_warp *effect_warp, struct independent_block block,
                        const double *x)
{
    const double distance = 1.5;
    double sum = 0;
    for (int side = -1; side <= 1; side += 2) {
        vector_copy(effect_warp->target->dimension, x, effect_warp->point);
        for (size_t i = 0; i < block.count; i++)
            effect_warp->point[coordinate_of(block, i)] += side * distance;
        if (!evaluate(effect_warp))
            return 0;
        for (size_t i = 0; i < block.count; i++)
            sum += pow(effect_warp->gradient[coordinate_of(block, i)] + side * distance, 2) / 2;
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
        return at + side * STRIDE * FIRST_STRIDE;
    }
    double step = at - probes->at[k - side], before = probes->slopes[k - side];
    probes->height += step * (slope + before) / 2;
    probes->open = probes->height > -DEPTH || abs(k - SIDE_PROBES) < STENCIL / 2;
    double curvature = fmax((before - slope) / step, 0);
    return probes->open ? at + side * fmin(STRIDE / sqrt(curvature), MOST_GROWTH * fabs(step)) : at;
}

/* Walk all the independent block's coordinates outwards together. False unless every density falls
 * away. */
static bool probe_side(struct effect_warp *effect_warp, struct independent_block block,
                       const double *x, int side, struct probes *probes)
{
    vector_copy(effect_warp->target->dimension, x, effect_warp->point);
    size_t n_open = block.count;
    for (int k = SIDE_PROBES; n_open && k >= 0 && k < PROBES && evaluate(effect_warp); k += side) {
        for (size_t i = 0; i < block.count; i++) {
            size_t j = coordinate_of(block, i);
            probes[i].open |= k == SIDE_PROBES;
            if (!probes[i].open)
                continue;
            effect_warp->point[j] =
                advance(&probes[i], k, side, effect_warp->point[j], effect_warp->gradient[j]);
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

static void warp_block(struct arena *arena, struct effect_warp *effect_warp,
                       struct independent_block block, const double *x)
{
    struct probes *probes = NEW(arena, struct probes, block.count);
    if (probe_side(effect_warp, block, x, -1, probes) &&
        probe_side(effect_warp, block, x, 1, probes))
        for (size_t i = 0; i < block.count; i++)
            *PUSH(arena, effect_warp->effects, effect_warp->count) =
                (struct warped_effect){coordinate_of(block, i), warp_from_probes(&probes[i])};
    arena_release(probes);
}

struct effect_warp *effect_warp_new(struct arena *arena, const struct target *target,
                                    void *workspace, double *x)
{
    size_t d = target->dimension;
    if (!target->n_independent_blocks)
        return NULL;
    struct effect_warp effect_warp = {target, workspace, .point = arena_vector(arena, d),
                                      .gradient = arena_vector(arena, d)};
    for (size_t s = 0; s < target->n_independent_blocks; s++)
        if (roughness(&effect_warp, target->independent_blocks[s], x) > LEAST_ROUGHNESS)
            warp_block(arena, &effect_warp, target->independent_blocks[s], x);
    if (!effect_warp.count)
        return NULL;
    effect_warp.slopes = arena_vector(arena, effect_warp.count);
    effect_warp.bends = arena_vector(arena, effect_warp.count);
    effect_warp.blur = arena_vector(arena, d);
    struct random random = random_stream(0, 0);
    for (size_t k = 0; k < effect_warp.count; k++) {
        x[effect_warp.effects[k].coordinate] = 0;
        effect_warp.blur[effect_warp.effects[k].coordinate] = random_bits(&random) % 2 ? 1 : -1;
    }
    return COPY(arena, struct effect_warp, &effect_warp, 1);
}

struct effect_warp *effect_warp_copy(struct arena *arena, const struct effect_warp *effect_warp)
{
    struct effect_warp copy = {.count = effect_warp->count,
                               .effects = effect_warp->effects,
                               .slopes = arena_vector(arena, effect_warp->count),
                               .bends = arena_vector(arena, effect_warp->count)};
    return COPY(arena, struct effect_warp, &copy, 1);
}

INLINE double warp_one(const double *c, double y, double knot, double *slope, double *bend)
{
    struct warped warped = warp_between(c[0], c[1], c[2], c[3], y, knot);
    *slope = warped.slope;
    *bend = warped.bend;
    return warped.value;
}

/* The controls are gathered first, so that the arithmetic can be done in vectors. */
static double apply_block(struct effect_warp *effect_warp, size_t first, size_t count, double *x)
{
    const struct warped_effect *effects = effect_warp->effects + first;
    double *slopes = effect_warp->slopes + first, *bends = effect_warp->bends + first;
    _Alignas(64) double controls[BLOCK][4], y[BLOCK], knots[BLOCK];
    for (size_t k = 0; k < count; k++)
        y[k] = x[effects[k].coordinate];
    SIMD
    for (size_t k = 0; k < count; k++)
        knots[k] = warp_knot(y[k]);
    for (size_t k = 0; k < count; k++)
        memcpy(controls[k], effects[k].warp.controls + (int)knots[k], sizeof *controls);
    SIMD
    for (size_t k = 0; k < count; k++)
        y[k] = warp_one(controls[k], y[k], knots[k], slopes + k, bends + k);
    for (size_t k = 0; k < count; k++)
        x[effects[k].coordinate] = y[k];
    return log(vector_product(count, slopes)); /* each is within a factor of 100 of 1 */
}

double effect_warp_apply(struct effect_warp *effect_warp, double *x)
{
    double log_jacobian = 0;
    for (size_t first = 0; first < effect_warp->count; first += BLOCK)
        log_jacobian += apply_block(effect_warp, first, MIN(BLOCK, effect_warp->count - first), x);
    return log_jacobian;
}

void effect_warp_invert(const struct effect_warp *effect_warp, double *x)
{
    for (size_t k = 0; k < effect_warp->count; k++) {
        const struct warped_effect *effect = &effect_warp->effects[k];
        x[effect->coordinate] = warp_invert(&effect->warp, x[effect->coordinate]);
    }
}

void effect_warp_pull_back(const struct effect_warp *effect_warp, double *gradient)
{
    for (size_t k = 0; k < effect_warp->count; k++) {
        double *partial = &gradient[effect_warp->effects[k].coordinate];
        *partial = *partial * effect_warp->slopes[k] + effect_warp->bends[k];
    }
}

double effect_warp_blur(void *context, const double *x, double *gradient)
{
    struct effect_warp *effect_warp = context;
    size_t d = effect_warp->target->dimension;
    double sum = 0;
    vector_fill(d, 0, gradient);
    for (int side = -1; side <= 1; side += 2) {
        vector_add_scaled(d, x, side, effect_warp->blur, effect_warp->point);
        sum += effect_warp_apply(effect_warp, effect_warp->point);
        sum += effect_warp->target->log_density(effect_warp->workspace, effect_warp->point,
                                                effect_warp->gradient);
        effect_warp_pull_back(effect_warp, effect_warp->gradient);
        vector_axpy(d, 0.5, effect_warp->gradient, gradient);
    }
    return sum / 2;
}
