/* Finds where the posterior is and how wide, so that its coordinates can be made nearly standard
 * normal. Nothing found here changes the posterior. */
#include "model/written/pilot.h"

#include "infer/mode/search.h"
#include "num/transform.h"
#include "num/vector.h"
#include "plan/spikes.h"

enum { N_REFITS = 3, MOST_TRIALS = 200, MOST_STRIDES = 10 };

/* A prior whose quartiles are further apart on a log scale says nothing of where to start. */
static const double VAGUE_WIDTH = 5, USUAL_SPREAD = 2;

double pilot_density(struct pilot *pilot)
{
    struct standardisation map = {pilot->mode.mvt.centre, pilot->mode.mvt.metric.scales};
    double density = density_under(pilot->workspace, map, pilot->x, pilot->gradient);
    return vector_finite(pilot->dimension, pilot->gradient) ? density : -INFINITY;
}

double pilot_climb(struct pilot *pilot)
{
    mode_settle(&pilot->climber, &pilot->mode);
    return pilot->mode.height;
}

double pilot_log_volume(const struct pilot *pilot)
{
    const double *scales = pilot->mode.mvt.metric.scales;
    double sum = 0;
    for (size_t i = 0; i < pilot->n_leading; i++)
        sum += scales[i] ? log(scales[i]) : 0;
    return sum;
}

struct station pilot_station(struct arena *arena, const struct pilot *pilot)
{
    return (struct station){
        {mvt_copy(arena, &pilot->mode.mvt), pilot->mode.height, false},
        COPY(arena, double, pilot->written->graph.start, pilot->written->graph.n_values)};
}

static void move_to(struct pilot *pilot, const struct mode *mode)
{
    vector_copy(pilot->dimension, mode->mvt.centre, pilot->mode.mvt.centre);
    vector_copy(pilot->dimension, mode->mvt.metric.scales, pilot->mode.mvt.metric.scales);
    pilot->mode.height = mode->height;
}

void pilot_return(struct pilot *pilot, const struct station *station)
{
    move_to(pilot, &station->mode);
    vector_copy(pilot->written->graph.n_values, station->slots, pilot->written->graph.start);
    vector_copy(pilot->written->graph.n_values, station->slots, pilot->workspace->slots);
}

static void start_part(struct pilot *pilot, const struct part *part, double *centre, double *spread)
{
    struct runner *runner = &pilot->workspace->runners[part - pilot->written->parts];
    for (size_t k = 0; k < part->stage.count; k++) {
        if (k % BLOCK == 0)
            runner_forward(runner, pilot->workspace->slots, k);
        double median = free_quantile(runner, k % BLOCK, 0.5);
        double width =
            fabs(free_quantile(runner, k % BLOCK, 0.75) - free_quantile(runner, k % BLOCK, 0.25));
        if (isfinite(width + median) && (width < VAGUE_WIDTH || !is_bounded(part))) {
            pilot->workspace->slots[part->z_slot + k] = centre[part->first_coordinate + k] = median;
            spread[part->first_coordinate + k] =
                part->block->stepped ? width : fmin(width, USUAL_SPREAD);
        }
    }
}

/* Pseudo-likelihoods begin at the priors, and so need nothing. */
static void start_at_priors(struct pilot *pilot, double *centre, double *spread)
{
    const struct written *written = pilot->written;
    for (size_t k = 0; k < written->n_parts; k++) {
        const struct part *part = &written->parts[k];
        if (part->kind == PART_PARAMETER && !part->pseudo_likelihood && part->stage.dist)
            start_part(pilot, part, centre, spread);
        if (part->stage.stores)
            runner_store(&pilot->workspace->runners[k], pilot->workspace->slots, 0);
    }
    if (written->plan.latent && plan_move(&pilot->workspace->planned))
        coefficients_whiten(pilot->workspace, centre);
}

/* Move to a point that has a density, trying spreads that are ever further from the usual. The
 * centre itself is often a saddle. */
static bool find_density(struct pilot *pilot)
{
    const struct target *target = &pilot->written->model.target;
    struct random random = random_stream(0, 0);
    vector_copy(pilot->n_leading, target->spread, pilot->mode.mvt.metric.scales);
    vector_scale(pilot->n_leading, 0.5, pilot->mode.mvt.metric.scales);
    for (int trial = 0; trial < MOST_TRIALS; trial++) {
        double spread = trial ? pow(1.1, trial % 2 ? trial / 2 : -trial / 2) : 0.01;
        target_scatter(target, spread, &random, pilot->mode.mvt.centre);
        if (isfinite(pilot_density(pilot)))
            return true;
    }
    return false;
}

/* From a prior's median of 20 for a shape, say, the density is too steep to climb. So each bounded
 * number first takes strides on its log, for as long as they gain a great deal. */
static void leave_cliffs(struct pilot *pilot)
{
    const double great_gain = 100;
    const struct written *written = pilot->written;
    double height = pilot_density(pilot);
    for (const struct part *part = written->parts; part < written->parts + written->n_parts;
         part++) {
        if (part->kind != PART_PARAMETER || part->first_coordinate >= pilot->n_leading ||
            !is_bounded(part))
            continue;
        double *x = &pilot->mode.mvt.centre[part->first_coordinate];
        for (int side = -1; side <= 1; side += 2) {
            for (int stride = 0; stride < MOST_STRIDES; stride++) {
                *x += side;
                double next = pilot_density(pilot);
                if (!(next > height + great_gain)) {
                    *x -= side;
                    break;
                }
                height = next;
            }
        }
    }
}

