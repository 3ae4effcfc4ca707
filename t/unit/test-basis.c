/* poly(), s(), gp(), rw() and ar(). */
#include "designs.h"
#include "num/vector.h"

#include <string.h>

enum { N = 200 };

/* Rows of y, x and g. With a skew of 1, x is evenly spaced. */
static const char *grid(struct trial *t, size_t n, double from, double to, double skew)
{
    char *data = NEW(t->arena, char, 40 * (n + 1)), *end = stpcpy(data, "y,x,g");
    for (size_t i = 0; i < n; i++)
        end +=
            sprintf(end, "/1,%.17g,%c", from + (to - from) * pow((double)i / (double)(n - 1), skew),
                    i % 2 ? 'b' : 'a');
    return data;
}

static struct design *build(struct trial *t, const char *model, const char *data)
{
    return example_build(t, &(struct example){.model = model, .data = data});
}

static void polynomials_are_orthonormal(struct trial *t)
{
    /* The tabled contrasts for four equally spaced values, wherever those lie. */
    static const double contrasts[3][4] = {{-3, -1, 1, 3}, {1, -1, -1, 1}, {-1, 3, -3, 1}};
    const struct design *design = build(t, "y ~ poly(x, 3)", grid(t, 4, 1e9, 1e9 + 3, 1));
    REQUIRE(t, design);
    for (size_t j = 0; j < 3; j++)
        for (size_t i = 0; i < 4; i++)
            EXPECT_NEAR(t, design->predictors->columns[j].values[i],
                        contrasts[j][i] / sqrt(vector_dot(4, contrasts[j], contrasts[j])), 1e-14);

    REQUIRE(t, design = build(t, "y ~ poly(x, 25)", grid(t, N, 0, 10, 2)));
    const struct regressor *columns = design->predictors->columns;
    for (size_t j = 0; j < 25; j++) {
        EXPECT_NEAR(t, vector_sum(N, columns[j].values), 0, 1e-10);
        for (size_t k = 0; k <= j; k++)
            EXPECT_NEAR(t, vector_dot(N, columns[j].values, columns[k].values), j == k, 1e-10);
    }
}

static void scale_survives_a_large_mean(struct trial *t)
{
    const struct design *design = build(t, "y ~ scale(x)", grid(t, 4, 1e9, 1e9 + 3, 1));
    REQUIRE(t, design);
    EXPECT_NEAR(t, design->predictors->columns->values[3], 1.5 / sqrt(5.0 / 3), 1e-14);
}

static void splines_are_centred_and_scaled(struct trial *t)
{
    const struct design *design = build(t, "y ~ g + s(x, by = g)", grid(t, N, 2000, 2020, 3));
    REQUIRE(t, design && design->predictors->n_smooths == 2);
    for (size_t level = 0; level < 2; level++) {
        const struct smooth *smooth = &design->predictors->smooths[level];
        const struct regressor *line = &design->predictors->columns[1 + level];
        EXPECT_TEXT(t, smooth->name, level ? "s(x):g[b]" : "s(x):g[a]");
        EXPECT_TEXT(t, line->name, smooth->name);
        EXPECT_NEAR(t, vector_sum(N, line->values), 0, 1e-9);
        double squares = 0;
        for (size_t j = 0; j < smooth->n_columns; j++) {
            const double *column = smooth->columns[j];
            EXPECT(t, column[1 - level] == 0);
            EXPECT_NEAR(t, vector_sum(N, column), 0, 1e-10);
            EXPECT_NEAR(t, vector_dot(N, column, line->values), 0, 1e-9);
            for (size_t k = 0; k < j; k++)
                EXPECT_NEAR(t, vector_dot(N, column, smooth->columns[k]), 0, 1e-10);
            squares += vector_dot(N, column, column);
        }
        EXPECT_NEAR(t, squares / (N / 2.0), 1, 1e-12);
    }
}

/* Independent coefficients are the curvature penalty only if it is a multiple of the identity. */
static void splines_penalise_curvature(struct trial *t)
{
    enum { FINE = 6001, M = 6 };
    struct example example = {.model = "y ~ s(x, k = 8)", .data = grid(t, N, 0, 10, 2)};
    const struct design *design = example_build(t, &example);
    REQUIRE(t, design);
    design = example_rebuild(t, &example, design, grid(t, FINE, -1, 11, 1), DESIGN_PREDICT);
    REQUIRE(t, design && design->predictors->smooths->n_columns == M);
    double(*bends)[FINE] = arena_alloc(t->arena, M, sizeof *bends);
    for (size_t j = 0; j < M; j++) {
        const double *f = design->predictors->smooths->columns[j];
        for (size_t i = 1; i + 1 < FINE; i++)
            bends[j][i] = f[i - 1] - 2 * f[i] + f[i + 1];
        EXPECT_NEAR(t, bends[j][100], 0, 1e-13);
        EXPECT_NEAR(t, bends[j][FINE - 100], 0, 1e-13);
        for (size_t k = 0; k <= j; k++)
            EXPECT_NEAR(t, vector_dot(FINE, bends[j], bends[k]) / vector_dot(FINE, *bends, *bends),
                        j == k, 1e-3);
    }
}

