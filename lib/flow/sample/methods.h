/* The table of samplers: what a method is given, and what it returns. */
#ifndef FLOW_SAMPLE_METHODS_H
#define FLOW_SAMPLE_METHODS_H

#include "flow/sample/row-store.h"
#include "infer/mcmc/sampler.h"
#include "infer/transform/tempered.h"
#include "model/model.h"

struct table;

enum proposal { PROPOSAL_AUTO, PROPOSAL_PRIOR, PROPOSAL_FITTED };
extern const char *const proposal_names[]; /* ends with NULL */

/* For the methods of flow/sample/weighted.h. Zero leaves each to the method. */
struct population_options {
    enum proposal proposal;
    const struct kernel_type *kernel;
    size_t n_moves, refinement, n_particles;
    const char *simulator, *observed;
    size_t n_simulations, n_rounds;
};

struct sample_request {
    const struct model *model;      /* with sample_plan */
    struct header *source;          /* where the data are */
    struct sampler_options sampler; /* a stream's key comes from the seed instead */
    uint64_t seed;
    const char *after; /* the key of the run that this one continues, or NULL */
    bool prior_only;
    bool fixed; /* in its length by the user, so that it does not go on */

    struct row_store *store; /* for a caller that needs no points; or NULL */

    size_t only_chain; /* of a larger run; or 0 */
    size_t n_planned;  /* the chains of that run; or 0 if the user did not say */
    bool seeded;       /* by the user, so that those chains share a seed */

    const struct sample_method *method; /* or NULL: NUTS, or the model's own */

    /* Each of these serves only some methods. */
    struct strings scales; /* see flow/sample/scales.h */
    bool no_control;       /* do without control variates */
    struct population_options population;
    const struct table *table; /* the model's, for a method that `rebuilds` it; or NULL */

    double temperature; /* that the model has been given; or 0 for none */
    enum tempering tempering;
};

/* A method gets one with its name and the request's counts, whose estimates are NaN, and whose
 * target is "posterior". Arrays run chain after chain. */
struct sample {
    const char *method, *target; /* as the stream gives them */
    size_t n_chains, n_draws;    /* the second is for each chain */
    bool independent;            /* no Markov chains, so their convergence is not judged */

    struct verdict *verdict; /* these two are as in struct model_draws */
    double work;
    bool lacks_modes; /* there were too many to find them all */
    size_t first_chain;
    uint64_t key;        /* for whatever the points have integrated out */
    const char *trouble; /* why the draws should not be relied on, with the remedies; or NULL */

    double *points;                /* of the model's target, a row for each draw; or else ... */
    double *rows;                  /* ... the model's variables; or else ... */
    const struct row_store *store; /* ... those, in the request's store */
    double *log_weights;           /* or NULL */

    struct strings leading; /* columns to go before the variables, such as lp__ */
    const double **columns;

    double log_evidence, evidence_error; /* reported only if the model has evidence */
    struct header comments;              /* any more for the stream */
};

/* All that it returns is in the arena. It takes its random numbers from request->sampler.key. */
typedef bool sample_function(struct arena *arena, const struct sample_request *request,
                             struct sample *sample, struct status *status);

struct sample_method {
    const char *name;
    sample_function *run;
    const char *options; /* the long names of those that only some methods take, between commas */
    const struct kernel_type *kernel; /* of a method that is a chain of one */
    enum plan_kind plan;
    bool rebuilds;    /* the model, with other plans */
    bool priors_only; /* the model has no likelihood */
};

extern const struct sample_method sample_methods[]; /* ends with {0} */

/* NULL if there is none of that name. */
const struct sample_method *sample_method_named(const char *name);

/* The plan that the request's model needs; none for draws of the prior. */
enum plan_kind sample_plan(const struct sample_request *request);

/* The request's model with another plan, or with none for draws of its prior, and without any
 * temperature. */
const struct model *sample_rebuild(struct arena *arena, const struct sample_request *request,
                                   enum plan_kind plan, struct status *status);

/* Run the request's method, unchecked. If that cannot serve the model, the status says why. */
bool sample_once(struct arena *arena, const struct sample_request *request, struct sample *sample,
                 struct status *status);

/* The model's variables at a point, for a draw counted over all chains. What was integrated out is
 * drawn from a stream of that draw's own. */
void sample_complete(const struct sample *sample, const struct model *model, void *workspace,
                     size_t draw, const double *point, double *row);

/* The values, one for each draw, are borrowed. */
void sample_add_column(struct arena *arena, struct sample *sample, const char *name,
                       const double *values);

#endif
