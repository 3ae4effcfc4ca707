/* K ordered draws from one normal are spread as it is. So a wide one stretches the thresholds, and
 * the slopes with them, as hard as K (1 - variance / sd^2) rows would. It is narrowed about their
 * mean until that is only a few. */
#include "model/regression/thresholds.h"

#include "num/vector.h"

static const double MOST_PULL = 4, LEAST_CHANGE = 0.95;

const struct widening *thresholds_narrowings(const struct regression *regression)
{
    const struct graph *graph = &regression->graph;
    struct widening *narrowings = NULL;
    for (size_t p = 0; p < graph->n_form_priors; p += MAX(graph->form_priors[p].n_ranks, 1)) {
        const struct form_prior *set = &graph->form_priors[p];
        size_t count = 0;
        double values[FAMILY_CATEGORIES];
        for (; count < set->n_ranks && p + count < graph->n_form_priors &&
               set[count].statement == set->statement;
             count++)
            values[count] = form_value(&set[count].form, graph->start);
        if ((double)count <= MOST_PULL || !set->is_default || !scalar_prior_is_normal(&set->prior))
            continue;
        const double *given = priors_default(regression->priors, set->statement)->arguments;
        double sd = sqrt(vector_variance(count, values) / (1 - MOST_PULL / (double)count));
        if (!(sd < LEAST_CHANGE * given[1]))
            continue;
        if (!narrowings)
            narrowings =
                NEW(regression->arena, struct widening, priors_texts(regression->priors).count);
        narrowings[set->statement] =
            (struct widening){sd / given[1], .shift = vector_mean(count, values) - given[0]};
    }
    return narrowings;
}
