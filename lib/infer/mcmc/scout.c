#include "infer/mcmc/scout.h"

#include "infer/mcmc/nuts.h"
#include "infer/smc/amis.h"
#include "num/lbfgs.h"
#include "num/vector.h"

#include <math.h>

enum {
    MOST_CLIMBING_STEPS = 100,
    SETTLING_STEPS = 8,      /* of the fast coordinates, after a change in the slow ones */
    POINTS_BETWEEN = 16,     /* of the fit, between steps of the fast coordinates */
    ESS_PER_DIMENSION = 100, /* of the fit's points */
    WORST_RATIO = 6,         /* of those points to effective ones */
    MOST_TRIES = 8,
    BURN_IN = 10
};

/* Above the first, a try is worth joining to a path, in all but the second share of moves. */
static const double JOINING_ACCEPTANCE = 0.75, LEAST_ALONE = 0.03;

/* The fitted parts are all but normal. A wide one bounds the weights of what they miss. */
static const double FITTED_DF = 30, WIDE_SHARE = 0.04, WIDE_SCALE = 2, WIDE_DF = 4;

/* A chain in the fast coordinates alone, while the fit is made. */
struct fitting {
    struct chain *chain;
    struct proposer *proposer;
    struct surroundings surroundings;
    size_t n_points;
    double log_density; /* of the whole, at the chain's point */
};

/* Returns the log density. */
static double advance(struct chain *chain, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct move move = chain_advance(chain, 1);
        kernel_adapt(chain->kernel, move_ease(&move));
    }
    return chain_show(chain);
}

/* The mode of the slow coordinates given typical values of the others may be many sds from the
 * joint one. Leave them there, with a reparameterisation; NULL if it has no mode. */
static struct reparam *find_centre(struct arena *arena, struct chain *chain)
{
    struct subtarget *fast = chain->subtarget, *slow = subtarget_of_slow(arena, fast->whole);
    size_t d = fast->whole->dimension, n_slow = slow->target.dimension;
    advance(chain, SETTLING_STEPS);
    vector_copy(d, fast->point, slow->point);
    maximize(&(struct objective){n_slow, slow->target.log_density, slow}, fast->point, 0.01,
             MOST_CLIMBING_STEPS);
    kernel_evaluate(chain->kernel, &chain->position);
    advance(chain, SETTLING_STEPS);
    vector_copy(d, fast->point, slow->point);
    struct reparam *reparam = reparam_new(arena, &slow->target, slow, fast->point, METRIC_AUTO);
    reparam_to_target(reparam, arena_vector(arena, n_slow), fast->point);
    kernel_evaluate(chain->kernel, &chain->position);
    return reparam_has_mode(reparam) ? reparam : NULL;
}

/* The ratio of the joint density to that at the centre. Over the fast coordinates as they are at
 * the centre, its mean is the ratio of the marginals. */
static double estimate_marginal(void *context, const double *y, double *kept)
{
    (void)kept;
    struct fitting *fitting = context;
    if (fitting->n_points++ % POINTS_BETWEEN == 0) {
        if (fitting->surroundings.stir) {
            chain_show(fitting->chain);
            fitting->surroundings.stir(fitting->surroundings.context, fitting->chain->subtarget);
            chain_take_point(fitting->chain);
        }
        fitting->log_density = advance(fitting->chain, 1);
    }
    return proposer_evaluate(fitting->proposer, y) - fitting->log_density;
}

static void *as_workspace(const void *fitting, struct arena *arena)
{
    (void)arena;
    return (void *)fitting;
}

static bool fit_mixture(struct arena *arena, struct fitting fitting)
{
    size_t d = fitting.chain->subtarget->first;
    struct target marginal = {d, .centre = arena_vector(arena, d), .model = &fitting,
                              .workspace_new = as_workspace};
    struct mode_set start = modes_at_centre(arena, &marginal);
    struct amis_job job = {&marginal,       estimate_marginal,
                           .modes = &start, .wanted_ess = (double)(ESS_PER_DIMENSION * (d + 1)),
                           .threads = 1,    .worst_ratio = WORST_RATIO};
    struct mvt_mixture rough;
    struct mvt_evidence evidence;
    if (!amis_fit(arena, &job, fitting.chain->random, &rough, &evidence))
        return false;
    struct mvt_mixture close = mvt_regress(arena, &rough, rough.count + 1, FITTED_DF, &evidence);
    struct mvt *mvts = NEW(arena, struct mvt, close.count + 1), *wide = mvts + close.count;
    for (size_t k = 0; k < close.count; k++) {
        mvts[k] = close.mvts[k];
        mvts[k].log_weight = mvt_mixture_log_weight(&close, k);
    }
    *wide = mvt_new(arena, d, marginal.centre);
    vector_fill(d, WIDE_SCALE, wide->metric.scales);
    wide->df = WIDE_DF;
    wide->log_weight = log(WIDE_SHARE);
    fitting.proposer->mixture = mvt_mixture_fixed(arena, close.count + 1, mvts);
    return true;
}

