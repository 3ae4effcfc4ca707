#include "bdadecide/law.h"

#include "calc/distribution.h"
#include "num/vector.h"
#include "stats/density.h"
#include "stats/psis.h"

#include <math.h>

/* Normal scores: where probabilities are lost beside 1, and where they underflow. */
enum { USUAL_SCORE = 8, FARTHEST_SCORE = 37, PROBES_A_UNIT = 2 };
enum { PROBES = (FARTHEST_SCORE - USUAL_SCORE) * PROBES_A_UNIT + 1, MOST_OUTCOMES = 1000000 };

static double log_tail(double z)
{
    return dist_log_cdf(dist_find("normal"), -fabs(z), (double[DIST_ARGUMENTS]){0, 1}, TAIL_LOWER);
}

static double law_quantile(double z, void *law)
{
    return distribution_quantile(law, log_tail(z), z < 0 ? TAIL_LOWER : TAIL_UPPER);
}

static void take_nodes(struct scenarios *scenarios, struct nodes nodes)
{
    scenarios->count = scenarios->draws.n_draws = nodes.count;
    scenarios->draws.values = nodes.values;
    scenarios->weights = nodes.weights;
}

static void lay_cells(struct scenarios *scenarios, struct scalar_function quantile)
{
    scenarios->quadrature = quadrature_new(scenarios->arena, quantile, scenarios->scores);
    scenarios->room = nodes_new(scenarios->arena);
    take_nodes(scenarios, scenarios->quadrature->uncut);
}

/* False if there are too many. */
static bool list_outcomes(struct scenarios *scenarios)
{
    double first = law_quantile(scenarios->scores.lower, scenarios->law);
    double count = law_quantile(scenarios->scores.upper, scenarios->law) - first + 1;
    if (!(count <= MOST_OUTCOMES))
        return false;
    struct nodes nodes = {(size_t)count, NEW(scenarios->arena, double, count),
                          NEW(scenarios->arena, double, count)};
    for (size_t i = 0; i < nodes.count; i++) {
        nodes.values[i] = first + i;
        nodes.weights[i] = distribution_log_density(scenarios->law, first + i);
    }
    weights_from_logs(nodes.count, nodes.weights, nodes.weights);
    take_nodes(scenarios, nodes);
    return true;
}

static bool lay_out(struct scenarios *scenarios)
{
    if (scenarios->law->dist->discrete)
        return list_outcomes(scenarios);
    lay_cells(scenarios, (struct scalar_function){law_quantile, scenarios->law});
    return true;
}

bool scenarios_from_law(struct arena *arena, const char *text, struct scenarios *scenarios,
                        struct status *status)
{
    struct draws draws = {.name = "--given", .names = text_split(arena, text, '~')};
    struct distribution *law = NEW(arena, struct distribution, 1);
    if (draws.names.count != 2 || !*draws.names.items[0])
        return MISUSE(status, "'%s' is not of the form 'rate ~ gamma(11, 6)'", text);
    if (!distribution_read(arena, draws.names.items[--draws.names.count], law, status))
        return false;
    if (law->is_process || law->unknown || !distribution_is_valid(law))
        return MISUSE(status, "'%s' must be a distribution with numbers for its arguments", text);
    *scenarios =
        (struct scenarios){arena, draws, .law = law, .scores = {-USUAL_SCORE, USUAL_SCORE}};
    return lay_out(scenarios) ||
           MISUSE(status, "this distribution has over %d likely values\npipe in draws",
                  MOST_OUTCOMES);
}

/* Whether a quadrature's formula switches between two values. A probe could miss what it lets in.
 */
static bool switches(const struct scenarios *scenarios, const struct loss_formula *formula,
                     double x, double y)
{
    size_t count = 0;
    const struct break_point *found = scenarios->quadrature
                                          ? breaks_find(formula->breaks, formula->held, 2,
                                                        (double[]){fmin(x, y), fmax(x, y)}, &count)
                                          : NULL;
    while (count && found[count - 1].kind != BREAK_SWITCH)
        count--;
    return count;
}

