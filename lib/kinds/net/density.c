/* The log density of a network's point, and its gradient. */
#include "base/simd.h"
#include "kinds/net/parts.h"

#include "num/special.h"
#include "num/vector.h"

#include <string.h>

void *net_work_new(const void *model, struct arena *arena)
{
    const struct net *net = model;
    struct net_work *work = NEW(arena, struct net_work, 1);
    *work = (struct net_work){.net = net,
                              .pass = pass_new(arena, &net->layers),
                              .weights = NEW(arena, float, net->n_weights),
                              .weight_partials = NEW(arena, float, net->n_weights),
                              .shifts = NEW(arena, float, net->n_weights),
                              .predictors = arena_vector(arena, net->n_operands * BLOCK),
                              .predictor_partials = arena_vector(arena, net->n_operands * BLOCK),
                              .block = arena_vector(arena, (net->n_operands + 1) * BLOCK),
                              .operands = NEW(arena, struct operand, net->n_operands)};
    for (size_t k = 0; k < net->n_operands; k++)
        work->operands[k] =
            (struct operand){work->predictors + k * BLOCK, net->operands[k].hyper == NOWHERE,
                             work->predictor_partials + k * BLOCK};
    return work;
}

struct row_span span_take(const struct net *net, struct row_span *span)
{
    size_t n_rows = net->likelihood.n_rows, first = span->first % n_rows;
    size_t count = MIN(MIN(BLOCK, span->count), n_rows - first);
    *span = (struct row_span){first + count, span->count - count};
    return (struct row_span){first, count};
}

double net_set_hypers(struct net_work *work, const double *x)
{
    double sum = 0;
    for (size_t h = 0; h < work->net->n_hypers; h++) {
        const struct net_hyper *hyper = &work->net->hypers[h];
        struct constrained *at = &work->hypers[h];
        *at = (struct constrained){.value = hyper->prior.median};
        if (hyper->coordinate == NOWHERE)
            continue;
        *at = constrain(hyper->origin + HYPER_UNIT * x[hyper->coordinate], hyper->prior.range.lower,
                        hyper->prior.range.upper);
        at->log_jacobian += log(HYPER_UNIT);
        sum += at->log_jacobian +
               scalar_prior_log_density(&hyper->prior, at->value, &work->hyper_partials[h]);
    }
    return sum;
}

void net_hyper_gradient(const struct net_work *work, double *gradient)
{
    for (size_t h = 0; h < work->net->n_hypers; h++) {
        const struct constrained *at = &work->hypers[h];
        size_t coordinate = work->net->hypers[h].coordinate;
        if (coordinate != NOWHERE)
            gradient[coordinate] =
                HYPER_UNIT * (work->hyper_partials[h] * at->slope + at->jacobian_slope);
    }
}

double net_coordinate(const struct net_hyper *hyper, double value)
{
    struct interval range = hyper->prior.range;
    return (unconstrain(value, range.lower, range.upper) - hyper->origin) / HYPER_UNIT;
}

/* Products of smaller numbers could be subnormal, and so very slow. */
INLINE float flushed(double x)
{
    return (float)(fabs(x) < 0x1p-40 ? 0 : x);
}

void net_set_weights(struct net_work *work, const double *x)
{
    const struct net *net = work->net;
    const double *scores = x + net->n_free, *units = net->units;
    float *weights = work->weights;
    for (size_t l = 0; l < net->layers.count; l++) {
        double scale = work->hypers[net->n_scalars + l].value;
        size_t end = net->layers.starts[l + 1];
        SIMD
        for (size_t i = net->layers.starts[l]; i < end; i++)
            weights[i] = flushed(scale * units[i] * scores[i]);
    }
}

static void set_scalars(struct net_work *work)
{
    for (size_t k = 0; k < work->net->n_operands; k++)
        if (work->net->operands[k].hyper != NOWHERE)
            work->predictors[k * BLOCK] = work->hypers[work->net->operands[k].hyper].value;
}

INLINE struct net_operand operand_in_force(const struct net_work *work, size_t k)
{
    struct net_operand operand = work->net->operands[k];
    operand.scale = work->means_only && k >= work->net->n_means ? 0 : operand.scale;
    return operand;
}

void net_predict(struct net_work *work, struct row_span block, bool shifted)
{
    const struct net *net = work->net;
    struct pass *pass = &work->pass;
    pass_forward(pass, work->weights, block.count, net->inputs + block.first,
                 net->likelihood.n_rows);
    if (shifted)
        pass_shift(pass, work->weights, work->shifts);
    set_scalars(work);
    const float *outputs = pass->values[net->layers.count];
    for (size_t k = 0; k < net->n_operands; k++) {
        struct net_operand operand = operand_in_force(work, k);
        double *predictor = work->predictors + k * BLOCK, base = net->contrasts;
        if (operand.hyper != NOWHERE)
            continue;
        const float *output = outputs + operand.output * pass->stride;
        SIMD
        for (size_t i = 0; i < block.count; i++)
            predictor[i] = operand.location + operand.scale * (output[i] - base * outputs[i]);
        if (net->offset && k < net->n_means)
            vector_axpy(block.count, 1, net->offset + block.first, predictor);
    }
}

