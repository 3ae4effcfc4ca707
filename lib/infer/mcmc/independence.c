#include "infer/mcmc/independence.h"

#include "infer/mcmc/chain.h"
#include "infer/smc/amis.h"
#include "num/vector.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    CENTRING_ROUNDS = 2,
    SETTLING_STEPS = 8,     /* of the fast coordinates, in each of those */
    POINTS_BETWEEN = 24,    /* of the fit, between steps of the fast coordinates */
    ESS_PER_DIMENSION = 80, /* of the fit's points */
    TRIAL_MOVES = 150,
    MOST_TRIES = 6,
    MOST_STARTS = 100
};

/* There are enough tries to leave a chain where it was this seldom; if that takes too many, paths
 * do better. */
static const double STAYING = 0.12, LEAST_ACCEPTANCE = 0.2;

/* What the fit may have missed is reached by a wide part of the mixture, and by a random walk. */
static const double WIDE_SHARE = 0.04, WIDE_SCALE = 2, WIDE_DF = 4, WALK_CHANCE = 0.1;

#define EV(n, x) (getenv(n) ? atof(getenv(n)) : (x))
static const struct batch VALUE_ONLY = {.value_only = true};

struct independence {
    double *centre;
    struct reparam *reparam; /* of the slow coordinates */
    struct mvt_mixture mixture;
    size_t n_tries;
};

/* A point in the reparameterisation's coordinates. */
struct proposal {
    double *y, log_jacobian, log_mixture;
};

struct proposer {
    struct independence fit; /* with a reparameterisation of its own */
    struct subtarget *subtarget;
    void *spare; /* a workspace for trials, so that the subtarget's keeps its factor */
    size_t n_tries;
    struct proposal now, trial;
    double *point, *scratch;
};

const double *independence_centre(const struct independence *independence)
{
    return independence->centre;
}

static size_t count_slow(const struct proposer *proposer)
{
    return proposer->subtarget->whole->n_slow;
}

/* The whole's log density at the trial. */
static double evaluate_trial(struct proposer *proposer)
{
    struct subtarget *subtarget = proposer->subtarget;
    proposer->trial.log_jacobian =
        reparam_to_target(proposer->fit.reparam, proposer->trial.y, proposer->point);
    return subtarget->whole->slow_density(proposer->spare, VALUE_ONLY, proposer->point,
                                          subtarget->gradient);
}

static void take_trial(struct proposer *proposer)
{
    struct proposal left = proposer->now;
    void *workspace = proposer->subtarget->workspace;
    proposer->now = proposer->trial;
    proposer->trial = left;
    proposer->subtarget->workspace = proposer->spare;
    proposer->spare = workspace;
    vector_copy(count_slow(proposer), proposer->point, proposer->subtarget->point);
}

static void place_trial(struct proposer *proposer, const double *from, double spread,
                        struct random *random)
{
    struct proposal *trial = &proposer->trial;
    random_normals(random, count_slow(proposer), trial->y);
    vector_add_scaled(count_slow(proposer), from, spread, trial->y, trial->y);
    trial->log_mixture =
        mvt_mixture_log_density(&proposer->fit.mixture, trial->y, proposer->scratch);
}

void proposer_settle(struct proposer *proposer)
{
    proposer->n_tries = proposer->fit.n_tries;
}

