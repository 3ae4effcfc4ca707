/* Models rebuilt from their descriptions: one distribution serves the fit and every prediction. */
#include "models.h"

#include "flow/predictions.h"
#include "num/kalman.h"
#include "num/linalg.h"
#include "num/vector.h"

#include <string.h>

struct rebuilt {
    struct simulation simulation;
    struct model *plain, *model;
    struct stored_fit stored_fit;
    void *workspace;
    size_t n;
};

static void *workspace_of(struct trial *t, const struct model *model)
{
    return model->target.workspace_new(model->target.model, t->arena);
}

static double *evaluate(struct trial *t, const struct model *model, void *workspace,
                        enum quantity quantity)
{
    size_t n = model->observations.n_rows;
    double *out = NEW(t->arena, double, n *model_width(model, quantity));
    model->methods->evaluate(workspace, quantity, 0, n, &t->random, out);
    return out;
}

/* The plain target keeps a coordinate for the residual at each missing time, so let there be none.
 */
static void close_gaps(struct trial *t, struct table *table)
{
    double *times = NEW(t->arena, double, table->n_rows),
           *series = NEW(t->arena, double, table->n_rows);
    for (size_t i = 0; i < table->n_rows; i++) {
        times[i] = (double)(i * 7 % table->n_rows);
        series[i] = floor(times[i] / 12);
    }
    table_set_numbers(table, "time", times);
    table_set_numbers(table, "g", series);
}

static bool rebuild(struct trial *t, const struct example *example, struct rebuilt *r)
{
    if (!simulation_start(t, example, &r->simulation))
        return false;
    simulation_draw(t, &r->simulation);
    if (r->simulation.prior->observations.dependent)
        close_gaps(t, r->simulation.table);
    r->plain = simulation_model(t, t->arena, &r->simulation, PLAN_PLAIN);
    if (!r->plain)
        return false;
    r->stored_fit = (struct stored_fit){
        .arena = t->arena, .header = &r->plain->description, .table = r->simulation.table};
    r->model = stored_fit_model(&r->stored_fit, &t->status);
    r->workspace = r->model ? workspace_of(t, r->model) : NULL;
    r->n = r->simulation.table->n_rows;
    return r->model;
}

static void for_each_example(struct trial *t, void (*check)(struct trial *t, struct rebuilt *r,
                                                            const double *x, const double *row))
{
    for (const struct example *example = examples; example->text; example++) {
        struct rebuilt r;
        REQUIRE(t, rebuild(t, example, &r));
        const struct target *target = &r.plain->target;
        double *x = COPY(t->arena, double, target->centre, target->dimension);
        double *row = NEW(t->arena, double, r.plain->variables.count);
        void *workspace = workspace_of(t, r.plain);
        /* The centre is a joint mode, where a scale may have all but vanished. */
        if (!r.plain->observations.dependent)
            EXPECT(t, r.plain->methods->locate(workspace, r.simulation.truth, x, &t->status));
        r.plain->methods->complete(workspace, x, &t->random, row);
        r.model->methods->load(r.workspace, row, 1);
        check(t, &r, x, row);
        stored_fit_close(&r.stored_fit);
    }
}

/* The plain target's density, less the log Jacobian of its coordinates. */
static double plain_density(struct trial *t, const struct model *plain, const double *x)
{
    const double step = 1e-5;
    struct plan_state *work = workspace_of(t, plain);
    const double *values = work->state.values;
    size_t d = plain->target.dimension;
    double *moved = COPY(t->arena, double, x, d), density = 0;
    EACH_OP(op, plain->plan->graph) {
        for (size_t i = 0, k = op->coordinate; op->type->place && i < op->count; i++, k++) {
            double rise = 0;
            for (int side = -1; side <= 1; side += 2) {
                moved[k] = x[k] + side * step;
                plan_set(work, moved, NULL);
                rise += side * values[op->first + i];
            }
            moved[k] = x[k];
            density -= log(fabs(rise) / (2 * step));
        }
    }
    density += plain->target.log_density(work, x, moved);
    EACH_OP(op, plain->plan->graph) {
        if (op->type == &coefficients_op)
            density -=
                latent_gaussian_unwhiten(work->latent, values + op->z, NULL, work->state.values);
        else if (op->type->log_prior && op->type->report &&
                 !op->type->set) /* a centring, of which t/priors.bats has the truth */
            density += op->type->log_prior(op, &work->state, NULL);
    }
    return density;
}

