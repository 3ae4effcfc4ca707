/* The Gaussian approximations from which the latent Gaussian is built, and how much of their
 * structure to keep. */
#include "graph/cross.h"
#include "plan/plan.h"

#include "num/vector.h"

#include <stdlib.h>

/* A factorisation may cost this many multiplications for each of the likelihood's, or else a fixed
 * number. Exact coordinates save many gradients, so they are worth a few. */
static const double COST_PER_PRODUCT = 3, FREE_COST = 3e5;

/* Below this cost, a Gaussian model integrates its coefficients out even if only sigma moves them.
 */
static const double TRIVIAL_COST = 300;

/* Rows for each coefficient: below the first they are too few, and below the second few. */
static const double TOO_FEW_ROWS = 1.2, FEW_ROWS = 10;

struct planner {
    struct arena *scratch;
    struct graph *graph;
    struct plan *plan;
    struct graph_state *state;
    struct term **order; /* of elimination */
    double **weights;    /* each operand's curvature, by row */
    struct latent_gaussian_plan latent;
};

static bool is_left_out(const struct planner *planner, size_t value)
{
    return graph_holds(planner->graph, value) ||
           (planner->plan && quadrature_has(planner->plan->quadrature, value));
}

static int stage(const struct term *term)
{
    return term->given ? 3 : !term->effect ? 2 : !(term->loose && term->has_local_scales);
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

/* Values with normal priors go first, where they can be integrated out, and those under spikes
 * last, where each has a coordinate that no scale moves. */
static void sort_population(struct planner *planner, size_t count, uint32_t *order)
{
    const struct graph *graph = planner->graph;
    enum { NORMAL, OTHER, SPIKE, N_RANKS };
    int *ranks = NEW(planner->scratch, int, graph->n_values);
    for (const struct form_prior *prior = graph->form_priors;
         prior < graph->form_priors + graph->n_form_priors; prior++) {
        int rank = prior->is_spike ? SPIKE : scalar_prior_is_normal(&prior->prior) ? NORMAL : OTHER;
        for (const struct summand *item = prior->form.items;
             item < prior->form.items + prior->form.count; item++)
            ranks[item->value] = MAX(ranks[item->value], rank);
    }
    const uint32_t *before = COPY(planner->scratch, uint32_t, order, count);
    for (int rank = NORMAL; rank < N_RANKS; rank++)
        for (size_t i = 0; i < count; i++)
            if (ranks[before[i]] == rank)
                *order++ = before[i];
    planner->latent.n_steady = 0;
    for (size_t i = 0; i < count; i++)
        planner->latent.n_steady += ranks[before[i]] == SPIKE;
}

/* States of one series go side by side at each time, which keeps their factor banded. Returns how
 * many values they are. */
static size_t place_by_time(const struct graph *graph, uint32_t *order, bool *placed)
{
    size_t n_terms = 0, count = 0;
    EACH_TERM(term, graph)
        n_terms += term->times != NULL;
    EACH_TERM(term, graph) {
        for (size_t i = 0; term->times && i < term->n_levels; i++, count++) {
            order[term->times[i] * n_terms + count / term->n_levels] = (uint32_t)(term->first + i);
            placed[term->first + i] = true;
        }
    }
    return count;
}

/* Neighbouring levels often lie in one level of another grouping, and their updates of it would
 * wait for each other. The first and the last keep their places. */
static size_t shuffle(const struct term *term, size_t level)
{
    enum { SIDE = 8, SQUARE = SIDE * SIDE };
    size_t first = level - level % SQUARE;
    if (term->order)
        return term->order[level];
    return term->separable && first + SQUARE <= term->n_levels
               ? first + level % SIDE * SIDE + level % SQUARE / SIDE
               : level;
}

/* Set the order of elimination, and return the number of hierarchical coefficients, which come
 * first. */
static size_t sort_values(struct planner *planner)
{
    struct graph *graph = planner->graph;
    struct latent_gaussian_plan *latent = &planner->latent;
    planner->order = NEW(planner->scratch, struct term *, graph->n_terms);
    for (size_t t = 0; t < graph->n_terms; t++)
        planner->order[t] = &graph->terms[t];
    qsort(planner->order, graph->n_terms, sizeof(struct term *), compare_terms);

    uint32_t *order = NEW(planner->scratch, uint32_t, graph->n_values);
    bool *placed = NEW(planner->scratch, bool, graph->n_values);
    size_t n_hierarchical = 0;
    latent->n_values = graph->n_values;
    latent->order = order;
    latent->count = place_by_time(graph, order, placed);
    for (size_t t = 0; t < graph->n_terms; t++) {
        const struct term *term = planner->order[t];
        for (size_t k = 0; k < term_size(term); k++) {
            size_t i = term->first + shuffle(term, k / term->width) * term->width + k % term->width;
            if (!placed[i] && !is_left_out(planner, i))
                order[latent->count++] = (uint32_t)i;
            placed[i] = true;
        }
        latent->n_free = term->given ? latent->n_free : latent->count;
        n_hierarchical = term->effect ? latent->count : n_hierarchical;
    }
    sort_population(planner, latent->n_free - n_hierarchical, order + n_hierarchical);
    return n_hierarchical;
}

static double *population_values(const struct planner *planner)
{
    const struct graph *graph = planner->graph;
    double *anchor = NEW(planner->scratch, double, graph->n_values);
    for (size_t t = 0; t < graph->n_terms; t++) {
        const struct term *term = &graph->terms[t];
        if (!term->effect && term->operand != NONE)
            vector_copy(term_size(term), graph->start + term->first, anchor + term->first);
    }
    return anchor;
}

/* As the shape grows, effects bring each mean to its row's response. So the Gaussian approximation
 * takes the curvature that puts its own peak there. */
static void aim_at_responses(struct graph_state *state, double *weights)
{
    const double most_change = 5;
    const struct likelihood *likelihood = &state->graph->rows->likelihood;
    for (size_t first = 0; first < likelihood->n_rows; first += BLOCK, weights += BLOCK) {
        size_t count = MIN(BLOCK, likelihood->n_rows - first);
        rows_predict(state, first, count);
        likelihood_evaluate(likelihood, first, count, state->operands, NULL);
        for (size_t i = 0; i < count; i++) {
            double secant =
                state->predictor_partials[i] /
                (link_apply(likelihood->link, likelihood->y[first + i]) - state->predictors[i]);
            if (secant < most_change * weights[i] && weights[i] < most_change * secant)
                weights[i] = secant;
        }
    }
}

static void measure_likelihood(struct planner *planner)
{
    struct graph *graph = planner->graph;
    struct graph_state *state = planner->state;
    planner->plan->at_start.log_likelihood = rows_log_likelihood(state);
    if (graph->sigma != NONE)
        planner->plan->at_start.squares =
            graph->total_weight + state->values[graph->sigma] * state->partials[graph->sigma];
    const struct average *average = planner->plan->average;
    if (average) {
        planner->latent.point = average->point;
        planner->latent.slope = average->slope;
        planner->weights = average->weights;
        return;
    }
    planner->latent.point = graph->start;
    planner->latent.slope = state->partials;
    planner->weights = NEW(planner->scratch, double *, graph->n_operands);
    for (size_t k = 0; k < graph->n_operands; k++) {
        if (!graph->operands[k].by_row)
            continue;
        planner->weights[k] = NEW(planner->scratch, double, graph->rows->likelihood.n_rows);
        rows_curvature(state, k, planner->weights[k]);
    }
    if (planner->plan->dispersion.shape)
        aim_at_responses(state, *planner->weights);
}

/* Add the entries of the effects that sum their own squares, or of the others. */
static void add_prior_entries(struct planner *planner, bool of_own_squares)
{
    const struct graph *graph = planner->graph;
    const struct entries *all = &graph->precision;
    struct entries *prior = &planner->latent.prior;
    bool *is_own = NEW(planner->scratch, bool, graph->n_slots);
    EACH_TERM(term, graph)
        for (size_t k = 0; term->effect && term->effect->squares && k < term->n_slots; k++)
            is_own[term->first_slot + k] = true;
    for (const struct entry *entry = all->items; entry < all->items + all->count; entry++)
        if (is_own[entry->slot] == of_own_squares && !is_left_out(planner, entry->row))
            *PUSH(planner->scratch, prior->items, prior->count) = *entry;
}

/* A normal likelihood whose precision needs slots is written as a prior on the coefficients. */
static void set_prior(struct planner *planner)
{
    const struct graph *graph = planner->graph;
    struct entries *prior = &planner->latent.prior;
    add_prior_entries(planner, false);
    size_t n_counted = prior->count;
    if (graph->likelihood_precision) {
        vector_copy(graph->n_values, planner->latent.anchor, planner->state->values);
        graph->likelihood_precision(planner->scratch, planner->state, prior);
        /* As noise vanishes, the quadratic form loses the digits that the rows keep. */
        n_counted = graph->precision_is_density ? prior->count : n_counted;
    }
    add_prior_entries(planner, true);
    planner->latent.n_uncounted = prior->count - n_counted;
}

/* The plain form hides the likelihood from its effects, and so has them non-centred. */
static bool is_non_centred(const struct plan *plan, const struct term *term)
{
    return term->effect && plan->kind == PLAN_PLAIN;
}

/* The likelihood's curvature, without the products between predictors or with loose terms. */
static void cross_likelihood(struct planner *planner, struct arena *arena)
{
    const struct graph *graph = planner->graph;
    const struct packed *packed = graph->rows->terms;
    planner->latent.curvature = (struct entries){0};
    for (size_t t = 0; t < graph->n_terms; t++) {
        const struct term *a = &graph->terms[t];
        if (a->operand == NONE || is_left_out(planner, a->first))
            continue;
        struct cross cross = {arena, &planner->latent.curvature, planner->weights[a->operand], 0};
        if (is_non_centred(planner->plan, a))
            vector_fill(term_size(a), 0, planner->state->partials + a->first);
        else if (a->loose && !a->level)
            cross_diagonal(&cross, &packed[t]);
        else
            cross_terms(&cross, &packed[t], &packed[t]);
        for (size_t u = 0; u < t && !a->loose; u++)
            if (graph->terms[u].operand == a->operand && !graph->terms[u].loose &&
                !is_left_out(planner, graph->terms[u].first))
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

static void approximate_form_prior(struct planner *planner, struct arena *arena,
                                   const struct form_prior *prior, const enum reach *reach,
                                   double *slopes)
{
    const double *start = planner->graph->start;
    const struct summand *items = prior->form.items;
    double value = form_value(&prior->form, start), slope;
    double precision = prior_precision(&prior->prior, value);
    scalar_prior_log_density(&prior->prior, value, &slope);
    for (size_t i = 0; i < prior->form.count; i++) {
        size_t row = items[i].value;
        if (reach[row] == REACH_NONE)
            continue;
        /* Carry the slope to the anchor, which for a shrunk coefficient is zero. */
        slope += precision * items[i].weight * (start[row] - planner->latent.anchor[row]);
        for (size_t j = 0; j <= i; j++) {
            size_t column = items[j].value;
            double weight = precision * items[i].weight * items[j].weight;
            if (column == row || (reach[row] == REACH_ALL && reach[column] == REACH_ALL))
                entries_add(arena, &planner->latent.fixed_curvature, row, column, 0,
                            j < i && column == row ? 2 * weight : weight);
        }
    }
    form_backward(&prior->form, slope, slopes);
    for (size_t i = 0; i < prior->form.count; i++)
        if (reach[items[i].value] == REACH_NONE)
            slopes[items[i].value] = 0;
}

static void approximate_form_priors(struct planner *planner, struct arena *arena)
{
    const struct graph *graph = planner->graph;
    enum reach *reach = NEW(arena, enum reach, graph->n_values);
    for (size_t t = 0; t < graph->n_terms; t++) {
        const struct term *term = &graph->terms[t];
        for (size_t e = 0; (!term->level || !term->effect) && e < term_size(term); e++)
            reach[term->first + e] = !term->loose   ? REACH_ALL
                                     : term->effect ? REACH_NONE
                                                    : REACH_DIAGONAL;
    }
    double *slopes = NEW(arena, double, graph->n_values);
    planner->latent.fixed_slope = slopes;
    planner->latent.fixed_curvature = (struct entries){0};
    for (size_t p = 0; p < graph->n_form_priors; p++)
        approximate_form_prior(planner, arena, &graph->form_priors[p], reach, slopes);
}

static struct latent_gaussian *build_latent_gaussian(struct planner *planner, struct arena *arena,
                                                     double most_cost)
{
    struct arena *entries = arena_new();
    if (planner->weights)
        cross_likelihood(planner, entries);
    approximate_form_priors(planner, entries);
    struct latent_gaussian *latent = latent_gaussian_new(arena, &planner->latent, most_cost);
    arena_free(entries);
    return latent;
}

/* With the terms as loose as they now are. */
static bool is_affordable(struct planner *planner, double budget)
{
    struct arena *trial = arena_new();
    bool affordable = build_latent_gaussian(planner, trial, budget);
    arena_free(trial);
    return affordable;
}

/* Local scales need the factor's derivative at every step of a long path, and have sweeps if they
 * are loose. */
static double dense_cost(const struct term *term)
{
    return term->level              ? 0
           : term->has_local_scales ? pow((double)term->width, 3) / 6
                                    : sparse_dense_cost(term->width);
}

/* Keep all the structure if it is affordable, and otherwise as many terms' as fit, largest first.
 * Returns whether any term is loose. */
static bool loosen(struct planner *planner)
{
    struct graph *graph = planner->graph;
    double budget = FREE_COST, population = 0;
    size_t n_hierarchical = 0;
    for (size_t t = 0; t < graph->n_terms; t++) {
        const struct term *term = &graph->terms[t];
        budget += COST_PER_PRODUCT * (double)(graph->rows->likelihood.n_rows * term->width) +
                  2 * term->cost;
        population += term->effect ? 0 : dense_cost(term);
        n_hierarchical += term->effect != NULL;
    }
    budget += 2 * population;
    for (size_t t = 0; t < n_hierarchical; t++)
        planner->order[t]->loose =
            !planner->order[t]->held && dense_cost(planner->order[t]) > budget;
    if (!n_hierarchical || is_affordable(planner, budget))
        return has_loose_term(graph);

    bool is_block = false; /* which is of no use unless it is whole */
    for (size_t t = 0; t < n_hierarchical; t++) {
        planner->order[t]->loose = true;
        is_block |= planner->order[t]->held;
    }
    for (size_t t = 0; t < n_hierarchical && !is_block; t++) {
        struct term *term = planner->order[t];
        term->loose = dense_cost(term) > budget;
        term->loose = term->loose || !is_affordable(planner, budget);
    }
    return true;
}

/* With about an effect for each row, a shape and the effects make a funnel, as sigma would. */
static void find_dispersion(struct plan *plan)
{
    const struct graph *graph = plan->graph;
    const struct likelihood *likelihood = &graph->likelihood;
    plan->dispersion.shape = NULL;
    bool fills = false;
    EACH_TERM(term, graph)
        fills |= !term->operand && term->effect && term->level &&
                 2 * term_size(term) >= likelihood->n_rows;
    if (!fills || has_loose_term(graph) || plan->evaluation != BY_ROWS || likelihood->trials ||
        !likelihood->family->parameters[1].is_precision || likelihood_n_columns(likelihood) > 1 ||
        graph->operands[1].by_row || graph->operands[1].form.count != 1)
        return;
    plan->dispersion.shape = graph->operands[1].form.items;
    plan->dispersion.floor =
        family_is_discrete(likelihood->family)
            ? (double)likelihood->n_rows / (1 + vector_sum(likelihood->n_rows, likelihood->y))
            : 0;
}

static void choose_method(struct planner *planner)
{
    struct graph *graph = planner->graph;
    struct plan *plan = planner->plan;
    bool fast = plan->kind != PLAN_PLAIN;
    for (size_t t = 0; t < graph->n_terms; t++)
        graph->terms[t].loose = !fast;
    plan->evaluation = graph->precision_is_density ? BY_PRIOR
                       : plan->quadrature          ? BY_QUADRATURE
                                                   : BY_ROWS;
    if (fast && !graph->likelihood_precision && !loosen(planner) && is_plainly_normal(graph))
        plan->evaluation = BY_GAUSSIAN_APPROX;

    /* With few rows for each coefficient, sigma and the coefficients make a funnel too. With
     * too few, it ends in a spike, and no cost is too high. */
    double p = (double)planner->latent.n_free, cost = p * p * p / 6;
    bool follows_sigma =
        graph->sigma != NONE && (cost < TRIVIAL_COST || graph->total_weight < TOO_FEW_ROWS * p ||
                                 (graph->total_weight < FEW_ROWS * p && cost < FREE_COST));
    plan->moving = graph->n_slots || (plan->kind == PLAN_COLLAPSED && follows_sigma);
    find_dispersion(plan);
}

/* Coefficients whose conditional distribution is exactly the latent Gaussian's need not be sampled:
 * those that are eliminated before any with a prior that is not normal. */
static size_t count_integrated(const struct planner *planner)
{
    const struct graph *graph = planner->graph;
    const struct plan *plan = planner->plan;
    bool exact = plan->evaluation > BY_QUADRATURE || graph->likelihood_precision;
    if (!exact || graph->has_factors || plan->kind != PLAN_COLLAPSED || !plan->moving ||
        !plan->has_other_coordinates)
        return 0;
    bool *has_prior = NEW(planner->scratch, bool, graph->n_values);
    for (size_t p = 0; p < graph->n_form_priors; p++) {
        const struct form_prior *prior = &graph->form_priors[p];
        for (size_t i = 0; !scalar_prior_is_normal(&prior->prior) && i < prior->form.count; i++)
            has_prior[prior->form.items[i].value] = true;
    }
    size_t count = 0;
    while (count < planner->latent.n_free && !has_prior[planner->latent.order[count]])
        count++;
    return count;
}

void plan_linearise(struct arena *arena, struct plan *plan)
{
    struct graph *graph = plan->graph;
    struct arena *scratch = arena_new();
    struct graph_state state = graph_state_new(scratch, graph);
    struct planner planner = {scratch, graph, plan, .state = &state};
    size_t n_hierarchical = sort_values(&planner);
    planner.latent.anchor = population_values(&planner);
    set_prior(&planner);
    if (!graph->likelihood_precision)
        measure_likelihood(&planner);
    if (!plan->latent) {
        choose_method(&planner);
        sort_values(&planner); /* which depends on what is loose */
    }
    plan->at_start.sigma = plan_noise(plan, graph->start);
    planner.latent.n_integrated = count_integrated(&planner);
    plan->latent = build_latent_gaussian(&planner, arena, INFINITY);
    plan->n_population = planner.latent.n_free - MAX(n_hierarchical, planner.latent.n_integrated);
    arena_free(scratch);
}

void plan_for_prior(struct plan *plan)
{
    struct graph *graph = plan->graph;
    struct planner planner = {arena_new(), graph, .latent.prior = graph->precision};
    size_t n_hierarchical = sort_values(&planner);
    planner.latent.n_integrated = planner.latent.n_free = n_hierarchical;
    plan->latent = latent_gaussian_new(graph->arena, &planner.latent, INFINITY);
    plan->moving = true;
    plan->at_start.sigma = 1;
    arena_free(planner.scratch);
}
