/* A regression rebuilt from a stream, and what one of its draws says of each row. */
#ifndef MODEL_REGRESSION_STORED_H
#define MODEL_REGRESSION_STORED_H

#include "model/regression/parts.h"
#include "model/stored-fit.h"

/* In place of a fit. new_to is the request's. */
bool stored_prepare(struct regression *regression, struct stored_fit *new_to,
                    struct status *status);

/* The methods of the same names in model/model.h. */
void stored_load(void *workspace, const double *row, uint64_t key);
size_t stored_steer(void *workspace, const double *scores);
void stored_evaluate(void *workspace, enum quantity quantity, size_t first, size_t count,
                     struct random *random, double *out);
void stored_cdf(void *workspace, size_t first, size_t count, const double *at, double *out);

/* From residuals.c, for autoregressive ones. Give these rows the normal distribution of its
 * residual that the quantity calls for; for a response, the means are a joint draw. `fitted` has
 * the same draw loaded for regression->fitted, or is NULL. */
void residuals_condition(struct workspace *work, struct workspace *fitted, enum quantity quantity,
                         size_t first, size_t count, struct random *random, double *means,
                         double *sds);

#endif
