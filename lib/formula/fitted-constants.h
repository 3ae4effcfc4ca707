/* The constants that a design takes from its data, as lists under names. A fit keeps them and then
 * recalls them just as a rebuild does, so the two cannot differ. */
#ifndef FORMULA_FITTED_CONSTANTS_H
#define FORMULA_FITTED_CONSTANTS_H

#include "io/header.h"

struct fitted_constants;

/* Empty if header is NULL. */
struct fitted_constants *fitted_constants_new(struct arena *arena, const struct header *header);
void fitted_constants_save(const struct fitted_constants *fitted_constants, struct header *header);

/* These replace any earlier list. The labels are borrowed. */
void fitted_constants_keep(struct fitted_constants *fitted_constants, const char *name,
                           struct strings labels);
void fitted_constants_keep_numbers(struct fitted_constants *fitted_constants, const char *name,
                                   size_t count, const double *numbers);

bool fitted_constants_has(const struct fitted_constants *fitted_constants, const char *name);
bool fitted_constants_recall(const struct fitted_constants *fitted_constants, const char *name,
                             struct strings *labels, struct status *status);

/* Any count of numbers, or exactly `count`. */
double *fitted_constants_recall_list(const struct fitted_constants *fitted_constants,
                                     const char *name, size_t *count, struct status *status);
const double *fitted_constants_recall_numbers(const struct fitted_constants *fitted_constants,
                                              const char *name, size_t count,
                                              struct status *status);

/* Fail because a list makes no sense. Always false. */
bool fitted_constants_damaged(const char *name, struct status *status);

#endif
