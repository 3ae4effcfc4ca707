/* Distributions as bdadist sees them: elicitation, truncated moments and processes. */
#include "base/text.h"
#include "bdadist/elicit.h"
#include "expect.h"
#include "num/vector.h"

/* Beliefs that were read off a distribution lead back to it. */
static void elicitation_recovers_arguments(struct trial *t)
{
    static const double scales[] = {0.3, 1, 40},
                        levels[][DIST_ARGUMENTS] = {{50}, {5, 95}, {50, 75, 99}};
    for (const struct dist *const *dist = dist_table; *dist; dist++)
        for (size_t i = 0; i < LENGTH(scales) && !(*dist)->discrete; i++) {
            size_t n = (*dist)->n_arguments;
            /* On a circle, two quantiles need not have one answer. */
            if ((n == DIST_ARGUMENTS && i != 1) || text_equal((*dist)->name, "von_mises"))
                continue;
            double truth[] = {2 * scales[i], 3 * scales[i],
                              text_equal((*dist)->name, "asym_laplace") ? 0.7 : 1.5};
            struct strings beliefs = {0};
            for (size_t j = 0; j < n; j++) {
                double level = levels[n - 1][j];
                double x = dist_quantile(*dist, log(level / 100), truth, TAIL_LOWER);
                strings_add(t->arena, &beliefs, text_format(t->arena, "q%g=%.17g", level, x));
            }
            const char *text = strings_join(t->arena, &beliefs, ",", n);
            t->subject = text_format(t->arena, "%s %s", (*dist)->name, text);
            struct distribution d;
            REQUIRE(t, distribution_read(t->arena, (*dist)->name, &d, &t->status));
            if (!EXPECT(t, elicit(t->arena, text, &d, &t->status)))
                continue;
            for (size_t j = 0; j < n; j++)
                EXPECT_NEAR(t, d.arguments[j] / truth[j], 1, 1e-7);
        }
}

static void truncated_variances(struct trial *t)
{
    static const struct {
        const char *text;
        double variance;
    } cases[] = {{"uniform(0, 10) T[1, 4]", 0.75},
                 {"exponential(2) T[500, ]", 0.25},
                 {"normal(1e9, 1) T[1e9, ]", 1 - M_2_PI},
                 {"cauchy(0, 1) T[-1, 1]", 4 / M_PI - 1},
                 {"student_t(3, 0, 1) T[0, ]", 3 - 12 / (M_PI * M_PI)},
                 {"binomial(3, 0.5) T[1, 2]", 0.25},
                 {"neg_binomial(1, 1) T[7, ]", 2}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct distribution d;
        t->subject = cases[i].text;
        REQUIRE(t, distribution_read(t->arena, cases[i].text, &d, &t->status));
        EXPECT_NEAR(t, distribution_moments(&d).variance, cases[i].variance, 1e-6);
    }
}

static const struct process processes[] = {{1, 0}, {7, 0}, {1, 0.25}, {-0.3, 0.6}};

static void urns_follow_the_exact_law(struct trial *t)
{
    enum { POINTS = 12, DRAWS = 20000 };
    for (size_t i = 0; i < LENGTH(processes); i++) {
        double logs[POINTS], counts[POINTS] = {0}, labels[POINTS], room[POINTS], ties = 0;
        process_cluster_log_masses(processes[i], POINTS, POINTS, logs);
        for (int draw = 0; draw < DRAWS; draw++) {
            counts[process_draw_urn(processes[i], POINTS, labels, room, &t->random) - 1]++;
            ties += labels[POINTS - 1] == labels[POINTS - 2];
        }
        double mean = 0, square = 0;
        for (int k = 1; k <= POINTS; k++) {
            double p = exp(logs[k - 1]);
            EXPECT_NEAR(t, counts[k - 1], DRAWS * p, 4 * sqrt(DRAWS * p) + 1);
            mean += p * k;
            square += p * k * k;
        }
        struct moments moments = process_cluster_moments(processes[i], POINTS);
        EXPECT_NEAR(t, moments.mean, mean, 1e-12);
        EXPECT_NEAR(t, moments.variance, square - mean * mean, 1e-11);
        EXPECT_NEAR(t, ties / DRAWS, (1 - processes[i].discount) / (1 + processes[i].concentration),
                    0.015);
    }
}

static void sticks_leave_what_is_expected(struct trial *t)
{
    enum { STICKS = 4, DRAWS = 20000 };
    for (size_t i = 0; i < LENGTH(processes); i++) {
        double weights[STICKS], left = 0, total = 0;
        for (int draw = 0; draw < DRAWS; draw++) {
            left += process_draw_sticks(processes[i], STICKS, weights, &t->random);
            total += vector_sum(STICKS, weights);
        }
        double log_left = process_log_leftover(processes[i], STICKS);
        EXPECT_NEAR(t, left + total, DRAWS, 1e-6);
        EXPECT_NEAR(t, left / DRAWS, exp(log_left), 0.007);
        EXPECT_NEAR(t, process_sticks_for(processes[i], log_left), STICKS, 1e-10);
    }
}

const struct test tests[] = {TEST(elicitation_recovers_arguments),
                             TEST(truncated_variances),
                             TEST(urns_follow_the_exact_law),
                             TEST(sticks_leave_what_is_expected),
                             {0}};
