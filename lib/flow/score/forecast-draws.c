#include "flow/predict/predictions.h"
#include "flow/score/forecast.h"
#include "num/sort.h"
#include "num/vector.h"
#include "post/psis.h"
#include "post/series.h"

#include <math.h>

struct reader {
    struct arena *arena;
    struct draws draws;
    struct predictions predictions;
    double *weights; /* of the draws; they add up to 1 */
    struct forecasts *forecasts;
};

static double mean_of(const struct reader *reader, const double *x)
{
    return vector_dot(reader->draws.n_draws, reader->weights, x);
}

static void read_densities(const struct reader *reader)
{
    const double *log_jacobian = reader->predictions.observations.log_jacobian;
    struct forecasts *f = reader->forecasts;
    size_t n = reader->draws.n_draws;
    double *log_weights = arena_vector(reader->arena, n), *terms = arena_vector(reader->arena, n);
    for (size_t s = 0; s < n; s++)
        log_weights[s] = log(reader->weights[s]);
    f->kind = FORECAST_DENSITY;
    f->log_score = NEW(reader->arena, double, f->n_rows);
    for (size_t i = 0; i < f->n_rows; i++) {
        vector_copy(n, log_weights, terms);
        vector_axpy(n, 1, reader->predictions.draws[i], terms);
        f->log_score[i] = weights_from_logs(n, terms, terms) + (log_jacobian ? log_jacobian[i] : 0);
    }
}

static void read_classes(const struct reader *reader)
{
    static const char *digits[] = {"0", "1"};
    const struct predictions *predictions = &reader->predictions;
    const struct observations *seen = &predictions->observations;
    struct forecasts *f = reader->forecasts;
    f->kind = FORECAST_CLASSES;
    f->labels = seen->labels.count ? seen->labels : (struct strings){LENGTH(digits), digits};
    size_t n_classes = f->labels.count, first = seen->binary ? 0 : 1;
    int *outcomes = NEW(reader->arena, int, f->n_rows);
    double *log_p = NEW(reader->arena, double, f->n_rows *n_classes);
    f->classes = (struct classes){f->n_rows, n_classes, log_p, outcomes};
    for (size_t i = 0; i < f->n_rows; i++) {
        outcomes[i] = isnan(seen->y[i]) ? LABEL_MISSING : (int)seen->y[i] - (int)first;
        const double *x = predictions->draws[i];
        for (size_t k = 0; k < n_classes; k++) {
            double p = 0;
            if (predictions->width > 1)
                p = mean_of(reader, predictions->draws[k * f->n_rows + i]);
            else if (predictions->quantity == QUANTITY_MEAN)
                for (size_t s = 0; s < reader->draws.n_draws; s++)
                    p += reader->weights[s] * (k ? x[s] : 1 - x[s]);
            else
                for (size_t s = 0; s < reader->draws.n_draws; s++)
                    p += x[s] == (double)(k + first) ? reader->weights[s] : 0;
            log_p[i * n_classes + k] = log(p);
        }
    }
}

static void read_means(const struct reader *reader)
{
    struct forecasts *f = reader->forecasts;
    f->kind = FORECAST_POINT;
    f->y = COPY(reader->arena, double, reader->predictions.observations.y, f->n_rows);
    f->mean = NEW(reader->arena, double, f->n_rows);
    for (size_t i = 0; i < f->n_rows; i++)
        f->mean[i] = mean_of(reader, reader->predictions.draws[i]);
}

static void read_responses(const struct reader *reader, double level)
{
    struct arena *arena = reader->arena;
    struct forecasts *f = reader->forecasts;
    size_t n = reader->draws.n_draws;
    struct series *series = series_new(arena, n, 0, reader->draws.log_weights);
    struct sorter *sorter = sorter_new(arena, n);
    double *sorted = arena_vector(arena, n);
    uint32_t *order = NEW(arena, uint32_t, n);
    read_means(reader);
    f->kind = FORECAST_DRAWS;
    f->crps = NEW(arena, double, f->n_rows);
    f->lower = NEW(arena, double, f->n_rows);
    f->upper = NEW(arena, double, f->n_rows);
    for (size_t i = 0; i < f->n_rows; i++) {
        const double *x = reader->predictions.draws[i];
        sorter_run(sorter, n, x, sorted, order);
        f->crps[i] = crps_sorted(n, sorted, order, reader->weights, f->y[i]);
        series_load(series, x);
        f->lower[i] = series_quantile(series, (1 - level) / 2);
        f->upper[i] = series_quantile(series, (1 + level) / 2);
    }
}

static bool has_classes(const struct observations *seen)
{
    return seen->binary || seen->labels.count;
}

static bool is_usable(const struct reader *reader, const double *x)
{
    if (reader->predictions.quantity != QUANTITY_LOG_LIK)
        return vector_finite(reader->draws.n_draws, x);
    for (size_t s = 0; s < reader->draws.n_draws; s++)
        if (!(x[s] < INFINITY))
            return false;
    return true;
}

static bool check_scorable(const struct reader *reader, struct status *status)
{
    const struct predictions *predictions = &reader->predictions;
    const struct observations *seen = &predictions->observations;
    const char *name = reader->draws.name;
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
        for (size_t k = 0; k < predictions->width; k++)
            if (!is_usable(reader, predictions->draws[k * seen->n_rows + i]))
                return FAIL(status, "%s: some draws for row %zu are missing or infinite", name,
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

bool forecasts_from_draws(struct arena *arena, const struct forecast_source *source,
                          const struct strings *paths, struct forecasts *forecasts,
                          struct status *status)
{
    struct reader reader = {.arena = arena, .forecasts = forecasts};
    struct draws *draws = &reader.draws;
    if (!draws_read(arena, paths, &(struct draws_options){.partial = source->partial}, draws,
                    status))
        return false;
    if (!draws->header.count)
        return FAIL(status,
                    "%s: this is not a stream from bdapredict\n"
                    "for a table, name its columns with -y, and --prob or --mean",
                    draws->name);
    if (!predictions_recall(arena, draws, source->data_path, paths->count ? paths->items[0] : NULL,
                            &reader.predictions, status))
        return false;
    table_free(reader.predictions.table);
    if (!check_scorable(&reader, status))
        return false;

    const struct observations *seen = &reader.predictions.observations;
    *forecasts = (struct forecasts){.name = draws->name,
                                    .n_rows = seen->n_rows,
                                    .numbers = seen->numbers,
                                    .in_sample = is_in_sample(&draws->header)};
    reader.weights = arena_vector(arena, draws->n_draws);
    weights_from_logs(draws->n_draws, draws->log_weights ? draws->log_weights : reader.weights,
                      reader.weights);
    if (reader.predictions.quantity == QUANTITY_LOG_LIK)
        read_densities(&reader);
    else if (has_classes(seen))
        read_classes(&reader);
    else if (reader.predictions.quantity == QUANTITY_MEAN)
        read_means(&reader);
    else
        read_responses(&reader, source->level);
    if (forecasts->kind == FORECAST_CLASSES && reader.predictions.quantity == QUANTITY_RESPONSE)
        note(status, "probabilities are counted from draws; bdapredict --type mean is more exact");
    arena_release(draws->values);
    return true;
}
