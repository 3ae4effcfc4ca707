/* Particle MCMC for a formula with a latent series. */
#include "flow/sample/weighted.h"

#include "base/hash.h"
#include "infer/mcmc/pmmh.h"
#include "infer/smc/importance.h"
#include "model/regression/states.h"
#include "num/vector.h"

enum { PILOT_DRAWS = 500, MOST_PARAMETERS = 40, MOST_CHOSEN = 8192 };

/* The parameters of a short run of NUTS, in the plain model's coordinates. */
static bool run_pilot(const struct sample_request *request, const struct model *plain,
                      const struct state_space *space, struct proposals *pilot,
                      struct status *status)
{
    const struct model *fast = request->model;
    struct arena *arena = pilot->arena;
    struct sampler_options options = sampler_defaults();
    options.n_chains = 1;
    options.n_draws = PILOT_DRAWS;
    options.key = hash_text(request->sampler.key, "pilot");
    const struct trace *trace = sampler_run(arena, &fast->target, &options, status);
    void *from = fast->target.workspace_new(fast->target.model, arena);
    void *to = plain->target.workspace_new(plain->target.model, arena);
    double *row = arena_vector(arena, fast->variables.count),
           *x = arena_vector(arena, space->dimension);
    double *next = pilot->points = arena_vector(arena, PILOT_DRAWS * pilot->target->dimension);
    struct random random = random_stream(options.key, 0);
    for (; trace && pilot->n_weighed < PILOT_DRAWS; pilot->n_weighed++) {
        fast->methods->complete(from, trace->points + pilot->n_weighed * fast->target.dimension,
                                &random, row);
        if (!plain->methods->locate(to, row, x, status))
            return false;
        for (size_t i = 0; i < space->dimension; i++)
            if (!space->is_state[i])
                *next++ = x[i];
    }
    return trace;
}

static bool guess_parameters(struct arena *arena, const struct sample_request *request,
                             const struct model *plain, struct pmmh *pmmh, struct status *status)
{
    struct target parameters = {.dimension = pmmh->space->dimension - pmmh->space->n_times};
    if (parameters.dimension > MOST_PARAMETERS)
        return FAIL(status,
                    "the particle filter is limited to %d parameters beside the series, and here "
                    "there are %zu\nuse -m nuts",
                    MOST_PARAMETERS, parameters.dimension);
    pmmh->guess = mvt_new(arena, 0, plain->target.centre);
    if (!parameters.dimension)
        return true;
    struct proposals pilot = {arena, .target = &parameters};
    struct weighing equal = {arena_vector(arena, PILOT_DRAWS), .ess = PILOT_DRAWS};
    vector_fill(PILOT_DRAWS, 1.0 / PILOT_DRAWS, equal.weights);
    return run_pilot(request, plain, pmmh->space, &pilot, status) &&
           (proposals_match(&pilot, &equal, &pmmh->guess) ||
            FAIL(status, "the pilot run did not move, so no proposal can be tuned"));
}

static bool choose_count(const struct sample_request *request, struct pmmh *pmmh,
                         struct status *status)
{
    size_t most = PMMH_MOST_STATES / pmmh->space->n_times;
    struct random random = random_stream(request->sampler.key, 0);
    pmmh->n_particles = request->population.n_particles;
    if (pmmh->n_particles > most)
        return MISUSE(status, "--particles is limited to %zu for a series of this length", most);
    if (!pmmh->n_particles)
        pmmh->n_particles = pmmh_count_particles(pmmh, MIN(most, MOST_CHOSEN), &random);
    return pmmh->n_particles ||
           FAIL(status,
                "even %zu particles leave the likelihood too noisy: the series is long, or its "
                "data are precise\nuse -m nuts, or insist with --particles",
                MIN(most, MOST_CHOSEN));
}

bool sample_by_particles(struct arena *arena, const struct sample_request *request,
                         struct sample *sample, struct status *status)
{
    if (request->temperature)
        return MISUSE(status, "-m particle cannot take a --temperature");
    const struct model *plain = sample_rebuild(arena, request, PLAN_PLAIN, status);
    struct pmmh pmmh = {plain ? regression_state_space(arena, plain, status) : NULL,
                        .row_width = request->model->variables.count};
    if (!pmmh.space || !guess_parameters(arena, request, plain, &pmmh, status) ||
        !choose_count(request, &pmmh, status) || !pmmh_run(arena, &pmmh, &request->sampler, status))
        return false;
    sample->rows = pmmh.rows;
    sample_add_column(arena, sample, "log_likelihood__", pmmh.log_likelihoods);
    sample_add_column(arena, sample, sampler_column_names[SAMPLER_ACCEPT_STAT], pmmh.accept_stats);
    header_add(&sample->comments, "particles", "%zu", pmmh.n_particles);
    header_add(&sample->comments, "thin", "%zu", request->sampler.thin);
    return true;
}
