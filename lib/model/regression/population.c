/* Population-level coefficients: their terms, their priors, and how they are reported. */
#include "model/regression/basis.h"
#include "model/regression/coefficient.h"
#include "model/regression/dependent.h"
#include "model/regression/jeffreys.h"
#include "model/regression/shrinkage.h"

#include <string.h>

/* Default priors allow a predictor to move the response by this many of its sds. Past a few
 * predictors they narrow, so that together they allow no more. Log odds that varied so widely would
 * make every outcome all but certain, so for them a few is fewer. */
static const double DEFAULT_WIDTH = 2.5, FEW_PREDICTORS = 4, FEW_FOR_CHANCES = 2;

enum role { ROLE_FREE, ROLE_GIVEN, ROLE_SHRUNK, ROLE_POOLED, N_ROLES };

struct slope {
    const char *name;
    const struct prior *prior; /* the user's, or NULL */
    const char *centred_name;  /* under which it takes its prior, if it does; see centre_slopes */
    enum role role;
    double mean, centre;
    struct basis_column *column;
    size_t value;
};

struct population {
    struct regression *regression;
    size_t operand;
    const struct operand_source *source;
    size_t count;
    struct slope *slopes;
    const struct prior *shrinkage;
    bool has_centred_slope;
    size_t n_columns[N_ROLES];
    struct basis_column *columns[N_ROLES];

    /* Of the intercept, whose role is N_ROLES if there is none. */
    const char *name, *centred_name;
    const struct prior *prior;
    bool prior_is_centred;
    enum role role;
    size_t value;
    struct form reported, centred;
};

static bool is_ordinal(const struct population *population)
{
    return likelihood_of(population->source)->family->response == RESPONSE_ORDINAL &&
           population->source->is_mean;
}

static enum role role_under(const struct prior *prior)
{
    if (prior && (prior->kind == PRIOR_HORSESHOE || prior->kind == PRIOR_R2D2))
        return ROLE_SHRUNK;
    bool bounded = prior && (isfinite(prior->range.lower) || isfinite(prior->range.upper));
    if (prior && prior->kind == PRIOR_DEPENDENT)
        return !bounded && has_location_and_scale(prior->dist) ? ROLE_POOLED : ROLE_GIVEN;
    return bounded || (prior && prior->kind == PRIOR_CONSTANT) ? ROLE_GIVEN : ROLE_FREE;
}

static const char *class_of(const struct population *population)
{
    const char *label = population->source->label;
    return *label
               ? text_format(population->regression->arena, "b_%.*s", (int)strlen(label) - 1, label)
               : "b";
}

static void find_intercept_prior(struct population *population)
{
    struct regression *regression = population->regression;
    const char *label = population->source->label;
    population->role = N_ROLES;
    if (!population->source->predictor->has_intercept)
        return;
    population->name = text_format(regression->arena, "b_%sIntercept", label);
    population->centred_name = population->name + 2;
    population->role = ROLE_FREE;
    if (is_ordinal(population))
        return;
    bool in_class = population->source->predictor->names_intercept &&
                    !priors_given(regression->priors, NAMES(population->centred_name));
    population->prior = priors_find(
        regression->priors, NAMES(population->name, in_class ? class_of(population) : NULL, "b"));
    population->prior_is_centred = !population->prior;
    if (!population->prior)
        population->prior = priors_find(
            regression->priors,
            NAMES(population->centred_name,
                  population->source->is_mean ? class_for(population->source, "Intercept") : NULL));
    if (role_under(population->prior) == ROLE_GIVEN || role_under(population->prior) == ROLE_POOLED)
        population->role = ROLE_GIVEN;
}

/* Centring makes the intercept that at the predictors' means. It must stay as reported if that is
 * what is bounded. */
static bool is_centred(const struct population *population)
{
    if (population->role == ROLE_GIVEN)
        return population->prior_is_centred;
    return population->role == ROLE_FREE;
}

