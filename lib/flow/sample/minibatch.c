/* Chains that see a batch of the rows at a time. All that takes a pass over every row is done once,
 * for all the chains: the metric and the control variates. */
#include "base/hash.h"
#include "flow/sample/chains.h"
#include "infer/mcmc/control-variates.h"
#include "num/vector.h"

#include <stdatomic.h>

static const char COST[] = "n_rows__";

/* A target that counts the rows it evaluates. */
struct meter {
    const struct target *inner;
    atomic_size_t *n_rows;
    void *workspace; /* in the copy that each thread has */
};

static void *meter_workspace(const void *model, struct arena *arena)
{
    struct meter *meter = COPY(arena, struct meter, model, 1);
    meter->workspace = meter->inner->workspace_new(meter->inner->model, arena);
    return meter;
}

static double meter_batch(void *workspace, struct batch batch, const double *x, double *gradient)
{
    const struct meter *meter = workspace;
    *meter->n_rows += batch_rows(meter->inner, batch);
    return meter->inner->batch_density(meter->workspace, batch, x, gradient);
}

static double meter_density(void *workspace, const double *x, double *gradient)
{
    return meter_batch(workspace, ALL_ROWS, x, gradient);
}

/* The model has put the centre at its mode, or near a false one, so no reparameterisation need
 * climb. */
static struct target metered(const struct meter *meter)
{
    struct target target = target_like(meter->inner);
    target.has_false_mode = true;
    target.n_stepped = 0;
    target.model = meter;
    target.workspace_new = meter_workspace;
    target.log_density = meter_density;
    target.batch_density = meter_batch;
    return target;
}

static const double *scatter_starts(struct arena *arena, const struct mvt *mvt,
                                    const struct sampler_options *options)
{
    size_t d = mvt->metric.dimension;
    double *starts = arena_vector(arena, options->n_chains * d);
    for (size_t k = 0; k < options->n_chains; k++) {
        struct random random =
            random_stream(hash_text(options->key, "starts"), options->first_chain + k);
        random_normals(&random, d, starts + k * d);
        vector_scale(d, 1.5 * options->spread, starts + k * d);
        mvt_place(mvt, starts + k * d);
    }
    return starts;
}

static void report(const struct target *target, size_t n_evaluated, size_t thin,
                   struct sample *sample, const struct status *status)
{
    header_add(&sample->comments, "likelihood-evaluations", "%zu", n_evaluated);
    const double *n_rows = sample->columns[strings_find(&sample->leading, COST)];
    if (n_rows[0] == (double)(thin * target->n_rows))
        note(status, "%s, so each step uses them all",
             target->n_rows == 1 ? "the rows reduce to one"
                                 : "a sample of the rows would save nothing here");
}

/* `order` is that of the control variates, or 0 for none; `batch` is the rows in each of theirs. */
static bool sample_tall(struct arena *arena, const struct sample_request *asked, size_t batch,
                        int order, struct sample *sample, struct status *status)
{
    const char *name = asked->method->name;
    if (!asked->model->target.batch_density)
        return FAIL(status, "-m %s needs a likelihood that is a sum over rows\nuse -m nuts", name);
    atomic_size_t n_evaluated = 0;
    struct meter meter = {&asked->model->target, &n_evaluated, NULL};
    struct target target = metered(&meter);
    struct sample_request request = *asked;
    struct sampler_options *options = &request.sampler;
    struct mvt mvt = reparam_mvt(reparam_new(arena, &target, meter_workspace(&meter, arena),
                                             target.centre, options->warmup.metric));
    options->tuning.metric = &mvt.metric;
    if (!options->starts)
        options->starts = scatter_starts(arena, &mvt, options);
    if (order)
        options->tuning.control_variates = control_variates_new(
            arena, &target, &mvt, batches_count(&target, batch), order, options->threads);
    if (order && !options->tuning.control_variates)
        return FAIL(status,
                    "-m %s has no control variates for this model, which has too many parameters "
                    "or is not smooth at its mode\nuse -m nuts",
                    name);
    if (!sample_chains(arena, &request, &target, COST, sample, status))
        return false;
    report(&target, n_evaluated, options->thin, sample, status);
    return true;
}

bool sample_by_sgld(struct arena *arena, const struct sample_request *request,
                    struct sample *sample, struct status *status)
{
    return sample_tall(arena, request, request->sampler.tuning.batch, !request->no_control, sample,
                       status);
}

/* Its batches are as small as can be, and --batch says how many of them to take. */
bool sample_by_subsample(struct arena *arena, const struct sample_request *request,
                         struct sample *sample, struct status *status)
{
    return sample_tall(arena, request, 1, 2, sample, status);
}