struct move proposer_move(struct proposer *proposer, double log_density, struct random *random)
{
    struct proposal *now = &proposer->now, *trial = &proposer->trial;
    size_t n_tries = proposer->n_tries;
    struct move move = {.n_evaluations = n_tries + (random_uniform(random) < WALK_CHANCE)};
    vector_copy(proposer->subtarget->whole->dimension, proposer->subtarget->point, proposer->point);
    for (size_t i = 0; i < move.n_evaluations; i++) {
        if (i < n_tries)
            trial->log_mixture =
                mvt_mixture_draw(&proposer->fit.mixture, random, trial->y, proposer->scratch);
        else
            place_trial(proposer, now->y, 1.5 / sqrt((double)count_slow(proposer)), random);
        double reached = evaluate_trial(proposer);
        double chance =
            acceptance_chance(reached + trial->log_jacobian - log_density - now->log_jacobian +
                              (i < n_tries ? now->log_mixture - trial->log_mixture : 0));
        move.accept_stat += i < n_tries ? chance / (double)n_tries : 0;
        if (isfinite(reached) && random_uniform(random) < chance) {
            take_trial(proposer);
            log_density = reached;
            move.step = 1;
        }
    }
    return move;
}

static struct proposer *proposer_at_rest(struct arena *arena,
                                         const struct independence *independence,
                                         struct subtarget *subtarget)
{
    const struct target *whole = subtarget->whole;
    struct proposer proposer = {*independence,
                                subtarget,
                                whole->workspace_new(whole->model, arena), 1,
                                {.y = arena_vector(arena, whole->n_slow)},
                                {.y = arena_vector(arena, whole->n_slow)},
                                COPY(arena, double, subtarget->point, whole->dimension),
                                arena_vector(arena, whole->n_slow)};
    proposer.fit.reparam = reparam_copy(arena, independence->reparam);
    return COPY(arena, struct proposer, &proposer, 1);
}

struct proposer *proposer_new(struct arena *arena, const struct independence *independence,
                              struct subtarget *subtarget, struct random *random)
{
    const double further = 1.5, nearer = 0.8;
    struct proposer *proposer = proposer_at_rest(arena, independence, subtarget);
    for (int trial = 0; trial < MOST_STARTS; trial++) {
        place_trial(proposer, proposer->now.y, further * pow(nearer, trial), random);
        if (isfinite(evaluate_trial(proposer)))
            break;
    }
    take_trial(proposer);
    return proposer;
}

/* A chain in the fast coordinates alone, while the fit is made. */
struct scout {
    struct chain chain;
    struct proposer *proposer;
    size_t n_points;
    double log_density; /* of the whole, at the chain's point */
};

static void advance(struct scout *scout, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct move move = chain_advance(&scout->chain, 1);
        kernel_adapt(scout->chain.kernel, move_ease(&move));
    }
    scout->log_density = chain_show(&scout->chain);
}

/* The mode of the slow coordinates given typical values of the others may be many sds from the
 * joint one. Leave them there, with a reparameterisation; NULL if it has no mode. */
static struct reparam *find_centre(struct arena *arena, struct scout *scout)
{
    struct subtarget *fast = scout->chain.subtarget, *slow = subtarget_of_slow(arena, fast->whole);
    struct reparam *reparam = NULL;
    for (int round = 0; round < CENTRING_ROUNDS; round++) {
        advance(scout, SETTLING_STEPS);
        vector_copy(fast->whole->dimension, fast->point, slow->point);
        reparam = reparam_new(arena, &slow->target, slow, fast->point, METRIC_AUTO);
        if (!reparam_has_mode(reparam))
            return NULL;
        vector_copy(slow->target.dimension, reparam_mvt(reparam).centre, fast->point);
        kernel_evaluate(scout->chain.kernel, &scout->chain.position);
    }
    return reparam;
}

/* The ratio of the joint density to that at the centre. Over the fast coordinates as they are at
 * the centre, its mean is the ratio of the marginals. */
static double estimate_marginal(void *context, const double *y, double *kept)
{
    (void)kept;
    struct scout *scout = context;
    struct proposer *proposer = scout->proposer;
    const struct subtarget *subtarget = proposer->subtarget;
    if (scout->n_points++ % POINTS_BETWEEN == 0) {
        advance(scout, 1);
        vector_copy(subtarget->whole->dimension, subtarget->point, proposer->point);
    }
    vector_copy(count_slow(proposer), y, proposer->trial.y);
    double log_density = evaluate_trial(proposer);
    return log_density + proposer->trial.log_jacobian - scout->log_density;
}

