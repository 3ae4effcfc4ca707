#include "infer/smc/amis.h"

#include "base/parallel.h"
#include "base/progress.h"
#include "dist/dist.h"
#include "infer/mvt.h"
#include "num/linalg.h"
#include "num/sort.h"
#include "num/special.h"
#include "num/vector.h"
#include "stats/psis.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_qrng.h>

enum {
    LEAST_ROUND = 48,
    FINE_ESS = 3000,
    FIRST_ROUND = 256, /* at most */
    MOST_PARTS = 12,   /* past which the mixture does not grow */
    FAIR_TRIAL = 3000, /* points, before giving up */
    PRIOR_POINTS = 8   /* for each dimension: what a part's old shape is worth in a refit */
};

static const double LEAST_SHARE = 0.02, NEW_SHARE = 0.3, SCOUT_SHARE = 0.25, HIGHEST_K = 0.7;

struct part {
    double share, *covariance;
    struct mvt mvt;
};

/* The points that one part gave in one round. */
struct batch_of_points {
    struct mvt mvt;
    size_t count;
};

struct run {
    struct arena *arena;
    const struct amis_job *job;
    size_t d, n_parts, n_batches, n_evaluated;
    struct part *parts;
    struct batch_of_points *batches;
    struct amis_sample sample;
    double *log_q; /* of each point: the sum over batches of count times density */
    double *scratch;
    size_t n_workspaces;
    void **workspaces;
};

/* False, and no change, unless the covariance is positive definite. */
static bool shape_part(struct run *run, struct part *part, const double *centre, double *covariance)
{
    size_t d = run->d;
    double *lower = COPY(run->arena, double, covariance, d *d),
           *axes = NEW(run->arena, double, d *d);
    struct mvt mvt = mvt_new(run->arena, d, centre);
    mvt.df = mvt_heavy_df(d);
    bool definite = matrix_cholesky(d, lower);
    for (size_t i = 0; i < d * d; i++)
        axes[i] = lower[i % d * d + i / d];
    if (!definite || !mvt_set_axes(&mvt, axes))
        return false;
    *part = (struct part){part->share, covariance, mvt};
    return true;
}

static void add_part(struct run *run, double share, const double *centre, double *covariance)
{
    struct part part = {.share = share};
    if (shape_part(run, &part, centre, covariance))
        *PUSH(run->arena, run->parts, run->n_parts) = part;
}

static double log_density_at(const struct run *run, const struct mvt_mixture *single, size_t point)
{
    return mvt_mixture_log_density(single, run->sample.points + point * run->d, run->scratch);
}

/* Sobol's points, shifted at random. The last coordinate gives the radius of the t. */
static void place_points(const struct mvt *mvt, size_t count, struct random *random, double *x)
{
    size_t d = mvt->metric.dimension;
    double shifts[AMIS_MOST_DIMENSIONS + 1], u[AMIS_MOST_DIMENSIONS + 1];
    const struct dist *chi_square = dist_find("chi_square");
    gsl_qrng *sequence = gsl_qrng_alloc(gsl_qrng_sobol, (unsigned)d + 1);
    for (size_t k = 0; k <= d; k++)
        shifts[k] = random_uniform(random);
    for (size_t i = 0; i < count; i++, x += d) {
        gsl_qrng_get(sequence, u);
        for (size_t k = 0; k <= d; k++)
            u[k] = fmax(fmod(u[k] + shifts[k], 1), 0x1p-53);
        double radius = sqrt(mvt->df / dist_quantile(chi_square, log(u[d]), &mvt->df, TAIL_LOWER));
        for (size_t k = 0; k < d; k++)
            x[k] = radius * gsl_cdf_ugaussian_Pinv(u[k]);
        mvt_place(mvt, x);
    }
    gsl_qrng_free(sequence);
}

static void add_batch(struct run *run, const struct mvt *mvt, size_t count, struct random *random)
{
    struct amis_sample *sample = &run->sample;
    size_t old = sample->count, n = sample->count += count;
    struct {
        double **array;
        size_t width;
    } arrays[] = {{&sample->points, run->d},
                  {&sample->kept, run->job->n_kept},
                  {&sample->log_densities, 1},
                  {&sample->weights, 1},
                  {&run->log_q, 1}};
    for (size_t k = 0; k < LENGTH(arrays); k++)
        *arrays[k].array =
            arena_resize(run->arena, *arrays[k].array, n, arrays[k].width * sizeof(double));
    place_points(mvt, count, random, sample->points + old * run->d);
    *PUSH(run->arena, run->batches, run->n_batches) = (struct batch_of_points){*mvt, count};
    vector_fill(count, -INFINITY, run->log_q + old);
    for (size_t b = 0; b < run->n_batches; b++) {
        const struct batch_of_points *batch = &run->batches[b];
        double log_count = log((double)batch->count);
        struct mvt_mixture single = mvt_mixture_fixed(run->arena, 1, &batch->mvt);
        for (size_t i = b + 1 == run->n_batches ? 0 : old; i < n; i++)
            run->log_q[i] = log_add_exp(run->log_q[i], log_count + log_density_at(run, &single, i));
    }
}

