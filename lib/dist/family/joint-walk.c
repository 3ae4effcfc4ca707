#include "dist/family/joint-walk.h"

#include "num/vector.h"

size_t joint_target(const struct joint_part *part, const struct joint_product *product)
{
    for (size_t j = 0; j < likelihood_n_operands(&part->likelihood); j++)
        if (joint_operand(part, j) == product->operand)
            return j;
    return SIZE_MAX;
}

static void add_products(const struct walk *walk, const struct joint_part *part,
                         struct operand *operands, double (*room)[BLOCK])
{
    const struct family_rows *rows = walk->rows;
    const struct joint *joint = walk->joint;
    for (size_t k = 0; k < joint->n_products; k++) {
        const struct joint_product *product = &joint->products[k];
        size_t j = joint_target(part, product);
        double shift[BLOCK];
        if (j == SIZE_MAX)
            continue;
        vector_multiply(rows->count, rows_or_ones(rows, walk->tables->columns[k]),
                        walk->latents[product->part].differences, shift);
        vector_add_scaled(rows->count, operands[j].values, *rows->operands[product->slope].values,
                          shift, room[j]);
        operands[j].values = room[j];
    }
}

static void products_backward(const struct walk *walk, const struct joint_part *part)
{
    const struct family_rows *rows = walk->rows;
    const struct joint *joint = walk->joint;
    for (size_t k = 0; k < joint->n_products; k++) {
        const struct joint_product *product = &joint->products[k];
        const struct operand *slope = &rows->operands[product->slope];
        double pulls[BLOCK];
        if (joint_target(part, product) == SIZE_MAX)
            continue;
        vector_multiply(rows->count, rows_or_ones(rows, walk->tables->columns[k]),
                        rows->operands[product->operand].partials, pulls);
        *slope->partials = vector_dot(rows->count, pulls, walk->latents[product->part].differences);
        vector_axpy(rows->count, *slope->values, pulls, walk->latents[product->part].pulls);
    }
}

static void walk_from(struct walk *walk, size_t p);

static void walk_past_latents(struct walk *walk, size_t p, const struct operand *operands)
{
    static const double zeros[BLOCK];
    const struct family_rows *rows = walk->rows;
    const struct joint_part *part = &walk->joint->parts[p];
    const struct prepared *prepared = &walk->tables->parts[p];
    const struct operand *scores = &rows->operands[part->scores];
    struct latent_rows *own = &walk->latents[p];
    double *values = own->differences;
    vector_copy(rows->count, rows_of(rows, prepared->values), values);
    for (size_t i = 0;
         walk->random && walk->joint->replicates && !part->is_hidden && i < rows->count; i++)
        values[i] = isnan(values[i]) ? NAN : walk->out[part->first_column * rows->count + i];
    struct inversion inversion;
    inversion_start(&inversion,
                    &(struct family_rows){&prepared->predicted, rows->first, rows->count, operands},
                    rows_of(rows, prepared->latent),
                    !part->is_integrated ? scores->values
                    : walk->scores       ? walk->scores[p]
                                         : zeros,
                    values);
    if (walk->values)
        vector_copy(rows->count, values, walk->values + p * rows->count);
    vector_axpy(rows->count, -1, rows_of(rows, prepared->stand_ins), values);
    vector_copy(rows->count, inversion.slopes.partials[0], own->spreads);
    vector_fill(rows->count, 0, own->pulls);
    vector_fill(rows->count, 0, own->spread_pulls);
    walk_from(walk, p + 1);
    if (!scores->partials)
        return;
    if (part->is_integrated)
        *scores->partials = 0;
    else
        vector_multiply(rows->count, own->pulls, own->spreads, scores->partials);
    inversion_backward(&inversion, own->pulls, part->is_integrated ? own->spread_pulls : NULL);
}

static void walk_from(struct walk *walk, size_t p)
{
    const struct family_rows *rows = walk->rows;
    const struct joint *joint = walk->joint;
    if (p == joint->n_parts)
        return;
    const struct joint_part *part = &joint->parts[p];
    size_t n_operands = likelihood_n_operands(&part->likelihood);
    struct operand operands[n_operands];
    double room[joint->n_products ? n_operands : 1][BLOCK];
    struct widening widening;
    for (size_t j = 0; j < n_operands; j++)
        operands[j] = rows->operands[joint_operand(part, j)];
    add_products(walk, part, operands, room);
    if (part->is_widened && !walk->scores)
        widen(walk, p, &operands[1], &widening);
    if (walk->visit && (!part->is_hidden || walk->visits_hidden))
        walk->visit(walk, p, operands);
    if (part->values && (walk->values || joint_is_predictor(joint, p)))
        walk_past_latents(walk, p, operands);
    else
        walk_from(walk, p + 1);
    if (!rows->operands->partials)
        return;
    products_backward(walk, part);
    if (part->is_widened)
        widen_backward(walk, p, &widening);
}

double walk_parts(const struct family_rows *rows, struct walk walk)
{
    struct latent_rows latents[rows->likelihood->joint->n_parts];
    walk.rows = rows;
    walk.joint = rows->likelihood->joint;
    walk.tables = rows->likelihood->cache->own;
    walk.latents = latents;
    walk_from(&walk, 0);
    return walk.sum;
}