static bool sort_slopes(struct population *population, struct status *status)
{
    struct regression *regression = population->regression;
    struct arena *arena = regression->arena;
    const struct operand_source *source = population->source;
    const char *class = class_of(population);
    for (enum role role = 0; role < N_ROLES; role++)
        population->columns[role] = NEW(arena, struct basis_column, population->count);
    for (size_t j = 0; j < population->count; j++) {
        const struct regressor *regressor = &source->predictor->columns[j];
        struct slope *slope = &population->slopes[j];
        slope->name = text_format(arena, "b_%s%s", source->prefix, regressor->name);
        slope->prior =
            priors_find(regression->priors, NAMES(slope->name, class, class_for(source, "b")));
        slope->role = role_under(slope->prior);
        if (regressor->latent && regressor->latent->level) { /* its steps are set from it */
            slope->prior = slope->role == ROLE_SHRUNK ? NULL : slope->prior;
            slope->role = ROLE_GIVEN;
        }
        if (slope->role == ROLE_SHRUNK) {
            if (population->shrinkage && population->shrinkage != slope->prior)
                return FAIL_AT(slope->prior->statement, status,
                               "a formula can have only one shrinkage prior");
            population->shrinkage = slope->prior;
        }
        /* A new row's prediction must not depend on the others, even by rounding. */
        slope->mean = regression->on_new_rows ? 0 : column_mean(regression, regressor->values);
        slope->column = &population->columns[slope->role][population->n_columns[slope->role]++];
        *slope->column = (struct basis_column){slope->name, regressor->values,
                                               .centre = is_centred(population) ? slope->mean : 0};
    }
    return population->count - population->n_columns[ROLE_SHRUNK] <= DESIGN_MOST_COLUMNS ||
           FAIL(status,
                "the formula is past its limit of %d columns without a shrinkage prior\n"
                "add 'b ~ horseshoe()'",
                DESIGN_MOST_COLUMNS);
}

/* In x * z the coefficient of x is its slope where z is zero, which may be far from the data. So
 * products lose what the columns before them explain, and the defaults of those go on the
 * coefficients that they then have. No prior depends on where a predictor's zero is. */
static void centre_slopes(struct population *population)
{
    struct regression *regression = population->regression;
    const struct regressor *regressors = population->source->predictor->columns;
    bool has_joint_prior = false, before_product = false;
    for (size_t j = 0; j < population->count; j++) {
        const struct prior *prior = population->slopes[j].prior;
        has_joint_prior |= prior && prior->kind == PRIOR_MULTI_NORMAL;
    }
    for (size_t j = population->count; j--;) {
        struct slope *slope = &population->slopes[j];
        if (slope->role != ROLE_FREE)
            continue;
        const char *name = before_product ? centred_name(regression, slope->name) : NULL;
        if (name && !slope->prior &&
            priors_are_centred(regression->priors, name, NAMES(slope->name), !has_joint_prior)) {
            slope->centred_name = name;
            slope->column->is_centred = population->has_centred_slope = true;
        }
        before_product |= regressors[j].is_product;
    }
    for (size_t j = 0; population->has_centred_slope && j < population->count; j++)
        population->slopes[j].column->is_product = regressors[j].is_product;
}

static void add_role_term(struct population *population, enum role role)
{
    struct regression *regression = population->regression;
    size_t skip = population->role == role, width = skip + population->n_columns[role];
    if (!width)
        return;
    const double **columns = NEW(regression->arena, const double *, width);
    double *centres = NEW(regression->arena, double, width);
    for (size_t j = skip; j < width; j++) {
        columns[j] = population->columns[role][j - skip].values;
        centres[j] = population->columns[role][j - skip].centre;
    }
    struct term *term = graph_add_term(
        &regression->graph, (struct term){population->operand, 0, 1, width, NULL, columns, centres,
                                          .given = role == ROLE_GIVEN});
    if (skip)
        population->value = term->first;
    for (struct slope *slope = population->slopes; slope < population->slopes + population->count;
         slope++)
        if (slope->role == role)
            slope->value = term->first + skip + (size_t)(slope->column - population->columns[role]);
    if (role == ROLE_SHRUNK)
        add_shrinkage(regression, term, population->shrinkage);
    if (role == ROLE_POOLED)
        pool_term(regression, term);
}

/* A slope is its own value, less what later columns owe to having lost their share of its column.
 */
