/* What the files of the written-out model share.
 *
 * Each statement is bound, which turns its names into slots and data, and then becomes stages. A
 * joint distribution becomes a chain of univariate ones, each given those before it. */
#ifndef MODEL_WRITTEN_PARTS_H
#define MODEL_WRITTEN_PARTS_H

#include "formula/frame.h"
#include "graph/affine.h"
#include "graph/stage.h"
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

/* The values of a symbol. */
struct block {
    const struct symbol *symbol;
    struct strings labels;    /* none for a scalar */
    struct grouping grouping; /* if it is indexed by columns */
    size_t count, n_fitted;   /* the elements after those are new to the fit */
    size_t slot;              /* NO_SLOT for a quantity that varies by row */
    size_t logit_slot;        /* of a probability's log odds, or NO_SLOT */
    const double *known;      /* the values of a quantity that depends on no parameter; or NULL */

    bool stepped;                  /* the density has steps in it; see steps.c */
    bool from_data;                /* it is a quantity that reads a column */
    const struct node *definition; /* to put in the place of its name, or NULL */
    const struct node *bound;      /* that, as it was last bound, ... */
    struct extent bound_over;      /* ... and for which items */
};

/* How the coordinates z of a parameter give its free values, m + s z. The location m and scale s
 * are those of the prior times a pseudo-likelihood for all that depends on the parameter. The
 * pseudo-likelihood has two numbers for each element, and is conjugate to the prior. */
enum pseudo_likelihood {
    PSEUDO_LIKELIHOOD_NONE,     /* z is the free value */
    PSEUDO_LIKELIHOOD_NORMAL,   /* precision, and precision times mean */
    PSEUDO_LIKELIHOOD_BETA,     /* successes and failures */
    PSEUDO_LIKELIHOOD_GAMMA,    /* shape and rate */
    PSEUDO_LIKELIHOOD_INV_GAMMA /* shape and scale */
};

enum part_kind {
    PART_PARAMETER,
    PART_QUANTITY,
    PART_LIKELIHOOD,
    PART_TARGET,
    PART_LOSS,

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

    size_t z_slot, first_coordinate;
    enum pseudo_likelihood pseudo_likelihood;
    size_t pseudo_likelihood_slot;
    size_t prior; /* its place among the model's priors, or NO_SLOT */
    bool improper, on_simplex;
    struct improper_form form;
    bool is_direct; /* one number with a fixed prior and this range, so it needs no machine */
    struct interval range;

    struct recipe *recipe;     /* of a likelihood */
    const double *y;           /* NaN where missing */
    size_t n_rows;             /* before any were merged */
    const struct node *chance; /* as bound, if y is the count of one category */
    size_t category;           /* from 1, if y marks one category of a column */
    size_t link;               /* the operand that is a linear predictor, or 0 */
};

/* Coordinates x stand for origin + unit x. */
struct standardisation {
    double *origin, *unit;
};

/* A parameter's value, as a form whose first item is its own coefficient. */
struct population_value {
    size_t slot;
    struct form form;
};

/* An effect's values: their shift, plus coefficients over the unit. Scales are slots. */
struct effect_values {
    size_t slot, first, unit;
    struct affine_sum shift;
};

struct written {
    struct model model;
    struct arena *arena;
    const struct symbol_table *symbol_table;

    enum groups groups;
    struct block *blocks;      /* one for each symbol */
    size_t n_parts, n_scalars; /* the coordinates of scalars come first */
    struct part *parts;
    size_t *shown;  /* the slot of each variable */
    size_t *inputs; /* and of each coordinate */

    struct standardisation affine;
    double log_units;

    /* Its values are the slots, and it starts at those of a new workspace. It has nothing else
     * unless the plan has a latent Gaussian, whose coordinates follow the scalars'. */
    struct graph graph;
    struct plan plan;
    size_t z_slot, n_whitened;
    size_t n_population, n_effects;
    struct population_value *population;
    struct effect_values *effects;
    const char *no_prior; /* why it cannot be drawn from; or NULL */
    bool misplanned;      /* the search found that it must be built again without a plan */

    /* Only while it is being built. */
    struct frame *frame;
    struct builder builder;
    bool read_rows; /* something has been bound that varies by row */
    struct status *status;
};

struct written_workspace {
    const struct written *written;
    struct runner *runners; /* one for each part */
    struct graph_state state;
    struct plan_state planned;
    double *slots, *partials;   /* the state's */
    struct constrained *points; /* of each direct part */
    const struct part *ignored; /* whose own density is left out */
};

/* Whether slots are set from coordinates, rather than from a draw. */
static inline bool has_coordinates(const struct written *written)
{
    return written->plan.kind != PLAN_NONE;
}

static inline bool is_bounded(const struct part *part)
{
    return part->stage.has & (1U << RESULT_FLOOR | 1U << RESULT_CEILING);
}

