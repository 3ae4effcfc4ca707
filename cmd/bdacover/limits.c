/* The intervals for one count. Most limits are quantiles, which move smoothly with the count: each
 * is extrapolated from the last few, and then one step of Newton's method makes it exact. */
#include "bdacover/parts.h"

#include "num/scalar.h"

/* One limit, for one count after another. */
struct track {
    struct slider law;
    enum tail tail;
    double p;   /* the probability in that tail */
    bool mixed; /* as for mid-p: the law is mixed equally with that of the next shape */
    double shape;
    size_t n_known;
    double known[5]; /* the latest first */
};

static void remember(struct track *track, double x)
{
    for (size_t i = LENGTH(track->known) - 1; i > 0; i--)
        track->known[i] = track->known[i - 1];
    track->known[0] = x;
    track->n_known++;
}

/* NaN until there are enough points. */
static double extrapolate(const struct track *track)
{
    const double *x = track->known;
    return track->n_known < LENGTH(track->known) ? NAN
                                                 : 5 * (x[0] - x[3]) - 10 * (x[1] - x[2]) + x[4];
}

static double top(const struct track *track)
{
    return track->law.bounded ? 1 : INFINITY;
}

static double tail_residual(double x, void *context, double *slope)
{
    struct track *track = context;
    slider_move(&track->law, track->shape, x);
    struct slider *law = &track->law, other = *law;
    if (track->mixed)
        slider_move(&other, track->shape + 1, x);
    double scale = 0.5 / track->p;
    *slope = scale * (law->height + other.height) / slider_spread(law);
    return track->tail == TAIL_LOWER ? scale * (law->below + other.below) - 1
                                     : 1 - scale * (law->above + other.above);
}

static double next_quantile(struct track *track, double shape)
{
    const struct slider *law = &track->law;
    double x = extrapolate(track);
    bool cold =
        !(x > track->known[0] && x < top(track)) || (law->bounded && shape + 2 > law->total);
    if (cold)
        x = slider_quantile(law, shape + 0.5 * track->mixed, track->p, track->tail);
    track->shape = shape;
    if (track->mixed && track->tail == TAIL_LOWER && shape == 0)
        x = 0;
    else if (track->mixed && track->tail == TAIL_UPPER && law->bounded && shape + 1 == law->total)
        x = 1;
    else if (track->mixed || !cold)
        x = scalar_newton(tail_residual, track, 0, top(track), x);
    remember(track, x);
    return x;
}

/* The interval that leaves out this much below, and the rest of both tracks' share above. */
static struct interval split_limits(const struct track *ends, double below)
{
    return (struct interval){
        slider_quantile(&ends->law, ends->shape, below, TAIL_LOWER),
        slider_quantile(&ends->law, ends->shape, 2 * ends->p - below, TAIL_UPPER)};
}

static double density_at(const struct track *track, double x)
{
    struct slider law = {.bounded = track->law.bounded, track->law.total};
    slider_move(&law, track->shape, x);
    return law.height > 0 ? law.height / slider_spread(&law) : 0;
}

static double density_gap(double below, void *context)
{
    struct interval limits = split_limits(context, below);
    return density_at(context, limits.lower) - density_at(context, limits.upper);
}

/* Newton's method for the right mass between equal densities; false if it strays. */
static bool polish_densest(struct track *ends, struct interval *limits)
{
    enum { MOST_STEPS = 6 };
    struct slider *low = &ends[0].law, *high = &ends[1].law;
    for (int i = 0; i < MOST_STEPS; i++) {
        if (!(limits->lower > 0 && limits->lower < limits->upper && limits->upper < top(ends)))
            return false;
        slider_move(low, ends->shape, limits->lower);
        slider_move(high, ends->shape, limits->upper);
        double g_low = low->height / slider_spread(low);
        double g_high = high->height / slider_spread(high);
        double s_low = slider_tilt(low) / slider_spread(low);
        double s_high = slider_tilt(high) / slider_spread(high);
        double excess = low->below + high->above - 2 * ends->p, lean = log(g_low / g_high);
        double determinant = g_high * s_low - g_low * s_high;
        limits->lower -= (g_high * lean - s_high * excess) / determinant;
        limits->upper -= (g_low * lean - s_low * excess) / determinant;
        if (fabs(excess) / ends->p + fabs(lean) < 1e-7)
            return true;
    }
    return false;
}

static struct interval next_densest(struct track *ends, double shape)
{
    double other = ends->law.bounded ? ends->law.total - shape : INFINITY, outside = 2 * ends->p;
    struct interval limits = {extrapolate(&ends[0]), extrapolate(&ends[1])};
    ends->shape = shape;
    if (fmin(shape, other) <= 1)
        limits = split_limits(ends, shape <= other ? 0 : outside);
    else if (!polish_densest(ends, &limits))
        limits = split_limits(ends,
                              scalar_root((struct scalar_function){density_gap, ends}, 0, outside));
    remember(&ends[0], limits.lower);
    remember(&ends[1], limits.upper);
    return limits;
}

static struct interval wald_limits(struct counter counter, double k, double z)
{
    double p = k / counter.size, half = z * sqrt(p * (1 - counter.bounded * p) / counter.size);
    return (struct interval){p - half, p + half};
}

/* The roots of a quadratic, in the form that does not cancel. */
struct interval score_limits(struct counter counter, double k, double z)
{
    double n = counter.size, c = counter.bounded;
    double far = k + z * z / 2 + z * sqrt(k * (1 - c * k / n) + z * z / 4);
    return (struct interval){k > 0 ? k * k / (n * far) : 0,
                             counter.bounded && k == n ? 1 : far / (n + c * z * z)};
}

static struct interval next_limits(const struct method *method, struct counter counter, double k,
                                   double z, struct track *ends)
{
    double shape = k + method->prior[0];
    switch (method->kind) {
    case METHOD_WALD:
        return wald_limits(counter, k, z);
    case METHOD_SCORE:
        return score_limits(counter, k, z);
    case METHOD_ADJUSTED:
        return wald_limits((struct counter){true, counter.size + z * z}, k + z * z / 2, z);
    case METHOD_HPD:
        return next_densest(ends, shape);
    default:
        return (struct interval){next_quantile(&ends[0], shape),
                                 next_quantile(&ends[1], shape + (method->kind == METHOD_EXACT))};
    }
}

void single_limits(const struct coverage_study *study, const struct method *method,
                   struct window window, struct interval *limits)
{
    struct counter counter = study_counter(study);
    double added = method->kind >= METHOD_CENTRAL
                       ? counter.bounded * method->prior[0] + method->prior[1]
                       : counter.bounded;
    struct track ends[2] = {{.law = {.bounded = counter.bounded, counter.size + added},
                             .p = study_tail(study),
                             .mixed = method->kind == METHOD_MID_P}};
    ends[1] = ends[0];
    ends[1].tail = TAIL_UPPER;

    struct interval space = study_space(study);
    bool symmetric = method_is_symmetric(study, method);
    double z = study_z(study);
    for (size_t i = 0; i < window.count; i++) {
        double k = window.first + i, mirror = counter.size - k;
        if (symmetric && mirror < k && mirror >= window.first) {
            struct interval seen = limits[(size_t)mirror - window.first];
            limits[i] = (struct interval){1 - seen.upper, 1 - seen.lower};
            continue;
        }
        limits[i] = study_trim(study, next_limits(method, counter, k, z, ends), space);
        if (method->kind == METHOD_PINNED && k == 0)
            limits[i].lower = 0;
        if (method->kind == METHOD_PINNED && counter.bounded && mirror == 0)
            limits[i].upper = 1;
    }
}
