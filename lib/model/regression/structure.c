/* What approximations can use of a regression, beyond its density. */
#include "model/regression/rows.h"

#include "infer/vi/ep.h"
#include "num/transform.h"
#include "num/vector.h"

static double log_jacobian(void *workspace, const double *x, double *gradient)
{
    const struct regression *regression = ((struct workspace *)workspace)->regression;
    double sum = 0;
    vector_fill(regression->model.target.dimension, 0, gradient);
    for (size_t i = 0; i < regression->n_hypers; i++) {
        const struct hyper *hyper = &regression->hypers[i];
        if (hyper->coordinate == NONE || hyper->count > 1)
            continue; /* local scales are latent, like the effects */
        struct constrained point = constrain(hyper->origin + hyper->unit * x[hyper->coordinate],
                                             hyper->prior.range.lower, hyper->prior.range.upper);
        sum += point.log_jacobian;
        gradient[hyper->coordinate] = point.jacobian_slope * hyper->unit;
    }
    return sum;
}

static double batch_density(void *workspace, struct batch batch, const double *x, double *gradient)
{
    struct workspace *work = workspace;
    work->batch = batch;
    double log_density = regression_log_density(work, x, gradient);
    work->batch = ALL_ROWS;
    return log_density;
}

static void predict_rows(struct workspace *work, const double *x, double *latent)
{
    size_t n = work->regression->rows->likelihood.n_rows;
    batch_density(work, NO_ROWS, x, work->unused_gradient);
    for (size_t first = 0; first < n; first += BLOCK) {
        rows_predict(work, first, MIN(BLOCK, n - first));
        vector_copy(MIN(BLOCK, n - first), work->predictors, latent + first);
    }
}

static void binary_rows(void *workspace, struct arena *arena, struct binary_rows *rows)
{
    struct workspace *work = workspace;
    const struct likelihood *likelihood = &work->regression->rows->likelihood;
    size_t n = likelihood->n_rows, d = work->regression->model.target.dimension;
    double *successes = arena_vector(arena, n), *trials = arena_vector(arena, n);
    for (size_t i = 0; i < n; i++) {
        double weight = likelihood->weights ? likelihood->weights[i] : 1;
        successes[i] = weight * likelihood->y[i];
        trials[i] = weight * (likelihood->trials ? likelihood->trials[i] : 1);
    }
    double *offsets = arena_vector(arena, n), *columns = arena_vector(arena, d * n);
    double *x = arena_vector(arena, d);
    predict_rows(work, x, offsets);
    for (size_t k = 0; k < d; x[k++] = 0) {
        x[k] = 1;
        predict_rows(work, x, columns + k * n);
        vector_axpy(n, -1, offsets, columns + k * n);
    }
    *rows = (struct binary_rows){
        {n, successes, trials, likelihood->link == LINK_PROBIT}, offsets, columns};
}

/* Whether the only parameters are coefficients with normal or flat priors, in plain rows. */
static bool is_generalised_linear(const struct regression *regression)
{
    const struct likelihood *likelihood = &regression->likelihood;
    bool plain = regression->n_operands == 1 && regression->operands[0].predictor &&
                 !likelihood->censoring && !likelihood->lower && !likelihood->upper &&
                 !regression->jeffreys;
    for (size_t i = 0; i < regression->n_hypers; i++)
        plain &= regression->hypers[i].coordinate == NONE;
    for (size_t i = 0; i < regression->n_form_priors; i++)
        plain &= scalar_prior_is_normal(&regression->form_priors[i].prior);
    return plain;
}

/* A group's coordinate also moves the coefficients that the latent Gaussian eliminates before it,
 * and so ties it to other groups. But there are none if its term is loose, or comes first in its
 * predictor. */
static void find_independent_blocks(struct regression *regression)
{
    struct target *target = &regression->model.target;
    struct arena *scratch = arena_new();
    size_t n = latent_gaussian_dimension(regression->latent);
    size_t *coordinates = NEW(scratch, size_t, regression->n_values);
    for (size_t i = 0; i < n; i++)
        coordinates[latent_gaussian_value(regression->latent, i)] =
            regression->latent_gaussian_z + i;
    struct independent_block *independent_blocks = NULL;
    for (size_t t = 0; t < regression->n_terms; t++) {
        const struct term *term = &regression->terms[t];
        bool first = true;
        for (size_t u = 0; u < regression->n_terms; u++) {
            const struct term *other = &regression->terms[u];
            first &= other->operand != term->operand || other->loose || !other->effect ||
                     coordinates[other->first] <= coordinates[term->first];
        }
        for (size_t e = 0; term->group && (first || term->loose) && e < term->width; e++)
            *PUSH(regression->arena, independent_blocks, target->n_independent_blocks) =
                (struct independent_block){
                    coordinates[term->first + (term->n_levels - 1) * term->width + e], term->width,
                    term->n_levels};
    }
    target->independent_blocks = independent_blocks;
    arena_free(scratch);
}

void regression_offer_structure(struct regression *regression)
{
    struct target *target = &regression->model.target;
    target->log_jacobian = log_jacobian;
    target->has_effects = regression->n_slots;
    if (regression->evaluation == BY_GAUSSIAN_APPROX &&
        regression->purpose == PURPOSE_SPLIT_POSTERIOR) {
        target->batch_density = batch_density;
        target->n_rows = 1; /* of sufficient statistics */
    }
    if (regression->evaluation != BY_ROWS || regression->noise)
        return;
    target->batch_density = batch_density;
    target->n_rows = regression->rows->likelihood.n_rows;
    if (regression->purpose != PURPOSE_PLAIN_POSTERIOR && !target->n_jumped)
        find_independent_blocks(regression);

    const char *family = regression->likelihood.family->name;
    enum link link = regression->likelihood.link;
    bool binary = (text_equal(family, "bernoulli") || text_equal(family, "binomial")) &&
                  (link == LINK_LOGIT || link == LINK_PROBIT);
    target->log_concave = is_generalised_linear(regression) &&
                          (binary || (text_equal(family, "poisson") && link == LINK_LOG));
    target->binary_rows = target->log_concave && binary ? binary_rows : NULL;
}
