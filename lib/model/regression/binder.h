/* Expressions in a regression's variables, as stages take them. */
#ifndef MODEL_REGRESSION_BINDER_H
#define MODEL_REGRESSION_BINDER_H

#include "lang/build.h"
#include "model/regression/dependent.h"

struct binder {
    struct regression *regression;
    const struct model_request *request;
    struct builder builder;
    bool of_target;        /* so it may read coefficients and effects */
    bool has_read;         /* any variable */
    size_t element, depth; /* the first counts from 1, within a sum */
    struct status *status;
};

const struct node *binder_value(const struct binder *binder, size_t value);

/* NULL on failure. A name that has only a prior becomes a parameter, within the domain if it is the
 * whole expression. The second adds up an expression over the elements of any name such as
 * r_g__Intercept. */
const struct node *binder_bind(struct binder *binder, const struct node *node, enum domain domain);
const struct node *binder_bind_sum(struct binder *binder, const struct node *node);

/* From dependent.c: give a hyperparameter its prior, unless it has it. */
bool dependent_complete(struct binder *binder, size_t number);

#endif
