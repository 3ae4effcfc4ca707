#include "infer/mcmc/warmup.h"

#include "num/vector.h"

#include <math.h>

enum {
    SETTLING = 12,     /* iterations to leave the start and find a rough step */
    TRIAL = 40,        /* to try the quarter turn, or to tune the step */
    FIRST_WINDOW = 25, /* windows for the metric double from here */
    LONGEST_WINDOW = 400,
    CHECK = 60,
    MOST_WINDOW_VALUES = 1 << 22,
    MOST_WATCHED = 64,
    MOST_REPEATS = 8
};

static const double QUARTER_TURN = M_PI_2, FREE_CHANCE = 0.15;

/* An energy error this large is a divergence in the making, and is seen far more often. */
static const double ALARMING_ERROR = 25;

struct warmup {
    struct chain *chain;
    const struct warmup_options *options;
    double adapt_delta;
    size_t spent; /* iterations */
    double age;   /* of the step's tuning, which slows as it grows */
};

/* What a stretch of iterations showed. */
struct record {
    double ease;
    size_t alarms;
    double slowest; /* the largest lag-one autocorrelation among the leading coordinates */
};

static struct transition iterate(struct warmup *warmup)
{
    warmup->spent++;
    return chain_advance(warmup->chain, 1);
}

/* Shorter leapfrog steps keep the acceptance high under any step, so a step that needs them counts
 * as lost.
 */
static double ease(const struct transition *transition)
{
    return transition->accept_stat * (1 - transition->rough_share);
}

/* A Robbins-Monro update of the log step. */
static struct transition iterate_and_tune(struct warmup *warmup)
{
    struct chain *chain = warmup->chain;
    struct transition transition = iterate(warmup);
    double gain = 2 / pow(++warmup->age, 0.6);
    double wanted = chain->step * exp(gain * (ease(&transition) - warmup->adapt_delta));
    chain->step = fmin(wanted, QUARTER_TURN);
    return transition;
}

/* Tune the step, and leave it at its average over the second half. */
static void tune_step(struct warmup *warmup, size_t iterations)
{
    double log_sum = 0;
    size_t skipped = iterations / 2;
    for (size_t i = 0; i < iterations; i++) {
        iterate_and_tune(warmup);
        log_sum += i < skipped ? 0 : log(warmup->chain->step);
    }
    if (iterations)
        warmup->chain->step = exp(log_sum / (double)(iterations - skipped));
}

/* Refit the metric to a window of draws, and return the factor by which it changed. */
static double tune_metric(struct warmup *warmup, size_t iterations)
{
    struct chain *chain = warmup->chain;
    struct metric *metric = &chain->dynamics.metric;
    size_t d = metric->dimension, n = 0;
    size_t every = 1 + iterations / MAX(FIRST_WINDOW, MOST_WINDOW_VALUES / MAX(d, 1));
    struct arena *scratch = arena_new();
    double *draws = arena_vector(scratch, (iterations / every + 1) * d);
    double *gradients = arena_vector(scratch, (iterations / every + 1) * d);
    for (size_t i = 0; i < iterations; i++) {
        /* A chain that sticks would teach the metric that its spot is the whole posterior. */
        if (!iterate_and_tune(warmup).moved || i % every)
            continue;
        vector_copy(d, chain->state.position, draws + n * d);
        vector_copy(d, chain->state.gradient, gradients + n * d);
        metric_invert_transposed(metric, gradients + n++ * d);
    }
    double change = INFINITY;
    if (n >= 5) {
        change = metric_fit(metric, warmup->options->metric, n, draws, gradients);
        dynamics_evaluate(&chain->dynamics, &chain->state);
    }
    if (change > 1.5)
        warmup->age = 2;
    arena_free(scratch);
    return change;
}

static double lag_one_correlation(size_t n, double *series)
{
    double mean = vector_mean(n, series);
    for (size_t i = 0; i < n; i++)
        series[i] -= mean;
    double spread = vector_dot(n, series, series);
    return spread > 0 ? vector_dot(n - 1, series, series + 1) / spread : 1;
}

/* Run as sampling would, and watch. */
static struct record observe(struct warmup *warmup, size_t iterations)
{
    const struct chain *chain = warmup->chain;
    size_t n_watched = MIN(chain->dynamics.dimension, MOST_WATCHED);
    struct arena *scratch = arena_new();
    double *traces = arena_vector(scratch, n_watched * iterations);
    struct record record = {0};
    for (size_t i = 0; i < iterations; i++) {
        struct transition transition = iterate(warmup);
        record.ease += ease(&transition) / (double)iterations;
        record.alarms += transition.worst_error > ALARMING_ERROR;
        for (size_t j = 0; j < n_watched; j++)
            traces[j * iterations + i] = chain->state.position[j];
    }
    for (size_t j = 0; j < n_watched; j++)
        record.slowest =
            fmax(record.slowest, lag_one_correlation(iterations, traces + j * iterations));
    arena_free(scratch);
    return record;
}

