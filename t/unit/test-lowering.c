/* However a written-out model is spelt, its plan finds its coefficients and keeps its density. The
 * plain form, which has only stages, is the judge. */
#include "sides.h"

#include "num/linalg.h"
#include "num/transform.h"
#include "num/vector.h"

#define AB "; a ~ normal(0.3, 1); b ~ normal(0, 2)"
#define A "; a ~ normal(0.3, 1)"
#define SIGMA "; sigma ~ lognormal(0, 0.5)"
#define TAU "; tau ~ lognormal(0, 0.5)"
#define U "; u[g] ~ normal(0, tau)" TAU
#define SHAPE "; shape ~ gamma(4, 2)"

static const struct spelling {
    size_t n_coefficients, n_integrated; /* by the whitened plan, and by the collapsed one */
    const char *text;
} spellings[] = {
    {2, 2, "y ~ normal(a + b * x, sigma)" AB SIGMA},
    {2, 2, "y ~ normal(-(x - 3) * b / 2 + 4 * a - s, 2 * sigma)" AB SIGMA},
    {2, 2, "y ~ normal(a + b * x + b * s / n + a, sqrt(v)); v ~ inv_gamma(3, 2)" AB},
    {2, 2, "y ~ normal(a + b * x, sigma / sqrt(n))" AB SIGMA},
    {2, 2, "y ~ normal(a + b * x + sigma * s, sigma)" AB SIGMA},
    {2, 0, "y ~ normal(a + b * x, s)" AB},
    {2, 0, "y ~ normal(a + b * x, 2); a ~ cauchy(0, 1); b ~ flat"},
    {2, 2, "y ~ normal(v[1] + v[2] * x, sigma); v[1:2] ~ normal([0, 1], [1, 3])" SIGMA},
    {2, 2, "y ~ normal(a + b * x, sigma); (a, b) ~ multi_normal([0, 1], [[2, 1], [1, 3]])" SIGMA},
    {2, 2, "y ~ normal(a + b * x, sigma); (a, b) ~ normal(1, 3 * sigma)" SIGMA},
    {1, 1, "y ~ normal(a + b * x, sigma); b ~ exponential(1)" A SIGMA},
    {1, 1, "y ~ normal(a + exp(b) * x, sigma)" AB SIGMA},
    {1, 1, "y ~ normal(a + b * d * x, sigma); d ~ normal(1, 1)" AB SIGMA},
    {1, 1, "y ~ normal(a + b * x, sigma); k ~ poisson(exp(b))" AB SIGMA},
    {1, 1, "y ~ normal(a + b * x, sigma); target += -b^4" AB SIGMA},
    {2, 2, "y ~ normal(a + b * x, sigma); ratio = a / b" AB SIGMA},
    {3, 3, "y ~ normal(m[g], sigma); m[g] ~ normal(1, 2)" SIGMA},
    {4, 4, "y ~ normal(a + u[g], sigma)" A U SIGMA},
    {4, 4, "y ~ normal(m[g], sigma); m[g] ~ normal(10 * a, tau)" A TAU SIGMA},
    {4, 4, "y ~ normal(a + tau * e[g], sigma); e[g] ~ normal(0, 1)" A TAU SIGMA},
    {4, 4,
     "y ~ normal(m[g], sigma); m[g] = a + tau * e[g]; e[g] ~ normal(0, 1); top = exp(m[\"b\"])" A
         TAU SIGMA},
    {3, 4, "y ~ normal(x * e[g] / tau, sigma); e[g] ~ normal(a, 2)" A TAU SIGMA},
    {3, 3, "y ~ normal(b * e[g], sigma); e[g] ~ normal(0, 1); b ~ normal(-3, 0.3)" SIGMA},
    {5, 5, "y ~ normal(m[g], sigma); m[g] ~ normal(a + b * w, tau * w)" AB TAU SIGMA},
    {6, 6, "y ~ normal(m[g], sigma); m[g] ~ normal(r[h], tau); r[h] ~ normal(a, 1)" A TAU SIGMA},
    {6, 6,
     "y ~ normal(m[g], sigma); m[g] ~ normal(a + d * e[h], tau); e[h] ~ normal(0, 1); d ~ gamma(3, "
     "3)" A TAU SIGMA},
    {4, 4, "y ~ normal(a + u[g] - u[rival], sigma)" A U SIGMA},
    {4, 4, "y ~ normal(a + u[g] - u[\"a\"] * x, sigma)" A U SIGMA},
    {8, 8,
     "y ~ normal(u[g] + v[g] * x, sigma); r ~ uniform(-1, 1); (u[g], v[g]) ~ multi_normal([a, b], "
     "[[tau^2, r * tau], [r * tau, 1]])" AB TAU SIGMA},
    {7, 7,
     "y ~ normal(u[g] + v[g] * x, sigma); (e[g], f[g]) ~ normal(0, 1); r ~ uniform(-1, 1); u[g] = "
     "a + tau * e[g]; v[g] = 2 * shape * (r * e[g] + sqrt(1 - r^2) * f[g])" A TAU SIGMA SHAPE},
    {9, 9,
     "y ~ normal(tau * e[g] + x * (0.5 * e[g] + shape * f[g]) + s * (tau^2 * e[g] - sigma * f[g] + "
     "tau * d[g]), sigma); (e[g], f[g], d[g]) ~ normal(0, 1)" TAU SIGMA SHAPE},
    {4, 4, "y ~ normal(a + u[g] * size[g], sigma); size[g] = w - 3" A U SIGMA},
    {3, 3,
     "y ~ normal(a + a2 * x + a3 * s, sigma); a2 ~ normal(a, tau); a3 ~ normal(0.5 * a2, tau)" A TAU
         SIGMA},
    {1, 1, "y ~ normal(a + e[g], sigma); e[g] ~ student_t(4, 0, tau)" A TAU SIGMA},
    {3, 0, "y ~ normal(a + b * x, exp(d * s)); d ~ normal(0, 0.3)" AB},
    {2, 0, "y ~ normal(exp(a + b * x), sigma)" AB SIGMA},
    {2, 0, "y ~ normal(a + b * x, sigma) T[0, 5]" AB SIGMA},
    {2, 0, "y ~ student_t(nu, a + b * x, sigma); nu ~ gamma(8, 1)" AB SIGMA},
    {5, 5, "y ~ lognormal(a + b * x + u[g], sigma)" AB U SIGMA},
    {2, 0, "y ~ gamma(shape, shape * exp(-a - b * x))" AB SHAPE},
    {2, 0, "y ~ gamma(shape, exp(a + b * x))" AB SHAPE},
    {2, 0, "y ~ weibull(shape, exp(a + b * x))" AB SHAPE},
    {2, 0, "y ~ exponential(s * exp(a) * exp(b * x))" AB},
    {2, 0, "p ~ beta(inv_logit(a + b * x) * shape, (1 - inv_logit(a + b * x)) * shape)" AB SHAPE},
    {2, 0,
     "k ~ beta_binomial(n, shape * inv_logit(a + b * x), shape * inv_logit(-(a + b * x)))" AB
         SHAPE},
    {2, 0, "z ~ bernoulli(1 / (1 + exp(-a - b * x)))" AB},
    {2, 0, "z ~ bernoulli(1 - exp(-exp(a + b * x)))" AB},
    {5, 0, "k ~ binomial(n, Phi(a + b * x + u[g]))" AB U},
    {6, 0,
     "z ~ bernoulli(inv_logit(tau * e[g] - d[c])); e[g] ~ normal(0, 1); d[c] ~ normal(0, 2)" TAU},
    {3, 0, "k ~ poisson(s * shape * exp(u[g]))" U SHAPE},
    {2, 0, "k ~ neg_binomial_2_log(a + b * x, shape)" AB SHAPE},

    {4, 0, "k ~ poisson(s * rate[g]); rate[g] = exp(a + u[g])" A U},

    /* Families by their own names, with additions, and of several categories. */
    {2, 0, "k ~ zero_inflated_poisson(s * exp(a + b * x), zi); zi ~ beta(2, 3)" AB},
    {3, 0,
     "k ~ hurdle_negbinomial(exp(a + b * x), shape, 1 / (1 + exp(d * s))); d ~ normal(0, 1)" AB
         SHAPE},
    {2, 0, "k ~ zero_inflated_binomial(n, Phi(a + b * x), 0.2)" AB},
    {2, 2, "y | weights(w) ~ normal(a + b * x, sigma)" AB SIGMA},
    {2, 0, "y | cens(z) ~ weibull(shape, exp(a + b * x)) T[0.1, ]" AB SHAPE},
    {2, 0,
     "p | weights(w) ~ beta(inv_logit(a + b * x) * shape, (1 - inv_logit(a + b * x)) * shape)" AB
         SHAPE},
    {4, 0, "c ~ ordered_probit(a * x + u[g], cut); cut[1:2] ~ ordered(normal(0, 2))" A U},
    {2, 0, "g ~ categorical_logit([a * s, b * x, 1])" AB},
    {2, 0, "g ~ categorical(softmax([0, a * x, b]))" AB},
    {2, 0, "g ~ categorical([1, exp(a + b * x), s * exp(b)])" AB},
    {2, 0, "(k, z, c) ~ multinomial([exp(a * x), 2, exp(b)])" AB},

    /* Scales for each item, running sums, and other functions of a whole vector. */
    {4, 4, "y ~ normal(a + u[g], sigma); u[g] ~ normal(0, tau^w)" A TAU SIGMA},
    {4, 4, "y ~ normal(m[g], sigma); m[g] ~ normal(a, l[g]); l[g] ~ gamma(4, 4)" A SIGMA},
    {3, 3,
     "y ~ normal(b * u[g], sigma); u[g] = tau * e[g] / l[g]; e[g] ~ normal(0, 2); l[g] ~ gamma(4, "
     "4); b ~ gamma(4, 4)" TAU SIGMA},
    {4, 4, "y ~ normal(a + f[c], sigma); f[c] = cumsum(e); e[c] ~ normal(0, tau * w)" A TAU SIGMA},
    {4, 0, "k ~ poisson(exp(f[c])); f[c] = a - 2 * cumsum(tau * e); e[c] ~ normal(0, 1)" A TAU},
    {4, 4, "y ~ normal(a + u[g], sigma); spread = sd(u); top = max(softmax(u))" A U SIGMA},
    {0, 0, "y ~ normal(a + u[g] / sd(u), sigma)" A U SIGMA},
    {1, 1, "y ~ normal(a + f[c], sigma); f[c] = cumsum(e); e[c] ~ normal(0.2, tau)" A TAU SIGMA},
    {1, 1,
     "y ~ normal(a + u[g] + x * e[g], sigma); u[g] = l[g] * e[g]; e[g] ~ normal(0, 1); l[g] ~ "
     "gamma(4, 4)" A SIGMA},

    {4, 0,
     "(y, p, s) ~ multi_normal([a + b * x, d * x, v], [[tau^2, r * tau, 0.1], [r * tau, 1, 0], "
     "[0.1, 0, 4]]); r ~ uniform(-0.8, 0.8); (d, v) ~ normal(0, 1); tau ~ gamma(9, 6)" AB},

    /* Coefficients with several scales can only be integrated out. */
    {0, 2,
     "y ~ normal(a + b * x + (t > 1) * r * (y_before - a - b * x_before), sigma / sqrt(1 - (t == "
     "1) * r^2)); r ~ uniform(-1, 1)" AB SIGMA},
    {0, 4,
     "y ~ normal(a * (1 - r) + u[g] + r * (s - u[rival]), w * sigma); r ~ uniform(-1, 1)" A U
         SIGMA},
    {0, 1, "y ~ normal(a * x + a * tau * s, ifelse(z, sigma, 2))" A TAU SIGMA},

    /* A scale that is zero over a region cannot become an sd, and these are no regressions. */
    {0, 4, "y ~ normal(a + max(b, 0) * e[g], sigma); e[g] ~ normal(0, 1)" AB SIGMA},
    {1, 1,
     "y ~ normal(a + u[g], sigma); u[g] = max(l[g] - 1, 0) * e[g]; e[g] ~ normal(0, 1); l[g] ~ "
     "gamma(4, 2)" A SIGMA},
    {0, 0, "y ~ normal(a * exp(-b * x) + s, sigma)" AB SIGMA},
    {0, 4, "y ~ normal(a + e[g] * (tau + x), sigma); e[g] ~ normal(0, 1)" A TAU SIGMA},
};

