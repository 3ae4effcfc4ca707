#include "models.h"

#include "num/vector.h"

#include <string.h>

enum { N_ROWS = 48 };

#define B "; b ~ normal(0, 0.7)"
#define INTERCEPT "; Intercept ~ normal(0, 0.7)"
#define BOTH B INTERCEPT
#define SIGMA "; sigma ~ lognormal(-0.5, 0.4)"
#define SHAPE "; shape ~ lognormal(1, 0.4)"
#define SD "; sd ~ lognormal(-0.7, 0.5)"
#define SDS "; sds ~ lognormal(-0.5, 0.5)"
#define SDCAR "; sdcar ~ lognormal(-0.5, 0.5)"
#define GP "; sdgp ~ lognormal(-0.5, 0.4); lscale ~ lognormal(0, 0.3)"

const struct example examples[] = {
    {"gaussian", NULL, "y ~ x * z" BOTH SIGMA},
    {"gaussian", NULL, "y ~ x + g + h + z" B "; Intercept ~ student_t(4, 0, 1)" SIGMA},
    {"gaussian", "log", "y ~ x" BOTH SIGMA},
    {"gaussian", NULL, "y | se(s) ~ x + (1 | g)" BOTH "; sd ~ normal(0, 1)"},
    {"gaussian", NULL, "y | se(s, sigma = TRUE) ~ x" BOTH SIGMA},
    {"gaussian", NULL, "y ~ x + (1 + x + z | g)" BOTH SD SIGMA "; cor ~ lkj(2)"},
    {"gaussian", NULL, "y ~ x + (x || g) + (1 | h); b ~ cauchy(0, 0.5)" INTERCEPT SD SIGMA},
    {"gaussian", NULL,
     "y ~ x * z + (x | g); (centred_b_x, centred_b_z) ~ normal(0, 1); `b_x:z` ~ normal(0, 1); "
     "(centred_sd_g__Intercept, sd_g__x) ~ lognormal(-0.5, 0.5)" INTERCEPT SIGMA},
    {"gaussian", NULL, "y ~ x + (1 | g/h)" BOTH SD SIGMA},
    {"gaussian", NULL, "y ~ x; sigma ~ z + (1 | h); sigma_Intercept ~ normal(-0.5, 0.4)" BOTH SD},
    {"gaussian", NULL, "y | cens(c) ~ x" BOTH SIGMA},
    {"gaussian", NULL, "y | trunc(lb = -1) ~ x" BOTH SIGMA},
    {"gaussian", NULL, "y ~ s(x, k = 8)" BOTH SIGMA SDS},
    {"gaussian", NULL, "y ~ gp(x, k = 14, c = 2)" INTERCEPT SIGMA GP},
    {"gaussian", NULL, "y ~ x + rw(time)" BOTH SIGMA "; sd ~ lognormal(-1.5, 0.5)"},
    {"lognormal", NULL,
     "y ~ x + rw(time); sigma ~ z; sigma_Intercept ~ normal(-0.5, 0.4); sd ~ lognormal(-1.5, "
     "0.5)" BOTH},
    {"gaussian", NULL, "y ~ x + ar(time, 1)" BOTH SIGMA "; ar ~ normal(0.3, 0.4)"},
    {"gaussian", NULL,
     "y ~ x + (1 | h) + ar(time, 3, gr = g)" BOTH SD SIGMA "; pacf ~ normal(0, 0.4)"},
    {"gaussian", NULL, "y ~ x + ma(time, 2)" BOTH SIGMA "; ma_pacf ~ normal(0.2, 0.3)"},
    {"gaussian", NULL,
     "y ~ x + (1 | h) + arma(time, gr = g)" BOTH SD SIGMA "; (ar, ma) ~ normal(0.3, 0.3)"},
    {"gaussian", NULL, "y ~ s(x, z, k = 9)" BOTH SIGMA SDS},
    {"gaussian", NULL, "y ~ te(x, z, k = 4)" BOTH SIGMA SDS},
    {"gaussian", NULL, "y ~ gp(x, z, k = 5, c = 2)" INTERCEPT SIGMA GP},
    {"gaussian", NULL, "y ~ s(time, k = 7, period = 12) + s(x, k = 5, by = z)" BOTH SIGMA SDS},
    {"gaussian", NULL, "y ~ x + (x | mm(g, h, weights = cbind(s, n))); cor ~ lkj(2)" BOTH SD SIGMA},
    {"gaussian", NULL,
     "y ~ x + (x | gr(g, cov = \"t/unit/relations.csv\")); cor ~ lkj(2)" BOTH SD SIGMA},
    {"gaussian", NULL,
     "y ~ x + (x | p | g); sigma ~ (1 | p | g); sigma_Intercept ~ normal(-0.5, 0.4); cor ~ "
     "lkj(2)" BOTH SD},
    {"gaussian", NULL, "y ~ car(\"t/unit/edges.csv\", gr = g)" INTERCEPT SIGMA SDCAR},
    {"gaussian", NULL,
     "y ~ car(\"t/unit/edges.csv\", gr = g, type = \"icar\")" INTERCEPT SIGMA SDCAR},
    {"poisson", NULL,
     "y ~ offset(log(n)) + car(\"t/unit/edges.csv\", gr = g, type = \"bym2\")" INTERCEPT SDCAR},
    {"gaussian", NULL, "y ~ x + z + g; b ~ horseshoe(3, 0.5, 3)" INTERCEPT SIGMA},
    {"gaussian", NULL, "y ~ x + z + h; b ~ r2d2(0.5, 6, 1); b_Intercept ~ normal(0, 1)" SIGMA},
    {"gaussian", NULL,
     "y ~ x + z + (1 | g); b_x ~ exponential(2); b_z ~ constant(0.3)" INTERCEPT SD SIGMA},
    {"gaussian", NULL, "y ~ x + z; b_Intercept ~ uniform(-1, 2); b ~ laplace(0, 0.5)" SIGMA},
    {"gaussian", NULL, "mvbind(y, y2) ~ x" BOTH SIGMA "; rescor ~ lkj(3)"},
    {"student", NULL, "y ~ x + (1 | h)" BOTH SD SIGMA "; nu ~ gamma(8, 1)"},
    {"lognormal", NULL, "y ~ x + (1 | h)" BOTH SD SIGMA},
    {"gamma", NULL, "y ~ x" BOTH SHAPE},
    {"exponential", NULL, "y ~ x" BOTH},
    {"weibull", NULL, "y | cens(c) ~ x" BOTH SHAPE},
    {"beta", NULL, "y ~ x" BOTH "; phi ~ lognormal(3, 0.3)"},
    {"bernoulli", NULL, "y ~ x + (1 + x | g) + (1 | h)" BOTH SD "; cor ~ lkj(2)"},
    {"bernoulli", "probit", "y ~ h" BOTH},
    {"bernoulli", "cloglog",
     "y ~ x; (b_Intercept, b_x) ~ multi_normal([0, 0.5], [[0.5, 0.3], [0.3, 0.4]])"},
    {"bernoulli", NULL, "y ~ x + z + h; b ~ horseshoe(3, 0.5, 3)" INTERCEPT},
    {"binomial", NULL, "y | trials(n) ~ (1 | g) + s(x, k = 6)" BOTH SD SDS},
    {"beta_binomial", NULL, "y | trials(n) ~ x" BOTH "; phi ~ lognormal(2, 0.5)"},
    {"poisson", NULL, "y ~ x + offset(log(n)) + (1 | time)" BOTH SD},
    {"poisson", "identity", "y ~ 0 + s + n; b ~ gamma(4, 2)"},
    {"poisson", NULL, "y | trunc(lb = 2, ub = 6) ~ x; Intercept ~ normal(1, 0.5)" B},
    {"poisson", NULL,
     "y ~ offset(log(n)) + ar(time, 2); sderr ~ lognormal(-1, 0.3); pacf ~ normal(0.2, "
     "0.3)" INTERCEPT},
    {"poisson", NULL, "y ~ offset(log(n)) + rw(time); sd ~ lognormal(-2, 0.3)" INTERCEPT},
    {"poisson", NULL, "y ~ offset(log(n)) + gp(x, k = 10, c = 2)" INTERCEPT GP},
    {"negbinomial", NULL, "y ~ h; Intercept ~ normal(1, 0.5)" B SHAPE},
    {"zero_inflated_poisson", NULL,
     "y ~ x + offset(log(n)); zi ~ z; zi_Intercept ~ normal(-1, 0.5)" BOTH},
    {"zero_inflated_negbinomial", NULL, "y ~ x + offset(log(n)); zi ~ beta(2, 5)" BOTH SHAPE},
    {"zero_inflated_binomial", NULL, "y | trials(n) ~ x; zi ~ beta(2, 5)" BOTH},
    {"hurdle_poisson", NULL, "y ~ x; hu ~ beta(2, 3)" BOTH},
    {"hurdle_negbinomial", NULL, "y ~ x + offset(log(n)); hu ~ beta(2, 3)" BOTH SHAPE},
    {"categorical", NULL, "rank ~ x" BOTH},
    {"multinomial", NULL, "cbind(y, y2, y3) | trials(n) ~ x" BOTH},
    {"cumulative", NULL, "rank ~ x + (1 | h); Intercept ~ normal(0, 1.5)" B SD},
    {"sratio", "cloglog", "rank ~ x" BOTH},
    {"cratio", NULL, "rank ~ x" BOTH},
    {"acat", NULL, "rank ~ x + (1 | h)" BOTH SD},
    {"dirichlet", NULL, "cbind(y, y2, y3) ~ x" BOTH "; phi ~ lognormal(3, 0.3)"},
    {"hurdle_lognormal", NULL, "y ~ x; hu ~ z; hu_Intercept ~ normal(-1, 0.5)" BOTH SIGMA},
    {"hurdle_gamma", NULL, "y ~ x; hu ~ beta(2, 5)" BOTH SHAPE},
    {"zero_inflated_beta", NULL, "y ~ x; zi ~ beta(2, 5)" BOTH "; phi ~ lognormal(3, 0.3)"},
    {"zero_one_inflated_beta", NULL,
     "y ~ x; (zoi, coi) ~ beta(2, 4)" BOTH "; phi ~ lognormal(3, 0.3)"},
    {"skew_normal", NULL, "y ~ x; alpha ~ normal(1, 3)" BOTH SIGMA},
    {"shifted_lognormal", NULL, "y ~ x; ndt ~ gamma(4, 8)" BOTH SIGMA},
    {"asym_laplace", NULL, "y ~ x; quantile ~ beta(6, 4)" BOTH SIGMA},
    {"von_mises", "tan_half", "y ~ x; kappa ~ lognormal(1.5, 0.4)" BOTH},
    {"cox", NULL, "y | cens(c) + bhaz(knots = c(0.2, 0.5, 1)) ~ x; bhaz ~ gamma(6, 5)" BOTH},

    /* Several responses, latent predictors, steps, and priors with parameters. */
    {"gaussian,poisson", NULL,
     "y ~ x + (1 | p | g); y2 ~ z + (1 | p | g); cor ~ lkj(2)" BOTH SD SIGMA},
    {"gaussian", NULL, "mvbind(y, y2) ~ x; rescor ~ constant(0)" BOTH SIGMA},
    {"gaussian", NULL, "y ~ mi(y2) * z; y2 | mi() ~ x" BOTH SIGMA},
    {"gaussian", NULL,
     "y ~ mi(y2); y2 | mi(s) ~ x; sigma_y ~ z; y_sigma_Intercept ~ normal(-0.5, 0.4)" BOTH SIGMA},
    {"poisson,gaussian", NULL, "y ~ mi(y2); y2 | mi(s) ~ x; b ~ normal(0, 0.3)" INTERCEPT SIGMA},
    {"bernoulli,gamma", NULL, "y ~ mi(y2); y2 | mi() ~ x" BOTH SHAPE},
    {"gaussian", NULL, "y ~ mo(n) * x; simo ~ dirichlet(2)" BOTH SIGMA},
    {"gaussian", NULL,
     "y ~ x + z + h; b ~ normal(m, tau); m ~ normal(0, 1); tau ~ gamma(3, 4)" INTERCEPT SIGMA},
    {"poisson", NULL,
     "y ~ x + z + (1 | g) + (1 | h); b ~ laplace(0, w); sd ~ gamma(4, 4 / w); w ~ gamma(4, "
     "9)" INTERCEPT},

    /* Written out, and so of no family. */
    {"", NULL,
     "y ~ binomial(n, inv_logit(a + b * x)); (a, b) ~ multi_normal([0, 1], [[1, 0.5], [0.5, 2]])"},
    {"", NULL, "y ~ normal(a - l^n, sigma); a ~ normal(0, 1); l ~ normal(0.7, 0.2) T[0, 1]" SIGMA},
    {"", NULL,
     "y ~ binomial(n, p[g]); p[g] ~ beta(m * k, (1 - m) * k); m ~ beta(3, 3); k ~ gamma(4, 0.5)"},
    {"", NULL,
     "y ~ poisson(r[g, h] * n); r[g, h] ~ gamma(3, 3 / m[h]); m[h] ~ lognormal(mu, 0.3); mu ~ "
     "normal(0, 1)"},
    {"", NULL,
     "y ~ normal(a[g] + b[g] * x, 1); (a[g], b[g]) ~ multi_normal([mu, 0], [[sd^2, sd / 2], [sd / "
     "2, 1]]); mu ~ normal(0, 2)" SD},
    {"", NULL,
     "y ~ normal(m[h], w[h]); m[h] ~ student_t(4, mu, sd); w[h] ~ normal(1, sd) T[0.3, ]; mu ~ "
     "normal(0, 2)" SD},
    {"", NULL,
     "(y, y2) ~ multi_normal([a, a * x], [[1, r], [r, 1]]); a ~ normal(0, 1); r ~ uniform(-0.9, "
     "0.9)"},
    {"", NULL,
     "(y, y2, y3) ~ multinomial(p); p ~ dirichlet([2, 1, k]); k ~ gamma(3, 1); d = p[1] - p[2]"},
    {"", NULL, "rank ~ categorical(p); p ~ dirichlet([2, 2, 2, 2])"},
    {"", NULL,
     "y ~ poisson(n * exp(m[g] + b * x)); m[g] ~ normal(a, sd); (a, b) ~ "
     "normal(0, 0.5)" SD},
    {"", NULL,
     "y ~ hurdle_poisson(n * exp(a + b * x), hu); (a, b) ~ normal(0, 0.5); hu ~ beta(2, 3)"},
    {"", NULL, "y | cens(c) ~ normal(a - l^n, sigma); a ~ normal(1, 0.5); l ~ beta(6, 3)" SIGMA},
    {"", NULL, "rank ~ ordered_logistic(b * x, cut); cut[1:3] ~ ordered(normal(0, sd + 1))" B SD},
    {"", NULL, "y ~ normal(m[h], 1); m[h] ~ ordered(normal([0, 1, 1, 3], 1))"},
    {"", NULL,
     "y ~ poisson(n * softmax(u) * log_sum_exp(u, 3) + prod(v)); u[h] ~ normal(0, 1); v[1:2] ~ "
     "gamma(4, 4)"},
    {"", NULL,
     "y ~ normal(f[g] + x * u[h], 1); f[g] = cumsum(e); e[g] ~ normal(0, sd); u[h] = l[h] * d[h]; "
     "d[h] ~ normal(0, 1); l[h] ~ gamma(5, 5)" SD},

    /* Series: ARMA, GARCH, growth that is not affine, and renewal with latent steps. */
    {"", NULL,
     "time time by g; data y; m = a + phi * prev(y, a) + theta * prev(y - m, 0); y ~ normal(m, "
     "sigma); a ~ normal(0, 1); (phi, theta) ~ uniform(-0.6, 0.6)" SIGMA},
    {"", NULL,
     "time time; v = w + a * prev(y, 0)^2 + k * s * prev(v, 1); y ~ normal(0, sqrt(v)); w ~ "
     "lognormal(0, 1); (a, k) ~ beta(2, 5)"},
    {"", NULL,
     "time time by g; m = prev(m, first) * exp(r * (1 - prev(m, first) / 9)); y ~ poisson(m); "
     "first ~ gamma(6, 2); r ~ beta(3, 3)"},
    {"", NULL,
     "time time by g; m = exp(u[h]) * convolve(m, p, 4); y ~ poisson(m); u[h] ~ normal(0, 0.2); p "
     "~ dirichlet([3, 2, 2])"},

    /* Linear Gaussian states: a trend with a slope, and an autoregression under counts. */
    {"", NULL,
     "time time by g; l[time] ~ normal(prev(l, a) + prev(v, 0), sd); v[time] ~ normal(0.8 * "
     "prev(v, 0), 0.2); y ~ normal(l, 1); a ~ normal(0, 2)" SD},
    {"", NULL,
     "time time; u[time] ~ normal(phi * prev(u, 0), sd * s); y ~ poisson(exp(a + u)); phi ~ "
     "beta(4, 4); a ~ normal(1, 1)" SD},

    /* Differential equations: a dose and an infusion for each series, and logistic growth. */
    {"", NULL,
     "time time by g; d(A) = (time < 20) - k * A; start(A) = a; jump(A, [5, 30]) = 4; y ~ "
     "normal(A, 1); k ~ lognormal(-3, 0.2); a ~ normal(0, 3)"},
    {"", NULL,
     "time time; d(N) = r * N * (1 - N / 9); start(N) = first; y ~ poisson(9 * N - prev(N, 0)); "
     "first ~ gamma(6, 2); r ~ gamma(9, 90)"},

    /* So few kinds of group that their effects are integrated out. */
    {"zero_inflated_binomial", NULL,
     "y | trials(2) ~ (1 | time); sd ~ lognormal(0.5, 0.5); zi ~ beta(2, 20)" INTERCEPT},

    /* A curve with a formula for one of its parameters. */
    {"", NULL,
     "y ~ normal(a * exp(-r * s), sigma); a ~ x + (x | g); a_Intercept ~ normal(2, 1); r ~ "
     "gamma(4, 8); cor ~ lkj(3)" B SD SIGMA},

    /* Matrices, and a mixture as a prior. */
    {"", NULL,
     "(y, y2, y3) ~ multi_normal([x, z] %*% M, covariance(sd, R)); M[1:2, 1:3] ~ normal(0, 1); "
     "R[1:3, 1:3] ~ lkj(2)" SD},
    {"", NULL, "(y, y2) ~ multi_normal(0, S); S[1:2, 1:2] ~ inv_wishart(6, [[3, 1], [1, 2]])"},
    {"", NULL,
     "y ~ normal([1, x] %*% [a[g], b[g]], sigma); (a[g], b[g]) ~ multi_normal(0, inverse(P)); "
     "P[1:2, "
     "1:2] ~ wishart(7, diag([0.2, 0.3]))" SIGMA},
    {"", NULL,
     "y ~ poisson(r[g] * exp(b * x)); r[g] ~ mixture([w, 1 - w], gamma(3, 1), lognormal(1.5, "
     "0.4)); w ~ beta(3, 3); b ~ mixture([1, 2], normal(-0.3, 0.2), logistic(0.2, 0.1))"},

    /* Fields. */
    {"", NULL,
     "y ~ poisson(exp(a + f[n])); f[n] ~ gp(se(sd, l)); l ~ lognormal(0.3, 0.3); a ~ normal(1, "
     "0.5)" SD},
    {"", NULL,
     "y ~ normal(b * x + f[n, c], 0.5); f[n, c] ~ gp(rq(sd, [l, 1], 2) * periodic(1, 2, 9 * l, on "
     "= n) + "
     "linear(sd, 9)); l ~ gamma(9, 9)" B SD},
    {"", NULL, "y ~ poisson(n * exp(b * x + u[g])); u[g] ~ icar(sd, 't/fixtures/edges.txt')" B SD},
    {"", NULL, "y ~ normal(a + u[g], 1); u[g] ~ zero_sum_normal(2 * sd); a ~ normal(0, 1)" SD},

    /* Hidden states: mixtures, occupancy, abundance, a change point and a chain. */
    {"", NULL,
     "y ~ mixture([w, 1 - w], normal(b * x, sigma), laplace(3, s)); w ~ beta(4, 4)" B SIGMA},
    {"", NULL, "y ~ mixture([exp(b * x), 1], poisson(m), bernoulli(0)); m ~ gamma(9, 3)" B},
    {"", NULL,
     "y ~ binomial(n, on[time] * p[h]); on[time] ~ bernoulli(w); w ~ beta(3, 3); p[h] ~ beta(4, "
     "4)"},
    {"", NULL,
     "y ~ binomial(size[g], p); size[g] ~ poisson(m) T[0, 12]; m ~ gamma(9, 3); p ~ beta(6, 6); "
     "total = sum(size)"},
    {"", NULL,
     "y ~ normal(a + (time > change) * x, sigma); change ~ discrete(10:20); a ~ normal(0, "
     "1)" SIGMA},
    {"", NULL,
     "time time by g; y ~ normal(m[state[g, time]], sigma); state[g, time] ~ markov(p, [p, q]); p "
     "~ dirichlet([5, 2]); q ~ dirichlet([2, 5]); m[1:2] ~ normal([-2, 2], 0.5)" SIGMA},
    {0},
};

