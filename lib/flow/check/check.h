/* Checks of a fit against the data that it replicates. */
#ifndef FLOW_CHECK_CHECK_H
#define FLOW_CHECK_CHECK_H

#include "flow/fitted-draws.h"
#include "io/report.h"

enum { CHECK_MOST_REPEATS = 1 << 20 }; /* rows times the largest weight */

/* The cases that are checked, group by group. A row with a whole weight is that many cases. */
struct cases {
    const struct fitted_draws *fitted;
    size_t count, most_copies;
    struct one_case {
        size_t observation, copy;
    } * items;
    bool rows_are_cases; /* there are no weights, or they are not whole */

    const char *by; /* the column that groups them, or NULL for one group */
    struct strings groups;
    size_t *starts; /* of each group's cases, and their end */
};

bool cases_find(struct arena *arena, const struct fitted_draws *fitted, const char *by,
                struct cases *cases, struct status *status);

/* A column of the data, with a value for each observation; NULL unless it holds numbers. */
double *cases_read_column(struct arena *arena, const struct fitted_draws *fitted, size_t column);

/* Name a report's columns: `group` if there are groups, then a list such as "n,mean". */
void cases_name_columns(const struct cases *cases, const char *list, struct report *report);

/* Start a line about one group. */
void cases_report_group(const struct cases *cases, size_t group, struct report *report);

/* What a built-in statistic of this response stands for; NULL if there is none of that name. */
const char *check_expression(struct arena *arena, const char *name, const char *response);

/* Predictive p-values of statistics, given as lists of built-in names and expressions; if there are
 * none, of those that suit the response. */
bool check_statistics(const struct cases *cases, const struct strings *statistics,
                      struct report *report, struct status *status);

/* Bayesian R-squared (Gelman, Goodrich, Gabry and Vehtari 2019), from each draw's residuals: those
 * of the data, or for draws from the prior those of their replicates. */
bool check_r2(const struct cases *cases, struct report *report, struct status *status);

/* The probability integral transform of each case, drawn uniformly from the range that a discrete
 * or censored response leaves. */
struct pit {
    const struct cases *cases;
    double *values;
    double *pareto_k; /* of each observation, if each was left out; else NULL */
};

bool pit_find(struct arena *arena, const struct cases *cases, bool leave_out, struct pit *pit,
              struct status *status);

void pit_report_values(const struct pit *pit, struct report *report);
void pit_report_uniformity(const struct pit *pit, struct report *report);

/* How many cases lie in the central predictive intervals with these probabilities. */
void pit_report_coverage(const struct pit *pit, size_t n_levels, const double *levels,
                         struct report *report);

/* From discrepancy.c: the expressions' values in each draw, on the data and on their replicates.
 * Those of group g and expression e start at (g * expressions.count + e) * n_draws. */
struct discrepancies {
    struct strings expressions;
    size_t n_extras;
    struct extra { /* a further vector that they may use, over the cases of one response */
        const char *name;
        size_t response;
        const double *values; /* for each observation */
    } * extras;
    double *observed, *replicated;
};

bool discrepancies_find(struct arena *arena, const struct cases *cases, bool replicate,
                        struct discrepancies *result, struct status *status);

/* From r2.c: the expression of one response's R-squared, whose extras it adds. */
const char *r2_expression(struct arena *arena, const struct cases *cases, size_t response,
                          struct discrepancies *discrepancies);

/* The names in an expression of one column of the response, and of the mean. */
const char *discrepancy_response_name(struct arena *arena, const struct model *model,
                                      size_t column);
const char *discrepancy_mean_name(struct arena *arena, const struct model *model, size_t column);

#endif