/* The farthest score on one side at which the formula adds to a mean of this size; infinite if it
 * still does where numbers give out. */
static double find_reach(const struct scenarios *scenarios, const struct loss_formula *formula,
                         int side, double size)
{
    const double negligible = 1e-11, tolerable = 1e-7, step = 1.0 / PROBES_A_UNIT;
    double x[PROBES], values[PROBES], reach = USUAL_SCORE, last = 0;
    for (size_t i = 0; i < PROBES; i++)
        x[i] = law_quantile(side * (USUAL_SCORE + i * step), scenarios->law);
    formula_run_along(formula, PROBES, x, values);
    for (size_t i = 0; i < PROBES && isfinite(x[i]) && isfinite(values[i]); i++) {
        double z = USUAL_SCORE + i * step;
        size += last = exp(-z * z / 2) / sqrt(2 * M_PI) * step * fabs(values[i]);
        if (last > negligible * size || (i && switches(scenarios, formula, x[i - 1], x[i])))
            reach = z;
    }
    return last > tolerable * size ? INFINITY : reach;
}

enum reach scenarios_extend(struct scenarios *scenarios, const struct loss_formula *formula)
{
    if (!scenarios->law)
        return REACH_ENOUGH;
    double *values = NEW(scenarios->arena, double, scenarios->count), size = 0;
    formula_run_along(formula, scenarios->count, scenarios->draws.values, values);
    for (size_t i = 0; i < scenarios->count; i++)
        size += scenarios->weights[i] * fabs(values[i]);
    arena_release(values);
    struct interval needed = {-find_reach(scenarios, formula, -1, size),
                              find_reach(scenarios, formula, 1, size)};
    struct interval *scores = &scenarios->scores;
    if (needed.lower >= scores->lower && needed.upper <= scores->upper)
        return REACH_ENOUGH;
    *scores =
        (struct interval){fmin(scores->lower, needed.lower), fmax(scores->upper, needed.upper)};
    return isfinite(scores->upper - scores->lower) && lay_out(scenarios) ? REACH_EXTENDED
                                                                         : REACH_NEVER;
}

void scenarios_cut(struct scenarios *scenarios, size_t n_formulas,
                   const struct loss_formula *formulas)
{
    if (!scenarios->quadrature)
        return;
    struct break_point all[MOST_BREAKS];
    size_t n_all = 0;
    for (const struct loss_formula *formula = formulas; formula < formulas + n_formulas;
         formula++) {
        size_t count;
        const struct break_point *found = breaks_find(
            formula->breaks, formula->held, QUADRATURE_CELLS, scenarios->quadrature->grid, &count);
        for (size_t i = 0; i < count && n_all < MOST_BREAKS; i++)
            all[n_all++] = found[i];
    }
    quadrature_cut(scenarios->quadrature, n_all, all, &scenarios->room);
    take_nodes(scenarios, scenarios->room);
}

/* A distribution function that is linear between knots. */
struct polygon {
    size_t count;
    double x[2 * DENSITY_CELLS], below[2 * DENSITY_CELLS];
};

static void add_knot(struct polygon *polygon, double x, double below)
{
    size_t last = polygon->count - 1;
    if (!polygon->count || (x > polygon->x[last] && below >= polygon->below[last])) {
        polygon->x[polygon->count] = x;
        polygon->below[polygon->count++] = below;
    }
}

static double polygon_quantile(double z, void *context)
{
    const struct polygon *polygon = context;
    double p = erfc(-z * M_SQRT1_2) / 2;
    size_t i = vector_count_below(polygon->count - 2, polygon->below + 1, p);
    double share = (p - polygon->below[i]) / (polygon->below[i + 1] - polygon->below[i]);
    return polygon->x[i] + fmin(share, 1) * (polygon->x[i + 1] - polygon->x[i]);
}

/* A kernel estimate over the bulk of the draws. In thin tails beyond it, the knots are at the 4th
 * draw from each end, the 8th, the 16th, and so on. */
