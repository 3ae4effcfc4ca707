#include "kinds/net/member.h"

#include "base/hash.h"
#include "infer/vi/adam.h"
#include "num/vector.h"

enum {
    MOST_JUDGES = 2000, /* rows */
    SMALLEST_BATCH = 32,
    SHORTEST_LEG = 25, /* steps between looks at the held-out rows */
    LONGEST_LEG = 200,
    LEAST_PATIENCE = 8,   /* legs */
    PATIENT_ROWS = 40000, /* steps times rows: few rows fit late, after a long plateau */
    MOST_STEPS = 5000,    /* or else: */
    MOST_EPOCHS = 50
};

/* Those of the scales' priors that are tried in turn. The mode under a tight prior may be a network
 * that is all zero, with no way out, so the loosest comes first. */
static const double QUANTILES[] = {0.9, 0.7, 0.4, 0.15};

static const double TIGHTER_BONUS = 1;  /* in the log density of all the held-out rows */
static const double LEAST_GAIN = 0.002; /* in the log density of a row */
static const double FIRST_SPREAD = 0.5; /* of the scores */

/* With an input or two, all the detail lies along those, and gentle first units never find it. */
static const double SHARPNESS = 8;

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
    struct row_span batch = {member->rows.first + start, (k + 1) * n / n_batches - start};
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

/* The mean of the points of a leg has far less of the batches' noise than any one of them. Returns
 * its score on the judging rows. */
static double run_leg(struct member *member, struct adam *adam, size_t n_steps,
                      struct row_span judges, double *mean)
{
    size_t d = adam->objective.dimension;
    double rate = member_rate(member);
    vector_fill(d, 0, mean);
    for (size_t step = 0; step < n_steps; step++) {
        adam_climb(adam, member->x, 1, rate, rate);
        vector_axpy(d, 1 / (double)n_steps, member->x, mean);
    }
    double score = member_tune_scalars(member, mean, judges);
    vector_copy(member->net->n_free, mean, member->x);
    return score / (double)judges.count;
}

struct best {
    double score, *x;
};

/* Climb for n_wanted steps, or if that is 0 for as long as there is a gain. Ends at the best point
 * so far, and says whether that is a new one. After an earlier search, the first points are not
 * judged, since they owe more to the earlier prior. */
static bool search(struct member *member, struct row_span judges, size_t n_wanted,
                   struct best *best)
{
    struct arena *scratch = arena_new();
    struct adam adam = adam_new(scratch, member_objective(member));
    size_t d = adam.objective.dimension, n_batches = member_n_batches(member);
    size_t leg = MIN(MAX(n_batches, SHORTEST_LEG), LONGEST_LEG), patience = LEAST_PATIENCE * leg;
    if (!member->n_steps)
        patience = MAX(patience, PATIENT_ROWS / MAX(member->rows.count, SMALLEST_BATCH));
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

/* To judge by, where none are held out. */
static struct row_span some_rows(const struct member *member)
{
    return (struct row_span){member->rows.first, MIN(member->rows.count, MOST_JUDGES)};
}

/* A network that learns its noise from the start calls all that it has yet to fit noise, and then
 * never fits it (Seitzer and others 2022). So the means come first. */
static void search_all(struct member *member, struct row_span held_out, size_t n_wanted)
{
    const struct net *net = member->net;
    struct row_span judges = held_out.count ? held_out : some_rows(member);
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
    for (size_t i = 1; held_out.count && !n_wanted && !net->constant && i < LENGTH(QUANTILES); i++)
        if (!member_move_scales(member, QUANTILES[i]) || !search(member, judges, 0, &best))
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
    member_move_scales(member, QUANTILES[0]);
    random_normals(&member->random, net->n_weights, member->x + net->n_free);
    vector_scale(net->n_weights, FIRST_SPREAD * moderate_score(member), member->x + net->n_free);
    vector_scale(net->layers.starts[1], 1 + SHARPNESS / pow((double)net->layers.widths[0], 2),
                 member->x + net->n_free);

    size_t n_wanted = (size_t)net->settings.epochs * member_n_batches(member);
    size_t n_out = MIN((size_t)(net->settings.holdout * (double)n), MOST_JUDGES);
    n_out += !n_out && n > 1 && net->settings.holdout;
    struct row_span held_out = {key % n + index * n_out, n_out};
    member->rows = (struct row_span){held_out.first + n_out, n - n_out};
    search_all(member, held_out, n_wanted - n_wanted / 3);
    member->rows.count = n;
    size_t least = MAX(member_n_batches(member), SHORTEST_LEG);
    member_cool(member, n_wanted ? n_wanted / 3 : MAX(member->n_steps / 2, least));
    if (!n_out)
        member_tune_scalars(member, member->x, some_rows(member));
    return member;
}
