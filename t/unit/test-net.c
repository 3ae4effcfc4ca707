#include "expect.h"

#include "flow/refit.h"
#include "infer/vi/adam.h"
#include "kinds/gp/kernel.h"
#include "kinds/net/parts.h"
#include "num/linalg.h"
#include "num/vector.h"

static const char *const CASES[][2] = {
    {"gaussian", "y ~ x + z"},
    {"gaussian", "y ~ x + z; sigma ~ x + z"},
    {"student", "y | weights(n) ~ x + offset(z); scale[2] ~ constant(2)"},
    {"bernoulli", "b ~ x + z; scale ~ uniform(0.5, 2)"},
    {"binomial", "b | trials(n) ~ x + factor(k)"},
    {"zero_inflated_negbinomial", "n ~ x; zi ~ x"},
    {"weibull", "n | cens(b) ~ z"},
    {"categorical", "k ~ x + z"},
    {"multinomial", "cbind(n, k, b) ~ x + z"},
};

static struct table *make_table(struct trial *t, size_t n_rows)
{
    static const char *const names[] = {"x", "z", "y", "b", "n", "k"};
    struct strings cells[LENGTH(names)] = {0}, values = {0};
    for (size_t i = 0; i < n_rows; i++) {
        double x = random_normal(&t->random), z = random_normal(&t->random);
        double y = sin(2 * x) + 0.3 * random_normal(&t->random);
        double row[] = {x, z, y, y > 0, 1 + i % 4, i % 3};
        for (size_t j = 0; j < LENGTH(names); j++)
            strings_add(t->arena, &cells[j], text_format(t->arena, "%.4f", row[j]));
    }
    for (size_t j = 0; j < LENGTH(names); j++)
        strings_add(t->arena, &values,
                    text_format(t->arena, "%s=%s", names[j],
                                strings_join(t->arena, &cells[j], ",", n_rows)));
    return table_from_values(&values, NULL, &t->status);
}

/* The settings are separated by blanks. */
static struct model *build(struct trial *t, const struct table *table, const char *family,
                           const char *text, const char *settings, enum plan_kind plan)
{
    t->subject = text_format(t->arena, "%s: %s: %s", family, text, settings);
    struct model_request request = {.family = family,
                                    .kind = "net",
                                    .settings = text_split(t->arena, settings, ' '),
                                    .table = table,
                                    .plan = plan};
    if (!parse_statements(t->arena, NULL, text, NULL, &request.statements, &t->status))
        return NULL;
    request.n_own = request.statements.count;
    return model_new(t->arena, &request, &t->status);
}

static void *workspace_of(struct trial *t, const struct model *model)
{
    return model->target.workspace_new(model->target.model, t->arena);
}

static double *predict(struct trial *t, const struct model *model, void *workspace,
                       const double *row, enum quantity quantity)
{
    size_t n = model->observations.n_rows;
    double *out = arena_vector(t->arena, n * model_width(model, quantity));
    model->methods->load(workspace, row, 0);
    model->methods->evaluate(workspace, quantity, 0, n, NULL, out);
    return out;
}

/* Across a rectifier's kink the slope lies between the two one-sided differences. The allowance is
 * for single precision. */
static void check_gradient(struct trial *t, const struct model *model, bool smooth)
{
    const struct target *target = &model->target;
    size_t d = target->dimension;
    const double step = smooth ? 0.01 : 0.002;
    void *workspace = workspace_of(t, model);
    double *x = arena_vector(t->arena, 3 * d), *gradient = x + d, *ignored = x + 2 * d;
    random_normals(&t->random, d, x);
    vector_scale(d, 0.4, x);
    double here = target->log_density(workspace, x, gradient);
    for (size_t i = 0; i < d; i++) {
        x[i] += step;
        double ahead = (target->log_density(workspace, x, ignored) - here) / step;
        x[i] -= 2 * step;
        double behind = (here - target->log_density(workspace, x, ignored)) / step;
        x[i] += step;
        EXPECT_NEAR(t, gradient[i], (ahead + behind) / 2,
                    (smooth ? 0 : fabs(ahead - behind) / 2) + 0.002 * (1 + fabs(gradient[i])) +
                        1e-7 * fabs(here) / step);
    }
}