static void check_sum(struct trial *t, struct rebuilt *r, const double *x, const double *row)
{
    (void)row;
    if (!*r->simulation.example->family) /* test-written.c has the written-out models' sums */
        return;
    double *parts = NEW(t->arena, double, r->model->priors.count);
    double sum = r->model->methods->log_prior(r->workspace, parts) +
                 vector_sum(r->n, evaluate(t, r->model, r->workspace, QUANTITY_LOG_LIK_PAST));
    EXPECT_NEAR(t, sum, plain_density(t, r->plain, x), 1e-8);
    for (size_t i = 0; i < r->model->priors.count; i++)
        EXPECT(t, (parts[i] == 0) == (strstr(r->model->priors.items[i], "constant") != NULL));
}

static void pointwise_terms_add_up_to_the_target(struct trial *t)
{
    for_each_example(t, check_sum);
}

static void check_alone(struct trial *t, struct rebuilt *r, const double *x, const double *row)
{
    (void)x;
    bool is_series =
        text_starts(r->simulation.example->text, "time "); /* only its start stands alone */
    size_t which = is_series ? 0 : 17, width = model_width(r->model, QUANTITY_MEAN);
    struct table *table = table_subset(r->stored_fit.table, 1, &which);
    const struct model *alone = stored_fit_model_on(&r->stored_fit, table, true, &t->status);
    table_free(table);
    REQUIRE(t, alone && alone->n_main == r->model->n_main);
    if (strstr(r->simulation.example->text, "mi(s)")) /* a new row has a new true value */
        return;
    void *workspace = workspace_of(t, alone);
    alone->methods->load(workspace, row, 2);
    const double *among = evaluate(t, r->model, r->workspace, QUANTITY_MEAN);
    const double *own = evaluate(t, alone, workspace, QUANTITY_MEAN);
    for (size_t k = 0; k < width; k++)
        EXPECT_NEAR(t, own[k], among[k * r->n + which], 1e-9);
    EXPECT(t, alone->observations.numbers[0] == which + 1);
}

static void a_row_is_predicted_alike_alone(struct trial *t)
{
    for_each_example(t, check_alone);
}

/* How far below a row's response its CDF has not yet stepped; or 0 where it has a density. */
static double step_below(const struct observations *seen, size_t i)
{
    return seen->discrete ? 1 : seen->y[i] == 0 ? 1e-9 : seen->y[i] == 1 ? 1e-16 : 0;
}

static double distance_from_edge(const struct observations *seen, size_t i)
{
    return seen->has_atoms ? fmin(seen->y[i], fmax(fabs(1 - seen->y[i]), 1e-3)) : fabs(seen->y[i]);
}

/* The CDF steps by the mass, or has the density as its slope. */
static void check_cdf(struct trial *t, struct rebuilt *r, const double *x, const double *row)
{
    (void)x, (void)row;
    const struct observations *seen = &r->model->observations;
    const double *log_lik = evaluate(t, r->model, r->workspace, QUANTITY_LOG_LIK);
    double *at[2], *cdf[2];
    for (size_t side = 0; seen->has_cdf && side < 2; side++) {
        at[side] = COPY(t->arena, double, seen->y, r->n);
        for (size_t i = 0; i < r->n; i++)
            if (seen->above && !isnan(seen->above[i]))
                at[side][i] = side ? seen->up_to[i] : seen->above[i];
            else
                at[side][i] += step_below(seen, i)
                                   ? ((double)side - 1) * step_below(seen, i)
                                   : ((double)side - 0.5) * 1e-5 * distance_from_edge(seen, i);
        r->model->methods->cdf(r->workspace, 0, r->n, at[side],
                               cdf[side] = NEW(t->arena, double, r->n));
    }
    for (size_t i = 0; seen->has_cdf && i < r->n; i++) {
        double step = step_below(seen, i) || (seen->above && !isnan(seen->above[i]))
                          ? 1
                          : at[1][i] - at[0][i];
        EXPECT_NEAR(t, (cdf[1][i] - cdf[0][i]) / step, exp(log_lik[i]),
                    1e-6 * (1 + exp(log_lik[i])));
    }
}

static void cdfs_agree_with_likelihoods(struct trial *t)
{
    for_each_example(t, check_cdf);
}

