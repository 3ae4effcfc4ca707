/* Formulas for the names of a written-out model, such as 'top ~ 1 + (1 | tree)', and the statements
 * that they stand for. The variables and the classes of priors are named as a regression's are. */
#ifndef MODEL_WRITTEN_EXPANSION_H
#define MODEL_WRITTEN_EXPANSION_H

#include "formula/frame.h"
#include "model/request.h"

bool has_formulas(const struct statements *statements);

/* A copy of the statements, in which a formula is a quantity, without the priors of its variables.
 */
struct statements formulas_outline(struct arena *arena, const struct model_request *request,
                                   size_t *n_own);

struct expansion {
    struct statements statements;
    size_t n_own;
    struct strings written, shown; /* the names of correlations */
};

/* The frame gains the columns that the statements read. */
bool formulas_expand(struct frame *frame, const struct model_request *request,
                     struct expansion *expansion);
void expansion_rename(const struct expansion *expansion, struct strings *variables);

#endif
