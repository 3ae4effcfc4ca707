#include "flow/fit/output.h"

#include "base/hash.h"
#include "flow/stream.h"
#include "io/draws.h"
#include "io/number.h"
#include "num/vector.h"
#include "stats/series.h"

#include <inttypes.h>

enum { REVIEWED_DRAWS = 100, MODE_BINS = 200 };

struct output {
    const struct fit *fit;
    const struct fixed_values *fixed;
};

static uint64_t fit_key(const struct fit_job *job, const struct fit *fit)
{
    uint64_t seed = hash_integer(job->options.seed, job->options.raw);
    return stream_key(fit->model, header_get(&fit->comments, "method"), seed);
}

static void make_row(void *context, void *workspace, size_t chain, size_t draw,
                     struct random *random, double *row)
{
    (void)chain;
    const struct output *output = context;
    size_t n_leading = output->fit->leading.count, n_fixed = output->fixed->names.count;
    output->fit->draw(output->fit->state, workspace, draw, random, row + n_fixed);
    vector_copy(n_leading, row + n_fixed, row);
    for (size_t i = 0; i < n_fixed; i++)
        row[n_leading + i] = output->fixed->values[i];
}

void fit_write(FILE *out, const struct fit_job *job, const struct fit *fit,
               const struct fixed_values *fixed, const struct header *source,
               const struct status *status)
{
    struct header header = stream_header(job->arena, fit->model, source);
    struct stream_job stream = {.model = fit->model,
                                .header = &header,
                                .first_chain = 1,
                                .n_chains = 1,
                                .n_draws = fit->n_draws,
                                .key = fit_key(job, fit),
                                .threads = job->options.threads,
                                .make_row = make_row,
                                .context = &(struct output){fit, fixed}};
    header_append(&header, &fit->comments);
    header_add(&header, "target", fit->approximate ? "approximation" : "posterior");
    if (fit->model->has_evidence) {
        stream_add_estimate(&header, "log_evidence", fit->log_evidence);
        stream_add_estimate(&header, "elbo", fit->elbo);
    }
    stream_add_estimate(&header, "pareto_k", round(1000 * fit->pareto_k) / 1000);
    header_add(&header, "seed", "%" PRIu64, job->options.seed);
    header_add(&header, "key", "%016" PRIx64, stream.key);
    header_add(&header, "chains", "1");
    for (size_t i = 0; i < fit->leading.count; i++)
        strings_add(job->arena, &stream.leading, fit->leading.items[i]);
    for (size_t i = 0; i < fixed->names.count; i++)
        strings_add(job->arena, &stream.leading, fixed->names.items[i]);
    stream_write(out, &stream, status);
}

double *fit_gather(struct arena *arena, const struct fit *fit, size_t n, size_t n_variables,
                   uint64_t key)
{
    const struct target *target = &fit->model->target;
    void *workspace = target->workspace_new ? target->workspace_new(target->model, arena) : NULL;
    struct extension extension = stream_extension(arena, fit->model);
    double *row =
        NEW(arena, double, fit->leading.count + extension.n_given + extension.names.count);
    double *columns = arena_vector(arena, n * n_variables);
    struct random random = random_stream(key, 1);
    for (size_t draw = 0; draw < n; draw++) {
        fit->draw(fit->state, workspace, draw * fit->n_draws / n, &random, row);
        extension_fill(&extension, row + fit->leading.count);
        for (size_t i = 0; i < n_variables; i++)
            columns[i * n + draw] = row[fit->leading.count + i];
    }
    return columns;
}

void fit_review(const struct fit *fit, const struct status *status)
{
    const struct model *model = fit->model;
    if (!model->methods || !model->methods->review)
        return;
    struct arena *scratch = arena_new();
    size_t n = MIN(fit->n_draws, REVIEWED_DRAWS);
    const double *columns = fit_gather(scratch, fit, n, model->n_main, 0);
    struct series *series = series_new(scratch, n, 0, NULL);
    for (size_t i = 0; i < model->n_main; i++) {
        series_load(series, columns + i * n);
        model->methods->review(model, i, series_quantile(series, 0.05),
                               series_quantile(series, 0.95), status);
    }
    arena_free(scratch);
}

/* The top of a binned kernel estimate, whose width falls as n^(-1/7), as suits a mode. */
static double estimate_mode(struct series *series, size_t n, const double *draws)
{
    double median = series_quantile(series, 0.5), mad = series_mad(series);
    if (!(mad > 0))
        return median;
    double lowest = fmax(series_quantile(series, 0), median - 4 * mad);
    double bin = (fmin(series_quantile(series, 1), median + 4 * mad) - lowest) / (MODE_BINS - 1);
    double counts[MODE_BINS] = {0}, kernel[MODE_BINS], top = 0, mode = median;
    for (size_t i = 0; i < n; i++) {
        double place = round((draws[i] - lowest) / bin);
        if (place >= 0 && place < MODE_BINS)
            counts[(size_t)place]++;
    }
    for (size_t k = 0; k < MODE_BINS; k++)
        kernel[k] = exp(-pow((double)k * bin / (mad * pow((double)n, -1.0 / 7)), 2) / 2);
    for (size_t k = 0; k < MODE_BINS; k++) {
        double sum = 0, weight = 0; /* dividing by the weight lets the mode be at an edge */
        for (size_t j = 0; j < MODE_BINS; j++) {
            sum += counts[j] * kernel[MAX(j, k) - MIN(j, k)];
            weight += kernel[MAX(j, k) - MIN(j, k)];
        }
        if (counts[k] > 0 && sum / weight > top) {
            top = sum / weight;
            mode = lowest + (double)k * bin;
        }
    }
    return mode;
}

