#include "model/regression/residuals.h"
#include "model/regression/autoregression.h"

#include "num/vector.h"

/* The part of the grid that bears on some rows. */
struct window {
    struct arena *arena;
    const struct autoregression *ar;
    size_t first, count; /* the rows */
    size_t start, end;   /* the places */
    struct ar_process process;
    double *known; /* the residual at each, or NaN */
};

struct residuals_state {
    struct plan_state *fitted;    /* the same model on the fit's rows, or NULL */
    double *grid, *slopes, *room; /* for the density of a moving average */
};

static bool is_replicate(const struct autoregression *ar, size_t row)
{
    return ar->times->fitted[ar->times->point[row]] >= 0;
}

/* A run of `order` observed times screens off all that lies beyond it. */
static void widen(struct window *window)
{
    const struct autoregression *ar = window->ar;
    for (size_t run = 0; run < ar->order && window->start;)
        run = ar->row_at[--window->start] == NONE ? 0 : run + 1;
    for (size_t run = 0; run < ar->order && window->end < ar->n_grid;)
        run = ar->row_at[window->end++] == NONE ? 0 : run + 1;
}

static struct window window_new(struct arena *arena, const struct graph_state *state, size_t first,
                                size_t count)
{
    const struct autoregression *ar = regression_of(state->graph)->residuals;
    struct window window = {
        arena, ar, first, count, 0, ar->n_grid, autoregression_process(ar, state->values), NULL};
    if (!regression_of(state->graph)->on_new_rows && !ar->ma_order) {
        window.start = window.end = ar->place[first];
        for (size_t row = first; row < first + count; row++) {
            window.start = MIN(window.start, ar->place[row]);
            window.end = MAX(window.end, ar->place[row] + 1);
        }
        widen(&window);
    }
    size_t *starts = NULL, n_starts = 0;
    *PUSH(arena, starts, n_starts) = 0;
    for (size_t s = 0; s < ar->n_series && ar->starts[s] < window.end; s++)
        if (ar->starts[s + 1] > window.start)
            *PUSH(arena, starts, n_starts) = MIN(ar->starts[s + 1], window.end) - window.start;
    window.process.n_series = n_starts - 1;
    window.process.starts = starts;
    window.known = NEW(arena, double, window.end - window.start);
    vector_fill(window.end - window.start, NAN, window.known);
    return window;
}

static void place_own(const struct window *window, struct graph_state *state)
{
    const struct autoregression *ar = window->ar;
    size_t first = NONE, end = 0;
    for (size_t t = window->start; t < window->end; t++) {
        first = MIN(first, ar->row_at[t]);
        end = ar->row_at[t] == NONE ? end : MAX(end, ar->row_at[t] + 1);
    }
    first -= first % BLOCK;
    const double *errors = fitted_less_observed(window->arena, state, first, end - first);
    for (size_t t = window->start; t < window->end; t++) {
        size_t row = ar->row_at[t];
        if (row != NONE && !(regression_of(state->graph)->on_new_rows && is_replicate(ar, row)))
            window->known[t - window->start] = -errors[row - first];
    }
}

static void place_fitted(const struct window *window, struct graph_state *fitted)
{
    const struct time_term *then = regression_of(fitted->graph)->residuals->times,
                           *now = window->ar->times;
    size_t n_rows = regression_of(fitted->graph)->design->n_rows;
    const double *errors = fitted_less_observed(window->arena, fitted, 0, n_rows);
    double *by_point = NEW(window->arena, double, then->n_points);
    for (size_t row = 0; row < n_rows; row++)
        by_point[then->point[row]] = -errors[row];
    for (size_t i = 0; i < now->n_points; i++)
        if (now->fitted[i] >= 0)
            window->known[window->ar->point_place[i]] = by_point[now->fitted[i]];
}

/* Set the means and sds of the rows that are replicates, or of those that are not. */
static void condition_rows(const struct window *window, enum quantity quantity, bool replicates,
                           struct random *random, double *means, double *sds)
{
    size_t n = window->end - window->start;
    double *centres = COPY(window->arena, double, window->known, n);
    double *variances = NEW(window->arena, double, n);
    if (replicates && quantity == QUANTITY_RESPONSE)
        ar_process_draw(&window->process, random, centres);
    else if (replicates && quantity < QUANTITY_LOG_LIK)
        vector_fill(n, 0, centres);
    else if (quantity == QUANTITY_RESPONSE)
        ar_process_fill(&window->process, random, centres);
    else if (quantity == QUANTITY_LOG_LIK_PAST)
        ar_process_filter(&window->process, window->known, centres, variances);
    else
        ar_process_smooth(&window->process, window->known, centres, variances);
    for (size_t row = window->first; row < window->first + window->count; row++) {
        if (is_replicate(window->ar, row) == replicates) {
            means[row] = centres[window->ar->place[row] - window->start];
            sds[row] = sqrt(variances[window->ar->place[row] - window->start]);
        }
    }
}

