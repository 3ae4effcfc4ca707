#include "infer/mcmc/conditional.h"

#include "dist/variate.h"
#include "num/linalg.h"
#include "num/vector.h"

#include <math.h>

/* Where independent members are probed: as many of these as their shape takes. */
static const double probes[] = {-0.5, 0.5, 1.5, -1.5};

/* A departure from a simpler form that may be only rounding. */
static const double ROUNDING = 1e-5;

/* The law of t = mode + s / rate, where s is log(A / a) - log(B / b) for gamma variates of shapes a
 * and b. Where b is infinite that term drops out, and where a is too, s is standard normal. */
struct form {
    double mode, rate, a, b;
};

/* Members are measured as t, in the metric's scales from the kernel's centre. */
struct conditional {
    struct kernel *kernel;
    struct subset subset;
    double *slopes; /* a row for each probe */
    struct form *forms;
    double *mean, *root; /* of a joint normal; the second is its precision's Cholesky factor */
    double *t;
};

struct conditional *conditional_new(struct arena *arena, struct kernel *kernel)
{
    size_t d = kernel->target->dimension, k = MIN(d, CONDITIONAL_MOST_JOINT);
    struct conditional conditional = {kernel,
                                      .slopes = arena_vector(arena, LENGTH(probes) * d),
                                      .forms = NEW(arena, struct form, d),
                                      .mean = arena_vector(arena, k),
                                      .root = arena_vector(arena, k * k),
                                      .t = arena_vector(arena, d)};
    return COPY(arena, struct conditional, &conditional, 1);
}

static void place_members(const struct conditional *conditional)
{
    const struct kernel *kernel = conditional->kernel;
    for (size_t j = 0; j < conditional->subset.count; j++) {
        size_t i = conditional->subset.members[j];
        kernel->trial.x[i] = kernel->centre[i] + kernel->metric.scales[i] * conditional->t[j];
    }
}

static void probe(const struct conditional *conditional, double *slopes)
{
    const struct kernel *kernel = conditional->kernel;
    place_members(conditional);
    double height =
        kernel->target->log_density(kernel->workspace, kernel->trial.x, kernel->trial.gradient);
    for (size_t j = 0; j < conditional->subset.count; j++) {
        size_t i = conditional->subset.members[j];
        slopes[j] = isfinite(height) ? kernel->metric.scales[i] * kernel->trial.gradient[i] : NAN;
    }
}

/* Each of these has the slope at t = -1/2, and its falls over the three gaps between probes. For a
 * gamma the slope is k (a - e^v), where v is linear in t, so the falls grow by a factor of e^k. */
static struct form gamma_form(double slope, const double *falls, double k)
{
    double power = falls[1] / (k * expm1(k)), excess = slope / k / power;
    return (struct form){log1p(excess) / k - 0.5, k, power * (1 + excess), INFINITY};
}

/* For a beta it is k (a - (a + b) inv_logit(v)). Its cross-ratio is 2 + 2 cosh k, whatever v is. */
static struct form beta_form(double slope, const double *falls)
{
    double cross_ratio = (1 + falls[1] / falls[0]) * (1 + falls[1] / falls[2]);
    double k = acosh(cross_ratio / 2 - 1), r = exp(k), growth = falls[1] / falls[0];
    double odds = (r - growth) / (growth * r - 1); /* e^v at t = -1/2 */
    double total = falls[1] * (1 + odds) * (1 + odds * r) / (k * odds * (r - 1));
    double a = slope / k + total * odds / (1 + odds), b = total / (1 + odds) - slope / k;
    return (struct form){log(a / b / odds) / k - 0.5, k, a, b};
}

static struct form choose_form(double slope, const double *falls)
{
    double skew = log(falls[2] / falls[0]) / 2;
    bool peaked = falls[1] * falls[1] > (1 + ROUNDING) * falls[0] * falls[2];
    struct form form = peaked ? beta_form(slope, falls)
                       : fabs(skew) > ROUNDING
                           ? gamma_form(slope, falls, skew)
                           : (struct form){slope / falls[1] - 0.5, sqrt(falls[1]), INFINITY, 1};
    bool proper = isfinite(form.mode + 1 / form.rate) && form.a > 0 && form.b > 0;
    return proper ? form : (struct form){0, 1, INFINITY, 1};
}

