#include "model/regression/horseshoe-gibbs.h"

#include "model/regression/shrinkage.h"
#include "num/vector.h"

enum { SWEEPS = 2 };

/* The slope of a normal log likelihood in each row's mean. */
static void find_slopes(struct plan_state *work, double *slopes)
{
    const struct likelihood *likelihood = &work->state.graph->rows->likelihood;
    rows_start(&work->state);
    for (size_t first = 0; first < likelihood->n_rows; first += BLOCK) {
        size_t count = MIN(BLOCK, likelihood->n_rows - first);
        rows_predict(&work->state, first, count);
        likelihood_evaluate(likelihood, first, count, work->state.operands, NULL);
        vector_copy(count, work->state.predictor_partials, slopes + first);
    }
}

/* What the rest of the model says about one coefficient: a precision, and that times an estimate.
 */
struct evidence {
    double precision, pull;
};

static double posterior_variance(const struct horseshoe *prior, struct evidence data, double local)
{
    double square = prior->global * local * prior->global * local;
    return square / (1 + square * (prior->slab_precision + data.precision));
}

/* A Metropolis-Hastings draw with the coefficient integrated out. The proposal is half-Cauchy, of
 * scale 1 or of that which would let the estimate through, by a rough guess at their odds. */
static double redraw_local(const struct horseshoe *prior, struct evidence data, double local,
                           struct random *random)
{
    double t_squared = data.pull * data.pull / data.precision;
    double wide = sqrt((1 + t_squared) / data.precision) / prior->global;
    double odds = exp(MIN(t_squared / 2, 50)) / (wide * sqrt(1 + t_squared));
    double chance = odds < 20 ? odds / (1 + odds) : 0.95;
    double scale = random_uniform(random) < chance ? wide : 1;
    double locals[] = {local, scale * fabs(random_normal(random) / random_normal(random))};

    double exponents[2], factors[2];
    for (size_t i = 0; i < 2; i++) {
        double square = locals[i] * locals[i],
               variance = posterior_variance(prior, data, locals[i]);
        double proposal = (1 - chance) / (1 + square) + chance * wide / (wide * wide + square);
        double tail = prior->df == 1 ? 1 + square : pow(prior->df + square, (prior->df + 1) / 2);
        exponents[i] = data.pull * data.pull * variance / 2;
        double narrowing =
            variance * (1 / (prior->global * prior->global * square) + prior->slab_precision);
        factors[i] = sqrt(narrowing) / (tail * proposal);
    }
    return locals[random_uniform(random) * factors[0] <
                  factors[1] * exp(exponents[1] - exponents[0])];
}

static void redraw_each(struct plan_state *work, const struct sweeps *sweeps, double *slopes,
                        struct random *random)
{
    const struct term *term = sweeps->packed->term;
    struct horseshoe prior = horseshoe_at(term, work->state.values);
    double *b = work->state.values + term->first,
           *locals = work->state.values + shrinkage_locals(term);
    double scale = data_precision(work);
    for (size_t j = 0; j < term->width; j++) {
        /* A column of zeros still needs a proposal. */
        struct evidence data = {fmax(scale * sweeps->column_precisions[j], 1e-100), 0};
        data.pull = data.precision * b[j];
        packed_project(sweeps->packed, j, 1, slopes, &data.pull);
        locals[j] = redraw_local(&prior, data, locals[j], random);
        double variance = posterior_variance(&prior, data, locals[j]);
        double drawn = variance * data.pull + sqrt(variance) * random_normal(random);
        packed_add_column(sweeps->packed, j, scale * (b[j] - drawn), sweeps->row_precisions,
                          slopes);
        b[j] = drawn;
    }
}

void sweep_horseshoe(struct plan_state *work, const struct sweeps *sweeps, struct random *random)
{
    struct arena *scratch = arena_new();
    double *slopes = arena_vector(scratch, sweeps->packed->n_rows);
    find_slopes(work, slopes);
    for (int i = 0; i < SWEEPS; i++)
        redraw_each(work, sweeps, slopes, random);
    arena_free(scratch);
}