static struct form slope_form(const struct population *population, const struct slope *slope)
{
    struct arena *arena = population->regression->arena;
    struct form form = {0};
    form_add(arena, &form, slope->value, 1);
    const struct basis_column *columns = population->columns[slope->role];
    size_t own = (size_t)(slope->column - columns);
    for (size_t j = own + 1; slope->role == ROLE_FREE && j < population->n_columns[ROLE_FREE]; j++)
        if (columns[j].shares)
            form_add(arena, &form, slope->value + j - own, -columns[j].shares[own]);
    return form;
}

/* How large a change in the linear predictor is, and a typical value for it, offset aside. */
static struct guess net_of_offset(const struct population *population)
{
    const struct regression *regression = population->regression;
    const struct operand_source *source = population->source;
    const double *offset = source->predictor->offset;
    struct guess guess = source->operand->guess;
    if (offset) {
        double mean = column_mean(regression, offset);
        guess.location -= mean;
        guess.scale = hypot(guess.scale, column_rms(regression, offset, mean));
    }
    return guess;
}

/* The change in a coefficient that makes a large change in the linear predictor. */
static double slope_scale(const struct population *population, const struct slope *slope,
                          struct guess guess)
{
    /* Without an intercept, the slopes must carry the response's level too. */
    double scale = population->role == ROLE_FREE ? guess.scale : hypot(guess.scale, guess.location);
    double spread = slope->column->own_spread;
    return scale / (spread > 0 ? spread : slope->mean ? fabs(slope->mean) : 1);
}

static bool add_slope(struct population *population, const struct slope *slope, struct guess guess,
                      struct status *status)
{
    struct regression *regression = population->regression;
    struct arena *arena = regression->arena;
    struct form form = slope_form(population, slope);
    struct coefficient *coefficient = add_coefficient(regression, slope->name, form, slope->value);
    if (population->role != N_ROLES) {
        form_add_form(arena, &population->reported, &form, -slope->centre);
        form_add_form(arena, &population->centred, &form, slope->mean - slope->centre);
    }
    if (slope->role == ROLE_POOLED)
        defer_prior(regression, (struct dependent){slope->name, slope->value, slope->prior,
                                                   WHOLE_LINE, .is_pooled = true});
    if (slope->role >= ROLE_SHRUNK)
        return true;
    double scale = slope_scale(population, slope, guess);
    double few = is_for_chances(regression, population->operand) ? FEW_FOR_CHANCES : FEW_PREDICTORS;
    double width = DEFAULT_WIDTH * fmin(1, sqrt(few / (double)population->count));
    struct coefficient centred = {slope->centred_name, .form.pivot = slope->value};
    if (centred.name) {
        form_add(arena, &centred.form, slope->value, 1);
        coefficient = &centred;
    }
    const struct prior *prior =
        slope->prior ? slope->prior
                     : priors_choose(regression->priors, NAMES(coefficient->name),
                                     default_normal(arena, 0, width * scale), status);
    if (prior && centred.name && !is_unbounded_scalar(prior, centred.name, status))
        return false;
    return prior && set_coefficient_prior(regression, coefficient, prior, slope->role == ROLE_GIVEN,
                                          (struct guess){0, scale}, true, status);
}

static bool set_intercept_prior(struct population *population, size_t index, struct guess guess,
                                struct status *status)
{
    struct regression *regression = population->regression;
    const struct prior *prior =
        population->prior ? population->prior
                          : priors_choose(regression->priors, NAMES(population->centred_name),
                                          default_normal(regression->arena, guess.location,
                                                         DEFAULT_WIDTH * guess.scale),
                                          status);
    regression->graph.start[population->value] = guess.location;
    struct coefficient *reported = &regression->coefficients[index];
    population->centred.pivot = population->reported.pivot = population->value;
    struct coefficient centred = {population->centred_name, population->centred, NONE, NULL};
    reported->form = population->reported;
    return prior &&
           set_coefficient_prior(regression, population->prior_is_centred ? &centred : reported,
                                 prior, population->role == ROLE_GIVEN, guess, false, status);
}

/* Rounding a coefficient would move the predictions, if its column is so nearly that of others. */
static bool cancels(const struct slope *slope)
{
    const double least_share = 1e-6;
    const struct basis_column *column = slope->column;
    return column->cancels || column->own_spread < least_share * fabs(slope->mean);
}

