#include "model/regression/stored.h"

#include "base/hash.h"
#include "model/regression/own.h"
#include "num/vector.h"

#include <gsl/gsl_integration.h>

/* Means are averaged over groups by a product of Gauss-Hermite rules, one for each linear predictor
 * that has group effects. These are their sizes. */
static const size_t RULE_SIZES[] = {1, 64, 32, 12, 8};
enum { MOST_AVERAGED = LENGTH(RULE_SIZES) - 1, MOST_NODES = 64 };

struct averaging {
    size_t count, operands[MOST_AVERAGED];
    double nodes[MOST_NODES], weights[MOST_NODES];
};

struct loaded {
    struct workspace work; /* first, so that this is a workspace */
    uint64_t key;
    double *block; /* room for the widest quantity, twice */
    struct averaging averaging;
    struct own_state *own; /* or NULL */

    /* For autoregressive residuals: each row's distribution. */
    struct loaded *fitted;
    double *means, *sds;
};

static bool has_groups(const struct operand_source *source)
{
    return source->predictor && source->predictor->n_groups;
}

static void plan_averaging(const struct regression *regression, struct averaging *averaging)
{
    for (size_t k = 0; k < regression->graph.n_operands; k++)
        if (has_groups(&regression->sources[k]))
            averaging->operands[averaging->count++] = k;
    size_t n = RULE_SIZES[averaging->count];
    gsl_integration_fixed_workspace *rule =
        gsl_integration_fixed_alloc(gsl_integration_fixed_hermite, n, 0, 0.5, 0, 0);
    vector_copy(n, gsl_integration_fixed_nodes(rule), averaging->nodes);
    vector_axpy(n, 1 / sqrt(2 * M_PI), gsl_integration_fixed_weights(rule), averaging->weights);
    gsl_integration_fixed_free(rule);
}

static void *loaded_new(const void *model, struct arena *arena)
{
    const struct regression *regression = model;
    struct loaded *loaded = NEW(arena, struct loaded, 1);
    loaded->work = *(struct workspace *)workspace_new(model, arena);
    for (size_t k = 0; k < regression->graph.n_operands; k++)
        loaded->work.state.operands[k].partials = NULL;
    loaded->block =
        arena_vector(arena, 2 * likelihood_n_means(&regression->graph.likelihood) * BLOCK);
    if (regression->groups == GROUPS_AVERAGE)
        plan_averaging(regression, &loaded->averaging);
    if (regression->residuals) {
        loaded->means = NEW(arena, double, regression->design->n_rows);
        loaded->sds = NEW(arena, double, regression->design->n_rows);
    }
    if (regression->graph.rows->own)
        loaded->own = own_state_new(arena, &loaded->work);
    if (regression->fitted)
        loaded->fitted = loaded_new(regression->fitted, arena);
    return loaded;
}

bool stored_prepare(struct regression *regression, struct stored_fit *new_to, struct status *status)
{
    size_t n_averaged = 0;
    for (size_t k = 0; k < regression->graph.n_operands; k++)
        n_averaged += regression->groups == GROUPS_AVERAGE && has_groups(&regression->sources[k]);
    if (n_averaged > MOST_AVERAGED)
        return FAIL(status,
                    "%zu linear predictors have group effects, and the limit for averaging is %d\n"
                    "draw new groups instead",
                    n_averaged, MOST_AVERAGED);
    regression->graph.rows = rows_new(&regression->graph, false);
    regression->model.target.workspace_new = loaded_new;
    regression->model.leave_out = own_find;
    if (!new_to || !regression->residuals || new_to->sampled == SAMPLED_PRIOR)
        return true;
    new_to->groups = GROUPS_KEEP;
    regression->fitted = (const struct regression *)stored_fit_model(new_to, status);
    new_to->groups = regression->groups;
    if (!regression->fitted)
        status_prefix(status, "ar() forecasts from the fitted rows");
    return regression->fitted;
}

