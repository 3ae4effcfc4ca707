/* Differential equations have the likelihood of their closed forms, and its gradient. */
#include "expect.h"

#include "model/request.h"
#include "num/linalg.h"
#include "num/vector.h"

enum { N_SERIES = 37, N_ROWS = 3 * N_SERIES + 9 };

#define PRIORS "; y ~ normal(x, 1); (a, b) ~ lognormal(0, 0.1); k[g] ~ lognormal(-1, 0.1)"

static const struct {
    const char *equations, *solution;
} cases[] = {
    {"d(u) = -2 * a * u; d(x) = 2 * a * u - k[g] * x; start(u) = b * dose; start(x) = 0",
     "x = b * dose * 2 * a / (2 * a - k[g]) * (exp(-k[g] * t) - exp(-2 * a * t))"},
    {"r = k[g] * (1 - x / (5 * a)); d(x) = r * x; start(x) = b",
     "x = 5 * a / (1 + (5 * a / b - 1) * exp(-k[g] * t))"},
    {"d(x) = v; d(v) = -a^2 * x; start(x) = b; start(v) = k[g]",
     "x = b * cos(a * t) + k[g] / a * sin(a * t)"},
    {"d(x) = a * cos(k[g] * t) + c; d(c) = 1; start(c) = 0; start(x) = b",
     "x = b + a * sin(k[g] * t) / k[g] + t^2 / 2"},

    /* Stiff: linear, and not. */
    {"d(u) = -1e6 * a * u; d(x) = 1e6 * a * u - k[g] * x; start(u) = b * dose; start(x) = 0",
     "x = b * dose * (t > 0) * exp(-k[g] * t) / (1 - k[g] / (1e6 * a))"},
    {"f = b + k[g] * t + sin(a * t) / 9; d(x) = 1e5 * (f^3 - x^3) + k[g] + a * cos(a * t) / 9; "
     "start(x) = b",
     "x = b + k[g] * t + sin(a * t) / 9"},

    /* A brief infusion, and doses after a delay. */
    {"d(x) = ifelse(t > 2 * a & 2 * a + 0.01 > t, 100 * b, 0) - k[g] * x; start(x) = 0",
     "x = 100 * b / k[g] * (exp(-k[g] * max(t - 2 * a - 0.01, 0)) - exp(-k[g] * max(t - 2 * a, "
     "0)))"},
    {"d(x) = -k[g] * x; start(x) = 0; jump(x, [0, 3 * a]) = [1, b] * dose",
     "x = dose * ((t > 0) * exp(-k[g] * t) + (t > 3 * a) * b * exp(-k[g] * (t - 3 * a)))"},
};

/* Series of unequal lengths in more than one block, with rows at 0 and rows at one time. */
static struct table *make_table(struct random *random)
{
    double g[N_ROWS], t[N_ROWS], dose[N_ROWS], y[N_ROWS];
    for (size_t i = 0; i < N_ROWS; i++) {
        g[i] = i < N_SERIES ? (double)i : (double)random_below(random, N_SERIES);
        t[i] = 1.7 * (double)random_below(random, 7);
        dose[i] = 1 + g[i] / 10;
        y[i] = random_normal(random);
    }
    struct table *table = table_new(N_ROWS);
    table_set_numbers(table, "g", g);
    table_set_numbers(table, "t", t);
    table_set_numbers(table, "dose", dose);
    table_set_numbers(table, "y", y);
    return table;
}

static struct model *build(struct trial *t, const struct table *table, const char *text,
                           enum plan_kind plan)
{
    struct model_request request = {.table = table, .plan = plan};
    if (!parse_statements(t->arena, NULL, text, NULL, &request.statements, &t->status))
        return NULL;
    request.n_own = request.statements.count;
    return model_new(t->arena, &request, &t->status);
}

struct pair {
    const struct model *solved, *closed;
    void *solved_workspace, *closed_workspace;
    double *row;
};

static double closed_likelihood(const struct pair *pair, const double *x)
{
    double terms[N_ROWS];
    pair->solved->methods->complete(pair->solved_workspace, x, NULL, pair->row);
    pair->closed->methods->load(pair->closed_workspace, pair->row, 0);
    pair->closed->methods->evaluate(pair->closed_workspace, QUANTITY_LOG_LIK, 0, N_ROWS, NULL,
                                    terms);
    return vector_sum(N_ROWS, terms);
}

static void compare(struct trial *t, const struct model *solved, const struct model *closed)
{
    const double step = 1e-5;
    const struct target *target = &solved->target;
    size_t d = target->dimension;
    struct pair pair = {solved, closed, target->workspace_new(target->model, t->arena),
                        closed->target.workspace_new(closed->target.model, t->arena),
                        NEW(t->arena, double, solved->variables.count)};
    double *x = NEW(t->arena, double, d), *gradient = NEW(t->arena, double, d),
           *of_prior = NEW(t->arena, double, d);
    target_scatter(target, 0.5, &t->random, x);
    double got = target->log_density(pair.solved_workspace, x, gradient) -
                 target->batch_density(pair.solved_workspace, NO_ROWS, x, of_prior);
    EXPECT_NEAR(t, got / closed_likelihood(&pair, x), 1, 1e-5);
    for (size_t i = 0; i < d; i++) {
        x[i] += step;
        double above = closed_likelihood(&pair, x);
        x[i] -= 2 * step;
        double slope = (above - closed_likelihood(&pair, x)) / (2 * step);
        x[i] += step;
        EXPECT_NEAR(t, gradient[i] - of_prior[i], slope, 1e-3 * (1 + fabs(slope)));
    }
}

static void solutions_match_closed_forms(struct trial *t)
{
    struct table *table = make_table(&t->random);
    for (size_t i = 0; i < LENGTH(cases); i++) {
        t->subject = cases[i].equations;
        const struct model *solved =
            build(t, table, text_format(t->arena, "time t by g; %s" PRIORS, cases[i].equations),
                  PLAN_COLLAPSED);
        const struct model *closed =
            build(t, table, text_format(t->arena, "%s" PRIORS, cases[i].solution), PLAN_NONE);
        if (EXPECT(t, solved && closed))
            compare(t, solved, closed);
    }
    table_free(table);
}

static void an_inverse_needs_no_diagonal(struct trial *t)
{
    const double a[] = {0, 2, 1, 0, 0, 3, 4, 1, 0};
    double *inverse = COPY(t->arena, double, a, LENGTH(a)), product[LENGTH(a)];
    matrix_invert(3, inverse, (size_t[3]){0});
    matrix_multiply(3, 3, 3, a, inverse, product);
    for (size_t i = 0; i < LENGTH(a); i++)
        EXPECT_NEAR(t, product[i], i % 4 == 0, 1e-15);
}

const struct test tests[] = {
    TEST(solutions_match_closed_forms), TEST(an_inverse_needs_no_diagonal), {0}};
