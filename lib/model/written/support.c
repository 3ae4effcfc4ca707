#include "dist/domain.h"
#include "graph/prior.h"
#include "model/written/spelling.h"

struct inquiry {
    struct written *written;
    const struct symbol *symbol;
    struct usage usage;
    size_t n_verdicts;
};

static bool depends(const struct inquiry *inquiry, const struct node *node)
{
    return symbol_table_depends(inquiry->written->symbol_table, node, inquiry->symbol);
}

/* Whether a node is the symbol, and not just one of its elements. */
static bool is_symbol(const struct inquiry *inquiry, const struct node *node)
{
    const struct symbol *symbol = inquiry->symbol;
    node = symbol_table_expand(inquiry->written->symbol_table, node);
    return symbol_table_find(inquiry->written->symbol_table, node) == symbol &&
           (node->kind == NODE_NAME || symbol->shape == SHAPE_SCALAR ||
            (node->n_children > 1 && node->children[1]->kind != NODE_NUMBER &&
             node->children[1]->kind != NODE_STRING));
}

static bool is_root(const struct inquiry *inquiry, const struct node *node)
{
    node = symbol_table_expand(inquiry->written->symbol_table, node);
    return node_is(node, NODE_CALL, "sqrt") && node->n_children == 1 &&
           is_symbol(inquiry, node->children[0]);
}

/* Each quantity is followed once, or a recurrence would take exponential time. */
static bool stays_linear(const struct inquiry *inquiry, const struct node *node, bool sums,
                         bool *seen)
{
    const struct symbol_table *symbol_table = inquiry->written->symbol_table;
    const struct node *expanded = symbol_table_expand(symbol_table, node);
    if (expanded != node) {
        bool *known = &seen[symbol_table_find(symbol_table, node) - symbol_table->symbols];
        return *known || (*known = stays_linear(inquiry, expanded, sums, seen));
    }
    if (symbol_table_find(symbol_table, node) == inquiry->symbol)
        return true;
    bool sum = sums && (node_is(node, NODE_OPERATOR, "+") || node_is(node, NODE_OPERATOR, "-") ||
                        node->kind == NODE_VECTOR);
    if (!sum && !node_is(node, NODE_OPERATOR, "*") && !node_is(node, NODE_OPERATOR, "/"))
        return false;
    for (size_t i = 0; i < node->n_children; i++) {
        const struct node *child = node->children[i];
        if (!depends(inquiry, child))
            continue;
        if (!sum && ((i && *node->text == '/') ||
                     symbol_table_depends(symbol_table, node->children[!i], NULL)))
            return false;
        if (!stays_linear(inquiry, child, sums, seen))
            return false;
    }
    return true;
}

/* Whether a node is the symbol times data; or if `sums` are allowed, is linear in it. */
static bool is_linear(const struct inquiry *inquiry, const struct node *node, bool sums)
{
    struct arena *scratch = arena_new();
    bool linear = stays_linear(inquiry, node, sums,
                               NEW(scratch, bool, inquiry->written->symbol_table->n_symbols));
    arena_free(scratch);
    return linear;
}

/* Whether a node is data times a power of the symbol. */
static bool is_power(const struct inquiry *inquiry, const struct node *node)
{
    const struct symbol_table *symbol_table = inquiry->written->symbol_table;
    node = symbol_table_expand(symbol_table, node);
    if (symbol_table_find(symbol_table, node))
        return symbol_table_find(symbol_table, node) == inquiry->symbol;
    if (node_is(node, NODE_CALL, "sqrt"))
        return node->n_children == 1 && is_power(inquiry, node->children[0]);
    bool product = node_is(node, NODE_OPERATOR, "*") || node_is(node, NODE_OPERATOR, "/");
    if (!product && !node_is(node, NODE_OPERATOR, "^"))
        return false;
    bool second = product && depends(inquiry, node->children[1]);
    return is_power(inquiry, node->children[second]) &&
           !symbol_table_depends(symbol_table, node->children[!second], NULL);
}

