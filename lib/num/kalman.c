/* A Kalman filter whose state is the last `order` values, newest first. A series starts from zeros,
 * and is stationary because its first steps use the predictors from fewer lags. */
#include "num/kalman.h"

#include "base/arena.h"
#include "num/vector.h"

#include <math.h>
#include <stdbool.h>

enum { ROOM = AR_MOST_ORDER + 1 };

struct dynamics {
    size_t order;
    struct filters filters; /* padded with zeros */
    double sds[ROOM];       /* of the error in predicting from m lags */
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

static void find_dynamics(const struct ar_process *process, struct dynamics *dynamics)
{
    dynamics->order = process->order;
    filters_find(&dynamics->filters, process->order, process->pacf);
    dynamics->sds[process->order] = process->sd;
    for (size_t m = process->order; m--;)
        dynamics->sds[m] = dynamics->sds[m + 1] / sqrt(1 - process->pacf[m] * process->pacf[m]);
}

void ar_process_draw(const struct ar_process *process, struct random *random, double *x)
{
    struct dynamics dynamics;
    find_dynamics(process, &dynamics);
    for (size_t s = 0; s < process->n_series; s++) {
        for (size_t t = process->starts[s]; t < process->starts[s + 1]; t++) {
            size_t m = MIN(t - process->starts[s], process->order);
            x[t] = dynamics.sds[m] * random_normal(random);
            for (size_t j = 1; j <= m; j++)
                x[t] -= dynamics.filters.of_order[m][j] * x[t - j];
        }
    }
}

/* Multiply p items, `stride` apart, by the transition matrix; or by its transpose. */
static void advance(size_t p, const double *filter, double *items, size_t stride)
{
    double newest = 0;
    for (size_t j = p; j--;) {
        newest -= filter[j + 1] * items[j * stride];
        items[j * stride] = j ? items[(j - 1) * stride] : newest;
    }
}

static void retreat(size_t p, const double *filter, double *items, size_t stride)
{
    double newest = items[0];
    for (size_t j = 0; j < p; j++)
        items[j * stride] = (j + 1 < p ? items[(j + 1) * stride] : 0) - filter[j + 1] * newest;
}

static inline void step(void (*move)(size_t, const double *, double *, size_t), size_t p,
                        const double *filter, struct moments *moments)
{
    move(p, filter, moments->vector, 1);
    for (size_t i = 0; i < p; i++)
        move(p, filter, moments->matrix[i], 1);
    for (size_t j = 0; j < p; j++)
        move(p, filter, (double *)moments->matrix + j, ROOM);
}

/* For each place, `covariances` gets those of its value with the state, given the past. */
static void forward(const struct dynamics *dynamics, size_t n, const double *x, double *means,
                    double *covariances)
{
    size_t p = dynamics->order;
    struct moments state = {0};
    for (size_t t = 0; t < n; t++, covariances += p) {
        size_t m = MIN(t, p);
        step(advance, p, dynamics->filters.of_order[m], &state);
        state.matrix[0][0] += dynamics->sds[m] * dynamics->sds[m];
        means[t] = state.vector[0];
        for (size_t i = 0; i < p; i++)
            covariances[i] = state.matrix[0][i];
        for (size_t i = 0; !isnan(x[t]) && i < p; i++) {
            double gain = covariances[i] / covariances[0];
            state.vector[i] += gain * (x[t] - means[t]);
            for (size_t j = 0; j < p; j++)
                state.matrix[i][j] -= gain * covariances[j];
        }
    }
}

/* The smoother of de Jong (1989), whose smoothing errors also delete one known value at a time. */
static void backward(const struct dynamics *dynamics, size_t n, const double *x,
                     const double *covariances, double *means, double *variances)
{
    size_t p = dynamics->order;
    struct moments score = {0};
    for (size_t t = n; t--;) {
        const double *c = covariances + t * p;
        double pulled[ROOM] = {0}, shift = 0, shrinkage = 0;
        for (size_t i = 0; i < p; i++) {
            for (size_t j = 0; j < p; j++)
                pulled[i] += score.matrix[i][j] * c[j];
            shift += c[i] * score.vector[i];
            shrinkage += c[i] * pulled[i];
        }
        if (isnan(x[t])) {
            means[t] += shift;
            variances[t] = c[0] - shrinkage;
        } else {
            double error = (x[t] - means[t] - shift) / c[0];
            double precision = (1 + shrinkage / c[0]) / c[0];
            means[t] = x[t] - error / precision;
            variances[t] = 1 / precision;
            score.vector[0] += error;
            score.matrix[0][0] += precision;
            for (size_t i = 0; i < p; i++) {
                score.matrix[0][i] -= pulled[i] / c[0];
                score.matrix[i][0] -= pulled[i] / c[0];
            }
        }
        step(retreat, p, dynamics->filters.of_order[MIN(t, p)], &score);
    }
}

static void condition(const struct ar_process *process, bool on_future, const double *x,
                      double *means, double *variances)
{
    struct dynamics dynamics;
    find_dynamics(process, &dynamics);
    struct arena *scratch = arena_new();
    double *covariances = NEW(scratch, double, process->starts[process->n_series] * process->order);
    for (size_t s = 0; s < process->n_series; s++) {
        size_t first = process->starts[s], n = process->starts[s + 1] - first;
        forward(&dynamics, n, x + first, means + first, covariances);
        if (on_future)
            backward(&dynamics, n, x + first, covariances, means + first, variances + first);
        for (size_t t = 0; !on_future && t < n; t++)
            variances[first + t] = covariances[t * process->order];
    }
    arena_free(scratch);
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
