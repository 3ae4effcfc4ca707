/* A distribution as a user writes it: one from the table, such as normal(0, 1) T[0, ], or the
 * number of clusters that a process, dp(1) or py(1, 0.25), makes among some points. */
#ifndef CALC_DISTRIBUTION_H
#define CALC_DISTRIBUTION_H

#include "base/arena.h"
#include "dist/process.h"

struct distribution {
    const struct dist *dist; /* for a process, only its name and arguments are set */
    bool is_process;
    double arguments[DIST_ARGUMENTS];
    unsigned unknown; /* the arguments that were left as names, as bits from 0 */
    struct interval range;

    size_t n_points;
    size_t n_masses;
    double *log_masses; /* of 1, 2, ... clusters */
};

/* A name alone leaves all its arguments unknown. */
bool distribution_read(struct arena *arena, const char *text, struct distribution *distribution,
                       struct status *status);

/* Text that parses to the same, to at least 12 digits. */
const char *distribution_text(struct arena *arena, const struct distribution *distribution);

/* Whether the arguments are valid, and the range has some mass. */
bool distribution_is_valid(const struct distribution *distribution);

struct process distribution_process(const struct distribution *distribution);
struct moments distribution_moments(const struct distribution *distribution);

/* A process needs this before the functions below, which are then right for counts up to `most`
 * and for log probabilities down to `log_least`. Fails if that would take too long. */
bool distribution_tabulate(struct arena *arena, struct distribution *distribution, double most,
                           double log_least, struct status *status);

double distribution_log_density(const struct distribution *distribution, double x);

/* log P(lower <= X <= upper) */
double distribution_log_mass(const struct distribution *distribution, double lower, double upper);

/* As dist_quantile. */
double distribution_quantile(const struct distribution *distribution, double log_p, enum tail tail);

/* The same for many, and far quicker where each is close to the one before. */
void distribution_quantiles(const struct distribution *distribution, size_t count,
                            const double *log_p, enum tail tail, double *quantiles);

#endif
