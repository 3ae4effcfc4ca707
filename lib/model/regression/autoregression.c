#include "model/regression/autoregression.h"

#include "graph/cross.h"
#include "num/vector.h"

enum { MOST_GRID_FOR_A_ROW = 50, SMALL_GRID = 100000 };

static void find_filters(const struct autoregression *ar, const double *values,
                         struct filters *filters)
{
    filters_find(filters, ar->order, values + ar->pacf);
}

struct ar_process autoregression_process(const struct autoregression *ar, const double *values)
{
    return (struct ar_process){ar->order,  values + ar->pacf, values[ar->sd],      ar->n_series,
                               ar->starts, ar->ma_order,      values + ar->ma_pacf};
}

/* There is a slot for each product filter[k] filter[k + lag], over the innovations' variance. */
static size_t slot_of(size_t k, size_t lag)
{
    return (k + lag) * (k + lag + 1) / 2 + k;
}

/* Its weight in entry (t, t - lag) of the precision of a series of n >= order times, counted from 0
 * (Siddiqui 1958). Only the ends differ from 1. */
static double slot_weight(size_t k, size_t lag, size_t t, size_t n)
{
    return t < lag ? 0 : (double)(k + lag <= t) - (double)(k + t >= n);
}

static double ar_precision(const struct term *term, const double *values, double *slots)
{
    const struct autoregression *ar = term->detail;
    struct filters filters;
    find_filters(ar, values, &filters);
    const double *filter = filters.of_order[ar->order];
    double sd = values[ar->sd], sum = -(double)ar->n_grid * log(sd);
    for (size_t k = 0; k <= ar->order; k++)
        for (size_t lag = 0; k + lag <= ar->order; lag++)
            slots[slot_of(k, lag)] = filter[k] * filter[k + lag] / (sd * sd);
    for (size_t m = 1; m <= ar->order; m++) {
        double pacf = values[ar->pacf + m - 1];
        sum += (double)(ar->n_series * m) * log1p(-pacf * pacf) / 2;
    }
    return ar->ma_order ? 0 : sum;
}

static void ar_backward(const struct term *term, const double *values, const double *slots,
                        const double *slot_partials, double *partials)
{
    const struct autoregression *ar = term->detail;
    struct filters filters;
    find_filters(ar, values, &filters);
    const double *filter = filters.of_order[ar->order];
    double sd = values[ar->sd], in_filter[AR_MOST_ORDER + 1] = {0}, in_lower[AR_MOST_ORDER + 1];
    double counted = !ar->ma_order; /* the determinant */
    partials[ar->sd] -=
        (counted * (double)ar->n_grid + 2 * vector_dot(term->n_slots, slots, slot_partials)) / sd;
    for (size_t k = 0; k <= ar->order; k++) {
        for (size_t lag = 0; k + lag <= ar->order; lag++) {
            double partial = slot_partials[slot_of(k, lag)] / (sd * sd);
            in_filter[k] += partial * filter[k + lag];
            in_filter[k + lag] += partial * filter[k];
        }
    }
    for (size_t m = ar->order; m; m--) {
        size_t at = ar->pacf + m - 1;
        partials[at] -=
            counted * (double)(ar->n_series * m) * values[at] / (1 - values[at] * values[at]);
        for (size_t j = 0; j <= m; j++) {
            partials[at] -= in_filter[j] * filters.of_order[m - 1][m - j];
            in_lower[j] = in_filter[j] - values[at] * in_filter[m - j];
        }
        vector_copy(m, in_lower, in_filter);
    }
}

static void ar_report(const struct op *op, struct graph_state *state)
{
    const struct autoregression *ar = op->detail;
    double *values = state->values;
    struct filters filters;
    find_filters(ar, values, &filters);
    for (size_t j = 0; j < ar->order; j++)
        values[ar->coefficients + j] = -filters.of_order[ar->order][j + 1];
    double weights[AR_MOST_ORDER + 1];
    struct ar_process process = autoregression_process(ar, values);
    ar_process_weights(&process, weights);
    vector_copy(ar->ma_order, weights + 1, values + ar->ma_weights);
}

static const struct effect ar_effect = {ar_precision, ar_backward, NULL};
static const struct op_type ar_coefficients_op = {.report = ar_report};

const struct autoregression *term_autoregression(const struct term *term)
{
    return term->effect == &ar_effect ? term->detail : NULL;
}

