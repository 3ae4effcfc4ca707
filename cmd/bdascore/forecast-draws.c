/* Most scores need only sums over the draws, which are taken as they go by. Those of responses
 * need quantiles, and so every draw. */
#include "bdascore/forecast.h"
#include "flow/predictions.h"
#include "io/cursor.h"
#include "io/pile.h"
#include "num/vector.h"
#include "stats/psis.h"
#include "stats/series.h"

#include <math.h>

/* A sum of terms that are given by their logs, as a multiple of the greatest. */
struct log_sum {
    double top, multiple;
};

struct reader {
    struct arena *arena;
    struct cursor cursor;
    struct predictions predictions; /* its draws are single values, those of the cursor's row */
    struct forecasts *forecasts;
    struct log_sum weight;
    size_t n_sums;
    double *sums; /* of means or of probabilities, each times a multiple of the greatest weight */
    struct log_sum *densities;
    struct pile pile;
};

/* Returns the term as a multiple of the greatest, and sets what earlier ones have shrunk by. */
static double log_sum_add(struct log_sum *sum, double log_term, double *shrinkage)
{
    *shrinkage = 1;
    if (log_term == -INFINITY)
        return 0;
    if (sum->multiple == 0 || log_term > sum->top) {
        *shrinkage = sum->multiple == 0 ? 0 : exp(sum->top - log_term);
        sum->top = log_term;
    }
    double term = exp(log_term - sum->top);
    sum->multiple = sum->multiple * *shrinkage + term;
    return term;
}

static double log_sum_value(struct log_sum sum)
{
    return sum.top + log(sum.multiple);
}

static void add_classes(const struct reader *reader, double weight)
{
    const struct predictions *predictions = &reader->predictions;
    size_t n_rows = reader->forecasts->n_rows, n_classes = reader->forecasts->labels.count;
    const struct observations *seen = &predictions->observations;
    for (size_t i = 0; i < n_rows; i++) {
        double x = *predictions->draws[i];
        for (size_t k = 0; k < n_classes; k++) {
            double p = predictions->width > 1 ? *predictions->draws[k * n_rows + i]
                       : predictions->quantity == QUANTITY_MEAN ? (k ? x : 1 - x)
                                                                : x == category_value(seen, k);
            reader->sums[i * n_classes + k] += weight * p;
        }
    }
}

static void add_draw(struct reader *reader)
{
    const double *const *x = reader->predictions.draws;
    const struct forecasts *f = reader->forecasts;
    double log_weight = reader->cursor.roles[ROLE_LOG_WEIGHT], shrinkage;
    double weight = log_sum_add(&reader->weight, log_weight, &shrinkage);
    if (shrinkage < 1)
        vector_scale(reader->n_sums, shrinkage, reader->sums);
    if (f->kind == FORECAST_CLASSES)
        add_classes(reader, weight);
    else if (f->kind == FORECAST_DENSITY)
        for (size_t i = 0; i < f->n_rows; i++)
            log_sum_add(&reader->densities[i], log_weight + *x[i], &shrinkage);
    else
        for (size_t i = 0; i < f->n_rows; i++)
            reader->sums[i] += weight * *x[i];
    if (f->kind == FORECAST_DRAWS)
        pile_add(&reader->pile, reader->cursor.values, 0);
}

static bool check_draw(const struct reader *reader, struct status *status)
{
    const struct predictions *predictions = &reader->predictions;
    size_t n_rows = reader->forecasts->n_rows;
    if (vector_finite(reader->cursor.names.count, reader->cursor.values))
        return true;
    for (size_t j = 0; j < predictions->width * n_rows; j++) {
        double x = *predictions->draws[j];
        if (!isfinite(x) && !(x < 0 && predictions->quantity == QUANTITY_LOG_LIK))
            return FAIL(status, "%s: some draws for row %zu are missing or infinite",
                        reader->cursor.name, reader->forecasts->numbers[j % n_rows]);
    }
    return true;
}

