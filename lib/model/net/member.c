#include "model/net/member.h"

#include "base/hash.h"
#include "infer/adam.h"
#include "num/vector.h"

enum {
    MOST_HELD_OUT = 2000, /* rows */
    SMALLEST_BATCH = 32,
    SHORTEST_LEG = 25, /* steps between looks at the held-out rows */
    LONGEST_LEG = 200,
    LEAST_PATIENCE = 8, /* legs */
    MOST_STEPS = 5000,  /* or else: */
    MOST_EPOCHS = 50
};

/* Those of the scales' priors that are tried in turn. The mode under a tight prior may be a network
 * that is all zero, with no way out, so the loosest comes first. */
static const double QUANTILES[] = {0.9, 0.7, 0.4, 0.15};

static const double TIGHTER_BONUS = 1;  /* in the log density of all the held-out rows */
static const double LEAST_GAIN = 0.002; /* in the log density of a row */
static const double FIRST_SPREAD = 0.5; /* of the scores */

size_t member_n_batches(const struct member *member)
{
    size_t n = member->rows.count, batch = (size_t)member->net->settings.batch;
    batch = batch ? batch : MIN(MAX((n + 3) / 4, SMALLEST_BATCH), BLOCK);
    return (n + batch - 1) / batch;
}

static double estimate(void *context, const double *x, double *gradient)
{
    struct member *member = context;
    size_t n = member->rows.count, n_batches = member_n_batches(member);
    size_t k = member->n_estimates++ % n_batches, start = k * n / n_batches;
    struct span batch = {member->rows.first + start, (k + 1) * n / n_batches - start};
    member->work->pass.dropout = member->net->settings.dropout;
    double value = net_density(member->work, batch, (double)n_batches, x, gradient);
    member->work->pass.dropout = 0;
    vector_fill(member->n_held, 0, gradient);
    return value;
}

struct objective member_objective(struct member *member)
{
    return (struct objective){member->net->model.target.dimension, estimate, member};
}

/* The scores that make weights of a moderate size, however wide the prior. */
static double moderate_score(struct member *member)
{
    const struct net *net = member->net;
    double logs = 0;
    net_set_hypers(member->work, member->x);
    for (size_t h = net->n_scalars; h < net->n_hypers; h++)
        logs += log(member->work->hypers[h].value);
    return fmin(exp(-logs / (double)net->layers.count), 1);
}

double member_rate(struct member *member)
{
    return member->net->settings.rate * moderate_score(member);
}

void member_cool(struct member *member, size_t n_steps)
{
    struct arena *scratch = arena_new();
    struct adam adam = adam_new(scratch, member_objective(member));
    double rate = member_rate(member);
    /* Adam's first steps are full ones in every coordinate, which would undo a good fit. */
    adam_climb(&adam, member->x, n_steps / 10, 0, rate);
    adam_climb(&adam, member->x, n_steps - n_steps / 10, rate, 0);
    arena_free(scratch);
}

struct tuning {
    struct net_work *work;
    struct span rows;
    size_t first, end;           /* the hyperparameters that may move */
    const double *n_effective;   /* NULL unless the aim is the evidence */
    double *predictors;          /* those of each block in turn */
    double squares[MOST_LAYERS]; /* of each layer's weights, in their units */
};

/* The log evidence is the log density at the mode less half the log determinant of the curvature,
 * whose slopes in the logs of the scales are the effective numbers (MacKay 1992, section 4.4). */
static double occam_terms(const struct tuning *tuning)
{
    struct net_work *work = tuning->work;
    const struct net *net = work->net;
    double sum = 0, total = vector_sum(net->layers.count, tuning->n_effective);
    for (size_t l = 0; l < net->layers.count; l++) {
        double scale = work->hypers[net->n_scalars + l].value;
        double size = tuning->squares[l] / (scale * scale);
        sum -= size / 2 + tuning->n_effective[l] * log(scale);
        work->hyper_partials[net->n_scalars + l] += (size - tuning->n_effective[l]) / scale;
    }
    if (net->sigma == NOWHERE)
        return sum;
    work->hyper_partials[net->sigma] += total / work->hypers[net->sigma].value;
    return sum + total * log(work->hypers[net->sigma].value);
}

/* Keep to the hyperparameters that may move, and move the scales together. Apart, they would drift
 * for ever, since a rectifier passes any factor from one layer to the next. */
