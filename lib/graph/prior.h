/* Prior statements whose arguments are constants. */
#ifndef GRAPH_PRIOR_H
#define GRAPH_PRIOR_H

#include "dist/dist.h"
#include "lang/parse.h"
#include "lang/program.h"

enum prior_kind {
    PRIOR_DISTRIBUTION,
    PRIOR_FLAT,
    PRIOR_JEFFREYS,
    PRIOR_CONSTANT,
    PRIOR_DEPENDENT, /* a distribution whose arguments are not known until the model is */
    PRIOR_DIRICHLET,
    PRIOR_LKJ,
    PRIOR_MULTI_NORMAL,
    PRIOR_HORSESHOE,
    PRIOR_R2D2
};

/* The arguments of the last two, as in brms. */
enum {
    HS_DF,
    HS_SCALE_GLOBAL,
    HS_DF_GLOBAL,
    HS_SCALE_SLAB,
    HS_DF_SLAB,
    HS_PAR_RATIO,
    HS_AUTOSCALE
};
enum { R2D2_MEAN, R2D2_PRECISION, R2D2_CONCENTRATION, R2D2_AUTOSCALE };
enum { PRIOR_ARGUMENTS = HS_AUTOSCALE + 1 };

struct prior {
    enum prior_kind kind;
    const struct statement *statement; /* NULL for one that a model makes for itself */
    const struct dist *dist;
    double arguments[PRIOR_ARGUMENTS];
    struct interval range;       /* the support, within T[lower, upper] */
    const double *mean, *factor; /* of multi_normal; the lower Cholesky factor of its covariance */
    size_t n_concentrations;
    const double *concentrations; /* of dirichlet */
};

/* The right side; or D, if that is ordered(D). */
const struct node *statement_distribution(const struct statement *statement);

/* Whether the right side is a distribution, or is meant as one, rather than a formula's terms. */
bool statement_is_prior(const struct statement *statement);

static inline bool statement_is_formula(const struct statement *statement)
{
    return statement->kind == STATEMENT_TILDE && !statement_is_prior(statement);
}

/* Whether it is a prior for a name that one of the others is for. */
bool statement_is_replaced(const struct statement *statement,
                           const struct statements *replacements);

/* The entry of the table that a call names, and its arguments in that entry's order. */
const struct dist *distribution_parse(const struct node *call, const struct node **arguments,
                                      struct status *status);

/* The second half of that. */
bool distribution_arguments(const struct node *call, const struct dist *dist,
                            const struct node **arguments, struct status *status);

/* The scope may be NULL. */
struct prior *prior_parse(struct arena *arena, const struct statement *statement,
                          const struct scope *constants, struct status *status);

/* Whether it is a distribution with a name among its arguments that is no constant; and then its
 * prior. */
bool prior_is_dependent(const struct statement *statement, const struct scope *constants);
struct prior *prior_parse_dependent(struct arena *arena, const struct statement *statement,
                                    const struct scope *constants, struct status *status);

/* A distribution from the table, with arguments that are known to be valid. */
struct prior prior_of(const char *name, double a, double b, double c);

/* A default that has a scale can reach `factor` times as far into its lighter tail. */
bool prior_can_widen(const struct prior *prior);
struct prior prior_widen(const struct prior *prior, double factor);

#endif
