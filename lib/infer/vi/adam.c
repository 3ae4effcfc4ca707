#include "infer/vi/adam.h"

#include "base/simd.h"
#include "num/vector.h"

static const double MEAN_MEMORY = 0.9, SQUARE_MEMORY = 0.999, LEAST_SIZE = 1e-8;
static const double FIRST_SD = 0.01;

struct adam adam_new(struct arena *arena, struct objective objective)
{
    size_t d = objective.dimension;
    return (struct adam){objective, 0, arena_vector(arena, d), arena_vector(arena, d),
                         arena_vector(arena, d)};
}

static void adam_step(struct adam *adam, double *x, double rate)
{
    const double *gradient = adam->gradient;
    double *mean = adam->mean, *square = adam->square, age = (double)++adam->n_steps;
    size_t d = adam->objective.dimension;
    rate *= sqrt(1 - pow(SQUARE_MEMORY, age)) / (1 - pow(MEAN_MEMORY, age));
    SIMD
    for (size_t i = 0; i < d; i++) {
        mean[i] += (1 - MEAN_MEMORY) * (gradient[i] - mean[i]);
        square[i] += (1 - SQUARE_MEMORY) * (gradient[i] * gradient[i] - square[i]);
        x[i] += rate * mean[i] / (sqrt(square[i]) + LEAST_SIZE);
    }
}

void adam_climb(struct adam *adam, double *x, size_t n_steps, double first_rate, double last_rate)
{
    for (size_t step = 0; step < n_steps; step++) {
        adam->objective.evaluate(adam->objective.context, x, adam->gradient);
        adam_step(adam, x, first_rate + (last_rate - first_rate) * (double)step / (double)n_steps);
    }
}

struct bound {
    struct objective log_density;
    struct random *random;
    double *offset, *point;
};

/* In the means and then the log sds, by one draw. Less a constant. */
static double estimate_bound(void *context, const double *x, double *gradient)
{
    const struct bound *bound = context;
    size_t d = bound->log_density.dimension;
    double *offset = bound->offset;
    random_normals(bound->random, d, offset);
    SIMD
    for (size_t i = 0; i < d; i++)
        offset[i] *= exp(x[d + i]);
    vector_add_scaled(d, x, 1, offset, bound->point);
    double value = bound->log_density.evaluate(bound->log_density.context, bound->point, gradient);
    SIMD
    for (size_t i = 0; i < d; i++)
        gradient[d + i] = gradient[i] * offset[i] + 1;
    return value + vector_sum(d, x + d);
}

void backprop_fit(struct objective log_density, size_t n_steps, double rate, struct random *random,
                  double *mean, double *sd)
{
    size_t d = log_density.dimension;
    struct arena *scratch = arena_new();
    struct bound bound = {log_density, random, arena_vector(scratch, d), arena_vector(scratch, d)};
    struct adam adam = adam_new(scratch, (struct objective){2 * d, estimate_bound, &bound});
    double *x = arena_vector(scratch, 2 * d);
    vector_copy(d, mean, x);
    vector_fill(d, log(FIRST_SD), x + d);
    adam_climb(&adam, x, n_steps, rate, 0);
    vector_copy(d, x, mean);
    for (size_t i = 0; i < d; i++)
        sd[i] = exp(x[d + i]);
    arena_free(scratch);
}

struct swag swag_fit(struct arena *arena, struct adam *adam, double *x, size_t n_points,
                     size_t n_apart, size_t rank, double rate)
{
    size_t d = adam->objective.dimension;
    struct swag swag = {d, rank, arena_vector(arena, d), arena_vector(arena, d),
                        arena_vector(arena, rank * d)};
    for (size_t k = 0; k < n_points; k++) {
        adam_climb(adam, x, n_apart, rate, rate);
        double *deviation = swag.deviations + k % rank * d;
        for (size_t i = 0; i < d; i++) {
            double gap = x[i] - swag.mean[i];
            swag.mean[i] += gap / ((double)k + 1);
            deviation[i] = x[i] - swag.mean[i];
            swag.sd[i] += gap * deviation[i];
        }
    }
    for (size_t i = 0; i < d; i++)
        swag.sd[i] = sqrt(swag.sd[i] / (double)n_points);
    return swag;
}

void swag_draw(const struct swag *swag, struct random *random, double *x)
{
    size_t d = swag->dimension;
    random_normals(random, d, x);
    vector_multiply(d, swag->sd, x, x);
    for (size_t k = 0; k < swag->rank; k++)
        vector_axpy(d, random_normal(random) / sqrt((double)swag->rank - 1),
                    swag->deviations + k * d, x);
    vector_add_scaled(d, swag->mean, M_SQRT1_2, x, x);
}
