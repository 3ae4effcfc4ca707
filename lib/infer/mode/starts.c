/* Where a search looks when it knows nothing: at the model's guesses, far around the modes that it
 * has, and along their axes. It works in rounds, which grow finer while the target proves rugged.
 */
#include "infer/mode/search.h"
#include "num/sort.h"
#include "num/vector.h"

#include <math.h>

enum {
    FIRST_GUESSES = 24, /* these double each round */
    MOST_GUESSED_VALUES = 1 << 16,
    N_SCREENED = 2, /* climbs a round: from the highest guesses, ... */
    N_PAIRS = 2, /* ... from guesses as they come, and from far off, each with its mirror image */
    N_AXES = 8,  /* that are scanned in a round */
    N_PROFILES = 4,  /* of those, the ones that are also walked with the rest following */
    FIRST_SCAN = 12, /* points of each kind; they grow fourfold on a rugged axis */
    MOST_SCAN = 3072,
    FEW_AXES_SCAN = 384, /* points that the first scans may share, as they cost little of a run */
    PROFILE_POINTS = 6,
    PROFILE_STEPS = 8,
    PATIENCE = 12 /* climbs without a discovery, for each mode that matters: one as likely as the
                     rest is then missed with a chance of e^-12 */
};

/* Of far starts and scans, in sds of the mode. */
static const double NEAREST = 3, FURTHEST = 1000;

/* A search that must stop has done enough if its last round added less than this to the mass. */
static const double SMALL_SHARE = 0.02;

struct round {
    struct arena *arena;
    struct mode_search *search;
    const struct target *target;
    size_t most_evaluations, least_scan;
    struct random *random;
    struct mode base;
    size_t n_guesses;
    double *guesses; /* rows */
};

size_t mode_search_budget(const struct target *target)
{
    const double rows_in_all = 5e7, least = 500, most = 60000;
    double cost = target_cost(target, target->n_rows);
    return (size_t)fmin(fmax(rows_in_all / cost, least), most);
}

static bool is_spent(const struct round *round)
{
    return round->search->climber.n_evaluations >= round->most_evaluations;
}

static void draw_guesses(struct round *round)
{
    const struct target *target = round->target;
    size_t d = target->dimension, n = round->n_guesses;
    round->guesses = arena_vector(round->arena, n * d);
    for (size_t k = 0; k < n; k++)
        target_scatter(target, 1 + 2 * (double)k / (double)n, round->random,
                       round->guesses + k * d);
    if (target->guesser.improve)
        target->guesser.improve(target->guesser.model, round->base.mvt.centre, n, round->random,
                                round->guesses);
}

/* One coordinate of every guess, in order. */
static double *guessed_values(const struct round *round, size_t axis)
{
    double *values = NEW(round->arena, double, round->n_guesses);
    for (size_t k = 0; k < round->n_guesses; k++)
        values[k] = round->guesses[k * round->target->dimension + axis];
    sort_doubles(round->n_guesses, values);
    return values;
}

/* A mirror image reverses every sign and order, and so finds the twin of a symmetric mode. */
static void climb_pair(struct round *round, const double *middle, double *x)
{
    size_t d = round->target->dimension;
    for (int image = 0; image < 2 && !is_spent(round); image++) {
        mode_search_climb(round->search, x, round->search->count ? &round->base.mvt.metric : NULL);
        vector_scale(d, -1, x);
        vector_axpy(d, 2, middle, x);
    }
}

static void try_guesses(struct round *round)
{
    size_t d = round->target->dimension;
    double *medians = NEW(round->arena, double, d);
    for (size_t i = 0; i < d; i++) {
        double *values = guessed_values(round, i);
        medians[i] = values[round->n_guesses / 2];
        arena_release(values);
    }
    mode_search_screen(round->search, round->n_guesses, round->guesses, N_SCREENED, -INFINITY);
    for (size_t k = 0; k < N_PAIRS; k++)
        climb_pair(round, medians, COPY(round->arena, double, round->guesses + k * d, d));
}

/* The k-th of n distances, which are about evenly spread in their logs. */
static double distance(const struct round *round, size_t k, size_t n)
{
    return NEAREST *
           pow(FURTHEST / NEAREST, ((double)k + random_uniform(round->random)) / (double)n);
}

static size_t count_leading(const struct target *target)
{
    return target->n_unscaled + target->n_coupled + target->n_stepped;
}

static size_t leading_axis(const struct target *target, size_t k)
{
    size_t n_smooth = target->n_unscaled + target->n_coupled;
    return k < n_smooth ? k : target->dimension - 1 - (k - n_smooth);
}

