#include "infer/vi/advi.h"

#include "num/lbfgs.h"
#include "num/linalg.h"
#include "num/special.h"
#include "num/vector.h"

enum { FIRST_PAIRS = 16, MOST_ROUNDS = 7, MOST_NOISE = 1 << 26, MOST_STEPS = 2000 };
enum { SCORE_STEPS = 200, MOST_SHRINKINGS = 20 };

/* What a round may still gain for each parameter: as much as moving it by 0.03 sd. */
static const double CALM = 5e-4;

/* A round moves the mvt's z to shift + T z, where T is lower triangular. Its parameters are the
 * shift, the logs of T's diagonal, and if `full` a square whose lower part is the rest of T. */
struct round {
    const struct target *target;
    const struct advi_options *options;
    struct mvt *mvt;
    void *workspace;
    size_t d, size, n_pairs;
    double *noise; /* a row for each pair of draws, z and -z */
    double *scales, *z, *x, *gradient, *prior_gradient;
};

/* The two draws of a pair see the same batch, and every batch has as many pairs. So the batches'
 * errors cancel but for their curvature, and need no control variate. */
static double batch_estimate(struct round *round, size_t pair)
{
    const struct target *target = round->target;
    size_t count = round->options->n_batches;
    if (count == 1)
        return target->log_density(round->workspace, round->x, round->gradient);
    double prior =
        target->batch_density(round->workspace, NO_ROWS, round->x, round->prior_gradient);
    double with =
        target->batch_density(round->workspace, (struct batch){pair % count, .skip = count - 1},
                              round->x, round->gradient);
    vector_scale(round->d, (double)count, round->gradient);
    vector_axpy(round->d, 1 - (double)count, round->prior_gradient, round->gradient);
    return prior + (double)count * (with - prior);
}

static void set_scales(struct round *round, const double *theta)
{
    for (size_t i = 0; i < round->d; i++)
        round->scales[i] = exp(theta[round->d + i]);
}

/* The log density of draw s. Leaves its z, and the gradient in x. */
static double draw_density(struct round *round, const double *theta, size_t s)
{
    size_t d = round->d;
    vector_copy(d, round->noise + s / 2 * d, round->z);
    vector_scale(d, s % 2 ? -1 : 1, round->z);
    vector_multiply(d, round->scales, round->z, round->x);
    vector_axpy(d, 1, theta, round->x);
    if (round->options->full)
        vectors_project(d, d, theta + 2 * d, d, round->z, round->x);
    mvt_place(round->mvt, round->x);
    return batch_estimate(round, s / 2);
}

/* Add v to the partials in the shift, and its outer product with z to those in T. */
static void add_partials(const struct round *round, const double *v, double *partials)
{
    size_t d = round->d;
    vector_axpy(d, 1, v, partials);
    for (size_t i = 0; i < d; i++)
        partials[d + i] += v[i] * round->z[i];
    for (size_t i = 1; round->options->full && i < d; i++)
        vector_axpy(i, v[i], round->z, partials + (2 + i) * d);
}

/* The ELBO on the round's draws, less the entropy of its mvt. */
static double bound(void *context, const double *theta, double *partials)
{
    struct round *round = context;
    size_t d = round->d, n = 2 * round->n_pairs;
    double first = 0, sum = 0;
    set_scales(round, theta);
    vector_fill(round->size, 0, partials);
    for (size_t s = 0; s < n && isfinite(sum); s++) {
        double log_density = draw_density(round, theta, s);
        first = s ? first : log_density;
        sum += log_density - first;
        metric_apply_transposed(&round->mvt->metric, round->gradient);
        add_partials(round, round->gradient, partials);
    }
    vector_scale(round->size, 1 / (double)n, partials);
    for (size_t i = 0; i < d; i++)
        partials[d + i] = partials[d + i] * round->scales[i] + 1;
    return first + sum / (double)n + vector_sum(d, theta + d);
}

/* Draws whose second moments are exact make the bound exact for a normal target. */
static void draw_noise(struct round *round, struct random *random)
{
    size_t d = round->d, n = round->n_pairs;
    bool whole = d <= VARIATIONAL_MOST_FULL && n >= 2 * d;
    struct arena *scratch = arena_new();
    double *moments = arena_vector(scratch, whole ? d * d : d);
    random_normals(random, n * d, round->noise);
    for (const double *z = round->noise; z < round->noise + n * d; z += d) {
        for (size_t i = 0; i < d; i++) {
            if (whole)
                vector_axpy(i + 1, z[i] / (double)n, z, moments + i * d);
            else
                moments[i] += z[i] * z[i] / (double)n;
        }
    }
    if (whole)
        matrix_cholesky(d, moments);
    for (double *z = round->noise; z < round->noise + n * d; z += d) {
        if (whole)
            matrix_solve_lower(d, moments, z);
        for (size_t i = 0; !whole && i < d; i++)
            z[i] /= sqrt(moments[i]);
    }
    arena_free(scratch);
}

/* The score-function estimate of the natural gradient, with the mean as its baseline (Ranganath,
 * Gerrish and Blei 2014), shortened to be a safe step. */
