#include "flow/derive.h"

#include "calc/definitions.h"
#include "io/history.h"
#include "num/vector.h"

#include <math.h>

struct job {
    struct arena *arena;
    struct filter filter;
    struct calculation *calculation;
    size_t n_conditions, *conditions; /* their slots */
    struct strings step;
};

struct calculation *cursor_calculation(struct arena *arena, const struct cursor *cursor)
{
    struct strings names = {0};
    for (size_t j = 0; j < cursor->names.count; j++)
        strings_add(arena, &names, cursor->names.items[j]);
    for (size_t role = 0; role < N_ROLES; role++)
        strings_add(arena, &names, role_names[role]);
    return calculation_new(arena, &names);
}

void cursor_focus(struct cursor *cursor, const struct calculation *calculation)
{
    for (size_t j = 0; j < cursor->names.count; j++)
        if (!calculation_uses(calculation, j))
            cursor_ignore(cursor, j);
}

void cursor_calculate(const struct cursor *cursor, struct calculation *calculation)
{
    vector_copy(cursor->names.count + N_ROLES, cursor->values, calculation_row(calculation));
    calculation_run(calculation);
}

static bool compile(struct job *job, const struct derive_request *request, struct status *status)
{
    job->calculation = cursor_calculation(job->arena, &job->filter.in);
    if (!definitions_add(job->arena, job->calculation, &request->definitions, &job->step, status))
        return false;
    for (size_t i = 0; i < request->conditions.count; i++) {
        const char *text = request->conditions.items[i];
        if (!calculation_add_number(job->calculation, text,
                                    PUSH(job->arena, job->conditions, job->n_conditions), status))
            return false;
        strings_add(job->arena, &job->step, text_format(job->arena, "where %s", text));
    }
    cursor_focus(&job->filter.in, job->calculation);
    return job->step.count || MISUSE(status, "there is nothing to calculate");
}

static void lay_out(struct job *job, const struct status *status)
{
    struct filter *filter = &job->filter;
    const struct strings *names = calculation_names(job->calculation);
    struct strings changed = {0}, added = {0};
    size_t n_old = filter->in.names.count;
    filter_copy_weights(filter);
    for (size_t j = 0; j < names->count; j++) {
        size_t slot = calculation_slot(job->calculation, j);
        if (slot >= n_old + N_ROLES) {
            filter_compute(filter, names->items[j], calculation_row(job->calculation) + slot);
            strings_add(job->arena, j < n_old ? &changed : &added, names->items[j]);
        } else if (j < n_old) {
            filter_copy(filter, names->items[j], &filter->in, j);
        }
    }
    history_change(&filter->header, &changed, status);
    history_add(&filter->header, &added, &filter->in.names, status);
    if (job->n_conditions)
        history_alter(&filter->header);
    header_add(&filter->header, "step", "bdacalc %s",
               strings_join(job->arena, &job->step, "; ", SIZE_MAX));
}

/* 1 or 0; NaN if a condition is missing and none is false. */
static double meets_conditions(const struct job *job)
{
    double verdict = 1;
    for (size_t i = 0; i < job->n_conditions; i++) {
        double value = calculation_row(job->calculation)[job->conditions[i]];
        if (value == 0)
            return 0;
        verdict = isnan(value) ? NAN : verdict;
    }
    return verdict;
}

bool derive(struct arena *arena, const struct derive_request *request, FILE *out,
            struct status *status)
{
    struct job job = {.arena = arena};
    struct filter *filter = &job.filter;
    if (!filter_open(filter, arena, &request->paths, request->partial, status))
        return false;
    if (!compile(&job, request, status))
        return filter_abandon(filter);
    lay_out(&job, status);
    filter_begin(filter, out);
    size_t n_undecided = 0;
    while (filter_next(filter, status)) {
        cursor_calculate(&filter->in, job.calculation);
        double verdict = meets_conditions(&job);
        n_undecided += isnan(verdict) != 0;
        if (verdict == 1)
            filter_put(filter);
    }
    if (!filter_close(filter))
        return filter->in.finished && FAIL(status, "no draw meets the condition");
    if (job.n_conditions)
        note(status, "kept %zu of %zu draws", filter->n_written, filter->in.n_rows);
    if (n_undecided)
        note(status, "the condition was NA in %zu of those left out", n_undecided);
    return true;
}
