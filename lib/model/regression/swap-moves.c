#include "model/regression/swap-moves.h"

#include "model/regression/horseshoe-gibbs.h"
#include "model/regression/horseshoe-walk.h"
#include "model/regression/shrinkage.h"
#include "num/vector.h"

enum { PARTNERS = 3, MOST_COMPARED = 2000, STARTING_SWEEPS = 100, SWAPS = 2 };

/* Columns less alike than this cannot stand in for each other. */
static const double LEAST_CORRELATION = 0.5;

struct pair {
    size_t j, k;
    double correlation;
};

struct jumps {
    const struct term *term;
    const struct packed *packed;
    size_t n_pairs;
    struct pair *pairs;
    struct sweeps sweeps;              /* none without column_precisions */
    const struct horseshoe_walk *walk; /* in place of the pairs and the sweeps; or NULL */
};

/* Pair each column with those not far before it that are most like it, and return their precisions.
 */
static double *find_pairs(struct arena *arena, struct jumps *jumps, const double *weights)
{
    size_t p = jumps->term->width, n = jumps->packed->n_rows;
    double *squares = NEW(arena, double, p), *products = NEW(arena, double, p);
    double *column = NEW(arena, double, n);
    for (size_t j = 0; j < p; j++) {
        vector_fill(n, 0, column);
        size_t from = j - MIN(j, MOST_COMPARED);
        vector_fill(j + 1 - from, 0, products + from);
        packed_add_column(jumps->packed, j, 1, weights, column);
        packed_project(jumps->packed, from, j + 1 - from, column, products + from);
        squares[j] = products[j];
        for (size_t partner = 0; partner < PARTNERS; partner++) {
            struct pair best = {j, j, LEAST_CORRELATION};
            for (size_t k = from; k < j; k++) {
                double correlation = products[k] / sqrt(squares[j] * squares[k]);
                if (fabs(correlation) > fabs(best.correlation))
                    best = (struct pair){j, k, correlation};
            }
            if (best.k == j)
                break;
            *PUSH(arena, jumps->pairs, jumps->n_pairs) = best;
            products[best.k] = 0;
        }
    }
    return squares;
}

/* Exchange two coefficients, with their local scales. The prior cannot tell, and twice undoes it.
 */
static void exchange(const struct jumps *jumps, struct pair pair, double *values)
{
    double *b = values + jumps->term->first, *locals = values + shrinkage_locals(jumps->term);
    double sign = copysign(1, pair.correlation), b_j = b[pair.j], local_j = locals[pair.j];
    b[pair.j] = sign * b[pair.k];
    b[pair.k] = sign * b_j;
    locals[pair.j] = locals[pair.k];
    locals[pair.k] = local_j;
}

/* Pairs are proposed in proportion to this, since most are two zeros. */
static double pair_weight(struct pair pair, const double *b)
{
    return b[pair.j] * b[pair.j] + b[pair.k] * b[pair.k];
}

static double total_pair_weight(const struct jumps *jumps, const double *b)
{
    double total = 0;
    for (size_t i = 0; i < jumps->n_pairs; i++)
        total += pair_weight(jumps->pairs[i], b);
    return total;
}

/* Metropolis-Hastings moves that hand one column's effect to another like it. */
static void swap_pairs(struct plan_state *work, const struct jumps *jumps, struct random *random)
{
    const double *b = work->state.values + jumps->term->first;
    double log_likelihood = rows_log_likelihood(&work->state);
    for (int swap = 0; swap < SWAPS; swap++) {
        double total = total_pair_weight(jumps, b), left = total * random_uniform(random);
        size_t i = 0;
        while (i + 1 < jumps->n_pairs && (left -= pair_weight(jumps->pairs[i], b)) > 0)
            i++;
        exchange(jumps, jumps->pairs[i], work->state.values);
        double proposed = rows_log_likelihood(&work->state);
        if (random_uniform(random) * total_pair_weight(jumps, b) <
            total * exp(proposed - log_likelihood))
            log_likelihood = proposed;
        else
            exchange(jumps, jumps->pairs[i], work->state.values);
    }
}

