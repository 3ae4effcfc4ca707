#include "model/exact/enumerate.h"

#include "model/discrete.h"
#include "num/vector.h"
#include "stats/psis.h"

static const double MOST_CELLS = 1e7, MOST_TERMS = 1e9;

/* Cells are numbered with the first parameter changing fastest. */
struct joint {
    size_t count, n_cells;
    size_t *variables;
    struct discrete *margins; /* the priors, and later the marginal posteriors */
    double *cumulative;
};

/* Set each parameter's value, and return the log of the product of the margins' masses. */
static double open_cell(const struct joint *joint, size_t cell, double *values)
{
    double log_mass = 0;
    for (size_t j = 0; j < joint->count; cell /= joint->margins[j++].count) {
        const struct discrete *margin = &joint->margins[j];
        values[j] = margin->values[cell % margin->count];
        log_mass += log(margin->masses[cell % margin->count]);
    }
    return log_mass;
}

static double draw(const void *state, void *work, struct random *random, double *values)
{
    (void)work;
    const struct joint *joint = state;
    double u = random_uniform(random) * joint->cumulative[joint->n_cells - 1];
    open_cell(joint, vector_count_below(joint->n_cells - 1, joint->cumulative, u), values);
    return 0;
}

static bool summarize(const void *state, size_t index, double p, struct closed_summary *summary)
{
    const double rounding = 1e-12;
    const struct discrete *margin = &((const struct joint *)state)->margins[index];
    double mean = vector_dot(margin->count, margin->values, margin->masses), variance = 0,
           below = 0;
    size_t likeliest = 0, quantile = 0;
    for (size_t i = 0; i < margin->count; below += margin->masses[i++]) {
        variance += margin->masses[i] * pow(margin->values[i] - mean, 2);
        likeliest = margin->masses[i] > margin->masses[likeliest] ? i : likeliest;
        quantile = below < p * (1 - rounding) ? i : quantile;
    }
    *summary = (struct closed_summary){mean, sqrt(variance), margin->values[likeliest],
                                       margin->values[quantile]};
    return true;
}

static bool read_priors(const struct algebra *algebra, struct joint *joint, struct status *status)
{
    const struct symbol_table *symbol_table = algebra->written->symbol_table;
    double n_cells = 1;
    joint->variables = NEW(algebra->arena, size_t, symbol_table->n_symbols);
    for (const struct symbol *s = symbol_table->symbols;
         s < symbol_table->symbols + symbol_table->n_symbols; s++) {
        const struct statement *statement = s->clause->statement;
        if (s->clause->role != ROLE_PRIOR || node_is(statement->right, NODE_CALL, "constant"))
            continue;

        joint->variables[joint->count] = algebra->variables[block_of(algebra->written, s)->slot];
        struct discrete *margin = PUSH(algebra->arena, joint->margins, joint->count);
        if (!discrete_parse(algebra->arena, statement, margin, status))
            return false;
        n_cells *= margin->count;
    }
    if (n_cells > MOST_CELLS || n_cells * algebra->model->observations.n_rows > MOST_TERMS)
        return FAIL(
            status,
            "there may be %g combinations of values, and %g of those times rows\nuse fewer values",
            MOST_CELLS, MOST_TERMS);
    joint->n_cells = (size_t)n_cells;
    return true;
}

static void score_cells(const struct algebra *algebra, const struct joint *joint, double *logs)
{
    const struct model *model = algebra->model;
    void *workspace = model->target.workspace_new(model->target.model, algebra->arena);
    double *values = NEW(algebra->arena, double, joint->count);
    double *row = NEW(algebra->arena, double, model->variables.count);
    double *terms = NEW(algebra->arena, double, algebra->model->observations.n_rows);
    for (size_t cell = 0; cell < joint->n_cells; cell++) {
        logs[cell] = open_cell(joint, cell, values);
        for (size_t j = 0; j < joint->count; j++)
            row[joint->variables[j]] = values[j];
        model->methods->derive(workspace, row);
        model->methods->load(workspace, row, 0);
        model->methods->evaluate(workspace, QUANTITY_LOG_LIK, 0,
                                 algebra->model->observations.n_rows, NULL, terms);
        logs[cell] =
            fmax(logs[cell] + vector_sum(algebra->model->observations.n_rows, terms), -INFINITY);
    }
}

bool enumerate(const struct algebra *algebra, struct exact_solution *solution,
               struct status *status)
{
    struct arena *arena = algebra->arena;
    struct joint *joint = NEW(arena, struct joint, 1);
    if (!read_priors(algebra, joint, status))
        return false;
    double *masses = joint->cumulative = NEW(arena, double, joint->n_cells);
    score_cells(algebra, joint, masses);
    double log_evidence = weights_from_logs(joint->n_cells, masses, masses);
    if (!isfinite(log_evidence))
        return FAIL(status, "the likelihood is zero, or infinite, under the values of the prior");
    for (size_t j = 0, stride = 1; j < joint->count; stride *= joint->margins[j++].count) {
        const struct discrete *margin = &joint->margins[j];
        vector_fill(margin->count, 0, margin->masses);
        for (size_t cell = 0; cell < joint->n_cells; cell++)
            margin->masses[cell / stride % margin->count] += masses[cell];
        header_add(solution->comments, "posterior", "%s ~ discrete(%s, %s)",
                   algebra->model->variables.items[joint->variables[j]],
                   closed_array_text(arena, 1, margin->count, margin->values),
                   closed_array_text(arena, 1, margin->count, margin->masses));
    }
    for (size_t cell = 1; cell < joint->n_cells; cell++)
        masses[cell] += masses[cell - 1];
    *PUSH(arena, solution->pieces, solution->count) =
        (struct piece){joint->count, joint->variables, log_evidence, joint, NULL, draw, summarize};
    return true;
}
