#include "model/responses.h"

#include "formula/parts.h"
#include "graph/prior.h"

enum { MOST_RESPONSES = 50 }; /* with families of their own */

/* The left of a formula, or one member of its mvbind(). */
struct candidate {
    const struct statement *statement;
    const struct node *left;
    const char *name;
    const struct family *family;
    enum link link;
};

struct sorter {
    struct arena *arena;
    const struct statements *statements;
    struct strings families, links; /* one for all, or one for each */
    size_t count;
    struct candidate *candidates;
    struct responses *responses;
    struct status *status;
};

static const struct node *without_additions(const struct node *left)
{
    return node_is(left, NODE_OPERATOR, "|") ? left->children[0] : left;
}

static bool check_statements(const struct statements *statements, struct status *status)
{
    for (size_t i = 0; i < statements->count; i++) {
        const struct statement *statement = &statements->items[i];
        if (statement->is_loss || statement->kind == STATEMENT_TIME)
            return FAIL_AT(statement, status,
                           "this cannot stand beside a formula\nwrite the likelihood out");
        if (statement->kind == STATEMENT_DATA || statement->kind == STATEMENT_EXPRESSION)
            return FAIL_AT(
                statement, status,
                "wanted a formula, such as 'y ~ x', or a prior, such as 'b ~ normal(0, 1)'");
        if (statement_is_formula(statement) && (statement->lower || statement->upper))
            return FAIL_AT(statement, status,
                           "T[] is for priors\nwrite y | trunc(lb = , ub = ) ~ ...");
    }
    return true;
}

/* Which of the family's other parameters the left side names, as sigma or as sigma_NAME; or 0. */
static size_t parameter_named(struct arena *arena, const struct family *family,
                              const struct node *left, const char *response)
{
    for (size_t p = 1; p < family->n_parameters; p++) {
        const char *name = family->parameters[p].name;
        if (node_is(left, NODE_NAME, response ? text_format(arena, "%s_%s", name, response) : name))
            return p;
    }
    return 0;
}

static bool is_for_parameter(const struct sorter *sorter, const struct statement *statement)
{
    const struct statements *all = sorter->statements;
    bool named = false;
    for (size_t f = 0; f < sorter->families.count; f++) {
        const struct family *family = family_lookup(sorter->families.items[f], sorter->status);
        named |= parameter_named(sorter->arena, family, statement->left, NULL);
        for (const struct statement *other = all->items; other < all->items + all->count; other++) {
            const struct node *left =
                statement_is_formula(other) ? without_additions(other->left) : NULL;
            bool binds = left && node_is(left, NODE_CALL, "mvbind");
            for (size_t k = 0; left && k < (binds ? left->n_children : 1); k++)
                named |=
                    parameter_named(sorter->arena, family, statement->left,
                                    node_name(sorter->arena, binds ? left->children[k] : left));
        }
    }
    return named;
}

bool is_without_correlation(const struct statement *statement)
{
    const struct node *right = statement->right;
    return statement->kind == STATEMENT_TILDE && node_is(statement->left, NODE_NAME, "rescor") &&
           node_is(right, NODE_CALL, "constant") && right->n_children == 1 &&
           right->children[0]->kind == NODE_NUMBER && right->children[0]->number == 0;
}

static bool is_normal(const struct family *family)
{
    return text_equal(family->name, "gaussian") || family->response == RESPONSE_REALS;
}

/* Whether the responses, but for those under mi(), are jointly normal. */
static bool are_correlated(const struct sorter *sorter)
{
    bool correlated = true;
    for (size_t i = 0; i < sorter->statements->count; i++)
        correlated &= !is_without_correlation(&sorter->statements->items[i]);
    for (size_t f = 0; f < sorter->families.count; f++)
        correlated &= is_normal(family_lookup(sorter->families.items[f], sorter->status));
    return correlated;
}

