#include "infer/vi/ep.h"

#include "base/simd.h"
#include "num/special.h"
#include "num/vector.h"

enum { MOST_SWEEPS = 500, MOST_NODES = 2001 };

/* A cavity times one likelihood term: its integral, its mean and its variance. */
struct tilted {
    double log_mass, mean, variance;
};

/* The log chance of a success. */
static double log_chance(bool probit, double f)
{
    double slope;
    return -log_1p_exp(-(probit ? normal_log_odds(f, &slope) : f));
}

/* Rasmussen and Williams, equation 3.58. */
static struct tilted tilt_by_probit(double mean, double variance)
{
    double spread = sqrt(1 + variance), z = mean / spread, log_mass = log_chance(true, z);
    double pull = exp(-z * z / 2 - LOG_SQRT_2PI - log_mass), share = variance / spread;
    return (struct tilted){log_mass, mean + share * pull,
                           variance - share * share * pull * (z + pull)};
}

/* The trapezoid rule, whose error falls exponentially once a step resolves both factors. The
 * likelihood pushes the mass up, but not past where it levels off. */
static struct tilted tilt(bool probit, double power, double mean, double variance)
{
    if (probit && power == 1)
        return tilt_by_probit(mean, variance);
    double sd = sqrt(variance), z[MOST_NODES], heights[MOST_NODES], top = -INFINITY;
    double push = fmin(fmax(-mean / sd, 0), sd * (probit ? 1 - mean : 1)), width = 15 + push;
    size_t n = (size_t)fmin(width * fmax(1.25, 1.25 * sd) + 2, MOST_NODES);
    double step = width / (double)(n - 1), mass = 0, first = 0, second = 0;
    for (size_t k = 0; k < n; k++) {
        double slope;
        z[k] = (double)k * step - 7.5;
        heights[k] = probit ? normal_log_odds(mean + sd * z[k], &slope) : mean + sd * z[k];
    }
    SIMD
    for (size_t k = 0; k < n; k++)
        heights[k] = -power * log_1p_exp(-heights[k]) - z[k] * z[k] / 2;
    for (size_t k = 0; k < n; k++)
        top = MAX(top, heights[k]);
    SIMD_SUM(mass, first, second)
    for (size_t k = 0; k < n; k++) {
        double weight = exp_minus_abs(heights[k] - top);
        mass += weight;
        first += weight * z[k];
        second += weight * z[k] * z[k];
    }
    first /= mass;
    return (struct tilted){top + log(mass * step) - LOG_SQRT_2PI, mean + sd * first,
                           variance * (second / mass - first * first)};
}

double ep_log_chance(bool probit, double mean, double variance)
{
    return variance > 0 ? tilt(probit, 1, mean, variance).log_mass : log_chance(probit, mean);
}

/* A row's successes share one site, and so do its failures. */
struct shared_site {
    double copies, power; /* their product is the count */
    double precision, shift;
};

struct sweep {
    bool probit;
    double damping;
    double log_scales; /* of the sites, to make each match its tilted mass */
    double mismatch;
};

/* For failures, `sign` is -1. */
static void refine(struct sweep *sweep, struct shared_site *site, double sign, double mean,
                   double variance)
{
    double precision = fmax(1 / variance - site->precision, 1e-12 / variance);
    double centre = (mean / variance - site->shift) / precision;
    struct tilted tilted = tilt(sweep->probit, site->power, sign * centre, 1 / precision);
    tilted.mean *= sign;

    /* The log of the site's mean under the cavity, written so that large terms never cancel. */
    double site_mean = log(precision * variance) / 2 - precision * pow(mean - centre, 2) / 2 +
                       (site->shift - site->precision * mean / 2) * mean;
    sweep->log_scales += site->copies * (tilted.log_mass - site_mean);
    double mismatch =
        fabs(tilted.mean - mean) / sqrt(variance) + fabs(tilted.variance / variance - 1);
    sweep->mismatch = isnan(mismatch) ? INFINITY : fmax(sweep->mismatch, mismatch);

    double wanted = fmax(1 / tilted.variance - precision, 0);
    double shift = tilted.mean * wanted + (tilted.mean - centre) * precision;
    site->precision += sweep->damping * (wanted - site->precision);
    site->shift += sweep->damping * (shift - site->shift);
}

static struct shared_site *share_sites(struct arena *arena, const struct binary_outcomes *outcomes,
                                       const struct ep_sites *sites)
{
    struct shared_site *shared = NEW(arena, struct shared_site, 2 * outcomes->n_rows);
    for (size_t j = 0; j < 2 * outcomes->n_rows; j++) {
        size_t i = j / 2;
        double count =
            j % 2 ? outcomes->trials[i] - outcomes->successes[i] : outcomes->successes[i];
        double power = count > 1 - 1e-9 ? 1 : count, share = power / outcomes->trials[i];
        if (count > 1e-9 * outcomes->trials[i])
            shared[j] = (struct shared_site){count / power, power, share * sites->precisions[i],
                                             share * sites->shifts[i]};
    }
    return shared;
}

double ep_settle(const struct binary_outcomes *outcomes, ep_marginals *marginals, void *context,
                 double tolerance, struct ep_sites *sites)
{
    size_t n = outcomes->n_rows;
    struct arena *scratch = arena_new();
    struct shared_site *shared = share_sites(scratch, outcomes, sites);
    double *means = arena_vector(scratch, n), *variances = arena_vector(scratch, n);
    double log_evidence = NAN, damping = 1, last_mismatch = INFINITY;
    for (int count = 0; count < MOST_SWEEPS; count++) {
        double log_integral = marginals(context, sites, means, variances);
        if (isnan(log_integral))
            break;
        struct sweep sweep = {outcomes->probit, damping, 0, 0};
        for (size_t j = 0; j < 2 * n; j++) {
            double sign = j % 2 ? -1 : 1, mean = means[j / 2];
            if (shared[j].copies > 0 && variances[j / 2] > 0)
                refine(&sweep, &shared[j], sign, mean, variances[j / 2]);
            else if (shared[j].copies > 0) /* the value is known, and its site stays as it is */
                sweep.log_scales +=
                    shared[j].copies * (shared[j].power * log_chance(sweep.probit, sign * mean) -
                                        (shared[j].shift - shared[j].precision * mean / 2) * mean);
        }
        if (sweep.mismatch < tolerance) {
            log_evidence = log_integral + sweep.log_scales;
            break;
        }
        /* Sites that move together can overshoot. */
        damping = sweep.mismatch > 0.9 * last_mismatch ? fmax(0.8 * damping, 0.2) : damping;
        last_mismatch = sweep.mismatch;
        for (size_t i = 0; i < n; i++) {
            const struct shared_site *a = &shared[2 * i], *b = a + 1;
            sites->precisions[i] = a->copies * a->precision + b->copies * b->precision;
            sites->shifts[i] = a->copies * a->shift + b->copies * b->shift;
        }
    }
    arena_free(scratch);
    return log_evidence;
}