double net_score(struct net_work *work, struct row_span block, double power)
{
    const struct net *net = work->net;
    set_scalars(work);
    double sum =
        likelihood_evaluate(&net->likelihood, block.first, block.count, work->operands, NULL);
    for (size_t k = 0; k < net->n_operands; k++)
        if (net->operands[k].hyper != NOWHERE)
            work->hyper_partials[net->operands[k].hyper] +=
                power * work->predictor_partials[k * BLOCK];
    return sum;
}

void net_seed(struct net_work *work, size_t count)
{
    const struct net *net = work->net;
    size_t stride = work->pass.stride;
    float *outputs = work->pass.partials[net->layers.count];
    memset(outputs, 0, net->layers.widths[net->layers.count] * stride * sizeof *outputs);
    for (size_t k = 0; k < net->n_operands; k++) {
        struct net_operand operand = operand_in_force(work, k);
        if (operand.hyper != NOWHERE)
            continue;
        const double *partials = work->predictor_partials + k * BLOCK;
        float *output = outputs + operand.output * stride;
        SIMD
        for (size_t i = 0; i < count; i++)
            output[i] = flushed(operand.scale * partials[i]);
        if (!net->contrasts)
            continue;
        SIMD
        for (size_t i = 0; i < count; i++)
            outputs[i] -= output[i];
    }
}

/* Carry the weights' partials to the scores and scales, and return the scores' log prior. */
static double finish_scores(struct net_work *work, double power, const double *scores,
                            double *gradient)
{
    const struct net *net = work->net;
    const double *units = net->units;
    const float *partials = work->weight_partials;
    double squares = 0;
    for (size_t l = 0; l < net->layers.count; l++) {
        double scale = work->hypers[net->n_scalars + l].value, scale_partial = 0;
        size_t end = net->layers.starts[l + 1];
        SIMD_SUM(squares, scale_partial)
        for (size_t i = net->layers.starts[l]; i < end; i++) {
            double partial = power * units[i] * partials[i];
            gradient[i] = scale * partial - scores[i];
            scale_partial += partial * scores[i];
            squares += scores[i] * scores[i];
        }
        work->hyper_partials[net->n_scalars + l] += scale_partial;
    }
    return -squares / 2 - (double)net->n_weights * LOG_SQRT_2PI;
}

/* `skip` rows are passed over after each block. */
static double sum_density(struct net_work *work, struct row_span rows, size_t skip, double power,
                          const double *x, double *gradient)
{
    const struct net *net = work->net;
    double sum = net_set_hypers(work, x);
    if (rows.count)
        net_set_weights(work, x);
    memset(work->weight_partials, 0, net->n_weights * sizeof *work->weight_partials);
    while (rows.count) {
        struct row_span block = span_take(net, &rows);
        rows = (struct row_span){rows.first + skip, rows.count - MIN(skip, rows.count)};
        net_predict(work, block, false);
        sum += power * net_score(work, block, power);
        net_seed(work, block.count);
        pass_backward(&work->pass, work->weights, 0, work->weight_partials);
    }
    sum += finish_scores(work, power, x + net->n_free, gradient + net->n_free);
    net_hyper_gradient(work, gradient);
    return sum;
}

double net_density(struct net_work *work, struct row_span rows, double power, const double *x,
                   double *gradient)
{
    return sum_density(work, rows, 0, power, x, gradient);
}

static double batch_density(void *workspace, struct batch batch, const double *x, double *gradient)
{
    struct net_work *work = workspace;
    size_t n_rows = work->net->likelihood.n_rows, first = MIN(batch.first * BLOCK, n_rows);
    return sum_density(work, (struct row_span){first, n_rows - first}, batch.skip * BLOCK, 1, x,
                       gradient);
}

static double log_density(void *workspace, const double *x, double *gradient)
{
    return batch_density(workspace, ALL_ROWS, x, gradient);
}

void net_start_target(struct arena *arena, struct net *net)
{
    size_t d = net->n_free + net->n_weights;
    double *spread = arena_vector(arena, d);
    vector_fill(d, 1, spread);
    net->model.target =
        (struct target){.dimension = d,
                        .has_false_mode = true, /* the scales run off, and the noise vanishes */
                        .has_twins = true,
                        .row_cost = (double)net->n_weights / 4,
                        .centre = arena_vector(arena, d),
                        .spread = spread,
                        .model = net,
                        .workspace_new = net_work_new,
                        .log_density = log_density,
                        .batch_density = batch_density,
                        .n_rows = net->likelihood.n_rows};
}
