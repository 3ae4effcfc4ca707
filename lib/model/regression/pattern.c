#include "model/regression/pattern.h"

#include "num/sort.h"
#include "num/vector.h"

/* Runs of rows are tried in every size of these counts, from those of the coarsest basis to twice
 * those of the finest. */
enum { FEWEST_RUNS = 8, MOST_RUNS = 1000 };

/* A false alarm costs only a fit, and the fit itself has already pulled the statistic down. */
static const double MOST_Z = 2;

/* The slope of each of the design's rows' log likelihood in one linear predictor. */
static double *find_scores(struct arena *arena, const struct regression *fitted, size_t operand)
{
    struct graph graph = fitted->graph;
    size_t n = graph.likelihood.n_rows;
    graph.arena = arena;
    if (graph.rows->likelihood.y != graph.likelihood.y)
        graph.rows = rows_new(&graph, ROWS_AS_GIVEN);
    struct graph_state state = graph_state_new(arena, &graph);
    double *scores = NEW(arena, double, n);
    rows_start(&state);
    for (size_t first = 0; first < n; first += BLOCK) {
        size_t count = MIN(BLOCK, n - first);
        rows_predict(&state, first, count);
        likelihood_evaluate(&graph.rows->likelihood, first, count, state.operands, NULL);
        vector_copy(count, state.predictor_partials + operand * BLOCK, scores + first);
    }
    return scores;
}

/* The sum of the products of scores within each run, over the sd that it has if they are
 * independent. */
static double agreement(size_t n, const double *scores, size_t length)
{
    double products = 0, variance = 0;
    for (size_t first = 0; first < n; first += length) {
        double sum = 0, squares = 0;
        for (size_t i = first; i < MIN(first + length, n); i++) {
            products += scores[i] * sum;
            variance += scores[i] * scores[i] * squares;
            sum += scores[i];
            squares += scores[i] * scores[i];
        }
    }
    return products / sqrt(variance);
}

bool leaves_pattern(const struct regression *regression, size_t operand, const double *x,
                    const double *by)
{
    struct arena *arena = arena_new();
    size_t n_rows = regression->design->n_rows, n = 0;
    double *scores = find_scores(arena, regression, operand), *kept = NEW(arena, double, n_rows);
    for (size_t i = 0; i < n_rows; i++) {
        kept[n] = x[i];
        scores[n] = scores[i] * regression->graph.operands[operand].guess.scale * (by ? by[i] : 1);
        n += !isnan(x[i]) && !(by && by[i] == 0);
    }
    double *sorted = NEW(arena, double, n);
    uint32_t *order = NEW(arena, uint32_t, n);
    sorter_run(sorter_new(arena, n), n, kept, sorted, order);
    for (size_t i = 0; i < n; i++)
        sorted[i] = scores[order[i]];
    bool found = false;
    for (size_t length = MAX(2, n / MOST_RUNS); !found && length <= n / FEWEST_RUNS; length *= 2)
        found = agreement(n, sorted, length) > MOST_Z;
    arena_free(arena);
    return found;
}
