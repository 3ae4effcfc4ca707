/* Simulation-based calibration (Talts and others 2018): if parameters come from the prior and data
 * from them, each parameter's rank among its posterior draws is uniform. BDA_REPLICATES asks for a
 * longer run. */
#include "models.h"

#include "num/vector.h"

#include <stdlib.h>

struct tally {
    double tilt, bow; /* sums of the first two Legendre polynomials of the ranks */
    double error;     /* the sum of squares about the posterior mean */
};

static void add_replicate(struct trial *t, struct tally *tally, double truth, size_t n,
                          const double *draws)
{
    double below = 0, ties = 1;
    for (size_t i = 0; i < n; i++) {
        below += draws[i] < truth;
        ties += draws[i] == truth;
    }
    double centred = 2 * (below + ties * random_uniform(&t->random)) / (double)(n + 1) - 1;
    tally->tilt += sqrt(3) * centred;
    tally->bow += sqrt(5) * (3 * centred * centred - 1) / 2;
    tally->error += pow(vector_mean(n, draws) - truth, 2);
}

static void calibrate(struct trial *t, struct simulation *simulation, size_t replicates)
{
    struct sampler_options options = sampler_defaults();
    options.n_chains = 1;
    options.n_draws = 100;
    size_t n_main = simulation->prior->n_main;
    struct tally *tallies = NEW(t->arena, struct tally, n_main);
    double *truths = NEW(t->arena, double, n_main *replicates);
    for (size_t r = 0; r < replicates; r++) {
        simulation_draw(t, simulation);
        struct arena *scratch = arena_new();
        struct model *model = simulation_model(t, scratch, simulation, PURPOSE_POSTERIOR);
        const double *columns = model ? sample_columns(t, scratch, model, options) : NULL;
        for (size_t v = 0; columns && v < n_main; v++)
            add_replicate(t, &tallies[v], truths[v * replicates + r] = simulation->truth[v],
                          options.n_draws, columns + v * options.n_draws);
        arena_free(scratch);
        REQUIRE(t, columns);
    }

    /* Draws from the prior would be calibrated too, so the data must also have taught something. */
    double least_left = 1;
    const char *subject = t->subject;
    for (size_t v = 0; v < n_main; v++) {
        t->subject =
            text_format(t->arena, "%s: %s", subject, simulation->prior->variables.items[v]);
        EXPECT_NEAR(t, tallies[v].tilt / sqrt(replicates), 0, 4.2);
        EXPECT_NEAR(t, tallies[v].bow / sqrt(replicates), 0, 4.2);
        double variance = vector_variance(replicates, truths + v * replicates);
        least_left = fmin(least_left, tallies[v].error / (double)replicates / variance);
    }
    EXPECT_NEAR(t, least_left, 0, 0.6);
}

static void ranks_are_uniform(struct trial *t)
{
    const char *asked = getenv("BDA_REPLICATES");
    for (const struct example *example = examples; example->text; example++) {
        struct simulation simulation;
        bool started = simulation_start(t, example, &simulation);
        if (started)
            calibrate(t, &simulation, asked ? strtoul(asked, NULL, 10) : 100);
        table_free(simulation.table);
        REQUIRE(t, started);
    }
}

const struct test tests[] = {TEST(ranks_are_uniform), {0}};
