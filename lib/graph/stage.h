/* A written-out model runs as a list of stages over one array of values, its slots. A stage is a
 * program with a row for each of its items. It may store results in slots, for later stages, and
 * may add a univariate log density and any other term to the total. */
#ifndef GRAPH_STAGE_H
#define GRAPH_STAGE_H

#include "dist/dist.h"
#include "infer/target.h"
#include "lang/build.h"
#include "lang/machine.h"

#define NO_SLOT SIZE_MAX

enum result {
    RESULT_OPERAND, /* the value, then the distribution's arguments */
    RESULT_LOWER = DIST_OPERANDS,
    RESULT_UPPER,   /* of the truncation */
    RESULT_ADDEND,  /* a further term of the log density */
    RESULT_VALUE,   /* stored: of the parameter or quantity */
    RESULT_FREE,    /* stored: the same, unconstrained */
    RESULT_REST,    /* stored: what is left of a simplex */
    RESULT_FLOOR,   /* of the value */
    RESULT_CEILING, /* likewise */
    RESULT_MEAN,    /* of a response, where the distribution's own is not it */
    N_RESULTS
};

/* Sets of those. */
enum {
    ARGUMENT_BITS = (1 << DIST_OPERANDS) - 2,
    BOUND_BITS = 1 << RESULT_LOWER | 1 << RESULT_UPPER,
    LAW_BITS = ARGUMENT_BITS | BOUND_BITS
};

/* Expressions for the results, or NULL for those not wanted. */
struct recipe {
    const struct dist *dist; /* or NULL */
    size_t count;
    const struct node *results[N_RESULTS];
};

struct stage {
    const struct program *program;
    const struct dist *dist;
    size_t count;
    unsigned has, by_row, varies; /* results, as bits; those that vary depend on slots */
    size_t slots[N_RESULTS];      /* where each is stored, or NO_SLOT */
    const double *weights;        /* or NULL */
    bool stores, truncated;

    /* What stage_hoist has worked out beforehand. */
    double constant;
    const struct dist_fixed *fixed;
};

/* Nothing is stored until `slots` and `stores` are set, by stage_store_in. */
bool stage_compile(const struct builder *builder, const struct recipe *recipe, struct stage *stage,
                   struct status *status);
void stage_store_in(struct stage *stage, enum result result, size_t slot);

static inline bool stage_is_fixed(const struct stage *stage, size_t result)
{
    return !(stage->varies >> result & 1);
}

/* The value of a fixed result for one item. */
double stage_fixed(const struct stage *stage, size_t result, size_t item);

/* The same for each item, or NULL if the stage has no such result. */
double *stage_fixed_column(struct arena *arena, const struct stage *stage, size_t result);

/* Whether the arguments of its distribution, and any truncation, are all fixed. */
bool stage_has_fixed_law(const struct stage *stage);

/* Whether a part of its density reads only the data and any counts; and leave that part out. */
bool stage_has_base(const struct stage *stage);
void stage_drop_base(struct arena *arena, struct stage *stage);

/* Take what no slot can change out of the work for each item, leaving only the total right. */
void stage_hoist(struct arena *arena, struct stage *stage);

/* One thread's state for one stage. */
struct runner {
    const struct stage *stage;
    struct machine *machine;
    const double *const *results; /* of the last block */
    struct batch batch;           /* the blocks that runner_score counts */
};

/* Compute the block that starts at `first`, and return its length. */
size_t runner_forward(struct runner *runner, const double *slots, size_t first);

/* Or just n <= BLOCK items from there. */
void runner_forward_some(struct runner *runner, const double *slots, size_t first, size_t n);

/* A result, and the distribution, for item i of that block. */
static inline double runner_result(const struct runner *runner, size_t result, size_t i)
{
    return runner->results[result][runner->stage->by_row >> result & 1 ? i : 0];
}

struct law {
    double arguments[DIST_ARGUMENTS];
    struct interval range;
};

/* What of it is fixed; the rest is NaN. */
struct law stage_fixed_law(const struct stage *stage, size_t item);

struct law runner_law(const struct runner *runner, size_t i);
double law_draw(const struct dist *dist, struct law law, struct random *random);
double runner_draw(const struct runner *runner, size_t i, struct random *random);

/* Add each item's log density, for the first n of that block. */
void runner_add_pointwise(const struct runner *runner, size_t n, double *sums);

/* Store the results, of the items from `from` on, and at least up to `to`. */
void runner_store(struct runner *runner, double *slots, size_t from, size_t to);

/* The stage's total, or 0 unless it is `counted`. Adds to the partials in the slots that it reads,
 * both its own and those that come through what it stored. */
double runner_score(struct runner *runner, const double *slots, bool counted, double *partials);

#endif
