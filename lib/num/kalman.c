/* A Kalman filter whose state is the autoregression's last `order` values, newest first. A series
 * starts from zeros, and is stationary because its first steps use the predictors from fewer lags.
 */
#include "num/kalman.h"

#include "base/arena.h"
#include "base/simd.h"
#include "num/vector.h"

#include <math.h>
#include <stdbool.h>

enum { ROOM = AR_MOST_ORDER + 1 };

struct dynamics {
    size_t order;
    struct filters filters; /* padded with zeros */
    double sds[ROOM];       /* of the error in predicting from m lags */
    size_t lead;            /* the steps that come before a series, for its first average */
    double weights[ROOM];
};

/* A mean and a covariance; or, going backwards, a score and its variance. */
struct moments {
    double vector[ROOM], matrix[ROOM][ROOM];
};

void filters_find(struct filters *filters, size_t order, const double *pacf)
{
    filters->of_order[0][0] = 1;
    for (size_t m = 1; m <= order; m++) {
        double *lower = filters->of_order[m - 1];
        for (size_t j = m; j <= order; j++)
            lower[j] = 0;
        for (size_t j = 0; j <= m; j++)
            filters->of_order[m][j] = lower[j] - pacf[m - 1] * lower[m - j];
    }
}

void ar_process_weights(const struct ar_process *process, double *weights)
{
    struct filters filters;
    double reversed[ROOM];
    vector_scaled(process->ma_order, -1, process->ma_pacf, reversed);
    filters_find(&filters, process->ma_order, reversed);
    vector_copy(process->ma_order + 1, filters.of_order[process->ma_order], weights);
}

static size_t state_size(const struct ar_process *process)
{
    return MAX(process->order, process->ma_order + 1);
}

static void find_dynamics(const struct ar_process *process, struct dynamics *dynamics)
{
    size_t order = dynamics->order = state_size(process);
    double pacf[ROOM] = {0};
    vector_copy(process->order, process->pacf, pacf);
    filters_find(&dynamics->filters, order, pacf);
    dynamics->sds[order] = process->sd;
    for (size_t m = order; m--;)
        dynamics->sds[m] = dynamics->sds[m + 1] / sqrt(1 - pacf[m] * pacf[m]);
    dynamics->lead = process->ma_order;
    vector_fill(order, 0, dynamics->weights);
    ar_process_weights(process, dynamics->weights);
}

/* Multiply p items, `stride` apart, by the transition matrix; or by its transpose. */
INLINE void advance(size_t p, const double *filter, double *items, size_t stride)
{
    double newest = 0;
    for (size_t j = p; j--;) {
        newest -= filter[j + 1] * items[j * stride];
        items[j * stride] = j ? items[(j - 1) * stride] : newest;
    }
}

INLINE void retreat(size_t p, const double *filter, double *items, size_t stride)
{
    double newest = items[0];
    for (size_t j = 0; j < p; j++)
        items[j * stride] = (j + 1 < p ? items[(j + 1) * stride] : 0) - filter[j + 1] * newest;
}

INLINE void step(void (*move)(size_t, const double *, double *, size_t), size_t p,
                 const double *filter, struct moments *moments)
{
    move(p, filter, moments->vector, 1);
    for (size_t i = 0; i < p; i++)
        move(p, filter, moments->matrix[i], 1);
    for (size_t j = 0; j < p; j++)
        move(p, filter, (double *)moments->matrix + j, ROOM);
}

INLINE double observe(size_t p, const struct dynamics *dynamics, const double *state)
{
    double sum = 0;
    for (size_t j = 0; j < p; j++)
        sum += dynamics->weights[j] * state[j];
    return sum;
}

void ar_process_draw(const struct ar_process *process, struct random *random, double *x)
{
    struct dynamics dynamics;
    find_dynamics(process, &dynamics);
    for (size_t s = 0; s < process->n_series; s++) {
        double state[ROOM] = {0};
        size_t n = process->starts[s + 1] - process->starts[s];
        for (size_t t = 0; t < dynamics.lead + n; t++) {
            size_t m = MIN(t, dynamics.order);
            advance(dynamics.order, dynamics.filters.of_order[m], state, 1);
            state[0] += dynamics.sds[m] * random_normal(random);
            if (t >= dynamics.lead)
                x[process->starts[s] + t - dynamics.lead] =
                    observe(dynamics.order, &dynamics, state);
        }
    }
}

INLINE void predict(size_t p, const struct dynamics *dynamics, size_t n_steps,
                    struct moments *state)
{
    size_t m = MIN(n_steps, p);
    step(advance, p, dynamics->filters.of_order[m], state);
    state->matrix[0][0] += dynamics->sds[m] * dynamics->sds[m];
}

static void clear(size_t p, struct moments *moments)
{
    for (size_t i = 0; i <= p; i++)
        vector_fill(p, 0, i < p ? moments->matrix[i] : moments->vector);
}

