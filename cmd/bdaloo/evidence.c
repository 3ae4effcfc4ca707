#include "bdaloo/evidence.h"

#include "base/hash.h"
#include "flow/refit.h"
#include "infer/smc/bridge.h"
#include "io/number.h"
#include "stats/psis.h"

#include <stdlib.h>

/* A run is made four times as long while its error is large, and it would fit in this much. */
enum { MOST_DRAWS = 64000, MOST_VALUES = 1 << 24 };
static const double SMALL_ERROR = 0.02, LARGE_ERROR = 0.2;

static bool check_priors(const struct stored_fit *stored_fit, const struct model *model,
                         struct status *status)
{
    struct header header = *stored_fit->header;
    header.arena = stored_fit->arena;
    struct strings defaults = header_get_all(&header, "default-prior");
    const char *maximized = header_get(&header, "maximized");
    if (defaults.count)
        return FAIL(status,
                    "%s: default priors are scaled to the data, so they give no evidence: %s\n"
                    "fit again with priors of your own (-p), or compare by cross-validation",
                    stored_fit->name, strings_join(stored_fit->arena, &defaults, "; ", 6));
    if (maximized)
        return FAIL(status,
                    "%s: %s was chosen to suit the data, which overstates the evidence\n"
                    "fit again with a prior for it",
                    stored_fit->name, maximized);
    return model->has_evidence ||
           FAIL(status,
                "%s: a prior is improper, is scaled to the data or comes from 'target +=', so "
                "there is no evidence\nfit again with proper priors, or compare by "
                "cross-validation",
                stored_fit->name);
}

/* An estimate whose error is large or unknown will not do, but a kind's own method is all it has.
 */
static bool read_recorded(struct arena *arena, const struct header *header,
                          struct evidence *evidence)
{
    const char *method = header_get(header, "method"), *text = header_get(header, "log_evidence");
    const char *error = header_get(header, "log_evidence_se");
    if (!method || !text || !number_parse(text, &evidence->log_evidence))
        return false;
    evidence->method = text_format(arena, "%s", method);
    if (error && !number_parse(error, &evidence->error))
        return false;
    return text_equal(method, "exact") || text_equal(method, "grid") ||
           header_get(header, "kind") || (error && evidence->error < LARGE_ERROR);
}

static bool bridge_by_model(const struct model *model, const struct sampler_options *options,
                            struct evidence *evidence, struct status *status)
{
    struct bridge found;
    if (!model->methods->evidence)
        return FAIL(status, "%s: the fit recorded no evidence, and its draws cannot yield it",
                    evidence->name);
    if (!model->methods->evidence(model, options, &found, status)) {
        status_prefix(status, "%s", evidence->name);
        return false;
    }
    *evidence = (struct evidence){evidence->name, "bridge", found.log_mass, .error = found.error};
    return true;
}

/* The draws are new, since the stream's are not in the coordinates that suit a bridge. */
static bool bridge(struct fitted_draws *fitted, struct evidence *evidence, struct status *status)
{
    struct stored_fit *stored_fit = &fitted->stored_fit;
    const struct model *model = stored_fit_rebuild(stored_fit, PLAN_COLLAPSED, status);
    if (!model)
        return false;
    struct sampler_options options =
        refit_options(stored_fit->header, fitted->key, fitted->threads);
    if (model->methods->sample)
        return bridge_by_model(model, &options, evidence, status);
    for (bool enough = false; !enough; options.n_draws *= 4) {
        struct arena *scratch = arena_new();
        struct refit fit;
        if (!refit_run(scratch, model, &options, &fit, status)) {
            arena_free(scratch);
            return false;
        }
        struct bridge found = bridge_estimate(&model->target, fit.n_chains, fit.n_draws, fit.points,
                                              hash_text(fitted->key, "bridge"), fitted->threads);
        *evidence =
            (struct evidence){evidence->name, "bridge", found.log_mass, .error = found.error};
        enough = found.error < SMALL_ERROR || 4 * fit.n_draws > MOST_DRAWS ||
                 4 * fit.n_draws * model->variables.count > MOST_VALUES;
        if (enough && fit.trouble)
            note(status, "%s: do not rely on the draws behind this evidence:\n%s", stored_fit->name,
                 fit.trouble);
        arena_free(scratch);
    }
    return evidence->error < LARGE_ERROR ||
           FAIL(status,
                "%s: the posterior is too far from normal for bridge sampling\n"
                "compare by cross-validation",
                stored_fit->name);
}