/* Move to the mode with the most mass, so that the pseudo-likelihoods are fitted there. */
static void explore(struct pilot *pilot, size_t budget)
{
    struct arena *scratch = arena_new();
    struct random random = random_stream(0, 1);
    struct mode_search search =
        mode_search_new(scratch, &pilot->written->model.target, RANK_BY_MASS);
    mode_search_climb(&search, pilot->mode.mvt.centre, &pilot->mode.mvt.metric);
    mode_search_widely(&search, budget, &random);
    if (search.count)
        move_to(pilot, search.modes);
    arena_free(scratch);
}

static bool has_pseudo_likelihoods(const struct written *written)
{
    for (size_t i = 0; i < written->n_parts; i++)
        if (written->parts[i].pseudo_likelihood)
            return true;
    return false;
}

static bool settle_plan(struct pilot *pilot, struct station *start)
{
    struct written *written = pilot->written;
    written->misplanned = !pilot_settle(pilot);
    if (!written->misplanned &&
        (written->plan.data_side = spikes_find(written->arena, &written->plan, &written->graph))) {
        written->model.target.n_unscaled = written->n_scalars + written->plan.n_population;
        written->model.target.n_coupled = 0;
        pilot_replan(pilot);
    }
    if (!written->misplanned && (has_rugged_family(written) || written->plan.data_side)) {
        explore(pilot, PILOT_BUDGET);
        written->misplanned = !pilot_settle(pilot);
    }
    vector_fill(written->n_whitened, 0, start->mode.mvt.centre + written->n_scalars);
    vector_copy(written->graph.n_values, written->graph.start, start->slots);
    return !written->misplanned;
}

static bool search(struct pilot *pilot, struct arena *scratch, struct status *status)
{
    const struct target *target = &pilot->written->model.target;
    if (!find_density(pilot)) {
        if ((pilot->written->misplanned = pilot->written->plan.latent))
            return true;
        explore(pilot, mode_search_budget(target));
        if (!isfinite(pilot_density(pilot))) {
            vector_copy(pilot->dimension, target->centre, pilot->mode.mvt.centre);
            return true; /* the user may yet know where to start */
        }
    }
    leave_cliffs(pilot);
    struct station start = pilot_station(scratch, pilot);
    pilot_climb(pilot);
    if (pilot->written->plan.latent && !settle_plan(pilot, &start))
        return true;
    if (has_pseudo_likelihoods(pilot->written)) {
        pilot_refit(pilot);
        explore(pilot, PILOT_BUDGET);
        for (int i = 1; i < N_REFITS; i++)
            pilot_refit(pilot);
    }
    struct station end = pilot_station(scratch, pilot);
    pilot_blur(scratch, pilot, &start);
    return pilot_check_spike(pilot, &start, &end, status) && pilot_check_proper(pilot, status);
}

static bool follow(struct pilot *pilot, const double *guide, struct status *status)
{
    if (!written_methods.locate(pilot->workspace, guide, pilot->mode.mvt.centre, status))
        return false;
    struct target first = pilot->written->model.target;
    first.n_unscaled = MIN(first.n_unscaled, MOST_SIMPLEX); /* each costs a few densities */
    pilot->climber.target = &first;
    if (isfinite(pilot->mode.height = pilot_density(pilot)))
        mode_scale(&pilot->climber, &pilot->mode);
    pilot->climber.target = &pilot->written->model.target;
    return true;
}

/* Make the mode the origin of the target's coordinates, and its scales their units. */
static void adopt(const struct pilot *pilot, double *centre, double *spread)
{
    struct written *written = pilot->written;
    size_t d = pilot->dimension, first_stepped = d - written->model.target.n_stepped;
    const double *scales = pilot->mode.mvt.metric.scales;
    vector_copy(d, pilot->mode.mvt.centre, written->affine.origin);
    vector_copy(d, scales, written->affine.unit);
    written->log_units = vector_sum_logs(d, scales);
    vector_fill(d, 0, centre);
    for (size_t i = 0; i < d; i++)
        spread[i] = i >= first_stepped       ? fmax(spread[i] / scales[i], USUAL_SPREAD)
                    : i < written->n_scalars ? USUAL_SPREAD
                                             : 1;
    if (written->plan.latent)
        vector_fill(written->plan.n_population,
                    plan_population_spread(&written->plan, &written->graph),
                    spread + written->n_scalars);
}

bool pilot_run(struct written *written, const double *guide, struct status *status)
{
    struct arena *scratch = arena_new();
    struct target *target = &written->model.target;
    size_t d = target->dimension;
    written->affine =
        (struct standardisation){NEW(written->arena, double, d), NEW(written->arena, double, d)};
    double *centre = NEW(written->arena, double, d), *spread = NEW(written->arena, double, d);
    vector_fill(d, 1, written->affine.unit);
    vector_fill(d, 1, spread);
    vector_fill(written->n_scalars, USUAL_SPREAD, spread);
    target->centre = centre;
    target->spread = spread;
    struct written_workspace *workspace = written_workspace_new(written, scratch);
    struct pilot pilot = {scratch,
                          written,
                          workspace,
                          d,
                          written->n_scalars,
                          climber_new(scratch, target, workspace),
                          {.mvt = mvt_new(scratch, d, centre)},
                          NO_SLOT,
                          arena_vector(scratch, d),
                          arena_vector(scratch, d)};
    if (!guide)
        start_at_priors(&pilot, centre, spread);
    bool done = guide ? follow(&pilot, guide, status) : search(&pilot, scratch, status);
    adopt(&pilot, centre, spread);
    arena_free(scratch);
    return done;
}
