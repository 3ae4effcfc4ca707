#include "model/exact/deviations.h"

#include "num/linalg.h"

bool statement_is_normal(const struct statement *statement)
{
    const char *name = statement->right->text;
    return !statement->lower && !statement->upper &&
           (text_equal(name, "normal") || text_equal(name, "lognormal") ||
            text_equal(name, "multi_normal"));
}

/* One statement: left[j] - means[j] has this covariance factor, times the square of sd. */
struct normal {
    size_t k;
    struct numbers *responses; /* of a likelihood */
    struct affine *means;
    double *unmixing; /* the inverse of the factor */
    struct monomial sd;
    bool logs;
};

static void add_term(struct deviations *d, struct arena *arena, size_t variable, double weight)
{
    *PUSH(arena, d->terms, d->n_terms) = (struct deviation_term){variable, weight};
}

/* The statement at one row; `left` has the variables of a prior. */
static void add_row(struct deviations *d, struct arena *arena, const struct normal *normal,
                    size_t row, const size_t *left)
{
    for (size_t j = 0; j < normal->k; j++) {
        struct deviation made = {.first = d->n_terms,
                                 .scale = normal->sd.symbol ? AT(normal->sd.variables, row)
                                                            : NO_VARIABLE};
        double weight = 0;
        for (size_t i = 0; i <= j; i++) {
            const struct affine *mean = &normal->means[i];
            double y = left ? 0 : AT(normal->responses[i], row);
            weight = normal->unmixing[i * normal->k + j] / AT(normal->sd.factor, row);
            made.offset += weight * ((normal->logs ? log(y) : y) - AT(mean->offset, row));
            d->log_constant -= normal->logs ? log(y) : 0;
            if (left)
                add_term(d, arena, left[i], weight);
            for (const struct affine_term *t = mean->terms; t < mean->terms + mean->count; t++)
                add_term(d, arena, AT(t->variables, row), -weight * AT(t->weights, row));
        }
        d->log_constant += log(weight / sqrt(2 * M_PI));
        made.count = d->n_terms - made.first;
        *PUSH(arena, d->items, d->count) = made;
    }
}

static bool read_univariate(struct affine_reader *affine_reader, const struct clause *clause,
                            struct normal *normal, struct status *status)
{
    const struct node *arguments[DIST_ARGUMENTS];
    const struct dist *dist = distribution_parse(clause->statement->right, arguments, status);
    normal->k = 1;
    normal->means = NEW(affine_reader->arena, struct affine, 1);
    normal->unmixing = COPY(affine_reader->arena, double, (double[]){1}, 1);
    if (!dist || !read_affine(affine_reader, arguments[0], normal->means, status) ||
        !read_monomial(affine_reader, arguments[1], &normal->sd, status))
        return false;
    const struct monomial *sd = &normal->sd;
    normal->logs = text_equal(dist->name, "lognormal");
    if (normal->logs && clause->role == ROLE_PRIOR)
        return FAIL_AT(clause->statement, status, "this prior is not conjugate to its likelihood");
    if (sd->symbol && (sd->other_power != 0 || sd->power == 0))
        return FAIL_AT(arguments[1], status, "this is not a power of one parameter");
    return !sd->symbol ||
           affine_reader_use(affine_reader, sd->symbol,
                             (struct use){USE_SCALE, -2 * sd->power, sd->narrows}, status);
}

/* Item j of a list, of a vector parameter, or of a vector of constants. */
static const struct node *vector_item(struct affine_reader *affine_reader,
                                      const struct node *vector, size_t j, struct status *status)
{
    const struct symbol *symbol =
        vector->kind == NODE_NAME ? symbol_table_find(affine_reader->symbol_table, vector) : NULL;
    if (vector->kind == NODE_VECTOR || node_is(vector, NODE_CALL, "c"))
        return vector->children[j];
    if (symbol && symbol->shape == SHAPE_VECTOR && symbol->clause->role == ROLE_PRIOR) {
        size_t variable = affine_reader_elements(affine_reader, symbol)->variables[j];
        return node_new(affine_reader->arena, NODE_NAME,
                        affine_reader->model->variables.items[variable], 0, NULL, vector->place);
    }
    place_fail(&vector->place, status, "this is neither a list nor a vector parameter");
    return NULL;
}

static bool read_joint(struct affine_reader *affine_reader, const struct clause *clause,
                       struct normal *normal, struct status *status)
{
    static const double one = 1;
    const struct node *arguments[2];
    struct array covariance;
    if (!node_arguments(clause->statement->right, (const char *[]){"mu", "Sigma", NULL}, 2,
                        arguments, status) ||
        !read_array(affine_reader, arguments[1], &covariance, status))
        return false;
    size_t k = normal->k = covariance.n_columns;
    double *factor = COPY(affine_reader->arena, double, covariance.values, covariance.n_rows *k);
    if (covariance.n_rows != k || !matrix_cholesky(k, factor))
        return FAIL_AT(arguments[1], status, "this is not a covariance matrix");
    normal->sd.factor.items = &one;
    normal->means = NEW(affine_reader->arena, struct affine, k);
    normal->unmixing = NEW(affine_reader->arena, double, k *k);
    for (size_t j = 0; j < k; j++) {
        const struct node *mean = vector_item(affine_reader, arguments[0], j, status);
        if (!mean || !read_affine(affine_reader, mean, &normal->means[j], status))
            return false;
        normal->unmixing[j * k + j] = 1;
        matrix_solve_lower(k, factor, normal->unmixing + j * k);
    }
    return true;
}

