/* The hyperparameters' priors, whose defaults follow the scales of the data. */
#include "kinds/gp/parts.h"
#include "num/vector.h"

#include <float.h>

/* Of a length scale's log: the default allows anything from a wiggle to a straight line. */
#define WIDE 1.5

static const double PERIOD_UNIT = 0.02; /* of its log, since a small change adds up over cycles */
static const double LATENT_SCALE = 2.5; /* a large change in a classifier's function */

struct chooser {
    struct arena *arena;
    struct gp *gp;
    struct priors *priors;
    double scale; /* of the function */
    bool must_be_proper;
    struct status *status;
};

/* The sd, or the distance from zero; or 1 if there is none. */
static double size_of(size_t n, const double *x, bool from_zero)
{
    double size = sqrt(from_zero ? vector_dot(n, x, x) / (double)n : vector_variance(n, x));
    return size > 0 ? size : 1;
}

/* The typical distance between rows grows with the root of the number of inputs. */
static double input_scale(const struct gp *gp, const struct kernel_parameter *parameter)
{
    size_t n = gp->own.count;
    double squares = 0;
    for (size_t k = 0; k < parameter->n_inputs; k++)
        squares += pow(size_of(n, gp->own.inputs + parameter->inputs[k] * n,
                               parameter->factor->shape >= SHAPE_LINEAR),
                       2);
    double n_inputs = parameter->role == ROLE_PERIOD ? 1 : (double)parameter->factor->n_inputs;
    return sqrt(squares * n_inputs / (double)parameter->n_inputs);
}

double gp_plausible(const struct gp_hyper *hyper, double value)
{
    const struct scalar_prior *prior = &hyper->prior;
    if (prior->kind != PRIOR_DISTRIBUTION)
        return prior->kind == PRIOR_CONSTANT
                   ? prior->median
                   : fmin(fmax(value, 1.1 * prior->range.lower), prior->range.upper / 1.1);
    const struct dist_fixed *fixed = &prior->fixed;
    return fmin(
        fmax(value, dist_truncated_quantile(fixed->dist, 1e-4, fixed->range, fixed->operands + 1)),
        dist_truncated_quantile(fixed->dist, 1 - 1e-4, fixed->range, fixed->operands + 1));
}

double gp_coordinate(const struct gp_hyper *hyper, double value)
{
    struct interval range = hyper->prior.range;
    return (unconstrain(value, range.lower, range.upper) - hyper->origin) / hyper->unit;
}

struct constrained gp_value(const struct gp_hyper *hyper, const double *x)
{
    if (hyper->prior.kind == PRIOR_CONSTANT)
        return (struct constrained){.value = hyper->prior.median};
    return constrain(hyper->origin + hyper->unit * x[hyper->coordinate], hyper->prior.range.lower,
                     hyper->prior.range.upper);
}

static bool take_prior(const struct chooser *chooser, struct gp_hyper *hyper,
                       const struct prior *prior, const char *name, struct interval support)
{
    if (!prior || !scalar_prior_new(&hyper->prior, prior, name, support, chooser->status))
        return false;
    if (!scalar_prior_is_proper(&hyper->prior))
        chooser->gp->model.no_prior = text_format(
            chooser->arena, "the prior of %s is improper, so it cannot be drawn from", name);
    hyper->statement = priors_position(chooser->priors, prior->statement);
    strings_add(chooser->arena, &chooser->gp->model.variables, name);
    return true;
}

static bool add_hyper(const struct chooser *chooser, const char *const *names, const char *fallback,
                      double guess)
{
    struct gp *gp = chooser->gp;
    bool is_sigma = gp->n_hypers == gp->kernel->n_parameters;
    struct gp_hyper *hyper = PUSH(chooser->arena, gp->hypers, gp->n_hypers);
    bool unbiased = gp->method == GP_MAP && !text_starts(fallback, "constant");
    const struct prior *prior =
        priors_choose(chooser->priors, names, unbiased ? "flat" : fallback, chooser->status);
    bool may_be_zero = is_sigma && prior && prior->kind == PRIOR_CONSTANT;
    if (!take_prior(chooser, hyper, prior, names[0],
                    (struct interval){may_be_zero ? -DBL_MIN : 0, INFINITY}))
        return false;
    if (chooser->must_be_proper && !scalar_prior_is_proper(&hyper->prior))
        return FAIL_AT(prior->statement, chooser->status,
                       "%s needs a proper prior, since the data cannot rule out its extremes\n"
                       "give it one, or maximise with -m map",
                       names[0]);
    hyper->guess = gp_plausible(hyper, guess);
    hyper->origin = unconstrain(hyper->guess, hyper->prior.range.lower, hyper->prior.range.upper);
    hyper->unit = 1;
    if (hyper->prior.kind != PRIOR_CONSTANT)
        hyper->coordinate = gp->model.target.dimension++;
    return true;
}