static void default_spline_follows_three_waves(struct trial *t)
{
    const struct design *design = build(t, "y ~ s(x)", grid(t, N, 0, 1, 1));
    REQUIRE(t, design);
    const struct smooth *smooth = design->predictors->smooths;
    double rest[N];
    for (size_t i = 0; i < N; i++)
        rest[i] = sin(6 * M_PI * (double)i / (N - 1));
    for (size_t j = 0; j <= smooth->n_columns; j++) {
        const double *column = j ? smooth->columns[j - 1] : design->predictors->columns->values;
        vector_axpy(N, -vector_dot(N, column, rest) / vector_dot(N, column, column), column, rest);
    }
    EXPECT_NEAR(t, sqrt(vector_dot(N, rest, rest) / N), 0, 0.005);
    REQUIRE(t, design = build(t, "y ~ s(x)", "y,x/1,1/1,2/1,2/1,5"));
    EXPECT(t, design->predictors->smooths->n_columns == 1);
}

/* The worst error in the covariance of the middle row with another, for a squared exponential. */
static double kernel_error(const struct gp_term *term, double length)
{
    double error = 0;
    for (size_t i = 0; i < N; i++) {
        double sum = 0, distance = term->range * ((double)i - N / 2.0) / (N - 1) / length;
        for (size_t j = 0; j < term->n_columns; j++)
            sum += sqrt(2 * M_PI) * length * exp(-pow(length * term->frequencies[j], 2) / 2) *
                   term->columns[j][i] * term->columns[j][N / 2];
        error = fmax(error, fabs(sum - exp(-distance * distance / 2)));
    }
    return error;
}

static void gp_basis_gives_its_kernel(struct trial *t)
{
    struct example example = {.model = "y ~ gp(x)", .data = grid(t, N, 100, 140, 1)};
    struct design *design = example_build(t, &example);
    REQUIRE(t, design);
    struct gp_term *term = design->predictors->gps;
    EXPECT(t, term->range == 40 && !term->sized_by_user);
    for (int pass = 0; pass < 2; pass++) {
        /* The spectrum is cut at 1.75 pi / 2 = 2.749 sds, which leaves out 0.00598 of it. */
        EXPECT_NEAR(t, kernel_error(term, term->shortest), 0, 0.006);
        EXPECT_NEAR(t, kernel_error(term, term->longest), 0, 0.001);
        EXPECT(t, kernel_error(term, term->shortest / 3) > 0.1);
        design_resize_gp(design, term, 0.7, 30);
        EXPECT(t, term->shortest <= 0.7 && term->longest >= 30 - 1e-9);
    }
    const struct design *again = example_rebuild(t, &example, design, example.data, DESIGN_SCORE);
    REQUIRE(t, again && again->predictors->gps->n_columns == term->n_columns);
    EXPECT(t, again->predictors->gps->columns[70][3] == term->columns[70][3]);
    EXPECT(t, !example_rebuild(t, &example, design, "x/130/300", DESIGN_PREDICT));
    EXPECT_PART(t, t->status.message, ":3: 300 is outside the basis");

    design_resize_gp(design, term, 1e-9, 1e9);
    EXPECT(t, term->n_columns == 500 && term->shortest > 1e-9 && term->longest < 1e9);
}

static const char *row_of(struct trial *t, const struct design *design, size_t row)
{
    const struct predictor *predictor = design->predictors;
    size_t count = 0;
    double *values = NULL;
    for (size_t j = 0; j < predictor->n_columns; j++)
        *PUSH(t->arena, values, count) = predictor->columns[j].values[row];
    for (size_t i = 0; i < predictor->n_smooths; i++)
        for (size_t j = 0; j < predictor->smooths[i].n_columns; j++)
            *PUSH(t->arena, values, count) = predictor->smooths[i].columns[j][row];
    for (size_t j = 0; predictor->n_gps && j < predictor->gps->n_columns; j++)
        *PUSH(t->arena, values, count) = predictor->gps->columns[j][row];
    return numbers_text(t, count, values);
}

