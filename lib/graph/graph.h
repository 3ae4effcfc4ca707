/* A model, however it was spelt. It knows nothing of how it will be used.
 *
 * Every number that it knows lies in one array of values, which its ops set in turn; see
 * graph/op.h. Two of them serve its linear part, if it has one. There, terms have coefficients,
 * which have normal priors or priors on their forms, and add up to the linear predictors of a
 * family. */
#ifndef GRAPH_GRAPH_H
#define GRAPH_GRAPH_H

#include "dist/family/family.h"
#include "graph/scalar-prior.h"
#include "infer/target.h"
#include "num/cubics.h"

#define NONE SIZE_MAX

static inline double value_or_one(const double *values, size_t value)
{
    return value == NONE ? 1 : values[value];
}

static inline void add_partial(double *partials, size_t value, double partial)
{
    if (value != NONE)
        partials[value] += partial;
}

/* A weighted sum of values. */
struct form {
    size_t count;
    struct summand {
        size_t value;
        double weight;
    } * items;
    size_t pivot; /* the value that gives way when it is solved */
};

void form_add(struct arena *arena, struct form *form, size_t value, double weight);
void form_add_form(struct arena *arena, struct form *form, const struct form *other, double weight);
double form_value(const struct form *form, const double *values);
void form_backward(const struct form *form, double partial, double *partials);

void form_solve(const struct form *form, double wanted, double *values);

/* Order items that start with a form, so that solving one leaves those before it solved. */
void forms_sort(void *items, size_t count, size_t size, size_t n_values);

/* A prior on a form. A graph has them in the order of forms_sort. */
struct form_prior {
    struct form form;
    struct scalar_prior prior;
    bool is_default, is_slope;
    bool is_spike;        /* see plan/spikes.h */
    size_t rank, n_ranks; /* among thresholds that must increase, which come together; or 0 */
    ptrdiff_t statement;  /* its position among the model's priors, or -1 */
};

/* A term of a symmetric matrix over the model's values: one for each pair, and repeats add up. In a
 * prior's precision the weight is multiplied by slots[slot]. */
struct entry {
    uint32_t row, column, slot;
    double weight;
};

struct entries {
    size_t count;
    struct entry *items;
};

void entries_add(struct arena *arena, struct entries *entries, size_t row, size_t column,
                 size_t slot, double weight);

/* Those of the square of a weighted sum, times a weight. */
void entries_add_square(struct arena *arena, struct entries *entries, size_t count,
                        const struct summand *items, size_t slot, double weight);

/* What becomes of effects that vary by group. Labels that the fit lacked always get fresh ones. */
enum groups {
    GROUPS_KEEP,
    GROUPS_ZERO,
    GROUPS_NEW,    /* every label gets fresh effects */
    GROUPS_AVERAGE /* means are integrated over them; otherwise every row gets fresh ones */
};

struct fresh;
struct op;
struct term;

/* A normal prior on a term's coefficients. The entries of its precision are constants times slots,
 * and the slots are functions of hyperparameters. */
struct effect {
    /* Set the term's slots, and return half the log determinant, less any constant. */
    double (*precision)(const struct term *term, const double *values, double *slots);

    /* Add the partials of that result, and those that come through the slots; or NULL. */
    void (*backward)(const struct term *term, const double *values, const double *slots,
                     const double *slot_partials, double *partials);

    /* Minus half the quadratic form, where the entries would lose its digits; or NULL. Adds its
     * partials. */
    double (*squares)(const struct term *term, const double *values, double *partials);
};

/* Coefficients, `width` for each level, and the columns that they multiply. Several terms may have
 * the same coefficients, if at most the first has an effect's slots. */
struct term {
    size_t operand; /* whose linear predictor it joins, or NONE */
    size_t first, n_levels, width;
    const uint32_t *level;  /* by row; NULL if there is one level */
    const double **columns; /* by row; a NULL column is all ones */
    const double *centres;  /* taken from the columns; may be NULL */

    /* A term with an effect is hierarchical. One without is population-level: free, or else given
     * by hyperparameters, as bounded and constant coefficients are. */
    const struct effect *effect;
    bool given;
    size_t first_hyper, first_slot, n_slots;
    const void *detail; /* the effect's own */

    bool has_local_scales; /* one for each coefficient, as under a horseshoe */
    bool separable;        /* a row has one of its levels, and the levels' priors are independent */
    bool loose; /* the plan ignores its correlation with other terms, which would cost too much */
    bool held;  /* the plan leaves it as it is; see plan/blocks.c */

    /* Each may be NULL. The first is as an op's, for the coefficients of new groups or times. Only
     * effects that vary by group have the second, which adds the variance over groups of their part
     * of some rows' linear predictor. */
    size_t (*renew)(const struct term *term, double *values, enum groups groups,
                    struct fresh fresh);
    void (*add_variance)(const struct term *term, const double *values, size_t first, size_t count,
                         double *variances);
    const uint32_t *times; /* of its levels, from 0 with no gap, if others share them; or NULL */
    bool is_of_rows;       /* each of its levels is one row's, and other rows have a column of 0 */
    bool is_series;        /* its levels are times, which its prior ties together */

    const uint32_t *order; /* in which to eliminate its levels, if its prior ties them; or NULL */
    double cost;           /* of that, which no plan can spare */
    const struct cubics *cubics; /* the columns again, if they are a spline's; or NULL */
};

