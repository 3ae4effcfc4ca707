/* From expressions to matrices. */
#include "model/written/matrix.h"

#include "formula/parts.h"
#include "io/number.h"
#include "lang/constant.h"
#include "num/linalg.h"

enum { MOST_MULTIPLICATIONS = 200000 }; /* in one product or factorisation */

enum matrix_function { COVARIANCE, DIAG, TRANSPOSE, CHOL, INVERSE, FROM_FILE };

static const char *const function_names[] = {"covariance", "diag",    "t",
                                             "chol",       "inverse", "matrix"};

static ptrdiff_t function_number(const struct node *node)
{
    const struct strings names = {LENGTH(function_names), (const char **)function_names};
    return node->kind == NODE_CALL ? strings_find(&names, node->text) : -1;
}

bool is_matrix_call(const struct node *node)
{
    return function_number(node) >= 0;
}

static const struct block *named_block(const struct written *written, const struct node *node)
{
    const struct symbol *symbol =
        node->kind == NODE_NAME ? symbol_table_find(written->symbol_table, node) : NULL;
    return symbol ? block_of(written, symbol) : NULL;
}

bool is_matrix(const struct written *written, const struct node *node)
{
    const struct block *block = named_block(written, node);
    if (block)
        return block->n_rows || block->stands_for_matrix;
    if (is_product(node))
        return is_matrix(written, node->children[0]) && is_matrix(written, node->children[1]);
    if (node->kind == NODE_VECTOR)
        return node->children[0]->kind == NODE_VECTOR;
    bool found = is_matrix_call(node);
    for (size_t i = 0; !found && function_of(node) && i < node->n_children; i++)
        found = is_matrix(written, node->children[i]);
    return found;
}

bool varies_by_row(const struct written *written, const struct node *node)
{
    const struct symbol *symbol = symbol_table_find(written->symbol_table, node);
    if (symbol)
        return block_of(written, symbol)->varies_by_row ||
               (symbol->shape == SHAPE_INDEXED && node->kind == NODE_INDEX) ||
               symbol_table_is_choice(written->symbol_table, node);
    bool varies = is_lag(node) || is_solution(node) || frame_varies(written->frame, node);
    for (size_t i = 0; !varies && !reduction_find(node, NULL) && i < node->n_children; i++)
        varies = varies_by_row(written, node->children[i]);
    return varies;
}

size_t product_length(struct written *written, const struct node *product)
{
    bool left = is_matrix(written, product->children[0]);
    struct bound_matrix matrix;
    if (left == is_matrix(written, product->children[1]))
        return 0;
    bool read_rows = written->read_rows,
         bound = matrix_bind(written, product->children[!left], extent_of_rows(written), &matrix);
    written->read_rows = read_rows;
    return !bound ? 0 : left ? matrix.n_rows : matrix.n_columns;
}

/* Or NONE on the diagonal of correlations. */
static size_t element_of(const struct block *block, size_t i, size_t j)
{
    size_t high = MAX(i, j), low = MIN(i, j);
    if (block->symmetry == SYMMETRY_CORRELATION)
        return i == j ? NONE : high * (high - 1) / 2 + low;
    return block->symmetry ? high * (high + 1) / 2 + low : i * block->n_columns + j;
}

static struct bound_matrix bind_block(struct written *written, const struct block *block)
{
    struct bound_matrix x = bound_matrix_new(&written->builder, block->n_rows, block->n_columns);
    for (size_t i = 0; i < x.n_rows; i++)
        for (size_t j = 0; j < x.n_columns; j++)
            ITEM(x, i, j) = element_of(block, i, j) == NONE
                                ? build_number(&written->builder, 1)
                                : bind_element(written, block, element_of(block, i, j));
    return x;
}

static bool bind_rows(struct written *written, const struct node *node, struct extent extent,
                      struct bound_matrix *x)
{
    *x = bound_matrix_new(&written->builder, node->n_children, node->children[0]->n_children);
    for (size_t i = 0; i < x->n_rows; i++) {
        const struct node **row = vector_bind(written, node->children[i], extent, x->n_columns);
        if (!row)
            return false;
        for (size_t j = 0; j < x->n_columns; j++)
            ITEM(*x, i, j) = row[j];
    }
    return true;
}

static bool bind_product(struct written *written, const struct node *node, struct extent extent,
                         struct bound_matrix *z);

static bool bind_as_row(struct written *written, const struct node *node, struct extent extent,
                        struct bound_matrix *x)
{
    if (is_product(node) && !is_matrix(written, node)) {
        bool bound = bind_product(written, node, extent, x);
        *x = (struct bound_matrix){1, bound ? x->n_rows * x->n_columns : 0, x->items};
        return bound;
    }
    size_t length = is_matrix(written, node) ? 0 : vector_length(written, node, extent);
    if (!length)
        return FAIL_AT(node, written->status, "expected a vector, such as b or [x1, x2]");
    *x = (struct bound_matrix){1, length, vector_bind(written, node, extent, length)};
    return x->items;
}