static struct side build(struct trial *t, const struct spelling *spelling, enum plan_kind plan)
{
    t->subject = spelling->text;
    return side_new(t, spelling->text, (struct model_request){.plan = plan});
}

static size_t count_whitened(struct side side)
{
    const struct plan *plan = side.model->plan;
    return plan->latent ? latent_gaussian_dimension(plan->latent) : 0;
}

static void plans_keep_the_density(struct trial *t)
{
    for (const struct spelling *spelling = spellings; spelling < spellings + LENGTH(spellings);
         spelling++) {
        struct side whitened = build(t, spelling, PLAN_WHITENED);
        struct side plain = build(t, spelling, PLAN_PLAIN);
        REQUIRE(t, whitened.model && plain.model);
        EXPECT_NEAR(t, count_whitened(whitened), spelling->n_coefficients, 0);
        expect_same_target(t, whitened, plain);
    }
}

static double density(struct trial *t, struct side side, const double *x, double *gradient)
{
    return side.model->target.log_density(
        side.workspace, x,
        gradient ? gradient : arena_vector(t->arena, side.model->target.dimension));
}

static bool samples(const struct plan *plan, const struct op *op)
{
    EACH_OP(own, plan->graph)
        if (own->coordinates && own->name && op->name && text_equal(own->name, op->name))
            return true;
    return false;
}

