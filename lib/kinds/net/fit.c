/* The methods that start from trained networks. Each member gives a chain of draws. */
#include "kinds/net/member.h"

#include "infer/mcmc/driver.h"
#include "infer/mcmc/kernel.h"
#include "infer/transform/tempered.h"
#include "infer/vi/adam.h"
#include "kinds/net/net.h"
#include "kinds/net/residual.h"
#include "num/vector.h"

enum { SHORTEST_BACKPROP = 2000, SWAG_POINTS = 40, METRIC_MEMORY = 100, MOST_VALUES = 1 << 29 };

enum { N_SEEDS = 999999 };   /* which a stream holds exactly */
enum { MOST_SPREAD = 1100 }; /* weights */

static const double LANGEVIN_LOSS = 0.005; /* of log density, for each row */

struct job {
    const struct net *net;
    const struct sampler_options *options;
    size_t n_draws, width;
    double *rows;
    double *squares; /* for a residual, each member's */
};

/* Where the posterior has one mode, all members find it, and their spread says nothing. So each
 * also has the normal of its last layer, unless that is so large that it would outweigh training.
 */
static bool draw_member(struct member *member, size_t n_draws, double *rows)
{
    const struct net *net = member->net;
    size_t last = net->layers.count - 1;
    if (n_draws > 1 && net->n_weights - net->layers.starts[last] <= MOST_SPREAD)
        return laplace_draw(member, last, n_draws, rows);
    for (size_t i = 0; i < n_draws; i++)
        net_complete(member->work, member->x, NULL, rows + i * net->model.variables.count);
    return true;
}

static size_t lowest_uncertain_layer(const struct net *net)
{
    return net->settings.method == NET_LAST_LAYER ? net->layers.count - 1 : 0;
}

static bool draw_laplace(struct member *member, size_t n_draws, double *rows)
{
    return laplace_draw(member, lowest_uncertain_layer(member->net), n_draws, rows);
}

static bool draw_backprop(struct member *member, size_t n_draws, double *rows)
{
    const struct net *net = member->net;
    size_t d = net->model.target.dimension;
    double *sd = arena_vector(member->arena, d), *x = arena_vector(member->arena, d);
    member->n_held = 0;
    backprop_fit(member_objective(member),
                 MAX(2 * member->n_steps, net->settings.epochs ? 0 : SHORTEST_BACKPROP),
                 member_rate(member), &member->random, member->x, sd);
    for (size_t i = 0; i < n_draws; i++) {
        random_normals(&member->random, d, x);
        vector_multiply(d, sd, x, x);
        vector_axpy(d, 1, member->x, x);
        net_complete(member->work, x, NULL, rows + i * net->model.variables.count);
    }
    return true;
}

/* To silence a unit is to zero the weights that leave it (Gal and Ghahramani 2016). */
static bool draw_dropout(struct member *member, size_t n_draws, double *rows)
{
    const struct net *net = member->net;
    const struct layers *layers = &net->layers;
    size_t d = net->model.target.dimension;
    double *x = arena_vector(member->arena, d), chance = net->settings.dropout;
    for (size_t i = 0; i < n_draws; i++) {
        vector_copy(d, member->x, x);
        for (size_t l = 1; l < layers->count; l++) {
            size_t n_in = layers->widths[l];
            for (size_t from = 0; from < n_in; from++) {
                double factor = random_uniform(&member->random) < chance ? 0 : 1 / (1 - chance);
                for (size_t k = layers->starts[l] + from; k < layers->starts[l + 1]; k += n_in + 1)
                    x[net->n_free + k] *= factor;
            }
        }
        net_complete(member->work, x, NULL, rows + i * net->model.variables.count);
    }
    return true;
}

static bool draw_swag(struct member *member, size_t n_draws, double *rows)
{
    const struct net *net = member->net;
    size_t rank = (size_t)net->settings.rank, n_points = MAX(rank, SWAG_POINTS);
    struct adam adam = adam_new(member->arena, member_objective(member));
    /* One step more than whole epochs, so that the points follow different batches. */
    size_t n_batches = member_n_batches(member);
    size_t n_apart = MAX(member->n_steps / n_points, MIN(n_batches, 50));
    n_apart += n_apart % n_batches == 0;
    adam_climb(&adam, member->x, 2 * n_apart, 0, member_rate(member));
    struct swag swag =
        swag_fit(member->arena, &adam, member->x, n_points, n_apart, rank, member_rate(member));
    for (size_t i = 0; i < n_draws; i++) {
        swag_draw(&swag, &member->random, member->x);
        net_complete(member->work, member->x, NULL, rows + i * net->model.variables.count);
    }
    return true;
}

/* The metric divides each coordinate by the size of its gradient, noise included. It is then fixed,
 * which spares the correction that a moving one would need. Under it a step h costs about d h^2 / 8
 * in log density. Nearly all of that falls on the few directions that the data constrain, so the
 * kernel's own tuning, which goes by the mean over all directions, would spoil the fit. */
static void warm_langevin(struct member *member, struct kernel *kernel, struct position *position,
                          size_t n_steps)
{
    size_t d = kernel->target->dimension;
    double *squares = arena_vector(member->arena, d), least = 1 / member->net->settings.temperature;
    double step =
        fmin(kernel->step, sqrt(8 * LANGEVIN_LOSS * (double)member->rows.count / (double)d));
    for (size_t k = 1; k <= n_steps; k++) {
        double share = 1 / fmin((double)k, METRIC_MEMORY);
        for (size_t i = 0; i < d; i++) {
            squares[i] += share * (position->gradient[i] * position->gradient[i] - squares[i]);
            kernel->metric.scales[i] = 1 / sqrt(squares[i] + least);
        }
        kernel->step = step * fmin((double)k / MIN(METRIC_MEMORY, n_steps), 1);
        kernel_step(kernel, position, &member->random);
    }
}

