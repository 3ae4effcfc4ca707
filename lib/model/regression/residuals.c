/* What autoregressive residuals add to a prediction. A row at a time that the fit observed is a
 * replicate, with a fresh residual; a row at any other time is a forecast, given the fit's. */
#include "model/regression/autoregression.h"
#include "model/regression/stored.h"

#include "num/vector.h"

static bool is_replicate(const struct autoregression *ar, size_t row)
{
    return ar->times->fitted[ar->times->point[row]] >= 0;
}

static void place_own(struct arena *scratch, struct workspace *work, double *grid)
{
    const struct regression *regression = work->regression;
    const double *errors = fitted_less_observed(scratch, work);
    for (size_t row = 0; row < regression->design->n_rows; row++)
        if (!regression->on_new_rows || !is_replicate(regression->residuals, row))
            grid[regression->residuals->place[row]] = -errors[row];
}

static void place_fitted(struct arena *scratch, const struct autoregression *ar,
                         struct workspace *fitted, double *grid)
{
    const struct time_term *then = fitted->regression->residuals->times, *now = ar->times;
    const double *errors = fitted_less_observed(scratch, fitted);
    double *by_point = NEW(scratch, double, then->n_points);
    for (size_t row = 0; row < fitted->regression->design->n_rows; row++)
        by_point[then->point[row]] = -errors[row];
    for (size_t i = 0; i < now->n_points; i++)
        if (now->fitted[i] >= 0)
            grid[ar->point_place[i]] = by_point[now->fitted[i]];
}

/* Set the means and sds of those rows that are replicates, or of those that are not. The grid has
 * the residuals that they are given. */
static void condition_rows(const struct workspace *work, enum quantity quantity, bool replicates,
                           double *grid, struct random *random, double *means, double *sds)
{
    const struct autoregression *ar = work->regression->residuals;
    struct ar_process process = autoregression_process(ar, work->values);
    struct arena *scratch = arena_new();
    double *centres = NEW(scratch, double, ar->n_grid),
           *variances = NEW(scratch, double, ar->n_grid);
    if (quantity == QUANTITY_RESPONSE)
        ar_process_fill(&process, random, centres = grid);
    else if (quantity == QUANTITY_LOG_LIK_PAST)
        ar_process_filter(&process, grid, centres, variances);
    else
        ar_process_smooth(&process, grid, centres, variances);
    for (size_t row = 0; row < work->regression->design->n_rows; row++) {
        if (is_replicate(ar, row) == replicates) {
            means[row] = centres[ar->place[row]];
            sds[row] = sqrt(variances[ar->place[row]]);
        }
    }
    arena_free(scratch);
}

void residuals_condition(struct workspace *work, struct workspace *fitted, enum quantity quantity,
                         uint64_t key, double *means, double *sds)
{
    const struct regression *regression = work->regression;
    const struct autoregression *ar = regression->residuals;
    struct arena *scratch = arena_new();
    struct random random = random_stream(key, 0);
    double *grid = NEW(scratch, double, ar->n_grid);
    vector_fill(ar->n_grid, NAN, grid);
    if (!regression->on_new_rows && quantity >= QUANTITY_LOG_LIK && regression->likelihood.y)
        place_own(scratch, work, grid);
    condition_rows(work, quantity, true, grid, &random, means, sds);
    if (regression->on_new_rows) {
        vector_fill(ar->n_grid, NAN, grid);
        if (fitted)
            place_fitted(scratch, ar, fitted, grid);
        if (quantity == QUANTITY_LOG_LIK_PAST)
            place_own(scratch, work, grid);
        condition_rows(work, quantity, false, grid, &random, means, sds);
    }
    arena_free(scratch);
}