const struct example wide_horseshoe = {
    "gaussian", NULL, "y ~ x + factor(time) * (z + s); b ~ horseshoe(3, 0.1, 3)" INTERCEPT SIGMA};

const struct example wide_counts = {
    "poisson", NULL,
    "y ~ x + factor(time) * (z + s); b ~ horseshoe(3, 0.1, 3, 1, 9); b_Intercept ~ normal(1, 0.2)"};

static void set_response(const struct simulation *simulation, double *y, size_t count)
{
    static const char *const columns[] = {"y", "y2", "y3"}, *const ranks[] = {"a", "b", "c", "d"};
    const char *text = simulation->example->text;
    if (text_starts(text, "rank")) {
        const char *labels[N_ROWS];
        for (size_t i = 0; i < N_ROWS; i++)
            labels[i] = ranks[(size_t)y[i] - 1];
        table_set_labels(simulation->table, "rank", labels);

        return;
    }
    double censored[N_ROWS] = {0};
    for (size_t i = 0; strstr(text, "cens(") && i < N_ROWS; i++) {
        censored[i] = y[i] > 1;
        y[i] = fmin(y[i], 1);
    }
    for (size_t i = 0; strstr(text, "y2 | mi(") && i < N_ROWS; i += 3)
        y[N_ROWS + i] = NAN;
    table_set_numbers(simulation->table, "c", censored);
    for (size_t k = 0; k < MIN(count / N_ROWS, LENGTH(columns)); k++)
        table_set_numbers(simulation->table, columns[k], y + k * N_ROWS);
}

