/* Counts in categories, under a Dirichlet prior. */
#include "model/exact/dirichlet.h"

#include "dist/variate.h"
#include "num/vector.h"
#include "stats/psis.h"

/* A likelihood: in each row, k counts and the variable that is the chance of each. */
struct counted {
    const struct clause *prior;
    size_t k, n_rows;
    struct numbers *counts;
    struct places *chances;
};

struct simplex {
    size_t k;
    double *alpha, total;
};

static bool read_chances(struct affine_reader *affine_reader, const struct node *argument,
                         struct counted *counted, struct status *status)
{
    argument = symbol_table_expand(affine_reader->symbol_table, argument);
    bool list = argument->kind == NODE_VECTOR;
    const struct symbol *first =
        symbol_table_find(affine_reader->symbol_table, list ? argument->children[0] : argument);
    if (!first || first->clause->role != ROLE_PRIOR ||
        first->clause->n_members != (list ? argument->n_children : 1))
        return FAIL_AT(argument, status, "these are not the members of one prior");
    counted->prior = first->clause;
    counted->k = list ? argument->n_children : affine_reader_elements(affine_reader, first)->count;
    counted->chances = NEW(affine_reader->arena, struct places, counted->k);
    for (size_t j = 0; j < counted->k; j++) {
        const struct symbol *symbol = first->clause->symbols + (list ? j : 0);
        struct monomial chance = {
            .variables = {affine_reader_elements(affine_reader, symbol)->variables + (list ? 0 : j),
                          0}};
        if (list && !text_equal(node_text(affine_reader->arena, argument->children[j]),
                                node_text(affine_reader->arena, symbol->left)))
            return FAIL_AT(argument, status, "these are not the members of one prior, in order");
        if ((list && !read_monomial(affine_reader, symbol->left, &chance, status)) ||
            !affine_reader_use(affine_reader, symbol, (struct use){.kind = USE_SIMPLEX}, status))
            return false;
        counted->chances[j] = chance.variables;
    }
    return true;
}

/* A count of 1 for each row's label. */
static bool read_labels(struct affine_reader *affine_reader, const struct node *column,
                        struct counted *counted, struct status *status)
{
    const struct observations *seen = &affine_reader->model->observations;
    struct labels labels;
    if (!table_labels(affine_reader->arena, affine_reader->table,
                      (size_t)table_find(affine_reader->table, column->text), &labels, status))
        return false;
    if (seen->names.count != 1 || seen->labels.count != counted->k)
        return FAIL_AT(column, status, "categories must be the only response");
    for (size_t j = 0; j < counted->k; j++) {
        double *counts = NEW(affine_reader->arena, double, affine_reader->n_rows);
        ptrdiff_t code = strings_find(&labels.levels, seen->labels.items[j]);
        for (size_t row = 0; row < affine_reader->n_rows && code >= 0; row++)
            counts[row] = labels.codes[seen->positions[row]] == code;
        counted->counts[j] = (struct numbers){counts, 1};
    }
    return true;
}

bool dirichlet_add_likelihood(struct tallies *tallies, struct affine_reader *affine_reader,
                              const struct clause *clause, struct status *status)
{
    const struct node *right = clause->statement->right;
    struct counted *counted = PUSH(affine_reader->arena, tallies->items, tallies->count);
    if (!read_chances(affine_reader, right->children[0], counted, status))
        return false;
    counted->counts = NEW(affine_reader->arena, struct numbers, counted->k);
    counted->n_rows = affine_reader->n_rows;
    if (text_equal(right->text, "categorical"))
        return read_labels(affine_reader, clause->members[0], counted, status);
    for (size_t j = 0; j < clause->n_members; j++)
        if (!read_known(affine_reader, clause->members[j], &counted->counts[j], status))
            return false;
    if (clause->n_members == 1) { /* the rows are the categories */
        counted->n_rows = 1;
        for (size_t j = counted->k; j-- > 0;)
            counted->counts[j] = (struct numbers){&AT(counted->counts[0], j), 0};
    }
    return true;
}

static double draw(const void *state, void *work, struct random *random, double *values)
{
    (void)work;
    const struct simplex *simplex = state;
    for (size_t j = 0; j < simplex->k; j++)
        values[j] = variate_log_gamma(simplex->alpha[j], random);
    weights_from_logs(simplex->k, values, values);
    return 0;
}

static bool summarize(const void *state, size_t index, double p, struct closed_summary *summary)
{
    const struct simplex *simplex = state;
    double own = simplex->alpha[index];
    struct distribution marginal = closed_form("beta", own, simplex->total - own, 0);
    *summary = closed_summarize(&marginal, p);
    return true;
}

/* Independent gammas given their sum, and below independent Poissons given theirs: those densities
 * keep their digits at any count. */
