#include "infer/smc/smc.h"

#include "num/sort.h"
#include "num/vector.h"
#include "stats/psis.h"

#include <math.h>

enum { MOST_DOUBLINGS = 6, LONGEST_PATH = 20 /* steps to a unit of time */ };

static const double KEPT_SHARE = 0.6;

/* One thread's means of moving points. */
struct climber {
    size_t dimension;
    struct tempering_path *tempering_path;
    struct kernel *kernel;
    struct position position;
    struct random *random;
};

struct population {
    size_t count;
    double *points, *log_ratios;
    size_t *founders; /* the first points, from which these descend */
    double *weights, *spare_points;
    size_t *picks;
};

static struct climber climber_new(struct arena *arena, const struct smc_plan *plan,
                                  struct random *random)
{
    struct tempering_path *tempering_path = tempering_path_new(arena, plan->origin);
    size_t d = tempering_path->target.dimension;
    return (struct climber){d, tempering_path,
                            kernel_new(arena, plan->kernel, &tempering_path->target, tempering_path,
                                       &(struct kernel_options){0}),
                            position_new(arena, d), random};
}

static void set_step(struct kernel *kernel, double step)
{
    kernel->step = step;
    kernel->reach = fmin(1, LONGEST_PATH * step);
}

static void stand_on(struct climber *climber, const struct temperature *temperature)
{
    climber->tempering_path->power = temperature->power;
    climber->kernel->metric = temperature->metric;
    set_step(climber->kernel, temperature->step);
}

/* Move a point in place, and return its new log ratio. */
static double move_point(struct climber *climber, size_t n_moves, bool tuning, double *x)
{
    struct kernel *kernel = climber->kernel;
    struct position *position = &climber->position;
    position->x = x;
    kernel_evaluate(kernel, position);
    for (size_t k = 0; k < n_moves && isfinite(position->log_density); k++) {
        double accept_stat = kernel_step(kernel, position, climber->random).accept_stat;
        if (tuning) {
            kernel_adapt(kernel, accept_stat);
            set_step(kernel, kernel->step);
        }
    }
    return tempering_path_log_ratio(climber->tempering_path, x, NULL);
}

static void move_all(struct climber *climber, size_t n_moves, bool tuning,
                     struct population *population)
{
    for (size_t i = 0; i < population->count; i++)
        population->log_ratios[i] =
            move_point(climber, n_moves, tuning, population->points + i * climber->dimension);
}

static struct population population_draw(struct arena *arena, struct climber *climber, size_t n)
{
    size_t d = climber->dimension;
    struct population population = {n,
                                    arena_vector(arena, n * d),
                                    arena_vector(arena, n),
                                    NEW(arena, size_t, n),
                                    arena_vector(arena, n),
                                    arena_vector(arena, n * d),
                                    NEW(arena, size_t, n)};
    for (size_t i = 0; i < n; i++) {
        population.log_ratios[i] = tempering_path_draw(climber->tempering_path, climber->random,
                                                       population.points + i * d);
        population.founders[i] = i;
    }
    return population;
}

/* Set the weights for a rise in the power, and return the log of their mean before scaling. */
static double weigh(struct population *population, double rise)
{
    size_t n = population->count;
    vector_copy(n, population->log_ratios, population->weights);
    vector_scale(n, rise, population->weights);
    return weights_from_logs(n, population->weights, population->weights) - log((double)n);
}

/* Returns the sum of squares of the shares that chance has moved between points. The log ratios are
 * left for the next move to set. */
static double resample(struct population *population, size_t d, struct random *random)
{
    size_t n = population->count, *picks = population->picks;
    double *old = population->points, *excess = population->weights;
    weights_resample(n, population->weights, n, picks, random);
    population->points = population->spare_points;
    population->spare_points = old;
    for (size_t i = 0; i < n; i++) {
        vector_copy(d, old + picks[i] * d, population->points + i * d);
        excess[picks[i]] -= 1 / (double)n;
        picks[i] = population->founders[picks[i]];
    }
    population->picks = population->founders;
    population->founders = picks;
    return vector_dot(n, excess, excess);
}

