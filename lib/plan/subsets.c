/* Under heavy tails, a few rows far out in the predictors can hold a line of their own, and every
 * climb from a fit to all the rows ends there. Least squares on a subset that lacks them starts
 * near the other mode (Rousseeuw 1984). */
#include "plan/search.h"

#include "graph/ops/scalar.h"
#include "graph/rows.h"

#include "num/linalg.h"
#include "num/sort.h"
#include "num/vector.h"

enum { MOST_COLUMNS = 100, MOST_ROWS = 1000, N_CONTESTANTS = 4 };

static const double HEAVY_NU = 2; /* so that a start ignores the rows that it misses */

/* Some of the rows, evenly spread: their columns, and what the mode leaves of their responses. */
struct cases {
    size_t first; /* of the coefficients */
    size_t count, width;
    double *columns; /* a row for each */
    double *residuals, *leverages;
};

/* The coefficients of the mean that are free, or NULL. */
static const struct term *find_population(const struct graph *graph)
{
    EACH_TERM(term, graph)
        if (term->operand == 0 && !term->effect && !term->given && !term->level &&
            term->width <= MOST_COLUMNS)
            return term;
    return NULL;
}

/* Only roughly, as if the columns were uncorrelated. */
static void measure_leverages(struct cases *cases)
{
    size_t p = cases->width;
    for (size_t j = 0; j < p; j++) {
        double squares = 0;
        for (size_t i = 0; i < cases->count; i++)
            squares += pow(cases->columns[i * p + j], 2);
        for (size_t i = 0; squares > 0 && i < cases->count; i++)
            cases->leverages[i] += pow(cases->columns[i * p + j], 2) / squares;
    }
}

static struct cases take_cases(struct arena *arena, struct graph_state *state,
                               const struct term *term)
{
    const struct rows *rows = state->graph->rows;
    const double *packed = rows->terms[term - state->graph->terms].columns;
    size_t n = rows->likelihood.n_rows, count = MIN(n, MOST_ROWS), p = term->width;
    struct cases cases = {term->first,
                          count,
                          p,
                          arena_vector(arena, count * p),
                          arena_vector(arena, count),
                          arena_vector(arena, count)};
    for (size_t i = 0, predicted = NONE; i < count; i++) {
        size_t row = i * n / count, first = row / BLOCK * BLOCK;
        if (first != predicted)
            rows_predict(state, predicted = first, MIN(BLOCK, n - first));
        cases.residuals[i] = rows->likelihood.y[row] - state->predictors[row - first];
        for (size_t j = 0; j < p; j++)
            cases.columns[i * p + j] = packed[first * p + j * BLOCK + row - first];
    }
    measure_leverages(&cases);
    return cases;
}

/* The row of least leverage among a few. */
static size_t choose_row(const struct cases *cases, size_t n_contestants, struct random *random)
{
    size_t best = random_below(random, cases->count);
    for (size_t k = 1; k < n_contestants; k++) {
        size_t other = random_below(random, cases->count);
        best = cases->leverages[other] < cases->leverages[best] ? other : best;
    }
    return best;
}

/* Small subsets are likelier to be clean, and so are large ones of central rows. Sets the change in
 * the coefficients, and returns the median size of the residuals that it leaves. */
static double fit_subset(const struct cases *cases, bool central, struct random *random,
                         double *change)
{
    size_t p = cases->width, size = central ? 3 * p + 5 : p + 1;
    struct arena *scratch = arena_new();
    double *cross = arena_vector(scratch, p * p), *sizes = arena_vector(scratch, cases->count);
    vector_fill(p, 0, change);
    for (size_t k = 0; k < size; k++) {
        size_t row = choose_row(cases, central ? N_CONTESTANTS : 1, random);
        matrix_add_outer(p, 1, cases->columns + row * p, cross);
        vector_axpy(p, cases->residuals[row], cases->columns + row * p, change);
    }
    for (size_t j = 0; j < p; j++) /* a rare level may be missing */
        cross[j * p + j] = cross[j * p + j] * (1 + 1e-6) + 1e-300;
    matrix_cholesky(p, cross);
    matrix_solve_lower(p, cross, change);
    matrix_solve_lower_transposed(p, cross, change);
    for (size_t i = 0; i < cases->count; i++)
        sizes[i] =
            fmin(fabs(cases->residuals[i] - vector_dot(p, cases->columns + i * p, change)), 1e300);
    sort_doubles(cases->count, sizes);
    double median = sizes[cases->count / 2];
    arena_free(scratch);
    return median;
}

/* Unless it has a formula, or its prior forbids the value. */
static void set_operand(struct graph_state *state, size_t operand, double value)
{
    const struct form *form = &state->graph->operands[operand].form;
    EACH_OP(op, state->graph) {
        const struct scalar_prior *prior = op->detail;
        if (op->type == &scalar_op && form->count && op->first == form->items->value &&
            value > prior->range.lower && value < prior->range.upper)
            state->values[op->first] = value;
    }
}

const struct cases *subsets_start(struct arena *arena, struct graph_state *state)
{
    const struct likelihood *likelihood = &state->graph->likelihood;
    const struct term *term = find_population(state->graph);
    if (!text_equal(likelihood->family->name, "student") || likelihood->link != LINK_IDENTITY ||
        !term)
        return NULL;
    return COPY(arena, struct cases, (struct cases[]){take_cases(arena, state, term)}, 1);
}

void subsets_guess(const struct cases *cases, bool central, struct random *random,
                   struct graph_state *state)
{
    double change[MOST_COLUMNS];
    set_operand(state, 1, fit_subset(cases, central, random, change));
    set_operand(state, state->graph->n_operands - 1, HEAVY_NU);
    vector_axpy(cases->width, 1, change, state->values + cases->first);
}
