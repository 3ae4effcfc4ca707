/* Puts a Gaussian process together from its formula and its settings. */
#include "io/number.h"
#include "kinds/gp/parts.h"
#include "model/formulas.h"
#include "model/kinds.h"
#include "model/responses.h"
#include "model/stored-fit.h"
#include "num/vector.h"

#define CENTRES "design-centres"

static const struct model_methods own_methods = {.complete = gp_complete, .sample = gp_sample};
static const struct model_methods nuts_methods = {.complete = gp_complete, .locate = gp_locate};

static bool read_methods(struct arena *arena, struct gp *gp, const struct model_request *request,
                         const struct formulas *formulas, struct status *status)
{
    bool binary = text_equal(formulas->family->name, "bernoulli");
    gp->probit = formulas->link == LINK_PROBIT;
    if (binary ? !gp->probit && formulas->link != LINK_LOGIT
               : !text_equal(formulas->family->name, "gaussian") || formulas->link != LINK_IDENTITY)
        return MISUSE(status,
                      "the family must be gaussian, or bernoulli with a logit or probit link\n"
                      "for others, use a gp() term in bdasample");
    if (!binary && kind_setting(request, "latent"))
        return MISUSE(status, "--latent has no effect without -f bernoulli");
    int method = kind_choice(arena, request, "method", NAMES("importance", "nuts", "map"), status);
    int latent = kind_choice(arena, request, "latent", NAMES("ep", "laplace"), status);
    gp->method = (enum gp_method)method;
    gp->latent = !binary ? LATENT_EXACT : latent ? LATENT_LAPLACE : LATENT_EP;
    return method >= 0 && latent >= 0;
}

static bool check_design(const struct formulas *formulas, const struct design *design,
                         struct status *status)
{
    const struct formula *formula = formulas->items;
    const struct predictor *terms = design->predictors;
    if (formulas->count > 1 || design->responses->n_outcomes > 1)
        return FAIL(status, "a Gaussian process has one formula, with one response");
    if (node_is(formula->left, NODE_OPERATOR, "|"))
        return FAIL_AT(formula->left->children[1], status,
                       "a Gaussian process takes no additions\nuse a gp() term in bdasample");
    if (terms->offset || !predictor_is_plain(terms))
        return FAIL_AT(formula->right, status,
                       "the formula only lists the inputs, as in 'y ~ x + z'\n"
                       "give the structure with --kernel, or use bdasample");
    return (terms->n_columns && terms->n_columns <= GP_MOST_INPUTS) ||
           FAIL_AT(formula->right, status, "a Gaussian process has from 1 to %d inputs, not %zu",
                   GP_MOST_INPUTS, terms->n_columns);
}

/* With a mean, the origin of the kernels that have one is the middle of the data. */
static bool read_inputs(struct arena *arena, struct gp *gp, const struct model_request *request,
                        const struct design *design, struct status *status)
{
    size_t n = design->n_rows, d = gp->n_inputs = design->predictors->n_columns;
    double *inputs = arena_vector(arena, d * n), *centres = arena_vector(arena, d);
    struct strings names = {0};
    gp->has_mean = design->predictors->has_intercept;
    if (gp->has_mean && request->stored &&
        !header_get_numbers(request->stored, CENTRES, d, centres, status))
        return false;
    for (size_t k = 0; k < d; k++) {
        const struct regressor *column = &design->predictors->columns[k];
        if (gp->has_mean && !request->stored)
            centres[k] = vector_mean(n, column->values);
        vector_fill(n, -centres[k], inputs + k * n);
        vector_axpy(n, 1, column->values, inputs + k * n);
        strings_add(arena, &names, column->name);
    }
    if (gp->has_mean)
        header_add_numbers(&gp->model.description, CENTRES, d, centres);
    gp->own = (struct gp_rows){n, inputs, gp->model.observations.y};
    const char *kernel = kind_setting(request, "kernel");
    return (gp->kernel = kernel_parse(arena, kernel ? kernel : "se", &names, status));
}

static bool choose_inducing(struct arena *arena, struct gp *gp, const struct model_request *request,
                            struct status *status)
{
    const char *text = kind_setting(request, "inducing");
    size_t n = gp->own.count;
    double count;
    if (!text)
        return n <= GP_MOST_EXACT || request->new_to ||
               FAIL(status,
                    "%zu rows are too many for the exact method, whose limit is %d\n"
                    "use inducing points, as with --inducing 200",
                    n, GP_MOST_EXACT);
    if (!number_parse(text, &count) || !(count >= 1 && count <= GP_MOST_INDUCING))
        return MISUSE(status, "--inducing must be from 1 to %d", GP_MOST_INDUCING);
    if (count * (double)n > GP_MOST_CELLS)
        return FAIL(status, "rows times inducing points are limited to %d\nuse at most %zu of them",
                    GP_MOST_CELLS, GP_MOST_CELLS / n);
    gp->inducing = gp_choose_inducing(arena, &gp->own, gp->n_inputs, (size_t)count);
    return true;
}