/* The log of the whitened form's integral over what the collapsed form lacks, which is normal, at a
 * point of the collapsed form and in its units. */
static double integral_across(struct trial *t, struct side collapsed, const double *x,
                              struct side whitened)
{
    const struct plan *from = collapsed.model->plan, *to = whitened.model->plan;
    size_t d = to->target->dimension, k = 0, *axes = NEW(t->arena, size_t, d);
    double *point = point_across(t, collapsed, x, whitened), *slopes = arena_vector(t->arena, d),
           *moved = arena_vector(t->arena, d);
    double sum = density(t, whitened, point, slopes) + from->log_units - to->log_units;
    EACH_OP(op, to->graph) {
        for (size_t i = 0; op->coordinates && !samples(from, op) && i < op->count; i++) {
            axes[k++] = op->coordinate + i;
            sum += log(sqrt(2 * M_PI) * to->unit[op->z + i]);
        }
    }
    double *precision = arena_vector(t->arena, k * k), *step = arena_vector(t->arena, k);
    for (size_t i = 0; i < k; point[axes[i++]] -= 1) {
        point[axes[i]] += 1;
        density(t, whitened, point, moved);
        for (size_t j = 0; j < k; j++)
            precision[i * k + j] = slopes[axes[j]] - moved[axes[j]];
    }
    EXPECT(t, matrix_cholesky(k, precision));
    for (size_t i = 0; i < k; i++) {
        step[i] = (slopes[axes[i]] - vector_dot(i, precision + i * k, step)) / precision[i * k + i];
        sum += step[i] * step[i] / 2 - log(precision[i * k + i]);
    }
    return sum;
}

