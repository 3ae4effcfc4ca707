/* What discrete parameters and mixtures make of a written-out model. Private to model/written. */
#ifndef MODEL_WRITTEN_HIDDEN_H
#define MODEL_WRITTEN_HIDDEN_H

#include "graph/ops/hidden.h"
#include "model/written/parts.h"

/* hidden-prior.c. The second starts a mixture, with a weight for each of so many components. */
bool add_hidden_prior(struct written *written, const struct clause *clause);
struct hidden *hidden_of_mixture(struct written *written, const struct node *weights,
                                 struct extent extent);

/* hidden.c. Refuse a clause whose sum could not be had level by level. */
bool check_hidden_uses(struct written *written, const struct clause *clause);

/* Likewise a reduction or a lag. */
bool check_hidden_stays(struct written *written, const struct node *call);

/* The discrete parameter that a node depends on, or NULL. */
const struct symbol *hidden_in(const struct written *written, const struct node *node);

/* In a likelihood: that parameter, or a quantity that depends on it. */
const struct node *bind_hidden(struct written *written, const struct node *node,
                               const struct symbol *symbol, struct extent extent);

/* The element of a block that an expression in such a parameter chooses, as in mu[z[t]]. */
const struct node *bind_chosen(struct written *written, const struct node *node,
                               const struct block *block, struct extent extent);

/* Add the part that sums over these states, after the likelihoods that depend on them; and do so
 * for every discrete parameter. */
bool hidden_add_sum(struct written *written, struct hidden *hidden);
bool hidden_add_sums(struct written *written);

/* hidden-merge.c: list the likelihoods as terms of a plan's sum, and merge levels that are alike.
 */
void hidden_merge(struct written *written, struct hidden *hidden);

#endif
