#include "model/regression/jeffreys.h"

#include "num/linalg.h"
#include "num/vector.h"

enum { BINOMIAL = -1, UNKNOWN = -2 };

/* The information about a mean is inversely as this power of it. */
static int variance_power(const struct likelihood *likelihood)
{
    static const struct {
        const char *family;
        int power;
    } powers[] = {{"gaussian", 0},       {"student", 0}, {"lognormal", 0},
                  {"multi_normal", 0},   {"poisson", 1}, {"gamma", 2},
                  {"exponential", 2},    {"weibull", 2}, {"bernoulli", BINOMIAL},
                  {"binomial", BINOMIAL}};
    if (likelihood->censoring || likelihood->lower || likelihood->upper)
        return UNKNOWN;
    for (size_t i = 0; i < LENGTH(powers); i++)
        if (text_equal(likelihood->family->name, powers[i].family))
            return powers[i].power;
    return UNKNOWN;
}

bool jeffreys_is_flat(const struct regression *regression, size_t operand)
{
    static const enum link stabilising[] = {LINK_IDENTITY, LINK_SQRT, LINK_LOG};
    const struct likelihood *likelihood = &regression->graph.likelihood;
    int power = variance_power(likelihood);
    if (regression->sources[operand].is_mean)
        return power >= 0 && likelihood->link == stabilising[power];
    bool is_sigma = operand < 2 * likelihood_parameter_size(likelihood, 0);
    return power == 0 && is_sigma && !likelihood->se;
}

static const char *obstacle(const struct regression *regression, const struct term *term)
{
    const struct predictor *mean = regression->sources[0].predictor;
    if (variance_power(&regression->graph.likelihood) == UNKNOWN || term->operand != 0)
        return "for this family and parameter, or under cens() or trunc()";
    for (size_t k = 1; k < regression->graph.n_operands; k++)
        if (regression->sources[k].predictor)
            return "beside another formula";
    if (regression->graph.likelihood.se)
        return "under se()";
    if (!predictor_is_plain(mean))
        return "beside group effects, curves or series";
    return regression->has_aliases ? "for aliased columns" : NULL;
}

bool jeffreys_add(struct regression *regression, const struct prior *prior, struct status *status)
{
    struct jeffreys jeffreys = {regression->graph.n_terms - 1,
                                priors_position(regression->priors, prior->statement),
                                variance_power(&regression->graph.likelihood)};
    const char *why = obstacle(regression, &regression->graph.terms[jeffreys.term]);
    if (why)
        return FAIL_AT(
            prior->statement, status,
            "Jeffreys's prior is not available %s\nuse the default, a proper prior, or flat", why);
    regression->jeffreys = COPY(regression->arena, struct jeffreys, &jeffreys, 1);
    return true;
}

static void *room_new(const struct op *op, struct graph_state *state, struct arena *arena)
{
    size_t p = state->graph->terms[((const struct jeffreys *)op->detail)->term].width;
    return arena_vector(arena, p * (p + BLOCK));
}

/* The second derivative of the mean in its predictor, over the first. */
static double link_bend(enum link link, double eta)
{
    switch (link) {
    case LINK_LOG:
        return 1;
    case LINK_INVERSE:
        return -2 / eta;
    case LINK_SQRT:
        return 1 / eta;
    case LINK_LOGIT:
        return -tanh(eta / 2);
    case LINK_PROBIT:
        return -eta;
    case LINK_CLOGLOG:
        return -expm1(eta);
    default:
        return 0;
    }
}

/* Each row's information about its predictor, slope^2 / variance, and the derivative of that. */
static void inform(struct graph_state *state, size_t first, size_t count, double *weights,
                   double *rises)
{
    const struct likelihood *likelihood = &state->graph->rows->likelihood;
    int power = regression_of(state->graph)->jeffreys->variance_power;
    double values[BLOCK], slopes[BLOCK];
    const double *eta = state->predictors;
    rows_predict(state, first, count);
    (power == BINOMIAL ? link_log_odds : link_invert_rows)(likelihood->link, count, eta, values,
                                                           slopes);
    for (size_t i = 0; i < count; i++) {
        double variance_rise; /* of its log */
        if (power == BINOMIAL) {
            weights[i] = pow(slopes[i] / (2 * cosh(values[i] / 2)), 2);
            variance_rise = -tanh(values[i] / 2) * slopes[i];
        } else {
            weights[i] = slopes[i] * (slopes[i] / pow(values[i], power));
            variance_rise = power ? power * slopes[i] / values[i] : 0;
        }
        weights[i] *= (likelihood->weights ? likelihood->weights[first + i] : 1) *
                      (likelihood->trials ? likelihood->trials[first + i] : 1);
        rises[i] =
            weights[i] ? weights[i] * (2 * link_bend(likelihood->link, eta[i]) - variance_rise) : 0;
    }
}

/* The partial in a row's predictor is half its rise times x' information^-1 x. */
static void add_partials(struct graph_state *state, const struct packed *packed,
                         const double *factor, double *solved)
{
    size_t p = packed->term->width;
    for (size_t first = 0; first < packed->n_rows; first += BLOCK) {
        size_t count = MIN(BLOCK, packed->n_rows - first);
        const double *columns = packed->columns + first * p;
        double weights[BLOCK], rises[BLOCK], halves[BLOCK] = {0};
        inform(state, first, count, weights, rises);
        for (size_t j = 0; j < p; j++) {
            double *run = solved + j * BLOCK;
            vector_fill(count, 0, run);
            vectors_combine(j, count, solved, BLOCK, factor + j * p, run);
            for (size_t i = 0; i < count; i++) {
                run[i] = (columns[j * BLOCK + i] - run[i]) / factor[j * p + j];
                halves[i] += rises[i] * run[i] * run[i] / 2;
            }
        }
        vectors_project(p, count, columns, BLOCK, halves, state->partials + packed->term->first);
    }
}

/* Its log, less a constant. */
static double score(const struct op *op, struct graph_state *state)
{
    const struct packed *packed =
        &state->graph->rows->terms[((const struct jeffreys *)op->detail)->term];
    size_t p = packed->term->width;
    double *solved = op_state(op, state), *factor = solved + p * BLOCK, sum = 0;
    vector_fill(p * p, 0, factor);
    for (size_t first = 0; first < packed->n_rows; first += BLOCK) {
        size_t count = MIN(BLOCK, packed->n_rows - first);
        const double *columns = packed->columns + first * p;
        double weights[BLOCK], rises[BLOCK], weighted[BLOCK];
        inform(state, first, count, weights, rises);
        for (size_t j = 0; j < p; j++) {
            vector_multiply(count, weights, columns + j * BLOCK, weighted);
            vectors_project(j + 1, count, columns, BLOCK, weighted, factor + j * p);
        }
    }
    if (!matrix_cholesky(p, factor))
        return -INFINITY;
    add_partials(state, packed, factor, solved);
    for (size_t j = 0; j < p; j++)
        sum += log(factor[j * p + j]);
    return sum;
}

static double log_prior(const struct op *op, struct graph_state *state, double *parts)
{
    return add_to_part(parts, op->statement, score(op, state));
}

void jeffreys_add_op(struct regression *regression)
{
    static const struct op_type type = {room_new, .score = score, .log_prior = log_prior};
    graph_add_op(&regression->graph, (struct op){&type, regression->jeffreys,
                                                 .statement = regression->jeffreys->statement});
}
