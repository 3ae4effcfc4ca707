/* With the covariance K = L L', the values are f = L a, where a is standard normal. Under the
 * pseudo-likelihood, of precision W and pull b, a would have precision I + L' W L = R R' and mean
 * R'^-1 e, where e = R^-1 L' b. So the coordinates are z = R' a - e. */
#include "graph/ops/gp.h"

#include "base/hash.h"
#include "num/blas.h"
#include "num/linalg.h"
#include "num/special.h"
#include "num/vector.h"

/* Added to each variance, as a share of it. A smooth kernel is otherwise singular in doubles. */
static const double JITTER = 1e-9;

struct gp_room {
    size_t n;
    double *l, *r, *informed, *adjoint, *product; /* matrices; the third is L' W L */
    double *a, *c, *e, *q, *p, *pulled;           /* c = L' b */
    double *in_logs;
};

static void *state_new(const struct op *op, struct graph_state *state, struct arena *arena)
{
    (void)state;
    const struct latent_gp *gp = op->detail;
    size_t n = op->field_size;
    struct gp_room *room = NEW(arena, struct gp_room, 1);
    double **matrices[] = {&room->l, &room->r, &room->informed, &room->adjoint, &room->product},
           **vectors[] = {&room->a, &room->c, &room->e, &room->q, &room->p, &room->pulled};
    for (size_t k = 0; k < (op->coordinates ? LENGTH(matrices) : 1); k++)
        *matrices[k] = arena_vector(arena, n * n);
    for (size_t k = 0; k < LENGTH(vectors); k++)
        *vectors[k] = arena_vector(arena, n);
    room->n = n;
    room->in_logs = arena_vector(arena, gp->kernel.n_parameters);
    return room;
}

static struct covariance_function covariance_of(const struct op *op, const double *values)
{
    const struct latent_gp *gp = op->detail;
    return (struct covariance_function){&gp->kernel, values + gp->parameters, gp->points,
                                        op->field_size};
}

static bool factor_prior(const struct op *op, const struct graph_state *state)
{
    const struct gp_room *room = op_state(op, state);
    struct covariance_function covariance = covariance_of(op, state->values);
    for (size_t i = 0, n = room->n; i < n; i++) {
        covariance_column(&covariance, i, 0, i + 1, room->l + i * n);
        room->l[i * n + i] *= 1 + JITTER;
    }
    return blas_cholesky(room->n, room->l);
}

/* y = L x, and y = L' x. */
static void times_lower(const struct gp_room *room, const double *x, double *y)
{
    matrix_multiply_transposed(1, room->n, room->n, x, room->l, y);
}

static void times_upper(const struct gp_room *room, const double *x, double *y)
{
    matrix_multiply(1, room->n, room->n, x, room->l, y);
}

static bool factor_both(const struct op *op, const struct graph_state *state)
{
    const struct gp_room *room = op_state(op, state);
    const double *precisions = state->values + op->pseudo_likelihood_slot;
    size_t n = room->n;
    if (!factor_prior(op, state))
        return false;
    blas_multiply(AS_IS, AS_IS, n, n, n, 1, precisions, n, room->l, n, 0, room->product, n);
    blas_multiply(TRANSPOSED, AS_IS, n, n, n, 1, room->l, n, room->product, n, 0, room->informed,
                  n);
    for (size_t i = 0; i < n; i++) {
        vector_copy(i + 1, room->informed + i * n, room->r + i * n);
        room->r[i * n + i] += 1;
    }
    if (!blas_cholesky(n, room->r))
        return false;
    times_upper(room, precisions + n * n, room->c);
    vector_copy(n, room->c, room->e);
    matrix_solve_lower(n, room->r, room->e);
    return true;
}

static bool set(const struct op *op, struct graph_state *state)
{
    const struct gp_room *room = op_state(op, state);
    if (op == state->ignored || !op->coordinates)
        return true;
    if (!factor_both(op, state))
        return false;
    vector_add_scaled(room->n, room->e, 1, state->values + op->z, room->a);
    matrix_solve_lower_transposed(room->n, room->r, room->a);
    times_lower(room, room->a, state->values + op->first);
    return true;
}

/* Of a, and of the factor that it was multiplied by. */
static double standard_density(size_t n, const double *a, const double *factor)
{
    double sum = -vector_dot(n, a, a) / 2 - (double)n * LOG_SQRT_2PI;
    for (size_t i = 0; i < n; i++)
        sum -= log(factor[i * n + i]);
    return sum;
}

/* From the lower triangle of F' times the partials in a Cholesky factor F, to twice the partials in
 * F F', as a symmetric matrix (Murray 2016, arXiv 1602.07527). */
