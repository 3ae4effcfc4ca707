#include "flow/sample/weighted.h"

#include "flow/sample/origin.h"
#include "infer/mcmc/driver.h"
#include "infer/smc/rejection.h"
#include "infer/smc/smc.h"
#include "io/history.h"
#include "io/number.h"
#include "num/vector.h"
#include "stats/psis.h"

enum { LEAST_PILOT = 300, MOST_PILOT = 2000, CHECK_DRAWS = 1000, MOST_REFINEMENT = 200 };
enum { FEWEST_POINTS = 25, FEWEST_EFFECTIVE = 100 };

/* Of the log evidence. Past this, the errors themselves are underestimated. */
static const double LARGE_ERROR = 0.2;

/* Where weights are worth this share of their number, k tells the shape of a negligible tail. */
static const double EVEN_SHARE = 0.95;

const char *const proposal_names[] = {"auto", "prior", "fitted", NULL};

/* Each chain is a population of its own. */
struct job {
    const struct sampler_options *options;
    const struct departure *departure;
    struct smc_plan plan;
    double *points;
    double *log_weights; /* or else: */
    struct mass *masses;
};

static void run_chain(void *context, struct chain_task *task)
{
    struct job *job = context;
    size_t n = job->options->n_draws, chain = task->index;
    double *points = job->points + chain * n * job->plan.origin->target->dimension;
    if (job->log_weights)
        smc_weighing(&job->plan, n, &task->random, points, job->log_weights + chain * n);
    else
        job->masses[chain] = smc_resampling(&job->plan, n, &task->random, points);
    progress_advance(task->progress, 1);
}

static void run_chains(struct arena *arena, const struct sample_request *request, struct job *job,
                       struct sample *sample, struct status *status)
{
    size_t total = sample->n_chains * sample->n_draws;
    job->points = arena_vector(arena, total * job->plan.origin->target->dimension);
    drive_chains(job->options, (struct chain_method){"sampling", 1, run_chain, job}, status);
    departure_deliver(arena, job->departure, request, job->points, sample);
}

static bool job_start(struct arena *arena, const struct sample_request *request, bool annealed,
                      struct job *job, struct sample *sample, struct status *status)
{
    const struct population_options *options = &request->population;
    if (sample->n_draws < FEWEST_POINTS)
        return MISUSE(status, "-m %s compares its draws, and needs -n %d or more", sample->method,
                      FEWEST_POINTS);
    *job = (struct job){&request->sampler,
                        .departure = departure_new(arena, request, annealed, sample, status)};
    if (!job->departure)
        return false;
    job->plan.origin = &job->departure->origin;
    job->plan.kernel = options->kernel                    ? options->kernel
                       : request->model->target.n_stepped ? &kernel_slice
                                                          : &kernel_hmc;
    job->plan.n_moves = options->n_moves;
    if (!annealed)
        return true;
    struct random random = random_stream(request->sampler.key, 0);
    size_t n_pilot = MIN(MAX(sample->n_draws / 4, LEAST_PILOT), MOST_PILOT);
    return smc_plan(arena, &job->plan, n_pilot, &random, status);
}

static void describe_tempering_path(struct arena *arena, const struct smc_plan *plan,
                                    struct sample *sample)
{
    double *powers = NEW(arena, double, plan->n_temperatures);
    for (size_t r = 0; r < plan->n_temperatures; r++)
        powers[r] = plan->temperatures[r].power;
    header_add_numbers(&sample->comments, "ladder", plan->n_temperatures, powers);
}

bool sample_weigh(struct arena *arena, struct sample *sample, double *log_weights,
                  const char *remedy, const struct status *status)
{
    size_t n = sample->n_chains * sample->n_draws;
    struct psis *psis = psis_new(arena, n);
    double k = psis_smooth(psis, log_weights, 1), ess = weights_ess(n, psis_weights(psis));
    sample->log_weights = log_weights;
    history_reweigh(&sample->comments, round(1000 * k) / 1000, ess);
    if (ess > EVEN_SHARE * (double)n ||
        !(k > psis_threshold(n) || ess < fmin(FEWEST_EFFECTIVE, (double)n / 10)))
        return true;
    sample->target = "approximation";
    note(status, "do not rely on these draws: %zu are worth %.0f, and their Pareto k is %.2f\n%s",
         n, ess, k, remedy);
    return false;
}

/* The evidence comes from the raw weights, which are unbiased, and the draws get smoothed ones. */
static bool weigh(struct arena *arena, const struct sample_request *request, struct job *job,
                  const char *remedy, struct sample *sample, struct status *status)
{
    size_t n = sample->n_chains * sample->n_draws;
    double *weights = arena_vector(arena, n);
    job->log_weights = arena_vector(arena, n);
    sample->independent = true;
    run_chains(arena, request, job, sample, status);
    sample->log_evidence = weights_from_logs(n, job->log_weights, weights) - log((double)n);
    if (!isfinite(sample->log_evidence))
        return FAIL(status, "none of %zu draws has any posterior density\n%s", n, remedy);
    double variance = fmax((double)n / weights_ess(n, weights) - 1, 0);
    sample->evidence_error = sqrt(variance / (double)(n - 1));
    if (!sample_weigh(arena, sample, job->log_weights, remedy, status))
        sample->log_evidence = sample->evidence_error = NAN;
    return true;
}

