#include "kinds/mixture/partition-prior.h"

#include "dist/variate.h"
#include "model/concentration.h"
#include "num/special.h"
#include "num/vector.h"

static const double NEGLIGIBLE = 40; /* as a difference of logs */

/* The prior is on the components beyond the first, as in Miller and Harrison (2018). */
static bool choose_components(struct urn_prior *prior, const struct choosing *choosing)
{
    const struct prior *extra =
        priors_choose(choosing->priors, NAMES("n_extra"), "poisson(1)", choosing->status);
    if (!extra)
        return false;
    if (extra->kind != PRIOR_DISTRIBUTION || !extra->dist->discrete)
        return FAIL_AT(extra->statement, choosing->status,
                       "n_extra takes a distribution of counts, such as poisson(1)\n"
                       "for a known number of components, use -k");
    double log_total = dist_log_mass(extra->dist, extra->range, extra->arguments, NULL);
    prior->log_masses = NEW(choosing->arena, double, MFM_MOST_COMPONENTS + 1);
    for (size_t k = 0; k <= MFM_MOST_COMPONENTS; k++) {
        double x = (double)k - 1;
        prior->log_masses[k] =
            x >= extra->range.lower && x <= extra->range.upper
                ? dist_log_density(extra->dist, x, extra->arguments, NULL) - log_total
                : -INFINITY;
    }
    return log_sum_exp(MFM_MOST_COMPONENTS + 1, prior->log_masses) > -1e-4 ||
           FAIL_AT(extra->statement, choosing->status,
                   "this prior must keep the components within the limit of %d\n"
                   "truncate it with T[0, %d]",
                   MFM_MOST_COMPONENTS, MFM_MOST_COMPONENTS - 1);
}

bool urn_prior_choose(struct urn_prior *prior, const struct choosing *choosing)
{
    bool unbounded = prior->kind == URN_DP || prior->kind == URN_PY;
    prior->discount.scalar_prior.kind = PRIOR_CONSTANT;
    return stated_choose(&prior->alpha, choosing, "alpha", "",
                         unbounded ? "gamma(2, 2)" : "constant(1)",
                         (struct interval){0, INFINITY}) &&
           (prior->kind != URN_PY || stated_choose(&prior->discount, choosing, "discount", "",
                                                   "beta(1, 4)", (struct interval){0, 1})) &&
           (prior->kind != URN_MFM || choose_components(prior, choosing));
}

double urn_prior_reach(const struct urn_prior *prior, size_t n_rows)
{
    const double rarely = 1e-6;
    if (prior->kind == URN_MFM) {
        size_t k = MFM_MOST_COMPONENTS;
        while (k > 1 && prior->log_masses[k] < log(rarely))
            k--;
        return (double)k;
    }
    struct process generous = {stated_quantile(&prior->alpha, 0.999),
                               stated_quantile(&prior->discount, 0.9)};
    struct moments count = process_cluster_moments(generous, n_rows);
    return count.mean + 6 * sqrt(count.variance);
}

/* One of 0, ..., n - 1, by the logs of their weights, which are overwritten. */
static size_t choose_by_logs(size_t n, double *logs, struct random *random)
{
    double log_total = log_sum_exp(n, logs);
    for (size_t i = 0; i < n; i++)
        logs[i] = exp(logs[i] - log_total);
    return variate_category(n, logs, random);
}

struct urn urn_start(const struct urn_prior *prior, size_t n_rows, struct random *random)
{
    struct urn urn = {prior, n_rows, prior->alpha.scalar_prior.median,
                      prior->discount.scalar_prior.median, .k = prior->k};
    if (!random)
        return urn;
    urn.alpha = scalar_prior_draw(&prior->alpha.scalar_prior, random);
    urn.discount = scalar_prior_draw(&prior->discount.scalar_prior, random);
    if (prior->kind == URN_MFM) {
        double logs[MFM_MOST_COMPONENTS + 1];
        vector_copy(LENGTH(logs), prior->log_masses, logs);
        urn.k = choose_by_logs(LENGTH(logs), logs, random);
    }
    return urn;
}

static bool is_bounded(const struct urn *urn)
{
    return urn->prior->kind == URN_FINITE || urn->prior->kind == URN_MFM;
}

