/* The modes of a target, and the normal that matches its curvature at one. */
#ifndef INFER_PEAK_H
#define INFER_PEAK_H

#include "infer/bell.h"

struct mode {
    double *x, height;
};

/* A mode, and the normal there. */
struct peak {
    struct bell bell;
    double height;

    /* If not, the bell is only centred on the highest point found: that is a kink, an edge or a
     * plateau, or there are more than BELL_MOST_DENSE dimensions. */
    bool smooth;
};

struct survey {
    struct peak peak; /* the highest */
    size_t n_rivals;
    struct mode *rivals; /* other modes that may hold a share of the mass */
};

/* A random point within a multiple of the target's spread. */
void target_scatter(const struct target *target, double spread, struct random *random, double *x);

/* Climb from a start. The height is not finite if it is not there. */
struct peak peak_find(struct arena *arena, const struct target *target, const double *start);

/* Climb from the target's centre, from around it, and from far around the best mode. */
struct survey peak_survey(struct arena *arena, const struct target *target, struct random *random);

/* Laplace's approximation to the log of the target's integral. */
double peak_log_mass(const struct peak *peak);

/* Split a bell that is centred on a smooth peak, so that it falls no faster than the target does
 * along any half axis (Geweke 1989, section 4). */
void peak_split(struct arena *arena, const struct target *target, struct bell *bell);

#endif