/* The tries that give the most effective draws for their cost, beside that of the rest of an
 * iteration. Rejections come in runs, so each try is worth less than its acceptance suggests. */
static size_t count_tries(double acceptance, double other_cost)
{
    const double clumping = 0.6;
    double best = 0;
    for (size_t count = 1;; count++) {
        double staying = pow(1 - acceptance, clumping * (double)count);
        double worth = (1 - staying) / (1 + staying) / (other_cost + (double)count);
        if (worth <= best || count > MOST_TRIES)
            return MAX(count - 1, 1);
        best = worth;
    }
}

/* Beyond this share, paths do better. Where rows are evaluated, rejections also show that the slow
 * coordinates are tied to the others, which only a dear factorisation makes up for. */
static double most_rejections(const struct target *target)
{
    const double least = 0.1, for_equal_costs = 0.16, most = 0.75;
    double share = target->slow_costs.change / target->slow_costs.gradient;
    return target->n_rows ? fmin(least + for_equal_costs * share, most) : most;
}

static bool choose_tries(struct chain *chain)
{
    const struct slow_costs *costs = &chain->subtarget->whole->slow_costs;
    struct nuts_paths *paths = chain->kernel->own;
    struct proposer *proposer = chain->proposer;
    double acceptance = proposer->n_accepted / proposer->n_tried;
    double n_steps = (double)paths->n_parts * (exp2(fmin((double)paths->depth, 3)) - 1);
    /* A group with few rows can be far from normal under a large scale, and the two then stick. */
    bool joins = n_steps == 1 && acceptance > JOINING_ACCEPTANCE &&
                 !chain->subtarget->whole->n_independent_blocks;
    /* A joined step cannot be shortened where it is rough, so the more often that is, the more
     * often paths go alone. */
    proposer->joined_chance = joins ? 1 - LEAST_ALONE - paths->free_chance : 0;
    double others = costs->draw + (joins ? 0 : (1 + n_steps) * costs->gradient);
    proposer->n_tries = count_tries(acceptance, 0.5 + others / (costs->change + costs->gradient));
    return 1 - acceptance <= most_rejections(chain->subtarget->whole);
}

const struct chain *scout_run(struct arena *arena, const struct target *target, const double *mode,
                              const struct kernel_options *options,
                              struct surroundings surroundings, struct random *random)
{
    struct subtarget *fast = subtarget_of_fast(arena, target);
    struct chain *chain = COPY(arena, struct chain, &((struct chain){fast, .random = random}), 1);
    struct proposer first = {.n_tries = 1};
    vector_copy(target->dimension, mode, fast->point);
    chain->reparam = reparam_new(arena, &fast->target, fast, mode + fast->first, METRIC_AUTO);
    vector_copy(target->dimension, mode, fast->point);
    if (!chain_start(arena, chain, &kernel_nuts, options) ||
        !(first.reparam = find_centre(arena, chain)))
        return NULL;
    struct proposer *proposer = proposer_new(arena, &first, fast);
    if (!fit_mixture(arena, (struct fitting){chain, proposer, .surroundings = surroundings}))
        return NULL;
    proposer_scatter(proposer, 0, random);
    chain->proposer = proposer;
    warm_up(chain, &(struct warmup_options){WARMUP_AUTO, .metric = METRIC_AUTO});
    return choose_tries(chain) ? chain : NULL;
}

/* Free paths come first, since short ones can stick at a distant start. */
static void burn_in(struct chain *chain)
{
    struct nuts_paths *paths = chain->kernel->own;
    double free_chance = paths->free_chance;
    paths->free_chance = 1;
    chain_advance(chain, BURN_IN / 2);
    paths->free_chance = free_chance;
    chain_advance(chain, BURN_IN);
}

bool scout_follow(struct arena *arena, const struct chain *scout, const struct target *target,
                  struct outset outset, struct chain *chain)
{
    chain->subtarget = subtarget_of_fast(arena, target);
    chain->reparam = reparam_copy(arena, scout->reparam, chain->subtarget);
    vector_copy(target->dimension, outset.point ? outset.point : scout->subtarget->point,
                chain->subtarget->point);
    chain->proposer = proposer_new(arena, scout->proposer, chain->subtarget);
    if (outset.point) {
        proposer_take_point(chain->proposer);
    } else {
        proposer_scatter(chain->proposer, outset.spread, chain->random);
        chain_scatter(chain, outset.spread);
    }
    if (!chain_start(arena, chain, &kernel_nuts, &scout->kernel->options))
        return false;
    chain->kernel->metric = scout->kernel->metric;
    chain->kernel->step = scout->kernel->step;
    *(struct nuts_paths *)chain->kernel->own = *(const struct nuts_paths *)scout->kernel->own;
    chain->repeats = scout->repeats;
    kernel_evaluate(chain->kernel, &chain->position);
    burn_in(chain);
    return true;
}
