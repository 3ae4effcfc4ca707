#include "formula/clock.h"

#include "io/date.h"
#include "num/sort.h"

#include <math.h>
#include <string.h>

static const double EXACT = 1e-6;   /* of a step: the error of arithmetic */
static const double ROUNDED = 0.05; /* as of twelfths that are written with two decimals */
static const double UNEVEN = 0.15;  /* as of weekly readings that are a day early or late */

enum {
    SHORTEST_MONTH = 21, /* days, between monthly readings that are uneven */
    MOST_STEPS = 20      /* in the median gap; any decimals have a common divisor finer than that */
};

static double distance(const struct clock *clock, double from, double to)
{
    return clock->calendar ? date_months_between(from, to) : to - from;
}

bool clock_count(const struct clock *clock, double from, double to, double *count)
{
    double steps = distance(clock, from, to) / clock->step;
    *count = round(steps);
    return fabs(steps - *count) <= clock->slack + EXACT;
}

const char *clock_text(struct arena *arena, const struct clock *clock)
{
    return text_format(arena, "%.6g%s", clock->step,
                       !clock->calendar   ? ""
                       : clock->step == 1 ? " month"
                                          : " months");
}

/* Those within each series, in increasing order. Series need not share a phase. */
struct gaps {
    size_t count;
    double *items;
};

static struct gaps gaps_of(struct arena *arena, const struct time_term *term, bool calendar)
{
    struct gaps gaps = {0, NEW(arena, double, term->n_points)};
    for (size_t i = 1; i < term->n_points; i++)
        if (term->gaps[i] > 0)
            gaps.items[gaps.count++] =
                distance(&(struct clock){.calendar = calendar}, term->times[i - 1], term->times[i]);
    sort_doubles(gaps.count, gaps.items);
    return gaps;
}

/* The mean length of a step that is about `rough`. The short gaps tell how to count the long. */
static double mean_step(struct gaps gaps, double rough)
{
    double length = 0, n_steps = 0;
    for (size_t i = 0; i < gaps.count; i++) {
        n_steps += round(gaps.items[i] / (i ? length / n_steps : rough));
        length += gaps.items[i];
    }
    return length / n_steps;
}

/* Euclid's algorithm, on the nearest whole numbers. */
static double common_divisor(struct gaps gaps)
{
    double divisor = 0;
    for (size_t i = 0; i < gaps.count; i++) {
        double other = round(gaps.items[i]);
        while (other > 0) {
            double rest = fmod(divisor, other);
            divisor = other;
            other = rest;
        }
    }
    return fmax(divisor, 1);
}

/* Whether the gaps miss multiples of this step by about `usual` at most, as a share of it, and none
 * by twice that. The clock then takes the step. */
static bool try_step(struct gaps gaps, bool calendar, double step, double usual,
                     struct clock *clock)
{
    double worst = 0, squares = 0;
    for (size_t i = 0; i < gaps.count; i++) {
        double miss = fabs(gaps.items[i] / step - fmax(round(gaps.items[i] / step), 1));
        worst = fmax(worst, miss);
        squares += miss * miss;
    }
    bool whole = step == round(step);
    *clock = (struct clock){calendar, step,
                            worst > ROUNDED           ? 2 * usual
                            : worst > EXACT || !whole ? ROUNDED
                                                      : 0};
    return worst <= 2 * usual && squares <= (double)gaps.count * usual * usual;
}

/* From the most regular reading of the times to the least. */
static bool find_clock(struct arena *arena, const struct time_term *term, bool dates,
                       struct clock *clock)
{
    struct gaps gaps = gaps_of(arena, term, false);
    struct gaps months = dates ? gaps_of(arena, term, true) : gaps;
    double least = gaps.items[0], median = gaps.items[gaps.count / 2];
    double step = mean_step(gaps, least), n_months = common_divisor(months);
    if ((dates && try_step(months, true, n_months, EXACT, clock)) ||
        try_step(gaps, false, step, EXACT, clock) ||
        (dates && try_step(months, true, n_months, UNEVEN / n_months, clock)) ||
        try_step(gaps, false, step, UNEVEN, clock) ||
        try_step(gaps, false, common_divisor(gaps), EXACT, clock))
        return true;
    for (size_t parts = 2; median * (double)parts <= MOST_STEPS * least; parts++)
        if (try_step(gaps, false, mean_step(gaps, least / (double)parts), EXACT, clock))
            return true;
    return false;
}

bool clock_has_dates(struct arena *arena, const struct frame *frame, const struct node *time)
{
    ptrdiff_t column = frame_find(frame, time);
    struct labels labels;
    if (column < 0 ||
        !table_labels(arena, frame->table, (size_t)column, &labels, &(struct status){0}))
        return false;
    for (size_t k = 0; k < labels.levels.count; k++)
        if (!date_parse(labels.levels.items[k], strlen(labels.levels.items[k]), &(double){0}))
            return false;
    return true;
}

/* Whether the times are dates, and far enough apart to be counted in months. */
static bool may_be_months(struct arena *arena, const struct frame *frame, const struct node *time,
                          const struct time_term *term)
{
    for (size_t i = 0; i < term->n_points; i++)
        if (term->gaps[i] > 0 && term->gaps[i] < SHORTEST_MONTH)
            return false;
    return clock_has_dates(arena, frame, time);
}

static const char *constant_name(struct frame *frame, const struct time_term *term, bool calendar)
{
    return text_format(frame->arena, "%s of %s", calendar ? "months" : "step", term->name);
}

static bool recall_clock(struct frame *frame, const struct fitted_constants *fitted_constants,
                         const struct time_term *term, struct clock *clock)
{
    bool calendar = fitted_constants_has(fitted_constants, constant_name(frame, term, true));
    const char *name = constant_name(frame, term, calendar);
    const double *kept = fitted_constants_recall_numbers(fitted_constants, name, 2, frame->status);
    if (!kept || !(kept[0] > 0))
        return fitted_constants_damaged(name, frame->status);
    *clock = (struct clock){calendar, kept[0], kept[1]};
    return true;
}

static bool choose_clock(struct frame *frame, const struct node *time, const struct time_term *term,
                         struct clock *clock)
{
    struct arena *scratch = arena_new();
    bool found = find_clock(scratch, term, may_be_months(scratch, frame, time, term), clock);
    arena_free(scratch);
    if (found && (clock->calendar || clock->step != 1))
        note(frame->status, "%s counts time in steps of %s%s", term->name,
             clock->slack > ROUNDED ? "about " : "", clock_text(frame->arena, clock));
    return found || FAIL_AT(time, frame->status,
                            "these times have no common step\n"
                            "round them to one, as in ar(round(4 * t)), or use gp() or rw()");
}

bool clock_settle(struct frame *frame, const struct node *time, const struct time_term *term,
                  struct clock *clock)
{
    if (!frame->fitting)
        return recall_clock(frame, frame->fitted_constants, term, clock);
    if (frame->whole ? !recall_clock(frame, frame->whole, term, clock)
                     : !choose_clock(frame, time, term, clock))
        return false;
    fitted_constants_keep_numbers(frame->fitted_constants,
                                  constant_name(frame, term, clock->calendar), 2,
                                  (double[]){clock->step, clock->slack});
    return true;
}