static double slope_by_differences(struct trial *t, struct side side, double *x, size_t i)
{
    const double step = 1e-4;
    x[i] += step;
    double above = density(t, side, x, NULL);
    x[i] -= 2 * step;
    double below = density(t, side, x, NULL);
    x[i] += step;
    return (above - below) / (2 * step);
}

static void integrals_are_those_of_the_whitened_form(struct trial *t)
{
    for (const struct spelling *spelling = spellings; spelling < spellings + LENGTH(spellings);
         spelling++) {
        struct side collapsed = build(t, spelling, PLAN_COLLAPSED),
                    whitened = build(t, spelling, PLAN_WHITENED);
        REQUIRE(t, collapsed.model && whitened.model);
        size_t d = collapsed.model->target.dimension;
        EXPECT_NEAR(t, whitened.model->target.dimension - d, spelling->n_integrated, 0);
        bool differ = false; /* in the coordinates of what both sample */
        EACH_OP(op, collapsed.model->plan->graph)
            differ |= op->pseudo_likelihood != PSEUDO_LIKELIHOOD_NONE;
        if (!spelling->n_integrated || differ)
            continue;
        double *x = scattered_point(t, &collapsed.model->target),
               *gradient = arena_vector(t->arena, d);
        EXPECT_NEAR(t, density(t, collapsed, x, gradient),
                    integral_across(t, collapsed, x, whitened), 1e-5);
        for (size_t i = 0; i < d; i++)
            EXPECT_NEAR(t, gradient[i], slope_by_differences(t, collapsed, x, i),
                        1e-5 * (1 + fabs(gradient[i])));
    }
}

const struct test tests[] = {
    TEST(plans_keep_the_density), TEST(integrals_are_those_of_the_whitened_form), {0}};
