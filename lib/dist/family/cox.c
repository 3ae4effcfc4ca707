/* Proportional hazards. The cumulative hazard is mu exp(s(log t)), where s is a quadratic spline
 * (after Royston and Parmar 2002). Its parameters are its slopes at the knots, which are positive,
 * and are the shapes of the Weibulls that it follows there. It is zero at the middle knot, and goes
 * straight on past the ends. */
#include "base/simd.h"
#include "dist/family/methods.h"
#include "num/vector.h"

/* What multiplies each parameter in s(u), and in its slope. */
static void spline_basis(const struct likelihood *l, double u, double *values, double *slopes)
{
    size_t last = l->n_knots - 1;
    const double *knots = l->knots;
    vector_fill(l->n_knots, 0, values);
    vector_fill(l->n_knots, 0, slopes);
    values[0] = fmin(u - knots[0], 0);
    values[last] += fmax(u - knots[last], 0);
    slopes[0] = u < knots[0];
    slopes[last] += u >= knots[last];
    for (size_t k = 0; k < last; k++) {
        double width = knots[k + 1] - knots[k], before = k < last / 2 ? width / 2 : 0;
        double share = fmin(fmax((u - knots[k]) / width, 0), 1), bend = width * share * share / 2;
        values[k] += width * share - bend - before;
        values[k + 1] += bend - before;
        if (u >= knots[k] && u < knots[k + 1]) {
            slopes[k] = 1 - share;
            slopes[k + 1] = share;
        }
    }
}

/* One time for each row, as columns. */
struct end {
    double *values, *slopes;
    double *limits; /* 0 for a time of zero, infinity for no end, and otherwise 1 */
};

/* The event that a time is after one end and by another. Without `by` there is no such limit. */
struct span {
    struct end after, by;
};

struct spans {
    struct span observed, bounds; /* the second has no columns without truncation */
    double *exact;                /* 1 if the observation is the time itself, and else 0 */
};

static struct end end_new(struct arena *arena, const struct likelihood *l, const double *times)
{
    size_t n = l->n_rows;
    struct end end = {arena_vector(arena, l->n_knots * n), arena_vector(arena, l->n_knots * n),
                      arena_vector(arena, n)};
    for (size_t row = 0; row < n; row++) {
        double values[FAMILY_KNOTS], slopes[FAMILY_KNOTS];
        end.limits[row] = times[row] <= 0 ? 0 : isinf(times[row]) ? INFINITY : 1;
        spline_basis(l, end.limits[row] == 1 ? log(times[row]) : 0, values, slopes);
        for (size_t k = 0; k < l->n_knots; k++) {
            end.values[k * n + row] = values[k];
            end.slopes[k * n + row] = slopes[k];
        }
    }
    return end;
}

static struct span span_new(struct arena *arena, const struct likelihood *l,
                            struct interval (*of_row)(const struct likelihood *, size_t))
{
    double *after = NEW(arena, double, l->n_rows), *by = NEW(arena, double, l->n_rows);
    bool ends = false;
    for (size_t row = 0; row < l->n_rows; row++) {
        struct interval range = of_row(l, row);
        after[row] = range.lower;
        by[row] = range.upper > range.lower ? range.upper : INFINITY;
        ends |= isfinite(by[row]);
    }
    return (struct span){end_new(arena, l, after), ends ? end_new(arena, l, by) : (struct end){0}};
}

static void cox_prepare(struct arena *arena, const struct likelihood *l,
                        struct likelihood_cache *cache)
{
    if (!l->y)
        return;
    struct spans spans = {span_new(arena, l, likelihood_observed),
                          .exact = arena_vector(arena, l->n_rows)};
    double *log_y = arena_vector(arena, l->n_rows);
    if (l->lower || l->upper)
        spans.bounds = span_new(arena, l, likelihood_bounds);
    for (size_t row = 0; row < l->n_rows; row++) {
        spans.exact[row] = !l->censoring || l->censoring[row] == CENSORED_NOT;
        log_y[row] = spans.exact[row] ? log(l->y[row]) : 0;
    }
    cache->log_y = log_y;
    cache->own = COPY(arena, struct spans, &spans, 1);
}

/* Some rows' log likelihoods, as they are added up. */
struct hazards {
    _Alignas(64) double values[BLOCK], by_log_mu[BLOCK];
    struct parameter_rows mu;
    const struct family_rows *rows;
    double shapes[FAMILY_KNOTS], by_shapes[FAMILY_KNOTS];
};

