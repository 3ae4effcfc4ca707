#include "plan/search.h"

#include "infer/mode/blur.h"

#include "infer/mode/search.h"
#include "num/special.h"
#include "num/transform.h"
#include "num/vector.h"
#include "plan/spikes.h"

enum { N_REFITS = 3, MOST_TRIALS = 200, MOST_STRIDES = 10, MOST_STEPS = 300, MOST_SCALED = 500 };

/* A prior whose quartiles are further apart on a log scale says nothing of where to start. */
static const double VAGUE_WIDTH = 5, USUAL_SPREAD = 2;

/* Nor does one whose median is about the least double, where the quartiles are too. */
static const double UNDERFLOWING = 700;

double pilot_density(struct pilot *pilot)
{
    const struct mvt *mvt = &pilot->mode.mvt;
    size_t d = pilot->dimension;
    double *x = pilot->climber.x;
    vector_multiply(d, mvt->metric.scales, pilot->x, x);
    vector_axpy(d, 1, mvt->centre, x);
    double density = plan_log_density(pilot->work, x, pilot->gradient);
    vector_multiply(d, pilot->gradient, mvt->metric.scales, pilot->gradient);
    return vector_finite(d, pilot->gradient) ? density : -INFINITY;
}

double pilot_climb(struct pilot *pilot)
{
    struct mode *mode = &pilot->mode;
    const struct climb closely = {&mode->mvt.metric, 1e-5, MOST_STEPS, NULL, NULL};
    if (pilot->guessed)
        mode->height = climber_climb(&pilot->climber, &closely, mode->mvt.centre).value;
    else
        mode_settle(&pilot->climber, mode);
    return mode->height;
}

double pilot_log_volume(const struct pilot *pilot)
{
    const double *scales = pilot->mode.mvt.metric.scales;
    double sum = 0;
    for (size_t i = 0; i < pilot->plan->n_scalars; i++)
        sum += scales[i] ? log(scales[i]) : 0;
    return sum;
}

struct station pilot_station(struct arena *arena, const struct pilot *pilot)
{
    return (struct station){{mvt_copy(arena, &pilot->mode.mvt), pilot->mode.height, false},
                            COPY(arena, double, pilot->graph->start, pilot->graph->n_values)};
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
    vector_copy(pilot->graph->n_values, station->values, pilot->graph->start);
    vector_copy(pilot->graph->n_values, station->values, pilot->work->state.values);
}

/* Pseudo-likelihoods begin at the priors, and so need nothing. */
static double starting_value(void *context, const struct op *op, size_t item,
                             const struct item_prior *prior)
{
    const struct pilot *pilot = context;
    if (op->unit)
        return unconstrain(pilot->work->state.values[op->first + item], prior->range.lower,
                           prior->range.upper);
    if (op->pseudo_likelihood || !prior->dist)
        return NAN;
    double median = free_quantile(prior, 0.5),
           width = fabs(free_quantile(prior, 0.75) - free_quantile(prior, 0.25));
    if (!isfinite(width + median) ||
        (op_is_bounded(op) && (width >= VAGUE_WIDTH || fabs(median) > UNDERFLOWING)))
        return NAN;
    pilot->plan->spread[op->z + item] =
        op->coordinates == COORDINATES_STEPPED ? width : fmin(width, USUAL_SPREAD);
    return median;
}

static void start_coordinates(struct pilot *pilot)
{
    struct plan *plan = pilot->plan;
    size_t n = pilot->graph->n_values;
    plan->origin = arena_vector(pilot->graph->arena, n);
    plan->unit = arena_vector(pilot->graph->arena, n);
    plan->spread = arena_vector(pilot->graph->arena, n);
    vector_fill(n, 1, plan->unit);
    vector_fill(n, 1, plan->spread);
    pilot->guessed = true;
    plan->has_other_coordinates = false;
    EACH_OP(op, pilot->graph) {
        if (op->type == &coefficients_op)
            break;
        if (op->coordinates == COORDINATES_SCALAR) {
            plan->unit[op->z] = op->unit ? op->unit : 1;
            plan->spread[op->z] = USUAL_SPREAD;
        }
        pilot->guessed &= !op->coordinates || op->unit;
        plan->has_other_coordinates |= op->coordinates != COORDINATES_NONE;
        op_place(op, &pilot->work->state, starting_value, pilot);
    }
}

