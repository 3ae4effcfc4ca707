/* The length of NUTS's paths, and its answers to slow mixing. */
#include "infer/mcmc/nuts.h"

#include "infer/mcmc/warmup.h"
#include "num/vector.h"

#include <math.h>

enum {
    MOST_WATCHED = 64,      /* coordinates: the leading ones are the slow ones */
    MOST_LIMITED_DEPTH = 4, /* under a shorter step, the target is too far from normal */
    MOST_PARTS = 16,
    MOST_REPEATS = 8,
    LONG_CHECK = 3 * WARMUP_CHECK
};

static const double QUARTER_TURN = M_PI_2;

/* Tuning stops short of the longest step, so this share of it is worth a trial. */
static const double NEARLY = 0.7;

/* A limited path may overshoot its quarter turn by this factor. */
static const double OVERSHOOT = 1.15;

/* The chance of a free path: beside limited ones; and beside single steps, at least and for each
 * step that is lost. */
static const double FREE_CHANCE = 0.15, LEAST_FREE_CHANCE = 0.01, FREE_PER_LOST = 1.5;

/* Beside a turn in parts. Its acceptance is that of its end alone, and so may be a little lower. */
static const double FREE_BESIDE_PARTS = 0.05, EASE_LOST = 0.05;

/* Lag-one correlations. A chain at the first is worth less than a third of its draws, and a short
 * look must be below the second, and this easy, to be believed. */
static const double SLOW = 0.55, CLEARLY_FAST = 0.4, CLEARLY_EASY = 0.92;

/* Past the first, a turn in parts loses what it saves; past the second, no longer look is needed.
 */
static const double FAST_IN_PARTS = 0.47, CLEARLY_SLOW = 0.7;

/* What a stretch of iterations showed. */
struct record {
    double ease;

    double slowest; /* the largest lag-one autocorrelation among the leading coordinates */
};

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
    size_t n_watched = MIN(chain->kernel->target->dimension, MOST_WATCHED);
    struct arena *scratch = arena_new();
    double *traces = arena_vector(scratch, n_watched * iterations);
    struct record record = {0};
    for (size_t i = 0; i < iterations; i++) {
        struct move move = warmup_step(warmup);
        record.ease += move_ease(&move) / (double)iterations;
        for (size_t j = 0; j < n_watched; j++)
            traces[j * iterations + i] = chain->position.x[j];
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
static void limit_paths(struct kernel *kernel)
{
    struct nuts_paths *paths = kernel->own;
    paths->depth = paths->max_depth;
    paths->free_chance = FREE_CHANCE;
    for (size_t depth = 2; depth <= MOST_LIMITED_DEPTH && depth < paths->max_depth; depth++) {
        double step = ldexp(QUARTER_TURN, 1 - (int)depth);
        if (kernel->step >= step) {
            kernel->step = fmin(kernel->step, OVERSHOOT * step);
            paths->depth = depth;
            return;
        }
    }
}

/* Whether single steps of a quarter turn serve. If so, the kernel is left set for them. */
bool nuts_try_quarter_turn(struct warmup *warmup, size_t iterations)
{
    struct kernel *kernel = warmup->chain->kernel;
    struct nuts_paths *paths = kernel->own, before = *paths;
    double step = kernel->step;
    if (step < NEARLY * QUARTER_TURN || iterations < WARMUP_TRIAL / 2)
        return false;
    kernel->step = QUARTER_TURN;
    *paths = (struct nuts_paths){1, paths->max_depth, 1, 0};

    /* This rests on the target being normal, so it asks for more ease, and for longer if in doubt.
     */
    double enough = (1 + kernel->acceptance) / 2;
    struct record record = observe(warmup, iterations);
    if (record.ease >= enough && record.ease < (1 + enough) / 2)
        record = observe(warmup, 2 * iterations);
    if (record.ease >= enough) {
        paths->free_chance = LEAST_FREE_CHANCE + FREE_PER_LOST * (1 - record.ease);
        return true;
    }
    kernel->step = step;
    *paths = before;
    return false;
}

static bool serves_in_parts(const struct kernel *kernel, struct record record, double slowest)
{
    return record.ease >= kernel->acceptance - EASE_LOST && record.slowest <= slowest;
}

/* The same in several leapfrog steps. A limited path needs twice as many for the same step, since
 * the chain may start anywhere in it. A first look that leaves doubt is followed by a longer one,
 * with another step if many paths were refused. */
static bool try_turn_in_parts(struct warmup *warmup, size_t iterations)
{
    struct kernel *kernel = warmup->chain->kernel;
    struct nuts_paths *paths = kernel->own, before = *paths;
    double step = kernel->step, n_parts = fmax(ceil(OVERSHOOT * QUARTER_TURN / step), 2);
    if (n_parts > MOST_PARTS || iterations < WARMUP_TRIAL / 2 ||
        paths->max_depth <= MOST_LIMITED_DEPTH)
        return false;
    for (size_t look = 1; look <= 2; look++) {
        kernel->step = QUARTER_TURN / n_parts;
        *paths = (struct nuts_paths){1, paths->max_depth, (size_t)n_parts, 0};
        struct record record = observe(warmup, look * iterations);
        if (serves_in_parts(kernel, record, look == 1 ? CLEARLY_FAST : FAST_IN_PARTS)) {
            paths->free_chance = FREE_BESIDE_PARTS;
            return true;
        }
        if (record.slowest > CLEARLY_SLOW)
            break;
        n_parts += record.ease < (1 + kernel->acceptance) / 2 - EASE_LOST;
    }
    kernel->step = step;
    *paths = before;
    return false;
}

/* A short look can miss a tail, so it must be clearly good. */
static double slowness(struct warmup *warmup, size_t first_look)
{
    struct record record = observe(warmup, first_look);
    bool clear = record.slowest <= CLEARLY_FAST && record.ease >= CLEARLY_EASY;
    return clear ? record.slowest : observe(warmup, LONG_CHECK).slowest;
}

/* Answer slow mixing first with longer paths, then with a better metric, and last with several
 * transitions an iteration. */
static void mend(struct warmup *warmup, size_t first_look)
{
    struct kernel *kernel = warmup->chain->kernel;
    struct nuts_paths *paths = kernel->own;
    if (first_look < WARMUP_CHECK / 2 || slowness(warmup, first_look) <= SLOW)
        return;
    bool by_paths = !warmup->chain->subtarget->whole->n_jumped; /* or else it is the jumps' */
    if (by_paths && paths->depth < paths->max_depth) {
        paths->depth = paths->max_depth;
        if (observe(warmup, LONG_CHECK).slowest <= SLOW)
            return;
    }
    if (by_paths) {
        double step = kernel->step;
        warmup_tune_metric(warmup, WARMUP_LONGEST_WINDOW / 2);
        warmup_tune_step(warmup, WARMUP_TRIAL);
        kernel->step = fmin(kernel->step, step);
    }
    double slowest = observe(warmup, LONG_CHECK).slowest;
    double to_halve = slowest < 1 ? ceil(-M_LN2 / log(slowest)) : MOST_REPEATS;
    warmup->chain->repeats = slowest > SLOW ? (size_t)fmin(to_halve, MOST_REPEATS) : 1;
}

void nuts_finish_tuning(struct warmup *warmup, size_t iterations)
{
    if (nuts_try_quarter_turn(warmup, iterations) || try_turn_in_parts(warmup, iterations))
        return;
    limit_paths(warmup->chain->kernel);
    mend(warmup, iterations);
}
