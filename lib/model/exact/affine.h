/* Reads the algebra of a written-out model: which variables an expression holds, and whether it is
 * linear in them, or a power of one. What cannot be read so is a failure that says why. */
#ifndef MODEL_EXACT_AFFINE_H
#define MODEL_EXACT_AFFINE_H

#include "lang/constant.h"
#include "model/exact/piece.h"
#include "model/written/symbols.h"

#define NO_VARIABLE SIZE_MAX

/* What a parameter is to the statements that use it. */
struct use {
    enum use_kind { USE_NONE, USE_LOCATION, USE_SCALE, USE_RATE, USE_CHANCE, USE_SIMPLEX } kind;
    double power;  /* that makes it a precision or a rate */
    bool directly; /* in a way that narrows its prior */
};

struct affine_reader {
    struct arena *arena;
    const struct symbol_table *symbol_table;
    const struct model *model;
    const struct table *table;
    size_t n_rows;
    struct index *variables;         /* numbers the model's */
    const struct symbol **symbol_of; /* each variable */
    size_t *first_row;               /* in which each variable was seen; SIZE_MAX if in none */
    struct elements {
        size_t count, *variables;
        struct use use;
        enum { FIXITY_UNSEEN, FIXITY_KNOWN, FIXITY_FREE } fixity; /* of its definition */
    } * elements;                                                 /* of each symbol */
    const double **columns; /* of the table, on the model's rows; found when first wanted */
};

struct affine_reader affine_reader_new(struct arena *arena, const struct symbol_table *symbol_table,
                                       const struct model *model, const struct table *table);

struct elements *affine_reader_elements(const struct affine_reader *affine_reader,
                                        const struct symbol *symbol);

/* Numbers, or variables, for each row; one for all if the stride is 0. */
struct numbers {
    const double *items;
    size_t stride;
};

struct places {
    const size_t *items;
    size_t stride;
};

#define AT(by_row, row) ((by_row).items[(row) * (by_row).stride])

/* An expression that depends on no parameter. */
bool read_known(struct affine_reader *affine_reader, const struct node *node,
                struct numbers *numbers, struct status *status);

/* The same, if it is one number or matrix for all rows. */
bool read_array(struct affine_reader *affine_reader, const struct node *node, struct array *array,
                struct status *status);

/* offset + the sum of weights times variables, each of which becomes a location. */
struct affine {
    struct numbers offset;
    size_t count;
    struct affine_term {
        struct places variables;
        struct numbers weights;
    } * terms;
};

bool read_affine(struct affine_reader *affine_reader, const struct node *node,
                 struct affine *affine, struct status *status);

/* factor x^power (1 - x)^other_power. There is no x if its symbol is NULL. */
struct monomial {
    const struct symbol *symbol;
    struct places variables;
    struct numbers factor;
    double power, other_power;
    bool bare;    /* x alone */
    bool narrows; /* that, or its square root: the model keeps x to values that suit */
};

bool read_monomial(struct affine_reader *affine_reader, const struct node *node,
                   struct monomial *monomial, struct status *status);

/* Fails if the parameter is already used in another way. */
bool affine_reader_use(struct affine_reader *affine_reader, const struct symbol *symbol,
                       struct use use, struct status *status);

/* A prior whose arguments are single constants, before anything narrows it. Shapes may be zero. */
bool read_prior(struct affine_reader *affine_reader, const struct clause *clause,
                struct prior *prior, struct status *status);

#endif
