/* The Laplace approximation with the Gauss-Newton curvature, which is exact for the network
 * linearised about its mode (Immer, Korzepa and Bauer 2021).
 *
 * The scores have the precision I + B B', where B has a row for each weight, and a column for each
 * output in each row of data. If those are fewer than the weights, I + B'B is factorised instead.
 */
#include "base/simd.h"
#include "kinds/net/member.h"

#include "num/blas.h"
#include "num/vector.h"

enum { MOST_CELLS = 1 << 26, MOST_ROUNDS = 8, SHORTEST_ROUND = 200, N_PROBES = 8, N_HALVINGS = 6 };

static const double LEAST_GAIN = 0.5; /* in the log evidence */

struct curvature {
    struct member *member;
    size_t lowest, first;     /* the layer, and its first weight */
    size_t n_weights, n_data; /* the rows and the columns of B */
    bool dual;
    size_t order;
    double *factor;  /* L, of that order */
    double *columns; /* in the dual form B L'^-1; otherwise a block of B */
    double *roots;   /* of the rows' curvatures: a run of BLOCK for each pair of operands */
};

static size_t count_columns(const struct net *net)
{
    return net->likelihood.n_rows * (net->n_operands - net->n_scalars);
}

bool laplace_check_size(const struct net *net, size_t lowest, struct status *status)
{
    size_t n_weights = net->n_weights - net->layers.starts[lowest];
    return n_weights * MIN(n_weights, count_columns(net)) <= MOST_CELLS ||
           FAIL(status,
                "the curvature of %zu weights would have more than %d cells\n"
                "use narrower layers%s",
                n_weights, MOST_CELLS, lowest ? "" : ", or -m last-layer");
}

/* Each row's curvature in its predictors, by differences of their partials. Only those of mu are
 * coupled, as in the Fisher information of a location and a scale. */
static void find_curvatures(const struct curvature *c, struct row_span block)
{
    struct net_work *work = c->member->work;
    const struct net *net = work->net;
    size_t size = net->n_operands * BLOCK;
    net_score(work, block, 0);
    vector_copy(size, work->predictor_partials, work->block);
    vector_fill(net->n_operands * size, 0, c->roots);
    for (size_t k = 0; k < net->n_operands; k++) {
        if (net->operands[k].hyper != NOWHERE)
            continue;
        double step = 1e-5 * net->operands[k].scale, *predictor = work->predictors + k * BLOCK;
        double saved[BLOCK];
        for (size_t i = 0; i < block.count; i++) {
            saved[i] = predictor[i];
            predictor[i] += step;
        }
        net_score(work, block, 0);
        for (size_t j = k; j < MAX(net->n_means, k + 1); j++)
            for (size_t i = 0, at = j * BLOCK; i < block.count; i++, at++)
                c->roots[k * size + at] = (work->block[at] - work->predictor_partials[at]) / step;
        vector_copy(block.count, saved, predictor);
    }
}

/* Replace them by their Cholesky factors, leaving out directions that curve upwards or not at all.
 */
static void find_roots(const struct curvature *c, size_t count)
{
    const struct net *net = c->member->net;
    size_t n = net->n_operands, size = n * BLOCK;
    for (size_t k = 0; k < n; k++) {
        double *root = c->roots + k * size, least = 1e-9 / pow(net->operands[k].scale, 2);
        for (size_t i = 0; i < count; i++) {
            double pivot = root[k * BLOCK + i], shrink = pivot > least ? 1 / sqrt(pivot) : 0;
            for (size_t j = k; j < n; j++)
                root[j * BLOCK + i] *= shrink;
        }
        for (size_t m = k + 1; m < n; m++)
            for (size_t j = m; j < n; j++)
                for (size_t i = 0; i < count; i++)
                    c->roots[m * size + j * BLOCK + i] -= root[m * BLOCK + i] * root[j * BLOCK + i];
    }
}

/* Each row's own partials in the scores, after a backward pass. */
static void write_columns(const struct curvature *c, size_t count, double *out, size_t stride)
{
    const struct net_work *work = c->member->work;
    const struct net *net = work->net;
    const double *unit = net->units + c->first;
    for (size_t l = c->lowest; l < net->layers.count; l++) {
        for (size_t to = 0; to < net->layers.widths[l + 1]; to++) {
            const float *partials = work->pass.partials[l + 1] + to * work->pass.stride;
            for (size_t from = 0; from <= net->layers.widths[l]; from++, out += stride) {
                const float *values = work->pass.values[l] + from * work->pass.stride;
                double sd = *unit++ * work->hypers[net->n_scalars + l].value;
                SIMD
                for (size_t i = 0; i < count; i++)
                    out[i] = sd * partials[i] * values[i];
            }
        }
    }
}

