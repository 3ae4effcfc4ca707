/* The law of some coordinates given the others, read from a few gradients. That is exact where it
 * is a joint normal, or where they are independent and each is a normal, the log of a gamma or the
 * logit of a beta, under any linear map. These are the forms that conjugate priors give. */
#ifndef INFER_MCMC_CONDITIONAL_H
#define INFER_MCMC_CONDITIONAL_H

#include "infer/mcmc/kernel.h"

enum { CONDITIONAL_MOST_JOINT = 50 };

/* Each of the first three includes those before it, and is numbered by the gradients it takes. */
enum shape { SHAPE_NORMALS = 2, SHAPE_GAMMAS, SHAPE_BETAS, SHAPE_JOINT_NORMAL };

struct subset {
    size_t count;
    const size_t *members;
    enum shape shape;
};

struct conditional;

struct conditional *conditional_new(struct arena *arena, struct kernel *kernel);

/* Fit from gradients about the kernel's centre, and return how many that took. The members' own
 * values in x play no part, so that even a poor fit is a valid proposal. */
size_t conditional_fit(struct conditional *conditional, struct subset subset, const double *x);

/* Make the kernel's trial a draw from the last fit, and return the log of its Metropolis-Hastings
 * ratio, which is 0 if the fit is exact. */
double conditional_propose(struct conditional *conditional, const struct position *position,
                           struct random *random);

#endif
