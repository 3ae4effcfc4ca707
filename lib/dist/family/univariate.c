/* Families that stand on one distribution. Links, se(), censoring, truncation and extra zeros are
 * all written here, once, and the fit and every prediction go through the same steps. */
#include "dist/family/univariate.h"
#include "base/simd.h"
#include "dist/domain.h"
#include "num/vector.h"

#include <float.h>

/* The log probability or density of an event in each row. No partial in the value is wanted, so
 * partials[0] holds the one in zero_log_odds. */
struct events {
    struct densities log;
    _Alignas(64) double has_zero[BLOCK], has_one[BLOCK];
    _Alignas(
        64) double ones[BLOCK]; /* given the event and an extra, the chance that that is a one */
    _Alignas(64) double shares[BLOCK]; /* given the event, the chance that it is no extra zero */
};

/* Without an operand, sigma is 0. */
static void add_se(size_t count, const double *se, bool has_sigma, struct parameter_rows *sigma)
{
    if (!has_sigma) {
        vector_fill(count, 0, sigma->values);
        vector_fill(count, 0, sigma->slopes);
    }
    SIMD
    for (size_t i = 0; i < count; i++) {
        double total = sqrt(sigma->values[i] * sigma->values[i] + se[i] * se[i]);
        sigma->slopes[i] *= sigma->values[i] / total;
        sigma->values[i] = total;
        sigma->logs[i] = log(total);
    }
    sigma->per_row = true;
}

/* From log P(0) to log P(Y > 0). */
static void complement(size_t count, size_t n_arguments, struct densities *zero)
{
    _Alignas(64) double factor[BLOCK];
    SIMD
    for (size_t i = 0; i < count; i++) {
        double positive = -exp_m1(zero->values[i]);
        factor[i] = 1 - 1 / positive;
        zero->values[i] = log(positive);
    }
    for (size_t j = 1; j <= n_arguments; j++)
        vector_multiply(count, factor, zero->partials[j], zero->partials[j]);
}

static void set_parameters(struct block *block)
{
    const struct family_rows *rows = block->rows;
    const struct likelihood *l = rows->likelihood;
    const struct operand *next = rows->operands;
    for (size_t p = 0; p < l->family->n_parameters; p++) {
        const struct operand *operand = likelihood_parameter_size(l, p) ? next++ : NULL;
        block->operands[p] = operand;
        if (operand)
            parameter_rows_set(&block->parameters[p], rows, p, operand);
        if (l->se && l->family->parameters[p].response_scale)
            add_se(rows->count, rows_of(rows, l->se), operand, &block->parameters[p]);
        if (operand && operand->partials)
            block->wanted |= block->methods->convert ? ~0U : 1U << block->methods->slots[p] >> 1;
    }
    if (block->methods->convert)
        block->methods->convert(rows->count, block->parameters, &block->cross);
}

void block_start(struct block *block, const struct family_rows *rows)
{
    const struct likelihood *l = rows->likelihood;
    const struct family_methods *methods = l->family->methods;
    block->rows = rows;
    block->methods = methods;
    block->zero_log_odds = block->one_log_odds = NULL;
    block->last_slot = methods->dist->n_arguments + family_has_extra_ones(l->family);
    block->wanted = 0;
    set_parameters(block);
    lanes_start(&block->lanes, methods->dist, rows->count);
    if (l->trials)
        lanes_set_rows(&block->lanes, 1, rows_of(rows, l->trials), NULL);
    for (size_t p = 0; p < l->family->n_parameters; p++) {
        const struct parameter_rows *parameter = &block->parameters[p];
        if (!methods->slots[p])
            block->zero_log_odds = parameter->values;
        else if (methods->slots[p] > methods->dist->n_arguments)
            block->one_log_odds = parameter->values;
        else
            lanes_borrow(&block->lanes, methods->slots[p], parameter->values, parameter->logs,
                         parameter->per_row);
    }
    if (methods->log_zero) {
        methods->log_zero(&block->lanes, &block->positive);
        complement(rows->count, methods->dist->n_arguments, &block->positive);
    }
}

/* The part of a range that the distribution supplies. */
static struct interval past_hurdle(const struct block *block, struct interval range)
{
    return block->methods->log_zero ? interval_meet(range, (struct interval){1, INFINITY}) : range;
}

