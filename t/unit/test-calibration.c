/* Every example is calibrated, and can be drawn with fixed values. */
#include "models.h"

#include "bdacalibrate/calibrate.h"

#include <stdlib.h>
#include <string.h>

static void calibrate(struct trial *t, struct arena *arena, const struct simulation *simulation)
{
    const char *subject = t->subject;
    struct study study = {.n_replicates = effort(100),
                          .sample.sampler = sampler_defaults(),
                          .level = 0.9,
                          .seed = random_bits(&t->random),
                          .threads = 2};
    study.sample.sampler.n_chains = 1;
    study.sample.sampler.n_draws = 100;
    REQUIRE(t, simulation_request(t, arena, simulation, &study.request));
    const struct experiment *experiment = study_run(arena, &study, &t->status);
    REQUIRE(t, experiment);
    for (size_t r = 0; r < study.n_replicates; r++)
        expect_at(t, !experiment->replicates[r].failure, __FILE__, __LINE__, "%s",
                  experiment->replicates[r].failure);

    /* Draws from the prior would be calibrated too, so the data must also have taught something. */
    double most_learnt = 0;
    for (size_t v = 0; v < experiment->variables.count; v++) {
        t->subject = text_format(t->arena, "%s: %s", subject, experiment->variables.items[v]);
        struct tally tally = study_tally(&study, experiment, v);

        EXPECT_NEAR(t, tally.tilt, 0, 4.2);
        EXPECT_NEAR(t, tally.bow, 0, 4.2);
        most_learnt = fmax(most_learnt, tally.contraction);
    }
    EXPECT_NEAR(t, most_learnt, 1, 0.6);
}

static void ranks_are_uniform(struct trial *t)
{
    for (const struct example *example = examples; example->text; example++) {
        struct simulation simulation;
        struct arena *scratch = arena_new();
        bool started = simulation_start(t, example, &simulation);
        if (started) {
            simulation_draw(t, &simulation);
            calibrate(t, scratch, &simulation);
        }
        arena_free(scratch);
        table_free(simulation.table);
        REQUIRE(t, started);
    }
}

static bool is_derived(struct trial *t, const struct simulation *simulation, size_t v)
{
    return strstr(simulation->example->text,
                  text_format(t->arena, "; %s =", simulation->prior->variables.items[v]));
}

/* Given the main variables of a draw from the prior, the effects are those of the prior again. So
 * their sum of squares exceeds that draw's own as often as not. */
static void compare_effects(struct trial *t, const struct simulation *simulation)
{
    enum { N = 200 };
    const struct model *prior = simulation->prior;
    size_t count = prior->variables.count;
    double *given = NEW(t->arena, double, count), *row = NEW(t->arena, double, count);
    double n_larger = 0, worst = 0, *first = simulation->truth;
    for (size_t i = 0; i < N; i++) {
        prior->methods->draw_prior(simulation->workspace, &t->random, first);
        for (size_t v = 0; v < count; v++)
            given[v] = v < prior->n_main ? first[v] : NAN;
        prior->methods->draw_given(simulation->workspace, given, &t->random, row);
        double excess = 0;
        for (size_t v = 0; v < prior->n_main; v++)
            if (!is_derived(t, simulation, v))
                worst = fmax(worst, fabs(row[v] - first[v]) / (1 + fabs(first[v])));
        for (size_t v = prior->n_main; v < count; v++)
            excess += row[v] * row[v] - first[v] * first[v];
        n_larger += excess > 0;
    }
    EXPECT_NEAR(t, worst, 0, 1e-9);
    if (prior->n_main < count)
        EXPECT_NEAR(t, n_larger, N / 2.0, 4.2 * sqrt(N) / 2);
}

static void given_values_are_kept(struct trial *t)
{
    for (const struct example *example = examples; example->text; example++) {
        struct simulation simulation;
        bool started = simulation_start(t, example, &simulation);
        if (started)
            compare_effects(t, &simulation);
        table_free(simulation.table);
        REQUIRE(t, started);
    }
}

const struct test tests[] = {TEST(ranks_are_uniform), TEST(given_values_are_kept), {0}};
