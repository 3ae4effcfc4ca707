/* Link functions, from a parameter's natural scale to that of its linear predictor. */
#ifndef DIST_FAMILY_LINK_H
#define DIST_FAMILY_LINK_H

enum link {
    LINK_IDENTITY,
    LINK_LOG,
    LINK_INVERSE,
    LINK_SQRT,
    LINK_LOGIT,
    LINK_PROBIT,
    LINK_CLOGLOG,
    N_LINKS
};

const char *link_name(enum link link);
double link_apply(enum link link, double value);
double link_invert(enum link link, double predictor);

#endif
