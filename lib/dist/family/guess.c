/* Rough parameters from the response alone. */
#include "dist/family/methods.h"

static double weighted_total(const struct likelihood *l, const double *column)
{
    double total = 0;
    for (size_t row = 0; row < l->n_rows; row++)
        total += likelihood_weight(l, row) * (column ? column[row] : 1);
    return total;
}

struct guess guess_column(const struct likelihood *likelihood, const double *column)
{
    double weight = 0, total = 0, squares = 0;
    for (size_t row = 0; row < likelihood->n_rows; row++) {
        weight += isfinite(column[row]) ? likelihood_weight(likelihood, row) : 0;
        total += isfinite(column[row]) ? likelihood_weight(likelihood, row) * column[row] : 0;
    }
    double mean = quotient(total, weight);
    for (size_t row = 0; row < likelihood->n_rows; row++)
        if (isfinite(column[row]))
            squares +=
                likelihood_weight(likelihood, row) * (column[row] - mean) * (column[row] - mean);
    double sd = sqrt(squares / (weight > 2 ? weight - 1 : weight));
    /* A constant column has only the rounding error of its mean to show. */
    if (sd > 1e-13 * fabs(mean) && isfinite(sd))
        return (struct guess){mean, sd};
    return (struct guess){mean, mean != 0 ? fabs(mean) : 1};
}

void guess_category_counts(const struct likelihood *likelihood, double *counts)
{
    const struct likelihood *l = likelihood;
    bool columns = l->family->response == RESPONSE_COUNTS;
    for (size_t k = 0; k < l->n_categories; k++)
        counts[k] = 0.5 + (columns ? weighted_total(l, l->y + k * l->n_rows) : 0);
    for (size_t row = 0; !columns && row < l->n_rows; row++)
        counts[(size_t)l->y[row] - 1] += likelihood_weight(l, row);
}

static bool is_extra(const struct likelihood *l, size_t row)
{
    return l->y[row] == 0 || (l->y[row] == 1 && family_has_extra_ones(l->family));
}

/* Of a continuous response, without its extra zeros and ones. */
static struct guess guess_without_extras(const struct likelihood *l, const double *column)
{
    struct arena *scratch = arena_new();
    double *kept = NEW(scratch, double, l->n_rows);
    for (size_t row = 0; row < l->n_rows; row++)
        kept[row] = is_extra(l, row) ? NAN : column[row];
    struct guess guess = guess_column(l, kept);
    arena_free(scratch);
    return guess;
}

/* The response's mean and spread in mu's natural units, moved off the edges of mu's support. */
static struct guess guess_response(const struct likelihood *l)
{
    const double *column = l->family->methods->guess_from_logs ? l->cache->log_y : l->y;
    if (family_has_extra_zeros(l->family) && !family_is_discrete(l->family))
        return guess_without_extras(l, column);
    struct guess y = guess_column(l, column);
    if (l->se)
        y.scale = fmax(y.scale, guess_column(l, l->se).location);
    if (!family_is_discrete(l->family))
        return y;
    double total = weighted_total(l, l->y) + 0.5;
    y.location = total / (weighted_total(l, l->trials) + 1);
    return y;
}

static struct guess guess_predictor(const struct likelihood *l, struct guess y)
{
    double size = y.location > 0 ? y.location : y.scale;
    if (l->family->parameters[0].support == SUPPORT_UNIT)
        return (struct guess){link_apply(l->link, fmin(fmax(y.location, 1e-15), 1 - 1e-15)), 1};
    switch (l->link) {
    case LINK_IDENTITY:
        return y;
    case LINK_LOG:
        return (struct guess){log(size), 1};
    case LINK_SQRT:
        return (struct guess){sqrt(size), sqrt(size)};
    default:
        size = y.location != 0 ? y.location : y.scale;
        return (struct guess){1 / size, 1 / fabs(size)};
    }
}

/* Behind a hurdle every zero is an extra one; otherwise, say half of them. */
static double guess_zero_chance(const struct likelihood *l)
{
    double zeros = 0;
    for (size_t row = 0; row < l->n_rows; row++)
        zeros += is_extra(l, row) ? likelihood_weight(l, row) : 0;
    return (zeros / (l->family->methods->log_zero || !family_is_discrete(l->family) ? 1 : 2) +
            0.5) /
           (weighted_total(l, NULL) + 1);
}

void univariate_guess(const struct likelihood *likelihood, struct guess *guesses)
{
    const struct family *family = likelihood->family;
    const double moderate_shape = 10;
    struct guess y = guess_response(likelihood);
    struct guess *next = guesses;
    *next++ = guess_predictor(likelihood, y);
    for (size_t p = 1; p < family->n_parameters; p++) {
        double value = moderate_shape;
        if (family->parameters[p].response_scale)
            value = y.scale;
        else if (family->parameters[p].support == SUPPORT_UNIT)
            value = family->methods->slots[p] ? 0.5 : guess_zero_chance(likelihood);
        else if (family->methods->guess_shape)
            value =
                fmin(fmax(family->methods->guess_shape(y.location, y.scale * y.scale), 0.1), 1e9);
        if (likelihood_parameter_size(likelihood, p))
            *next++ = (struct guess){link_apply(family->parameters[p].link, value), 1};
    }
    if (family->methods->refine_guesses)
        family->methods->refine_guesses(likelihood, guesses);
}
