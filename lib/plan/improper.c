/* Whether a posterior with improper priors has finite mass. This follows each such parameter out to
 * either side, with the others at their best, and estimates the mass out there as Laplace would. */
#include "infer/mode/laplace.h"
#include "num/vector.h"
#include "plan/search.h"

enum { N_STEPS = 6, MOST_WALKED = 2 }; /* elements of one parameter */
enum { MOST_CURVED = 300 };            /* coordinates whose whole curvature is worth measuring */

static const double NEGLIGIBLE = 30, CLEAR_FALL = 0.7, CLEAR_RISE = 1; /* in log mass */

/* Steps double on a log scale, and otherwise grow tenfold and count as that much more mass. The
 * metric says how the other coordinates are expected to follow. */
static bool falls_away(struct pilot *pilot, const struct op *op, size_t i, int side,
                       const struct metric *metric)
{
    struct arena *scratch = arena_new();
    size_t d = pilot->dimension;
    struct station home = pilot_station(scratch, pilot);
    const double *origin = home.mode.mvt.centre;
    double *x = pilot->mode.mvt.centre, *last = NEW(scratch, double, d);
    pilot->mode.mvt.metric.scales[i] = 0;
    if (pilot->spiking != NONE)
        pilot->mode.mvt.metric.scales[pilot->spiking] = 0;
    bool logarithmic = op_is_bounded(op) && op->coordinates == COORDINATES_SCALAR;
    metric_aim(metric, i, last);
    double sd = last[i], growth = logarithmic ? 2 : 10, distance = logarithmic ? 0.75 : 3 * sd;
    double most = climber_height(&pilot->climber, x) + pilot_log_volume(pilot), mass = most,
           fall = 0;
    vector_axpy(d, side * distance / sd / growth, last, x);
    for (int step = 0; step < N_STEPS && mass > most - NEGLIGIBLE; step++, distance *= growth) {
        x[i] = origin[i] + side * distance;
        double unmoved = pilot_density(pilot);
        vector_copy(d, x, last);
        for (size_t k = 0; k < d; k++) /* a ridge may go straight on */
            x[k] += k == i ? 0 : (growth - 1) * (last[k] - origin[k]);
        if (!(pilot_density(pilot) > unmoved))
            vector_copy(d, last, x);
        double next =
            pilot_climb(pilot) + pilot_log_volume(pilot) + (logarithmic ? 0 : step * M_LN10);
        if (!isfinite(next) && fall < -CLEAR_RISE)
            break; /* a level stretch that ends only where doubles do */
        fall = mass - next;
        mass = next;
        most = fmax(most, mass);
    }
    pilot_return(pilot, &home);
    arena_free(scratch);
    return fall > CLEAR_FALL;
}

static bool is_between_bounds(const struct op *op)
{
    return op->has_floor && op->has_ceiling;
}

/* Move all elements far out at once, and see whether each is pulled back. */
static bool is_pulled_back(struct pilot *pilot, const struct op *op, int side)
{
    const double far = 20, far_in_sds = 1e3;
    size_t n = op->count;
    const double *u = pilot->work->state.values + op->free;
    double *x = pilot->x + op->coordinate, *slopes = pilot->gradient + op->coordinate;
    struct arena *scratch = arena_new();
    vector_fill(n, 1, x);
    pilot_density(pilot);
    double *scales = COPY(scratch, double, u, n);
    vector_fill(n, 0, x);
    pilot_density(pilot);
    for (size_t j = 0; j < n; j++) {
        scales[j] -= u[j];
        x[j] = op_is_bounded(op) ? (side * far - (is_between_bounds(op) ? u[j] : 0)) / scales[j]
                                 : side * far_in_sds;
    }
    bool finite = isfinite(pilot_density(pilot)), pulled = true;
    for (size_t j = 0; finite && j < n; j++)
        pulled &=
            op_is_bounded(op) ? side * slopes[j] / scales[j] < -1e-3 : slopes[j] * x[j] < -1.01;
    vector_fill(n, 0, x);
    arena_free(scratch);
    return pulled;
}

/* A search that has run off to where the density is level finds it level just beside, too. */
static bool has_run_off(const struct pilot *pilot, const struct op *op)
{
    size_t i = op->coordinate;
    return op_is_bounded(op) && op->coordinates == COORDINATES_SCALAR &&
           pilot->mode.mvt.metric.scales[i] > NEGLIGIBLE / 3;
}

bool pilot_has_endless_tail(struct pilot *pilot, const struct op *op, int side)
{
    const double far[] = {9, 11};
    double heights[LENGTH(far)],
        unit = pilot->plan->unit[op->z] * pilot->mode.mvt.metric.scales[op->coordinate];
    for (size_t i = 0; i < LENGTH(far); i++) {
        pilot->x[op->coordinate] = side * far[i] / unit;
        heights[i] = pilot_density(pilot);
    }
    pilot->x[op->coordinate] = 0;
    return isfinite(heights[1]) && heights[1] > heights[0] - 1e-3;
}

/* With the coefficients following it by themselves. A guess says that it has such a unit. */
static bool is_log_scale(const struct pilot *pilot, const struct op *op)
{
    return pilot->plan->latent && op->coordinates == COORDINATES_SCALAR &&
           (op->unit || op_is_bounded(op));
}

static bool is_confined(struct pilot *pilot, const struct op *op, const struct mvt *mvt)
{
    bool confined = !has_run_off(pilot, op),
         walks_suffice = op->count == 1 && !is_between_bounds(op);
    for (int side = -1; side <= 1; side += 2) {
        confined =
            confined && !(is_log_scale(pilot, op) && pilot_has_endless_tail(pilot, op, side));
        confined = confined && (walks_suffice || is_pulled_back(pilot, op, side));
        for (size_t j = 0; j < MIN(op->count, MOST_WALKED); j++)
            confined = confined && falls_away(pilot, op, op->coordinate + j, side, &mvt->metric);
    }
    return confined;
}

/* Predictors far from zero make ridges too long for a walk that knows only conditional sds. So move
 * to the top by Newton's method, if there is one, and take its normal as the guide. */
static bool find_ridges(struct arena *arena, struct pilot *pilot, struct mvt *mvt)
{
    if (pilot->dimension > MOST_CURVED || pilot->spiking != NONE)
        return false;
    struct mode top = pilot_station(arena, pilot).mode;
    laplace_refine(arena, pilot->plan->target, &top);
    if (top.smooth)
        vector_copy(pilot->dimension, top.mvt.centre, pilot->mode.mvt.centre);
    *mvt = top.mvt;
    return top.smooth;
}

bool pilot_check_proper(struct pilot *pilot, struct status *status)
{
    struct arena *scratch = arena_new();
    struct mvt mvt = mvt_copy(scratch, &pilot->mode.mvt);
    const struct op *loose = NULL;
    EACH_OP(op, pilot->graph)
        if (!loose && op->improper && !is_confined(pilot, op, &mvt) &&
            !(find_ridges(scratch, pilot, &mvt) && is_confined(pilot, op, &mvt)))
            loose = op;
    arena_free(scratch);
    return !loose ||
           FAIL_AT(loose, status,
                   "the posterior is improper: neither this prior nor the data confine %s\n"
                   "give it a proper prior, or centre any predictor that is far from zero",
                   loose->name);
}