/* Make a row's event a range, as yet under the distribution alone. */
static void set_range(const struct block *block, size_t i, struct interval range,
                      struct events *events)
{
    const struct dist *dist = block->methods->dist;
    double arguments[DIST_ARGUMENTS];
    struct mass_partials partials = {.wanted = block->wanted};
    lanes_arguments(&block->lanes, i, arguments);
    events->log.values[i] =
        dist_log_mass(dist, past_hurdle(block, range), arguments, block->wanted ? &partials : NULL);
    for (size_t j = 0; j < dist->n_arguments; j++)
        events->log.partials[j + 1][i] = partials.arguments[j];
    events->has_zero[i] = interval_holds(range, 0);
    events->has_one[i] = interval_holds(range, 1);
}

static void subtract(const struct block *block, size_t first_partial,
                     const struct densities *amount, struct densities *from)
{
    vector_axpy(block->rows->count, -1, amount->values, from->values);
    for (size_t j = first_partial; j <= block->last_slot; j++)
        vector_axpy(block->rows->count, -1, amount->partials[j], from->partials[j]);
}

/* Mix one row's event with the extras, of which it holds a share with this log. Returns the
 * distribution's share of the result. */
INLINE double mix_row(double zero_log_odds, double log_held, size_t i, struct events *events)
{
    double inner = events->log.values[i];
    double log_odds = log_held > -INFINITY ? zero_log_odds + log_held - inner : -INFINITY;
    struct chance before = chance_from_logit(zero_log_odds), after = chance_from_logit(log_odds);
    events->log.values[i] =
        log_odds > 0 ? before.log_p + log_held - after.log_p : before.log_q + inner - after.log_q;
    events->log.partials[0][i] = after.p - before.p;
    return inner == -INFINITY || log_odds > -log(DBL_MIN) ? 0 : after.q;
}

/* That log where some extras are ones, and its slope in their log odds. */
INLINE double split_row(double one_log_odds, size_t i, struct events *events, double *slope)
{
    struct chance one = chance_from_logit(one_log_odds);
    bool zeros = events->has_zero[i] > 0, ones = events->has_one[i] > 0;
    events->ones[i] = !ones ? 0 : zeros ? one.p : 1;
    *slope = events->ones[i] - one.p;
    return zeros ? (ones ? 0 : one.log_q) : ones ? one.log_p : -INFINITY;
}

/* Go from events under the distribution to events under the family. */
static void add_zeros(const struct block *block, struct events *events)
{
    size_t count = block->rows->count;
    const double *zero_log_odds = block->zero_log_odds;
    if (!zero_log_odds)
        return;
    if (block->methods->log_zero)
        subtract(block, 1, &block->positive, &events->log);
    if (block->one_log_odds) {
        double *slopes = events->log.partials[block->last_slot];
        SIMD
        for (size_t i = 0; i < count; i++) {
            double log_held = split_row(block->one_log_odds[i], i, events, slopes + i);
            events->shares[i] = mix_row(zero_log_odds[i], log_held, i, events);
            slopes[i] *= log_held > -INFINITY ? 1 - events->shares[i] : 0;
        }
    } else {
        SIMD
        for (size_t i = 0; i < count; i++) {
            events->shares[i] =
                mix_row(zero_log_odds[i], events->has_zero[i] > 0 ? 0 : -INFINITY, i, events);
        }
    }
    for (size_t j = 1; j <= block->methods->dist->n_arguments; j++) {
        double *partials = events->log.partials[j];
        SIMD
        for (size_t i = 0; i < count; i++)
            partials[i] = events->shares[i] > 0 ? events->shares[i] * partials[i] : 0;
    }
}

/* Behind a hurdle, and beside a density, they can only be extras. */
static void mark_extras(const struct block *block, struct events *events)
{
    const double *y = rows_of(block->rows, block->rows->likelihood->y);
    const struct dist *dist = block->methods->dist;
    double one = block->one_log_odds ? 1 : 0;
    size_t count = block->rows->count;
    SIMD
    for (size_t i = 0; i < count; i++) {
        events->has_zero[i] = y[i] == 0 ? 1 : 0;
        events->has_one[i] = y[i] == 1 ? 1 : 0;
    }
    for (size_t j = 0; (block->methods->log_zero || !dist->discrete) && j <= dist->n_arguments;
         j++) {
        double *column = j ? events->log.partials[j] : events->log.values, none = j ? 0 : -INFINITY;
        const double *mu = block->parameters[0].values; /* which must still be possible */
        SIMD
        for (size_t i = 0; i < count; i++)
            column[i] = (((y[i] == 0) | (y[i] == one)) & !isnan(mu[i])) ? none : column[i];
    }
}

