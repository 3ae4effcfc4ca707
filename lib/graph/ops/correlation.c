#include "graph/ops/correlation.h"

#include "graph/ops/scalar.h"
#include "num/transform.h"

#include <math.h>

static bool set(const struct op *op, struct graph_state *state)
{
    const struct correlation *matrix = op->detail;
    correlation_factor(matrix->k, state->values + matrix->shares, state->values + matrix->factor);
    return true;
}

static double score(const struct op *op, struct graph_state *state)
{
    const struct correlation *matrix = op->detail;
    correlation_factor_backward(matrix->k, state->values + matrix->shares,
                                state->values + matrix->factor, state->partials + matrix->factor,
                                state->partials + matrix->shares);
    return 0;
}

static void report(const struct op *op, struct graph_state *state)
{
    const struct correlation *matrix = op->detail;
    correlations_from_factor(matrix->k, state->values + matrix->factor,
                             state->values + matrix->reported);
}

static bool restore(const struct op *op, struct graph_state *state)
{
    const struct correlation *matrix = op->detail;
    double *values = state->values;
    return correlations_to_shares(matrix->k, values + matrix->reported, values + matrix->shares,
                                  values + matrix->factor);
}

/* LKJ is a density over correlations, and not over the shares that stand for them. */
static double log_prior(const struct op *op, struct graph_state *state, double *parts)
{
    const struct correlation *matrix = op->detail;
    const double *share = state->values + matrix->shares;
    for (size_t i = 1; i < matrix->k; i++)
        for (size_t j = 0; j < i; j++, share++)
            add_to_part(parts, op->statement,
                        (matrix->eta - correlation_share_shape(matrix->k, j, matrix->eta)) *
                            log(4 * *share * (1 - *share)));
    return 0;
}

static const struct op_type correlation_op = {NULL,   set,     score,
                                              report, restore, .log_prior = log_prior};

const struct correlation *graph_add_correlation(struct graph *graph, size_t k, double eta,
                                                const char *const *names, ptrdiff_t statement)
{
    size_t n_pairs = k * (k - 1) / 2;
    struct correlation *matrix = NEW(graph->arena, struct correlation, 1);
    *matrix = (struct correlation){k, graph_add_values(graph, n_pairs), .eta = eta};
    matrix->factor = graph_add_values(graph, k * k);
    matrix->reported = graph_add_values(graph, n_pairs);
    for (size_t i = 1, pair = 0; i < k; i++) {
        for (size_t j = 0; j < i; j++, pair++) {
            double shape = correlation_share_shape(k, j, eta);
            struct prior beta = prior_of("beta", shape, shape, 0);
            struct scalar_prior prior;
            scalar_prior_new(&prior, &beta, names[pair], beta.range, &(struct status){0});
            graph->start[matrix->shares + pair] = prior.median;
            graph_add_parameter(graph,
                                (struct op){.first = matrix->shares + pair,
                                            1,
                                            names[pair],
                                            .statement = statement,
                                            .unit = 1},
                                &prior);
        }
    }
    correlation_factor(k, graph->start + matrix->shares, graph->start + matrix->factor);
    graph_add_op(
        graph, (struct op){&correlation_op, matrix, matrix->factor, k * k, .statement = statement});
    return matrix;
}
