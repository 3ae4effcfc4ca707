/* One column of a mixture's data, and the priors of its parameters. */
#ifndef KINDS_MIXTURE_MEASURE_H
#define KINDS_MIXTURE_MEASURE_H

#include "graph/scalar-prior.h"
#include "model/priors.h"

/* A prior, and the position of its statement among the model's priors. */
struct stated {
    struct scalar_prior scalar_prior;
    const struct statement *statement;
    size_t position;
};

struct value_span {
    double least, greatest;
    double spread; /* an sd that leaves out the gaps between clusters; always positive */
    double finest; /* the least gap between values that differ; always positive */
};

/* Samplers see (value - origin) / unit. For a normal column, that makes the prior of a component's
 * mean standard normal; counts stay as they are. */
struct measure {
    const char *name;   /* in the data */
    const char *suffix; /* of its parameters: "_name", or "" if it is the only column */
    size_t n_rows;
    const double *values;   /* NaN where missing, which only predictions allow */
    struct value_span span; /* of the values, if they are to be fitted or to choose the priors */
    struct stated mean, sd;
    double origin, unit;
    double step; /* as grid_find gives it, if the model takes the values as rounded; or 0 */
};

/* What the parts of a model need while they choose their priors. */
struct choosing {
    struct arena *arena;
    struct priors *priors;
    const struct header *stored; /* the fit whose defaults are to be used; or NULL */
    size_t n_columns;
    double crowding; /* about how many components lie side by side in a column */
    struct status *status;
};

/* The proper prior of stem + suffix, or of its class `stem`, or else the default. */
bool stated_choose(struct stated *stated, const struct choosing *choosing, const char *stem,
                   const char *suffix, const char *fallback, struct interval support);

/* Whether it is the named distribution, over all of that one's support. */
bool stated_is(const struct stated *stated, const char *name);

/* The log density, which is also added to the statement's share. A constant has none. */
double stated_log_density(const struct stated *stated, double x, double *shares);

double stated_quantile(const struct stated *stated, double p);

static inline const double *stated_arguments(const struct stated *stated)
{
    return stated->scalar_prior.fixed.operands + 1;
}

struct value_span measure_span(const struct measure *measure);

#endif
