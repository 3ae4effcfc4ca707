/* Small matrices in a written-out model. Each element is an expression of its own, so the planner
 * sees through products as it does through sums. Private to model/written. */
#ifndef MODEL_WRITTEN_MATRIX_H
#define MODEL_WRITTEN_MATRIX_H

#include "model/written/parts.h"

struct bound_matrix {
    size_t n_rows, n_columns;
    const struct node **items; /* by rows */
};

#define ITEM(matrix, i, j) ((matrix).items[(i) * (matrix).n_columns + (j)])

/* matrix-algebra.c. A new one is all zeros. The last two read only a lower triangle. */
struct bound_matrix bound_matrix_new(const struct builder *b, size_t n_rows, size_t n_columns);
struct bound_matrix bound_transpose(const struct builder *b, struct bound_matrix x);
struct bound_matrix bound_product(const struct builder *b, struct bound_matrix x,
                                  struct bound_matrix y);
struct bound_matrix bound_corner(const struct builder *b, struct bound_matrix x, size_t size);
struct bound_matrix bound_cholesky(const struct builder *b, struct bound_matrix x);
struct bound_matrix bound_inverse(const struct builder *b, struct bound_matrix x);

/* matrix.c. These go by the text, and by the blocks that it names. */
static inline bool is_product(const struct node *node)
{
    return node_is(node, NODE_OPERATOR, "%*%");
}

bool is_matrix_call(const struct node *node);
bool is_matrix(const struct written *written, const struct node *node);
bool varies_by_row(const struct written *written, const struct node *node);

/* The length of a product that is a vector, or else 0. */
size_t product_length(struct written *written, const struct node *product);

bool matrix_bind(struct written *written, const struct node *node, struct extent extent,
                 struct bound_matrix *matrix);
bool matrix_bind_sized(struct written *written, const struct node *node, struct extent extent,
                       size_t n_rows, size_t n_columns, struct bound_matrix *matrix);

/* What of it is constant must be symmetric and positive definite. */
bool covariance_bind(struct written *written, const struct node *node, struct extent extent,
                     size_t k, struct bound_matrix *matrix);

/* For bind_node: an element of a matrix, or a product that is a number or a vector. */
const struct node *bind_from_matrix(struct written *written, const struct node *node,
                                    struct extent extent);

/* matrix-prior.c: lkj(), wishart() and inv_wishart(). The first is SYMMETRY_NONE for any other. */
enum symmetry symmetry_of(const struct statement *statement);
bool add_matrix_prior(struct written *written, const struct clause *clause);

#endif
