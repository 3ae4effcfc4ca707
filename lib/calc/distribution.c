#include "calc/distribution.h"

#include "dist/domain.h"
#include "io/number.h"
#include "lang/constant.h"
#include "lang/parse.h"
#include "num/special.h"

static const struct dist processes[] = {
    {.name = "dp", .n_arguments = 1, .arguments = {{"alpha", DOMAIN_POSITIVE}}, .discrete = true},
    {.name = "py",
     .n_arguments = 2,
     .arguments = {{"alpha", DOMAIN_REAL}, {"discount", DOMAIN_PROBABILITY}},
     .discrete = true},
};

static bool parse_name(const struct node *node, struct distribution *d, struct status *status)
{
    if (node->kind != NODE_NAME && node->kind != NODE_CALL)
        return FAIL_AT(node, status, "expected a distribution, such as beta(3, 9)");
    for (size_t i = 0; i < LENGTH(processes); i++)
        if (text_equal(node->text, processes[i].name))
            d->dist = &processes[i];
    d->is_process = d->dist;
    if (!d->is_process)
        d->dist = dist_lookup(node->text, status);
    return d->dist;
}

static bool parse_arguments(const struct node *call, struct distribution *d, struct status *status)
{
    const char *names[DIST_ARGUMENTS + 1] = {0};
    const struct node *nodes[DIST_ARGUMENTS] = {0};
    for (size_t j = 0; j < d->dist->n_arguments; j++)
        names[j] = d->dist->arguments[j].name;
    if (call->kind == NODE_CALL &&
        !node_arguments(call, names, d->dist->n_arguments, nodes, status))
        return false;
    for (size_t j = 0; j < d->dist->n_arguments; j++) {
        if (nodes[j] && constant_number(nodes[j], NULL, &d->arguments[j], status)) {
            if (!dist_check_argument(d->dist, j, d->arguments[j], status))
                return false;
            continue;
        }
        if (nodes[j] && nodes[j]->kind != NODE_NAME)
            return false;
        for (size_t earlier = 0; nodes[j] && earlier < j; earlier++)
            if (node_is(nodes[earlier], NODE_NAME, nodes[j]->text))
                return FAIL_AT(nodes[j], status, "each unknown needs a name of its own");
        status->code = STATUS_DONE;
        d->unknown |= 1U << j;
    }
    return true;
}

static bool check(const struct distribution *d, struct status *status)
{
    if (d->unknown || distribution_is_valid(d))
        return true;
    if (d->is_process)
        return FAIL(status, "py(alpha, discount) needs discount < 1 and alpha > -discount");
    return dist_check(d->dist, d->dist->n_arguments, d->arguments, status) &&
           FAIL(status, "%s has no mass within T[%g, %g]", d->dist->name, d->range.lower,
                d->range.upper);
}

bool distribution_read(struct arena *arena, const char *text, struct distribution *d,
                       struct status *status)
{
    struct statements parsed = {0};
    if (!parse_statements(arena, NULL, text_format(arena, "x ~ %s", text), NULL, &parsed, status))
        return false;
    const struct statement *statement = parsed.items;
    if (parsed.count > 1)
        return FAIL_AT(&statement[1], status, "give each distribution as an operand of its own");
    *d = (struct distribution){.range = WHOLE_LINE};
    if (!parse_name(statement->right, d, status) || !parse_arguments(statement->right, d, status))
        return false;
    if (d->is_process && (statement->lower || statement->upper))
        return FAIL_AT(statement, status, "a process cannot be truncated");
    return (!statement->lower ||
            constant_number(statement->lower, NULL, &d->range.lower, status)) &&
           (!statement->upper ||
            constant_number(statement->upper, NULL, &d->range.upper, status)) &&
           check(d, status);
}

static const char *bound_text(struct arena *arena, double bound)
{
    return isinf(bound) ? "" : number_text(arena, bound);
}

const char *distribution_text(struct arena *arena, const struct distribution *d)
{
    struct strings arguments = {0};
    for (size_t j = 0; j < d->dist->n_arguments; j++)
        strings_add(arena, &arguments,
                    text_format(arena, "%.*g", d->arguments[j] < 1e6 ? 12 : 16, d->arguments[j]));
    const char *call = text_format(arena, "%s(%s)", d->dist->name,
                                   strings_join(arena, &arguments, ", ", DIST_ARGUMENTS));
    if (isinf(d->range.lower) && isinf(d->range.upper))
        return call;
    return text_format(arena, "%s T[%s, %s]", call, bound_text(arena, d->range.lower),
                       bound_text(arena, d->range.upper));
}

struct process distribution_process(const struct distribution *d)
{
    return (struct process){d->arguments[0], d->arguments[1]};
}

static double log_normaliser(const struct distribution *d)
{
    return dist_log_mass(d->dist, d->range, d->arguments, NULL);
}

bool distribution_is_valid(const struct distribution *d)
{
    if (d->is_process)
        return process_accepts(distribution_process(d));
    return dist_accepts(d->dist, d->arguments) && isfinite(log_normaliser(d));
}

struct moments distribution_moments(const struct distribution *d)
{
    if (d->is_process)
        return process_cluster_moments(distribution_process(d), d->n_points);
    return (struct moments){dist_truncated_mean(d->dist, d->range, d->arguments),
                            dist_truncated_variance(d->dist, d->range, d->arguments)};
}

