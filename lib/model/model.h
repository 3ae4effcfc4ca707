/* The one interface through which tools reach every kind of model. */
#ifndef MODEL_MODEL_H
#define MODEL_MODEL_H

#include "base/random.h"
#include "base/simd.h"
#include "infer/target.h"
#include "io/header.h"
#include "plan/plan.h"

struct bridge;
struct model;
struct sampler_options;
struct verdict;

/* The rows of data that a model describes. Arrays have an item for each. */
struct observations {
    size_t n_rows;
    const size_t *numbers;   /* in the input, from 1 */
    const size_t *positions; /* in the table that the model was built on */

    struct strings names;   /* of the response's columns, as the model sees them: y, or log(y) */
    struct strings sources; /* the columns of the data that those come from */
    const double *y;        /* column k starts at y + k * n_rows; NaN where it is not known */
    struct strings labels;  /* if y stands for categories: see category_value */
    struct strings mean_labels, link_labels; /* of their columns; none if there is just one */
    struct strings groupings;                /* the columns that label groups with effects */

    /* Each of these is NULL if no row needs it. */
    const double *weights;       /* the likelihood has each row's to this power */
    const double *powers;        /* and to this, which only sets the width of the posterior */
    const double *log_jacobian;  /* add it to a log likelihood for that of the sources */
    const double *above, *up_to; /* censoring: above < Y <= up_to; both NaN in other rows */

    bool discrete;       /* the likelihood is a mass, and y is whole unless it has scores */
    bool has_atoms;      /* 0 and 1 may have masses of their own, even under a density */
    bool binary;         /* y is 0 or 1 */
    bool is_partly_seen; /* one of several responses has censoring or weights, which are not here */
    bool has_cdf;        /* the response is one ordered value */
    bool dependent; /* given a draw, rows still depend on each other, and long blocks cost less */
    bool whole;     /* a block of rows costs as much as all of them */
    size_t most_together; /* rows in one call of `evaluate`; 0 for any number */
    uint64_t fingerprint; /* of the sources' values, with their row numbers and censoring */
    const double *scores; /* the labels, if they are numbers; or NULL */
};

/* Whether all weights are whole numbers, and so count cases, which are left out one at a time. */
bool observations_count_cases(const struct observations *seen);

/* For each level that the rows have, whether it has just one case to leave out; NULL if none has.
 */
const bool *observations_lone_levels(struct arena *arena, const struct observations *seen,
                                     size_t n_levels, const uint32_t *level);

/* Put scores, unless they are NULL, in the place of the categories' numbers in y. */
void observations_score(struct arena *arena, struct observations *seen, const double *scores);

/* What y is for category k, from 0: its score; or else its number, from 1 unless y is binary. */
static inline double category_value(const struct observations *seen, size_t k)
{
    return seen->scores ? seen->scores[k] : (double)(k + !seen->binary);
}

/* The reverse, for a y that is not NaN. */
static inline size_t category_of(const struct observations *seen, double y)
{
    size_t k = 0;
    while (k + 1 < seen->labels.count && category_value(seen, k) != y)
        k++;
    return seen->binary ? (size_t)y : k;
}

/* What a model's own method of fitting returns. The draws have equal weights. */
struct model_draws {
    const char *method;
    bool approximate;         /* they are not the posterior's */
    bool independent;         /* they are no Markov chains, so their convergence is not judged */
    size_t n_chains, n_draws; /* start as in the options; n_draws is for each chain */
    double *rows;             /* chain after chain */
    double *log_densities;    /* of each draw, for lp__; or NULL */
    struct verdict *verdict;  /* on more of the chains than the draws show; or NULL */
    double work;              /* as rows of a regression's gradient; or 0 if a sweep is about one */
    struct header comments;   /* for the stream, such as log_evidence; starts empty */

    /* Columns for the stream that the fit itself chooses, and that no method needs back. */
    struct strings shown_names;
    double *shown; /* column after column */
};

/* A "row" is a value for each of the model's variables. Workspaces are the target's. */
struct model_methods {
    /* The row for a point of the target, drawing whatever the target has integrated out. */
    void (*complete)(void *workspace, const double *x, struct random *random, double *row);

    /* The reverse. Where the row is NaN, x keeps its value. Fails on a value outside its support.
     */
    bool (*locate)(void *workspace, const double *row, double *x, struct status *status);