/* The filter's results for a place, given the past: the mean and variance of its value, and then
 * its covariances with the state over that variance. */
enum { MEAN, VARIANCE, GAINS };

INLINE void update(size_t p, const struct dynamics *dynamics, double x, struct moments *state,
                   double *place)
{
    double covariances[ROOM];
    for (size_t i = 0; i < p; i++)
        covariances[i] = observe(p, dynamics, state->matrix[i]);
    place[MEAN] = observe(p, dynamics, state->vector);
    place[VARIANCE] = observe(p, dynamics, covariances);
    for (size_t i = 0; i < p; i++)
        place[GAINS + i] = covariances[i] / place[VARIANCE];
    for (size_t i = 0; !isnan(x) && i < p; i++) {
        state->vector[i] += place[GAINS + i] * (x - place[MEAN]);
        for (size_t j = 0; j < p; j++)
            state->matrix[i][j] -= place[GAINS + i] * covariances[j];
    }
}

/* Once the past fixes the state, the variances stay as they are until a value is missing. */
static bool is_steady(const struct dynamics *dynamics, const struct moments *state,
                      const double *place)
{
    double left = 0;
    for (size_t i = 0; i < dynamics->order; i++)
        left += state->matrix[i][i];
    return left < 1e-15 * place[VARIANCE];
}

/* Go on from a steady place for as long as there are values, and return how many. The mean is a
 * fixed sum of the last state, so the next state need not wait for it. */
INLINE size_t coast(size_t p, const struct dynamics *dynamics, size_t n, const double *x,
                    double *vector, double *places)
{
    size_t t = 0, size = GAINS + p;
    const double *filter = dynamics->filters.of_order[p];
    const double *steady = places - size;
    double state[p], next[p], ahead[p], moves[p][p];
    for (size_t j = 0; j < p; j++) {
        state[j] = vector[j];
        ahead[j] = (j + 1 < p ? dynamics->weights[j + 1] : 0) - filter[j + 1];
        for (size_t i = 0; i < p; i++)
            moves[i][j] = (i ? i == j + 1 : -filter[j + 1]) - steady[GAINS + i] * ahead[j];
    }
    for (; t < n && !isnan(x[t]); t++, places += size) {
        double mean = 0;
        for (size_t i = 0; i < p; i++) {
            mean += ahead[i] * state[i];
            next[i] = steady[GAINS + i] * x[t];
            for (size_t j = 0; j < p; j++)
                next[i] += moves[i][j] * state[j];
        }
        for (size_t i = 0; i < p; i++)
            state[i] = next[i];
        for (size_t i = 0; i < size; i++)
            places[i] = i == MEAN ? mean : steady[i];
    }
    for (size_t i = 0; i < p; i++)
        vector[i] = state[i];
    return t;
}

INLINE void run_filter(size_t p, const struct dynamics *dynamics, size_t n, const double *x,
                       double *places)
{
    size_t size = GAINS + p;
    struct moments state;
    clear(p, &state);
    for (size_t t = 0; t < dynamics->lead; t++)
        predict(p, dynamics, t, &state);
    for (size_t t = 0, n_steady = 0; t < n;) {
        double *place = places + t * size;
        if (n_steady < 2 || isnan(x[t])) {
            predict(p, dynamics, dynamics->lead + t, &state);
            update(p, dynamics, x[t], &state, place);
            n_steady = t++ >= p && is_steady(dynamics, &state, place) ? n_steady + 1 : 0;
        } else {
            t += coast(p, dynamics, n - t, x + t, state.vector, place);
        }
    }
}

/* A small state that has a known size stays in registers. */
static void forward(const struct dynamics *dynamics, size_t n, const double *x, double *places)
{
    if (dynamics->order == 2)
        run_filter(2, dynamics, n, x, places);
    else if (dynamics->order == 3)
        run_filter(3, dynamics, n, x, places);
    else
        run_filter(dynamics->order, dynamics, n, x, places);
}

/* Take a known value into the score, and return its smoothing error. */
INLINE double absorb(size_t p, const struct dynamics *dynamics, double x, const double *place,
                     double *score)
{
    double error = (x - place[MEAN]) / place[VARIANCE];
    for (size_t i = 0; i < p; i++)
        error -= place[GAINS + i] * score[i];
    for (size_t j = 0; j < p; j++)
        score[j] += dynamics->weights[j] * error;
    return error;
}

static const double *filter_before(const struct dynamics *dynamics, size_t t)
{
    return dynamics->filters.of_order[MIN(dynamics->lead + t, dynamics->order)];
}

