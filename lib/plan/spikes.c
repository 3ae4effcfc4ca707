#include "plan/spikes.h"

#include "num/vector.h"

/* A prior that is this many posterior sds wide has let the data decide, and one that is so many
 * times narrower than the likelihood is a spike. */
static const double MUCH = 3;

static double form_sd(struct plan_state *work, const struct form *form)
{
    struct graph_state *state = &work->state;
    vector_fill(state->graph->n_values, 0, state->partials);
    form_backward(form, 1, state->partials);
    return work->singular ? NAN : sqrt(latent_gaussian_variance(work->latent, state->partials));
}

static bool may_be_spike(const struct form_prior *prior)
{
    const char *name = prior->prior.kind == PRIOR_DISTRIBUTION ? prior->prior.fixed.dist->name : "";
    return !prior->is_default && (text_equal(name, "student_t") || text_equal(name, "cauchy"));
}

/* The suspects are left out of a second plan, whose centre is one step of Newton's method away. */
const double *spikes_find(const struct plan *plan)
{
    struct graph *graph = plan->graph;
    struct arena *scratch = arena_new();
    struct form_prior *end = graph->form_priors + graph->n_form_priors;
    struct graph bare = *graph;
    struct plan bare_plan = *plan;
    bare_plan.graph = &bare;
    struct plan_state *work = NULL;
    bare.form_priors = NEW(scratch, struct form_prior, graph->n_form_priors);
    bare.n_form_priors = 0;
    for (struct form_prior *prior = graph->form_priors; prior < end; prior++) {
        prior->is_spike = may_be_spike(prior);
        if (prior->is_spike) {
            work = work ? work : plan_state_new(scratch, plan);
            prior->is_spike = prior->prior.spread < MUCH * form_sd(work, &prior->form);
        }
        if (!prior->is_spike)
            bare.form_priors[bare.n_form_priors++] = *prior;
    }
    const double *data_side = NULL;
    if (bare.n_form_priors < graph->n_form_priors) {
        plan_linearise(scratch, &bare_plan);
        work = plan_state_new(scratch, &bare_plan);
        bool any = false;
        for (struct form_prior *prior = graph->form_priors; prior < end; prior++)
            any |= prior->is_spike =
                prior->is_spike && MUCH * prior->prior.spread < form_sd(work, &prior->form);
        if (any) {
            latent_gaussian_unwhiten(work->latent, arena_vector(scratch, graph->n_values), NULL,
                                     work->state.values);
            data_side = COPY(graph->arena, double, work->state.values, graph->n_values);
        }
    }
    arena_free(scratch);
    return data_side;
}

void spikes_guess(struct plan_state *work, size_t k, struct random *random)
{
    const struct plan *plan = work->plan;
    const struct graph *graph = plan->graph;
    for (size_t i = 0; i < plan->n_population; i++) {
        size_t value = latent_gaussian_value(plan->latent, i);
        work->state.values[value] = plan->data_side[value];
    }
    for (const struct form_prior *prior = graph->form_priors;
         prior < graph->form_priors + graph->n_form_priors; prior++)
        if (prior->is_spike && (k < 2 ? k : random_bits(random) % 2))
            form_solve(&prior->form, prior->prior.median, work->state.values);
}
