/* A posterior as independent pieces, each of which covers some of a model's variables. */
#ifndef MODEL_EXACT_PIECE_H
#define MODEL_EXACT_PIECE_H

#include "model/exact/closed.h"

struct piece {
    size_t count;
    const size_t *variables; /* their places in the model's row; NULL for 0, 1, ... */
    double log_evidence;     /* meaningless under an improper prior */
    const void *state;
    void *(*work_new)(const void *state, struct arena *arena); /* for one thread; may be NULL */

    /* Draw `count` values, and return the log of their importance weight less log_evidence: 0 if
     * they are exact. */
    double (*draw)(const void *state, void *work, struct random *random, double *values);

    /* Of one of those; false if draws must be summarised instead. Not for several threads. */
    bool (*summarize)(const void *state, size_t index, double p, struct closed_summary *summary);
};

/* A failure that no other method could mend. Any other only means that the model is of another
 * kind. */
#define IMPROPER(status, name)                                                                     \
    FAIL(status, IMPROPER_CAUSE ": the data do not bound %s\ngive it a proper prior", name)
#define IMPROPER_CAUSE "the posterior is improper"

struct piece piece_single(struct arena *arena, size_t variable,
                          const struct distribution *distribution);

/* The exact posterior of a Gaussian with at most one unknown scale. Its closed form, if it has one,
 * goes into the comments. */
bool piece_normal(const struct gaussian *gaussian, struct piece *piece, struct header *comments,
                  struct status *status);

/* The best product of one joint normal and a factor for each scale. Its log_evidence is the ELBO.
 */
bool piece_factored(struct arena *arena, const struct gaussian *gaussian, struct piece *piece,
                    struct status *status);

#endif
