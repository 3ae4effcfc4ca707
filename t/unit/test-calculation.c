#include "calc/batch.h"
#include "expect.h"

#include <string.h>

static double *evaluate(struct trial *t, const char *text)
{
    static const char *names[] = {"a",      "a-b",    "b_log(x)", "b_x:z",  "r[x]",
                                  "r[y z]", "r[w]",   "s[w]",     "s[x]",   "s[y z]",
                                  "m[1,1]", "m[2,1]", "m[1,2]",   "m[2,2]", "n[10]",
                                  "n[20]",  "n[30]",  "gap[1]",   "gap[2]", "r[x]:s[w]"};
    double values[] = {2, 7, 3, 5, 1, 4, 1, 30, 10, 20, 1, 2, 3, 5, 6, 9, 8, 1, NAN, 100};
    struct draws draws = {.names = {LENGTH(names), names}, .n_draws = 1, .values = values};
    t->subject = text;
    return draws_evaluate(t->arena, &draws, text, &t->status);
}

static void values(struct trial *t)
{
    static const struct {
        const char *text;
        double value;
    } cases[] = {
        {"a-b - a", 5},
        {"b_log(x) * b_x:z", 15},
        {"r[y z] + m[2, 2] + r[x]:s[w]", 109},
        {"sum(r) + sum(r[*]) + sum(r[...])", 18},
        {"sum(r * s)", 120},
        {"sum(r * [1, 10, 100])", 141},
        {"prod(m[2,*] - m[1,*])", 2},
        {"mean(n[15:30])", 8.5},
        {"var(r) + sd(s)", 13},
        {"sum(r - mean(r))", 0},
        {"min(r) + max(s) + max(a, 3)", 34},
        {"which_max(n) + which_min(s)", 22},
        {"which_max(a, b_x:z, 1)", 2},
        {"sum(rank(r) * s)", 120},
        {"median(n) + quantile(s, 0.25)", 23},
        {"any(r > 3) + 2 * all(r > 3) + 4 * all(r) + 8 * any(r > 9)", 5},
        {"sum(cumsum(r))", 12},
        {"max(softmax(log(s) + 800))", 0.5},
        {"exp(log_sum_exp(log(s)))", 60},
        {"sum(exponential_lpdf(r, 1))", -6},
        {"normal_cdf(a, 2, 1) + exponential_lccdf(3, a)", -5.5},
        {"exp(binomial_lpmf(1, 2, 0.5)) + exp(uniform_lcdf(1, 0, 4))", 0.75},
        {"max(gap)", NAN},
        {"normal_lpdf(0, 0, -1)", NAN},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        const double *value = evaluate(t, cases[i].text);
        REQUIRE(t, value);
        EXPECT(t, isnan(cases[i].value) ? isnan(*value) : fabs(*value - cases[i].value) < 1e-12);
    }
}

static void refusals(struct trial *t)
{
    static const char *const cases[][2] = {
        {"r", "3 values in each draw"},     {"sum(r + n)", "no element [x]"},
        {"sum(r + m)", "has 4 values"},     {"mean(a)", "use bdadiag"},
        {"sum()", "several values"},        {"b_x_z", "did you mean 'b_x:z'"},
        {"r[q]", "unknown name 'r[q]'"},    {"meen(r)", "did you mean 'mean'"},
        {"quantile(r, 50)", "from 0 to 1"}, {"normal_lpdf(a, 1)", "then 2 more"},
        {"sum(r, trim = 1)", "unnamed"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        EXPECT(t, !evaluate(t, cases[i][0]) && strstr(t->status.message, cases[i][1]));
}

const struct test tests[] = {TEST(values), TEST(refusals), {0}};
