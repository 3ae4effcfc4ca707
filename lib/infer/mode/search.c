#include "infer/mode/search.h"

#include "infer/mode/blur.h"
#include "num/special.h"
#include "num/vector.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_STEPS = 300, MOST_WATCHED = 8, RIDGE_STEPS = 30, MOST_BENDS = 5 };

/* A mode this far below the best in log mass would not be drawn once in a run. Laplace's masses are
 * rougher in more dimensions, so the root of that number is added. */
static const double NEGLIGIBLE_DEPTH = 10;

/* Points with no valley this deep between them are of one mode. Steps make many small ones. */
static const double SMOOTH_VALLEY = 0.01, RIDGE_VALLEY = 0.5, STEPPED_VALLEY = 2;

static const double COARSE = 1e-2; /* what a climb may leave of the height, while only looking */

/* Squared distances in sds: within which Newton's step shows a climb to be bound for a mode, and
 * two modes to be one. */
static const double BOUND_FOR = 0.25, SAME_PLACE = 0.01;

/* A lifted middle must be nearer to both ends than this share of their squared distance, or it has
 * only run to one. */
static const double MOST_OFF_MIDDLE = 0.7;

struct mode_search mode_search_new(struct arena *arena, const struct target *target,
                                   enum mode_rank rank)
{
    struct climber sharp = climber_new(arena, target, target->workspace_new(target->model, arena));
    return (struct mode_search){arena,
                                target->has_false_mode ? climber_blurred(arena, &sharp) : sharp,
                                sharp, rank, .scratch = arena_vector(arena, 2 * target->dimension)};
}

static double merit(enum mode_rank rank, const struct mode *mode)
{
    return rank == RANK_BY_MASS ? mode_log_mass(mode) : mode->height;
}

static int best_first(const void *a, const void *b, void *rank)
{
    double x = merit(*(enum mode_rank *)rank, a), y = merit(*(enum mode_rank *)rank, b);
    return (x < y) - (x > y);
}

void modes_sort(size_t count, struct mode *modes, enum mode_rank rank)
{
    if (count > 1)
        qsort_r(modes, count, sizeof *modes, best_first, &rank);
}

/* The squared distance from a mode, in its sds, of x after Newton's step by any gradient. */
static double distance_from(const struct mode_search *search, const struct mode *mode,
                            const double *x, const double *gradient)
{
    size_t d = mode->mvt.metric.dimension;
    double *z = search->scratch, *step = z + d;
    vector_add_scaled(d, x, -1, mode->mvt.centre, z);
    metric_invert(&mode->mvt.metric, z);
    if (gradient) {
        vector_copy(d, gradient, step);
        metric_apply_transposed(&mode->mvt.metric, step);
        vector_axpy(d, 1, step, z);
    }
    return vector_dot(d, z, z);
}

/* Most climbs end at a known mode, and that is plain well before they get there. */
static bool is_bound_for_known(void *context, const double *x, const double *gradient)
{
    struct mode_search *search = context;
    for (size_t k = 0; k < MIN(search->count, MOST_WATCHED) && !search->arrived; k++)
        search->arrived = distance_from(search, &search->modes[k], x, gradient) < BOUND_FOR;
    return search->arrived;
}

static void place_between(size_t d, const double *a, const double *b, double share, double *x)
{
    vector_add_scaled(d, b, -1, a, x);
    vector_add_scaled(d, a, share, x, x);
}

static bool dips_below(struct mode_search *search, const double *a, const double *b, double floor)
{
    static const double shares[] = {0.5, 0.25, 0.75, 0.1, 0.9};
    for (size_t k = 0; k < LENGTH(shares); k++) {
        place_between(search->climber.target->dimension, a, b, shares[k], search->scratch);
        if (climber_height(&search->climber, search->scratch) < floor)
            return true;
    }
    return false;
}

static double squared_distance(size_t d, const double *a, const double *b, double *scratch)
{
    vector_add_scaled(d, a, -1, b, scratch);
    return vector_dot(d, scratch, scratch);
}

/* Climbs stop anywhere along a level ridge. If it is curved, a way along it is found by lifting the
 * middle of the straight one, and then those of its halves. */
static bool share_a_ridge(struct mode_search *search, const struct metric *metric, const double *a,
                          const double *b, double floor, int n_bends)
{
    size_t d = metric->dimension;
    struct arena *scratch = arena_new();
    double *middle = arena_vector(scratch, d), *room = search->scratch;
    place_between(d, a, b, 0.5, middle);
    struct climb climb = {metric, COARSE, RIDGE_STEPS, NULL, NULL};
    bool shared = climber_climb(&search->climber, &climb, middle).value > floor;
    for (int side = 0; shared && side < 2; side++)
        shared = squared_distance(d, middle, side ? a : b, room) <
                 squared_distance(d, a, b, room) * MOST_OFF_MIDDLE;
    for (int side = 0; shared && side < 2; side++)
        shared = !dips_below(search, middle, side ? a : b, floor) ||
                 (n_bends > 1 &&
                  share_a_ridge(search, metric, middle, side ? a : b, floor, n_bends - 1));
    arena_free(scratch);
    return shared;
}

