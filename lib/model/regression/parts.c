#include "model/regression/parts.h"

#include "base/simd.h"

void show(struct regression *regression, enum shown_in section, const char *name, size_t value)
{
    *PUSH(regression->arena, regression->variables[section], regression->n_variables[section]) =
        (struct variable){name, value};
}

void show_latent(struct regression *regression, const char *name, size_t first, size_t count)
{
    for (size_t i = 0; i < count; i++)
        show(regression, SHOW_EFFECTS, text_format(regression->arena, "%s__[%zu]", name, i + 1),
             first + i);
}

const char *centred_name(const struct regression *regression, const char *name)
{
    return text_format(regression->arena, "centred_%s", name);
}

static double moment(const struct regression *regression, const double *column, double centre,
                     bool squared)
{
    const double *weights = regression->graph.likelihood.weights;
    size_t n = regression->design->n_rows;
    double sum = 0;
    if (weights) {
        SIMD_SUM(sum)
        for (size_t i = 0; i < n; i++)
            sum += weights[i] * (column[i] - centre) * (squared ? column[i] - centre : 1);
    } else {
        SIMD_SUM(sum)
        for (size_t i = 0; i < n; i++)
            sum += (column[i] - centre) * (squared ? column[i] - centre : 1);
    }
    return sum / regression->graph.total_weight;
}

double column_mean(const struct regression *regression, const double *column)
{
    /* About one of the values, so that the mean of a constant is exact. */
    return column[0] + moment(regression, column, column[0], false);
}

double column_rms(const struct regression *regression, const double *column, double centre)
{
    return sqrt(moment(regression, column, centre, true));
}

bool is_for_chances(const struct regression *regression, size_t operand)
{
    const struct operand_source *source = &regression->sources[operand];
    const struct likelihood *likelihood = likelihood_of(source);
    size_t own = source->is_mean ? 0
                                 : operand - source->response->part.first_other +
                                       likelihood_parameter_size(likelihood, 0);
    size_t parameter = likelihood_parameter_of(likelihood, own);
    return (parameter || family_is_discrete(likelihood->family)) &&
           likelihood_link(likelihood, parameter) >= LINK_LOGIT;
}
