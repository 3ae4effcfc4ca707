/* A model's priors by name: the user's where there is one, and otherwise a default, which is
 * written into the model's description. */
#ifndef MODEL_PRIORS_H
#define MODEL_PRIORS_H

#include "graph/prior.h"
#include "io/header.h"

struct priors;

/* From those statements that are priors. Two for one name are refused. If they may depend
 * on parameters, the model must complete those that do. */
struct priors *priors_new(struct arena *arena, const struct statements *statements,
                          const struct scope *constants, bool may_depend,
                          struct header *description, struct status *status);

/* From now on take each default from the description of an earlier fit, unless that is NULL. */
void priors_recall(struct priors *priors, const struct header *stored);

/* The names by which one variable can be given a prior, most specific first, ending with NULL. */
#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The user's prior under the first of these names that has one, or NULL. */
const struct prior *priors_find(struct priors *priors, const char *const *names);

/* Likewise, but with a default for the first name. NULL only if that default is not valid. */
const struct prior *priors_choose(struct priors *priors, const char *const *names,
                                  const char *fallback, struct status *status);

/* Whether the user gave a prior under any of these names. It does not count as used. */
bool priors_given(const struct priors *priors, const char *const *names);

/* Whether the model has asked for a prior under this name. */
bool priors_were_sought(const struct priors *priors, const char *name);

/* Whether a variable with these names takes its prior under the name of its centred form. The
 * user's priors decide, and then an earlier fit's; without either the answer is `by_default`. */
bool priors_are_centred(const struct priors *priors, const char *centred, const char *const *names,
                        bool by_default);

/* Fails if one of the user's priors has had no effect. */
bool priors_all_used(const struct priors *priors, struct status *status);

/* The text of each statement so far, defaults too; and the position of one among them, or -1. */
struct strings priors_texts(const struct priors *priors);
ptrdiff_t priors_position(const struct priors *priors, const struct statement *statement);

/* The default at such a position; NULL for the user's prior, or for -1. */
const struct prior *priors_default(const struct priors *priors, ptrdiff_t position);

struct widening {
    double factor;  /* of a prior's scale; or 0 to leave the prior as it is */
    double freedom; /* of the Student's t that a normal becomes; or 0 */
    double shift;   /* of a normal's mean */
};

/* The defaults, for priors_recall, each changed by the widening at its position. */
const struct header *priors_widened(const struct priors *priors, const struct widening *widenings);

/* Text for defaults, with three digits of the scale: "normal(2.5, 10)", "exponential(0.21)". */
const char *default_normal(struct arena *arena, double mean, double sd);
const char *default_exponential(struct arena *arena, double mean);
const char *default_half_t(struct arena *arena, double scale);
const char *default_lognormal(struct arena *arena, double median);

#endif