static bool has_valley(struct mode_search *search, const struct mode *known,
                       const struct mode *mode)
{
    const double *a = known->mvt.centre, *b = mode->mvt.centre;
    double lower = fmin(known->height, mode->height) - 1e-12 * fabs(known->height);
    if (search->climber.target->n_stepped)
        return dips_below(search, a, b, lower - STEPPED_VALLEY);
    return dips_below(search, a, b, lower - SMOOTH_VALLEY) &&
           !(search->rank == RANK_BY_MASS &&
             share_a_ridge(search, &known->mvt.metric, a, b, lower - RIDGE_VALLEY, MOST_BENDS));
}

/* The known mode that this one is, or NULL. Only the nearest is tried. */
static struct mode *find_same(struct mode_search *search, const struct mode *mode)
{
    struct mode *nearest = NULL;
    double least = INFINITY;
    for (struct mode *known = search->modes; known < search->modes + search->count; known++) {
        double distance = distance_from(search, mode, known->mvt.centre, NULL);
        nearest = distance < least ? known : nearest;
        least = fmin(distance, least);
    }
    return nearest && ((least < SAME_PLACE && search->rank == RANK_BY_MASS) ||
                       !has_valley(search, nearest, mode))
               ? nearest
               : NULL;
}

/* The mean curvature of n effects from the first. */
static double effects_curvature(struct mode_search *search, const struct mode *mode, size_t first,
                                size_t n)
{
    const double step = 0.1;
    double *x = search->scratch, fall = 0;
    vector_copy(mode->mvt.metric.dimension, mode->mvt.centre, x);
    for (int side = -1; side <= 1; side += 2) {
        for (size_t i = first; i < first + n; i++)
            x[i] = mode->mvt.centre[i] + side * (i % 2 ? step : -step);
        fall += mode->height - climber_height(&search->climber, x);
    }
    return fall / (step * step * (double)n);
}

/* Whether the density takes no notice of an effect. The blur is level across the kink of a Laplace
 * prior, so it cannot say. */
static bool is_ignored(struct mode_search *search, const struct mode *mode, size_t effect)
{
    const double step = 0.1, none = 1e-10;
    double *x = search->scratch, change = 0;
    vector_copy(mode->mvt.metric.dimension, mode->mvt.centre, x);
    double height = climber_height(&search->sharp, x);
    for (int side = -1; side <= 1; side += 2) {
        x[effect] = mode->mvt.centre[effect] + side * step;
        change += fabs(climber_height(&search->sharp, x) - height);
    }
    return change < none;
}

/* The model has scaled its effects for one mode, and at another they may be far narrower or wider.
 * At a correlation of 1, say, a mode can be the highest and yet hold no mass. False if an effect is
 * ignored: its sd has then been lost in rounding, and the mode is an artefact. */
static bool scale_effects(struct mode_search *search, struct mode *mode)
{
    enum { N_TRIED = 8 };

    const struct target *target = search->climber.target;
    size_t first = target->n_unscaled, n = target->dimension - target->n_stepped - first;
    if (!n)
        return true;
    for (size_t k = 0; k < N_TRIED; k++)
        if (is_ignored(search, mode, first + k * n / N_TRIED))
            return false;
    double curvature = effects_curvature(search, mode, first, n);
    vector_fill(n, isfinite(log(curvature)) ? 1 / sqrt(curvature) : 1,
                mode->mvt.metric.scales + first);
    return true;
}

/* Whether the height jumps on both sides at the least move of some coordinates. */
static bool jumps_both_ways(struct mode_search *search, const struct mode *mode, size_t first,
                            size_t end)
{
    const double nudge = 1e-9, jump = 0.01;
    double *x = search->scratch;
    vector_copy(search->climber.target->dimension, mode->mvt.centre, x);
    for (int side = -1; side <= 1; side += 2) {
        for (size_t i = first; i < end; i++)
            x[i] = mode->mvt.centre[i] + side * nudge * (1 + fabs(mode->mvt.centre[i]));
        if (fabs(climber_height(&search->climber, x) - mode->height) < jump)
            return false;
    }
    return true;
}

/* Such a height is only an error of rounding. A climb seeks those out, as where a covariance is all
 * but singular. Stepped coordinates are tried singly, since each may rightly be beside one step. */
