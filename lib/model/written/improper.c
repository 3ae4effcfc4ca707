/* Whether a posterior with improper priors has finite mass. This follows each such parameter out to
 * either side, with the others at their best, and estimates the mass out there as Laplace would. */
#include "infer/peak.h"
#include "model/written/pilot.h"
#include "num/vector.h"

enum { N_STEPS = 6, MOST_WALKED = 2 }; /* elements of one parameter */
enum { MOST_CURVED = 300 };            /* coordinates whose whole curvature is worth measuring */

static const double NEGLIGIBLE = 30; /* a fall in log mass */

static double log_volume(const struct pilot *pilot)
{
    double sum = 0;
    for (size_t i = 0; i < pilot->n_leading; i++)
        sum += i == pilot->held ? 0 : log(pilot->map.unit[i]);
    return sum;
}

/* Steps double on a log scale, and otherwise grow tenfold and count as that much more mass. `axis`
 * is how all the coordinates are expected to move as this one moves by its sd, in the map's units.
 */
static bool falls_away(struct pilot *pilot, const struct part *part, size_t i, int side,
                       const double *axis)
{
    struct arena *scratch = arena_new();
    size_t d = pilot->dimension;
    struct affine home = pilot->map;
    pilot->map = affine_copy(scratch, d, home);
    pilot->held = i;
    bool logarithmic = is_bounded(part) && i < pilot->n_leading;
    double sd = axis[i] * home.unit[i];
    double growth = logarithmic ? 2 : 10, distance = logarithmic ? 0.75 : 3 * sd;
    double most = pilot_density(pilot) + log_volume(pilot), mass = most, fall = 0;
    double *last = NEW(scratch, double, d);
    for (size_t k = 0; k < d; k++)
        pilot->map.origin[k] += side * distance / sd * axis[k] * home.unit[k] / growth;
    for (int step = 0; step < N_STEPS && mass > most - NEGLIGIBLE; step++, distance *= growth) {
        pilot->map.origin[i] = home.origin[i] + side * distance;
        double unmoved = pilot_density(pilot);
        vector_copy(d, pilot->map.origin, last);
        for (size_t k = 0; k < d; k++) /* a ridge may go straight on */
            pilot->map.origin[k] += k == i ? 0 : (growth - 1) * (last[k] - home.origin[k]);
        if (!(pilot_density(pilot) > unmoved))
            vector_copy(d, last, pilot->map.origin);
        double next = pilot_climb(pilot) + log_volume(pilot) + (logarithmic ? 0 : step * M_LN10);
        fall = mass - next;
        mass = next;
        most = fmax(most, mass);
    }
    pilot->map = home;
    pilot->held = NO_SLOT;
    arena_free(scratch);
    return fall > 0.7;
}

/* The bell says how the coordinates are correlated. */
static bool falls_along_ridge(struct pilot *pilot, const struct part *part, size_t i, int side,
                              const struct bell *bell)
{
    struct arena *scratch = arena_new();
    size_t d = pilot->dimension;
    double *axis = NEW(scratch, double, d);
    axis[i] = 1;
    metric_apply_transposed(&bell->metric, axis);
    vector_scale(d, 1 / sqrt(vector_dot(d, axis, axis)), axis);
    metric_apply(&bell->metric, axis);
    bool falls = falls_away(pilot, part, i, side, axis);
    arena_free(scratch);
    return falls;
}

static bool is_between_bounds(const struct part *part)
{
    return (part->stage.has >> RESULT_FLOOR & 1) && (part->stage.has >> RESULT_CEILING & 1);
}

