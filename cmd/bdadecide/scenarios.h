/* What a decision is uncertain about: draws, or the nodes of a quadrature, each with a weight. */
#ifndef BDADECIDE_SCENARIOS_H
#define BDADECIDE_SCENARIOS_H

#include "bdadecide/quadrature.h"
#include "calc/batch.h"
#include "stats/series.h"

struct scenarios {
    struct arena *arena;
    struct draws draws;
    size_t count;
    double *weights;       /* they add up to 1 */
    struct series *series; /* if they are sampled */
    bool sampled;

    /* See law.h. */
    struct distribution *law;            /* of the one variable, if it was given */
    struct interval scores;              /* the normal ones between which the scenarios lie */
    const struct quadrature *quadrature; /* if that variable is continuous */
    struct nodes room;                   /* for its cut cells */
};

/* Draws of a target that a decision can rest on. */
bool scenarios_read(struct arena *arena, const struct strings *paths,
                    const struct draws_options *options, struct scenarios *scenarios,
                    struct status *status);

/* States with these probabilities, and no variables. */
struct scenarios scenarios_from_chances(struct arena *arena, size_t count, const double *chances);

static inline const double *scenarios_column(const struct scenarios *scenarios, size_t variable)
{
    return scenarios->draws.values + variable * scenarios->count;
}

struct estimate {
    double value, error;
};

/* Of a value in each scenario. */
struct estimate scenarios_mean(const struct scenarios *scenarios, const double *values);

/* False if the scenarios are draws whose tails show that there is no such mean. */
bool scenarios_have_mean(const struct scenarios *scenarios, const double *values);

/* Follows the name of what has the values. */
#define UNREACHED                                                                                  \
    "has no mean, or one that rests on very remote values\n"                                       \
    "bound it, or truncate a given distribution, as with T[LO, HI]"

/* An expression over the variables and over further inputs, which hide any of the same name. */
struct loss_formula {
    const struct scenarios *scenarios;
    struct batch *batch;
    struct breaks *breaks;
    size_t n_sources;     /* the columns of the scenarios that it reads, */
    struct feed *sources; /* their feeds, */
    size_t *columns;      /* and which they are */
    bool has_alias;
    struct feed *input;  /* NULL if it does not read the input */
    const double **held; /* as breaks_find takes it: NULL but for the input */
};

/* Names that an expression may use beside the variables. Either may be NULL. */
struct formula_names {
    const char *input;   /* one number for all scenarios */
    const double *value; /* where that is */
    const char *alias;   /* another name for one column */
    size_t column;
};

bool formula_compile(struct loss_formula *formula, const struct scenarios *scenarios,
                     const char *text, const struct formula_names *names, struct status *status);

static inline const double *formula_source(const struct loss_formula *formula, size_t k)
{
    return scenarios_column(formula->scenarios, formula->columns[k]);
}

/* Its value in each scenario; or for each of some values, which every source takes. */
void formula_run(const struct loss_formula *formula, double *out);
void formula_run_along(const struct loss_formula *formula, size_t count, const double *x,
                       double *out);

#endif