/* Whether a node is 1 less the symbol. */
static bool is_complement(const struct inquiry *inquiry, const struct node *node)
{
    node = symbol_table_expand(inquiry->written->symbol_table, node);
    return node_is(node, NODE_OPERATOR, "-") && node->n_children == 2 &&
           node->children[0]->number == 1 && is_symbol(inquiry, node->children[1]);
}

/* By the root of the Fisher information in that argument, with the others held fixed. */
static enum jeffreys jeffreys_for(const struct inquiry *inquiry, const struct dist *dist, size_t k,
                                  const struct node *argument)
{
    const char *name = dist->arguments[k].name;
    bool scale = text_equal(name, "sigma") || text_equal(name, "scale") ||
                 (text_equal(name, "rate") && !dist->discrete);
    if (scale && is_power(inquiry, argument))
        return JEFFREYS_SCALE;
    if (text_equal(dist->name, "neg_binomial") && k == 1 && node_is(argument, NODE_OPERATOR, "/") &&
        is_symbol(inquiry, argument->children[0]) && is_complement(inquiry, argument->children[1]))
        return JEFFREYS_ODDS;
    if (text_equal(name, "mu") && !dist->discrete && is_linear(inquiry, argument, true))
        return JEFFREYS_FLAT;
    if (text_equal(name, "lambda") && is_linear(inquiry, argument, false))
        return JEFFREYS_RATE;
    return text_equal(name, "p") &&
                   (is_symbol(inquiry, argument) || is_complement(inquiry, argument))
               ? JEFFREYS_CHANCE
               : JEFFREYS_UNKNOWN;
}

static void add_verdict(struct inquiry *inquiry, enum jeffreys jeffreys)
{
    bool agrees = !inquiry->n_verdicts++ || inquiry->usage.jeffreys == jeffreys;
    inquiry->usage.jeffreys = agrees ? jeffreys : JEFFREYS_UNKNOWN;
}

/* If the symbol is an end of the responses' range, it must lie beyond them all. */
static void add_wall(struct inquiry *inquiry, const struct clause *clause, const struct node *end,
                     bool is_upper)
{
    struct frame *frame = inquiry->written->frame;
    struct interval *wall = &inquiry->usage.wall;
    if (!end || clause->role != ROLE_LIKELIHOOD || !has_coordinates(inquiry->written) ||
        inquiry->symbol->shape != SHAPE_SCALAR || !is_symbol(inquiry, end))
        return;
    for (size_t i = 0; i < clause->n_members; i++) {
        const double *y = frame_evaluate_any(frame, clause->members[i]);
        for (size_t row = 0; y && row < frame->n_rows; row++)
            *wall = interval_meet(*wall, is_upper ? (struct interval){y[row], INFINITY}
                                                  : (struct interval){-INFINITY, y[row]});
    }
}

static void inspect_joint(struct inquiry *inquiry, const struct clause *clause)
{
    const struct node *call = clause->statement->right;
    if (!call->n_children)
        return;
    const struct node *first =
        symbol_table_expand(inquiry->written->symbol_table, call->children[0]);
    bool normal = text_equal(call->text, "multi_normal"), direct = is_symbol(inquiry, first);
    if (direct && !normal && clause->role == ROLE_LIKELIHOOD)
        inquiry->usage.counted = clause;
    for (size_t i = 0; first->kind == NODE_VECTOR && i < first->n_children; i++)
        direct |= is_symbol(inquiry, first->children[i]);
    if (direct && !normal)
        inquiry->usage.range.lower = fmax(inquiry->usage.range.lower, 0);
    bool location = normal && is_linear(inquiry, first, true) &&
                    !depends(inquiry, call->children[call->n_children - 1]);
    add_verdict(inquiry, location ? JEFFREYS_FLAT : JEFFREYS_UNKNOWN);
}