static void gradients_match_differences(struct trial *t)
{
    struct table *few = make_table(t, 11), *many = make_table(t, 2 * BLOCK + 5);
    for (size_t c = 0; c < LENGTH(CASES); c++) {
        for (int smooth = 0; smooth < 2; smooth++) {
            const char *settings = text_format(t->arena, "method=nuts hidden=4,3 activation=%s",
                                               smooth ? "tanh" : "relu");
            struct model *model =
                build(t, smooth ? many : few, CASES[c][0], CASES[c][1], settings, PLAN_COLLAPSED);
            if (EXPECT(t, model))
                check_gradient(t, model, smooth);
        }
    }
    table_free(few);
    table_free(many);
}

/* The fit's rows are shuffled, and its weights are scores; a stored draw's are neither. */
static void batches_and_stored_draws_share_one_likelihood(struct trial *t)
{
    const char *settings = "method=nuts hidden=5 activation=relu";
    size_t n = 2 * BLOCK + 5;
    struct table *table = make_table(t, n);
    for (size_t c = 0; c < LENGTH(CASES); c++) {
        struct model *fit = build(t, table, CASES[c][0], CASES[c][1], settings, PLAN_COLLAPSED);
        struct model *stored = build(t, table, CASES[c][0], CASES[c][1], settings, PLAN_NONE);
        REQUIRE(t, fit && stored);
        size_t d = fit->target.dimension;
        void *workspace = workspace_of(t, fit);
        double *x = arena_vector(t->arena, 2 * d), *other = x + d,
               *row = arena_vector(t->arena, fit->variables.count);
        random_normals(&t->random, d, x);
        vector_scale(d, 0.3, x);
        double batches = -2 * fit->target.batch_density(workspace, NO_ROWS, x, other);
        for (size_t k = 0; k < 2; k++)
            batches += fit->target.batch_density(workspace, (struct batch){k, .skip = 1}, x, other);
        fit->methods->complete(workspace, x, NULL, row);
        const double *each = predict(t, stored, workspace_of(t, stored), row, QUANTITY_LOG_LIK);
        const double *weights = stored->observations.weights;
        double total = weights ? vector_dot(n, weights, each) : vector_sum(n, each);
        EXPECT_NEAR(t, batches, total, 1e-5 * fabs(total));
        EXPECT(t, fit->methods->locate(workspace, row, other, &t->status));
        for (size_t i = 0; i < d; i++)
            EXPECT_NEAR(t, other[i], x[i], 1e-5);
    }
    table_free(table);
}

static void a_wide_prior_has_the_arc_cosine_kernel(struct trial *t)
{
    enum { N = 4, N_DRAWS = 2500 };
    struct table *table = make_table(t, N);
    for (size_t depth = 1; depth <= 2; depth++) {
        struct model *model = build(t, table, "bernoulli", "b ~ x + z; scale ~ constant(1)",
                                    depth == 1 ? "method=nuts activation=relu hidden=100"
                                               : "method=nuts activation=relu hidden=40,20",
                                    PLAN_NONE);
        struct gp_kernel *kernel =
            kernel_parse(t->arena, text_format(t->arena, "arccos(depth = %zu)", depth),
                         &(struct strings){2, (const char *[]){"x", "z"}}, &t->status);
        REQUIRE(t, model && kernel && kernel->n_parameters == 3);
        const struct net *net = (const struct net *)model;
        double points[2 * N], products[N][N] = {{0}}, column[N], own[N];
        double *row = arena_vector(t->arena, model->variables.count);
        void *workspace = workspace_of(t, model);
        for (size_t draw = 0; draw < N_DRAWS; draw++) {
            model->methods->draw_prior(workspace, &t->random, row);
            double *f = predict(t, model, workspace, row, QUANTITY_LINK);
            for (size_t i = 0; i < N; i++)
                f[i] -= net->operands[0].location + row[model->variables.count - 1];
            for (size_t i = 0; i < N; i++)
                vector_axpy(N, f[i] / N_DRAWS, f, products[i]);
        }
        for (size_t i = 0; i < LENGTH(points); i++)
            points[i] = net->inputs[i];
        struct covariance_function truth = {kernel, (const double[]){M_SQRT2, M_SQRT2, 1}, points,
                                            N};
        covariance_diagonal(&truth, N, own);
        for (size_t i = 0; i < N; i++) {
            covariance_column(&truth, i, 0, N, column);
            EXPECT_NEAR(t, products[i][i] / own[i], 1, 0.12);
            for (size_t j = 0; j < i; j++)
                EXPECT_NEAR(t, products[i][j] / sqrt(products[i][i] * products[j][j]),
                            column[j] / sqrt(own[i] * own[j]), 0.05);
        }
    }
    table_free(table);
}

