/* Priors on symmetric matrices, as chains: each element given those in earlier rows of the lower
 * triangle, and those before it in its own. */
#include "model/written/matrix.h"

/* The work grows as the fourth power of the first, and the fifth of the second. */
enum { MOST_CORRELATED = MOST_MULTI_NORMAL, MOST_WISHART = 12 };

enum symmetry symmetry_of(const struct statement *statement)
{
    const struct node *right = statement->kind == STATEMENT_TILDE ? statement->right : NULL;
    if (right && node_is(right, NODE_CALL, "lkj"))
        return SYMMETRY_CORRELATION;
    return right && (node_is(right, NODE_CALL, "wishart") ||
                     node_is(right, NODE_CALL, "inv_wishart"))
               ? SYMMETRY_COVARIANCE
               : SYMMETRY_NONE;
}

struct element_chain {
    struct written *written;
    const struct builder *b;
    struct part part; /* of the next element */
    struct bound_matrix values;
};

static bool add_next(struct element_chain *chain, struct recipe recipe)
{
    struct part part = chain->part;
    chain->part.slot++;
    part.is_relative = recipe.results[RESULT_FLOOR];
    return add_from_recipe(chain->written, part, &recipe);
}

static bool store(struct element_chain *chain, const struct node **node)
{
    size_t slot = graph_add_values(&chain->written->graph, 1);
    bool added = add_internal(chain->written, slot, 1, *node);
    *node = slots_leaf(chain->written, slot, 1);
    return added;
}

/* An element's place in the range that is left to it is a partial correlation, and under LKJ those
 * are independent betas (Lewandowski, Kurowicka and Joe 2009). */
static bool add_correlations(struct element_chain *chain, const struct node *eta)
{
    const struct builder *b = chain->b;
    size_t k = chain->values.n_rows;
    struct bound_matrix factor = bound_matrix_new(b, k, k);
    for (size_t i = 0; i < k; i++) {
        const struct node *left = build_number(b, 1); /* of the row's squared length */
        for (size_t j = 0; j < i; j++) {
            const struct node *centre =
                *bound_product(b, (struct bound_matrix){1, j, &ITEM(factor, i, 0)},
                               (struct bound_matrix){j, 1, &ITEM(factor, j, 0)})
                     .items;
            const struct node *reach = BUILD(b, "sqrt(a) * b", left, ITEM(factor, j, j)),
                              *shape = BUILD(b, "a + b", eta,
                                             build_number(b, correlation_share_shape(k, j, 0)));
            ITEM(factor, i, j) =
                BUILD(b, "(a - b) / c", ITEM(chain->values, i, j), centre, ITEM(factor, j, j));
            if (!add_next(chain,
                          (struct recipe){dist_find("beta"),
                                          1,
                                          {NULL, shape,
                                           shape, [RESULT_FLOOR] = BUILD(b, "a - b", centre, reach),
                                           BUILD(b, "a + b", centre, reach)}}) ||
                (k > 2 && !store(chain, &ITEM(factor, i, j))))
                return false;
            left = BUILD(b, "a - b^2", left, ITEM(factor, i, j));
        }
        ITEM(factor, i, i) = BUILD(b, "sqrt(a)", left);
        if (i && i + 1 < k && !store(chain, &ITEM(factor, i, i)))
            return false;
    }
    return true;
}

/* What the regression of member i on those before it explains of its variance. */
static const struct node *explained(const struct builder *b, struct bound_matrix x, size_t i,
                                    struct bound_matrix *slopes)
{
    struct bound_matrix row = {1, i, &ITEM(x, i, 0)};
    *slopes = bound_product(b, row, bound_inverse(b, bound_corner(b, x, i)));
    return *bound_product(b, *slopes, bound_transpose(b, row)).items;
}

/* By Bartlett's decomposition. Under a Wishart, the covariances with earlier members are normal and
 * the residual variance is a gamma. Under its inverse, they are a t and an inverse gamma. */
static bool add_covariances(struct element_chain *chain, bool is_inverse, const struct node *nu,
                            struct bound_matrix scale, size_t i)
{
    const struct builder *b = chain->b;
    struct bound_matrix slopes, earlier = bound_corner(b, chain->values, i), spread = earlier;
    const struct node *squares =
        BUILD(b, "a - b", ITEM(scale, i, i), explained(b, scale, i, &slopes));
    const struct node **means = bound_product(b, slopes, earlier).items;
    if (is_inverse)
        spread = bound_product(
            b, bound_product(b, earlier, bound_inverse(b, bound_corner(b, scale, i))), earlier);
    double lost = (double)(is_inverse ? scale.n_rows - 1 - i : i);
    const struct node *df = BUILD(b, "a - b", nu, build_number(b, lost));
    for (size_t j = 0; j < i; j++) {
        const struct node *value = ITEM(chain->values, i, j), *variance = ITEM(spread, j, j);
        struct recipe normal = {
            dist_find("normal"), 1, {NULL, means[j], BUILD(b, "sqrt(a * b)", squares, variance)}};
        struct recipe student = {
            dist_find("student_t"),
            1,
            {NULL, df, means[j], BUILD(b, "sqrt(a * b / c)", squares, variance, df)}};
        if (!add_next(chain, is_inverse ? student : normal))
            return false;
        if (is_inverse) {
            squares = BUILD(b, "a + (b - c)^2 / d", squares, value, means[j], variance);
            df = BUILD(b, "a + 1", df);
        }
        normal_condition(b, i, j, value, means, spread.items);
    }
    return add_next(chain,
                    (struct recipe){dist_find(is_inverse ? "inv_gamma" : "gamma"),
                                    1,
                                    {NULL, BUILD(b, "a / 2", df),
                                     BUILD(b, is_inverse ? "a / 2" : "0.5 / a", squares),
                                     [RESULT_FLOOR] = explained(b, chain->values, i, &slopes)}});
}

bool add_matrix_prior(struct written *written, const struct clause *clause)
{
    const struct statement *statement = clause->statement;
    const struct node *call = statement->right, *arguments[2], *shape;
    const struct block *block = block_of(written, clause->symbols);
    bool is_lkj = symmetry_of(statement) == SYMMETRY_CORRELATION;
    size_t k = block->n_rows, most = is_lkj ? MOST_CORRELATED : MOST_WISHART;
    if (clause->n_members > 1 || !k || k > most || statement->lower || statement->upper)
        return FAIL_AT(statement, written->status,
                       "%s is for one matrix, such as S[1:3, 1:3], of up to %zu rows, and is not "
                       "truncated",
                       call->text, most);
    struct element_chain chain = {
        written, &written->builder,
        .part = {PART_PARAMETER, .clause = clause, .block = block, .slot = block->slot}};
    double value, least = is_lkj ? 0 : (double)k - 1;
    struct bound_matrix scale;
    if (!node_arguments(call,
                        (const char *[]){is_lkj ? "eta" : "nu", is_lkj ? NULL : "Sigma", NULL},
                        2 - is_lkj, arguments, written->status) ||
        !(shape = bind_node(written, arguments[0], SINGLE)) ||
        !matrix_bind(written, block->symbol->left->children[0], SINGLE, &chain.values) ||
        (!is_lkj && !covariance_bind(written, arguments[1], SINGLE, k, &scale)))
        return false;
    if (bound_constant(shape, &value) && !(value > least))
        return FAIL_AT(arguments[0], written->status, "this must be above %g", least);
    for (size_t i = 0; !is_lkj && i < k; i++)
        if (!add_covariances(&chain, text_equal(call->text, "inv_wishart"), shape, scale, i))
            return false;
    return !is_lkj || add_correlations(&chain, shape);
}