/* A row that is weighted or censored is not the same response as one that is not. */
static uint64_t find_fingerprint(const struct observations *seen)
{
    uint64_t hash = seen->fingerprint;
    for (size_t i = 0; i < seen->n_rows; i++) {
        double weight = seen->weights ? seen->weights[i] : 1;
        hash = hash_integer(hash_bytes(hash, &weight, sizeof weight),
                            seen->above && !isnan(seen->above[i]));
    }
    return hash;
}

bool evidence_find(struct arena *arena, struct arena *scratch, struct fitted_draws *fitted,
                   struct evidence *evidence, struct status *status)
{
    if (!stored_fit_open(&fitted->stored_fit, scratch, &fitted->draws,
                         SAMPLED_POSTERIOR | SAMPLED_APPROXIMATION, status))
        return false;
    evidence->name = text_format(arena, "%s", fitted->draws.name);
    const struct model *model = stored_fit_model(&fitted->stored_fit, status);
    if (!model || !check_priors(&fitted->stored_fit, model, status) ||
        !(read_recorded(arena, fitted->stored_fit.header, evidence) ||
          bridge(fitted, evidence, status)))
        return false;
    const struct observations *seen = &model->observations;
    for (size_t i = 0; i < seen->n_rows; i++)
        evidence->log_evidence += fitted_draws_log_jacobian(seen, i);
    evidence->fingerprint = find_fingerprint(seen);
    evidence->discrete = seen->discrete;
    return true;
}

static int best_first(const void *a, const void *b)
{
    double x = ((const struct evidence *)a)->log_evidence;
    double y = ((const struct evidence *)b)->log_evidence;
    return (x < y) - (x > y);
}

static bool check_comparable(const struct evidence *a, const struct evidence *b,
                             struct status *status)
{
    if (a->fingerprint != b->fingerprint)
        return FAIL(status,
                    "%s and %s describe different responses, or different rows\n"
                    "fit both to the same response, with the same weights and censoring, on rows "
                    "that are complete for both",
                    a->name, b->name);
    return a->discrete == b->discrete ||
           FAIL(status,
                "%s gives the response a mass and %s a density, which cannot be compared\n"
                "use two discrete families, or two continuous ones",
                a->discrete ? a->name : b->name, a->discrete ? b->name : a->name);
}

bool evidence_compare(size_t n_models, struct evidence *models, struct report *report,
                      struct status *status)
{
    for (size_t m = 1; m < n_models; m++)
        if (!check_comparable(models, &models[m], status))
            return false;
    qsort(models, n_models, sizeof *models, best_first);
    double *probabilities = NEW(report->arena, double, n_models);
    for (size_t m = 0; m < n_models; m++)
        probabilities[m] = models[m].log_evidence;
    weights_from_logs(n_models, probabilities, probabilities);
    report->names = text_split(
        report->arena,
        n_models > 1 ? "model,method,log_evidence,mcse,log_bayes_factor,bayes_factor,probability"
                     : "model,method,log_evidence,mcse",
        ',');
    for (size_t m = 0; m < n_models; m++) {
        double log_factor = models[m].log_evidence - models->log_evidence;
        report_text(report, models[m].name);
        report_text(report, models[m].method);
        report_fixed(report, models[m].log_evidence, 2);
        report_fixed(report, models[m].error, 3);
        if (n_models > 1) {
            report_fixed(report, log_factor, 2);
            report_number(report, exp(log_factor));
            report_fixed(report, probabilities[m], 3);
        }
    }
    return true;
}
