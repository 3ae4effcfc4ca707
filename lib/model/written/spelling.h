/* The families of formulas, as written-out models spell them. */
#ifndef MODEL_WRITTEN_SPELLING_H
#define MODEL_WRITTEN_SPELLING_H

#include "model/written/parts.h"

/* How the expression for the first parameter gives its linear predictor. */
enum mean_as { AS_MEAN, AS_ODDS, AS_PREDICTOR };

struct spelling {
    const char *name, *family;
    const char *parameters[FAMILY_PARAMETERS]; /* in terms of the arguments a, b and c */
    enum mean_as mean_as;
    const char *link; /* NULL if the expression decides */
};

/* A likelihood, with an expression for each of its operands on its natural scale. */
struct family_form {
    const struct clause *clause;
    struct likelihood likelihood;
    enum mean_as mean_as;
    size_t n_operands;
    const struct node **operands;
    const struct program *program; /* of those */
};

/* False if no family has a distribution of this name. */
bool spelling_find(const char *name, struct spelling *spelling);

/* Whether a likelihood is one that only a family can compute: it has additions, or its distribution
 * is in no other table. */
bool needs_family(const struct statement *statement);

/* Like distribution_parse, but for those too, of which only the arguments are described. */
bool signature_parse(const struct node *call, struct dist *dist, const struct node **arguments,
                     struct status *status);

/* Set and compile the form's operands, given its family: from a distribution's bound arguments, or
 * from the members of a vector, one for each category. */
bool form_from_arguments(struct written *written, const struct spelling *spelling,
                         const struct node *const *arguments, struct family_form *form);
bool form_from_categories(struct written *written, const struct node *const *members,
                          struct family_form *form);
bool form_compile(struct written *written, struct family_form *form);

#endif
