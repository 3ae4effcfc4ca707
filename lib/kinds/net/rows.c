/* A network's rows of draws: how they are made, and what they predict. */
#include "kinds/net/residual.h"

#include "num/special.h"
#include "num/vector.h"

/* Weights are used in single precision, and a stream is shorter without the other digits. */
enum { WEIGHT_DECIMALS = 6 };

void net_weigh(const struct net *net, const double *row, const double *scores, double *weights)
{
    for (size_t l = 0; l < net->layers.count; l++) {
        double scale = row[net->n_scalars + l];
        double per_unit = pow(10, WEIGHT_DECIMALS - round(log10(scale)));
        for (size_t i = net->layers.starts[l]; i < net->layers.starts[l + 1]; i++)
            weights[i] = rint(scale * net->units[i] * scores[i] * per_unit) / per_unit;
    }
}

static bool is_linearised(const struct net *net)
{
    return net->settings.method == NET_LAPLACE;
}

static void finish_row(const struct net *net, const double *scores, double *row)
{
    net_weigh(net, row, scores, row + net->n_hypers);
    if (is_linearised(net))
        vector_fill(net->n_weights, 0, row + net->n_hypers + net->n_weights);
    if (net->seed != NOWHERE)
        row[net->seed] = 0;
}

void net_complete(void *workspace, const double *x, struct random *random, double *row)
{
    (void)random;
    struct net_work *work = workspace;
    net_set_hypers(work, x);
    for (size_t h = 0; h < work->net->n_hypers; h++)
        row[h] = work->hypers[h].value;
    finish_row(work->net, x + work->net->n_free, row);
}

static bool locate(void *workspace, const double *row, double *x, struct status *status)
{
    struct net_work *work = workspace;
    const struct net *net = work->net;
    for (size_t h = 0; h < net->n_hypers; h++) {
        const struct net_hyper *hyper = &net->hypers[h];
        if (hyper->coordinate == NOWHERE || isnan(row[h]))
            continue;
        x[hyper->coordinate] = net_coordinate(hyper, row[h]);
        if (!isfinite(x[hyper->coordinate]))
            return FAIL(status, "%s cannot be %g", net->model.variables.items[h], row[h]);
    }
    net_set_hypers(work, x);
    const double *weights = row + net->n_hypers;
    for (size_t l = 0; l < net->layers.count; l++)
        for (size_t i = net->layers.starts[l]; i < net->layers.starts[l + 1]; i++)
            if (!isnan(weights[i]))
                x[net->n_free + i] =
                    weights[i] / (net->units[i] * work->hypers[net->n_scalars + l].value);
    return true;
}

static void draw_prior(void *workspace, struct random *random, double *row)
{
    const struct net *net = ((struct net_work *)workspace)->net;
    for (size_t h = 0; h < net->n_hypers; h++)
        row[h] = scalar_prior_draw(&net->hypers[h].prior, random);
    random_normals(random, net->n_weights, row + net->n_hypers);
    finish_row(net, row + net->n_hypers, row);
}

static void load(void *workspace, const double *row, uint64_t key)
{
    (void)key;
    struct net_work *work = workspace;
    const struct net *net = work->net;
    work->seed = net->seed == NOWHERE ? 0 : row[net->seed];
    for (size_t h = 0; h < net->n_hypers; h++)
        work->hypers[h].value = *row++;
    for (size_t i = 0; i < net->n_weights; i++)
        work->weights[i] = (float)*row++;
    for (size_t i = 0; is_linearised(net) && i < net->n_weights; i++)
        work->shifts[i] = (float)*row++;
}

static void predict(struct net_work *work, struct row_span block)
{
    net_predict(work, block, is_linearised(work->net));
    if (work->net->residual)
        residual_add(work, block);
}

static void evaluate_block(struct net_work *work, enum quantity quantity, struct row_span block,
                           struct random *random, double *out)
{
    const struct likelihood *likelihood = &work->net->likelihood;
    predict(work, block);
    if (quantity >= QUANTITY_LOG_LIK)
        likelihood_evaluate(likelihood, block.first, block.count, work->operands, out);
    else if (quantity == QUANTITY_RESPONSE)
        likelihood_simulate(likelihood, block.first, block.count, work->operands, random, out);
    else if (quantity == QUANTITY_MEAN)
        likelihood_mean(likelihood, block.first, block.count, work->operands, out);
    else
        for (size_t k = 0; k < work->net->n_means; k++)
            vector_copy(block.count, work->predictors + k * BLOCK, out + k * block.count);
}

static void evaluate(void *workspace, enum quantity quantity, size_t first, size_t count,
                     struct random *random, double *out)
{
    struct net_work *work = workspace;
    for (struct row_span rows = {first, count}; rows.count;) {
        struct row_span block = span_take(work->net, &rows);
        evaluate_block(work, quantity, block, random, work->block);
        for (size_t k = 0; k < model_width(&work->net->model, quantity); k++)
            vector_copy(block.count, work->block + k * block.count,
                        out + k * count + block.first - first);
    }
}

static void cdf(void *workspace, size_t first, size_t count, const double *at, double *out)
{
    struct net_work *work = workspace;
    for (struct row_span rows = {first, count}; rows.count;) {
        struct row_span block = span_take(work->net, &rows);
        predict(work, block);
        likelihood_cdf(&work->net->likelihood, block.first, block.count, work->operands,
                       at + block.first - first, out + block.first - first);
    }
}

static void simulate(void *workspace, const double *row, struct random *random, double *response)
{
    load(workspace, row, 0);
    evaluate(workspace, QUANTITY_RESPONSE, 0,
             ((struct net_work *)workspace)->net->likelihood.n_rows, random, response);
}

static double log_prior(void *workspace, double *parts)
{
    const struct net_work *work = workspace;
    const struct net *net = work->net;
    double slope;
    vector_fill(net->model.priors.count, 0, parts);
    for (size_t h = 0; h < net->n_hypers; h++)
        parts[net->hypers[h].statement] +=
            scalar_prior_log_density(&net->hypers[h].prior, work->hypers[h].value, &slope);
    double sum = vector_sum(net->model.priors.count, parts);
    for (size_t l = 0; l < net->layers.count; l++) {
        for (size_t i = net->layers.starts[l]; i < net->layers.starts[l + 1]; i++) {
            double sd = net->units[i] * work->hypers[net->n_scalars + l].value;
            double score = (work->weights[i] + work->shifts[i]) / sd;
            sum -= score * score / 2 + log(sd) + LOG_SQRT_2PI;
        }
    }
    return sum;
}

const struct model_methods net_methods = {.complete = net_complete,
                                          .locate = locate,
                                          .draw_prior = draw_prior,
                                          .simulate = simulate,
                                          .load = load,
                                          .evaluate = evaluate,
                                          .cdf = cdf,
                                          .log_prior = log_prior};