static struct table *make_predictors(struct random *random)
{
    static const char *const letters[] = {"p", "q", "r", "s", "t", "u"};
    double x[N_ROWS], z[N_ROWS], s[N_ROWS], n[N_ROWS], time[N_ROWS];
    const char *g[N_ROWS], *h[N_ROWS];
    for (size_t i = 0; i < N_ROWS; i++) {
        x[i] = 0.5 + 0.8 * random_normal(random);
        z[i] = 0.5 * x[i] + 0.5 * random_normal(random);
        s[i] = 0.3 + random_uniform(random);
        n[i] = (double)(4 + random_below(random, 6));
        time[i] = (i ? time[i - 1] : 0) + 1 + (i % 7 == 3);
        g[i] = letters[MIN((i + 6) / 8, 5)]; /* the first series is shorter than an AR(3) */
        h[i] = letters[i % 4];
    }
    struct table *table = table_new(N_ROWS);
    table_set_numbers(table, "x", x);
    table_set_numbers(table, "z", z);
    table_set_numbers(table, "s", s);
    table_set_numbers(table, "n", n);
    table_set_numbers(table, "time", time);
    table_set_labels(table, "g", g);
    table_set_labels(table, "h", h);
    return table;
}

bool simulation_request(struct trial *t, struct arena *arena, const struct simulation *simulation,
                        struct model_request *request)
{
    const struct example *example = simulation->example;
    *request = (struct model_request){.family = *example->family ? example->family : NULL,
                                      .link = example->link,
                                      .table = simulation->table};
    bool parsed =
        parse_statements(arena, NULL, example->text, NULL, &request->statements, &t->status);
    request->n_own = request->statements.count;
    return parsed;
}

