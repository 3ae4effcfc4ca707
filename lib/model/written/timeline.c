/* The series that a model's rows form, and how those of new rows join the fit's. */
#include "model/written/series.h"

#include "formula/parts.h"
#include "io/number.h"
#include "model/stored-fit.h"

#include <math.h>

/* Months differ by less than this factor, and a gap that has lost a row by more. */
static const double UNEVEN = 1.5;

/* Equations alone leave the rows independent. */
static bool ties_rows(const struct symbol_table *table)
{
    bool ties = !table->n_states;
    for (const struct clause *clause = table->clauses; clause < table->clauses + table->n_clauses;
         clause++) {
        const struct node *right = clause->statement->right;
        ties |= right && (node_find_call(right, "prev") || node_find_call(right, "convolve") ||
                          node_find_call(right, "markov"));
    }
    return ties;
}

static struct interval fitted_gaps(const struct time_term *times)
{
    struct interval gaps = {INFINITY, 0};
    for (size_t point = 1; point < times->n_points; point++)
        if (times->gaps[point] > 0 && times->fitted[point] >= 0 && times->fitted[point - 1] >= 0)
            gaps = (struct interval){fmin(gaps.lower, times->gaps[point]),
                                     fmax(gaps.upper, times->gaps[point])};
    return gaps;
}

/* The rows of a series may repeat the start of the fit's, or else go on from its end. */
static bool join_series(struct written *written, size_t s, bool may_go_on, double widest,
                        bool *goes_on)
{
    const struct series *series = written->series;
    const struct time_term *times = &series->times;
    size_t start = times->starts[s], end = times->starts[s + 1], first = start;
    while (first < end && series->row_at[first] == NONE)
        first++;
    for (size_t point = first, n_lacking = 0; point < end; point++) {
        size_t row = series->row_at[point];
        bool is_fitted = times->fitted[point] >= 0;
        if (!written->frame->fitting &&
            ((row != NONE && n_lacking) || (first > start && is_fitted) ||
             (point > start && is_fitted && times->fitted[point - 1] < 0)))
            return FAIL(written->status, may_go_on
                                             ? "new rows must go on from the end of their series, "
                                               "or start where it did and skip no time"
                                             : SERIES_BROKEN);
        n_lacking += row == NONE;
        if (row == NONE)
            continue;
        if (!is_fitted && widest > 0 && times->gaps[point] > UNEVEN * widest)
            return FAIL_IN_ROW(written->frame, row,
                               "this time is %s after the one before, and the fit's were at most "
                               "%s apart\nadd the rows between",
                               number_text(written->arena, times->gaps[point]),
                               number_text(written->arena, widest));
        series->ages[row] = point - (may_go_on ? start : first);
    }
    *goes_on |= may_go_on && first > start && first < end;
    return true;
}

/* Rows of one age in different series can be computed together. */
static struct schedule schedule_rows(struct arena *arena, const struct series *series, size_t n)
{
    size_t n_ages = series->times.n_points, *ends = NEW(arena, size_t, n_ages + 1),
           *rows = NEW(arena, size_t, n);
    for (size_t row = 0; row < n; row++)
        ends[series->ages[row] + 1]++;
    for (size_t age = 0; age < n_ages; age++)
        ends[age + 1] += ends[age];
    for (size_t row = 0; row < n; row++)
        rows[ends[series->ages[row]]++] = row;
    size_t *starts = NULL, n_starts = 0;
    for (size_t i = 0; i <= n; i++)
        if (!i || i == n || series->ages[rows[i]] != series->ages[rows[i - 1]] ||
            i == starts[n_starts - 1] + BLOCK)
            *PUSH(arena, starts, n_starts) = i;
    return (struct schedule){n, n_starts - 1, rows, starts};
}

bool series_start(struct written *written, const struct model_request *request)
{
    const struct statement *statement = written->symbol_table->time;
    struct frame *frame = written->frame;
    if (!statement || !ties_rows(written->symbol_table))
        return true;
    if (frame->n_rows < frame->table->n_rows)
        return FAIL_AT(statement, written->status,
                       "a row that lacks a value would be passed over, and would break its series\n"
                       "fill it in, or make what follows another series");
    struct series *series = written->series = NEW(written->arena, struct series, 1);
    const struct time_term *times = &series->times;
    if (!series_declare(frame, statement->right, statement->left, &series->times))
        return false;
    series->row_at = NEW(written->arena, size_t, times->n_points);
    series->ages = NEW(written->arena, size_t, frame->n_rows);
    for (size_t point = 0; point < times->n_points; point++)
        series->row_at[point] = NONE;
    for (size_t row = 0; row < frame->n_rows; row++)
        series->row_at[times->point[row]] = row;
    struct interval gaps = fitted_gaps(times);
    bool may_go_on = request->new_to && request->new_to->sampled != SAMPLED_PRIOR, goes_on = false;
    for (size_t s = 0; s < times->series.levels.count; s++)
        if (!join_series(written, s, may_go_on, gaps.upper, &goes_on))
            return false;
    if (frame->fitting && gaps.upper > UNEVEN * gaps.lower)
        note(written->status,
             "the times are from %s to %s apart, and prev() takes the row before however far that "
             "is",
             number_text(written->arena, gaps.lower), number_text(written->arena, gaps.upper));
    series->schedule = schedule_rows(written->arena, series, frame->n_rows);
    if (goes_on)
        series->fitted = (const struct written *)stored_fit_past(request->new_to, written->status);
    return !goes_on || series->fitted;
}
