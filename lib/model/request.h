/* From statements and a table to a model of any kind. */
#ifndef MODEL_REQUEST_H
#define MODEL_REQUEST_H

#include "io/table.h"
#include "lang/parse.h"
#include "model/model.h"

/* What a kind of model is built from. */
struct model_request {
    struct statements statements;
    size_t n_own;              /* the statements after these came from -p, and must be priors */
    const char *family, *link; /* or NULL */
    const char *kind;          /* see model/kinds.h; NULL for a formula or a written-out model */
    struct strings settings;   /* that kind's own, each NAME=VALUE */
    const struct table *table;
    bool predicting; /* every row is kept, and none needs a response, or can be scored */
    enum plan_kind plan;
    const struct header *stored; /* the description of an earlier fit, to rebuild; or NULL */
    const struct header *whole;  /* that of the fit to all the rows, if these are some; or NULL */
    enum groups groups;
    bool shown; /* its draws are for the user */

    /* Set if the table's rows are not the stored fit's. A model whose predictions depend on the
     * fitted rows gets them from stored_fit_model. */
    struct stored_fit *new_to;
};

/* The model keeps nothing of the table. */
struct model *model_new(struct arena *arena, const struct model_request *request,
                        struct status *status);

/* Likewise with no plan, and ready to draw from its prior. */
struct model *model_of_prior(struct arena *arena, struct model_request request,
                             struct status *status);

/* The second half of that. */
bool model_prepare_prior(struct model *model, struct status *status);

/* Add the comments that say where the data are, and if `embed` the columns that were used. */
void model_record_source(const struct table *table, const struct model *model, bool embed,
                         struct header *source);

#endif