/* A much wider copy finds thin arms, whose mass is too small to matter to a coarser sample. */
static void add_scouts(struct run *run, struct mvt mvt, size_t count, struct random *random)
{
    mvt.metric.scales = COPY(run->arena, double, mvt.metric.scales, run->d);
    vector_scale(run->d, 1 + 5 / sqrt((double)run->d), mvt.metric.scales);
    add_batch(run, &mvt, count, random);
}

static void evaluate_point(void *context, size_t job, size_t worker)
{
    struct run *run = context;
    struct amis_sample *sample = &run->sample;
    size_t i = run->n_evaluated + job;
    double value = run->job->evaluate(run->workspaces[worker], sample->points + i * run->d,
                                      sample->kept + i * run->job->n_kept);
    sample->log_densities[i] = isfinite(value) ? value : -INFINITY;
}

/* A workspace may hold a large matrix, so each thread that gets one must have several points to do.
 */
static void evaluate_points(struct run *run, size_t count)
{
    enum { LEAST_EACH = 8 };
    const struct target *target = run->job->target;
    size_t n_workers = parallel_workers(count / LEAST_EACH, run->job->threads);
    while (run->n_workspaces < n_workers) {
        void *workspace = target->workspace_new(target->model, run->arena);
        *PUSH(run->arena, run->workspaces, run->n_workspaces) = workspace;
    }
    parallel_for(count, n_workers, evaluate_point, run);
}

static void add_round(struct run *run, double size, struct random *random)
{
    struct amis_sample *sample = &run->sample;
    for (const struct part *part = run->parts; part < run->parts + run->n_parts; part++) {
        double count = size * fmax(part->share, LEAST_SHARE);
        add_batch(run, &part->mvt, (size_t)ceil(count), random);
        if (run->job->wanted_ess > FINE_ESS)
            add_scouts(run, part->mvt, (size_t)ceil(SCOUT_SHARE * count), random);
    }
    size_t n = sample->count;
    evaluate_points(run, n - run->n_evaluated);
    run->n_evaluated = n;

    struct arena *scratch = arena_new();
    double *logs = arena_vector(scratch, n);
    vector_add_scaled(n, sample->log_densities, -1, run->log_q, logs);
    sample->log_mass = weights_from_logs(n, logs, sample->weights);
    sample->ess = weights_ess(n, sample->weights);
    sample->pareto_k = psis_smooth(psis_new(scratch, n), logs, 1);
    arena_free(scratch);
}

/* A part's weighted moments, shrunk towards what it was. */
static void refit_part(struct run *run, struct part *part, const double *weights)
{
    size_t d = run->d, n = run->sample.count;
    part->share = vector_sum(n, weights);
    if (!(part->share > 1e-100))
        return;
    double ess = weights_ess(n, weights), trust = ess / (ess + (double)(PRIOR_POINTS * d));
    double *centre = NEW(run->arena, double, d), *covariance = NEW(run->arena, double, d *d);
    vectors_combine(n, d, run->sample.points, d, weights, centre);
    vector_scale(d, trust / part->share, centre);
    vector_axpy(d, 1 - trust, part->mvt.centre, centre);
    vector_axpy(d * d, 1 - trust, part->covariance, covariance);
    for (size_t i = 0; i < n; i++) {
        double *gap = run->scratch;
        vector_add_scaled(d, run->sample.points + i * d, -1, centre, gap);
        for (size_t k = 0; k < d; k++)
            vector_axpy(d, trust * weights[i] / part->share * gap[k], gap, covariance + k * d);
    }
    shape_part(run, part, centre, covariance);
}

/* A step of EM. Then, if the weights are uneven, a new part takes the heaviest point. */
static void refit(struct run *run)
{
    const struct amis_sample *sample = &run->sample;
    struct arena *scratch = arena_new();
    size_t n = sample->count, n_parts = run->n_parts, heaviest = 0, owner = 0;
    double *weights = arena_vector(scratch, n_parts * n), *shares = arena_vector(scratch, n_parts);
    for (size_t p = 0; p < n_parts; p++) {
        struct mvt_mixture single = mvt_mixture_fixed(scratch, 1, &run->parts[p].mvt);
        for (size_t i = 0; i < n; i++)
            weights[p * n + i] = log(run->parts[p].share) + log_density_at(run, &single, i);
    }
    for (size_t i = 0; i < n; i++) {
        for (size_t p = 0; p < n_parts; p++)
            shares[p] = weights[p * n + i];
        weights_from_logs(n_parts, shares, shares);
        for (size_t p = 0; p < n_parts; p++)
            weights[p * n + i] = shares[p] * sample->weights[i];
        heaviest = sample->weights[i] > sample->weights[heaviest] ? i : heaviest;
    }
    for (size_t p = 0; p < n_parts; p++) {
        refit_part(run, &run->parts[p], weights + p * n);
        owner = weights[p * n + heaviest] > weights[owner * n + heaviest] ? p : owner;
    }
    if (n_parts < MOST_PARTS && sample->weights[heaviest] * (double)n > 8) {
        for (size_t p = 0; p < n_parts; p++)
            run->parts[p].share *= 1 - NEW_SHARE;
        add_part(run, NEW_SHARE, sample->points + heaviest * run->d, run->parts[owner].covariance);
    }
    arena_free(scratch);
}

