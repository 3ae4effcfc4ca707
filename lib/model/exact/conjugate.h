/* Conjugate pairs of one variable: a beta for a chance, and a gamma for a rate. Give every
 * likelihood of a parameter before its prior. */
#ifndef MODEL_EXACT_CONJUGATE_H
#define MODEL_EXACT_CONJUGATE_H

#include "model/exact/algebra.h"
#include "model/exact/recognise.h"

struct pairs;

struct pairs *pairs_new(struct algebra *algebra, struct exact_solution *solution);
bool pairs_add_likelihood(struct pairs *pairs, const struct part *part, struct status *status);

/* Add a piece for each of the prior's variables. One that no likelihood used keeps its prior. */
bool pairs_add_prior(struct pairs *pairs, const struct part *part, struct status *status);

#endif
