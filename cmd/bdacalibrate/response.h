/* From a simulated response back to the columns of a table, as a user would have recorded it. */
#ifndef BDACALIBRATE_RESPONSE_H
#define BDACALIBRATE_RESPONSE_H

#include "model/request.h"

/* The rows that a model is fitted to. A loss has no response, so its sources are those of its
 * columns that the generating statements give a distribution. Fails if there are none. */
bool response_find_rows(struct arena *arena, const struct model *model, const struct table *table,
                        const struct statements *generating, struct observations *seen,
                        struct status *status);

/* Make a table that a model was built on fit to hold other responses: a single -v value becomes a
 * column, and categories are declared, since a replicate may lack some. */
bool response_make_room(struct arena *arena, const struct observations *seen, struct table *table,
                        struct status *status);

/* Fails if what a request's model simulates could not have been its data. */
bool response_check(struct arena *arena, const struct model_request *request,
                    const struct model *model, struct status *status);

/* Replace the response in a copy of the request's table by what the model's `simulate` gave. A row
 * that was censored is so again if the new value lies within the same limits. */
bool response_record(struct arena *arena, const struct model_request *request,
                     const struct model *model, const double *response, struct table *table,
                     struct status *status);

#endif