/* Lay a series at the end of the grid. It holds the fit's own, which is at least `order` long. */
static void lay_series(struct autoregression *ar, const struct time_term *times, size_t s)
{
    size_t start = ar->n_grid, end = start + ar->order, first = times->starts[s];
    struct stretch *fitted = &ar->fitted[s];
    *fitted = (struct stretch){start, s < times->series.n_fitted ? end : start};
    bool met = false;
    for (size_t i = first; i < times->starts[s + 1]; i++) {
        size_t place = start + (size_t)(times->times[i] - times->times[first]);
        ar->point_place[i] = (uint32_t)place;
        if (times->fitted[i] >= 0) {
            fitted->start = met ? fitted->start : place;
            fitted->end = MAX(place + 1, fitted->start + ar->order);
            met = true;
        }
        end = MAX(end, MAX(place + 1, fitted->end));
    }
    ar->starts[s + 1] = ar->n_grid = end;
}

static bool lay_grid(struct regression *regression, struct autoregression *ar,
                     const struct time_term *times, struct status *status)
{
    size_t n_rows = regression->design->n_rows;
    ar->times = times;
    ar->point_place = NEW(regression->arena, uint32_t, times->n_points);
    ar->n_series = times->series.levels.count;
    ar->starts = NEW(regression->arena, size_t, ar->n_series + 1);
    ar->fitted = NEW(regression->arena, struct stretch, ar->n_series);
    for (size_t s = 0; s < ar->n_series; s++) {
        size_t first = times->starts[s], end = times->starts[s + 1];
        double span = end > first ? times->times[end - 1] - times->times[first] + 1 : 0;
        if ((double)ar->n_grid + span >
            (double)MAX(SMALL_GRID, MOST_GRID_FOR_A_ROW * times->n_points))
            return FAIL(
                status,
                "%s: fewer than one in %d of the times from the first to the last has a row\n"
                "round the times to the step at which the series is observed",
                times->name, MOST_GRID_FOR_A_ROW);
        lay_series(ar, times, s);
    }
    ar->place = NEW(regression->arena, uint32_t, n_rows);
    for (size_t row = 0; row < n_rows; row++)
        ar->place[row] = ar->point_place[times->point[row]];
    return true;
}

static void show_errors(struct regression *regression, const struct autoregression *ar,
                        const char *label, size_t first)
{
    for (size_t s = 0, count = 0; s < ar->n_series; s++)
        for (size_t t = ar->fitted[s].start; t < ar->fitted[s].end; t++)
            show(regression, SHOW_EFFECTS,
                 text_format(regression->arena, "%serr__[%zu]", label, ++count), first + t);
}

static size_t extend_errors(const struct term *term, double *values, enum groups groups,
                            struct fresh fresh)
{
    (void)groups;
    if (!fresh.key)
        return 0;
    const struct autoregression *ar = term->detail;
    double *errors = values + term->first;
    for (size_t s = 0; s < ar->n_series; s++) {
        vector_fill(ar->fitted[s].start - ar->starts[s], NAN, errors + ar->starts[s]);
        vector_fill(ar->starts[s + 1] - ar->fitted[s].end, NAN, errors + ar->fitted[s].end);
    }
    struct ar_process process = autoregression_process(ar, values);
    struct random random = random_stream(*fresh.key, 0);
    ar_process_fill(&process, &random, errors);
    return 0;
}

/* Partial autocorrelations in (-1, 1) are just the stationary processes, or the invertible
 * averages. They are values from `first` on, and the coefficients follow them. */
static bool add_polynomial(struct regression *regression, const char *label,
                           const char *const names[2], size_t order, size_t first,
                           struct status *status)
{
    const char *class = names[order > 1];
    for (size_t j = 0; j < order; j++) {
        const char *name = text_format(regression->arena, "%s%s[%zu]", label, class, j + 1);
        struct hyper_request request = {.first = first + j, .support = {-1, 1}, .scale = 1};
        if (!add_parameter(regression, SHOW_SCALES, NAMES(name, class), "uniform(-1, 1)", request,
                           status))
            return false;
    }
    for (size_t j = 0; order > 1 && j < order; j++)
        show(regression, SHOW_SCALES,
             text_format(regression->arena, "%s%s[%zu]", label, *names, j + 1), first + order + j);
    return true;
}

