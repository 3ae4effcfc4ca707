/* From a written-out model's stages to a graph, where its likelihood is a family's and is linear in
 * some parameters. Those become coefficients, which the planner sets. All else stays in stages,
 * which come first. Private to model/written. */
#ifndef MODEL_WRITTEN_LOWERING_H
#define MODEL_WRITTEN_LOWERING_H

#include "graph/affine.h"
#include "model/written/spelling.h"

/* What becomes of one part. */
struct fate {
    struct slot_source source;
    bool live; /* the density depends on it */
    enum { FATE_STAGE, FATE_POPULATION, FATE_EFFECT } kind;

    /* An effect's coefficients are its values less their shift, times the unit. The rest of its
     * prior's mean depends on other effects. */
    struct affine_sum shift, rest;
    struct addend sd;
    const struct node *item_sd; /* in place of that, if it differs by item in any other way */
    size_t unit;

    /* A parameter's only use may be in a quantity, which then takes its place; see products.c. */
    const struct node *item_unit;     /* its other factors there */
    bool is_state;                    /* as its part is */
    bool is_summed;                   /* it is the steps of a running sum */
    const struct fate *source_of_sum; /* the quantity's is that of this */
    bool is_informed; /* by more than the one coefficient that each item may be a scale of */
    bool may_vanish;  /* over a whole region */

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
    size_t n_fates;
    struct fate *fates;
    size_t main, end_of_main; /* the parts of the likelihood, if it has any */
    struct family_form form;
    struct likelihood likelihood; /* the form's, as this reading has it */
    struct lowered_operand *operands;
    double constant;
    size_t one; /* a value that is 1, for the intercepts of states */

    /* If the likelihood is read as a quadratic form. Its sd is one of these. */
    bool as_quadratic;
    struct quadratic *quadratic;
    struct addend common_sd;
    const struct program *class_sds;
};

/* The coefficients that an addend multiplies, or NULL. */
static inline struct fate *fate_of(const struct lowering *lowering, const struct addend *addend)
{
    struct fate *fate =
        addend->slot == NONE ? NULL : (struct fate *)lowering->reader.sources[addend->slot];
    return fate && fate->kind != FATE_STAGE ? fate : NULL;
}

static inline bool is_replaced(const struct fate *fate)
{
    return fate->item_unit || fate->is_summed || fate->is_state;
}

static inline bool has_normal_prior(const struct part *part)
{
    return part->stage.dist && text_equal(part->stage.dist->name, "normal");
}

/* Call `visit` on the fate of each slot that a program reads. */
void visit_reads(const struct lowering *lowering, const struct program *program, size_t n_items,
                 void (*visit)(struct fate *read));

/* lowering.c. Each of these calls for another reading. The second is for a member of the population
 * that has turned out to have a scale, which only an effect can keep. */
void fate_pin(struct lowering *lowering, struct fate *fate);
void fate_promote(struct lowering *lowering, struct fate *fate);

size_t count_coefficients(const struct lowering *lowering);

/* units.c: take the scales out of the predictors. False if there are no coefficients, or if a scale
 * multiplies anything else. */
bool units_find(struct lowering *lowering);

/* Or leave them where they are. */
void units_leave(struct lowering *lowering);

/* products.c: find those parameters; and after the last reading, say how steps follow from their
 * sums. */
void products_find(struct lowering *lowering);
void products_difference(struct lowering *lowering);

/* local-scales.c: mark the parameters that are only scales of one coefficient each. */
void local_scales_find(struct lowering *lowering);

/* family.c. Set the form, if the likelihood with the most rows has a family; and then, for each
 * reading, its operands. */
bool family_recognise(struct lowering *lowering);
bool family_read_operands(struct lowering *lowering);

/* quadratic.c: in place of family_read_operands and units_find; and of the terms of its operands.
 */
bool quadratic_read(struct lowering *lowering);
void quadratic_build(struct lowering *lowering);

/* terms.c: fill in the graph and the model's coefficients, and take their parts out of the stages.
 */
void terms_build(struct lowering *lowering);

/* normal-prior.c: the detail of that effect, whose slots for each sd are one for each pair of
 * scales. */
struct normal_prior {
    size_t count, n_sds; /* of items, which have one sd or one each */
    size_t sd;           /* these are values, or NONE for 1 */
    const double *sizes; /* the items that have each sd; NULL if that is an equal share */
    size_t n_scales;
    size_t *scales; /* the first is that of the effect's own coefficients */

    /* The addends of each item's error in turn, for a state; or NULL. */
    size_t n_addends;
    const struct error_addend {
        uint32_t value, scale;
        double weight;
    } * addends;
};

static inline size_t pair_number(size_t j, size_t k)
{
    return MAX(j, k) * (MAX(j, k) + 1) / 2 + MIN(j, k);
}

/* Give an effect's term its prior. */
void normal_prior_add(struct lowering *lowering, const struct fate *fate, struct term *term);
extern const struct effect normal_prior;

/* terms.c: the slot of a scalar, for which a stage is added if need be; NONE for 1. */
size_t scalar_slot(struct lowering *lowering, size_t scalar);

/* Add a stage for a value of each of so many items, and return its first slot. */
size_t store_values(struct lowering *lowering, size_t count, const struct node *value);

/* Add the terms of a sum to an operand's predictor. */
void terms_add(struct lowering *lowering, size_t operand, const struct affine_sum *sum);

/* The slot that an addend multiplies, once coefficients have theirs. */
size_t addend_slot(const struct lowering *lowering, const struct addend *addend);

#endif
