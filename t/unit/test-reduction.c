/* A function of a whole vector is the same in a model as over its draws, and has its gradient. */
#include "sides.h"

#include "calc/calculation.h"
#include "num/vector.h"

static const struct {
    const char *text;
    bool has_slope;
} calls[] = {
    {"sum(u, 2, v)", true},
    {"prod(u)", true},
    {"prod(u * [1, 0, 1] + [0, 0, 1], v)", true},
    {"mean(u, v)", true},
    {"var(u)", true},
    {"sd(exp(u))", true},
    {"log_sum_exp(u)", true},
    {"min(u)", true},
    {"max(u - v)", true},
    {"median(u, v)", true},
    {"quantile(u, 0.3)", true},
    {"sum(cumsum(u)^2)", true},
    {"sum(softmax(u) * [1, 2, 5])", true},
    {"which_min(u)", false},
    {"which_max(u)", false},
    {"any(u > 0)", false},
    {"all(u > -9)", false},
    {"sum(rank(u) * [1, 2, 5])", false},
};

static struct side build(struct trial *t, size_t i)
{
    t->subject = calls[i].text;
    const char *text = text_format(t->arena,
                                   "y ~ normal(v + %s, 3); shown = %s; u[1:3] ~ normal(0, 1); v ~ "
                                   "normal(0, 1); k ~ poisson(exp(u[1]))",
                                   calls[i].has_slope ? calls[i].text : "0", calls[i].text);
    return side_new(t, text, (struct model_request){.plan = PLAN_COLLAPSED});
}

static void models_agree_with_calculations(struct trial *t)
{
    for (size_t i = 0; i < LENGTH(calls); i++) {
        struct side side = build(t, i);
        REQUIRE(t, side.model);
        const struct strings *names = &side.model->variables;
        const double *row = row_across(t, side, scattered_point(t, &side.model->target), side);
        struct calculation *calculation = calculation_new(t->arena, names);
        size_t slot;
        REQUIRE(t, calculation_add_number(calculation, calls[i].text, &slot, &t->status));
        double *slots = calculation_row(calculation);
        vector_copy(names->count, row, slots);
        calculation_run(calculation);
        EXPECT_NEAR(t, row[strings_find(names, "shown")], slots[slot], 1e-12);
    }
}

static void gradients_match_differences(struct trial *t)
{
    for (size_t i = 0; i < LENGTH(calls); i++) {
        struct side side = build(t, i);
        REQUIRE(t, side.model);
        expect_same_target(t, side, side);
    }
}

const struct test tests[] = {
    TEST(models_agree_with_calculations), TEST(gradients_match_differences), {0}};
