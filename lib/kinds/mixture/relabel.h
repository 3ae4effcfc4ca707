/* Consistent labels for a finite mixture's components, by Stephens's (2000) method. */
#ifndef KINDS_MIXTURE_RELABEL_H
#define KINDS_MIXTURE_RELABEL_H

#include "kinds/mixture/parts.h"

/* Some rows, and the probability that each belongs to each label. It comes from a pilot run that
 * depends on the model and the data alone, so chains agree however and whenever they are run. */
struct reference;

struct reference *reference_new(struct arena *arena, const struct mixture *mixture);

/* Put the components in the order whose membership probabilities are nearest the reference's.
 * `shares` is work space, as for clusters_share. */
void reference_match(const struct reference *reference, struct cluster **clusters, double *shares);

#endif
