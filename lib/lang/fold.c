/* The steps that need no inputs. They always run on whole blocks, because vector and scalar maths
 * differ in the last bit, and equal arguments must give equal values wherever they stand. */
#include "base/simd.h"
#include "lang/tape.h"
#include "num/vector.h"

double tape_fold(const struct program *program, const struct step *step)
{
    double blocks[MOST_ARGUMENTS][BLOCK], values[BLOCK];
    for (size_t k = 0; k < MOST_ARGUMENTS; k++)
        vector_fill(BLOCK, program->steps[step->arguments[k]].value, blocks[k]);
    function_evaluate(step->function, BLOCK,
                      (const double *[]){blocks[0], blocks[1], blocks[2], blocks[3]}, values);
    return values[0];
}

/* Returns whether the step had no column yet. */
static bool keep(struct arena *arena, struct program *program, size_t i, double **columns)
{
    struct step *step = &program->steps[i];
    if (step->stage != STAGE_DATA || step->data)
        return false;
    step->data = columns[i] = arena_vector(arena, program->n_rows);
    return true;
}

static void fold_block(const struct program *program, size_t first, double (*blocks)[BLOCK],
                       double *const *columns)
{
    size_t n = MIN(BLOCK, program->n_rows - first);
    for (size_t i = 0; i < program->n_steps; i++) {
        const struct step *step = &program->steps[i];
        const size_t *at = step->arguments;
        if (step->stage != STAGE_DATA)
            continue;
        if (step->function)
            function_evaluate(
                step->function, BLOCK,
                (const double *[]){blocks[at[0]], blocks[at[1]], blocks[at[2]], blocks[at[3]]},
                blocks[i]);
        else
            vector_copy(n, step->data + first, blocks[i]);
        if (columns[i])
            vector_copy(n, blocks[i], columns[i] + first);
    }
}

void tape_fold_data(struct arena *arena, struct program *program)
{
    struct arena *scratch = arena_new();
    double **columns = NEW(scratch, double *, program->n_steps);
    double(*blocks)[BLOCK] = arena_alloc(scratch, program->n_steps, sizeof *blocks);
    bool any = false;
    for (size_t k = 0; k < program->n_results; k++)
        any |= keep(arena, program, program->results[k], columns);
    for (size_t i = 0; i < program->n_steps; i++) {
        const struct step *step = &program->steps[i];
        if (step->stage == STAGE_CONSTANT)
            vector_fill(BLOCK, step->value, blocks[i]);
        if (step->stage == STAGE_ROWS && step->function)
            for (size_t k = 0; k < MOST_ARGUMENTS; k++)
                any |= keep(arena, program, step->arguments[k], columns);
    }
    for (size_t first = 0; any && first < program->n_rows; first += BLOCK)
        fold_block(program, first, blocks, columns);
    arena_free(scratch);
}