static double ess_after(struct population *population, double rise)
{
    weigh(population, rise);
    return weights_ess(population->count, population->weights);
}

/* Points with no density are lost at any rise, and so do not count against it. */
static double next_power(struct population *population, double power)
{
    double wanted = KEPT_SHARE * ess_after(population, 1e-300);
    if (ess_after(population, 1 - power) >= wanted)
        return 1;
    double low = log(1e-300), high = log(1 - power);
    while (high - low > 0.01) {
        double middle = (low + high) / 2;
        *(ess_after(population, exp(middle)) >= wanted ? &low : &high) = middle;
    }
    return power + exp(low);
}

static struct metric fit_metric(struct arena *arena, struct climber *climber,
                                const struct population *population)
{
    size_t d = climber->dimension, n = 0;
    struct arena *scratch = arena_new();
    double *draws = arena_vector(scratch, population->count * d);
    double *slopes = arena_vector(scratch, population->count * d);
    for (size_t i = 0; i < population->count; i++) {
        vector_copy(d, population->points + i * d, draws + n * d);
        climber->tempering_path->target.log_density(climber->tempering_path, draws + n * d,
                                                    slopes + n * d);
        n += vector_finite(d, slopes + n * d);
    }
    struct metric metric = metric_new(arena, d);
    if (n > 1)
        metric_fit(&metric, METRIC_AUTO, n, draws, slopes);
    arena_free(scratch);
    return metric;
}

/* How far a population has come from an earlier state of itself. */
struct travel {
    double distance; /* the mean square under the metric, with long flights cut short */
    double crossed;  /* the share whose log ratio has changed sides of the median */
};

static struct travel measure_travel(const struct climber *climber, const struct population *now,
                                    const struct population *then, double median)
{
    size_t d = climber->dimension;
    double *gap = now->spare_points, share = 1 / (double)now->count;
    struct travel travel = {0};
    for (size_t i = 0; i < now->count; i++) {
        vector_add_scaled(d, now->points + i * d, -1, then->points + i * d, gap);
        metric_invert(&climber->kernel->metric, gap);
        travel.distance += share * fmin(vector_dot(d, gap, gap), 20 * (double)d);
        travel.crossed += share * ((now->log_ratios[i] > median) != (then->log_ratios[i] > median));
    }
    return travel;
}

/* Moves whose second half takes the points little further than the first. Unlike a correlation with
 * the start, that also ends where they cannot leave their modes. */
static size_t count_moves(struct climber *climber, size_t n_moves, struct population *population)
{
    size_t n = population->count;
    struct arena *scratch = arena_new();
    struct population start = {n, COPY(scratch, double, population->points, n * climber->dimension),
                               .log_ratios = COPY(scratch, double, population->log_ratios, n)};
    sort_doubles(n, population->log_ratios);
    double median = population->log_ratios[n / 2];
    move_all(climber, n_moves, true, population);
    struct travel before = measure_travel(climber, population, &start, median);
    for (int doubling = 0; doubling < MOST_DOUBLINGS; doubling++, n_moves *= 2) {
        move_all(climber, n_moves, true, population);
        struct travel after = measure_travel(climber, population, &start, median);
        if (after.distance < 1.35 * before.distance && after.crossed < 1.35 * before.crossed + 0.03)
            break;
        before = after;
    }
    arena_free(scratch);
    return 2 * n_moves;
}

static struct temperature tune_temperature(struct arena *arena, const struct smc_plan *plan,
                                           struct climber *climber, struct population *population)
{
    struct kernel *kernel = climber->kernel;
    kernel->metric = fit_metric(arena, climber, population);
    kernel->age = 0;
    move_all(climber, MAX(plan->n_moves, 1), true, population);
    size_t n_moves = plan->n_moves
                         ? plan->n_moves
                         : count_moves(climber, (size_t)ceil(kernel->lag / 2), population);
    return (struct temperature){climber->tempering_path->power, kernel->step, kernel->metric,
                                n_moves};
}

