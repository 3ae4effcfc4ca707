/* rw(), ar(), ma() and arma(): the points of each series, in order of time. */
#include "formula/clock.h"
#include "formula/factor.h"
#include "formula/parts.h"
#include "lang/constant.h"
#include "num/kalman.h"

#include <math.h>

/* The fit's points: for each its series, then its time. */
struct fitted_points {
    size_t count;
    double *pairs;
};

static bool read_series(struct frame *frame, const struct node *node, struct grouping *series)
{
    if (!node) {
        *series =
            (struct grouping){.n_fitted = 1, .level = NEW(frame->arena, uint32_t, frame->n_rows)};
        strings_add(frame->arena, &series->levels, "");
        return true;
    }
    struct terms terms;
    if (!terms_expand(frame, node, NULL, &terms))
        return false;
    if (terms.count != 1 || terms.items[0].count != terms.n_variables)
        return FAIL_AT(node, frame->status, "expected one grouping, such as g or a:b");
    return factor_from_groups(frame, terms.n_variables, terms.variables, false, series);
}

static bool recall_points(struct frame *frame, const struct time_term *term,
                          struct fitted_points *fitted)
{
    size_t count;
    if (!(fitted->pairs = fitted_constants_recall_list(frame->fitted_constants, term->name, &count,
                                                       frame->status)))
        return false;
    fitted->count = count / 2;
    for (size_t i = 0; i < fitted->count; i++)
        if (fitted->pairs[2 * i] < 0 || fitted->pairs[2 * i] >= (double)term->series.n_fitted)
            return fitted_constants_damaged(term->name, frame->status);
    return true;
}

static void keep_points(struct frame *frame, const struct time_term *term)
{
    double *pairs = NEW(frame->arena, double, 2 * term->n_points);
    for (size_t series = 0; series < term->series.levels.count; series++) {
        for (size_t point = term->starts[series]; point < term->starts[series + 1]; point++) {
            pairs[2 * point] = (double)series;
            pairs[2 * point + 1] = term->times[point];
        }
    }
    fitted_constants_keep_numbers(frame->fitted_constants, term->name, 2 * term->n_points, pairs);
    arena_release(pairs);
}

/* The rows' points and then the fit's, each as series * (distinct times) + the rank of its time. */
static struct distinct number_points(struct frame *frame, const struct grouping *series,
                                     const double *times, const struct fitted_points *fitted,
                                     struct distinct *moments)
{
    size_t n = frame->n_rows, all = n + fitted->count;
    double *keys = NEW(frame->arena, double, all);
    for (size_t i = 0; i < all; i++)
        keys[i] = i < n ? times[i] : fitted->pairs[2 * (i - n) + 1];
    *moments = distinct_values(frame->arena, all, keys);
    for (size_t i = 0; i < all; i++)
        keys[i] = (i < n ? series->level[i] : floor(fitted->pairs[2 * (i - n)])) *
                      (double)moments->count +
                  moments->position[i];
    struct distinct points = distinct_values(frame->arena, all, keys);
    arena_release(keys);
    return points;
}

static void lay_points(struct frame *frame, const double *row_times,
                       const struct fitted_points *fitted, struct time_term *term)
{
    struct distinct moments,
        points = number_points(frame, &term->series, row_times, fitted, &moments);
    size_t *starts = NEW(frame->arena, size_t, term->series.levels.count + 1);
    double *times = points.values, *gaps = NEW(frame->arena, double, points.count);
    ptrdiff_t *in_fit = NEW(frame->arena, ptrdiff_t, points.count);
    for (size_t point = 0; point < points.count; point++) {
        size_t key = (size_t)points.values[point];
        times[point] = moments.values[key % moments.count];
        if (starts[key / moments.count + 1]++)
            gaps[point] = times[point] - times[point - 1];
        in_fit[point] = frame->fitting ? (ptrdiff_t)point : -1;
    }
    for (size_t series = 0; series < term->series.levels.count; series++)
        starts[series + 1] += starts[series];
    for (size_t i = 0; i < fitted->count; i++)
        in_fit[points.position[frame->n_rows + i]] = (ptrdiff_t)i;
    distinct_release(&moments);
    term->n_points = points.count;
    term->starts = starts;
    term->times = times;
    term->gaps = gaps;
    term->point = points.position;
    term->fitted = in_fit;
}

