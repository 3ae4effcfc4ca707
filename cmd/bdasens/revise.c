/* The posterior under other priors. */
#include "bdasens/sensitivity.h"

#include "base/hash.h"
#include "calc/statistic.h"
#include "flow/refit.h"
#include "flow/sample.h"
#include "flow/stream.h"
#include "io/history.h"
#include "lang/parse.h"
#include "num/special.h"
#include "num/vector.h"
#include "stats/psis.h"

enum {
    LEAST_SHARE = 10,  /* the weights must be worth one draw in so many */
    SCOUT_DRAWS = 250, /* a chain, in the fit that checks them */
    MOST_BEYOND = 100  /* one in so many of those may lie beyond the old draws */
};

static void find_log_priors(struct arena *arena, const struct model *model, size_t n,
                            const double *rows, double *log_priors)
{
    void *workspace = model->target.workspace_new(model->target.model, arena);
    double *parts = arena_vector(arena, model->priors.count);
    for (size_t i = 0; i < n; i++) {
        model->methods->load(workspace, rows + i * model->variables.count, 0);
        log_priors[i] = model->methods->log_prior(workspace, parts);
    }
}

static bool varies(size_t n, const double *rows, size_t width, size_t v)
{
    for (size_t i = 1; i < n; i++)
        if (rows[i * width + v] != rows[v])
            return true;
    return false;
}

/* The log of the new prior over the old. */
static double *find_log_ratios(struct arena *arena, const struct revision *revision, size_t n,
                               const double *rows)
{
    double *ratios = arena_vector(arena, n), *old = arena_vector(arena, n);
    find_log_priors(arena, revision->scorer, n, rows, ratios);
    find_log_priors(arena, revision->fitted->model, n, rows, old);
    vector_axpy(n, -1, old, ratios);
    return ratios;
}

/* Weights say nothing of where there are no draws, so a short fit looks there. Mass that the old
 * draws missed has a greater ratio than any of theirs; if it is remote, than all of them together.
 */
static const char *find_missed_mass(struct arena *arena, const struct revision *revision,
                                    const double *ratios)
{
    const struct fitted_draws *fitted = revision->fitted;
    struct sampler_options options =
        refit_options(&fitted->draws.header, hash_text(fitted->key, "scout"), fitted->threads);
    options.n_draws = SCOUT_DRAWS;
    struct refit scout;
    if (!refit_run(arena, revision->model, &options, &scout, &(struct status){.quiet = true}))
        return "the weights could not be checked";
    size_t n = fitted->draws.n_draws, width = revision->model->variables.count, n_beyond = 0;
    for (size_t v = 0; v < width; v++)
        if (varies(scout.n_draws, scout.rows, width, v) != varies(n, fitted->rows, width, v))
            return "the new priors change the values that the parameters can take";
    const double rounding = 1e-6;
    const double *found = find_log_ratios(arena, revision, scout.n_draws, scout.rows);
    double greatest = -INFINITY, total = log_sum_exp(n, ratios);
    for (size_t i = 0; i < n; i++)
        greatest = fmax(greatest, ratios[i]);
    bool remote = false;
    for (size_t i = 0; i < scout.n_draws; i++) {
        n_beyond += found[i] > greatest + rounding;
        remote |= found[i] > total;
    }
    return remote || n_beyond * MOST_BEYOND > scout.n_draws
               ? "the new posterior has mass where the old draws do not reach"
               : NULL;
}

/* Returns why the weights will not do, or NULL. */
static const char *weigh(struct arena *arena, struct revision *revision)
{
    const struct fitted_draws *fitted = revision->fitted;
    const double *log_base = fitted->draws.log_weights;
    size_t n = fitted->draws.n_draws;
    if (!strings_equal(&revision->model->variables, &fitted->model->variables))
        return "the new priors change the model's variables";
    if (!revision->model->methods->complete)
        return "this kind of model cannot show that weights would do";
    const double *ratios = find_log_ratios(arena, revision, n, fitted->rows);
    revision->log_weights = COPY(arena, double, ratios, n);
    if (log_base)
        vector_axpy(n, 1, log_base, revision->log_weights);
    struct psis *psis = psis_new(arena, n);
    revision->pareto_k = psis_smooth(psis, revision->log_weights, NAN);
    revision->ess = weights_ess(n, psis_weights(psis));
    if (revision->pareto_k > psis_threshold(n) && !(revision->ess > 0.99 * (double)n))
        return text_format(arena, "the weights have a Pareto k of %.2f", revision->pareto_k);
    if (revision->ess < (double)n / LEAST_SHARE)
        return text_format(arena, "the weights are worth only %.0f draws", revision->ess);
    return find_missed_mass(arena, revision, ratios);
}