static bool check_size(struct written *written, const struct node *node, size_t multiplications)
{
    return multiplications <= MOST_MULTIPLICATIONS ||
           FAIL_AT(node, written->status, "this takes more than the limit of %d multiplications",
                   MOST_MULTIPLICATIONS);
}

/* A vector is a row on the left, and a column on the right. */
static bool bind_product(struct written *written, const struct node *node, struct extent extent,
                         struct bound_matrix *z)
{
    struct bound_matrix sides[2] = {{0}};
    for (size_t k = 0; k < 2; k++)
        if (!(is_matrix(written, node->children[k]) ? matrix_bind : bind_as_row)(
                written, node->children[k], extent, &sides[k]))
            return false;
    if (!is_matrix(written, node->children[1]))
        sides[1] = bound_transpose(&written->builder, sides[1]);
    if (sides[0].n_columns != sides[1].n_rows)
        return FAIL_AT(node, written->status, "%zu x %zu cannot be multiplied by %zu x %zu",
                       sides[0].n_rows, sides[0].n_columns, sides[1].n_rows, sides[1].n_columns);
    if (!check_size(written, node, sides[0].n_rows * sides[1].n_rows * sides[1].n_columns))
        return false;
    *z = bound_product(&written->builder, sides[0], sides[1]);
    return true;
}

static bool bind_file(struct written *written, const struct node *name, struct bound_matrix *x)
{
    struct second_table table;
    if (!second_table_read(written->frame, name, SIZE_MAX, false, &table) ||
        !check_size(written, name, table.n_rows * table.n_columns))
        return false;
    *x = bound_matrix_new(&written->builder, table.n_rows, table.n_columns);
    for (size_t e = 0; e < table.n_rows * table.n_columns; e++) {
        double value;
        if (!number_parse(table.cells[e], &value))
            return FAIL_AT(name, written->status, "row %zu has '%s', and a matrix has only numbers",
                           e / table.n_columns + 1, table.cells[e]);
        x->items[e] = build_number(&written->builder, value);
    }
    return true;
}

/* The sds may be one number. */
static bool bind_scaled(struct written *written, const struct node *call, struct extent extent,
                        struct bound_matrix *x)
{
    const struct node **sds;
    if (!covariance_bind(written, call->children[1], extent, 0, x) ||
        !(sds = vector_bind(written, call->children[0], extent, x->n_rows)))
        return false;
    for (size_t i = 0; i < x->n_rows; i++)
        for (size_t j = 0; j < x->n_rows; j++)
            ITEM(*x, i, j) = BUILD(&written->builder, "a * b * c", sds[i], sds[j], ITEM(*x, i, j));
    return true;
}

static bool bind_call(struct written *written, const struct node *call, struct extent extent,
                      struct bound_matrix *x)
{
    const struct builder *b = &written->builder;
    enum matrix_function function = (enum matrix_function)function_number(call);
    if (call->n_children != 1U + (function == COVARIANCE))
        return FAIL_AT(call, written->status, "%s() takes %s", call->text,
                       function == COVARIANCE ? "sds and a matrix of correlations"
                                              : "one argument");
    const struct node *argument = call->children[0];
    struct bound_matrix y = {0};
    if (function == COVARIANCE || function == FROM_FILE)
        return function == COVARIANCE ? bind_scaled(written, call, extent, x)
                                      : bind_file(written, argument, x);
    if (function == DIAG ? !bind_as_row(written, argument, extent, &y) ||
                               !check_size(written, call, y.n_columns * y.n_columns)
        : function == TRANSPOSE ? !matrix_bind(written, argument, extent, &y)
                                : !covariance_bind(written, argument, extent, 0, &y) ||
                                      !check_size(written, call, y.n_rows * y.n_rows * y.n_rows))
        return false;
    *x = function == DIAG        ? bound_matrix_new(b, y.n_columns, y.n_columns)
         : function == TRANSPOSE ? bound_transpose(b, y)
         : function == CHOL      ? bound_cholesky(b, y)
                                 : bound_inverse(b, y);
    for (size_t i = 0; function == DIAG && i < y.n_columns; i++)
        ITEM(*x, i, i) = y.items[i];
    return true;
}

/* Any function goes element by element, and a number beside a matrix stands for all. */
static bool bind_elementwise(struct written *written, const struct node *node, struct extent extent,
                             struct bound_matrix *x)
{
    struct bound_matrix *sides = NEW(written->arena, struct bound_matrix, node->n_children);
    const struct node **numbers = NEW(written->arena, const struct node *, node->n_children);
    *x = (struct bound_matrix){0};
    for (size_t k = 0; k < node->n_children; k++) {
        const struct node *child = node->children[k];
        if (!is_matrix(written, child) && vector_length(written, child, extent_of_rows(written)))
            return FAIL_AT(child, written->status,
                           "a vector and a matrix go together only by %%*%%");
        if (!is_matrix(written, child) ? !(numbers[k] = bind_node(written, child, extent))
            : x->items
                ? !matrix_bind_sized(written, child, extent, x->n_rows, x->n_columns, &sides[k])
                : !matrix_bind(written, child, extent, &sides[k]))
            return false;
        *x = sides[k].items ? sides[k] : *x;
    }
    for (size_t e = 0; e < x->n_rows * x->n_columns; e++) {
        for (size_t k = 0; k < node->n_children; k++)
            numbers[k] = sides[k].items ? sides[k].items[e] : numbers[k];
        x->items[e] =
            build_shared(&written->builder, node_new(written->arena, node->kind, node->text,
                                                     node->n_children, numbers, node->place));
    }
    return true;
}

