#include "bdaloo/table.h"

#include "base/hash.h"
#include "io/number.h"
#include "num/vector.h"

#include <math.h>
#include <string.h>

/* Below these the normal approximation to a difference is poor (Sivula, Magnusson, Matamoros and
 * Vehtari 2025). */
enum { FEW_CASES = 100, SMALL_DIFFERENCE = 4 };

void pointwise_allocate(struct arena *arena, struct pointwise *pointwise)
{
    pointwise->points = NEW(arena, struct loo_point, pointwise->labels.count);
    for (size_t i = 0; i < pointwise->labels.count; i++)
        pointwise->points[i] =
            (struct loo_point){NAN, NAN, NAN, 1, NAN, NAN, NAN, NAN, .method = LOO_PSIS};
}

/* An average that a few draws make up has an error near 1, whatever its true error is. */
static bool is_refitted(const struct loo_point *point)
{
    return point->method == LOO_REFITTED && point->mcse < 0.3;
}

bool pointwise_is_doubtful(const struct pointwise *pointwise, size_t point)
{
    const struct loo_point *own = &pointwise->points[point];
    return own->count > 0 && own->pareto_k > pointwise->k_threshold && !is_refitted(own);
}

struct total total_of(size_t n, const double *counts, const double *terms)
{
    double n_cases = vector_sum(n, counts), sum = vector_dot(n, counts, terms), squares = 0;
    for (size_t i = 0; i < n; i++)
        squares += counts[i] * (terms[i] - sum / n_cases) * (terms[i] - sum / n_cases);
    return (struct total){sum, n_cases > 1 ? sqrt(squares * n_cases / (n_cases - 1)) : NAN};
}

/* In a list such as "n,elpd_*", a star stands for the criterion. */
static void name_columns(struct report *report, const char *list, const char *criterion)
{
    struct strings names = text_split(report->arena, list, ',');
    for (size_t j = 0; j < names.count; j++) {
        int stem = (int)strcspn(names.items[j], "*");
        strings_add(report->arena, &report->names,
                    text_format(report->arena, "%.*s%s", stem, names.items[j],
                                names.items[j][stem] ? criterion : ""));
    }
}

static void report_point(const struct pointwise *model, size_t i, struct report *report)
{
    static const char *const methods[] = {"psis", "matched", "refit", "waic", "guess"};
    const struct loo_point *point = &model->points[i];
    double number;
    if (text_equal(model->unit, "row") && number_parse(model->labels.items[i], &number) &&
        number == floor(number))
        report_number(report, number);
    else
        report_text(report, model->labels.items[i]);
    report_fixed(report, point->elpd, 3);
    report_fixed(report, point->mcse, 3);
    report_fixed(report, point->p, 3);
    report_fixed(report, point->pareto_k, 2);
    report_fixed(report, point->n_eff, 0);
    report_fixed(report, point->r_eff, 2);
    report_number(report, point->count);
    report_text(report, methods[point->method]);
}

void pointwise_report(size_t n_models, const struct pointwise *models, struct report *report)
{
    if (n_models > 1)
        strings_add(report->arena, &report->names, "model");
    strings_add(report->arena, &report->names, models->unit);
    name_columns(report, "elpd_*,mcse_elpd_*,p_*,pareto_k,n_eff,r_eff,count,method",
                 models->criterion);
    for (const struct pointwise *model = models; model < models + n_models; model++) {
        for (size_t i = 0; i < model->labels.count; i++) {
            if (!model->points[i].count)
                continue;
            if (n_models > 1)
                report_text(report, model->name);
            report_point(model, i, report);
        }
    }
}

/* The points that count, in the order of the first model's. */
struct field {
    struct arena *arena;
    const struct pointwise *models;
    size_t n, n_models, best;
    const struct loo_point **points; /* model by model, as elpd is */
    double *elpd, *counts, *weights, *sums;
    double *terms; /* scratch */
    bool subsampled;
};

