/* What a written-out model does with its parameters given: draw the rest, score, and predict. */
#include "model/written/parts.h"
#include "num/special.h"
#include "num/vector.h"

#include <gsl/gsl_cdf.h>
#include <string.h>

/* Without a stream, a value is set to the quantile of its normal score, or else to its median; and
 * with a key, it is drawn from a stream that depends only on which element it is. */
static void draw_part(struct written_workspace *workspace, size_t number, size_t from,
                      struct random *random, const uint64_t *key, const double *scores)
{
    const struct part *part = &workspace->written->parts[number];
    struct runner *runner = &workspace->runners[number];
    const struct stage *stage = &part->stage;
    for (size_t k = from; k < stage->count; k++) {
        if (k == from || k % BLOCK == 0)
            runner_forward(runner, workspace->slots, k / BLOCK * BLOCK);
        struct law law = runner_law(runner, k % BLOCK);
        struct random own;
        if (key)
            own = random_stream(hash_text(*key, part->block->labels.items[k]), number);
        double p = scores ? gsl_cdf_ugaussian_P(scores[k - from]) : 0.5;
        double value = key || random ? runner_draw(runner, k % BLOCK, key ? &own : random)
                       : part->on_simplex && !scores
                           ? log(law.arguments[0] / law.arguments[1])
                           : dist_truncated_quantile(stage->dist, p, law.range, law.arguments);
        if (part->on_simplex) {
            double left = runner_result(runner, RESULT_CEILING, k % BLOCK);
            workspace->slots[stage->slots[RESULT_REST] + k] = left * inv_logit(-value);
            value = left * inv_logit(value);
        }
        workspace->slots[part->slot + k] = value;
    }
}

static void impose(struct written_workspace *workspace, const struct part *part,
                   const double *given)
{
    const struct written *written = workspace->written;
    double *slots = workspace->slots;
    for (size_t v = 0; given && v < written->model.variables.count; v++) {
        size_t slot = written->shown[v];
        if (isnan(given[v]) || slot < part->slot || slot >= part->slot + part->stage.count)
            continue;
        if (part->on_simplex)
            slots[part->stage.slots[RESULT_REST] + slot - part->slot] += slots[slot] - given[v];
        slots[slot] = given[v];
    }
}

void written_draw_given(void *context, const double *given, struct random *random, double *row)
{
    struct written_workspace *workspace = context;
    const struct written *written = workspace->written;
    for (size_t i = 0; i < written->n_parts; i++) {
        if (written->parts[i].kind == PART_PARAMETER) {
            draw_part(workspace, i, 0, random, NULL, NULL);
            impose(workspace, &written->parts[i], given);
        } else if (written->parts[i].kind == PART_QUANTITY) {
            runner_store(&workspace->runners[i], workspace->slots, 0);
        }
    }
    row_from_slots(workspace, row);
}

void written_draw_prior(void *workspace, struct random *random, double *row)
{
    written_draw_given(workspace, NULL, random, row);
}

/* Set what the fit lacks, as draw_part does, and return how many parameters that is. */
static size_t draw_fresh(struct written_workspace *workspace, const uint64_t *key,
                         const double *scores)
{
    const struct written *written = workspace->written;
    size_t count = 0;
    for (size_t i = 0; i < written->n_parts; i++) {
        const struct part *part = &written->parts[i];
        if (!part->block || part->only_reported)
            continue;
        bool replaced = written->groups != GROUPS_KEEP && part->block->grouping.level &&
                        part->block->symbol->hierarchical &&
                        part->stage.count == part->block->count;
        size_t from = replaced ? 0 : part->block->n_fitted;
        bool zeroed = replaced && written->groups == GROUPS_ZERO;
        if (part->stage.stores)
            runner_store(&workspace->runners[i], workspace->slots,
                         part->kind == PART_PARAMETER ? 0 : from);
        if (part->kind == PART_PARAMETER && from < part->stage.count) {
            draw_part(workspace, i, from, NULL, zeroed ? NULL : key,
                      scores ? scores + count : NULL);
            count += part->stage.count - from;
        }
    }
    return count;
}

void written_load(void *context, const double *row, uint64_t key)
{
    struct written_workspace *workspace = context;
    const struct written *written = workspace->written;
    for (size_t v = 0; v < written->model.variables.count; v++)
        workspace->slots[written->shown[v]] = row[v];
    draw_fresh(workspace, &key, NULL);
}

size_t written_steer(void *workspace, const double *scores)
{
    return draw_fresh(workspace, NULL, scores);
}

