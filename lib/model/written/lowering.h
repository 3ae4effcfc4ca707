/* From a written-out model's stages to a graph, where its likelihood is a family's and is linear in
 * some parameters. Those become coefficients, which the planner sets. All else stays in stages,
 * which come first. Private to model/written. */
#ifndef MODEL_WRITTEN_LOWERING_H
#define MODEL_WRITTEN_LOWERING_H

#include "graph/affine.h"
#include "model/written/parts.h"

/* What becomes of one part. */
struct fate {
    struct slot_source source;
    bool live; /* the density depends on it */
    enum { FATE_STAGE, FATE_POPULATION, FATE_EFFECT } kind;

    /* An effect's coefficients are its values less their shift, times the unit. The rest of its
     * prior's mean depends on other effects. */
    struct affine_sum shift, rest;
    struct addend sd;
    size_t unit;

    size_t n_uses; /* in the predictors */

    size_t first; /* of its coefficients */
};

/* An operand of the family. */
struct lowered_operand {
    bool by_row;
    struct affine_sum predictor;
    size_t scalar;
};

struct lowering {
    struct written *written;
    struct sum_reader reader;
    size_t n_fates, main; /* the second is the part of the likelihood */
    struct fate *fates;

    struct likelihood likelihood;
    const struct program *parameters; /* the family's, on their natural scales */
    struct lowered_operand operands[FAMILY_PARAMETERS];
    double constant;
};

/* The coefficients that an addend multiplies, or NULL. */
static inline struct fate *fate_of(const struct lowering *lowering, const struct addend *addend)
{
    struct fate *fate =
        addend->slot == NONE ? NULL : (struct fate *)lowering->reader.sources[addend->slot];
    return fate && fate->kind != FATE_STAGE ? fate : NULL;
}

/* lowering.c. Each of these calls for another reading. The second is for a member of the population
 * that has turned out to have a scale, which only an effect can keep. */
void fate_pin(struct lowering *lowering, struct fate *fate);
void fate_promote(struct lowering *lowering, struct fate *fate);

/* units.c: take the scales out of the predictors. False if there are no coefficients, or if a scale
 * multiplies anything else. */
bool units_find(struct lowering *lowering);

/* family.c. Set the family and its parameters, if the main part has one; and then, for each
 * reading, its operands. */
bool family_recognise(struct lowering *lowering);
bool family_read_operands(struct lowering *lowering);

/* terms.c: fill in the graph and the model's coefficients, and take their parts out of the stages.
 */
void terms_build(struct lowering *lowering);

/* normal-prior.c: give an effect's term its prior. */
void normal_prior_add(struct lowering *lowering, const struct fate *fate, struct term *term);
extern const struct effect normal_prior;

/* terms.c: the slot of a scalar, for which a stage is added if need be; NONE for 1. */
size_t scalar_slot(struct lowering *lowering, size_t scalar);

/* The slot that an addend multiplies, once coefficients have theirs. */
size_t addend_slot(const struct lowering *lowering, const struct addend *addend);

#endif
