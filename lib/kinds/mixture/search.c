/* Coordinate ascent is slow to drop a component that is not needed, and never revives one, so both
 * are tried as moves and kept if they raise the ELBO (Hughes and Sudderth 2013). */
#include "kinds/mixture/search.h"

#include "kinds/mixture/kmeans.h"

enum { N_STARTS = 4, LEAST_SAMPLE = 4096, SAMPLE_SHARE = 16, SEARCH_STEPS = 12 };
enum { START_STEPS = 24, SPARE_SLOTS = 6 };

/* The births at crowded places that may fail in a row. */
enum { MOST_FAILURES = 4 };

/* A sampled row counts for at most this many. More would fit the sample's noise, and fewer would
 * drop components that all the rows support. */
static const double MOST_SCALE = 2;

/* Gains in the ELBO that are too small to pursue, for each row and in all. */
static const double ROUGH = 1e-4, LEAST_GAIN = 1e-3;

/* A move is given up when this many more steps like its last would not pay for it. */
static const double PATIENCE = 8;

struct meanfield search_field(const struct mixture_search *search)
{
    return (struct meanfield){.clusters =
                                  clusters_new(search->arena, search->mixture, search->n_slots),
                              .elbo = -INFINITY};
}

struct mixture_search search_new(struct arena *arena, const struct mixture *mixture, size_t n_slots,
                                 bool learning, size_t threads)
{
    struct mixture_search search = {arena,
                                    mixture,
                                    n_slots,
                                    learning,
                                    stepper_new(arena, mixture, n_slots, learning, threads),
                                    random_stream(0, 0),
                                    mixture->data,
                                    .scale = 1};
    search.trial = search_field(&search);
    return search;
}

void search_adopt(struct mixture_search *search, struct meanfield *field, size_t n,
                  struct cluster *const *clusters)
{
    for (size_t k = 0; k < search->n_slots; k++) {
        if (k < n)
            cluster_copy(search->mixture, clusters[k], field->clusters[k]);
        else
            cluster_clear(search->mixture, field->clusters[k]);
    }
    meanfield_refresh(search->stepper, field);
}

static void swap_fields(struct meanfield *a, struct meanfield *b)
{
    struct meanfield other = *a;
    *a = *b;
    *b = other;
}

static double least_gain(const struct mixture_search *search, double per_row)
{
    return fmax(per_row * search->scale * (double)search->points.count, LEAST_GAIN);
}

/* It also stops once the goal is out of reach. */
static bool climb(struct mixture_search *search, struct meanfield *field, double per_row,
                  size_t most_steps, double goal)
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

bool search_climb(struct mixture_search *search, struct meanfield *field, double per_row,
                  size_t most_steps)
{
    return climb(search, field, per_row, most_steps, -INFINITY);
}

/* Make the trial a copy in which one cluster has just these points, and climb. Returns the gain. */
static double try_move(struct mixture_search *search, const struct meanfield *field, size_t which,
                       struct data_points points)
{
    const struct mixture *mixture = search->mixture;
    struct meanfield *trial = &search->trial;
    for (size_t k = 0; k < search->n_slots; k++)
        cluster_copy(mixture, field->clusters[k], trial->clusters[k]);
    cluster_clear(mixture, trial->clusters[which]);
    cluster_gather(mixture, trial->clusters[which], points, NULL);
    meanfield_refresh(search->stepper, trial);
    climb(search, trial, ROUGH, SEARCH_STEPS, field->elbo);
    return trial->elbo - field->elbo;
}

/* Returns the one of those that remain which would be least missed. */
static size_t drop_clusters(struct mixture_search *search, struct meanfield *field)
{
    size_t weakest = 0;
    for (size_t before = SIZE_MAX; field->n_live < before;) {
        double most = -INFINITY;
        before = field->n_live;
        for (size_t k = before; k-- && field->n_live > 1;) {
            if (k >= field->n_live)
                continue;
            double gain = try_move(search, field, k, points_part(search->points, 0, 0));
            if (gain > LEAST_GAIN)
                swap_fields(field, &search->trial);
            weakest = gain > most ? k : weakest;
            most = fmax(gain, most);
        }
    }
    return weakest;
}

/* A newcomer must last, and gain more than the steps alone would have. */
static bool try_birth(struct mixture_search *search, struct meanfield *field, size_t weakest,
                      struct data_points points)
{
    bool full = field->n_live == search->n_slots;
    double gain = try_move(search, field, full ? weakest : field->n_live, points);
    bool better = full ? gain > 1 + SEARCH_STEPS * least_gain(search, ROUGH)
                       : gain > LEAST_GAIN && search->trial.n_live > field->n_live;
    if (better)
        swap_fields(field, &search->trial);
    return better;
}

