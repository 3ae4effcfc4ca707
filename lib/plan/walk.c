/* Where sets of effects multiply each other, a climb can end with one doing the work of another, or
 * be thrown far off by a refit. A chain stays where the mass is. */
#include "plan/search.h"

#include "infer/mcmc/kernel.h"
#include "num/vector.h"

enum { ROUNDS = 5, ITERATIONS = 16, PROBE_SPACING = 4, MOST_DEPTH = 5 };

struct pilot_chain {
    struct pilot *pilot;
    struct kernel *kernel;
    struct position position;
    struct random random;
    struct probe **sums, *latest; /* the first for each op, or NULL */
    double *mean;                 /* of the graph's values */
};

static void stand_at_chain(struct pilot_chain *chain)
{
    vector_copy(chain->pilot->dimension, chain->position.x, chain->pilot->mode.mvt.centre);
}

static void add_probes(struct pilot_chain *chain, double weight)
{
    struct pilot *pilot = chain->pilot;
    stand_at_chain(chain);
    EACH_OP(op, pilot->graph) {
        struct probe *sums = chain->sums[op - pilot->graph->ops];
        if (sums)
            pilot_probe(pilot, op, PROBE_STEP, chain->latest);
        for (size_t j = 0; sums && j < op_size(op); j++) {
            sums[j].u += weight * chain->latest[j].u;
            sums[j].slope += weight * chain->latest[j].slope;
            sums[j].curvature += weight * chain->latest[j].curvature;
        }
    }
}

/* The chain keeps its values under the new coordinates, and the others get their sds there. */
static bool refit(struct pilot_chain *chain)
{
    struct pilot *pilot = chain->pilot;
    struct arena *scratch = arena_new();
    plan_set(pilot->work, chain->position.x, NULL);
    const double *values = COPY(scratch, double, pilot->work->state.values, pilot->graph->n_values);
    EACH_OP(op, pilot->graph) {
        struct probe *sums = chain->sums[op - pilot->graph->ops];
        if (sums)
            pilot_match(pilot, op, sums);
        for (size_t j = 0; sums && j < op_size(op); j++)
            sums[j] = (struct probe){0};
    }
    bool located = graph_locate(&pilot->work->state, values, &(struct status){0});
    arena_free(scratch);
    plan_point(pilot->work, chain->position.x);
    stand_at_chain(chain);
    struct climber climber = climber_new(pilot->arena, pilot->plan->target, pilot->work);
    if (!located || !isfinite(pilot->mode.height = pilot_density(pilot)))
        return false;
    mode_scale(&climber, &pilot->mode);
    vector_copy(pilot->dimension, pilot->mode.mvt.metric.scales, chain->kernel->metric.scales);
    kernel_evaluate(chain->kernel, &chain->position);
    chain->kernel->age = 0;
    return true;
}

bool pilot_walk(struct pilot *pilot)
{
    struct arena *arena = pilot->arena;
    size_t d = pilot->dimension;
    struct pilot_chain chain = {pilot,
                                kernel_new(arena, &kernel_nuts, pilot->plan->target, pilot->work,
                                           &(struct kernel_options){.max_depth = MOST_DEPTH}),
                                position_new(arena, d),
                                random_stream(0, 2),
                                NEW(arena, struct probe *, pilot->graph->n_ops),
                                NEW(arena, struct probe, pilot->graph->n_values),
                                arena_vector(arena, d)};
    EACH_OP(op, pilot->graph)
        if (op->pseudo_likelihood && op->pseudo_likelihood != PSEUDO_LIKELIHOOD_JOINT)
            chain.sums[op - pilot->graph->ops] = NEW(arena, struct probe, op_size(op));
    vector_copy(d, pilot->mode.mvt.centre, chain.position.x);
    add_probes(&chain, 1);
    for (int round = 0; round <= ROUNDS; round++) {
        if (!refit(&chain))
            return false;
        for (int i = 1; i <= ITERATIONS; i++) {
            struct move move = kernel_step(chain.kernel, &chain.position, &chain.random);
            kernel_adapt(chain.kernel, move_ease(&move));
            if (round == ROUNDS)
                vector_axpy(d, 1.0 / ITERATIONS, chain.position.x, chain.mean);
            else if (i % PROBE_SPACING == 0)
                add_probes(&chain, (double)PROBE_SPACING / ITERATIONS);
        }
    }
    vector_copy(d, chain.mean, pilot->mode.mvt.centre);
    return isfinite(pilot_climb(pilot));
}
