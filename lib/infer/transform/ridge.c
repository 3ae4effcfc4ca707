#include "infer/transform/ridge.h"

#include "num/vector.h"

#include <math.h>

enum { MOST_CLIMBING_STEPS = 20 };

/* In sds: where a ridge has left the straight line, if it ever does. */
static const double FAR_OUT = 6;

/* Of a crest's height. A warp cannot use more. */
static const double TOLERANCE = 0.02;

struct crest {
    double t, *x;
};

struct tracer {
    const struct ridge_line *line;
    struct arena *arena;
    size_t dimension, n_crests;
    struct crest *crests;
    double *base, *x;
};

static struct tracer tracer_new(const struct ridge_line *line)
{
    struct arena *arena = arena_new();
    size_t d = line->density->dimension;
    return (struct tracer){line, arena, d, .base = arena_vector(arena, d),
                           .x = arena_vector(arena, d)};
}

/* The density at the base plus a whitened step that leaves the leading coordinate as it is. */
static double across(void *context, const double *step, double *gradient)
{
    const struct tracer *tracer = context;
    const struct ridge_line *line = tracer->line;
    size_t d = tracer->dimension, k = line->coordinate;
    double *x = tracer->x;
    vector_copy(d, step, x);
    metric_apply(line->metric, x);
    vector_axpy(d, -x[k] / line->direction[k], line->direction, x);
    vector_axpy(d, 1, tracer->base, x);
    double height = line->density->evaluate(line->density->context, x, gradient);
    gradient[k] -= vector_dot(d, line->direction, gradient) / line->direction[k];
    metric_apply_transposed(line->metric, gradient);
    return height;
}

/* Set the base on the line through the two crests that are nearest to t. */
static void guess_crest(struct tracer *tracer, double t)
{
    size_t d = tracer->dimension;
    if (tracer->n_crests < 2) {
        vector_add_scaled(d, tracer->line->mode, t, tracer->line->direction, tracer->base);
        return;
    }
    const struct crest *a = tracer->crests, *b = a + 1;
    for (size_t i = 2; i < tracer->n_crests; i++) {
        const struct crest **further = fabs(a->t - t) > fabs(b->t - t) ? &a : &b;
        if (fabs(tracer->crests[i].t - t) < fabs((*further)->t - t))
            *further = &tracer->crests[i];
    }
    for (size_t i = 0; i < d; i++)
        tracer->base[i] = a->x[i] + (b->x[i] - a->x[i]) * (t - a->t) / (b->t - a->t);
}

static double climb_to_crest(void *context, double t)
{
    struct tracer *tracer = context;
    size_t d = tracer->dimension;
    double *step = NEW(tracer->arena, double, d), *gradient = NEW(tracer->arena, double, d);
    guess_crest(tracer, t);
    maximize(&(struct objective){d, across, tracer}, step, TOLERANCE, MOST_CLIMBING_STEPS);
    double height = across(tracer, step, gradient);
    *PUSH(tracer->arena, tracer->crests, tracer->n_crests) =
        (struct crest){t, COPY(tracer->arena, double, tracer->x, d)};
    return height;
}

double ridge_promise(const struct ridge_line *line)
{
    struct tracer tracer = tracer_new(line);
    size_t d = tracer.dimension;
    double *step = NEW(tracer.arena, double, d), *gradient = NEW(tracer.arena, double, d);
    double highest = -INFINITY, promise = 0;
    for (int side = -1; side <= 1; side += 2) {
        guess_crest(&tracer, side * FAR_OUT);
        double height = across(&tracer, step, gradient);
        if (height > highest) {
            highest = height;
            promise = vector_dot(d, gradient, gradient) / 2;
        }
    }
    arena_free(tracer.arena);
    return promise;
}

bool ridge_fit(const struct ridge_line *line, struct warp *warp, struct warp *drifts)
{
    struct tracer tracer = tracer_new(line);
    bool falls = warp_fit(warp, climb_to_crest, &tracer);
    for (size_t k = 0; falls && k < LENGTH(warp->controls); k++) {
        guess_crest(&tracer, warp->controls[k]);
        double y = (double)k - (WARP_REACH + 1);
        for (size_t i = 0; i < tracer.dimension; i++)
            drifts[i].controls[k] =
                i == line->coordinate ? 0 : tracer.base[i] - line->mode[i] - y * line->direction[i];
    }
    arena_free(tracer.arena);
    return falls;
}
