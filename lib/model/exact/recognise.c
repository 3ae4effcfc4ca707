#include "model/exact/recognise.h"

#include "model/discrete.h"
#include "model/exact/conjugate.h"
#include "model/exact/deviations.h"
#include "model/exact/dirichlet.h"
#include "model/exact/enumerate.h"
#include "model/regression/linear.h"
#include "num/vector.h"

struct recogniser {
    struct algebra *algebra;
    struct exact_solution *solution;
    struct pairs *pairs;
    struct tallies tallies;
    struct deviations deviations;
};

static bool add_gaussian(const struct gaussian *gaussian, bool factored,
                         struct exact_solution *solution, struct status *status)
{
    if (!gaussian)
        return false;
    struct arena *arena = solution->comments->arena;
    struct piece *piece = PUSH(arena, solution->pieces, solution->count);
    return factored ? piece_factored(arena, gaussian, piece, status)
                    : piece_normal(gaussian, piece, solution->comments, status);
}

static bool add_scale_prior(struct recogniser *r, const struct part *part, struct status *status)
{
    const struct statement *statement = part->clause->statement;
    struct improper_form form = part->form;
    if (form.other_power != 0 || form.rate != 0 || form.scale != 0 ||
        (form.power != 0 && form.power != -1))
        return FAIL_AT(statement, status, "this prior is not conjugate to its likelihood");
    for (size_t i = 0; i < part->stage.count; i++) {
        struct distribution given;
        if (!read_prior(part, i, &given, status))
            return false;
        if (given.dist && given.range.lower < 0)
            return FAIL_AT(statement, status, "this prior lets a scale be negative");
        struct prior prior = {given.dist   ? PRIOR_DISTRIBUTION
                              : form.power ? PRIOR_JEFFREYS
                                           : PRIOR_FLAT,
                              statement, given.dist, .range = given.range};
        vector_copy(DIST_ARGUMENTS, given.arguments, prior.arguments);
        struct scalar_prior *narrowed = NEW(r->algebra->arena, struct scalar_prior, 1);
        r->deviations.priors[r->algebra->variables[part->slot + i]] = narrowed;
        if (!scalar_prior_new(narrowed, &prior, part->block->symbol->name,
                              (struct interval){0, INFINITY}, status))
            return false;
    }
    return true;
}

static bool add_any_prior(struct recogniser *r, const struct part *part, struct status *status)
{
    enum use_kind use = algebra_use(r->algebra, part)->kind;
    if (use == USE_SCALE)
        return add_scale_prior(r, part, status);
    if (part_is_normal(part) && (use == USE_LOCATION || !stage_has_fixed_law(&part->stage)))
        return deviations_add(&r->deviations, r->algebra, part, status);
    if (use != USE_LOCATION)
        return pairs_add_prior(r->pairs, part, status);
    return (part->improper && !is_bounded(part)) ||
           FAIL_AT(part->clause->statement, status,
                   "this prior is not conjugate to its likelihood");
}

static bool add_part(struct recogniser *r, const struct part *part, struct status *status)
{
    bool leads = part == r->algebra->written->parts || part[-1].clause != part->clause;
    if (part->on_simplex)
        return !leads || dirichlet_add_prior(&r->tallies, r->algebra, part, r->solution, status);
    if (part->chance)
        return !leads || dirichlet_add_likelihood(&r->tallies, r->algebra, part, status);
    if (part->kind != PART_LIKELIHOOD)
        return part->kind == PART_QUANTITY || add_any_prior(r, part, status);
    return part_is_normal(part) ? deviations_add(&r->deviations, r->algebra, part, status)
                                : pairs_add_likelihood(r->pairs, part, status);
}

static bool add_blocks(struct recogniser *r, bool factored, struct status *status)
{
    size_t n_blocks, *room = NEW(r->algebra->arena, size_t, r->algebra->model->variables.count);
    struct deviation_block *blocks = deviations_blocks(&r->deviations, r->algebra, &n_blocks);
    if (r->deviations.count && !n_blocks)
        return FAIL(status, "a normal likelihood has no parameter");
    r->solution->log_evidence += r->deviations.log_constant;
    for (size_t i = 0; i < n_blocks; i++)
        if (!add_gaussian(block_as_gaussian(&blocks[i], &r->deviations, r->algebra, room, status),
                          factored, r->solution, status))
            return false;
    return true;
}

bool recognise(const struct model_request *request, const struct model *model, bool factored,
               struct exact_solution *solution, struct status *status)
{
    struct arena *arena = solution->comments->arena;
    if (!model_is_written(&request->statements))
        return add_gaussian(regression_as_gaussian(arena, model, status), factored, solution,
                            status);
    const struct written *written = (const struct written *)model;
    if (written->series || written->equations)
        return FAIL(status, "no prior is taken for conjugate to a series");
    for (size_t i = 0; i < written->n_parts; i++)
        if (written->parts[i].hidden)
            return FAIL(status, "no prior is conjugate to a sum over hidden states");
        else if (written->parts[i].kind == PART_PARAMETER && !has_plain_prior(&written->parts[i]))
            return FAIL_AT(written->parts[i].clause->statement, status,
                           "this prior is not taken for conjugate");
    struct recogniser r = {algebra_new(arena, model), solution,
                           .deviations.priors =
                               NEW(arena, const struct scalar_prior *, model->variables.count)};
    for (size_t i = 0; i < written->n_parts; i++)
        if (statement_is_discrete(written->parts[i].clause->statement)) {
            solution->is_hopeless = true;
            return enumerate(r.algebra, solution, status);
        }
    if (written->family)
        return FAIL(status, "no prior is conjugate to this likelihood");
    for (const struct part *part = written->parts; part < written->parts + written->n_parts; part++)
        if (part->reducing && !part->only_reported)
            return FAIL_AT(part->clause->statement, status,
                           "no prior is conjugate to a function of a whole vector");
    r.pairs = pairs_new(r.algebra, solution);
    /* Backward, so that each prior comes after all that uses its parameter. */
    for (size_t i = written->n_parts; i--;)
        if (!add_part(&r, &written->parts[i], status))
            return false;
    return add_blocks(&r, factored, status);
}
