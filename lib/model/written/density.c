/* The target of a written-out model, and the ways between its points and its variables. */
#include "model/written/parts.h"
#include "num/vector.h"

#include <string.h>

void *written_workspace_new(const void *model, struct arena *arena)
{
    const struct written *written = model;
    struct written_workspace *workspace = NEW(arena, struct written_workspace, 1);
    *workspace =
        (struct written_workspace){written, NEW(arena, struct runner, written->n_parts),
                                   graph_state_new(arena, &written->graph),
                                   .points = NEW(arena, struct constrained, written->n_parts)};
    workspace->slots = workspace->state.values;
    workspace->partials = workspace->state.partials;
    workspace->planned = plan_state_new(arena, &written->plan, &workspace->state);
    for (size_t i = 0; i < written->n_parts; i++) {
        const struct stage *stage = &written->parts[i].stage;
        workspace->runners[i] =
            (struct runner){stage, .machine = machine_new(arena, stage->program)};
    }
    return workspace;
}

/* While a member of a multi_normal is ignored, the later ones keep their values. What they would
 * pass back to it depends on their correlation, and would hold a search wherever that stood. */
static bool is_held(const struct written_workspace *workspace, const struct part *part)
{
    const struct part *ignored = workspace->ignored;
    return ignored && part > ignored && part->clause == ignored->clause && !part->on_simplex;
}

static void store_direct(const struct part *part, struct constrained *point, double *slots)
{
    *point = constrain(slots[part->z_slot], part->range.lower, part->range.upper);
    slots[part->stage.slots[RESULT_FREE]] = slots[part->z_slot];
    slots[part->slot] = point->value;
}

static double score_direct(const struct part *part, const struct constrained *point,
                           double *partials)
{
    double slope, density = dist_fixed_log_density(part->stage.fixed, point->value, &slope);
    partials[part->z_slot] = (partials[part->slot] + slope) * point->slope + point->jacobian_slope;
    return density + point->log_jacobian;
}

void slots_from_point(struct written_workspace *workspace, struct standardisation affine,
                      const double *x)
{
    const struct written *written = workspace->written;
    for (size_t i = 0; i < written->model.target.dimension; i++)
        workspace->slots[written->inputs[i]] = affine.origin[i] + affine.unit[i] * x[i];
    for (size_t i = 0; i < written->n_parts; i++) {
        const struct part *part = &written->parts[i];
        if (part->is_direct)
            store_direct(part, &workspace->points[i], workspace->slots);
        else if (part->stage.stores && !part->only_reported && !is_held(workspace, part))
            runner_store(&workspace->runners[i], workspace->slots, 0);
    }
}

void slots_complete(struct written_workspace *workspace, struct random *random)
{
    const struct written *written = workspace->written;
    if (written->plan.latent)
        coefficients_report(workspace, random);
    for (size_t i = 0; i < written->n_parts; i++)
        if (written->parts[i].only_reported && written->parts[i].stage.stores)
            runner_store(&workspace->runners[i], workspace->slots, 0);
}

double density_under(struct written_workspace *workspace, struct standardisation affine,
                     const double *x, double *gradient)
{
    const struct written *written = workspace->written;
    slots_from_point(workspace, affine, x);
    memset(workspace->partials, 0, written->graph.n_values * sizeof(double));
    double total = 0;
    if (written->plan.latent) {
        total = plan_forward(&workspace->planned, workspace->slots + written->z_slot);
        if (!isfinite(total))
            return -INFINITY;
        if (!workspace->state.batch.value_only)
            plan_backward(&workspace->planned, workspace->partials + written->z_slot);
    }
    for (size_t i = written->n_parts; i--;) {
        const struct part *part = &written->parts[i];
        if (part->is_direct)
            total += score_direct(part, &workspace->points[i], workspace->partials);
        else if (!part->only_reported && !is_held(workspace, part))
            total += runner_score(&workspace->runners[i], workspace->slots,
                                  part != workspace->ignored, workspace->partials);
    }
    for (size_t i = 0; i < written->model.target.dimension; i++)
        gradient[i] = affine.unit[i] * workspace->partials[written->inputs[i]];
    return total < INFINITY ? total : -INFINITY;
}

double written_log_density(void *workspace, const double *x, double *gradient)
{
    const struct written *written = ((struct written_workspace *)workspace)->written;
    return density_under(workspace, written->affine, x, gradient) + written->log_units;
}

void row_from_slots(const struct written_workspace *workspace, double *row)
{
    const struct written *written = workspace->written;
    for (size_t v = 0; v < written->model.variables.count; v++)
        row[v] = workspace->slots[written->shown[v]];
}

static void complete(void *context, const double *x, struct random *random, double *row)
{
    struct written_workspace *workspace = context;
    slots_from_point(workspace, workspace->written->affine, x);
    slots_complete(workspace, random);
    row_from_slots(workspace, row);
}

