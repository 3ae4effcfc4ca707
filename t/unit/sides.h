/* Two models of one posterior, on one small table, and the way from a point of one to the other. */
#ifndef UNIT_SIDES_H
#define UNIT_SIDES_H

#include "expect.h"

#include "model/request.h"

struct side {
    const struct model *model; /* NULL if it was refused */
    void *workspace;
};

/* The request lacks its statements and its table. */
struct side side_new(struct trial *t, const char *text, struct model_request request);

double *scattered_point(struct trial *t, const struct target *target);

/* The other side's row for a point of one side, and its point. */
const double *row_across(struct trial *t, struct side from, const double *x, struct side to);
double *point_across(struct trial *t, struct side from, const double *x, struct side to);

/* Near its centre, one side has the other's density, carried to its coordinates, and the gradient
 * of that. */
void expect_same_target(struct trial *t, struct side from, struct side to);

#endif
