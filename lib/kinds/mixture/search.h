/* The search for the best variational posterior, on some of a mixture's rows. */
#ifndef KINDS_MIXTURE_SEARCH_H
#define KINDS_MIXTURE_SEARCH_H

#include "kinds/mixture/meanfield.h"

struct mixture_search {
    struct arena *arena;
    const struct mixture *mixture;
    size_t n_slots;
    bool learning;
    struct stepper *stepper;
    struct random random;
    struct data_points points;
    double scale; /* the rows that each point counts for */
    struct meanfield trial;
};

/* On all the rows. The arguments are those of stepper_new. */
struct mixture_search search_new(struct arena *arena, const struct mixture *mixture, size_t n_slots,
                                 bool learning, size_t threads);

/* A posterior whose clusters have no rows. */
struct meanfield search_field(const struct mixture_search *search);

/* Give a posterior the statistics of as many of these clusters as it has slots for. */
void search_adopt(struct mixture_search *search, struct meanfield *field, size_t n,
                  struct cluster *const *clusters);

/* From now on keep to a sample of the rows, if they are many. */
void search_sample(struct mixture_search *search);

/* The best of several starts. */
struct meanfield search_widely(struct mixture_search *search);

/* Drop, add and move clusters while that raises the ELBO. */
void search_improve(struct mixture_search *search, struct meanfield *field);

/* Step until the gain for each row is small. False if the steps run out first. */
bool search_climb(struct mixture_search *search, struct meanfield *field, double per_row,
                  size_t most_steps);

#endif
