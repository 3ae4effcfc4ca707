/* The knots of a baseline hazard, on the scale of log time. */
#include "dist/family/family.h"
#include "formula/parts.h"
#include "lang/constant.h"
#include "num/sort.h"

#include <math.h>

/* At quantiles of the events, but that the last is the end of all follow-up. Ties leave fewer. */
static size_t place_knots(struct frame *frame, const struct observed *response, size_t wanted,
                          double *times)
{
    enum { MOST_BY_DEFAULT = 14 };
    const double *y = response->outcomes->values;
    double *events = NEW(frame->arena, double, frame->n_rows);
    size_t n_events = 0, count = 0;
    for (size_t row = 0; row < frame->n_rows; row++)
        if (y[row] > 0 && (!response->censoring || response->censoring[row] != CENSORED_RIGHT))
            events[n_events++] = y[row];
    sort_doubles(n_events, events);
    wanted = wanted ? wanted : MIN((size_t)cbrt((double)n_events) + 1, MOST_BY_DEFAULT);
    for (size_t k = 0; n_events && k < wanted; k++) {
        times[count] = k + 1 < wanted
                           ? sorted_quantile(n_events, events, (double)k / (double)(wanted - 1))
                           : frame_range(frame, y).upper;
        count += !count || times[count] > times[count - 1];
    }
    arena_release(events);
    return count;
}

static bool learn(struct frame *frame, const struct left_side *side,
                  const struct observed *response, const char *name)
{
    double times[FAMILY_KNOTS];
    struct array given = {.values = times};
    if (side->n_knots && side->knots)
        return FAIL_AT(side->knots, frame->status, "give df or knots, not both");
    if (side->knots
            ? !constant_array(frame->arena, side->knots, &frame->scope, &given, frame->status)
            : side->n_knots && !constant_count(side->n_knots, &frame->scope, 1, FAMILY_KNOTS,
                                               &given.n_columns, frame->status))
        return false;
    size_t count =
        side->knots ? given.n_columns : place_knots(frame, response, given.n_columns, times);
    for (size_t k = 0; side->knots && k < count; k++)
        if (k == FAMILY_KNOTS || !(given.values[k] > (k ? given.values[k - 1] : 0)) ||
            isinf(given.values[k]))
            return FAIL_AT(side->knots, frame->status,
                           "the knots must be at most %d positive times, which increase",
                           FAMILY_KNOTS);
    fitted_constants_keep_numbers(frame->fitted_constants, name, count, given.values);
    return count || FAIL_AT(*side->outcomes, frame->status, "no row has an event after time 0");
}

bool baseline_build(struct frame *frame, const struct left_side *side, struct observed *response)
{
    const char *name = text_format(frame->arena, "knots of %s", response->outcomes->name);
    if (frame_earlier(frame) ? !frame_keep_for_whole(frame, name, &(struct strings){0})
                             : !learn(frame, side, response, name))
        return false;
    double *knots = fitted_constants_recall_list(frame->fitted_constants, name, &response->n_knots,
                                                 frame->status);
    if (!knots || !response->n_knots || response->n_knots > FAMILY_KNOTS)
        return fitted_constants_damaged(name, frame->status);
    for (size_t k = 0; k < response->n_knots; k++)
        knots[k] = log(knots[k]);
    response->knots = knots;
    return true;
}
