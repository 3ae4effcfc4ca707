#include "bdarisk/tables.h"

#include "num/scalar.h"
#include "num/sort.h"
#include "num/vector.h"

enum { MOST_RULES = 100 };

struct interval risk_usual_range(const struct problem *problem)
{
    if (problem->model != RISK_NORMAL)
        return problem->model == RISK_POISSON ? USUAL_RATES : problem_space(problem);
    double error = problem_error(problem), centre = problem->prior.arguments[0];
    if (problem->dim > 1)
        return (struct interval){0, error * fmax(10, ceil(3 * sqrt(problem->dim)))};
    double reach = 5 * fmax(error, problem_is_proper(problem) ? problem->prior.arguments[1] : 0);
    return (struct interval){centre - reach, centre + reach};
}

/* Several points to a standard error. */
static struct points even_points(struct arena *arena, const struct problem *problem,
                                 struct interval range)
{
    const double least = 201, most = 20001;
    double width = range.upper - range.lower;
    if (problem->model == RISK_NORMAL)
        return points_spaced(arena, range,
                             (size_t)fmin(least + 4 * width / problem_error(problem), most));
    return points_crowded(arena, range, (size_t)fmax(least, 8 * sqrt(problem->n * width)));
}

/* Both sides of each place where a written loss of this estimate breaks. */
static void add_breaks(struct arena *arena, const struct loss *loss, double a, struct points grid,
                       struct points *all)
{
    double places[MOST_CUTS];
    struct points breaks = {0, places};
    loss_add_breaks(loss, NULL, &a, grid, MOST_CUTS, &breaks);
    for (size_t i = 0; i < 2 * breaks.count; i++) {
        double theta = places[i / 2] * (i % 2 ? 1 + 1e-12 : 1 - 1e-12);
        if (places[i / 2] != a && theta > grid.values[0] && theta < grid.values[grid.count - 1])
            *PUSH(arena, all->values, all->count) = theta;
    }
}

/* With counts, the risk has a kink or a step wherever the loss of some estimate has one. Take each
 * from both sides, and also the point midway to the last. */
static struct points scan_points(struct arena *arena, size_t n_rules, const struct rule *rules,
                                 struct interval range)
{
    const struct problem *problem = rules->problem;
    struct points even = even_points(arena, problem, range), all = {0};
    if (problem->model == RISK_NORMAL || problem->loss.kind <= LOSS_WEIGHTED)
        return even;
    for (size_t i = 0; i < even.count; i++)
        *PUSH(arena, all.values, all.count) = even.values[i];
    double outside = problem->loss.tolerance * (1 + 1e-10);
    double inside = problem->loss.tolerance * (1 - 1e-10);
    for (const struct rule *rule = rules; rule < rules + n_rules; rule++)
        for (size_t k = 0; k < rule->window.count; k++) {
            double a = rule->values[k], middle = (a + rule->values[k - (k > 0)]) / 2;
            double places[] = {a - outside, outside > 0 ? a - inside : middle, a + inside,
                               a + outside};
            for (size_t i = 0; i < LENGTH(places); i++)
                if (places[i] > range.lower && places[i] < range.upper)
                    *PUSH(arena, all.values, all.count) = places[i];
            add_breaks(arena, &problem->loss, a, even, &all);
        }
    sort_doubles(all.count, all.values);
    size_t n_distinct = 1;
    for (size_t i = 1; i < all.count; i++)
        if (all.values[i] - all.values[n_distinct - 1] > 1e-14 * all.values[i])
            all.values[n_distinct++] = all.values[i];
    return (struct points){n_distinct, all.values};
}

/* A row of risks for each rule. */
static double *risks_at(struct arena *arena, size_t n_rules, const struct rule *rules,
                        struct points points, struct status *status)
{
    double *risks = NEW(arena, double, n_rules *points.count), *risk = risks;
    for (const struct rule *rule = rules; rule < rules + n_rules; rule++)
        for (size_t i = 0; i < points.count; i++)
            if (isnan(*risk++ = rule_risk(rule, points.values[i]))) {
                status_set(
                    status, STATUS_FAILED,
                    "%s has no risk at theta = %g: the estimate or its loss is undefined, or "
                    "the integral diverges or rests on losses above 1e308",
                    rule->name, points.values[i]);
                return NULL;
            }
    return risks;
}

static double negated_risk(double theta, void *context)
{
    return -rule_risk(context, theta);
}

