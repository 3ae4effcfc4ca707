#include "dist/process.h"

#include "base/arena.h"
#include "base/simd.h"
#include "dist/entry.h"
#include "dist/variate.h"
#include "num/scalar.h"

bool process_accepts(struct process process)
{
    return process.discount >= 0 && process.discount < 1 &&
           process.concentration > -process.discount && isfinite(process.concentration);
}

/* The chance of a new cluster is linear in the number so far, so the moments have recurrences. */
struct moments process_cluster_moments(struct process process, size_t n_points)
{
    double a = process.concentration, d = process.discount;
    struct moments moments = {1, 0};
    for (size_t i = 1; i < n_points; i++) {
        double share = 1 / (a + i), opens = (a + d * moments.mean) * share;
        moments.variance +=
            2 * d * share * moments.variance + opens * (i - d * moments.mean) * share;
        moments.mean += opens;
    }
    return moments;
}

/* Add a point to `seated` others. ratios[k] is P(k clusters) / P(k + 1), which unlike the
 * probabilities themselves cannot underflow; growth[k] is proportional to the change in P(k). */
static void seat_point(struct process process, int seated, int most, double *ratios, double *growth)
{
    double a = process.concentration, d = process.discount;
    int width = MIN(seated, most);
    SIMD
    for (int k = 1; k <= width; k++)
        growth[k] = seated - d * k + (a + d * (k - 1)) * ratios[k - 1];
    SIMD
    for (int k = 1; k < width; k++)
        ratios[k] *= growth[k] / growth[k + 1];
    if (seated < most)
        ratios[seated] = growth[seated] / (a + d * seated);
}

void process_cluster_log_masses(struct process process, size_t n_points, size_t most,
                                double *log_masses)
{
    struct arena *scratch = arena_new();
    double *ratios = arena_vector(scratch, most + 1), *growth = arena_vector(scratch, most + 1);
    for (size_t seated = 1; seated < n_points; seated++)
        seat_point(process, (int)seated, (int)most, ratios, growth);
    log_masses[0] = 0;
    for (size_t k = 1; k < most; k++)
        log_masses[k] = log_masses[k - 1] - log(ratios[k]);
    double log_total = log_sum_exp(most, log_masses);
    for (size_t k = 0; k < most; k++)
        log_masses[k] -= log_total;
    arena_free(scratch);
}

double process_covariance(struct process process, double first, double second, double both)
{
    return (both - first * second) * (1 - process.discount) / (1 + process.concentration);
}

/* The product of (a + j d) / (a + j d + 1 - d) over j is a ratio of beta functions in two ways. The
 * one with the smaller second argument cancels less. */
double process_log_leftover(struct process process, double n_sticks)
{
    double a = process.concentration, d = process.discount;
    if (d == 0)
        return -n_sticks * log1p(1 / a);
    double start = a / d + 1, gap = (1 - d) / d, smaller = fmin(gap, n_sticks);
    return lbeta(start + fmax(gap, n_sticks), smaller) - lbeta(start, smaller);
}

struct goal {
    struct process process;
    double log_leftover;
};

static double excess_leftover(double log_sticks, void *context)
{
    const struct goal *goal = context;
    return process_log_leftover(goal->process, exp(log_sticks)) - goal->log_leftover;
}

double process_sticks_for(struct process process, double log_leftover)
{
    struct goal goal = {process, log_leftover};
    return exp(scalar_crossing((struct scalar_function){excess_leftover, &goal}));
}

/* A cluster of size m attracts m - d: 1 - d for its founder, and 1 for each point that joined. */
size_t process_draw_urn(struct process process, size_t n_points, double *labels, double *room,
                        struct random *random)
{
    size_t n_clusters = 1, n_joined = 0;
    labels[0] = 1;
    for (size_t i = 1; i < n_points; i++) {
        double u = random_uniform(random) * (process.concentration + i);
        if (u >= i - process.discount * n_clusters) {
            labels[i] = ++n_clusters;
            continue;
        }
        labels[i] = u < n_joined ? room[(size_t)u] : 1 + random_below(random, n_clusters);
        room[n_joined++] = labels[i];
    }
    return n_clusters;
}

double process_draw_sticks(struct process process, size_t n_sticks, double *weights,
                           struct random *random)
{
    double a = process.concentration, d = process.discount, log_left = 0;
    for (size_t j = 1; j <= n_sticks; j++) {
        struct chance cut = chance_from_logit(variate_beta_logit(1 - d, a + j * d, random));
        weights[j - 1] = exp(log_left + cut.log_p);
        log_left += cut.log_q;
    }
    return exp(log_left);
}
