/* What every kind of model makes of its rows' weights and categories. */
#include "model/model.h"

bool observations_count_cases(const struct observations *seen)
{
    for (size_t i = 0; seen->weights && i < seen->n_rows; i++)
        if (seen->weights[i] != floor(seen->weights[i]))
            return false;
    return true;
}

const bool *observations_lone_levels(struct arena *arena, const struct observations *seen,
                                     size_t n_levels, const uint32_t *level)
{
    bool counted = observations_count_cases(seen), any = false;
    double *n_cases = NEW(arena, double, n_levels);
    for (size_t i = 0; i < seen->n_rows; i++) {
        double weight = seen->weights ? seen->weights[i] : 1;
        n_cases[level[i]] += counted ? weight : weight > 0;
    }
    bool *lone = NEW(arena, bool, n_levels);
    for (size_t k = 0; k < n_levels; k++)
        any |= lone[k] = n_cases[k] == 1;
    arena_release(n_cases);
    return any ? lone : NULL;
}

void observations_score(struct arena *arena, struct observations *seen, const double *scores)
{
    if (!scores)
        return;
    double *y = NEW(arena, double, seen->n_rows);
    for (size_t i = 0; i < seen->n_rows; i++)
        y[i] = isnan(seen->y[i]) ? NAN : scores[category_of(seen, seen->y[i])];
    seen->y = y;
    seen->scores = scores;
}
