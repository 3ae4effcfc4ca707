#include "bdarisk/parts.h"

#include "dist/entry.h"
#include "num/vector.h"

#include <float.h>

/* Where each count costs a search, or adds a kink to the risk. */
enum { MOST_SLOW_COUNTS = 20001 };

double rule_apply(const struct rule *rule, double x)
{
    const struct problem *problem = rule->problem;
    if (rule->kind == RULE_LINEAR)
        return problem->dim > 1 ? rule->slope : rule->slope * x + rule->offset;
    if (rule->kind == RULE_WRITTEN)
        return written_value(rule->written, (double[]){x, problem->n, problem->sd, problem->dim});
    if (rule->kind == RULE_BAYES) {
        struct belief posterior = problem_update(problem, &rule->prior, x);
        return loss_best(&problem->loss, &posterior);
    }
    double factor = 1 - (problem->dim - 2) * pow(problem_error(problem), 2) / x;
    return rule->kind == RULE_STEIN ? factor : fmax(factor, 0);
}

/* The Bayes rule for a normal mean is linear under any loss of the error alone. */
static bool straighten(struct rule *rule, struct status *status)
{
    const struct problem *problem = rule->problem;
    double centre = rule->prior.arguments[0], error = problem_error(problem);
    if (problem->dim > 1 && centre != 0)
        return MISUSE(status, "%s: in several dimensions the prior's mean must be 0", rule->name);
    rule->slope = 1 / (1 + pow(error / rule->prior.arguments[1], 2));
    rule->offset = rule_apply(rule, centre) - rule->slope * centre;
    for (int side = -1; side <= 1; side += 2) {
        double x = centre + side * 3 * error;
        if (problem->loss.kind == LOSS_WRITTEN &&
            !(fabs(rule_apply(rule, x) - rule->slope * x - rule->offset) < 1e-5 * error))
            return FAIL(status,
                        "%s: for a normal mean, this needs a loss with a minimum that "
                        "depends only on a - theta\nwrite the rule out instead, with -e",
                        rule->name);
    }
    rule->kind = RULE_LINEAR;
    return true;
}

/* Lehmann and Casella (1998), section 5.1. In the other cases that are known it is the mle. */
static bool make_minimax(struct rule *rule, struct status *status)
{
    const struct problem *problem = rule->problem;
    enum loss_kind loss = problem->loss.kind;
    if (problem->model == RISK_BINOMIAL && loss == LOSS_SQUARED) {
        rule->slope = 1 / (problem->n + sqrt(problem->n));
        rule->offset = sqrt(problem->n) / 2 * rule->slope;
        return true;
    }
    return loss == LOSS_WEIGHTED || (problem->model == RISK_NORMAL && loss != LOSS_WRITTEN) ||
           MISUSE(status, "no minimax rule is known for this model and loss\n"
                          "there is one for --loss weighted");
}

static bool parse(struct arena *arena, struct rule *rule, struct status *status)
{
    const struct problem *problem = rule->problem;
    const char *name = rule->name;
    bool normal = problem->model == RISK_NORMAL;
    rule->slope = normal ? 1 : 1 / problem->n;
    if (text_equal(name, "mle"))
        return true;
    if (text_equal(name, "minimax"))
        return make_minimax(rule, status);
    if (text_equal(name, "james-stein") || text_equal(name, "positive-part")) {
        rule->kind = text_equal(name, "james-stein") ? RULE_STEIN : RULE_POSITIVE_PART;
        return problem->dim > 2 ||
               MISUSE(status, "%s needs a normal mean with --dim 3 or more", name);
    }
    if (text_equal(name, "bayes") || written_is_prior(name, problem->prior.law)) {
        rule->kind = RULE_BAYES;
        rule->prior = problem->prior;
        return (text_equal(name, "bayes") ||
                written_prior(arena, name, rule->prior.law, rule->prior.arguments, status)) &&
               (!normal || straighten(rule, status));
    }
    const char *others =
        text_format(arena, "mle,bayes,minimax,%sjeffreys,uniform,%s(...)",
                    problem->dim > 2 ? "james-stein,positive-part," : "", problem->prior.law->name);
    const char *names = !normal ? "k,n" : problem->dim > 1 ? "S,n,sd,dim" : "x,n,sd";
    rule->kind = RULE_WRITTEN;
    rule->written = written_compile(arena, name, names, others, status);
    return rule->written != NULL;
}

static bool choose_window(struct rule *rule, struct interval range, bool for_prior,
                          struct status *status)
{
    const struct problem *problem = rule->problem;
    struct counter counter = problem_counter(problem);
    if (problem->dim > 1) {
        const double farthest = 4000; /* standard errors */
        if (range.upper > farthest * problem_error(problem))
            return MISUSE(status, "in several dimensions theta may be at most %g standard errors",
                          farthest);
        rule->window = counter_window(
            counter, (struct interval){range.lower * range.lower, range.upper * range.upper});
        return true;
    }
    bool slow = problem->loss.kind > LOSS_WEIGHTED;
    size_t most = slow ? MOST_SLOW_COUNTS : MOST_COUNTS;
    if (!counter_check(counter, range, most, status))
        return false;
    rule->window = counter_window(counter, range);
    if (!for_prior || !problem_is_proper(problem))
        return true;
    double count =
        fmax(problem_likely_counts(problem).upper + 1, rule->window.first + rule->window.count);
    if (count > most)
        return MISUSE(status,
                      "the Bayes risk would sum over more than %zu counts\n"
                      "take a smaller -n or a narrower prior, or ask for --curve",
                      most - 1);
    rule->window = (struct window){0, (size_t)count};
    return true;
}

