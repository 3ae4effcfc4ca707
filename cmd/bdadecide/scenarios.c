#include "bdadecide/scenarios.h"

#include "num/vector.h"
#include "stats/psis.h"

#include <math.h>

static struct scenarios weigh(struct arena *arena, struct draws draws, bool sampled)
{
    size_t count = draws.n_draws, n_chains = sampled && !draws.ragged ? draws.n_chains : 0;
    struct scenarios scenarios = {arena,
                                  draws,
                                  count,
                                  NEW(arena, double, count),
                                  series_new(arena, count, n_chains, draws.log_weights),
                                  .sampled = sampled};
    if (draws.log_weights)
        weights_from_logs(count, draws.log_weights, scenarios.weights);
    else
        vector_fill(count, 1.0 / count, scenarios.weights);
    return scenarios;
}

bool scenarios_read(struct arena *arena, const struct strings *paths,
                    const struct draws_options *options, struct scenarios *scenarios,
                    struct status *status)
{
    struct draws draws;
    if (!draws_read(arena, paths, options, &draws, status))
        return false;
    const char *target = header_get(&draws.header, "target");
    if (target && text_equal(target, "tempered"))
        return FAIL(status, "%s: these draws are of a tempered target\nsample the posterior itself",
                    draws.name);
    if (target && !text_equal(target, "posterior"))
        note(status, "%s: the target of these draws is '%s', not the posterior", draws.name,
             target);
    *scenarios = weigh(arena, draws, true);
    return true;
}

struct scenarios scenarios_from_chances(struct arena *arena, size_t count, const double *chances)
{
    struct draws draws = {.n_draws = count, .log_weights = NEW(arena, double, count)};
    for (size_t i = 0; i < count; i++)
        draws.log_weights[i] = log(chances[i]);
    return weigh(arena, draws, false);
}

struct estimate scenarios_mean(const struct scenarios *scenarios, const double *values)
{
    if (!scenarios->sampled)
        return (struct estimate){vector_dot(scenarios->count, scenarios->weights, values), NAN};
    bool constant = series_load(scenarios->series, values) == SERIES_CONSTANT;
    return (struct estimate){series_mean(scenarios->series),
                             constant ? 0 : series_mcse_mean(scenarios->series)};
}

bool scenarios_have_mean(const struct scenarios *scenarios, const double *values)
{
    if (!scenarios->sampled)
        return true;
    series_load(scenarios->series, values);
    return series_first_lacked(scenarios->series) > MOMENT_MEAN;
}

/* The variables, then the alias and the input. What is hidden or absent gets a name that cannot be
 * written. */
static struct strings *list_names(const struct scenarios *scenarios,
                                  const struct formula_names *own)
{
    const struct strings *variables = &scenarios->draws.names;
    const char *alias = own->alias ? own->alias : "`", *input = own->input ? own->input : "``";
    struct strings *names = NEW(scenarios->arena, struct strings, 1);
    for (size_t j = 0; j < variables->count; j++) {
        const char *name = variables->items[j];
        bool hidden = text_equal(name, alias) || text_equal(name, input);
        strings_add(scenarios->arena, names,
                    hidden ? text_format(scenarios->arena, "`%s", name) : name);
    }
    strings_add(scenarios->arena, names, alias);
    strings_add(scenarios->arena, names, input);
    return names;
}

bool formula_compile(struct loss_formula *formula, const struct scenarios *scenarios,
                     const char *text, const struct formula_names *own, struct status *status)
{
    struct arena *arena = scenarios->arena;
    const struct strings *names = list_names(scenarios, own);
    size_t alias = scenarios->draws.names.count, input = alias + 1, n_feeds;
    *formula = (struct loss_formula){scenarios, .batch = batch_new(arena, names, text, status)};
    if (!formula->batch)
        return false;
    struct feed *feeds = batch_feeds(formula->batch, &n_feeds);
    formula->breaks = breaks_new(arena, names, text);
    formula->held = NEW(arena, const double *, names->count);
    formula->held[input] = own->value;
    formula->sources = feeds;
    formula->columns = NEW(arena, size_t, n_feeds);
    for (struct feed *feed = feeds; feed < feeds + n_feeds; feed++)
        if (feed->name == input)
            formula->input = feed;
        else
            formula->columns[formula->n_sources++] = feed->name == alias ? own->column : feed->name;
    formula->has_alias = formula->n_sources && feeds[formula->n_sources - 1].name == alias;
    return true;
}

static void run(const struct loss_formula *formula, size_t count, const double *x, double *out)
{
    for (size_t k = 0; k < formula->n_sources; k++)
        feed_point(&formula->sources[k], x ? x : formula_source(formula, k), true);
    if (formula->input)
        feed_point(formula->input, formula->held[formula->input->name], false);
    batch_run(formula->batch, count, out);
}

void formula_run(const struct loss_formula *formula, double *out)
{
    run(formula, formula->scenarios->count, NULL, out);
}

void formula_run_along(const struct loss_formula *formula, size_t count, const double *x,
                       double *out)
{
    run(formula, count, x, out);
}
