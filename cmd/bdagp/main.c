#include "cli/sample.h"
#include "model/kinds.h"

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
};

static bool run(struct tool *tool, struct settings *s)
{
    struct strings *settings = &s->model.settings;
    kind_add_setting(tool->arena, settings, "kernel", s->kernel);
    kind_add_setting(tool->arena, settings, "method", s->method);
    kind_add_setting(tool->arena, settings, "latent", s->latent);
    kind_add_count(tool->arena, settings, "inducing", s->inducing);
    struct idle_rule rule = {"latent", s->request.prior_only, "with --prior-only"};
    if (!tool_refuse_idle(tool, 1, &rule) || !sample_settle(tool, &s->request) ||
        !sample_read_model(tool, &s->model, &s->request))
        return false;
    if (s->method && !s->request.model->target.dimension)
        return MISUSE(&tool->status, "--method has no effect: every hyperparameter is fixed");
    return sample_write(tool, &s->request);
}

int main(int argc, char **argv)
{
    struct settings s = {.model.kind = "gp", .request = sample_defaults(), .kernel = "se"};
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
        PRIOR_ONLY_FLAG(&s.request),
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