/* The smoother of de Jong (1989), whose smoothing errors also delete one known value at a time. */
static void backward(const struct dynamics *dynamics, size_t n, const double *x,
                     const double *places, double *means, double *variances)
{
    size_t p = dynamics->order;
    const double *weights = dynamics->weights;
    struct moments score;
    clear(p, &score);
    for (size_t t = n; t--;) {
        const double *place = places + t * (GAINS + p), *gains = place + GAINS;
        double pulled[ROOM], variance = place[VARIANCE];
        for (size_t i = 0; i < p; i++)
            pulled[i] = vector_dot(p, score.matrix[i], gains);
        double shrinkage = vector_dot(p, gains, pulled), precision = 1 / variance + shrinkage;
        if (isnan(x[t])) {
            means[t] = place[MEAN] + variance * vector_dot(p, gains, score.vector);
            variances[t] = variance * (1 - variance * shrinkage);
        } else {
            means[t] = x[t] - absorb(p, dynamics, x[t], place, score.vector) / precision;
            variances[t] = 1 / precision;
            for (size_t j = 0; j <= dynamics->lead; j++) {
                for (size_t i = 0; i < p; i++) {
                    score.matrix[j][i] +=
                        weights[j] *
                        ((i <= dynamics->lead ? precision * weights[i] : 0) - pulled[i]);
                    score.matrix[i][j] -= weights[j] * pulled[i];
                }
            }
        }
        step(retreat, p, filter_before(dynamics, t), &score);
    }
}

size_t ar_process_room(const struct ar_process *process)
{
    return process->starts[process->n_series] * (GAINS + state_size(process));
}

static void condition(const struct ar_process *process, bool on_future, const double *x,
                      double *means, double *variances)
{
    struct dynamics dynamics;
    find_dynamics(process, &dynamics);
    struct arena *scratch = arena_new();
    double *places = NEW(scratch, double, ar_process_room(process));
    for (size_t s = 0; s < process->n_series; s++) {
        size_t first = process->starts[s], n = process->starts[s + 1] - first;
        forward(&dynamics, n, x + first, places);
        if (on_future)
            backward(&dynamics, n, x + first, places, means + first, variances + first);
        for (size_t t = 0; !on_future && t < n; t++) {
            means[first + t] = places[t * (GAINS + dynamics.order) + MEAN];
            variances[first + t] = places[t * (GAINS + dynamics.order) + VARIANCE];
        }
    }
    arena_free(scratch);
}

INLINE void find_slopes(size_t p, const struct dynamics *dynamics, size_t n, const double *x,
                        const double *places, double *slopes)
{
    double score[ROOM] = {0};
    for (size_t t = n; t--;) {
        slopes[t] = isnan(x[t]) ? 0 : -absorb(p, dynamics, x[t], places + t * (GAINS + p), score);
        retreat(p, filter_before(dynamics, t), score, 1);
    }
}

double ar_process_log_density(const struct ar_process *process, const double *x, double *slopes,
                              double *room)
{
    struct dynamics dynamics;
    find_dynamics(process, &dynamics);
    size_t p = dynamics.order;
    double sum = 0, variance = NAN, log_variance = 0, precision = 0;
    for (size_t s = 0; s < process->n_series; s++) {
        size_t first = process->starts[s], n = process->starts[s + 1] - first;
        forward(&dynamics, n, x + first, room);
        for (size_t t = 0; t < n; t++) {
            const double *place = room + t * (GAINS + p), error = x[first + t] - place[MEAN];
            if (place[VARIANCE] != variance) {
                log_variance = log(2 * M_PI * (variance = place[VARIANCE]));
                precision = 1 / variance;
            }
            sum -= isnan(x[first + t]) ? 0 : (log_variance + error * error * precision) / 2;
        }
        if (slopes && p == 2)
            find_slopes(2, &dynamics, n, x + first, room, slopes + first);
        else if (slopes)
            find_slopes(p, &dynamics, n, x + first, room, slopes + first);
    }
    return sum;
}

void ar_process_filter(const struct ar_process *process, const double *x, double *means,
                       double *variances)
{
    condition(process, false, x, means, variances);
}

void ar_process_smooth(const struct ar_process *process, const double *x, double *means,
                       double *variances)
{
    condition(process, true, x, means, variances);
}

/* A free draw, corrected by the smoothed amounts by which it misses (Durbin and Koopman 2002). */
void ar_process_fill(const struct ar_process *process, struct random *random, double *x)
{
    size_t n = process->starts[process->n_series];
    struct arena *scratch = arena_new();
    double *drawn = NEW(scratch, double, n), *misses = COPY(scratch, double, x, n);
    double *corrections = NEW(scratch, double, n);
    ar_process_draw(process, random, drawn);
    vector_axpy(n, -1, drawn, misses);
    ar_process_smooth(process, misses, corrections, NEW(scratch, double, n));
    for (size_t t = 0; t < n; t++)
        if (isnan(x[t]))
            x[t] = drawn[t] + corrections[t];
    arena_free(scratch);
}