static struct refit fit_model(struct trial *t, const struct model *model)
{
    struct sampler_options options = sampler_defaults();
    struct refit refit = {0};
    options.key = random_bits(&t->random);
    options.threads = options.n_chains = 1;
    options.n_draws = 1500;
    EXPECT(t, model && refit_run(t->arena, model, &options, &refit, &t->status));
    return refit;
}

/* The slopes of the predictors in each of the last `count` weights of a row, by differences. */
static double **find_jacobian(struct trial *t, const struct model *stored, const double *row,
                              size_t count)
{
    const struct net *net = (const struct net *)stored;
    size_t n = stored->observations.n_rows * net->n_means,
           first = net->n_hypers + net->n_weights - count;
    double **slopes = NEW(t->arena, double *, count),
           *moved = arena_vector(t->arena, stored->variables.count);
    void *workspace = workspace_of(t, stored);
    for (size_t j = 0; j < count; j++) {
        vector_copy(first + count, row, moved);
        moved[first + j] += 0.01;
        slopes[j] = predict(t, stored, workspace, moved, QUANTITY_LINK);
        moved[first + j] -= 0.02;
        vector_axpy(n, -1, predict(t, stored, workspace, moved, QUANTITY_LINK), slopes[j]);
        vector_scale(n, 1 / 0.02, slopes[j]);
    }
    return slopes;
}

/* The Fisher information between two directions: of a normal, or with probabilities of categories.
 */
static double information(size_t n, size_t n_means, const double *p, double sigma, const double *a,
                          const double *b)
{
    if (n_means == 1)
        return vector_dot(n, a, b) / (sigma * sigma);
    double sum = 0;
    for (size_t i = 0; i < n; i++)
        for (size_t k = 0; k < n_means; k++)
            for (size_t m = 0; m < n_means; m++)
                sum += a[k * n + i] * b[m * n + i] * p[(k + 1) * n + i] *
                       ((k == m) - p[(m + 1) * n + i]);
    return sum;
}

/* Whitened by the true precision, the last `count` columns of the draws must be standard normal. */
static void check_laplace(struct trial *t, const struct model *stored, struct refit fit,
                          size_t count)
{
    const struct net *net = (const struct net *)stored;
    size_t n = stored->observations.n_rows, width = stored->variables.count,
           first = net->n_weights - count;
    double **slopes = find_jacobian(t, stored, fit.rows, count);
    double *mode = arena_vector(t->arena, width),
           *precision = arena_vector(t->arena, count * count);
    vector_copy(net->n_hypers + net->n_weights, fit.rows, mode);
    void *workspace = workspace_of(t, stored);
    const double *p = predict(t, stored, workspace, mode, QUANTITY_MEAN);
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < count; j++)
            precision[i * count + j] =
                information(n, net->n_means, p, mode[0], slopes[i], slopes[j]);
        size_t layer = first + i >= net->layers.starts[1];
        precision[i * count + i] += pow(net->units[first + i] * mode[net->n_scalars + layer], -2);
    }
    REQUIRE(t, matrix_cholesky(count, precision));
    double *white = arena_vector(t->arena, fit.n_draws);
    for (size_t j = 0; j < count; j++) {
        for (size_t draw = 0; draw < fit.n_draws; draw++) {
            white[draw] = 0;
            for (size_t i = j; i < count; i++)
                white[draw] += precision[i * count + j] * fit.rows[(draw + 1) * width - count + i];
        }
        EXPECT_NEAR(t, vector_variance(fit.n_draws, white), 1, 0.12);
    }
    if (first)
        return;
    double *linear = predict(t, stored, workspace, mode, QUANTITY_LINK);
    for (size_t j = 0; j < count; j++)
        vector_axpy(n * net->n_means, fit.rows[width - count + j], slopes[j], linear);
    const double *drawn = predict(t, stored, workspace, fit.rows, QUANTITY_LINK);
    for (size_t i = 0; i < n * net->n_means; i++)
        EXPECT_NEAR(t, drawn[i], linear[i], 0.01);
}

