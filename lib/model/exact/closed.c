#include "model/exact/closed.h"

#include "num/scalar.h"
#include "num/transform.h"

struct distribution closed_form(const char *name, double a, double b, double c)
{
    return (struct distribution){dist_find(name), .arguments = {a, b, c}, .range = WHOLE_LINE};
}

static double untruncated_mode(const char *name, const double *a)
{
    if (text_equal(name, "beta"))
        return a[0] > 1 && a[1] > 1                   ? (a[0] - 1) / (a[0] + a[1] - 2)
               : a[0] == a[1] || fmax(a[0], a[1]) < 1 ? NAN
                                                      : a[0] > a[1];
    return text_equal(name, "gamma")            ? fmax(a[0] - 1, 0) / a[1]
           : text_equal(name, "inv_gamma")      ? a[1] / (a[0] + 1)
           : text_equal(name, "sqrt_inv_gamma") ? sqrt(a[1] / (a[0] + 0.5))
           : text_equal(name, "normal")         ? a[0]
           : text_equal(name, "student_t")      ? a[1]
                                                : NAN;
}

struct closed_summary closed_summarize(const struct distribution *d, double p)
{
    struct moments moments = distribution_moments(d);
    double mode = untruncated_mode(d->dist->name, d->arguments);
    return (struct closed_summary){moments.mean, sqrt(moments.variance),
                                   isnan(mode) ? NAN
                                               : fmin(fmax(mode, d->range.lower), d->range.upper),
                                   distribution_quantile(d, log(p), TAIL_LOWER)};
}

struct closed_summary closed_constant(double value)
{
    return (struct closed_summary){value, 0, value, value};
}

void closed_describe(struct header *comments, const char *name, const struct distribution *d)
{
    header_add(comments, "posterior", "%s ~ %s", name, distribution_text(comments->arena, d));
}

const char *closed_array_text(struct arena *arena, size_t n_rows, size_t n_columns,
                              const double *values)
{
    struct strings items = {0};
    for (size_t i = 0; i < (n_rows > 1 ? n_rows : n_columns); i++)
        strings_add(arena, &items,
                    n_rows > 1 ? closed_array_text(arena, 1, n_columns, values + i * n_columns)
                               : text_format(arena, "%.15g", values[i]));
    return text_format(arena, "[%s]", strings_join(arena, &items, ", ", items.count));
}

void closed_describe_joint(struct header *comments, const struct strings *names, const double *mean,
                           const double *covariance)
{
    struct arena *arena = comments->arena;
    size_t k = names->count;
    header_add(comments, "posterior", "(%s) ~ multi_normal(%s, %s)",
               strings_join(arena, names, ", ", k), closed_array_text(arena, 1, k, mean),
               closed_array_text(arena, k, k, covariance));
}

static const char *power_of_gamma(double power)
{
    return power == 1 ? "gamma" : power == -1 ? "inv_gamma" : power == -2 ? "sqrt_inv_gamma" : NULL;
}

bool gamma_kernel_of(enum prior_kind kind, const struct dist *dist, const double *a, double power,
                     struct gamma_kernel *kernel)
{
    if (!power_of_gamma(power))
        return false;
    *kernel = (struct gamma_kernel){kind == PRIOR_FLAT ? 1 / power : 0, 0};
    if (kind != PRIOR_DISTRIBUTION)
        return kind == PRIOR_FLAT || kind == PRIOR_JEFFREYS;
    const struct {
        const char *name;
        double power;
        struct gamma_kernel kernel;
    } forms[] = {{power_of_gamma(power), power, {a[0], a[1]}},
                 {"exponential", 1, {1, a[0]}},
                 {"chi_square", 1, {a[0] / 2, 0.5}},
                 {"inv_chi_square", -1, {a[0] / 2, 0.5}},
                 {"scaled_inv_chi_square", -1, {a[0] / 2, a[0] * a[1] * a[1] / 2}},
                 {"uniform", power, {1 / power, 0}}};
    for (size_t i = 0; i < LENGTH(forms); i++)
        if (forms[i].power == power && text_equal(forms[i].name, dist->name)) {
            *kernel = forms[i].kernel;
            return true;
        }
    return false;
}

struct distribution gamma_kernel_distribution(struct gamma_kernel kernel, double power)
{
    return closed_form(power_of_gamma(power), kernel.shape, kernel.rate, 0);
}

struct integrand {
    const struct scalar_prior *prior;
    double (*log_likelihood)(void *context, double value);
    void *context;
};

static double scale_log_density(void *context, double x)
{
    const struct integrand *f = context;
    struct interval range = f->prior->range;
    struct constrained point = constrain(x, range.lower, range.upper);
    double slope;
    if (!(point.value > range.lower && point.value < range.upper))
        return NAN;
    return scalar_prior_log_density(f->prior, point.value, &slope) + point.log_jacobian +
           f->log_likelihood(f->context, point.value);
}