struct process urn_process(const struct urn *urn)
{
    return is_bounded(urn) ? (struct process){(double)urn->k * urn->alpha, -urn->alpha}
                           : (struct process){urn->alpha, urn->discount};
}

double urn_bonus(const struct urn *urn)
{
    return -urn_process(urn).discount;
}

double urn_opening_given_k(const struct urn *urn, size_t n_clusters)
{
    return is_bounded(urn) ? ((double)urn->k - (double)n_clusters) * urn->alpha
                           : urn->alpha + urn->discount * (double)n_clusters;
}

/* The terms of Miller and Harrison's V(t), for t, t + 1, ... components. Returns how many matter.
 */
static size_t component_terms(const struct urn *urn, size_t t, double *logs)
{
    double greatest = -INFINITY;
    size_t count = 0;
    for (size_t k = t; k <= MFM_MOST_COMPONENTS; k++) {
        double term = logs[count++] = urn->prior->log_masses[k] +
                                      log_rising((double)(k - t + 1), (double)t) -
                                      log_rising((double)k * urn->alpha, (double)urn->n_rows);
        greatest = fmax(greatest, term);
        if (term < greatest - NEGLIGIBLE)
            break;
    }
    return count;
}

static double log_v(const struct urn *urn, size_t t)
{
    double logs[MFM_MOST_COMPONENTS];
    return log_sum_exp(component_terms(urn, t, logs), logs);
}

double urn_opening(struct urn *urn, size_t n_clusters)
{
    if (!n_clusters)
        return 1;
    if (urn->prior->kind != URN_MFM)
        return urn_opening_given_k(urn, n_clusters);
    struct opening *known = &urn->openings[n_clusters % LENGTH(urn->openings)];
    if (known->n_clusters != n_clusters || known->alpha != urn->alpha)
        *known =
            (struct opening){n_clusters, urn->alpha,
                             urn->alpha * exp(log_v(urn, n_clusters + 1) - log_v(urn, n_clusters))};
    return known->weight;
}

double urn_log_probability(const struct urn *urn, size_t n, struct cluster *const *clusters)
{
    struct process process = urn_process(urn);
    double sum = -log_rising(process.concentration + 1, (double)urn->n_rows - 1);
    for (size_t k = 0; k < n; k++)
        sum += (k ? log(urn_opening_given_k(urn, k)) : 0) +
               log_rising(1 - process.discount, cluster_size(clusters[k]) - 1);
    return sum;
}

struct trying {
    const struct urn *urn;
    double *parameter; /* within it */
    size_t n;
    struct cluster *const *clusters;
};

static double log_probability_at(double value, void *context)
{
    const struct trying *trying = context;
    *trying->parameter = value;
    return urn_log_probability(trying->urn, trying->n, trying->clusters);
}

void urn_update(struct urn *urn, size_t n, struct cluster *const *clusters, struct random *random)
{
    const struct urn_prior *prior = urn->prior;
    if (prior->kind == URN_MFM) {
        double logs[MFM_MOST_COMPONENTS];
        urn->k = n + choose_by_logs(component_terms(urn, n, logs), logs, random);
    }
    struct trying trying = {urn, &urn->alpha, n, clusters};
    struct scalar_function likelihood = {log_probability_at, &trying};
    urn->alpha = concentration_update(&prior->alpha.scalar_prior, urn->alpha, likelihood, random);
    trying.parameter = &urn->discount;
    urn->discount =
        concentration_update(&prior->discount.scalar_prior, urn->discount, likelihood, random);
}

double urn_draw_weights(const struct urn *urn, size_t n, struct cluster *const *clusters,
                        struct random *random)
{
    double bonus = urn_bonus(urn), shape = urn_opening_given_k(urn, n);
    double log_rest = shape > 0 ? variate_log_gamma(shape, random) : -INFINITY, top = log_rest;
    for (size_t k = 0; k < n; k++) {
        clusters[k]->log_weight = variate_log_gamma(cluster_size(clusters[k]) + bonus, random);
        top = MAX(top, clusters[k]->log_weight);
    }
    double rest = exp(log_rest - top), total = rest;
    for (size_t k = 0; k < n; k++)
        total += exp(clusters[k]->log_weight - top);
    double log_total = top + log(total);
    for (size_t k = 0; k < n; k++)
        clusters[k]->log_weight -= log_total;
    return rest / total;
}