static void condition(void *context, struct graph_state *state, struct query query, double *means,
                      double *sds)
{
    const struct residuals_state *own = context;
    enum quantity quantity = query.quantity;
    struct window window = window_new(arena_new(), state, query.first, query.count);
    bool on_new_rows = regression_of(state->graph)->on_new_rows;
    if (!on_new_rows && quantity >= QUANTITY_LOG_LIK && state->graph->likelihood.y)
        place_own(&window, state);
    condition_rows(&window, quantity, true, query.random, means, sds);
    if (own->fitted)
        place_fitted(&window, &own->fitted->state);
    if (on_new_rows && quantity == QUANTITY_LOG_LIK_PAST)
        place_own(&window, state);
    if (on_new_rows)
        condition_rows(&window, quantity, false, query.random, means, sds);
    arena_free(window.arena);
}

static void *state_new(struct graph_state *state, struct arena *arena)
{
    const struct regression *regression = regression_of(state->graph);
    const struct autoregression *ar = regression->residuals;
    struct residuals_state own = {
        .fitted = regression->fitted ? plan_state_new(arena, &regression->fitted->plan) : NULL};
    struct ar_process process = autoregression_process(ar, state->values);
    if (ar->ma_order) {
        own.grid = NEW(arena, double, ar->n_grid);
        own.slopes = NEW(arena, double, ar->n_grid);
        own.room = NEW(arena, double, ar_process_room(&process));
        vector_fill(ar->n_grid, NAN, own.grid);
    }
    return COPY(arena, struct residuals_state, &own, 1);
}

static void load_fitted(void *context, const struct graph_state *state)
{
    const struct residuals_state *own = context;
    if (own->fitted)
        graph_load_alike(&own->fitted->state, state);
}

/* By a difference, which costs less here than a reverse pass through the variances would. */
static void add_slope(struct residuals_state *own, struct graph_state *state, size_t value,
                      double density)
{
    struct ar_process process =
        autoregression_process(regression_of(state->graph)->residuals, state->values);
    double at = state->values[value],
           step = (state->values[value] += 3e-8 * (1 - fabs(at)) + 1e-15) - at;
    state->partials[value] +=
        (ar_process_log_density(&process, own->grid, NULL, own->room) - density) / step;
    state->values[value] = at;
}

static double score(void *context, struct graph_state *state)
{
    struct residuals_state *own = context;
    const struct autoregression *ar = regression_of(state->graph)->residuals;
    const struct likelihood *likelihood = &state->graph->likelihood;
    struct ar_process process = autoregression_process(ar, state->values);
    size_t n = likelihood->n_rows;
    for (size_t first = 0; first < n; first += BLOCK) {
        rows_predict(state, first, MIN(BLOCK, n - first));
        for (size_t i = 0; i < MIN(BLOCK, n - first); i++)
            own->grid[ar->place[first + i]] = likelihood->y[first + i] - state->predictors[i];
    }
    double density = ar_process_log_density(&process, own->grid, own->slopes, own->room);
    if (state->batch.value_only)
        return density;
    double squares = 0;
    for (size_t first = 0; first < n; first += BLOCK) {
        for (size_t i = 0; i < MIN(BLOCK, n - first); i++) {
            size_t place = ar->place[first + i];
            squares += (state->predictor_partials[i] = -own->slopes[place]) * own->grid[place];
        }
        rows_backward(state, first, MIN(BLOCK, n - first));
    }
    state->partials[ar->sd] += (squares - (double)n) / process.sd;
    for (size_t j = 0; j < ar->order + ar->ma_order; j++)
        add_slope(own, state, j < ar->order ? ar->pacf + j : ar->ma_pacf + j - ar->order, density);
    return density;
}

static double log_constant(struct graph_state *state)
{
    const struct autoregression *ar = regression_of(state->graph)->residuals;
    const struct term *term = &state->graph->terms[ar->missing];
    if (ar->ma_order)
        return 0;
    return term->effect->precision(term, state->values, state->slots + term->first_slot) -
           (double)ar->n_grid * log(2 * M_PI) / 2;
}

const struct dependence autoregressive_rows = {state_new, load_fitted, condition, log_constant,
                                               score};

bool residuals_find_fitted(struct regression *regression, struct stored_fit *new_to,
                           struct status *status)
{
    if (!new_to || !regression->residuals || new_to->sampled == SAMPLED_PRIOR)
        return true;
    regression->fitted = (const struct regression *)stored_fit_past(new_to, status);
    return regression->fitted;
}