/* Each row's observation, exact or censored. */
static void observed_events(struct block *block, struct events *events)
{
    const struct family_rows *rows = block->rows;
    const struct likelihood *l = rows->likelihood;
    lanes_set_rows(&block->lanes, 0, rows_of(rows, l->y), rows_of(rows, l->cache->log_y));
    block->lanes.base = rows_of(rows, l->cache->base);
    lanes_evaluate(&block->lanes, &events->log);
    if (block->zero_log_odds)
        mark_extras(block, events);
    for (size_t i = 0; l->censoring && i < rows->count; i++)
        if (l->censoring[rows->first + i] != CENSORED_NOT)
            set_range(block, i, likelihood_observed(l, rows->first + i), events);
    add_zeros(block, events);
}

/* Each row's being within its truncation bounds, and at most at[i] if `at` is given. */
static void bounded_events(const struct block *block, const double *at, struct events *events)
{
    const struct family_rows *rows = block->rows;
    for (size_t i = 0; i < rows->count; i++) {
        struct interval range = likelihood_bounds(rows->likelihood, rows->first + i);
        range.upper = fmin(range.upper, at ? at[i] : INFINITY);
        set_range(block, i, range, events);
    }
    add_zeros(block, events);
}

static bool is_truncated(const struct likelihood *l)
{
    return l->lower || l->upper;
}

void block_store_partials(const struct block *block, const struct densities *log,
                          const double *weights)
{
    const struct family *family = block->rows->likelihood->family;
    const size_t *slots = block->methods->slots;
    size_t count = block->rows->count;
    for (size_t p = 0; p < family->n_parameters; p++) {
        if (!block->operands[p] || !block->operands[p]->partials)
            continue;
        _Alignas(64) double partials[BLOCK], more[BLOCK];
        vector_multiply(count, log->partials[slots[p]], block->parameters[p].slopes, partials);
        if (block->methods->convert && p < 2 && family->n_parameters > 1) {
            vector_multiply(count, log->partials[slots[1 - p]],
                            p ? block->cross.first : block->cross.second, more);
            vector_axpy(count, 1, more, partials);
        }
        rows_store_partials(count, partials, weights, block->operands[p]);
    }
}

static double evaluate_in_steps(const struct family_rows *rows, double *pointwise)
{
    const double *weights = rows_of(rows, rows->likelihood->weights);
    struct block block;
    struct events observed, bounded;
    block_start(&block, rows);
    observed_events(&block, &observed);
    if (is_truncated(rows->likelihood)) {
        bounded_events(&block, NULL, &bounded);
        subtract(&block, block.zero_log_odds ? 0 : 1, &bounded.log, &observed.log);
    }
    block_store_partials(&block, &observed.log, weights);
    return rows_total(rows->count, observed.log.values, weights, pointwise);
}

static bool can_fuse(const struct family_rows *rows)
{
    const struct likelihood *l = rows->likelihood;
    if (!l->cache->fusable || !rows->operands[0].per_row ||
        l->link != l->family->parameters[0].link)
        return false;
    return !l->cache->tallies || (!rows->operands[1].per_row && rows->first % BLOCK == 0 &&
                                  rows->count == MIN(BLOCK, l->n_rows - rows->first));
}

double univariate_evaluate(const struct family_rows *rows, double *pointwise)
{
    const struct likelihood *l = rows->likelihood;
    const struct operand *mu = rows->operands;
    if (pointwise || !can_fuse(rows))
        return evaluate_in_steps(rows, pointwise);
    double unwanted[BLOCK],
        sum = l->family->methods->fused(rows, mu->partials ? mu->partials : unwanted);
    if (l->cache->fused_constant)
        sum += vector_sum(rows->count, rows_of(rows, l->cache->fused_constant));
    return isnan(sum) ? -INFINITY : sum;
}

