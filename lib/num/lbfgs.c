#include "num/lbfgs.h"

#include "base/arena.h"
#include "num/vector.h"

#include <math.h>

enum { MEMORY = 10, MOST_TRIALS = 40 };

struct point {
    double value, *x, *gradient;
};

/* The last few steps, and the fall of the gradient over each. */
struct history {
    size_t count; /* ever stored; pair i is at i % MEMORY */
    double *steps[MEMORY], *falls[MEMORY], curvatures[MEMORY];
};

static bool evaluate(const struct objective *objective, struct point *point)
{
    point->value = objective->evaluate(objective->context, point->x, point->gradient);
    return isfinite(point->value) && vector_finite(objective->dimension, point->gradient);
}

/* The two-loop recursion: Nocedal and Wright, algorithm 7.4. */
static void choose_direction(const struct history *history, size_t n, const double *gradient,
                             double *direction)
{
    vector_copy(n, gradient, direction);
    if (!history->count) {
        vector_scale(n, 1 / fmax(1, sqrt(vector_dot(n, gradient, gradient))), direction);
        return;
    }
    double weights[MEMORY];
    size_t oldest = history->count - MIN(history->count, MEMORY);
    for (size_t i = history->count; i-- > oldest;) {
        size_t k = i % MEMORY;
        weights[k] = vector_dot(n, history->steps[k], direction) / history->curvatures[k];
        vector_axpy(n, -weights[k], history->falls[k], direction);
    }
    size_t last = (history->count - 1) % MEMORY;
    const double *fall = history->falls[last];
    vector_scale(n, history->curvatures[last] / vector_dot(n, fall, fall), direction);
    for (size_t i = oldest; i < history->count; i++) {
        size_t k = i % MEMORY;
        double excess = vector_dot(n, history->falls[k], direction) / history->curvatures[k];
        vector_axpy(n, weights[k] - excess, history->steps[k], direction);
    }
}

/* Bisect for the weak Wolfe conditions. False if no step gains anything. */
static bool search_line(const struct objective *objective, const struct point *from,
                        const double *direction, struct point *to)
{
    size_t n = objective->dimension;
    double slope = vector_dot(n, from->gradient, direction);
    double too_short = 0, too_long = INFINITY, step = 1;
    for (int trial = 1; trial <= MOST_TRIALS; trial++) {
        vector_copy(n, from->x, to->x);
        vector_axpy(n, step, direction, to->x);
        bool gains = evaluate(objective, to) && to->value > from->value + 1e-4 * step * slope;
        bool patient = trial < MOST_TRIALS / 2;
        if (gains && !(patient && vector_dot(n, to->gradient, direction) > 0.9 * slope))
            return true;
        *(gains ? &too_short : &too_long) = step;
        step = isinf(too_long) ? 4 * step : too_short + (too_long - too_short) / 3;
    }
    return false;
}

static void remember(struct history *history, size_t n, const struct point *from,
                     const struct point *to)
{
    double curvature = 0;
    for (size_t i = 0; i < n; i++)
        curvature += (to->x[i] - from->x[i]) * (from->gradient[i] - to->gradient[i]);
    if (!(curvature > 0))
        return;
    size_t k = history->count++ % MEMORY;
    history->curvatures[k] = curvature;
    for (size_t i = 0; i < n; i++) {
        history->steps[k][i] = to->x[i] - from->x[i];
        history->falls[k][i] = from->gradient[i] - to->gradient[i];
    }
}

struct optimum maximize(const struct objective *objective, double *x, double tolerance,
                        size_t most_steps)
{
    return maximize_watched(objective, NULL, x, tolerance, most_steps);
}

struct optimum maximize_watched(const struct objective *objective,
                                bool (*watch)(void *context, const double *x,
                                              const double *gradient),
                                double *x, double tolerance, size_t most_steps)
{
    size_t n = objective->dimension;
    struct arena *scratch = arena_new();
    struct history history = {0};
    for (size_t k = 0; k < MEMORY; k++) {
        history.steps[k] = NEW(scratch, double, n);
        history.falls[k] = NEW(scratch, double, n);
    }
    struct point here = {0, COPY(scratch, double, x, n), NEW(scratch, double, n)};
    struct point next = {0, NEW(scratch, double, n), NEW(scratch, double, n)};
    double *direction = NEW(scratch, double, n);

    bool finite = evaluate(objective, &here);
    int calm_steps = 0; /* one may be calm only because the history has missed a flat direction */
    for (size_t step = 0; finite && step < most_steps && calm_steps < 3; step++) {
        if (watch && watch(objective->context, here.x, here.gradient))
            break;
        choose_direction(&history, n, here.gradient, direction);
        double promise = vector_dot(n, here.gradient, direction) / 2;
        calm_steps = promise < tolerance ? calm_steps + 1 : 0;
        bool in_rounding = promise < 1e-14 * (1 + fabs(here.value));
        if (in_rounding || !search_line(objective, &here, direction, &next)) {
            calm_steps = 3; /* also a kink or an edge, past which nothing is to be gained */
            break;
        }
        remember(&history, n, &here, &next);
        struct point old = here;
        here = next;
        next = old;
    }
    vector_copy(n, here.x, x);
    arena_free(scratch);
    return (struct optimum){finite ? here.value : -INFINITY, calm_steps == 3};
}