static void add_candidates(struct sorter *sorter, const struct statement *statement)
{
    const struct node *left = statement->left, *bare = without_additions(left);
    bool splits = node_is(bare, NODE_CALL, "mvbind") &&
                  (!are_correlated(sorter) || node_find_call(left, "mi"));
    for (size_t k = 0; k < (splits ? bare->n_children : 1); k++) {
        const struct node *own = splits ? bare->children[k] : bare,
                          *sides[] = {own, bare == left ? NULL : left->children[1]};
        const struct node *time =
            node_is(own, NODE_CALL, "Surv") && own->n_children ? own->children[0] : own;
        *PUSH(sorter->arena, sorter->candidates, sorter->count) = (struct candidate){
            statement,
            !splits    ? left
            : sides[1] ? node_new(sorter->arena, NODE_OPERATOR, "|", 2, sides, left->place)
                       : own,
            .name = node_name(sorter->arena, time)};
    }
}

/* A response may bear a parameter's name, if no other formula has a response. */
static bool find_candidates(struct sorter *sorter)
{
    const struct statement *first = NULL;
    for (size_t i = 0; i < sorter->statements->count; i++) {
        const struct statement *statement = &sorter->statements->items[i];
        if (statement_is_formula(statement) && !is_for_parameter(sorter, statement))
            add_candidates(sorter, statement);
        first = !first && statement_is_formula(statement) ? statement : first;
    }
    if (first && !sorter->count)
        add_candidates(sorter, first);
    return sorter->count ||
           FAIL(sorter->status, "the model has no formula\nstart it with one, such as 'y ~ x'");
}

/* Another family's parameter would pass for a response that the data lack. */
static bool check_candidates(const struct sorter *sorter, const struct table *table)
{
    for (size_t i = 1; i < sorter->count; i++) {
        const struct node *left = sorter->candidates[i].left;
        for (const struct family *const *family = family_table; *family; family++)
            if (parameter_named(sorter->arena, *family, left, NULL) &&
                table_find(table, left->text) < 0)
                return FAIL_AT(left, sorter->status,
                               "this is not a parameter of the %s family, nor a column",
                               strings_join(sorter->arena, &sorter->families, " or ", SIZE_MAX));
    }
    return true;
}

static bool choose_families(struct sorter *sorter, struct header *description)
{
    struct strings names = {0}, links = {0};
    size_t n_families = sorter->families.count, n_links = sorter->links.count;
    if ((n_families > 1 && n_families != sorter->count) ||
        (n_links > 1 && n_links != sorter->count))
        return MISUSE(
            sorter->status,
            "the model has %zu response%s\ngive --family and --link one name, or one for each",
            sorter->count, sorter->count > 1 ? "s" : "");
    for (size_t i = 0; i < sorter->count; i++) {
        struct candidate *each = &sorter->candidates[i];
        const char *link = n_links ? sorter->links.items[n_links > 1 ? i : 0] : NULL;
        each->family =
            family_lookup(sorter->families.items[n_families > 1 ? i : 0], sorter->status);
        if (!family_link(each->family, link, &each->link, sorter->status))
            return false;
        if (text_equal(each->family->name, "binomial") && !node_find_call(each->left, "trials") &&
            !node_find_call(each->left, "cbind"))
            each->family = family_lookup("bernoulli", sorter->status);
        strings_add(sorter->arena, &names, each->family->name);
        strings_add(sorter->arena, &links, link_name(each->link));
    }
    bool alike = true;
    for (size_t i = 0; i < sorter->count; i++)
        alike &=
            text_equal(names.items[i], *names.items) && text_equal(links.items[i], *links.items);
    header_add(description, "family", "%s",
               alike ? *names.items : strings_join(sorter->arena, &names, ",", names.count));
    header_add(description, "link", "%s",
               alike ? *links.items : strings_join(sorter->arena, &links, ",", links.count));
    return true;
}

static struct formulas *add_response(struct sorter *sorter, const struct family *family,
                                     enum link link)
{
    struct responses *responses = sorter->responses;
    struct formulas *added = PUSH(sorter->arena, responses->items, responses->count);
    *added = (struct formulas){family, link, .items = responses->all.items + responses->all.count};
    return added;
}