bool sample_by_importance(struct arena *arena, const struct sample_request *request,
                          struct sample *sample, struct status *status)
{
    struct job job;
    return job_start(arena, request, false, &job, sample, status) &&
           weigh(arena, request, &job, "use -m smc", sample, status);
}

/* Without resampling, the temperatures' variances add up. With as many more between each pair as
 * there are temperatures, the sum is about that of one. */
static bool run_ais(struct arena *arena, const struct sample_request *request,
                    struct sample *sample, struct status *status)
{
    struct job job;
    if (!job_start(arena, request, true, &job, sample, status))
        return false;
    size_t count = request->population.refinement;
    if (count > MOST_REFINEMENT)
        return MISUSE(status, "--refine is limited to %d", MOST_REFINEMENT);
    count = count ? count : MIN(job.plan.n_temperatures + 1, MOST_REFINEMENT);
    describe_tempering_path(arena, &job.plan, sample);
    header_add(&sample->comments, "refine", "%zu", count);
    smc_refine(arena, &job.plan, count);
    return weigh(arena, request, &job, "raise --refine or --moves, or use -m smc", sample, status);
}

/* The error is the larger of what the populations find within themselves and between them. */
static void pool_masses(struct arena *arena, const struct mass *masses, struct sample *sample)
{
    size_t n = sample->n_chains;
    double *shares = NEW(arena, double, n), within = 0;
    for (size_t k = 0; k < n; k++) {
        shares[k] = masses[k].log;
        within += masses[k].variance / (double)(n * n);
    }
    sample->log_evidence = weights_from_logs(n, shares, shares) - log((double)n);
    sample->evidence_error = sqrt(fmax(within, n > 1 ? (double)n * vector_variance(n, shares) : 0));
}

static bool run_smc(struct arena *arena, const struct sample_request *request,
                    struct sample *sample, struct status *status)
{
    struct job job;
    if (!job_start(arena, request, true, &job, sample, status))
        return false;
    job.masses = NEW(arena, struct mass, sample->n_chains);
    run_chains(arena, request, &job, sample, status);
    for (size_t k = 0; k < sample->n_chains; k++)
        if (!isfinite(job.masses[k].log))
            return FAIL(status, "a population has no point with a posterior density\nraise -n");
    describe_tempering_path(arena, &job.plan, sample);
    pool_masses(arena, job.masses, sample);
    if (sample->evidence_error > LARGE_ERROR)
        note(status,
             "do not rely on the evidence or on the weights of modes: the standard error of its "
             "log is %.2g or more\nraise -n or --moves, or try another --proposal",
             sample->evidence_error);
    return true;
}

/* A tempering path from a vague prior can pass by a narrow neck without any sign. A fitted proposal
 * can only miss mass, so if it finds more, the tempering path has failed. */
static bool run_and_check(sample_function *run, struct arena *arena,
                          const struct sample_request *request, struct sample *sample,
                          struct status *status)
{
    struct sample blank = *sample, check = *sample;
    if (!run(arena, request, sample, status))
        return false;
    if (text_equal(header_get(&sample->comments, "proposal"), proposal_names[PROPOSAL_FITTED]))
        return true;
    struct sample_request fitted = *request;
    fitted.population.proposal = PROPOSAL_FITTED;
    struct sample_request brief = fitted;
    brief.sampler.first_chain = brief.sampler.n_chains = check.n_chains = 1;
    brief.sampler.n_draws = check.n_draws = CHECK_DRAWS;
    sample_by_importance(arena, &brief, &check, &(struct status){.quiet = true});
    double lost = check.log_evidence - sample->log_evidence;
    if (!(lost > 3 * hypot(check.evidence_error, sample->evidence_error)))
        return true;
    bool insisted = request->population.proposal == PROPOSAL_PRIOR;
    note(status, "the ladder from the prior has missed about %.0f%% of the posterior\n%s",
         -100 * expm1(-lost),
         insisted ? "do not rely on these draws; raise --moves, or use --proposal fitted"
                  : "starting again from a fitted proposal");
    if (insisted) {
        sample->target = "approximation";
        sample->log_evidence = sample->evidence_error = NAN;
        return true;
    }
    *sample = blank;
    return run(arena, &fitted, sample, status);
}

bool sample_by_smc(struct arena *arena, const struct sample_request *request, struct sample *sample,
                   struct status *status)
{
    return run_and_check(run_smc, arena, request, sample, status);
}

bool sample_by_ais(struct arena *arena, const struct sample_request *request, struct sample *sample,
                   struct status *status)
{
    return run_and_check(run_ais, arena, request, sample, status);
}

bool sample_by_rejection(struct arena *arena, const struct sample_request *request,
                         struct sample *sample, struct status *status)
{
    const struct departure *departure = departure_new(arena, request, false, sample, status);
    struct rejection result;
    if (!departure || !rejection_run(arena, &departure->origin, &request->sampler, &result, status))
        return false;
    departure_deliver(arena, departure, request, result.points, sample);
    sample->independent = true;
    if (result.n_proposals >= FEWEST_POINTS) {
        sample->log_evidence = result.log_mass;
        sample->evidence_error = result.error;
    }
    header_add(&sample->comments, "log-bound", "%s", number_text(arena, result.log_bound));
    header_add(&sample->comments, "proposals", "%zu", result.n_proposals);
    return true;
}
