#include "flow/check/impute.h"

#include <math.h>

enum { HALVINGS = 24, MOST_PROBES = 200 };

/* The search for the least value at which a CDF reaches `wanted`: lower < value <= upper. */
struct search {
    double lower, upper, wanted;
    double stride; /* towards an infinite end */
    int halvings;
};

/* NaN once the search is over. */
static double next_probe(struct search *search, bool discrete)
{
    if (isinf(search->upper))
        return search->lower + (search->stride *= 2);
    if (isinf(search->lower))
        return search->upper - (search->stride *= 2);
    double middle = (search->lower + search->upper) / 2;
    if (discrete)
        return search->upper - search->lower > 1 ? floor(middle) : NAN;
    return search->halvings++ < HALVINGS ? middle : NAN;
}

static void start_searches(const struct model *model, void *workspace, size_t first, size_t count,
                           struct random *random, struct search *searches)
{
    const double *above = model->observations.above + first,
                 *up_to = model->observations.up_to + first;
    double least[BLOCK], most[BLOCK];
    model->methods->cdf(workspace, first, count, above, least);
    model->methods->cdf(workspace, first, count, up_to, most);
    for (size_t i = 0; i < count; i++) {
        double end = isinf(above[i]) ? up_to[i] : above[i];
        searches[i] = (struct search){above[i], up_to[i],
                                      least[i] + (most[i] - least[i]) * random_uniform(random),
                                      end == 0 ? 0.5 : fabs(end) / 2, 0};
        if (!(most[i] > least[i])) /* so far out that its nearer end stands for it */
            searches[i].lower = searches[i].upper =
                least[i] > 0.5 ? above[i] + model->observations.discrete : up_to[i];
    }
}

void impute_censored(const struct model *model, void *workspace, struct random *random, double *y)
{
    const struct observations *seen = &model->observations;
    for (size_t first = 0; seen->above && first < seen->n_rows; first += BLOCK) {
        size_t count = MIN(BLOCK, seen->n_rows - first);
        struct search searches[BLOCK];
        double probes[BLOCK], cdf[BLOCK];
        start_searches(model, workspace, first, count, random, searches);
        for (size_t round = 0, n_open = count; n_open && round < MOST_PROBES; round++) {
            for (size_t i = 0; i < count; i++)
                probes[i] = next_probe(&searches[i], seen->discrete);
            model->methods->cdf(workspace, first, count, probes, cdf);
            n_open = 0;
            for (size_t i = 0; i < count; i++) {
                if (isnan(probes[i]))
                    continue;
                *(cdf[i] < searches[i].wanted ? &searches[i].lower : &searches[i].upper) =
                    probes[i];
                n_open++;
            }
        }
        for (size_t i = 0; i < count; i++)
            if (!isnan(seen->above[first + i]))
                y[first + i] = searches[i].upper;
    }
}