static void add_block(const struct curvature *c, struct row_span block, size_t *n_done)
{
    struct net_work *work = c->member->work;
    const struct net *net = work->net;
    size_t size = net->n_operands * BLOCK;
    net_predict(work, block, false);
    find_curvatures(c, block);
    find_roots(c, block.count);
    for (size_t k = 0; k < net->n_operands; k++) {
        if (net->operands[k].hyper != NOWHERE)
            continue;
        vector_copy(size, c->roots + k * size, work->predictor_partials);
        net_seed(work, block.count);
        pass_backward(&work->pass, work->weights, c->lowest, NULL);
        if (c->dual) {
            write_columns(c, block.count, c->columns + *n_done, c->n_data);
        } else {
            write_columns(c, block.count, c->columns, BLOCK);
            blas_square(AS_IS, c->order, block.count, 1, c->columns, BLOCK, 1, c->factor, c->order);
        }
        *n_done += block.count;
    }
}

static bool factorize(const struct curvature *c)
{
    struct member *member = c->member;
    size_t n = c->order, n_done = 0;
    net_set_hypers(member->work, member->x);
    net_set_weights(member->work, member->x);
    vector_fill(n * n, 0, c->factor);
    for (struct row_span rows = {0, member->rows.count}; rows.count;)
        add_block(c, span_take(member->net, &rows), &n_done);
    if (c->dual)
        blas_square(TRANSPOSED, n, c->n_weights, 1, c->columns, n, 0, c->factor, n);
    for (size_t i = 0; i < n; i++)
        c->factor[i * n + i]++;
    if (!blas_cholesky(n, c->factor))
        return false;
    if (c->dual)
        blas_solve(AS_IS, n, c->factor, c->n_weights, c->columns, n);
    return true;
}

/* The share of its prior variance that the data take from each weight, summed by layer. This uses
 * up the factor. */
static void count_effective(const struct curvature *c, double *n_effective)
{
    const struct layers *layers = &c->member->net->layers;
    size_t n = c->order;
    if (!c->dual)
        blas_invert(n, c->factor);
    vector_fill(layers->count, 0, n_effective);
    for (size_t l = c->lowest, i = 0; l < layers->count; l++)
        for (; c->first + i < layers->starts[l + 1]; i++)
            n_effective[l] += c->dual ? vector_dot(n, c->columns + i * n, c->columns + i * n)
                                      : 1 - c->factor[i * n + i];
}

/* Up to a constant, from a fresh factor. */
static double log_evidence(const struct curvature *c)
{
    struct member *member = c->member;
    double *gradient = NEW(member->arena, double, member->net->model.target.dimension);
    double sum = net_density(member->work, member->rows, 1, member->x, gradient);
    arena_release(gradient);
    for (size_t i = 0; i < c->order; i++)
        sum -= log(c->factor[i * c->order + i]);
    return sum;
}

/* MacKay's iteration, which ends factorised at the best of its rounds. Features that were trained
 * on the rows fit them too well to tell of the noise, so with the last layer alone only its scale
 * moves. */
static bool maximize_evidence(const struct curvature *c)
{
    struct member *member = c->member;
    const struct net *net = member->net;
    size_t d = net->model.target.dimension;
    double best = -INFINITY, *kept = arena_vector(member->arena, d), n_effective[MOST_LAYERS];
    member->n_held = net->n_free + c->first;
    for (size_t round = 0; factorize(c); round++) {
        double evidence = log_evidence(c), gain = evidence - best;
        if (gain < -LEAST_GAIN) {
            vector_copy(d, kept, member->x);
            return factorize(c);
        }
        if (!(gain > LEAST_GAIN) || round == MOST_ROUNDS)
            return true;
        best = evidence;
        vector_copy(d, member->x, kept);
        count_effective(c, n_effective);
        member_tune_by_evidence(member, c->lowest ? net->n_hypers - 1 : 0, n_effective);
        member_cool(member, MAX(member->n_steps / 2, SHORTEST_ROUND));
    }
    return false;
}

/* Rows with the inverse of the precision as their covariance. In the dual form, with C = B L'^-1,
 * they are e - C (C'e + L^-1 f) for standard normal e and f (Bhattacharya and others 2016). */
