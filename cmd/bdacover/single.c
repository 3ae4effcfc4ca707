/* Coverage for one count. Between one limit and the next, the counts whose intervals hold theta are
 * a fixed run. The probability of a run rises and then falls with theta, so its infimum is at an
 * end, and its integral has a closed form: one sweep over the limits gives both exactly. */
#include "bdacover/parts.h"

#include "dist/domain.h"

static struct interval *limits_for(struct arena *arena, const struct coverage_study *study,
                                   const struct method *method, struct window window)
{
    struct interval *limits = NEW(arena, struct interval, window.count);
    single_limits(study, method, window, limits);
    return limits;
}

void single_at(struct arena *arena, const struct coverage_study *study, const struct method *method,
               struct points points, struct coverage *out)
{
    struct counter counter = study_counter(study);
    struct window all = counter_window(counter, points_span(points));
    const struct interval *limits = limits_for(arena, study, method, all);
    double *masses = NEW(arena, double, all.count);
    for (size_t i = 0; i < points.count; i++) {
        struct coverage at = {.theta = points.values[i], .baseline = NAN};
        struct window window = counter_masses(counter, at.theta, masses);
        const struct interval *seen = limits + (window.first - all.first);
        for (size_t j = 0; j < window.count; j++) {
            at.coverage += interval_holds(seen[j], at.theta) ? masses[j] : 0;
            at.width += masses[j] > 0 ? masses[j] * (seen[j].upper - seen[j].lower) : 0;
        }
        out[i] = at;
    }
}

/* At shape k, its lower tail is P(count >= k). */
static struct slider count_tail(struct counter counter)
{
    return (struct slider){.bounded = counter.bounded, counter.size + counter.bounded};
}

/* The integral of the lower tail from 0 to x. */
static double tail_integral(const struct slider *tail)
{
    return ((tail->x * tail->total - tail->shape) * tail->below + tail->height) / tail->total;
}

/* The run of counts from `first` up to `end`, as the difference of two tails. */
struct sweep {
    struct slider first, end;
    struct cover_summary summary;
};

/* Move, note the coverage, and return its antiderivative. */
static double visit(struct sweep *sweep, size_t first, size_t end, double theta)
{
    slider_move(&sweep->first, first, theta);
    slider_move(&sweep->end, end, theta);
    double coverage = sweep->first.below - sweep->end.below;
    if (coverage < sweep->summary.min_coverage - SAME_COVERAGE) {
        sweep->summary.min_coverage = first == end ? 0 : fmax(coverage, 0);
        sweep->summary.min_at = theta;
    }
    return tail_integral(&sweep->first) - tail_integral(&sweep->end);
}

static struct cover_summary sweep_limits(struct counter counter, struct window window,
                                         const struct interval *limits, struct interval range)
{
    struct sweep sweep = {
        count_tail(counter), count_tail(counter), {.min_coverage = INFINITY, .min_baseline = NAN}};
    size_t first = 0, end = 0;
    double integral = 0;
    for (double theta = range.lower; theta < range.upper;) {
        while (end < window.count && limits[end].lower <= theta)
            end++;
        while (first < end && limits[first].upper <= theta)
            first++;
        double start = visit(&sweep, window.first + first, window.first + end, theta);
        theta = range.upper;
        if (end < window.count)
            theta = MIN(theta, limits[end].lower);
        if (first < end)
            theta = MIN(theta, limits[first].upper);
        integral += visit(&sweep, window.first + first, window.first + end, theta) - start;
    }
    sweep.summary.mean_coverage = integral / (range.upper - range.lower);
    return sweep.summary;
}

/* The integral of P(count = k) from 0 to theta is a tail, over size + 1 or size. */
static void add_weights(struct counter counter, double theta, double sign, struct window all,
                        double *masses, double *weights)
{
    counter.size += counter.bounded;
    struct window window = counter_masses(counter, theta, masses);
    double beyond = 0;
    for (size_t k = window.first + window.count - 1; k > all.first; k--) {
        beyond += k >= window.first ? masses[k - window.first] : 0;
        if (k - 1 < all.first + all.count)
            weights[k - 1 - all.first] += sign * beyond / counter.size;
    }
}

static double mean_width(struct arena *arena, struct counter counter, struct window window,
                         const struct interval *limits, struct interval range)
{
    enum { GROWTH = 4 }; /* of a window, from one more trial */
    double *masses = NEW(arena, double, window.count + GROWTH);
    double *weights = NEW(arena, double, window.count), total = 0;
    add_weights(counter, range.upper, 1, window, masses, weights);
    add_weights(counter, range.lower, -1, window, masses, weights);
    for (size_t i = 0; i < window.count; i++)
        total += weights[i] > 0 ? weights[i] * (limits[i].upper - limits[i].lower) : 0;
    return total / (range.upper - range.lower);
}

struct cover_summary single_over(struct arena *arena, const struct coverage_study *study,
                                 const struct method *method, struct interval range)
{
    struct counter counter = study_counter(study);
    if (method_is_symmetric(study, method) && range.lower + range.upper == 1)
        range.upper = 0.5;
    struct window window = counter_window(counter, range);
    const struct interval *limits = limits_for(arena, study, method, window);
    struct cover_summary summary = sweep_limits(counter, window, limits, range);
    summary.mean_width = mean_width(arena, counter, window, limits, range);
    return summary;
}
