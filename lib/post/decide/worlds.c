#include "post/decide/worlds.h"

#include "num/vector.h"
#include "post/distribution.h"
#include "post/psis.h"

#include <math.h>

enum { FARTHEST_SCORE = 8, NODES_A_UNIT = 1000, NODES = 2 * FARTHEST_SCORE * NODES_A_UNIT + 1 };

static struct worlds weigh(struct arena *arena, struct draws draws, bool sampled)
{
    size_t count = draws.n_draws, n_chains = sampled && !draws.ragged ? draws.n_chains : 0;
    struct worlds worlds = {arena,
                            draws,
                            count,
                            NEW(arena, double, count),
                            series_new(arena, count, n_chains, draws.log_weights),
                            .sampled = sampled};
    if (draws.log_weights)
        weights_from_logs(count, draws.log_weights, worlds.weights);
    else
        vector_fill(count, 1.0 / count, worlds.weights);
    return worlds;
}

bool worlds_read(struct arena *arena, const struct strings *paths,
                 const struct draws_options *options, struct worlds *worlds, struct status *status)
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
    *worlds = weigh(arena, draws, true);
    return true;
}

/* The trapezoid rule on normal scores, whose error is negligible for smooth functions and falls as
 * the square of the step for those with kinks. */
static void place_nodes(struct arena *arena, const struct distribution *law, struct draws *draws)
{
    const struct dist *normal = dist_find("normal");
    draws->n_draws = NODES;
    draws->values = NEW(arena, double, NODES);
    draws->log_weights = NEW(arena, double, NODES);
    for (size_t i = 0; i < NODES; i++) {
        double z = FARTHEST_SCORE * (2.0 * i / (NODES - 1) - 1);
        double log_p = dist_log_cdf(normal, -fabs(z), (double[DIST_ARGUMENTS]){0, 1}, TAIL_LOWER);
        draws->values[i] = distribution_quantile(law, log_p, z < 0 ? TAIL_LOWER : TAIL_UPPER);
        draws->log_weights[i] = -z * z / 2;
    }
}

static bool list_outcomes(struct arena *arena, const struct distribution *law, struct draws *draws,
                          struct status *status)
{
    const double log_negligible = -40, most = 1e6;
    double first = distribution_quantile(law, log_negligible, TAIL_LOWER);
    double count = distribution_quantile(law, log_negligible, TAIL_UPPER) - first + 1;
    if (!(count <= most))
        return MISUSE(status, "this distribution has over %.0f likely values\npipe in draws", most);
    draws->n_draws = (size_t)count;
    draws->values = NEW(arena, double, draws->n_draws);
    draws->log_weights = NEW(arena, double, draws->n_draws);
    for (size_t i = 0; i < draws->n_draws; i++) {
        draws->values[i] = first + i;
        draws->log_weights[i] = distribution_log_density(law, first + i);
    }
    return true;
}

bool worlds_from_law(struct arena *arena, const char *text, struct worlds *worlds,
                     struct status *status)
{
    struct draws draws = {.name = "--given", .names = text_split(arena, text, '~')};
    struct distribution law;
    if (draws.names.count != 2 || !*draws.names.items[0])
        return MISUSE(status, "'%s' is not of the form 'rate ~ gamma(11, 6)'", text);
    if (!distribution_read(arena, draws.names.items[--draws.names.count], &law, status))
        return false;
    if (law.is_process || law.unknown || !distribution_is_valid(&law))
        return MISUSE(status, "'%s' must be a distribution with numbers for its arguments", text);
    if (!law.dist->discrete)
        place_nodes(arena, &law, &draws);
    else if (!list_outcomes(arena, &law, &draws, status))
        return false;
    *worlds = weigh(arena, draws, false);
    worlds->law = COPY(arena, struct distribution, &law, 1);
    return true;
}

struct worlds worlds_from_chances(struct arena *arena, size_t count, const double *chances)
{
    struct draws draws = {.n_draws = count, .log_weights = NEW(arena, double, count)};
    for (size_t i = 0; i < count; i++)
        draws.log_weights[i] = log(chances[i]);
    return weigh(arena, draws, false);
}

struct estimate worlds_mean(const struct worlds *worlds, const double *values)
{
    if (!worlds->sampled)
        return (struct estimate){vector_dot(worlds->count, worlds->weights, values), NAN};
    bool constant = series_load(worlds->series, values) == SERIES_CONSTANT;
    return (struct estimate){series_mean(worlds->series),
                             constant ? 0 : series_mcse_mean(worlds->series)};
}

/* What lies past an end counts if the last term does, unless the terms fall nearly as fast as the
 * weights. */
bool worlds_reach(const struct worlds *worlds, const double *values)
{
    const double negligible = 1e-4, slow_fall = 0.7;
    if (!worlds->law || worlds->law->dist->discrete)
        return true;
    const double *weights = worlds->weights;
    double total = 0;
    for (size_t i = 0; i < NODES; i++)
        total += weights[i] * fabs(values[i]);
    for (size_t end = 0; end < NODES; end += NODES - 1) {
        size_t inner = end ? end - NODES_A_UNIT / 10 : NODES_A_UNIT / 10;
        double last = weights[end] * fabs(values[end]);
        if (last * NODES_A_UNIT > negligible * total &&
            last > slow_fall * weights[inner] * fabs(values[inner]))
            return false;
    }
    return true;
}

struct estimate worlds_quantile(const struct worlds *worlds, const double *variable, double p)
{
    if (worlds->law)
        return (struct estimate){distribution_quantile(worlds->law, log(p), TAIL_LOWER), NAN};
    series_load(worlds->series, variable);
    return (struct estimate){series_quantile(worlds->series, p),
                             series_mcse_quantile(worlds->series, p)};
}

bool formula_compile(struct formula *formula, const struct worlds *worlds, const char *text,
                     const struct strings *inputs, struct status *status)
{
    const struct strings *variables = &worlds->draws.names;
    struct strings names = {0};
    for (size_t j = 0; j < variables->count; j++) {
        const char *name = variables->items[j];
        /* A hidden variable gets a name that cannot be written. */
        bool hidden = strings_find(inputs, name) >= 0;
        strings_add(worlds->arena, &names, hidden ? text_format(worlds->arena, "`%s", name) : name);
    }
    for (size_t j = 0; j < inputs->count; j++)
        strings_add(worlds->arena, &names, inputs->items[j]);
    *formula = (struct formula){worlds, .batch = batch_new(worlds->arena, &names, text, status)};
    if (!formula->batch)
        return false;
    size_t n_feeds;
    formula->variables = batch_feeds(formula->batch, &n_feeds);
    for (struct feed *feed = formula->variables; feed < formula->variables + n_feeds; feed++)
        if (feed->name < variables->count)
            formula->n_variables++;
        else
            formula->inputs[feed->name - variables->count] = feed;
    return true;
}

void formula_run(const struct formula *formula, double *out)
{
    const struct worlds *worlds = formula->worlds;
    for (size_t k = 0; k < formula->n_variables; k++) {
        struct feed *feed = &formula->variables[k];
        feed->values = worlds_column(worlds, feed->name);
        feed->varies = true;
    }
    batch_run(formula->batch, worlds->count, out);
}
