/* Between the model's variables and its values. */
#include "model/regression/autoregression.h"
#include "model/regression/centring.h"
#include "model/regression/stored.h"

#include "num/transform.h"
#include "num/vector.h"

#include <gsl/gsl_sort_double.h>

void report_values(struct workspace *work, double *row)
{
    const struct regression *regression = work->regression;
    double *values = work->state.values;
    for (size_t i = 0; i < regression->n_coefficients; i++)
        values[regression->coefficients[i].reported] =
            form_value(&regression->coefficients[i].form, values);
    for (size_t i = 0; i < regression->n_correlations; i++) {
        const struct correlation *matrix = &regression->correlations[i];
        correlations_from_factor(matrix->k, values + matrix->factor, values + matrix->reported);
    }
    for (size_t t = 0; t < regression->graph.n_terms; t++) {
        const struct term *term = &regression->graph.terms[t];
        if (term->effect && term->effect->report)
            term->effect->report(term, values);
        if (term->centring)
            centring_report(term, values);
    }
    for (size_t i = 0; i < regression->model.variables.count; i++)
        row[i] = values[regression->shown[i]];
}

static void complete(void *workspace, const double *x, struct random *random, double *row)
{
    values_from_point(workspace, x, random);
    report_values(workspace, row);
}

bool restore_values(struct workspace *work, const double *row)
{
    const struct regression *regression = work->regression;
    double *values = work->state.values;
    for (size_t i = 0; i < regression->model.variables.count; i++)
        values[regression->shown[i]] = row[i];
    /* A form depends on later slopes, or on earlier thresholds. */
    for (size_t i = regression->n_coefficients; i--;) {
        const struct coefficient *coefficient = &regression->coefficients[i];
        form_solve(&coefficient->form, coefficient->pivot, values[coefficient->reported], values);
    }
    bool ordinal = regression->graph.likelihood.family->response == RESPONSE_ORDINAL;
    for (size_t k = 1; ordinal && k + 1 < regression->graph.likelihood.n_categories; k++) {
        const struct coefficient *threshold = &regression->coefficients[k];
        form_solve(&threshold->form, threshold->pivot, values[threshold->reported], values);
    }
    bool valid = true;
    for (size_t t = 0; t < regression->graph.n_terms; t++)
        if (regression->graph.terms[t].centring)
            valid &= centring_restore(&regression->graph.terms[t], values);
    for (size_t i = 0; i < regression->n_correlations; i++) {
        const struct correlation *matrix = &regression->correlations[i];
        valid &= correlations_to_shares(matrix->k, values + matrix->reported,
                                        values + matrix->shares, values + matrix->factor);
    }
    return valid;
}

static bool locate(void *workspace, const double *row, double *x, struct status *status)
{
    struct workspace *work = workspace;
    const struct regression *regression = work->regression;
    struct arena *scratch = arena_new();
    double *merged = NEW(scratch, double, regression->model.variables.count);
    complete(work, x, NULL, merged);
    for (size_t i = 0; i < regression->model.variables.count; i++)
        merged[i] = isnan(row[i]) ? merged[i] : row[i];
    bool restored = restore_values(work, merged);
    arena_free(scratch);
    if (!restored)
        return FAIL(status, "these are not the correlations of any covariance matrix");
    const struct hyper *outside = hypers_locate(regression, work->state.values, x);
    if (outside)
        return FAIL(status, "%s is outside the range of its prior", outside->name);
    return point_from_values(work, x) || FAIL(status, "the scales are too extreme to compute with");
}

static void solve_priors(struct workspace *work, enum turn turn, struct random *random)
{
    const struct regression *regression = work->regression;
    const struct form_prior *priors = regression->graph.form_priors;
    double *draws = work->state.partials;
    size_t count = 0;
    for (size_t i = 0; i < regression->graph.n_form_priors; i++)
        if (priors[i].turn == turn)
            draws[count++] = scalar_prior_draw(&priors[i].prior, random);
    if (turn == SOLVE_SORTED)
        gsl_sort(draws, 1, count);
    /* A slope's form depends on later slopes, and the others' on earlier members. */
    for (size_t i = 0, n = regression->graph.n_form_priors; i < n; i++) {
        bool backwards = turn == SOLVE_SLOPE;
        const struct form_prior *prior = &priors[backwards ? n - 1 - i : i];
        if (prior->turn == turn)
            form_solve(&prior->form, prior->pivot, backwards ? draws[--count] : *draws++,
                       work->state.values);
    }
}

