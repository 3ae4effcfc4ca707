/* The search for the best variational posterior. Coordinate ascent is slow to drop a component that
 * is not needed, and never revives one, so both are tried as moves and kept if they raise the ELBO
 * (Hughes and Sudderth 2013). Several starts are compared on a sample of the rows. */
#include "model/mixture/meanfield.h"

#include "infer/sampler.h"
#include "io/draws.h"
#include "io/number.h"

enum { N_STARTS = 3, LEAST_SAMPLE = 4096, SAMPLE_SHARE = 16, SEARCH_STEPS = 12, MOST_STEPS = 2000 };

/* A sampled row counts for at most this many. More would fit the sample's noise, and fewer would
 * drop components that all the rows support. */
static const double MOST_SCALE = 2;

/* Gains in the ELBO that are too small to pursue, for each row and in all. */
static const double ROUGH = 1e-4, FINE = 1e-7, LEAST_GAIN = 1e-3;

/* A move is given up when this many more steps like its last would not pay for it. */
static const double PATIENCE = 8;

static const double FORGETTING = 0.7;

struct search {
    struct arena *arena;
    const struct mixture *mixture;
    struct stepper *stepper;
    struct random random;
    struct points points;
    double scale;
    struct meanfield trial;
};

static struct meanfield field_new(const struct search *search)
{
    return (struct meanfield){
        .clusters = clusters_new(search->arena, search->mixture, search->mixture->layout.n_slots),
        .elbo = -INFINITY};
}

static void swap_fields(struct meanfield *a, struct meanfield *b)
{
    struct meanfield other = *a;
    *a = *b;
    *b = other;
}

static double least_gain(const struct search *search, double per_row)
{
    return fmax(per_row * search->scale * (double)search->points.count, LEAST_GAIN);
}

/* Step until the gain is small, or the goal is out of reach. False if the steps run out first. */
static bool climb(struct search *search, struct meanfield *field, double per_row, size_t most_steps,
                  double goal)
{
    double last = -INFINITY;
    for (size_t step = 0; step < most_steps; step++) {
        meanfield_step(search->stepper, field, search->points, search->scale, 1);
        double gain = field->elbo - last;
        if (!(gain > least_gain(search, per_row)) || field->elbo + PATIENCE * gain < goal)
            return true;
        last = field->elbo;
    }
    return false;
}

/* Empty one of the clusters, give it any point, and keep the result if it is better. */
static bool try_move(struct search *search, struct meanfield *field, size_t which, size_t n_points)
{
    const struct mixture *mixture = search->mixture;
    struct meanfield *trial = &search->trial;
    for (size_t k = 0; k < mixture->layout.n_slots; k++)
        cluster_copy(mixture, field->clusters[k], trial->clusters[k]);
    cluster_clear(mixture, trial->clusters[which]);
    cluster_gather(mixture, trial->clusters[which],
                   points_part(search->points, field->worst, n_points), NULL);
    meanfield_refresh(search->stepper, trial);
    climb(search, trial, ROUGH, SEARCH_STEPS, field->elbo);
    bool better =
        trial->elbo > field->elbo + LEAST_GAIN && (!n_points || trial->n_live > field->n_live);
    if (better)
        swap_fields(field, trial);
    return better;
}

static void improve(struct search *search, struct meanfield *field)
{
    size_t n_slots = search->mixture->layout.n_slots;
    climb(search, field, ROUGH, SEARCH_STEPS, -INFINITY);
    for (size_t before = SIZE_MAX; field->n_live < before;) {
        before = field->n_live;
        for (size_t k = before; k-- && field->n_live > 1;)
            if (k < field->n_live)
                try_move(search, field, k, 0);
    }
    while (field->n_live < n_slots && try_move(search, field, field->n_live, 1))
        continue;
}

