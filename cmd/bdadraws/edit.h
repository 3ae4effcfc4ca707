/* The work of bdadraws, in stages that each turn one stream into another. */
#ifndef BDADRAWS_EDIT_H
#define BDADRAWS_EDIT_H

#include "bdadraws/export.h"

#include <stdint.h>

/* In the order in which they apply. All that is 0 or empty is left undone. */
struct edit {
    struct strings paths;
    bool partial;

    bool join, pool;
    struct strings tags;

    size_t n_chains, *chains; /* those to keep */
    size_t thin;

    const char *reweight; /* an expression for the log of a weight */
    bool force;           /* even if its Pareto k is too high */
    size_t resample;
    uint64_t seed;
    bool seed_given; /* otherwise the seed serves only draws that have no key */

    struct strings variables, drop; /* lists of patterns */
    struct strings renames;         /* each OLD=NEW */
    bool strip;

    enum export_form form;
    const char *prefix; /* of CmdStan's files */
};

bool edit_draws(struct arena *arena, const struct edit *edit, FILE *out, struct status *status);

#endif
