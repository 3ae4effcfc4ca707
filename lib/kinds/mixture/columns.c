/* The statement that names a mixture's columns: x, x + log(y), (x, y), or . - id. Each column is
 * then read as the response of a formula with no terms. */
#include "kinds/mixture/parts.h"

#include "dist/domain.h"
#include "model/formulas.h"
#include "num/vector.h"

enum { MOST_COLUMNS = 2000 };

struct listing {
    struct arena *arena;
    const struct table *table;
    struct strings names;
    const struct node **nodes;
    bool has_dot;
    struct status *status;
};

/* A column under its own spelling, so that x and X are one. */
static const char *spell(const struct listing *listing, const struct node *node)
{
    ptrdiff_t column = node->kind == NODE_NAME ? table_find(listing->table, node->text) : -1;
    return column < 0 ? node_name(listing->arena, node) : listing->table->names.items[column];
}

static bool add_column(struct listing *listing, const struct node *node)
{
    const char *name = spell(listing, node);
    size_t count = listing->names.count;
    if (strings_find(&listing->names, name) >= 0)
        return FAIL_AT(node, listing->status, "%s is named twice", name);
    *PUSH(listing->arena, listing->nodes, count) = node;
    strings_add(listing->arena, &listing->names, name);
    return count <= MOST_COLUMNS ||
           FAIL_AT(node, listing->status, "a mixture is limited to %d columns", MOST_COLUMNS);
}

static bool varies(const struct table *table, size_t column)
{
    struct arena *scratch = arena_new();
    const double *values = table_numbers(scratch, table, column, &(struct status){0});
    bool differs = !values;
    double first = NAN;
    for (size_t i = 0; !differs && i < table->n_rows; i++) {
        first = isnan(first) ? values[i] : first;
        differs = islessgreater(values[i], first);
    }
    arena_free(scratch);
    return differs;
}

static bool add_all_columns(struct listing *listing, const struct node *dot)
{
    const struct table *table = listing->table;
    listing->has_dot = true;
    for (size_t j = 0; j < table->names.count; j++) {
        const char *name = text_format(listing->arena, "%s", table->names.items[j]);
        if (*name && !table_is_constant(table, j) &&
            !add_column(listing, node_new(listing->arena, NODE_NAME, name, 0, NULL, dot->place)))
            return false;
    }
    return true;
}

static void remove_column(struct listing *listing, size_t at)
{
    for (size_t j = at + 1; j < listing->names.count; j++) {
        listing->names.items[j - 1] = listing->names.items[j];
        listing->nodes[j - 1] = listing->nodes[j];
    }
    listing->names.count--;
}

/* The more rows a normal component has, the narrower it can be on such a column, which would merge
 * clusters that the others tell apart. */
static void remove_constants(struct listing *listing)
{
    for (size_t j = listing->names.count; j-- && listing->names.count > 1;) {
        ptrdiff_t column = table_find(listing->table, listing->names.items[j]);
        if (column >= 0 && !varies(listing->table, (size_t)column)) {
            note(listing->status, "left out %s, which does not vary", listing->names.items[j]);
            remove_column(listing, j);
        }
    }
}

static bool add_columns(struct listing *listing, const struct node *node);

static bool add_all_but(struct listing *listing, const struct node *others, const struct node *one)
{
    size_t count = listing->names.count;
    if (!add_columns(listing, others))
        return false;
    ptrdiff_t at = strings_find(&listing->names, spell(listing, one));
    if (at < (ptrdiff_t)count)
        return FAIL_AT(one, listing->status,
                       "this is not among the columns, so it cannot be left out\n"
                       "for a difference, write it in parentheses");
    remove_column(listing, (size_t)at);
    return true;
}

static bool add_columns(struct listing *listing, const struct node *node)
{
    if (node_is(node, NODE_NAME, "."))
        return add_all_columns(listing, node);
    bool joins = node->kind == NODE_OPERATOR && node->n_children == 2 && !node->bracketed;
    if (joins && text_equal(node->text, "-"))
        return add_all_but(listing, node->children[0], node->children[1]);
    if (joins && text_equal(node->text, "+"))
        return add_columns(listing, node->children[0]) && add_columns(listing, node->children[1]);
    if (node->kind != NODE_TUPLE && !node_is(node, NODE_CALL, "cbind"))
        return add_column(listing, node);
    for (size_t i = 0; i < node->n_children; i++)
        if (!add_column(listing, node->children[i]))
            return false;
    return true;
}

