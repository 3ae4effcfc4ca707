#include "plan/spikes.h"

#include "num/vector.h"

/* A prior that is this many posterior sds wide has let the data decide, and one that is so many
 * times narrower than the likelihood is a spike. */
static const double MUCH = 3;

static double form_sd(struct plan_state *planned, const struct form *form)
{
    struct graph_state *state = planned->state;
    vector_fill(state->graph->n_values, 0, state->partials);
    form_backward(form, 1, state->partials);
    return planned->singular ? NAN
                             : sqrt(latent_gaussian_variance(planned->latent, state->partials));
}

static bool may_be_spike(const struct form_prior *prior)
{
    const char *name = prior->prior.kind == PRIOR_DISTRIBUTION ? prior->prior.fixed.dist->name : "";
    return !prior->is_default && (text_equal(name, "student_t") || text_equal(name, "cauchy"));
}

static struct plan_state *start_state(struct arena *arena, const struct plan *plan,
                                      const struct graph *graph)
{
    struct graph_state *state = NEW(arena, struct graph_state, 1);
    struct plan_state *planned = NEW(arena, struct plan_state, 1);
    *state = graph_state_new(arena, graph);
    *planned = plan_state_new(arena, plan, state);
    return planned;
}

/* The suspects are left out of a second plan, whose centre is one step of Newton's method away. */
const double *spikes_find(struct arena *arena, const struct plan *plan, struct graph *graph)
{
    struct arena *scratch = arena_new();
    struct form_prior *end = graph->form_priors + graph->n_form_priors;
    struct graph bare = *graph;
    struct plan bare_plan = *plan;
    struct plan_state *planned = NULL;
    bare.form_priors = NEW(scratch, struct form_prior, graph->n_form_priors);
    bare.n_form_priors = 0;
    for (struct form_prior *prior = graph->form_priors; prior < end; prior++) {
        prior->is_spike = may_be_spike(prior);
        if (prior->is_spike) {
            planned = planned ? planned : start_state(scratch, plan, graph);
            prior->is_spike = prior->prior.spread < MUCH * form_sd(planned, &prior->form);
        }
        if (!prior->is_spike)
            bare.form_priors[bare.n_form_priors++] = *prior;
    }
    const double *data_side = NULL;
    if (bare.n_form_priors < graph->n_form_priors) {
        plan_linearise(scratch, &bare_plan, &bare);
        planned = start_state(scratch, &bare_plan, &bare);
        bool any = false;
        for (struct form_prior *prior = graph->form_priors; prior < end; prior++)
            any |= prior->is_spike =
                prior->is_spike && MUCH * prior->prior.spread < form_sd(planned, &prior->form);
        if (any) {
            latent_gaussian_unwhiten(planned->latent, arena_vector(scratch, graph->n_values), NULL,
                                     planned->state->values);
            data_side = COPY(arena, double, planned->state->values, graph->n_values);
        }
    }
    arena_free(scratch);
    return data_side;
}

void spikes_guess(struct plan_state *planned, const double *data_side, size_t k,
                  struct random *random, double *z)
{
    const struct graph *graph = planned->state->graph;
    double *values = planned->state->values;
    size_t n = latent_gaussian_dimension(planned->plan->latent);
    for (size_t i = 0; i < planned->plan->n_population; i++)
        values[latent_gaussian_value(planned->plan->latent, i)] =
            data_side[latent_gaussian_value(planned->plan->latent, i)];
    for (size_t j = graph->n_form_priors; j--;) {
        const struct form_prior *prior = &graph->form_priors[j];
        if (prior->is_spike && (k < 2 ? k : random_bits(random) % 2))
            form_solve(&prior->form, prior->pivot, prior->prior.median, values);
    }
    struct arena *scratch = arena_new();
    double *whole = arena_vector(scratch, n);
    latent_gaussian_whiten(planned->latent, values, whole);
    vector_copy(planned->plan->n_population, whole, z);
    arena_free(scratch);
}