static void set_groups(struct loaded *loaded)
{
    const struct regression *regression = loaded->work.regression;
    bool zero = regression->groups == GROUPS_ZERO || regression->groups == GROUPS_AVERAGE;
    for (const struct term *term = regression->graph.terms;
         term < regression->graph.terms + regression->graph.n_terms; term++) {
        if (!term->group)
            continue;
        size_t n_kept = regression->groups == GROUPS_KEEP ? term->group->grouping.n_fitted : 0;
        if (zero)
            vector_fill(term->n_levels * term->width, 0, loaded->work.state.values + term->first);
        else if (n_kept < term->n_levels)
            group_draw(term, n_kept, loaded->work.state.values, loaded->key);
    }
}

void stored_load(void *workspace, const double *row, uint64_t key)
{
    struct loaded *loaded = workspace;
    struct workspace *work = &loaded->work;
    const struct regression *regression = work->regression;
    restore_values(work, row);
    loaded->key = key;
    set_groups(loaded);
    for (size_t t = 0; regression->on_new_rows && t < regression->graph.n_terms; t++)
        if (regression->graph.terms[t].extend)
            regression->graph.terms[t].extend(&regression->graph.terms[t], work->state.values,
                                              hash_integer(key, t));
    rows_start(&work->state);
    if (loaded->own)
        own_load(loaded->own);
    if (loaded->fitted)
        stored_load(loaded->fitted, row, key);
}

size_t stored_steer(void *workspace, const double *scores)
{
    struct workspace *work = workspace;
    const struct regression *regression = work->regression;
    size_t count = 0;
    for (const struct term *term = regression->graph.terms;
         term < regression->graph.terms + regression->graph.n_terms; term++) {
        size_t level = term->group ? term->group->grouping.n_fitted : term->n_levels;
        for (; level < term->n_levels; level++, count += term->width) {
            if (!scores)
                continue;
            vector_copy(term->width, scores + count,
                        work->state.values + term->first + level * term->width);
            group_from_scores(term, level, work->state.values);
        }
    }
    rows_start(&work->state);
    return count;
}

static void find_residuals(struct loaded *loaded, enum quantity quantity, size_t first,
                           size_t count, struct random *random)
{
    if (loaded->work.regression->residuals && count)
        residuals_condition(&loaded->work, loaded->fitted ? &loaded->fitted->work : NULL, quantity,
                            first, count, random, loaded->means, loaded->sds);
}

/* How far one linear predictor varies over groups. */
static void find_group_sds(const struct workspace *work, size_t operand, size_t first, size_t count,
                           double *sds)
{
    const struct regression *regression = work->regression;
    vector_fill(count, 0, sds);
    for (size_t t = 0; t < regression->graph.n_terms; t++)
        if (regression->graph.terms[t].group && regression->graph.terms[t].operand == operand)
            group_add_variance(&regression->graph.terms[t], work->state.values, first, count, sds);
    for (size_t i = 0; i < count; i++)
        sds[i] = sqrt(sds[i]);
}

static void add_fresh_groups(struct loaded *loaded, size_t first, size_t count)
{
    for (size_t d = 0; d < loaded->averaging.count; d++) {
        size_t operand = loaded->averaging.operands[d];
        struct random random =
            random_stream(hash_integer(hash_text(loaded->key, "average"), d), first);
        double sds[BLOCK], *predictor = loaded->work.state.predictors + operand * BLOCK;
        find_group_sds(&loaded->work, operand, first, count, sds);
        for (size_t i = 0; i < count; i++)
            predictor[i] += sds[i] * random_normal(&random);
    }
}

/* Compute a block's operands. Autoregressive residuals leave each row a normal of its own. */
static const struct operand *find_operands(struct loaded *loaded, enum quantity quantity,
                                           size_t first, size_t count, struct operand normal[2])
{
    struct workspace *work = &loaded->work;
    rows_predict(&work->state, first, count);
    if (loaded->own)
        own_refresh(loaded->own, loaded->key, first, count);
    if (quantity != QUANTITY_MEAN && quantity != QUANTITY_LINK)
        add_fresh_groups(loaded, first, count);
    if (!work->regression->residuals)
        return work->state.operands;
    double *log_sds = loaded->block + BLOCK;
    vector_axpy(count, 1, loaded->means + first, work->state.predictors);
    for (size_t i = 0; i < count; i++)
        log_sds[i] = log(loaded->sds[first + i]);
    normal[0] = work->state.operands[0];
    normal[1] = (struct operand){log_sds, true, NULL};
    return normal;
}

