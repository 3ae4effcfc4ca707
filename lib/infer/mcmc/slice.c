/* Slice sampling along each axis of the metric in turn (Neal 2003, figures 3 and 5). */
#include "infer/mcmc/slice.h"

#include "num/vector.h"

#include <math.h>

enum { MOST_WIDTHS = 1000 };

static double height_at(struct kernel *kernel, const struct position *position, double t,
                        struct slicing *slicing)
{
    vector_add_scaled(kernel->target->dimension, position->x, t * kernel->step, kernel->velocity,
                      kernel->trial.x);
    kernel_evaluate(kernel, &kernel->trial);
    slicing->n_evaluations++;
    return kernel->trial.log_density;
}

void slice_line(struct kernel *kernel, struct position *position, struct random *random,
                struct slicing *slicing)
{
    double level = position->log_density + log(random_uniform(random));
    double left = -random_uniform(random), right = left + 1;
    size_t to_left = random_below(random, MOST_WIDTHS), to_right = MOST_WIDTHS - 1 - to_left;
    for (; to_left-- && height_at(kernel, position, left, slicing) >= level; left--)
        slicing->n_widenings++;
    for (; to_right-- && height_at(kernel, position, right, slicing) >= level; right++)
        slicing->n_widenings++;

    /* Rounding in the density can leave even the position itself outside the slice. */
    for (; right - left > 1e-14; slicing->n_narrowings++) {
        double t = left + (right - left) * random_uniform(random);
        if (height_at(kernel, position, t, slicing) >= level) {
            kernel_take_trial(kernel, position);
            return;
        }
        *(t < 0 ? &left : &right) = t;
    }
}

/* Evaluations are fewest where intervals are widened about as often as they are narrowed (Tibbits,
 * Groendyke, Haran and Liechty 2014). */
struct move slice_move(const struct kernel *kernel, const struct slicing *slicing)
{
    size_t n_changes = slicing->n_widenings + slicing->n_narrowings;
    return (struct move){n_changes ? (double)slicing->n_widenings / (double)n_changes : 0.5,
                         kernel->step, .n_evaluations = slicing->n_evaluations};
}

static void prepare(struct kernel *kernel, struct arena *arena)
{
    (void)arena;
    kernel->step = 3;
    kernel->acceptance = 0.5;
}

static struct move step(struct kernel *kernel, struct position *position, struct random *random)
{
    size_t d = kernel->target->dimension;
    struct slicing slicing = {0};
    for (size_t i = 0; i < d; i++) {
        vector_fill(d, 0, kernel->velocity);
        kernel->velocity[i] = 1;
        metric_apply(&kernel->metric, kernel->velocity);
        slice_line(kernel, position, random, &slicing);
    }
    return slice_move(kernel, &slicing);
}

const struct kernel_type kernel_slice = {.prepare = prepare, .step = step};
