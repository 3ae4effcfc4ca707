/* The variational updates of normal components. */
#include "kinds/mixture/normal.h"

/* The mean and the covariance are independent, as in the prior. A cell holds the inverse of the
 * expected precision. Two turns bring them as near their joint optimum as matters. */
static double ascend_group(const struct facet *facet, size_t n, struct cluster *const *group)
{
    struct covariance covariance = view_of(facet, *group).covariance;
    double squares[MOST_ENTRIES];
    struct scatter scatter;
    for (int turn = 0; turn < 2; turn++) {
        scatter =
            normal_pool(facet, n, group, turn ? ABOUT_UNCERTAIN_MEANS : ABOUT_CENTRES, squares);
        covariance_estimate(facet->covariance, scatter, covariance);
        normal_spread(facet, n, group);
        for (size_t k = 0; k < n; k++)
            normal_place_mean(view_of(facet, group[k]), NULL);
    }
    double excess = covariance_excess(facet->covariance, covariance);
    double divergence =
        covariance_log_ratio(facet->covariance, scatter, covariance) - scatter.count * excess / 2;
    for (size_t k = 0; k < n; k++) {
        struct normal_cell cell = view_of(facet, group[k]);
        normal_settle(facet, cell);
        *cell.log_height -= excess / 2;
        for (size_t a = 0; a < cell.d; a++) {
            struct moments place = locate(cell, covariance, a);
            *cell.log_height -= place.variance * cell.precisions[a] / 2;
            divergence += (place.variance + place.mean * place.mean - 1 - log(place.variance)) / 2;
        }
    }
    return divergence;
}

double normal_ascend(const struct facet *facet, size_t n, struct cluster *const *clusters)
{
    double divergence = 0;
    for (size_t k = 0, size = group_size(facet, n); k < n; k += size)
        divergence += ascend_group(facet, size, clusters + k);
    return divergence;
}

void normal_perturb(const struct facet *facet, size_t n, struct cluster *const *clusters,
                    struct random *random)
{
    size_t size = group_size(facet, n);
    for (struct cluster *const *group = clusters; group < clusters + n; group += size) {
        for (size_t k = 0; k < size; k++)
            normal_place_mean(view_of(facet, group[k]), random);
        covariance_perturb(facet->covariance, random, view_of(facet, *group).covariance);
        normal_spread(facet, size, group);
    }
}

void normal_learn(const struct facet *facet, size_t n, struct cluster *const *clusters)
{
    struct scatter scatters[MOST_SCATTERS];
    double squares[MOST_ENTRIES];
    size_t count = facet->shared ? 1 : MIN(n, MOST_SCATTERS);
    for (size_t k = 0; k < count; k++)
        scatters[k] = facet->shared ? normal_pool(facet, n, clusters, ABOUT_CENTRES, squares)
                                    : scatter_about_centre(view_of(facet, clusters[k]));
    covariance_learn(facet->covariance, count, scatters);
}