/* On a standard normal, a quarter turn gives an independent draw. NUTS left alone goes on to half
 * a turn and more, which costs more and mirrors the draw, so that the tails mix worse. Where the
 * step is long enough to show that the target is nearly normal, stop paths at that point. */
static void limit_paths(struct chain *chain)
{
    chain->depth = chain->max_depth;
    for (size_t depth = 2; depth < MIN(5, chain->max_depth); depth++) {
        double step = ldexp(QUARTER_TURN, 1 - (int)depth);
        if (chain->step >= step) {
            chain->step = fmin(chain->step, 1.15 * step);
            chain->depth = depth;
            return;
        }
    }
}

/* Whether single steps of a quarter turn serve. If so, the chain is left set for them. */
static bool try_quarter_turn(struct warmup *warmup, size_t iterations)
{
    struct chain *chain = warmup->chain;
    double step = chain->step;
    size_t depth = chain->depth;
    if (step < 0.7 * QUARTER_TURN || iterations < TRIAL / 2)
        return false;
    chain->step = QUARTER_TURN;
    chain->depth = 1;
    chain->free_chance = 0;

    /* This rests on the target being normal, so it asks for more ease, and for longer if in doubt.
     */
    double enough = (1 + warmup->adapt_delta) / 2;
    struct record record = observe(warmup, iterations);
    if (record.ease >= enough && record.ease < (1 + enough) / 2 && !record.alarms)
        record = observe(warmup, 2 * iterations);
    if (record.ease >= enough && !record.alarms) {
        chain->free_chance = 0.01 + 1.5 * (1 - record.ease);
        return true;
    }
    chain->free_chance = FREE_CHANCE;
    chain->step = step;
    chain->depth = depth;
    return false;
}

static void tune_metric_until_settled(struct warmup *warmup)
{
    size_t least = reparam_has_mode(warmup->chain->dynamics.reparam) ? 2 * FIRST_WINDOW : 100;
    for (size_t window = FIRST_WINDOW; window <= LONGEST_WINDOW; window *= 2)
        if (tune_metric(warmup, window) < 1.5 && window >= least)
            return;
}

static void tune_metric_for(struct warmup *warmup, size_t iterations)
{
    for (size_t window = FIRST_WINDOW; iterations; window *= 2) {
        size_t length = iterations < 3 * window ? iterations : window;
        tune_metric(warmup, length);
        iterations -= length;
    }
}

/* Watch the tuned chain, and answer near-divergences with shorter steps, and slow mixing first with
 * longer paths and a better metric, then with several transitions an iteration. */
static void mend(struct warmup *warmup, size_t first_check)
{
    struct chain *chain = warmup->chain;
    size_t deadline = warmup->spent + first_check + WARMUP_MOST_EXTRA;
    size_t longest_round = LONGEST_WINDOW / 2 + TRIAL + 3 * CHECK;
    bool refitted = false;
    for (size_t length = first_check; length >= CHECK / 2; length = 3 * (size_t)CHECK) {
        struct record record = observe(warmup, length);
        /* A short look can miss a tail, so it must be clearly good. */
        if (length == first_check && !record.alarms && (record.slowest > 0.4 || record.ease < 0.92))
            record = observe(warmup, 3 * (size_t)CHECK);
        bool slow = record.slowest > 0.55;
        if ((!record.alarms && !slow) || warmup->spent + longest_round > deadline)
            return;
        if (record.alarms) {
            chain->step *= 0.7;
            limit_paths(chain);
        } else if (chain->depth < chain->max_depth) {
            chain->depth = chain->max_depth;
        } else if (!refitted) {
            double step = chain->step;
            tune_metric(warmup, LONGEST_WINDOW / 2);
            tune_step(warmup, TRIAL);
            chain->step = fmin(chain->step, step);
            refitted = true;
        } else {
            /* Enough to bring the correlation down to a half. */
            double needed = ceil(log(0.5) / log(fmin(record.slowest, 0.99)));
            chain->repeats = (size_t)fmin(needed, MOST_REPEATS);
            return;
        }
    }
}

void warm_up(struct chain *chain, const struct warmup_options *options)
{
    struct warmup warmup = {chain, options, options->adapt_delta, 0, 0};
    size_t total = options->iterations;
    chain->step = 0.8;
    chain->depth = chain->max_depth;
    chain->repeats = 1;
    chain->free_chance = FREE_CHANCE;
    if (total == WARMUP_AUTO) {
        tune_step(&warmup, SETTLING);
        if (try_quarter_turn(&warmup, TRIAL))
            return;
        tune_metric_until_settled(&warmup);
        tune_step(&warmup, TRIAL);
    } else {
        tune_step(&warmup, total / 10);
        tune_metric_for(&warmup, total * 6 / 10);
        tune_step(&warmup, total - total / 5 - warmup.spent);
    }
    size_t check = total == WARMUP_AUTO ? CHECK : total / 5;
    if (try_quarter_turn(&warmup, check))
        return;
    limit_paths(chain);
    mend(&warmup, check);
}
