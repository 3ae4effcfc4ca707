/* Mixtures of normal, Poisson or Bernoulli components, as bdamix(1) describes them. */
#ifndef KINDS_MIXTURE_MIXTURE_H
#define KINDS_MIXTURE_MIXTURE_H

#include "io/report.h"
#include "model/request.h"

/* The settings are bdamix's options, by their long names. */
struct model *mixture_new(struct arena *arena, const struct model_request *request,
                          struct status *status);

/* Equally weighted draws of a mixture that has no plan. */
struct mixture_fit {
    const struct model *model;
    size_t n_draws;
    const double *rows;
    uint64_t key;      /* of the random numbers */
    size_t least_size; /* of the clusters that are counted apart; or 0 */
};

/* Results that need no labels. Each fills a report that has only its arena. */
typedef bool mixture_report(const struct mixture_fit *fit, struct report *report,
                            struct status *status);

mixture_report mixture_report_counts, mixture_report_density, mixture_report_pairs,
    mixture_report_clusters;

#endif
