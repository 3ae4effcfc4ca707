/* Under heavy tails, a few rows far out in the predictors can hold a line of their own, and every
 * climb from a fit to all the rows ends there. Least squares on a subset that lacks them starts
 * near the other mode (Rousseeuw 1984). */
#include "model/regression/subsets.h"

#include "num/linalg.h"
#include "num/sort.h"
#include "num/vector.h"

enum { MOST_COLUMNS = 100, MOST_ROWS = 1000, N_CONTESTANTS = 4 };

static const double HEAVY_NU = 2; /* so that a start ignores the rows that it misses */

/* Some of the rows, evenly spread: their columns, and what the mode leaves of their responses. */
struct cases {
    size_t count, width;
    double *columns; /* a row for each */
    double *residuals, *leverages;
};

/* The coefficients of the mean that are free, or NULL. */
static const struct term *find_population(const struct regression *regression)
{
    for (const struct term *term = regression->graph.terms;
         term < regression->graph.terms + regression->graph.n_terms; term++)
        if (term->operand == 0 && !term->effect && !term->given && term->width <= MOST_COLUMNS)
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

static struct cases take_cases(struct arena *arena, struct workspace *work, const struct term *term)
{
    const struct rows *rows = work->regression->graph.rows;
    const double *packed = rows->terms[term - work->regression->graph.terms].columns;
    size_t n = rows->likelihood.n_rows, count = MIN(n, MOST_ROWS), p = term->width;
    struct cases cases = {count, p, arena_vector(arena, count * p), arena_vector(arena, count),
                          arena_vector(arena, count)};
    for (size_t i = 0, predicted = NONE; i < count; i++) {
        size_t row = i * n / count, first = row / BLOCK * BLOCK;
        if (first != predicted)
            rows_predict(&work->state, predicted = first, MIN(BLOCK, n - first));
        cases.residuals[i] = rows->likelihood.y[row] - work->state.predictors[row - first];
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
static void set_operand(struct workspace *work, size_t operand, double value)
{
    const struct regression *regression = work->regression;
    const struct form *form = &regression->graph.operands[operand].form;
    for (const struct hyper *hyper = regression->hypers;
         hyper < regression->hypers + regression->n_hypers; hyper++)
        if (form->count && hyper->first == form->items->value && hyper->coordinate != NONE &&
            value > hyper->prior.range.lower && value < hyper->prior.range.upper)
            work->state.values[hyper->first] = value;
}

void subsets_guess(const struct regression *regression, const double *mode, size_t n,
                   struct random *random, double *points)
{
    const struct term *term = find_population(regression);
    size_t d = regression->model.target.dimension;
    struct arena *scratch = arena_new();
    struct workspace *work = workspace_new(regression, scratch);
    values_from_point(work, mode, NULL);
    const double *at_mode = COPY(scratch, double, work->state.values, regression->graph.n_values);
    struct cases cases = take_cases(scratch, work, term);
    double *change = arena_vector(scratch, term->width), *x = arena_vector(scratch, d);
    for (size_t k = 0; k < n; k++) {
        if (k % 4 == 3)
            continue; /* some are left for other kinds of mode */
        vector_copy(regression->graph.n_values, at_mode, work->state.values);
        set_operand(work, 1, fit_subset(&cases, k % 2, random, change));
        set_operand(work, regression->graph.n_operands - 1, HEAVY_NU);
        vector_axpy(term->width, 1, change, work->state.values + term->first);
        if (point_from_values(work, x) && vector_finite(d, x))
            vector_copy(d, x, points + k * d);
    }
    arena_free(scratch);
}

bool has_heavy_errors(const struct regression *regression)
{
    const struct likelihood *likelihood = &regression->graph.likelihood;
    return text_equal(likelihood->family->name, "student") && likelihood->link == LINK_IDENTITY &&
           find_population(regression);
}
