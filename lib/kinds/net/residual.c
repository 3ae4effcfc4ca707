#include "kinds/net/residual.h"

#include "base/simd.h"
#include "io/number.h"
#include "num/sort.h"
#include "num/vector.h"

#define LANDMARKS_KEY "design-landmarks"

enum {
    MOST_PROBES = 4 * BLOCK,
    MOST_SAMPLED = 2048,
    MOST_LANDMARKS = 128,
    N_WAVES = 8,
    DIGITS = 4
};

/* The share of the rows that count as among the others, by their distance from the nearest. */
static const double USUAL = 0.95;

/* The slope that a network carries on with, and the true one, are taken to be two independent draws
 * from those that were seen. Their difference has this many times the sd of one. */
static const double REACH = M_SQRT2;

/* A slope that the rows show no sign of changing may yet change by this share of itself. A class's
 * log odds may change by all of it, since rows that are surely of one class hardly constrain it. */
static const double DOUBT = 0.3, DOUBT_OF_CLASSES = 1;

struct residual {
    const double *slopes; /* by which each input is multiplied, for distances */
    const double *sds;    /* of each row */
};

/* The slopes of one mean at the rows of a block, for each input in turn. */
static void find_slopes(struct net_work *work, size_t k, size_t count, double *slopes,
                        size_t stride)
{
    const struct net *net = work->net;
    const struct pass *pass = &work->pass;
    size_t p = net->layers.widths[0];
    vector_fill(net->n_operands * BLOCK, 0, work->predictor_partials);
    vector_fill(count, 1 / net->operands[k].scale, work->predictor_partials + k * BLOCK);
    net_seed(work, count);
    pass_backward(&work->pass, work->weights, 0, NULL);
    for (size_t j = 0; j < p; j++, slopes += stride) {
        vector_fill(count, 0, slopes);
        for (size_t unit = 0; unit < net->layers.widths[1]; unit++)
            for (size_t i = 0; i < count; i++)
                slopes[i] +=
                    work->weights[unit * (p + 1) + j] * pass->partials[1][unit * pass->stride + i];
    }
}

/* A straight line needs little allowance. So each input gets the variance of its slope over the
 * rows, and the square of any trend that those slopes do not explain, as of a step between two
 * clumps. */
static void add_squares(const struct net *net, size_t n, const double *slopes, double *values,
                        double *squares)
{
    size_t p = net->layers.widths[0], stride = net->likelihood.n_rows;
    bool classes = net->contrasts || net->model.observations.binary;
    double doubt = classes ? DOUBT_OF_CLASSES : DOUBT;
    for (size_t j = 0; j < p; j++) {
        double slope = vector_mean(n, slopes + j * n);
        squares[j] += (n > 1 ? REACH * REACH * vector_variance(n, slopes + j * n) : 0) +
                      doubt * doubt * (slope * slope + 1 / (double)p);
        for (size_t i = 0; i < n; i++)
            values[i] -= slope * net->inputs[j * stride + i];
    }
    double level = vector_mean(n, values);
    for (size_t j = 0; j < p; j++) {
        double trend = 0;
        for (size_t i = 0; i < n; i++)
            trend += (values[i] - level) * net->inputs[j * stride + i] / (double)n;
        squares[j] += pow(REACH * trend, 2);
    }
}

void residual_measure(struct net_work *work, double *squares)
{
    const struct net *net = work->net;
    struct arena *scratch = arena_new();
    size_t p = net->layers.widths[0];
    size_t n = MIN(net->likelihood.n_rows, net->n_means > 1 ? BLOCK : MOST_PROBES);
    double *slopes = arena_vector(scratch, p * n), *values = arena_vector(scratch, n);
    vector_fill(p, 0, squares);
    for (size_t k = 0; k < net->n_means; k++) {
        for (struct row_span rows = {0, n}; rows.count;) {
            struct row_span block = span_take(net, &rows);
            net_predict(work, block, false);
            for (size_t i = 0, at = block.first; i < block.count; i++, at++)
                values[at] =
                    (work->predictors[k * BLOCK + i] - (net->offset ? net->offset[at] : 0)) /
                    net->operands[k].scale;
            find_slopes(work, k, block.count, slopes + block.first, n);
        }
        add_squares(net, n, slopes, values, squares);
    }
    vector_scale(p, 1 / (double)net->n_means, squares);
    arena_free(scratch);
}

/* Squared distances of the first n rows from the landmarks: a run for each input alone, and then
 * one for all together. Along one input a gap shows that the others would hide. */
struct distances {
    const struct net *net;
    const double *slopes;
    size_t first, n;
    double *least, *sums;
};

static struct distances distances_new(struct arena *arena, const struct net *net,
                                      const double *slopes, size_t first, size_t n)
{
    size_t size = (net->layers.widths[0] + 1) * n;
    struct distances d = {net, slopes, first, n, arena_vector(arena, size), arena_vector(arena, n)};
    vector_fill(size, INFINITY, d.least);
    return d;
}

/* The landmark's own row, if it is one of these, keeps its distance from the others. */
static void add_landmark(const struct distances *d, const double *landmark, size_t own)
{
    size_t p = d->net->layers.widths[0], n = d->n;
    double *least = d->least, *sums = d->sums;
    vector_fill(n, 0, sums);
    for (size_t j = 0; j < p; j++, least += n) {
        const float *x = d->net->inputs + j * d->net->likelihood.n_rows + d->first;
        double slope = d->slopes[j], at = landmark[j];
        SIMD
        for (size_t i = 0; i < n; i++) {
            double gap = slope * (x[i] - at), square = gap * gap;
            sums[i] += square;
            least[i] = i != own && square < least[i] ? square : least[i];
        }
    }
    for (size_t i = 0; i < n; i++)
        least[i] = i != own && sums[i] < least[i] ? sums[i] : least[i];
}

