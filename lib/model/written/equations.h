/* The differential equations of a written-out model. Private to model/written. */
#ifndef MODEL_WRITTEN_EQUATIONS_H
#define MODEL_WRITTEN_EQUATIONS_H

#include "model/written/series.h"

/* Add the parts that solve them all. */
bool equations_add(struct written *written);

/* After that, a state at the times of the rows. */
const struct node *bind_solution(struct written *written, const struct node *call,
                                 struct extent extent);

#endif
