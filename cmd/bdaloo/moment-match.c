/* Importance weighted moment matching (Paananen, Piironen, Buerkner and Vehtari 2021): move the
 * draws by affine maps towards the posterior without a row, until their weights are reliable. */
#include "base/parallel.h"
#include "base/progress.h"
#include "bdaloo/job.h"
#include "bdaloo/pointwise.h"
#include "num/linalg.h"
#include "num/special.h"
#include "num/vector.h"
#include "stats/psis.h"

enum {
    MOST_TRIALS = 24,        /* for a row; each evaluates the posterior at every draw */
    WAVE = 8,                /* rows; if none of them is mended, the harder ones are not tried */
    DRAWS_A_COORDINATE = 10, /* with fewer, moments are mostly noise */
    MOST_CORRELATED = 50,    /* coordinates whose covariance is matched */
    AMPLE_SHARE = 4,         /* stop when the weights are worth one draw in so many */
    LEAST_SHARE = 10         /* and fail if they are worth less */
};

static const double MOST_LAG = 0.3;

enum order { MEANS, VARIANCES, COVARIANCES };

/* The moments of the draws, up to some order: x = mean + root z. */
struct frame {
    enum order order;
    double *mean, *root; /* its diagonal, or for covariances the lower triangle of a square */
};

/* Points, with the log posterior and the row's log likelihood at each. */
struct cloud {
    double *x, *log_posterior, *log_lik, *weights;
    double log_volume; /* by which the draws have been stretched */
    double k, ess;
};

struct matching {
    struct loo_job *job;
    const struct model *plain;
    size_t n, d;
    double *x, *log_posterior; /* of the draws */
    const size_t *points;
};

/* The work on one row. */
struct matcher {
    const struct matching *all;
    struct arena *arena;
    size_t row;
    void *plain, *scorer; /* workspaces */
    double *gradient, *variables, *block, *ratios;
    struct psis *psis;
    struct random random;
    struct cloud cloud, trial;
    size_t n_steps;
    struct frame from[MOST_TRIALS], to[MOST_TRIALS];
};

static double log_posterior_at(const struct model *plain, void *workspace, const double *x,
                               double *gradient)
{
    const struct target *target = &plain->target;
    double value =
        target->batch_density
            ? target->batch_density(workspace, (struct batch){.value_only = true}, x, gradient)
            : target->log_density(workspace, x, gradient);
    return isfinite(value) ? value : -INFINITY;
}

/* The row's log likelihood at a point and, unless NULL, its means. */
static double score_at(struct matcher *m, const double *x, double *means)
{
    const struct loo_job *job = m->all->job;
    const struct model *model = job->fitted->model;
    double log_lik = NAN;
    m->all->plain->methods->complete(m->plain, x, &m->random, m->variables);
    model->methods->load(m->scorer, m->variables, random_bits(&m->random));
    if (means && job->width)
        fitted_draws_evaluate_row(model, m->scorer, QUANTITY_MEAN, m->row, m->block, means);
    fitted_draws_evaluate_row(model, m->scorer, QUANTITY_LOG_LIK, m->row, m->block, &log_lik);
    return loo_power(job, m->row) * log_lik + loo_log_jacobian(job, m->row);
}

/* Evaluate a point that has been moved. Where there is no density it gets no weight. */
static void evaluate(struct matcher *m, struct cloud *cloud, size_t s, double *means)
{
    const double *x = cloud->x + s * m->all->d;
    double log_posterior = log_posterior_at(m->all->plain, m->plain, x, m->gradient);
    double log_lik = isfinite(log_posterior) ? score_at(m, x, means) : NAN;
    cloud->log_posterior[s] = isfinite(log_lik) ? log_posterior : -INFINITY;
    cloud->log_lik[s] = isfinite(log_lik) ? log_lik : 0;
}

/* Leaves the logs of the weights in m->ratios. */
static void weigh(struct matcher *m, struct cloud *cloud, const double *log_proposal)
{
    const struct loo_job *job = m->all->job;
    size_t n = m->all->n;
    vector_add_scaled(n, cloud->log_posterior, -1, cloud->log_lik, m->ratios);
    vector_axpy(n, -1, log_proposal, m->ratios);
    cloud->k = psis_smooth(m->psis, m->ratios, job->result->points[m->row].r_eff);
    vector_copy(n, psis_weights(m->psis), cloud->weights);
    cloud->ess = weights_ess(n, cloud->weights);
}

