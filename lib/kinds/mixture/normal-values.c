/* Normal components in the data's units: their priors, their parameters and their draws. */
#include "kinds/mixture/normal.h"

#include "num/special.h"

void normal_arguments(const struct facet *facet, const double *cells, size_t j, double *arguments)
{
    struct normal_cell cell = view(facet, cells);
    const struct measure *measure = &facet->measures[j];
    arguments[0] = measure->origin + measure->unit * cell.mean[j];
    arguments[1] = measure->unit * sqrt(cell.covariance.matrix[j * cell.d + j]);
}

void normal_write(const struct facet *facet, const double *cells, double *values, size_t stride)
{
    size_t d = facet->d, v = 2 * d;
    const double *matrix = view(facet, cells).covariance.matrix;
    for (size_t j = 0; j < d; j++) {
        double arguments[2];
        normal_arguments(facet, cells, j, arguments);
        values[j * stride] = arguments[0];
        values[(d + j) * stride] = arguments[1];
        for (size_t k = j + 1; k < d; k++)
            values[v++ * stride] =
                matrix[j * d + k] / (sqrt(matrix[j * d + j]) * sqrt(matrix[k * d + k]));
    }
}

void normal_read(const struct facet *facet, double *cells, const double *values, size_t stride)
{
    struct normal_cell cell = view(facet, cells);
    size_t d = cell.d, v = 2 * d;
    double sds[MOST_JOINT], *matrix = cell.covariance.matrix;
    for (size_t j = 0; j < d; j++) {
        const struct measure *measure = &facet->measures[j];
        cell.mean[j] = (values[j * stride] - measure->origin) / measure->unit;
        sds[j] = values[(d + j) * stride] / measure->unit;
    }
    for (size_t j = 0; j < d; j++)
        for (size_t k = j; k < d; k++)
            matrix[j * d + k] = matrix[k * d + j] =
                sds[j] * sds[k] * (j == k ? 1 : values[v++ * stride]);
    covariance_resolve(cell.covariance);
    normal_settle(facet, cell);
}

void normal_simulate(const struct facet *facet, const double *cells, struct random *random,
                     double *values, size_t stride)
{
    struct normal_cell cell = view(facet, cells);
    double scores[MOST_JOINT];
    for (size_t a = 0; a < cell.d; a++)
        scores[a] = sqrt(cell.covariance.variances[a]) * random_normal(random);
    for (size_t j = 0; j < cell.d; j++) {
        double x = cell.mean[j];
        for (size_t a = 0; a < cell.d; a++)
            x += scores[a] * cell.covariance.axes[a * cell.d + j];
        values[j * stride] = facet->measures[j].origin + facet->measures[j].unit * x;
    }
}

/* Integrate the mean out. */
void normal_widen(const struct facet *facet, double *cells)
{
    struct normal_cell cell = view(facet, cells);
    for (size_t j = 0; j < cell.d; j++) {
        cell.mean[j] = 0;
        cell.covariance.matrix[j * cell.d + j]++;
        cell.covariance.variances[j]++;
    }
    normal_settle(facet, cell);
}

double normal_log_prior(const struct facet *facet, const double *cells, bool first, double *shares)
{
    bool counts = (first || !facet->shared) && facet->covariance->kind != COVARIANCE_KNOWN;
    double sum = 0, arguments[2];
    for (size_t j = 0; j < facet->d; j++) {
        normal_arguments(facet, cells, j, arguments);
        sum += stated_log_density(&facet->measures[j].mean, arguments[0], shares);
        sum -= counts ? (double)(facet->d + 1) * log(facet->measures[j].unit) : 0;
    }
    return sum +
           (counts ? covariance_log_prior(facet->covariance, view(facet, cells).covariance, shares)
                   : 0);
}

static bool choose_mean(struct measure *measure, const struct choosing *choosing)
{
    struct value_span span = measure->span;
    double reach = fmax((span.greatest - span.least) / 2, span.spread);
    if (!stated_choose(&measure->mean, choosing, "mu", measure->suffix,
                       default_normal(choosing->arena, span.least / 2 + span.greatest / 2, reach),
                       WHOLE_LINE))
        return false;
    if (!stated_is(&measure->mean, "normal"))
        return FAIL_AT(measure->mean.statement, choosing->status,
                       "the prior of a normal component's mean must be normal, and not truncated");
    measure->origin = stated_arguments(&measure->mean)[0];
    measure->unit = stated_arguments(&measure->mean)[1];
    return true;
}

bool normal_prepare(struct facet *facet, const struct choosing *choosing)
{
    struct arena *arena = choosing->arena;
    size_t d = facet->d;
    if (d > MOST_JOINT)
        return FAIL(choosing->status,
                    "%zu columns are more than the limit of %d for a covariance matrix\n"
                    "use --covariance diagonal, or fewer columns",
                    d, MOST_JOINT);
    for (size_t j = 0; j < d; j++) {
        if (!choose_mean(&facet->measures[j], choosing))
            return false;
        facet->log_constant -= LOG_SQRT_2PI + log(facet->measures[j].unit);
    }
    if (!(facet->covariance = covariance_prior_new(choosing, d, facet->measures)))
        return false;
    facet->shared |= facet->covariance->kind == COVARIANCE_KNOWN;
    facet->n_statistics = 1 + d + d * d;
    facet->size = facet->n_statistics + 3 * d + covariance_size(d) + 1;
    for (size_t j = 0; j < 2 * d; j++)
        strings_add(arena, &facet->stems,
                    text_format(arena, j < d ? "mu%s" : "sigma%s", facet->measures[j % d].suffix));
    for (size_t j = 0; j < d; j++)
        for (size_t k = j + 1; k < d; k++)
            strings_add(arena, &facet->stems, correlation_name(arena, facet->measures, j, k));
    return true;
}
