/* Choosing variables by pattern. In a pattern * is any text and ? any byte, brackets stand for
 * themselves, and a bare name also matches its elements: theta matches theta[1]. */
#ifndef IO_SELECTION_H
#define IO_SELECTION_H

#include "base/text.h"

struct selection {
    struct arena *arena;
    struct strings patterns;
    struct pattern *states;
    struct strings passed_over; /* names that a misspelt pattern may have meant */
};

/* From lists of patterns, which are split at the commas outside brackets and parentheses. */
struct selection selection_new(struct arena *arena, const struct strings *lists);

/* Whether a name is chosen. With no patterns that is any but a hidden one, and a hidden one is
 * matched only by a pattern that has its "__". */
bool selection_offer(struct selection *selection, const char *name);

/* False if a pattern has matched none of the names offered. */
bool selection_check(struct selection *selection, struct status *status);

#endif
