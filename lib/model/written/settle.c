/* The part of the search that concerns the planned coefficients. */
#include "model/written/pilot.h"

#include "num/vector.h"

enum { MOST_ROUNDS = 30 };

/* A pivot that is this many times smaller than its diagonal has lost ten of its digits. */
static const double MOST_CANCELLATION = 1e10;

/* Of sigma: a fall that costs its sum of squares six digits, and the least that is more than an
 * error of rounding in the responses. */
static const double STEEP_FALL = 1e-3, LEAST_NOISE = 1e-11;

bool pilot_replan(struct pilot *pilot)
{
    struct written *written = pilot->written;
    struct written_workspace *workspace = pilot->workspace;
    struct graph *graph = &written->graph;
    struct arena *scratch = arena_new();
    size_t n = latent_gaussian_size(written->plan.latent);
    double *before = NEW(scratch, double, n), *now = NEW(scratch, double, n);
    pilot_density(pilot);
    latent_gaussian_log_pivots(workspace->planned.latent, before);
    bool has_digits = graph->sigma == NONE ||
                      workspace->slots[graph->sigma] > STEEP_FALL * written->plan.at_start.sigma;

    vector_copy(graph->n_values, workspace->slots, graph->start);
    plan_linearise(written->arena, &written->plan, graph);
    workspace->planned = plan_state_new(pilot->arena, &written->plan, &workspace->state);
    latent_gaussian_log_pivots(workspace->planned.latent, now);
    coefficients_whiten(workspace, pilot->mode.mvt.centre);
    vector_fill(written->n_whitened, 1, pilot->mode.mvt.metric.scales + written->n_scalars);
    pilot->mode.height = pilot_density(pilot);
    bool settled = has_digits && plan_has_settled(n, before, now);
    arena_free(scratch);
    return settled;
}

static bool has_flat_coefficient(const struct written *written)
{
    return written->graph.n_form_priors < written->n_population;
}

/* Where outcomes are separated, a climb stops on a plateau, and one sd is then the way back to a
 * cliff. */
static bool is_peaked(struct pilot *pilot)
{
    const double distance = 3, least_fall = 1, most_fall = 100;
    const struct written *written = pilot->written;
    double *z = pilot->x + written->n_scalars, top = pilot_density(pilot);
    bool peaked = true;
    for (size_t k = 0; peaked && k < 2 * written->plan.n_population; z[k++ / 2] = 0) {
        z[k / 2] = k % 2 ? distance : -distance;
        double fall = top - pilot_density(pilot);
        peaked = fall > least_fall && fall < most_fall;
    }
    return peaked;
}

static bool is_sound(struct pilot *pilot)
{
    const struct graph *graph = &pilot->written->graph;
    const struct likelihood *likelihood = &graph->likelihood;
    struct guess mean = graph->operands->guess;
    if (!isfinite(pilot_density(pilot)) ||
        plan_cancellation(&pilot->workspace->planned) > MOST_CANCELLATION)
        return false;
    if (graph->sigma != NONE &&
        graph->start[graph->sigma] < LEAST_NOISE * hypot(mean.location, mean.scale))
        return false;
    return !has_flat_coefficient(pilot->written) ||
           (!likelihood->lower && !likelihood->upper && is_peaked(pilot));
}

bool pilot_settle(struct pilot *pilot)
{
    for (int round = 0; round < MOST_ROUNDS && isfinite(pilot->mode.height); round++) {
        if (pilot_replan(pilot))
            return is_sound(pilot);
        pilot_climb(pilot);
    }
    return false;
}
