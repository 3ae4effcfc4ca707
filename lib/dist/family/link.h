/* Link functions, from a parameter's natural scale to that of its linear predictor. */
#ifndef DIST_FAMILY_LINK_H
#define DIST_FAMILY_LINK_H

#include <stddef.h>

enum link {
    LINK_IDENTITY,
    LINK_LOG,
    LINK_INVERSE,
    LINK_SQRT,
    LINK_TAN_HALF,
    LINK_LOGIT,
    LINK_PROBIT,
    LINK_CLOGLOG,
    N_LINKS
};

const char *link_name(enum link link);
double link_apply(enum link link, double value);
double link_invert(enum link link, double predictor);

/* For those before the logit: the natural values of predictors, and their derivatives. */
void link_invert_rows(enum link link, size_t count, const double *predictors, double *values,
                      double *slopes);

/* The same for the links of a probability, but to its log odds, which keep both tails accurate. */
void link_log_odds(enum link link, size_t count, const double *predictors, double *log_odds,
                   double *slopes);

#endif