static struct formula *add_formula(struct sorter *sorter, struct formulas *response,
                                   struct formula formula)
{
    sorter->responses->all.count++;
    response->n_responses += formula.left != NULL;
    response->items[response->count] = formula;
    return &response->items[response->count++];
}

static void add_mean(struct sorter *sorter, struct formulas *response, const struct candidate *each)
{
    const char *prefix = sorter->count > 1 ? text_format(sorter->arena, "%s_", each->name) : "";
    bool binds = node_is(without_additions(each->left), NODE_CALL, "mvbind");
    add_formula(sorter, response,
                (struct formula){each->left, each->statement->right, binds ? "" : prefix,
                                 family_reading(each->family),
                                 .has_baseline = each->family->parameters[1].size == SIZE_KNOTS});
    response->name = sorter->count > 1 && response->count == 1 && !binds ? each->name : NULL;
}

/* A formula for sigma_y comes before one for every sigma. */
static bool add_parameter_formulas(struct sorter *sorter, struct formulas *response, bool *used)
{
    const struct statements *statements = sorter->statements;
    const struct statement *found[2][FAMILY_PARAMETERS] = {0};
    for (const struct statement *s = statements->items; s < statements->items + statements->count;
         s++) {
        for (size_t general = !response->name;
             statement_is_formula(s) && s != sorter->candidates->statement && general < 2;
             general++) {
            size_t p = parameter_named(sorter->arena, response->family, s->left,
                                       general ? NULL : response->name);
            if (p && found[general][p])
                return FAIL_AT(s, sorter->status, "%s has two formulas", s->left->text);
            found[general][p] = s;
        }
    }
    for (size_t p = 1; p < response->family->n_parameters; p++) {
        const struct family_parameter *parameter = &response->family->parameters[p];
        const struct statement *statement = found[0][p] ? found[0][p] : found[1][p];
        if (!statement)
            continue;
        if (parameter->support > SUPPORT_UNIT)
            return FAIL_AT(statement, sorter->status, "%s cannot have a formula", parameter->name);
        const char *prefix = text_format(
            sorter->arena, "%s%s_", response->name ? response->items->prefix : "", parameter->name);
        response->of_parameter[p] = add_formula(
            sorter, response, (struct formula){NULL, statement->right, .prefix = prefix});
        used[statement - statements->items] = true;
    }
    return true;
}

static bool add_responses(struct sorter *sorter)
{
    const struct statements *statements = sorter->statements;
    bool correlated = are_correlated(sorter), *used = NEW(sorter->arena, bool, statements->count);
    bool *taken = NEW(sorter->arena, bool, sorter->count);
    for (size_t i = 0; i < sorter->count; i++) {
        const struct candidate *first = &sorter->candidates[i];
        if (taken[i])
            continue;
        struct formulas *response = add_response(sorter, first->family, first->link);
        for (const struct candidate *each = first; each < sorter->candidates + sorter->count;
             each++) {
            if (each != first && (!correlated || node_find_call(first->left, "mi") ||
                                  node_find_call(each->left, "mi")))
                continue;
            add_mean(sorter, response, each);
            taken[each - sorter->candidates] = used[each->statement - statements->items] = true;
        }
        if (!add_parameter_formulas(sorter, response, used))
            return false;
    }
    for (size_t i = 0; i < statements->count; i++)
        if (statement_is_formula(&statements->items[i]) && !used[i])
            return FAIL_AT(&statements->items[i], sorter->status,
                           "this formula has no effect\nonly responses that are not correlated can "
                           "each have their own; see rescor");
    return true;
}

static size_t count_calls(const struct node *node, const char *function)
{
    size_t count = node && node_is(node, NODE_CALL, function);
    for (size_t i = 0; node && i < node->n_children; i++)
        count += count_calls(node->children[i], function);
    return count;
}

