#include "kinds/gp/solver.h"

#include <math.h>

/* In multiplications by a tuned library. */
enum { COST_OF_FACTOR = 100, COST_OF_INPUT = 10, COST_OF_LAYER = 1000 };

void solver_allocate(struct arena *arena, struct solver *solver)
{
    solver->noise = arena_vector(arena, solver->n_fitted);
    solver->variances = arena_vector(arena, solver->n_inducing + solver->n_fitted + solver->n_new);
    solver->dense = solver->n_inducing ? NULL : dense_new(arena, solver);
    solver->low_rank = low_rank_new(arena, solver);
}

void solver_prepare(struct solver *solver, double least_noise)
{
    covariance_diagonal(&solver->covariance, solver->n_inducing + solver->n_fitted + solver->n_new,
                        solver->variances);
    solver->methods = low_rank_prepare(solver, least_noise) ? &low_rank_methods : &dense_methods;
}

void solver_column(struct solver *solver, size_t j, size_t first, size_t count, double *out)
{
    const struct gp_kernel *kernel = solver->covariance.kernel;
    covariance_column(&solver->covariance, j, first, count, out);
    for (const struct kernel_factor *f = kernel->factors; f < kernel->factors + kernel->n_factors;
         f++)
        solver->work +=
            (double)(count * (COST_OF_FACTOR + COST_OF_INPUT * f->n_inputs +
                              (f->shape == SHAPE_ARCCOS ? COST_OF_LAYER * f->depth : 0)));
}

double solver_rounding(const struct solver *solver, size_t first, size_t count)
{
    double largest = 0;
    for (size_t i = first; i < first + count; i++)
        largest = MAX(largest, solver->variances[i]);
    return 1e-14 * largest;
}