static double item_value(const struct part *part, const struct runner *runner, size_t i,
                         enum quantity quantity, struct random *random)
{
    const struct stage *stage = &part->stage;
    if (quantity == QUANTITY_RESPONSE)
        return runner_draw(runner, i, random);
    struct law law = runner_law(runner, i);
    if (stage->has >> RESULT_MEAN & 1)
        return runner_result(runner, RESULT_MEAN, i);
    if (quantity == QUANTITY_LINK && part->link)
        return runner_result(runner, part->link, i);
    return dist_truncated_mean(stage->dist, law.range, law.arguments);
}

/* One block. A simulated response stays in its slots, for the columns after it to depend on. */
static void evaluate_block(struct written_workspace *workspace, enum quantity quantity,
                           size_t first, size_t count, size_t stride, struct random *random,
                           double *out)
{
    const struct written *written = workspace->written;
    bool scoring = quantity >= QUANTITY_LOG_LIK, drawing = quantity == QUANTITY_RESPONSE;
    double *next = out;
    for (size_t k = 0; k < written->n_parts; k++) {
        const struct part *part = &written->parts[k];
        if (part->kind != PART_LIKELIHOOD)
            continue;
        if (next == out || (!scoring && !(drawing && part->category > 1))) {
            vector_fill(count, scoring ? 0 : NAN, out = next);
            next += stride;
        }
        if (first >= part->n_rows)
            continue;
        struct runner *runner = &workspace->runners[k];
        size_t n = runner_forward(runner, workspace->slots, first);
        if (scoring)
            runner_add_pointwise(runner, MIN(n, count), out);
        for (size_t i = 0; !scoring && i < MIN(n, count); i++) {
            double value = item_value(part, runner, i, quantity, random);
            if (drawing)
                workspace->slots[part->slot + first + i] = value;
            if (!drawing || !part->category)
                out[i] = value;
            else if (value == 1)
                out[i] = category_value(&written->model.observations, part->category - 1);
        }
    }
}

void written_evaluate(void *context, enum quantity quantity, size_t first, size_t count,
                      struct random *random, double *out)
{
    struct written_workspace *workspace = context;
    const struct written *written = workspace->written;
    for (size_t done = 0; done < count; done += BLOCK)
        evaluate_block(workspace, quantity, first + done, MIN(BLOCK, count - done), count, random,
                       out + done);
    for (size_t k = 0; quantity == QUANTITY_RESPONSE && k < written->n_parts; k++) {
        const struct part *part = &written->parts[k];
        if (part->kind == PART_LIKELIHOOD && first < part->n_rows)
            vector_copy(MIN(count, part->n_rows - first), part->y + first,
                        workspace->slots + part->slot + first);
    }
}

void written_simulate(void *workspace, const double *row, struct random *random, double *response)
{
    const struct model *model = &((struct written_workspace *)workspace)->written->model;
    written_load(workspace, row, 0);
    written_evaluate(workspace, QUANTITY_RESPONSE, 0, model->observations.n_rows, random, response);
}

void written_cdf(void *context, size_t first, size_t count, const double *at, double *out)
{
    struct written_workspace *workspace = context;
    struct runner *runner = workspace->runners;
    while (workspace->written->parts[runner - workspace->runners].kind != PART_LIKELIHOOD)
        runner++;
    const struct stage *stage = runner->stage;
    for (size_t i = 0; i < count; i++) {
        if (i % BLOCK == 0)
            runner_forward(runner, workspace->slots, first + i);
        struct law law = runner_law(runner, i % BLOCK);
        struct interval below = {law.range.lower, fmin(at[i], law.range.upper)};
        double log_p = !stage->truncated
                           ? dist_log_cdf(stage->dist, at[i], law.arguments, TAIL_LOWER)
                       : below.upper < below.lower
                           ? -INFINITY
                           : dist_log_mass(stage->dist, below, law.arguments, NULL) -
                                 dist_log_mass(stage->dist, law.range, law.arguments, NULL);
        out[i] = exp(log_p);
    }
}

double written_log_prior(void *context, double *parts)
{
    struct written_workspace *workspace = context;
    const struct written *written = workspace->written;
    double total = 0;
    vector_fill(written->model.priors.count, 0, parts);
    for (size_t k = 0; k < written->n_parts; k++) {
        const struct part *part = &written->parts[k];
        if (part->kind != PART_PARAMETER && part->kind != PART_TARGET)
            continue;
        double sum = 0;
        for (size_t first = 0; first < part->stage.count; first += BLOCK) {
            double terms[BLOCK] = {0};
            size_t n = runner_forward(&workspace->runners[k], workspace->slots, first);
            runner_add_pointwise(&workspace->runners[k], n, terms);
            sum += vector_sum(n, terms);
        }
        total += sum;
        if (part->prior != NO_SLOT)
            parts[part->prior] += sum;
    }
    return total;
}
