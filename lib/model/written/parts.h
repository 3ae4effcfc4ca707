/* What the files of the written-out model share.
 *
 * Each statement is bound, which turns its names into slots and data, and then becomes stages. A
 * joint distribution becomes a chain of univariate ones, each given those before it. */
#ifndef MODEL_WRITTEN_PARTS_H
#define MODEL_WRITTEN_PARTS_H

#include "formula/frame.h"
#include "graph/ops/reduction.h"
#include "graph/ops/shift.h"
#include "model/graph-model.h"
#include "model/written/symbols.h"
#include "num/transform.h"

enum { MOST_ELEMENTS = 1000000, MOST_SIMPLEX = 500, MOST_MULTI_NORMAL = 40 };

#define NO_ELEMENT SIZE_MAX

/* The items that an expression has a value for: one, the rows of the data, or a block's levels. */
struct extent {
    size_t count;
    bool by_row;
    const struct block *levels;
    size_t element; /* if set, a vector stands for this one of its elements */
    size_t length;  /* and must have so many */
};

#define SINGLE ((struct extent){.count = 1, .element = NO_ELEMENT})

/* A symmetric matrix keeps only its upper triangle, and one of correlations no diagonal. */
enum symmetry { SYMMETRY_NONE, SYMMETRY_COVARIANCE, SYMMETRY_CORRELATION };

/* The values of a symbol. */
struct block {
    const struct symbol *symbol;
    struct strings labels;    /* none for a scalar */
    struct grouping grouping; /* if it is indexed by columns */
    size_t count, n_fitted;   /* the elements after those are new to the fit */
    size_t slot;              /* NO_SLOT for a quantity that varies by row */
    size_t n_rows, n_columns; /* of a matrix; or 0 */
    enum symmetry symmetry;
    bool stands_for_matrix, varies_by_row; /* its definition does */
    size_t logit_slot;                     /* of a probability's log odds, or NO_SLOT */
    const double *known; /* the values of a quantity that depends on no parameter; or NULL */

    bool stepped;                  /* the density has steps in it; see steps.c */
    bool from_data;                /* it is a quantity that reads a column */
    const struct node *definition; /* to put in the place of its name, or NULL */
    const struct node *bound;      /* that, as it was last bound, ... */
    struct extent bound_over;      /* ... and for which items */
    unsigned bound_as;
    struct hidden *hidden; /* of a discrete parameter */
};

enum part_kind {
    PART_PARAMETER,
    PART_QUANTITY,
    PART_LIKELIHOOD,
    PART_TARGET,
    PART_LOSS,
    PART_INTERNAL, /* of a recurrence, or of a sum over hidden states */

    /* Parameters and a likelihood that the graph has taken over; see lowering.h. */
    PART_POPULATION,
    PART_EFFECT,
    PART_FAMILY
};

/* An improper prior, x^power (1 - x)^other_power exp(-rate x - scale / x). */
struct improper_form {
    double power, other_power, rate, scale;
};

/* A stage, with what it means. */
struct part {
    enum part_kind kind;
    struct stage stage;
    const struct clause *clause;
    const struct block *block; /* of a parameter or quantity, whose values start ... */
    size_t slot;               /* ... here; or of a response, where that is in slots */
    bool only_reported;
    bool is_operand; /* of a family, by row */

    size_t z_slot, op;
    enum pseudo_likelihood pseudo_likelihood;
    size_t pseudo_likelihood_slot;
    size_t prior; /* its place among the model's priors, or NO_SLOT */
    bool improper, on_simplex, is_ordered;
    bool is_state;       /* it has a density only as an effect; see linear-states.c */
    bool is_relative;    /* as in struct staged */
    size_t n_components; /* likewise */
    const struct stage *components;
    const struct recipe *component_recipes;
    bool is_local; /* see local-scales.c */
    struct improper_form form;
    struct recipe *recipe;
    const struct reducing *reducing; /* if it is no stage, but this function of its items */

    const struct op_type *type; /* likewise, with this detail */
    const void *detail;
    size_t n_coordinates; /* of a field */
    struct hidden
        *hidden; /* the states that it sums over, or that it is a likelihood under; or NULL */

    /* Of a likelihood. */
    const struct node *member;  /* of its left side, if it is that alone */
    size_t path;                /* the slots of its simulation in a series, or 0 */
    const double *y;            /* NaN where missing */
    size_t n_rows;              /* before any were merged */
    const struct node *chance;  /* as bound, if y is the count of one category */
    const struct node **factor; /* its row of a multi_normal's Cholesky factor */
    size_t component;           /* from 1, if it is one of a mixture */
    size_t category;            /* from 1, if y marks one category of a column */
    size_t link;                /* the operand that is a linear predictor, or 0 */
    size_t n_alike; /* of an ordered member: those from it on, if they have one distribution */
};

/* How much of it the planner is to be offered. */
enum ambition { LOWER_NOTHING, LOWER_COEFFICIENTS, LOWER_STATES };

