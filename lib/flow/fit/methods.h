/* The table of methods for a fit, and the choice between them. */
#ifndef FLOW_FIT_METHODS_H
#define FLOW_FIT_METHODS_H

#include "flow/fit/fit.h"

struct fit_method {
    const char *name;
    fit_function *run;
    const char *options; /* the long names of those that only some methods take, between commas */
};

extern const struct fit_method fit_methods[]; /* ends with {0} */

/* What the methods do unless told otherwise, but for the seed. */
struct fit_options fit_defaults(void);

/* Fit by a method, or if that is NULL by the first that gives the posterior itself. The comments
 * start with its name. */
bool fit_run(struct fit_job *job, const struct fit_method *method, struct fit *fit,
             struct status *status);

#endif