static void check_simulation(struct trial *t, struct rebuilt *r, const double *x, const double *row)
{
    (void)x;
    enum { REPEATS = 200 };
    size_t width = model_width(r->model, QUANTITY_MEAN);
    bool categories = width > model_width(r->model, QUANTITY_RESPONSE);
    const double *means = evaluate(t, r->model, r->workspace, QUANTITY_MEAN) + (width - 1) * r->n;
    double errors[REPEATS] = {0};
    for (size_t k = 0; k < REPEATS; k++) {
        r->model->methods->load(r->workspace, row, k);
        const double *y = evaluate(t, r->model, r->workspace, QUANTITY_RESPONSE);
        for (size_t i = 0; i < r->n; i++)
            errors[k] +=
                (categories ? y[i] == (double)width : y[(width - 1) * r->n + i]) - means[i];
    }
    EXPECT_NEAR(t, vector_mean(REPEATS, errors), 0,
                4 * sqrt(vector_variance(REPEATS, errors) / REPEATS));
}

static void simulations_have_the_means(struct trial *t)
{
    for_each_example(t, check_simulation);
}

static const char *prior_of_slope(const struct model *model)
{
    for (size_t i = 0; i < model->priors.count; i++)
        if (text_starts(model->priors.items[i], "b_x"))
            return model->priors.items[i];
    return "";
}

static void defaults_are_recalled_but_refitted(struct trial *t)
{
    struct rebuilt r;
    REQUIRE(t,
            rebuild(t, &(struct example){"gaussian", NULL, "y ~ x; sigma ~ exponential(2)"}, &r));
    struct header *stored = &r.plain->description;
    for (size_t i = 0; i < stored->count; i++)
        if (text_starts(stored->entries[i].value, "b_x"))
            stored->entries[i].value = "b_x ~ normal(0, 7)";
    const struct model *again = stored_fit_rebuild(&r.stored_fit, PLAN_COLLAPSED, &t->status);
    struct stored_fit refit;
    const struct model *part =
        stored_fit_refit(t->arena, &r.stored_fit, 5, (size_t[]){1, 3, 5, 7, 9}, &refit, &t->status);
    const struct model *rest =
        part ? stored_fit_model_on(&refit, r.stored_fit.table, false, &t->status) : NULL;
    r.stored_fit.priors = (struct strings){1, (const char *[]){"sigma ~ exponential(5)"}};
    const struct model *other = stored_fit_model(&r.stored_fit, &t->status);
    stored_fit_close(&refit);
    stored_fit_close(&r.stored_fit);
    REQUIRE(t, again && rest && other);
    EXPECT(t, text_equal(prior_of_slope(again), "b_x ~ normal(0, 7)"));
    EXPECT(t, !text_equal(prior_of_slope(part), prior_of_slope(again)) &&
                  !text_equal(prior_of_slope(part), prior_of_slope(r.model)));
    EXPECT(t, part->observations.numbers[4] == 10 && rest->observations.n_rows == r.n);
    void *workspace = workspace_of(t, other);
    double before[3], after[3], row[] = {0.3, 0.2, 1.5};
    r.model->methods->load(r.workspace, row, 0);
    other->methods->load(workspace, row, 0);
    r.model->methods->log_prior(r.workspace, before);
    other->methods->log_prior(workspace, after);
    EXPECT_NEAR(t, before[0], log(2) - 3, 1e-12);
    EXPECT_NEAR(t, after[0], log(5) - 7.5, 1e-12);
}

/* Two series with many gaps, so that each block must look past some. */
static void blocks_of_dependent_rows_agree_with_the_whole(struct trial *t)
{
    enum { N = 3 * BLOCK };
    double y[N], times[N], series[N];
    for (size_t i = 0; i < N; i++) {
        y[i] = random_normal(&t->random);
        times[i] = (i ? times[i - 1] : 0) + 1 + (random_uniform(&t->random) < 0.4);
        series[i] = i > BLOCK + 2;
    }
    struct simulation simulation = {&(struct example){"gaussian", NULL, "y ~ ar(time, 3, g)"},
                                    .table = table_new(N)};
    table_set_numbers(simulation.table, "y", y);
    table_set_numbers(simulation.table, "time", times);
    table_set_numbers(simulation.table, "g", series);
    const struct model *model = simulation_model(t, t->arena, &simulation, PLAN_NONE);
    table_free(simulation.table);
    REQUIRE(t, model && model->variables.count == 8);
    void *workspace = workspace_of(t, model);
    model->methods->load(workspace, (double[]){0.1, 0.8, -0.5, 0.6, 0, 0, 0, 1.3}, 0);
    for (enum quantity quantity = QUANTITY_LOG_LIK; quantity <= QUANTITY_LOG_LIK_PAST; quantity++) {
        const double *whole = evaluate(t, model, workspace, quantity);
        for (size_t first = 0; first < N; first += BLOCK) {
            model->methods->evaluate(workspace, quantity, first, BLOCK, NULL, y);
            for (size_t i = 0; i < BLOCK; i++)
                EXPECT_NEAR(t, y[i], whole[first + i], 1e-10);
        }
    }
}

