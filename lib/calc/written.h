/* What users write into a look-up: a function of a few named numbers, or a prior. */
#ifndef CALC_WRITTEN_H
#define CALC_WRITTEN_H

#include "dist/dist.h"
#include "lang/machine.h"

/* Compile an expression in the names of a list such as "k,n". The other words that could have been
 * meant, a list too, are only for the message about an unknown name. NULL on failure. */
struct machine *written_compile(struct arena *arena, const char *text, const char *names,
                                const char *other_words, struct status *status);

/* The inputs are in the order of the names. */
double written_value(struct machine *machine, const double *inputs);

/* Whether the text starts with "name(". */
bool written_is_call(const char *text, const char *name);

/* The arguments of "name(...)", which must be `count` finite constants. */
bool written_arguments(struct arena *arena, const char *text, const char *name, size_t count,
                       double *arguments, struct status *status);

/* A beta, gamma or normal prior, by its arguments or as "uniform" or "jeffreys". It may be
 * improper: a shape or a rate may be 0, and an sd infinite. */
bool written_is_prior(const char *text, const struct dist *family);
bool written_prior(struct arena *arena, const char *text, const struct dist *family,
                   double *arguments, struct status *status);

#endif
