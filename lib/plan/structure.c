/* What samplers and searches can use of a plan, beyond its density. */
#include "graph/rows.h"
#include "plan/plan.h"

bool plan_has_settled(size_t n_pivots, const double *before, const double *now)
{
    const double mean_change = 0.02, most_change = 0.2; /* in the log of an sd */
    double total = 0, largest = 0;
    for (size_t i = 0; i < n_pivots; i++) {
        double change = fabs(now[i] - before[i]);
        total += change;
        largest = fmax(largest, change);
    }
    return total <= mean_change * (double)n_pivots && largest < most_change;
}

static bool has_normal_form_priors(const struct graph *graph)
{
    for (size_t i = 0; i < graph->n_form_priors; i++)
        if (!scalar_prior_is_normal(&graph->form_priors[i].prior))
            return false;
    return true;
}

/* With one predictor and no loose term, the latent Gaussian has whitened the coefficients. */
size_t plan_count_coupled(const struct plan *plan, const struct graph *graph)
{
    bool whitened = (graph->n_operands == 1 || !graph->operands[1].by_row) &&
                    !has_loose_term(graph) &&
                    (plan->evaluation == BY_GAUSSIAN_APPROX || has_normal_form_priors(graph));
    return whitened ? 0 : plan->n_population;
}

double plan_population_spread(const struct plan *plan, const struct graph *graph)
{
    return 2 + 0.5 * sqrt(graph->total_weight / (double)MAX(plan->n_population, 1));
}

static bool is_log_concave(const struct graph *graph)
{
    const struct likelihood *likelihood = &graph->likelihood;
    const char *family = likelihood->family->name;
    bool binary = (text_equal(family, "bernoulli") || text_equal(family, "binomial")) &&
                  (likelihood->link == LINK_LOGIT || likelihood->link == LINK_PROBIT);
    return (binary || (text_equal(family, "poisson") && likelihood->link == LINK_LOG)) &&
           graph->operands->by_row && !likelihood->censoring && !likelihood->lower &&
           !likelihood->upper && has_normal_form_priors(graph);
}

/* A group's coordinate also moves the coefficients that the latent Gaussian eliminates before it,
 * and so ties it to other groups. But there are none if its term is loose, or comes first in its
 * predictor. */
static void find_independent_blocks(const struct plan *plan, const struct graph *graph,
                                    size_t first_z, struct target *target)
{
    struct arena *scratch = arena_new();
    size_t *coordinates = NEW(scratch, size_t, graph->n_values);
    for (size_t i = 0; i < latent_gaussian_dimension(plan->latent); i++)
        coordinates[latent_gaussian_value(plan->latent, i)] = first_z + i;
    struct independent_block *blocks = NULL;
    for (size_t t = 0; t < graph->n_terms; t++) {
        const struct term *term = &graph->terms[t];
        bool first = true;
        for (size_t u = 0; u < graph->n_terms; u++) {
            const struct term *other = &graph->terms[u];
            first &= other->operand != term->operand || other->loose || !other->effect ||
                     coordinates[other->first] <= coordinates[term->first];
        }
        size_t last_level = term->first + term_size(term) - term->width;
        for (size_t e = 0; term->separable && (first || term->loose) && e < term->width; e++)
            *PUSH(graph->arena, blocks, target->n_independent_blocks) = (struct independent_block){
                coordinates[last_level + e], term->width, term->n_levels};
    }
    target->independent_blocks = blocks;
    arena_free(scratch);
}

void plan_describe(const struct plan *plan, const struct graph *graph, size_t first_z, bool alone,
                   struct target *target)
{
    if (plan->evaluation != BY_ROWS || graph->likelihood_precision)
        return;
    if (plan->kind != PLAN_PLAIN && !target->n_jumped)
        find_independent_blocks(plan, graph, first_z, target);
    target->log_concave = alone && !plan->has_other_coordinates && is_log_concave(graph);
}

size_t plan_batched_rows(const struct plan *plan, const struct graph *graph)
{
    if (plan->evaluation == BY_GAUSSIAN_APPROX)
        return plan->kind == PLAN_WHITENED;
    return graph->likelihood_precision ? 0 : graph->rows->likelihood.n_rows;
}
