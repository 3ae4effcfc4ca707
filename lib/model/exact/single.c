/* Pieces of one variable. */
#include "model/exact/piece.h"

static double draw_single(const void *state, void *work, struct random *random, double *values)
{
    (void)work;
    const struct distribution *d = state;
    values[0] = dist_truncated_draw(d->dist, d->range, d->arguments, random);
    return 0;
}

static bool summarize_single(const void *state, size_t index, double p,
                             struct closed_summary *summary)
{
    (void)index;
    *summary = closed_summarize(state, p);
    return true;
}

struct piece piece_single(struct arena *arena, size_t variable,
                          const struct distribution *distribution)
{
    return (struct piece){1,
                          COPY(arena, size_t, &variable, 1),
                          0,
                          COPY(arena, struct distribution, distribution, 1),
                          NULL,
                          draw_single,
                          summarize_single};
}
