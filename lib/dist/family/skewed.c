/* Families with a location, a scale and a skew. */
#include "dist/family/methods.h"
#include "num/vector.h"

/* At an alpha of zero the likelihood is level, so a search must start on one side. */
static void guess_skew(const struct likelihood *l, struct guess *guesses)
{
    double mean = guess_column(l, l->y).location, cubes = 0;
    for (size_t row = 0; row < l->n_rows; row++)
        cubes += likelihood_weight(l, row) * pow(l->y[row] - mean, 3);
    guesses[2] = (struct guess){cubes < 0 ? -2 : 2, 2};
}

const struct family family_skew_normal = {
    .name = "skew_normal",
    .response = RESPONSE_REAL,
    .n_parameters = 3,
    .parameters = {REAL_MU,
                   SIGMA,
                   {.name = "alpha",
                    .support = SUPPORT_REAL,
                    .link = LINK_IDENTITY,
                    .prior = "normal(0, 4)"}},
    .links = REAL_LINKS,
    .allows = USUAL_ADDITIONS,
    .methods = UNIVARIATE(.dist = &dist_centred_skew_normal, .slots = {1, 2, 3},
                          .refine_guesses = guess_skew),
};

static void guess_shift(const struct likelihood *l, struct guess *guesses)
{
    struct arena *scratch = arena_new();
    double shift = fmin(likelihood_least(l), guess_column(l, l->y).location) / 2;
    double *logs = NEW(scratch, double, l->n_rows);
    for (size_t row = 0; row < l->n_rows; row++)
        logs[row] = log(l->y[row] - shift);
    struct guess rest = guess_column(l, logs);
    if (l->link == LINK_IDENTITY)
        guesses[0] = rest;
    guesses[1].location = log(rest.scale);
    guesses[2].location = log(shift);
    arena_free(scratch);
}

/* mu and sigma are those of log(y - ndt). */
const struct family family_shifted_lognormal = {
    .name = "shifted_lognormal",
    .response = RESPONSE_POSITIVE,
    .n_parameters = 3,
    .parameters =
        {REAL_MU,
         SIGMA,
         {.name = "ndt", .support = SUPPORT_POSITIVE, .link = LINK_LOG, .is_floor = true}},
    .links = LINK_BIT(IDENTITY),
    .allows = USUAL_ADDITIONS,
    .methods = UNIVARIATE(.dist = &dist_shifted_lognormal, .slots = {1, 2, 3},
                          .refine_guesses = guess_shift),
};

static void guess_median(const struct likelihood *l, struct guess *guesses)
{
    (void)l;
    guesses[1].location -= 1.5 * M_LN2;
    guesses[2].location = 0;
}

/* A chance comes as its log odds. */
static void take_quantile(size_t count, struct parameter_rows *parameters,
                          struct cross_slopes *cross)
{
    struct parameter_rows *quantile = &parameters[2];
    vector_fill(count, 0, cross->first);
    vector_fill(count, 0, cross->second);
    for (size_t i = 0; i < (quantile->per_row ? count : 1); i++) {
        struct chance chance = chance_from_logit(quantile->values[i]);
        quantile->values[i] = chance.p;
        quantile->slopes[i] *= chance.p * chance.q;
    }
    if (!quantile->per_row) {
        vector_fill(count, quantile->values[0], quantile->values);
        vector_fill(count, quantile->slopes[0], quantile->slopes);
    }
}

static void check_information(const struct family_rows *rows, double *out)
{
    struct parameter_rows p[3];
    for (size_t k = 0; k < LENGTH(p); k++)
        parameter_rows_set(&p[k], rows, k, &rows->operands[k]);
    take_quantile(rows->count, p, &(struct cross_slopes){0});
    for (size_t i = 0; i < rows->count; i++)
        out[i] = likelihood_weight(rows->likelihood, rows->first + i) * p[2].values[i] *
                 (1 - p[2].values[i]) * pow(p[0].slopes[i] / p[1].values[i], 2);
}

/* mu is that quantile of the response. */
const struct family family_asym_laplace = {
    .name = "asym_laplace",
    .response = RESPONSE_REAL,
    .n_parameters = 3,
    .parameters = {REAL_MU, SIGMA, CHANCE("quantile")},
    .links = REAL_LINKS,
    .allows = USUAL_ADDITIONS,
    .methods = UNIVARIATE(.dist = &dist_asym_laplace, .slots = {1, 2, 3}, .convert = take_quantile,
                          .refine_guesses = guess_median, .information = check_information),
};