static bool are_priors(const struct revision *revision, struct status *status)
{
    const struct fitted_draws *fitted = revision->fitted;
    struct statements parsed = {0};
    for (size_t i = 0; i < revision->priors.count; i++)
        if (!parse_statements(fitted->stored_fit.arena, NULL, revision->priors.items[i], NULL,
                              &parsed, status))
            return false;
    for (const struct statement *s = parsed.items; s < parsed.items + parsed.count; s++)
        for (size_t j = 0; j < s->names.count; j++)
            if (strings_find(&fitted->model->observations.sources, s->names.items[j]) >= 0)
                return MISUSE(status,
                              "%s is the response, and -p takes a prior\n"
                              "for another likelihood, fit again",
                              s->names.items[j]);
    return true;
}

bool revision_plan(struct revision *revision, struct status *status)
{
    struct stored_fit stored_fit = revision->fitted->stored_fit;
    stored_fit.priors = revision->priors;
    if (!are_priors(revision, status) ||
        !(revision->scorer = stored_fit_model(&stored_fit, status)) ||
        !(revision->model = stored_fit_rebuild(&stored_fit, PLAN_COLLAPSED, status)))
        return false;
    if (revision->refit)
        return true;
    const char *reason = weigh(stored_fit.arena, revision);
    revision->refit = reason;
    if (reason)
        note(status, "fitting again, since %s", reason);
    else
        note(status, "reweighted: the %zu draws are worth %.0f equal ones",
             revision->fitted->draws.n_draws, revision->ess);
    return true;
}

/* What the old header says of the data's whereabouts; or else all that it says beyond the model. */
static struct header inherit(const struct fitted_draws *fitted, bool source_only)
{
    struct header header = {.arena = fitted->stored_fit.arena};
    const struct header *old = &fitted->draws.header;
    for (const struct header_entry *entry = old->entries; entry < old->entries + old->count;
         entry++)
        if (!header_get(&fitted->model->description, entry->key) &&
            (!source_only || text_starts(entry->key, "data") ||
             text_starts(entry->key, "embedded-")))
            header_add(&header, entry->key, "%s", entry->value);
    return header;
}

struct copy {
    const struct draws *draws;
    size_t count;
    const double **columns;
};

static void copy_row(void *context, void *workspace, size_t chain, size_t draw,
                     struct random *random, double *row)
{
    (void)workspace, (void)random;
    const struct copy *copy = context;
    for (size_t j = 0; j < copy->count; j++)
        row[j] = copy->columns[j][copy->draws->chains[chain].start + draw];
}

static void write_weighted(const struct revision *revision, FILE *out, const struct status *status)
{
    const struct fitted_draws *fitted = revision->fitted;
    const struct draws *draws = &fitted->draws;
    struct arena *arena = fitted->stored_fit.arena;
    struct header rest = inherit(fitted, false);
    history_reweigh(&rest, revision->pareto_k, revision->ess);
    header_add(&rest, "step", "bdasens -p '%s'",
               strings_join(arena, &revision->priors, "; ", revision->priors.count));
    struct header header = stream_header(arena, revision->model, &rest);
    struct copy copy = {.draws = draws};
    struct stream_job job = {revision->model,
                             &header,
                             .n_chains = draws->n_chains,
                             .threads = fitted->threads,
                             .make_row = copy_row,
                             .context = &copy,
                             .chains = draws->chains};
    strings_add(arena, &job.leading, ".log_weight");
    *PUSH(arena, copy.columns, copy.count) = revision->log_weights;
    for (size_t j = 0; j < draws->names.count; j++) {
        const char *name = draws->names.items[j];
        if (text_equal(name, "lp__") || text_equal(name, "lp_approx__"))
            continue; /* they are the old prior's */
        strings_add(arena, &job.leading, name);
        *PUSH(arena, copy.columns, copy.count) = draws->values + j * draws->n_draws;
    }
    stream_write(out, &job, status);
}