bool distribution_tabulate(struct arena *arena, struct distribution *d, double most,
                           double log_least, struct status *status)
{
    const double most_cells = 1e10, log_negligible = -40, margin = 10;
    if (!d->is_process)
        return true;
    struct moments moments = distribution_moments(d);
    size_t width =
        fmin(d->n_points, fmax(most, moments.mean) + margin * (sqrt(moments.variance) + 2));
    for (;; width = MIN(d->n_points, 2 * width)) {
        if ((double)width * d->n_points > most_cells)
            return FAIL(status,
                        "%zu points times %zu clusters is past the limit of %g\n"
                        "use fewer points, or simulate with -n",
                        d->n_points, width, most_cells);
        d->n_masses = width;
        d->log_masses = arena_resize(arena, d->log_masses, width, sizeof *d->log_masses);
        process_cluster_log_masses(distribution_process(d), d->n_points, width, d->log_masses);
        double log_needed =
            fmin(log_least, d->log_masses[(size_t)fmin(fmax(most, moments.mean), width - 1)]);
        if (width == d->n_points || d->log_masses[width - 1] < log_needed + log_negligible)
            return true;
    }
}

double distribution_log_density(const struct distribution *d, double x)
{
    if (d->is_process)
        return distribution_log_mass(d, x, x);
    if (!interval_holds(d->range, x))
        return -INFINITY;
    return dist_log_density(d->dist, x, d->arguments, NULL) - log_normaliser(d);
}

double distribution_log_mass(const struct distribution *d, double lower, double upper)
{
    struct interval whole = d->is_process ? (struct interval){1, d->n_masses} : d->range;
    struct interval part = interval_meet(whole, (struct interval){lower, upper});
    if (d->dist->discrete)
        part = (struct interval){ceil(part.lower), floor(part.upper)};
    if (part.lower > part.upper)
        return -INFINITY;
    if (d->is_process)
        return fmin(
            0, log_sum_exp(part.upper - part.lower + 1, d->log_masses + (size_t)part.lower - 1));
    return fmin(0, dist_log_mass(d->dist, part, d->arguments, NULL) - log_normaliser(d));
}

static double cluster_quantile(const struct distribution *d, double log_p, enum tail tail)
{
    const double rounding = 1e-12;
    if (log_p == (tail == TAIL_LOWER ? 0 : -INFINITY))
        return d->n_points;
    size_t below = 0, above = d->n_masses;
    while (above - below > 1) {
        size_t k = (below + above) / 2;
        bool reaches = tail == TAIL_LOWER
                           ? distribution_log_mass(d, 1, k) >= log_p - rounding
                           : distribution_log_mass(d, k + 1, INFINITY) <= log_p + rounding;
        *(reaches ? &above : &below) = k;
    }
    return above;
}

double distribution_quantile(const struct distribution *d, double log_p, enum tail tail)
{
    if (d->is_process)
        return cluster_quantile(d, log_p, tail);
    return dist_truncated_log_quantile(d->dist, log_p, d->range, d->arguments, tail);
}

/* A point, the log of its tail, and how far the point moves for each unit of that. */
struct foothold {
    double x, log_p, pace;
};

/* By Newton's method, which leaves the foothold at its last point. NaN if that is not quick. */
static double quantile_from(const struct distribution *d, const struct dist_fixed *density,
                            double log_p, enum tail tail, struct foothold *hold)
{
    enum { MOST_STEPS = 5 };
    for (int i = 0; i < MOST_STEPS; i++) {
        double miss = log_p - hold->log_p, x = hold->x + miss * hold->pace, slope;
        if (fabs(miss) < 1e-8 * MIN(-log_p, 1) && fabs(x - hold->x) < 1e-8 * x)
            return x;
        hold->x = x;
        hold->log_p = dist_log_cdf(d->dist, x, d->arguments, tail);
        hold->pace = (tail == TAIL_LOWER ? 1 : -1) *
                     exp(hold->log_p - dist_fixed_log_density(density, x, &slope));
    }
    return NAN;
}

/* The quantiles that cost a search are mostly of positive variables. Those also have no 0 in the
 * middle, which Newton's method would miss by a rounding error. */
void distribution_quantiles(const struct distribution *d, size_t count, const double *log_p,
                            enum tail tail, double *quantiles)
{
    const double near = 0.1;
    bool follows = !d->is_process && !d->dist->discrete && d->dist->support.lower >= 0 &&
                   isinf(d->range.lower) && isinf(d->range.upper);
    struct dist_fixed density =
        follows ? dist_fix(d->dist, d->arguments, WHOLE_LINE) : (struct dist_fixed){0};
    struct foothold hold = {0};
    for (size_t i = 0; i < count; i++) {
        bool close = follows && i && fabs(log_p[i] - log_p[i - 1]) < near * MIN(-log_p[i], 1);
        quantiles[i] = close ? quantile_from(d, &density, log_p[i], tail, &hold) : NAN;
        if (isnan(quantiles[i])) {
            quantiles[i] = distribution_quantile(d, log_p[i], tail);
            hold = (struct foothold){quantiles[i], 0, 0};
        }
    }
}