/* At the point that fits worst, which finds outliers; and where points lie thicker than the fit
 * expects, both a few and many of them, which finds tight clusters and fused ones. */
static bool add_cluster(struct mixture_search *search, struct meanfield *field, size_t weakest,
                        struct crowds *crowds)
{
    if (try_birth(search, field, weakest, points_part(search->points, field->worst, 1)))
        return true;
    crowds_rank(crowds, field->n_live, field->clusters);
    for (int i = 0; i < MOST_FAILURES; i++) {
        size_t many = search->points.count / 2 / MAX(field->n_live + 1, 1);
        if (try_birth(search, field, weakest, crowds_next(crowds, i % 2 ? many : 0)))
            return true;
    }
    return false;
}

static void improve(struct mixture_search *search, struct meanfield *field, struct crowds *crowds)
{
    search_climb(search, field, ROUGH, SEARCH_STEPS);
    size_t weakest = drop_clusters(search, field);
    for (size_t left = 2 * search->n_slots; search->n_slots > 1 && left; left--) {
        if (!add_cluster(search, field, weakest, crowds))
            break;
        search_climb(search, field, ROUGH, SEARCH_STEPS);
        if (field->n_live == search->n_slots || !mixture_is_finite(search->mixture))
            weakest = drop_clusters(search, field);
    }
}

void search_improve(struct mixture_search *search, struct meanfield *field)
{
    improve(search, field, crowds_new(search->arena, search->mixture, search->points));
}

/* From n groups of the points, by k-means on their places. */
static void start(struct mixture_search *search, struct meanfield *field, size_t n, size_t attempt,
                  struct data_points placed, uint32_t *groups)
{
    const struct mixture *mixture = search->mixture;
    points_group(mixture, placed, n, attempt, &search->random, groups);
    for (size_t k = 0; k < search->n_slots; k++) {
        cluster_clear(mixture, field->clusters[k]);
        for (size_t first = 0; k < n && first < search->points.count; first += BLOCK) {
            struct data_points points = points_part(search->points, first, BLOCK);
            double weights[BLOCK];
            for (size_t i = 0; i < points.count; i++)
                weights[i] = groups[first + i] == k ? search->scale : 0;
            cluster_gather(mixture, field->clusters[k], points, weights);
        }
    }
    meanfield_refresh(search->stepper, field);
    search_climb(search, field, ROUGH, START_STEPS);
}

/* Clusters that k-means would cut across, such as long ones side by side, take shape if there are
 * components to spare and the columns are made uncorrelated. The largest are then kept. */
static void start_from_more(struct mixture_search *search, struct meanfield *field,
                            struct crowds *crowds, uint32_t *groups)
{
    size_t n = MIN(search->n_slots + SPARE_SLOTS, MIXTURE_MOST_COMPONENTS);
    struct mixture_search roomy =
        search_new(search->arena, search->mixture, n, search->learning, 1);
    struct meanfield many = search_field(&roomy);
    roomy.points = search->points;
    roomy.scale = search->scale;
    start(&roomy, &many, n, 0, points_whiten(search->arena, search->mixture, search->points),
          groups);
    improve(&roomy, &many, crowds);
    search_adopt(search, field, many.n_live, many.clusters);
}

void search_sample(struct mixture_search *search)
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
}

struct meanfield search_widely(struct mixture_search *search)
{
    const struct mixture *mixture = search->mixture;
    uint32_t *groups = NEW(search->arena, uint32_t, search->points.count);
    struct crowds *crowds = crowds_new(search->arena, mixture, search->points);
    struct meanfield best = search_field(search), field = search_field(search);
    for (size_t attempt = 0; attempt < N_STARTS; attempt++) {
        size_t k = search->n_slots;
        if (!mixture_is_finite(mixture)) /* from all its slots, and then from ever fewer */
            start(search, &field, MIN(k, MAX(k >> attempt, 2)), attempt, search->points, groups);
        else if (attempt || k == 1)
            start(search, &field, k, attempt, search->points, groups);
        else
            start_from_more(search, &field, crowds, groups);
        improve(search, &field, crowds);
        if (!attempt || field.elbo > best.elbo)
            swap_fields(&best, &field);
    }
    return best;
}