/* Move all elements far out at once, and see whether each is pulled back. */
static bool is_pulled_back(struct pilot *pilot, const struct part *part, int side)
{
    const double far = 20, far_in_sds = 1e3;
    size_t n = part->stage.count;
    const double *u = pilot->workspace->slots + part->stage.slots[RESULT_FREE];
    double *x = pilot->x + part->first_coordinate,
           *slopes = pilot->gradient + part->first_coordinate;
    struct arena *scratch = arena_new();
    vector_fill(n, 1, x);
    pilot_density(pilot);
    double *scales = COPY(scratch, double, u, n);
    vector_fill(n, 0, x);
    pilot_density(pilot);
    for (size_t j = 0; j < n; j++) {
        scales[j] -= u[j];
        x[j] = is_bounded(part) ? (side * far - (is_between_bounds(part) ? u[j] : 0)) / scales[j]
                                : side * far_in_sds;
    }
    bool finite = isfinite(pilot_density(pilot)), pulled = true;
    for (size_t j = 0; finite && j < n; j++)
        pulled &=
            is_bounded(part) ? side * slopes[j] / scales[j] < -1e-3 : slopes[j] * x[j] < -1.01;
    vector_fill(n, 0, x);
    arena_free(scratch);
    return pulled;
}

/* A search that has run off to where the density is level finds it level just beside, too. */
static bool has_run_off(const struct pilot *pilot, const struct part *part)
{
    size_t i = part->first_coordinate;
    return is_bounded(part) && i < pilot->n_leading && pilot->map.unit[i] > NEGLIGIBLE / 3;
}

/* Under any prior, the density can grow without limit as a scale goes to zero. The search then ends
 * only where doubles do. */
static bool has_collapsed(const struct pilot *pilot, const struct part *part)
{
    size_t i = part->first_coordinate;
    if (part->kind != PART_PARAMETER || i >= pilot->n_leading)
        return false;
    double mode = pilot->map.origin[i];
    return pilot->map.unit[i] < 1e-14 * fabs(mode) || (is_bounded(part) && mode < log(1e-100));
}

static bool is_confined(struct pilot *pilot, const struct part *part, const struct bell *bell)
{
    bool confined = !has_run_off(pilot, part),
         walks_suffice = part->stage.count == 1 && !is_between_bounds(part);
    for (int side = -1; side <= 1; side += 2) {
        confined = confined && (walks_suffice || is_pulled_back(pilot, part, side));
        for (size_t j = 0; j < MIN(part->stage.count, MOST_WALKED); j++)
            confined =
                confined && falls_along_ridge(pilot, part, part->first_coordinate + j, side, bell);
    }
    return confined;
}

/* Predictors far from zero make ridges too long for a walk that knows only conditional sds. So move
 * to the top by Newton's method, if there is one, and take its normal as the guide. */
static bool find_ridges(struct arena *arena, struct pilot *pilot, struct bell *bell)
{
    if (pilot->dimension > MOST_CURVED)
        return false;
    struct peak peak = peak_find(arena, &pilot->written->model.target, pilot->x);
    for (size_t i = 0; peak.smooth && i < pilot->dimension; i++)
        pilot->map.origin[i] += pilot->map.unit[i] * peak.bell.centre[i];
    *bell = peak.bell;
    return peak.smooth;
}

bool pilot_check_proper(struct pilot *pilot, struct status *status)
{
    const struct written *written = pilot->written;
    struct arena *scratch = arena_new();
    struct bell bell = bell_new(scratch, pilot->dimension, pilot->x);
    bool proper = true;
    for (size_t i = 0; proper && i < written->n_parts; i++) {
        const struct part *part = &written->parts[i];
        if (has_collapsed(pilot, part))
            proper = FAIL_AT(part->clause->statement, status,
                             "the posterior is improper: the model fits the response exactly\n"
                             "give its scale a prior that keeps it from zero, such as a lognormal");
        else if (part->improper && !is_confined(pilot, part, &bell) &&
                 !(find_ridges(scratch, pilot, &bell) && is_confined(pilot, part, &bell)))
            proper =
                FAIL_AT(part->clause->statement, status,
                        "the posterior is improper: neither this prior nor the data confine %s\n"
                        "give it a proper prior, or centre any predictor that is far from zero",
                        part->block->symbol->name);
    }
    arena_free(scratch);
    return proper;
}