static struct pilot pilot_new(struct plan *plan)
{
    struct pilot pilot = {arena_new(), arena_new(), plan, plan->graph, .spiking = NONE};
    struct target *target = plan->target;
    plan->average = NULL;
    pilot.work = plan_state_new(pilot.arena, plan);
    start_coordinates(&pilot);
    pilot_linearise(&pilot);
    plan_describe(plan);
    size_t d = pilot.dimension = target->dimension;
    pilot.climber = climber_new(pilot.arena, target, pilot.work);
    if (plan->latent && is_saturated(plan->graph))
        pilot.climber = climber_blurred(pilot.arena, &pilot.climber);
    pilot.mode.mvt = mvt_new(pilot.arena, d, target->centre);
    pilot.x = arena_vector(pilot.arena, d);
    pilot.gradient = arena_vector(pilot.arena, d);
    return pilot;
}

static void pilot_end(const struct pilot *pilot)
{
    arena_adopt(pilot->graph->arena, pilot->plan_arena);
    arena_free(pilot->arena);
}

/* Move to a point that has a density, trying spreads that are ever further from the usual. The
 * centre itself is often a saddle. */
static bool find_density(struct pilot *pilot)
{
    const struct target *target = pilot->plan->target;
    struct random random = random_stream(0, 0);
    vector_copy(pilot->plan->n_scalars, target->spread, pilot->mode.mvt.metric.scales);
    vector_scale(pilot->plan->n_scalars, 0.5, pilot->mode.mvt.metric.scales);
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
    double height = pilot_density(pilot);
    EACH_OP(op, pilot->graph) {
        if (op->coordinates != COORDINATES_SCALAR || !op_is_bounded(op))
            continue;
        double *x = &pilot->mode.mvt.centre[op->coordinate];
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

/* Move to the mode with the most mass, if there are at least so many, and say whether it did. */
static bool explore(struct pilot *pilot, size_t budget, size_t least_count)
{
    struct arena *scratch = arena_new();
    struct random random = random_stream(0, 1);
    struct mode_search search = mode_search_new(scratch, pilot->plan->target, RANK_BY_MASS);
    mode_search_climb(&search, pilot->mode.mvt.centre, &pilot->mode.mvt.metric);
    mode_search_widely(&search, budget, &random);
    bool moves = search.count >= least_count;
    if (moves && pilot->guessed)
        vector_copy(pilot->dimension, search.modes->mvt.centre, pilot->mode.mvt.centre);
    else if (moves)
        move_to(pilot, search.modes);
    arena_free(scratch);
    return moves;
}

static void offer_guesses(const struct pilot *pilot)
{
    struct plan *plan = pilot->plan;
    bool has_ideas = !pilot->guessed || plan_is_rugged(plan) || plan->data_side;
    plan->target->guesser = (struct guesser){plan, has_ideas ? plan_guess : NULL};
}

/* A latent Gaussian suits only the mode that it was built at, so start again from any with more
 * mass. */
static enum pilot_outcome settle_at_best(struct pilot *pilot)
{
    struct plan *plan = pilot->plan;
    enum pilot_outcome outcome = pilot_settle(pilot);
    if (outcome == PILOT_FOUND && !pilot->graph->likelihood_precision &&
        (plan->data_side = spikes_find(plan)))
        pilot_replan(pilot);
    if (outcome != PILOT_FOUND || !(plan_is_rugged(plan) || plan->data_side))
        return outcome;
    plan_describe(plan);
    offer_guesses(pilot);
    if (!explore(pilot, PILOT_BUDGET, 2))
        return outcome;
    pilot_replan(pilot);
    return pilot_settle(pilot);
}

static bool has_pseudo_likelihoods(const struct pilot *pilot)
{
    EACH_OP(op, pilot->graph)
        if (op->pseudo_likelihood)
            return true;
    return false;
}

static enum pilot_outcome search_from_priors(struct pilot *pilot, struct status *status)
{
    const struct plan *plan = pilot->plan;
    if (!find_density(pilot)) {
        if (plan->latent)
            return PILOT_NO_DENSITY;
        explore(pilot, mode_search_budget(plan->target), 1);
        if (!isfinite(pilot_density(pilot))) {
            vector_copy(pilot->dimension, plan->target->centre, pilot->mode.mvt.centre);
            return PILOT_FOUND; /* the user may yet know where to start */
        }
    }
    leave_cliffs(pilot);
    struct station start = pilot_station(pilot->arena, pilot);
    if (plan->latent) {
        enum pilot_outcome outcome = settle_at_best(pilot);
        if (outcome != PILOT_FOUND)
            return outcome;
        vector_fill(latent_gaussian_dimension(plan->latent), 0,
                    start.mode.mvt.centre + plan->n_scalars);
        vector_copy(pilot->graph->n_values, pilot->graph->start, start.values);
    } else {
        pilot_climb(pilot);
    }
    if (has_pseudo_likelihoods(pilot)) {
        pilot_refit(pilot);
        explore(pilot, PILOT_BUDGET, 1);
        for (int i = 1; i < N_REFITS; i++)
            pilot_refit(pilot);
    }
    struct station end = pilot_station(pilot->arena, pilot);
    pilot_blur(pilot->arena, pilot, &start);
    return pilot_check_spike(pilot, &start, &end, status) ? PILOT_FOUND : PILOT_REFUSED;
}

static enum pilot_outcome search(struct pilot *pilot, struct status *status)
{
    enum pilot_outcome outcome =
        pilot->guessed ? settle_at_best(pilot) : search_from_priors(pilot, status);
    double height = outcome == PILOT_FOUND ? pilot_density(pilot) : NAN;
    if (!isfinite(height))
        return outcome;
    if (pilot->plan->latent)
        pilot->plan->log_mass =
            height + (double)latent_gaussian_dimension(pilot->plan->latent) * LOG_SQRT_2PI;
    return pilot_check_proper(pilot, status) ? PILOT_FOUND : PILOT_REFUSED;
}

static enum pilot_outcome take_guide(struct pilot *pilot, const double *guide,
                                     struct status *status)
{
    if (!plan_locate_row(pilot->work, guide, pilot->mode.mvt.centre, status))
        return PILOT_REFUSED;
    struct target first = *pilot->plan->target;
    first.n_unscaled = MIN(first.n_unscaled, MOST_SCALED); /* each costs a few densities */
    pilot->climber.target = &first;
    if (isfinite(pilot->mode.height = pilot_density(pilot)))
        mode_scale(&pilot->climber, &pilot->mode);
    pilot->climber.target = pilot->plan->target;
    return PILOT_FOUND;
}

/* Make the mode the origin of the target's coordinates, and its scales their units. */
static void adopt(struct pilot *pilot, enum plan_kind kind)
{
    struct plan *plan = pilot->plan;
    const struct graph *graph = pilot->graph;
    const double *scales = pilot->mode.mvt.metric.scales;
    plan_set(pilot->work, pilot->mode.mvt.centre, NULL);
    bool replans = plan->latent && kind != plan->kind;
    plan->kind = kind;
    if (replans) {
        plan->latent = NULL;
        pilot_linearise(pilot);
    }
    vector_copy(graph->n_values, pilot->work->state.values, graph->start);
    vector_copy(graph->n_values, graph->start, plan->origin);
    EACH_OP(op, graph) {
        if (!op->coordinates || (replans && op->coordinates == COORDINATES_WHITENED))
            continue;
        for (size_t i = 0, z = op->z; i < op->count; i++, z++) {
            plan->unit[z] *= scales[op->coordinate + i];
            plan->spread[z] = op->coordinates == COORDINATES_STEPPED
                                  ? fmax(plan->spread[z] / plan->unit[z], USUAL_SPREAD)
                              : op->coordinates == COORDINATES_SCALAR ? USUAL_SPREAD
                                                                      : 1;
        }
    }
    plan_describe(plan);
    plan->target->row_cost = 1 + pilot->work->state.work / (double)MAX(plan->target->n_rows, 1);
}

enum pilot_outcome pilot_run(struct plan *plan, const double *guide, struct status *status)
{
    /* The plain form's own mode inflates the scales of non-centred effects, so every kind of plan
     * borrows the collapsed one's. */
    enum plan_kind kind = plan->kind;
    if (graph_find_op(plan->graph, &coefficients_op))
        plan->kind = PLAN_COLLAPSED;
    if (kind == PLAN_COLLAPSED && graph_find_op(plan->graph, &coefficients_op))
        plan->quadrature = quadrature_find(plan->graph);
    struct pilot pilot = pilot_new(plan);
    offer_guesses(&pilot);
    enum pilot_outcome outcome = PILOT_REFUSED;
    if (!pilot.dimension)
        status_set(status, STATUS_FAILED,
                   "the model has no parameters but constants, so there is nothing to sample");
    else
        outcome = guide ? take_guide(&pilot, guide, status) : search(&pilot, status);
    if (outcome == PILOT_FOUND && kind == PLAN_COLLAPSED && !guide)
        pilot_average(&pilot);
    if (outcome == PILOT_FOUND)
        adopt(&pilot, kind);
    pilot_end(&pilot);
    return outcome;
}

enum pilot_outcome pilot_follow(struct plan *plan)
{
    struct pilot pilot = pilot_new(plan);
    enum pilot_outcome outcome = pilot_settle(&pilot);
    pilot_end(&pilot);
    return outcome;
}

void pilot_recentre(struct plan *plan)
{
    struct pilot pilot = pilot_new(plan);
    adopt(&pilot, plan->kind);
    pilot_end(&pilot);
}
