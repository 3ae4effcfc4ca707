/* Births and deaths of the shortest factor, by reversible jump (Green 1995), with the scores and
 * the relevances integrated out.
 *
 * Given its length, a new factor has nearly a Bingham distribution about the next principal axis.
 * It is proposed from that one's angular Gaussian envelope (Kent, Ganeiber and Mardia 2018). */
#include "kinds/pca/gibbs.h"

#include "num/linalg.h"
#include "num/scalar.h"
#include "num/special.h"
#include "num/vector.h"

static const double LEAST_SPREAD = 0.2;

/* The log of a proposed factor's strength, |w|^2 / sigma^2, is logistic. */
struct logistic {
    double centre, spread;
};

/* How much of its strength shows, beside q older factors and through the gaps. */
static double share_shown(const struct pca_summary *summary, size_t q)
{
    return pca_share_seen(summary) * (1 - (double)q / (double)summary->n_columns);
}

/* About the strength that the next variance implies (Baik and Silverstein 2006), but no lower than
 * the weakest that shows, which is the root of columns over rows. */
static struct logistic strength_proposal(const struct pca_posterior *posterior, size_t q)
{
    const struct pca_summary *summary = posterior->summary;
    double n = (double)(summary->n_cases - q), d = (double)(summary->n_columns - q);
    double noise =
        pca_spectrum_rest(posterior, q + 1) / (d - 1) * (double)summary->n_cases / (n - 1);
    double rise = (posterior->spectrum.variances[q] - noise) /
                  (noise + posterior->spectrum.unseen) / pca_share_seen(summary);
    double excess = fmax(rise - d / n, 2 * sqrt(d / n));
    double strength = (excess + sqrt(fmax(excess * excess - 4 * d / n, 0))) / 2;
    return (struct logistic){log(strength / share_shown(summary, q)),
                             fmax(0.7 / cbrt(d), LEAST_SPREAD)};
}

/* The precisions of its direction: along each axis, and last, across them all. */
struct envelope {
    size_t n_older, n_axes, n_columns;
    double *precisions;
};

/* Zero when the variances of the direction, beyond the older factors, add up to their share. */
static double excess_precision(double shift, void *context, double *slope)
{
    const struct envelope *envelope = context;
    double d = (double)envelope->n_columns, sum = 0, squares = 0;
    for (size_t a = envelope->n_older; a <= envelope->n_axes; a++) {
        double count = a < envelope->n_axes ? 1 : d - (double)envelope->n_axes;
        double variance = 1 / (envelope->precisions[a] + shift);
        sum += count * variance;
        squares += count * variance * variance;
    }
    *slope = squares / (sum * sum);
    return 1 / sum - d / (d - (double)envelope->n_older);
}

static struct envelope direction_proposal(const struct pca_chain *chain, size_t q, double strength)
{
    const struct pca_summary *summary = chain->posterior->summary;
    const struct pca_spectrum *spectrum = &chain->posterior->spectrum;
    struct envelope envelope = {q, spectrum->n_axes, summary->n_columns, chain->envelope};
    double d = (double)summary->n_columns, noise = chain->point.variance;
    double shown = strength * share_shown(summary, q);
    double pull = (double)summary->n_cases * shown / (1 + shown);
    for (size_t a = q; a <= envelope.n_axes; a++) {
        double drop = spectrum->variances[q] - (a < envelope.n_axes ? spectrum->variances[a] : 0);
        envelope.precisions[a] = pull * drop / (noise * pca_share_seen(summary));
    }
    double shift = scalar_newton(excess_precision, &envelope, 0.5, 2 * d, 1);
    for (size_t a = 0; a <= envelope.n_axes; a++)
        envelope.precisions[a] =
            a < q ? d + pull * shown * noise / fmax(spectrum->variances[a], noise)
                  : envelope.precisions[a] + shift;
    return envelope;
}

