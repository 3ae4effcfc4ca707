/* Written-out models keep all their constants: each target integrates to a known evidence. */
#include "expect.h"

#include "model/request.h"

static const struct {
    const char *text, *y;
    double evidence;
} cases[] = {
    {"y ~ binomial(10, p); p ~ beta(1, 1)", "y=2", 1 / 11.},
    {"y ~ bernoulli(p); p ~ jeffreys", "y=1,0,1,1,1,1", 21 / 1024.},
    {"y ~ poisson(r); r ~ exponential(1)", "y=2,2,2,0", 720 / 8. / 78125},
    {"y ~ normal(m, 1); m ~ normal(0, 1)", "y=0,1,2", 0.00802685262289},
    {"y ~ multinomial(p); p ~ dirichlet([1, 1, 1])", "y=1,3,3", 1 / 36.},
    {"y ~ categorical(p); p[1:3] ~ flat", "y=1,3,3", 1 / 30.},
    {"y ~ uniform(0, t); t ~ pareto(1, 2)", "y=1,2", 1 / 32.},
    {"y ~ poisson(3) T[2, 3]; m ~ normal(0, 1) T[1, ]; z = m", "y=2,3", 1 / 4.},
    {"y ~ exponential(1) T[a, ]; a ~ flat T[0, 1]", "y=2", 0.23254415793},
    {"y ~ normal(a, 1); (a, b) ~ multi_normal([0, 9], [[3, 1], [1, 2]])", "y=0", 0.19947114020},
    {"y ~ normal(t, 1); t ~ normal(m, 1); m ~ normal(0, sqrt(2))", "y=0", 0.19947114020},
    {"y ~ poisson(r); r ~ gamma(1, b); b ~ uniform(1, 2)", "y=0", 0.59453489189},
    {"y ~ bernoulli(p); p ~ beta(1 + a, 2 - a); a ~ beta(2, 2)", "y=1", 1 / 2.},
};

/* The trapezoid rule in asinh x, over one or two coordinates. */
static double integrate(struct trial *t, const struct target *target)
{
    enum { SIDE = 50 };
    const double step = 0.09;
    void *workspace = target->workspace_new(target->model, t->arena);
    int other = target->dimension > 1 ? SIDE : 0;
    double sum = 0, gradient[2];
    for (int i = -SIDE; i <= SIDE; i++)
        for (int j = -other; j <= other; j++)
            sum += cosh(i * step) * cosh(j * step) *
                   exp(target->log_density(workspace, (double[]){sinh(i * step), sinh(j * step)},
                                           gradient));
    return sum * pow(step, (double)target->dimension);
}

static void targets_integrate_to_their_evidence(struct trial *t)
{
    for (size_t i = 0; i < 2 * LENGTH(cases); i++) {
        t->subject = cases[i / 2].text;
        struct model_request request = {.plan = i % 2 ? PLAN_PLAIN : PLAN_COLLAPSED};
        REQUIRE(
            t, parse_statements(t->arena, NULL, t->subject, NULL, &request.statements, &t->status));
        struct table *table = table_from_values(
            &(struct strings){1, (const char *[]){cases[i / 2].y}}, NULL, &t->status);
        request.table = table;
        request.n_own = request.statements.count;
        const struct model *model = model_new(t->arena, &request, &t->status);
        table_free(table);
        REQUIRE(t, model && model->has_evidence && model->target.dimension <= 2);
        EXPECT_NEAR(t, integrate(t, &model->target) / cases[i / 2].evidence, 1, 1e-6);
    }
}

const struct test tests[] = {TEST(targets_integrate_to_their_evidence), {0}};
