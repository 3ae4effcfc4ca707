/* A stream of predictions, joined again to the rows that it predicts. */
#ifndef FLOW_PREDICTIONS_H
#define FLOW_PREDICTIONS_H

#include "model/stored-fit.h"

/* For each quantity up to QUANTITY_LOG_LIK: its name in a header's `prediction`, ending with NULL.
 */
extern const char *const prediction_types[];

/* Likewise for each of enum groups, in `groups`. */
extern const char *const prediction_groups[];

/* Responses and means are on the scale of the model's left side, as observations.y is. Log
 * likelihoods have their Jacobians and weights already. */
struct predictions {
    enum quantity quantity;
    struct observations observations;
    struct table *table;    /* all columns of the data, with a row for each observation; free it */
    struct strings columns; /* those that the model uses */
    size_t width;           /* columns for each observation */
    const double **draws;   /* those of observation i and column k are draws[k * n_rows + i] */
};

/* The rows are those of the fit, or the new ones; data_path (from -d) names their file. Either path
 * may be NULL. Fails if the draws are not predictions, or the data have changed. */
bool predictions_recall(struct arena *arena, const struct draws *draws, const char *data_path,
                        struct predictions *predictions, struct status *status);

/* The stream's name for each of a quantity's values, in the order of `evaluate`: y_rep[3], or
 * mu[3,LABEL]. */
struct strings prediction_names(struct arena *arena, const struct model *model,
                                enum quantity quantity);

/* The labels of its columns; none if there is just one. */
struct strings prediction_labels(const struct model *model, enum quantity quantity);

/* Whether one of the names means this column of the table. */
bool column_is_among(const struct table *table, size_t column, const struct strings *names);

/* Record where new rows are, as table_record does for a fit's, and if `embed` their cells. */
void predictions_record(const struct table *table, const struct model *model, bool embed,
                        struct header *header);

#endif