static void laplace_draws_have_the_gauss_newton_precision(struct trial *t)
{
    static const struct {
        const char *family, *text, *method;
        size_t n_rows, n_uncertain;
    } cases[] = {{"gaussian", "y ~ x + z", "laplace", 9, 13},
                 {"gaussian", "y ~ x + z", "laplace", BLOCK + 9, 13},
                 {"gaussian", "y ~ x + z", "last-layer", 40, 4},
                 {"categorical", "k ~ x + z", "laplace", 9, 21},
                 {"categorical", "k ~ x + z", "laplace", 40, 21}};
    for (size_t c = 0; c < LENGTH(cases); c++) {
        const char *settings =
            text_format(t->arena, "method=%s hidden=3 activation=tanh draws=3000", cases[c].method);
        struct table *table = make_table(t, cases[c].n_rows);
        struct refit fit =
            fit_model(t, build(t, table, cases[c].family, cases[c].text, settings, PLAN_COLLAPSED));
        if (fit.rows)
            check_laplace(t, build(t, table, cases[c].family, cases[c].text, settings, PLAN_NONE),
                          fit, cases[c].n_uncertain);
        table_free(table);
    }
}

/* The last layer of a normal is a linear regression, whose evidence has a closed form. This adds
 * the default prior of the scale's log. */
static double last_layer_evidence(struct trial *t, const struct net *net, double **features,
                                  size_t count, double sigma, double scale)
{
    size_t n = net->likelihood.n_rows;
    double *covariance = arena_vector(t->arena, n * n), *y = arena_vector(t->arena, n);
    for (size_t i = 0; i < n; i++) {
        y[i] = net->likelihood.y[i] - net->operands[0].location;
        covariance[i * n + i] = sigma * sigma;
        for (size_t j = 0; j < count; j++)
            vector_axpy(n, pow(scale * net->units[net->n_weights - count + j], 2) * features[j][i],
                        features[j], covariance + i * n);
    }
    EXPECT(t, matrix_cholesky(n, covariance));
    matrix_solve_lower(n, covariance, y);
    double sum = -vector_dot(n, y, y) / 2 - pow(log(scale) - 0.5, 2) / 2;
    for (size_t i = 0; i < n; i++)
        sum -= log(covariance[i * n + i]);
    return sum;
}

static void the_last_scale_has_the_most_evidence(struct trial *t)
{
    const char *text = "y ~ x + z; scale[1] ~ constant(6)",
               *settings = "method=last-layer hidden=12 activation=relu draws=1";
    struct table *table = make_table(t, 80);
    struct refit fit = fit_model(t, build(t, table, "gaussian", text, settings, PLAN_COLLAPSED));
    const struct model *stored = build(t, table, "gaussian", text, settings, PLAN_NONE);
    table_free(table);
    REQUIRE(t, fit.rows && stored);
    double **features = find_jacobian(t, stored, fit.rows, 13), evidence[3];
    for (int k = 0; k < 3; k++)
        evidence[k] = last_layer_evidence(t, (const struct net *)stored, features, 13, fit.rows[0],
                                          fit.rows[2] * pow(1.5, k - 1));
    EXPECT(t, evidence[1] > evidence[0] && evidence[1] > evidence[2]);
}

/* Of the first row's mean, over draws that are weighted by their likelihood to this power. */
static struct moments first_mean(struct trial *t, const struct model *stored, size_t n_draws,
                                 const double *rows, double power)
{
    void *workspace = workspace_of(t, stored);
    double total = 0, sum = 0, squares = 0, values[BLOCK];
    size_t n = stored->observations.n_rows;
    for (size_t i = 0; i < n_draws; i++) {
        stored->methods->load(workspace, rows + i * stored->variables.count, 0);
        stored->methods->evaluate(workspace, QUANTITY_LOG_LIK, 0, n, NULL, values);
        double weight = exp(power * vector_sum(n, values));
        stored->methods->evaluate(workspace, QUANTITY_MEAN, 0, n, NULL, values);
        total += weight, sum += weight * values[0], squares += weight * values[0] * values[0];
    }
    return (struct moments){sum / total, squares / total - pow(sum / total, 2)};
}