bool revision_write(const struct revision *revision, FILE *out, struct status *status)
{
    const struct fitted_draws *fitted = revision->fitted;
    if (!revision->refit) {
        write_weighted(revision, out, status);
        return true;
    }
    struct header source = inherit(fitted, true);
    struct sample_request request = {revision->model, &source,
                                     refit_options(&fitted->draws.header, 0, fitted->threads),
                                     .seed = fitted->key};
    return sample_posterior(out, &request, status);
}

/* Where the variable is lacking, its cells are missing. */
static void report_summary(struct series *series, const double *values, struct report *report)
{
    if (values)
        series_load(series, values);
    double error = values ? series_mcse_mean(series) : NAN;
    report_estimate(report, values ? series_checked_mean(series) : NAN, error);
    report_estimate(report, values ? series_checked_sd(series) : NAN, error);
    report_estimate(report, values ? series_quantile(series, 0.05) : NAN, error);
    report_estimate(report, values ? series_quantile(series, 0.95) : NAN, error);
}

/* All the columns that the new fit's stream would have. */
static struct draws tabulate(struct arena *arena, const struct model *model,
                             const struct refit *fit)
{
    size_t n = fit->n_draws, width = model->variables.count;
    struct draws table = {.names = stream_names(arena, model), .n_draws = n};
    size_t n_own = table.names.count;
    struct extension extension = stream_extension(arena, model);
    double *row = arena_vector(arena, n_own);
    table.values = arena_vector(arena, (n_own + fit->leading.count) * n);
    for (size_t i = 0; i < n; i++) {
        vector_copy(width, fit->rows + i * width, row);
        extension_fill(&extension, row);
        for (size_t j = 0; j < n_own; j++)
            table.values[j * n + i] = row[j];
    }
    for (size_t j = 0; j < fit->leading.count; j++) {
        strings_add(arena, &table.names, fit->leading.items[j]);
        vector_copy(n, fit->columns[j], table.values + (n_own + j) * n);
    }
    return table;
}

bool revision_report(const struct revision *revision, const struct strings *variables,
                     struct report *report, struct status *status)
{
    const struct fitted_draws *fitted = revision->fitted;
    const struct draws *draws = &fitted->draws;
    struct arena *arena = report->arena;
    size_t n_chains = draws->ragged ? 0 : draws->n_chains;
    struct refit fit = {n_chains, .n_draws = draws->n_draws};
    struct sampler_options options = refit_options(&draws->header, fitted->key, fitted->threads);
    if (revision->refit && !refit_run(arena, revision->model, &options, &fit, status))
        return false;
    if (fit.trouble)
        note(status, "do not rely on the new fit:\n%s", fit.trouble);
    struct series *before = series_new(arena, draws->n_draws, n_chains, draws->log_weights);
    struct series *after = series_new(arena, fit.n_draws, fit.n_chains,
                                      revision->refit ? NULL : revision->log_weights);
    struct draws revised = revision->refit ? tabulate(arena, revision->model, &fit) : *draws;
    report->names = text_split(
        arena, "variable,mean,sd,q5,q95,new_mean,new_sd,new_q5,new_q95,shift,mcse_new_mean", ',');
    struct withheld withheld = {.arena = arena};
    for (size_t v = 0; v < variables->count; v++) {
        const char *name = variables->items[v];
        const double *new = draws_find(&revised, name);
        report_text(report, name);
        report_summary(before, draws_find(draws, name), report);
        report_summary(after, new, report);
        enum moment lacked = new ? series_first_lacked(after) : N_MOMENTS;
        withheld_add(&withheld, MIN(lacked, series_first_lacked(before)), name);
        double sd = series_checked_sd(before), mean = new ? series_checked_mean(after) : NAN;
        double error = new &&lacked == N_MOMENTS ? series_mcse_mean(after) : NAN;
        report_fixed(report, sd > 0 ? (mean - series_mean(before)) / sd : NAN, 2);
        report_estimate(report, error, error / 10);
    }
    withheld_note(&withheld, status);
    return true;
}
