#include "bdapredict/predict.h"

#include "bdapredict/moments.h"
#include "flow/predictions.h"
#include "flow/stream.h"
#include "io/number.h"
#include "num/vector.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Responses simulated for a row's aleatoric variance: for a normal, an error of 1%. */
enum { LEAST_SIMULATED = 20000 };

struct prediction {
    const struct fitted_draws *fitted;
    enum quantity quantity;
    const struct statistics *statistics;
    struct report *parts; /* the statistics of each column of each observation, in its own arena */
    bool split;
    enum moment *lacked; /* the first that each of those columns lacks */
};

static void fill(void *context, void *workspace, size_t first, size_t count, struct random *random,
                 double *out)
{
    const struct prediction *prediction = context;
    const struct model *model = prediction->fitted->model;
    model->methods->evaluate(workspace, prediction->quantity, first, count, random, out);
    if (prediction->quantity == QUANTITY_LOG_LIK)
        fitted_draws_weigh(model, first, count, out);
}

static void make_row(void *context, void *workspace, size_t chain, size_t draw,
                     struct random *random, double *row)
{
    const struct fitted_draws *fitted = ((const struct prediction *)context)->fitted;
    draw += fitted->draws.chains[chain].start;
    if (fitted->draws.log_weights)
        *row++ = fitted->draws.log_weights[draw];
    *random = fitted_draws_load(fitted, workspace, draw, 0);
    fill(context, workspace, 0, fitted->model->observations.n_rows, random, row);
}

void predict_stream(FILE *out, const struct fitted_draws *fitted, enum quantity quantity,
                    const struct header *header, const struct status *status)
{
    struct arena *scratch = arena_new();
    struct stream_job job = {fitted->model,
                             header,
                             .n_chains = fitted->draws.n_chains,
                             .threads = fitted->threads,
                             .make_row = make_row,
                             .context = &(struct prediction){fitted, .quantity = quantity},
                             .chains = fitted->draws.chains};
    struct strings names = prediction_names(scratch, fitted->model, quantity);
    if (fitted->draws.log_weights)
        strings_add(scratch, &job.leading, ".log_weight");
    for (size_t j = 0; j < names.count; j++)
        strings_add(scratch, &job.leading, names.items[j]);
    stream_write(out, &job, status);
    arena_free(scratch);
}

/* Diagnostics need the chains, but make every summary several times as dear. */
static void *summary_start(void *context, struct arena *arena)
{
    const struct prediction *prediction = context;
    const struct draws *draws = &prediction->fitted->draws;
    const struct strings *names = &prediction->statistics->names;
    bool diagnoses = false;
    for (size_t i = 0; i < names->count; i++)
        diagnoses |= text_starts(names->items[i], "rhat") || text_starts(names->items[i], "ess") ||
                     text_starts(names->items[i], "mcse");
    return series_new(arena, draws->n_draws, diagnoses && !draws->ragged ? draws->n_chains : 0,
                      draws->log_weights);
}

/* The variance of the response about these means, given the draw that is loaded. */
static void find_variances(const struct fitted_draws *fitted, void *workspace, size_t first,
                           size_t count, struct random *random, const double *means, double *out)
{
    const struct model *model = fitted->model;
    const struct observations *seen = &model->observations;
    size_t n = count * model_width(model, QUANTITY_MEAN);
    if (seen->binary || (seen->labels.count && seen->mean_labels.count)) {
        for (size_t i = 0; i < n; i++)
            out[i] = means[i] * (1 - means[i]);
        return;
    }
    struct arena *scratch = arena_new();
    double *responses = arena_vector(scratch, n);
    size_t n_rounds = 1 + (LEAST_SIMULATED - 1) / fitted->draws.n_draws;
    vector_fill(n, 0, out);
    for (size_t round = 0; round < n_rounds; round++) {
        model->methods->evaluate(workspace, QUANTITY_RESPONSE, first, count, random, responses);
        for (size_t i = 0; i < n; i++)
            out[i] += (responses[i] - means[i]) * (responses[i] - means[i]) / (double)n_rounds;
    }
    arena_free(scratch);
}

/* The quantity's columns, and then as many of means and of variances. */
static void fill_split(void *context, void *workspace, size_t first, size_t count,
                       struct random *random, double *out)
{
    const struct fitted_draws *fitted = ((const struct prediction *)context)->fitted;
    size_t n = count * model_width(fitted->model, QUANTITY_MEAN);
    fill(context, workspace, first, count, random, out);
    fitted->model->methods->evaluate(workspace, QUANTITY_MEAN, first, count, random, out + n);
    find_variances(fitted, workspace, first, count, random, out + n, out + 2 * n);
}

/* The law of total variance, for the quantity that is loaded. */
static void report_split(struct report *report, struct series *series, size_t n_draws,
                         const double *means, const double *variances)
{
    bool has_variance = series_first_lacked(series) == N_MOMENTS;
    bool has_means = !means_fail(n_draws, means);
    series_load(series, means);
    report_number(report, has_means ? pow(series_checked_sd(series), 2) : NAN);
    series_load(series, variances);
    report_number(report, has_means && has_variance ? series_checked_mean(series) : NAN);
}

