/* What a draw says of a row, given the cells that the row has. */
#include "kinds/pca/parts.h"

#include "num/linalg.h"
#include "num/special.h"
#include "num/vector.h"

#include <string.h>

/* A table needs no more, since each draw gives exact moments. */
enum { MOST_AVERAGED = 250 };

struct workspace {
    const struct pca *pca;
    uint64_t key;
    struct pca_point point; /* its mu stays zero, since the data are centred on the draw's */
    struct pca_data data;
    struct pca_scorer scorer;
    struct pca_gaps gaps, omitted; /* of the row, and of the scorer */
    double log_height;             /* of the density at its centre, with those gaps */
    double *x, *spare;
    double *z; /* after the place that the scorer has for mu */
};

void *pca_workspace_new(const void *model, struct arena *arena)
{
    const struct pca *pca = model;
    size_t d = pca->data.n_columns;
    struct workspace *work = NEW(arena, struct workspace, 1);
    *work = (struct workspace){pca,
                               .point = pca_point_new(arena, d, pca->most),
                               .data = pca->data,
                               .scorer = pca_scorer_new(arena, pca->most),
                               .gaps.columns = NEW(arena, size_t, d),
                               .omitted.columns = NEW(arena, size_t, d),
                               .x = arena_vector(arena, d),
                               .z = arena_vector(arena, pca->most + 1) + 1,
                               .spare = arena_vector(arena, pca->most)};
    return work;
}

void pca_load(void *workspace, const double *row, uint64_t key)
{
    struct workspace *work = workspace;
    const struct pca *pca = work->pca;
    struct pca_point *point = &work->point;
    work->key = key;
    work->data.centres = row + pca_first_mean(pca);
    point->variance = row[PCA_SIGMA] * row[PCA_SIGMA];
    point->n_factors = pca->most;
    vector_copy(pca->most * point->n_columns, work->data.centres + point->n_columns,
                pca_vector(point, 1));
    while (point->n_factors > pca->n_shown && pca_square(point, point->n_factors) == 0)
        point->n_factors--;
    pca_scorer_load(&work->scorer, point);
    work->omitted.count = SIZE_MAX;
}

static double find_log_height(const struct workspace *work)
{
    size_t q = work->point.n_factors, n_cells = work->data.n_columns - work->gaps.count;
    double sum =
        work->pca->log_scales + (double)n_cells * (LOG_SQRT_2PI + log(work->point.variance) / 2);
    for (size_t g = 0; g < work->gaps.count; g++)
        sum -= log(work->data.scales[work->gaps.columns[g]]);
    for (size_t k = 0; k < q; k++)
        sum += log(work->scorer.lower[k * q + k]);
    return -sum;
}

/* Read a row into x, and leave in z what pca_scorer_whiten makes of it. Returns whether its gaps
 * differ from the last one's. */
static bool condition(struct workspace *work, size_t row)
{
    const struct pca_point *point = &work->point;
    pca_read_row(&work->data, row, work->x, &work->gaps);
    size_t size = work->gaps.count * sizeof *work->gaps.columns;
    bool changed = work->gaps.count != work->omitted.count ||
                   memcmp(work->gaps.columns, work->omitted.columns, size) != 0;
    if (changed) {
        work->omitted.count = work->gaps.count;
        memcpy(work->omitted.columns, work->gaps.columns, size);
        pca_scorer_omit(&work->scorer, &work->gaps);
        work->log_height = find_log_height(work);
    }
    matrix_multiply_transposed(1, point->n_columns, point->n_factors, work->x, pca_vector(point, 1),
                               work->z);
    pca_scorer_whiten(&work->scorer, 1, work->z - 1);
    return changed;
}

/* The exponent is a sum of squares at the likeliest scores, so nothing cancels. */
static double log_likelihood(struct workspace *work)
{
    size_t d = work->point.n_columns, q = work->point.n_factors;
    matrix_solve_lower_transposed(q, work->scorer.lower, work->z);
    vector_scale(q, -1, work->z);
    vectors_combine(q, d, pca_vector(&work->point, 1), d, work->z, work->x);
    for (size_t g = 0; g < work->gaps.count; g++)
        work->x[work->gaps.columns[g]] = 0;
    return work->log_height - (vector_dot(d, work->x, work->x) / work->point.variance +
                               vector_dot(q, work->z, work->z)) /
                                  2;
}

/* The scores come from the draw's key, so that every quantity sees the same ones. */
static void draw_row(struct workspace *work, enum quantity quantity, size_t row,
                     struct random *random, size_t stride, double *out)
{
    size_t d = work->point.n_columns, q = work->point.n_factors;
    struct random own = random_stream(work->key, work->pca->model.observations.numbers[row]);
    for (size_t k = 0; k < q; k++)
        work->z[k] += random_normal(&own);
    matrix_solve_lower_transposed(q, work->scorer.lower, work->z);
    if (quantity == QUANTITY_LINK) {
        for (size_t k = 0; k < work->pca->n_shown; k++)
            out[k * stride] = work->z[k];
        return;
    }
    vector_fill(d, 0, work->x);
    if (quantity == QUANTITY_RESPONSE) {
        random_normals(random, d, work->x);
        vector_scale(d, sqrt(work->point.variance), work->x);
    }
    vectors_combine(q, d, pca_vector(&work->point, 1), d, work->z, work->x);
    for (size_t j = 0; j < d; j++)
        out[j * stride] = work->data.centres[j] + work->data.scales[j] * work->x[j];
}

