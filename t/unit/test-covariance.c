#include "expect.h"
#include "kinds/gp/kernel.h"
#include "num/vector.h"

enum { N_POINTS = 140, MOST_PARAMETERS = 24 };

static const struct strings inputs = {2, (const char *[]){"x", "z"}};

/* At (1, 2) and (0.4, 1.2), which are 1 apart, with every parameter 2. */
static void shapes_have_their_closed_forms(struct trial *t)
{
    double root3 = sqrt(3) / 2, root5 = sqrt(5) / 2, se = exp(-0.125);
    double angle = acos(1.7 / sqrt(2.25 * 1.4));
    const struct {
        const char *text;
        double value;
    } cases[] = {
        {"se", se},
        {"matern12", exp(-0.5)},
        {"matern32", (1 + root3) * exp(-root3)},
        {"matern52", (1 + root5 + root5 * root5 / 3) * exp(-root5)},
        {"rq", pow(1 + 0.25 / 4, -2)},
        {"periodic", exp(-(pow(sin(0.3 * M_PI), 2) + pow(sin(0.4 * M_PI), 2)) / 2)},
        {"linear", 0.7},
        {"arccos", sqrt(2.25 * 1.4) * (sin(angle) + (M_PI - angle) * cos(angle)) / M_PI},
        {"se(x) * se(z)", se},
        {"(se + linear(x)) * linear(z)", (se + 0.1) * 0.6},
    };
    double parameters[MOST_PARAMETERS], value;
    vector_fill(MOST_PARAMETERS, 2, parameters);
    for (size_t c = 0; c < LENGTH(cases); c++) {
        t->subject = cases[c].text;
        struct covariance_function covariance = {
            kernel_parse(t->arena, t->subject, &inputs, &t->status), parameters,
            (const double[]){1, 0.4, 2, 1.2}, 2};
        REQUIRE(t, covariance.kernel);
        covariance_column(&covariance, 0, 1, 1, &value);
        EXPECT_NEAR(t, value, 4 * cases[c].value, 1e-14);
    }
}

static double weighted_sum(const struct covariance_function *covariance, const double *weights)
{
    double column[N_POINTS], diagonal[N_POINTS];
    covariance_column(covariance, 5, 0, N_POINTS, column);
    covariance_diagonal(covariance, N_POINTS, diagonal);
    return vector_dot(N_POINTS, weights, column) + vector_dot(N_POINTS, weights, diagonal);
}

static void partials_match_differences(struct trial *t)
{
    static const char *const texts[] = {
        "se",     "matern12", "matern32",          "matern52(shared = TRUE)",
        "rq",     "periodic", "arccos(depth = 3)", "(se(x) + rq) * periodic(z) * linear + arccos",
        "linear",
    };
    double points[2 * N_POINTS], weights[N_POINTS], parameters[MOST_PARAMETERS];
    random_normals(&t->random, LENGTH(points), points);
    random_normals(&t->random, N_POINTS, weights);
    for (size_t c = 0; c < LENGTH(texts); c++) {
        t->subject = texts[c];
        struct covariance_function covariance = {
            kernel_parse(t->arena, texts[c], &inputs, &t->status), parameters, points, N_POINTS};
        REQUIRE(t, covariance.kernel);
        double partials[MOST_PARAMETERS] = {0};
        for (size_t p = 0; p < MOST_PARAMETERS; p++)
            parameters[p] = 0.7 + random_uniform(&t->random);
        covariance_column_backward(&covariance, 5, 0, N_POINTS, weights, partials);
        covariance_diagonal_backward(&covariance, N_POINTS, weights, partials);
        for (size_t p = 0; p < covariance.kernel->n_parameters; p++) {
            parameters[p] *= exp(1e-5);
            double above = weighted_sum(&covariance, weights);
            parameters[p] *= exp(-2e-5);
            double slope = (above - weighted_sum(&covariance, weights)) / 2e-5;
            parameters[p] *= exp(1e-5);
            EXPECT_NEAR(t, partials[p], slope, 1e-6 * (1 + fabs(slope)));
        }
    }
}

const struct test tests[] = {
    TEST(shapes_have_their_closed_forms), TEST(partials_match_differences), {0}};
