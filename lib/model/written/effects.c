/* The part of the search that concerns parameters with stand-ins. */
#include "model/written/pilot.h"

#include "num/special.h"
#include "num/vector.h"

#include <float.h>

enum { MOST_COLOURS = 16 };

/* Match a stand-in to a slope and a curvature at the free value u. */
static void match_stand_in(enum stand_in kind, double u, double slope, double curvature,
                           double *first, double *second)
{
    if (!(curvature > 0 && isfinite(curvature + slope)))
        return;
    if (kind == STAND_IN_NORMAL) {
        *first = curvature;
        *second = slope + curvature * u;
    } else if (kind == STAND_IN_BETA) {
        *first = fmax(curvature / inv_logit(-u) + slope, 0);
        *second = fmax(curvature / inv_logit(u) - slope, 0);
    } else {
        double sign = kind == STAND_IN_GAMMA ? 1 : -1;
        *first = fmax(curvature + sign * slope, 0);
        *second = curvature * exp(-sign * u);
    }
}

/* Measure how all that depends on a parameter pulls on its elements. Neighbours are moved at
 * different times, since the likelihood may see only their differences. */
static void fit_stand_in(struct pilot *pilot, const struct part *part, double step)
{
    struct workspace *workspace = pilot->workspace;
    struct arena *scratch = arena_new();
    size_t n = part->stage.count, colours = MIN(n, MOST_COLOURS);
    const double *u = workspace->slots + part->stage.slots[RESULT_FREE];
    double *x = pilot->x + part->first_coordinate,
           *slope = pilot->gradient + part->first_coordinate;
    double(*seen)[2][2] = arena_alloc(scratch, n, sizeof *seen); /* each side's u and slope */
    pilot_density(pilot);                                        /* for the values that are held */
    workspace->ignored = part;
    for (size_t pass = 0; pass < 2 * colours; pass++) {
        for (size_t j = pass / 2; j < n; j += colours)
            x[j] = pass % 2 ? step : -step;
        pilot_density(pilot);
        for (size_t j = pass / 2; j < n; j += colours) {
            seen[j][pass % 2][0] = u[j];
            seen[j][pass % 2][1] = slope[j];
            x[j] = 0;
        }
    }
    workspace->ignored = NULL;
    double widest = 0;
    for (size_t j = 0; j < n; j++)
        widest = fmax(widest, seen[j][1][0] - seen[j][0][0]);
    /* Under a tiny shape, a step in z is a leap in u, over which the stand-in is far from linear.
     */
    if (part->stand_in != STAND_IN_NORMAL && widest > 1 && isfinite(widest)) {
        arena_free(scratch);
        fit_stand_in(pilot, part, step * 0.1 / widest);
        return;
    }
    double *stand_in = workspace->slots + part->stand_in_slot;
    for (size_t j = 0; j < n; j++) {
        const double *low = seen[j][0], *high = seen[j][1];
        double scale = (high[0] - low[0]) / (2 * step);
        match_stand_in(part->stand_in, (low[0] + high[0]) / 2, (low[1] + high[1]) / (2 * scale),
                       (low[1] - high[1]) / (2 * step * scale * scale), stand_in + j,
                       stand_in + n + j);
        pilot->map.origin[part->first_coordinate + j] = 0;
        pilot->map.unit[part->first_coordinate + j] = 1;
    }
    vector_copy(2 * n, stand_in, pilot->written->blank + part->stand_in_slot);
    arena_free(scratch);
}

double pilot_refit(struct pilot *pilot, double top)
{
    struct written *written = pilot->written;
    struct arena *scratch = arena_new();
    double *blank = COPY(scratch, double, written->blank, written->n_slots);
    double *origin = COPY(scratch, double, pilot->map.origin, pilot->dimension);
    bool any = false;
    for (size_t i = written->n_parts; i--;) {
        any |= written->parts[i].stand_in != STAND_IN_NONE;
        if (written->parts[i].stand_in)
            fit_stand_in(pilot, &written->parts[i], 0.05);
    }
    double found = any ? pilot_climb(pilot) : top;
    if (!isfinite(found)) {
        vector_copy(written->n_slots, blank, written->blank);
        vector_copy(written->n_slots, blank, pilot->workspace->slots);
        vector_copy(pilot->dimension, origin, pilot->map.origin);
    }
    arena_free(scratch);
    return isfinite(found) ? found : top;
}

static bool holds_effects(const struct part *part)
{
    return part->stand_in && part->stage.count > 1;
}

double pilot_log_width(struct pilot *pilot, double top)
{
    const double step = 0.1;
    const struct written *written = pilot->written;
    double sum = 0;
    for (const struct part *part = written->parts; part < written->parts + written->n_parts;
         part++) {
        if (!holds_effects(part))
            continue;
        size_t n = part->stage.count;
        double *x = pilot->x + part->first_coordinate;
        for (size_t j = 0; j < n; j++)
            x[j] = j % 2 ? step : -step;
        double fall = 2 * top - pilot_density(pilot);
        vector_scale(n, -1, x);
        fall -= pilot_density(pilot);
        vector_fill(n, 0, x);
        double curvature = fall / (step * step * (double)n);
        sum -= curvature > 1 && isfinite(curvature) ? (double)n * log(curvature) / 2 : 0;
    }
    return sum;
}

static double log_dispersion(struct pilot *pilot)
{
    const struct written *written = pilot->written;
    const double *slots = pilot->workspace->slots;
    double sum = 0;
    slots_from_point(pilot->workspace, pilot->map, pilot->x, false);
    for (const struct part *part = written->parts; part < written->parts + written->n_parts; part++)
        if (holds_effects(part))
            sum += log(DBL_MIN +
                       vector_variance(part->stage.count, slots + part->stage.slots[RESULT_FREE])) /
                   2;
    return sum;
}

bool pilot_unpool(struct pilot *pilot, const struct part *part)
{
    const double leap = 12;
    if (part->kind != PART_PARAMETER || part->stage.count > 1 || !is_bounded(part))
        return false;
    double *origin = &pilot->map.origin[part->first_coordinate], home = *origin;
    double pooled = log_dispersion(pilot);
    for (int side = -1; side <= 1; side += 2) {
        *origin = home + side * leap;
        if (log_dispersion(pilot) > pooled + 1) {
            pilot->held = part->first_coordinate;
            pilot_climb(pilot);
            pilot->held = NO_SLOT;
            return true;
        }
    }
    *origin = home;
    return false;
}