/* A linear kernel's length scale would only repeat its amplitude, so it is fixed. */
static bool add_kernel_hyper(const struct chooser *chooser,
                             const struct kernel_parameter *parameter)
{
    struct arena *arena = chooser->arena;
    const char *const *names = parameter->names;
    if (parameter->role == ROLE_AMPLITUDE)
        return add_hyper(chooser, names, default_half_t(arena, chooser->scale),
                         chooser->scale / sqrt((double)chooser->gp->kernel->n_terms));
    if (parameter->role == ROLE_ALPHA)
        return add_hyper(chooser, names, default_lognormal(arena, 2), 2);
    if (parameter->role == ROLE_LENGTHSCALE && parameter->factor->shape == SHAPE_PERIODIC)
        return add_hyper(chooser, names, default_lognormal(arena, 1), 1);
    double scale = input_scale(chooser->gp, parameter);
    if (!add_hyper(chooser, names,
                   parameter->factor->shape == SHAPE_LINEAR
                       ? text_format(arena, "constant(%.3g)", scale)
                       : text_format(arena, "lognormal(%.2f, %g)", log(scale), WIDE),
                   scale))
        return false;
    if (parameter->role == ROLE_PERIOD)
        chooser->gp->hypers[chooser->gp->n_hypers - 1].unit = PERIOD_UNIT;
    return true;
}

static bool add_mean(const struct chooser *chooser, double centre)
{
    struct gp *gp = chooser->gp;
    const struct prior *prior = priors_choose(
        chooser->priors, NAMES("Intercept", "b_Intercept"),
        default_normal(chooser->arena, centre, gp->latent ? LATENT_SCALE : 2.5 * chooser->scale),
        chooser->status);
    if (!take_prior(chooser, &gp->mean, prior, "b_Intercept", WHOLE_LINE))
        return false;
    if (prior->kind != PRIOR_CONSTANT && !scalar_prior_is_normal(&gp->mean.prior))
        return FAIL_AT(prior->statement, chooser->status,
                       "the mean is integrated out, so its prior must be normal, flat or constant");
    return scalar_prior_is_proper(&gp->mean.prior) || !gp->latent ||
           FAIL_AT(prior->statement, chooser->status,
                   "here the mean needs a proper prior\nuse normal or constant");
}

struct normal gp_mean_prior(const struct gp *gp)
{
    const struct scalar_prior *prior = &gp->mean.prior;
    if (!gp->has_mean)
        return (struct normal){0, 0};
    if (prior->kind == PRIOR_DISTRIBUTION)
        return (struct normal){prior->fixed.operands[1], pow(prior->fixed.operands[2], 2)};
    return (struct normal){prior->median, prior->kind == PRIOR_CONSTANT ? 0 : INFINITY};
}

bool gp_add_variables(struct arena *arena, struct gp *gp, struct priors *priors,
                      struct status *status)
{
    size_t n = gp->own.count;
    double scale = gp->latent ? LATENT_SCALE : size_of(n, gp->own.y, !gp->has_mean);
    struct chooser chooser = {arena, gp, priors, scale, gp->method != GP_MAP, status};
    for (size_t p = 0; p < gp->kernel->n_parameters; p++)
        if (!add_kernel_hyper(&chooser, &gp->kernel->parameters[p]))
            return false;
    double noise = size_of(n, gp->own.y, false);
    return (gp->latent ||
            add_hyper(&chooser, NAMES("sigma"), default_exponential(arena, noise), noise / 3)) &&
           (!gp->has_mean || add_mean(&chooser, gp->latent ? 0 : vector_mean(n, gp->own.y))) &&
           priors_all_used(priors, status);
}
