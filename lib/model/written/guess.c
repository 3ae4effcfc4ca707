/* Starts for a search of the modes, from the priors. */
#include "model/written/parts.h"
#include "num/vector.h"
#include "plan/spikes.h"

/* A vague prior spreads its draws too thinly. So half the guesses take each number, at random, from
 * its prior or from within this many powers of ten of where it is at the mode. */
static const double DECADES = 2;

/* Of a log or a logit. Vague priors put most of their draws beyond it, where doubles fail. */
static const double FARTHEST_FREE = 25;

double free_quantile(const struct runner *runner, size_t i, double p)
{
    const struct dist *dist = runner->stage->dist;
    struct law law = runner_law(runner, i);
    if (dist == &dist_logit_beta) /* whose value is already free */
        return unconstrain(dist_quantile(dist_find("beta"), log(p), law.arguments, TAIL_LOWER), 0,
                           1);
    return unconstrain(dist_truncated_quantile(dist, p, law.range, law.arguments),
                       runner_result(runner, RESULT_FLOOR, i),
                       runner_result(runner, RESULT_CEILING, i));
}

struct guessing {
    struct random *random;
    const double *at_mode; /* the slots */
    bool near;             /* to the mode, in some numbers; and its effects stay as they are */
};

static double guess_free_value(void *context, const struct part *part, const struct runner *runner,
                               size_t item)
{
    const struct guessing *guessing = context;
    struct random *random = guessing->random;
    if (guessing->near && part->pseudo_likelihood && part->block->symbol->hierarchical)
        return NAN;
    bool bounded = is_bounded(part);
    if (part->stage.dist && !(guessing->near && random_bits(random) % 2)) {
        double u = free_quantile(runner, item % BLOCK, random_uniform(random));
        if (fabs(u) < (bounded ? FARTHEST_FREE : INFINITY))
            return u;
    }
    double known = guessing->at_mode[part->stage.slots[RESULT_FREE] + item];
    double shift = DECADES * M_LN10 * (2 * random_uniform(random) - 1);
    return bounded ? known + shift : (random_bits(random) % 2 ? known : -known) * exp(shift);
}

/* The effects keep their coordinates. */
static void guess_population(struct written_workspace *workspace, struct guessing *guessing,
                             double *x)
{
    const struct written *written = workspace->written;
    for (const struct part *part = written->parts; part < written->parts + written->n_parts;
         part++) {
        struct runner *runner = &workspace->runners[part - written->parts];
        for (size_t i = 0; part->kind == PART_POPULATION && i < part->stage.count; i++) {
            if (i % BLOCK == 0)
                runner_forward(runner, workspace->slots, i);
            workspace->slots[part->slot + i] = guess_free_value(guessing, part, runner, i);
        }
    }
    struct arena *scratch = arena_new();
    double *placed = COPY(scratch, double, x, written->model.target.dimension);
    coefficients_locate(workspace, placed);
    vector_copy(written->n_scalars + written->plan.n_population, placed, x);
    arena_free(scratch);
}

void written_guess(const void *model, const double *mode, size_t n, struct random *random,
                   double *points)
{
    const struct written *written = model;
    size_t d = written->model.target.dimension;
    struct arena *scratch = arena_new();
    struct written_workspace *workspace = written_workspace_new(written, scratch);
    slots_from_point(workspace, written->affine, mode);
    slots_complete(workspace, NULL);
    struct guessing guessing = {
        random, COPY(scratch, double, workspace->slots, written->graph.n_values), false};
    for (size_t k = 0; k < n; k++) {
        double *x = points + k * d;
        vector_copy(d, mode, x);
        if (written->plan.data_side && k < n / 2) {
            slots_from_point(workspace, written->affine, mode);
            slots_complete(workspace, NULL);
            spikes_guess(&workspace->planned, written->plan.data_side, k, random,
                         x + written->n_scalars);
            coefficients_standardise(written, written->plan.n_population, x);
            continue;
        }
        guessing.near = k % 2;
        for (size_t i = 0; i < written->n_parts; i++)
            part_place(workspace, &written->parts[i], guess_free_value, &guessing, x);
        if (has_rugged_family(written))
            guess_population(workspace, &guessing, x);
        if (!vector_finite(d, x))
            vector_copy(d, mode, x);
    }
    arena_free(scratch);
}
