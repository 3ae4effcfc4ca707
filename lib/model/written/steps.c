/* Parameters in which the density has steps, such as a change point or the end of a uniform. The
 * text shows where there may be some. But a broken stick is written like a change point, and has
 * none, so the density itself has the last word. */
#include "graph/prior.h"
#include "lang/function.h"
#include "model/written/parts.h"
#include "num/vector.h"

enum { N_INTERVALS = 16, N_HALVINGS = 30, MOST_TRIED = 5 }; /* the last are elements of a vector */

static const double REACH = 8;         /* from the mode, in its sds */
static const double LEAST_STEP = 1e-3; /* in log density: smaller ones cannot upset a path */

/* Whether the symbol passes through a function that has no slope in it. */
static bool passes_a_step(const struct symbol_table *symbol_table, const struct node *node,
                          const struct symbol *symbol)
{
    bool applies = node->kind == NODE_OPERATOR || node->kind == NODE_CALL;
    const struct function *function = applies ? function_find(node->text, node->n_children) : NULL;
    const struct reduction *reduction = reduction_find(node, NULL);
    for (size_t i = 0; i < node->n_children; i++)
        if ((function ? function_has_steps(function, i) : reduction && !reduction->derive)
                ? symbol_table_depends(symbol_table, node->children[i], symbol)
                : passes_a_step(symbol_table, node->children[i], symbol))
            return true;
    return false;
}

static bool moves_an_end(const struct symbol_table *symbol_table, const struct statement *statement,
                         const struct symbol *symbol)
{
    const struct node *arguments[DIST_ARGUMENTS];
    const struct dist *dist = distribution_parse(statement->right, arguments, &(struct status){0});
    const struct node *ends[] = {
        statement->lower, statement->upper,
        dist && dist->lower_operand ? arguments[dist->lower_operand - 1] : NULL,
        dist && dist->upper_operand ? arguments[dist->upper_operand - 1] : NULL};
    for (size_t i = 0; i < LENGTH(ends); i++)
        if (ends[i] && symbol_table_depends(symbol_table, ends[i], symbol))
            return true;
    return false;
}

bool may_be_stepped(const struct symbol_table *symbol_table, const struct symbol *symbol)
{
    for (size_t i = 0; symbol->clause->role == ROLE_PRIOR && i < symbol_table->n_clauses; i++) {
        const struct clause *clause = &symbol_table->clauses[i];
        if (clause->role == ROLE_DATA || (clause->role == ROLE_QUANTITY && !clause->symbols->used))
            continue;
        if (passes_a_step(symbol_table, clause->statement->right, symbol) ||
            (clause->role == ROLE_LIKELIHOOD &&
             moves_an_end(symbol_table, clause->statement, symbol)))
            return true;
    }
    return false;
}

struct line {
    void *workspace;
    size_t axis;
    double *x, *gradient;
};

struct spot {
    double at, height, slope;
};

static struct spot visit(const struct line *line, double at)
{
    double before = line->x[line->axis];
    line->x[line->axis] = at;
    double height = plan_log_density(line->workspace, line->x, line->gradient);
    line->x[line->axis] = before;
    return (struct spot){at, height, line->gradient[line->axis]};
}

/* The change in height that the slopes do not explain. */
static double unexplained(struct spot a, struct spot b)
{
    if (!isfinite(a.height) || !isfinite(b.height))
        return isfinite(a.height) || isfinite(b.height) ? INFINITY : 0;
    return fabs(b.height - a.height - (b.at - a.at) * (a.slope + b.slope) / 2);
}

/* A step stays as large however closely it is approached. A density that sinks to zero is no step.
 */
static bool holds_a_step(const struct line *line, struct spot a, struct spot b, double floor)
{
    for (int i = 0; i < N_HALVINGS && unexplained(a, b) > LEAST_STEP; i++) {
        struct spot middle = visit(line, (a.at + b.at) / 2);
        *(unexplained(a, middle) > unexplained(middle, b) ? &b : &a) = middle;
    }
    return unexplained(a, b) > LEAST_STEP && fmax(a.height, b.height) > floor;
}

static bool has_steps(const struct line *line)
{
    double floor = visit(line, 0).height - REACH * REACH / 2;
    struct spot last = visit(line, -REACH);
    for (int k = 1; k <= N_INTERVALS; k++) {
        struct spot next = visit(line, REACH * (2.0 * k / N_INTERVALS - 1));
        if (holds_a_step(line, last, next, floor))
            return true;
        last = next;
    }
    return !isfinite(floor);
}

bool clear_false_steps(const struct written *written, bool *stepped)
{
    struct arena *scratch = arena_new();
    size_t d = written->model.target.dimension, n_symbols = written->symbol_table->n_symbols;
    struct line line = {plan_state_new(scratch, &written->plan), 0, arena_vector(scratch, d),
                        arena_vector(scratch, d)};
    /* Off the mode, where the two sides of a change may happen to be equal. */
    struct random random = random_stream(0, 0);
    random_normals(&random, d - written->model.target.n_stepped, line.x);
    vector_scale(d, 0.5, line.x);
    bool *found = NEW(scratch, bool, n_symbols), cleared = false;
    for (const struct part *part = written->parts; part < written->parts + written->n_parts;
         part++) {
        for (size_t k = 0; is_stepped(part) && k < MIN(part->stage.count, MOST_TRIED); k++) {
            line.axis = written->graph.ops[part->op].coordinate + k;
            found[part->block - written->blocks] |= has_steps(&line);
        }
    }
    for (size_t i = 0; i < n_symbols; i++) {
        cleared |= stepped[i] && !found[i];
        stepped[i] = found[i];
    }
    arena_free(scratch);
    return cleared;
}
