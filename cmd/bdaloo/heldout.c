/* The effects of new groups are first drawn from their prior. Where few of those draws suit the
 * rows, as for a large or an outlying group, adaptive importance sampling takes over. */
#include "bdaloo/heldout.h"

#include "base/hash.h"
#include "base/simd.h"
#include "infer/smc/importance.h"
#include "num/special.h"
#include "num/vector.h"

enum {
    BATCHES = 20, /* of consecutive draws, whose means give the Monte Carlo error */
    REPEATS = 8,  /* sets of fresh effects for each draw */
    MOST_STEERED = 40,
    MOST_ROUNDS = 30,
    LEAST_ESS = 100
};

static const double SMALL_ERROR = 0.015;

struct scorer {
    const struct training *training;
    const struct heldout *heldout;
    const struct model *model;
    void *workspace;
    double *values; /* for each row */
};

size_t heldout_unit_length(const struct heldout *heldout, size_t first)
{
    const size_t *units = heldout->units;
    size_t end = first + 1;
    while (units && end < heldout->n_rows && units[end] == units[first])
        end++;
    return end - first;
}

static bool scorer_start(struct scorer *scorer, struct arena *arena, const struct table *table,
                         struct status *status)
{
    struct stored_fit stored_fit = scorer->training->stored_fit;
    stored_fit.arena = arena;
    const struct model *model = stored_fit_model_on(&stored_fit, table, false, status);
    if (!model)
        return false;
    if (model->observations.n_rows != table->n_rows)
        return FAIL(status, "the model cannot score these rows one by one");
    scorer->model = model;
    scorer->workspace = model->target.workspace_new(model->target.model, arena);
    scorer->values = arena_vector(arena, table->n_rows);
    return true;
}

/* Without scores, fresh effects come from the prior. */
static void evaluate(const struct scorer *scorer, size_t draw, size_t repeat, const double *scores)
{
    const struct model *model = scorer->model;
    const size_t *units = scorer->heldout->units;
    double *values = scorer->values;
    const struct training *training = scorer->training;
    model->methods->load(scorer->workspace,
                         training->fit.rows + draw * training->model->variables.count,
                         hash_integer(hash_integer(training->key, draw), repeat));
    if (scores)
        model->methods->steer(scorer->workspace, scores);
    fitted_draws_log_lik(model, scorer->workspace, units ? QUANTITY_LOG_LIK_PAST : QUANTITY_LOG_LIK,
                         values);
    for (size_t i = model->observations.n_rows - 1; units && i; i--) {
        if (units[i] == units[i - 1]) {
            values[i - 1] += values[i];
            values[i] = 0;
        }
    }
}

void log_accumulate(size_t n, const double *logs, double *log_sums)
{
    SIMD
    for (size_t i = 0; i < n; i++)
        log_sums[i] = log_add_exp(log_sums[i], logs[i] > -INFINITY ? logs[i] : -INFINITY);
}

static size_t batch_of(size_t draw, size_t n_draws)
{
    return draw * MIN(BATCHES, n_draws) / n_draws;
}

/* From the log sums of the batches, `stride` apart, which have so many terms for each draw. */
static void conclude(const double *log_sums, size_t stride, size_t n_draws, size_t repeats,
                     double *elpd, double *mcse)
{
    size_t n = MIN(BATCHES, n_draws);
    double shares[BATCHES] = {0};
    for (size_t b = 0; b < n; b++)
        shares[b] = log_sums[b * stride];
    double total = log_sum_exp(n, shares);
    for (size_t b = 0; b < n; b++) {
        size_t size = ((b + 1) * n_draws + n - 1) / n - (b * n_draws + n - 1) / n;
        shares[b] = exp(shares[b] - total) - (double)size / (double)n_draws;
    }
    *elpd = total - log((double)(n_draws * repeats));
    *mcse = n > 1 ? sqrt((double)n * vector_variance(n, shares)) : 0;
}

/* Draw scores for each draw of the fit, and weigh them. */
static struct proposals propose(struct arena *arena, const struct scorer *scorer,
                                const struct target *space, const struct mvt *mvt, size_t repeat,
                                struct random *random)
{
    size_t n = scorer->training->fit.n_draws, d = space->dimension;
    struct proposals proposals = {arena, space, {1, .mvts = mvt}, .n_weighed = n};
    proposals_draw(&proposals, n, random);
    for (size_t i = 0; i < n; i++) {
        const double *z = proposals.points + i * d;
        evaluate(scorer, i, repeat, z);
        proposals.log_p[i] =
            fmax(scorer->values[0], -INFINITY) - vector_dot(d, z, z) / 2 - (double)d * LOG_SQRT_2PI;
    }
    return proposals;
}

/* Move the mvt toward the scores' posterior, by weights that are tempered until enough of them
 * count. Returns whether it should move again. */