static void a_row_does_not_depend_on_the_others(struct trial *t)
{
    static const char *const models[] = {"y ~ poly(x, 4) * g", "y ~ scale(log(x + 1))", "y ~ s(x)",
                                         "y ~ s(exp(x), by = g)", "y ~ gp(x, k = 9, c = 2)"};
    for (size_t i = 0; i < LENGTH(models); i++) {
        struct example example = {.model = models[i], .data = grid(t, 17, 0, 16, 1)};
        const struct design *fit = example_build(t, &example);
        REQUIRE(t, fit);
        const struct design *alone = example_rebuild(t, &example, fit, "x,g/3,b", DESIGN_PREDICT);
        const struct design *among =
            example_rebuild(t, &example, fit, "g,x/a,17/b,3/b,0.5", DESIGN_PREDICT);
        REQUIRE(t, alone && among);
        EXPECT_TEXT(t, row_of(t, alone, 0), row_of(t, fit, 3));
        EXPECT_TEXT(t, row_of(t, among, 1), row_of(t, fit, 3));
    }
}

/* "series: time+gap<-fitted ...; rows' points" */
static const char *points_of(struct trial *t, const struct time_term *term, size_t n_rows)
{
    const char *text = "";
    for (size_t s = 0; s < term->series.levels.count; s++) {
        text = text_format(t->arena, "%s%s:", text, term->series.levels.items[s]);
        for (size_t p = term->starts[s]; p < term->starts[s + 1]; p++)
            text = text_format(t->arena, "%s %g+%g<%td", text, term->times[p], term->gaps[p],
                               term->fitted[p]);
        text = text_format(t->arena, "%s; ", text);
    }
    for (size_t row = 0; row < n_rows; row++)
        text = text_format(t->arena, "%s%u", text, term->point[row]);
    return text;
}

static void times_are_ordered_within_series(struct trial *t)
{
    struct example example = {.model = "y ~ rw(t, gr = g)",
                              .data = "y,t,g/1,4,b/1,2.5,a/1,1,b/1,4,b/1,1,a"};
    const struct design *design = example_build(t, &example);
    REQUIRE(t, design && design->predictors->n_walks == 1);
    EXPECT_TEXT(t, points_of(t, design->predictors->walks, 5),
                "a: 1+0<0 2.5+1.5<1; b: 1+0<2 4+3<3; 31230");
    REQUIRE(t, design = example_rebuild(t, &example, design, "t,g/2,b/9,?/1,a", DESIGN_PREDICT));
    EXPECT_TEXT(t, points_of(t, design->predictors->walks, 3),
                "a: 1+0<0 2.5+1.5<1; b: 1+0<2 2+1<-1 4+2<3; ?: 9+0<-1; 350");

    REQUIRE(t, design = build(t, "y ~ ar(day, 2)", "y,day/1,1970-01-05/2,1970-01-02"));
    EXPECT(t, design->predictors->ar->order == 2);
    EXPECT_TEXT(t, points_of(t, design->predictors->ar, 2), ": 0+0<0 1+1<1; 10");
}

static void bad_terms_are_refused(struct trial *t)
{
    static const char *const cases[][2] = {
        {"y ~ poly(x, 3)", "distinct values, 3"},
        {"y ~ poly(x, 1.5)", "whole number"},
        {"y ~ s(x > 1)", "at least 3 distinct"},
        {"y ~ s(x, k = 2)", "from 3 to 200"},
        {"y ~ s(x, x, x)", "takes one variable or two"},
        {"y ~ s(x, 5)", "needs a name"},
        {"y ~ te(x)", "takes two variables"},
        {"y ~ s(x, bs = 're')", "write (1 | g)"},
        {"y ~ s(x) + s(x, k = 3)", "has s(x) already"},
        {"y ~ gp(0 * x)", "more than one distinct"},
        {"y ~ gp(x, c = 1)", "above 1"},
        {"y ~ ar(x)", ":4: ar(x) has this time already"},
        {"y ~ x; sigma ~ ar(x)", "formula of the response"},
        {"y ~ rw(x, gr = x)", "two times or more"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        EXPECT(t, !build(t, cases[i][0], "y,x/1,1/2,2/3,2/4,3"));
        EXPECT_PART(t, t->status.message, cases[i][1]);
    }
}

const struct test tests[] = {
    TEST(polynomials_are_orthonormal),
    TEST(scale_survives_a_large_mean),
    TEST(splines_are_centred_and_scaled),
    TEST(splines_penalise_curvature),
    TEST(default_spline_follows_three_waves),
    TEST(gp_basis_gives_its_kernel),
    TEST(a_row_does_not_depend_on_the_others),
    TEST(times_are_ordered_within_series),
    TEST(bad_terms_are_refused),
    {0},
};