bool smc_plan(struct arena *arena, struct smc_plan *plan, size_t n_particles, struct random *random,
              struct status *status)
{
    struct climber climber = climber_new(arena, plan, random);
    struct population population = population_draw(arena, &climber, n_particles);
    while (climber.tempering_path->power < 1) {
        double power = climber.tempering_path->power;
        if (!isfinite(weigh(&population, 1)))
            return FAIL(status, "none of %zu draws from the proposal has any posterior density",
                        n_particles);
        if (plan->n_temperatures == SMC_MOST_TEMPERATURES)
            return FAIL(status, "the posterior is more than %d temperatures from the proposal",
                        SMC_MOST_TEMPERATURES);
        climber.tempering_path->power = next_power(&population, power);
        weigh(&population, fmax(climber.tempering_path->power - power, 1e-300));
        resample(&population, climber.dimension, random);
        struct temperature temperature = tune_temperature(arena, plan, &climber, &population);
        *PUSH(arena, plan->temperatures, plan->n_temperatures) = temperature;
    }
    return true;
}

void smc_refine(struct arena *arena, struct smc_plan *plan, size_t count)
{
    struct temperature *temperatures = NEW(arena, struct temperature, plan->n_temperatures * count);
    for (size_t i = 0; i < plan->n_temperatures * count; i++) {
        const struct temperature *above = &plan->temperatures[i / count];
        double below = i < count ? 0 : above[-1].power,
               left = 1 - (double)(i % count + 1) / (double)count;
        temperatures[i] = *above;
        temperatures[i].n_moves = plan->n_moves ? plan->n_moves : above->n_moves / 2;
        temperatures[i].power *= below > 0 ? pow(below / above->power, left) : 1 - left;
    }
    plan->temperatures = temperatures;
    plan->n_temperatures *= count;
}

/* The sum of squares of the founders' shares. Their descendants are side by side. */
static double inbreeding(const struct population *population)
{
    double sum = 0;
    for (size_t i = 0, first = 0; i < population->count; i++) {
        first = population->founders[i] == population->founders[first] ? first : i;
        sum += (double)(2 * (i - first) + 1);
    }
    return sum / pow((double)population->count, 2);
}

/* Each founder's descendants make a nearly independent part of the estimate, so the spread of their
 * shares gives its variance (Chan and Lai 2013), once that from resampling is taken out. It is
 * never below what perfect moves would give. */
struct mass smc_resampling(const struct smc_plan *plan, size_t n, struct random *random,
                           double *points)
{
    struct arena *scratch = arena_new();
    struct climber climber = climber_new(scratch, plan, random);
    struct population population = population_draw(scratch, &climber, n);
    struct mass mass = {0};
    double by_chance = 1 / (double)n;
    for (size_t r = 0; r < plan->n_temperatures; r++) {
        const struct temperature *temperature = &plan->temperatures[r];
        mass.log += weigh(&population, temperature->power - climber.tempering_path->power);
        if (!isfinite(mass.log))
            break;
        mass.variance += 1 / weights_ess(n, population.weights) - 1 / (double)n;
        by_chance += resample(&population, climber.dimension, random);
        stand_on(&climber, temperature);
        move_all(&climber, temperature->n_moves, false, &population);
    }
    mass.variance = fmax(mass.variance, inbreeding(&population) - by_chance);
    vector_copy(n * climber.dimension, population.points, points);
    arena_free(scratch);
    return mass;
}

void smc_weighing(const struct smc_plan *plan, size_t n, struct random *random, double *points,
                  double *log_weights)
{
    struct arena *scratch = arena_new();
    struct climber climber = climber_new(scratch, plan, random);
    for (size_t i = 0; i < n; i++) {
        double *x = points + i * climber.dimension, power = 0, sum = 0;
        double log_ratio = tempering_path_draw(climber.tempering_path, random, x);
        for (size_t r = 0; r < plan->n_temperatures && isfinite(log_ratio); r++) {
            sum += (plan->temperatures[r].power - power) * log_ratio;
            power = plan->temperatures[r].power;
            stand_on(&climber, &plan->temperatures[r]);
            log_ratio = move_point(&climber, plan->temperatures[r].n_moves, false, x);
        }
        log_weights[i] = sum + (1 - power) * log_ratio;
    }
    arena_free(scratch);
}