static void draw_coefficients(struct workspace *work, struct random *random, double *row)
{
    latent_gaussian_unwhiten(work->planned.latent, NULL, random, work->state.values);
    for (enum turn turn = SOLVE_JOINT; turn <= SOLVE_SORTED; turn++)
        solve_priors(work, turn, random);
    report_values(work, row);
}

static void draw_prior(void *workspace, struct random *random, double *row)
{
    struct workspace *work = workspace;
    const struct regression *regression = work->regression;
    /* Only a scale that underflows or overflows, as very vague priors give, needs a second try. */
    for (int trial = 0; trial < 1000 && (!trial || work->planned.singular); trial++) {
        for (size_t i = 0; i < regression->n_hypers; i++) {
            const struct hyper *hyper = &regression->hypers[i];
            for (size_t j = 0; !hyper->implied && j < hyper->count; j++)
                work->state.values[hyper->first + j] = scalar_prior_draw(&hyper->prior, random);
        }
        correlations_forward(regression, work->state.values);
        plan_move(&work->planned);
    }
    draw_coefficients(work, random, row);
}

static bool impose(struct workspace *work, const double *given, double *row)
{
    for (size_t i = 0; i < work->regression->model.variables.count; i++)
        row[i] = isnan(given[i]) ? row[i] : given[i];
    return restore_values(work, row);
}

/* The scales are imposed before the coefficients are drawn, and the coefficients after. */
static void draw_given(void *workspace, const double *given, struct random *random, double *row)
{
    struct workspace *work = workspace;
    draw_prior(work, random, row);
    if (!impose(work, given, row)) {
        vector_fill(work->regression->model.variables.count, NAN, row);
        return;
    }
    plan_move(&work->planned);
    draw_coefficients(work, random, row);
    impose(work, given, row);
    report_values(work, row);
}

static void simulate(void *workspace, const double *row, struct random *random, double *response)
{
    struct workspace *work = workspace;
    const struct regression *regression = work->regression;
    const struct likelihood *likelihood = &regression->graph.likelihood;
    size_t n_rows = likelihood->n_rows, n_columns = likelihood_n_columns(likelihood);
    struct arena *scratch = arena_new();
    double *block = NEW(scratch, double, n_columns *BLOCK);
    restore_values(work, row);
    rows_start(&work->state);
    for (size_t first = 0; first < n_rows; first += BLOCK) {
        size_t count = MIN(BLOCK, n_rows - first);
        rows_predict(&work->state, first, count);
        if (regression->residuals)
            likelihood_mean(likelihood, first, count, work->state.operands, block);
        else
            likelihood_simulate(likelihood, first, count, work->state.operands, random, block);
        for (size_t k = 0; k < n_columns; k++)
            vector_copy(count, block + k * count, response + k * n_rows + first);
    }
    if (regression->residuals)
        residuals_simulate(work, random, response);
    arena_free(scratch);
}

static void review(const struct model *model, size_t variable, double q5, double q95,
                   const struct status *status)
{
    const struct regression *regression = (const struct regression *)model;
    for (size_t i = 0; i < regression->n_gps; i++) {
        const struct gp_term *basis = regression->gps[i].basis;
        if (regression->gps[i].lengthscale != regression->shown[variable])
            continue;
        if (q5 < basis->shortest)
            note(status,
                 "%s falls to %.3g, but its basis serves only down to %.3g\ngive gp() a larger k",
                 model->variables.items[variable], q5, basis->shortest);
        if (q95 > basis->longest)
            note(status,
                 "%s rises to %.3g, but its basis serves only up to %.3g\ngive gp() a larger c and "
                 "k",
                 model->variables.items[variable], q95, basis->longest);
    }
}

static void expect_power(struct model *model, double power)
{
    ((struct regression *)model)->plan.expected_power = power;
}

const struct model_methods regression_methods = {.complete = complete,
                                                 .locate = locate,
                                                 .prepare_prior = regression_prepare_prior,
                                                 .draw_prior = draw_prior,
                                                 .draw_given = draw_given,
                                                 .simulate = simulate,
                                                 .review = review,
                                                 .load = stored_load,
                                                 .evaluate = stored_evaluate,
                                                 .cdf = stored_cdf,
                                                 .log_prior = regression_log_prior,
                                                 .steer = stored_steer,
                                                 .expect_power = expect_power};
