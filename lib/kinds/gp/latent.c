#include "kinds/gp/latent.h"

#include "num/special.h"
#include "num/vector.h"

enum { MOST_NEWTON_STEPS = 100, MOST_HALVINGS = 30 };
enum { COST_OF_TILT = 30000, COST_OF_EXPANSION = 4000 }; /* as solver->work counts */

static const double EP_TOLERANCE = 1e-3;

/* The least noise variance, as shares of the response's variance and of the kernel's. The first
 * usually decides, so that exact data do not pull the amplitude down to lower the second. */
static const double NUGGET_OF_DATA = 1e-10, NUGGET_OF_KERNEL = 1e-12;

void latent_allocate(struct arena *arena, struct latent *latent)
{
    size_t n = latent->solver.n_fitted;
    solver_allocate(arena, &latent->solver);
    latent->targets = arena_vector(arena, n);
    latent->weights = arena_vector(arena, 2 * n);
    latent->pulls = latent->weights + n;
    latent->scratch = arena_vector(arena, 4 * n);
    latent->sites = (struct ep_sites){arena_vector(arena, n), arena_vector(arena, n)};
}

static double mean_variance(const struct solver *solver)
{
    return solver->n_fitted ? vector_mean(solver->n_fitted, solver->variances + solver->n_inducing)
                            : 0;
}

/* Returns the log of the level's prior at its posterior mean, over its posterior there. */
static double find_level(struct latent *latent)
{
    struct solver *solver = &latent->solver;
    struct normal prior = latent->level = latent->prior;
    size_t n = solver->n_fitted;
    if (!prior.variance || !n)
        return 0;
    vector_fill(n, 1, latent->pulls);
    double variance = 1 / (1 / prior.variance + solver->methods->solve(solver, latent->pulls));
    double origin = latent->method == LATENT_EXACT ? latent->targets[0] : 0; /* keeps digits */
    double pull = (prior.mean - origin) / prior.variance;
    for (size_t i = 0; i < n; i++)
        pull += latent->pulls[i] * (latent->targets[i] - origin);
    latent->level = (struct normal){origin + variance * pull, variance};
    if (isinf(prior.variance))
        return log(variance) / 2 + LOG_SQRT_2PI;
    return (log(variance / prior.variance) -
            pow(latent->level.mean - prior.mean, 2) / prior.variance) /
           2;
}

/* Regress on the targets, and return their log density. */
static double regress(struct latent *latent)
{
    struct solver *solver = &latent->solver;
    size_t n = solver->n_fitted;
    double log_determinant = solver->methods->factorize(solver);
    latent->spent = false;
    if (isnan(log_determinant))
        return NAN;
    double log_level = find_level(latent);
    for (size_t i = 0; i < n; i++)
        latent->weights[i] = latent->targets[i] - latent->level.mean;
    return log_level - (double)n * LOG_SQRT_2PI -
           (log_determinant + solver->methods->solve(solver, latent->weights)) / 2;
}

/* The solver, with a factorisation that the caller will use up. */
static struct solver *spend(struct latent *latent)
{
    if (latent->spent)
        latent->solver.methods->factorize(&latent->solver);
    latent->spent = true;
    return &latent->solver;
}

/* The precision of each target given the others. */
static void find_precisions(struct latent *latent, double *out)
{
    struct solver *solver = spend(latent);
    solver->methods->precisions(solver, out);
    for (size_t i = 0; i < solver->n_fitted; i++)
        out[i] -= latent->level.variance * latent->pulls[i] * latent->pulls[i];
}

static double posterior_mean(const struct latent *latent, size_t i)
{
    return latent->targets[i] - latent->solver.noise[i] * latent->weights[i];
}

static void find_variances(struct latent *latent, double *out)
{
    const double *noise = latent->solver.noise;
    find_precisions(latent, out);
    for (size_t i = 0; i < latent->solver.n_fitted; i++)
        out[i] = noise[i] * (1 - noise[i] * out[i]);
}

/* A site weaker than this is as good as none, and its noise would swallow the kernel's digits. */
static double least_precision(const struct latent *latent)
{
    return 1e-6 / (1 + mean_variance(&latent->solver));
}

