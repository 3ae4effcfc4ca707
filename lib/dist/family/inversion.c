#include "base/simd.h"
#include "dist/family/univariate.h"
#include "num/vector.h"

enum { MU = 1, SD }; /* operands of a normal */

/* Given a reading with an error of sd s, where the sd of all readings is T, the value keeps the
 * share 1 - s^2 / T^2 of its distance from the mean. */
static void invert_normal(struct inversion *inversion, const double *latent, const double *scores,
                          double *values)
{
    const struct family_rows *rows = inversion->block.rows;
    const double *mu = inversion->block.parameters[0].values,
                 *sd = inversion->block.parameters[1].values;
    const double *se = rows_or_ones(rows, rows->likelihood->se);
    double(*slopes)[BLOCK] = inversion->slopes.partials;
    size_t count = rows->count;
    SIMD
    for (size_t i = 0; i < count; i++) {
        bool missing = isnan(values[i]);
        double lost = se[i] * se[i] / (sd[i] * sd[i]), root = sqrt(1 - lost),
               gap = values[i] - mu[i];
        double spread = missing ? sd[i] : root * se[i];
        double widening = missing ? 1 : lost / sd[i] * se[i] / root;
        double by_sd = (missing ? 0 : 2 * gap * lost / sd[i]) + widening * scores[i];
        inversion->widenings[i] = latent[i] > 0 ? widening : 0;
        values[i] = latent[i] > 0 ? (missing ? mu[i] : values[i] - lost * gap) + spread * scores[i]
                                  : values[i];
        slopes[0][i] = latent[i] > 0 ? spread : 0;
        slopes[MU][i] = latent[i] > 0 ? (missing ? 1 : lost) : 0;
        slopes[SD][i] = latent[i] > 0 ? by_sd : 0;
    }
}

/* The value moves so that its tail keeps its mass. */
static double invert_row(struct inversion *inversion, size_t i, double score)
{
    const struct dist *dist = inversion->block.methods->dist;
    double arguments[DIST_ARGUMENTS], log_tail = pnorm(-fabs(score), 0, 1, true, true);
    lanes_arguments(&inversion->block.lanes, i, arguments);
    double value = dist_quantile(dist, log_tail, arguments, score < 0 ? TAIL_LOWER : TAIL_UPPER);
    struct mass_partials tail = {.wanted = inversion->block.wanted};
    if (!tail.wanted)
        return value;
    dist_log_mass(
        dist, score < 0 ? (struct interval){-INFINITY, value} : (struct interval){value, INFINITY},
        arguments, &tail);
    double by_value = tail.lower + tail.upper;
    inversion->slopes.partials[0][i] = exp(dnorm(score, 0, 1, true) - log_tail) / fabs(by_value);
    for (size_t j = 0; j < dist->n_arguments; j++)
        inversion->slopes.partials[j + 1][i] = -tail.arguments[j] / by_value;
    return value;
}

void inversion_start(struct inversion *inversion, const struct family_rows *rows,
                     const double *latent, const double *scores, double *values)
{
    inversion->rows = *rows;
    block_start(&inversion->block, &inversion->rows);
    if (inversion->block.methods->dist == &dist_normal) {
        invert_normal(inversion, latent, scores, values);
        return;
    }
    for (size_t j = 0; j < DIST_OPERANDS; j++)
        vector_fill(rows->count, 0, inversion->slopes.partials[j]);
    for (size_t i = 0; i < rows->count; i++)
        values[i] = latent[i] > 0 ? invert_row(inversion, i, scores[i]) : values[i];
}

void inversion_backward(struct inversion *inversion, const double *pulls,
                        const double *spread_pulls)
{
    struct block *block = &inversion->block;
    size_t count = inversion->rows.count;
    const struct operand *own[FAMILY_PARAMETERS] = {0};
    struct operand copies[FAMILY_PARAMETERS];
    double more[FAMILY_PARAMETERS][BLOCK];
    for (size_t j = 1; j <= block->methods->dist->n_arguments; j++)
        vector_multiply(count, pulls, inversion->slopes.partials[j], inversion->slopes.partials[j]);
    if (spread_pulls) {
        vector_multiply(count, spread_pulls, inversion->widenings, inversion->widenings);
        vector_axpy(count, 1, inversion->widenings, inversion->slopes.partials[SD]);
    }
    for (size_t p = 0; p < inversion->rows.likelihood->family->n_parameters; p++) {
        if (!(own[p] = block->operands[p]))
            continue;
        copies[p] = (struct operand){own[p]->values, own[p]->per_row, more[p]};
        block->operands[p] = &copies[p];
    }
    block_store_partials(block, &inversion->slopes, NULL);
    for (size_t p = 0; p < FAMILY_PARAMETERS; p++)
        if ((block->operands[p] = own[p]))
            vector_axpy(own[p]->per_row ? count : 1, 1, more[p], own[p]->partials);
}