static bool adapt(struct proposals *proposals, struct mvt *mvt)
{
    enum { MOST_HALVINGS = 40 };
    double enough = LEAST_ESS + 10 * (double)proposals->target->dimension;
    for (int halvings = 0; halvings < MOST_HALVINGS; halvings++) {
        struct weighing weighing = proposals_judge(proposals);
        struct mvt next;
        if (weighing.ess >= enough && proposals_match(proposals, &weighing, &next)) {
            *mvt = next;
            return halvings;
        }
        vector_axpy(proposals->count, 1, proposals->log_q, proposals->log_p);
        vector_scale(proposals->count, 0.5, proposals->log_p);
    }
    return false;
}

/* For a scorer of one unit. */
static void integrate(struct arena *arena, const struct scorer *scorer, double *elpd, double *mcse)
{
    evaluate(scorer, 0, 0, NULL);
    struct target space = {.dimension = scorer->model->methods->steer(scorer->workspace, NULL)};
    if (!space.dimension || space.dimension > MOST_STEERED)
        return;
    size_t n = scorer->training->fit.n_draws;
    struct mvt mvt = mvt_new(arena, space.dimension, NEW(arena, double, space.dimension));
    struct random random =
        random_stream(scorer->training->key, scorer->model->observations.numbers[0]);
    for (size_t round = 0; round < MOST_ROUNDS; round++) {
        struct proposals proposals = propose(arena, scorer, &space, &mvt, round, &random);
        if (!adapt(&proposals, &mvt))
            break;
    }
    double log_sums[BATCHES];
    vector_fill(BATCHES, -INFINITY, log_sums);
    for (size_t repeat = 0; repeat < REPEATS; repeat++) {
        struct proposals proposals = propose(arena, scorer, &space, &mvt, repeat, &random);
        for (size_t i = 0; i < n; i++)
            log_accumulate(1, &(double){proposals.log_p[i] - proposals.log_q[i]},
                           &log_sums[batch_of(i, n)]);
    }
    conclude(log_sums, 1, n, REPEATS, elpd, mcse);
}

static bool refine(const struct scorer *all, size_t first, size_t count, struct status *status)
{
    const struct heldout *heldout = all->heldout;
    struct heldout unit = {count, heldout->rows + first,
                           .units = heldout->units ? heldout->units + first : NULL};
    struct arena *scratch = arena_new();
    struct table *table = training_table(all->training->fitted, count, unit.rows);
    struct scorer scorer = {all->training, .heldout = &unit};
    bool started = scorer_start(&scorer, scratch, table, status);
    if (started)
        integrate(scratch, &scorer, heldout->elpd + first, heldout->mcse + first);
    table_free(table);
    arena_free(scratch);
    return started;
}

/* Mark the rows that need what the fit lacks, and say whether there are any. */
static bool find_fresh(struct arena *arena, const struct scorer *scorer, bool *fresh)
{
    size_t n = scorer->model->observations.n_rows;
    evaluate(scorer, 0, 0, NULL);
    const double *before = COPY(arena, double, scorer->values, n);
    evaluate(scorer, 0, 1, NULL);
    bool any = false;
    for (size_t i = 0; i < n; i++)
        any |= fresh[i] = before[i] != scorer->values[i] || isinf(before[i]);
    return any;
}

static bool score(struct arena *arena, const struct scorer *scorer, struct status *status)
{
    double *elpd = scorer->heldout->elpd, *mcse = scorer->heldout->mcse;
    size_t n = scorer->model->observations.n_rows, n_draws = scorer->training->fit.n_draws;
    bool *fresh = NEW(arena, bool, n);
    size_t repeats = find_fresh(arena, scorer, fresh) ? REPEATS : 1;
    double *log_sums = arena_vector(arena, BATCHES * n);
    vector_fill(BATCHES * n, -INFINITY, log_sums);
    for (size_t draw = 0; draw < n_draws; draw++) {
        for (size_t repeat = 0; repeat < repeats; repeat++) {
            evaluate(scorer, draw, repeat, NULL);
            log_accumulate(n, scorer->values, log_sums + batch_of(draw, n_draws) * n);
        }
    }
    vector_fill(n, 0, elpd);
    vector_fill(n, 0, mcse);
    for (size_t i = 0, length; i < n; i += length) {
        length = heldout_unit_length(scorer->heldout, i);
        conclude(log_sums + i, n, n_draws, repeats, &elpd[i], &mcse[i]);
        if (fresh[i] && mcse[i] > SMALL_ERROR && scorer->model->methods->steer &&
            !refine(scorer, i, length, status))
            return false;
    }
    return true;
}

bool heldout_score(const struct training *training, const struct heldout *heldout,
                   struct status *status)
{
    struct arena *scratch = arena_new();
    struct table *table = training_table(training->fitted, heldout->n_rows, heldout->rows);
    struct scorer scorer = {training, .heldout = heldout};
    bool done = scorer_start(&scorer, scratch, table, status) && score(scratch, &scorer, status);
    table_free(table);
    arena_free(scratch);
    return done;
}
