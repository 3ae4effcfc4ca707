/* The one search for the modes of a target. Most callers need only modes_find. One that knows where
 * to look can steer the search itself, by the functions after it. */
#ifndef INFER_MODE_SEARCH_H
#define INFER_MODE_SEARCH_H

#include "infer/mode/mode.h"

enum {
    MOST_MODES = 200,
    PILOT_BUDGET = 500 /* evaluations, for a search that serves only to choose coordinates */
};

struct mode_set {
    size_t count;       /* 0 if no point with a density was found */
    struct mode *items; /* those that may hold a share of the mass, the heaviest first */
    bool incomplete;    /* there were too many of those to find, or to keep */
};

/* Climb from the target's centre and from any other starts, which are rows. Then look widely. Where
 * there is nothing to look for, as on a log-concave target, this is modes_at_centre. */
struct mode_set modes_find(struct arena *arena, const struct target *target, size_t n_starts,
                           const double *starts, struct random *random);

/* The target's centre, taken for its one mode, with a standard normal and a height of 0. */
struct mode_set modes_at_centre(struct arena *arena, const struct target *target);

/* Their mvts, with these degrees of freedom, weighted by their masses. */
struct mvt_mixture modes_mvt_mixture(struct arena *arena, const struct mode_set *modes, double df);

/* Modes are ranked by their mass; or by their height, and then their mvts are only centred. */
enum mode_rank { RANK_BY_MASS, RANK_BY_HEIGHT };

void modes_sort(size_t count, struct mode *modes, enum mode_rank rank);

struct mode_search {
    struct arena *arena;
    struct climber climber,
        sharp; /* the second is on the target itself, if the first is on its blur */
    enum mode_rank rank;
    const struct metric *first_metric; /* for climbs until there is a mode; NULL for the identity */
    size_t count;
    struct mode *modes;              /* all that were found, the best first */
    size_t n_climbs, last_discovery; /* the second is the latest to find a mode that matters */
    bool cut_short;                  /* while it was still finding modes that matter */
    bool arrived;                    /* the present climb is bound for a known mode */
    double *scratch;
};

/* A target with a false mode is searched through its blur. */
struct mode_search mode_search_new(struct arena *arena, const struct target *target,
                                   enum mode_rank rank);

/* Climb from a start, under a rough covariance or with NULL that of the best mode. */
void mode_search_climb(struct mode_search *search, const double *start,
                       const struct metric *metric);

/* Climb from the highest n_climbs of n starts, which are rows, if they are above the floor. */
void mode_search_screen(struct mode_search *search, size_t n, const double *starts, size_t n_climbs,
                        double floor);

/* Walk out from a mode along one axis, through n increasing values, and climb from the highest
 * n_climbs peaks on the way. The other coordinates take up to n_steps steps uphill at each value.
 * Returns the number of peaks, the mode's own aside. */
struct profile {
    size_t axis, n_values;
    const double *values;
    size_t n_steps, n_climbs;
};

size_t mode_search_profile(struct mode_search *search, const struct mode *from,
                           const struct profile *profile);

/* From starts.c: try starts of every kind, until new modes stop turning up or the budget of
 * evaluations is spent. */
void mode_search_widely(struct mode_search *search, size_t budget, struct random *random);

/* The evaluations that take about a fifth of a second, within limits. */
size_t mode_search_budget(const struct target *target);

/* The log of the sum of the modes' masses, or of their heights if those rank them. */
double mode_search_log_total(const struct mode_search *search);

/* The number of leading modes that are not negligible, and those as a set. */
size_t mode_search_count(const struct mode_search *search);
struct mode_set mode_search_result(const struct mode_search *search);

#endif