static void settle_columns(struct population *population, struct status *status)
{
    struct regression *regression = population->regression;
    centre_slopes(population);
    /* Wherever a centred prior is drawn from or evaluated, it needs the columns of the fit. */
    bool replace = regression->plan.kind != PLAN_NONE ||
                   (population->has_centred_slope && !regression->on_new_rows);
    if (replace || regression->needs_guesses)
        regression->has_aliases |= basis_settle(regression, population->n_columns[ROLE_FREE],
                                                population->columns[ROLE_FREE], replace, status);
    for (int role = 0; role < N_ROLES; role++) {
        for (size_t j = 0; role != ROLE_FREE && j < population->n_columns[role]; j++) {
            struct basis_column *column = &population->columns[role][j];
            column->own_spread = column_rms(regression, column->values, column->centre);
        }
    }
    /* Prior draws set the coefficients one at a time, so those of a joint prior must each be a
     * value of its own. */
    bool uncentre = !replace && population->prior && population->prior->kind == PRIOR_MULTI_NORMAL;
    for (size_t j = 0; j < population->count; j++) {
        struct slope *slope = &population->slopes[j];
        slope->centre = is_centred(population) && !uncentre ? slope->mean : 0;
        regression->model.cancels |= cancels(slope);
        if (uncentre)
            slope->column->centre = 0;
    }
}

static bool is_jeffreys(const struct prior *prior)
{
    return prior && prior->kind == PRIOR_JEFFREYS;
}

/* Where it is not flat, Jeffreys's prior is one for all the coefficients, and an intercept that has
 * no other joins it. */
static bool settle_jeffreys(struct population *population, struct status *status)
{
    const struct prior *found = is_jeffreys(population->prior) ? population->prior : NULL;
    bool is_whole = population->role != ROLE_GIVEN && (found || !population->prior);
    for (size_t j = 0; j < population->count; j++) {
        const struct slope *slope = &population->slopes[j];
        found = is_jeffreys(slope->prior) ? slope->prior : found;
        is_whole &= is_jeffreys(slope->prior) && slope->role == ROLE_FREE;
    }
    if (!found || jeffreys_is_flat(population->regression, population->operand))
        return true;
    if (!population->prior)
        population->prior = found;
    return jeffreys_add(population->regression, found, status) &&
           (is_whole ||
            FAIL_AT(found->statement, status,
                    "Jeffreys's prior is for all of a formula's coefficients together\n"
                    "write 'b ~ jeffreys', without bounds, and give none of them another"));
}

bool add_population(struct regression *regression, size_t operand, struct status *status)
{
    struct arena *arena = regression->arena;
    const struct operand_source *source = &regression->sources[operand];
    size_t count = source->predictor->n_columns, first = regression->n_coefficients;
    struct population population = {regression, operand, source, count,
                                    .slopes = NEW(arena, struct slope, count)};
    find_intercept_prior(&population);
    bool has_intercept = population.role != N_ROLES, ordinal = is_ordinal(&population);
    if (ordinal && !has_intercept)
        return FAIL(status, "the thresholds of an ordinal model are its intercepts\nremove '0 +'");
    if (!sort_slopes(&population, status))
        return false;
    settle_columns(&population, status);
    for (enum role role = 0; role < N_ROLES; role++)
        add_role_term(&population, role);
    if (!settle_jeffreys(&population, status))
        return false;

    /* Intercepts are shown first, but their forms grow with each slope. */
    if (has_intercept) {
        form_add(arena, &population.reported, population.value, 1);
        form_add(arena, &population.centred, population.value, 1);
    }
    if (ordinal)
        name_thresholds(regression, source);
    else if (has_intercept)
        add_coefficient(regression, population.name, population.reported, population.value);
    struct guess guess = net_of_offset(&population);
    regression->sources[operand].first_slope = regression->n_coefficients;
    for (size_t j = 0; j < count; j++)
        if (!add_slope(&population, &population.slopes[j], guess, status))
            return false;
    if (ordinal)
        return add_thresholds(regression, source, first, &population.reported, &population.centred,
                              DEFAULT_WIDTH * guess.scale, status);
    return !has_intercept || set_intercept_prior(&population, first, guess, status);
}