/* Of the current cloud; NULL weights are equal. False if its spread is singular. */
static bool frame_find(struct matcher *m, enum order order, const double *weights,
                       struct frame *frame)
{
    size_t n = m->all->n, d = m->all->d, size = order == COVARIANCES ? d * d : d;
    double *gap = m->gradient;
    *frame = (struct frame){order, NEW(m->arena, double, d), NEW(m->arena, double, size)};
    for (size_t s = 0; s < n; s++)
        vector_axpy(d, weights ? weights[s] : 1 / (double)n, m->cloud.x + s * d, frame->mean);
    if (order == MEANS) {
        vector_fill(d, 1, frame->root);
        return true;
    }
    for (size_t s = 0; s < n; s++) {
        double weight = weights ? weights[s] : 1 / (double)n;
        vector_add_scaled(d, m->cloud.x + s * d, -1, frame->mean, gap);
        for (size_t j = 0; j < d; j++)
            if (order == COVARIANCES)
                vector_axpy(d, weight * gap[j], gap, frame->root + j * d);
            else
                frame->root[j] += weight * gap[j] * gap[j];
    }
    if (order == COVARIANCES)
        return matrix_cholesky(d, frame->root);
    for (size_t j = 0; j < d; j++)
        frame->root[j] = sqrt(frame->root[j]);
    return isfinite(vector_sum_logs(d, frame->root));
}

static double frame_log_volume(size_t d, const struct frame *frame)
{
    double sum = 0;
    for (size_t j = 0; j < d; j++)
        sum += log(frame->root[frame->order == COVARIANCES ? j * d + j : j]);
    return sum;
}

static void move(size_t d, const struct frame *from, const struct frame *to, double *x)
{
    vector_axpy(d, -1, from->mean, x);
    if (from->order == COVARIANCES)
        matrix_solve_lower(d, from->root, x);
    for (size_t j = d; j--;)
        x[j] = from->order == COVARIANCES ? vector_dot(j + 1, to->root + j * d, x)
                                          : x[j] * to->root[j] / from->root[j];
    vector_axpy(d, 1, to->mean, x);
}

/* Give the cloud its own weighted moments, and keep the result if its weights are better. */
static bool try_step(struct matcher *m, enum order order)
{
    size_t n = m->all->n, d = m->all->d;
    struct frame *from = &m->from[m->n_steps], *to = &m->to[m->n_steps];
    struct cloud trial = m->trial;
    if (!frame_find(m, order, NULL, from) || !frame_find(m, order, m->cloud.weights, to))
        return false;
    vector_copy(n * d, m->cloud.x, trial.x);
    for (size_t s = 0; s < n; s++) {
        move(d, from, to, trial.x + s * d);
        evaluate(m, &trial, s, NULL);
    }
    trial.log_volume = m->cloud.log_volume + frame_log_volume(d, to) - frame_log_volume(d, from);
    weigh(m, &trial, m->all->log_posterior);
    if (!(trial.k < m->cloud.k || trial.ess > 2 * m->cloud.ess))
        return false;
    m->trial = m->cloud;
    m->cloud = trial;
    m->n_steps++;
    return true;
}

/* Half of the draws go back to where they were, for the numerator of the estimate has its mass
 * there. All are weighed against the mixture of the two halves. */
static void conclude(struct matcher *m, struct loo_point *point, double *means)
{
    size_t n = m->all->n, d = m->all->d, width = m->all->job->width;
    struct cloud *cloud = &m->cloud;
    double *log_proposal = NEW(m->arena, double, n), *origin = NEW(m->arena, double, d);
    double *each_mean = NEW(m->arena, double, (n * width));
    for (size_t s = 0; s < n; s++) {
        double log_origin = m->all->log_posterior[s];
        if (s >= n / 2) {
            vector_copy(d, m->all->x + s * d, cloud->x + s * d);
            vector_copy(d, m->all->x + s * d, origin);
            for (size_t step = m->n_steps; step--;)
                move(d, &m->to[step], &m->from[step], origin);
            log_origin = log_posterior_at(m->all->plain, m->plain, origin, m->gradient);
        }
        if (s >= n / 2 || width)
            evaluate(m, cloud, s, each_mean + s * width);
        log_proposal[s] = log_add_exp(cloud->log_posterior[s], log_origin - cloud->log_volume);
    }
    double in_fit = point->elpd + point->p;
    point->pareto_k = cloud->k;
    point->method = LOO_MATCHED;
    weigh(m, cloud, log_proposal);
    loo_average(n, cloud->weights, m->ratios, cloud->log_lik, point);
    point->p = in_fit - point->elpd;
    vector_fill(width, 0, means);
    vectors_combine(n, width, each_mean, width, cloud->weights, means);
}

