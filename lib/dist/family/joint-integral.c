/* Latent normals that are integrated out of a normal response. */
#include "base/simd.h"
#include "base/text.h"
#include "dist/family/joint-walk.h"
#include "num/vector.h"

static bool is_plain_normal(const struct likelihood *own)
{
    return text_equal(own->family->name, "gaussian") && !own->censoring && !own->lower &&
           !own->upper && !own->weights;
}

bool joint_is_predictor(const struct joint *joint, size_t p)
{
    for (size_t k = 0; k < joint->n_products; k++)
        if (joint->products[k].part == p)
            return true;
    return false;
}

/* Whether all of a part's products are in the mean of this other one. */
static bool can_absorb(const struct joint *joint, size_t outcome, size_t p)
{
    const struct likelihood *own = &joint->parts[outcome].likelihood;
    bool can = is_plain_normal(own) && own->link == LINK_IDENTITY && !own->se &&
               !joint_is_predictor(joint, outcome) && is_plain_normal(&joint->parts[p].likelihood);
    for (size_t k = 0; k < joint->n_products; k++)
        can &= joint->products[k].part != p ||
               !joint_target(&joint->parts[outcome], &joint->products[k]);
    return can;
}

void joint_integrate(struct joint *joint)
{
    for (size_t p = 0; p < joint->n_parts; p++) {
        struct joint_part *part = &joint->parts[p];
        part->is_integrated = part->values && !joint_is_predictor(joint, p);
        for (size_t outcome = p + 1;
             part->values && !part->is_integrated && outcome < joint->n_parts; outcome++) {
            part->is_integrated = can_absorb(joint, outcome, p);
            joint->parts[outcome].is_widened |= part->is_integrated;
        }
    }
}

static bool joins(const struct walk *walk, size_t k, size_t p, size_t outcome)
{
    const struct joint_product *product = &walk->joint->products[k];
    return product->part == p && walk->joint->parts[p].is_integrated &&
           product->operand == walk->joint->parts[outcome].first_mean;
}

/* The slopes of an outcome's mean in a part's scores. False if it has none. */
static bool find_loadings(const struct walk *walk, size_t p, size_t outcome, double *loadings)
{
    const struct family_rows *rows = walk->rows;
    bool found = false;
    vector_fill(rows->count, 0, loadings);
    for (size_t k = 0; k < walk->joint->n_products; k++) {
        if (!joins(walk, k, p, outcome))
            continue;
        vector_axpy(rows->count, *rows->operands[walk->joint->products[k].slope].values,
                    rows_or_ones(rows, walk->tables->columns[k]), loadings);
        found = true;
    }
    if (found)
        vector_multiply(rows->count, loadings, walk->latents[p].spreads, loadings);
    return found;
}

void widen(const struct walk *walk, size_t part, struct operand *sigma, struct widening *widening)
{
    size_t count = walk->rows->count;
    double loadings[BLOCK], *variances = widening->variances;
    widening->own = *sigma;
    if (sigma->per_row)
        link_invert_rows(LINK_LOG, count, sigma->values, widening->sigmas, loadings);
    else
        vector_fill(count, *sigma->values, widening->sigmas);
    vector_multiply(count, widening->sigmas, widening->sigmas, variances);
    for (size_t p = 0; p < part; p++) {
        if (!find_loadings(walk, p, part, loadings))
            continue;
        vector_multiply(count, loadings, loadings, loadings);
        vector_axpy(count, 1, loadings, variances);
    }
    SIMD
    for (size_t i = 0; i < count; i++)
        widening->logs[i] = log(variances[i]) / 2;
    *sigma = (struct operand){widening->logs, true, sigma->partials ? widening->partials : NULL};
}

void widen_backward(const struct walk *walk, size_t part, const struct widening *widening)
{
    const struct family_rows *rows = walk->rows;
    size_t count = rows->count;
    double shares[BLOCK], pulls[BLOCK], through[BLOCK];
    SIMD
    for (size_t i = 0; i < count; i++)
        shares[i] = widening->partials[i] / widening->variances[i];
    vector_multiply(count, shares, widening->sigmas, pulls);
    if (widening->own.per_row)
        vector_multiply(count, pulls, widening->sigmas, widening->own.partials);
    else
        *widening->own.partials = vector_sum(count, pulls);
    for (size_t p = 0; p < part; p++) {
        if (!find_loadings(walk, p, part, pulls))
            continue;
        vector_multiply(count, pulls, shares, pulls);
        for (size_t k = 0; k < walk->joint->n_products; k++) {
            if (!joins(walk, k, p, part))
                continue;
            const struct operand *slope = &rows->operands[walk->joint->products[k].slope];
            vector_multiply(count, pulls, rows_or_ones(rows, walk->tables->columns[k]), through);
            *slope->partials += vector_dot(count, through, walk->latents[p].spreads);
            vector_axpy(count, *slope->values, through, walk->latents[p].spread_pulls);
        }
    }
}

/* With loadings a, a residual r and a whole variance V, the scores have the mean a r / V and the
 * covariance I - a a' / V, whose root is I - a a' / (V + sigma sqrt(V)). */
static void condition_part(struct walk *walk, size_t part, const struct operand *operands)
{
    const struct prepared *prepared = &walk->tables->parts[part];
    if (!walk->joint->parts[part].is_widened || !prepared->counted)
        return;
    size_t count = walk->rows->count;
    double(*scores)[BLOCK] = (double(*)[BLOCK])walk->out, loadings[part][BLOCK], shifts[BLOCK];
    const double *y = rows_of(walk->rows, prepared->scored.y),
                 *counted = rows_of(walk->rows, prepared->counted);
    for (size_t p = 0; p < part; p++)
        find_loadings(walk, p, part, loadings[p]);
    for (size_t i = 0; i < count; i++) {
        double variance = exp(2 * operands[1].values[i]), own = variance, along = 0;
        for (size_t p = 0; p < part; p++) {
            own -= loadings[p][i] * loadings[p][i];
            along += loadings[p][i] * scores[p][i];
        }
        shifts[i] = counted[i] > 0 ? (y[i] - operands->values[i]) / variance -
                                         along / (variance + sqrt(fmax(own, 0) * variance))
                                   : 0;
    }
    for (size_t p = 0; p < part; p++) {
        vector_multiply(count, loadings[p], shifts, loadings[p]);
        vector_axpy(count, 1, loadings[p], scores[p]);
    }
}

void condition_scores(const struct family_rows *rows, double (*scores)[BLOCK])
{
    walk_parts(rows, (struct walk){condition_part, .out = *scores});
}