struct written {
    struct model model;
    struct arena *arena;
    const struct symbol_table *symbol_table;

    struct block *blocks; /* one for each symbol */
    size_t n_parts;
    struct part *parts;
    struct graph graph; /* its values are the slots */
    struct plan plan;

    struct series *series;       /* or NULL */
    struct equations *equations; /* likewise */
    bool on_new_rows;
    struct family_form *family; /* of a likelihood that only a family can compute; or NULL */
    bool lowered;               /* its linear part has coefficients */

    /* How the coefficients of its linear part give the parameters as they were written. */
    size_t n_population, n_effects;
    struct reported_form *population;
    struct shifted_effect *effects;
    enum ambition ambition;
    bool has_linear_states;
    bool misplanned; /* it must be built again with less ambition */

    /* Only while it is being built. */
    struct frame *frame;
    const struct clause *clause; /* that is being added */
    enum { CLAUSE_WAITING, CLAUSE_OPEN, CLAUSE_ADDED } * progress;
    struct builder builder;
    size_t n_matrices; /* that have been bound */
    size_t n_reduced;
    struct reduced {
        const struct node *call;
        const struct block *block;
    } * reduced;
    bool read_rows; /* something has been bound that varies by row */
    struct status *status;
};

/* Whether slots are set from coordinates, rather than from a draw. */
static inline bool has_coordinates(const struct written *written)
{
    return written->plan.kind != PLAN_NONE;
}

/* The slots that it sets. */
static inline size_t part_size(const struct part *part)
{
    return part->reducing ? reduction_size(part->reducing->reduction, part->stage.count)
                          : part->stage.count;
}

static inline bool is_bounded(const struct part *part)
{
    return part->stage.has & (1U << RESULT_FLOOR | 1U << RESULT_CEILING);
}

/* Whether its stage's distribution, or else its improper form, is the prior of its values. */
static inline bool has_plain_prior(const struct part *part)
{
    return !part->type && !part->is_relative && !part->n_components;
}

static inline bool is_stepped(const struct part *part)
{
    return part->block && part->kind == PART_PARAMETER && part->block->stepped;
}

static inline bool has_fixed_range(const struct part *part)
{
    return stage_is_fixed(&part->stage, RESULT_FLOOR) &&
           stage_is_fixed(&part->stage, RESULT_CEILING);
}

static inline struct block *block_of(const struct written *written, const struct symbol *symbol)
{
    return &written->blocks[symbol - written->symbol_table->symbols];
}

/* Add the clauses that define the names in a node, unless they have been. */
bool add_clauses_of(struct written *written, const struct node *node);

/* Keep a refusal, unless there is one, for the uses to which it applies. */
void refuse_later(struct written *written, const char **refusal, const struct place *place,
                  const char *cause);

/* Refuse now if a density is wanted, and otherwise only draws of the prior. */
bool refuse_to_sample(struct written *written, const struct place *place, const char *cause);

/* bind.c. Those that return nodes give NULL on failure. */

const struct node *slots_leaf(struct written *written, size_t slot, size_t count);
const struct node *data_leaf(struct written *written, size_t count, const double *values);
struct extent extent_of_rows(const struct written *written);
struct extent extent_of_block(const struct block *block);
struct extent extent_at(struct extent extent, size_t element, size_t length);
const struct node *bind_node(struct written *written, const struct node *node,
                             struct extent extent);

const struct node *bind_element(struct written *written, const struct block *block, size_t element);

/* Those of a block with several elements, where `node` stands for them all. */
const struct node *bind_elements(struct written *written, const struct node *node,
                                 const struct block *block, struct extent extent);
/* What has a value for each row, for the items of an extent. */
const double *gather_rows(struct written *written, const struct node *node, struct extent extent,
                          const double *by_row);

/* The same for positions, which with NULL are the rows' own. A level without rows gets 0. */
const uint32_t *gather_positions(struct written *written, const struct node *node,
                                 struct extent extent, const uint32_t *by_row);

/* Whether an expression means the same for a row as for that row's level. */
bool holds_by_row(const struct written *written, const struct node *node);

/* What an expression varies over, left to itself; and its length as a vector, or 0. Columns count
 * as vectors only in a single extent. */
struct extent natural_extent(struct written *written, const struct node *node);
size_t vector_length(struct written *written, const struct node *node, struct extent extent);

/* Whether a bound expression is one constant. */
bool bound_constant(const struct node *node, double *value);

/* Whether a vector's elements must be bound one at a time, as those of [a, b] must. */
bool has_list(const struct written *written, const struct node *node);

/* reduce.c: calls such as sd(theta) and softmax(b), which add parts as they are bound. */
bool is_reduction(const struct written *written, const struct node *node);
const struct node *bind_reduction(struct written *written, const struct node *call,
                                  struct extent extent);
size_t pooled_length(struct written *written, const struct node *call, size_t n_pooled);

