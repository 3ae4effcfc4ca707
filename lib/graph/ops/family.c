#include "graph/ops/family.h"

#include "base/hash.h"
#include "dist/family/joint.h"
#include "graph/ops/own.h"
#include "graph/rows.h"
#include "num/vector.h"

#include <gsl/gsl_integration.h>
#include <math.h>

/* Means are averaged over groups by a product of Gauss-Hermite rules, one for each linear predictor
 * that has group effects. These are their sizes. */
enum { MOST_NODES = 64 };
static const size_t RULE_SIZES[MOST_AVERAGED + 1] = {1, MOST_NODES, 32, 12, 8};

struct averaging {
    size_t count, operands[MOST_AVERAGED];
    double nodes[MOST_NODES], weights[MOST_NODES];
};

struct predicting {
    const struct dependence *dependence;
    struct graph_state *state;
    uint64_t key;
    struct operand *operands; /* the state's, without partials */
    double *block;            /* room for the widest quantity, twice */
    struct averaging averaging;
    struct own_state *own; /* or NULL */
    void *dependent;
    double *means, *sds;
};

size_t find_grouped_operands(const struct graph *graph, size_t operands[MOST_AVERAGED])
{
    size_t count = 0;
    for (size_t k = 0; k < graph->n_operands; k++) {
        bool grouped = false;
        EACH_TERM(term, graph)
            grouped |= term->operand == k && term->add_variance;
        if (grouped && count < MOST_AVERAGED)
            operands[count] = k;
        count += grouped;
    }
    return count;
}

static void plan_averaging(const struct graph *graph, struct averaging *averaging)
{
    averaging->count = find_grouped_operands(graph, averaging->operands);
    size_t n = RULE_SIZES[averaging->count];
    gsl_integration_fixed_workspace *rule =
        gsl_integration_fixed_alloc(gsl_integration_fixed_hermite, n, 0, 0.5, 0, 0);
    vector_copy(n, gsl_integration_fixed_nodes(rule), averaging->nodes);
    vector_axpy(n, 1 / sqrt(2 * M_PI), gsl_integration_fixed_weights(rule), averaging->weights);
    gsl_integration_fixed_free(rule);
}

static void *state_new(const struct op *op, struct graph_state *state, struct arena *arena)
{
    const struct graph *graph = state->graph;
    struct predicting *p = NEW(arena, struct predicting, 1);
    *p = (struct predicting){
        op->detail, state,
        .operands = COPY(arena, struct operand, state->operands, graph->n_operands),
        .block = arena_vector(arena, 2 * likelihood_n_means(&graph->likelihood) * BLOCK)};
    for (size_t k = 0; k < graph->n_operands; k++)
        p->operands[k].partials = NULL;
    if (graph->groups == GROUPS_AVERAGE)
        plan_averaging(graph, &p->averaging);
    if (graph->rows->own)
        p->own = own_state_new(arena, state, p->operands);
    if (p->dependence) {
        p->dependent = p->dependence->state_new(state, arena);
        p->means = NEW(arena, double, graph->likelihood.n_rows);
        p->sds = NEW(arena, double, graph->likelihood.n_rows);
    }
    return p;
}

static double score(const struct op *op, struct graph_state *state)
{
    const struct predicting *p = op_state(op, state);
    return p->dependence ? p->dependence->score(p->dependent, state) : rows_log_likelihood(state);
}

static bool restore(const struct op *op, struct graph_state *state)
{
    const struct predicting *p = op_state(op, state);
    if (p->dependence)
        p->dependence->load(p->dependent, state);
    return true;
}

static size_t renew(const struct op *op, struct graph_state *state, struct fresh fresh)
{
    struct predicting *p = op_state(op, state);
    p->key = fresh.key ? *fresh.key : p->key;
    rows_start(state);
    if (p->own)
        own_load(p->own);
    return 0;
}

static double log_prior(const struct op *op, struct graph_state *state, double *parts)
{
    const struct dependence *dependence = op->detail;
    return dependence ? add_to_part(parts, -1, -dependence->log_constant(state)) : 0;
}

/* How far one linear predictor varies over groups. */
static void find_group_sds(const struct graph_state *state, size_t operand, struct query block,
                           double *sds)
{
    vector_fill(block.count, 0, sds);
    EACH_TERM(term, state->graph)
        if (term->add_variance && term->operand == operand)
            term->add_variance(term, state->values, block.first, block.count, sds);
    for (size_t i = 0; i < block.count; i++)
        sds[i] = sqrt(sds[i]);
}

static void add_fresh_groups(struct predicting *p, struct query block)
{
    for (size_t d = 0; d < p->averaging.count; d++) {
        size_t operand = p->averaging.operands[d];
        struct random random =
            random_stream(hash_integer(hash_text(p->key, "average"), d), block.first);
        double sds[BLOCK], *predictor = p->state->predictors + operand * BLOCK;
        find_group_sds(p->state, operand, block, sds);
        for (size_t i = 0; i < block.count; i++)
            predictor[i] += sds[i] * random_normal(&random);
    }
}