bool scale_posterior_new(struct arena *arena, const struct gaussian_scale *scale,
                         double (*log_likelihood)(void *context, double value), void *context,
                         struct scale_posterior *posterior)
{
    struct interval range = posterior->range = scale->prior.range;
    struct tabulation *table = &posterior->table;
    if (!tabulate(arena, scale_log_density,
                  &(struct integrand){&scale->prior, log_likelihood, context},
                  unconstrain(scale->start, range.lower, range.upper), table))
        return false;
    posterior->values = NEW(arena, double, table->count);
    for (size_t i = 0; i < table->count; i++)
        posterior->values[i] = constrain(tabulation_node(table, i), range.lower, range.upper).value;
    return true;
}

double scale_posterior_quantile(const struct scale_posterior *posterior, double p)
{
    struct interval range = posterior->range;
    return constrain(tabulation_quantile(&posterior->table, p), range.lower, range.upper).value;
}

/* The law of total variance. `sds` may be NULL. */
static double mixture_sd(const struct tabulation *table, size_t stride, const double *means,
                         const double *sds, double mean)
{
    struct arena *scratch = arena_new();
    double *squares = NEW(scratch, double, table->count);
    for (size_t i = 0; i * stride < table->count; i++)
        squares[i] = pow(means[i] - mean, 2) + (sds ? sds[i] * sds[i] : 0);
    double variance = isfinite(mean) ? tabulation_expect(table, stride, squares) : INFINITY;
    arena_free(scratch);
    return sqrt(variance);
}

/* The top of the parabola through the highest log densities; or an end of the range, if those are
 * so near it that only rounding tells them apart. */
static double scale_mode(const struct scale_posterior *posterior)
{
    const struct tabulation *table = &posterior->table;
    struct interval range = posterior->range;
    struct arena *scratch = arena_new();
    double *logs = NEW(scratch, double, table->count), mode;
    size_t best = 0, last = table->count - 1;
    for (size_t i = 0; i <= last; i++) {
        logs[i] = log(table->masses[i]) -
                  constrain(tabulation_node(table, i), range.lower, range.upper).log_jacobian;
        best = logs[i] > logs[best] ? i : best;
    }
    if (best == 0 || best == last || fabs(table->cdf[best] - 0.5) > 0.5 - 1e-4) {
        mode = table->cdf[best] < 0.5 ? range.lower : range.upper;
    } else {
        const double *at = logs + best;
        double shift = (at[1] - at[-1]) / (2 * (2 * at[0] - at[1] - at[-1]));
        mode =
            constrain(tabulation_node(table, best) + shift * table->step, range.lower, range.upper)
                .value;
    }
    arena_free(scratch);
    return mode;
}

struct closed_summary scale_posterior_summarize(const struct scale_posterior *posterior, double p)
{
    double mean = tabulation_expect(&posterior->table, 1, posterior->values);
    return (struct closed_summary){mean,
                                   mixture_sd(&posterior->table, 1, posterior->values, NULL, mean),
                                   scale_mode(posterior), scale_posterior_quantile(posterior, p)};
}

struct mixture {
    const struct tabulation *table;
    const double *means, *sds;
    double centre, unit;
    double p; /* NaN for the mode */
};

/* The CDF less p, or the slope of the density, at centre + unit x; up to a factor. */
static double mixture_excess(double x, void *context)
{
    const struct mixture *m = context;
    double sum = 0;
    for (size_t i = 0; i * TABULATION_STRIDE < m->table->count; i++) {
        double z = (m->centre - m->means[i] + m->unit * x) / m->sds[i];
        sum += m->table->masses[i * TABULATION_STRIDE] *
               (isnan(m->p) ? z * exp(-z * z / 2) / (m->sds[i] * m->sds[i])
                            : erfc(-z * M_SQRT1_2) / 2 - m->p);
    }
    return sum;
}

static double mixture_point(struct mixture m, double p)
{
    m.p = p;
    return m.centre + m.unit * scalar_crossing((struct scalar_function){mixture_excess, &m});
}

struct closed_summary mixture_summarize(const struct tabulation *table, const double *means,
                                        const double *sds, double p)
{
    size_t middle =
        (tabulation_quantile(table, 0.5) - table->first) / table->step / TABULATION_STRIDE;
    struct mixture m = {table, means, sds, means[middle], sds[middle], NAN};
    bool has_mean = isfinite(tabulation_expect(table, TABULATION_STRIDE, sds));
    double mean = has_mean ? tabulation_expect(table, TABULATION_STRIDE, means) : NAN;
    return (struct closed_summary){mean, mixture_sd(table, TABULATION_STRIDE, means, sds, mean),
                                   mixture_point(m, NAN), mixture_point(m, p)};
}
