/* Finds where the posterior is and how wide, so that its coordinates can be made nearly standard
 * normal. Nothing found here changes the posterior. */
#include "model/written/pilot.h"

#include "num/optimize.h"
#include "num/transform.h"
#include "num/vector.h"

enum { MOST_ROUNDS = 12, N_REFITS = 3, N_STARTS = 4, MOST_TRIALS = 200 };

static double evaluate(void *context, const double *x, double *gradient)
{
    struct pilot *pilot = context;
    double density = density_under(pilot->workspace, pilot->map, x, gradient);
    if (pilot->held != NO_SLOT)
        gradient[pilot->held] = 0;
    return density;
}

double pilot_density(struct pilot *pilot)
{
    double density = evaluate(pilot, pilot->x, pilot->gradient);
    return vector_finite(pilot->dimension, pilot->gradient) ? density : -INFINITY;
}

/* Make a unit the distance at which curvature takes a half from the log density; or where there is
 * none to be seen, at which that falls by a half on its steeper side. */
static void rescale(struct pilot *pilot, size_t i, double top)
{
    double *unit = &pilot->map.unit[i];
    for (int trial = 0; trial < 20; trial++) {
        double fall = -INFINITY, bend = 0;
        for (int side = -1; side <= 1; side += 2) {
            pilot->x[i] = side;
            fall = fmax(fall, top - evaluate(pilot, pilot->x, pilot->gradient));
            bend -= side * pilot->gradient[i] / 4;
        }
        pilot->x[i] = 0;
        fall = bend > 0 && isfinite(fall + bend) ? bend : fall;
        *unit *= fall > 0 ? fmin(fmax(sqrt(0.5 / fall), 0.05), 20) : 20;
        if (fall > 0.2 && fall < 1.2)
            return;
    }
}

double pilot_climb(struct pilot *pilot)
{
    struct objective objective = {pilot->dimension, evaluate, pilot};
    double top = pilot_density(pilot), gain = INFINITY;
    for (int round = 0; isfinite(top) && gain > 0.05 && round < MOST_ROUNDS; round++) {
        for (size_t i = 0; i < pilot->n_leading; i++)
            if (i != pilot->held)
                rescale(pilot, i, top);
        gain = maximize(&objective, pilot->x, 1e-3, 60).value - top;
        top += gain;
        for (size_t i = 0; i < pilot->dimension; i++)
            pilot->map.origin[i] += pilot->map.unit[i] * pilot->x[i];
        vector_fill(pilot->dimension, 0, pilot->x);
    }
    return top;
}

/* Start each leading coordinate at its prior's median; but a vague prior on a log scale may have
 * that far from anything likely. */
static void start_at_priors(struct pilot *pilot, double *spread)
{
    const struct written *written = pilot->written;
    for (size_t k = 0; k < written->n_parts; k++) {
        const struct part *part = &written->parts[k];
        const struct stage *stage = &part->stage;
        struct runner *runner = &pilot->workspace->runners[k];
        size_t i = part->first_coordinate;
        if (part->kind == PART_PARAMETER && !part->stand_in && stage->dist &&
            stage->dist != &dist_logit_beta && stage->count == 1) {
            runner_forward(runner, pilot->workspace->slots, 0);
            struct law law = runner_law(runner, 0);
            double lower = runner_result(runner, RESULT_FLOOR, 0),
                   upper = runner_result(runner, RESULT_CEILING, 0), u[3];
            for (size_t q = 0; q < LENGTH(u); q++)
                u[q] = unconstrain(dist_truncated_quantile(stage->dist, (double)(q + 1) / 4,
                                                           law.range, law.arguments),
                                   lower, upper);
            double width = fabs(u[2] - u[0]);
            if (isfinite(width) && (width < 5 || (isinf(lower) && isinf(upper)))) {
                pilot->workspace->slots[part->z_slot] = pilot->map.origin[i] = u[1];
                spread[i] = fmin(width, 2);
            }
        }
        if (stage->stores)
            runner_store(runner, pilot->workspace->slots, 0);
    }
}

/* Move to a random point that has a density, trying spreads that are ever further from the usual.
 */
static bool scatter(struct pilot *pilot, const double *centre, const double *spread,
                    struct random *random, double factor)
{
    for (int trial = 0; trial < MOST_TRIALS; trial++) {
        for (size_t i = 0; i < pilot->dimension; i++) {
            double offset = i < pilot->n_leading ? factor * (2 * random_uniform(random) - 1) : 0;
            pilot->map.origin[i] = centre[i] + spread[i] * offset;
            pilot->map.unit[i] = i < pilot->n_leading ? spread[i] / 2 : 1;
        }
        if (isfinite(pilot_density(pilot)))
            return true;
        factor = pow(1.1, trial % 2 ? trial / 2 : -trial / 2);
    }
    return false;
}

struct summits {
    struct arena *arena;
    size_t count, best;
    struct summit {
        struct affine map;
        double top, log_mass;
    } * items;
};

static void add_summit(struct summits *summits, struct pilot *pilot, double top)
{
    struct summit found = {affine_copy(summits->arena, pilot->dimension, pilot->map), top,
                           top + pilot_log_width(pilot, top)};
    *PUSH(summits->arena, summits->items, summits->count) = found;
    if (found.log_mass > summits->items[summits->best].log_mass + 0.1)
        summits->best = summits->count - 1;
}

