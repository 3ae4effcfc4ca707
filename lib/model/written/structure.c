/* What approximations can use of a written-out model, beyond its density. */
#include "model/written/parts.h"
#include "num/transform.h"
#include "num/vector.h"

/* That of the parameters whose coordinates are their free values; the others are effects. The
 * gradient takes their bounds as fixed. */
static double sum_jacobians(struct written_workspace *workspace, const double *x, double *gradient)
{
    const struct written *written = workspace->written;
    double sum = 0;
    slots_from_point(workspace, written->affine, x);
    vector_fill(written->model.target.dimension, 0, gradient);
    for (size_t p = 0; p < written->n_parts; p++) {
        const struct part *part = &written->parts[p];
        struct runner *runner = &workspace->runners[p];
        if (part->kind != PART_PARAMETER || part->pseudo_likelihood != PSEUDO_LIKELIHOOD_NONE)
            continue;
        for (size_t item = 0; item < part->stage.count; item++) {
            size_t i = item % BLOCK, k = part->first_coordinate + item;
            if (!i)
                runner_forward(runner, workspace->slots, item);
            struct constrained point = constrain(runner_result(runner, RESULT_FREE, i),
                                                 runner_result(runner, RESULT_FLOOR, i),
                                                 runner_result(runner, RESULT_CEILING, i));
            sum += point.log_jacobian;
            gradient[k] = point.jacobian_slope * written->affine.unit[k];
        }
    }
    return sum;
}

/* Where bounds move with other parameters, as a simplex's do, the gradient is by differences. */
static double differenced_jacobian(void *context, const double *x, double *gradient)
{
    const double step = 1e-4;
    struct written_workspace *workspace = context;
    size_t d = workspace->written->model.target.dimension;
    struct arena *scratch = arena_new();
    double *moved = COPY(scratch, double, x, d), *unused = NEW(scratch, double, d);
    for (size_t k = 0; k < d; moved[k] = x[k], k++) {
        moved[k] = x[k] + step;
        double above = sum_jacobians(workspace, moved, unused);
        moved[k] = x[k] - step;
        gradient[k] = (above - sum_jacobians(workspace, moved, unused)) / (2 * step);
    }
    double sum = sum_jacobians(workspace, x, unused);
    arena_free(scratch);
    return sum;
}

static double log_jacobian(void *workspace, const double *x, double *gradient)
{
    return sum_jacobians(workspace, x, gradient);
}

static bool is_of_the_data(const struct part *part)
{
    return part->kind == PART_LIKELIHOOD || part->kind == PART_LOSS;
}

static void set_batch(struct written_workspace *workspace, struct batch batch)
{
    workspace->state.batch = batch;
    for (size_t p = 0; p < workspace->written->n_parts; p++)
        if (is_of_the_data(&workspace->written->parts[p]))
            workspace->runners[p].batch = batch;
}

static double batch_density(void *workspace, struct batch batch, const double *x, double *gradient)
{
    set_batch(workspace, batch);
    double log_density = written_log_density(workspace, x, gradient);
    set_batch(workspace, ALL_ROWS);
    return log_density;
}

static void offer_plan(struct written *written)
{
    struct target *target = &written->model.target;
    const struct plan *plan = &written->plan;
    bool alone = true;
    for (size_t p = 0; p < written->n_parts; p++)
        alone &= written->parts[p].only_reported;
    plan_describe(plan, &written->graph, written->n_scalars, alone, target);
    target->has_effects |= written->n_effects;
    target->n_rows = MAX(target->n_rows, plan_batched_rows(plan, &written->graph));
    target->batch_density = plan_batched_rows(plan, &written->graph) ? batch_density : NULL;
}

void written_offer_structure(struct written *written)
{
    struct target *target = &written->model.target;
    target->guesser = (struct guesser){written, written_guess};
    target->log_jacobian = log_jacobian;
    target->has_effects = written->model.n_main < written->model.variables.count;
    for (const struct part *part = written->parts; part < written->parts + written->n_parts;
         part++) {
        if (is_of_the_data(part)) {
            target->batch_density = batch_density;
            target->n_rows = MAX(target->n_rows, part->stage.count);
        } else if (part->kind == PART_PARAMETER && !has_fixed_range(part)) {
            target->log_jacobian = differenced_jacobian;
        }
    }
    if (written->plan.latent)
        offer_plan(written);
}