static void samplers_agree_with_weighted_prior_draws(struct trial *t)
{
    enum { N_PRIOR = 20000 };
    static const char *const text =
        "y ~ x; sigma ~ lognormal(-0.7, 0.2); scale ~ lognormal(0, 0.3)";
    static const char *const settings[] = {
        "hidden=2 activation=tanh method=nuts",
        "hidden=2 activation=tanh method=sgld steps=60000 draws=1500"};
    struct table *table = make_table(t, 4);
    struct model *stored = build(t, table, "gaussian", text, settings[0], PLAN_NONE);
    REQUIRE(t, stored);
    double *rows = arena_vector(t->arena, N_PRIOR * stored->variables.count);
    void *workspace = workspace_of(t, stored);
    for (size_t i = 0; i < N_PRIOR; i++)
        stored->methods->draw_prior(workspace, &t->random, rows + i * stored->variables.count);
    struct moments truth = first_mean(t, stored, N_PRIOR, rows, 1);
    for (size_t k = 0; k < LENGTH(settings); k++) {
        struct refit fit =
            fit_model(t, build(t, table, "gaussian", text, settings[k], PLAN_COLLAPSED));
        struct moments found = first_mean(t, stored, fit.n_draws, fit.rows, 0);
        EXPECT_NEAR(t, found.mean, truth.mean, 0.15 * sqrt(truth.variance));
        EXPECT_NEAR(t, found.variance / truth.variance, 1, 0.2);
    }
    table_free(table);
}

/* A normal with means 1 and -2, precisions 4 and 25, and 6 between them; its gradients are noisy.
 */
static double noisy_normal(void *context, const double *x, double *gradient)
{
    gradient[0] = -4 * (x[0] - 1) - 6 * (x[1] + 2) + random_normal(context);
    gradient[1] = -6 * (x[0] - 1) - 25 * (x[1] + 2) + random_normal(context);
    return 0;
}

static void backprop_finds_the_mean_field(struct trial *t)
{
    double mean[2] = {0}, sd[2];
    backprop_fit((struct objective){2, noisy_normal, &t->random}, 20000, 0.01, &t->random, mean,
                 sd);
    EXPECT_NEAR(t, mean[0], 1, 0.06);
    EXPECT_NEAR(t, mean[1], -2, 0.03);
    EXPECT_NEAR(t, sd[0], 0.5, 0.04);
    EXPECT_NEAR(t, sd[1], 0.2, 0.015);
}

static void swag_has_the_variances_and_half_the_covariance_of_its_path(struct trial *t)
{
    enum { N = 2000, N_DRAWS = 1500 };
    struct adam adam = adam_new(t->arena, (struct objective){2, noisy_normal, &t->random});
    double x[2] = {1, -2}, moments[2][3] = {{0}};
    adam_climb(&adam, x, 2000, 0.02, 0.02);
    struct swag swag = swag_fit(t->arena, &adam, x, N, 30, N / 2, 0.02);
    for (size_t drawn = 0; drawn < 2; drawn++) {
        for (size_t i = 0; i < N_DRAWS; i++) {
            if (drawn)
                swag_draw(&swag, &t->random, x);
            else
                adam_climb(&adam, x, 30, 0.02, 0.02);
            double a = x[0] - 1, b = x[1] + 2;
            vector_axpy(3, 1, (const double[]){a * a, b * b, a * b}, moments[drawn]);
        }
    }
    EXPECT_NEAR(t, moments[1][0] / moments[0][0], 1, 0.2);
    EXPECT_NEAR(t, moments[1][1] / moments[0][1], 1, 0.2);
    EXPECT_NEAR(t, moments[1][2] / moments[0][2], 0.5, 0.2);
}

const struct test tests[] = {
    TEST(gradients_match_differences),
    TEST(batches_and_stored_draws_share_one_likelihood),
    TEST(a_wide_prior_has_the_arc_cosine_kernel),
    TEST(laplace_draws_have_the_gauss_newton_precision),
    TEST(the_last_scale_has_the_most_evidence),
    TEST(samplers_agree_with_weighted_prior_draws),
    TEST(backprop_finds_the_mean_field),
    TEST(swag_has_the_variances_and_half_the_covariance_of_its_path),
    {0},
};
