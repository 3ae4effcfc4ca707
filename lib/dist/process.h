/* The Pitman-Yor process; with a discount of 0, the Dirichlet process (Pitman 2006, chapter 3). */
#ifndef DIST_PROCESS_H
#define DIST_PROCESS_H

#include "dist/dist.h"

struct process {
    double concentration, discount;
};

bool process_accepts(struct process process);

/* Of the number of clusters among some points. */
struct moments process_cluster_moments(struct process process, size_t n_points);

/* The log probabilities of 1 to `most` clusters, given that there are no more than that. They keep
 * their digits however small they are. Takes time n_points x most, where most <= n_points. */
void process_cluster_log_masses(struct process process, size_t n_points, size_t most,
                                double *log_masses);

/* The covariance of the masses that a random measure gives to two sets, from the base measure's
 * masses of each and of their intersection. */
double process_covariance(struct process process, double first, double second, double both);

/* The log of the mass expected to be left after some sticks, whose number need not be whole; and
 * the inverse, which is NaN if it passes 1e200. */
double process_log_leftover(struct process process, double n_sticks);
double process_sticks_for(struct process process, double log_leftover);

/* Seat points by the urn scheme, labelling clusters from 1 in order of appearance, and return the
 * number of clusters. `room` holds n_points values. */
size_t process_draw_urn(struct process process, size_t n_points, double *labels, double *room,
                        struct random *random);

/* Draw the first weights of the stick-breaking construction, and return what is left. */
double process_draw_sticks(struct process process, size_t n_sticks, double *weights,
                           struct random *random);

#endif
