/* Approximate Bayesian computation, in rounds. Each simulates from a proposal, keeps the draws
 * whose summaries are nearest to those observed, and weighs them by the prior over the proposal.
 * The next proposal is fitted to those, and the summaries are scaled afresh (Prangle 2017). */
#include "flow/sample/weighted.h"

#include "flow/sample/simulator.h"
#include "infer/smc/importance.h"
#include "io/number.h"
#include "num/sort.h"
#include "num/vector.h"
#include "stats/psis.h"

enum { USUAL_ROUNDS = 4, MOST_ROUNDS = 100, SIMULATIONS_PER_DRAW = 25, MOST_VALUES = 1 << 27 };

/* A wider proposal gives more even weights, and a narrower one a smaller tolerance. */
static const double WIDENING = 1.5;

/* The model has no likelihood, so its target is its prior. */
struct study {
    const struct model *model, *prior;
    struct simulator simulator;
    size_t n_simulations;
    struct random random;
    struct mvt_mixture proposal; /* without mvts, the prior */
};

/* Each array has an item for each draw. */
struct round {
    double *rows, *log_weights, *distances;
};

static struct round round_new(struct arena *arena, size_t n, size_t width)
{
    return (struct round){arena_vector(arena, n * width), arena_vector(arena, n),
                          arena_vector(arena, n)};
}

static void *workspace_of(struct arena *arena, const struct model *model)
{
    return model->target.workspace_new(model->target.model, arena);
}

static void propose(struct arena *arena, struct study *study, struct round *round)
{
    const struct model *model = study->proposal.count ? study->model : study->prior;
    void *workspace = workspace_of(arena, model);
    double *x = arena_vector(arena, study->model->target.dimension);
    double *scratch = arena_vector(arena, study->model->target.dimension);
    for (size_t i = 0; i < study->n_simulations; i++) {
        double *row = round->rows + i * model->variables.count;
        if (!study->proposal.count) {
            model->methods->draw_prior(workspace, &study->random, row);
            continue;
        }
        do {
            double log_proposal = mvt_mixture_draw(&study->proposal, &study->random, x, scratch);
            round->log_weights[i] = model->target.log_density(workspace, x, scratch) - log_proposal;
        } while (!isfinite(round->log_weights[i]));
        model->methods->complete(workspace, x, NULL, row);
    }
}

/* Half the width of the narrowest central range of quantiles that has any, so that a summary that
 * is mostly one value still counts. */
static double summary_scale(size_t n, const double *values, double *sorted)
{
    size_t count = 0;
    for (size_t i = 0; i < n; i++)
        if (!isnan(values[i]))
            sorted[count++] = values[i];
    sort_doubles(count, sorted);
    for (size_t cut = count / 4; count; cut /= 4) {
        double width = sorted[count - 1 - cut] - sorted[cut];
        if (width > 0 || !cut)
            return width > 0 ? width / 2 : 1;
    }
    return 1;
}

static void measure(struct arena *arena, const struct study *study, double *const *columns,
                    double *distances)
{
    size_t n = study->n_simulations;
    double *sorted = arena_vector(arena, n);
    for (size_t j = 0; j < study->simulator.summaries.count; j++) {
        double scale = summary_scale(n, columns[j], sorted);
        for (size_t i = 0; i < n; i++)
            distances[i] += pow((columns[j][i] - study->simulator.observed[j]) / scale, 2);
    }
    for (size_t i = 0; i < n; i++)
        distances[i] = isnan(distances[i]) ? INFINITY : sqrt(distances[i]);
}

/* In the order in which they were made, so that they are independent. Returns the tolerance. */
static double keep_nearest(struct arena *arena, const struct study *study, const struct round *all,
                           size_t n_kept, struct round *kept)
{
    size_t width = study->model->variables.count;
    double *sorted = COPY(arena, double, all->distances, study->n_simulations);
    sort_doubles(study->n_simulations, sorted);
    double tolerance = sorted[n_kept - 1];
    size_t n_ties = n_kept - vector_count_below(n_kept, sorted, tolerance);
    for (size_t i = 0, k = 0; k < n_kept; i++) {
        if (all->distances[i] > tolerance || (all->distances[i] == tolerance && !n_ties))
            continue;
        n_ties -= all->distances[i] == tolerance;
        vector_copy(width, all->rows + i * width, kept->rows + k * width);
        kept->log_weights[k] = all->log_weights[i];
        kept->distances[k++] = all->distances[i];
    }
    return tolerance;
}

