#include "model/regression/horseshoe-walk.h"

#include "base/simd.h"
#include "dist/variate.h"
#include "graph/ops/scalar.h"
#include "model/regression/shrinkage.h"
#include "num/vector.h"

enum {
    LESSONS = 6, /* the first only leaves the start */
    WALKS_A_LESSON = 15,
    PICKS_A_COLUMN = 8,
    ROUNDS = 4,          /* of a walk: the global scale follows the number of large ones slowly */
    COLUMNS_A_MOVE = 10, /* so that the picked moves cost about what a redraw of all does */
    LEAST_MOVES = 20,
    SWAPS_A_MOVE = 4,
    GLOBAL_MOVES = 2,
    STRETCHES = 5
};

/* In units: a prior sd below the first is small, and a block's add up in squares to the second. A
 * step, or a proposal to be large, has the third for its scale. */
static const double SMALL = 0.15, BLOCK_SQUARES = 0.4, LARGE = 2;

static const double STRETCH = 0.4; /* the sd of its log */

struct walker {
    const struct horseshoe_walk *walk;
    struct graph_state *state;
    struct horseshoe prior;
    struct random *random;
    double *b, *locals;
    struct operand *operands;

    /* Of the rows and then the ties. The second has the changes that are proposed. */
    double *predictors, *trial, log_likelihood;
    double *others, *own; /* the parts of those that are not the term's, and that are */
    double *next_b, *next_locals, *steps, *sizes;
    size_t n_changes;
    struct change {
        size_t first, count;
    } changes[2];
};

static double trial_likelihood(const struct walker *walker)
{
    const struct likelihood *likelihood = &walker->state->graph->rows->likelihood;
    double sum = 0;
    for (size_t first = 0; first < likelihood->n_rows; first += BLOCK) {
        walker->operands[walker->walk->packed->term->operand].values = walker->trial + first;
        sum += likelihood_evaluate(likelihood, first, MIN(BLOCK, likelihood->n_rows - first),
                                   walker->operands, NULL);
    }
    for (size_t k = 0; k < walker->walk->n_ties; k++)
        sum += scalar_prior_log_density(&walker->walk->ties[k].prior->prior,
                                        walker->trial[likelihood->n_rows + k], &(double){0});
    return sum;
}

static struct walker walker_new(struct arena *arena, struct plan_state *work,
                                const struct horseshoe_walk *walk, struct random *random)
{
    struct graph_state *state = &work->state;
    const struct term *term = walk->packed->term;
    size_t n = walk->packed->n_rows;
    struct walker walker = {walk,
                            state,
                            horseshoe_at(term, state->values),
                            random,
                            state->values + term->first,
                            state->values + shrinkage_locals(term),
                            COPY(arena, struct operand, state->operands, state->graph->n_operands),
                            arena_vector(arena, n + walk->n_ties),
                            arena_vector(arena, n + walk->n_ties),
                            .others = arena_vector(arena, n + walk->n_ties),
                            .own = arena_vector(arena, n + walk->n_ties),
                            .next_b = arena_vector(arena, term->width),
                            .next_locals = arena_vector(arena, term->width),
                            .steps = arena_vector(arena, term->width),
                            .sizes = arena_vector(arena, term->width)};
    rows_start(state);
    for (size_t first = 0; first < n; first += BLOCK) {
        rows_predict(state, first, MIN(BLOCK, n - first));
        vector_copy(MIN(BLOCK, n - first), state->predictors + term->operand * BLOCK,
                    walker.trial + first);
    }
    for (size_t k = 0; k < walk->n_ties; k++)
        walker.trial[n + k] = form_value(&walk->ties[k].prior->form, state->values);
    vector_copy(n + walk->n_ties, walker.trial, walker.predictors);
    walker.log_likelihood = trial_likelihood(&walker);
    return walker;
}

static void add_columns(const struct walker *walker, size_t first, size_t count, const double *b,
                        double *predictors)
{
    const struct horseshoe_walk *walk = walker->walk;
    packed_combine(walk->packed, first, count, b, predictors);
    for (size_t k = 0; k < walk->n_ties; k++)
        predictors[walk->packed->n_rows + k] += vector_dot(count, b, walk->ties[k].weights + first);
}