static struct polygon *estimate_law(struct arena *arena, const struct empirical *sample,
                                    const double ends[2])
{
    struct polygon *polygon = NEW(arena, struct polygon, 1);
    double density[DENSITY_CELLS];
    empirical_density(sample, ends, 0, density);
    size_t n = sample->n, rank = 0;
    for (; rank < n && sample->x[rank] < ends[0]; rank = MAX(2 * rank, 4))
        add_knot(polygon, sample->x[rank], sample->below[rank]);
    double below = empirical_below(sample, ends[0]), cell = (ends[1] - ends[0]) / DENSITY_CELLS;
    add_knot(polygon, ends[0], below);
    for (size_t i = 0; i < DENSITY_CELLS; i++)
        add_knot(polygon, ends[0] + (i + 1) * cell, below += density[i] * cell);
    for (rank = 4; 2 * rank < n;)
        rank *= 2;
    for (; rank >= 4; rank /= 2)
        add_knot(polygon, sample->x[n - rank], sample->below[n - rank]);
    add_knot(polygon, sample->x[n - 1], 1);
    return polygon;
}

/* The one variable that the formulas read, or NULL. */
static const double *find_variable(size_t n_formulas, const struct loss_formula *formulas)
{
    const double *variable = NULL;
    for (const struct loss_formula *formula = formulas; formula < formulas + n_formulas; formula++)
        for (size_t k = 0; k < formula->n_sources; k++) {
            if (variable && variable != formula_source(formula, k))
                return NULL;
            variable = formula_source(formula, k);
        }
    return variable;
}

static bool has_narrow_stretch(const struct loss_formula *formula, const struct empirical *sample,
                               double narrow)
{
    enum { POINTS = 256 };
    double grid[POINTS];
    for (size_t i = 0; i < POINTS; i++)
        grid[i] = sample->x[i * (sample->n - 1) / (POINTS - 1)];
    grid[0] -= narrow;
    grid[POINTS - 1] += narrow;
    size_t count;
    const struct break_point *found =
        breaks_find(formula->breaks, formula->held, POINTS, grid, &count);
    double last = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        if (found[i].kind != BREAK_SWITCH)
            continue;
        if (found[i].x > last && found[i].x - last < narrow)
            return true;
        last = found[i].x;
    }
    return false;
}

bool scenarios_smooth(struct scenarios *scenarios, size_t n_formulas,
                      const struct loss_formula *formulas, const struct status *status)
{
    enum { LEAST_DISTINCT = 100 };
    const double narrow_share = 0.1; /* of the central 80%; about a kernel's bandwidth */
    const double *variable = scenarios->sampled ? find_variable(n_formulas, formulas) : NULL;
    if (!variable)
        return false;
    struct empirical sample =
        empirical_new(scenarios->arena, scenarios->count, variable, scenarios->weights);
    size_t n_distinct = 0;
    for (size_t i = 1; i < sample.n; i++)
        n_distinct += sample.x[i] > sample.x[i - 1];
    if (sample.whole || n_distinct < LEAST_DISTINCT)
        return false;
    double spread = empirical_quantile(&sample, 0.9) - empirical_quantile(&sample, 0.1), ends[2];
    bool narrow = false;
    for (size_t i = 0; i < n_formulas; i++)
        narrow |= has_narrow_stretch(&formulas[i], &sample, narrow_share * spread);
    if (!narrow)
        return false;
    const char **name =
        scenarios->draws.names.items + (variable - scenarios->draws.values) / scenarios->count;
    note(status,
         "the loss turns on a stretch of %s that few draws fall in, so its density is estimated",
         *name);
    *scenarios = (struct scenarios){scenarios->arena,
                                    {scenarios->draws.name, .names = {1, name}},
                                    .scores = {-USUAL_SCORE, USUAL_SCORE}};
    empirical_bulk(&sample, ends);
    lay_cells(scenarios, (struct scalar_function){polygon_quantile,
                                                  estimate_law(scenarios->arena, &sample, ends)});
    return true;
}