static bool add_coefficients(struct regression *regression, struct autoregression *ar,
                             const char *label, struct status *status)
{
    ar->pacf = graph_add_values(&regression->graph, 2 * (ar->order + ar->ma_order));
    ar->coefficients = ar->pacf + ar->order;
    ar->ma_pacf = ar->coefficients + ar->order;
    ar->ma_weights = ar->ma_pacf + ar->ma_order;
    if (!add_polynomial(regression, label, NAMES("ar", "pacf"), ar->order, ar->pacf, status) ||
        !add_polynomial(regression, label, NAMES("ma", "ma_pacf"), ar->ma_order, ar->ma_pacf,
                        status))
        return false;
    graph_add_op(&regression->graph, (struct op){&ar_coefficients_op, ar, ar->coefficients,
                                                 ar->order, .statement = -1});
    return true;
}

static void fill_weights(const struct autoregression *ar, size_t k, size_t lag, double *weights)
{
    for (size_t s = 0; s < ar->n_series; s++)
        for (size_t t = 0, n = ar->starts[s + 1] - ar->starts[s]; t < n; t++)
            *weights++ = slot_weight(k, lag, t, n);
}

static void add_latent(struct regression *regression, struct term *term,
                       const struct autoregression *ar)
{
    double *weights = NEW(regression->arena, double, ar->n_grid);
    for (size_t k = 0; k <= ar->order; k++) {
        for (size_t lag = 0; k + lag <= ar->order; lag++) {
            fill_weights(ar, k, lag, weights);
            for (size_t t = 0; t < ar->n_grid; t++)
                if (weights[t] != 0)
                    entries_add(regression->arena, &regression->graph.precision, term->first + t,
                                term->first + t - lag, term->first_slot + slot_of(k, lag),
                                weights[t]);
        }
    }
    arena_release(weights);
}

/* The row at each place in the grid, or NONE. */
static size_t *rows_by_place(struct arena *arena, const struct regression *regression,
                             const struct autoregression *ar)
{
    size_t *rows = NEW(arena, size_t, ar->n_grid);
    for (size_t t = 0; t < ar->n_grid; t++)
        rows[t] = NONE;
    for (size_t row = 0; row < regression->design->n_rows; row++)
        rows[ar->place[row]] = row;
    return rows;
}

/* Two terms whose rows are the places in the grid complete the residuals: one has a coefficient for
 * each missing time, and the other, whose coefficient is 1, carries the response. */
static struct term *add_residual_terms(struct regression *regression, struct autoregression *ar)
{
    struct arena *arena = regression->arena;
    const size_t *rows = ar->row_at = rows_by_place(arena, regression, ar);
    uint32_t *level = NEW(arena, uint32_t, ar->n_grid), n_missing = 0;
    double *is_missing = NEW(arena, double, ar->n_grid);
    for (size_t t = 0; t < ar->n_grid && regression->plan.kind != PLAN_NONE && !ar->ma_order; t++) {
        is_missing[t] = rows[t] == NONE;
        n_missing += rows[t] == NONE;
        level[t] = n_missing ? n_missing - 1 : 0;
    }
    ar->ghost = regression->graph.n_terms;
    graph_add_one(&regression->graph);
    ar->missing = regression->graph.n_terms;
    const double **columns = NEW(arena, const double *, 1);
    columns[0] = is_missing;
    return graph_add_term(&regression->graph,
                          (struct term){NONE, 0, n_missing, 1, level, .columns = columns});
}

static bool describes_residuals(const struct regression *regression, size_t operand)
{
    const struct likelihood *likelihood = &regression->graph.likelihood;
    return operand == 0 && regression->graph.sigma != NONE && !likelihood->weights &&
           text_equal(likelihood->family->name, "gaussian") &&
           is_plainly_normal(&regression->graph);
}

