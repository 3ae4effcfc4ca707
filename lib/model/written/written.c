/* Puts a written-out model together from its symbol table. */
#include "model/written/written.h"

#include "model/written/equations.h"
#include "model/written/expansion.h"
#include "model/written/hidden.h"
#include "model/written/spelling.h"
#include "plan/pilot.h"

#include <inttypes.h>
#include <string.h>

struct reading {
    const struct written *written;
    bool found;
};

static void look_for_column(void *context, const struct node *name)
{
    struct reading *reading = context;
    const struct written *written = reading->written;
    const struct symbol *symbol = symbol_table_find(written->symbol_table, name);
    reading->found |=
        symbol ? block_of(written, symbol)->from_data : frame_varies(written->frame, name);
}

static bool reads_data(const struct written *written, const struct node *node)
{
    struct reading reading = {written, false};
    node_visit_names(node, look_for_column, &reading);
    return reading.found;
}

void refuse_later(struct written *written, const char **refusal, const struct place *place,
                  const char *cause)
{
    struct status status = {0};
    place_fail(place, &status, "%s", cause);
    *refusal = *refusal ? *refusal : text_format(written->arena, "%s", status.message);
}

bool refuse_to_sample(struct written *written, const struct place *place, const char *cause)
{
    refuse_later(written, &written->model.no_prior, place, cause);
    if (has_coordinates(written))
        place_fail(place, written->status, "%s", cause);
    return !has_coordinates(written);
}

static bool add_target(struct written *written, const struct clause *clause)
{
    const struct statement *statement = clause->statement;
    bool loss = statement->is_loss;
    if (!loss)
        refuse_later(written, &written->model.no_prior, &statement->place,
                     "a prior with 'target +=' cannot be drawn from directly\n"
                     "sample the model without its likelihood instead");
    if (loss || reads_data(written, statement->right))
        refuse_later(
            written, &written->model.no_rows, &statement->place,
            loss ? "a loss is no distribution of the data, so the model cannot predict or be "
                   "scored by rows\nuse bdacalc on its draws"
                 : "this term uses data, so the model cannot predict or be scored by rows");
    if (!symbol_table_depends(written->symbol_table, statement->right, NULL))
        return FAIL_AT(statement, written->status,
                       "this depends on no parameter, and has no effect");
    struct extent extent = natural_extent(written, statement->right);
    struct recipe recipe = {.count = extent.count};
    const struct node *term = bind_node(written, statement->right, extent);
    if (!term)
        return false;
    recipe.results[RESULT_ADDEND] = loss ? BUILD(&written->builder, "-a", term) : term;
    return part_add(written, (struct part){loss ? PART_LOSS : PART_TARGET, .clause = clause},
                    &recipe);
}

/* Such a function would mean something else on other rows. `seen` has an item for each symbol. */
static const struct node *find_pooled_rows(const struct written *written, const struct node *node,
                                           bool *seen)
{
    const struct symbol *symbol = symbol_table_find(written->symbol_table, node);
    if (symbol) {
        const struct node *definition = block_of(written, symbol)->definition;
        bool *known = &seen[symbol - written->symbol_table->symbols], fresh = !*known;
        *known = true;
        return fresh && definition ? find_pooled_rows(written, definition, seen) : NULL;
    }
    if (is_reduction(written, node) && reads_data(written, node))
        return node;
    const struct node *found = NULL;
    for (size_t i = 0; !found && i < node->n_children; i++)
        found = find_pooled_rows(written, node->children[i], seen);
    return found;
}

static void check_new_rows(struct written *written)
{
    const struct symbol_table *table = written->symbol_table;
    bool *seen = NEW(written->arena, bool, table->n_symbols);
    for (const struct clause *clause = table->clauses; clause < table->clauses + table->n_clauses;
         clause++) {
        const struct node *call = clause->role == ROLE_LIKELIHOOD
                                      ? find_pooled_rows(written, clause->statement->right, seen)
                                      : NULL;
        if (call)
            refuse_later(written, &written->model.no_rows, &call->place,
                         "this combines all the rows of the fit, so the model cannot predict "
                         "others\nmake it a column of the data, or use mean() of a column alone");
    }
}

