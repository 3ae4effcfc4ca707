/* Empirical Bayes: the values of hyperparameters at which the evidence is greatest. */
#ifndef BDAFIT_EMPIRICAL_BAYES_H
#define BDAFIT_EMPIRICAL_BAYES_H

#include "flow/fit/methods.h"
#include "flow/fit/output.h"

enum { EMPIRICAL_MOST_NAMES = 10 };

/* Find them by the evidence of a method, or if that is NULL of the first that has any, and write
 * them into the job's statements. A name is either a parameter of a formula, which gets a constant
 * prior, or is used in the statements, where its value replaces it. The second kind are no longer
 * the model's variables, and are put in `fixed`. `comments` gets them all. */
bool empirical_maximize(struct fit_job *job, const struct fit_method *method,
                        const struct strings *names, struct fixed_values *fixed,
                        struct header *comments, struct status *status);

#endif