bool add_autoregression(struct regression *regression, size_t operand,
                        const struct time_term *times, struct status *status)
{
    struct arena *arena = regression->arena;
    const struct operand_source *source = &regression->sources[operand];
    struct autoregression *ar = NEW(arena, struct autoregression, 1);
    ar->order = times->order;
    ar->ma_order = times->ma_order;
    bool residual = describes_residuals(regression, operand);
    if (ar->ma_order && !residual)
        return FAIL(status,
                    "%s is for the residuals of one Gaussian response, with one sigma, the "
                    "identity link and no additions\nuse ar()",
                    times->name);
    if (!lay_grid(regression, ar, times, status) ||
        !add_coefficients(regression, ar, source->label, status))
        return false;

    struct term *term =
        residual ? add_residual_terms(regression, ar)
                 : graph_add_term(&regression->graph,
                                  (struct term){operand, 0, ar->n_grid, 1, ar->place,
                                                .columns = NEW(arena, const double *, 1)});
    term->detail = ar;
    graph_set_effect(&regression->graph, term, &ar_effect, ar->pacf, slot_of(ar->order, 0) + 1,
                     ar->ma_order ? 0 : ar->n_grid);
    if (residual) {
        ar->sd = regression->graph.sigma;
        regression->residuals = ar;
        regression->graph.likelihood_precision = residuals_precision;
        regression->graph.has_dependent_rows = true;
        regression->graph.precision_is_density = !ar->ma_order;
        regression->graph.has_factors |= ar->ma_order;
        return true;
    }
    add_latent(regression, term, ar);
    show_errors(regression, ar, source->label, term->first);
    term->renew = regression->on_new_rows ? extend_errors : NULL;
    term->is_series = true;
    ar->sd = graph_add_values(&regression->graph, 1);
    double size = source->operand->guess.scale;
    return add_scale(regression, NAMES(text_format(arena, "%ssderr", source->label), "sderr"),
                     default_exponential(arena, size), ar->sd, size / 2, status);
}

double *fitted_less_observed(struct arena *arena, struct graph_state *state, size_t first,
                             size_t n_rows)
{
    double *errors = NEW(arena, double, n_rows);
    for (size_t done = 0; done < n_rows; done += BLOCK) {
        size_t count = MIN(BLOCK, n_rows - done);
        rows_predict(state, first + done, count);
        vector_copy(count, state->predictors, errors + done);
        vector_axpy(count, -1, state->graph->likelihood.y + first + done, errors + done);
    }
    return errors;
}

/* The terms on the grid, `lag` places back. Returns how many have any coefficients. */
static size_t pack_lagged(struct arena *arena, const struct regression *regression,
                          const struct term *ghost, size_t lag, struct packed *packed)
{
    const struct autoregression *ar = regression->residuals;
    size_t *rows = rows_by_place(arena, regression, ar), *places = NEW(arena, size_t, ar->n_grid);
    for (size_t t = ar->n_grid; t--;) {
        places[t] = t < lag ? NONE : t - lag;
        rows[t] = t < lag ? NONE : rows[t - lag];
    }
    size_t count = 0;
    for (size_t t = 0; t < regression->graph.n_terms; t++) {
        const struct term *term = t == ar->ghost ? ghost : &regression->graph.terms[t];
        if (term->n_levels)
            packed[count++] = rows_pack(arena, term, ar->n_grid, t == ar->missing ? places : rows);
    }
    return count;
}

void residuals_precision(struct arena *arena, struct graph_state *state, struct entries *entries)
{
    const struct regression *regression = regression_of(state->graph);
    const struct autoregression *ar = regression->residuals;
    struct arena *scratch = arena_new();
    struct term ghost = regression->graph.terms[ar->ghost];
    ghost.columns =
        (const double *[]){fitted_less_observed(scratch, state, 0, regression->design->n_rows)};
    struct packed *now = NEW(scratch, struct packed, regression->graph.n_terms);
    struct packed *before = NEW(scratch, struct packed, regression->graph.n_terms);
    double *weights = NEW(scratch, double, ar->n_grid);
    size_t count = pack_lagged(scratch, regression, &ghost, 0, now);
    for (size_t lag = 0; lag <= ar->order; lag++) {
        struct arena *lagged = arena_new();
        if (lag)
            pack_lagged(lagged, regression, &ghost, lag, before);
        for (size_t k = 0; k + lag <= ar->order; k++) {
            fill_weights(ar, k, lag, weights);
            struct cross cross = {arena, entries, weights,
                                  regression->graph.terms[ar->missing].first_slot +
                                      slot_of(k, lag)};
            for (size_t a = 0; a < count; a++)
                for (size_t b = 0; b < (lag ? count : a + 1); b++)
                    cross_terms(&cross, &now[a], lag ? &before[b] : &now[b]);
        }
        arena_free(lagged);
    }
    arena_free(scratch);

    /* The ends' corrections, and rows that a lag takes out of their series, leave many zeros. */
    size_t kept = 0;
    for (size_t i = 0; i < entries->count; i++)
        if (entries->items[i].weight != 0)
            entries->items[kept++] = entries->items[i];
    entries->count = kept;
}