/* One row's draw, or without `random` its mean. */
static double predict_row(const struct block *block, size_t i, const struct events *bounded,
                          struct random *random)
{
    double share = bounded->shares[i], ones = block->one_log_odds ? bounded->ones[i] : 0;
    const struct dist *dist = block->methods->dist;
    struct interval bounds = likelihood_bounds(block->rows->likelihood, block->rows->first + i);
    struct interval range = past_hurdle(block, bounds);
    double arguments[DIST_ARGUMENTS];
    lanes_arguments(&block->lanes, i, arguments);
    if (!dist_accepts(dist, arguments) || isnan(share))
        return NAN;
    if (!random)
        return (1 - share) * ones +
               (share > 0 ? share * dist_truncated_mean(dist, range, arguments) : 0);
    if (share == 0 || (block->zero_log_odds && random_uniform(random) > share))
        return ones > 0 && random_uniform(random) < ones;
    return dist_truncated_draw(dist, range, arguments, random);
}

/* Whether the response has just the distribution, which is then cheaper to call directly. */
static bool is_plain(const struct block *block)
{
    return !block->zero_log_odds && !is_truncated(block->rows->likelihood);
}

static void invert_logits(size_t count, const double *logits, double *out)
{
    SIMD
    for (size_t i = 0; i < count; i++)
        out[i] = inv_logit(logits[i]);
}

/* Turn chances into outcomes. The first byte of a uniform settles all but one in 256. */
static void toss(size_t count, struct random *random, double *chances)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++, bits >>= 8) {
        bits = i % 8 ? bits : random_bits(random);
        double rest = 256 * chances[i] - (double)(bits & 255);
        if (fabs(rest - 0.5) >= 0.5)
            chances[i] = rest > 0.5;
        else if (!isnan(rest))
            chances[i] = random_uniform(random) < rest;
    }
}

static void predict_plainly(const struct block *block, struct random *random, double *out)
{
    const struct dist *dist = block->methods->dist;
    const double *mu = block->parameters[0].values, *sigma = block->parameters[1].values;
    size_t count = block->rows->count;
    if (dist == &dist_normal) {
        if (random)
            random_normals(random, count, out);
        for (size_t i = 0; i < count; i++)
            out[i] = !(sigma[i] > 0) ? NAN : random ? mu[i] + sigma[i] * out[i] : mu[i];
        return;
    }
    if (dist == &dist_bernoulli_logit) {
        invert_logits(count, mu, out);
        if (random)
            toss(count, random, out);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        double arguments[DIST_ARGUMENTS];
        lanes_arguments(&block->lanes, i, arguments);
        out[i] = random ? dist_draw(dist, arguments, random) : dist_moments(dist, arguments).mean;
    }
}

static void cdf_plainly(const struct block *block, const double *at, double *out)
{
    const struct dist *dist = block->methods->dist;
    for (size_t i = 0; i < block->rows->count; i++) {
        double arguments[DIST_ARGUMENTS];
        lanes_arguments(&block->lanes, i, arguments);
        out[i] = dist == &dist_normal && arguments[1] > 0
                     ? erfc((arguments[0] - at[i]) / (M_SQRT2 * arguments[1])) / 2
                     : exp(dist_log_cdf(dist, at[i], arguments, TAIL_LOWER));
    }
}

static void predict(const struct family_rows *rows, struct random *random, double *out)
{
    struct block block;
    struct events bounded;
    block_start(&block, rows);
    if (is_plain(&block)) {
        predict_plainly(&block, random, out);
        return;
    }
    block.wanted = 0;
    vector_fill(rows->count, 1, bounded.shares);
    if (block.zero_log_odds)
        bounded_events(&block, NULL, &bounded);
    for (size_t i = 0; i < rows->count; i++)
        out[i] = predict_row(&block, i, &bounded, random);
}

void univariate_simulate(const struct family_rows *rows, struct random *random, double *out)
{
    predict(rows, random, out);
}

void univariate_mean(const struct family_rows *rows, double *out)
{
    predict(rows, NULL, out);
}

void univariate_cdf(const struct family_rows *rows, const double *at, double *out)
{
    struct block block;
    block_start(&block, rows);
    if (is_plain(&block)) {
        cdf_plainly(&block, at, out);
        return;
    }
    struct events below = {0}, bounded;
    block.wanted = 0;
    bounded_events(&block, at, &below);
    if (is_truncated(rows->likelihood)) {
        bounded_events(&block, NULL, &bounded);
        vector_axpy(rows->count, -1, bounded.log.values, below.log.values);
    }
    for (size_t i = 0; i < rows->count; i++)
        out[i] = isnan(at[i]) ? NAN : below.log.values[i] > 0 ? 1 : exp(below.log.values[i]);
}
