/* What the files of the PCA model share. */
#ifndef KINDS_PCA_PARTS_H
#define KINDS_PCA_PARTS_H

#include "kinds/pca/gibbs.h"
#include "kinds/pca/pca.h"

struct pca {
    struct model model; /* first, so that either leads to the other */
    struct pca_data data;
    double log_scales;    /* their sum */
    size_t n_shown, most; /* factors that summaries show, and that a draw has room for */

    /* Only for a posterior. */
    bool maximising;
    struct pca_pilot pilot;
    struct pca_summary summary;
};

#define PCA_ROUNDED                                                                                \
    "the noise is too small beside the largest variance to be worked out\n"                        \
    "give --scale, or leave out columns that others determine"

/* A row has these, a variance and then a share for each shown factor, mu, and the loadings. */
enum { PCA_N_FACTORS, PCA_SIGMA, PCA_VARIANCES };

static inline size_t pca_first_mean(const struct pca *pca)
{
    return PCA_VARIANCES + 2 * pca->n_shown;
}

/* From columns.c: the model's columns, and its observations but for their link's labels. */
bool pca_observe(struct arena *arena, const struct model_request *request, struct model *model,
                 struct status *status);

/* From draws.c: the model's method of that name. */
bool pca_sample(const struct model *model, struct arena *arena,
                const struct sampler_options *options, struct model_draws *draws,
                struct status *status);

/* From predict.c: likewise. */
void *pca_workspace_new(const void *model, struct arena *arena);
void pca_load(void *workspace, const double *row, uint64_t key);
void pca_evaluate(void *workspace, enum quantity quantity, size_t first, size_t count,
                  struct random *random, double *out);

#endif
