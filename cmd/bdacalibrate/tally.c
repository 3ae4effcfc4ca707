/* From replicates to tables. */
#include "bdacalibrate/calibrate.h"

#include "dist/dist.h"
#include "num/vector.h"
#include "stats/uniformity.h"

#include <inttypes.h>

static const double FALSE_ALARMS =
    0.01; /* the chance of any diagnosis in a table, if all is well */

enum measure { TRUTH, COVERED, WIDTH, ERROR, SQUARED_ERROR, SD, PIT, TILT, BOW, N_MEASURES };

static void measure(const double *shown, double measures[N_MEASURES])
{
    double truth = shown[SHOWN_TRUTH], centred = 2 * shown[SHOWN_PIT] - 1;
    measures[TRUTH] = truth;
    measures[COVERED] = shown[SHOWN_LOWER] <= truth && truth <= shown[SHOWN_UPPER];
    measures[WIDTH] = shown[SHOWN_UPPER] - shown[SHOWN_LOWER];
    measures[ERROR] = shown[SHOWN_ESTIMATE] - truth;
    measures[SQUARED_ERROR] = measures[ERROR] * measures[ERROR];
    measures[SD] = shown[SHOWN_SD];
    measures[PIT] = shown[SHOWN_PIT];
    measures[TILT] = sqrt(3) * centred;
    measures[BOW] = sqrt(5) * (3 * centred * centred - 1) / 2;
}

static struct replicate_estimate average(size_t n, const double *values)
{
    return (struct replicate_estimate){vector_mean(n, values),
                                       sqrt(vector_variance(n, values) / (double)n)};
}

/* The chance of covering so seldom, if the level is true. */
static double coverage_p(size_t n, const double *covered, double level)
{
    return exp(dist_log_cdf(dist_find("binomial"), vector_sum(n, covered),
                            (double[]){(double)n, level}, TAIL_LOWER));
}

static struct tally tally_measures(const struct study *study, size_t n, double *const *columns)
{
    double spread = vector_variance(n, columns[TRUTH]), first = columns[TRUTH][0];
    double sd = sqrt(vector_variance(n, columns[ERROR]));
    bool fixed = true;
    for (size_t i = 0; i < n; i++)
        fixed &= fabs(columns[TRUTH][i] - first) <= 1e-12 * fabs(first);
    return (struct tally){
        .count = n,
        .truth = fixed ? first : NAN,
        .coverage = average(n, columns[COVERED]),
        .width = average(n, columns[WIDTH]),
        .bias = average(n, columns[ERROR]),
        .risk = average(n, columns[SQUARED_ERROR]),
        .sd_posterior = average(n, columns[SD]),
        .sd_estimate = {sd, sd / sqrt(2 * (double)n)},
        .contraction = fixed ? NAN : 1 - vector_mean(n, columns[SQUARED_ERROR]) / spread,
        .tilt = vector_sum(n, columns[TILT]) / sqrt((double)n),
        .bow = vector_sum(n, columns[BOW]) / sqrt((double)n),
        .p_value = study->generating.truths.count ? coverage_p(n, columns[COVERED], study->level)
                   : vector_finite(n, columns[PIT])
                       ? anderson_darling_p(anderson_darling(n, columns[PIT]))
                       : NAN};
}

struct tally study_tally(const struct study *study, const struct experiment *experiment,
                         size_t variable)
{
    struct arena *scratch = arena_new();
    double *columns[N_MEASURES], measures[N_MEASURES];
    for (size_t m = 0; m < N_MEASURES; m++)
        columns[m] = arena_vector(scratch, study->n_replicates);
    size_t n = 0;
    for (size_t r = 0; r < study->n_replicates; r++) {
        const double *shown = experiment->replicates[r].values + variable * N_SHOWN;
        if (experiment->replicates[r].failure || isnan(shown[SHOWN_ESTIMATE]))
            continue;
        measure(shown, measures);
        for (size_t m = 0; m < N_MEASURES; m++)
            columns[m][n] = measures[m];
        n++;
    }
    struct tally tally = tally_measures(study, n, columns);
    arena_free(scratch);
    return tally;
}