static void find_operands(struct predicting *p, struct query block)
{
    rows_predict(p->state, block.first, block.count);
    if (p->own)
        own_refresh(p->own, p->key, block.first, block.count);
    if (block.quantity != QUANTITY_MEAN && block.quantity != QUANTITY_LINK)
        add_fresh_groups(p, block);
    if (!p->dependence)
        return;
    double *log_sds = p->block + BLOCK;
    vector_axpy(block.count, 1, p->means + block.first, p->state->predictors);
    for (size_t i = 0; i < block.count; i++)
        log_sds[i] = log(p->sds[block.first + i]);
    p->operands[1] = (struct operand){log_sds, true, NULL};
}

static void average_means(struct predicting *p, struct query block, double *out)
{
    const struct likelihood *likelihood = &p->state->graph->likelihood;
    const struct averaging *averaging = &p->averaging;
    double centres[MOST_AVERAGED][BLOCK], sds[MOST_AVERAGED][BLOCK];
    size_t count = block.count, size = RULE_SIZES[averaging->count], n_points = 1;
    for (size_t d = 0; d < averaging->count; d++, n_points *= size) {
        vector_copy(count, p->state->predictors + averaging->operands[d] * BLOCK, centres[d]);
        find_group_sds(p->state, averaging->operands[d], block, sds[d]);
    }
    size_t n_cells = likelihood_n_means(likelihood) * count;
    vector_fill(n_cells, 0, out);
    for (size_t point = 0; point < n_points; point++) {
        double weight = 1;
        for (size_t d = 0, rest = point; d < averaging->count; d++, rest /= size) {
            double *predictor = p->state->predictors + averaging->operands[d] * BLOCK;
            vector_copy(count, centres[d], predictor);
            vector_axpy(count, averaging->nodes[rest % size], sds[d], predictor);
            weight *= averaging->weights[rest % size];
        }
        likelihood_mean(likelihood, block.first, count, p->operands, out + n_cells);
        vector_axpy(n_cells, weight, out + n_cells, out);
    }
}

static size_t copy_links(const struct predicting *p, struct query block, double *out)
{
    const struct graph *graph = p->state->graph;
    size_t width = likelihood_parameter_size(&graph->likelihood, 0);
    if (graph->likelihood.joint)
        joint_links(&graph->likelihood, block.first, block.count, p->operands, out);
    for (size_t k = 0; k < width; k++, out += block.count) {
        size_t shift = graph->operands[k].link_shift;
        vector_offset(block.count, shift ? p->state->values[shift - 1] : 0,
                      graph->likelihood.joint ? out : p->state->predictors + k * BLOCK, out);
    }
    return width;
}

/* Returns the number of columns, as `evaluate` does. */
static size_t evaluate_block(struct predicting *p, struct query block, double *out)
{
    const struct likelihood *likelihood = &p->state->graph->likelihood;
    find_operands(p, block);
    if (block.quantity >= QUANTITY_LOG_LIK) {
        likelihood_evaluate(likelihood, block.first, block.count, p->operands, out);
        return 0;
    }
    if (block.quantity == QUANTITY_LINK || p->dependence)
        return copy_links(p, block, out);
    if (block.quantity == QUANTITY_RESPONSE) {
        likelihood_simulate(likelihood, block.first, block.count, p->operands, block.random, out);
        return likelihood_n_columns(likelihood);
    }
    if (p->averaging.count)
        average_means(p, block, out);
    else
        likelihood_mean(likelihood, block.first, block.count, p->operands, out);
    return likelihood_n_means(likelihood);
}

static struct predicting *start_query(const struct op *op, struct graph_state *state,
                                      struct query query)
{
    struct predicting *p = op_state(op, state);
    if (p->dependence && query.count)
        p->dependence->condition(p->dependent, state, query, p->means, p->sds);
    return p;
}

static struct query block_at(struct query query, size_t done)
{
    return (struct query){query.quantity, query.first + done, MIN(BLOCK, query.count - done),
                          query.random};
}

static size_t evaluate(const struct op *op, struct graph_state *state, struct query query,
                       double *out)
{
    struct predicting *p = start_query(op, state, query);
    size_t width = 0;
    for (size_t done = 0; done < query.count; done += BLOCK) {
        struct query block = block_at(query, done);
        width = evaluate_block(p, block, p->block);
        if (!width)
            vector_axpy(block.count, 1, p->block, out + done);
        for (size_t k = 0; k < width; k++)
            vector_copy(block.count, p->block + k * block.count, out + k * query.count + done);
    }
    if (p->own && !width)
        own_integrate(p->own, query.first, query.count, out);
    return width;
}

static void cdf(const struct op *op, struct graph_state *state, struct query query,
                const double *at, double *out)
{
    struct predicting *p = start_query(op, state, query);
    for (size_t done = 0; done < query.count; done += BLOCK) {
        struct query block = block_at(query, done);
        find_operands(p, block);
        likelihood_cdf(&state->graph->likelihood, block.first, block.count, p->operands, at + done,
                       out + done);
    }
}

const struct op_type family_op = {state_new,      .score = score,         .restore = restore,
                                  .renew = renew, .log_prior = log_prior, .evaluate = evaluate,
                                  .cdf = cdf};

void graph_add_family(struct graph *graph, const struct dependence *dependence)
{
    graph_add_op(graph, (struct op){&family_op, dependence, .statement = -1});
}