static bool list_columns(const struct model_request *request, struct listing *listing)
{
    for (size_t i = 0; i < request->statements.count; i++) {
        const struct statement *statement = &request->statements.items[i];
        if (statement->kind == STATEMENT_EXPRESSION) {
            if (!add_columns(listing, statement->right))
                return false;
        } else if (statement->kind != STATEMENT_ASSIGN && !statement_is_prior(statement)) {
            return FAIL_AT(statement, listing->status,
                           "a mixture takes columns and priors, as in 'x + y; mu ~ normal(0, 5)'");
        }
    }
    return (listing->nodes && listing->names.count) ||
           MISUSE(listing->status, "the model names no columns\nstart it with them, as in 'x + y'");
}

/* Written out, so that `.` means the same for any other table. */
static void describe_columns(const struct listing *listing, struct header *description)
{
    struct strings texts = {0};
    for (size_t j = 0; j < listing->names.count; j++)
        strings_add(listing->arena, &texts, node_text(listing->arena, listing->nodes[j]));
    header_add(description, "model", "cbind(%s)",
               strings_join(listing->arena, &texts, ", ", texts.count));
}

static struct design *read_design(const struct listing *listing,
                                  const struct model_request *request, enum read_as kind)
{
    struct arena *arena = listing->arena;
    size_t d = listing->names.count;
    struct formulas formulas = {.count = d, .items = NEW(arena, struct formula, d)};
    struct node *zero =
        node_new(arena, NODE_NUMBER, "0", 0, NULL, request->statements.items->place);
    for (size_t j = 0; j < d; j++) {
        const struct node *left =
            node_new(arena, NODE_CALL, "cbind", 1, &listing->nodes[j], listing->nodes[j]->place);
        formulas.items[j] = (struct formula){left, zero, "", .kind = kind};
    }
    return formulas_design(arena, &formulas, request, listing->status);
}

static bool check_counts(const struct design *design, const struct measure *measure,
                         struct status *status)
{
    for (size_t i = 0; i < measure->n_rows; i++)
        if (!isnan(measure->values[i]) && !domain_holds(DOMAIN_COUNT, measure->values[i]))
            return FAIL(status, "%s: %s is %g, but Poisson components need %s",
                        design_where(design, i), measure->name, measure->values[i],
                        domain_rules[DOMAIN_COUNT].text);
    return true;
}

static void observe(struct arena *arena, const struct design *design, struct mixture *mixture)
{
    struct observations *seen = &mixture->model.observations;
    size_t n = design->n_rows, d = design->n_formulas;
    double *y = arena_vector(arena, n * d);
    *seen = (struct observations){.n_rows = n,
                                  .numbers = design->numbers,
                                  .positions = design->rows,
                                  .y = y,
                                  .discrete = mixture->margin->discrete,
                                  .binary = d == 1 && mixture->settings.family == &facet_bernoulli,
                                  .has_cdf = d == 1,
                                  .fingerprint = design->response_fingerprint};
    formulas_observe_outcomes(arena, design, d, seen);
    if (d > 1)
        seen->mean_labels = seen->link_labels = seen->names;
    else
        seen->labels = design->responses->levels;
    mixture->model.n_responses = n * d;
    mixture->n_measures = d;
    mixture->measures = NEW(arena, struct measure, d);
    for (size_t j = 0; j < d; j++) {
        const struct outcome *outcome = design->responses[j].outcomes;
        if (outcome->values)
            vector_copy(n, outcome->values, y + j * n);
        else
            vector_fill(n, NAN, y + j * n);
        mixture->measures[j] =
            (struct measure){outcome->name, d > 1 ? text_format(arena, "_%s", outcome->name) : "",
                             n, .values = y + j * n};
    }
}

struct design *mixture_observe(struct arena *arena, const struct model_request *request,
                               struct mixture *mixture, struct status *status)
{
    const struct facet_methods *family = mixture->settings.family;
    struct listing listing = {arena, request->table, .status = status};
    if (!list_columns(request, &listing))
        return NULL;
    if (listing.has_dot && family == &facet_normal)
        remove_constants(&listing);
    describe_columns(&listing, &mixture->model.description);
    struct design *design =
        read_design(&listing, request, family == &facet_bernoulli ? READ_BINARY : READ_NUMBERS);
    if (!design)
        return NULL;
    observe(arena, design, mixture);
    for (size_t j = 0; family == &facet_poisson && j < mixture->n_measures; j++)
        if (!check_counts(design, &mixture->measures[j], status))
            return NULL;
    return design;
}
