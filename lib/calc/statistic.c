#include "calc/statistic.h"

#include "io/number.h"

#include <math.h>
#include <string.h>

/* How a table for people rounds a statistic. */
enum rounding { AS_MEAN, AS_QUANTILE, AS_ERROR, AS_RHAT, AS_COUNT, AS_SHARE };

/* In a name, P stands for a percentage. */
struct kind {
    const char *name;
    enum rounding rounding;
    unsigned n_moments; /* that the variable must have */
    double (*of)(struct series *series);
    double (*at)(struct series *series, double p);
};

struct statistic {
    const struct kind *kind;
    double p;
};

static double hdi_lower(struct series *series, double mass)
{
    double ends[2];
    series_hdi(series, mass, ends);
    return ends[0];
}

static double hdi_upper(struct series *series, double mass)
{
    double ends[2];
    series_hdi(series, mass, ends);
    return ends[1];
}

static const struct kind kinds[] = {
    {"mean", AS_MEAN, .of = series_mean, .n_moments = 1},
    {"median", AS_QUANTILE, .at = series_quantile},
    {"sd", AS_MEAN, .of = series_sd, .n_moments = 2},
    {"mad", AS_QUANTILE, .of = series_mad},
    {"qP", AS_QUANTILE, .at = series_quantile},
    {"hdiP_lower", AS_QUANTILE, .at = hdi_lower},
    {"hdiP_upper", AS_QUANTILE, .at = hdi_upper},
    {"p_positive", AS_SHARE, .of = series_share_positive},
    {"rhat", AS_RHAT, .of = series_rhat},
    {"rhat_basic", AS_RHAT, .of = series_rhat_basic},
    {"ess_bulk", AS_COUNT, .of = series_ess_bulk},
    {"ess_tail", AS_COUNT, .of = series_ess_tail},
    {"ess_mean", AS_COUNT, .of = series_ess_mean},
    {"ess_median", AS_COUNT, .at = series_ess_quantile},
    {"ess_sd", AS_COUNT, .of = series_ess_sd},
    {"ess_qP", AS_COUNT, .at = series_ess_quantile},
    {"mcse_mean", AS_ERROR, .of = series_mcse_mean, .n_moments = 2},
    {"mcse_median", AS_ERROR, .at = series_mcse_quantile},
    {"mcse_sd", AS_ERROR, .of = series_mcse_sd, .n_moments = 2},
    {"mcse_qP", AS_ERROR, .at = series_mcse_quantile},
    {"pareto_k", AS_SHARE, .of = series_pareto_k},
};

static bool matches(const char *pattern, const char *name, double *percent)
{
    size_t stem = strcspn(pattern, "P");
    *percent = 50;
    if (!pattern[stem])
        return text_equal(pattern, name);
    const char *rest = strncmp(pattern, name, stem) ? NULL : number_scan(name + stem, percent);
    return rest && text_equal(rest, pattern + stem + 1);
}

static bool add(struct arena *arena, const char *name, struct statistics *statistics,
                struct status *status)
{
    if (strings_find(&statistics->names, name) >= 0)
        return MISUSE(status, "'%s' is listed twice", name);
    struct suggestion suggestion = {.wanted = name};
    for (const struct kind *kind = kinds; kind < kinds + LENGTH(kinds); kind++) {
        double percent;
        suggestion_offer(&suggestion, kind->name);
        if (!matches(kind->name, name, &percent))
            continue;
        bool interval = text_starts(name, "hdi");
        if (percent < 0 || percent > 100 || (interval && (percent == 0 || percent == 100)))
            return MISUSE(status, "'%s' needs a percentage between 0 and 100", name);
        size_t count = statistics->names.count;
        *PUSH(arena, statistics->items, count) = (struct statistic){kind, percent / 100};
        strings_add(arena, &statistics->names, name);
        return true;
    }
    return MISUSE(status, "'%s' is not a statistic; --help lists them%s", name,
                  suggestion_text(&suggestion));
}

bool statistics_parse(struct arena *arena, const char *list, struct statistics *statistics,
                      struct status *status)
{
    *statistics = (struct statistics){0};
    struct strings names = text_split(arena, list, ',');
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        double percent;
        bool added = matches("hdiP", name, &percent)
                         ? add(arena, text_format(arena, "%s_lower", name), statistics, status) &&
                               add(arena, text_format(arena, "%s_upper", name), statistics, status)
                         : add(arena, name, statistics, status);
        if (!added)
            return false;
    }
    return true;
}

/* Without ranks at hand, quartiles cost much less than a mad. */
static double rough_spread(struct series *series)
{
    const double normal_range = 1.349;
    return isnan(series_ess_bulk(series))
               ? (series_quantile(series, 0.75) - series_quantile(series, 0.25)) / normal_range
               : series_mad(series);
}

/* Only its leading digit matters. Where the error is unknown, a hundredth of the spread serves. */
static double rough_error(struct series *series, enum rounding rounding)
{
    double spread = rounding == AS_QUANTILE ? rough_spread(series) : 0;
    double error = spread > 0 ? spread / sqrt(series_ess_bulk(series)) : series_mcse_mean(series);
    return isnan(error) ? (spread > 0 ? spread : series_sd(series)) / 100 : error;
}

enum moment statistics_report(const struct statistics *statistics, struct series *series,
                              struct report *report)
{
    static const int decimals[] = {[AS_RHAT] = 3, [AS_COUNT] = 0, [AS_SHARE] = 2};
    enum moment lacked = N_MOMENTS;
    for (size_t i = 0; i < statistics->names.count; i++) {
        const struct kind *kind = statistics->items[i].kind;
        double value = kind->of ? kind->of(series) : kind->at(series, statistics->items[i].p);
        if (kind->n_moments && series_first_lacked(series) < kind->n_moments) {
            lacked = series_first_lacked(series);
            value = statistics->of_sample ? value : NAN;
        }
        if (kind->rounding == AS_MEAN || kind->rounding == AS_QUANTILE)
            report_estimate(report, value, rough_error(series, kind->rounding));
        else if (kind->rounding == AS_ERROR)
            report_estimate(report, value, value / 10);
        else
            report_fixed(report, value, decimals[kind->rounding]);
    }
    return lacked;
}

void withheld_add(struct withheld *withheld, enum moment lacked, const char *name)
{
    if (lacked < N_MOMENTS)
        strings_add(withheld->arena, &withheld->names[lacked], name);
}

void withheld_note(const struct withheld *withheld, const struct status *status)
{
    enum { NAMES_SHOWN = 5 };
    static const char *const moments[] = {[MOMENT_MEAN] = "mean", [MOMENT_VARIANCE] = "variance"};
    for (enum moment moment = 0; moment < N_MOMENTS; moment++)
        if (withheld->names[moment].count)
            note(status, "tails too heavy for a %s, so use quantiles: %s", moments[moment],
                 strings_join(withheld->arena, &withheld->names[moment], ", ", NAMES_SHOWN));
}
