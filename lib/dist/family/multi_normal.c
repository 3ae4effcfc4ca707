/* Several responses with correlated normal errors: y = mu + sigma L u, for standard normal u. */
#include "dist/family/multi_normal.h"

#include "base/simd.h"
#include "num/vector.h"

enum { MU, SIGMAS };

static void load(struct parameter_rows *out, const struct family_rows *rows, size_t parameter,
                 size_t k)
{
    parameter_rows_set(out, rows, parameter,
                       &rows->operands[parameter * rows->likelihood->n_categories + k]);
}

/* One response over the rows. With z its standardised residual, L u = z and L' v = u. */
struct response_rows {
    double z[BLOCK], u[BLOCK], v[BLOCK];
    double mu_slopes[BLOCK], sigma_slopes[BLOCK]; /* over sigma */
};

/* Find z and u for response k, given the earlier ones, and add its part of the log density. */
static void whiten(const struct family_rows *rows, struct response_rows *responses, size_t k,
                   double *values)
{
    const struct likelihood *l = rows->likelihood;
    const double *y = rows_of(rows, l->y + k * l->n_rows);
    size_t count = rows->count;
    struct response_rows *r = &responses[k];
    struct parameter_rows mu, sigma;
    load(&mu, rows, MU, k);
    load(&sigma, rows, SIGMAS, k);
    SIMD
    for (size_t i = 0; i < count; i++) {
        double precision = 1 / sigma.values[i];
        r->z[i] = r->u[i] = (y[i] - mu.values[i]) * precision;
        r->mu_slopes[i] = mu.slopes[i] * precision;
        r->sigma_slopes[i] = sigma.slopes[i] * precision;
    }
    for (size_t j = 0; j < k; j++)
        vector_axpy(count, -factor_entry(rows, k, j)->values[0], responses[j].u, r->u);
    double diagonal = factor_entry(rows, k, k)->values[0], constant = log(diagonal) + LOG_SQRT_2PI;
    vector_scale(count, 1 / diagonal, r->u);
    SIMD
    for (size_t i = 0; i < count; i++)
        values[i] -= 0.5 * r->u[i] * r->u[i] + sigma.logs[i] + constant;
}

/* Find v for response k, given the later ones, and store the partials that it settles. */
static void differentiate(const struct family_rows *rows, struct response_rows *responses, size_t k)
{
    const double *weights = rows_of(rows, rows->likelihood->weights);
    size_t count = rows->count, n_responses = rows->likelihood->n_categories;
    struct response_rows *r = &responses[k];
    double partials[BLOCK], inverse = 1 / factor_entry(rows, k, k)->values[0];
    vector_copy(count, r->u, r->v);
    for (size_t j = k + 1; j < n_responses; j++)
        vector_axpy(count, -factor_entry(rows, j, k)->values[0], responses[j].v, r->v);
    vector_scale(count, inverse, r->v);

    vector_multiply(count, r->v, r->mu_slopes, partials);
    rows_store_partials(count, partials, weights, &rows->operands[k]);
    SIMD
    for (size_t i = 0; i < count; i++)
        partials[i] = (r->v[i] * r->z[i] - 1) * r->sigma_slopes[i];
    rows_store_partials(count, partials, weights, &rows->operands[n_responses + k]);
    for (size_t j = 0; j <= k; j++) {
        double from_determinant = j == k ? inverse : 0;
        SIMD
        for (size_t i = 0; i < count; i++)
            partials[i] = r->v[i] * responses[j].u[i] - from_determinant;
        rows_store_partials(count, partials, weights, factor_entry(rows, k, j));
    }
}

static void complete_evaluate(const struct family_rows *rows, double *values)
{
    size_t n_responses = rows->likelihood->n_categories;
    struct response_rows responses[MAX(n_responses, 1)];
    for (size_t k = 0; k < n_responses; k++)
        whiten(rows, responses, k, values);
    for (size_t k = n_responses; k-- > 0;)
        differentiate(rows, responses, k);
}

static double multi_normal_evaluate(const struct family_rows *rows, double *pointwise)
{
    const struct likelihood *l = rows->likelihood;
    bool complete = true;
    for (size_t k = 0; k < l->n_categories; k++)
        complete &= !isnan(vector_sum(rows->count, rows_of(rows, l->y + k * l->n_rows)));
    double values[BLOCK] = {0};
    (complete ? complete_evaluate : incomplete_evaluate)(rows, values);
    return rows_total(rows->count, values, rows_of(rows, rows->likelihood->weights), pointwise);
}

static void multi_normal_mean(const struct family_rows *rows, double *out)
{
    for (size_t k = 0; k < rows->likelihood->n_categories; k++) {
        struct parameter_rows mu;
        load(&mu, rows, MU, k);
        vector_copy(rows->count, mu.values, out + k * rows->count);
    }
}

static void multi_normal_simulate(const struct family_rows *rows, struct random *random,
                                  double *out)
{
    size_t count = rows->count, n_responses = rows->likelihood->n_categories;
    double u[n_responses][BLOCK];
    multi_normal_mean(rows, out);
    for (size_t k = 0; k < n_responses; k++) {
        struct parameter_rows sigma;
        double errors[BLOCK] = {0};
        load(&sigma, rows, SIGMAS, k);
        random_normals(random, count, u[k]);
        for (size_t j = 0; j <= k; j++)
            vector_axpy(count, factor_entry(rows, k, j)->values[0], u[j], errors);
        vector_multiply(count, sigma.values, errors, errors);
        vector_axpy(count, 1, errors, out + k * count);
    }
}

static void multi_normal_guess(const struct likelihood *likelihood, struct guess *guesses)
{
    size_t n_responses = likelihood->n_categories;
    struct guess *entry = guesses + 2 * n_responses;
    for (size_t k = 0; k < n_responses; k++) {
        guesses[k] = guess_column(likelihood, likelihood->y + k * likelihood->n_rows);
        guesses[n_responses + k] = (struct guess){log(guesses[k].scale), 1};
        for (size_t j = 0; j <= k; j++)
            *entry++ = (struct guess){j == k, 1};
    }
}

const struct family family_multi_normal = {
    .name = "multi_normal",
    .response = RESPONSE_REALS,
    .n_parameters = 3,
    .parameters =
        {{.name = "mu", .support = SUPPORT_REAL, .link = LINK_IDENTITY, .size = SIZE_EACH},
         {.name = "sigma",
          .support = SUPPORT_POSITIVE,
          .link = LINK_LOG,
          .response_scale = true,
          .size = SIZE_EACH},
         {.name = "rescor",
          .support = SUPPORT_CHOLESKY,
          .link = LINK_IDENTITY,
          .prior = "lkj(1)",
          .size = SIZE_TRIANGLE}},
    .links = LINK_BIT(IDENTITY),
    .allows = ADDITION_WEIGHTS,
    .methods = &(const struct family_methods){.evaluate = multi_normal_evaluate,
                                              .simulate = multi_normal_simulate,
                                              .mean = multi_normal_mean,
                                              .guess = multi_normal_guess},
};
