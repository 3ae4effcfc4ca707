/* What a decision is uncertain about: draws, or the nodes of a quadrature, each with a weight. */
#ifndef BDADECIDE_SCENARIOS_H
#define BDADECIDE_SCENARIOS_H

#include "bdadecide/quadrature.h"
#include "calc/batch.h"
#include "stats/series.h"

struct worlds {
    struct arena *arena;
    struct draws draws;
    size_t count;
    double *weights;       /* they add up to 1 */
    struct series *series; /* if they are sampled */
    bool sampled;

    /* See law.h. */
    struct distribution *law;            /* of the one variable, if it was given */
    struct interval scores;              /* the normal ones between which the worlds lie */
    const struct quadrature *quadrature; /* if that variable is continuous */
    struct nodes room;                   /* for its cut cells */
};

/* Draws of a target that a decision can rest on. */
bool worlds_read(struct arena *arena, const struct strings *paths,
                 const struct draws_options *options, struct worlds *worlds, struct status *status);

/* States with these probabilities, and no variables. */
struct worlds worlds_from_chances(struct arena *arena, size_t count, const double *chances);

static inline const double *worlds_column(const struct worlds *worlds, size_t variable)
{
    return worlds->draws.values + variable * worlds->count;
}

struct estimate {
    double value, error;
};

/* Of a value in each world. */
struct estimate worlds_mean(const struct worlds *worlds, const double *values);

/* False if the worlds are draws whose tails show that there is no such mean. */
bool worlds_have_mean(const struct worlds *worlds, const double *values);

/* Follows the name of what has the values. */
#define UNREACHED                                                                                  \
    "has no mean, or one that rests on very remote values\n"                                       \
    "bound it, or truncate a given distribution, as with T[LO, HI]"

/* An expression over the variables and over further inputs, which hide any of the same name. */
struct formula {
    const struct worlds *worlds;
    struct batch *batch;
    struct breaks *breaks;
    size_t n_sources;     /* the columns of the worlds that it reads, */
    struct feed *sources; /* their feeds, */
    size_t *columns;      /* and which they are */
    bool has_alias;
    struct feed *input;  /* NULL if it does not read the input */
    const double **held; /* as breaks_find takes it: NULL but for the input */
};

/* Names that an expression may use beside the variables. Either may be NULL. */
struct formula_names {
    const char *input;   /* one number for all worlds */
    const double *value; /* where that is */
    const char *alias;   /* another name for one column */
    size_t column;
};

bool formula_compile(struct formula *formula, const struct worlds *worlds, const char *text,
                     const struct formula_names *names, struct status *status);

static inline const double *formula_source(const struct formula *formula, size_t k)
{
    return worlds_column(formula->worlds, formula->columns[k]);
}

/* Its value in each world; or for each of some values, which every source takes. */
void formula_run(const struct formula *formula, double *out);
void formula_run_along(const struct formula *formula, size_t count, const double *x, double *out);

#endif
