/* A likelihood that only a family can compute. It is read as a formula's response is. Unless the
 * planner finds coefficients in them, its operands are stages. */
#include "formula/parts.h"
#include "graph/rows.h"
#include "model/formulas.h"
#include "model/written/spelling.h"
#include "num/vector.h"

static bool is_data(struct written *written, const struct node *node, const char *what)
{
    return !node || !symbol_table_depends(written->symbol_table, node, NULL) ||
           FAIL_AT(node, written->status, "%s cannot depend on a parameter here", what);
}

static bool read_left(struct written *written, const struct statement *statement,
                      const struct node *trials, struct left_side *side)
{
    if (!additions_parse(&statement->left, side, written->status))
        return false;
    if (side->se || (side->trials && trials))
        return FAIL_AT(statement->left, written->status,
                       "%s is for a formula\nmake it an argument of the distribution",
                       side->se ? "se()" : "trials()");
    if ((side->lower || side->upper) && (statement->lower || statement->upper))
        return FAIL_AT(statement, written->status, "give trunc() or T[], not both");
    side->trials = trials ? trials : side->trials;
    side->lower = statement->lower ? statement->lower : side->lower;
    side->upper = statement->upper ? statement->upper : side->upper;
    return is_data(written, statement->left, "a response") &&
           is_data(written, side->trials, "a count") && is_data(written, side->lower, "a bound") &&
           is_data(written, side->upper, "a bound");
}

static bool read_response(struct written *written, const struct spelling *spelling,
                          const struct left_side *side, struct family_form *form)
{
    struct frame *frame = written->frame;
    struct observations *seen = &written->model.observations;
    struct formulas formulas = {family_lookup(spelling->family, written->status), .count = 1,
                                .n_responses = 1};
    struct observed observed = {0};
    struct design design = {frame->n_rows,  frame->rows,
                            frame->numbers, 1,
                            &observed,      .response_fingerprint = seen->fingerprint,
                            .frame = frame};
    if (side->n_outcomes > 1 && formulas.family->response != RESPONSE_COUNTS)
        return FAIL_AT(form->clause->statement->left, written->status,
                       "this takes a response of one column");
    return family_link(formulas.family, spelling->link, &formulas.link, written->status) &&
           response_build(frame, side, family_reading(formulas.family), &observed,
                          &design.response_fingerprint) &&
           additions_build(frame, side, &observed) &&
           formulas_likelihood(written->arena, &formulas, &design, frame->predicting,
                               &form->likelihood, seen, written->status);
}

/* Categories that the rows lack must be declared, or each member would go with the wrong one. */
static const struct node **bind_members(struct written *written, const struct node *vector,
                                        size_t count, struct extent extent)
{
    size_t length = MAX(vector_length(written, vector, extent), 1);
    if (length == count)
        return vector_bind(written, vector, extent, count);
    place_fail(&vector->place, written->status,
               "the response's categories call for %zu values here, not %zu\n--levels declares any "
               "that the rows lack",
               count, length);
    return NULL;
}

static bool has_their_order(struct written *written, const struct node *vector)
{
    const struct symbol *symbol = symbol_table_find(written->symbol_table, vector);
    const struct strings *categories = &written->model.observations.labels;
    for (size_t k = 0; symbol && symbol->shape == SHAPE_INDEXED && k < categories->count; k++)
        if (strings_find(&block_of(written, symbol)->labels, categories->items[k]) != (ptrdiff_t)k)
            return FAIL_AT(
                vector, written->status,
                "the elements of this must be the response's categories, in their order: %s",
                strings_join(written->arena, categories, ", ", 8));
    return true;
}

static bool bind_operands(struct written *written, const struct spelling *spelling,
                          const struct dist *dist, const struct node **arguments,
                          struct family_form *form)
{
    struct extent rows = extent_of_rows(written);
    size_t k = form->likelihood.n_categories;
    bool ordinal = form->likelihood.family->response == RESPONSE_ORDINAL;
    if (k && !ordinal) {
        const struct node **members = has_their_order(written, arguments[0])
                                          ? bind_members(written, arguments[0], k, rows)
                                          : NULL;
        return members && form_from_categories(written, members, form);
    }
    for (size_t i = 0; i < dist->n_arguments - ordinal; i++)
        if (!(arguments[i] = bind_node(written, arguments[i], rows)))
            return false;
    struct recipe recipe = {
        dist, rows.count, {NULL, arguments[0], ordinal ? NULL : arguments[1], arguments[2]}};
    if (!part_compile(written, &(struct part){PART_LIKELIHOOD, .clause = form->clause},
                      &recipe)) /* for its checks */
        return false;
    if (!ordinal)
        return form_from_arguments(written, spelling, arguments, form);
    const struct node **thresholds = bind_members(written, arguments[1], k - 1, SINGLE);
    form->n_operands = k;
    form->operands = NEW(written->arena, const struct node *, k);
    for (size_t i = 0; thresholds && i < k; i++)
        form->operands[i] = i ? thresholds[i - 1] : arguments[0];
    return thresholds && form_compile(written, form);
}

