#include "calc/counts.h"

#include "base/simd.h"
#include "dist/entry.h"
#include "num/vector.h"

/* The mean count, plus or minus Bernstein's bound for a tail of 1e-18. */
static double far_count(struct counter counter, double theta, int side)
{
    double mean = counter.size * theta, variance = counter.bounded ? mean * (1 - theta) : mean;
    double count = round(mean + side * (14.5 + sqrt(196 + 83 * variance)));
    return fmax(0, counter.bounded ? fmin(count, counter.size) : count);
}

bool counter_check(struct counter counter, struct interval range, size_t most,
                   struct status *status)
{
    const double greatest = 1e12;
    if (counter.bounded && (counter.size < 1 || counter.size != floor(counter.size)))
        return MISUSE(status, "the number of trials must be a whole number from 1 up, not %g",
                      counter.size);
    if (!(counter.size > 0))
        return MISUSE(status, "the exposure must be positive, not %g", counter.size);
    if (counter.size > greatest || counter.size * range.upper > greatest)
        return MISUSE(status, "sizes and counts may be at most %g", greatest);
    if (counter_window(counter, range).count > most)
        return MISUSE(status,
                      "this would sum over more than %zu counts\n"
                      "take a smaller -n, or a narrower --range",
                      most - 1);
    return true;
}

struct window counter_window(struct counter counter, struct interval range)
{
    double first = far_count(counter, range.lower, -1), last = far_count(counter, range.upper, 1);
    return (struct window){(size_t)first, (size_t)(last - first) + 1};
}

/* By ratios, outwards from the mode. */
struct window counter_masses(struct counter counter, double theta, double *masses)
{
    struct window window = counter_window(counter, (struct interval){theta, theta});
    double n = counter.size, c = counter.bounded, first = window.first, rest = 1 - c * theta;
    size_t mode = MIN((size_t)((n + c) * theta) - window.first, window.count - 1);
    masses[mode] = 1;
    for (size_t i = mode + 1; i < window.count; i++)
        masses[i] = masses[i - 1] * (theta * (n - c * (first + i - 1)) / (rest * (first + i)));
    for (size_t i = mode; i > 0; i--)
        masses[i - 1] = masses[i] * (rest * (first + i) / (theta * (n - c * (first + i - 1))));
    vector_scale(window.count, 1 / vector_sum(window.count, masses), masses);
    return window;
}

static const struct dist *law_of(const struct slider *slider, double shape, double *arguments)
{
    arguments[0] = shape;
    arguments[1] = slider->bounded ? slider->total - shape : slider->total;
    return slider->bounded ? &dist_beta : &dist_gamma;
}

double slider_quantile(const struct slider *slider, double shape, double p, enum tail tail)
{
    double arguments[DIST_ARGUMENTS];
    const struct dist *law = law_of(slider, shape, arguments);
    return shape <= 0 ? 0 : arguments[1] <= 0 ? 1 : dist_quantile(law, log(p), arguments, tail);
}

static void start_afresh(struct slider *slider, double shape, double x)
{
    double arguments[DIST_ARGUMENTS];
    const struct dist *law = law_of(slider, shape, arguments);
    *slider = (struct slider){.bounded = slider->bounded, slider->total, shape, x};
    if (shape <= 0 || arguments[1] <= 0 || slider_spread(slider) <= 0) {
        slider->below = shape <= 0 || (arguments[1] > 0 && x > 0);
        slider->above = 1 - slider->below;
        return;
    }
    double log_below = dist_log_cdf(law, x, arguments, TAIL_LOWER);
    slider->below = exp(log_below);
    slider->above = -expm1(log_below);
    slider->height = exp(dist_log_density(law, x, arguments, NULL)) * slider_spread(slider);
}

static void shift_mass(struct slider *slider, double gain)
{
    slider->below += gain;
    slider->above -= gain;
    slider->wear += MIN(slider->below, slider->above) + fabs(gain);
}

/* Add one to a shape above 0, at an x inside: equations 8.17.18 and 8.8.5 of the NIST handbook. */
static void slider_raise(struct slider *slider)
{
    double c = slider->bounded, mass = slider->height / (slider->shape * (1 - c * slider->x));
    slider->shape++;
    shift_mass(slider, -mass);
    slider->height = mass * slider->x * (slider->total - c * slider->shape);
}

/* The density g solves spread g' = tilt g, which gives its Taylor series by a recurrence. False,
 * with nothing changed, if the step is too long for that to converge quickly. */
INLINE bool slide(struct slider *slider, double x)
{
    double c = slider->bounded, step = x - slider->x, per_spread = 1 / slider_spread(slider);
    double reach = step * per_spread;
    double linear = reach * slider_tilt(slider), linear_fall = reach * (1 - 2 * c * slider->x);
    double square = -reach * step * (slider->total - c), square_rise = reach * step * c;
    if (!(fabs(reach) < 0.3 && fabs(linear) < 2 && fabs(square) < 1))
        return false;
    double term = 1, previous = 0, ratio = 1, area = 1, per_order = 1;
    for (int order = 2; fabs(term) + fabs(previous) > 1e-16; order++) {
        double next = linear * per_order * term + square * per_order * previous;
        previous = term;
        term = next;
        per_order = 1.0 / order;
        ratio += term;
        area += term * per_order;
        linear -= linear_fall;
        square += square_rise;
    }
    shift_mass(slider, slider->height * reach * area);
    slider->x = x;
    slider->height *= ratio * slider_spread(slider) * per_spread;
    return true;
}

void slider_move(struct slider *slider, double shape, double x)
{
    const double most_wear = 1000, least_height = 1e-200;
    bool usable = slider->height > least_height && (!slider->bounded || shape < slider->total);
    if (usable && fabs(shape - slider->shape - 1) < 1e-9)
        slider_raise(slider);
    else
        usable = usable && shape == slider->shape;
    if (!usable || (x != slider->x && !slide(slider, x)) ||
        slider->wear > most_wear * MIN(slider->below, slider->above))
        start_afresh(slider, shape, x);
}