static void sweep(struct plan_state *work, const struct jumps *jumps, struct random *random)
{
    if (jumps->walk)
        horseshoe_walk(work, jumps->walk, random);
    else if (jumps->sweeps.column_precisions)
        sweep_horseshoe(work, &jumps->sweeps, random);
}

static void jump(void *workspace, double *x, struct random *random)
{
    struct plan_state *work = workspace;
    const struct regression *regression = regression_of(work->state.graph);
    const struct jumps *jumps = regression->jumps;
    plan_set(work, x, random);
    if (jumps->n_pairs)
        swap_pairs(work, jumps, random);
    sweep(work, jumps, random);
    plan_locate(work, x);
}

/* Where the latent Gaussian is too large to be exact, paths move the local scales slowly, so sweeps
 * take them over, with the coefficients. These must be the target's last coordinates. */
static bool is_swept(const struct regression *regression, const struct term *term)
{
    const struct graph *graph = &regression->graph;
    size_t n_predictors = 0;
    for (size_t k = 0; k < graph->n_operands; k++)
        n_predictors += graph->operands[k].by_row;
    return term->loose && is_horseshoe(term) && n_predictors == 1 &&
           regression->model.target.dimension - regression->plan.n_scalars -
                   latent_gaussian_dimension(regression->plan.latent) ==
               term->width;
}

void jumps_offer(struct regression *regression)
{
    struct arena *arena = regression->arena;
    size_t t = 0, n_rows = regression->graph.rows->likelihood.n_rows;
    while (t < regression->graph.n_terms &&
           !(regression->graph.terms[t].has_local_scales && regression->graph.terms[t].width > 1))
        t++;
    if (t == regression->graph.n_terms || regression->residuals || regression->graph.has_factors ||
        regression->plan.kind != PLAN_COLLAPSED)
        return;
    struct jumps *jumps = NEW(arena, struct jumps, 1);
    *jumps = (struct jumps){.term = &regression->graph.terms[t],
                            .packed = &regression->graph.rows->terms[t]};
    struct target *target = &regression->model.target;
    target->n_jumped = is_swept(regression, jumps->term) ? 2 * jumps->term->width : 0;
    struct plan_state *work = plan_state_new(arena, &regression->plan);
    bool alone = true; /* the other moves count on the coefficients having no further prior */
    for (size_t p = 0; p < regression->graph.n_form_priors; p++)
        alone &= !form_reads(&regression->graph.form_priors[p].form, jumps->term);
    if (target->n_jumped && !(alone && is_plainly_normal(&regression->graph))) {
        struct random random = random_stream(0, 1);
        jumps->walk = horseshoe_walk_new(arena, work, jumps->packed, &random);
    } else if (alone) {
        double *row_precisions = NEW(arena, double, n_rows);
        rows_curvature(&work->state, jumps->term->operand, row_precisions);
        const double *column_precisions = find_pairs(arena, jumps, row_precisions);
        jumps->sweeps = (struct sweeps){jumps->packed, row_precisions,
                                        target->n_jumped ? column_precisions : NULL};
    }
    if (jumps->n_pairs || target->n_jumped) {
        regression->jumps = jumps;
        target->jump = jump;
    }
}

void jumps_improve_start(struct regression *regression)
{
    const struct term *term = regression->jumps->term;
    struct arena *scratch = arena_new();
    struct plan_state *work = plan_state_new(scratch, &regression->plan);
    struct random random = random_stream(0, 0);
    double *mean = regression->graph.start + term->first;
    vector_fill(term->width, 0, mean);
    for (int i = -STARTING_SWEEPS; i < STARTING_SWEEPS; i++) {
        sweep(work, regression->jumps, &random);
        vector_axpy(term->width, i < 0 ? 0 : 1.0 / STARTING_SWEEPS,
                    work->state.values + term->first, mean);
    }
    size_t locals = shrinkage_locals(term);
    vector_copy(term->width, work->state.values + locals, regression->graph.start + locals);
    arena_free(scratch);
}
