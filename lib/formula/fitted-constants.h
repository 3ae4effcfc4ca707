/* The constants that a design takes from its data, as lists under names. A fit keeps them and then
 * recalls them just as a rebuild does, so the two cannot differ. */
#ifndef FORMULA_FITTED_CONSTANTS_H
#define FORMULA_FITTED_CONSTANTS_H

#include "io/header.h"

struct memo;

/* Empty if header is NULL. */
struct memo *memo_new(struct arena *arena, const struct header *header);
void memo_save(const struct memo *memo, struct header *header);

/* These replace any earlier list. The labels are borrowed. */
void memo_keep(struct memo *memo, const char *name, struct strings labels);
void memo_keep_numbers(struct memo *memo, const char *name, size_t count, const double *numbers);

bool memo_has(const struct memo *memo, const char *name);
bool memo_recall(const struct memo *memo, const char *name, struct strings *labels,
                 struct status *status);

/* Any count of numbers, or exactly `count`. */
double *memo_recall_list(const struct memo *memo, const char *name, size_t *count,
                         struct status *status);
const double *memo_recall_numbers(const struct memo *memo, const char *name, size_t count,
                                  struct status *status);

/* Fail because a list makes no sense. Always false. */
bool memo_damaged(const char *name, struct status *status);

#endif