static void hazards_start(struct hazards *h, const struct family_rows *rows)
{
    h->rows = rows;
    parameter_rows_set(&h->mu, rows, 0, rows->operands);
    for (size_t k = 0; k < rows->likelihood->n_knots; k++) {
        double shape = rows->operands[k + 1].values[0];
        h->shapes[k] = shape > 0 ? shape : NAN;
        h->by_shapes[k] = 0;
    }
}

static void combine(const struct hazards *h, const double *columns, double *sums)
{
    const struct likelihood *l = h->rows->likelihood;
    vectors_combine(l->n_knots, h->rows->count, columns + h->rows->first, l->n_rows, h->shapes,
                    sums);
}

static void carry_back(struct hazards *h, const double *columns, const double *partials)
{
    const struct likelihood *l = h->rows->likelihood;
    double weighted[BLOCK];
    rows_store_partials(h->rows->count, partials, rows_of(h->rows, l->weights),
                        &(struct operand){NULL, true, weighted});
    vectors_project(l->n_knots, h->rows->count, columns + h->rows->first, l->n_rows, weighted,
                    h->by_shapes);
}

static void cumulate(const struct hazards *h, const struct end *end, double *logs, double *hazards)
{
    const double *limits = rows_of(h->rows, end->limits);
    size_t count = h->rows->count;
    vector_copy(count, h->mu.logs, logs);
    combine(h, end->values, logs);
    SIMD
    for (size_t i = 0; i < count; i++)
        hazards[i] = exp_bounded(logs[i]) * limits[i];
}

/* Add `sign` times the log probability of a span, or where `exact` the log density at its start. */
static void add_span(struct hazards *h, const struct span *span, const double *exact, double sign)
{
    size_t count = h->rows->count;
    _Alignas(64) double logs[BLOCK], start[BLOCK], end[BLOCK], by_start[BLOCK], rates[BLOCK] = {0};
    cumulate(h, &span->after, logs, start);
    vector_axpy(count, -sign, start, h->values);
    vector_scaled(count, -sign, start, by_start);
    if (exact) {
        const double *log_y = rows_of(h->rows, h->rows->likelihood->cache->log_y);
        combine(h, span->after.slopes, rates);
        SIMD
        for (size_t i = 0; i < count; i++) {
            h->values[i] += exact[i] * (logs[i] + log(rates[i]) - log_y[i]);
            by_start[i] += exact[i];
            rates[i] = exact[i] / rates[i];
        }
        carry_back(h, span->after.slopes, rates);
    }
    if (span->by.values) {
        cumulate(h, &span->by, logs, end);
        for (size_t i = 0; i < count; i++) {
            double pull = sign / expm1(end[i] - start[i]);
            h->values[i] += sign * log_complement(start[i] - end[i]);
            by_start[i] -= pull * start[i];
            end[i] = pull == 0 ? 0 : pull * end[i];
        }
        vector_axpy(count, 1, end, h->by_log_mu);
        carry_back(h, span->by.values, end);
    }
    vector_axpy(count, 1, by_start, h->by_log_mu);
    carry_back(h, span->after.values, by_start);
}

static double cox_evaluate(const struct family_rows *rows, double *pointwise)
{
    const struct likelihood *l = rows->likelihood;
    const struct spans *spans = l->cache->own;
    struct hazards h;
    hazards_start(&h, rows);
    vector_fill(rows->count, 0, h.values);
    vector_fill(rows->count, 0, h.by_log_mu);
    add_span(&h, &spans->observed, rows_of(rows, spans->exact), 1);
    if (spans->bounds.after.values)
        add_span(&h, &spans->bounds, NULL, -1);
    if (!rows->operands->per_row)
        vector_scale(rows->count, 1 / *rows->operands->values, h.by_log_mu);
    rows_store_partials(rows->count, h.by_log_mu, rows_of(rows, l->weights), rows->operands);
    for (size_t k = 0; k < l->n_knots; k++)
        if (rows->operands[k + 1].partials)
            *rows->operands[k + 1].partials = h.by_shapes[k];
    return rows_total(rows->count, h.values, rows_of(rows, l->weights), pointwise);
}

static double spline_at(const struct hazards *h, double u)
{
    double values[FAMILY_KNOTS], slopes[FAMILY_KNOTS];
    spline_basis(h->rows->likelihood, u, values, slopes);
    return vector_dot(h->rows->likelihood->n_knots, values, h->shapes);
}

static double cumulative_hazard(const struct hazards *h, size_t i, double time)
{
    return time <= 0 ? 0 : isinf(time) ? time : exp(h->mu.logs[i] + spline_at(h, log(time)));
}

/* One row's times, between any bounds. */
struct lifetime {
    const struct hazards *hazards;
    double log_mu, start,
        mass;           /* the cumulative hazard at the lower bound; the share by the upper */
    double first_level; /* s at the first knot */
};

