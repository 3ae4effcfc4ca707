#include "model/exact/recognise.h"

#include "model/discrete.h"
#include "model/exact/conjugate.h"
#include "model/exact/deviations.h"
#include "model/exact/dirichlet.h"
#include "model/exact/enumerate.h"
#include "model/regression/linear.h"

struct recogniser {
    struct affine_reader affine_reader;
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

static bool add_scale_prior(struct recogniser *r, const struct clause *clause,
                            struct status *status)
{
    const struct elements *elements = affine_reader_elements(&r->affine_reader, clause->symbols);
    struct prior prior;
    if (!read_prior(&r->affine_reader, clause, &prior, status))
        return false;
    if (prior.dist && prior.range.lower < 0 && !elements->use.directly)
        return FAIL_AT(clause->statement, status, "this prior lets a scale be negative");
    struct scalar_prior *scalar_prior = NEW(r->affine_reader.arena, struct scalar_prior, 1);
    for (size_t i = 0; i < elements->count; i++)
        r->deviations.priors[elements->variables[i]] = scalar_prior;
    return scalar_prior_new(scalar_prior, &prior, clause->symbols->name,
                            (struct interval){0, INFINITY}, status);
}

static bool add_prior(struct recogniser *r, const struct clause *clause, struct status *status)
{
    const struct statement *statement = clause->statement;
    const char *name = statement->right->text;
    enum use_kind use = affine_reader_elements(&r->affine_reader, clause->symbols)->use.kind;
    if (text_equal(name, "constant"))
        return true;
    if (text_equal(name, "dirichlet") || use == USE_SIMPLEX)
        return dirichlet_add_prior(&r->tallies, &r->affine_reader, clause, r->solution, status);
    if (use == USE_SCALE && clause->n_members == 1)
        return add_scale_prior(r, clause, status);
    if (statement_is_normal(statement) && (use == USE_LOCATION || clause->symbols->hierarchical ||
                                           distribution_is_joint(statement->right)))
        return deviations_add(&r->deviations, &r->affine_reader, clause, status);
    if (use != USE_LOCATION)
        return pairs_add_prior(r->pairs, clause, status);
    return ((text_equal(name, "flat") || text_equal(name, "jeffreys")) && !statement->lower &&
            !statement->upper) ||
           FAIL_AT(statement, status, "this prior is not conjugate to its likelihood");
}

static bool add_clause(struct recogniser *r, const struct clause *clause, struct status *status)
{
    const struct statement *statement = clause->statement;
    if (clause->role == ROLE_DATA || clause->role == ROLE_QUANTITY)
        return true;
    if (clause->n_members > 1 && !distribution_is_joint(statement->right))
        return FAIL_AT(statement, status, "give each of these a statement of its own");
    if (clause->role == ROLE_PRIOR)
        return add_prior(r, clause, status);
    if (statement->lower || statement->upper)
        return FAIL_AT(statement, status, "no prior is conjugate to this");
    if (statement_is_normal(statement))
        return deviations_add(&r->deviations, &r->affine_reader, clause, status);
    if (distribution_is_joint(statement->right))
        return dirichlet_add_likelihood(&r->tallies, &r->affine_reader, clause, status);
    return pairs_add_likelihood(r->pairs, clause, status);
}

static bool add_blocks(struct recogniser *r, bool factored, struct status *status)
{
    size_t n_blocks,
        *room = NEW(r->affine_reader.arena, size_t, r->affine_reader.model->variables.count);
    struct deviation_block *blocks =
        deviations_blocks(&r->deviations, &r->affine_reader, &n_blocks);
    if (r->deviations.count && !n_blocks)
        return FAIL(status, "a normal likelihood has no parameter");
    r->solution->log_evidence += r->deviations.log_constant;
    for (size_t i = 0; i < n_blocks; i++)
        if (!add_gaussian(
                block_as_gaussian(&blocks[i], &r->deviations, &r->affine_reader, room, status),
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
    const struct symbol_table *symbol_table = symbol_table_new(arena, request, status);
    if (!symbol_table)
        return false;
    struct recogniser r = {affine_reader_new(arena, symbol_table, model, request->table), solution,
                           .deviations.priors =
                               NEW(arena, const struct scalar_prior *, model->variables.count)};
    for (size_t i = 0; i < symbol_table->n_clauses; i++)
        if (statement_is_discrete(symbol_table->clauses[i].statement)) {
            solution->is_hopeless = true;
            return enumerate(&r.affine_reader, solution, status);
        }
    r.pairs = pairs_new(&r.affine_reader, solution);
    /* Backward, so that each prior comes after all that uses its parameter. */
    for (size_t i = symbol_table->n_clauses; i-- > 0;)
        if (!add_clause(&r, &symbol_table->clauses[symbol_table->order[i]], status))
            return false;
    return add_blocks(&r, factored, status);
}