static bool check_alike(const struct pointwise *a, const struct pointwise *b, struct status *status)
{
    if (a->measure && b->measure && a->measure != b->measure)
        return FAIL(status,
                    "%s gives probabilities and %s densities, which cannot be compared\n"
                    "use discrete families in all models, or continuous ones in all",
                    (a->measure == MEASURE_MASS ? a : b)->name,
                    (a->measure == MEASURE_MASS ? b : a)->name);
    return !a->fingerprint || !b->fingerprint || a->fingerprint == b->fingerprint ||
           FAIL(status,
                "%s and %s were fitted to different responses\n"
                "fit all models to the same column of the same data, censored alike, and "
                "transform it in the formula",
                a->name, b->name);
}

static bool refuse_point(const struct pointwise *with, const struct pointwise *without,
                         const char *label, struct status *status)
{
    return FAIL(status,
                "%s and %s were fitted to different rows: the first has %s %s, which the second "
                "lacks or weighs otherwise\n"
                "remove the rows that any model leaves out, such as for a missing value, and fit "
                "all again",
                with->name, without->name, with->unit, label);
}

static bool line_up(struct field *field, const struct index *labels, size_t k,
                    struct status *status)
{
    const struct pointwise *model = &field->models[k];
    const struct loo_point **points = field->points + k * field->n;
    for (size_t j = 0; j < model->labels.count; j++) {
        const char *label = model->labels.items[j];
        const struct loo_point *point = &model->points[j];
        if (!point->count)
            continue;
        ptrdiff_t i = index_find(labels, label, strlen(label));
        if (i < 0 || (k && point->count != field->counts[i]))
            return refuse_point(model, field->models, label, status);
        points[i] = point;
        field->counts[i] = point->count;
        field->elpd[k * field->n + (size_t)i] = point->elpd;
        field->subsampled |= point->sampled;
    }
    for (size_t i = 0; i < field->n; i++)
        if (!points[i])
            return refuse_point(field->models, model, index_key(labels, i), status);
    for (size_t other = 0; other < k; other++)
        if (!check_alike(&field->models[other], model, status))
            return false;
    return true;
}

static bool field_fill(struct field *field, struct status *status)
{
    struct arena *arena = field->arena;
    struct index *labels = index_new(arena);
    const struct pointwise *first = field->models;
    for (size_t j = 0; j < first->labels.count; j++)
        if (first->points[j].count)
            index_add(labels, first->labels.items[j], strlen(first->labels.items[j]));
    size_t n = field->n = index_count(labels), m = field->n_models;
    if (!n)
        return FAIL(status, "%s: no row has any weight", first->name);
    field->points = NEW(arena, const struct loo_point *, (n * m));
    field->elpd = NEW(arena, double, (n * m));
    field->counts = NEW(arena, double, n);
    field->terms = NEW(arena, double, n);
    field->weights = NEW(arena, double, m);
    field->sums = NEW(arena, double, m);
    for (size_t k = 0; k < m; k++) {
        if (!line_up(field, labels, k, status))
            return false;
        field->sums[k] = vector_dot(n, field->counts, field->elpd + k * n);
        if (field->sums[k] > field->sums[field->best])
            field->best = k;
    }
    return true;
}

/* Of a total, or of its difference from another's: the error of the difference estimator
 * (Magnusson, Andersen, Jonasson and Vehtari 2020). */
static double subsampling_error(const struct field *field, const struct loo_point **points,
                                const struct loo_point **others)
{
    size_t m = 0;
    for (size_t i = 0; i < field->n; i++)
        if (points[i]->sampled)
            field->terms[m++] =
                field->counts[i] * (points[i]->elpd - points[i]->guess -
                                    (others ? others[i]->elpd - others[i]->guess : 0));
    double n = (double)field->n;
    return sqrt(n * (n / (double)m - 1) * vector_variance(m, field->terms));
}

/* Where points overlap, the error also has their covariances (Hansen and Hodrick 1980), unless
 * those add up to less than nothing. */
static struct total field_total(const struct field *field, const double *terms)
{
    struct total total = total_of(field->n, field->counts, terms);
    double mean = total.sum / (double)field->n, products = 0;
    for (size_t lag = 1; lag <= field->models->overlap; lag++)
        for (size_t i = lag; i < field->n; i++)
            products += 2 * (terms[i] - mean) * (terms[i - lag] - mean);
    total.se = hypot(total.se, sqrt(fmax(products, 0)));
    return total;
}

