/* The right side of a formula: ordinary terms and group terms. */
#include "designs.h"
#include "num/linalg.h"
#include "num/vector.h"

#include <string.h>

static const char SMALL[] = "y,x,z,g,h/1,1,5,a,u/2,2,3,b,u/3,4,2,c,v/4,8,1,a,v";

static const char *describe(struct trial *t, size_t n_columns, const struct regressor *columns,
                            size_t n_rows)
{
    struct strings texts = {0};
    for (size_t j = 0; j < n_columns; j++)
        strings_add(t->arena, &texts,
                    text_format(t->arena, "%s%s%s", columns[j].name, n_rows ? "=" : "",
                                numbers_text(t, n_rows, columns[j].values)));
    return strings_join(t->arena, &texts, " ", texts.count);
}

/* The last formula's columns, with their values or without; or else the message. */
static const char *columns_of(struct trial *t, const struct design *design, bool values)
{
    if (!design)
        return t->status.message;
    const struct predictor *predictor = &design->predictors[design->n_formulas - 1];
    return text_format(
        t->arena, "%s%s", predictor->has_intercept ? "" : "0 ",
        describe(t, predictor->n_columns, predictor->columns, values ? design->n_rows : 0));
}

static struct design *build(struct trial *t, const char *model, const char *data)
{
    return example_build(t, &(struct example){.model = model, .data = data});
}