static double dirichlet_log_density(size_t k, const double *alpha, const size_t *variables,
                                    const double *points)
{
    const struct dist *gamma = dist_find("gamma");
    double total = vector_sum(k, alpha),
           sum = -dist_log_density(gamma, 1, (double[]){total, total}, NULL);
    for (size_t j = 0; j < k; j++)
        sum += dist_log_density(gamma, points[variables[j]], (double[]){alpha[j], total}, NULL);
    return sum;
}

static double multinomial_log_mass(const struct counted *counted, const double *points)
{
    const struct dist *poisson = dist_find("poisson");
    double sum = 0;
    for (size_t row = 0; row < counted->n_rows; row++) {
        double total = 0;
        for (size_t j = 0; j < counted->k; j++)
            total += AT(counted->counts[j], row);
        for (size_t j = 0; j < counted->k; j++)
            sum += dist_log_density(poisson, AT(counted->counts[j], row),
                                    (double[]){total * points[AT(counted->chances[j], row)]}, NULL);
        sum -= dist_log_density(poisson, total, &total, NULL);
    }
    return sum;
}

static double *read_alpha(struct affine_reader *affine_reader, const struct node *right, size_t k,
                          struct status *status)
{
    double *alpha = NEW(affine_reader->arena, double, k);
    struct array given = {.n_columns = 1,
                          .values = (double[]){text_equal(right->text, "flat") ? 1 : 0.5}};
    if (right->n_children && !read_array(affine_reader, right->children[0], &given, status))
        return NULL;
    if (given.n_columns != 1 && given.n_columns != k) {
        place_fail(&right->place, status, "this differs from row to row");
        return NULL;
    }
    for (size_t j = 0; j < k; j++)
        alpha[j] = given.values[given.n_columns > 1 ? j : 0];
    return alpha;
}

/* `sums` has each variable's count, and gets its posterior mean. */
static void add_simplex(struct affine_reader *affine_reader, size_t k, const size_t *variables,
                        const double *alpha, double *sums, struct exact_solution *solution)
{
    struct arena *arena = affine_reader->arena;
    struct simplex simplex = {k, NEW(arena, double, k), 0};
    struct strings names = {0};
    for (size_t j = 0; j < k; j++) {
        simplex.total += simplex.alpha[j] = alpha[j] + sums[variables[j]];
        strings_add(arena, &names, affine_reader->model->variables.items[variables[j]]);
    }
    for (size_t j = 0; j < k; j++)
        sums[variables[j]] = simplex.alpha[j] / simplex.total;
    solution->log_evidence += dirichlet_log_density(k, alpha, variables, sums) -
                              dirichlet_log_density(k, simplex.alpha, variables, sums);
    *PUSH(arena, solution->pieces, solution->count) = (struct piece){
        k, variables, 0, COPY(arena, struct simplex, &simplex, 1), NULL, draw, summarize};
    header_add(solution->comments, "posterior", "(%s) ~ dirichlet(%s)",
               strings_join(arena, &names, ", ", k), closed_array_text(arena, 1, k, simplex.alpha));
}

bool dirichlet_add_prior(const struct tallies *tallies, struct affine_reader *affine_reader,
                         const struct clause *clause, struct exact_solution *solution,
                         struct status *status)
{
    const struct node *right = clause->statement->right;
    if (!text_equal(right->text, "dirichlet") &&
        (right->kind != NODE_NAME || clause->n_members > 1))
        return FAIL_AT(right, status, "this prior is not conjugate to its likelihood");
    for (size_t j = 0; j < clause->n_members; j++)
        if (!affine_reader_use(affine_reader, &clause->symbols[j],
                               (struct use){.kind = USE_SIMPLEX}, status))
            return false;
    const struct elements *first = affine_reader_elements(affine_reader, clause->symbols);
    bool tuple = clause->n_members > 1;
    size_t k = tuple ? clause->n_members : first->count;
    const double *alpha = read_alpha(affine_reader, right, k, status);
    if (!alpha)
        return false;

    double *sums = NEW(affine_reader->arena, double, affine_reader->model->variables.count);
    const struct counted *end = tallies->items + tallies->count;
    for (const struct counted *c = tallies->items; c < end; c++)
        for (size_t i = 0; c->prior == clause && i < k * c->n_rows; i++)
            sums[AT(c->chances[i % k], i / k)] += AT(c->counts[i % k], i / k);
    for (size_t group = 0; group < (tuple ? first->count : 1); group++) {
        size_t *variables = NEW(affine_reader->arena, size_t, k);
        for (size_t j = 0; j < k; j++)
            variables[j] = tuple ? first[j].variables[group] : first->variables[j];
        add_simplex(affine_reader, k, variables, alpha, sums, solution);
    }
    for (const struct counted *c = tallies->items; c < end; c++)
        solution->log_evidence += c->prior == clause ? multinomial_log_mass(c, sums) : 0;
    return true;
}
