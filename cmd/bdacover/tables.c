#include "bdacover/tables.h"

#include "calc/written.h"

#define SUMMARY_COLUMNS "mean_coverage,min_coverage,mean_width"

enum { MOST_ROWS = 10000000 };

static struct coverage_study study_of_size(const struct cover_query *query, double n)
{
    struct coverage_study study = query->study;
    study.n = n;
    study.n2 = isnan(study.n2) ? n : study.n2;
    return study;
}

/* Check every size and method before any work is done. */
static struct method *prepare(struct arena *arena, const struct cover_query *query,
                              const struct interval *range, size_t n_each, struct status *status)
{
    if ((double)query->methods.count * query->sizes.count * n_each > MOST_ROWS) {
        status_set(status, STATUS_USAGE, "the table would have over %d rows", MOST_ROWS);
        return NULL;
    }
    for (size_t i = 0; i < MAX(query->sizes.count, 1); i++) {
        struct coverage_study study =
            study_of_size(query, query->sizes.count ? query->sizes.values[i] : 1);
        if (!study_check(&study, range, status))
            return NULL;
    }
    struct method *methods = NEW(arena, struct method, query->methods.count);
    for (size_t i = 0; i < query->methods.count; i++)
        if (!cover_method(arena, &query->study, query->methods.items[i], &methods[i], status))
            return NULL;
    return methods;
}

/* Every table ends with its study, and for a difference with one more column of its own. */
static void name_columns(struct report *report, const struct coverage_study *study,
                         const char *columns, const char *paired)
{
    const char *names = study->model == COVER_DIFFERENCE
                            ? text_format(report->arena, "method,%s,level,n,n2,%s", columns, paired)
                            : text_format(report->arena, "method,%s,level,n", columns);
    report->names = text_split(report->arena, names, ',');
}

static void add_row(struct report *report, const struct coverage_study *study,
                    const struct method *method, size_t count, const double *values, double paired)
{
    report_text(report, method->name);
    for (size_t i = 0; i < count; i++)
        report_number(report, values[i]);
    report_number(report, study->level);
    report_number(report, study->n);
    if (study->model == COVER_DIFFERENCE) {
        report_number(report, study->n2);
        report_number(report, paired);
    }
}

static void add_coverage(struct report *report, const struct coverage_study *study,
                         const struct method *method, const struct region *region)
{
    if (!region->curve) {
        struct cover_summary all = cover_summarise(study, method, region);
        double values[] = {all.mean_coverage, all.min_coverage, all.mean_width, all.min_at};
        add_row(report, study, method, LENGTH(values), values, all.min_baseline);
        return;
    }
    struct coverage *curve = cover_at(report->arena, study, method, region->points);
    for (const struct coverage *at = curve; at < curve + region->points.count; at++)
        add_row(report, study, method, 3, (double[]){at->theta, at->coverage, at->width},
                at->baseline);
    arena_release(curve);
}

bool cover_table(const struct cover_query *query, struct report *report, struct status *status)
{
    const struct region *region = &query->region;
    const struct method *methods = prepare(report->arena, query, &region->range,
                                           region->curve ? region->points.count : 1, status);
    if (!methods)
        return false;
    name_columns(report, &query->study,
                 region->curve ? "theta,coverage,width" : SUMMARY_COLUMNS ",min_at", "baseline");
    for (size_t i = 0; i < query->methods.count; i++)
        for (size_t j = 0; j < query->sizes.count; j++) {
            struct coverage_study study = study_of_size(query, query->sizes.values[j]);
            add_coverage(report, &study, &methods[i], region);
        }
    return true;
}

static bool check_counts(const struct coverage_study *study, struct points counts,
                         struct status *status)
{
    const double greatest = 1e12;
    bool paired = study->model == COVER_DIFFERENCE;
    if (paired && counts.count != 2)
        return MISUSE(status, "a difference needs the count of each group, as in -k 7,3");
    for (size_t i = 0; i < counts.count; i++) {
        double k = counts.values[i], trials = paired && i ? study->n2 : study->n;
        double most = study->model == COVER_POISSON ? greatest : trials;
        if (k < 0 || k > most || k != floor(k))
            return MISUSE(status, "the count must be a whole number from 0 to %.15g, not %.15g",
                          most, k);
    }
    return true;
}