static bool add_by_role(struct written *written, const struct clause *clause)
{
    if (!check_hidden_uses(written, clause))
        return false;
    if (clause->role == ROLE_PRIOR && distribution_is_field(clause->statement->right))
        return add_field(written, clause);
    for (size_t i = 0; clause->symbols && i < clause->n_members; i++)
        if (!block_shape(written, &clause->symbols[i]))
            return false;
    switch (clause->role) {
    case ROLE_PRIOR:
        return (clause->symbols && clause->symbols->is_hidden ? add_hidden_prior
                                                              : add_prior)(written, clause);
    case ROLE_QUANTITY:
        if ((is_solution(clause->statement->right) && !written->equations &&
             !equations_add(written)) ||
            !add_quantity(written, clause, clause->statement->right))
            return false;
        block_of(written, clause->symbols)->from_data =
            reads_data(written, clause->statement->right);
        return true;
    case ROLE_LIKELIHOOD:
        return (needs_family(clause->statement) ? add_family_statement : add_likelihood)(written,
                                                                                         clause);
    case ROLE_TARGET:
        return add_target(written, clause);
    default:
        return true;
    }
}

/* The order of the clauses ignores lags, so one that is only lagged is added when that is met. */
static bool add_clause(struct written *written, const struct clause *clause)
{
    const struct statement *statement = clause->statement;
    const struct clause *outer = written->clause;
    size_t number = (size_t)(clause - written->symbol_table->clauses);
    if (written->progress[number])
        return written->progress[number] == CLAUSE_ADDED ||
               FAIL_AT(statement, written->status,
                       "this needs all of a series that depends on it\nwrite a recurrence without "
                       "an index; to keep its values, add kept[t] = x");
    written->progress[number] = CLAUSE_OPEN;
    if (outer &&
        !(add_clauses_of(written, statement->right) && add_clauses_of(written, statement->lower) &&
          add_clauses_of(written, statement->upper)))
        return false;
    written->clause = clause;
    written->builder.place = statement->place;
    bool added = add_by_role(written, clause);
    written->progress[number] = CLAUSE_ADDED;
    if ((written->clause = outer))
        written->builder.place = outer->statement->place;
    return added;
}

bool add_clauses_of(struct written *written, const struct node *node)
{
    const struct symbol *symbol = node ? symbol_table_find(written->symbol_table, node) : NULL;
    bool added = !symbol || add_clause(written, symbol->clause);
    if (added && symbol && symbol_table_is_choice(written->symbol_table, node))
        return add_clauses_of(written, node->children[1]);
    if (!node || symbol || is_solution(node))
        return added;
    for (size_t i = is_lag(node); added && i < node->n_children; i++)
        added = add_clauses_of(written, node->children[i]);
    return added;
}

/* Scalars and short vectors are the main variables. */
static void list_variables(struct written *written)
{
    struct model *model = &written->model;
    for (int effects = 0; effects <= 1; effects++) {
        for (size_t i = 0; i < written->symbol_table->n_symbols; i++) {
            const struct block *block = &written->blocks[i];
            const struct symbol *symbol = block->symbol;
            if (block->slot == NO_SLOT || (symbol->hierarchical && block->labels.count) != effects)
                continue;
            for (size_t k = 0; k < block->n_fitted; k++)
                graph_model_show(model,
                                 block->labels.count
                                     ? text_format(written->arena, "%s[%s]", symbol->name,
                                                   block->labels.items[k])
                                     : symbol->name,
                                 block->slot + k);
        }
        model->n_main = effects ? model->n_main : model->variables.count;
    }
}

/* Whether a prior's right side summarises a column, or names a response. */
static bool is_scaled_to_data(const struct written *written, const struct node *node)
{
    const struct strings *responses = &written->model.observations.sources;
    const struct symbol *symbol = symbol_table_find(written->symbol_table, node);
    if (symbol)
        return block_of(written, symbol)->from_data && symbol->shape == SHAPE_SCALAR &&
               !symbol->hierarchical;
    bool scaled = node->kind == NODE_NAME && strings_find(responses, node->text) >= 0;
    for (size_t i = 0; i < node->n_children; i++)
        scaled |= is_scaled_to_data(written, node->children[i]);
    return scaled;
}

static bool check_part(struct written *written, const struct part *part)
{
    const struct statement *statement = part->clause->statement;
    bool fresh = part->block && part->block->n_fitted < part->block->count;
    if (part->improper)
        refuse_later(written, &written->model.no_prior, &statement->place,
                     "this prior is improper, and cannot be drawn from");
    if (part->improper && fresh)
        return FAIL_AT(
            statement, written->status,
            "the fit had no %s '%s', and this prior is improper, so nothing is known of it",
            part->block->grouping.name, part->block->labels.items[part->block->n_fitted]);
    return true;
}