static bool is_noise(struct mode_search *search, const struct mode *mode)
{
    const struct target *target = search->climber.target;
    bool jumps = jumps_both_ways(search, mode, 0, target->n_unscaled);
    for (size_t i = target->dimension - target->n_stepped; !jumps && i < target->dimension; i++)
        jumps = jumps_both_ways(search, mode, i, i + 1);
    return jumps;
}

/* Give a point that a climb has reached an mvt of its own, and finish the climb under that. */
static bool shape(struct mode_search *search, struct mode *mode)
{
    struct climber *climber = &search->climber;
    struct climb climb = {&mode->mvt.metric, COARSE, MOST_STEPS, NULL, NULL};
    double gain = INFINITY;
    for (int round = 0; round < 4 && gain > 0.5; round++) {
        mode_scale(climber, mode);
        if (!scale_effects(search, mode) && search->count)
            return false;
        mode_whiten(climber, mode);
        gain = climber_climb(climber, &climb, mode->mvt.centre).value - mode->height;
        mode->height += gain;
    }
    return true;
}

static bool matters(const struct mode_search *search, const struct mode *mode)
{
    double depth = NEGLIGIBLE_DEPTH + sqrt((double)search->climber.target->dimension);
    return merit(search->rank, mode) >= merit(search->rank, search->modes) - depth;
}

static bool adds_nothing(const struct mode *same, const struct mode *found)
{
    return same && found->height < same->height + 10 * COARSE;
}

static void add(struct mode_search *search, struct mode found)
{
    if (adds_nothing(find_same(search, &found), &found))
        return;
    struct mode mode = {mvt_copy(search->arena, &found.mvt), found.height, false};
    if ((search->rank == RANK_BY_MASS && !shape(search, &mode)) ||
        (search->count && is_noise(search, &mode)))
        return;
    struct mode *same = find_same(search, &mode);

    /* The way to a spike need have no valley, so it must not replace a mode for its height alone.
     */
    if (!isfinite(merit(search->rank, &mode)) || adds_nothing(same, &mode) ||
        (same && merit(search->rank, &mode) < merit(search->rank, same) - 2))
        return;
    if (!same && (!search->count || matters(search, &mode)))
        search->last_discovery = search->n_climbs;
    *(same ? same : PUSH(search->arena, search->modes, search->count)) = mode;
    modes_sort(search->count, search->modes, search->rank);
}

void mode_search_climb(struct mode_search *search, const double *start, const struct metric *metric)
{
    struct arena *scratch = arena_new();
    struct mode found = {.mvt = mvt_new(scratch, search->climber.target->dimension, start)};
    metric = metric ? metric : search->count ? &search->modes->mvt.metric : search->first_metric;
    found.mvt.metric = metric ? *metric : found.mvt.metric;
    struct climb climb = {&found.mvt.metric, COARSE, MOST_STEPS,
                          search->rank == RANK_BY_MASS ? is_bound_for_known : NULL, search};
    search->n_climbs++;
    search->arrived = false;
    struct optimum top = climber_climb(&search->climber, &climb, found.mvt.centre);
    found.height = top.value;

    /* A climb that has stalled on a slope has found no mode, unless it has found nothing better. */
    bool stalled = !top.converged && search->count && top.value < search->modes->height;
    if (isfinite(top.value) && !stalled && (!search->arrived || search->climber.target->n_stepped))
        add(search, found);
    arena_free(scratch);
}

static void climb_highest(struct mode_search *search, size_t n, const double *starts,
                          double *heights, size_t n_climbs, const struct metric *metric)
{
    for (size_t k = 0; n && k < n_climbs; k++) {
        size_t best = 0;
        for (size_t i = 1; i < n; i++)
            best = heights[i] > heights[best] ? i : best;
        if (isinf(heights[best]))
            return;
        heights[best] = -INFINITY;
        mode_search_climb(search, starts + best * search->climber.target->dimension, metric);
    }
}

void mode_search_screen(struct mode_search *search, size_t n, const double *starts, size_t n_climbs,
                        double floor)
{
    struct arena *scratch = arena_new();
    double *heights = NEW(scratch, double, n);
    for (size_t i = 0; i < n; i++) {
        double height =
            climber_height(&search->climber, starts + i * search->climber.target->dimension);
        heights[i] = height > floor ? height : -INFINITY;
    }
    climb_highest(search, n, starts, heights, n_climbs, NULL);
    arena_free(scratch);
}

/* The highest points that a profile has passed, as rows, but for those of known modes. */
struct peaks {
    size_t count, n_kept;
    double *points, *heights;
};