/* Returns the tolerance, or NaN on failure. */
static double run_round(struct study *study, size_t n_kept, struct round *kept,
                        struct status *status)
{
    struct arena *scratch = arena_new();
    struct round all = round_new(scratch, study->n_simulations, study->model->variables.count);
    propose(scratch, study, &all);
    double **columns = simulator_run(scratch, &study->simulator, study->n_simulations, all.rows,
                                     &study->random, status);
    double tolerance = NAN;
    if (columns) {
        measure(scratch, study, columns, all.distances);
        tolerance = keep_nearest(scratch, study, &all, n_kept, kept);
    }
    arena_free(scratch);
    if (!isinf(tolerance))
        return tolerance;
    status_set(status, STATUS_FAILED,
               "--simulator: fewer than %zu rows have all their summaries\nraise --simulations, or "
               "narrow the priors",
               n_kept);
    return NAN;
}

/* If the draws are too few to tell, the proposal stays as it is. */
static void refit_proposal(struct arena *arena, struct study *study, size_t n,
                           const struct round *kept)
{
    const struct model *model = study->model;
    size_t d = model->target.dimension;
    void *workspace = workspace_of(arena, model);
    struct proposals points = {arena, &model->target, .n_weighed = n, arena_vector(arena, n * d)};
    struct weighing weighing = {.weights = arena_vector(arena, n)};
    for (size_t i = 0; i < n; i++)
        if (!model->methods->locate(workspace, kept->rows + i * model->variables.count,
                                    points.points + i * d, &(struct status){0}))
            return;
    weights_from_logs(n, kept->log_weights, weighing.weights);
    weighing.ess = weights_ess(n, weighing.weights);
    struct mvt *mvt = NEW(arena, struct mvt, 1);
    if (!proposals_match(&points, &weighing, mvt))
        return;
    mvt->df = 3;
    vector_scale(d, WIDENING, mvt->metric.scales);
    study->proposal = (struct mvt_mixture){1, .mvts = mvt};
}

static bool study_start(struct arena *arena, const struct sample_request *request,
                        struct study *study, struct status *status)
{
    const struct population_options *options = &request->population;
    size_t n_draws = request->sampler.n_draws;
    *study = (struct study){
        request->model, .simulator = {options->simulator, .parameters = request->model->variables},
        options->n_simulations ? options->n_simulations : SIMULATIONS_PER_DRAW * n_draws,
        random_stream(request->sampler.key, 1)};
    if (!options->simulator || !options->observed)
        return MISUSE(status, "-m abc needs --simulator COMMAND and --observed FILE");
    if (study->n_simulations < n_draws)
        return MISUSE(status, "--simulations must be at least the %zu draws that are kept",
                      n_draws);
    if (study->n_simulations > MOST_VALUES / request->model->variables.count)
        return MISUSE(status,
                      "a round is limited to %d values of parameters\nlower --simulations or -n",
                      MOST_VALUES);
    if (options->n_rounds > MOST_ROUNDS)
        return MISUSE(status, "--rounds is limited to %d", MOST_ROUNDS);
    return (study->prior = sample_rebuild(arena, request, PLAN_NONE, status)) &&
           simulator_observe(arena, &study->simulator, options->observed, status);
}

bool sample_by_abc(struct arena *arena, const struct sample_request *request, struct sample *sample,
                   struct status *status)
{
    struct study study;
    if (!study_start(arena, request, &study, status))
        return false;
    size_t n = sample->n_draws, n_rounds = request->population.n_rounds;
    n_rounds = n_rounds ? n_rounds : USUAL_ROUNDS;
    struct round kept = round_new(arena, n, study.model->variables.count);
    double tolerance = NAN;
    for (size_t round = 0; round < n_rounds; round++) {
        if (round)
            refit_proposal(arena, &study, n, &kept);
        if (isnan(tolerance = run_round(&study, n, &kept, status)))
            return false;
    }
    sample->target = "approximation";
    sample->n_chains = 1;
    sample->independent = true;
    sample->rows = kept.rows;
    sample_add_column(arena, sample, "distance__", kept.distances);
    header_add(&sample->comments, "simulations", "%zu", n_rounds * study.n_simulations);
    header_add(&sample->comments, "tolerance", "%.3g", tolerance);
    if (study.proposal.count)
        sample_weigh(arena, sample, kept.log_weights, "lower --rounds", status);
    return true;
}