static double *gather(struct arena *arena, size_t n, const uint32_t *order, size_t width,
                      const double *rows)
{
    double *out = arena_vector(arena, n * width);
    for (size_t i = 0; i < n; i++)
        vector_copy(width, rows + order[i] * width, out + i * width);
    return out;
}

/* Each stretch gets a run of every batch, which is evenly spread by itself, and is then shuffled.
 */
static struct amis_sample deal(struct arena *arena, const struct run *run, struct random *random)
{
    struct amis_sample dealt = run->sample;
    size_t n = dealt.count;
    double *keys = arena_vector(run->arena, n), *key = keys;
    uint32_t *order = NEW(run->arena, uint32_t, n);
    for (size_t b = 0; b < run->n_batches; b++) {
        double offset = random_uniform(random), count = (double)run->batches[b].count;
        for (size_t i = 0; i < run->batches[b].count; i++)
            *key++ = floor((double)run->job->n_stretches * ((double)i + offset) / count) +
                     random_uniform(random);
    }
    sorter_run(sorter_new(run->arena, n), n, keys, arena_vector(run->arena, n), order);
    dealt.points = gather(arena, n, order, run->d, dealt.points);
    dealt.kept = gather(arena, n, order, run->job->n_kept, dealt.kept);
    dealt.log_densities = gather(arena, n, order, 1, dealt.log_densities);
    dealt.weights = gather(arena, n, order, 1, dealt.weights);
    return dealt;
}

static void start(struct run *run)
{
    const struct amis_job *job = run->job;
    run->scratch = arena_vector(run->arena, run->d);
    struct mvt_mixture mixture = modes_mvt_mixture(run->arena, job->modes, INFINITY);
    for (size_t k = 0; k < mixture.count; k++)
        add_part(run, exp(mvt_mixture_log_weight(&mixture, k)), mixture.mvts[k].centre,
                 mvt_covariance(run->arena, &mixture.mvts[k]));
}

/* Nearly even weights have no tail to speak of, whatever its shape seems to be. */
static bool is_enough(const struct amis_sample *sample, double wanted)
{
    return sample->ess >= wanted &&
           (!(sample->pareto_k > HIGHEST_K) || 2 * sample->ess > (double)sample->count);
}

static bool is_futile(const struct amis_sample *sample, const struct amis_job *job)
{
    double wanted = job->wanted_ess, n = (double)sample->count;
    return isnan(sample->ess) ||
           (n > FAIR_TRIAL && n > job->worst_ratio * fmin(sample->ess + wanted / 4, wanted));
}

static bool run_rounds(struct run *run, struct random *random, const struct status *status)
{
    const struct amis_sample *now = &run->sample;
    double wanted = run->job->wanted_ess, size = fmin(wanted / 3, FIRST_ROUND);
    struct progress progress;
    progress_start(&progress, "integrating", (size_t)wanted, status);
    start(run);
    bool enough = false;
    for (size_t shown = 0; run->n_parts; refit(run)) {
        add_round(run, fmax(size, LEAST_ROUND), random);
        if ((enough = is_enough(now, wanted)) || is_futile(now, run->job))
            break;
        size_t done = (size_t)fmax(fmin(now->ess, wanted), (double)shown);
        progress_advance(&progress, done - shown);
        shown = done;
        double n = (double)now->count;
        size = fmin(n * fmin(fmax(wanted / now->ess - 1, 0.1), 1), wanted / 2);
    }
    progress_finish(&progress);
    return enough;
}

bool amis_run(struct arena *arena, const struct amis_job *job, struct random *random,
              struct amis_sample *sample, const struct status *status)
{
    struct run run = {.arena = arena_new(), .job = job, .d = job->target->dimension};
    bool enough = run_rounds(&run, random, status);
    if (enough)
        *sample = deal(arena, &run, random);
    arena_free(run.arena);
    return enough;
}

bool amis_fit(struct arena *arena, const struct amis_job *job, struct random *random,
              struct mvt_mixture *mixture, struct mvt_evidence *evidence)
{
    struct run run = {.arena = arena, .job = job, .d = job->target->dimension};
    if (!run_rounds(&run, random, &(struct status){.quiet = true}))
        return false;
    struct mvt *mvts = NEW(arena, struct mvt, run.n_parts);
    for (size_t p = 0; p < run.n_parts; p++) {
        mvts[p] = run.parts[p].mvt;
        mvts[p].log_weight = log(run.parts[p].share);
    }
    *mixture = (struct mvt_mixture){run.n_parts, .mvts = mvts};
    for (size_t i = 0; i < run.sample.count; i++) {
        run.log_q[i] -= log((double)run.sample.count);
        run.sample.log_densities[i] -= run.sample.log_mass;
    }
    *evidence = (struct mvt_evidence){run.sample.count, run.sample.points, run.log_q,
                                      run.sample.log_densities};
    return true;
}
