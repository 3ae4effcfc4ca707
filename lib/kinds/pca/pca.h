/* Probabilistic and Bayesian PCA, as bdapca(1) describes them. */
#ifndef KINDS_PCA_PCA_H
#define KINDS_PCA_PCA_H

#include "io/report.h"
#include "model/request.h"

/* The settings are select and omit (lists of columns), k, max-factors, scale and maximise. The
 * model adds `columns`, which then stands for the first two. */
struct model *pca_new(struct arena *arena, const struct model_request *request,
                      struct status *status);

/* Set the usual number of draws, which is lower if they are dear, and thinned if they are wide. */
void pca_plan(const struct model *model, struct sampler_options *options);

/* The means and sds, over some draws, of each row's scores; or of its cells, of which
 * those that it has are known exactly. */
void pca_report_scores(const struct model *model, size_t n_draws, const double *rows,
                       struct report *report);
void pca_report_cells(const struct model *model, size_t n_draws, const double *rows,
                      struct report *report);

#endif