static void finish_densities(const struct reader *reader)
{
    struct forecasts *f = reader->forecasts;
    f->log_score = NEW(reader->arena, double, f->n_rows);
    for (size_t i = 0; i < f->n_rows; i++)
        f->log_score[i] = log_sum_value(reader->densities[i]) - log_sum_value(reader->weight);
}

static void finish_classes(const struct reader *reader)
{
    const struct observations *seen = &reader->predictions.observations;
    struct forecasts *f = reader->forecasts;
    int *outcomes = NEW(reader->arena, int, f->n_rows);
    for (size_t i = 0; i < f->n_rows; i++)
        outcomes[i] = isnan(seen->y[i]) ? LABEL_MISSING : (int)category_of(seen, seen->y[i]);
    /* A class that was never drawn is not impossible: it gets half a draw. */
    bool counted = reader->predictions.quantity == QUANTITY_RESPONSE;
    double least = counted ? 0.5 / reader->weight.multiple : 0;
    for (size_t j = 0; j < reader->n_sums; j++)
        reader->sums[j] = log(reader->sums[j] > 0 ? reader->sums[j] : least);
    f->classes = (struct classes){f->n_rows, f->labels.count, reader->sums, outcomes};
    if (counted)
        classes_temper(&f->classes, 1);
}

static void finish_responses(const struct reader *reader, double level, const struct status *status)
{
    struct arena *arena = reader->arena;
    const struct cursor *cursor = &reader->cursor;
    struct forecasts *f = reader->forecasts;
    size_t n = reader->pile.n_rows;
    const double *log_weights = pile_column(&reader->pile, cursor->names.count + ROLE_LOG_WEIGHT);
    struct series *series = series_new(arena, n, 0, cursor->weighted ? log_weights : NULL);
    double *weights = arena_vector(arena, n);
    weights_from_logs(n, log_weights, weights);
    f->crps = NEW(arena, double, f->n_rows);
    f->lower = NEW(arena, double, f->n_rows);
    f->upper = NEW(arena, double, f->n_rows);
    size_t n_meanless = 0;
    for (size_t i = 0; i < f->n_rows; i++) {
        size_t column = (size_t)(reader->predictions.draws[i] - cursor->values);
        series_load(series, pile_column(&reader->pile, column));
        const struct ranking *sorted = series_sorted(series);
        f->crps[i] = crps_sorted(n, sorted->values, sorted->draws, weights, f->y[i]);
        f->lower[i] = series_quantile(series, (1 - level) / 2);
        f->upper[i] = series_quantile(series, (1 + level) / 2);
        n_meanless += series_first_lacked(series) == MOMENT_MEAN;
    }
    if (n_meanless > f->n_rows / 10) { /* a few may look so by chance */
        note(status, "the predictions have tails too heavy for a mean, so there is no rmse");
        f->mean = NULL;
    }
    arena_release(reader->pile.values);
}

static bool finish(const struct reader *reader, double level, struct status *status)
{
    struct forecasts *f = reader->forecasts;
    if (reader->weight.multiple == 0)
        return FAIL(status, "%s: every draw has a weight of zero", f->name);
    for (size_t j = 0; j < reader->n_sums; j++)
        reader->sums[j] /= reader->weight.multiple;
    if (f->kind == FORECAST_DENSITY) {
        finish_densities(reader);
    } else if (f->kind == FORECAST_CLASSES) {
        finish_classes(reader);
    } else {
        f->y = COPY(reader->arena, double, reader->predictions.observations.y, f->n_rows);
        f->mean = reader->sums;
    }
    if (f->kind == FORECAST_DRAWS)
        finish_responses(reader, level, status);
    if (f->kind == FORECAST_CLASSES && reader->predictions.quantity == QUANTITY_RESPONSE)
        note(status, "probabilities are counted from draws; bdapredict --type mean is more exact");
    return true;
}

