/* Inducing points by k-means on standardised inputs, started from the farthest-point rule (Gonzalez
 * 1985). There is nothing random, so the data always give the same ones. */
#include "base/simd.h"
#include "kinds/gp/parts.h"
#include "num/vector.h"

enum { N_PASSES = 8 };

struct clustering {
    const struct gp_rows *rows;
    size_t n_inputs, stride, count;
    double *centres; /* input k starts at centres + k * stride */
    double *precisions;
    double *distances, *trial; /* squared, from each row to its centre, and to another */
    size_t *owners;
};

/* Give a centre the rows that are nearer to it than to their own. */
static void claim_rows(struct clustering *c, size_t centre)
{
    size_t n = c->rows->count, *owners = c->owners;
    double *trial = c->trial, *distances = c->distances;
    vector_fill(n, 0, trial);
    for (size_t k = 0; k < c->n_inputs; k++) {
        const double *x = c->rows->inputs + k * n;
        double z = c->centres[k * c->stride + centre], precision = c->precisions[k];
        SIMD
        for (size_t i = 0; i < n; i++)
            trial[i] += precision * (x[i] - z) * (x[i] - z);
    }
    SIMD
    for (size_t i = 0; i < n; i++) {
        owners[i] = trial[i] < distances[i] ? centre : owners[i];
        distances[i] = trial[i] < distances[i] ? trial[i] : distances[i];
    }
}

static void claim_all(struct clustering *c)
{
    vector_fill(c->rows->count, INFINITY, c->distances);
    for (size_t centre = 0; centre < c->count; centre++)
        claim_rows(c, centre);
}

/* The first point is the farthest from the mean. Stops early if every row is a centre. */
static void seed(struct clustering *c)
{
    size_t n = c->rows->count;
    claim_all(c);
    for (c->count = 0; c->count < c->stride; c->count++) {
        size_t far = 0;
        for (size_t i = 1; i < n; i++)
            far = c->distances[i] > c->distances[far] ? i : far;
        if (c->count && !c->distances[far])
            break;
        if (!c->count)
            vector_fill(n, INFINITY, c->distances);
        for (size_t k = 0; k < c->n_inputs; k++)
            c->centres[k * c->stride + c->count] = c->rows->inputs[k * n + far];
        claim_rows(c, c->count);
    }
}

static void move_centres(struct clustering *c, double *sizes)
{
    size_t n = c->rows->count;
    for (size_t k = 0; k < c->n_inputs; k++) {
        vector_fill(c->count, 0, sizes);
        for (size_t i = 0; i < n; i++) {
            double *z = &c->centres[k * c->stride + c->owners[i]];
            *z += (c->rows->inputs[k * n + i] - *z) / ++sizes[c->owners[i]];
        }
    }
}

struct gp_rows gp_choose_inducing(struct arena *arena, const struct gp_rows *rows, size_t n_inputs,
                                  size_t count)
{
    struct arena *scratch = arena_new();
    size_t n = rows->count;
    struct clustering c = {rows,
                           n_inputs,
                           count,
                           1,
                           arena_vector(scratch, n_inputs * count),
                           arena_vector(scratch, n_inputs),
                           arena_vector(scratch, n),
                           arena_vector(scratch, n),
                           NEW(scratch, size_t, n)};
    for (size_t k = 0; k < n_inputs; k++) {
        double variance = vector_variance(n, rows->inputs + k * n);
        c.precisions[k] = variance > 0 ? 1 / variance : 0;
        c.centres[k * count] = vector_mean(n, rows->inputs + k * n);
    }
    seed(&c);
    double *sizes = arena_vector(scratch, count), *inputs = arena_vector(arena, n_inputs * c.count);
    for (int pass = 0; pass < N_PASSES; pass++) {
        if (pass)
            claim_all(&c);
        move_centres(&c, sizes);
    }
    for (size_t k = 0; k < n_inputs; k++)
        vector_copy(c.count, c.centres + k * count, inputs + k * c.count);
    arena_free(scratch);
    return (struct gp_rows){c.count, inputs, NULL};
}
