#include "num/lbfgs.h"

#include "base/arena.h"
#include "num/vector.h"

#include <float.h>
#include <gsl/gsl_multimin.h>
#include <math.h>

enum { MOST_RESTARTS = 8, STEPS_PER_DIMENSION = 200 };

struct function {
    double (*evaluate)(void *context, const double *x);
    void *context;
};

static double negated(const gsl_vector *x, void *context)
{
    const struct function *function = context;
    double value = function->evaluate(function->context, x->data);
    return isfinite(value) ? -value : DBL_MAX;
}

/* A simplex can collapse short of the top, so the search restarts until that gains nothing. */
struct optimum maximize_by_simplex(size_t n, double (*evaluate)(void *context, const double *x),
                                   void *context, double *x)
{
    struct arena *scratch = arena_new();
    gsl_multimin_function function = {negated, n, &(struct function){evaluate, context}};
    gsl_multimin_fminimizer *simplex =
        gsl_multimin_fminimizer_alloc(gsl_multimin_fminimizer_nmsimplex2, n);
    gsl_vector_view start = gsl_vector_view_array(x, n);
    gsl_vector_view steps = gsl_vector_view_array(NEW(scratch, double, n), n);
    struct optimum optimum = {-INFINITY, false};
    for (int restart = 0; restart < MOST_RESTARTS && !optimum.converged; restart++) {
        vector_fill(n, restart ? 0.05 : 0.5, steps.vector.data);
        gsl_multimin_fminimizer_set(simplex, &function, &start.vector, &steps.vector);
        for (size_t step = 0; step < STEPS_PER_DIMENSION * n; step++)
            if (gsl_multimin_fminimizer_iterate(simplex) || simplex->size < 1e-6)
                break;
        vector_copy(n, simplex->x->data, x);
        optimum = (struct optimum){-simplex->fval, -simplex->fval < optimum.value + 1e-6};
    }
    gsl_multimin_fminimizer_free(simplex);
    arena_free(scratch);
    return optimum;
}
