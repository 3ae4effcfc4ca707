/* The trapezoidal rule, whose error falls exponentially with its step (Trefethen and Weideman
 * 2014). Its nodes lie one sd apart at the peak, and spread out as sinh does, to reach heavy tails.
 */
#include "num/trapezoid.h"

#include "base/arena.h"
#include "base/simd.h"
#include "num/special.h"
#include "num/vector.h"

enum {
    MOST_ROUNDS = 16, /* of the search for a peak; enough for any sd from 1e-12 to 1e12 */
    MOST_HALVINGS = 3,
    STRAIGHT = 5, /* sds, within which the nodes are about evenly spaced */
    FARTHEST = 50 /* steps, which is 50,000 sds */
};

static const double NEGLIGIBLE = 1e-6; /* share of a sum, below which a tail ends */
static const double AGREEMENT = 0.1;   /* of two rules; their mean errs by at most its square */

struct peak {
    double centre, width;
    double best, top;    /* the highest point so far, and the log there */
    bool settled, ended; /* its search is over; and so is the tail that is being summed */
};

/* The line on which the inner peak lies, as the outer coordinate moves. */
struct ridge {
    double outer, inner, slope;
    double height; /* of the inner integral at that point */
};

/* The integration over one coordinate, of the integrals over those after it. */
struct axis {
    const struct integrands *integrands;
    struct axis *inner; /* or NULL */
    double *x, *own;    /* all the coordinates, and this one */
    struct peak *peaks;
    struct ridge *ridges;
    double *logs, *below, *above, *sums, *midpoints;
};

static void integrate(const struct axis *axis, double *logs);

/* Each inner integration starts where those before it suggest. */
static void integrate_inner(const struct axis *axis, double *logs)
{
    const double lowest = 10; /* below the top, where an inner peak may not have been found */
    const struct axis *inner = axis->inner;
    size_t n = axis->integrands->count;
    for (size_t i = 0; i < n; i++) {
        const struct ridge *ridge = &axis->ridges[i];
        inner->own[i] = ridge->inner + ridge->slope * (axis->own[i] - ridge->outer);
    }
    integrate(inner, logs);
    for (size_t i = 0; i < n; i++) {
        struct ridge *ridge = &axis->ridges[i];
        double run = axis->own[i] - ridge->outer, centre = inner->peaks[i].centre;
        if (run == 0)
            *ridge = (struct ridge){ridge->outer, centre, ridge->slope, logs[i]};
        else if (logs[i] > ridge->height - lowest && fabs(run) > axis->peaks[i].width / 2)
            ridge->slope = (centre - ridge->inner) / run;
    }
}

/* At so many widths from each centre. */
static void probe(const struct axis *axis, double offset, double *logs)
{
    const struct integrands *f = axis->integrands;
    for (size_t i = 0; i < f->count; i++) {
        const struct peak *peak = &axis->peaks[i];
        axis->own[i] = peak->centre + (peak->ended ? 0 : offset * peak->width);
    }
    if (axis->inner)
        integrate_inner(axis, logs);
    else
        f->evaluate(f->context, axis->x, logs);
    for (size_t i = 0; i < f->count; i++)
        logs[i] = logs[i] < INFINITY ? logs[i] : -INFINITY;
}

/* A step of Newton's method, from the logs at the centre and one width to each side. The peak is
 * settled once those lie near it, and about one sd apart. */
static void approach(struct peak *peak, double below, double at, double above)
{
    const double near = 4, most_change = 30;
    if (at < peak->top - 1) { /* the last step went too far */
        peak->centre = (peak->centre + 3 * peak->best) / 4;
        return;
    }
    double drop = 2 * at - below - above, slope = (above - below) / 2;
    peak->best = peak->centre;
    peak->top = at;
    if (!isfinite(drop)) {
        peak->width /= near;
        peak->settled = at == -INFINITY;
        return;
    }
    /* Where the log is all but straight, as in an exponential tail, its slope sets the scale. */
    double sd = 1 / sqrt(MAX(fabs(drop), MIN(slope * slope / near, 1))); /* in widths */
    double shift = drop > 0 ? slope / drop : copysign(near, slope);
    bool far = MAX(below, above) > at + near;
    peak->settled = !far && sd > 0.5 && sd < 2;
    if (far || peak->settled)
        peak->centre += peak->width * (far ? shift : MAX(MIN(shift, 2), -2));
    peak->width *= MAX(MIN(sd, most_change), 1 / most_change);
}

static void probe_three(const struct axis *axis)
{
    probe(axis, 0, axis->logs);
    probe(axis, -1, axis->below);
    probe(axis, 1, axis->above);
}