static void score_gradient(struct round *round, const double *theta, double *ratios,
                           double *partials)
{
    size_t d = round->d, n = round->n_pairs;
    set_scales(round, theta);
    for (size_t s = 0; s < n; s++) {
        ratios[s] = draw_density(round, theta, 2 * s);
        ratios[s] += vector_dot(d, round->z, round->z) / 2;
    }
    double baseline = vector_mean(n, ratios);
    vector_fill(round->size, 0, partials);
    for (size_t s = 0; s < n && isfinite(baseline); s++) {
        vector_copy(d, round->noise + s * d, round->z);
        vector_copy(d, round->z, round->x);
        vector_scale(d, (ratios[s] - baseline) / (double)(n - 1), round->x);
        add_partials(round, round->x, partials);
    }
    vector_scale(d, 0.5, partials + d);
    double length = sqrt(vector_dot(round->size, partials, partials));
    vector_scale(round->size, 1 / fmax(length / 2, 1), partials);
    vector_multiply(d, partials, round->scales, partials);
}

/* Stochastic ascent with momentum, averaged over its second half. */
static void ascend_by_score(struct arena *scratch, struct round *round, struct random *random,
                            double *average)
{
    double *theta = arena_vector(scratch, round->size), rate = fmin(0.1, 1 / (double)round->d);
    double *velocity = arena_vector(scratch, round->size);
    double *partials = arena_vector(scratch, round->size);
    double *ratios = arena_vector(scratch, round->n_pairs);
    for (size_t step = 0; step < SCORE_STEPS; step++) {
        random_normals(random, round->n_pairs * round->d, round->noise);
        score_gradient(round, theta, ratios, partials);
        vector_scale(round->size, 0.7, velocity);
        vector_axpy(round->size, rate, partials, velocity);
        vector_axpy(round->size, 1, velocity, theta);
        if (step >= SCORE_STEPS / 2)
            vector_axpy(round->size, 2.0 / SCORE_STEPS, theta, average);
    }
}

static bool move_mvt(struct arena *scratch, struct round *round, const double *theta)
{
    size_t d = round->d;
    struct mvt *mvt = round->mvt;
    set_scales(round, theta);
    vector_copy(d, theta, round->x);
    mvt_place(mvt, round->x);
    vector_copy(d, round->x, mvt->centre);
    if (!round->options->full) {
        vector_multiply(d, mvt->metric.scales, round->scales, mvt->metric.scales);
        return true;
    }
    double *axes = arena_vector(scratch, d * d);
    for (size_t k = 0; k < d; k++) {
        for (size_t i = k; i < d; i++)
            axes[k * d + i] = i == k ? round->scales[k] : theta[(2 + i) * d + k];
        metric_apply(&mvt->metric, axes + k * d);
    }
    return mvt_set_axes(mvt, axes);
}

/* Returns what the round gained; NaN if the bound is not finite. */
static double play(struct round *round, double tolerance, struct random *random, double *elbo)
{
    size_t d = round->d;
    struct arena *scratch = arena_new();
    double *theta = arena_vector(scratch, round->size), *still = arena_vector(scratch, round->size);
    double *partials = arena_vector(scratch, round->size), before, after;
    round->noise = arena_vector(scratch, round->n_pairs * d);
    if (round->options->by_score)
        ascend_by_score(scratch, round, random, theta);
    draw_noise(round, random);
    for (int i = 0; !isfinite(before = bound(round, still, partials)) && i < MOST_SHRINKINGS; i++)
        vector_scale(d, 0.5, round->mvt->metric.scales);

    struct objective objective = {round->size, bound, round};
    double gain;
    if (round->options->by_score) {
        after = bound(round, theta, partials);
        gain = vector_dot(round->size, theta, theta) / 2;
    } else {
        after = maximize(&objective, theta, tolerance / 100, MOST_STEPS).value;
        gain = after - before;
    }
    *elbo = after + mvt_log_volume(round->mvt) + (double)d * (0.5 + LOG_SQRT_2PI);
    bool moved = isfinite(after) && move_mvt(scratch, round, theta);
    arena_free(scratch);
    return moved ? gain : NAN;
}

bool advi_fit(const struct target *target, const struct advi_options *options,
              struct random *random, struct mvt *mvt, double *elbo, struct status *status)
{
    size_t d = target->dimension, n_batches = options->n_batches;
    size_t least = MAX(FIRST_PAIRS, d <= VARIATIONAL_MOST_FULL ? 2 * d : 0);
    struct arena *scratch = arena_new();
    struct round round = {.target = target,
                          .options = options,
                          .mvt = mvt,
                          .workspace = target->workspace_new(target->model, scratch),
                          .d = d,
                          .size = d * (options->full ? 2 + d : 2),
                          .n_pairs = (least + n_batches - 1) / n_batches * n_batches,
                          .scales = arena_vector(scratch, d),
                          .z = arena_vector(scratch, d),
                          .x = arena_vector(scratch, d),
                          .gradient = arena_vector(scratch, d),
                          .prior_gradient = arena_vector(scratch, d)};

    /* With few parameters, a lucky round is likelier, and a strict rule is cheap. */
    double n_parameters = (double)d * (options->full ? ((double)d + 3) / 2 : 2);
    double enough = CALM * n_parameters, gain = NAN;
    double wanted = enough * pow(fmin(1, n_parameters / 40), options->by_score ? 1 : 2);
    for (int count = 1; count <= MOST_ROUNDS && round.n_pairs * d <= MOST_NOISE; count++) {
        double before = gain; /* about four times this one, unless by luck */
        gain = play(&round, wanted, random, elbo);
        if (isnan(gain) || (gain < wanted && (before < 16 * wanted || (count > 1 && d > 5))))
            break;
        round.n_pairs *= 4;
    }
    arena_free(scratch);
    if (isnan(gain))
        return FAIL(status, "the ELBO is not finite: some draws fall where there is no density");
    return gain < enough ||
           FAIL(status, "the ELBO has not converged: the last round still gained %.2g", gain);
}