/* Draws of the prior are conditioned on nothing, and those of a fit on its rows. */
static bool find_fitted(struct arena *arena, struct gp *gp, const struct model_request *request,
                        struct status *status)
{
    const char *target = request->stored ? header_get(request->stored, "target") : NULL;
    bool of_prior = (request->new_to && request->new_to->sampled == SAMPLED_PRIOR) ||
                    (request->plan == PLAN_NONE && target && text_equal(target, "prior"));
    gp->forecasts = of_prior || request->new_to;
    if (!gp->forecasts)
        gp->fitted = gp->own;
    if (of_prior || !request->new_to)
        return choose_inducing(arena, gp, request, status);
    const struct gp *fit = (const struct gp *)stored_fit_model(request->new_to, status);
    if (!fit) {
        status_prefix(status, "a Gaussian process predicts from the fitted rows");
        return false;
    }
    gp->fitted = fit->fitted;
    gp->inducing = fit->inducing;
    return true;
}

/* If the mean can match every row, the likelihood has no bound as the scales shrink. */
static bool check_response(const struct gp *gp, struct status *status)
{
    size_t n = gp->own.count;
    const double *y = gp->own.y;
    if (gp->latent || gp->hypers[gp->n_hypers - 1].prior.kind == PRIOR_CONSTANT ||
        (gp->has_mean ? n < 2 || vector_variance(n, y) : vector_dot(n, y, y)))
        return true;
    return FAIL(status,
                "%s is the same in every row, so its noise has no scale\n"
                "fix one, as with 'sigma ~ constant(0.1)'",
                gp->model.observations.names.items[0]);
}

static void describe(struct arena *arena, struct gp *gp, const struct priors *priors, bool planned)
{
    struct model *model = &gp->model;
    struct target *target = &model->target;
    double *spread = arena_vector(arena, target->dimension);
    vector_fill(target->dimension, 1, spread);
    *target = (struct target){.dimension = target->dimension,
                              .n_unscaled = target->dimension,
                              .n_rows = gp->fitted.count,
                              .row_cost = (double)gp->fitted.count,
                              .centre = arena_vector(arena, target->dimension),
                              .spread = spread,
                              .model = gp,
                              .workspace_new = gp_workspace_new,
                              .log_density = gp_log_density};
    model->methods = gp->method == GP_NUTS && target->dimension ? &nuts_methods : &own_methods;
    if (!planned) {
        model->methods = &gp_stored_methods;
        target->workspace_new = gp_stored_new;
    }
    model->n_main = model->variables.count;
    model->n_responses = gp->own.count;
    model->priors = priors_texts(priors);
    model->has_evidence =
        !header_get(&model->description, "default-prior") && isfinite(gp_mean_prior(gp).variance);
    model->observations.dependent = true;
    model->observations.whole = gp->inducing.count || !gp->forecasts;
    model->observations.most_together = gp->inducing.count ? 0 : GP_MOST_EXACT;
}

struct model *gp_new(struct arena *arena, const struct model_request *request,
                     struct status *status)
{
    struct gp *gp = NEW(arena, struct gp, 1);
    struct model *model = &gp->model;
    struct formulas formulas;
    struct likelihood likelihood;
    struct design *design;
    struct priors *priors;
    model->description.arena = arena;
    bool built = formulas_sort(arena, request, &formulas, &model->description, status) &&
                 read_methods(arena, gp, request, &formulas, status) &&
                 (design = formulas_design(arena, &formulas, request, status)) &&
                 check_design(&formulas, design, status) &&
                 formulas_likelihood(arena, &formulas, design, request->predicting, &likelihood,
                                     &model->observations, status) &&
                 read_inputs(arena, gp, request, design, status) &&
                 (priors = formulas_priors(arena, request, &model->description, status)) &&
                 gp_add_variables(arena, gp, priors, status) &&
                 (request->plan == PLAN_NONE || check_response(gp, status)) &&
                 find_fitted(arena, gp, request, status) &&
                 formulas_finish(arena, request, design, model, status);
    if (!built)
        return NULL;
    describe(arena, gp, priors, request->plan != PLAN_NONE);
    return model;
}