/* That a run of coefficients and scales take their next values. */
static void propose(struct walker *walker, size_t first, size_t count)
{
    vector_add_scaled(count, walker->next_b + first, -1, walker->b + first, walker->steps);
    add_columns(walker, first, count, walker->steps, walker->trial);
    walker->changes[walker->n_changes++] = (struct change){first, count};
}

static void propose_one(struct walker *walker, size_t j, double b, double local)
{
    walker->next_b[j] = b;
    walker->next_locals[j] = local;
    propose(walker, j, 1);
}

/* Make the changes or drop them. The ratio is that of all but the likelihood. */
static bool decide(struct walker *walker, double log_ratio)
{
    double proposed = trial_likelihood(walker);
    bool taken =
        random_uniform(walker->random) < exp(proposed - walker->log_likelihood + log_ratio);
    for (const struct change *change = walker->changes;
         taken && change < walker->changes + walker->n_changes; change++) {
        vector_copy(change->count, walker->next_b + change->first, walker->b + change->first);
        vector_copy(change->count, walker->next_locals + change->first,
                    walker->locals + change->first);
    }
    walker->log_likelihood = taken ? proposed : walker->log_likelihood;
    vector_copy(walker->walk->packed->n_rows + walker->walk->n_ties,
                taken ? walker->trial : walker->predictors,
                taken ? walker->predictors : walker->trial);
    walker->n_changes = 0;
    return taken;
}

INLINE double prior_sd(struct horseshoe prior, double local)
{
    double scale = prior.global * local;
    return scale / sqrt(1 + scale * scale * prior.slab_precision);
}

static double half_cauchy(struct random *random)
{
    return fabs(random_normal(random) / random_normal(random));
}

/* The blocks depend only on the larger of each old and new scale, so the way back has the same. */
static void redraw_all(struct walker *walker)
{
    struct horseshoe prior = walker->prior;
    size_t p = walker->walk->packed->term->width, first = 0;
    double *b = walker->next_b, *next = walker->next_locals, *sizes = walker->sizes, squares = 0;
    const double *locals = walker->locals, *units = walker->walk->units;
    random_normals(walker->random, p, b);
    random_normals(walker->random, p, next);
    if (prior.df == 1)
        random_normals(walker->random, p, sizes);
    for (size_t j = 0; prior.df != 1 && j < p; j++)
        sizes[j] = sqrt(2 * variate_gamma(prior.df / 2, walker->random) / prior.df);
    SIMD
    for (size_t j = 0; j < p; j++) {
        next[j] = fabs(next[j] / sizes[j]);
        b[j] *= prior_sd(prior, next[j]);
        sizes[j] = prior_sd(prior, MAX(next[j], locals[j])) / units[j];
    }
    for (size_t j = 0; j <= p; j++) {
        if (j == p || (j > first && squares + sizes[j] * sizes[j] > BLOCK_SQUARES)) {
            propose(walker, first, j - first);
            decide(walker, 0);
            first = j;
            squares = 0;
        }
        squares += j < p ? sizes[j] * sizes[j] : 0;
    }
}

/* Local scales are proposed from two half-Cauchys alike, of scales 1 and `wide`. This is the prior
 * over that. */
static double weight_of(const struct walker *walker, double wide, double local)
{
    double square = local * local, df = walker->prior.df;
    return 1 / ((df == 1 ? 1 + square : pow(df + square, (df + 1) / 2)) *
                (1 / (1 + square) + wide / (wide * wide + square)));
}

static bool is_small(const struct walker *walker, size_t j)
{
    return prior_sd(walker->prior, walker->locals[j]) < SMALL * walker->walk->units[j];
}

