#include "sides.h"

#include "num/linalg.h"
#include "num/vector.h"

static const char *const columns[] = {"x=-1.2,0.4,0.9,-0.3,1.5,0.1",
                                      "s=0.5,1,2,1.5,0.7,1.1",
                                      "g=a,b,c,a,b,c",
                                      "rival=b,c,a,c,a,b",
                                      "h=p,q,q,p,q,q",
                                      "w=1,2,0.5,1,2,0.5",
                                      "n=5,4,6,3,7,4",
                                      "y=0.7,2.1,0.2,1.3,3.4,0.9",
                                      "k=0,2,5,1,3,0",
                                      "p=0.2,0.5,0.9,0.3,0.6,0.1",
                                      "z=0,1,1,0,1,0",
                                      "c=1,3,2,1,3,2",
                                      "t=1,2,3,4,5,6",
                                      "x_before=0,-1.2,0.4,0.9,-0.3,1.5",
                                      "y_before=0,0.7,2.1,0.2,1.3,3.4"};

struct side side_new(struct trial *t, const char *text, struct model_request request)
{
    struct table *table = table_from_values(
        &(struct strings){LENGTH(columns), (const char **)columns}, NULL, &t->status);
    request.table = table;
    bool parsed = parse_statements(t->arena, NULL, text, NULL, &request.statements, &t->status);
    request.n_own = request.statements.count;
    const struct model *model = parsed ? model_new(t->arena, &request, &t->status) : NULL;
    table_free(table);
    return (struct side){model,
                         model ? model->target.workspace_new(model->target.model, t->arena) : NULL};
}

const double *row_across(struct trial *t, struct side from, const double *x, struct side to)
{
    const struct strings *names = &to.model->variables;
    double *own = NEW(t->arena, double, from.model->variables.count),
           *row = NEW(t->arena, double, names->count);
    from.model->methods->complete(from.workspace, x, &t->random, own);
    for (size_t v = 0; v < names->count; v++) {
        ptrdiff_t found = strings_find(&from.model->variables, names->items[v]);
        row[v] = found < 0 ? NAN : own[found];
    }
    return row;
}

double *point_across(struct trial *t, struct side from, const double *x, struct side to)
{
    double *point = arena_vector(t->arena, to.model->target.dimension);
    to.model->methods->locate(to.workspace, row_across(t, from, x, to), point, &t->status);
    return point;
}

/* The other side's log density, in this side's coordinates. */
static double density_across(struct trial *t, struct side from, const double *x, struct side to)
{
    const double step = 1e-4;
    size_t d = from.model->target.dimension;
    double *slopes = arena_vector(t->arena, d * d), *square = arena_vector(t->arena, d * d);
    for (size_t i = 0; i < 2 * d; i++) {
        double *moved = COPY(t->arena, double, x, d), sign = i % 2 ? 1 : -1;
        moved[i / 2] += sign * step;
        vector_axpy(d, sign / (2 * step), point_across(t, from, moved, to), slopes + i / 2 * d);
    }
    matrix_multiply_transposed(d, d, d, slopes, slopes, square);
    double sum = matrix_cholesky(d, square) ? 0 : NAN;
    for (size_t i = 0; i < d; i++)
        sum += log(square[i * d + i]);
    return sum + to.model->target.log_density(to.workspace, point_across(t, from, x, to), slopes);
}

double *scattered_point(struct trial *t, const struct target *target)
{
    double *x = arena_vector(t->arena, target->dimension);
    target_scatter(target, 0.5, &t->random, x);
    return x;
}

void expect_same_target(struct trial *t, struct side from, struct side to)
{
    const double step = 1e-3;
    const struct target *target = &from.model->target;
    size_t d = target->dimension;
    double *x = scattered_point(t, target), *gradient = arena_vector(t->arena, d);
    EXPECT_NEAR(t, target->log_density(from.workspace, x, gradient), density_across(t, from, x, to),
                1e-6);
    for (size_t i = 0; i < d; i++) {
        x[i] += step;
        double above = density_across(t, from, x, to);
        x[i] -= 2 * step;
        EXPECT_NEAR(t, gradient[i], (above - density_across(t, from, x, to)) / (2 * step),
                    1e-4 * (1 + fabs(gradient[i])));
        x[i] += step;
    }
}