void pca_evaluate(void *workspace, enum quantity quantity, size_t first, size_t count,
                  struct random *random, double *out)
{
    for (size_t i = 0; i < count; i++) {
        condition(workspace, first + i);
        if (quantity == QUANTITY_LOG_LIK || quantity == QUANTITY_LOG_LIK_PAST)
            out[i] = log_likelihood(workspace);
        else
            draw_row(workspace, quantity, first + i, random, count, out + i);
    }
}

/* Of an equal mixture, by Welford's method. */
struct cell_moments {
    double count, mean, squares;
};

static void mix_in(struct cell_moments *moments, double mean, double variance)
{
    double step = mean - moments->mean;
    moments->mean += step / ++moments->count;
    moments->squares += step * (mean - moments->mean) + variance;
}

static double moments_sd(const struct cell_moments *moments)
{
    return sqrt(moments->squares / moments->count);
}

/* These two add one draw's moments of a row, and return where the next row's start. */
static struct cell_moments *add_scores(struct workspace *work, size_t row,
                                       struct cell_moments *moments)
{
    size_t q = work->point.n_factors;
    bool changed = condition(work, row);
    for (size_t k = 0; changed && k < work->pca->n_shown; k++) {
        vector_fill(q, 0, work->x);
        work->x[k] = 1;
        matrix_solve_lower(q, work->scorer.lower, work->x);
        work->spare[k] = vector_dot(q, work->x, work->x);
    }
    matrix_solve_lower_transposed(q, work->scorer.lower, work->z);
    for (size_t k = 0; k < work->pca->n_shown; k++)
        mix_in(moments++, work->z[k], work->spare[k]);
    return moments;
}

static struct cell_moments *add_gaps(struct workspace *work, size_t row,
                                     struct cell_moments *moments)
{
    size_t q = work->point.n_factors;
    condition(work, row);
    for (size_t g = 0; g < work->gaps.count; g++) {
        size_t j = work->gaps.columns[g];
        const double *reach = pca_scorer_reach(&work->scorer, j), scale = work->data.scales[j];
        mix_in(moments++, work->data.centres[j] + scale * vector_dot(q, reach, work->z),
               scale * scale * (work->point.variance + vector_dot(q, reach, reach)));
    }
    return moments;
}

static const struct cell_moments *average(struct arena *arena, const struct pca *pca,
                                          size_t n_draws, const double *rows, size_t n_moments,
                                          struct cell_moments *(*add)(struct workspace *, size_t,
                                                                      struct cell_moments *))
{
    struct workspace *work = pca_workspace_new(pca, arena);
    struct cell_moments *moments = NEW(arena, struct cell_moments, n_moments);
    size_t n_averaged = MIN(n_draws, MOST_AVERAGED);
    for (size_t s = 0; s < n_averaged; s++) {
        pca_load(work, rows + s * n_draws / n_averaged * pca->model.variables.count, 0);
        struct cell_moments *next = moments;
        for (size_t row = 0; next < moments + n_moments; row++)
            next = add(work, row, next);
    }
    return moments;
}

void pca_report_scores(const struct model *model, size_t n_draws, const double *rows,
                       struct report *report)
{
    const struct pca *pca = model->target.model;
    struct arena *arena = report->arena;
    size_t n = pca->data.n_rows, q = pca->n_shown;
    const struct cell_moments *moments = average(arena, pca, n_draws, rows, n * q, add_scores);
    strings_add(arena, &report->names, "row");
    for (size_t k = 0; k < 2 * q; k++)
        strings_add(
            arena, &report->names,
            text_format(arena, "%sscore%zu", k < q ? "" : "sd_", k < q ? k + 1 : k - q + 1));
    for (size_t i = 0; i < n; i++, moments += q) {
        report_number(report, (double)model->observations.numbers[i]);
        for (size_t k = 0; k < 2 * q; k++)
            report_number(report, k < q ? moments[k].mean : moments_sd(&moments[k - q]));
    }
}

void pca_report_cells(const struct model *model, size_t n_draws, const double *rows,
                      struct report *report)
{
    const struct pca *pca = model->target.model;
    struct arena *arena = report->arena;
    size_t n = pca->data.n_rows, d = pca->data.n_columns;
    const char *const *names = model->columns.items;
    const struct cell_moments *moments =
        average(arena, pca, n_draws, rows, n * d - pca->summary.n_cells, add_gaps);
    strings_add(arena, &report->names, "row");
    for (size_t j = 0; j < d; j++)
        strings_add(arena, &report->names, text_equal(names[j], "row") ? "data.row" : names[j]);
    for (size_t j = 0; j < d; j++)
        if (pca_has_gaps(&pca->summary, j))
            strings_add(arena, &report->names, text_format(arena, "sd_%s", names[j]));
    double *sds = NEW(arena, double, d);
    for (size_t i = 0; i < n; i++) {
        report_number(report, (double)model->observations.numbers[i]);
        for (size_t j = 0; j < d; j++) {
            double value = pca->data.values[j * n + i];
            sds[j] = isnan(value) ? moments_sd(moments) : 0;
            report_number(report, isnan(value) ? moments++->mean : value);
        }
        for (size_t j = 0; j < d; j++)
            if (pca_has_gaps(&pca->summary, j))
                report_number(report, sds[j]);
    }
}