static inline bool is_stepped(const struct part *part)
{
    return part->kind == PART_PARAMETER && part->block->stepped;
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

/* What an expression varies over, left to itself; and its length as a vector, or 0. Columns count
 * as vectors only in a single extent. */
struct extent natural_extent(struct written *written, const struct node *node);
size_t vector_length(struct written *written, const struct node *node, struct extent extent);

/* Whether a bound expression is one constant. */
bool bound_constant(const struct node *node, double *value);

/* recipe.c: the right sides of statements, bound. The operand's value is left to the caller. */
bool recipe_bind(struct written *written, const struct statement *statement, struct extent extent,
                 struct recipe *recipe);
bool bounds_bind(struct written *written, const struct statement *statement, struct extent extent,
                 struct recipe *recipe);
const struct node **vector_bind(struct written *written, const struct node *node,
                                struct extent extent, size_t length);
bool joint_arguments(struct written *written, const struct statement *statement,
                     const struct node **arguments);

/* Each of k members of a multi_normal, given the values of those before it. */
struct recipe *multi_normal_chain(struct written *written, const struct statement *statement,
                                  struct extent extent, size_t k, const struct node *const *values);

/* Compile a part, check its fixed arguments, and append it. Valid until the next is added. */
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
bool add_value(struct written *written, struct part part, size_t count, const struct node *value);
bool add_quantity(struct written *written, const struct clause *clause,
                  const struct node *expression);
bool add_prior(struct written *written, const struct clause *clause);
bool add_likelihood(struct written *written, const struct clause *clause);

/* Merge the rows of the likelihoods that are still stages. */
bool likelihoods_merge(struct written *written);

/* lowering.c: fill in the graph, if the model has one. */
bool written_lower(struct written *written);

/* coefficients.c. Set the planned parameters' slots from the others and from z. Those that are
 * integrated out are drawn, or without a random stream take their means. */
void coefficients_report(struct written_workspace *workspace, struct random *random);

/* The reverse, to x: from the coefficients, or from the parameters. The second is false if there is
 * no such point. */
void coefficients_whiten(struct written_workspace *workspace, double *x);
bool coefficients_locate(struct written_workspace *workspace, double *x);

/* Turn the first of the plan's z, which stand in their places in x, into the target's coordinates.
 */
void coefficients_standardise(const struct written *written, size_t count, double *x);

/* Whether the likelihood may have several modes in them. */
static inline bool has_rugged_family(const struct written *written)
{
    const struct likelihood *likelihood = &written->graph.likelihood;
    return written->plan.latent && (text_equal(likelihood->family->name, "student") ||
                                    (likelihood->family->parameters->support == SUPPORT_REAL &&
                                     likelihood->link != LINK_IDENTITY));
}

/* rows.c: the frame of the rows in use, and the model's observations, once it has its parts. */
struct frame *rows_choose(struct written *written, const struct model_request *request);
void observations_describe(struct written *written);

/* coordinates.c: complete the recipe of a part, whose floor and ceiling are set, with its value in
 * terms of coordinates. */
void choose_coordinates(struct written *written, struct part *part, struct recipe *recipe);

/* density.c */
extern const struct model_methods written_methods;
void *written_workspace_new(const void *model, struct arena *arena);

/* Set the slots that the density needs of the stages; and then the rest, as coefficients_report
 * does. */
void slots_from_point(struct written_workspace *workspace, struct standardisation affine,
                      const double *x);
void slots_complete(struct written_workspace *workspace, struct random *random);
void row_from_slots(const struct written_workspace *workspace, double *row);
double written_log_density(void *workspace, const double *x, double *gradient);
double density_under(struct written_workspace *workspace, struct standardisation affine,
                     const double *x, double *gradient);

/* Set the coordinates of a part, and its slots, to the free values that `wanted` gives for each
 * item; or where that is NaN, as x has them. False if one is infinite. */
bool part_place(struct written_workspace *workspace, const struct part *part,
                double (*wanted)(void *context, const struct part *part,
                                 const struct runner *runner, size_t item),
                void *context, double *x);

/* pilot.c: set the pseudo-likelihoods and the affine map, and refuse an improper posterior. `guide`
 * is NULL, or a row to start from in place of any search. */
bool pilot_run(struct written *written, const double *guide, struct status *status);

/* guess.c. The free value at a quantile of item i's prior, in the runner's last block. */
double free_quantile(const struct runner *runner, size_t i, double p);

/* The target's guesser: draws from the priors. */
void written_guess(const void *model, const double *mode, size_t n, struct random *random,
                   double *points);

/* steps.c: whether the text lets the density have steps in a parameter. */
bool may_be_stepped(const struct symbol_table *symbol_table, const struct symbol *symbol);

/* Of the parameters that a finished model takes as stepped, find those that are smooth after all
 * near its mode, and clear their flags. There is one for each symbol. Returns whether any was. */
bool clear_false_steps(const struct written *written, bool *stepped);

/* structure.c: fill in the parts of the target that approximations use. */
void written_offer_structure(struct written *written);

/* predict.c */
void written_draw_prior(void *workspace, struct random *random, double *row);
void written_draw_given(void *workspace, const double *given, struct random *random, double *row);
void written_simulate(void *workspace, const double *row, struct random *random, double *response);
void written_load(void *workspace, const double *row, uint64_t key);
size_t written_steer(void *workspace, const double *scores);
void written_evaluate(void *workspace, enum quantity quantity, size_t first, size_t count,
                      struct random *random, double *out);
void written_cdf(void *workspace, size_t first, size_t count, const double *at, double *out);
double written_log_prior(void *workspace, double *parts);

#endif