static void *scout_as_workspace(const void *scout, struct arena *arena)
{
    (void)arena;
    return (void *)scout;
}

static bool fit_mixture(struct arena *arena, struct scout *scout, struct mvt_mixture *mixture)
{
    size_t d = count_slow(scout->proposer);
    struct target marginal = {d, .centre = arena_vector(arena, d), .model = scout,
                              .workspace_new = scout_as_workspace};
    struct mode_set start = modes_at_centre(arena, &marginal);
    struct amis_job job = {&marginal, estimate_marginal, .modes = &start,
                           .wanted_ess = (double)((getenv("E") ? atoi(getenv("E")) : ESS_PER_DIMENSION) * (d + 1)), .threads = 1};
    struct mvt_evidence evidence;
    if (!amis_fit(arena, &job, scout->chain.random, mixture, &evidence))
        return false;
    *mixture = mvt_regress(arena, mixture, mixture->count + EV("PA", 1), EV("DF", 30), &evidence);
    struct mvt *mvts = NEW(arena, struct mvt, mixture->count + 1), *wide = mvts + mixture->count;
    for (size_t k = 0; k < mixture->count; k++)
        mvts[k] = mixture->mvts[k];
    *wide = mvt_new(arena, d, marginal.centre);
    vector_fill(d, WIDE_SCALE, wide->metric.scales);
    wide->df = WIDE_DF;
    wide->log_weight = log(EV("W", WIDE_SHARE));
    *mixture = mvt_mixture_fixed(arena, mixture->count + 1, mvts);
    return true;
}

static double try_proposals(struct arena *arena, struct scout *scout, struct independence *fit)
{
    double acceptance = 0;
    struct proposer *proposer =
        proposer_new(arena, fit, scout->chain.subtarget, scout->chain.random);
    proposer->n_tries = TRIAL_MOVES / SETTLING_STEPS;
    for (int i = 0; i <= SETTLING_STEPS; i++) {
        kernel_evaluate(scout->chain.kernel, &scout->chain.position);
        advance(scout, 1);
        struct move move = proposer_move(proposer, scout->log_density, scout->chain.random);
        acceptance += i ? move.accept_stat / SETTLING_STEPS : 0;
    }
    return acceptance;
}

struct independence *independence_fit(struct arena *arena, const struct target *target,
                                      const double *mode, struct random *random)
{
    struct subtarget *fast = subtarget_of_fast(arena, target);
    struct scout scout = {.chain = {fast, .random = random}};
    struct independence fit = {.centre = COPY(arena, double, mode, target->dimension)};
    vector_copy(target->dimension, mode, fast->point);
    scout.chain.reparam = reparam_new(arena, &fast->target, fast, mode + fast->first, METRIC_AUTO);
    vector_copy(target->dimension, mode, fast->point);
    if (!chain_start(arena, &scout.chain, &kernel_nuts, &(struct kernel_options){0}) ||
        !(fit.reparam = find_centre(arena, &scout)))
        return NULL;
    vector_copy(target->n_slow, fast->point, fit.centre);
    scout.proposer = proposer_at_rest(arena, &fit, fast);
    if (!fit_mixture(arena, &scout, &fit.mixture))
        return NULL;
    double acceptance = try_proposals(arena, &scout, &fit);
    fit.n_tries = (size_t)fmin(ceil(log(STAYING) / log1p(-fmin(acceptance, 0.99))), MOST_TRIES);
    if (getenv("K")) fit.n_tries = atoi(getenv("K"));
    if (getenv("V")) fprintf(stderr, "points %zu parts %zu acc %.2f tries %zu\n", scout.n_points, fit.mixture.count, acceptance, fit.n_tries);
    return acceptance >= LEAST_ACCEPTANCE ? COPY(arena, struct independence, &fit, 1) : NULL;
}