    /* NULL if the target is for the samplers. Otherwise the model draws its own rows, and then
     * `complete`, `locate` and the target's log_density may be NULL. */
    bool (*sample)(const struct model *model, struct arena *arena,
                   const struct sampler_options *options, struct model_draws *draws,
                   struct status *status);

    /* Such a model's evidence, from a fresh run; or NULL. */
    bool (*evidence)(const struct model *model, const struct sampler_options *options,
                     struct bridge *found, struct status *status);

    /* The rest, but for the last two, need a model that has no plan. This one readies the next
     * three, before any workspace is made. May be NULL.
     */
    void (*prepare_prior)(struct model *model);

    /* A response has n_responses values. */
    void (*draw_prior)(void *workspace, struct random *random, double *row);
    void (*simulate)(void *workspace, const double *row, struct random *random, double *response);

    /* Like draw_prior, but parameters that are not NaN in `given` have those values, and those
     * whose priors depend on them follow suit. NULL if the model cannot. */
    void (*draw_given)(void *workspace, const double *given, struct random *random, double *row);

    /* These concern the draw that was last loaded. Whatever new rows need and the draw lacks, such
     * as the effects of new groups, is drawn from the key: the same key gives the same values. */
    void (*load)(void *workspace, const double *row, uint64_t key);

    /* For any count of the observations, from a `first` that is a multiple of BLOCK. Column k
     * starts at out + k * count. Only QUANTITY_RESPONSE uses the random stream. */
    void (*evaluate)(void *workspace, enum quantity quantity, size_t first, size_t count,
                     struct random *random, double *out);

    /* QUANTITY_MEAN, but conditional as QUANTITY_LOG_LIK is; NULL if that is no different. */
    void (*expect)(void *workspace, size_t first, size_t count, double *out);

    /* P(Y <= at[i]), if has_cdf, conditional as QUANTITY_LOG_LIK is. */
    void (*cdf)(void *workspace, size_t first, size_t count, const double *at, double *out);

    /* For the fitted rows: the whole log prior, up to a Jacobian that depends on no prior. `parts`
     * gets that of each of model->priors, which leave out the densities of effects given their
     * scales. */
    double (*log_prior)(void *workspace, double *parts);

    /* Set a row's named quantities from its parameters; NULL if it has none.
     */
    void (*derive)(void *workspace, double *row);

    /* Remake the loaded draw's effects of new groups from standard normal scores, and return how
     * many those are. With NULL for the scores, only count. NULL if it has no groups. */
    size_t (*steer)(void *workspace, const double *scores);

    /* Note what the draws of one variable show to be wrong with the model's choices; or NULL. */
    void (*review)(const struct model *model, size_t variable, double q5, double q95,
                   const struct status *status);

    /* Make the target's coordinates suit this power of the likelihood, before any workspace is
     * made. Its distribution stays the same. May be NULL. */
    void (*expect_power)(struct model *model, double power);
};

struct model {
    const struct model_methods *methods;
    struct header description; /* all that is needed to rebuild it */
    struct strings columns;    /* of the data, that it uses */
    struct strings variables;
    struct strings definitions; /* of further columns, which are shown but which no method sees */
    size_t n_main;              /* the leading variables; the rest are effects and latent values */
    size_t n_responses;         /* rows times columns */
    bool has_evidence;          /* all priors are proper, and none was scaled to the data */
    bool cancels; /* predictions are small differences of large terms, so keep every digit */
    struct target target; /* its density has all its constants */

    struct observations observations;
    struct plan *plan; /* if it is a graph */

    /* Why it cannot be drawn from its prior, and why it can neither predict nor score rows; or
     * NULL. */
    const char *no_prior, *no_rows;
    struct strings priors; /* the text of each prior statement, defaults too */

    /* Without a plan, and before any workspace is made, forget each effect that only one row of
     * `whole` informs: that row's log likelihood is integrated over it, and its other quantities
     * get a fresh one. `whole` is this model, or the one on the fit's rows if this has only some of
     * them. NULL for a kind of model that has no such effects. */
    void (*leave_out)(struct model *model, const struct model *whole);
};

/* The columns that `evaluate` fills. */
static inline size_t model_width(const struct model *model, enum quantity quantity)
{
    const struct observations *seen = &model->observations;
    size_t count = quantity == QUANTITY_RESPONSE ? seen->names.count
                   : quantity == QUANTITY_MEAN   ? seen->mean_labels.count
                   : quantity == QUANTITY_LINK   ? seen->link_labels.count
                                                 : 1;
    return MAX(count, 1);
}

#endif
