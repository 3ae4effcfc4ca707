/* The log prior of a loaded draw, statement by statement. */
#include "model/regression/autoregression.h"
#include "model/regression/centring.h"
#include "model/regression/jeffreys.h"

#include "num/vector.h"

static double hyper_log_prior(const struct hyper *hyper, const double *values, double *parts)
{
    double sum = 0, slope;
    for (size_t j = 0; hyper->prior.kind != PRIOR_CONSTANT && j < hyper->count; j++)
        sum += scalar_prior_log_density(&hyper->prior, values[hyper->first + j], &slope);
    if (hyper->statement >= 0)
        parts[hyper->statement] += sum;
    return sum;
}

/* LKJ is a density over correlations, and not over the shares that stand for them. */
static void correlations_log_jacobian(const struct regression *regression, const double *values,
                                      double *parts)
{
    for (size_t i = 0; i < regression->n_hypers; i++) {
        const struct hyper *hyper = &regression->hypers[i];
        double share = values[hyper->first];
        if (hyper->lkj_excess > 0)
            parts[hyper->statement] -= hyper->lkj_excess * log(4 * share * (1 - share));
    }
}

/* That of autoregressive residuals belongs to the likelihood. */
static double effects_log_density(struct workspace *work)
{
    const struct regression *regression = work->regression;
    const struct autoregression *ar = regression->residuals;
    const double *values = work->state.values;
    double sum = regression->graph.constant + graph_set_slots(&work->state);
    if (ar) {
        const struct term *term = &regression->graph.terms[ar->missing];
        sum -= term->effect->precision(term, values, work->state.slots + term->first_slot) -
               (double)ar->n_grid * log(2 * M_PI) / 2;
    }
    for (size_t i = 0; i < regression->graph.precision.count; i++) {
        const struct entry *entry = &regression->graph.precision.items[i];
        sum -= (entry->row == entry->column ? 0.5 : 1) * entry->weight *
               work->state.slots[entry->slot] * values[entry->row] * values[entry->column];
    }
    return sum;
}

double regression_log_prior(void *workspace, double *parts)
{
    struct workspace *work = workspace;
    const struct regression *regression = work->regression;
    double sum = effects_log_density(work), slope;
    vector_fill(regression->model.priors.count, 0, parts);
    for (size_t i = 0; i < regression->n_hypers; i++)
        sum += hyper_log_prior(&regression->hypers[i], work->state.values, parts);
    correlations_log_jacobian(regression, work->state.values, parts);
    for (size_t t = 0; t < regression->graph.n_terms; t++)
        if (regression->graph.terms[t].centring)
            sum += centring_log_jacobian(&regression->graph.terms[t], work->state.values);
    for (size_t i = 0; i < regression->graph.n_form_priors; i++) {
        const struct form_prior *prior = &regression->graph.form_priors[i];
        double part = scalar_prior_log_density(
            &prior->prior, form_value(&prior->form, work->state.values), &slope);
        parts[prior->statement] += part;
        sum += part;
    }
    if (regression->jeffreys)
        sum += parts[regression->jeffreys->statement] = jeffreys_log_density(work);
    return sum;
}
