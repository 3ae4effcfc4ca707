/* A field: the values of a Gaussian process of mean zero at some points. */
#ifndef GRAPH_OPS_GP_H
#define GRAPH_OPS_GP_H

#include "graph/op.h"
#include "num/covariance.h"

/* The op's detail. */
struct latent_gp {
    struct gp_kernel kernel;
    size_t parameters;    /* the first of its values */
    const double *points; /* all those of each input in turn */
    size_t n_fitted;      /* the points after those are new to the fit */
};

extern const struct op_type gp_op;

#endif