static void average_means(struct loaded *loaded, size_t first, size_t count, double *out)
{
    struct workspace *work = &loaded->work;
    const struct regression *regression = work->regression;
    const struct averaging *averaging = &loaded->averaging;
    double centres[MOST_AVERAGED][BLOCK], sds[MOST_AVERAGED][BLOCK];
    size_t size = RULE_SIZES[averaging->count], n_points = 1;
    for (size_t d = 0; d < averaging->count; d++, n_points *= size) {
        vector_copy(count, work->state.predictors + averaging->operands[d] * BLOCK, centres[d]);
        find_group_sds(work, averaging->operands[d], first, count, sds[d]);
    }
    size_t n_cells = likelihood_n_means(&regression->graph.likelihood) * count;
    vector_fill(n_cells, 0, out);
    for (size_t point = 0; point < n_points; point++) {
        double weight = 1;
        for (size_t d = 0, rest = point; d < averaging->count; d++, rest /= size) {
            double *predictor = work->state.predictors + averaging->operands[d] * BLOCK;
            vector_copy(count, centres[d], predictor);
            vector_axpy(count, averaging->nodes[rest % size], sds[d], predictor);
            weight *= averaging->weights[rest % size];
        }
        likelihood_mean(&regression->graph.likelihood, first, count, work->state.operands,
                        out + n_cells);
        vector_axpy(n_cells, weight, out + n_cells, out);
    }
}

/* An ordinal predictor holds the first threshold, which is no part of it as reported. */
static void copy_links(const struct workspace *work, size_t count, double *out)
{
    const struct regression *regression = work->regression;
    bool ordinal = regression->graph.likelihood.family->response == RESPONSE_ORDINAL;
    double shift = ordinal ? work->state.values[regression->coefficients[0].reported] : 0;
    for (size_t k = 0; k < likelihood_parameter_size(&regression->graph.likelihood, 0); k++)
        for (size_t i = 0; i < count; i++)
            *out++ = work->state.predictors[k * BLOCK + i] + shift;
}

static void evaluate_block(struct loaded *loaded, enum quantity quantity, size_t first,
                           size_t count, struct random *random, double *out)
{
    const struct regression *regression = loaded->work.regression;
    const struct likelihood *likelihood = &regression->graph.likelihood;
    struct operand normal[2];
    const struct operand *operands = find_operands(loaded, quantity, first, count, normal);
    if (quantity >= QUANTITY_LOG_LIK)
        likelihood_evaluate(likelihood, first, count, operands, out);
    else if (quantity == QUANTITY_LINK || regression->residuals)
        copy_links(&loaded->work, count, out);
    else if (quantity == QUANTITY_RESPONSE)
        likelihood_simulate(likelihood, first, count, operands, random, out);
    else if (loaded->averaging.count)
        average_means(loaded, first, count, out);
    else
        likelihood_mean(likelihood, first, count, operands, out);
}

void stored_evaluate(void *workspace, enum quantity quantity, size_t first, size_t count,
                     struct random *random, double *out)
{
    struct loaded *loaded = workspace;
    size_t width = model_width(&loaded->work.regression->model, quantity);
    find_residuals(loaded, quantity, first, count, random);
    for (size_t done = 0; done < count; done += BLOCK) {
        size_t n = MIN(BLOCK, count - done);
        evaluate_block(loaded, quantity, first + done, n, random, loaded->block);
        for (size_t k = 0; k < width; k++)
            vector_copy(n, loaded->block + k * n, out + k * count + done);
    }
    if (loaded->own && quantity >= QUANTITY_LOG_LIK)
        own_integrate(loaded->own, first, count, out);
}

void stored_cdf(void *workspace, size_t first, size_t count, const double *at, double *out)
{
    struct loaded *loaded = workspace;
    find_residuals(loaded, QUANTITY_LOG_LIK, first, count, NULL);
    for (size_t done = 0; done < count; done += BLOCK) {
        size_t n = MIN(BLOCK, count - done);
        struct operand normal[2];
        likelihood_cdf(&loaded->work.regression->graph.likelihood, first + done, n,
                       find_operands(loaded, QUANTITY_LOG_LIK, first + done, n, normal), at + done,
                       out + done);
    }
}
