/* Starts for a search of the modes. */
#include "plan/search.h"

#include "num/vector.h"
#include "plan/spikes.h"

#include <math.h>

/* A vague prior spreads its draws too thinly. So half the guesses take each number, at random, from
 * its prior or from within this many powers of ten of where it is at the mode. */
static const double DECADES = 2;

/* Of a log or a logit. Vague priors put most of their draws beyond it, where doubles fail. */
static const double FARTHEST_FREE = 25;

struct guessing {
    struct random *random;
    const double *at_mode; /* the values */
    bool near;             /* to the mode, in some numbers; and its effects stay as they are */
};

static bool takes_prior(const struct guessing *guessing)
{
    return !(guessing->near && random_bits(guessing->random) % 2);
}

static double guess_near(const struct guessing *guessing, size_t value, bool is_log)
{
    double known = guessing->at_mode[value];
    double shift = DECADES * M_LN10 * (2 * random_uniform(guessing->random) - 1);
    return is_log ? known + shift
                  : (random_bits(guessing->random) % 2 ? known : -known) * exp(shift);
}

static double guess_free_value(void *context, const struct op *op, size_t item,
                               const struct item_prior *prior)
{
    const struct guessing *guessing = context;
    if (guessing->near && op->standardised && op->hierarchical)
        return NAN;
    if (prior->dist && takes_prior(guessing)) {
        double u = free_draw(prior, guessing->random);
        if (fabs(u) < (op_is_bounded(op) ? FARTHEST_FREE : INFINITY))
            return u;
    }
    return guess_near(guessing, op->free + item, op_is_bounded(op));
}

static void guess_population(struct plan_state *work, const struct guessing *guessing)
{
    const struct graph *graph = work->plan->graph;
    for (size_t i = 0; i < work->plan->n_population; i++) {
        size_t value = latent_gaussian_value(work->plan->latent, i);
        work->state.values[value] = guess_near(guessing, value, false);
    }
    for (const struct form_prior *prior = graph->form_priors;
         prior < graph->form_priors + graph->n_form_priors; prior++)
        if (takes_prior(guessing))
            form_solve(&prior->form, scalar_prior_draw(&prior->prior, guessing->random),
                       work->state.values);
}

/* Give the population the z that its values call for. The effects keep theirs. */
static void whiten_population(struct plan_state *work)
{
    const struct op *op = graph_find_op(work->plan->graph, &coefficients_op);
    if (!plan_move(work))
        return;
    latent_gaussian_whiten(work->latent, work->state.values, work->state.partials);
    vector_copy(work->plan->n_population, work->state.partials, work->state.values + op->z);
}

static void guess_from_priors(struct plan_state *work, struct guessing *guessing)
{
    EACH_OP(op, work->plan->graph)
        if (op->type != &coefficients_op)
            op_place(op, &work->state, guess_free_value, guessing);
    if (!plan_is_rugged(work->plan))
        return;
    guess_population(work, guessing);
    whiten_population(work);
}

void plan_guess(const void *model, const double *mode, size_t n, struct random *random,
                double *points)
{
    enum { CYCLE = 8, BY_SUBSETS = 5 }; /* the rest are left for other kinds of mode */
    const struct plan *plan = model;
    size_t d = plan->target->dimension, n_values = plan->graph->n_values;
    struct arena *scratch = arena_new();
    struct plan_state *work = plan_state_new(scratch, plan);
    plan_set(work, mode, NULL);
    graph_report(&work->state, NULL);
    struct guessing guessing = {random, COPY(scratch, double, work->state.values, n_values), false};
    const struct cases *cases = plan->latent ? subsets_start(scratch, &work->state) : NULL;
    for (size_t k = 0; k < n; k++) {
        double *x = points + k * d;
        vector_copy(n_values, guessing.at_mode, work->state.values);
        guessing.near = k % 2;
        if (plan->data_side && k < n / 2) {
            spikes_guess(work, k, random);
            whiten_population(work);
        } else if (cases && k % CYCLE < BY_SUBSETS) {
            subsets_guess(cases, k % 2, random, &work->state);
            plan_locate(work, x);
        } else {
            guess_from_priors(work, &guessing);
        }
        plan_point(work, x);
        if (!vector_finite(d, x))
            vector_copy(d, mode, x);
    }
    arena_free(scratch);
}