static bool list_priors(struct written *written)
{
    struct model *model = &written->model;
    const struct clause *last = NULL;
    model->has_evidence = true;
    for (struct part *part = written->parts; part < written->parts + written->n_parts; part++) {
        model->has_evidence &= part->kind != PART_LOSS;
        if (part->kind != PART_PARAMETER && part->kind != PART_TARGET)
            continue;
        if (!check_part(written, part))
            return false;
        const struct statement *statement = part->clause->statement;
        model->has_evidence &=
            part->block && !part->improper && !node_is(statement->right, NODE_CALL, "icar") &&
            (!part->is_ordered || part->n_alike) && !is_scaled_to_data(written, statement->right);
        bool effects =
            part->block && part->block->labels.count && part->block->symbol->hierarchical;
        if (!effects && part->clause != last)
            strings_add(written->arena, &model->priors, statement_text(written->arena, statement));
        part->prior = effects ? NO_SLOT : model->priors.count - 1;
        last = part->clause;
    }
    return true;
}

static void describe(struct written *written, const struct model_request *request)
{
    struct model *model = &written->model;
    for (size_t i = 0; i < request->statements.count; i++)
        header_add(&model->description, i < request->n_own ? "model" : "prior", "%s",
                   statement_text(written->arena, &request->statements.items[i]));
    fitted_constants_save(written->frame->fitted_constants, &model->description);
    header_add(&model->description, "data-fingerprint", "%016" PRIx64,
               frame_fingerprint(written->frame, &model->columns));
    header_add(&model->description, "response-fingerprint", "%016" PRIx64,
               model->observations.fingerprint);
}

static bool run_pilot(struct written *written, const double *guide)
{
    enum pilot_outcome outcome = pilot_run(&written->plan, guide, written->status);
    written->misplanned = outcome > PILOT_REFUSED;
    return outcome != PILOT_REFUSED;
}

/* Plain coordinates may have no mode, so they start from that of the usual ones. */
static bool run_guided_pilot(struct written *written, struct model_request usual)
{
    struct status *status = written->status;
    struct arena *scratch = arena_new();
    usual.plan = PLAN_COLLAPSED;
    bool quiet = status->quiet;
    status->quiet = true;
    const struct model *model = written_new(scratch, &usual, status);
    status->quiet = quiet;
    double *guide = NEW(scratch, double, written->model.variables.count);
    if (model)
        model->methods->complete(plan_state_new(scratch, model->plan), model->target.centre, NULL,
                                 guide);
    bool done = model && run_pilot(written, guide);
    arena_free(scratch);
    return done;
}

static bool make_plan(struct written *written, const struct model_request *request)
{
    bool lowered = written->ambition > LOWER_NOTHING && written_lower(written);
    if ((written->misplanned =
             lowered ? is_saturated(&written->graph) : written->has_linear_states))
        return true;
    if (!likelihoods_merge(written) || !written_add_ops(written))
        return false;
    bool differs = false, any = false;
    EACH_OP(op, &written->graph) {
        differs |= op->coordinates && (op->count > 1 || op->hierarchical);
        any |= op->coordinates != COORDINATES_NONE;
    }
    if (!any && written->symbol_table->has_hidden)
        return FAIL(written->status, "the model has no continuous parameter to sample\ngive one of "
                                     "its constants a prior, or use discrete() with bdafit");
    return request->plan == PLAN_PLAIN && differs ? run_guided_pilot(written, *request)
                                                  : run_pilot(written, NULL);
}

static bool check_request(const struct model_request *request, struct status *status)
{
    if (request->family || request->link)
        return MISUSE(status,
                      "--%s is for a formula, and has no effect on a written-out likelihood",
                      request->family ? "family" : "link");
    return request->groups != GROUPS_AVERAGE ||
           FAIL(status,
                "a written-out model cannot average over its groups\npredict new ones instead");
}

/* Of the statements as they were written, and with their formulas spelt out. */
struct tables {
    const struct symbol_table *outline, *whole;
};