/* Draws are made only if some summary needs them. */
struct summarizer {
    const struct fit_job *job;
    const struct fit *fit;
    size_t width;
    const double *columns, *loaded;
    struct series *series;
};

static struct series *draws_of(struct summarizer *summarizer, size_t variable)
{
    const struct fit *fit = summarizer->fit;
    struct arena *arena = summarizer->job->arena;
    if (!summarizer->columns) {
        summarizer->columns =
            fit_gather(arena, fit, fit->n_draws, summarizer->width, fit_key(summarizer->job, fit));
        summarizer->series = series_new(arena, fit->n_draws, 0, NULL);
    }
    const double *column = summarizer->columns + variable * fit->n_draws;
    if (column != summarizer->loaded)
        series_load(summarizer->series, summarizer->loaded = column);
    return summarizer->series;
}

static void report_summary(struct report *report, const char *name, struct fit_summary summary,
                           double error)
{
    const double cells[] = {summary.mean, summary.median, summary.sd,
                            summary.mode, summary.q5,     summary.q95};
    report_text(report, name);
    for (size_t k = 0; k < LENGTH(cells); k++)
        report_estimate(report, cells[k], error);
}

/* Returns the Monte Carlo error of a mean. */
static double summarize_draws(struct summarizer *summarizer, size_t variable,
                              struct fit_summary *summary)
{
    const struct fit *fit = summarizer->fit;
    struct series *series = draws_of(summarizer, variable);
    bool known = variable < fit->model->variables.count && fit->sds && !isnan(fit->sds[variable]);
    *summary = (struct fit_summary){.mean = known ? fit->means[variable] : series_mean(series),
                                    .median = series_quantile(series, 0.5),
                                    .sd = known ? fit->sds[variable] : series_sd(series),
                                    .mode = estimate_mode(series, fit->n_draws, summarizer->loaded),
                                    .q5 = series_quantile(series, 0.05),
                                    .q95 = series_quantile(series, 0.95)};
    enum moment lacked = series_first_lacked(series);
    summary->mean = lacked > MOMENT_MEAN ? summary->mean : NAN;
    summary->sd = lacked > MOMENT_VARIANCE ? summary->sd : NAN;
    return fmin(summary->sd, 2 * series_mad(series)) / sqrt((double)fit->n_draws);
}

struct report fit_report(const struct fit_job *job, const struct fit *fit,
                         const struct fixed_values *fixed, size_t n_percents,
                         const double *percents)
{
    struct arena *arena = job->arena;
    struct report report = {.arena = arena,
                            .names = text_split(arena, "variable,mean,median,sd,mode,q5,q95", ',')};
    for (size_t k = 0; k < n_percents; k++)
        strings_add(arena, &report.names,
                    text_format(arena, "q%s", number_text(arena, percents[k])));
    for (size_t i = 0; i < fixed->names.count; i++) {
        double value = fixed->values[i];
        report_summary(&report, fixed->names.items[i],
                       (struct fit_summary){value, value, 0, value, value, value}, 0);
        for (size_t k = 0; k < n_percents; k++)
            report_number(&report, value);
    }
    struct strings own = fit->model->variables, defined = stream_extension(arena, fit->model).names;
    struct summarizer summarizer = {.job = job, .fit = fit, .width = own.count + defined.count};
    for (size_t i = 0; i < summarizer.width; i++) {
        bool is_own = i < own.count;
        const char *name = is_own ? own.items[i] : defined.items[i - own.count];
        if (draws_is_hidden(name))
            continue;
        struct fit_summary summary;
        bool closed = is_own && fit->summarize && fit->summarize(fit->state, i, &summary);
        double error = closed ? 0 : summarize_draws(&summarizer, i, &summary);
        report_summary(&report, name, summary, error);
        for (size_t k = 0; k < n_percents; k++) {
            double p = percents[k] / 100,
                   value = is_own && fit->quantile ? fit->quantile(fit->state, i, p) : NAN;
            if (isnan(value) && fit->n_draws > 1)
                report_estimate(&report, series_quantile(draws_of(&summarizer, i), p),
                                summary.sd / sqrt((double)fit->n_draws));
            else
                report_number(&report, value);
        }
    }
    return report;
}