static void summarise(void *context, void *series, size_t observation, double *values)
{
    const struct prediction *prediction = context;
    size_t n_draws = prediction->fitted->draws.n_draws;
    size_t width = model_width(prediction->fitted->model, prediction->quantity);
    for (size_t k = 0; k < width; k++) {
        struct report *part = &prediction->parts[observation * width + k];
        part->arena = arena_new();
        enum moment *lacked = &prediction->lacked[observation * width + k];
        series_load(series, values + k * n_draws);
        bool is_mean = prediction->quantity == QUANTITY_MEAN;
        series_deny(series,
                    is_mean && means_fail(n_draws, values + k * n_draws) ? MOMENT_MEAN : *lacked);
        *lacked = statistics_report(prediction->statistics, series, part);
        if (prediction->split)
            report_split(part, series, n_draws, values + (width + k) * n_draws,
                         values + (2 * width + k) * n_draws);
    }
}

struct shown {
    struct labels labels;
    bool numeric;
};

/* A column of the data makes way for one of the report's own. */
static void name_column(struct report *report, const char *name, const struct strings *own)
{
    bool taken = strings_find(own, name) >= 0;
    strings_add(report->arena, &report->names,
                text_format(report->arena, "%s%s", taken ? "data." : "", name));
}

static struct shown *show_predictors(struct report *report, const struct model *model,
                                     const struct table *table, const struct strings *own,
                                     struct status *status)
{
    const struct observations *seen = &model->observations;
    struct shown *shown = NEW(report->arena, struct shown, model->columns.count), *next = shown;
    for (size_t j = 0; j < model->columns.count; j++) {
        const char *name = model->columns.items[j];
        size_t column = (size_t)table_find(table, name);
        if (column_is_among(table, column, &seen->sources))
            continue;
        if (!table_labels(report->arena, table, column, &next->labels, status))
            return NULL;
        next++->numeric = !column_is_among(table, column, &seen->groupings);
        name_column(report, name, own);
    }
    return shown;
}

/* Such as 007, or more digits than a double keeps: as a number it would be another label. */
static bool is_code(const char *text)
{
    size_t n_digits = strspn(text, "0123456789");
    return !text[n_digits] && (n_digits > DBL_DIG || (n_digits > 1 && *text == '0'));
}

static void report_predictor(struct report *report, const struct shown *shown, size_t position)
{
    int code = shown->labels.codes[position];
    const char *text = code == LABEL_MISSING ? NULL : shown->labels.levels.items[code];
    double number;
    if (text && shown->numeric && !is_code(text) && number_parse(text, &number))
        report_number(report, number);
    else
        report_text(report, text);
}

static void report_observed(struct report *report, const struct observations *seen, size_t i)
{
    for (size_t k = 0; k < seen->names.count; k++) {
        double y = seen->y[k * seen->n_rows + i];
        if (seen->labels.count && !isnan(y))
            report_text(report, seen->labels.items[category_of(seen, y)]);
        else
            report_number(report, y);
    }
}

static bool has_observed(const struct observations *seen)
{
    for (size_t i = 0; i < seen->names.count * seen->n_rows; i++)
        if (!isnan(seen->y[i]))
            return true;
    return false;
}

bool predict_summary(struct report *report, const struct fitted_draws *fitted,
                     enum quantity quantity, const struct table *table,
                     const struct statistics *statistics, bool split, struct status *status)
{
    struct arena *arena = report->arena;
    const struct observations *seen = &fitted->model->observations;
    struct strings labels = prediction_labels(fitted->model, quantity), own = {0};
    if (labels.count)
        strings_add(arena, &own, seen->discrete ? "category" : "response");
    for (size_t j = 0; j < statistics->names.count; j++)
        strings_add(arena, &own, statistics->names.items[j]);
    if (split) {
        strings_add(arena, &own, "epistemic");
        strings_add(arena, &own, "aleatoric");
    }
    bool marked = quantity > QUANTITY_MEAN; /* lest a reader take them for means of the response */
    if (marked)
        strings_add(arena, &own, "prediction_type");
    size_t n_last = own.count, width = model_width(fitted->model, quantity);
    strings_add(arena, &own, "row");
    strings_add(arena, &report->names, "row");
    const struct shown *shown = show_predictors(report, fitted->model, table, &own, status);
    if (!shown)
        return false;
    size_t n_shown = report->names.count - 1;
    bool observed = has_observed(seen);
    for (size_t k = 0; observed && k < seen->names.count; k++)
        name_column(report, seen->names.items[k], &own);
    for (size_t j = 0; j < n_last; j++)
        strings_add(arena, &report->names, own.items[j]);

    struct prediction prediction = {fitted,     quantity,
                                    statistics, NEW(arena, struct report, seen->n_rows * width),
                                    split,      moments_lacked(arena, fitted, quantity, status)};
    fitted_draws_sweep(fitted,
                       &(struct sweep){split ? 3 * width : width, split ? fill_split : fill,
                                       summary_start, summarise, &prediction},
                       status);
    struct withheld withheld = {.arena = arena};
    for (size_t cell = 0; cell < seen->n_rows * width; cell++) {
        size_t i = cell / width;
        if (prediction.lacked[cell] < N_MOMENTS)
            withheld_add(&withheld, prediction.lacked[cell],
                         text_format(arena, "row %zu", seen->numbers[i]));
        report_number(report, (double)seen->numbers[i]);
        for (size_t j = 0; j < n_shown; j++)
            report_predictor(report, &shown[j], seen->positions[i]);
        if (observed)
            report_observed(report, seen, i);
        if (labels.count)
            report_text(report, labels.items[cell % width]);
        report_append(report, &prediction.parts[cell]);
        if (marked)
            report_text(report, prediction_types[quantity]);
        arena_free(prediction.parts[cell].arena);
    }
    withheld_note(&withheld, status);
    return true;
}