/* The log of the integral of the prior times the sites. */
static double take_sites(struct latent *latent, const struct ep_sites *sites)
{
    double least = least_precision(latent), log_scales = 0, *noise = latent->solver.noise;
    for (size_t i = 0; i < latent->solver.n_fitted; i++) {
        noise[i] = 1 / fmax(sites->precisions[i], least);
        latent->targets[i] = sites->shifts[i] * noise[i];
        log_scales += (log(noise[i]) + sites->shifts[i] * latent->targets[i]) / 2 + LOG_SQRT_2PI;
    }
    return log_scales + regress(latent);
}

static double marginals(void *context, const struct ep_sites *sites, double *means,
                        double *variances)
{
    struct latent *latent = context;
    double log_integral = take_sites(latent, sites);
    for (size_t i = 0; i < latent->solver.n_fitted; i++)
        means[i] = posterior_mean(latent, i);
    find_variances(latent, variances);
    latent->solver.work += (double)(latent->solver.n_fitted * COST_OF_TILT);
    return log_integral;
}

/* A row's log likelihood at f, its slope, its curvature downwards, and the slope of that. */
struct expansion {
    double value, slope, curvature, skew;
};

static struct expansion expand(const struct latent *latent, size_t i, double f)
{
    double sign = latent->outcomes.successes[i] ? 1 : -1, x = sign * f, steepness;
    if (!latent->outcomes.probit) {
        struct chance c = chance_from_logit(x);
        return (struct expansion){c.log_p, sign * c.q, c.p * c.q, sign * c.p * c.q * (c.q - c.p)};
    }
    struct chance c = chance_from_logit(normal_log_odds(x, &steepness));
    double pull = c.q * steepness, curvature = pull * (x + pull);
    return (struct expansion){c.log_p, sign * pull, curvature,
                              sign * (pull - curvature * (x + 2 * pull))};
}

/* Set the sites to match the likelihood at f, and return the log of its excess over them there. */
static double match_sites(struct latent *latent, const double *f)
{
    double least = least_precision(latent), excess = 0;
    for (size_t i = 0; i < latent->solver.n_fitted; i++) {
        struct expansion row = expand(latent, i, f[i]);
        double precision = latent->sites.precisions[i] = fmax(row.curvature, least);
        latent->sites.shifts[i] = row.slope + precision * f[i];
        excess += row.value - (row.slope + precision * f[i] / 2) * f[i];
    }
    return excess;
}

/* The log posterior, a share of the way from f and its weights to the last regression. */
static double height_along(const struct latent *latent, const double *f, const double *weights,
                           double share)
{
    double height = 0;
    for (size_t i = 0; i < latent->solver.n_fitted; i++) {
        double value = f[i] + share * (posterior_mean(latent, i) - f[i]);
        double weight = weights[i] + share * (latent->weights[i] - weights[i]);
        height += expand(latent, i, value).value - weight * (value - latent->prior.mean) / 2;
    }
    return height;
}

/* Newton's method, each of whose steps is a regression on the sites. */
static double find_mode(struct latent *latent)
{
    size_t n = latent->solver.n_fitted;
    double *f = latent->scratch, *weights = f + n;
    vector_fill(n, latent->prior.mean, f);
    vector_fill(n, 0, weights);
    if (latent->remembers && latent->settled && !isnan(take_sites(latent, &latent->sites))) {
        for (size_t i = 0; i < n; i++)
            f[i] = posterior_mean(latent, i);
        vector_copy(n, latent->weights, weights);
    }
    for (int step = 0; step < MOST_NEWTON_STEPS; step++) {
        double log_evidence = match_sites(latent, f);
        log_evidence += take_sites(latent, &latent->sites);
        latent->solver.work += (double)(n * COST_OF_EXPANSION);
        double share = 1, change = 0, floor = height_along(latent, f, weights, 0) - 1e-6;
        for (int k = 0; k < MOST_HALVINGS && height_along(latent, f, weights, share) < floor; k++)
            share /= 2;
        for (size_t i = 0; i < n; i++) {
            double move = posterior_mean(latent, i) - f[i];
            change = fmax(change, fabs(move) / (1 + fabs(f[i])));
            f[i] += share * move;
            weights[i] += share * (latent->weights[i] - weights[i]);
        }
        if (change < 1e-6 || isnan(log_evidence))
            return log_evidence;
    }
    return NAN;
}

static double propagate(struct latent *latent)
{
    if (!latent->remembers || !latent->settled) {
        vector_fill(latent->solver.n_fitted, 0, latent->scratch);
        match_sites(latent, latent->scratch);
    }
    return ep_settle(&latent->outcomes, marginals, latent, EP_TOLERANCE, &latent->sites);
}