#define EACH_TERM(each, of)                                                                        \
    for (struct term * (each) = (of)->terms; (each) < (of)->terms + (of)->n_terms; (each)++)

static inline size_t term_size(const struct term *term)
{
    return term->n_levels * term->width;
}

static inline bool form_reads(const struct form *form, const struct term *term)
{
    bool reads = false;
    for (size_t i = 0; i < form->count; i++)
        reads |= form->items[i].value - term->first < term_size(term);
    return reads;
}

static inline double term_column(const struct term *term, size_t e, size_t row)
{
    return term->columns[e] ? term->columns[e][row] - (term->centres ? term->centres[e] : 0) : 1;
}

/* What the likelihood takes: a linear predictor, or else a form. */
struct graph_operand {
    bool by_row;
    const double *offset; /* or NULL */
    struct form form;
    struct guess guess;
    size_t link_shift; /* 1 more than a value that is in the predictor but not in its link; or 0 */
};

struct graph_state;

struct graph {
    struct arena *arena;
    size_t n_values, n_ops, n_shown;
    double *start; /* a plausible value for each; later the mode */
    struct op *ops;
    size_t *shown;              /* the value of each of the model's variables */
    size_t n_rows, n_responses; /* of the data; the second is rows times columns */
    size_t n_statements;        /* of priors */
    enum groups groups;

    /* The linear part. */
    size_t n_slots, n_operands, n_terms, n_form_priors;
    double constant; /* of the log density */
    struct graph_operand *operands;
    struct term *terms;
    struct form_prior *form_priors;
    const char *flat_coefficient; /* the name of one that has no proper prior, or NULL */
    struct entries precision;     /* of all effects */

    struct likelihood likelihood;
    double total_weight;
    size_t sigma;      /* the value that scales the residuals, or NONE */
    struct rows *rows; /* see graph/rows.h */

    /* For a normal likelihood whose precision needs slots: append that, about the state's values;
     * or NULL. The entries may be all that gives its density. */
    void (*likelihood_precision)(struct arena *arena, struct graph_state *state,
                                 struct entries *entries);
    bool precision_is_density, has_dependent_rows;
    bool has_factors; /* that read the coefficients, which are then not normal given the rest */
};

/* A graph that owns all that a search or a plan changes. */
struct graph graph_copy(struct arena *arena, const struct graph *graph);

/* Returns the first of them. */
size_t graph_add_values(struct graph *graph, size_t count);

/* Give the term values, and return it; the pointer lasts until the next call. */
struct term *graph_add_term(struct graph *graph, struct term term);

/* Likewise a further term with the coefficients of one that has an effect. It is a copy, but has no
 * prior and draws nothing. */
struct term *graph_add_view(struct graph *graph, const struct term *term);

/* Set a term's order, from the entries of its prior, which are those from this one on. */
void graph_order_field(struct graph *graph, struct term *term, size_t first_entry);

/* A given value of 1, through which a constant can enter the latent Gaussian. Returns its index. */
size_t graph_add_one(struct graph *graph);

/* Give a term an effect, with slots, and count the constant of a normal density of this dimension.
 */
void graph_set_effect(struct graph *graph, struct term *term, const struct effect *effect,
                      size_t first_hyper, size_t n_slots, size_t dimension);

/* Whether one of a family's parameters, as a single number, would be a graph's `sigma`. */
bool is_common_scale(const struct likelihood *likelihood, size_t parameter);

/* Whether the log likelihood is quadratic in the mean; and whether it also has at most a common
 * scale. */
bool has_normal_rows(const struct graph *graph);
bool is_plainly_normal(const struct graph *graph);

/* Whether coefficients can fit every row while nothing makes the latent Gaussian follow the noise.
 * The joint density then has a spike where the noise vanishes. */
bool is_saturated(const struct graph *graph);

bool has_loose_term(const struct graph *graph);

/* Whether a value is a coefficient of a held term. */
bool graph_holds(const struct graph *graph, size_t value);

/* One thread's state. */
struct graph_state {
    const struct graph *graph;
    double *values, *partials;
    double *slots, *slot_partials;
    struct batch batch; /* the rows whose likelihood counts */
    struct operand *operands;
    double *predictors, *predictor_partials; /* BLOCK for each operand */
    double *scalar_partials; /* of operands that are forms, added up over the blocks */
    double **cubics; /* for each term that has them: room for their sum, and for its partials */
    size_t n_shards;
    struct graph_state *shards; /* for each but the first; see graph/rows.h */
    void **of_ops;
    struct random *random;    /* to draw what is integrated out; with NULL it takes its mean */
    const struct op *ignored; /* whose own density is left out; or NULL */
    double work;              /* of ops that cost more than a pass over the rows, in such rows */
};

/* At the starting values. It serves the linear part alone, until graph_start_ops. */
struct graph_state graph_state_new(struct arena *arena, const struct graph *graph);

/* Set the slots from the values, and return the effects' log determinants; and add the partials of
 * both. */
double graph_set_slots(struct graph_state *state);
void graph_slots_backward(struct graph_state *state);

/* The log density of the priors on forms. Adds its partials. */
double graph_form_priors(struct graph_state *state);

#endif