bool cover_intervals(const struct cover_query *query, struct points counts, struct report *report,
                     struct status *status)
{
    const struct method *methods = prepare(report->arena, query, NULL, counts.count, status);
    if (!methods)
        return false;
    if (query->sizes.count > 1)
        return MISUSE(status, "a count belongs to one sample size, but -n gives several");
    struct coverage_study study = study_of_size(query, query->sizes.values[0]);
    if (!check_counts(&study, counts, status))
        return false;
    name_columns(report, &study, "lower,upper,k", "k2");
    size_t n_each = study.model == COVER_DIFFERENCE ? 1 : counts.count;
    for (size_t i = 0; i < query->methods.count; i++)
        for (const double *k = counts.values; k < counts.values + n_each; k++) {
            struct interval limits = cover_interval(&study, &methods[i], k);
            add_row(report, &study, &methods[i], 3, (double[]){limits.lower, limits.upper, *k},
                    counts.values[counts.count - 1]);
        }
    return true;
}

/* Coverage is ragged in n, so a size counts only if all the later ones that were tried hold too. */
struct search {
    const struct cover_query *query;
    const struct method *method;
    struct machine *condition;
    double least, checked_to; /* NaN if there is no such size */
    double cost;
};

static bool holds_at(struct search *search, double n)
{
    struct coverage_study study = study_of_size(search->query, n);
    struct cover_summary all = cover_summarise(&study, search->method, &search->query->region);
    search->cost += study_cost(&study, search->query->region.range);
    return written_value(search->condition,
                         (double[]){all.mean_coverage, all.min_coverage, all.mean_width}) > 0;
}

static void search_sizes(struct search *search, struct points sizes)
{
    search->checked_to = sizes.values[sizes.count - 1];
    for (size_t i = sizes.count; i-- > 0 && holds_at(search, sizes.values[i]);)
        search->least = sizes.values[i];
}

static bool is_practical(const struct search *search, double n)
{
    const double most_cost = 2e6, most_size = 1e9;
    struct coverage_study study = study_of_size(search->query, n);
    return n <= most_size &&
           study_check(&study, &search->query->region.range, &(struct status){0}) &&
           study_cost(&study, search->query->region.range) <= most_cost;
}

/* Double and bisect to a size that holds just after one that fails, then go on by ones. */
static void search_freely(struct search *search)
{
    const double most_cost = 2e7, least_horizon = 1000, least_run = 10;
    double failed = 0, held = 1;
    while (!holds_at(search, held)) {
        search->checked_to = failed = held;
        if (!is_practical(search, held *= 2))
            return;
    }
    while (held - failed > 1) {
        double middle = floor((failed + held) / 2);
        *(holds_at(search, middle) ? &held : &failed) = middle;
    }
    double n = held;
    for (search->cost = 0; n < fmax(least_horizon, 2 * held) && is_practical(search, n + 1) &&
                           search->cost < most_cost;)
        if (!holds_at(search, ++n))
            held = n + 1;
    search->checked_to = n;
    /* Once it has relapsed, only a long run is evidence. */
    if (held == failed + 1 || n >= fmax(1.5 * held, held + least_run))
        search->least = held;
}

static void add_least(struct report *report, const struct search *search, struct status *status)
{
    struct coverage_study study = study_of_size(search->query, search->least);
    struct cover_summary all = {NAN, NAN, NAN, NAN, NAN};
    if (isnan(search->least))
        note(status,
             "%s: the condition has not come to hold for good by n = %.15g\n"
             "to search other sizes, give them with -n",
             search->method->name, search->checked_to);
    else
        all = cover_summarise(&study, search->method, &search->query->region);
    double values[] = {all.mean_coverage, all.min_coverage, all.mean_width, search->checked_to};
    add_row(report, &study, search->method, LENGTH(values), values, all.min_baseline);
}

bool cover_least_sizes(const struct cover_query *query, const char *condition,
                       struct report *report, struct status *status)
{
    const struct method *methods = prepare(report->arena, query, &query->region.range, 1, status);
    struct machine *machine =
        methods ? written_compile(report->arena, condition, SUMMARY_COLUMNS, "", status) : NULL;
    if (!machine)
        return false;
    double trial = written_value(machine, (double[]){0.5, 0.25, 0.125});
    if (trial != 0 && trial != 1)
        return MISUSE(status, "'%s' is not a condition, such as 'min_coverage >= 0.93'", condition);
    for (size_t i = 1; i < query->sizes.count; i++)
        if (query->sizes.values[i] <= query->sizes.values[i - 1])
            return MISUSE(status, "the sizes to search must increase");
    name_columns(report, &query->study, SUMMARY_COLUMNS ",checked_to", "baseline");
    for (size_t i = 0; i < query->methods.count; i++) {
        struct search search = {query, &methods[i], machine, .least = NAN};
        if (query->sizes.count)
            search_sizes(&search, query->sizes);
        else
            search_freely(&search);
        add_least(report, &search, status);
    }
    return true;
}
