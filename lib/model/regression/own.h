/* Effects that belong to one row: those of a group that has no other, and the state of rw() or of a
 * latent ar() at a time that has no other. Without its row such an effect has its prior, given the
 * other effects, which is normal. See model->leave_out. */
#ifndef MODEL_REGRESSION_OWN_H
#define MODEL_REGRESSION_OWN_H

#include "model/regression/parts.h"

/* Sets regression->graph.rows->own, unless no row has any. */
void own_find(struct model *model, const struct model *whole);

/* One thread's state, for a workspace of such a regression. Load it after each draw. */
struct own_state;

struct own_state *own_state_new(struct arena *arena, struct workspace *work);
void own_load(struct own_state *state);

/* Put fresh effects into the workspace's linear predictors, which are those of one block. */
void own_refresh(const struct own_state *state, uint64_t key, size_t first, size_t count);

/* Among the log likelihoods of any count of rows, replace those of the rows with own effects. */
void own_integrate(const struct own_state *state, size_t first, size_t count, double *log_lik);

#endif
