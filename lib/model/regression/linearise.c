/* The Gaussian approximations from which the latent Gaussian is built, and how much of their
 * structure to keep. */
#include "model/regression/autoregression.h"
#include "model/regression/cross.h"
#include "model/regression/heteroscedastic.h"
#include "model/regression/shrinkage.h"

#include "num/vector.h"

#include <stdlib.h>

/* A factorisation may cost this many multiplications for each of the likelihood's, or else a fixed
 * number. Exact coordinates save many gradients, so they are worth a few. */
static const double COST_PER_PRODUCT = 3, FREE_COST = 3e5;

/* Below this cost, a Gaussian model integrates its coefficients out even if only sigma moves them.
 */
static const double TRIVIAL_COST = 300;

struct builder {
    struct arena *scratch;
    struct regression *regression;
    struct workspace *work;
    struct term **order; /* of elimination */
    double **weights;    /* each operand's curvature, by row */
    struct latent_gaussian_plan plan;
};

static int stage(const struct term *term)
{
    return term->given ? 3 : !term->effect ? 2 : !(term->loose && is_shrinkage(term));
}

/* Terms with many levels go first, which leaves no fill when they are nested. */
static int compare_terms(const void *a, const void *b)
{
    const struct term *x = *(struct term *const *)a, *y = *(struct term *const *)b;
    if (stage(x) != stage(y))
        return stage(x) - stage(y);
    if (x->n_levels != y->n_levels)
        return x->n_levels > y->n_levels ? -1 : 1;
    return (x > y) - (x < y);
}

/* Set the plan's order, and return the number of hierarchical coefficients, which come first. */
static size_t sort_values(struct builder *builder)
{
    struct regression *regression = builder->regression;
    struct latent_gaussian_plan *plan = &builder->plan;
    builder->order = NEW(builder->scratch, struct term *, regression->n_terms);
    for (size_t t = 0; t < regression->n_terms; t++)
        builder->order[t] = &regression->terms[t];
    qsort(builder->order, regression->n_terms, sizeof(struct term *), compare_terms);

    uint32_t *order = NEW(builder->scratch, uint32_t, regression->n_values);
    size_t n_hierarchical = 0;
    plan->n_values = regression->n_values;
    plan->order = order;
    plan->count = 0;
    for (size_t t = 0; t < regression->n_terms; t++) {
        const struct term *term = builder->order[t];
        for (size_t i = 0; i < term->n_levels * term->width; i++)
            order[plan->count++] = (uint32_t)(term->first + i);
        plan->n_free = term->given ? plan->n_free : plan->count;
        n_hierarchical = term->effect ? plan->count : n_hierarchical;
    }
    return n_hierarchical;
}

static double *population_values(const struct builder *builder)
{
    const struct regression *regression = builder->regression;
    double *anchor = NEW(builder->scratch, double, regression->n_values);
    for (size_t t = 0; t < regression->n_terms; t++) {
        const struct term *term = &regression->terms[t];
        if (!term->effect && term->operand != NONE)
            vector_copy(term->width, regression->start + term->first, anchor + term->first);
    }
    return anchor;
}

static void measure_likelihood(struct builder *builder)
{
    struct regression *regression = builder->regression;
    struct workspace *work = builder->work;
    regression->at_start.log_likelihood = rows_log_likelihood(work);
    if (regression->sigma != NONE)
        regression->at_start.squares =
            regression->total_weight +
            work->values[regression->sigma] * work->partials[regression->sigma];
    builder->plan.point = regression->start;
    builder->plan.slope = work->partials;
    builder->weights = NEW(builder->scratch, double *, regression->n_operands);
    for (size_t k = 0; k < regression->n_operands; k++) {
        if (!regression->operands[k].predictor)
            continue;
        builder->weights[k] = NEW(builder->scratch, double, regression->rows->likelihood.n_rows);
        rows_curvature(work, k, builder->weights[k]);
    }
}

/* A normal likelihood whose precision needs slots is written as a prior on the coefficients. */
static void join_likelihood_to_prior(struct builder *builder)
{
    const struct regression *regression = builder->regression;
    struct entries *prior = &builder->plan.prior;
    *prior = (struct entries){0};
    for (size_t i = 0; i < regression->precision.count; i++)
        *PUSH(builder->scratch, prior->items, prior->count) = regression->precision.items[i];
    vector_copy(regression->n_values, builder->plan.anchor, builder->work->values);
    if (regression->residuals) {
        residuals_precision(builder->scratch, builder->work, prior);
        return;
    }
    /* As noise vanishes, the quadratic form loses the digits that the rows keep. */
    noise_precision(builder->scratch, builder->work, prior);
    builder->plan.n_uncounted = prior->count - regression->precision.count;
}