static bool check_repeats(struct frame *frame, const struct time_term *term, const char *spelling)
{
    size_t *row_of = NEW(frame->arena, size_t, term->n_points); /* from 1 */
    for (size_t row = 0; row < frame->n_rows; row++) {
        size_t point = term->point[row];
        if (row_of[point])
            return FAIL_IN_ROW(frame, row,
                               "%s has this time already, at %s\n"
                               "for several series, name their column: %s",
                               term->name, frame_where(frame, row_of[point] - 1), spelling);
        row_of[point] = row + 1;
    }
    arena_release(row_of);
    return true;
}

/* Set each point's count of steps within its series, and return one that is off their grid, or -1.
 * The fit's points are counted from each other, so that no new row can move them. */
static ptrdiff_t count_steps(const struct clock *clock, const struct time_term *term, size_t series,
                             double *counts)
{
    size_t start = term->starts[series], end = term->starts[series + 1], anchor = start;
    while (anchor < end && term->fitted[anchor] < 0)
        anchor++;
    anchor = anchor < end ? anchor : start;
    for (size_t i = anchor; i-- > start;) {
        if (!clock_count(clock, term->times[i + 1], term->times[i], &counts[i]))
            return (ptrdiff_t)i;
        counts[i] += counts[i + 1];
    }
    for (size_t i = anchor + 1; i < end; i++) {
        bool fitted = term->fitted[i] >= 0;
        size_t from = fitted ? anchor : i - 1;
        if (!clock_count(clock, term->times[from], term->times[i], &counts[i]) && !fitted)
            return (ptrdiff_t)i;
        counts[i] += counts[from];
        anchor = fitted ? i : anchor;
    }
    return -1;
}

static bool refuse_time(struct frame *frame, const struct time_term *term,
                        const struct clock *clock, size_t point)
{
    size_t row = 0;
    while (term->point[row] != point)
        row++;
    return FAIL_IN_ROW(frame, row,
                       "%s was fitted in steps of %s, and this time lies between two of them\n"
                       "give a time that is a whole number of steps from those of the fit",
                       term->name, clock_text(frame->arena, clock));
}

/* Lay the points of ar() again, at their counts of its step. */
static bool lay_steps(struct frame *frame, const struct node *time, struct fitted_points fitted,
                      struct time_term *term)
{
    struct clock clock;
    if (!clock_settle(frame, time, term, &clock))
        return false;
    double *counts = NEW(frame->arena, double, term->n_points);
    for (size_t series = 0; series < term->series.levels.count; series++) {
        ptrdiff_t stray = count_steps(&clock, term, series, counts);
        if (stray >= 0)
            return refuse_time(frame, term, &clock, (size_t)stray);
    }
    double *by_row = NEW(frame->arena, double, frame->n_rows);
    for (size_t row = 0; row < frame->n_rows; row++)
        by_row[row] = counts[term->point[row]];
    for (size_t point = 0; fitted.count && point < term->n_points; point++)
        if (term->fitted[point] >= 0)
            fitted.pairs[2 * term->fitted[point] + 1] = counts[point];
    lay_points(frame, by_row, &fitted, term);
    arena_release(counts);
    arena_release(by_row);
    return check_repeats(frame, term, "gr = COLUMN");
}

static bool has_a_gap(const struct time_term *term)
{
    for (size_t point = 0; point < term->n_points; point++)
        if (term->gaps[point] > 0)
            return true;
    return false;
}

enum { TIME, SERIES, AR_ORDER, MA_ORDER, N_ARGUMENTS };

/* The arguments go to their places in that list. */
static bool read_arguments(struct frame *frame, const struct node *call, const struct node **sorted,
                           struct time_term *term)
{
    static const char *const names[] = {"time", "gr", "p", "q"};
    static const struct {
        const char *name;
        size_t count, places[N_ARGUMENTS];
    } calls[] = {{"rw", 2, {TIME, SERIES}},
                 {"ar", 3, {TIME, AR_ORDER, SERIES}},
                 {"ma", 3, {TIME, MA_ORDER, SERIES}},
                 {"arma", 4, {TIME, AR_ORDER, MA_ORDER, SERIES}}};
    size_t which = 0;
    while (!text_equal(calls[which].name, call->text))
        which++;
    const char *wanted[N_ARGUMENTS + 1] = {0};
    const struct node *given[N_ARGUMENTS];
    for (size_t k = 0; k < calls[which].count; k++)
        wanted[k] = names[calls[which].places[k]];
    if (!node_arguments(call, wanted, 1, given, frame->status))
        return false;
    for (size_t k = 0; k < calls[which].count; k++) {
        size_t place = calls[which].places[k];
        size_t *order = place == AR_ORDER ? &term->order : &term->ma_order;
        sorted[place] = given[k];
        if (place < AR_ORDER)
            continue;
        *order = 1;
        if (given[k] && !constant_count(given[k], &frame->scope, 1,
                                        AR_MOST_ORDER - (place == MA_ORDER), order, frame->status))
            return false;
    }
    return true;
}