/* me(x, s) is mi(x), with a hidden response x | mi(s) on the other predictors. */
static bool add_readings(struct sorter *sorter, const struct node *node, const struct node *right)
{
    struct arena *arena = sorter->arena;
    const struct node *arguments[2];
    for (size_t i = 0; node->kind == NODE_OPERATOR && i < node->n_children; i++)
        if (!add_readings(sorter, node->children[i], right))
            return false;
    if (!node_is(node, NODE_CALL, "me"))
        return true;
    if (!node_arguments(node, (const char *[]){"x", "sdx", NULL}, 2, arguments, sorter->status))
        return false;
    const char *name = text_format(arena, "me_%s", node_name(arena, arguments[0]));
    for (const struct formulas *other = sorter->responses->items;
         other < sorter->responses->items + sorter->responses->count; other++)
        if (other->items->reading && text_equal(other->name, name))
            return text_equal(node_text(arena, other->items->reading), node_text(arena, node)) ||
                   FAIL_AT(node, sorter->status, "this variable has other errors elsewhere");
    struct node *noise = COPY(arena, struct node, arguments[1], 1);
    noise->label = NULL;
    const struct node *sides[] = {
        arguments[0],
        node_new(arena, NODE_CALL, "mi", 1, (const struct node *[]){noise}, node->place)};
    struct formulas *response =
        add_response(sorter, family_lookup("gaussian", sorter->status), LINK_IDENTITY);
    response->name = name;
    add_formula(sorter, response,
                (struct formula){node_new(arena, NODE_OPERATOR, "|", 2, sides, node->place), right,
                                 text_format(arena, "%s_", name), .reading = node});
    return true;
}

bool responses_sort(struct arena *arena, const struct model_request *request,
                    struct responses *responses, struct header *description, struct status *status)
{
    const struct statements *statements = &request->statements;
    struct sorter sorter = {arena,
                            statements,
                            text_split(arena, request->family ? request->family : "gaussian", ','),
                            request->link ? text_split(arena, request->link, ',')
                                          : (struct strings){0},
                            .responses = responses,
                            status};
    for (size_t f = 0; f < sorter.families.count; f++)
        if (!family_lookup(sorter.families.items[f], status))
            return false;
    if (!check_statements(statements, status) || !find_candidates(&sorter) ||
        (!request->stored && !check_candidates(&sorter, request->table)))
        return false;
    size_t room = sorter.count * FAMILY_PARAMETERS;
    for (const struct statement *s = statements->items; s < statements->items + statements->count;
         s++) {
        room += count_calls(s->right, "me");
        if (statement_is_formula(s) || s->kind == STATEMENT_TARGET || is_without_correlation(s))
            header_add(description, "model", "%s", statement_text(arena, s));
        if (is_without_correlation(s) && sorter.count == 1)
            return FAIL_AT(s, status, "this has no effect on one response");
    }
    *responses = (struct responses){.all.items = NEW(arena, struct formula, room)};
    if (!choose_families(&sorter, description) || !add_responses(&sorter))
        return false;
    for (size_t i = 0, count = responses->all.count; i < count; i++)
        if (!add_readings(&sorter, responses->all.items[i].right, responses->all.items[i].right))
            return false;
    responses->all.keeps_partial = sorter.count > 1 || is_normal(sorter.candidates->family);
    return responses->count <= MOST_RESPONSES ||
           FAIL(status, "a model is limited to %d responses and variables with errors",
                MOST_RESPONSES);
}

bool formulas_sort(struct arena *arena, const struct model_request *request,
                   struct formulas *formulas, struct header *description, struct status *status)
{
    struct responses responses;
    if (!responses_sort(arena, request, &responses, description, status))
        return false;
    for (const struct statement *s = request->statements.items;
         s < request->statements.items + request->statements.count; s++)
        if (s->kind == STATEMENT_TARGET ||
            (statement_is_formula(s) && node_find_call(s->left, "mi")))
            return FAIL_AT(s, status, "this is only for a model of bdasample or bdafit");
    if (responses.count != 1)
        return FAIL(status, "this kind of model takes one response, and no me()\nuse bdasample");
    *formulas = *responses.items;
    formulas->keeps_partial = responses.all.keeps_partial;
    return true;
}
