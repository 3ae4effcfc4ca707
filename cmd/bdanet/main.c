#include "cli/sample.h"
#include "io/number.h"
#include "kinds/net/net.h"
#include "model/kinds.h"

static const struct manual manual = {
    .name = "bdanet",
    .usage = "[OPTION...] MODEL [DATA]\n[OPTION...] --model FILE [DATA]",
    .summary = "Draw from the posterior of a neural network, or from an approximation to it. The\n"
               "model is a formula that lists the inputs, then any priors. Any family of one\n"
               "response serves, as in bdasample; use bernoulli or categorical to classify.",
    .details = "Methods: ensemble laplace last-layer bbb dropout swag multiswag sgld nuts",
    .examples =
        "bdanet 'accel ~ times; sigma ~ times' --hidden 20 --members 3 mcycle.csv |\n"
        "    bdapredict --grid times --split\n"
        "bdanet 'switched ~ arsenic + dist' -f bernoulli -m laplace --hidden 8 wells.csv |\n"
        "    bdapredict -v arsenic=1,3 -v dist=50 -t mean --summary",
};

/* The options that the model itself reads, checks and records. They lead the table of flags. */
enum {
    HIDDEN,
    ACTIVATION,
    DRAWS,
    METHOD,
    MEMBERS,
    EPOCHS,
    BATCH,
    RATE,
    HOLDOUT,
    DROPOUT,
    RANK,
    STEPS,
    TEMPERATURE,
    N_SETTINGS
};

struct settings {
    struct model_options model;
    struct sample_request request;
    const char *texts[N_SETTINGS];
};

static bool flag_method(struct tool *tool, const char *text, void *target)
{
    return tool_choose(tool, text, net_method_names) >= 0 && flag_text(tool, text, target);
}

static bool flag_activation(struct tool *tool, const char *text, void *target)
{
    return tool_choose(tool, text, net_activation_names) >= 0 && flag_text(tool, text, target);
}

static bool check_settings(struct tool *tool, struct settings *s, const struct flag *flags)
{
    for (size_t i = 0; i < N_SETTINGS; i++) {
        struct idle_rule unfitted = {flags[i].name, s->request.prior_only && i >= METHOD,
                                     "with --prior-only"};
        if (!tool_refuse_idle(tool, 1, &unfitted))
            return false;
        kind_add_setting(tool->arena, &s->model.settings, flags[i].name, s->texts[i]);
    }
    bool nuts = text_equal(s->texts[METHOD], "nuts");
    bool chained = nuts || text_equal(s->texts[METHOD], "sgld") || s->request.prior_only;
    const struct idle_rule rules[] = {
        {"chains", !chained, "except with sgld and nuts\nuse --members"},
        {"chain", !chained, "except with sgld and nuts"},
        {"warmup", !nuts, "except with -m nuts"},
        {"thin", !nuts, "except with -m nuts"},
        {"adapt-delta", !nuts, "except with -m nuts"},
        {"max-depth", !nuts, "except with -m nuts"},
    };
    return tool_refuse_idle(tool, LENGTH(rules), rules) && sample_settle(tool, &s->request);
}

static bool run(struct tool *tool, struct settings *s, const struct flag *flags)
{
    struct sample_request *request = &s->request;
    if (!check_settings(tool, s, flags) || !sample_read_model(tool, &s->model, request))
        return false;
    request->sampler.n_draws = net_n_draws(request->model, sampler_defaults().n_chains);
    return sample_write(tool, request);
}

int main(int argc, char **argv)
{
    struct settings s = {
        .model.kind = "net",
        .request = sample_defaults(),
        .texts = {[HIDDEN] = "50,50", [ACTIVATION] = "relu", [METHOD] = "ensemble"}};
    struct sampler_options *sampler = &s.request.sampler;
    const char **text = s.texts;
    const struct flag flags[] = {
        {"hidden", 0, "LIST", "widths of the hidden layers (default: 50,50)", flag_text,
         text + HIDDEN},
        {"activation", 0, "NAME", "relu or tanh (default: relu)", flag_activation,
         text + ACTIVATION},
        {"draws", 'n', "N",
         "draws from each member or chain (default: 100 to\n1000 in all, as the size allows)",
         flag_text, text + DRAWS},
        {"method", 'm', "NAME", "see below (default: ensemble)", flag_method, text + METHOD},
        {"members", 0, "N",
         "networks to train (default: 10 for ensemble,\n5 for multiswag, else 1)", flag_text,
         text + MEMBERS},
        {"epochs", 0, "N", "passes of training (default: while it helps)", flag_text,
         text + EPOCHS},
        {"batch", 0, "N", "rows for each step (default: 32 to 128)", flag_text, text + BATCH},
        {"rate", 0, "R", "learning rate (default: 0.05)", flag_text, text + RATE},
        {"holdout", 0, "P", "share of the rows that judges training (default: 0.2)", flag_text,
         text + HOLDOUT},
        {"dropout", 0, "P", "dropout: chance that a unit is silent (default: 0.1)", flag_text,
         text + DROPOUT},
        {"rank", 0, "K", "swag: rank of the covariance (default: 20)", flag_text, text + RANK},
        {"steps", 0, "N", "sgld: steps of each chain (default: 6000)", flag_text, text + STEPS},
        {"temperature", 0, "T", "sgld: below 1 is cold (default: 1)", flag_text,
         text + TEMPERATURE},
        {"chains", 'c', "N", "sgld, nuts: chains to run (default: 4)", flag_positive,
         &sampler->n_chains},
        {"chain", 0, "K", "sgld, nuts: run only chain K", flag_positive, &s.request.only_chain},
        {"warmup", 0, "N", "nuts: iterations of tuning (default: as many as it takes)", flag_count,
         &sampler->warmup.iterations},
        {"thin", 0, "N", "nuts: iterations for each draw (default: 1)", flag_positive,
         &sampler->thin},
        {"adapt-delta", 0, "P", "nuts: least mean acceptance (default: 0.8)", flag_real,
         &sampler->warmup.adapt_delta},
        {"max-depth", 0, "N", "nuts: most doublings of a path (default: 10)", flag_positive,
         &sampler->max_depth},
        PRIOR_ONLY_FLAG(&s.request),
        MODEL_FLAGS(&s.model),
        SEED_FLAG(&s.request.seed),
        THREADS_FLAG(&sampler->threads),
        {0},
    };
    struct tool tool;
    if (tool_start(&tool, &manual, flags, argc, argv))
        run(&tool, &s, flags);
    return tool_finish(&tool);
}
