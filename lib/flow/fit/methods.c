#include "flow/fit/methods.h"

#include "flow/fit/approximate.h"
#include "flow/fit/exact.h"

#include <string.h>

const struct fit_method fit_methods[] = {
    {"exact", fit_exact, "draws"},
    {"grid", fit_grid, "draws,points"},
    {"map", fit_map, ""},
    {"laplace", fit_laplace_and_bic, "draws,no-correct,df,split"},
    {"pathfinder", fit_pathfinder, "draws,no-correct,paths"},
    {"meanfield", fit_meanfield, "draws,no-correct,gradient,batch"},
    {"fullrank", fit_fullrank, "draws,no-correct,gradient,batch"},
    {"ep", fit_ep, "draws,no-correct"},
    {"cavi", fit_cavi, "draws,no-correct"},
    {"bootstrap", fit_bootstrap, "draws"},
    {0},
};

/* What the default tries, cheapest first. */
static const struct fit_method ladder[] = {
    {.name = "exact", fit_exact}, {.name = "laplace", fit_laplace},
    {.name = "grid", fit_grid},   {.name = "laplace --split", fit_split_student},
    {.name = "ep", fit_ep},       {.name = "pathfinder", fit_pathfinder},
};

struct fit_options fit_defaults(void)
{
    return (struct fit_options){.n_draws = 4000, .df = INFINITY, .n_paths = 8};
}

static enum fit_outcome attempt(struct fit_job *job, const struct fit_method *method,
                                struct fit *fit, struct status *status)
{
    *fit = (struct fit){.n_draws = job->options.n_draws,
                        .comments = {.arena = job->arena},
                        .log_evidence = NAN,
                        .elbo = NAN,
                        .pareto_k = NAN};
    header_add(&fit->comments, "method", "%.*s", (int)strcspn(method->name, " "), method->name);
    return method->run(job, fit, status);
}

static bool climb_ladder(struct fit_job *job, struct fit *fit, struct status *status)
{
    struct strings reasons = {0};
    job->options.strict = true;
    for (const struct fit_method *method = ladder; method < ladder + LENGTH(ladder); method++) {
        enum fit_outcome outcome = attempt(job, method, fit, status);
        if (outcome != FIT_UNSUITED)
            return outcome == FIT_DONE;
        strings_add(job->arena, &reasons,
                    text_format(job->arena, "  %s: %.*s", method->name,
                                (int)strcspn(status->message, "\n"), status->message));
        status->code = STATUS_DONE;
    }
    return FAIL(status,
                "no method here is good enough for this posterior\n%s\n"
                "sample it with bdasample, which takes the same model and data",
                strings_join(job->arena, &reasons, "\n", reasons.count));
}

bool fit_run(struct fit_job *job, const struct fit_method *method, struct fit *fit,
             struct status *status)
{
    if (!method)
        return climb_ladder(job, fit, status);
    enum fit_outcome outcome = attempt(job, method, fit, status);
    if (outcome == FIT_UNSUITED) {
        const char *cause = text_format(job->arena, "%s", status->message),
                   *last = strrchr(cause, '\n');
        bool has_remedy = last && last[1] != ' '; /* a quoted statement is indented */
        status_set(status, status->code, "-m %s: %s%s", method->name, cause,
                   has_remedy ? "" : "\nleave out -m to have a method chosen, or use bdasample");
    }
    return outcome == FIT_DONE;
}