static struct cloud cloud_new(struct arena *arena, const struct matching *all)
{
    return (struct cloud){COPY(arena, double, all->x, all->n * all->d),
                          COPY(arena, double, all->log_posterior, all->n),
                          NEW(arena, double, all->n), .weights = NEW(arena, double, all->n)};
}

static struct matcher matcher_new(struct arena *arena, const struct matching *all, size_t row)
{
    const struct model *model = all->job->fitted->model;
    return (struct matcher){all,
                            arena,
                            row,
                            all->plain->target.workspace_new(all->plain->target.model, arena),
                            model->target.workspace_new(model->target.model, arena),
                            arena_vector(arena, all->d),
                            arena_vector(arena, model->variables.count),
                            arena_vector(arena, BLOCK * (all->job->width + 1)),
                            arena_vector(arena, all->n),
                            psis_new(arena, all->n),
                            random_stream(all->job->fitted->key, row),
                            cloud_new(arena, all),
                            .trial = cloud_new(arena, all)};
}

/* By how many of its sds the weights lower the row's log likelihood. That is about 2 if the cloud
 * is still held in place by the row alone, even where k and the effective size look well by chance.
 */
static double lag(size_t n, const struct cloud *cloud)
{
    return (vector_mean(n, cloud->log_lik) - vector_dot(n, cloud->weights, cloud->log_lik)) /
           sqrt(vector_variance(n, cloud->log_lik));
}

/* The best of many trials flatters k, so it must end well below the usual threshold. */
static bool is_worth(const struct matcher *m, double share)
{
    return m->cloud.k <= fmin(LOW_K, m->all->job->result->k_threshold) &&
           m->cloud.ess * share > (double)m->all->n && lag(m->all->n, &m->cloud) < MOST_LAG;
}

static void match_row(void *context, size_t number, size_t worker)
{
    (void)worker;
    const struct matching *all = context;
    const struct loo_job *job = all->job;
    struct matcher m = matcher_new(arena_new(), all, all->points[number]);
    for (size_t s = 0; s < all->n; s++)
        m.cloud.log_lik[s] = score_at(&m, all->x + s * all->d, NULL);
    weigh(&m, &m.cloud, all->log_posterior);
    enum order order = MEANS, highest = all->d <= MOST_CORRELATED ? COVARIANCES : VARIANCES;
    for (size_t n_trials = 0; n_trials < MOST_TRIALS && order <= highest; n_trials++) {
        order = try_step(&m, order) ? MEANS : order + 1;
        if (is_worth(&m, AMPLE_SHARE) && m.cloud.k <= SURE_K)
            break;
    }
    if (is_worth(&m, LEAST_SHARE))
        conclude(&m, &job->result->points[m.row], job->means + m.row * job->width);
    arena_free(m.arena);
}

/* The draws as points of a target that has nothing integrated out. False if there is none. */
static bool locate_draws(struct matching *all)
{
    struct arena *arena = all->job->arena;
    struct fitted_draws *fitted = all->job->fitted;
    struct status ignored = {.quiet = true};
    const struct model *plain = all->plain =
        stored_fit_rebuild(&fitted->stored_fit, PLAN_PLAIN, &ignored);
    size_t n = all->n = fitted->draws.n_draws, width = fitted->model->variables.count;
    size_t d = all->d = plain ? plain->target.dimension : 0;
    if (!d || d * DRAWS_A_COORDINATE > n || !plain->methods->locate ||
        plain->variables.count != width)
        return false;
    void *workspace = plain->target.workspace_new(plain->target.model, arena);
    double *gradient = arena_vector(arena, d);
    all->x = arena_vector(arena, n * d);
    all->log_posterior = arena_vector(arena, n);
    for (size_t s = 0; s < n; s++) {
        double *x = all->x + s * d;
        if (!plain->methods->locate(workspace, fitted->rows + s * width, x, &ignored))
            return false;
        all->log_posterior[s] = log_posterior_at(plain, workspace, x, gradient);
    }
    return vector_finite(n, all->log_posterior);
}

void loo_match(struct loo_job *job, size_t n, const size_t *points, const struct status *status)
{
    struct matching all = {.job = job};
    struct progress progress;
    progress_start(&progress, "moment matching", n, status);
    /* Weighted draws come from a density that is not known between them. */
    bool helps = !job->log_weights && locate_draws(&all);
    for (size_t start = 0; helps && start < n; start += WAVE) {
        size_t count = MIN(WAVE, n - start);
        all.points = points + start;
        parallel_for(count, job->fitted->threads, match_row, &all);
        helps = false;
        for (size_t j = 0; j < count; j++)
            helps |= job->result->points[all.points[j]].method == LOO_MATCHED;
        progress_advance(&progress, count);
    }
    progress_finish(&progress);
}