static struct written *build(struct arena *arena, const struct model_request *request,
                             const struct tables *tables, const bool *stepped,
                             enum ambition ambition, struct status *status)
{
    const struct symbol_table *symbol_table = tables->whole;
    struct written *written = NEW(arena, struct written, 1);
    *written = (struct written){{.methods = &graph_methods, {.arena = arena}},
                                arena,
                                symbol_table,
                                NEW(arena, struct block, symbol_table->n_symbols),
                                .graph = {.arena = arena, .groups = request->groups, .sigma = NONE},
                                .plan = {.kind = request->plan, .has_fallback = true},
                                .ambition = ambition,
                                .builder.arena = arena,
                                .status = status};
    graph_model_attach(&written->model, &written->graph, &written->plan);
    for (size_t i = 0; i < symbol_table->n_symbols; i++)
        written->blocks[i] = (struct block){&symbol_table->symbols[i], .stepped = stepped[i]};
    written->on_new_rows = request->new_to;
    written->progress = arena_alloc(arena, symbol_table->n_clauses, sizeof *written->progress);
    struct expansion expansion;
    written->frame = rows_choose(arena, tables->outline, request,
                                 &written->model.observations.fingerprint, status);
    if (!written->frame || !formulas_expand(written->frame, request, &expansion) ||
        !series_start(written, request))
        return NULL;
    for (size_t i = 0; i < symbol_table->n_clauses; i++)
        if (!add_clause(written, &symbol_table->clauses[symbol_table->order[i]]))
            return NULL;
    if (!hidden_add_sums(written))
        return NULL;
    if (request->new_to)
        check_new_rows(written);
    reductions_prune(written, written->family ? written->family->program : NULL);
    observations_describe(written);
    if (written->series || (symbol_table->has_hidden && !written->on_new_rows))
        written->model.observations.dependent = written->model.observations.whole = true;
    list_variables(written);
    expansion_rename(&expansion, &written->model.variables);
    describe(written, request);
    if (!list_priors(written))
        return NULL;
    graph_model_describe(&written->model);
    return (has_coordinates(written) ? make_plan(written, request) : written_add_ops(written))
               ? written
               : NULL;
}

/* The notes of any later build would be the same again. */
static struct written *build_best(struct arena *arena, const struct model_request *request,
                                  const struct tables *tables, const bool *stepped,
                                  struct status *status)
{
    enum ambition ambition = request->plan < PLAN_PLAIN ? LOWER_STATES : LOWER_NOTHING;
    for (;;) {
        struct written *written = build(arena, request, tables, stepped, ambition, status);
        status->quiet = true;
        if (!written || !written->misplanned || ambition == LOWER_NOTHING)
            return written;
        ambition = written->has_linear_states ? LOWER_COEFFICIENTS : LOWER_NOTHING;
    }
}

/* What a formula stands for depends on the data, such as the levels of a factor. */
static bool spell_out(struct arena *arena, const struct model_request *request,
                      struct tables *tables, struct status *status)
{
    struct model_request whole = *request;
    const struct frame *frame = NULL;
    tables->whole = tables->outline;
    if (has_formulas(&request->statements)) {
        bool quiet = status->quiet;
        struct expansion expansion;
        status->quiet = true;
        struct frame *trial = rows_choose(arena, tables->outline, request, &(uint64_t){0}, status);
        bool expanded = trial && formulas_expand(trial, request, &expansion);
        status->quiet = quiet;
        if (!expanded)
            return false;
        frame = trial;
        whole.statements = expansion.statements;
        whole.n_own = expansion.n_own;
        tables->whole = symbol_table_new(arena, &whole, status);
    }
    return tables->whole &&
           (request->predicting || symbol_table_check_table(tables->whole, &whole, frame, status));
}

struct model *written_new(struct arena *arena, const struct model_request *request,
                          struct status *status)
{
    struct tables tables = {symbol_table_new(arena, request, status), NULL};
    if (!tables.outline || !check_request(request, status) ||
        !spell_out(arena, request, &tables, status))
        return NULL;
    const struct symbol_table *symbol_table = tables.whole;
    bool *stepped = NEW(arena, bool, symbol_table->n_symbols), quiet = status->quiet;
    for (size_t i = 0; request->plan != PLAN_NONE && i < symbol_table->n_symbols; i++)
        stepped[i] = may_be_stepped(symbol_table, &symbol_table->symbols[i]);
    struct written *written = build_best(arena, request, &tables, stepped, status);
    if (written && written->model.target.n_stepped && clear_false_steps(written, stepped))
        written = build_best(arena, request, &tables, stepped, status);
    status->quiet = quiet;
    return written ? &written->model : NULL;
}
