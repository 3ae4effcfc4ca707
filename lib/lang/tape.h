/* A program as a list of steps, each after those that it reads.  */
#ifndef LANG_TAPE_H
#define LANG_TAPE_H

#include "lang/function.h"
#include "lang/program.h"

/* What a value varies with. That of a function is the union of its arguments'. */
enum step_kind {
    STAGE_CONSTANT = 0,
    STAGE_DATA = 1,
    STAGE_SCALAR = 2,
    STAGE_ROWS = STAGE_DATA | STAGE_SCALAR
};

/* Equal steps are found by their bytes, so there is no padding. */
struct step {
    size_t stage;
    const struct function *function;  /* NULL for a leaf */
    size_t arguments[MOST_ARGUMENTS]; /* the first fills the places that are not used */
    double value;                     /* of a constant */
    const double *data;               /* of STAGE_DATA, if a result or a later stage reads it */
    size_t slot;                      /* of an input, as in struct binding */
    const uint32_t *index;
};

static inline bool step_is_input(const struct step *step)
{
    return !step->function && step->stage & STAGE_SCALAR;
}

static inline bool step_is(const struct step *step, const char *function)
{
    return step->function && text_equal(step->function->name, function);
}

struct program {
    size_t n_rows, n_steps, n_results;
    struct step *steps;
    size_t *results;
};

/* A function of constants. */
double tape_fold(const struct program *program, const struct step *step);

/* Compute the data steps that need their `data`. */
void tape_fold_data(struct arena *arena, struct program *program);

#endif