/* `is_whole` says that the distribution is neither truncated nor mixed. */
static void inspect_argument(struct inquiry *inquiry, bool is_whole, const struct dist *dist,
                             size_t k, const struct node *argument)
{
    enum domain domain = dist->arguments[k].domain;
    struct interval range = {0, domain_is_unit(domain) ? 1 : INFINITY};
    if (domain != DOMAIN_REAL &&
        (is_symbol(inquiry, argument) || (isinf(range.upper) && is_root(inquiry, argument))))
        inquiry->usage.range = interval_meet(inquiry->usage.range, range);

    if (depends(inquiry, argument))
        add_verdict(inquiry,
                    is_whole ? jeffreys_for(inquiry, dist, k, argument) : JEFFREYS_UNKNOWN);
}

static void inspect_call(struct inquiry *inquiry, const struct clause *clause,
                         const struct node *call, bool is_mixed)
{
    const struct node *arguments[DIST_ARGUMENTS];
    struct dist dist;
    if (!signature_parse(call, &dist, arguments, &(struct status){0}))
        return;
    bool is_whole = !is_mixed && !clause->statement->lower && !clause->statement->upper;
    for (size_t k = 0; k < dist.n_arguments; k++) {
        const struct node *argument =
            symbol_table_expand(inquiry->written->symbol_table, arguments[k]);
        if (!is_mixed && (k + 1 == dist.lower_operand || k + 1 == dist.upper_operand))
            add_wall(inquiry, clause, argument, k + 1 == dist.upper_operand);
        bool vector = argument->kind == NODE_VECTOR;
        for (size_t i = 0; i < (vector ? argument->n_children : 1); i++)
            inspect_argument(inquiry, is_whole, &dist, k,
                             vector ? argument->children[i] : argument);
    }
}

/* All that a field or a covariance takes directly is a scale. */
static void inspect_scales(struct inquiry *inquiry, const struct node *node)
{
    const struct node *expanded = symbol_table_expand(inquiry->written->symbol_table, node);
    if (is_symbol(inquiry, expanded))
        inquiry->usage.range.lower = fmax(inquiry->usage.range.lower, 0);
    for (size_t i = 0; node_is_vector(expanded) && i < expanded->n_children; i++)
        inspect_scales(inquiry, expanded->children[i]);
}

static void inspect_field(struct inquiry *inquiry, const struct node *node)
{
    bool has_kernels = node->kind == NODE_OPERATOR || node_is(node, NODE_CALL, "gp");
    for (size_t i = 0; i < node->n_children; i++)
        (has_kernels ? inspect_field : inspect_scales)(inquiry, node->children[i]);
}

static void inspect(struct inquiry *inquiry, const struct clause *clause)
{
    const struct statement *statement = clause->statement;
    const struct node *right = statement->right;
    add_wall(inquiry, clause, statement->lower, false);
    add_wall(inquiry, clause, statement->upper, true);
    if (!depends(inquiry, right))
        return;
    const struct node *last = right->n_children ? right->children[right->n_children - 1] : right,
                      *covariance = symbol_table_expand(inquiry->written->symbol_table, last);
    if (node_is(covariance, NODE_CALL, "covariance") && covariance->n_children)
        inspect_scales(inquiry, covariance->children[0]);
    if (distribution_is_joint(right)) {
        inspect_joint(inquiry, clause);
    } else if (distribution_is_field(right)) {
        add_verdict(inquiry, JEFFREYS_UNKNOWN);
        inspect_field(inquiry, right);
    } else if (node_is(right, NODE_CALL, "mixture")) {
        add_verdict(inquiry, JEFFREYS_UNKNOWN);
        for (size_t k = 1; k < right->n_children; k++)
            if (right->children[k]->kind == NODE_CALL)
                inspect_call(inquiry, clause, right->children[k], true);
    } else {
        inspect_call(inquiry, clause, statement_distribution(statement), false);
    }
}

struct usage usage_of(struct written *written, const struct symbol *symbol)
{
    struct inquiry inquiry = {written, symbol, .usage = {WHOLE_LINE, .wall = WHOLE_LINE}};
    const struct symbol_table *symbol_table = written->symbol_table;
    for (size_t i = 0; i < symbol_table->n_clauses; i++)
        if (symbol_table->clauses[i].statement->kind == STATEMENT_TILDE)
            inspect(&inquiry, &symbol_table->clauses[i]);
    return inquiry.usage;
}