static void propose(struct pca_chain *chain, struct random *random, double *w)
{
    size_t d = chain->point.n_columns, q = chain->point.n_factors;
    struct logistic logistic = strength_proposal(chain->posterior, q);
    double u = random_uniform(random), *along = chain->spare;
    double strength = exp(logistic.centre + logistic.spread * log(u / (1 - u)));
    struct envelope envelope = direction_proposal(chain, q, strength);
    const double *axes = chain->posterior->spectrum.axes;
    random_normals(random, d, w);
    matrix_multiply_transposed(1, d, envelope.n_axes, w, axes, along);
    for (size_t a = 0; a < envelope.n_axes; a++)
        along[a] *= sqrt(envelope.precisions[envelope.n_axes] / envelope.precisions[a]) - 1;
    vectors_combine(envelope.n_axes, d, axes, d, along, w);
    vector_scale(d, sqrt(strength * chain->point.variance / vector_dot(d, w, w)), w);
}

/* The log density of the last factor's proposed direction, against a uniform one. */
static double log_direction(const struct pca_chain *chain, double strength)
{
    size_t d = chain->point.n_columns, q = chain->point.n_factors;
    struct envelope envelope = direction_proposal(chain, q - 1, strength);
    size_t n_axes = envelope.n_axes;
    double *along = chain->spare, across = envelope.precisions[n_axes];
    matrix_multiply_transposed(1, d, n_axes, pca_vector(&chain->point, q),
                               chain->posterior->spectrum.axes, along);
    vector_multiply(n_axes, along, along, along);
    vector_scale(n_axes, 1 / pca_square(&chain->point, q), along);
    double form = vector_dot(n_axes, envelope.precisions, along) +
                  (n_axes < d ? across * fmax(1 - vector_sum(n_axes, along), 0) : 0);
    return (vector_sum_logs(n_axes, envelope.precisions) + (double)(d - n_axes) * log(across) -
            (double)d * log(form)) /
           2;
}

/* The log of the last factor's density in the prior, where its strength is a multiple of a beta
 * prime variate, over that in the proposal. */
static double log_prior_ratio(const struct pca_chain *chain)
{
    const struct pca_prior *prior = &chain->posterior->prior;
    size_t q = chain->point.n_factors;
    double strength = pca_square(&chain->point, q) / chain->point.variance, slope;
    double a = (double)chain->point.n_columns / 2, b = prior->relevance_shape;
    double ratio = strength / (2 * prior->relevance_rate);
    double log_prior = a * log(ratio) - (a + b) * log1p(ratio) + log_gamma(a + b, &slope) -
                       log_gamma(a, &slope) - log_gamma(b, &slope);
    struct logistic logistic = strength_proposal(chain->posterior, q - 1);
    double logit = (log(strength) - logistic.centre) / logistic.spread;
    return log_prior + log(logistic.spread) + log_1p_exp(logit) + log_1p_exp(-logit) -
           log_direction(chain, strength);
}

/* For accepting the last factor's birth. The places that it could take cancel the factorial in the
 * Poisson prior. */
static double log_odds(struct pca_chain *chain)
{
    return log(chain->posterior->prior.expected) + log_prior_ratio(chain) +
           pca_log_gain(chain, chain->point.n_factors - 1);
}

static void swap_with_last(const struct pca_point *point, size_t k)
{
    double *a = pca_vector(point, k), *b = pca_vector(point, point->n_factors);
    for (size_t j = 0; j < point->n_columns; j++) {
        double kept = a[j];
        a[j] = b[j];
        b[j] = kept;
    }
}

void pca_jump(struct pca_chain *chain, struct random *random)
{
    const struct pca_prior *prior = &chain->posterior->prior;
    struct pca_point *point = &chain->point;
    size_t q = point->n_factors;
    bool birth = random_below(random, 2);
    double threshold = log(random_uniform(random));
    if (birth && q < prior->most) {
        propose(chain, random, pca_vector(point, q + 1));
        point->n_factors++;
        if (pca_shortest(point) == q + 1 && threshold < log_odds(chain))
            swap_with_last(point, 1 + random_below(random, q + 1));
        else
            point->n_factors--;
    } else if (!birth && q > prior->least) {
        size_t shortest = pca_shortest(point);
        swap_with_last(point, shortest);
        if (threshold < -log_odds(chain))
            point->n_factors--;
        else
            swap_with_last(point, shortest);
    }
}