static bool check_scorable(const struct reader *reader, struct status *status)
{
    const struct predictions *predictions = &reader->predictions;
    const struct observations *seen = &predictions->observations;
    const char *name = reader->cursor.name;
    bool densities = predictions->quantity == QUANTITY_LOG_LIK;
    if (predictions->quantity == QUANTITY_LINK)
        return FAIL(status, "%s: a linear predictor has no score\npredict with another --type",
                    name);
    if (!densities && predictions->width > 1 && predictions->width != seen->labels.count)
        return FAIL(status, "%s: the response has several columns\npredict with --type log_lik",
                    name);
    for (size_t i = 0; i < seen->n_rows; i++) {
        if (seen->weights && seen->weights[i] != 1)
            return FAIL(status,
                        "%s: row %zu has a weight, but scores count each row once\n"
                        "predict a row for each case, with a weight of 1",
                        name, seen->numbers[i]);
        if (!densities && seen->above && !isnan(seen->above[i]))
            return FAIL(status, "%s: row %zu is censored\npredict with --type log_lik", name,
                        seen->numbers[i]);
    }
    return true;
}

static bool is_in_sample(const struct header *header)
{
    const char *fitted = header_get(header, "data-fingerprint");
    const char *predicted = header_get(header, "new-data-fingerprint");
    const char *target = header_get(header, "target");
    return (!predicted || (fitted && text_equal(fitted, predicted))) &&
           !(target && text_equal(target, "prior"));
}

static bool find_outcomes(struct reader *reader, const char *data_path, struct status *status)
{
    const struct cursor *cursor = &reader->cursor;
    struct draws row = {cursor->name, cursor->header, cursor->names, 1, .values = cursor->values};
    if (!row.header.count)
        return FAIL(status,
                    "%s: this is not a stream from bdapredict\n"
                    "for a table, name its columns with -y, and --prob or --mean",
                    row.name);
    if (!predictions_recall(reader->arena, &row, data_path, &reader->predictions, status))
        return false;
    table_free(reader->predictions.table);
    return check_scorable(reader, status);
}

static void begin(struct reader *reader)
{
    static const char *digits[] = {"0", "1"};
    const struct observations *seen = &reader->predictions.observations;
    enum quantity quantity = reader->predictions.quantity;
    struct forecasts *f = reader->forecasts;
    *f = (struct forecasts){.name = reader->cursor.name,
                            .kind = quantity == QUANTITY_LOG_LIK         ? FORECAST_DENSITY
                                    : seen->binary || seen->labels.count ? FORECAST_CLASSES
                                    : quantity == QUANTITY_MEAN          ? FORECAST_POINT
                                                                         : FORECAST_DRAWS,
                            .n_rows = seen->n_rows,
                            .numbers = seen->numbers,
                            .in_sample = is_in_sample(&reader->cursor.header)};
    if (f->kind == FORECAST_CLASSES)
        f->labels = seen->labels.count ? seen->labels : (struct strings){LENGTH(digits), digits};
    reader->n_sums = f->n_rows * MAX(f->labels.count, 1);
    reader->sums = NEW(reader->arena, double, reader->n_sums);
    reader->densities = NEW(reader->arena, struct log_sum, f->n_rows);
    reader->pile = (struct pile){reader->arena, .n_columns = reader->cursor.names.count + N_ROLES};
}

bool forecasts_from_draws(struct arena *arena, const struct forecast_source *source,
                          const struct strings *paths, struct forecasts *forecasts,
                          struct status *status)
{
    struct reader reader = {.arena = arena, .forecasts = forecasts};
    struct draws_options options = {.partial = source->partial};
    bool fine = cursor_open(&reader.cursor, arena, paths, &options, status) &&
                find_outcomes(&reader, source->data_path, status);
    if (fine)
        begin(&reader);
    while (fine && cursor_next(&reader.cursor, status) && (fine = check_draw(&reader, status)))
        add_draw(&reader);
    return cursor_close(&reader.cursor) && fine && finish(&reader, source->level, status);
}