static struct lifetime lifetime_of(const struct hazards *h, size_t i)
{
    const struct likelihood *l = h->rows->likelihood;
    struct interval bounds = likelihood_bounds(l, h->rows->first + i);
    double start = cumulative_hazard(h, i, bounds.lower);
    return (struct lifetime){h, h->mu.logs[i], start,
                             -expm1(start - cumulative_hazard(h, i, bounds.upper)),
                             spline_at(h, l->knots[0])};
}

/* The time that a standard exponential variate stands for. */
static double lifetime_at(const struct lifetime *life, double variate)
{
    const struct likelihood *l = life->hazards->rows->likelihood;
    const double *shapes = life->hazards->shapes, *knots = l->knots;
    double spent = life->mass == 1 ? variate : -log1p(life->mass * expm1(-variate));
    double rest = log(life->start + spent) - life->log_mu - life->first_level;
    size_t k = 0;
    for (; rest > 0 && k + 1 < l->n_knots; k++) {
        double width = knots[k + 1] - knots[k], bend = (shapes[k + 1] - shapes[k]) / width;
        double rise = width * (shapes[k] + shapes[k + 1]) / 2;
        if (rest < rise)
            return exp(knots[k] +
                       2 * rest / (shapes[k] + sqrt(shapes[k] * shapes[k] + 2 * bend * rest)));
        rest -= rise;
    }
    return exp(knots[k] + rest / shapes[k]);
}

static void cox_simulate(const struct family_rows *rows, struct random *random, double *out)
{
    struct hazards h;
    hazards_start(&h, rows);
    for (size_t i = 0; i < rows->count; i++) {
        struct lifetime life = lifetime_of(&h, i);
        out[i] = lifetime_at(&life, -log(random_uniform(random)));
    }
}

/* By the trapezoid rule, in an x for which the variate is exp(x - exp(-x)). */
static void cox_mean(const struct family_rows *rows, double *out)
{
    enum { N_NODES = 48 };
    const double lowest = -3, step = 0.2;
    double variates[N_NODES], weights[N_NODES];
    for (size_t j = 0; j < N_NODES; j++) {
        double x = lowest + step * (double)j;
        variates[j] = exp(x - exp(-x));
        weights[j] = step * (1 + exp(-x)) * variates[j] * exp(-variates[j]);
    }
    struct hazards h;
    hazards_start(&h, rows);
    for (size_t i = 0; i < rows->count; i++) {
        struct lifetime life = lifetime_of(&h, i);
        out[i] = 0;
        for (size_t j = 0; j < N_NODES; j++)
            out[i] += weights[j] * lifetime_at(&life, variates[j]);
    }
}

static void cox_cdf(const struct family_rows *rows, const double *at, double *out)
{
    struct hazards h;
    hazards_start(&h, rows);
    for (size_t i = 0; i < rows->count; i++) {
        struct lifetime life = lifetime_of(&h, i);
        double share = -expm1(life.start - cumulative_hazard(&h, i, at[i])) / life.mass;
        out[i] = isnan(at[i]) ? NAN : share < 0 ? 0 : share > 1 ? 1 : share;
    }
}

/* A Weibull whose log has the sd of the times' logs, and that expects as many events as there are.
 */
static void cox_guess(const struct likelihood *l, struct guess *guesses)
{
    struct arena *scratch = arena_new();
    double *logs = NEW(scratch, double, l->n_rows), events = 0.5, exposure = 0.5;
    rows_log(l->n_rows, l->y, logs);
    double shape = M_PI / sqrt(6) / guess_column(l, logs).scale;
    for (size_t row = 0; row < l->n_rows; row++) {
        double weight = likelihood_weight(l, row);
        events += weight * (!l->censoring || l->censoring[row] != CENSORED_RIGHT);
        exposure += weight * exp(shape * (logs[row] - l->knots[(l->n_knots - 1) / 2]));
    }
    guesses[0] = (struct guess){log(events / exposure), 1};
    for (size_t k = 0; k < l->n_knots; k++)
        guesses[k + 1] = (struct guess){shape, shape};
    arena_free(scratch);
}

const struct family family_cox = {
    .name = "cox",
    .response = RESPONSE_POSITIVE,
    .n_parameters = 2,
    .parameters =
        {POSITIVE_MU,
         {.name = "bhaz", .support = SUPPORT_SLOPES, .link = LINK_IDENTITY, .size = SIZE_KNOTS}},
    .links = LINK_BIT(LOG),
    .allows = USUAL_ADDITIONS,
    .methods = &(const struct family_methods){cox_evaluate, cox_simulate, cox_mean, cox_cdf,
                                              cox_guess, .prepare = cox_prepare},
};