static void pull_back_cholesky(size_t n, const double *factor, double *matrix)
{
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < i; j++)
            matrix[j * n + i] = matrix[i * n + j];
    blas_solve(TRANSPOSED, n, factor, n, matrix, n);
    blas_solve_columns(TRANSPOSED, n, factor, n, matrix, n);
}

/* Leaves twice the partials in K in the product. */
static void pull_back_factors(const struct gp_room *room, const double *z)
{
    size_t n = room->n;
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j <= i; j++)
            room->adjoint[i * n + j] =
                -(room->e[i] + z[i]) * room->q[j] - room->q[i] * room->e[j] - (i == j);
    pull_back_cholesky(n, room->r, room->adjoint);
    blas_multiply(AS_IS, AS_IS, n, n, n, 1, room->informed, n, room->adjoint, n, 0, room->product,
                  n);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j <= i; j++)
            room->product[i * n + j] += room->pulled[i] * room->a[j] + room->c[i] * room->p[j];
    pull_back_cholesky(n, room->l, room->product);
}

static void pull_back_kernel(const struct op *op, struct graph_state *state)
{
    const struct latent_gp *gp = op->detail;
    const struct gp_room *room = op_state(op, state);
    struct covariance_function covariance = covariance_of(op, state->values);
    vector_fill(gp->kernel.n_parameters, 0, room->in_logs);
    for (size_t i = 0, n = room->n; i < n; i++) {
        room->product[i * n + i] *= (1 + JITTER) / 2;
        covariance_column_backward(&covariance, i, 0, i + 1, room->product + i * n, room->in_logs);
    }
    for (size_t k = 0; k < gp->kernel.n_parameters; k++)
        state->partials[gp->parameters + k] += room->in_logs[k] / covariance.parameters[k];
}

static double score(const struct op *op, struct graph_state *state)
{
    const struct gp_room *room = op_state(op, state);
    size_t n = room->n;
    if (op == state->ignored)
        return 0;
    if (!state->batch.value_only) {
        times_upper(room, state->partials + op->first, room->pulled);
        vector_add_scaled(n, room->pulled, -1, room->a, room->q);
        matrix_solve_lower(n, room->r, room->q);
        vector_copy(n, room->q, state->partials + op->z);
        vector_copy(n, room->q, room->p);
        matrix_solve_lower_transposed(n, room->r, room->p);
        pull_back_factors(room, state->values + op->z);
        pull_back_kernel(op, state);
    }
    return standard_density(n, room->a, room->r);
}

static void whiten(const struct op *op, const struct graph_state *state)
{
    const struct gp_room *room = op_state(op, state);
    vector_copy(room->n, state->values + op->first, room->a);
    matrix_solve_lower(room->n, room->l, room->a);
}

static bool locate(const struct op *op, struct graph_state *state)
{
    const struct gp_room *room = op_state(op, state);
    double *z = state->values + op->z;
    if (!factor_both(op, state))
        return false;
    whiten(op, state);
    matrix_multiply(1, room->n, room->n, room->a, room->r, z);
    vector_axpy(room->n, -1, room->e, z);
    return true;
}

static bool draw(const struct op *op, struct graph_state *state, const double *given)
{
    const struct gp_room *room = op_state(op, state);
    bool drawn = factor_prior(op, state);
    random_normals(state->random, room->n, room->a);
    times_lower(room, room->a, state->values + op->first);
    op_impose(op, given, state->values);
    return drawn;
}

/* The fit's points come first, so their part of `a` is as it was. */
static size_t renew(const struct op *op, struct graph_state *state, struct fresh fresh)
{
    const struct gp_room *room = op_state(op, state);
    size_t n = room->n, n_fitted = ((const struct latent_gp *)op->detail)->n_fitted;
    if (n == n_fitted)
        return 0;
    bool factored = factor_prior(op, state);
    whiten(op, state);
    struct random random = random_stream(hash_text(fresh.key ? *fresh.key : 0, op->name), 0);
    for (size_t i = n_fitted; i < n; i++) {
        room->a[i] = fresh.key      ? random_normal(&random)
                     : fresh.scores ? fresh.scores[i - n_fitted]
                                    : 0;
        state->values[op->first + i] = factored ? vector_dot(i + 1, room->l + i * n, room->a) : NAN;
    }
    return n - n_fitted;
}

static double log_prior(const struct op *op, struct graph_state *state, double *parts)
{
    const struct gp_room *room = op_state(op, state);
    if (!factor_prior(op, state))
        return -INFINITY;
    whiten(op, state);
    return add_to_part(parts, op->statement, standard_density(room->n, room->a, room->l));
}

const struct op_type gp_op = {
    state_new, set, score, .locate = locate, .draw = draw, .renew = renew, .log_prior = log_prior};
