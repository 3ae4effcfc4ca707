/* The left side of a formula. */
#include "designs.h"

static const char *outcome_of(struct trial *t, const struct design *design)
{
    if (!design)
        return t->status.message;
    const struct observed *response = design->responses;
    return text_format(
        t->arena, "%s{%s}",
        numbers_text(t, design->n_rows, response->outcomes[response->n_outcomes - 1].values),
        strings_join(t->arena, &response->levels, ",", 9));
}

struct reading {
    enum read_as kind;
    const char *model, *data, *levels, *wanted;
};

static const struct design *read_response(struct trial *t, const struct reading *reading)
{
    return example_build(t, &(struct example){.model = reading->model,
                                              .data = reading->data,
                                              .kind = reading->kind,
                                              .levels = reading->levels});
}

static void responses_are_read_by_kind(struct trial *t)
{
    static const struct reading cases[] = {
        {READ_NUMBERS, "cbind(a, n - a) ~ 1", "a,n/1,5/2,3", NULL, "4,1{}"},
        {READ_NUMBERS, "(a, n) ~ 1", "a,n/1,5/2,3", NULL, "5,3{}"},
        {READ_BINARY, "y ~ 1", "y/1/1/1", NULL, "1,1,1{}"},
        {READ_BINARY, "y ~ 1", "y/TRUE/TRUE", NULL, "1,1{}"},
        {READ_BINARY, "y ~ 1", "y/yes/no", NULL, "1,0{no,yes}"},
        {READ_BINARY, "y ~ 1", "y/ill/ill", "y=well,ill", "1,1{well,ill}"},
        {READ_BINARY, "y == 'b' ~ 1", "y/a/b/c", NULL, "0,1,0{}"},
        {READ_CATEGORIES, "y ~ 1", "y/c/a/b", NULL, "2,0,1{a,b,c}"},
        {READ_ORDERED, "y ~ 1", "y/10/2/2.0/-1", NULL, "2,1,1,0{-1,2,10}"},
        {READ_ORDERED, "y ~ 1", "y/high/low", "y=low,medium,high", "2,0{low,medium,high}"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        EXPECT_TEXT(t, outcome_of(t, read_response(t, &cases[i])), cases[i].wanted);
    struct example example = {.model = "y ~ 1", .data = "y/yes/no", .kind = READ_BINARY};
    example_build(t, &example);
    EXPECT_PART(t, example.notes, "'yes' is success");
}

static void bad_responses_are_refused(struct trial *t)
{
    static const char data[] = "y,n,c/1,2,none/2,-1,late";
    static const struct reading cases[] = {
        {READ_NUMBERS, "hieght ~ 1", "height/1", NULL, "did you mean 'height'"},
        {READ_NUMBERS, "log(hieght) ~ 1", "height/1", NULL, "did you mean 'height'"},
        {READ_NUMBERS, "pi ~ 1", "y/1", NULL, "no column 'pi'"},
        {READ_NUMBERS, "3 ~ 1", "y/1", NULL, "must come from the data"},
        {READ_NUMBERS, "log(y) ~ 1", "y/1/0", NULL, ":3: log(y) is -Inf"},
        {READ_BINARY, "y ~ 1", "y/1/2", NULL, ":3: y is 2"},
        {READ_BINARY, "y ~ 1", "y/yes/yes", NULL, "declare both"},
        {READ_BINARY, "y ~ 1", "y/a/b/c", NULL, "has 3"},
        {READ_BINARY, "cbind(y, y) ~ 1", "y/1", NULL, "one column"},
        {READ_ORDERED, "y ~ 1", "y/low/medium/high", NULL, "have no order"},
        {READ_NUMBERS, "y | trials(n) ~ 1", data, NULL, ":3: n is -1"},
        {READ_NUMBERS, "y | trials(y / 2) ~ 1", data, NULL, "whole numbers"},
        {READ_NUMBERS, "y | weights(n) ~ 1", data, NULL, "negative"},
        {READ_NUMBERS, "y | se(y - 1) ~ 1", data, NULL, "positive"},
        {READ_NUMBERS, "y | se(y) + se(y) ~ 1", data, NULL, "twice"},
        {READ_NUMBERS, "y | wieghts(y) ~ 1", data, NULL, "expected trials()"},
        {READ_NUMBERS, "y | cens(c) ~ 1", data, NULL, ":3: c is 'late'"},
        {READ_NUMBERS, "y | cens(n) ~ 1", data, NULL, "needs its upper end"},
        {READ_NUMBERS, "y | cens(n, y) ~ 1", data, NULL, "must be above y"},
        {READ_NUMBERS, "y | trunc(ub = 1.5) ~ 1", data, NULL, ":3: y is 2, outside"},
        {READ_NUMBERS, "y | trunc(3, 0) ~ 1", data, NULL, "not below"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        EXPECT_PART(t, outcome_of(t, read_response(t, &cases[i])), cases[i].wanted);
}

static void additions_are_arrays(struct trial *t)
{
    struct example example = {
        .model = "y | trials(9) + se(s, sigma = TRUE) + weights(2 * y) + cens(c, end) + "
                 "trunc(lb = s, ub = Inf) ~ 1",
        .data = "y,s,c,end/1,0,left,/2,1,interval,5/3,2,right,NA/4,3,none,"};
    const struct design *design = example_build(t, &example);
    REQUIRE(t, design && design->n_rows == 4);
    const struct observed *response = design->responses;
    EXPECT_TEXT(t, numbers_text(t, 4, response->trials), "9,9,9,9");
    EXPECT_TEXT(t, numbers_text(t, 4, response->se), "0,1,2,3");
    EXPECT_TEXT(t, numbers_text(t, 4, response->weights), "2,4,6,8");
    EXPECT_TEXT(t, numbers_text(t, 4, response->censoring), "-1,2,1,0");
    EXPECT_TEXT(t, numbers_text(t, 4, response->lower), "0,1,2,3");
    EXPECT(t, response->se_with_sigma && response->interval_end[1] == 5 && isinf(*response->upper));

    design = example_rebuild(t, &example, design, "s/7", DESIGN_PREDICT);
    REQUIRE(t, design);
    response = design->responses;
    EXPECT(t, response->se[0] == 7 && response->weights[0] == 1 && !response->outcomes->values);
}

static const char PAIRS[] = "y,a,b,n/1,NA,1,2/2,1,NA,2/3,2,2,4/5,3,5,8";

static void jacobians_of_monotone_responses(struct trial *t)
{
    static const struct {
        const char *model;
        double slope; /* in the last row */
    } cases[] = {{"log(y) ~ 1", 0.2}, {"-y / n ~ 1", 0.125}, {"scale(y) ~ 1", 0.5855400437691199},
                 {"y ~ 1", 0},        {"y > 2 ~ 1", 0},      {"abs(y - 2.5) ~ 1", 0}};
    const struct design *plain =
        example_build(t, &(struct example){.model = "y ~ n", .data = PAIRS});
    for (size_t i = 0; i < LENGTH(cases); i++) {
        const struct design *design =
            example_build(t, &(struct example){.model = cases[i].model, .data = PAIRS});
        REQUIRE(t, plain && design);
        const struct outcome *outcome = design->responses->outcomes;
        EXPECT_TEXT(t, outcome->column, "y");
        EXPECT_NEAR(t, outcome->log_jacobian ? exp(outcome->log_jacobian[3]) : 0, cases[i].slope,
                    1e-14);
        EXPECT(t, (design->response_fingerprint == plain->response_fingerprint) == (i < 4));
    }
}

static void equal_counts_of_other_rows_differ(struct trial *t)
{
    static const char data[] = "y,a,b/1,NA,1/1,1,NA/3,2,2/4,3,5";
    const struct design *a = example_build(t, &(struct example){.model = "y ~ a", .data = data});
    const struct design *b = example_build(t, &(struct example){.model = "y ~ b", .data = data});
    const struct design *ordinal =
        example_build(t, &(struct example){.model = "y ~ a", .data = data, .kind = READ_ORDERED});
    REQUIRE(t, a && b && ordinal && a->n_rows == b->n_rows);
    EXPECT(t, a->response_fingerprint != b->response_fingerprint);
    EXPECT(t, a->response_fingerprint == ordinal->response_fingerprint);
}

static void new_outcomes_keep_the_fitted_levels(struct trial *t)
{
    struct example example = {.model = "y ~ x", .data = "y,x/a,1/b,2/c,3", .kind = READ_CATEGORIES};
    const struct design *fit = example_build(t, &example);
    REQUIRE(t, fit);
    static const struct {
        enum design_use use;
        const char *data, *wanted;
    } cases[] = {{DESIGN_PREDICT, "x/1", "{a,b,c}"},
                 {DESIGN_PREDICT, "y,x/c,1/,2", "2,NA{a,b,c}"},
                 {DESIGN_SCORE, "y,x/c,1/,2", "2{a,b,c}"},
                 {DESIGN_SCORE, "y,x/d,1", "never saw"},
                 {DESIGN_SCORE, "x/1", "no column 'y'"}};
    for (size_t i = 0; i < LENGTH(cases); i++)
        EXPECT_PART(t,
                    outcome_of(t, example_rebuild(t, &example, fit, cases[i].data, cases[i].use)),
                    cases[i].wanted);
}

const struct test tests[] = {
    TEST(responses_are_read_by_kind),
    TEST(bad_responses_are_refused),
    TEST(additions_are_arrays),
    TEST(jacobians_of_monotone_responses),
    TEST(equal_counts_of_other_rows_differ),
    TEST(new_outcomes_keep_the_fitted_levels),
    {0},
};
