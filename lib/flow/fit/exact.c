/* Fits that are made of independent pieces. */
#include "flow/fit/exact.h"

#include "flow/fit/psis-correct.h"
#include "model/exact/recognise.h"
#include "model/written/symbols.h"
#include "num/special.h"
#include "stats/psis.h"

enum { LEAST_WEIGHED = 4000, WEIGHED_PER_DRAW = 4 };

struct pieced {
    const struct model *model;
    struct exact_solution solution;
    struct owner {
        const struct piece *piece; /* NULL for a variable that follows from the others */
        size_t index;
    } * owners;
    bool has_derived;

    /* If there are picks, draw i is made again from the random stream numbered picks[i]. */
    uint64_t key;
    size_t *picks;
};

struct pieced_work {
    void *model_workspace, **of_pieces;
    double *values;
};

static void *work_new(const void *state, struct arena *arena)
{
    const struct pieced *pieced = state;
    const struct target *target = &pieced->model->target;
    struct pieced_work work = {pieced->has_derived ? target->workspace_new(target->model, arena)
                                                   : NULL,
                               NEW(arena, void *, pieced->solution.count),
                               NEW(arena, double, pieced->model->variables.count)};
    for (size_t i = 0; i < pieced->solution.count; i++) {
        const struct piece *piece = &pieced->solution.pieces[i];
        work.of_pieces[i] = piece->work_new ? piece->work_new(piece->state, arena) : NULL;
    }
    return COPY(arena, struct pieced_work, &work, 1);
}

/* Returns the log importance weight. */
static double draw_pieces(const struct pieced *pieced, struct pieced_work *work,
                          struct random *random, double *row)
{
    double log_weight = pieced->solution.log_evidence;
    for (size_t i = 0; i < pieced->solution.count; i++) {
        const struct piece *piece = &pieced->solution.pieces[i];
        log_weight += piece->log_evidence +
                      piece->draw(piece->state, work->of_pieces[i], random, work->values);
        for (size_t j = 0; j < piece->count; j++)
            row[piece->variables ? piece->variables[j] : j] = work->values[j];
    }
    return log_weight;
}

static void draw(const void *state, void *workspace, size_t index, struct random *random,
                 double *row)
{
    const struct pieced *pieced = state;
    struct pieced_work *work = workspace;
    struct random picked;
    if (pieced->picks) {
        picked = random_stream(pieced->key, pieced->picks[index]);
        random = &picked;
    }
    draw_pieces(pieced, work, random, row);
    if (pieced->has_derived)
        pieced->model->methods->derive(work->model_workspace, row);
}

static bool summarize_at(const struct pieced *pieced, size_t variable, double p,
                         struct closed_summary *summary)
{
    struct owner owner = pieced->owners[variable];
    return owner.piece && !pieced->picks &&
           owner.piece->summarize(owner.piece->state, owner.index, p, summary);
}

static double quantile(const void *state, size_t variable, double p)
{
    struct closed_summary summary;
    return summarize_at(state, variable, p, &summary) ? summary.quantile : NAN;
}

static bool summarize(const void *state, size_t variable, struct fit_summary *summary)
{
    struct closed_summary found;
    if (!summarize_at(state, variable, 0.5, &found))
        return false;
    *summary = (struct fit_summary){found.mean,
                                    found.quantile,
                                    found.sd,
                                    found.mode,
                                    quantile(state, variable, 0.05),
                                    quantile(state, variable, 0.95)};
    return true;
}

void fit_adopt(struct arena *arena, struct fit *fit, const struct model *model, const void *state,
               void *(*workspace_new)(const void *state, struct arena *arena))
{
    struct model *copy = COPY(arena, struct model, model, 1);
    copy->methods = NULL;
    copy->target = (struct target){.model = state, .workspace_new = workspace_new};
    fit->model = copy;
    fit->state = state;
}

/* `evidence` gets the sum over the pieces. */
static enum fit_outcome fit_pieces(struct fit_job *job, bool factored, struct pieced *pieced,
                                   struct fit *fit, double *evidence, struct status *status)
{
    const struct statements *statements = &job->request.statements;
    for (size_t i = 0; i < statements->count; i++)
        if (statements->items[i].kind == STATEMENT_TARGET)
            return UNSUITED(status, "nothing is conjugate to 'target +=' or to a loss");
    const struct model *model = pieced->model =
        fit_model(job, model_is_written(statements) ? PLAN_NONE : PLAN_COLLAPSED, status);
    if (!model)
        return FIT_FAILED;
    struct exact_solution *solution = &pieced->solution;
    solution->comments = &fit->comments;
    if (!recognise(&job->request, model, factored, solution, status))
        return solution->is_hopeless || text_starts(status->message, IMPROPER_CAUSE) ? FIT_FAILED
                                                                                     : FIT_UNSUITED;
    pieced->owners = NEW(job->arena, struct owner, model->variables.count);
    *evidence = solution->log_evidence;
    size_t n_owned = 0;
    for (const struct piece *piece = solution->pieces; piece < solution->pieces + solution->count;
         piece++) {
        *evidence += piece->log_evidence;
        n_owned += piece->count;
        for (size_t j = 0; j < piece->count; j++)
            pieced->owners[piece->variables ? piece->variables[j] : j] = (struct owner){piece, j};
    }
    pieced->has_derived = n_owned < model->variables.count;