double latent_find(struct latent *latent, double sigma)
{
    struct solver *solver = &latent->solver;
    size_t n = solver->n_fitted;
    latent->sigma = sigma;
    solver_prepare(solver, latent->method == LATENT_EXACT ? sigma * sigma : 1);
    if (latent->method != LATENT_EXACT) {
        double log_evidence = latent->method == LATENT_EP ? propagate(latent) : find_mode(latent);
        latent->settled = isfinite(log_evidence);
        return log_evidence;
    }
    double spread = n > 1 ? vector_variance(n, latent->outcomes.successes) : 0;
    latent->nugget = NUGGET_OF_DATA * spread + NUGGET_OF_KERNEL * mean_variance(solver);
    latent->noise = hypot(sigma * sigma, latent->nugget);
    vector_fill(n, latent->noise, solver->noise);
    vector_copy(n, latent->outcomes.successes, latent->targets);
    return regress(latent);
}

/* Laplace's evidence also changes because the mode moves: by out' dK weights (equation 5.23). */
static void follow_mode(struct latent *latent, double *out)
{
    size_t n = latent->solver.n_fitted;
    find_variances(latent, out);
    for (size_t i = 0; i < n; i++)
        out[i] *= -latent->solver.noise[i] * expand(latent, i, posterior_mean(latent, i)).skew / 2;
    double level = latent->level.variance * vector_dot(n, latent->pulls, out);
    struct solver *solver = spend(latent);
    solver->methods->solve(solver, out);
    latent->spent = false;
    vector_axpy(n, -level, latent->pulls, out);
}

double latent_backward(struct latent *latent, double *partials)
{
    size_t m = latent->solver.n_inducing, n = latent->solver.n_fitted;
    double *vectors = latent->scratch, *moved = vectors + 2 * n, *noise_partials = vectors + 3 * n;
    struct squares squares = {2, (const double[]){1, latent->level.variance, -1}, vectors};
    vector_copy(2 * n, latent->weights, vectors);
    if (latent->method == LATENT_LAPLACE) {
        follow_mode(latent, moved);
        vector_axpy(n, 1, moved, vectors);
        squares.count++;
    }
    struct solver *solver = spend(latent);
    solver->methods->backward(solver, &squares, partials, noise_partials);
    if (latent->method != LATENT_EXACT)
        return 0;
    double by_square = vector_sum(n, noise_partials) / latent->noise; /* of noise^2 / 2 */
    if (latent->nugget > 1e-5 * latent->noise) {
        struct covariance_function fitted = solver->covariance;
        fitted.points += m;
        vector_fill(n, by_square * latent->nugget * NUGGET_OF_KERNEL / (double)n, vectors);
        covariance_diagonal_backward(&fitted, n, vectors, partials);
    }
    return 2 * pow(latent->sigma, 2) * by_square * pow(latent->sigma, 2);
}

/* Rasmussen and Williams, equation 5.12. */
void latent_leave_out(struct latent *latent, double *means, double *variances)
{
    find_precisions(latent, variances);
    for (size_t i = 0; i < latent->solver.n_fitted; i++) {
        means[i] = latent->targets[i] - latent->weights[i] / variances[i];
        variances[i] = fmax(1 / variances[i] - latent->solver.noise[i], 0);
    }
}

void latent_smooth(struct latent *latent, size_t first, size_t count, struct outlook *outlook)
{
    struct solver *solver = spend(latent);
    solver->methods->smooth(solver, first, count, &outlook->spread);
    outlook->slopes = outlook->means + count;
    for (size_t i = 0; i < count; i++)
        outlook->means[i] = posterior_mean(latent, first + i);
    vector_multiply(count, solver->noise + first, latent->pulls + first, outlook->slopes);
}

void latent_forecast(struct latent *latent, bool joint, struct outlook *outlook)
{
    struct solver *solver = spend(latent);
    solver->methods->forecast(solver, 2, latent->weights, outlook->means, joint, &outlook->spread);
    latent->spent = false;
    outlook->slopes = outlook->means + solver->n_new;
    for (size_t i = 0; i < solver->n_new; i++) {
        outlook->means[i] += latent->level.mean;
        outlook->slopes[i] = 1 - outlook->slopes[i];
    }
}
