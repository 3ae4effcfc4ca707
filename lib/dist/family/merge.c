/* Rows that share their predictors, as one weighted row; and the reverse. */
#include "dist/family/methods.h"

#include <stdint.h>

static bool is_linear(const struct likelihood *l)
{
    return l->family->methods->linear && !l->censoring && !l->lower && !l->upper;
}

size_t likelihood_merge_key(const struct likelihood *likelihood, size_t row, double *key)
{
    const struct likelihood *l = likelihood;
    if (is_linear(l))
        return 0;
    size_t length = 0;
    for (size_t k = 0; k < likelihood_n_columns(l); k++)
        key[length++] = l->y[k * l->n_rows + row];
    const double *const extras[LIKELIHOOD_KEY_EXTRA] = {l->trials,         l->se,    l->censoring,
                                                        l->censored_upper, l->lower, l->upper};
    for (size_t j = 0; j < LENGTH(extras); j++)
        if (extras[j])
            key[length++] = extras[j][row];
    return length;
}

struct grouping {
    struct arena *arena;
    const struct likelihood *original;
    const size_t *groups;
    size_t n_groups;
    const double *weights; /* of each group */
};

/* Each group's value of columns that are constant within groups. */
static double *pick(const struct grouping *g, const double *columns, size_t n_columns)
{
    if (!columns)
        return NULL;
    size_t n_rows = g->original->n_rows;
    double *picked = arena_vector(g->arena, g->n_groups * n_columns);
    for (size_t k = 0; k < n_columns; k++)
        for (size_t row = 0; row < n_rows; row++)
            picked[k * g->n_groups + g->groups[row]] = columns[k * n_rows + row];
    return picked;
}

static double *average(const struct grouping *g, const double *column)
{
    if (!column)
        return NULL;
    double *means = arena_vector(g->arena, g->n_groups);
    for (size_t row = 0; row < g->original->n_rows; row++)
        means[g->groups[row]] += likelihood_weight(g->original, row) * column[row];
    for (size_t group = 0; group < g->n_groups; group++)
        means[group] = quotient(means[group], g->weights[group]);
    return means;
}

/* The log likelihood where each row's mean is close to the response of its group. */
static double sum_near_fit(struct likelihood l, const struct likelihood *merged,
                           const size_t *groups)
{
    bool unit = l.family->parameters[0].support == SUPPORT_UNIT;
    double sum = 0, predictors[BLOCK];
    l.link = unit ? LINK_LOGIT : LINK_LOG;
    for (size_t first = 0; first < l.n_rows; first += BLOCK) {
        size_t count = MIN(BLOCK, l.n_rows - first);
        for (size_t i = 0; i < count; i++) {
            size_t group = groups ? groups[first + i] : first + i;
            double y = merged->y[group], trials = merged->trials ? merged->trials[group] : 1;
            predictors[i] = log((y + 0.5) / (unit ? trials - y + 0.5 : 1));
        }
        sum +=
            likelihood_evaluate(&l, first, count, &(struct operand){predictors, true, NULL}, NULL);
    }
    return sum;
}

struct likelihood likelihood_merge(struct arena *arena, const struct likelihood *likelihood,
                                   const size_t *groups, size_t n_groups)
{
    const struct likelihood *l = likelihood;
    double *weights = arena_vector(arena, n_groups);
    for (size_t row = 0; row < l->n_rows; row++)
        weights[groups[row]] += likelihood_weight(l, row);
    struct grouping g = {arena, l, groups, n_groups, weights};
    struct likelihood merged = *l;
    merged.n_rows = n_groups;
    merged.weights = l->weights || n_groups != l->n_rows ? weights : NULL;
    merged.y = is_linear(l) ? average(&g, l->y) : pick(&g, l->y, likelihood_n_columns(l));
    merged.trials = is_linear(l) ? average(&g, l->trials) : pick(&g, l->trials, 1);
    merged.se = pick(&g, l->se, 1);
    merged.censoring = pick(&g, l->censoring, 1);
    merged.censored_upper = pick(&g, l->censored_upper, 1);
    merged.lower = pick(&g, l->lower, 1);
    merged.upper = pick(&g, l->upper, 1);
    likelihood_fill_cache(arena, &merged);
    /* The two sums differ by the same amount everywhere, and near the fit both are small. */
    if (is_linear(l))
        merged.constant += sum_near_fit(*l, &merged, groups) - sum_near_fit(merged, &merged, NULL);
    return merged;
}

struct likelihood likelihood_select(struct arena *arena, const struct likelihood *likelihood,
                                    size_t n_rows, const size_t *rows)
{
    struct likelihood l = *likelihood;
    l.n_rows = n_rows;
    l.weights = NULL;
    const double **const arrays[] = {&l.y,     &l.trials, &l.se, &l.censoring, &l.censored_upper,
                                     &l.lower, &l.upper};
    for (size_t j = 0; j < LENGTH(arrays); j++) {
        if (!*arrays[j])
            continue;
        size_t count = l.n_rows * (j ? 1 : likelihood_n_columns(&l));
        double *copies = arena_vector(arena, count);
        for (size_t i = 0; i < count; i++)
            copies[i] = (*arrays[j])[i / n_rows * likelihood->n_rows + rows[i % n_rows]];
        *arrays[j] = copies;
    }
    size_t *joint_rows = l.joint ? NEW(arena, size_t, n_rows) : NULL;
    for (size_t i = 0; joint_rows && i < n_rows; i++)
        joint_rows[i] = l.joint_rows ? l.joint_rows[rows[i]] : rows[i];
    l.joint_rows = joint_rows;
    likelihood_fill_cache(arena, &l);
    return l;
}

struct likelihood likelihood_repeat(struct arena *arena, const struct likelihood *likelihood,
                                    size_t times)
{
    size_t n_rows = likelihood->n_rows * times, *rows = NEW(arena, size_t, n_rows);
    for (size_t i = 0; i < n_rows; i++)
        rows[i] = i / times;
    struct likelihood repeated = likelihood_select(arena, likelihood, n_rows, rows);
    arena_release(rows);
    return repeated;
}