/* Rows drawn with replacement. */
static struct points draw_points(struct search *search, size_t count, uint32_t *rows, double *room)
{
    const struct mixture *mixture = search->mixture;
    for (size_t i = 0; i < count; i++)
        rows[i] = (uint32_t)random_below(&search->random, mixture->data.count);
    return points_pick(mixture, mixture->data, count, rows, room);
}

static void start(struct search *search, struct meanfield *field, bool halo, uint32_t *groups)
{
    const struct mixture *mixture = search->mixture;
    points_group(mixture, search->points, mixture->layout.n_slots, halo, &search->random, groups);
    for (size_t k = 0; k < mixture->layout.n_slots; k++) {
        cluster_clear(mixture, field->clusters[k]);
        for (size_t first = 0; first < search->points.count; first += BLOCK) {
            struct points points = points_part(search->points, first, BLOCK);
            double weights[BLOCK];
            for (size_t i = 0; i < points.count; i++)
                weights[i] = groups[first + i] == k ? search->scale : 0;
            cluster_gather(mixture, field->clusters[k], points, weights);
        }
    }
    meanfield_refresh(search->stepper, field);
}

static struct meanfield best_start(struct search *search)
{
    const struct mixture *mixture = search->mixture;
    size_t n = mixture->data.count, count = MIN(n, MAX(LEAST_SAMPLE, n / SAMPLE_SHARE));
    uint32_t *rows = NEW(search->arena, uint32_t, count);
    double *room = arena_vector(search->arena, count * mixture->n_measures);
    for (size_t i = 0; i < count; i++) {
        size_t first = i * n / count;
        rows[i] = (uint32_t)(first + random_below(&search->random, (i + 1) * n / count - first));
    }
    search->points = points_pick(mixture, mixture->data, count, rows, room);
    search->scale = fmin((double)n / (double)count, MOST_SCALE);
    struct meanfield best = field_new(search), field = field_new(search);
    for (int i = 0; i < N_STARTS; i++) {
        start(search, &field, i % 2, rows);
        improve(search, &field);
        if (!i || field.elbo > best.elbo)
            swap_fields(&best, &field);
    }
    return best;
}

/* The last step is over all rows, which removes most of the batches' noise and gives the ELBO. */
static void climb_by_batches(struct search *search, struct meanfield *field)
{
    const struct mixture *mixture = search->mixture;
    size_t batch = MIN(mixture->settings.batch, mixture->data.count);
    uint32_t *rows = NEW(search->arena, uint32_t, batch);
    double *room = arena_vector(search->arena, batch * mixture->n_measures);
    double scale = (double)mixture->data.count / (double)batch;
    double sampled = (double)search->points.count, delay = fmax(sampled / (double)batch, 1);
    for (size_t k = 0; k < field->n_live; k++)
        cluster_blend(mixture, field->clusters[k],
                      (double)mixture->data.count / (sampled * search->scale), field->clusters[k],
                      0);
    meanfield_refresh(search->stepper, field);
    for (size_t step = 1; step <= mixture->settings.steps; step++)
        meanfield_step(search->stepper, field, draw_points(search, batch, rows, room), scale,
                       pow((double)step + delay, -FORGETTING));
    meanfield_step(search->stepper, field, mixture->data, 1, 1);
}

static void climb_by_all(struct search *search, struct meanfield *field,
                         const struct status *status)
{
    if (search->points.count < search->mixture->data.count) {
        search->points = search->mixture->data;
        search->scale = 1;
        improve(search, field);
    }
    if (!climb(search, field, FINE, MOST_STEPS, -INFINITY))
        note(status, "the ELBO was still rising after %d steps", MOST_STEPS);
}

bool mixture_approximate(const struct mixture *mixture, struct arena *arena,
                         const struct sampler_options *options, struct model_draws *draws,
                         struct status *status)
{
    struct search search = {arena, mixture, stepper_new(arena, mixture, options->threads),
                            .random = random_stream(options->key, 0)};
    search.trial = field_new(&search);
    struct meanfield field = best_start(&search);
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