static bool varies_by_row(const struct normal *normal)
{
    size_t strides = normal->sd.factor.stride + normal->sd.variables.stride;
    for (const struct affine *mean = normal->means; mean < normal->means + normal->k; mean++) {
        strides += mean->offset.stride;
        for (size_t t = 0; t < mean->count; t++)
            strides += mean->terms[t].variables.stride + mean->terms[t].weights.stride;
    }
    return strides;
}

static bool add_prior(struct deviations *d, struct affine_reader *affine_reader,
                      const struct clause *clause, const struct normal *normal,
                      struct status *status)
{
    const struct elements *first = affine_reader_elements(affine_reader, clause->symbols);
    size_t *left = NEW(affine_reader->arena, size_t, normal->k);
    bool by_row = varies_by_row(normal), one_vector = clause->n_members < normal->k;
    for (size_t j = 0; j < clause->n_members; j++)
        if (!affine_reader_use(affine_reader, &clause->symbols[j],
                               (struct use){.kind = USE_LOCATION}, status))
            return false;
    if (one_vector && first->count != normal->k)
        return FAIL_AT(clause->statement, status, "this prior is for several vectors");
    for (size_t i = 0; i < (one_vector ? 1 : first->count); i++) {
        for (size_t j = 0; j < normal->k; j++)
            left[j] =
                one_vector
                    ? first->variables[j]
                    : affine_reader_elements(affine_reader, &clause->symbols[j])->variables[i];
        size_t row = by_row ? affine_reader->first_row[left[0]] : 0;
        if (row == SIZE_MAX)
            return FAIL_AT(clause->statement, status, "no row gives the arguments of this prior");
        add_row(d, affine_reader->arena, normal, row, left);
    }
    return true;
}

bool deviations_add(struct deviations *d, struct affine_reader *affine_reader,
                    const struct clause *clause, struct status *status)
{
    struct normal normal = {0};
    if (!(distribution_is_joint(clause->statement->right) ? read_joint : read_univariate)(
            affine_reader, clause, &normal, status))
        return false;
    if (clause->role == ROLE_PRIOR)
        return add_prior(d, affine_reader, clause, &normal, status);
    if (clause->n_members != normal.k)
        return FAIL_AT(clause->statement, status, "this response is a vector");
    normal.responses = NEW(affine_reader->arena, struct numbers, normal.k);
    for (size_t j = 0; j < normal.k; j++)
        if (!read_known(affine_reader, clause->members[j], &normal.responses[j], status))
            return false;
    bool by_row = normal.k > 1 || normal.responses->stride || varies_by_row(&normal);
    for (size_t row = 0; row < (by_row ? affine_reader->n_rows : 1); row++) {
        size_t n_missing = 0;
        for (size_t j = 0; j < normal.k; j++)
            n_missing += isnan(AT(normal.responses[j], row));
        if (n_missing == 0)
            add_row(d, affine_reader->arena, &normal, row, NULL);
        else if (n_missing < normal.k)
            return FAIL_AT(clause->statement->left, status, "some of these are missing");
    }
    return true;
}

static size_t find_root(size_t *parents, size_t v)
{
    while (parents[v] != v)
        v = parents[v] = parents[parents[v]];
    return v;
}

/* Some variable of a deviation; NO_VARIABLE if it is a constant. */
static size_t any_variable(const struct deviations *d, const struct deviation *item)
{
    return item->count ? d->terms[item->first].variable : item->scale;
}

struct deviation_block *deviations_blocks(const struct deviations *d,
                                          const struct affine_reader *affine_reader,
                                          size_t *n_blocks)
{
    struct arena *arena = affine_reader->arena;
    size_t n = affine_reader->model->variables.count;
    size_t *parents = NEW(arena, size_t, n), *numbers = NEW(arena, size_t, n); /* from 1 */
    for (size_t v = 0; v < n; v++)
        parents[v] = v;
    for (const struct deviation *item = d->items; item < d->items + d->count; item++)
        for (size_t t = 0; t < item->count; t++) {
            size_t root = find_root(parents, item->scale != NO_VARIABLE ? item->scale
                                                                        : any_variable(d, item));
            parents[find_root(parents, d->terms[item->first + t].variable)] = root;
        }
    struct deviation_block *blocks = NEW(arena, struct deviation_block, n);
    *n_blocks = 0;
    for (size_t v = 0; v < n; v++) {
        const struct symbol *symbol = affine_reader->symbol_of[v];
        if (!d->priors[v] &&
            !(symbol && affine_reader_elements(affine_reader, symbol)->use.kind == USE_LOCATION))
            continue;
        size_t *number = &numbers[find_root(parents, v)];
        if (!*number)
            *number = ++*n_blocks;
        *PUSH(arena, blocks[*number - 1].variables, blocks[*number - 1].n_variables) = v;
    }
    for (size_t i = 0; i < d->count && *n_blocks; i++) {
        size_t v = any_variable(d, &d->items[i]);
        struct deviation_block *block =
            v == NO_VARIABLE ? blocks : &blocks[numbers[find_root(parents, v)] - 1];
        *PUSH(arena, block->deviations, block->n_deviations) = i;
    }
    return blocks;
}
