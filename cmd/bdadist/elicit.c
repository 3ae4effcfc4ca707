/* Each unknown is paired with a belief, and the searches are nested: for each trial of a shape, the
 * place or scale is fitted afresh. That is slower than Newton's method, but needs no start. */
#include "bdadist/elicit.h"

#include "dist/domain.h"
#include "io/number.h"
#include "num/scalar.h"
#include "num/special.h"

/* Beliefs about place come first, and are met by the inner searches. */
enum belief_kind { BELIEF_MEAN, BELIEF_QUANTILE, BELIEF_SD, BELIEF_SIZE };

struct belief {
    enum belief_kind kind;
    double value, probability;
};

struct search {
    struct distribution *distribution;
    size_t count;
    struct belief beliefs[DIST_ARGUMENTS];
    size_t arguments[DIST_ARGUMENTS];
};

/* The observations that a conjugate prior is worth; NaN for other distributions. */
static double sample_size(const struct distribution *d)
{
    const char *name = d->dist->name;
    const double *a = d->arguments;
    return text_equal(name, "beta")                    ? a[0] + a[1]
           : text_equal(name, "gamma")                 ? a[1]
           : text_equal(name, "inv_gamma")             ? 2 * a[0]
           : text_equal(name, "sqrt_inv_gamma")        ? 2 * a[0]
           : text_equal(name, "scaled_inv_chi_square") ? a[0]
           : text_equal(name, "normal")                ? 1 / (a[1] * a[1])
                                                       : NAN;
}

/* How far a belief is from holding, relative to its size. */
static double miss(const struct distribution *d, const struct belief *belief)
{
    if (!distribution_is_valid(d))
        return NAN;
    switch (belief->kind) {
    case BELIEF_MEAN: {
        double mean = d->is_process ? distribution_moments(d).mean
                                    : dist_truncated_mean(d->dist, d->range, d->arguments);
        return belief->value == 0 ? mean : mean / belief->value - 1;
    }
    case BELIEF_QUANTILE:
        return distribution_log_mass(d, -INFINITY, belief->value) / log(belief->probability) - 1;
    case BELIEF_SD:
        return sqrt(distribution_moments(d).variance) / belief->value - 1;
    case BELIEF_SIZE:
        return sample_size(d) / belief->value - 1;
    }
    return NAN;
}

static double constrain(const struct distribution *d, size_t argument, double u)
{
    if (d->is_process && argument == 0)
        return exp(u) - distribution_process(d).discount;
    enum domain domain = d->dist->arguments[argument].domain;
    return domain == DOMAIN_REAL ? sinh(u) : domain_is_unit(domain) ? inv_logit(u) : exp(u);
}

/* Set the last unknown, meet all the other beliefs, and say how far the last is missed. */
static double miss_at(double u, void *context)
{
    struct search inner = *(struct search *)context;
    size_t last = --inner.count, argument = inner.arguments[last];
    inner.distribution->arguments[argument] = constrain(inner.distribution, argument, u);
    if (inner.count > 0) {
        double found = scalar_crossing((struct scalar_function){miss_at, &inner});
        if (isnan(found) || !(fabs(miss_at(found, &inner)) < 1e-6))
            return NAN;
    }
    return miss(inner.distribution, &inner.beliefs[last]);
}

static bool parse_belief(struct arena *arena, const char *text, struct belief *belief,
                         struct status *status)
{
    struct strings sides = text_split(arena, text, '=');
    if (sides.count != 2 || !number_parse(sides.items[1], &belief->value))
        return MISUSE(status, "'%s' is not a belief such as mean=0.2 or q95=10", text);
    const char *name = text_equal(sides.items[0], "median") ? "q50" : sides.items[0];
    double percent;
    if (name[0] == 'q' && number_parse(name + 1, &percent)) {
        belief->kind = BELIEF_QUANTILE;
        belief->probability = percent / 100;
        return (percent > 0 && percent < 100) ||
               MISUSE(status, "%s: a percentile must be between 0 and 100", name);
    }
    if (text_equal(name, "mean"))
        return true;
    if (!text_equal(name, "sd") && !text_equal(name, "size"))
        return MISUSE(status, "there is no belief '%s'\nuse mean, sd, median, qP or size", name);
    belief->kind = text_equal(name, "sd") ? BELIEF_SD : BELIEF_SIZE;
    return belief->value > 0 || MISUSE(status, "%s must be positive", name);
}

static bool add_belief(struct search *search, struct belief belief, struct status *status)
{
    const struct distribution *d = search->distribution;
    if (belief.kind == BELIEF_SIZE && isnan(sample_size(d)))
        return MISUSE(status,
                      "%s has no equivalent sample size\n"
                      "beta, gamma, the priors of a variance and normal have one",
                      d->dist->name);
    if (belief.kind == BELIEF_QUANTILE && d->is_process)
        return MISUSE(status, "a process is found from the mean and sd of the number of clusters");
    for (size_t i = 0; i < search->count; i++)
        if (search->beliefs[i].kind == belief.kind &&
            search->beliefs[i].probability == belief.probability)
            return MISUSE(status, "two beliefs are about the same thing");
    size_t i = search->count++;
    for (; i > 0 && search->beliefs[i - 1].kind > belief.kind; i--)
        search->beliefs[i] = search->beliefs[i - 1];
    search->beliefs[i] = belief;
    return true;
}

/* A location and the scale after it go inside. The rest go from the last, since scales follow
 * shapes. */
static int depth_of(const struct dist *dist, size_t j)
{
    size_t location = 0;
    while (location < dist->n_arguments && dist->arguments[location].domain != DOMAIN_REAL)
        location++;
    return j == location ? 0 : j == location + 1 ? 1 : 2;
}

static bool order_unknowns(struct search *search, struct status *status)
{
    const struct distribution *d = search->distribution;
    size_t count = 0;
    for (int depth = 0; depth <= 2; depth++)
        for (size_t j = d->dist->n_arguments; j-- > 0;) {
            const struct dist_argument *argument = &d->dist->arguments[j];
            if (!(d->unknown >> j & 1) || depth_of(d->dist, j) != depth)
                continue;
            if (argument->domain == DOMAIN_COUNT)
                return MISUSE(status, "give the argument %s of %s, which is a count",
                              argument->name, d->dist->name);
            search->arguments[count++] = j;
        }
    return true;
}

bool elicit(struct arena *arena, const char *beliefs, struct distribution *distribution,
            struct status *status)
{
    struct search search = {.distribution = distribution};
    struct strings texts = text_split(arena, beliefs, ',');
    size_t n_unknown = __builtin_popcount(distribution->unknown);
    if (!order_unknowns(&search, status))
        return false;
    if (texts.count != n_unknown)
        return MISUSE(status,
                      "there must be as many beliefs (%zu) as unknown arguments (%zu)\n"
                      "write an unknown as a name, as in 'student_t(3, m, s)'",
                      texts.count, n_unknown);
    for (size_t i = 0; i < texts.count; i++) {
        struct belief belief = {0};
        if (!parse_belief(arena, texts.items[i], &belief, status) ||
            !add_belief(&search, belief, status))
            return false;
    }
    double found = scalar_crossing((struct scalar_function){miss_at, &search});
    if (isnan(found) || !(fabs(miss_at(found, &search)) < 1e-6))
        return FAIL(status,
                    "found no %s with %s\ncheck that the beliefs agree, or try another family",
                    distribution->dist->name, beliefs);
    distribution->unknown = 0;
    return true;
}
