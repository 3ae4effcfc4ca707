/* Finds the conjugate structure of a written-out model. Each failure says what stands in the way.
 */
#ifndef MODEL_EXACT_RECOGNISE_H
#define MODEL_EXACT_RECOGNISE_H

#include "model/exact/piece.h"
#include "model/request.h"

/* Start with the comments, whose arena holds the rest. */
struct exact_solution {
    struct header *comments; /* gets the closed forms */
    size_t count;
    struct piece *pieces;
    double log_evidence; /* beyond the pieces' own */
    bool is_hopeless;    /* after a failure: no other method could succeed either */
};

/* A written-out model must have no `target +=`, and no plan; a formula needs a collapsed one. Cover
 * every parameter with pieces. They are exact, unless `factored` asks for the normal part of the
 * model to be fitted by coordinate ascent. */
bool recognise(const struct model_request *request, const struct model *model, bool factored,
               struct exact_solution *solution, struct status *status);

#endif