static void record_numbers(struct header *comments, const char *key, size_t n, double *values)
{
    for (size_t i = 0; i < n; i++) {
        char text[NUMBER_SIZE];
        number_print(text, values[i], DIGITS);
        number_parse(text, &values[i]);
    }
    header_add_numbers(comments, key, n, values);
}

/* Each landmark is the row farthest from those before it (Gonzalez 1985). */
void residual_record(const struct net *net, const double *squares, struct header *comments)
{
    struct arena *scratch = arena_new();
    size_t p = net->layers.widths[0], n = MIN(net->likelihood.n_rows, MOST_SAMPLED);
    size_t count = MIN(n, MOST_LANDMARKS);
    double *slopes = arena_vector(scratch, 2 * p + 1), *usual = slopes + p;
    double *landmarks = arena_vector(scratch, count * p);
    bool *taken = NEW(scratch, bool, n);
    for (size_t j = 0; j < p; j++)
        slopes[j] = sqrt(squares[j]);
    struct distances d = distances_new(scratch, net, slopes, 0, n);
    for (double *landmark = landmarks; landmark < landmarks + count * p; landmark += p) {
        size_t row = NOWHERE;
        for (size_t i = 0; i < n; i++)
            if (!taken[i] && (row == NOWHERE || d.least[p * n + i] > d.least[p * n + row]))
                row = i;
        taken[row] = true;
        for (size_t j = 0; j < p; j++)
            landmark[j] = net->inputs[j * net->likelihood.n_rows + row];
        add_landmark(&d, landmark, row);
    }
    for (size_t j = 0; j <= p; j++) {
        sort_doubles(n, d.least + j * n);
        usual[j] = n > 1 ? sqrt(sorted_quantile(n, d.least + j * n, USUAL)) : 0;
    }
    record_numbers(comments, RESIDUAL_KEY, 2 * p + 1, slopes);
    record_numbers(comments, LANDMARKS_KEY, count * p, landmarks);
    arena_free(scratch);
}

static void find_sds(const struct distances *d, const double *usual, double *sds)
{
    size_t p = d->net->layers.widths[0];
    for (size_t i = 0; i < d->n; i++) {
        double apart = 0;
        for (size_t j = 0; j < p; j++)
            apart += fmax(d->least[j * d->n + i] - usual[j] * usual[j], 0);
        sds[i] = sqrt(fmax(apart, d->least[p * d->n + i] - usual[p] * usual[p]));
    }
}

bool residual_recall(struct arena *arena, struct net *net, const struct header *stored,
                     struct status *status)
{
    size_t p = net->layers.widths[0], n = net->likelihood.n_rows, size;
    double *slopes = arena_vector(arena, 2 * p + 1), *sds = arena_vector(arena, n), *landmarks;
    if (!header_get_numbers(stored, RESIDUAL_KEY, 2 * p + 1, slopes, status))
        return false;
    if (!header_parse_numbers(arena, header_get(stored, LANDMARKS_KEY), &size, &landmarks) ||
        !size || size % p)
        return FAIL(status, "the stream's " LANDMARKS_KEY " is damaged");
    for (size_t first = 0; first < n; first += BLOCK) {
        struct arena *scratch = arena_new();
        struct distances d = distances_new(scratch, net, slopes, first, MIN(BLOCK, n - first));
        for (size_t at = 0; at < size; at += p)
            add_landmark(&d, landmarks + at, NOWHERE);
        find_sds(&d, slopes + p, sds + first);
        arena_free(scratch);
    }
    net->residual = COPY(arena, struct residual, (&(struct residual){slopes, sds}), 1);
    return true;
}

/* A sum of waves with random directions, phases and heights (Rahimi and Recht 2007). */
void residual_add(struct net_work *work, struct row_span block)
{
    const struct net *net = work->net;
    const double *sds = net->residual->sds + block.first;
    size_t rows[BLOCK], count = 0;
    for (size_t i = 0; i < block.count; i++)
        if (sds[i] > 0)
            rows[count++] = i;
    struct random random = random_stream((uint64_t)fmin(fabs(work->seed), UINT32_MAX), 0);
    double size = copysign(sqrt(2.0 / N_WAVES), work->seed), waves[BLOCK];
    for (int wave = 0; count && work->seed && wave < N_WAVES; wave++) {
        vector_fill(count, 2 * M_PI * random_uniform(&random), waves);
        for (size_t j = 0; j < net->layers.widths[0]; j++) {
            const float *x = net->inputs + j * net->likelihood.n_rows + block.first;
            double frequency = net->residual->slopes[j] * random_normal(&random);
            for (size_t r = 0; r < count; r++)
                waves[r] += frequency * x[rows[r]];
        }
        for (size_t r = 0; r < count; r++)
            waves[r] = size * sds[rows[r]] * cos(waves[r]);
        /* Contrasts share their first category's part. */
        double base = net->contrasts ? random_normal(&random) : 0;
        for (size_t k = 0; k < net->n_means; k++) {
            double height = net->operands[k].scale * (random_normal(&random) - base) *
                            (net->contrasts ? M_SQRT1_2 : 1);
            for (size_t r = 0; r < count; r++)
                work->predictors[k * BLOCK + rows[r]] += height * waves[r];
        }
    }
}