static void confine(const struct tuning *tuning, double *gradient)
{
    const struct net *net = tuning->work->net;
    size_t n_scales = 0; /* that move: they have the last coordinates */
    for (size_t h = 0; h < net->n_hypers; h++) {
        if (net->hypers[h].coordinate == NOWHERE)
            continue;
        if (h < tuning->first || h >= tuning->end)
            gradient[net->hypers[h].coordinate] = 0;
        else
            n_scales += h >= net->n_scalars;
    }
    double *scales = gradient + net->n_free - n_scales;
    if (n_scales)
        vector_fill(n_scales, vector_mean(n_scales, scales), scales);
}

static double tuning_density(void *context, const double *x, double *gradient)
{
    const struct tuning *tuning = context;
    struct net_work *work = tuning->work;
    const struct net *net = work->net;
    size_t size = net->n_operands * BLOCK;
    double sum = net_set_hypers(work, x);
    const double *predictors = tuning->predictors;
    for (struct span rows = tuning->rows; rows.count; predictors += size) {
        vector_copy(size, predictors, work->predictors);
        sum += net_score(work, span_take(net, &rows), 1);
    }
    sum += tuning->n_effective ? occam_terms(tuning) : 0;
    net_hyper_gradient(work, gradient);
    confine(tuning, gradient);
    return sum;
}

/* The hyperparameters' coordinates have moved from `before`: give the scores the same weights. */
static void keep_weights(struct member *member, const double *before)
{
    const struct net *net = member->net;
    const struct constrained *scales = member->work->hypers + net->n_scalars;
    const size_t *starts = net->layers.starts;
    for (size_t l = 0; l < net->layers.count; l++) {
        net_set_hypers(member->work, before);
        double old = scales[l].value;
        net_set_hypers(member->work, member->x);
        vector_scale(starts[l + 1] - starts[l], old / scales[l].value,
                     member->x + net->n_free + starts[l]);
    }
}

/* Maximise over the hyperparameters, with the weights as they are. Returns the log likelihood. */
static double tune(struct tuning tuning, double *x)
{
    struct net_work *work = tuning.work;
    const struct net *net = work->net;
    struct arena *scratch = arena_new();
    size_t size = net->n_operands * BLOCK;
    double *next = tuning.predictors =
        arena_vector(scratch, (tuning.rows.count / BLOCK + 2) * size);
    net_set_hypers(work, x);
    net_set_weights(work, x);
    for (struct span rows = tuning.rows; rows.count; next += size) {
        net_predict(work, span_take(net, &rows), false);
        vector_copy(size, work->predictors, next);
    }
    struct objective objective = {net->n_free, tuning_density, &tuning};
    double best = maximize(&objective, x, 1e-3, 50).value;
    arena_free(scratch);
    return best - net_set_hypers(work, x);
}

static double tune_scalars(struct member *member, double *x, struct span rows)
{
    return tune((struct tuning){member->work, rows, .end = member->net->n_scalars}, x);
}

void member_tune_by_evidence(struct member *member, size_t first, const double *n_effective)
{
    const struct net *net = member->net;
    const size_t *starts = net->layers.starts;
    struct tuning tuning = {member->work, member->rows, first, net->n_hypers,
                            .n_effective = n_effective};
    double hypers[MOST_HYPERS];
    vector_copy(net->n_free, member->x, hypers);
    net_set_hypers(member->work, member->x);
    for (size_t l = 0; l < net->layers.count; l++) {
        const double *scores = member->x + net->n_free + starts[l];
        tuning.squares[l] = vector_dot(starts[l + 1] - starts[l], scores, scores) *
                            pow(member->work->hypers[net->n_scalars + l].value, 2);
    }
    tune(tuning, member->x);
    keep_weights(member, hypers);
}

/* The mean of the points of a leg has far less of the batches' noise than any one of them. Returns
 * its score on the judging rows. */
static double run_leg(struct member *member, struct adam *adam, size_t n_steps, struct span judges,
                      double *mean)
{
    size_t d = adam->objective.dimension;
    double rate = member_rate(member);
    vector_fill(d, 0, mean);
    for (size_t step = 0; step < n_steps; step++) {
        adam_climb(adam, member->x, 1, rate, rate);
        vector_axpy(d, 1 / (double)n_steps, member->x, mean);
    }
    double score = tune_scalars(member, mean, judges);
    vector_copy(member->net->n_free, mean, member->x);
    return score / (double)judges.count;
}

struct best {
    double score, *x;
};

/* Climb for n_wanted steps, or if that is 0 for as long as there is a gain. Ends at the best point
 * so far, and says whether that is a new one. After an earlier search, the first points are not
 * judged, since they owe more to the earlier prior. */