bool add_family_statement(struct written *written, const struct clause *clause)
{
    const struct statement *statement = clause->statement;
    const struct symbol_table *table = written->symbol_table;
    for (const struct clause *other = table->clauses; other < table->clauses + table->n_clauses;
         other++)
        if (other != clause && other->role == ROLE_LIKELIHOOD)
            return FAIL_AT(statement, written->status,
                           "this kind of likelihood must be the model's only one");
    struct dist dist = {.n_arguments = 1};
    const struct node *arguments[DIST_ARGUMENTS] = {0};
    struct spelling spelling;
    if (node_is(statement->right, NODE_CALL, "multi_normal"))
        return FAIL_AT(statement->left, written->status, "multi_normal takes no additions");
    if (distribution_is_joint(statement->right)
            ? !joint_arguments(written, statement, arguments)
            : !signature_parse(statement->right, &dist, arguments, written->status))
        return false;
    if (!spelling_find(statement->right->text, &spelling))
        return FAIL_AT(statement->left, written->status,
                       "additions are for the distributions of the families, and %s is none\nwrite "
                       "its terms with 'target +='",
                       statement->right->text);
    struct family_form *form = written->family = NEW(written->arena, struct family_form, 1);
    *form = (struct family_form){clause, .mean_as = spelling.mean_as};
    struct left_side side;
    return read_left(written, statement,
                     dist.arguments->domain == DOMAIN_COUNT ? arguments[0] : NULL, &side) &&
           read_response(written, &spelling, &side, form) &&
           bind_operands(written, &spelling, &dist, arguments, form);
}

/* An inverse link is undone where it can be, since that keeps the digits of the tails. */
static const struct node *predictor_of(const struct builder *builder, const struct node *node,
                                       enum link link)
{
    const struct node *call = build_unshared(node);
    const char *inverse = link == LINK_LOG ? "exp" : link == LINK_PROBIT ? "Phi" : "inv_logit";
    if (link == LINK_IDENTITY)
        return node;
    return node_is(call, NODE_CALL, inverse) && call->n_children == 1
               ? call->children[0]
               : BUILD(builder, link == LINK_LOG ? "log(a)" : "logit(a)", node);
}

bool family_add_stages(struct written *written)
{
    const struct family_form *form = written->family;
    struct graph *graph = &written->graph;
    struct likelihood *likelihood = &graph->likelihood;
    *likelihood = form->likelihood;
    size_t n = likelihood->n_rows;
    if (likelihood->family->parameters->support == SUPPORT_UNIT &&
        node_is(build_unshared(*form->operands), NODE_CALL, "Phi"))
        likelihood->link = LINK_PROBIT;
    graph->n_operands = form->n_operands;
    graph->operands = NEW(graph->arena, struct graph_operand, form->n_operands);
    for (size_t k = 0; k < form->n_operands; k++) {
        struct graph_operand *operand = &graph->operands[k];
        size_t p = likelihood_parameter_of(likelihood, k), slot;
        const struct node *node = form->operands[k];
        if ((operand->by_row = !p || program_by_row(form->program, k))) {
            enum link link = p || form->mean_as == AS_MEAN ? likelihood_link(likelihood, p)
                             : form->mean_as == AS_ODDS    ? LINK_LOG
                                                           : LINK_IDENTITY;
            node = predictor_of(&written->builder, node, link);
            slot = graph_add_term(graph, (struct term){k, 0, n, 1, index_of_each(graph->arena, n),
                                                       NEW(graph->arena, const double *, 1),
                                                       .given = true})
                       ->first;
        } else {
            form_add(graph->arena, &operand->form, slot = graph_add_values(graph, 1), 1);
        }
        if (!add_value(written,
                       (struct part){PART_QUANTITY, .clause = form->clause, .slot = slot,
                                     .is_operand = operand->by_row},
                       operand->by_row ? n : 1, node))
            return false;
    }
    graph->rows = rows_new(graph, ROWS_AS_GIVEN);
    return true;
}
