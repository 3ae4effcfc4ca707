/* Each closed form against the same loss or rule written out, and against plain sums. */
#include "expect.h"

#include "bdarisk/risk.h"
#include "dist/entry.h"
#include "num/scalar.h"

static const struct example {
    struct problem problem;
    const char *prior, *weighted, *rule;
    double theta;
} examples[] = {
    {{RISK_BINOMIAL, .n = 7, 1, 1},
     "beta(2.5, 3)",
     "(a - theta)^2 / (theta * (1 - theta))",
     "(k + 1) / (n + 3)",
     0.31},
    {{RISK_POISSON, .n = 0.1, 1, 1}, "gamma(3, 2)", "(a - theta)^2 / theta", "(k + 0.3) / n", 2.2},
    {{RISK_NORMAL, .n = 4, 3, 1}, "normal(1, 2)", "(a - theta)^2 / 9", "0.8 * x + 0.5", -0.7},
};

static bool make_rule(struct trial *t, const struct example *example, const char *loss,
                      const char *name, struct rule *rule)
{
    struct problem *problem = COPY(t->arena, struct problem, &example->problem, 1);
    struct interval range = {0, problem->model == RISK_BINOMIAL ? 1 : 20};
    t->subject = text_format(t->arena, "%s, %s, %s", example->prior, loss, name);
    return problem_prepare(t->arena, problem, example->prior, loss, &t->status) &&
           rule_new(t->arena, problem, name, range, true, rule, &t->status);
}

static void compare(struct trial *t, const struct rule *got, const struct rule *want, double theta,
                    double within)
{
    EXPECT_NEAR(t, rule_risk(got, theta) / rule_risk(want, theta), 1, within);
    EXPECT_NEAR(t, rule_bayes_risk(got) / rule_bayes_risk(want), 1, 1e-7);
}

static void named_losses_match_their_expressions(struct trial *t)
{
    for (const struct example *e = examples; e < examples + LENGTH(examples); e++) {
        const char *losses[][2] = {{"squared", "(a - theta)^2"},
                                   {"absolute", "abs(a - theta)"},
                                   {"weighted", e->weighted},
                                   {"zero_one(0.2)", "abs(a - theta) > 0.2"}};
        for (size_t i = 0; i < LENGTH(losses); i++) {
            struct rule named, written;
            REQUIRE(t, make_rule(t, e, losses[i][0], e->rule, &named) &&
                           make_rule(t, e, losses[i][1], e->rule, &written));
            compare(t, &named, &written, e->theta, 1e-8);
            REQUIRE(t, make_rule(t, e, losses[i][0], "bayes", &named) &&
                           make_rule(t, e, losses[i][1], "bayes", &written));
            compare(t, &named, &written, e->theta, 1e-4); /* a minimum has half the digits */
        }
    }
}

static double weighted_risk(double theta, void *context)
{
    const struct rule *rule = context;
    const struct belief *prior = &rule->problem->prior;
    double density = exp(dist_log_density(prior->law, theta, prior->arguments, NULL));
    if (rule->problem->dim > 1) {
        double scaled = theta / prior->arguments[1];
        density =
            2 * scaled * dchisq(scaled * scaled, rule->problem->dim, false) / prior->arguments[1];
    }
    return density * rule_risk(rule, theta);
}

static void bayes_risk_is_the_mean_of_the_risk(struct trial *t)
{
    for (const struct example *e = examples; e < examples + LENGTH(examples); e++) {
        struct rule rule;
        REQUIRE(t, make_rule(t, e, "squared", e->rule, &rule));
        struct interval space = problem_space(rule.problem);
        double cuts[] = {fmax(space.lower, -20), fmin(space.upper, 20)};
        EXPECT_NEAR(t, rule_bayes_risk(&rule),
                    scalar_integral((struct scalar_function){weighted_risk, &rule}, 2, cuts), 1e-9);
    }
}

static void shrinkage_rules_match_their_expressions(struct trial *t)
{
    static const char *const rules[][2] = {
        {"mle", "1"},
        {"bayes", "1 / (1 + sd^2 / n)"},
        {"james-stein", "1 - (dim - 2) * sd^2 / n / S"},
        {"positive-part", "max(0, 1 - (dim - 2) * sd^2 / n / S)"}};
    for (size_t dim = 3; dim <= 12; dim += 9)
        for (size_t i = 0; i < LENGTH(rules); i++) {
            struct example e = {{RISK_NORMAL, .n = 2, 1.5, dim}, .prior = "normal(0, 1)"};
            struct rule named, written;
            REQUIRE(t, make_rule(t, &e, "weighted", rules[i][0], &named) &&
                           make_rule(t, &e, "weighted", rules[i][1], &written));
            compare(t, &named, &written, 1.7, 1e-8);
            EXPECT_NEAR(t, rule_bayes_risk(&named),
                        scalar_integral((struct scalar_function){weighted_risk, &named}, 2,
                                        (double[]){0, 10}),
                        1e-8);
        }
}

static void count_risk_matches_a_plain_sum(struct trial *t)
{
    struct example e = {{RISK_BINOMIAL, .n = 900, 1, 1}, .prior = "jeffreys"};
    struct rule rule;
    REQUIRE(t, make_rule(t, &e, "absolute", "bayes", &rule));
    for (int tenths = 0; tenths <= 10; tenths += 2) {
        double theta = tenths / 10.0, sum = 0;
        for (int k = 0; k <= 900; k++)
            sum += dbinom(k, 900, theta, false) *
                   fabs(qbeta(0.5, k + 0.5, 900.5 - k, true, false) - theta);
        EXPECT_NEAR(t, rule_risk(&rule, theta), sum, 1e-12);
    }
}

const struct test tests[] = {TEST(named_losses_match_their_expressions),
                             TEST(bayes_risk_is_the_mean_of_the_risk),
                             TEST(shrinkage_rules_match_their_expressions),
                             TEST(count_risk_matches_a_plain_sum),
                             {0}};