/* The last member of a simplex is kept, since its own value has more digits than what is left. */
static void derive(void *context, double *row)
{
    struct written_workspace *workspace = context;
    const struct written *written = workspace->written;
    for (size_t v = 0; v < written->model.variables.count; v++)
        workspace->slots[written->shown[v]] = row[v];
    for (size_t i = 0; i < written->n_parts; i++)
        if (written->parts[i].kind == PART_QUANTITY && !written->parts[i].on_simplex)
            runner_store(&workspace->runners[i], workspace->slots, 0);
    row_from_slots(workspace, row);
}

/* A free value is linear in its z, so its values at 0 and 1 show the z that is wanted. */
bool part_place(struct written_workspace *workspace, const struct part *part,
                double (*wanted)(void *context, const struct part *part,
                                 const struct runner *runner, size_t item),
                void *context, double *x)
{
    const struct written *written = workspace->written;
    struct runner *runner = &workspace->runners[part - written->parts];
    double *z = workspace->slots + part->z_slot, at_one[BLOCK];
    for (size_t first = 0; part->kind == PART_PARAMETER && first < part->stage.count;
         first += BLOCK) {
        size_t n = MIN(BLOCK, part->stage.count - first);
        vector_fill(n, 1, z + first);
        runner_forward(runner, workspace->slots, first);
        vector_copy(n, runner->results[RESULT_FREE], at_one);
        vector_fill(n, 0, z + first);
        runner_forward(runner, workspace->slots, first);
        for (size_t i = 0; i < n; i++) {
            size_t k = part->first_coordinate + first + i;
            double u = wanted(context, part, runner, first + i),
                   at_zero = runner_result(runner, RESULT_FREE, i);
            if (isinf(u))
                return false;
            if (!isnan(u))
                x[k] = ((u - at_zero) / (at_one[i] - at_zero) - written->affine.origin[k]) /
                       written->affine.unit[k];
            z[first + i] = written->affine.origin[k] + written->affine.unit[k] * x[k];
        }
    }
    if (part->stage.stores)
        runner_store(runner, workspace->slots, 0);
    return true;
}

struct locating {
    const double *values; /* by slot */
    double last;
};

/* A draw between two ends may have been rounded onto one of them. */
static double free_value(void *context, const struct part *part, const struct runner *runner,
                         size_t item)
{
    const double rounding = 1e-11, far = 30;
    struct locating *locating = context;
    double value = locating->last = locating->values[part->slot + item];
    double lower = runner_result(runner, RESULT_FLOOR, item % BLOCK);
    double upper = runner_result(runner, RESULT_CEILING, item % BLOCK);
    double u = unconstrain(value, lower, upper), share = (value - lower) / (upper - lower);
    if (isfinite(u) || isnan(value))
        return u;
    return isfinite(upper - lower) && fabs(share - 0.5) <= 0.5 + rounding
               ? copysign(far, share - 0.5)
               : INFINITY;
}

static bool locate(void *context, const double *row, double *x, struct status *status)
{
    struct written_workspace *workspace = context;
    const struct written *written = workspace->written;
    struct locating locating = {workspace->partials, NAN};
    slots_from_point(workspace, written->affine, x);
    slots_complete(workspace, NULL);
    for (size_t v = 0; v < written->model.variables.count; v++) {
        size_t slot = written->shown[v];
        workspace->partials[slot] = row[v];
        workspace->slots[slot] = isnan(row[v]) ? workspace->slots[slot] : row[v];
    }
    for (const struct part *part = written->parts; part < written->parts + written->n_parts; part++)
        if (!part_place(workspace, part, free_value, &locating, x))
            return FAIL(status, "%s cannot be %g", part->block->symbol->name, locating.last);
    return !written->plan.latent || coefficients_locate(workspace, x) ||
           FAIL(status, "the scales are too extreme to compute with");
}

static void expect_power(struct model *model, double power)
{
    struct written *written = (struct written *)model;
    written->plan.expected_power = power;
    for (const struct part *part = written->parts; part < written->parts + written->n_parts; part++)
        if (part->pseudo_likelihood)
            vector_scale(2 * part->stage.count, power,
                         written->graph.start + part->pseudo_likelihood_slot);
}

static bool prepare_prior(struct model *model, struct status *status)
{
    const struct written *written = (struct written *)model;
    return !written->no_prior || FAIL(status, "%s", written->no_prior);
}

const struct model_methods written_methods = {.complete = complete,
                                              .prepare_prior = prepare_prior,
                                              .locate = locate,
                                              .draw_prior = written_draw_prior,
                                              .draw_given = written_draw_given,
                                              .simulate = written_simulate,

                                              .load = written_load,
                                              .evaluate = written_evaluate,
                                              .cdf = written_cdf,
                                              .log_prior = written_log_prior,
                                              .derive = derive,
                                              .expect_power = expect_power,
                                              .steer = written_steer};