/* Of the posterior. A low rank is a truth below the draws. */
static const char *diagnose(const struct study *study, const struct tally *tally)
{
    if (study->generating.truths.count)
        return "undercovers";
    if (fabs(tally->tilt) > fabs(tally->bow))
        return tally->tilt < 0 ? "too high" : "too low";
    return tally->bow > 0 ? "too narrow" : "too wide";
}

static void report_with_error(struct report *report, struct replicate_estimate estimate)
{
    report_estimate(report, estimate.value, estimate.error);
    report_estimate(report, estimate.error, estimate.error / 10);
}

static void report_tally(const struct study *study, const struct tally *tally,
                         struct report *report)
{
    report_number(report, (double)tally->count);
    report_number(report, study->level);
    report_with_error(report, tally->coverage);
    if (study->generating.truths.count) {
        report_number(report, tally->truth);
        report_with_error(report, tally->bias);
        report_with_error(report, tally->risk);
        report_estimate(report, tally->width.value, tally->width.error);
        report_estimate(report, tally->sd_posterior.value, tally->sd_posterior.error);
        report_estimate(report, tally->sd_estimate.value, tally->sd_estimate.error);
    } else {
        report_fixed(report, tally->contraction, 2);
        report_fixed(report, tally->tilt, 1);
        report_fixed(report, tally->bow, 1);
        report_fixed(report, tally->p_value, 4);
    }
}

static bool has_failure(const struct study *study, const struct experiment *experiments)
{
    bool found = false;
    for (size_t k = 0; k < study_n_experiments(study); k++)
        for (size_t r = 0; r < study->n_replicates; r++)
            found |= experiments[k].replicates[r].failure != NULL;
    return found;
}

const char *study_report(const struct study *study, const struct experiment *experiments,
                         struct report *report)
{
    struct arena *arena = report->arena;
    const char *own = study->generating.truths.count
                          ? "truth,bias,se_bias,risk,se_risk,width,sd_posterior,sd_estimate"
                          : "contraction,tilt,bow,p_value";
    report->names = text_split(
        arena,
        text_format(arena, "variable,n,replicates,level,coverage,se_coverage,%s,diagnosis", own),
        ',');
    size_t n_tests = 0;
    for (size_t k = 0; k < study_n_experiments(study); k++)
        n_tests += experiments[k].variables.count;
    struct strings faults = {0};
    for (size_t k = 0; k < study_n_experiments(study); k++) {
        for (size_t v = 0; v < experiments[k].variables.count; v++) {
            const char *name = experiments[k].variables.items[v];
            struct tally tally = study_tally(study, &experiments[k], v);
            const char *diagnosis = !tally.count || isnan(tally.p_value) ? "untested"
                                    : tally.p_value < FALSE_ALARMS / (double)n_tests
                                        ? diagnose(study, &tally)
                                        : NULL;
            report_text(report, name);
            report_number(report, (double)experiments[k].n_rows);
            report_tally(study, &tally, report);
            report_text(report, diagnosis ? diagnosis : "ok");
            if (diagnosis)
                strings_add(
                    arena, &faults,
                    text_format(arena, "%s, n = %zu: %s", name, experiments[k].n_rows, diagnosis));
        }
    }
    if (has_failure(study, experiments))
        strings_add(arena, &faults, "some replicates failed");
    return faults.count ? text_format(arena, "not calibrated, with --seed %" PRIu64 ":\n%s",
                                      study->seed, strings_join(arena, &faults, "\n", 10))
                        : NULL;
}

void study_report_replicates(const struct study *study, const struct experiment *experiments,
                             struct report *report)
{
    report->names = text_split(report->arena,
                               "variable,n,replicate,truth,estimate,sd,lower,upper,pit,fit", ',');
    for (size_t k = 0; k < study_n_experiments(study); k++) {
        for (size_t v = 0; v < experiments[k].variables.count; v++) {
            for (size_t r = 0; r < study->n_replicates; r++) {
                const struct task_result *result = &experiments[k].replicates[r];
                report_text(report, experiments[k].variables.items[v]);
                report_number(report, (double)experiments[k].n_rows);
                report_number(report, (double)r + 1);
                for (size_t i = 0; i < N_SHOWN; i++)
                    report_number(report, result->failure ? NAN : result->values[v * N_SHOWN + i]);
                report_text(report, result->failure   ? "failed"
                                    : result->trouble ? "doubtful"
                                                      : "ok");
            }
        }
    }
}