static void terms_follow_r(struct trial *t)
{
    static const char *const cases[][2] = {
        {"y ~ 1", ""},
        {"y ~ z:x + x + x", "x z:x"},
        {"y ~ x * z - 1", "0 x z x:z"},
        {"y ~ -1 + x + 1", "x"},
        {"y ~ x * g", "x g[b] g[c] x:g[b] x:g[c]"},
        {"y ~ x:g", "x:g[a] x:g[b] x:g[c]"},
        {"y ~ g / x", "g[b] g[c] g[a]:x g[b]:x g[c]:x"},
        {"y ~ (x + z) / h", "x z x:z:h[u] x:z:h[v]"},
        {"y ~ g * h", "g[b] g[c] h[v] g[b]:h[v] g[c]:h[v]"},
        {"y ~ g + g:h", "g[b] g[c] g[a]:h[v] g[b]:h[v] g[c]:h[v]"},
        {"y ~ 0 + x + g + h", "0 x g[a] g[b] g[c] h[v]"},
        {"y ~ 0 + h:g", "0 h[u]:g[a] h[v]:g[a] h[u]:g[b] h[v]:g[b] h[u]:g[c] h[v]:g[c]"},
        {"y ~ (x + z + h)^2 - x:h", "x z h[v] x:z z:h[v]"},
        {"y ~ . - G", "x z h[v]"},
        {"y | weights(x) ~ (. - g)^2", "z h[v] z:h[v]"},
        {"y ~ log(x + 1) + I(x ^ 2) + (z > 2)", "log(x+1) I(x^2) z>2"},
        {"y ~ poly(x, 2):h", "poly(x,2)[1]:h[u] poly(x,2)[2]:h[u] poly(x,2)[1]:h[v] "
                             "poly(x,2)[2]:h[v]"},
        {"y ~ x; sigma ~ x + h", "sigma_x sigma_h[v]"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        EXPECT_TEXT(t, columns_of(t, build(t, cases[i][0], SMALL), false), cases[i][1]);
}

static void columns_have_their_values(struct trial *t)
{
    static const char *const cases[][2] = {
        {"y ~ x * h", "x=1,2,4,8 h[v]=0,0,1,1 x:h[v]=0,0,4,8"},
        {"y ~ log2(x):z + I(g == 'a')", "I(g==\"a\")=1,0,0,1 log2(x):z=0,3,4,3"},
        {"y ~ poly(z, 2, raw = TRUE)",
         "poly(z,2,raw=TRUE)[1]=5,3,2,1 poly(z,2,raw=TRUE)[2]=25,9,4,1"},
        {"y ~ scale(x, scale = FALSE)", "scale(x,scale=FALSE)=-2.75,-1.75,0.25,4.25"},
        {"y ~ I((x - median(x)) / max(x))", "I((x-median(x))/max(x))=-0.25,-0.125,0.125,0.625"},
        {"y ~ factor(x * 5 > 9) + factor(min(x * 5, 10))",
         "factor(x*5>9)[1]=0,1,1,1 factor(min(x*5,10))[10]=0,1,1,1"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        EXPECT_TEXT(t, columns_of(t, build(t, cases[i][0], SMALL), true), cases[i][1]);
    const struct design *design = build(t, "y ~ offset(x) + z + offset(2 * z)", SMALL);
    REQUIRE(t, design);
    EXPECT_TEXT(t, numbers_text(t, 4, design->predictors[0].offset), "11,8,8,10");
    EXPECT_TEXT(t, columns_of(t, build(t, "y ~ on", "y,on/1,TRUE/2,false"), true), "on[TRUE]=1,0");
}

/* What the rule for contrasts is for: each of these spans all the cells, with no column to spare.
 */
static void codings_are_bases_of_the_cells(struct trial *t)
{
    enum { N = 24 };
    static const char *const models[] = {"y ~ a * b * c",    "y ~ 0 + a * b * c", "y ~ a / b / c",
                                         "y ~ 0 + a:b:c",    "y ~ (a * b) / c",   "y ~ a / (b * c)",
                                         "y ~ (a + b + c)^3"};
    const char *data = "y,a,b,c";
    for (int i = 0; i < N; i++)
        data = text_format(t->arena, "%s/1,a%d,b%d,c%d", data, i % 2, i / 2 % 3, i / 6);
    for (size_t i = 0; i < LENGTH(models); i++) {
        const struct design *design = build(t, models[i], data);
        REQUIRE(t, design);
        const struct predictor *predictor = design->predictors;
        REQUIRE(t, predictor->n_columns + predictor->has_intercept == N);
        double basis[N][N];
        vector_fill(N, 1, basis[N - 1]);
        for (size_t j = 0; j < predictor->n_columns; j++)
            vector_copy(N, predictor->columns[j].values, basis[j]);
        for (size_t j = 0; j < N; j++)
            EXPECT(t, matrix_extend_basis(j, N, basis[0], 1e-8));
    }
}

static void names_are_distinct(struct trial *t)
{
    static const char *const cases[][3] = {
        {"y ~ factor(x) + x2", "y,x,x2/1,10,1/2,2,5/3,1,3", "factor(x)[2] factor(x)[10] x2"},
        {"y ~ 0 + g", "y,g/1,?/2,\"a,b\"/3,a b", "0 g[?] g[a b] g[a,b]"},
        {"y ~ Intercept + log(x) + `log(x)`", "y,Intercept,x,log(x)/1,2,3,4",
         "Intercept_2 log(x) log(x)_2"},
        {"y ~ sigma_x; sigma ~ x", "y,x,sigma_x/1,2,3", "sigma_x_2"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        EXPECT_TEXT(t, columns_of(t, build(t, cases[i][0], cases[i][1]), false), cases[i][2]);
}

static void empty_cells_are_named(struct trial *t)
{
    struct example example = {.model = "y ~ x * z",
                              .data = "y,x,z/0,a,u/0,a,v/0,b,u/1,b,v/1,c,u/1,c,u"};
    EXPECT_PART(t, columns_of(t, example_build(t, &example), true), "x[c]:z[v]=0,0,0,0,0,0");
    EXPECT_PART(t, example.notes, "no row has x[c]:z[v];");

    example = (struct example){.model = "y ~ g", .data = "y,g/1,lo/2,hi", .levels = "g=lo,mid,hi"};
    EXPECT_TEXT(t, columns_of(t, example_build(t, &example), true), "g[mid]=0,0 g[hi]=0,1");
    EXPECT_PART(t, example.notes, "no row has g[mid];");
}

static void incomplete_rows_are_left_out(struct trial *t)
{
    struct example example = {.model = "y ~ . - id",
                              .data = "y,a,g,id/1,NA,p,1/2,1,q,NA/3,2,r,3/4,3,,4"};
    const struct design *design = example_build(t, &example);
    REQUIRE(t, design && design->n_rows == 2);
    EXPECT(t, design->rows[0] == 1 && design->rows[1] == 2);
    EXPECT_TEXT(t, columns_of(t, design, true), "a=1,2 g[r]=0,1");
    EXPECT_TEXT(t, strings_join(t->arena, &design->used, ",", 9), "y,a,g");
    EXPECT_PART(t, example.notes, "1 in a, 1 in g");
}

static const char *groups_of(struct trial *t, const struct design *design)
{
    if (!design)
        return t->status.message;
    struct strings texts = {0};
    const struct predictor *predictor = &design->predictors[design->n_formulas - 1];
    for (size_t i = 0; i < predictor->n_groups; i++) {
        const struct group_term *group = &predictor->groups[i];
        const struct grouping *grouping = &group->grouping;
        char *levels = NEW(t->arena, char, design->n_rows + 1);
        for (size_t row = 0; row < design->n_rows; row++)
            levels[row] = (char)('0' + grouping->level[row]);
        strings_add(t->arena, &texts,
                    text_format(t->arena, "%s%s{%s}%s %s", grouping->name,
                                group->correlated ? "*" : "",
                                strings_join(t->arena, &grouping->levels, " ", 9), levels,
                                describe(t, group->n_effects, group->effects, 0)));
    }
    return strings_join(t->arena, &texts, "; ", texts.count);
}

static void group_terms(struct trial *t)
{
    static const char *const cases[][3] = {
        {"y ~ (1 + x | g)", SMALL, "g*{a b c}0120 Intercept x"},
        {"y ~ (x || g)", SMALL, "g{a b c}0120 Intercept x"},
        {"y ~ (1 | g) + (0 + h | g)", SMALL, "g{a b c}0120 Intercept; g*{a b c}0120 h[u] h[v]"},
        {"y ~ (1 | h/g)", SMALL, "h{u v}0011 Intercept; h:g{u:a u:b v:a v:c}0132 Intercept"},
        {"y ~ (1 | h); sigma ~ (1 | factor(h))", SMALL, "h{u v}0011 sigma_Intercept"},
        {"y ~ (1 | g)", "y,g/1,007/2,7/3,12E999", "g{007 7 12E999}012 Intercept"},
        {"y ~ (1 | factor(g))", "y,g/1,a/2,A", "g{A a}10 Intercept"},
        {"y ~ (1 | a:b)", "y,a,b/1,p:q,r/2,p,q:r", "a:b{p:q\\:r p\\:q:r}10 Intercept"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        EXPECT_TEXT(t, groups_of(t, build(t, cases[i][0], cases[i][1])), cases[i][2]);
    EXPECT_PART(t, groups_of(t, build(t, "y ~ (1 | g)", "y,g/1,a/2,A")), "differ only in case");
}

static void mistakes_are_refused(struct trial *t)
{
    static const char *const cases[][2] = {
        {"y ~ xx", "did you mean 'x'"},
        {"y ~ . - gg", "not among those before it"},
        {"y ~ x - z", "I(a - b)"},
        {"y ~ x^2", "write I(x^2)"},
        {"y ~ 2 * x", "a number is not a term"},
        {"y ~ x:1", "a number is not a term"},
        {"y ~ x + y", "its own predictor"},
        {"y ~ log(x - 1)", ":2: log(x - 1) is -Inf"},
        {"y ~ sqrt(z - 2)", ":5: sqrt(z - 2) is undefined"},
        {"y ~ I(x * 1e200):I(z * 1e200)", "is Inf"},
        {"y ~ log(g)", "not a number"},
        {"y ~ I(g == 'd')", "no such label"},
        {"y ~ scale(0 * x)", "constant cannot be scaled"},
        {"y ~ ploy(x, 2)", "did you mean 'poly'"},
        {"y ~ log(factor(x))", "cannot stand here"},
        {"y ~ x + 1 | g", "parentheses"},
        {"y ~ x:(1 | g)", "part of an interaction"},
        {"y ~ (1 | g) + (1 | g)", "Intercept already varies by g"},
        {"y ~ (1 | g:h) + (x | h:g)", "Intercept already varies by h:g"},
        {"y ~ (0 | g)", "nothing here"},
        {"y ~ (1 | 1)", "column to group by"},
        {"y ~ (1 | p | q | g)", "a group term is"},
        {"y ~ (1 | gg)", "did you mean 'g'"},
        {"y ~ [1, 2]", "for each row"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        EXPECT_PART(t, columns_of(t, build(t, cases[i][0], SMALL), false), cases[i][1]);
}

static void size_is_limited(struct trial *t)
{
    enum { N = 2 * DESIGN_MOST_COLUMNS };
    char *data = NEW(t->arena, char, 16 * (size_t)N), *end = stpcpy(data, "y,id");
    for (int i = 0; i < N; i++)
        end += sprintf(end, "/1,p%d", i);
    EXPECT_PART(t, columns_of(t, build(t, "y ~ id", data), false), "'id' takes the formula past");
    const struct design *design = build(t, "y ~ (1 | id)", data);
    EXPECT(t, design && design->predictors->groups->grouping.levels.count == N);
    EXPECT_PART(t, columns_of(t, build(t, "y ~ a*b*c*d*e*f*g*h*i*j*k*l*m*n", data), false),
                "limit of 5000 terms");
}

static void new_rows_are_matched_by_label(struct trial *t)
{
    struct example example = {.model = "y ~ . + scale(z, scale = 2) + offset(z)", .data = SMALL};
    const struct design *fit = example_build(t, &example);
    REQUIRE(t, fit);
    const struct design *design =
        example_rebuild(t, &example, fit, "h,extra,g,z,x/v,0,c,4.75,9", DESIGN_PREDICT);
    EXPECT_TEXT(t, columns_of(t, design, true),
                "x=9 z=4.75 g[b]=0 g[c]=1 h[v]=1 scale(z,scale=2)=1");
    static const char *const cases[][2] = {
        {"x,z,g,h/1,1,a,u/1,1,d,u", ":3: g has the level 'd', which the fit never saw"},
        {"x,z,g,h/1,NA,a,u", ":2: 'z' is missing"},
        {"x,z,g,h/1,1,,u", ":2: 'g' is missing"},
        {"x,g,h/1,a,u", "no column 'z'"},
        {"x,z,g,h/big,1,a,u", "not a number"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        design = example_rebuild(t, &example, fit, cases[i][0], DESIGN_PREDICT);
        EXPECT_PART(t, columns_of(t, design, false), cases[i][1]);
    }
}

static void new_groups_follow_the_fitted(struct trial *t)
{
    struct example example = {.model = "y ~ (1 | h/g)", .data = SMALL};
    const struct design *design = example_build(t, &example);
    REQUIRE(t, design);
    design = example_rebuild(t, &example, design, "g,h/F,v/E,v/E,v/a,u", DESIGN_PREDICT);
    EXPECT_TEXT(t, groups_of(t, design),
                "h{u v}1110 Intercept; h:g{u:a u:b v:a v:c v:E v:F}5440 Intercept");
    EXPECT(t, design && design->predictors->groups[1].grouping.n_fitted == 4);
}

static void fingerprints_cover_what_is_used(struct trial *t)
{
    struct example example = {.model = "y ~ I(x - mean(z)) + (1 | g)",
                              .data = "y,x,z,g,other/1,2,3,a,0/4,5,6,b,0/7,NA,8,c,0"};
    const struct design *fit = example_build(t, &example);
    REQUIRE(t, fit);
    static const char *const tables[] = {
        "g,z,x,y/a,3,2.0,1/b,6,5,4", "g,z,x,y/a,3,2,1/b,6,5,5", "g,z,x,y/a,3,2,1/b,7,5,4",
        "g,z,x,y/a,3,2,1/d,6,5,4",   "g,x,z,y/a,3,2,1/b,6,5,4",
    };
    for (size_t i = 0; i < LENGTH(tables); i++) {
        const struct design *again = example_rebuild(t, &example, fit, tables[i], DESIGN_SCORE);
        REQUIRE(t, again);
        EXPECT(t, (again->fingerprint == fit->fingerprint) == (i == 0));
    }
}

const struct test tests[] = {
    TEST(terms_follow_r),
    TEST(columns_have_their_values),
    TEST(codings_are_bases_of_the_cells),
    TEST(names_are_distinct),
    TEST(empty_cells_are_named),
    TEST(incomplete_rows_are_left_out),
    TEST(group_terms),
    TEST(mistakes_are_refused),
    TEST(size_is_limited),
    TEST(new_rows_are_matched_by_label),
    TEST(new_groups_follow_the_fitted),
    TEST(fingerprints_cover_what_is_used),
    {0},
};