/* A new scale with a new coefficient; a step in the coefficient; and a new scale for it. */
static void move_one(struct walker *walker, size_t j)
{
    struct random *random = walker->random;
    double unit = walker->walk->units[j], wide = LARGE * unit / walker->prior.global;
    double *local = &walker->locals[j], *b = &walker->b[j];
    double next = half_cauchy(random) * (random_bits(random) % 2 ? wide : 1);
    propose_one(walker, j, prior_sd(walker->prior, next) * random_normal(random), next);
    decide(walker, log(weight_of(walker, wide, next) / weight_of(walker, wide, *local)));
    if (!is_small(walker, j)) {
        double sd = prior_sd(walker->prior, *local),
               moved = *b + LARGE * MIN(sd, unit) * random_normal(random);
        propose_one(walker, j, moved, *local);
        decide(walker, (*b * *b - moved * moved) / (2 * sd * sd));
    }
    next = half_cauchy(random) * (random_bits(random) % 2 ? wide : 1);
    double sd = prior_sd(walker->prior, *local), next_sd = prior_sd(walker->prior, next);
    if (random_uniform(random) * weight_of(walker, wide, *local) * next_sd <
        weight_of(walker, wide, next) * sd *
            exp(*b * *b * (1 / (sd * sd) - 1 / (next_sd * next_sd)) / 2))
        *local = next;
}

/* The prior cannot tell if two coefficients trade places, with their scales. */
static void swap_two(struct walker *walker, size_t j, size_t k)
{
    if (j == k || (is_small(walker, j) && is_small(walker, k)))
        return;
    double sign = copysign(1, packed_cross(walker->walk->packed, j, k));
    propose_one(walker, j, sign * walker->b[k], walker->locals[k]);
    propose_one(walker, k, sign * walker->b[j], walker->locals[j]);
    decide(walker, 0);
}

static double log_prior_change(const struct scalar_prior *prior, double value, double factor)
{
    double slope;
    return log(factor) + scalar_prior_log_density(prior, factor * value, &slope) -
           scalar_prior_log_density(prior, value, &slope);
}

/* Every coefficient keeps its score, so that middling ones can grow or fade together. */
static void move_global(struct walker *walker)
{
    const struct term *term = walker->walk->packed->term;
    double *global = &walker->state->values[term->first_hyper],
           factor = exp(random_normal(walker->random));
    struct horseshoe now = walker->prior;
    const double *b = walker->b, *locals = walker->locals;
    double *next = walker->next_b;
    SIMD
    for (size_t j = 0; j < term->width; j++)
        next[j] = b[j] * prior_sd(now, factor * locals[j]) / prior_sd(now, locals[j]);
    vector_copy(term->width, locals, walker->next_locals);
    propose(walker, 0, term->width);
    if (decide(walker, log_prior_change(walker->walk->scale_priors[0], *global, factor))) {
        *global *= factor;
        walker->prior.global *= factor;
    }
}

/* Where outcomes are nearly separated, the coefficients can only grow together, and with them the
 * global scale and the slab's. Their prior cannot tell, and the predictors only stretch. */
static void stretch_all(struct walker *walker)
{
    const struct horseshoe_walk *walk = walker->walk;
    const struct term *term = walk->packed->term;
    size_t n = walk->packed->n_rows + walk->n_ties;
    double *scales = walker->state->values + term->first_hyper, *own = walker->own, total = 1;
    vector_add_scaled(n, walker->predictors, -1, walker->others, own);
    for (int k = 0; k < STRETCHES; k++) {
        double factor = exp(STRETCH * random_normal(walker->random));
        vector_axpy(n, total * (factor - 1), own, walker->trial);
        if (decide(walker,
                   log_prior_change(walk->scale_priors[0], scales[0], factor) +
                       log_prior_change(walk->scale_priors[1], scales[1], factor * factor))) {
            scales[0] *= factor;
            scales[1] *= factor * factor;
            total *= factor;
        }
    }
    vector_scale(term->width, total, walker->b);
    walker->prior = horseshoe_at(term, walker->state->values);
}

static size_t pick(const struct walker *walker)
{
    return walker->walk->picks[random_below(walker->random, walker->walk->n_picks)];
}

