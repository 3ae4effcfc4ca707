#include "cli/fitted-draws.h"
#include "cli/sample.h"
#include "kinds/mixture/mixture.h"
#include "model/kinds.h"

static const struct manual manual = {
    .name = "bdamix",
    .usage = "[-k K | --process NAME] [OPTION...] MODEL [DATA]\n--show WHAT [OPTION...] [DRAWS...]",
    .summary =
        "Fit a mixture of normal, Poisson or Bernoulli components. The model names the columns,\n"
        "as x, x + y or . - id, and then any priors on mu, sigma, cor, alpha, discount and\n"
        "n_extra. With --show, read such a fit and tabulate what needs no labels.",
    .details = "What can be shown:\n"
               "  clusters  a point clustering, with each row's membership probabilities\n"
               "  pairs     the probability that two rows share a cluster\n"
               "  counts    the distribution of the number of clusters\n"
               "  density   the predictive density of each column",
    .examples = "bdamix -k 2 'eruptions + waiting' faithful.csv | bdadiag\n"
                "bdamix --process mfm waiting faithful.csv | bdamix --show counts\n"
                "bdamix --process dp -m cavi . faithful.csv | bdamix --show clusters",
};

/* The first flags are the model's settings, in this order. */
enum {
    COMPONENTS,
    PROCESS,
    COVARIANCE,
    MIN_SIZE,
    MAX_CLUSTERS,
    METHOD,
    RELABEL,
    BATCH,
    STEPS,
    N_SETTINGS
};

struct settings {
    struct model_options model;
    const char *texts[N_SETTINGS];
    struct sample_request request;
    mixture_report *report;
    struct fitted_draws fitted;
    enum report_format format;
};

static bool flag_report(struct tool *tool, const char *text, void *target)
{
    static const char *const names[] = {"clusters", "pairs", "counts", "density", NULL};
    static mixture_report *const reports[] = {mixture_report_clusters, mixture_report_pairs,
                                              mixture_report_counts, mixture_report_density};
    int choice = tool_choose(tool, text, names);
    *(mixture_report **)target = choice < 0 ? NULL : reports[choice];
    return choice >= 0;
}

static bool check_fitting(struct tool *tool, const struct settings *s)
{
    bool chainless = s->texts[METHOD] && !text_equal(s->texts[METHOD], "gibbs");
    const struct idle_rule rules[] = {
        {"data", true, "without --show\ngive the data after the model"},
        {"partial", true, "without --show"},
        {"format", true, "without --show"},
        {"relabel", s->request.prior_only, "with --prior-only"},
        {"warmup", chainless, "except on Gibbs sampling"},
        {"thin", chainless, "except on Gibbs sampling"},
    };
    return tool_refuse_idle(tool, LENGTH(rules), rules);
}

static bool fit(struct tool *tool, struct settings *s, const struct flag *flags)
{
    struct sample_request *request = &s->request;
    request->seed = s->fitted.seed;
    request->sampler.threads = s->fitted.threads;
    if (!s->texts[PROCESS] && !s->texts[COMPONENTS])
        s->texts[COMPONENTS] = "2";
    for (size_t i = 0; i < N_SETTINGS; i++)
        kind_add_setting(tool->arena, &s->model.settings, flags[i].name, s->texts[i]);
    return check_fitting(tool, s) && sample_settle(tool, request) &&
           sample_read_model(tool, &s->model, request) && sample_write(tool, request);
}

static bool check_reporting(struct tool *tool, struct settings *s, size_t *least_size)
{
    struct strings taken = text_split(tool->arena, "show,data,partial,format,seed", ',');
    if (s->report == mixture_report_counts)
        strings_add(tool->arena, &taken, "min-size");
    for (size_t i = 0; i < tool->given.count; i++)
        if (strings_find(&taken, tool->given.items[i]) < 0)
            return MISUSE(&tool->status, "--%s has no effect on this table", tool->given.items[i]);
    if (!s->texts[MIN_SIZE] || flag_positive(tool, s->texts[MIN_SIZE], least_size))
        return true;
    status_prefix(&tool->status, "--min-size");
    return false;
}

static bool report(struct tool *tool, struct settings *s)
{
    struct status *status = &tool->status;
    struct fitted_draws *fitted = &s->fitted;
    size_t least_size = 0;
    if (!check_reporting(tool, s, &least_size) || !fitted_draws_open(fitted, tool, SAMPLED_ANY))
        return false;
    if (!fitted_draws_require_kind(fitted, s->model.kind, status) ||
        !fitted_draws_use(fitted, stored_fit_model(&fitted->stored_fit, status), status))
        return false;
    fitted_draws_note_target(fitted, status);
    struct mixture_fit fit = {fitted->model, fitted->draws.n_draws, fitted->rows, fitted->key,
                              least_size};
    struct report table = {.arena = tool->arena};
    if (!s->report(&fit, &table, status))
        return false;
    report_write(&table, s->format, tool->out);
    return true;
}

int main(int argc, char **argv)
{
    struct settings s = {
        .model.kind = "mixture", .request = sample_defaults(), .fitted.seed = tool_random_seed()};
    struct sampler_options *sampler = &s.request.sampler;
    const char **text = s.texts;
    const struct flag flags[] = {
        {"components", 'k', "K", "the number of components (default: 2)", flag_text,
         text + COMPONENTS},
        {"process", 0, "NAME", "let the data choose it: dp, py or mfm", flag_text, text + PROCESS},
        {"covariance", 0, "KIND", "separate, shared or diagonal (default: separate)", flag_text,
         text + COVARIANCE},
        {"min-size", 0, "N", "also count the clusters of at least N rows", flag_text,
         text + MIN_SIZE},
        {"max-clusters", 0, "N", "most clusters of a process (default: from its prior)", flag_text,
         text + MAX_CLUSTERS},
        {"method", 'm', "NAME", "gibbs, or the variational cavi or svi (default: gibbs)", flag_text,
         text + METHOD},
        {"relabel", 0, "HOW", "stephens, order or none (default: stephens)", flag_text,
         text + RELABEL},
        {"batch", 0, "N", "svi: rows for each step (default: 1024)", flag_text, text + BATCH},
        {"steps", 0, "N", "svi: steps to take (default: 500)", flag_text, text + STEPS},
        {"family", 'f', "NAME", "gaussian, poisson or bernoulli (default: gaussian)", flag_text,
         &s.model.family},
        MODEL_INPUT_FLAGS(&s.model),
        PRIOR_ONLY_FLAG(&s.request),
        CHAIN_FLAGS(&s.request),
        {"draws", 'n', "N", "draws from each chain (default: 1000)", flag_positive,
         &sampler->n_draws},
        {"thin", 0, "N", "iterations for each draw (default: 1)", flag_positive, &sampler->thin},
        {"warmup", 0, "N", "sweeps before the first draw (default: 250)", flag_count,
         &sampler->warmup.iterations},
        SEED_FLAG(&s.fitted.seed),
        THREADS_FLAG(&s.fitted.threads),
        {"show", 0, "WHAT", "read draws, and write a table: see below", flag_report, &s.report},
        DATA_FLAG(&s.fitted.stored_fit.data_path),
        PARTIAL_FLAG(&s.fitted.partial),
        FORMAT_FLAG(&s.format),
        {0},
    };
    struct tool tool;
    if (tool_start(&tool, &manual, flags, argc, argv))
        s.report ? report(&tool, &s) : fit(&tool, &s, flags);
    stored_fit_close(&s.fitted.stored_fit);
    return tool_finish(&tool);
}
