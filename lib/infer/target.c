#include "infer/target.h"

#include <math.h>

struct target target_like(const struct target *target)
{
    return (struct target){.dimension = target->dimension,
                           .n_unscaled = target->n_unscaled,
                           .n_coupled = target->n_coupled,
                           .n_independent_blocks = target->n_independent_blocks,
                           .independent_blocks = target->independent_blocks,
                           .centre = target->centre,
                           .spread = target->spread,
                           .guesser = target->guesser,
                           .has_false_mode = target->has_false_mode,
                           .n_stepped = target->n_stepped,
                           .has_effects = target->has_effects,
                           .n_rows = target->n_rows,
                           .row_cost = target->row_cost,
                           .slow_costs = target->slow_costs,
                           .has_twins = target->has_twins,
                           .log_concave = target->log_concave};
}

double target_height(const struct target *target, void *workspace, const double *x,
                     double *gradient)
{
    const struct batch batch = {.value_only = true};
    return target->batch_density  ? target->batch_density(workspace, batch, x, gradient)
           : target->slow_density ? target->slow_density(workspace, batch, x, gradient)
                                  : target->log_density(workspace, x, gradient);
}

double target_cost(const struct target *target, size_t n_rows)
{
    const double overhead = 100, per_coordinate = 10;
    const double factorisations = 4, in_a_row = 4; /* the second is in the units of slow_costs */
    return fmax(overhead + (double)n_rows * fmax(target->row_cost, 1) +
                    per_coordinate * (double)target->dimension,
                (target->slow_costs.gradient + factorisations * target->slow_costs.change) /
                    in_a_row);
}

void target_scatter(const struct target *target, double spread, struct random *random, double *x)
{
    for (size_t i = 0; i < target->dimension; i++)
        x[i] = target->centre[i] + spread * target->spread[i] * (2 * random_uniform(random) - 1);
}