static struct extremum worst_case(struct arena *arena, struct rule *rule, struct points points,
                                  const double *risks, bool between)
{
    double *negated = COPY(arena, double, risks, points.count);
    vector_scale(points.count, -1, negated);
    struct extremum worst = extremum_among(points.count, points.values, negated);
    if (between)
        worst = scalar_minimum((struct scalar_function){negated_risk, rule}, points.count,
                               points.values, negated, worst);
    return (struct extremum){worst.at, -worst.value};
}

/* Never greater, and somewhere less, by more than the error of the arithmetic. */
static bool dominates(size_t count, const double *risks, const double *others, double precision)
{
    bool less = false;
    for (size_t i = 0; i < count; i++) {
        double margin = precision * fmin(fabs(risks[i]), fabs(others[i])) + 1e-300;
        if (risks[i] > others[i] + margin)
            return false;
        less |= risks[i] < others[i] - margin;
    }
    return less;
}

static const char *dominators(struct arena *arena, size_t n_rules, const struct rule *rules,
                              size_t count, const double *risks, size_t which)
{
    double precision = rules->problem->loss.kind == LOSS_WRITTEN ? 1e-5 : 1e-9;
    struct strings names = {0};
    for (size_t j = 0; j < n_rules; j++)
        if (dominates(count, risks + j * count, risks + which * count, precision))
            strings_add(arena, &names, rules[j].name);
    return names.count ? strings_join(arena, &names, "; ", names.count) : "none";
}

static double bayes_risk(const struct rule *rule, struct status *status)
{
    if (!problem_is_proper(rule->problem))
        return NAN;
    double risk = rule_bayes_risk(rule);
    if (isnan(risk))
        note(status, "%s: the integral for the Bayes risk does not settle, and may diverge",
             rule->name);
    return risk;
}

static void add_summaries(struct report *report, size_t n_rules, struct rule *rules,
                          struct points points, const double *risks, bool on_grid,
                          struct status *status)
{
    struct arena *arena = report->arena;
    report->names = text_split(arena, "estimator,max_risk,bayes_risk,max_at,dominated_by", ',');
    if (on_grid)
        strings_add(arena, &report->names, "mean_risk");
    if (!problem_is_proper(rules->problem))
        note(status, "the prior is improper, so there is no Bayes risk");
    for (size_t i = 0; i < n_rules; i++) {
        const double *own = risks + i * points.count;
        struct extremum worst = worst_case(arena, &rules[i], points, own, !on_grid);
        report_text(report, rules[i].name);
        report_number(report, worst.value);
        report_number(report, bayes_risk(&rules[i], status));
        report_number(report, worst.at);
        report_text(report, dominators(arena, n_rules, rules, points.count, risks, i));
        if (on_grid)
            report_number(report, vector_sum(points.count, own) / points.count);
    }
}

static void add_curves(struct report *report, size_t n_rules, const struct rule *rules,
                       struct points points, const double *risks)
{
    bool shrinks = rules->problem->dim > 2;
    report->names = text_split(report->arena, "estimator,theta,risk", ',');
    if (shrinks)
        strings_add(report->arena, &report->names, "p_overshoot");
    for (const struct rule *rule = rules; rule < rules + n_rules; rule++)
        for (size_t i = 0; i < points.count; i++) {
            report_text(report, rule->name);
            report_number(report, points.values[i]);
            report_number(report, *risks++);
            if (shrinks)
                report_number(report, rule_overshoot(rule, points.values[i]));
        }
}

bool risk_table(const struct problem *problem, const struct strings *names,
                const struct region *region, struct report *report, struct status *status)
{
    struct arena *arena = report->arena;
    if (names->count > MOST_RULES)
        return MISUSE(status, "at most %d estimators can be compared", MOST_RULES);
    struct rule *rules = NEW(arena, struct rule, names->count);
    for (size_t i = 0; i < names->count; i++)
        if (!rule_new(arena, problem, names->items[i], region->range, !region->curve, &rules[i],
                      status))
            return false;
    bool on_grid = region->points.count > 0;
    struct points points =
        on_grid ? region->points : scan_points(arena, names->count, rules, region->range);
    const double *risks = risks_at(arena, names->count, rules, points, status);
    if (risks && region->curve)
        add_curves(report, names->count, rules, points, risks);
    else if (risks)
        add_summaries(report, names->count, rules, points, risks, on_grid, status);
    return risks != NULL;
}