static void keep_peak(const struct mode_search *search, struct peaks *peaks, const double *x,
                      double height)
{
    size_t d = search->climber.target->dimension, lowest = 0;
    for (size_t k = 1; k < peaks->n_kept; k++)
        lowest = peaks->heights[k] < peaks->heights[lowest] ? k : lowest;
    peaks->count++;
    for (size_t k = 0; search->rank == RANK_BY_MASS && k < search->count; k++)
        if (distance_from(search, &search->modes[k], x, NULL) < 1)
            return;
    if (height > peaks->heights[lowest]) {
        peaks->heights[lowest] = height;
        vector_copy(d, x, peaks->points + lowest * d);
    }
}

/* A point is on another hill if it is higher than the one before, or if the slope there leads
 * away. The last of each run of such points is kept. */
static void walk_side(struct mode_search *search, const struct mode *from,
                      const struct profile *profile, int side, struct peaks *peaks)
{
    struct climber *climber = &search->climber;
    size_t d = climber->target->dimension, axis = profile->axis;
    struct arena *scratch = arena_new();
    double *x = COPY(scratch, double, from->mvt.centre, d), *last = COPY(scratch, double, x, d);
    struct metric across = mvt_copy(scratch, &from->mvt).metric;
    across.scales[axis] = 0;
    struct climb climb = {&across, 1, profile->n_steps, NULL, NULL};
    double before = from->height;
    bool was_rising = false;
    for (size_t k = 0; k < profile->n_values; k++) {
        double value = profile->values[side > 0 ? k : profile->n_values - 1 - k];
        if (side * (value - from->mvt.centre[axis]) < from->mvt.metric.scales[axis] / 2)
            continue;
        x[axis] = value;
        double height =
            profile->n_steps ? climber_climb(climber, &climb, x).value : climber_slope(climber, x);
        bool higher = height > before + COARSE;
        if (was_rising && !higher)
            keep_peak(search, peaks, last, before);
        was_rising = higher || (isfinite(height) && side * climber->gradient[axis] > 0);
        before = height;
        if (was_rising)
            vector_copy(d, x, last);
    }
    if (was_rising)
        keep_peak(search, peaks, last, before);
    arena_free(scratch);
}

size_t mode_search_profile(struct mode_search *search, const struct mode *from,
                           const struct profile *profile)
{
    struct arena *scratch = arena_new();
    struct mode base = *from; /* the climbs reorder the modes */
    size_t n = profile->n_climbs;
    struct peaks peaks = {0, n, arena_vector(scratch, n * base.mvt.metric.dimension),
                          arena_vector(scratch, n)};
    vector_fill(n, -INFINITY, peaks.heights);
    for (int side = -1; side <= 1; side += 2)
        walk_side(search, &base, profile, side, &peaks);
    climb_highest(search, n, peaks.points, peaks.heights, n, &base.mvt.metric);
    arena_free(scratch);
    return peaks.count;
}

double mode_search_log_total(const struct mode_search *search)
{
    double total = -INFINITY;
    for (size_t k = 0; k < search->count; k++)
        total = log_add_exp(total, merit(search->rank, &search->modes[k]));
    return total;
}

size_t mode_search_count(const struct mode_search *search)
{
    size_t count = 0;
    while (count < search->count && matters(search, &search->modes[count]))
        count++;
    return count;
}

struct mode_set mode_search_result(const struct mode_search *search)
{
    size_t count = mode_search_count(search);
    return (struct mode_set){MIN(count, MOST_MODES), search->modes,
                             search->cut_short || count > MOST_MODES};
}

struct mode_set modes_at_centre(struct arena *arena, const struct target *target)
{
    struct mode centre = {.mvt = mvt_new(arena, target->dimension, target->centre)};
    return (struct mode_set){1, COPY(arena, struct mode, &centre, 1), false};
}

struct mode_set modes_find(struct arena *arena, const struct target *target, size_t n_starts,
                           const double *starts, struct random *random)
{
    /* A model with jumps of its own has too many modes to list, and those jumps join them. */
    if (target->log_concave || target->jump || target->has_twins ||
        (target->has_false_mode && target->n_unscaled + target->n_stepped == target->dimension))
        return modes_at_centre(arena, target);
    struct mode_search search = mode_search_new(arena, target, RANK_BY_MASS);
    mode_search_climb(&search, target->centre, NULL);
    for (size_t k = 0; k < n_starts; k++)
        mode_search_climb(&search, starts + k * target->dimension, NULL);
    mode_search_widely(&search, mode_search_budget(target), random);
    return mode_search_result(&search);
}

struct mvt_mixture modes_mvt_mixture(struct arena *arena, const struct mode_set *modes, double df)
{
    struct mvt *mvts = NEW(arena, struct mvt, modes->count);
    for (size_t k = 0; k < modes->count; k++) {
        mvts[k] = modes->items[k].mvt;
        mvts[k].df = df;
        mvts[k].log_weight = mode_log_mass(&modes->items[k]) - mode_log_mass(modes->items);
    }
    return (struct mvt_mixture){modes->count, .mvts = mvts};
}