static void find_peaks(const struct axis *axis)
{
    struct peak *peaks = axis->peaks;
    size_t n = axis->integrands->count;
    bool settled = false;
    for (size_t round = 0; round < MOST_ROUNDS && !settled; round++) {
        probe_three(axis);
        settled = true;
        for (size_t i = 0; i < n; i++) {
            if (!peaks[i].settled)
                approach(&peaks[i], axis->below[i], axis->logs[i], axis->above[i]);
            settled &= peaks[i].settled;
        }
    }
    for (size_t i = 0; !settled && i < n; i++)
        peaks[i].centre = peaks[i].settled ? peaks[i].centre : peaks[i].best;
}

/* Add a node's terms to `sums`, and say whether any tail goes on. */
static bool add_node(const struct axis *axis, int side, double weight, double *sums)
{
    double *terms = axis->logs;
    struct peak *peaks = axis->peaks;
    size_t n = axis->integrands->count;
    SIMD
    for (size_t i = 0; i < n; i++)
        terms[i] = weight * exp_bounded(terms[i] - peaks[i].top);
    bool ended = true;
    for (size_t i = 0; i < n; i++) {
        sums[i] += peaks[i].ended ? 0 : terms[i];
        bool beyond = side * (axis->own[i] - peaks[i].best) > 0;
        ended &= peaks[i].ended |= beyond && !(terms[i] > NEGLIGIBLE * axis->sums[i]);
    }
    return !ended;
}

/* The rule whose nodes are `start` plus multiples of `step`, relative to each peak. */
static void add_rule(const struct axis *axis, double start, double step, double *sums)
{
    vector_fill(axis->integrands->count, 0, sums);
    for (int side = 1; side >= -1; side -= 2) {
        bool going = true;
        for (int j = side > 0 ? 0 : -1; going && fabs(j * step) < FARTHEST; j += side) {
            double t = (start + j * step) / STRAIGHT;
            probe(axis, STRAIGHT * sinh(t), axis->logs);
            going = add_node(axis, side, step * cosh(t), sums);
        }
        for (size_t i = 0; i < axis->integrands->count; i++)
            axis->peaks[i].ended = false;
    }
}

static void sum_nodes(const struct axis *axis, double *logs)
{
    size_t n = axis->integrands->count;
    double step = 2, *sums = axis->sums;
    add_rule(axis, 0, step, sums);
    bool agree = false;
    for (size_t halvings = 0; halvings < MOST_HALVINGS && !agree; halvings++, step /= 2) {
        add_rule(axis, step / 2, step, axis->midpoints);
        agree = true;
        for (size_t i = 0; i < n; i++) {
            double mean = (sums[i] + axis->midpoints[i]) / 2;
            agree &= !(fabs(sums[i] - mean) > AGREEMENT * mean);
            sums[i] = mean;
        }
    }
    for (size_t i = 0; i < n; i++) {
        const struct peak *peak = &axis->peaks[i];
        logs[i] = peak->top > -INFINITY ? peak->top + log(peak->width * sums[i]) : -INFINITY;
    }
}

static void sum_normals(const struct axis *axis, double *logs)
{
    probe_three(axis);
    for (size_t i = 0; i < axis->integrands->count; i++) {
        double at = axis->logs[i], drop = 2 * at - axis->below[i] - axis->above[i];
        double slope = (axis->above[i] - axis->below[i]) / 2;
        logs[i] = at + (slope * slope / drop - log(drop)) / 2 + LOG_SQRT_2PI;
    }
}

static void integrate(const struct axis *axis, double *logs)
{
    for (size_t i = 0; i < axis->integrands->count; i++) {
        double last = axis->peaks[i].settled ? axis->peaks[i].width : 1;
        axis->peaks[i] = (struct peak){axis->own[i], last, axis->own[i], .top = -INFINITY};
        if (axis->inner)
            axis->ridges[i] = (struct ridge){axis->own[i], .inner = axis->inner->own[i]};
    }
    if (axis->integrands->normal) {
        sum_normals(axis, logs);
        return;
    }
    find_peaks(axis);
    sum_nodes(axis, logs);
}

void trapezoid_integrate(const struct integrands *integrands, double *x, double *logs)
{
    struct arena *scratch = arena_new();
    struct axis axes[TRAPEZOID_MOST_DIMENSIONS];
    size_t n = integrands->count;
    for (size_t d = 0; d < integrands->dimension; d++) {
        double *room = NEW(scratch, double, 5 * n);
        axes[d] = (struct axis){integrands,
                                d + 1 < integrands->dimension ? &axes[d + 1] : NULL,
                                x,
                                x + d * n,
                                NEW(scratch, struct peak, n),
                                NEW(scratch, struct ridge, n),
                                room,
                                room + n,
                                room + 2 * n,
                                room + 3 * n,
                                room + 4 * n};
    }
    if (integrands->dimension)
        integrate(axes, logs);
    arena_free(scratch);
}
