#include "infer/smc/tempering-path.h"

#include "infer/mode/laplace.h"
#include "infer/smc/importance.h"
#include "infer/transform/tempered.h"
#include "num/vector.h"

#include <math.h>
#include <string.h>

enum { TRIAL_DRAWS = 1000, MOST_MATCHES = 3 };

struct blend origin_fit(struct arena *arena, const struct target *target, size_t threads,
                        struct random *random)
{
    struct mode_set modes = laplace_modes(arena, target, RANK_BY_MASS, random);
    struct blend tried = modes_blend(arena, &modes, bell_heavy_df(target->dimension)), best = tried;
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
        struct bell *matched = NEW(arena, struct bell, 1);
        bool promising =
            best_ess < 0.7 * TRIAL_DRAWS && proposals_match(&trial, &weighing, matched);
        tried = (struct blend){promising, matched};
    }
    return best;
}

static double ratio_of(double whole, double base)
{
    return isfinite(whole + base) ? whole - base : -INFINITY;
}

static void visit(struct ladder *ladder, const double *x)
{
    const struct origin *origin = ladder->origin;
    const struct target *target = origin->target;
    if (ladder->remembers && memcmp(x, ladder->x, target->dimension * sizeof *x) == 0)
        return;
    vector_copy(target->dimension, x, ladder->x);
    ladder->remembers = true;
    ladder->whole = target->log_density(ladder->workspace, x, ladder->whole_gradient);
    ladder->base =
        origin->mixture.count
            ? blend_log_density_with_gradient(&origin->mixture, x, ladder->base_gradient,
                                              ladder->scratch)
            : target->batch_density(ladder->workspace, NO_ROWS, x, ladder->base_gradient);
}

static double log_density(void *workspace, const double *x, double *gradient)
{
    struct ladder *ladder = workspace;
    size_t d = ladder->target.dimension;
    visit(ladder, x);
    vector_copy(d, ladder->whole_gradient, gradient);
    return tempered_blend(d, ladder->power, ladder->base, ladder->base_gradient, ladder->whole,
                          gradient);
}

double ladder_log_ratio(void *workspace, const double *x, double *gradient)
{
    struct ladder *ladder = workspace;
    visit(ladder, x);
    if (gradient)
        vector_add_scaled(ladder->target.dimension, ladder->whole_gradient, -1,
                          ladder->base_gradient, gradient);
    return ratio_of(ladder->whole, ladder->base);
}

double ladder_draw(struct ladder *ladder, struct random *random, double *x)
{
    const struct origin *origin = ladder->origin;
    const struct target *target = origin->target;
    double base, *unused = ladder->scratch;
    if (origin->mixture.count) {
        base = blend_draw(&origin->mixture, random, x, ladder->scratch);
    } else if (origin->draw(ladder->drawer, random, x)) {
        base = target->batch_density(ladder->workspace, NO_ROWS, x, unused);
    } else {
        vector_copy(target->dimension, target->centre, x);
        return -INFINITY;
    }
    struct batch all = {.value_only = true};
    return ratio_of(target->batch_density ? target->batch_density(ladder->workspace, all, x, unused)
                                          : target->log_density(ladder->workspace, x, unused),
                    base);
}

struct ladder *ladder_new(struct arena *arena, const struct origin *origin)
{
    const struct target *target = origin->target;
    size_t d = target->dimension;
    struct ladder *ladder = NEW(arena, struct ladder, 1);
    *ladder = (struct ladder){
        .target = {.dimension = d, .log_density = log_density},
        .origin = origin,
        .workspace = target->workspace_new(target->model, arena),
        .drawer = origin->mixture.count ? NULL : origin->drawer_new(origin->context, arena),
        .x = arena_vector(arena, d),
        .base_gradient = arena_vector(arena, d),
        .whole_gradient = arena_vector(arena, d),
        .scratch = arena_vector(arena, d)};
    return ladder;
}
