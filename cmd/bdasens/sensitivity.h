/* How far a posterior depends on its priors. Each takes a replay whose model is from
 * stored_fit_model. */
#ifndef BDASENS_SENSITIVITY_H
#define BDASENS_SENSITIVITY_H

#include "flow/fitted-draws.h"
#include "io/report.h"

/* The columns of the draws that tables show: all but the hidden ones and, unless `all`, the
 * model's effects. */
struct strings sensitivity_variables(struct arena *arena, const struct fitted_draws *fitted,
                                     bool all);

struct scaling {
    struct strings variables;
    bool each;        /* scale each prior statement alone */
    double threshold; /* from which a sensitivity counts */
};

/* Power-scaling (Kallioinen, Paananen, Buerkner and Vehtari 2023): a line for each variable, or for
 * each variable and statement. *n_flagged counts the lines with a diagnosis. */
bool sensitivity_scale(const struct fitted_draws *fitted, const struct scaling *scaling,
                       struct report *report, size_t *n_flagged, struct status *status);

/* Start with the first three members. */
struct revision {
    struct fitted_draws *fitted;
    struct strings priors; /* in place of the stored ones of the same names */
    bool refit;            /* set as well if reweighting cannot be trusted */

    const struct model *model, *scorer; /* with those priors: with a plan, and without */
    double *log_weights, pareto_k, ess;
};

/* Weigh the draws for the new priors, or say why they must be made again. */
bool revision_plan(struct revision *revision, struct status *status);

/* Then, the new posterior as a stream; or beside the old one in a table. */
bool revision_write(const struct revision *revision, FILE *out, struct status *status);
bool revision_report(const struct revision *revision, const struct strings *variables,
                     struct report *report, struct status *status);

#endif
