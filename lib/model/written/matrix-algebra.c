#include "model/written/matrix.h"

struct bound_matrix bound_matrix_new(const struct builder *b, size_t n_rows, size_t n_columns)
{
    struct bound_matrix x = {n_rows, n_columns,
                             NEW(b->arena, const struct node *, n_rows *n_columns)};
    const struct node *zero = build_number(b, 0);
    for (size_t e = 0; e < n_rows * n_columns; e++)
        x.items[e] = zero;
    return x;
}

struct bound_matrix bound_transpose(const struct builder *b, struct bound_matrix x)
{
    struct bound_matrix y = bound_matrix_new(b, x.n_columns, x.n_rows);
    for (size_t i = 0; i < x.n_rows; i++)
        for (size_t j = 0; j < x.n_columns; j++)
            ITEM(y, j, i) = ITEM(x, i, j);
    return y;
}

struct bound_matrix bound_corner(const struct builder *b, struct bound_matrix x, size_t size)
{
    struct bound_matrix y = bound_matrix_new(b, size, size);
    for (size_t i = 0; i < size; i++)
        for (size_t j = 0; j < size; j++)
            ITEM(y, i, j) = ITEM(x, i, j);
    return y;
}

static bool is_zero(const struct node *node)
{
    return node->binding && node->binding->kind == BINDING_CONSTANT && node->binding->value == 0;
}

/* Of the first n of x, and of y with a stride. */
static const struct node *dot(const struct builder *b, size_t n, const struct node **x,
                              const struct node **y, size_t stride)
{
    const struct node **terms = NEW(b->arena, const struct node *, n);
    size_t count = 0;
    for (size_t k = 0; k < n; k++)
        if (!is_zero(x[k]) && !is_zero(y[k * stride]))
            terms[count++] = node_new(b->arena, NODE_OPERATOR, "*", 2,
                                      (const struct node *[]){x[k], y[k * stride]}, b->place);
    return build_shared(b, build_sum(b, count, terms));
}

struct bound_matrix bound_product(const struct builder *b, struct bound_matrix x,
                                  struct bound_matrix y)
{
    struct bound_matrix z = bound_matrix_new(b, x.n_rows, y.n_columns);
    for (size_t i = 0; i < z.n_rows; i++)
        for (size_t j = 0; j < z.n_columns; j++)
            ITEM(z, i, j) = dot(b, x.n_columns, &ITEM(x, i, 0), &ITEM(y, 0, j), y.n_columns);
    return z;
}

struct bound_matrix bound_cholesky(const struct builder *b, struct bound_matrix x)
{
    struct bound_matrix l = bound_matrix_new(b, x.n_rows, x.n_rows);
    for (size_t i = 0; i < x.n_rows; i++)
        for (size_t j = 0; j <= i; j++)
            ITEM(l, i, j) = BUILD(b, j < i ? "(a - b) / c" : "sqrt(a - b)", ITEM(x, i, j),
                                  dot(b, j, &ITEM(l, i, 0), &ITEM(l, j, 0), 1), ITEM(l, j, j));
    return l;
}

struct bound_matrix bound_inverse(const struct builder *b, struct bound_matrix x)
{
    struct bound_matrix l = bound_cholesky(b, x), y = bound_matrix_new(b, x.n_rows, x.n_rows);
    for (size_t i = 0; i < x.n_rows; i++)
        for (size_t j = 0; j <= i; j++)
            ITEM(y, i, j) = BUILD(b, j < i ? "-b / a" : "1 / a", ITEM(l, i, i),
                                  dot(b, i, &ITEM(l, i, 0), &ITEM(y, 0, j), y.n_columns));
    return bound_product(b, bound_transpose(b, y), y);
}