struct model *simulation_model(struct trial *t, struct arena *arena,
                               const struct simulation *simulation, enum plan_kind plan)
{
    struct model_request request;
    if (!simulation_request(t, arena, simulation, &request))
        return NULL;
    request.plan = plan;
    return model_new(arena, &request, &t->status);
}

bool simulation_start(struct trial *t, const struct example *example, struct simulation *simulation)
{
    t->subject = text_format(t->arena, "%s: %s", example->family, example->text);
    *simulation = (struct simulation){example, make_predictors(&t->random), NULL, NULL, NULL};

    /* The prior needs some valid response, though with these priors it uses none of it. */
    double y[3 * N_ROWS] = {0};
    const double *n = table_numbers(t->arena, simulation->table,
                                    (size_t)table_find(simulation->table, "n"), &t->status);
    bool is_share = strstr(example->family, "beta") && !strstr(example->family, "binomial");
    for (size_t i = 0; i < N_ROWS; i++) {
        y[i] = is_share ? 0.5 : text_starts(example->family, "bernoulli") ? 1 : 2;
        y[N_ROWS + i] = n[i] - (strstr(example->family, "gamma") ? 0 : 2);
    }
    if (text_equal(example->family, "dirichlet"))
        vector_fill(LENGTH(y), 1.0 / 3, y);
    set_response(simulation, y, LENGTH(y));
    if (text_starts(example->text, "rank"))
        table_declare_levels(simulation->table,
                             &(struct strings){1, (const char *[]){"rank=a,b,c,d"}}, &t->status);
    struct model *prior = simulation->prior = simulation_model(t, t->arena, simulation, PLAN_NONE);
    if (!prior || !model_prepare_prior(prior, &t->status))
        return false;
    simulation->workspace = prior->target.workspace_new(prior->target.model, t->arena);
    simulation->truth = NEW(t->arena, double, prior->variables.count);
    return true;
}

void simulation_draw(struct trial *t, struct simulation *simulation)
{
    const struct model *prior = simulation->prior;
    double y[3 * N_ROWS];
    prior->methods->draw_prior(simulation->workspace, &t->random, simulation->truth);
    prior->methods->simulate(simulation->workspace, simulation->truth, &t->random, y);
    set_response(simulation, y, prior->n_responses);
}

double *sample_columns(struct trial *t, struct arena *arena, const struct model *model,
                       struct sampler_options options)
{
    options.key = random_bits(&t->random);
    options.threads = 1;
    const struct target *target = &model->target;
    const struct trace *traces = sampler_run(arena, target, &options, &t->status);
    if (!traces)
        return NULL;
    size_t n = options.n_draws, total = options.n_chains * n;
    double *columns = arena_vector(arena, model->n_main * total);
    double *row = NEW(arena, double, model->variables.count);
    void *workspace = target->workspace_new(target->model, arena);
    for (size_t i = 0; i < total; i++) {
        model->methods->complete(workspace, traces[i / n].points + i % n * target->dimension,
                                 &t->random, row);
        for (size_t v = 0; v < model->n_main; v++)
            columns[v * total + i] = row[v];
    }
    return columns;
}