static void try_far_starts(struct round *round)
{
    const struct target *target = round->target;
    size_t d = target->dimension, n = count_leading(target) ? count_leading(target) : d;
    for (size_t k = 0; k < N_PAIRS; k++) {
        double *x = NEW(round->arena, double, d);
        for (size_t i = 0; i < n; i++)
            x[n == d ? i : leading_axis(target, i)] = random_normal(round->random);
        vector_scale(d, distance(round, k, N_PAIRS) / sqrt(vector_dot(d, x, x)), x);
        mvt_place(&round->base.mvt, x);
        climb_pair(round, round->base.mvt.centre, x);
    }
}

/* Through n_near distances on each side of the mode, and n_guessed quantiles of the guesses. */
static size_t walk_axis(struct round *round, struct profile profile, size_t n_near,
                        size_t n_guessed)
{
    const struct mvt *mvt = &round->base.mvt;
    const double *guessed = guessed_values(round, profile.axis);
    double *values = NEW(round->arena, double, 2 * n_near + n_guessed), *next = values;
    for (size_t k = 0; k < 2 * n_near; k++)
        *next++ = mvt->centre[profile.axis] + (k % 2 ? 1 : -1) * mvt->metric.scales[profile.axis] *
                                                  distance(round, k / 2, n_near);
    for (size_t k = 0; k < n_guessed; k++) {
        double place = (double)k / (double)(n_guessed - 1) * (double)(round->n_guesses - 1);
        size_t below = MIN((size_t)place, round->n_guesses - 2);
        *next++ = guessed[below] + (place - (double)below) * (guessed[below + 1] - guessed[below]);
    }
    profile.n_values = (size_t)(next - values);
    profile.values = values;
    sort_doubles(profile.n_values, values);
    return mode_search_profile(round->search, &round->base, &profile);
}

/* A scan finds narrow modes, such as those of a frequency. A profile finds those that need the rest
 * to move too, as when noise stands for what are really differences between groups. Returns whether
 * some axis is rugged, and has yet to be scanned at its finest. */
static bool try_axes(struct round *round, size_t number, size_t *fineness)
{
    const struct target *target = round->target;
    size_t n_leading = count_leading(target), n_scales = target->n_unscaled + target->n_stepped;
    bool unfinished = false;
    for (size_t k = 0; k < MIN(n_leading, N_AXES) && !is_spent(round); k++) {
        size_t which = (number * N_AXES + k) % n_leading, n = FIRST_SCAN << 2 * fineness[which];
        struct profile scan = {leading_axis(target, which), .n_climbs = 2 << fineness[which]};
        size_t n_peaks = walk_axis(round, scan, n / 2, MAX(n, round->least_scan));
        bool rugged = n_peaks > 1 + n / 48 && n < MOST_SCAN;
        fineness[which] += rugged;
        unfinished |= rugged;
    }
    for (size_t k = 0; target->dimension > 1 && k < MIN(n_scales, N_PROFILES) && !is_spent(round);
         k++) {
        size_t which = (number * N_PROFILES + k) % n_scales;
        struct profile profile = {
            leading_axis(target, which < target->n_unscaled ? which : which + target->n_coupled),
            .n_steps = PROFILE_STEPS, .n_climbs = 2};
        walk_axis(round, profile, 0, PROFILE_POINTS);
    }
    return unfinished;
}

void mode_search_widely(struct mode_search *search, size_t budget, struct random *random)
{
    const struct target *target = search->climber.target;
    struct round round = {.search = search,
                          .target = target,
                          .most_evaluations = search->climber.n_evaluations + budget,
                          .least_scan =
                              MIN(budget / 64, FEW_AXES_SCAN) / MAX(count_leading(target), 1),
                          .random = random};
    round.n_guesses = MAX(FIRST_GUESSES, round.least_scan / 2);
    size_t *fineness = NEW(search->arena, size_t, count_leading(target));
    for (size_t number = 0; !is_spent(&round); number++) {
        double before = mode_search_log_total(search);
        round.arena = arena_new();
        round.base = search->count ? search->modes[number % mode_search_count(search)]
                                   : (struct mode){.mvt.centre = (double *)target->centre};
        draw_guesses(&round);
        try_guesses(&round);
        bool rugged = !search->count;
        if (search->count) {
            round.base = search->modes[number % mode_search_count(search)];
            rugged = try_axes(&round, number, fineness);
            try_far_starts(&round);
        }
        arena_free(round.arena);
        size_t n_now = mode_search_count(search);
        search->cut_short =
            number && n_now > 1 && mode_search_log_total(search) > before + SMALL_SHARE;
        size_t patience = search->count > 1 ? PATIENCE * (n_now + 1) : 0;
        if (!rugged && search->n_climbs >= search->last_discovery + patience)
            return;
        if (2 * round.n_guesses * target->dimension <= MOST_GUESSED_VALUES &&
            32 * round.n_guesses < budget)
            round.n_guesses *= 2;
    }
}