/* The plain form hides the likelihood from its effects, and so has them non-centred. */
static bool is_non_centred(const struct regression *regression, const struct term *term)
{
    return term->effect && regression->purpose == PURPOSE_PLAIN_POSTERIOR;
}

/* The likelihood's curvature, without the products between predictors or with loose terms. */
static void cross_likelihood(struct builder *builder, struct arena *arena)
{
    const struct regression *regression = builder->regression;
    const struct packed *packed = regression->rows->terms;
    builder->plan.curvature = (struct entries){0};
    for (size_t t = 0; t < regression->n_terms; t++) {
        const struct term *a = &regression->terms[t];
        struct cross cross = {arena, &builder->plan.curvature, builder->weights[a->operand], 0};
        if (is_non_centred(regression, a))
            vector_fill(a->n_levels * a->width, 0, builder->work->partials + a->first);
        else if (a->loose && !a->level)
            cross_diagonal(&cross, &packed[t]);
        else
            cross_terms(&cross, &packed[t], &packed[t]);
        for (size_t u = 0; u < t && !a->loose; u++)
            if (regression->terms[u].operand == a->operand && !regression->terms[u].loose)
                cross_terms(&cross, &packed[t], &packed[u]);
    }
}

/* Exact for a normal. For heavier tails, the precision that a scale mixture would have there. */
static double prior_precision(const struct scalar_prior *prior, double value)
{
    if (scalar_prior_is_normal(prior))
        return pow(prior->fixed.operands[2], -2);
    return 1 / (prior->spread * prior->spread + pow(value - prior->median, 2));
}

/* A prior reaches only the values whose mode is the anchor, or that are coupled to all the others.
 * In a loose term it keeps only its diagonal. */
enum reach { REACH_NONE, REACH_DIAGONAL, REACH_ALL };

static void approximate_form_prior(struct builder *builder, struct arena *arena,
                                   const struct form_prior *prior, const enum reach *reach,
                                   double *slopes)
{
    const double *start = builder->regression->start;
    const struct summand *items = prior->form.items;
    double value = form_value(&prior->form, start), slope;
    double precision = prior_precision(&prior->prior, value);
    scalar_prior_log_density(&prior->prior, value, &slope);
    for (size_t i = 0; i < prior->form.count; i++) {
        size_t row = items[i].value;
        if (reach[row] == REACH_NONE)
            continue;
        /* Carry the slope to the anchor, which for a shrunk coefficient is zero. */
        slope += precision * items[i].weight * (start[row] - builder->plan.anchor[row]);
        for (size_t j = 0; j <= i; j++) {
            size_t column = items[j].value;
            double weight = precision * items[i].weight * items[j].weight;
            if (column == row || (reach[row] == REACH_ALL && reach[column] == REACH_ALL))
                entries_add(arena, &builder->plan.fixed_curvature, row, column, 0,
                            j < i && column == row ? 2 * weight : weight);
        }
    }
    form_backward(&prior->form, slope, slopes);
    for (size_t i = 0; i < prior->form.count; i++)
        if (reach[items[i].value] == REACH_NONE)
            slopes[items[i].value] = 0;
}

static void approximate_form_priors(struct builder *builder, struct arena *arena)
{
    const struct regression *regression = builder->regression;
    enum reach *reach = NEW(arena, enum reach, regression->n_values);
    for (size_t t = 0; t < regression->n_terms; t++) {
        const struct term *term = &regression->terms[t];
        for (size_t e = 0; !term->level && e < term->width; e++)
            reach[term->first + e] = !term->loose   ? REACH_ALL
                                     : term->effect ? REACH_NONE
                                                    : REACH_DIAGONAL;
    }
    double *slopes = NEW(arena, double, regression->n_values);
    builder->plan.fixed_slope = slopes;
    builder->plan.fixed_curvature = (struct entries){0};
    for (size_t p = 0; p < regression->n_form_priors; p++)
        approximate_form_prior(builder, arena, &regression->form_priors[p], reach, slopes);
}

static struct latent_gaussian *build_latent_gaussian(struct builder *builder, struct arena *arena,
                                                     double most_cost)
{
    struct arena *entries = arena_new();
    if (builder->weights)
        cross_likelihood(builder, entries);
    approximate_form_priors(builder, entries);
    struct latent_gaussian *latent = latent_gaussian_new(arena, &builder->plan, most_cost);
    arena_free(entries);
    return latent;
}

/* With the terms as loose as they now are. */
static bool is_affordable(struct builder *builder, double budget)
{
    struct arena *trial = arena_new();
    bool affordable = build_latent_gaussian(builder, trial, budget);
    arena_free(trial);
    return affordable;
}

static double dense_cost(const struct term *term)
{
    return term->level ? 0 : pow((double)term->width, 3) / 6;
}

/* Keep all the structure if it is affordable, and otherwise as many terms' as fit, largest first.
 * Returns whether any term is loose. */
