/* Predictions from a stream of draws, as another stream or as a table. */
#ifndef BDAPREDICT_PREDICT_H
#define BDAPREDICT_PREDICT_H

#include "calc/statistic.h"
#include "flow/fitted-draws.h"

/* Give predictions of other rows, or for other groups, simulated responses of their own. */
void predict_set_noise(struct fitted_draws *fitted, bool new_rows);

/* Add what a later join must know of them to a header that has this step. */
void predict_record_noise(const struct fitted_draws *fitted, bool new_rows, struct header *header);

/* `header` is that of the result. A failed write shows in ferror(out). */
void predict_stream(FILE *out, const struct fitted_draws *fitted, enum quantity quantity,
                    const struct header *header, const struct status *status);

/* A line for each row of the table and column of the quantity: the row's number, its predictors and
 * any observed response, the column's label, and the statistics. `split` adds the epistemic and
 * aleatoric parts of the response's variance; the quantity must then have the columns of the mean.
 */
bool predict_summary(struct report *report, const struct fitted_draws *fitted,
                     enum quantity quantity, const struct table *table,
                     const struct statistics *statistics, bool split, struct status *status);

#endif