bool rule_new(struct arena *arena, const struct problem *problem, const char *name,
              struct interval range, bool for_prior, struct rule *rule, struct status *status)
{
    *rule = (struct rule){.problem = problem, .name = name};
    if (!parse(arena, rule, status))
        return false;
    if (problem->model == RISK_NORMAL && problem->dim == 1)
        return true;
    if (!choose_window(rule, range, for_prior, status))
        return false;
    rule->masses = NEW(arena, double, rule->window.count);
    rule->values = NEW(arena, double, rule->window.count);
    vector_fill(rule->window.count, NAN, rule->values);
    for (size_t i = 0; problem->dim == 1 && i < rule->window.count; i++) {
        size_t k = rule->window.first + i;
        /* So that k / n is exactly 1 at k = n. */
        bool is_mle = rule->kind == RULE_LINEAR && rule->offset == 0;
        rule->values[i] = is_mle ? k / problem->n : rule_apply(rule, k);
        if (!isfinite(rule->values[i]))
            return FAIL(status, "%s gives no finite estimate when k is %zu", name, k);
    }
    return true;
}

/* A mean over the counts: of the loss at theta, or if that is NaN of the posterior expected loss.
 */
struct average {
    const struct rule *rule;
    struct belief counts;
    double theta;
};

/* NaN if the count's chance underflows. */
static double term_at(const struct average *average, double k)
{
    const struct rule *rule = average->rule;
    const struct problem *problem = rule->problem;
    double chance = exp(dist_log_density(average->counts.law, k, average->counts.arguments, NULL));
    if (chance < DBL_MIN)
        return NAN;
    double place = k - rule->window.first;
    double a = place >= 0 && place < rule->window.count ? rule->values[(size_t)place]
                                                        : rule_apply(rule, k);
    struct belief posterior = problem_update(problem, &problem->prior, k);
    return chance * (isnan(average->theta) ? loss_expected(&problem->loss, &posterior, a)
                                           : loss_at(&problem->loss, average->theta, a));
}

/* A written loss or rule may be steep enough to make unlikely counts matter. Add those beyond a
 * window for as long as they do, or as they rise; NaN if numbers give out first. */
static double add_remote(const struct average *average, struct window window, double total)
{
    const struct problem *problem = average->rule->problem;
    const double negligible = 1e-15, tolerable = 1e-8;
    double most = problem->model == RISK_BINOMIAL ? problem->n : INFINITY;
    if (problem->loss.kind != LOSS_WRITTEN && average->rule->kind != RULE_WRITTEN)
        return total;
    for (int step = -1; step <= 1 && isfinite(total); step += 2) {
        double k = window.first + (step < 0 ? 0 : window.count - 1.0);
        double last = fabs(term_at(average, k));
        for (bool rising = true; (k += step) >= 0 && k <= most;) {
            double term = rising || last > negligible * fabs(total) ? term_at(average, k) : NAN;
            if (!isfinite(term)) {
                total = last > tolerable * fabs(total) ? NAN : total;
                break;
            }
            total += term;
            rising = fabs(term) > last;
            last = fabs(term);
        }
    }
    return total;
}

static double count_risk(const struct rule *rule, double theta)
{
    const struct problem *problem = rule->problem;
    struct window window = counter_masses(problem_counter(problem), theta, rule->masses);
    struct belief counts = problem->model == RISK_BINOMIAL
                               ? (struct belief){&dist_binomial, {problem->n, theta}}
                               : (struct belief){&dist_poisson, {problem->n * theta}};
    return add_remote(&(struct average){rule, counts, theta}, window,
                      loss_mean(&problem->loss, theta, window.count,
                                rule->values + (window.first - rule->window.first), rule->masses));
}

double rule_risk(const struct rule *rule, double theta)
{
    if (rule->problem->model == RISK_NORMAL)
        return normal_risk(rule, theta);
    double risk = count_risk(rule, theta);
    if (isnan(risk) && theta == 0)
        return count_risk(rule, 1e-100);
    if (isnan(risk) && theta == 1 && rule->problem->model == RISK_BINOMIAL)
        return count_risk(rule, 1 - DBL_EPSILON);
    return risk;
}

/* The mean, over the data, of the posterior expected loss. */
double rule_bayes_risk(const struct rule *rule)
{
    const struct problem *problem = rule->problem;
    if (problem->model == RISK_NORMAL)
        return normal_bayes_risk(rule);
    struct belief marginal = problem_marginal(problem);
    struct dist_fixed chances = dist_fix(marginal.law, marginal.arguments, WHOLE_LINE);
    double total = 0, slope;
    for (size_t k = 0; k < rule->window.count; k++) {
        double chance = exp(dist_fixed_log_density(&chances, k, &slope));
        struct belief posterior = problem_update(problem, &problem->prior, k);
        if (chance > 0)
            total += chance * loss_expected(&problem->loss, &posterior, rule->values[k]);
    }
    return add_remote(&(struct average){rule, marginal, NAN}, rule->window, total);
}