static bool search(struct member *member, struct span judges, size_t n_wanted, struct best *best)
{
    struct arena *scratch = arena_new();
    struct adam adam = adam_new(scratch, member_objective(member));
    size_t d = adam.objective.dimension, n_batches = member_n_batches(member);
    size_t leg = MIN(MAX(n_batches, SHORTEST_LEG), LONGEST_LEG), patience = LEAST_PATIENCE * leg;
    size_t most = n_wanted ? n_wanted : MAX(MOST_STEPS, MOST_EPOCHS * n_batches), last_gain = 0;
    size_t n_before = member->n_steps, n_settling = n_before ? patience / 2 : 0;
    best->score -= TIGHTER_BONUS / (double)judges.count;
    double *mean = arena_vector(scratch, d), mark = -INFINITY;
    while (adam.n_steps < most &&
           (n_wanted || adam.n_steps < last_gain + MAX(patience, last_gain / 3))) {
        double score = run_leg(member, &adam, MIN(leg, most - adam.n_steps), judges, mean);
        if (score > mark + LEAST_GAIN)
            mark = score, last_gain = adam.n_steps;
        if (n_wanted || (adam.n_steps >= n_settling && score > best->score)) {
            best->score = score;
            member->n_steps = n_before + adam.n_steps;
            vector_copy(d, mean, best->x);
        }
    }
    vector_copy(d, best->x, member->x);
    arena_free(scratch);
    return member->n_steps > n_before;
}

/* Put the scales at a quantile of their priors. False if they are all constant. */
static bool move_scales(struct member *member, double p)
{
    const struct net *net = member->net;
    double before[MOST_HYPERS];
    bool moved = false;
    vector_copy(net->n_free, member->x, before);
    for (size_t h = net->n_scalars; h < net->n_hypers; h++) {
        const struct net_hyper *hyper = &net->hypers[h];
        const struct dist_fixed *prior = &hyper->prior.fixed;
        if (hyper->coordinate == NOWHERE)
            continue;
        member->x[hyper->coordinate] = net_coordinate(
            hyper, dist_truncated_quantile(prior->dist, p, prior->range, prior->operands + 1));
        moved = true;
    }
    keep_weights(member, before);
    return moved;
}

/* A network that learns its noise from the start calls all that it has yet to fit noise, and then
 * never fits it (Seitzer and others 2022). So the means come first. */
static void search_all(struct member *member, struct span held_out, size_t n_wanted)
{
    const struct net *net = member->net;
    struct span judges = held_out.count ? held_out : member->rows;
    struct best best = {-INFINITY,
                        COPY(member->arena, double, member->x, net->model.target.dimension)};
    if (net->n_operands > net->n_means + net->n_scalars && n_wanted != 1) {
        member->work->means_only = true;
        search(member, judges, n_wanted / 2, &best);
        member->work->means_only = false;
        best.score = -INFINITY;
        n_wanted -= n_wanted / 2;
    }
    search(member, judges, n_wanted, &best);
    for (size_t i = 1; held_out.count && !n_wanted && i < LENGTH(QUANTILES); i++)
        if (!move_scales(member, QUANTILES[i]) || !search(member, judges, 0, &best))
            break;
}

struct member *member_train(struct arena *arena, const struct net *net, uint64_t key, size_t index)
{
    size_t n = net->likelihood.n_rows;
    struct member *member = NEW(arena, struct member, 1);
    *member = (struct member){arena,
                              net,
                              net_work_new(net, arena),
                              random_stream(hash_text(key, "member"), index),
                              arena_vector(arena, net->model.target.dimension),
                              {0, n},
                              .n_held = net->n_free};
    member->work->pass.random = &member->random;
    move_scales(member, QUANTILES[0]);
    random_normals(&member->random, net->n_weights, member->x + net->n_free);
    vector_scale(net->n_weights, FIRST_SPREAD * moderate_score(member), member->x + net->n_free);

    size_t n_wanted = (size_t)net->settings.epochs * member_n_batches(member);
    size_t n_out = MIN((size_t)(net->settings.holdout * (double)n), MOST_HELD_OUT);
    struct span held_out = {key % n + index * n_out, n_out};
    member->rows = (struct span){held_out.first + n_out, n - n_out};
    search_all(member, held_out, n_wanted - n_wanted / 3);
    member->rows.count = n;
    member_cool(member, n_wanted ? n_wanted / 3 : MAX(member->n_steps / 2, SHORTEST_LEG));
    if (!n_out)
        tune_scalars(member, member->x, member->rows);
    return member;
}