static size_t fit_independent(struct conditional *conditional)
{
    size_t k = conditional->subset.count;
    enum shape shape = conditional->subset.shape;
    for (size_t p = 0; p < shape; p++) {
        vector_fill(k, probes[p], conditional->t);
        probe(conditional, conditional->slopes + p * k);
    }
    for (size_t j = 0; j < k; j++) {
        const double *g = conditional->slopes + j;
        double middle = g[0] - g[k], above = shape >= SHAPE_GAMMAS ? g[k] - g[2 * k] : middle;
        double below = shape == SHAPE_BETAS ? g[3 * k] - g[0] : middle * middle / above;
        conditional->forms[j] = choose_form(g[0], (double[]){below, middle, above});
    }
    return shape;
}

static size_t fit_joint(struct conditional *conditional)
{
    size_t k = conditional->subset.count;
    double *mean = conditional->mean, *root = conditional->root;
    vector_fill(k, 0, conditional->t);
    probe(conditional, mean);
    for (size_t j = 0; j < k; conditional->t[j++] = 0) {
        conditional->t[j] = -1;
        probe(conditional, root + j * k);
        vector_axpy(k, -1, mean, root + j * k);
    }
    if (!vector_finite(k * k, root) || !matrix_cholesky(k, root)) {
        vector_fill(k, 0, mean);
        for (size_t i = 0; i < k * k; i++)
            root[i] = i % (k + 1) == 0;
    }
    matrix_solve_lower(k, root, mean);
    matrix_solve_lower_transposed(k, root, mean);
    return k + 1;
}

size_t conditional_fit(struct conditional *conditional, struct subset subset, const double *x)
{
    conditional->subset = subset;
    vector_copy(conditional->kernel->target->dimension, x, conditional->kernel->trial.x);
    return subset.shape == SHAPE_JOINT_NORMAL ? fit_joint(conditional)
                                              : fit_independent(conditional);
}

static double form_draw(const struct form *form, struct random *random)
{
    if (isinf(form->a))
        return form->mode + random_normal(random) / form->rate;
    double s = variate_log_gamma(form->a, random) - log(form->a);
    if (isfinite(form->b))
        s -= variate_log_gamma(form->b, random) - log(form->b);
    return form->mode + s / form->rate;
}

/* Less its value at the mode. */
static double form_log_density(const struct form *form, double t)
{
    double s = form->rate * (t - form->mode), a = form->a, total = a + form->b;
    if (isinf(a))
        return -s * s / 2;
    return isinf(total) ? a * (s - expm1(s)) : a * s - total * log1p(a / total * expm1(s));
}

static void draw_members(struct conditional *conditional, struct random *random)
{
    size_t k = conditional->subset.count;
    if (conditional->subset.shape == SHAPE_JOINT_NORMAL) {
        random_normals(random, k, conditional->t);
        matrix_solve_lower_transposed(k, conditional->root, conditional->t);
        vector_axpy(k, 1, conditional->mean, conditional->t);
    } else {
        for (size_t j = 0; j < k; j++)
            conditional->t[j] = form_draw(&conditional->forms[j], random);
    }
}

static double members_log_density(const struct conditional *conditional)
{
    size_t k = conditional->subset.count;
    const double *t = conditional->t;
    double sum = 0;
    for (size_t j = 0; j < k; j++) {
        if (conditional->subset.shape == SHAPE_JOINT_NORMAL) {
            double z = 0;
            for (size_t i = j; i < k; i++)
                z += conditional->root[i * k + j] * (t[i] - conditional->mean[i]);
            sum -= z * z / 2;
        } else {
            sum += form_log_density(&conditional->forms[j], t[j]);
        }
    }
    return sum;
}

double conditional_propose(struct conditional *conditional, const struct position *position,
                           struct random *random)
{
    struct kernel *kernel = conditional->kernel;
    for (size_t j = 0; j < conditional->subset.count; j++) {
        size_t i = conditional->subset.members[j];
        conditional->t[j] = (position->x[i] - kernel->centre[i]) / kernel->metric.scales[i];
    }
    double old_weight = position->log_density - members_log_density(conditional);
    draw_members(conditional, random);
    place_members(conditional);
    kernel_evaluate(kernel, &kernel->trial);
    return kernel->trial.log_density - members_log_density(conditional) - old_weight;
}