/* Leave to the report those that no other part needs, nor a program over the rows, or NULL. */
void reductions_prune(struct written *written, const struct program *also_needed);

/* recipe.c: the right sides of statements, bound. The operand's value is left to the caller. */
bool recipe_bind(struct written *written, const struct statement *statement, struct extent extent,
                 struct recipe *recipe);
bool bounds_bind(struct written *written, const struct statement *statement, struct extent extent,
                 struct recipe *recipe);
const struct node **vector_bind(struct written *written, const struct node *node,
                                struct extent extent, size_t length);
bool joint_arguments(struct written *written, const struct statement *statement,
                     const struct node **arguments);

/* A step of Gaussian elimination: make the means and the lower triangle of the covariances those
 * given that member j has this value. */
void normal_condition(const struct builder *builder, size_t k, size_t j, const struct node *value,
                      const struct node **means, const struct node **covariances);

/* Each of k members of a multi_normal, given the values of those before it. Unless it is NULL,
 * `factor` gets the rows of the Cholesky factor of their covariance, up to the diagonal. */
struct recipe *multi_normal_chain(struct written *written, const struct statement *statement,
                                  struct extent extent, size_t k, const struct node *const *values,
                                  const struct node ***factor);

/* Compile a part and check its fixed arguments. The second also appends it, and its result is valid
 * until the next is added. */
bool part_compile(struct written *written, struct part *part, const struct recipe *recipe);
struct part *part_add(struct written *written, struct part part, const struct recipe *recipe);

/* support.c: what follows for a parameter from the places where it is used. */
enum jeffreys {
    JEFFREYS_UNKNOWN,
    JEFFREYS_FLAT,
    JEFFREYS_SCALE,
    JEFFREYS_RATE,
    JEFFREYS_CHANCE,
    JEFFREYS_ODDS
};

struct usage {
    struct interval range;        /* as a scale or a probability */
    struct interval wall;         /* outside which the likelihood is 0 */
    enum jeffreys jeffreys;       /* for the likelihood at hand */
    const struct clause *counted; /* a multinomial or categorical whose chances it is, or NULL */
};

struct usage usage_of(struct written *written, const struct symbol *symbol);

/* block.c, parameter.c and likelihood.c: add what one clause needs. */
bool block_shape(struct written *written, const struct symbol *symbol);
void block_allot(struct written *written, struct block *block);
bool add_value(struct written *written, struct part part, size_t count, const struct node *value);

/* The same for an internal part; and one that is an op of its own, whose stage is never run. */
bool add_internal(struct written *written, size_t slot, size_t count, const struct node *value);
bool add_custom(struct written *written, const struct op_type *type, const void *detail);
bool add_quantity(struct written *written, const struct clause *clause,
                  const struct node *expression);
bool add_prior(struct written *written, const struct clause *clause);

bool add_likelihood(struct written *written, const struct clause *clause);

/* A parameter whose recipe has its distribution and range. */
bool add_from_recipe(struct written *written, struct part part, struct recipe *recipe);

/* mixed-prior.c: one under mixture(); and its density, once its recipe has the operand. */
bool add_mixed_prior(struct written *written, struct part part, struct extent extent);
void add_mixed_density(const struct builder *builder, const struct part *part,
                       struct recipe *recipe);

/* recipe.c: the components of a mixture(), which has at least two, or NULL. */
struct recipe *components_bind(struct written *written, const struct statement *statement,
                               struct extent extent);

/* fields.c: in place of block_shape and add_prior. */
bool add_field(struct written *written, const struct clause *clause);

/* family-statement.c. The second gives the graph that family, if it has not been lowered. */
bool add_family_statement(struct written *written, const struct clause *clause);
bool family_add_stages(struct written *written);

/* Merge the rows of the likelihoods that are still stages. */
bool likelihoods_merge(struct written *written);

/* lowering.c: fill in the graph, if the model has one. */
bool written_lower(struct written *written);

/* ops.c: make the graph's ops from the parts. */
bool written_add_ops(struct written *written);

/* rows.c: the frame of the rows in use, and the model's observations, once it has its parts. */
struct frame *rows_choose(struct arena *arena, const struct symbol_table *symbol_table,
                          const struct model_request *request, uint64_t *fingerprint,
                          struct status *status);
void observations_describe(struct written *written);

/* coordinates.c: complete the recipe of a part, whose floor and ceiling are set, with its value in
 * terms of coordinates. */
void choose_coordinates(struct written *written, struct part *part, struct recipe *recipe);

/* steps.c: whether the text lets the density have steps in a parameter. */
bool may_be_stepped(const struct symbol_table *symbol_table, const struct symbol *symbol);

/* Of the parameters that a finished model takes as stepped, find those that are smooth after all
 * near its mode, and clear their flags. There is one for each symbol. Returns whether any was. */
bool clear_false_steps(const struct written *written, bool *stepped);

#endif
