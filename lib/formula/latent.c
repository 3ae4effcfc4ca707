/* mi(x), me(x, s) and mo(x): variables whose values are parameters. Their columns hold stand-ins.
 */
#include "formula/levels.h"
#include "formula/parts.h"
#include "io/number.h"
#include "num/vector.h"

#include <math.h>

enum { MOST_STEPS = 100 };

bool is_latent_call(const struct node *node)
{
    return node_is(node, NODE_CALL, "mi") || node_is(node, NODE_CALL, "me") ||
           node_is(node, NODE_CALL, "mo");
}

/* A new row's stand-in must not depend on the others. */
static const double *fill_gaps(struct frame *frame, const struct node *node)
{
    double *filled = NEW(frame->arena, double, frame->n_rows), total = 0, count = 0;
    if (frame->predicting && node->kind == NODE_NAME && frame_find(frame, node) < 0)
        return filled;
    frame->missing_allowed = true;
    const double *values = frame_evaluate(frame, node);
    frame->missing_allowed = false;
    for (size_t row = 0; values && !frame->predicting && row < frame->n_rows; row++) {
        total += isnan(values[row]) ? 0 : values[row];
        count += !isnan(values[row]);
    }
    for (size_t row = 0; values && row < frame->n_rows; row++)
        filled[row] = isnan(values[row]) ? total / fmax(count, 1) : values[row];
    return values ? filled : NULL;
}

/* Whole numbers have a step for each unit, as in brms, whether or not they all occur. */
static bool find_steps(struct frame *frame, const struct node *node, struct strings *levels)
{
    if (!factor_is_ordered(frame, node, &(struct grouping){.levels = *levels}))
        return FAIL_AT(
            node, frame->status,
            "these labels have no order\nlist them from lowest to highest: --levels %s=%s",
            node_name(frame->arena, factor_operand(node)),
            strings_join(frame->arena, levels, ",", 8));
    double least = INFINITY, most = -INFINITY, value;
    for (size_t k = 0; k < levels->count; k++) {
        if (!number_parse(levels->items[k], &value) || value != floor(value))
            return true;
        least = fmin(least, value);
        most = fmax(most, value);
    }
    if (most - least > MOST_STEPS)
        return true;
    *levels = (struct strings){0};
    for (size_t k = 0; (double)k <= most - least; k++)
        strings_add(frame->arena, levels, number_text(frame->arena, least + (double)k));
    return true;
}

static bool read_steps(struct frame *frame, const struct node *node, struct latent_variable *latent)
{
    struct found found;
    if (!levels_find(frame, node, &found))
        return false;
    struct strings levels = found.levels;
    if ((!frame_earlier(frame) && !found.declared && !find_steps(frame, node, &levels)) ||
        !frame_keep_for_whole(frame, text_format(frame->arena, "steps of %s", latent->name),
                              &levels))
        return false;
    if (levels.count < 3 || levels.count > MOST_STEPS + 1)
        return FAIL_AT(node, frame->status, "mo() takes from 3 to %d levels, not %zu\nuse %s",
                       MOST_STEPS + 1, levels.count,
                       levels.count < 3 ? "an ordinary term" : "s(), or mo(cut(x, 10))");
    struct grouping steps;
    if (!factor_within(frame, node, levels, "the fit", &steps))
        return false;
    double *values = NEW(frame->arena, double, frame->n_rows);
    for (size_t row = 0; row < frame->n_rows; row++)
        values[row] = steps.level[row];
    latent->n_levels = levels.count;
    latent->level = steps.level;
    latent->stand_ins = values;
    return true;
}

const struct latent_variable *latent_build(struct frame *frame, const struct node *call)
{
    bool noisy = text_equal(call->text, "me");
    const struct node *arguments[2];
    if (!node_arguments(call, (const char *[]){"x", noisy ? "sdx" : NULL, NULL}, 1 + noisy,
                        arguments, frame->status))
        return NULL;
    struct latent_variable *latent = NEW(frame->arena, struct latent_variable, 1);
    latent->call = call;
    latent->of = node_name(frame->arena, arguments[0]);
    latent->name = text_format(frame->arena, "%s(%s)", call->text, latent->of);
    if (text_equal(call->text, "mo"))
        return read_steps(frame, arguments[0], latent) ? latent : NULL;
    latent->stand_ins = (noisy ? frame_evaluate : fill_gaps)(frame, arguments[0]);
    return latent->stand_ins ? latent : NULL;
}
