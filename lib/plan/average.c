/* A Gaussian approximation to the likelihood over the posterior, in place of that at the mode: the
 * fixed point of variational Bayes (Opper and Archambeau 2009). What is left of a skewed likelihood
 * then pulls no way on average, so the whitened coefficients stay centred as the scales move. */
#include "plan/search.h"

#include "num/vector.h"

enum { N_POINTS = 32, MOST_ROUNDS = 4 };

/* In the bound on the evidence. */
static const double LEAST_GAIN = 0.2;

static struct average *average_new(struct arena *arena, const struct graph *graph)
{
    struct average average = {arena_vector(arena, graph->n_values),
                              arena_vector(arena, graph->n_values),
                              NEW(arena, double *, graph->n_operands)};
    for (size_t k = 0; k < graph->n_operands; k++)
        if (graph->operands[k].by_row)
            average.weights[k] = arena_vector(arena, graph->rows->likelihood.n_rows);
    return COPY(arena, struct average, &average, 1);
}

static void add_point(struct graph_state *state, double share, double *weights,
                      struct average *average)
{
    const struct graph *graph = state->graph;
    vector_fill(graph->n_values, 0, state->partials);
    rows_log_likelihood(state);
    vector_axpy(graph->n_values, share, state->values, average->point);
    vector_axpy(graph->n_values, share, state->partials, average->slope);
    for (size_t k = 0; k < graph->n_operands; k++) {
        if (!average->weights[k])
            continue;
        rows_curvature(state, k, weights);
        vector_axpy(graph->rows->likelihood.n_rows, share, weights, average->weights[k]);
    }
}

/* Over mirrored pairs of corners of the whitened coefficients, which are the same at each call.
 * Returns the mean log density there, which is the bound but for a constant. */
static double take_average(struct pilot *pilot, struct average *average)
{
    struct arena *scratch = arena_new();
    struct random random = random_stream(0, 2);
    size_t first = pilot->plan->n_scalars, count = latent_gaussian_dimension(pilot->plan->latent);
    double *x = COPY(scratch, double, pilot->mode.mvt.centre, pilot->dimension), bound = 0;
    double *weights = arena_vector(scratch, pilot->graph->rows->likelihood.n_rows);
    for (int i = 0; i < N_POINTS && isfinite(bound); i++) {
        for (size_t j = first; j < first + count; j++)
            x[j] = i % 2 ? -x[j] : random_bits(&random) % 2 ? 1 : -1;
        bound += target_height(pilot->plan->target, pilot->work, x, pilot->gradient) / N_POINTS;
        add_point(&pilot->work->state, 1.0 / N_POINTS, weights, average);
    }
    arena_free(scratch);
    return bound;
}

/* It matters where proposals move the scales of groups, and needs every term's curvature. */
static bool is_worthwhile(const struct plan *plan)
{
    return plan->target->n_slow && plan->target->n_independent_blocks && !plan->data_side &&
           !plan->dispersion.shape && !has_loose_term(plan->graph);
}

static void take_up(struct pilot *pilot, const struct average *average)
{
    pilot->plan->average = average;
    pilot_replan(pilot);
}

void pilot_average(struct pilot *pilot)
{
    const struct average *best = NULL;
    double best_bound = -INFINITY;
    for (int round = 0; is_worthwhile(pilot->plan); round++) {
        struct average *next = average_new(pilot->graph->arena, pilot->graph);
        double bound = pilot->work->singular ? -INFINITY : take_average(pilot, next);
        if (!(bound > best_bound)) {
            take_up(pilot, best);
            return;
        }
        if (bound < best_bound + LEAST_GAIN || round == MOST_ROUNDS)
            return;
        best = pilot->plan->average;
        best_bound = bound;
        take_up(pilot, next);
    }
}