static bool draw_langevin(struct member *member, size_t n_draws, double *rows)
{
    const struct net *net = member->net;
    struct arena *arena = member->arena;
    struct target target =
        target_tempered(arena, &net->model.target, TEMPER_POSTERIOR, 1 / net->settings.temperature);
    struct kernel *kernel =
        kernel_new(arena, &kernel_sgld, &target, target.workspace_new(target.model, arena),
                   &(struct kernel_options){
                       .batch = net->settings.batch ? (size_t)net->settings.batch : BLOCK});
    struct position position = position_new(arena, target.dimension);
    vector_copy(target.dimension, member->x, position.x);
    kernel_evaluate(kernel, &position);
    size_t n_steps = (size_t)net->settings.steps, n_apart = MAX(n_steps * 2 / 3 / n_draws, 1);
    warm_langevin(member, kernel, &position, n_steps / 3);
    bool lost = false;
    for (size_t i = 0; i < n_draws; i++) {
        for (size_t step = 0; step < n_apart; step++)
            lost |= kernel_step(kernel, &position, &member->random).divergent;
        net_complete(member->work, position.x, NULL, rows + i * net->model.variables.count);
    }
    return !lost;
}

static bool (*const drawers[])(struct member *member, size_t n_draws, double *rows) = {
    [NET_ENSEMBLE] = draw_member, [NET_LAPLACE] = draw_laplace, [NET_LAST_LAYER] = draw_laplace,
    [NET_BBB] = draw_backprop,    [NET_DROPOUT] = draw_dropout, [NET_SWAG] = draw_swag,
    [NET_MULTISWAG] = draw_swag,  [NET_SGLD] = draw_langevin};

/* Draws come in mirrored pairs, and one that is left over is the member itself. */
static void seed_residuals(struct member *member, size_t n_draws, double *rows, double *squares)
{
    const struct net *net = member->net;
    size_t width = net->model.variables.count;
    for (size_t i = 0; i + 1 < n_draws; i += 2) {
        double seed = rows[i * width + net->seed] =
            (double)(1 + random_below(&member->random, N_SEEDS));
        rows[(i + 1) * width + net->seed] = -seed;
    }
    net_set_hypers(member->work, member->x);
    net_set_weights(member->work, member->x);
    residual_measure(member->work, squares);
}

static void record_residual(const struct job *job, struct model_draws *draws)
{
    size_t p = job->net->layers.widths[0];
    for (size_t m = 1; m < draws->n_chains; m++)
        vector_axpy(p, 1, job->squares + m * p, job->squares);
    vector_scale(p, 1 / (double)draws->n_chains, job->squares);
    residual_record(job->net, job->squares, &draws->comments);
}

static void run_member(void *context, struct chain_task *task)
{
    const struct job *job = context;
    const struct net *net = job->net;
    struct member *member =
        member_train(task->arena, net, job->options->key, job->options->first_chain + task->index);
    double *rows = job->rows + task->index * job->n_draws * job->width;
    if (!drawers[net->settings.method](member, job->n_draws, rows) ||
        !vector_finite(job->n_draws * job->width, rows))
        status_set(&task->status, STATUS_FAILED,
                   "the training reached weights with no finite likelihood\n"
                   "lower --rate, or use the family's usual link");
    else if (job->squares)
        seed_residuals(member, job->n_draws, rows,
                       job->squares + task->index * net->layers.widths[0]);
    progress_advance(task->progress, 1);
}

bool net_sample(const struct model *model, struct arena *arena,
                const struct sampler_options *options, struct model_draws *draws,
                struct status *status)
{
    const struct net *net = (const struct net *)model;
    enum net_method method = net->settings.method;
    if (options->starts)
        return MISUSE(status, "only a network sampled by NUTS can be continued\nrun bdanet again");
    if (drawers[method] == draw_laplace &&
        !laplace_check_size(net, lowest_uncertain_layer(net), status))
        return false;
    draws->method = net_method_names[method];
    draws->approximate = true;
    draws->independent = true;
    if (method != NET_SGLD) {
        draws->n_chains = (size_t)net->settings.members;
        header_add(&draws->comments, "members", "%zu", draws->n_chains);
    } else if (net->settings.temperature != 1) {
        header_add_numbers(&draws->comments, "temperature", 1, &net->settings.temperature);
    }
    draws->n_draws =
        net_n_draws(model, method == NET_SGLD ? sampler_defaults().n_chains : draws->n_chains);
    size_t n_values = draws->n_chains * draws->n_draws * model->variables.count;
    if (n_values > MOST_VALUES)
        return FAIL(status, "the draws would hold %zu values, but the limit is %d\nlower -n",
                    n_values, MOST_VALUES);
    draws->rows = arena_vector(arena, n_values);

    struct job job = {net, options, draws->n_draws, model->variables.count, .rows = draws->rows};
    if (net->seed != NOWHERE)
        job.squares = arena_vector(arena, draws->n_chains * net->layers.widths[0]);
    struct sampler_options members = *options;
    members.n_chains = draws->n_chains;
    if (!drive_chains(&members, (struct chain_method){"training", 1, run_member, &job}, status))
        return false;
    if (job.squares)
        record_residual(&job, draws);
    return true;
}
