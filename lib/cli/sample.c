#include "cli/sample.h"

#include "cli/menu.h"
#include "flow/sample/origin.h"
#include "infer/mcmc/kernel.h"
#include "infer/mcmc/nuts.h"

enum { MOST_CHAINS = 100000 };

struct sample_request sample_defaults(void)
{
    return (struct sample_request){.sampler = sampler_defaults(), .seed = tool_random_seed()};
}

static bool check_ranges(struct tool *tool, const struct sampler_options *sampler)
{
    struct status *status = &tool->status;
    const struct kernel_options *tuning = &sampler->tuning;
    if (!(sampler->warmup.adapt_delta > 0 && sampler->warmup.adapt_delta < 1))
        return MISUSE(status, "--adapt-delta must be between 0 and 1");
    if (tool_was_given(tool, "step") && tuning->step <= 0)
        return MISUSE(status, "--step must be above 0");
    if (tuning->decay < 0 || tuning->decay > 1)
        return MISUSE(status, "--decay must be from 0 to 1");
    if (sampler->max_depth > NUTS_MOST_DEPTH)
        return MISUSE(status, "--max-depth is limited to %d", NUTS_MOST_DEPTH);
    if (tuning->n_leapfrogs > KERNEL_MOST_LEAPFROGS)
        return MISUSE(status, "--leaps is limited to %d", KERNEL_MOST_LEAPFROGS);
    return sampler->n_chains <= MOST_CHAINS ||
           MISUSE(status, "--chains is limited to %d", MOST_CHAINS);
}

bool sample_settle(struct tool *tool, struct sample_request *request)
{
    struct sampler_options *sampler = &request->sampler;
    const struct idle_rule rules[] = {
        {"method", request->prior_only, "with --prior-only"},
        {"warmup", request->prior_only, "with --prior-only"},
        {"thin", request->prior_only, "with --prior-only"},
        {"adapt-delta", !sampler->warmup.iterations, "with --warmup 0"},
        {"adapt-delta", tool_was_given(tool, "step"), "with --step"},
    };
    if (!tool_refuse_idle(tool, LENGTH(rules), rules) || !check_ranges(tool, sampler))
        return false;
    if (tool_was_given(tool, "adapt-delta"))
        sampler->tuning.acceptance = sampler->warmup.adapt_delta;
    request->fixed = tool_was_given(tool, "thin");
    request->source = COPY(tool->arena, struct header, &(struct header){.arena = tool->arena}, 1);
    if (!request->only_chain)
        return true;
    request->n_planned = tool_was_given(tool, "chains") ? sampler->n_chains : 0;
    request->seeded = tool_was_given(tool, "seed");
    sampler->first_chain = request->only_chain;
    sampler->n_chains = 1;
    return !request->n_planned || request->only_chain <= request->n_planned ||
           MISUSE(&tool->status, "there is no chain %zu of %zu", request->only_chain,
                  request->n_planned);
}

bool sample_read_model(struct tool *tool, const struct model_options *options,
                       struct sample_request *request)
{
    request->model = model_from_tool(tool, options, sample_plan(request), request->source);
    return request->model;
}

bool sample_write(struct tool *tool, const struct sample_request *request)
{
    if (request->sampler.n_chains * request->sampler.n_draws > INT32_MAX)
        return MISUSE(&tool->status, "a stream is limited to %d draws", INT32_MAX);
    if (!request->prior_only)
        return sample_posterior(tool->out, request, &tool->status);
    sample_prior(tool->out, request, &tool->status);
    return true;
}

static struct menu list_methods(struct tool *tool)
{
    struct menu menu = {0};
    for (const struct sample_method *method = sample_methods; method->name; method++)
        menu_add(tool, &menu, method->name, method->options);
    return menu;
}

bool flag_sample_method(struct tool *tool, const char *text, void *target)
{
    struct menu menu = list_methods(tool);
    *(const struct sample_method **)target = sample_method_named(text);
    return menu_choose(tool, &menu, text) >= 0;
}

bool sample_check_options(struct tool *tool, const struct sample_method *method)
{
    struct menu menu = list_methods(tool);
    return menu_check_options(tool, &menu, (method ? method : sample_methods)->options);
}

bool flag_proposal(struct tool *tool, const char *text, void *target)
{
    int choice = tool_choose(tool, text, proposal_names);
    *(enum proposal *)target = (enum proposal)choice;
    return choice >= 0;
}

bool flag_kernel(struct tool *tool, const char *text, void *target)
{
    if (tool_choose(tool, text, (const char *const[]){"hmc", "mala", "metropolis", "slice", NULL}) <
        0)
        return false;
    *(const struct kernel_type **)target = sample_method_named(text)->kernel;
    return true;
}
