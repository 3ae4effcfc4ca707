/* Expressions over the variables of a draw, as bdacalc(1) describes them. The longest name that
 * exists wins, the stem of an indexed variable stands for all its elements, and there are
 * reductions over elements.
 *
 * For one expression over draws that are in memory, see calc/batch.h. Otherwise:
 *
 *     struct calculation *calculation = calculation_new(arena, &names);
 *     calculation_add(calculation, node, &quantity, status);      for each expression
 *     double *row = calculation_row(calculation);
 *     ... set row[j] for each names[j] that is used; calculation_run; read row[quantity.slots[i]]
 *
 * A calculation belongs to one thread. */
#ifndef CALC_CALCULATION_H
#define CALC_CALCULATION_H

#include "io/draws.h"
#include "lang/node.h"

#include <stdint.h>

/* One number, or one for each label. */
struct derived {
    size_t count;
    const char **labels; /* NULL for one number */
    uint32_t *slots;     /* in the row */
};

struct calculation;

/* The names are distinct, and are borrowed. They need not all be columns: one may be an action. */
struct calculation *calculation_new(struct arena *arena, const struct strings *names);

/* The names that it was given, then those that it has defined. */
const struct strings *calculation_names(const struct calculation *calculation);

/* The same, with the stems of indexed variables: pass this to the parser as `known`. */
const struct strings *calculation_known(const struct calculation *calculation);

bool calculation_add(struct calculation *calculation, const struct node *expression,
                     struct derived *quantity, struct status *status);

/* Parse and add an expression that must be one number. */
bool calculation_add_number(struct calculation *calculation, const char *text, size_t *slot,
                            struct status *status);

/* From now on, let `name`, or name[label] for each label, mean the quantity. */
void calculation_define(struct calculation *calculation, const char *name,
                        const struct derived *quantity);

/* Where the latest value of name j is: at j, unless it was defined. */
size_t calculation_slot(const struct calculation *calculation, size_t j);

/* Whether anything reads row[j], for one of the names that were given. */
bool calculation_uses(const struct calculation *calculation, size_t j);

/* The row moves whenever an expression is added. */
double *calculation_row(const struct calculation *calculation);
void calculation_run(struct calculation *calculation);

#endif
