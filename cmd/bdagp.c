#include "flow/sample.h"
#include "model/request.h"

static const struct manual manual = {
    .name = "bdagp",
    .usage = "[OPTION...] MODEL [DATA]\n[OPTION...] --model FILE [DATA]",
    .summary = "Fit a Gaussian process, for regression or for a binary outcome. The model is a\n"
               "formula that lists the inputs, then any priors, separated by ';'.",
    .details =
        "Kernels: se matern12 matern32 matern52 rq periodic linear arccos, joined by + and *.\n"
        "  Each may name its inputs: 'se(x) * periodic(day) + arccos(z, depth = 3)'\n"
        "Priors: lengthscale amplitude sigma period alpha Intercept; constant(C) fixes one",
    .examples =
        "bdagp -n 100 'accel ~ times' mcycle.csv | bdapredict --grid times --summary\n"
        "bdagp -m map --kernel matern32 'accel ~ times' mcycle.csv | bdadiag\n"
        "bdagp -m map -f bernoulli --latent laplace --inducing 6 'switched ~ dist' wells.csv",
};

struct settings {
    struct model_options model;
    struct sample_request request;
    const char *kernel, *method, *latent;
    size_t inducing;
    bool prior_only;
};

static void add_setting(struct tool *tool, struct settings *s, const char *name, const char *value)
{
    if (value)
        strings_add(tool->arena, &s->model.settings,
                    text_format(tool->arena, "%s=%s", name, value));
}

static bool run(struct tool *tool, struct settings *s)
{
    const struct idle_rule rules[] = {{"method", s->prior_only, "with --prior-only"},
                                      {"latent", s->prior_only, "with --prior-only"}};
    struct header source = {.arena = tool->arena};
    struct sample_request request = s->request;
    add_setting(tool, s, "kernel", s->kernel);
    add_setting(tool, s, "method", s->method);
    add_setting(tool, s, "latent", s->latent);
    add_setting(tool, s, "inducing",
                s->inducing ? text_format(tool->arena, "%zu", s->inducing) : NULL);
    request.source = &source;
    if (!tool_refuse_idle(tool, LENGTH(rules), rules) ||
        !(request.model = model_from_tool(
              tool, &s->model, s->prior_only ? PURPOSE_PRIOR : PURPOSE_POSTERIOR, &source)))
        return false;
    if (s->method && !request.model->target.dimension)
        return MISUSE(&tool->status, "--method has no effect: every hyperparameter is fixed");
    if (!s->prior_only)
        return sample_posterior(tool->out, &request, &tool->status);
    sample_prior(tool->out, &request, &tool->status);
    return true;
}

int main(int argc, char **argv)
{
    struct settings s = {.model.kind = "gp",
                         .request = {.sampler = sampler_defaults(), .seed = tool_random_seed()},
                         .kernel = "se"};
    struct sampler_options *sampler = &s.request.sampler;
    const struct flag flags[] = {
        {"kernel", 0, "KERNEL", "the covariance function (default: se)", flag_text, &s.kernel},
        {"method", 'm', "NAME",
         "for the hyperparameters: integrate by importance (the\ndefault) or nuts, or maximise by "
         "map",
         flag_text, &s.method},
        {"latent", 0, "NAME", "for a classifier's function: ep (the default) or laplace", flag_text,
         &s.latent},
        {"inducing", 0, "M", "approximate the kernel through M points", flag_positive, &s.inducing},
        MODEL_FLAGS(&s.model),
        {"prior-only", 0, NULL, "draw from the prior instead", flag_switch, &s.prior_only},
        {"chains", 'c', "N", "chains to write (default: 4)", flag_positive, &sampler->n_chains},
        {"draws", 'n', "N", "draws in each chain (default: 1000)", flag_positive,
         &sampler->n_draws},
        SEED_FLAG(&s.request.seed),
        THREADS_FLAG(&sampler->threads),
        {0},
    };
    struct tool tool;
    if (tool_start(&tool, &manual, flags, argc, argv))
        run(&tool, &s);
    return tool_finish(&tool);
}