void horseshoe_walk(struct plan_state *work, const struct horseshoe_walk *walk,
                    struct random *random)
{
    struct arena *scratch = arena_new();
    struct walker walker = walker_new(scratch, work, walk, random);
    add_columns(&walker, 0, walk->packed->term->width, walker.b, walker.own);
    vector_add_scaled(walk->packed->n_rows + walk->n_ties, walker.predictors, -1, walker.own,
                      walker.others);
    size_t n_moves = MAX(walk->packed->term->width / COLUMNS_A_MOVE, LEAST_MOVES);
    for (int round = 0; round < ROUNDS; round++) {
        redraw_all(&walker);
        for (size_t i = 0; i < n_moves; i++) {
            size_t j = pick(&walker);
            move_one(&walker, j);
            for (int k = 0; k < SWAPS_A_MOVE; k++)
                swap_two(&walker, j, pick(&walker));
        }
        for (int k = 0; k < GLOBAL_MOVES; k++)
            move_global(&walker);
        stretch_all(&walker);
    }
    arena_free(scratch);
}

static void find_ties(struct arena *arena, struct horseshoe_walk *walk, const struct graph *graph)
{
    const struct term *term = walk->packed->term;
    for (const struct form_prior *prior = graph->form_priors;
         prior < graph->form_priors + graph->n_form_priors; prior++) {
        if (!form_reads(&prior->form, term))
            continue;
        double *weights = arena_vector(arena, graph->n_values);
        form_backward(&prior->form, 1, weights);
        *PUSH(arena, walk->ties, walk->n_ties) = (struct tie){prior, weights + term->first};
    }
}

/* From the rows' mean curvature, and the slab's. */
static void set_units(struct horseshoe_walk *walk, const double *curvatures, double slab_precision)
{
    struct arena *scratch = arena_new();
    double *column = arena_vector(scratch, walk->packed->n_rows);
    for (size_t j = 0; j < walk->packed->term->width; j++) {
        double precision = slab_precision;
        vector_fill(walk->packed->n_rows, 0, column);
        packed_add_column(walk->packed, j, 1, curvatures, column);
        packed_project(walk->packed, j, 1, column, &precision);
        walk->units[j] = 1 / sqrt(precision);
    }
    arena_free(scratch);
}

/* Each gets one pick, and the rest go by how often each was large. */
static void set_picks(struct horseshoe_walk *walk, const double *activity)
{
    size_t p = walk->packed->term->width;
    double total = vector_sum(p, activity),
           share = total > 0 ? (PICKS_A_COLUMN - 1) * (double)p / total : 0;
    walk->n_picks = 0;
    for (size_t j = 0; j < p; j++)
        for (size_t k = 0; k <= (size_t)(share * activity[j]); k++)
            walk->picks[walk->n_picks++] = (uint32_t)j;
}

struct horseshoe_walk *horseshoe_walk_new(struct arena *arena, struct plan_state *work,
                                          const struct packed *packed, struct random *random)
{
    const struct term *term = packed->term;
    size_t p = term->width, n = packed->n_rows;
    struct horseshoe_walk *walk = NEW(arena, struct horseshoe_walk, 1);
    *walk = (struct horseshoe_walk){packed, arena_vector(arena, p),
                                    .picks = NEW(arena, uint32_t, PICKS_A_COLUMN * p)};
    find_ties(arena, walk, work->state.graph);
    EACH_OP(op, work->state.graph)
        if (op->type == &scalar_op && op->first - term->first_hyper < LENGTH(walk->scale_priors))
            walk->scale_priors[op->first - term->first_hyper] = op->detail;
    struct arena *scratch = arena_new();
    double *activity = arena_vector(scratch, p), *curvatures = arena_vector(scratch, n),
           *latest = arena_vector(scratch, n);
    const double *b = work->state.values + term->first;
    rows_curvature(&work->state, term->operand, curvatures);
    for (int lesson = 0;; lesson++) {
        set_units(walk, curvatures, horseshoe_at(term, work->state.values).slab_precision);
        set_picks(walk, activity);
        if (lesson == LESSONS)
            break;
        vector_fill(n, 0, curvatures);
        for (int i = 0; i < WALKS_A_LESSON; i++) {
            horseshoe_walk(work, walk, random);
            rows_curvature(&work->state, term->operand, latest);
            vector_axpy(n, 1.0 / WALKS_A_LESSON, latest, curvatures);
            for (size_t j = 0; lesson && j < p; j++)
                activity[j] += b[j] * b[j] / (b[j] * b[j] + walk->units[j] * walk->units[j]);
        }
    }
    arena_free(scratch);
    return walk;
}