bool series_build(struct frame *frame, const struct node *call, const char *prefix,
                  struct predictor *predictor)
{
    bool is_ar = !text_equal(call->text, "rw");
    const struct node *arguments[N_ARGUMENTS] = {0};
    struct time_term term = {0};
    struct fitted_points fitted = {0};
    if (is_ar && predictor->ar)
        return FAIL_AT(call, frame->status, "a formula can have only one ar(), ma() or arma()");
    if (!read_arguments(frame, call, arguments, &term) ||
        !read_series(frame, arguments[SERIES], &term.series))
        return false;
    const char *suffix =
        term.series.name && !is_ar ? text_format(frame->arena, ":%s", term.series.name) : "";
    const double *times = frame_evaluate(frame, arguments[TIME]);
    if (!times ||
        !(term.name = predictor_name_term(frame, call, prefix,
                                          node_name(frame->arena, arguments[TIME]), suffix)) ||
        (!frame->fitting && !recall_points(frame, &term, &fitted)))
        return false;
    lay_points(frame, times, &fitted, &term);
    if (is_ar && !check_repeats(frame, &term, "gr = COLUMN"))
        return false;
    if (!has_a_gap(&term))
        return FAIL_AT(call, frame->status, "%s needs a series with two times or more", term.name);
    if (frame->fitting)
        keep_points(frame, &term);
    if (is_ar && !lay_steps(frame, arguments[TIME], fitted, &term))
        return false;
    if (is_ar)
        predictor->ar = COPY(frame->arena, struct time_term, &term, 1);
    else
        *PUSH(frame->arena, predictor->walks, predictor->n_walks) = term;
    return true;
}

/* Whether each series is the start of the same one in the fit to all the rows. */
static bool is_start_of_whole(struct frame *frame, const struct time_term *term,
                              const char *labels_name)
{
    struct fitted_constants *whole = (struct fitted_constants *)frame->whole;
    struct status ignored = {0};
    struct strings labels = {0};
    size_t count = 0, at = 0;
    const double *pairs = fitted_constants_recall_list(whole, term->name, &count, &ignored);
    fitted_constants_recall(whole, labels_name, &labels, &ignored);
    for (size_t s = 0, number = 0; pairs && s < term->series.levels.count; s++) {
        while (term->series.name && number < labels.count &&
               !text_equal(labels.items[number], term->series.levels.items[s]))
            number++;
        while (at < count && pairs[at] < (double)number)
            at += 2;
        for (size_t point = term->starts[s]; point < term->starts[s + 1]; point++, at += 2)
            if (at + 1 >= count || pairs[at] != (double)number ||
                pairs[at + 1] != term->times[point])
                return false;
    }
    return true;
}

static bool read_points(struct frame *frame, const struct node *time, const struct node *series,
                        bool with_fit, struct time_term *term)
{
    struct fitted_points fitted = {0};
    *term = (struct time_term){.name = "the series"};
    const double *times =
        read_series(frame, series, &term->series) ? frame_evaluate(frame, time) : NULL;
    if (!times || (with_fit && !recall_points(frame, term, &fitted)))
        return false;
    lay_points(frame, times, &fitted, term);
    return true;
}

bool series_lay(struct frame *frame, const struct node *time, const struct node *series,
                struct time_term *term)
{
    return read_points(frame, time, series, false, term);
}

bool series_declare(struct frame *frame, const struct node *time, const struct node *series,
                    struct time_term *term)
{
    static const char labels_name[] = "series in time";
    if (!read_points(frame, time, series, !frame->fitting, term))
        return false;
    if (frame->fitting) {
        keep_points(frame, term);
        fitted_constants_keep(frame->fitted_constants, labels_name,
                              series ? term->series.levels : (struct strings){0});
    }
    return check_repeats(frame, term, "time T by COLUMN") &&
           (!frame->whole || is_start_of_whole(frame, term, labels_name) ||
            FAIL(frame->status, SERIES_BROKEN));
}