static double *draw_offsets(const struct curvature *c, size_t count)
{
    struct member *member = c->member;
    size_t d = c->n_weights, n = c->order;
    double *offsets = arena_vector(member->arena, count * d);
    random_normals(&member->random, count * d, offsets);
    if (!c->dual) {
        blas_solve(TRANSPOSED, d, c->factor, count, offsets, d);
        return offsets;
    }
    double *pulls = arena_vector(member->arena, count * n);
    random_normals(&member->random, count * n, pulls);
    blas_solve(AS_IS, n, c->factor, count, pulls, n);
    blas_multiply(AS_IS, AS_IS, count, n, d, 1, offsets, d, c->columns, n, 1, pulls, n);
    blas_multiply(AS_IS, TRANSPOSED, count, d, n, -1, pulls, n, c->columns, n, 1, offsets, d);
    return offsets;
}

/* The mean log likelihood of the fitted rows under some of the offsets, times a factor. */
static double mean_fit(const struct curvature *c, size_t count, const double *offsets,
                       double factor)
{
    struct member *member = c->member;
    struct net_work *work = member->work;
    const struct net *net = work->net;
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        for (size_t l = c->lowest; l < net->layers.count; l++)
            for (size_t w = net->layers.starts[l]; w < net->layers.starts[l + 1]; w++)
                work->shifts[w] = (float)(factor * work->hypers[net->n_scalars + l].value *
                                          net->units[w] * offsets[i * c->n_weights + w - c->first]);
        for (struct row_span rows = {0, member->rows.count}; rows.count;) {
            struct row_span block = span_take(net, &rows);
            net_predict(work, block, true);
            sum += net_score(work, block, 0);
        }
    }
    return sum / (double)count;
}

/* The normal promises that a draw fits worse than the mode by half the effective number of weights.
 * Where rows are predicted with near certainty, the likelihood is flat at the mode but has a cliff
 * nearby, over which draws would fall. Then they are shortened until the promise holds. */
static double find_shortening(const struct curvature *c)
{
    double n_effective[MOST_LAYERS], low = 0, high = 1;
    double *offsets = draw_offsets(c, N_PROBES);
    count_effective(c, n_effective);
    double promised = vector_sum(c->member->net->layers.count, n_effective) / 2;
    double best = mean_fit(c, 1, offsets, 0);
    if (best - mean_fit(c, N_PROBES, offsets, 1) < 2 * promised + 2)
        return 1;
    if (c->member->net->settings.method == NET_ENSEMBLE && !c->member->net->constant)
        return 0; /* there its members disagree enough */
    for (int halving = 0; halving < N_HALVINGS; halving++) {
        double middle = (low + high) / 2;
        *(best - mean_fit(c, N_PROBES, offsets, middle) < promised ? &low : &high) = middle;
    }
    return (low + high) / 2;
}

/* Each odd draw mirrors the one before it, and one that is left over is the mode. */
static void mirror(size_t count, size_t d, double *offsets)
{
    for (size_t i = 0; i + 1 < count; i += 2)
        vector_add_scaled(d, offsets + i * d, -2, offsets + i * d, offsets + (i + 1) * d);
    if (count % 2)
        vector_fill(d, 0, offsets + (count - 1) * d);
}

bool laplace_draw(struct member *member, size_t lowest, size_t n_draws, double *rows)
{
    const struct net *net = member->net;
    struct arena *arena = member->arena;
    size_t first = net->layers.starts[lowest], d = net->n_weights - first;
    size_t n_data = count_columns(net), order = MIN(d, n_data);
    struct curvature c = {member,
                          lowest,
                          first,
                          d,
                          n_data,
                          n_data < d,
                          order,
                          arena_vector(arena, order * order),
                          arena_vector(arena, d * (n_data < d ? n_data : BLOCK)),
                          arena_vector(arena, net->n_operands * net->n_operands * BLOCK)};
    bool as_trained = net->settings.method == NET_ENSEMBLE;
    if (!(as_trained ? factorize(&c) : maximize_evidence(&c)))
        return false;
    double *offsets = draw_offsets(&c, n_draws);
    vector_scale(n_draws * d, find_shortening(&c), offsets);
    if (as_trained)
        mirror(n_draws, d, offsets);
    double *x = COPY(arena, double, member->x, net->model.target.dimension);
    for (size_t i = 0; i < n_draws; i++, offsets += d, rows += net->model.variables.count) {
        /* The predictors are linear in the last layer as they stand. */
        if (lowest)
            vector_add_scaled(d, member->x + net->n_free + first, 1, offsets,
                              x + net->n_free + first);
        net_complete(member->work, x, NULL, rows);
        if (!lowest)
            net_weigh(net, rows, offsets, rows + net->n_hypers + d);
    }
    return true;
}
