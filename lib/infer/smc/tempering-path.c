#include "infer/smc/tempering-path.h"

#include "infer/mode/laplace.h"
#include "infer/smc/importance.h"
#include "infer/transform/tempered.h"
#include "num/vector.h"

#include <math.h>
#include <string.h>

enum { TRIAL_DRAWS = 1000, MOST_MATCHES = 3 };

struct mvt_mixture origin_fit(struct arena *arena, const struct target *target, size_t threads,
                              struct random *random)
{
    struct mode_set modes = laplace_modes(arena, target, RANK_BY_MASS, random);
    struct mvt_mixture tried = modes_mvt_mixture(arena, &modes, mvt_heavy_df(target->dimension)),
                       best = tried;
    double best_ess = 0;
    for (int round = 0; tried.count && round <= MOST_MATCHES; round++) {
        struct proposals trial = {arena, target, tried, .threads = threads};
        proposals_draw(&trial, TRIAL_DRAWS, random);
        proposals_weigh(&trial, TRIAL_DRAWS);
        struct weighing weighing = proposals_judge(&trial);
        if (weighing.ess <= best_ess)
            break;
        best = tried;
        best_ess = weighing.ess;
        struct mvt *matched = NEW(arena, struct mvt, 1);
        bool promising =
            best_ess < 0.7 * TRIAL_DRAWS && proposals_match(&trial, &weighing, matched);
        tried = (struct mvt_mixture){promising, .mvts = matched};
    }
    return best;
}

static double ratio_of(double whole, double base)
{
    return isfinite(whole + base) ? whole - base : -INFINITY;
}

static void visit(struct tempering_path *tempering_path, const double *x)
{
    const struct origin *origin = tempering_path->origin;
    const struct target *target = origin->target;
    if (tempering_path->remembers &&
        memcmp(x, tempering_path->x, target->dimension * sizeof *x) == 0)
        return;
    vector_copy(target->dimension, x, tempering_path->x);
    tempering_path->remembers = true;
    tempering_path->whole =
        target->log_density(tempering_path->workspace, x, tempering_path->whole_gradient);
    tempering_path->base =
        origin->mixture.count ? mvt_mixture_log_density_with_gradient(&origin->mixture, x,
                                                                      tempering_path->base_gradient,
                                                                      tempering_path->scratch)
                              : target->batch_density(tempering_path->workspace, NO_ROWS, x,
                                                      tempering_path->base_gradient);
}

static double log_density(void *workspace, const double *x, double *gradient)
{
    struct tempering_path *tempering_path = workspace;
    size_t d = tempering_path->target.dimension;
    visit(tempering_path, x);
    vector_copy(d, tempering_path->whole_gradient, gradient);
    return tempered_mvt_mixture(d, tempering_path->power, tempering_path->base,
                                tempering_path->base_gradient, tempering_path->whole, gradient);
}

double tempering_path_log_ratio(void *workspace, const double *x, double *gradient)
{
    struct tempering_path *tempering_path = workspace;
    visit(tempering_path, x);
    if (gradient)
        vector_add_scaled(tempering_path->target.dimension, tempering_path->whole_gradient, -1,
                          tempering_path->base_gradient, gradient);
    return ratio_of(tempering_path->whole, tempering_path->base);
}

double tempering_path_draw(struct tempering_path *tempering_path, struct random *random, double *x)
{
    const struct origin *origin = tempering_path->origin;
    const struct target *target = origin->target;
    double base, *unused = tempering_path->scratch;
    if (origin->mixture.count) {
        base = mvt_mixture_draw(&origin->mixture, random, x, tempering_path->scratch);
    } else if (origin->draw(tempering_path->drawer, random, x)) {
        base = target->batch_density(tempering_path->workspace, NO_ROWS, x, unused);
    } else {
        vector_copy(target->dimension, target->centre, x);
        return -INFINITY;
    }
    struct batch all = {.value_only = true};
    return ratio_of(target->batch_density
                        ? target->batch_density(tempering_path->workspace, all, x, unused)
                        : target->log_density(tempering_path->workspace, x, unused),
                    base);
}

struct tempering_path *tempering_path_new(struct arena *arena, const struct origin *origin)
{
    const struct target *target = origin->target;
    size_t d = target->dimension;
    struct tempering_path *tempering_path = NEW(arena, struct tempering_path, 1);
    *tempering_path = (struct tempering_path){
        .target = {.dimension = d, .log_density = log_density},
        .origin = origin,
        .workspace = target->workspace_new(target->model, arena),
        .drawer = origin->mixture.count ? NULL : origin->drawer_new(origin->context, arena),
        .x = arena_vector(arena, d),
        .base_gradient = arena_vector(arena, d),
        .whole_gradient = arena_vector(arena, d),
        .scratch = arena_vector(arena, d)};
    return tempering_path;
}
