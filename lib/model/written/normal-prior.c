/* A written-out normal prior, as an effect. An item's error is a weighted sum of coefficients, and
 * each weight is data times one of a few scales. So there is a slot for each pair of scales, and
 * for each sd. */
#include "model/written/lowering.h"

static double sd_at(const struct normal_prior *prior, const double *values, size_t i)
{
    return prior->sd == NONE ? 1 : values[prior->sd + i];
}

static double size_at(const struct normal_prior *prior, size_t i)
{
    return prior->sizes ? prior->sizes[i] : (double)prior->count / (double)prior->n_sds;
}

static double precision(const struct term *term, const double *values, double *slots)
{
    const struct normal_prior *prior = term->detail;
    if (!prior)
        return 0;
    double sum = (double)prior->count * log(fabs(value_or_one(values, *prior->scales)));
    for (size_t i = 0; i < prior->n_sds; i++) {
        double sd = sd_at(prior, values, i);
        sum -= size_at(prior, i) * log(sd);
        for (size_t j = 0; j < prior->n_scales; j++)
            for (size_t k = 0; k <= j; k++)
                *slots++ = value_or_one(values, prior->scales[j]) *
                           value_or_one(values, prior->scales[k]) / (sd * sd);
    }
    return sum;
}

static void backward(const struct term *term, const double *values, const double *slots,
                     const double *slot_partials, double *partials)
{
    const struct normal_prior *prior = term->detail;
    if (!prior)
        return;
    for (size_t i = 0; i < prior->n_sds; i++) {
        double sd = sd_at(prior, values, i), in_log_sd = -size_at(prior, i);
        for (size_t j = 0; j < prior->n_scales; j++) {
            for (size_t k = 0; k <= j; k++, slots++, slot_partials++) {
                double pull = *slot_partials / (sd * sd);
                add_partial(partials, prior->scales[j],
                            pull * value_or_one(values, prior->scales[k]));
                add_partial(partials, prior->scales[k],
                            pull * value_or_one(values, prior->scales[j]));
                in_log_sd -= 2 * *slot_partials * *slots;
            }
        }
        add_partial(partials, prior->sd + i, in_log_sd / sd);
    }
    add_partial(partials, *prior->scales,
                (double)prior->count / value_or_one(values, *prior->scales));
}

/* An error may be tiny beside its addends, as a step is beside the level of a series. */
static double squares(const struct term *term, const double *values, double *partials)
{
    const struct normal_prior *prior = term->detail;
    double sum = 0;
    for (size_t i = 0; i < prior->count; i++) {
        const struct error_addend *first = prior->addends + i * prior->n_addends,
                                  *end = first + prior->n_addends;
        size_t k = prior->n_sds > 1 ? i : 0;
        double error = 0, reciprocal = 1 / sd_at(prior, values, k);
        for (const struct error_addend *at = first; at < end; at++)
            error +=
                at->weight * value_or_one(values, prior->scales[at->scale]) * values[at->value];
        error *= reciprocal;
        for (const struct error_addend *at = first; at < end; at++) {
            double pull = -error * reciprocal * at->weight;
            partials[at->value] += pull * value_or_one(values, prior->scales[at->scale]);
            add_partial(partials, prior->scales[at->scale], pull * values[at->value]);
        }
        add_partial(partials, prior->sd + k, error * error * reciprocal);
        sum -= error * error / 2;
    }
    return sum;
}

const struct effect normal_prior = {precision, backward, NULL};
static const struct effect state_prior = {precision, backward, squares};

/* The errors, over the data in their sd, in terms of coefficients. Each addend's scale is its place
 * among the prior's. */
static struct affine_sum spell_errors(struct lowering *lowering, const struct fate *fate,
                                      struct normal_prior *prior)
{
    struct arena *arena = lowering->reader.arena;
    size_t n = prior->count, count = fate->rest.count + 1;
    struct affine_sum errors = {n, count, NEW(arena, struct addend, count)};
    prior->scales = NEW(lowering->written->arena, size_t, count);
    for (size_t j = 0; j < count; j++) {
        struct addend addend =
            j ? fate->rest.items[j - 1]
              : (struct addend){SCALAR_ONE, -1, NULL, fate->source.first, index_of_each(arena, n)};
        const struct fate *read = fate_of(lowering, &addend);
        size_t scale =
            scalar_slot(lowering, scalar_quotient(&lowering->reader.scalars, addend.scale,
                                                  read ? read->unit : SCALAR_ONE));
        for (addend.scale = 0;
             addend.scale < prior->n_scales && prior->scales[addend.scale] != scale;)
            addend.scale++;
        prior->scales[addend.scale] = scale;
        prior->n_scales = MAX(prior->n_scales, addend.scale + 1);
        addend.slot = read ? addend_slot(lowering, &addend) : lowering->one;
        errors.items[j] = addend;
    }
    sum_weigh(arena, &errors, &fate->sd, true);
    return errors;
}

static void add_products(struct graph *graph, size_t n_items, const struct addend *a,
                         const struct addend *b, size_t first_slot, size_t stride)
{
    size_t slot = first_slot + pair_number(a->scale, b->scale);
    for (size_t i = 0; i < n_items; i++) {
        size_t row = a->slot + addend_offset(a, i), column = b->slot + addend_offset(b, i);
        double weight = addend_weight(a, i) * addend_weight(b, i);
        entries_add(graph->arena, &graph->precision, row, column, slot + i * stride,
                    a != b && row == column ? 2 * weight : weight);
    }
}

static void keep_addends(struct arena *arena, const struct affine_sum *errors,
                         struct normal_prior *prior)
{
    struct error_addend *next = NEW(arena, struct error_addend, prior->count * errors->count);
    prior->addends = next;
    prior->n_addends = errors->count;
    for (size_t i = 0; i < prior->count; i++)
        for (const struct addend *at = errors->items; at < errors->items + errors->count; at++)
            *next++ = (struct error_addend){(uint32_t)(at->slot + addend_offset(at, i)),
                                            (uint32_t)at->scale, addend_weight(at, i)};
}

void normal_prior_add(struct lowering *lowering, const struct fate *fate, struct term *term)
{
    struct graph *graph = &lowering->written->graph;
    struct normal_prior prior = {fate->source.count, 1, scalar_slot(lowering, fate->sd.scale),
                                 .sizes = NULL};
    if (fate->item_sd) {
        prior.n_sds = prior.count;
        prior.sd = store_values(lowering, prior.count,
                                fate->item_unit ? BUILD(&lowering->written->builder, "abs(a) * b",
                                                        fate->item_unit, fate->item_sd)
                                                : fate->item_sd);
    }
    struct affine_sum errors = spell_errors(lowering, fate, &prior);
    if (fate->is_state)
        keep_addends(graph->arena, &errors, &prior);
    term->detail = COPY(graph->arena, struct normal_prior, &prior, 1);
    size_t n_pairs = pair_number(prior.n_scales, 0);
    graph_set_effect(graph, term, prior.addends ? &state_prior : &normal_prior, 0,
                     n_pairs * prior.n_sds, prior.count);
    for (size_t i = 0; i < prior.count; i++)
        graph->constant -= log(addend_weight(&fate->sd, i));
    for (size_t j = 0; j < errors.count; j++)
        for (size_t k = 0; k <= j; k++)
            add_products(graph, prior.count, &errors.items[j], &errors.items[k], term->first_slot,
                         fate->item_sd ? n_pairs : 0);
}