static void predictions_find_their_rows_again(struct trial *t)
{
    struct rebuilt r;
    REQUIRE(t, rebuild(t, &(struct example){"gaussian", NULL, "y ~ x + (1 | g)"}, &r));
    struct table *rows = table_subset(r.stored_fit.table, 2, (size_t[]){40, 6});
    const struct model *model = stored_fit_model_on(&r.stored_fit, rows, true, &t->status);
    struct draws draws = {"draws",
                          r.plain->description,
                          {2, (const char *[]){"mu[7]", "mu[41]"}},
                          1,
                          .values = (double[]){7, 41}};
    header_add(&draws.header, "target", "posterior");
    header_add(&draws.header, "prediction", "mean");
    if (model)
        predictions_record(rows, model, true, &draws.header);
    table_free(rows);
    stored_fit_close(&r.stored_fit);
    struct predictions found;
    REQUIRE(t, predictions_recall(t->arena, &draws, NULL, &found, &t->status));
    EXPECT(t, found.quantity == QUANTITY_MEAN && found.draws[0][0] == 41);
    EXPECT(t, found.observations.y[0] == r.model->observations.y[40]);
    EXPECT(t, found.table->n_rows == 2 && table_find(found.table, "g") >= 0);
    table_free(found.table);
}

enum { SPAN = 14 };

/* The distribution at one place given the known values before `end`, from the dense covariance. */
static void condition_densely(const double *lags, const double *x, size_t at, size_t end,
                              double *mean, double *variance)
{
    double covariance[SPAN * SPAN], cross[SPAN], known[SPAN];
    size_t places[SPAN], n = 0;
    for (size_t i = 0; i < end; i++)
        if (i != at && !isnan(x[i]))
            places[n++] = i;
    for (size_t i = 0; i < n; i++) {
        known[i] = x[places[i]];
        cross[i] = lags[MAX(at, places[i]) - MIN(at, places[i])];
        for (size_t j = 0; j <= i; j++)
            covariance[i * n + j] = covariance[j * n + i] = lags[places[i] - places[j]];
    }
    if (n && matrix_cholesky(n, covariance)) {
        matrix_solve_lower(n, covariance, cross);
        matrix_solve_lower(n, covariance, known);
    }
    *mean = vector_dot(n, cross, known);
    *variance = lags[0] - vector_dot(n, cross, cross);
}

static void the_smoother_matches_dense_algebra(struct trial *t)
{
    const double pacf[] = {0.7, -0.4, 0.3},
                 x[SPAN] = {NAN, 1, NAN, -2, 0.5, 1, 3, 2, NAN, NAN, -1, 0.2, NAN, NAN};
    struct ar_process process = {3, pacf, 0.8, 1, .starts = (size_t[]){0, SPAN}};
    struct filters filters;
    filters_find(&filters, 3, pacf);
    double lags[SPAN] = {0.64 / ((1 - 0.49) * (1 - 0.16) * (1 - 0.09))}, means[SPAN],
           variances[SPAN];
    for (size_t k = 1; k < SPAN; k++) /* the Yule-Walker equations */
        for (size_t j = 1; j <= MIN(k, 3); j++)
            lags[k] -= filters.of_order[MIN(k, 3)][j] * lags[k - j];
    for (int future = 0; future < 2; future++) {
        (future ? ar_process_smooth : ar_process_filter)(&process, x, means, variances);
        for (size_t i = 0; i < SPAN; i++) {
            double mean, variance;
            condition_densely(lags, x, i, future ? SPAN : i, &mean, &variance);
            EXPECT_NEAR(t, means[i], mean, 1e-12);
            EXPECT_NEAR(t, variances[i], variance, 1e-12);
        }
    }
}

const struct test tests[] = {
    TEST(pointwise_terms_add_up_to_the_target),
    TEST(a_row_is_predicted_alike_alone),
    TEST(cdfs_agree_with_likelihoods),
    TEST(simulations_have_the_means),
    TEST(defaults_are_recalled_but_refitted),
    TEST(blocks_of_dependent_rows_agree_with_the_whole),
    TEST(predictions_find_their_rows_again),
    TEST(the_smoother_matches_dense_algebra),
    {0},
};