/* Returns the Monte Carlo error of the total, which means nothing while a k is high. */
static double report_totals(const struct field *field, size_t k, struct report *report)
{
    const struct pointwise *model = &field->models[k];
    struct total total = field_total(field, field->elpd + k * field->n);
    double p = 0, variance = 0, most_k = NAN, n_high = 0;
    for (size_t i = 0; i < model->labels.count; i++) {
        const struct loo_point *point = &model->points[i];
        if (!point->count)
            continue;
        p += point->count * point->p;
        variance += pow(point->count * point->mcse, 2);
        most_k = is_refitted(point) ? most_k : fmax(most_k, point->pareto_k);
        n_high += pointwise_is_doubtful(model, i);
    }
    report_text(report, model->name);
    report_number(report, vector_sum(field->n, field->counts));
    report_fixed(report, total.sum, 1);
    report_fixed(report, total.se, 1);
    report_fixed(report, p, 1);
    report_fixed(report, most_k, 2);
    report_number(report, n_high);
    return n_high ? NAN : sqrt(variance);
}

static void report_difference(const struct field *field, size_t k, struct report *report,
                              const struct status *status)
{
    size_t n = field->n, best = field->best;
    vector_add_scaled(n, field->elpd + k * n, -1, field->elpd + best * n, field->terms);
    struct total gap = field_total(field, field->terms);
    double noise = field->subsampled
                       ? subsampling_error(field, field->points + k * n, field->points + best * n)
                       : 0;
    report_fixed(report, gap.sum, 1);
    report_fixed(report, gap.se, 1);
    report_fixed(report, field->weights[k], 3);
    report_fixed(report, erfc(gap.sum / hypot(gap.se, noise) * M_SQRT1_2) / 2, 2);
    if (field->subsampled)
        report_fixed(report, noise, 2);
    if (k != best && gap.sum > -SMALL_DIFFERENCE)
        note(status, "%s is within %d of %s: they predict alike, and p_worse means little",
             field->models[k].name, SMALL_DIFFERENCE, field->models[best].name);
}

static void report_model(const struct field *field, size_t k, struct report *report,
                         const struct status *status)
{
    double mcse = report_totals(field, k, report);
    if (field->n_models > 1)
        report_difference(field, k, report, status);
    if (field->subsampled)
        report_fixed(report, subsampling_error(field, field->points + k * field->n, NULL), 2);
    else
        report_fixed(report, mcse, 2);
    report_append(report, &field->models[k].extra);
}

static void name_totals(const struct field *field, struct report *report)
{
    const struct pointwise *first = field->models;
    name_columns(report, "model,n,elpd_*,se_elpd_*,p_*,max_k,n_high_k", first->criterion);
    if (field->n_models > 1)
        name_columns(report, "elpd_diff,se_diff,weight,p_worse", NULL);
    if (field->n_models > 1 && field->subsampled)
        name_columns(report, "subsampling_se_diff", NULL);
    name_columns(report, field->subsampled ? "subsampling_se" : "mcse_elpd_*", first->criterion);
    for (size_t j = 0; j < first->extra.names.count; j++)
        strings_add(report->arena, &report->names, first->extra.names.items[j]);
}

bool pointwise_compare(size_t n_models, const struct pointwise *models, enum weighting weighting,
                       uint64_t seed, struct report *report, struct status *status)
{
    struct field field = {report->arena, models, .n_models = n_models};
    if (!field_fill(&field, status))
        return false;
    if (n_models > 1)
        contest_weigh(&(struct contest){field.n, n_models, field.elpd, field.counts}, weighting,
                      seed, field.weights);
    size_t *order = NEW(report->arena, size_t, n_models);
    for (size_t k = 0; k < n_models; k++) {
        size_t place = k;
        for (; place && field.sums[order[place - 1]] < field.sums[k]; place--)
            order[place] = order[place - 1];
        order[place] = k;
    }
    name_totals(&field, report);
    for (size_t k = 0; k < n_models; k++)
        report_model(&field, order[k], report, status);
    if (n_models > 1 && vector_sum(field.n, field.counts) < FEW_CASES)
        note(status, "with n below %d, se_diff tends to be too small, and p_worse too sure",
             FEW_CASES);
    return true;
}