static double go_to_best(const struct summits *summits, struct pilot *pilot)
{
    const struct summit *best = &summits->items[summits->best];
    vector_copy(pilot->dimension, best->map.origin, pilot->map.origin);
    vector_copy(pilot->dimension, best->map.unit, pilot->map.unit);
    return best->top;
}

/* The distance to any other mode that matters, so that chains will find both and R-hat will tell.
 */
static void find_reach(const struct summits *summits, struct pilot *pilot, double *reach)
{
    const double negligible = 12;
    const struct summit *best = &summits->items[summits->best];
    vector_fill(pilot->dimension, 0, reach);
    for (const struct summit *s = summits->items; s < summits->items + summits->count; s++) {
        for (size_t i = 0; i < pilot->dimension; i++)
            pilot->map.origin[i] = (s->map.origin[i] + best->map.origin[i]) / 2;
        bool apart = s->log_mass > best->log_mass - negligible &&
                     pilot_density(pilot) < fmin(s->top, best->top) - 1;
        for (size_t i = 0; apart && i < pilot->n_leading; i++)
            if (fabs(s->map.origin[i] - best->map.origin[i]) > fabs(reach[i]))
                reach[i] = s->map.origin[i] - best->map.origin[i];
    }
}

/* Climb from other starts, and stay at the mode with the most mass. */
static double explore(struct pilot *pilot, const double *centre, const double *spread, double top,
                      double *reach)
{
    struct summits summits = {.arena = arena_new()};
    add_summit(&summits, pilot, top);
    for (size_t k = 0; k < N_STARTS; k++) {
        struct random random = random_stream(0, 1 + k / 2); /* starts come in mirrored pairs */
        if (scatter(pilot, centre, spread, &random, k % 2 ? -1 : 1))
            add_summit(&summits, pilot, pilot_climb(pilot));
    }
    for (size_t i = 0; pilot->n_leading < pilot->dimension && i < pilot->written->n_parts; i++) {
        go_to_best(&summits, pilot);
        if (pilot_unpool(pilot, &pilot->written->parts[i]))
            add_summit(&summits, pilot, pilot_climb(pilot));
    }
    find_reach(&summits, pilot, reach);
    top = go_to_best(&summits, pilot);
    arena_free(summits.arena);
    return top;
}

static bool search(struct pilot *pilot, struct arena *scratch, double *reach, struct status *status)
{
    double *spread = NEW(scratch, double, pilot->dimension);
    vector_fill(pilot->dimension, 2, spread);
    start_at_priors(pilot, spread);
    const double *centre = COPY(scratch, double, pilot->map.origin, pilot->dimension);
    struct random random = random_stream(0, 0);
    if (!scatter(pilot, centre, spread, &random, 0)) {
        vector_copy(pilot->dimension, centre, pilot->map.origin);
        return true; /* the user may yet know where to start */
    }
    double top = pilot_refit(pilot, pilot_climb(pilot));
    top = explore(pilot, centre, spread, top, reach);
    for (int i = 1; i < N_REFITS; i++)
        top = pilot_refit(pilot, top);
    if (vector_dot(pilot->dimension, reach, reach) > 0) /* early stand-ins can make false modes */
        explore(pilot, centre, spread, top, reach);
    if (!pilot_check_proper(pilot, status))
        return false;
    if (vector_dot(pilot->dimension, reach, reach) > 0)
        note(status,
             "the posterior seems to have several modes, and draws may miss or misweigh some\n"
             "bdasample -m smc weighs them; to keep one, narrow a prior with T[lower, upper]");
    return true;
}

static bool follow(struct pilot *pilot, const double *guide, struct status *status)
{
    if (!written_methods.locate(pilot->workspace, guide, pilot->x, status))
        return false;
    vector_copy(pilot->dimension, pilot->x, pilot->map.origin);
    vector_fill(pilot->dimension, 0, pilot->x);
    double top = pilot_density(pilot);
    for (size_t i = 0; isfinite(top) && i < MIN(pilot->dimension, MOST_SIMPLEX); i++)
        rescale(pilot, i, top);
    return true;
}

bool pilot_run(struct written *written, const double *guide, struct status *status)
{
    struct arena *scratch = arena_new();
    struct target *target = &written->model.target;
    size_t d = target->dimension;
    written->affine =
        (struct affine){NEW(written->arena, double, d), NEW(written->arena, double, d)};
    vector_fill(d, 1, written->affine.unit);
    struct pilot pilot = {written,
                          written_workspace_new(written, scratch),
                          d,
                          written->n_scalars,
                          written->affine,
                          NO_SLOT,
                          arena_vector(scratch, d),
                          arena_vector(scratch, d)};
    double *centre = NEW(written->arena, double, d), *spread = NEW(written->arena, double, d);
    bool done = guide ? follow(&pilot, guide, status) : search(&pilot, scratch, centre, status);
    for (size_t i = 0; i < d; i++) {
        centre[i] /= 2 * written->affine.unit[i];
        spread[i] = fabs(centre[i]) + (i < written->n_scalars ? 2 : 1);
    }
    target->centre = centre;
    target->spread = spread;
    for (size_t i = 0; i < d; i++)
        written->log_units += log(written->affine.unit[i]);
    arena_free(scratch);
    return done;
}
