/* The target: the log posterior and its gradient, in one pass forward and one back. */
#include "model/regression/jeffreys.h"
#include "model/regression/rows.h"

#include "num/vector.h"

static double expected_power(const struct regression *regression)
{
    return regression->expected_power ? regression->expected_power : 1;
}

void *workspace_new(const void *model, struct arena *arena)
{
    const struct regression *regression = model;
    size_t n_values = regression->n_values, n_operands = regression->n_operands;
    struct workspace *work = NEW(arena, struct workspace, 1);
    *work = (struct workspace){.regression = regression,
                               .values = COPY(arena, double, regression->start, n_values),
                               .partials = arena_vector(arena, n_values),
                               .slots = arena_vector(arena, regression->n_slots),
                               .slot_partials = arena_vector(arena, regression->n_slots),
                               .slopes = arena_vector(arena, n_values),
                               .unused_gradient = arena_vector(arena, n_values),
                               .operands = NEW(arena, struct operand, n_operands),
                               .predictors = arena_vector(arena, n_operands * BLOCK),
                               .predictor_partials = arena_vector(arena, n_operands * BLOCK)};
    for (size_t k = 0; k < n_operands; k++)
        work->operands[k] = (struct operand){work->predictors + k * BLOCK,
                                             regression->operands[k].predictor != NULL,
                                             work->predictor_partials + k * BLOCK};
    if (regression->jeffreys)
        work->information = arena_vector(arena, jeffreys_room(regression));
    correlations_forward(regression, work->values);
    set_slots(work);
    if (regression->latent) {
        work->latent = latent_gaussian_state_new(arena, regression->latent);
        work->singular =
            !latent_gaussian_factorize(work->latent, expected_power(regression), work->slots);
    }
    return work;
}

double set_slots(struct workspace *work)
{
    const struct regression *regression = work->regression;
    double sum = 0;
    for (size_t t = 0; t < regression->n_terms; t++) {
        const struct term *term = &regression->terms[t];
        if (term->effect)
            sum += term->effect->precision(term, work->values, work->slots + term->first_slot);
    }
    return sum;
}

static void slots_backward(struct workspace *work)
{
    const struct regression *regression = work->regression;
    for (size_t t = 0; t < regression->n_terms; t++) {
        const struct term *term = &regression->terms[t];
        if (term->effect)
            term->effect->backward(term, work->values, work->slots + term->first_slot,
                                   work->slot_partials + term->first_slot, work->partials);
    }
}

double data_precision(const struct workspace *work)
{
    size_t sigma = work->regression->sigma;
    double ratio = sigma == NONE ? 1 : work->regression->start[sigma] / work->values[sigma];
    return ratio * ratio;
}

static void data_precision_backward(struct workspace *work, double partial)
{
    size_t sigma = work->regression->sigma;
    if (sigma != NONE)
        work->partials[sigma] -= 2 * partial * data_precision(work) / work->values[sigma];
}

bool move_latent_gaussian(struct workspace *work)
{
    if (work->regression->moving)
        work->singular = !latent_gaussian_factorize(
            work->latent, expected_power(work->regression) * data_precision(work), work->slots);
    return !work->singular;
}

static bool set_scales(struct workspace *work, const double *x)
{
    hypers_forward(work, x, work->unused_gradient);
    set_slots(work);
    return move_latent_gaussian(work);
}

void values_from_point(struct workspace *work, const double *x, struct random *random)
{
    set_scales(work, x);
    latent_gaussian_unwhiten(work->latent, x + work->regression->latent_gaussian_z, random,
                             work->values);
}

bool point_from_values(struct workspace *work, double *x)
{
    if (hypers_locate(work->regression, work->values, x) || !set_scales(work, x))
        return false;
    latent_gaussian_whiten(work->latent, work->values, x + work->regression->latent_gaussian_z);
    return true;
}

static double form_priors(struct workspace *work)
{
    const struct regression *regression = work->regression;
    double sum = 0;
    for (size_t i = 0; i < regression->n_form_priors; i++) {
        const struct form_prior *prior = &regression->form_priors[i];
        double slope;
        sum +=
            scalar_prior_log_density(&prior->prior, form_value(&prior->form, work->values), &slope);
        form_backward(&prior->form, slope, work->partials);
    }
    return sum;
}

/* A normal likelihood, from its value and its sum of squares where the latent Gaussian was built.
 */
static double sufficient_log_likelihood(struct workspace *work)
{
    const struct regression *regression = work->regression;
    double precision = data_precision(work), n = regression->total_weight;
    double gain = latent_gaussian_gaussian_approx(work->latent, precision, work->partials);
    if (regression->sigma == NONE)
        return regression->at_start.log_likelihood + gain;
    /* Rounding must not make a sum of squares negative. */
    double before = regression->at_start.squares, squares = fmax(before - 2 * gain, 1e-14 * before);
    data_precision_backward(work, (n / precision - squares) / 2);
    return regression->at_start.log_likelihood +
           (n * log(precision) + before - precision * squares) / 2;
}

double regression_log_density(void *workspace, const double *x, double *gradient)
{
    struct workspace *work = workspace;
    const struct regression *regression = work->regression;
    vector_fill(regression->n_values, 0, work->partials);
    vector_fill(regression->n_slots, 0, work->slot_partials);

    double sum = regression->constant + hypers_forward(work, x, gradient);
    sum += set_slots(work);
    if (!isfinite(sum) || !move_latent_gaussian(work))
        return -INFINITY;
    sum += latent_gaussian_unwhiten(work->latent, x + regression->latent_gaussian_z, NULL,
                                    work->values);
    sum += latent_gaussian_prior(work->latent, work->slots, work->partials, work->slot_partials);
    sum += form_priors(work);
    if (regression->jeffreys)
        sum += jeffreys_log_density(work);
    if (regression->evaluation == BY_ROWS)
        sum += rows_log_likelihood(work);
    else if (regression->evaluation == BY_GAUSSIAN_APPROX && !work->batch.first)
        sum += sufficient_log_likelihood(work);

    if (work->batch.value_only)
        return sum;
    latent_gaussian_unwhiten_backward(work->latent, work->partials,
                                      gradient + regression->latent_gaussian_z);
    if (regression->moving)
        data_precision_backward(
            work, expected_power(regression) *
                      latent_gaussian_factorize_backward(work->latent, work->slot_partials));
    slots_backward(work);
    hypers_backward(work, gradient);
    return sum;
}