static bool loosen(struct builder *builder)
{
    struct regression *regression = builder->regression;
    double budget = FREE_COST, population = 0;
    size_t n_hierarchical = 0;
    for (size_t t = 0; t < regression->n_terms; t++) {
        const struct term *term = &regression->terms[t];
        budget += COST_PER_PRODUCT * (double)(regression->rows->likelihood.n_rows * term->width);
        population += term->effect ? 0 : dense_cost(term);
        n_hierarchical += term->effect != NULL;
    }
    budget += 2 * population;
    for (size_t t = 0; t < n_hierarchical; t++)
        builder->order[t]->loose = dense_cost(builder->order[t]) > budget;
    if (!n_hierarchical || is_affordable(builder, budget))
        return has_loose_term(regression);

    for (size_t t = 0; t < n_hierarchical; t++)
        builder->order[t]->loose = true;
    for (size_t t = 0; t < n_hierarchical; t++) {
        struct term *term = builder->order[t];
        term->loose = dense_cost(term) > budget;
        term->loose = term->loose || !is_affordable(builder, budget);
    }
    return true;
}

static bool has_free_hyper(const struct regression *regression)
{
    for (size_t i = 0; i < regression->n_hypers; i++)
        if (regression->hypers[i].prior.kind != PRIOR_CONSTANT)
            return true;
    return false;
}

static void choose_method(struct builder *builder)
{
    struct regression *regression = builder->regression;
    bool fast = regression->purpose != PURPOSE_PLAIN_POSTERIOR;
    for (size_t t = 0; t < regression->n_terms; t++)
        regression->terms[t].loose = !fast;
    if (regression->residuals)
        regression->evaluation = BY_PRIOR;
    else if (fast && !regression->noise && !loosen(builder) && is_plainly_normal(regression))
        regression->evaluation = BY_GAUSSIAN_APPROX;

    /* With few rows for each coefficient, sigma and the coefficients make a funnel too. With
     * too few, it ends in a spike, and no cost is too high. */
    double p = (double)builder->plan.n_free, cost = p * p * p / 6;
    bool follows_sigma =
        regression->sigma != NONE && (cost < TRIVIAL_COST || regression->total_weight < 1.2 * p ||
                                      (regression->total_weight < 10 * p && cost < FREE_COST));
    regression->moving =
        regression->n_slots || (regression->purpose == PURPOSE_POSTERIOR && follows_sigma);
}

/* Coefficients whose conditional distribution is exactly the latent Gaussian's need not be sampled:
 * those that are eliminated before any with a prior that is not normal. */
static size_t count_integrated(const struct builder *builder)
{
    const struct regression *regression = builder->regression;
    bool exact = regression->evaluation != BY_ROWS || regression->noise;
    if (!exact || regression->purpose != PURPOSE_POSTERIOR || !regression->moving ||
        !has_free_hyper(regression))
        return 0;
    bool *has_prior = NEW(builder->scratch, bool, regression->n_values);
    for (size_t p = 0; p < regression->n_form_priors; p++) {
        const struct form_prior *prior = &regression->form_priors[p];
        for (size_t i = 0; !scalar_prior_is_normal(&prior->prior) && i < prior->form.count; i++)
            has_prior[prior->form.items[i].value] = true;
    }
    size_t count = 0;
    while (count < builder->plan.n_free && !has_prior[builder->plan.order[count]])
        count++;
    return count;
}

void regression_linearise(struct arena *arena, struct regression *regression)
{
    bool first_call = !regression->latent;
    regression->latent = NULL;
    struct builder builder = {
        .scratch = arena_new(), .regression = regression, .plan.prior = regression->precision};
    size_t n_hierarchical = sort_values(&builder);
    builder.work = workspace_new(regression, builder.scratch);
    builder.plan.anchor = population_values(&builder);
    if (regression->residuals || regression->noise)
        join_likelihood_to_prior(&builder);
    else
        measure_likelihood(&builder);
    if (first_call) {
        choose_method(&builder);
        sort_values(&builder); /* which depends on what is loose */
    }
    builder.plan.n_integrated = count_integrated(&builder);
    regression->latent = build_latent_gaussian(&builder, arena, INFINITY);
    regression->model.target.n_coupled =
        builder.plan.n_free - MAX(n_hierarchical, builder.plan.n_integrated);
    arena_free(builder.scratch);
}

void regression_prior_latent_gaussian(struct regression *regression)
{
    struct builder builder = {
        .scratch = arena_new(), .regression = regression, .plan.prior = regression->precision};
    size_t n_hierarchical = sort_values(&builder);
    builder.plan.n_integrated = builder.plan.n_free = n_hierarchical;
    regression->latent = latent_gaussian_new(regression->arena, &builder.plan, INFINITY);
    regression->moving = true;
    arena_free(builder.scratch);
}
