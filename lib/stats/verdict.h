/* Whether a run can be trusted, and if not what to do: the one place for thresholds and remedies.
 *
 *     struct verdict verdict = {.n_chains = 4};
 *     verdict_add_variable(&verdict, name, series);   for each variable, once it is loaded
 *     verdict_add_chain(&verdict, &health);           for each chain
 *     const char *trouble = verdict_trouble(arena, &verdict);
 */
#ifndef STATS_VERDICT_H
#define STATS_VERDICT_H

#include "stats/series.h"

/* One chain's sampler columns. Any of them may be NULL. */
struct sampler_trace {
    size_t n_draws;
    const double *divergent, *treedepth, *energy, *stepsize, *accept_stat;
    double max_depth;
};

/* NaN where the column was absent. */
struct chain_health {
    size_t n_draws;
    double divergences, max_depth_hits, ebfmi, stepsize, mean_accept_stat;
};

struct chain_health chain_health(const struct sampler_trace *trace);

/* How many variables or chains failed one test, and the worst of them. */
struct finding {
    size_t count;
    const char *name;
    double value;
};

struct verdict {
    size_t n_chains;
    bool is_part;     /* of a larger run, whose R-hat is the one that counts */
    bool lacks_modes; /* the sampler knows that it has not found them all */

    /* The rest starts as zero. */
    size_t n_variables, n_draws;
    double divergences, max_depth_hits;
    struct finding rhat, ess, stuck, unjudged, ebfmi;
};

/* The name is borrowed. */
void verdict_add_variable(struct verdict *verdict, const char *name, struct series *series);
void verdict_add_chain(struct verdict *verdict, const struct chain_health *health);

/* How many times as long the chains should be, for draws that would pass; or 0 if they fail for
 * other reasons, such as being too few. */
double verdict_shortfall(const struct verdict *verdict);

/* A line for each kind of trouble, followed by its remedy; NULL if there is none. */
const char *verdict_trouble(struct arena *arena, const struct verdict *verdict);

#endif
