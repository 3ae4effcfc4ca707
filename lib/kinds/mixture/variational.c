/* Coordinate-ascent and stochastic variational inference, from the pilot fit. */
#include "kinds/mixture/search.h"

#include "infer/mcmc/sampler.h"
#include "io/draws.h"
#include "io/number.h"

enum { MOST_STEPS = 2000 };

static const double FINE = 1e-7; /* a gain in the ELBO, for each row, too small to pursue */
static const double FORGETTING = 0.7;

/* Rows drawn with replacement. */
static struct data_points draw_points(struct mixture_search *search, size_t count, uint32_t *rows,
                                      double *room)
{
    const struct mixture *mixture = search->mixture;
    for (size_t i = 0; i < count; i++)
        rows[i] = (uint32_t)random_below(&search->random, mixture->data.count);
    return points_pick(mixture, mixture->data, count, rows, room);
}

/* The last step is over all rows, which removes most of the batches' noise and gives the ELBO. */
static void climb_by_batches(struct mixture_search *search, struct meanfield *field)
{
    const struct mixture *mixture = search->mixture;
    size_t batch = MIN(mixture->settings.batch, mixture->data.count);
    uint32_t *rows = NEW(search->arena, uint32_t, batch);
    double *room = arena_vector(search->arena, batch * mixture->n_measures);
    double scale = (double)mixture->data.count / (double)batch;
    double delay = fmax((double)mixture->pilot.n_rows / (double)batch, 1);
    for (size_t step = 1; step <= mixture->settings.steps; step++)
        meanfield_step(search->stepper, field, draw_points(search, batch, rows, room), scale,
                       pow((double)step + delay, -FORGETTING));
    meanfield_step(search->stepper, field, mixture->data, 1, 1);
}

static void climb_by_all(struct mixture_search *search, struct meanfield *field,
                         const struct status *status)
{
    if (search->mixture->pilot.n_rows < search->points.count)
        search_improve(search, field);
    if (!search_climb(search, field, FINE, MOST_STEPS))
        note(status, "the ELBO was still rising after %d steps", MOST_STEPS);
}

bool mixture_approximate(const struct mixture *mixture, struct arena *arena,
                         const struct sampler_options *options, struct model_draws *draws,
                         struct status *status)
{
    struct mixture_search search =
        search_new(arena, mixture, mixture->layout.n_slots, false, options->threads);
    search.random = random_stream(options->key, 0);
    struct meanfield field = search_field(&search);
    search_adopt(&search, &field, mixture->pilot.n_clusters, mixture->pilot.clusters);
    if (mixture->settings.method == MIXTURE_SVI)
        climb_by_batches(&search, &field);
    else
        climb_by_all(&search, &field, status);
    if (!isfinite(field.elbo))
        return FAIL(status, "the ELBO is not finite\nrescale the data, or the priors");
    if (!mixture_is_finite(mixture) && field.n_live == mixture->layout.n_slots &&
        field.n_live < mixture->data.count)
        note(status, "all %zu sticks have rows, and more may fit better\nraise --max-clusters",
             field.n_live);
    char text[NUMBER_SIZE];
    number_print(text, field.elbo + mixture->log_base, DRAWS_DIGITS);
    header_add(&draws->comments, "elbo", "%s", text);
    draws->approximate = draws->independent = true;
    meanfield_draw(search.stepper, &field, options, draws);
    return true;
}
