/* What the files of gp(), icar() and zero_sum_normal() share. Private to model/written. */
#ifndef MODEL_WRITTEN_FIELDS_H
#define MODEL_WRITTEN_FIELDS_H

#include "graph/ops/zero-sum.h"
#include "model/written/parts.h"

/* As bind_node, but a constant must be positive. */
bool bind_scale(struct written *written, const struct node *node, struct extent extent,
                const struct node **bound);

/* Store the arguments side by side, and then add the part, which has its block, type, detail,
 * pseudo-likelihood and count of coordinates. */
bool field_add_part(struct written *written, struct part part, size_t n_arguments,
                    const struct node *const *arguments, size_t *first_argument);

/* latent-gp.c. */
bool add_latent_gp(struct written *written, struct block *block, const struct node *call);

#endif
