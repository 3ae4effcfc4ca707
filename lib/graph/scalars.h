/* Single numbers that depend on parameters, numbered so that equal ones can be told. */
#ifndef GRAPH_SCALARS_H
#define GRAPH_SCALARS_H

#include "lang/build.h"
#include "lang/tape.h"

enum { SCALAR_ONE };

struct scalars {
    const struct builder *builder;
    struct index *distinct;
    size_t count;
    struct scalar {
        const struct node *node;
        size_t slot;     /* that holds it, or SIZE_MAX if none does yet */
        bool may_vanish; /* over a whole region, as max(a, 0) does */
    } * items;
};

struct scalars scalars_new(const struct builder *builder);

/* What a slot holds. */
size_t scalar_of_slot(struct scalars *scalars, size_t slot, bool may_vanish);

size_t scalar_of_number(struct scalars *scalars, double value);

/* Whether it is level nowhere, unless it is so everywhere. */
bool function_is_analytic(const struct function *function);

/* A function of as many others as it takes. */
size_t scalar_apply(struct scalars *scalars, const struct function *function,
                    const size_t *arguments);

size_t scalar_product(struct scalars *scalars, size_t a, size_t b);
size_t scalar_quotient(struct scalars *scalars, size_t a, size_t b);

#endif