    fit_adopt(job->arena, fit, model, pieced, work_new);
    fit->draw = draw;
    fit->summarize = summarize;
    fit->quantile = quantile;
    return FIT_DONE;
}

enum fit_outcome fit_exact(struct fit_job *job, struct fit *fit, struct status *status)
{
    return fit_pieces(job, false, NEW(job->arena, struct pieced, 1), fit, &fit->log_evidence,
                      status);
}

/* The range of each variable over the weighed draws. */
struct reach {
    const struct pieced *pieced;
    const struct model *sampled;
    double *least, *most;
};

/* For the variable that has the most points beyond its range. */
static size_t count_beyond(const void *context, struct arena *scratch, const struct trace *trace,
                           size_t n_points)
{
    const struct reach *reach = context;
    const struct model *model = reach->sampled;
    void *workspace = model->target.workspace_new(model->target.model, scratch);
    double *row = NEW(scratch, double, model->variables.count);
    size_t *counts = NEW(scratch, size_t, model->variables.count), most = 0;
    struct random random = random_stream(reach->pieced->key, SIZE_MAX);
    for (size_t i = 0; i < n_points; i++) {
        model->methods->complete(workspace, trace->points + i * model->target.dimension, &random,
                                 row);
        for (size_t v = 0; v < model->variables.count; v++) {
            bool varies = reach->least[v] < reach->most[v];
            counts[v] += varies && (row[v] < reach->least[v] || row[v] > reach->most[v]);
            most = MAX(most, counts[v]);
        }
    }
    return most;
}

/* The log weights of n draws. */
static double *weigh_pieces(struct arena *arena, size_t n, struct reach *reach)
{
    const struct pieced *pieced = reach->pieced;
    size_t width = pieced->model->variables.count;
    struct pieced_work *work = work_new(pieced, arena);
    double *logs = NEW(arena, double, n), *row = NEW(arena, double, width);
    reach->least = NEW(arena, double, width);
    reach->most = NEW(arena, double, width);
    for (size_t i = 0; i < n; i++) {
        struct random own = random_stream(pieced->key, i);
        logs[i] = draw_pieces(pieced, work, &own, row);
        for (size_t v = 0; v < width; v++) {
            reach->least[v] = i ? MIN(reach->least[v], row[v]) : row[v];
            reach->most[v] = i ? MAX(reach->most[v], row[v]) : row[v];
        }
    }
    return logs;
}

/* Pareto-smoothed importance resampling, unless it is declined or cannot be trusted. */
static enum fit_outcome correct(struct fit_job *job, struct pieced *pieced, struct fit *fit,
                                struct status *status)
{
    size_t n = MAX(LEAST_WEIGHED, job->options.raw ? 0 : WEIGHED_PER_DRAW * fit->n_draws);
    struct random random = fit_random(job, pieced->model, "cavi");
    struct reach reach = {.pieced = pieced};
    pieced->key = random_bits(&random);
    double *logs = weigh_pieces(job->arena, n, &reach), log_mean = log_sum_exp(n, logs) - log(n);
    struct psis *psis = psis_new(job->arena, n);
    fit->pareto_k = psis_smooth(psis, logs, 1);
    double ess = weights_ess(n, psis_weights(psis));
    const char *flaw = NULL;
    if (fit->pareto_k > psis_threshold(n) && !(ess > 0.99 * n)) {
        flaw = text_format(job->arena, "its Pareto k is %.2f", fit->pareto_k);
    } else if (!job->options.raw) {
        reach.sampled = fit_model(job, PLAN_COLLAPSED, status);
        if (!reach.sampled)
            return FIT_FAILED;
        flaw = fit_find_shortfall(
            job, n, ess, &(struct scout){&reach.sampled->target, count_beyond, &reach}, &random);
    }
    if (flaw)
        fit_note_flaw(job, flaw, status);
    fit->approximate = flaw || job->options.raw;
    if (fit->approximate) {
        header_add(&fit->comments, "correction", "none");
        return FIT_DONE;
    }
    pieced->picks = NEW(job->arena, size_t, fit->n_draws);
    weights_resample(n, psis_weights(psis), fit->n_draws, pieced->picks, &random);
    header_add(&fit->comments, "correction", "resampled from %zu draws, worth %.0f", n, ess);
    fit->log_evidence = log_mean;
    return FIT_DONE;
}

enum fit_outcome fit_cavi(struct fit_job *job, struct fit *fit, struct status *status)
{
    struct pieced *pieced = NEW(job->arena, struct pieced, 1);
    enum fit_outcome outcome = fit_pieces(job, true, pieced, fit, &fit->elbo, status);
    return outcome == FIT_DONE && !job->options.evidence_only ? correct(job, pieced, fit, status)
                                                              : outcome;
}
