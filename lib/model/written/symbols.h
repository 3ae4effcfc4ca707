/* What the statements and names of a written-out model are, by its text alone.
 *
 * The left of a ~ is a parameter if -p gave it or another statement depends on it, unless a `data`
 * statement names it; otherwise it is a response. The left of an = is a named quantity. All other
 * names are data. Distributions and their arguments are not checked here. */
#ifndef MODEL_WRITTEN_SYMBOLS_H
#define MODEL_WRITTEN_SYMBOLS_H

#include "model/request.h"

enum clause_role { ROLE_LIKELIHOOD, ROLE_PRIOR, ROLE_QUANTITY, ROLE_TARGET, ROLE_DATA };

/* A statement with its role. The members of its left side are one, or those of a tuple. */
struct clause {
    enum clause_role role;
    const struct statement *statement;
    size_t n_members;
    const struct node *const *members;
    struct symbol *symbols; /* of a prior or a quantity: one for each member */
};

enum shape {
    SHAPE_SCALAR,  /* mu, or b[1] with a prior of its own */
    SHAPE_INDEXED, /* theta[school], theta[year, site] */
    SHAPE_VECTOR   /* b[1:3] or B[1:3, 1:2]; or one name whose prior is joint or has a vector as an
                      argument */
};

/* A parameter or a named quantity. */
struct symbol {
    const char *name;
    const struct node *left;
    const struct clause *clause; /* that defines it */
    enum shape shape;
    size_t n_indices;
    const struct node *const *indices; /* the columns, if indexed; the 1:3, if a vector has that */
    bool is_hidden;                    /* it is a discrete parameter, to be summed out */
    bool used;                         /* by another statement */
    bool hierarchical;                 /* its statement depends on a parameter */
};

struct symbol_table {
    size_t n_clauses, n_symbols;
    struct clause *clauses; /* in the order of the text */
    struct symbol *symbols; /* likewise */
    size_t *order;          /* of the clauses, each after those that it depends on */
    struct strings data;    /* names that must be columns or -v values, responses included */
    struct index *names;    /* numbers the symbols */
    bool has_hidden;
    const struct statement *time; /* or NULL */
    struct statements equations;  /* d(), start() and jump(), as they were written */
    size_t n_states;
};

/* Whether the model is a written-out one: any formulas are for names that its other statements
 * read. */
bool model_is_written(const struct statements *statements);

/* The names on the right of those other statements. */
struct index *statements_read(struct arena *arena, const struct statements *statements);

/* Reads only the request's statements and n_own, and borrows them. A formula counts as a quantity.
 * Refuses a name that is defined twice, or in terms of itself. */
const struct symbol_table *
symbol_table_new(struct arena *arena, const struct model_request *request, struct status *status);

/* Refuse data that the request's table lacks, unless a frame (may be NULL) has computed them, and
 * symbols that are named exactly like a column. */
struct frame;
bool symbol_table_check_table(const struct symbol_table *symbol_table,
                              const struct model_request *request, const struct frame *frame,
                              struct status *status);

/* The symbol that a name or an indexed name stands for, or NULL. */
const struct symbol *symbol_table_find(const struct symbol_table *symbol_table,
                                       const struct node *node);

/* The node, or what it is defined as if it names a scalar quantity. */
const struct node *symbol_table_expand(const struct symbol_table *symbol_table,
                                       const struct node *node);

/* Whether a node depends on this symbol, or with NULL on any parameter, directly or through named
 * quantities. */
bool symbol_table_depends(const struct symbol_table *symbol_table, const struct node *node,
                          const struct symbol *symbol);

/* Whether a node is an element that a discrete parameter chooses, as mu[z[t]] is. */
bool symbol_table_is_choice(const struct symbol_table *symbol_table, const struct node *node);

/* Whether an index is such as 1:3. */
bool is_range(const struct node *index);

/* Whether a node calls prev() or convolve(), which take their first argument from earlier rows. The
 * order of the clauses takes no account of that argument. */
bool is_lag(const struct node *node);

/* In its clause, d(x) = ... becomes x = SOLUTION(...), whose arguments are all that the equations
 * name and whose number is that of the state. The order of the clauses takes no account of them. */
#define SOLUTION "solution of"

static inline bool is_solution(const struct node *node)
{
    return node_is(node, NODE_CALL, SOLUTION);
}

/* These rewrite a copy of the statements, for the clauses. The first, from time-statements.c, also
 * fills in the table's `time` and `equations`. The second, from state-priors.c, spells a prior that
 * looks back by its steps, and adds statements at the end. */
bool statements_read_time(struct arena *arena, struct statements *statements,
                          struct symbol_table *table, struct status *status);
void statements_spell_steps(struct arena *arena, struct statements *statements);

/* Whether it is gp, icar or zero_sum_normal: one normal over all the elements of a parameter. */
bool distribution_is_field(const struct node *right);

/* Whether the right side of a ~ is multi_normal, dirichlet, multinomial or categorical. */
bool distribution_is_joint(const struct node *right);

#endif