bool matrix_bind(struct written *written, const struct node *node, struct extent extent,
                 struct bound_matrix *matrix)
{
    const struct block *block = named_block(written, node);
    extent = extent_at(extent, NO_ELEMENT, 0);
    if (!is_matrix(written, node))
        return FAIL_AT(node, written->status, "expected a matrix, such as [[1, 0], [0, 1]]");
    if (++written->n_matrices > MOST_MULTIPLICATIONS) /* a definition is bound at each use */
        return FAIL_AT(node, written->status, "the model has more than the limit of %d matrices",
                       MOST_MULTIPLICATIONS);
    if (block && block->n_rows)
        *matrix = bind_block(written, block);
    if (block)
        return block->n_rows || matrix_bind(written, block->definition, extent, matrix);
    return (is_product(node)            ? bind_product
            : node->kind == NODE_VECTOR ? bind_rows
            : is_matrix_call(node)      ? bind_call
                                        : bind_elementwise)(written, node, extent, matrix);
}

bool matrix_bind_sized(struct written *written, const struct node *node, struct extent extent,
                       size_t n_rows, size_t n_columns, struct bound_matrix *matrix)
{
    return matrix_bind(written, node, extent, matrix) &&
           ((matrix->n_rows == n_rows && matrix->n_columns == n_columns) ||
            FAIL_AT(node, written->status, "this is %zu x %zu, where %zu x %zu is wanted",
                    matrix->n_rows, matrix->n_columns, n_rows, n_columns));
}

bool covariance_bind(struct written *written, const struct node *node, struct extent extent,
                     size_t k, struct bound_matrix *matrix)
{
    bool valid = is_matrix(written, node);
    if (valid && !matrix_bind(written, node, extent, matrix))
        return false;
    k = k || !valid ? k : matrix->n_rows;
    valid = valid && matrix->n_rows == k && matrix->n_columns == k;
    double *numbers = NEW(written->arena, double, k *k), above;
    size_t n_known = k; /* of the leading rows */
    for (size_t i = 0; valid && i < k; i++) {
        for (size_t j = 0; j <= i; j++) {
            double *below = &numbers[i * k + j];
            bool known = bound_constant(ITEM(*matrix, i, j), below);
            valid &= known == bound_constant(ITEM(*matrix, j, i), &above) &&
                     (!known || fabs(*below - above) <= 1e-10 * fabs(above));
            n_known = known ? n_known : MIN(n_known, i);
        }
    }
    if (!valid)
        return k ? FAIL_AT(node, written->status, "wanted a symmetric %zu x %zu matrix", k, k)
                 : FAIL_AT(node, written->status, "wanted a symmetric matrix");
    for (size_t e = 0; e < n_known * n_known; e++)
        numbers[e] = numbers[e / n_known * k + e % n_known];
    return matrix_cholesky(n_known, numbers) ||
           FAIL_AT(node, written->status, "a covariance must be positive definite");
}

static const struct node *bind_item(struct written *written, const struct node *node,
                                    struct extent extent)
{
    const struct scope *scope = &written->frame->scope;
    struct bound_matrix x;
    size_t i, j;
    bool bound = (node->n_children == 3 ||
                  FAIL_AT(node, written->status, "expected a row and a column, as in B[1, 2]")) &&
                 matrix_bind(written, node->children[0], extent, &x) &&
                 constant_count(node->children[1], scope, 1, x.n_rows, &i, written->status) &&
                 constant_count(node->children[2], scope, 1, x.n_columns, &j, written->status);
    return bound ? ITEM(x, i - 1, j - 1) : NULL;
}

const struct node *bind_from_matrix(struct written *written, const struct node *node,
                                    struct extent extent)
{
    if (!is_product(node))
        return bind_item(written, node, extent);
    struct bound_matrix x;
    if (!bind_product(written, node, extent_at(extent, NO_ELEMENT, 0), &x))
        return NULL;
    size_t count = x.n_rows * x.n_columns,
           wanted = extent.element == NO_ELEMENT ? 1 : extent.length;
    if (count == 1 || (count == wanted && MIN(x.n_rows, x.n_columns) == 1))
        return x.items[count == 1 ? 0 : extent.element];
    place_fail(&node->place, written->status, "this has %zu x %zu values, where %zu %s wanted",
               x.n_rows, x.n_columns, wanted, wanted == 1 ? "is" : "are");
    return NULL;
}
